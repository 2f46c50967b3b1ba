"""Renumbering a CSR matrix in one pass."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, as_int32, inverse
from graphmatch.native.kernels import kernel
from graphmatch.native.simd import prefetch


def reordered(matrix: Sparse, order: Array, symmetric: bool) -> Sparse:
    """`matrix[order][:, order]`, with sorted indices."""
    turned = matrix if symmetric else matrix.tocsc()
    position = inverse(order, matrix.shape[0])
    if len(order) == matrix.shape[0]:
        sizes = np.diff(matrix.indptr)[order]
    else:
        sizes = (matrix.astype(bool) @ (position >= 0).astype(np.int32))[order]
    ptr = np.zeros(len(order) + 1, np.int32)
    np.cumsum(sizes, out=ptr[1:])
    idx, origins = np.empty(ptr[-1], np.int32), np.empty(0 if matrix.dtype == bool else ptr[-1], np.int32)
    old_ptr, old_idx = as_int32(turned.indptr), as_int32(turned.indices)
    _deal(old_ptr, old_idx, as_int32(order), position, ptr[:-1].copy(), idx, origins)
    values = np.ones(len(idx), bool) if matrix.dtype == bool else turned.data[origins]
    return sp.csr_array((values, idx, ptr), shape=(len(order), len(order)))


@kernel
def _deal(
    ptr: Array, rows: Array, order: Array, position: Array, free: Array, idx: Array, origins: Array
) -> None:
    """Hand out the entries column by column, so that every row gets its own in rising order."""
    last = len(order) - 1
    for column in range(len(order)):
        # Each step of placing an entry misses the cache, so later columns take their first steps now.
        prefetch(ptr, order[min(column + 12, last)])
        prefetch(rows, ptr[order[min(column + 8, last)]])
        soon = order[min(column + 3, last)]
        for entry in range(ptr[soon], min(ptr[soon + 1], ptr[soon] + 32)):
            prefetch(idx, free[max(position[rows[entry]], 0)])
        for entry in range(ptr[order[column]], ptr[order[column] + 1]):
            row = position[rows[entry]]
            if row >= 0:
                idx[free[row]] = column
                if len(origins):
                    origins[free[row]] = entry
                free[row] += 1
