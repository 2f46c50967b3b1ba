"""Similarity scores, from a matrix or a table of scored pairs, by vertex position."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import cells, names, tables
from graphmatch.io.content import content
from graphmatch.io.edges import check_distinct
from graphmatch.io.formats.arrays import market_matrix
from graphmatch.io.formats.numbered import smat_matrix
from graphmatch.io.hints.pairs import Vertices, pair_columns
from graphmatch.io.hints.scores import oriented, score_column, with_blast_header
from graphmatch.io.matrices import real_matrix
from graphmatch.io.reader import format_of
from graphmatch.io.source import as_utf8, is_path, naming, open_source
from graphmatch.io.tables.matrix_table import Grid, respelled, split_labels
from graphmatch.io.tables.table import SAMPLE, Table


@dataclass(frozen=True)
class Similarity:
    """Scores with how to read them, for `match(similarity=...)`.

    `column` holds the scores, by name or by number from 1. `low_is_good` is for e-values and distances; None
    leaves that to the column's name.
    """

    source: Any
    column: str | int | None = None
    low_is_good: bool | None = None


def as_similarity(a: Graph, b: Graph, given: Any, encoding: str | None = None) -> Array | Sparse:
    """An n_a x n_b array, or a sparse matrix whose stored entries are the scored pairs. High is good."""
    how = given if isinstance(given, Similarity) else Similarity(given)
    with naming(how.source, "similarity"):
        shape = a.n_vertices, b.n_vertices
        source = _load(how.source, encoding) if is_path(how.source) else how.source
        if isinstance(source, Mapping) and not sp.issparse(source):
            source = [row for key, value in source.items() for row in _rows(key, value)]
        if isinstance(source, list) and source and all(isinstance(row, list) for row in source):
            source = np.array(source) if (len(source), *set(map(len, source))) == shape else source
        if sp.issparse(source) or (isinstance(source, np.ndarray) and source.dtype.kind not in "OUS"):
            if how.column is not None:
                raise InputError(f"a matrix has no column {how.column!r}")
            return _high_is_good(_checked(source, shape), how)
        table = with_blast_header(tables.from_object(source).without_default_names())
        sides = Vertices.of(a), Vertices.of(b)
        if not table.n_rows:
            raise InputError("it holds no scores")
        grid = split_labels(table) if how.column is None else None
        if grid and grid.columns and not names.named_ends(table.header or table.row(0), grid.body.width < 3):
            grid = grid._replace(columns=respelled(grid.columns, b.labels))
        if grid and _is_matrix(grid, shape, *sides):
            return _high_is_good(_from_grid(grid, shape, *sides), how)
        return _from_pairs(table, shape, how, *sides)


def _load(path: Any, encoding: str | None) -> Any:
    source = open_source(path)
    if (kind := format_of(source.data, source.suffix)) in ("mtx", "smat"):
        text = as_utf8(source.data, encoding)
        return market_matrix(text) if kind == "mtx" else smat_matrix(text)[0]
    found = content(source, encoding)
    return found if isinstance(found, Table) else found.array


def _rows(key: Any, value: Any) -> list[Any]:
    """From {(a, b): score} or {a: {b: score}}."""
    if isinstance(value, Mapping):
        return [(key, hit, score) for hit, score in value.items()]
    return [(*key, value) if isinstance(key, tuple) else key]


def _high_is_good(matrix: Any, how: Similarity) -> Array | Sparse:
    if how.low_is_good and sp.issparse(matrix):
        return sp.csr_array((oriented(matrix.data, "", True), matrix.indices, matrix.indptr), matrix.shape)
    return oriented(matrix, "", True) if how.low_is_good else matrix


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
        places.append(np.arange(size) if labels is None else side.locate(labels))
    rows, columns = np.meshgrid(*places, indexing="ij")
    scores = _scored(rows.ravel(), columns.ravel(), values.ravel(), shape)
    return scores.toarray() if scores.nnz == shape[0] * shape[1] else scores


def _from_pairs(table: Table, shape: tuple[int, int], how: Similarity, a: Vertices, b: Vertices) -> Sparse:
    table, ends = pair_columns(table, a, b, complete=False)
    rows, columns = (
        side.locate(table.listed(k), table.name(k)) for side, k in zip((a, b), ends, strict=True)
    )
    _check_one_hit_a_row(table, ends, columns, a, b)
    at = score_column(table, ends) if how.column is None else table.find(how.column)
    scores = (
        np.ones(table.n_rows) if at is None else oriented(table.numbers(at), table.name(at), how.low_is_good)
    )
    return _scored(rows, columns, scores, shape)


def _check_one_hit_a_row(table: Table, ends: tuple[int, int], found: Array, a: Vertices, b: Vertices) -> None:
    """Labels that are no vertices are passed over, and so further hits would be lost without a word."""
    unknown = (cell for cell, at in zip(table.listed(ends[1]), found.tolist(), strict=True) if at < 0)
    suspects = [
        re.split(r"[\s,;|]+", x) if isinstance(x, str) else x for x in unknown if isinstance(x, Sequence)
    ]
    suspects += [row.cells[1:] for row in table.titles if a.find(row.cells[0]) >= 0]
    for row in map(table.row, range(min(table.n_rows, SAMPLE)) if table.width > 2 else ()):
        others = (x for x in row if not cells.is_number(x) and x != row[ends[0]])
        suspects.append([row[ends[1]], *others])
    for hits in suspects:
        if len(set(b.find_all(hits).tolist()) - {-1}) > 1:
            raise InputError(f"a row lists several hits, {str(hits)[:60]}: give each pair a row of its own")


def _scored(rows: Array, columns: Array, scores: Array, shape: tuple[int, int]) -> Sparse:
    """Scores often cover more than the graphs do, so other pairs are passed over. A repeat keeps its best."""
    known = np.flatnonzero((rows >= 0) & (columns >= 0))
    if not len(known):
        raise InputError("it scores no pair of a vertex of a and a vertex of b")
    best_first = known[np.argsort(-scores[known], kind="stable")]
    keys = rows[best_first].astype(np.int64) * shape[1] + columns[best_first]
    kept = best_first[np.unique(keys, return_index=True)[1]]
    return sp.csr_array((scores[kept], (rows[kept], columns[kept])), shape=shape)
