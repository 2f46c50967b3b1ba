"""Adjacency matrices, dense or sparse, as graphs."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import InputError
from graphmatch.graph import Graph, without_loops
from graphmatch.io.limits import check_vertices

# Mirrored entries this close are equal: `np.corrcoef` and products leave such differences, in float32 too.
ROUNDING = 1e-6


def from_matrices(
    matrices: Sequence[Any],
    labels: Sequence[Hashable] | None = None,
    *,
    directed: bool | None = None,
    weighted: bool = True,
    layer_names: tuple[str, ...] = ("",),
) -> Graph:
    """One matrix for each layer. Not symmetric means directed, and not 0/1 means weighted."""
    checked = [_square(matrix) for matrix in matrices]
    if len({matrix.shape for matrix in checked}) > 1:
        raise InputError("the layers' matrices differ in size")
    weighted = weighted and any(_has_weights(matrix) for matrix in checked)
    checked = [matrix.astype(np.float64 if weighted else bool, copy=False) for matrix in checked]
    if not directed:
        mirrored = [_symmetrised(matrix) for matrix in checked]
        if all(matrix is not None for matrix in mirrored):
            checked, directed = mirrored, False
        elif directed is None:
            directed = True
        else:
            checked = [
                _folded(m) if same is None else same for m, same in zip(checked, mirrored, strict=True)
            ]
    layers = tuple(map(_compressed, checked))
    return Graph(range(layers[0].shape[0]) if labels is None else labels, layers, directed, layer_names)


def real_matrix(matrix: Any) -> Array | Sparse:
    """A finite two-dimensional array, or a CSR copy without repeated entries."""
    if not sp.issparse(matrix):
        matrix = np.asarray(matrix.filled(0) if isinstance(matrix, np.ma.MaskedArray) else matrix)
    if matrix.ndim != 2:
        raise InputError(f"a matrix has two dimensions, but this array has shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"a matrix must hold real numbers, not {matrix.dtype}")
    check_vertices(max(matrix.shape))
    if sp.issparse(matrix):
        matrix = sp.csr_array(matrix.astype(bool if matrix.dtype == bool else np.float64, copy=True))
        matrix.sum_duplicates()
    if matrix.dtype.kind == "f" and not np.isfinite(_values(matrix)).all():
        entries = sp.coo_array(matrix.astype(np.float64))
        at = np.argmin(np.isfinite(entries.data))
        raise InputError(
            f"the matrix holds {'NaN' if np.isnan(entries.data[at]) else 'infinity'} "
            f"at row {entries.row[at]}, column {entries.col[at]} (counting from 0)"
        )
    return matrix


def _symmetrised(matrix: Any) -> Any:
    """The matrix without its rounding differences across the diagonal, or None if it is not symmetric."""
    mirror = matrix.T
    if sp.issparse(matrix):
        if not np.array_equal(np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=matrix.shape[0])):
            return None
        if not np.array_equal(matrix.indices, (mirror := mirror.tocsr()).indices):
            return None
    ours, theirs = _values(matrix), _values(mirror)
    if (ours == theirs).all():
        return matrix
    if matrix.dtype != bool and (np.abs(ours - theirs) <= ROUNDING * np.abs(ours)).all():
        whole = (ours == np.rint(ours)).all()  # counts are exact, however large
        return None if whole else matrix / 2 + mirror / 2
    return None


def _folded(matrix: Array | Sparse) -> Sparse:
    """Without direction, the weights of an edge's two directions add up."""
    matrix = _compressed(matrix)
    return matrix + without_loops(matrix).T


def _square(matrix: Any) -> Array | Sparse:
    matrix = real_matrix(matrix)
    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"an adjacency matrix must be square, but this one is {rows} x {columns}; "
            "pass --bipartite if rows and columns are different things, or --columns 1,2 if it lists edges"
        )
    if rows == 0:
        raise InputError("the graph is empty: it has no vertices")
    if sp.issparse(matrix):
        matrix.eliminate_zeros()
    return matrix


def _values(matrix: Array | Sparse) -> Array:
    values: Array = matrix if isinstance(matrix, np.ndarray) else matrix.data
    return values


def _has_weights(matrix: Array | Sparse) -> bool:
    values = _values(matrix)
    return matrix.dtype != bool and np.count_nonzero(values) != np.count_nonzero(values == 1)


def _compressed(matrix: Array | Sparse) -> Sparse:
    """CSR with 32-bit indices. SciPy's own way from a dense array goes through COO, at thrice the time."""
    if not isinstance(matrix, np.ndarray):
        if matrix.indices.dtype == np.int32:
            return matrix
        parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return sp.csr_array(parts, shape=matrix.shape)
    n = len(matrix)
    flat = np.flatnonzero(matrix)
    starts = flat.searchsorted(np.arange(0, n * n + 1, n)).astype(np.int32)
    return sp.csr_array((matrix.ravel()[flat], (flat % n).astype(np.int32), starts), shape=(n, n))
