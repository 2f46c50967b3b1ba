"""Similarity scores, from a matrix or a table of scored pairs, by vertex position."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import cells, names, tables
from graphmatch.io.edges import check_distinct
from graphmatch.io.matrices import real_matrix
from graphmatch.io.matrix_table import Grid, respelled, split_labels
from graphmatch.io.pairs import Vertices, pair_columns
from graphmatch.io.reader import format_of
from graphmatch.io.source import NPY, ZIP, as_utf8, is_path, labelled_array, naming, read_bytes
from graphmatch.io.table import Table
from graphmatch.io.text_formats import market_matrix


def as_similarity(a: Graph, b: Graph, source: Any, encoding: str | None = None) -> Array | Sparse:
    """An n_a x n_b array, or a sparse matrix whose stored entries are the scored pairs."""
    with naming(source, "similarity"):
        shape = a.n_vertices, b.n_vertices
        if is_path(source):
            source = _load(source, encoding)
        if isinstance(source, Mapping) and not sp.issparse(source):
            source = [(*pair, score) if isinstance(pair, tuple) else pair for pair, score in source.items()]
        if isinstance(source, list) and source and all(isinstance(row, list) for row in source):
            source = np.array(source) if (len(source), *set(map(len, source))) == shape else source
        if sp.issparse(source) or (isinstance(source, np.ndarray) and source.dtype.kind not in "OUS"):
            return _checked(source, shape)
        table, sides = tables.from_object(source), (Vertices(a.positions), Vertices(b.positions))
        if not table.n_rows:
            raise InputError("it holds no scores")
        grid = split_labels(table)
        if (
            grid
            and grid.columns
            and not names.named_ends(table.header or table.row(0), letters=grid.body.width < 3)
        ):
            grid = grid._replace(columns=respelled(grid.columns, b.labels))
        if grid and _is_matrix(grid, shape, *sides):
            return _from_grid(grid, shape, *sides)
        return _from_pairs(table, shape, *sides)


def _load(path: Any, encoding: str | None) -> Any:
    data = read_bytes(path)
    if data.startswith((NPY, ZIP)):
        return labelled_array(data)[0]
    if format_of(data) == "mtx":
        return market_matrix(as_utf8(data, encoding))
    return tables.from_bytes(data, path, encoding)


def _checked(matrix: Any, shape: tuple[int, int]) -> Array | Sparse:
    matrix = real_matrix(matrix)
    if matrix.shape != shape:
        raise InputError(
            "the matrix must be {} x {}, like a and b, but is {} x {}".format(*shape, *matrix.shape)
        )
    return matrix if matrix.dtype in (np.float32, np.float64) else matrix.astype(np.float64)


def _is_matrix(grid: Grid, shape: tuple[int, int], a: Vertices, b: Vertices) -> bool:
    body = grid.body
    if grid.columns is not None and 2 * np.count_nonzero(b.find_all(grid.columns) >= 0) > body.width:
        return True
    if grid.columns is not None or grid.rows is not None:
        return grid.columns is None and body.width == shape[1] > 2
    if body.width > 3:
        return True
    pairs = list(zip(a.find_all(body.sample(0)), b.find_all(body.sample(body.width > 1)), strict=True))
    return (body.n_rows, body.width) == shape and (np.min(pairs) < 0 or len(set(pairs)) < len(pairs))


def _from_grid(grid: Grid, shape: tuple[int, int], a: Vertices, b: Vertices) -> Array | Sparse:
    values = grid.values()
    if grid.rows is None and grid.columns is None:
        return _checked(values, shape)
    places = []
    for labels, side, size, expected in zip(
        (grid.rows, grid.columns), (a, b), values.shape, shape, strict=True
    ):
        if labels is None and size != expected:
            raise InputError(f"the matrix has {size} rows or columns without labels for {expected} vertices")
        check_distinct(labels or [])
        places.append(np.arange(size) if labels is None else side.find_all(labels))
    rows, columns = np.meshgrid(*places, indexing="ij")
    scores = _scored(rows.ravel(), columns.ravel(), values.ravel(), shape)
    return scores.toarray() if scores.nnz == shape[0] * shape[1] else scores


def _from_pairs(table: Table, shape: tuple[int, int], a: Vertices, b: Vertices) -> Sparse:
    table, ends = pair_columns(table, a, b, complete=False)
    others = [k for k in range(table.width) if k not in ends]
    named = names.first_named([table.header[k] for k in others], names.WEIGHTS) if table.header else None
    if named is None and table.header is not None and len(others) > 1:
        others = [k for k in others if table.header[k] != "" and cells.all_numbers(table.sample(k))]
    if named is None and len(others) > 1:
        raise InputError("cannot tell which column holds the scores: head the columns a, b and score")
    labels = [cells.listed(table.columns[k]) for k in ends]
    scores = table.numbers(others[named or 0]) if others else np.ones(table.n_rows)
    return _scored(a.find_all(labels[0]), b.find_all(labels[1]), scores, shape)


def _scored(rows: Array, columns: Array, scores: Array, shape: tuple[int, int]) -> Sparse:
    """Scores often cover more than the graphs do, so other pairs are passed over. A repeat keeps its best."""
    known = np.flatnonzero((rows >= 0) & (columns >= 0))
    if not len(known):
        raise InputError("it scores no pair of a vertex of a and a vertex of b")
    best_first = known[np.argsort(-scores[known], kind="stable")]
    keys = rows[best_first].astype(np.int64) * shape[1] + columns[best_first]
    kept = best_first[np.unique(keys, return_index=True)[1]]
    return sp.csr_array((scores[kept], (rows[kept], columns[kept])), shape=shape)
