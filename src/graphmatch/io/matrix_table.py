"""A table as a matrix, with labels on its rows, its columns, both or neither."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import InputError
from graphmatch.graph import Array
from graphmatch.io import cells, names
from graphmatch.io.edges import Options, Reading, check_distinct, from_arrays
from graphmatch.io.table import SAMPLE, Table

# The most columns that an edge list without a header has: KONECT's source, target, weight and time.
_EDGE_COLUMNS = 4


class Grid(NamedTuple):
    """The cells of a matrix, and its labels where it has them."""

    body: Table
    rows: list[Any] | None
    columns: list[Any] | None

    def values(self, empty: float | None) -> Array:
        if self.body.short_line:
            raise InputError(f"line {self.body.short_line} has fewer cells than the other rows of the matrix")
        columns = []
        for k, column in enumerate(self.body.columns):
            if isinstance(column, list) or cells.is_arrow(column) and "" in self.body.sample(k):
                column = [empty if cell is None or cell == "" else cell for cell in cells.listed(column)]
            columns.append(
                cells.numbers(column, lambda row, k=k: f"{self.body.where(row)}, {self.body.title(k)}")
            )  # type: ignore[misc]
        return np.stack(columns, axis=1)


def split_labels(table: Table, header: bool | None = None) -> Grid | None:
    """Take off the labels of a table that is otherwise all numbers. None if it is not."""
    if table.may_have_header and header is not False and table.n_rows > 1:
        first = table.row(0)
        counted = [first in ([*map(str, range(k, k + table.width))],) for k in (0, 1)]
        worded = not all(cells.is_number(cell) or not cell for cell in first[1:])
        cornered = not cells.is_number(first[0]) and set(first[1:]) & set(table.sample(0, 1))
        cornered = (
            cornered and len(set(first)) == len(first) and (not first[0] or table.width > _EDGE_COLUMNS)
        )
        if header or worded or cornered or (any(counted) and table.n_rows == table.width + 1 > _EDGE_COLUMNS):
            table = table.with_header()
    if not table.n_rows or not table.width:
        return None
    # A stray word is left for `values` to point at.
    sample = [cell for k in range(1, min(table.width, SAMPLE)) for cell in table.sample(k)[:20]]
    if 4 * sum(not (cells.is_empty(cell) or cells.is_number(cell)) for cell in sample) > len(sample):
        return None
    labelled = not all(cells.is_empty(cell) or cells.is_number(cell) for cell in table.sample(0))
    if table.header is not None:
        same = list(map(str, table.sample(0))) == list(map(str, table.header[1 : SAMPLE + 1]))
        labelled |= names.plain(table.header[0]) in names.LABELS or same
    if not labelled or table.width == 1:
        return Grid(table, None, table.header)
    body = replace(table, columns=table.columns[1:], header=table.header and table.header[1:])
    return Grid(body, cells.listed(table.columns[0]), body.header)


def as_grid(table: Table, options: Options) -> Grid | None:
    """The table as an adjacency matrix, or None if it is an edge list."""
    if options.format == "matrix":
        if grid := split_labels(table, options.header):
            return grid
        raise InputError("not a matrix: it holds text besides the labels of its rows and columns")
    chosen = (options.format, options.columns, options.weight_name, options.layer)
    if any(choice is not None for choice in chosen) or table.width < 2 or not table.n_rows:
        return None
    if names.named_ends(table.header or table.row(0)) and table.width != table.n_rows + (
        table.header is not None
    ):
        return None
    grid = split_labels(table, options.header)
    return grid if grid and _is_adjacency(grid) else None


def from_grid(grid: Grid, options: Options) -> Reading:
    values, rows, columns = grid.values(empty=0), grid.rows, grid.columns
    kind = f"adjacency matrix, {grid.body.layout}"
    if values.shape[0] != values.shape[1] and not (rows and columns):
        raise InputError(
            f"an adjacency matrix must be square, but this one is {len(values)} x {values.shape[1]}; "
            "if it is an edge list, name its columns with --columns"
        )
    if rows is None or columns is None or _same_labels(rows, columns):
        reading = from_arrays([values], rows or columns, options, kind)
    else:
        check_distinct(rows)
        check_distinct(columns)
        own = {str(label): label for label in rows}
        labels, (at,) = cells.encode([own.get(str(label), label) for label in columns] + rows)
        if (at < 0).any():
            raise InputError("a row or column of the matrix has no label")
        if len(labels) == len(rows) + len(columns) and options.format is None:
            raise InputError(
                "the matrix's rows and columns share no label; if it joins two kinds of vertex, pass --format matrix"
            )
        row, column = values.nonzero()
        entries = values[row, column], (at[len(columns) :][row], at[column])
        reading = from_arrays([sp.coo_array(entries, shape=(len(labels),) * 2)], labels, options, kind)
    return replace(reading, cautions=grid.body.cautions)


def _same_labels(rows: list[Any], columns: list[Any]) -> bool:
    """R rewrites the names of columns: "a-b" becomes "a.b", 7 becomes "X7", and none at all "V1", "V2", ..."""
    if len(rows) != len(columns):
        return False
    texts = list(map(str, columns))
    if set(texts) == set(map(str, rows)):
        return texts == list(map(str, rows))
    spelled = (re.sub(r"[^\w.]", ".", str(row)) for row in rows)
    return all(
        column in (str(row), name, f"X{name}", f"V{at}", f"X{at}")
        for at, (row, name, column) in enumerate(zip(rows, spelled, texts, strict=True), 1)
    )


def _is_adjacency(grid: Grid) -> bool:
    body = grid.body
    square = body.n_rows == body.width
    if grid.rows is not None and grid.columns is not None:
        shared = set(map(str, grid.rows)) & set(map(str, grid.columns))
        if 2 * len(shared) > min(body.n_rows, body.width) and body.width > 1:
            return square or body.width > _EDGE_COLUMNS or not cells.all_numbers(grid.rows)
        return body.width > _EDGE_COLUMNS and names.first_named(grid.columns, names.WEIGHTS) is None
    if grid.rows is not None:
        return square and body.width > 2
    if any(comment.startswith("%") for comment in body.comments) and body.width <= _EDGE_COLUMNS:
        return False
    if body.width > _EDGE_COLUMNS and (square or grid.columns is None):
        return True
    if grid.columns is not None and not square:
        return False
    # It is narrow enough to be an edge list, whose first two columns would hold labels.
    texts = [[str(cells.whole(cell)) for cell in body.sample(k)] for k in range(body.width)]
    if not all(cells.is_number(cell) for column in texts for cell in column):
        return False
    fractions = all(any(not re.fullmatch(r"\d+", cell) for cell in column) for column in texts[:2])
    binary = {cell for column in texts for cell in column} <= {"0", "1"}
    symmetric = square and texts == [list(row) for row in zip(*texts, strict=True)]
    hollow = square and all(column[k] == "0" for k, column in enumerate(texts))
    if body.width == 2:
        return symmetric and (binary or hollow or fractions)
    return fractions or binary or symmetric or hollow or (square and body.width == _EDGE_COLUMNS)
