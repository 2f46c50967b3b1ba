"""A table as a matrix, with labels on its rows, its columns, both or neither."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edges import Options, Reading, check_distinct, from_arrays
from graphmatch.io.tables.table import ADJACENCY_ROWS, Table

# The most columns that an edge list without a header has: KONECT's source, target, weight and time.
_EDGE_COLUMNS = 4
# Rows that tell a column of words from one of numbers; a matrix has thousands of columns to look at.
_GLANCE = 20
_TOTALS = ("total", "totals", "sum", "all", "grandtotal")


class Grid(NamedTuple):
    """The cells of a matrix, and its labels where it has them."""

    body: Table
    rows: list[Any] | None
    columns: list[Any] | None
    corner: str | None = None
    complete: bool = True  # no column of words was left out

    def values(self) -> Array:
        """An empty cell is 0. The cells are read as one column, so that they share a decimal mark."""
        body = self.body
        if body.short_line:
            raise InputError(
                f"line {body.short_line} has fewer cells than the other rows of the matrix; {ADJACENCY_ROWS}"
            )

        def where(cell: int) -> str:
            return f"{body.where(cell % body.n_rows)}, {body.title(cell // body.n_rows)}"

        return cells.numbers(cells.joined(body.columns, empty="0"), where).reshape(body.width, -1).T


def split_labels(table: Table, header: bool | None = None) -> Grid | None:
    """Take off the labels of a table that is otherwise numbers. None if it is not."""
    if (
        table.may_have_header
        and table.n_rows > 1
        and (_starts_with_labels(table) if header is None else header)
    ):
        table = table.with_header()
    if not table.n_rows or not table.width:
        return None
    # A stray word is left for `values` to point at.
    worded = [k for k in range(table.width) if _mostly_words(table.sample(k, stop=_GLANCE))]
    if table.header is None:
        at = 0 if 0 in worded else None
    else:
        down = table.sample(0)
        same = len(set(map(str, down))) == len(down) and _overlap(down, table.header[1:])
        same &= not cells.is_number(table.header[0])
        at = 0 if same or names.plain(table.header[0]) in names.LABELS else worded[0] if worded else None
    remarks = [k for k in worded if k != at]
    if table.width == 1 or remarks and (table.header is None or table.width - len(worded) < 3):
        return None
    body = table.only([k for k in range(table.width) if k != at and k not in remarks])
    body = replace(body, cautions=[*body.cautions, *(f"{table.title(k)} was not used" for k in remarks)])
    if at is None:
        return Grid(body, None, body.header)
    return Grid(
        body,
        cells.listed(table.columns[at]),
        body.header,
        table.header[at] if table.header else None,
        not remarks,
    )


def _starts_with_labels(table: Table) -> bool:
    first, below = table.row(0), table.sample(0, 1)
    if _mostly_words(first[1:]):
        return True
    if not cells.is_number(first[0]) and len(set(first)) == len(first):
        if not first[0]:
            return _overlap(first[1:], below) or not cells.all_numbers(below)
        return table.width >= _EDGE_COLUMNS and _overlap(first[1:], below)
    counted = any(first == [str(k + start) for k in range(table.width)] for start in (0, 1))
    binary = table.width == 3 and all(set(table.sample(k, 1)) <= {"0", "1"} for k in range(3))
    return counted and table.n_rows == table.width + 1 and (table.width >= _EDGE_COLUMNS or binary)


def _overlap(first: list[Any], second: list[Any]) -> bool:
    """Whether most of the shorter list of labels is in the other."""
    return 2 * len(set(map(str, first)) & set(map(str, second))) > min(len(first), len(second))


def _mostly_words(sample: list[Any]) -> bool:
    filled = [cell for cell in sample if not cells.is_empty(cell) and str(cell).lower() not in cells.MISSING]
    return bool(filled) and 2 * sum(map(cells.is_number, filled)) <= len(filled)


def as_grid(table: Table, options: Options) -> Grid | None:
    """The table as an adjacency matrix, or None if it is an edge list."""
    table = table.without_default_names() if options.header is not False else table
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
    values, rows, columns = grid.values(), grid.rows, grid.columns
    kind = f"adjacency matrix, {grid.body.layout}"
    if rows and columns:
        for labels, lines in ((rows, values), (columns, values.T)):
            if names.plain(labels[-1]) in _TOTALS and np.allclose(lines[:-1].sum(axis=0), lines[-1]):
                raise InputError(f"{labels[-1]!r} holds the sums of the matrix, and is no vertex: remove it")
        columns = columns if options.bipartite else respelled(columns, rows)
    if options.bipartite or rows is None or columns is None or rows == columns:
        given = rows or (0 if options.bipartite else columns or 0)
        return replace(from_arrays([values], given, options, kind, columns), cautions=grid.body.cautions)
    check_distinct(rows)
    check_distinct(columns)
    labels, (at,) = cells.encode(rows + columns)
    if (at < 0).any():
        raise InputError("a row or column of the matrix has no label")
    if len(labels) == len(at) and options.format is None:
        raise InputError(
            "the matrix's rows and columns share no label; if they are different things, pass --bipartite"
        )
    row, column = values.nonzero()
    matrix = sp.coo_array((values[row, column], (at[row], at[len(rows) + column])), shape=(len(labels),) * 2)
    cautions = list(grid.body.cautions)
    if lacking := 2 * len(labels) - len(at):
        cautions.append(f"vertices that have only a row or only a column in the matrix: {lacking:,}")
    return replace(from_arrays([matrix], labels, options, kind), cautions=cautions)


def respelled(columns: list[Any], labels: Sequence[Any]) -> list[Any]:
    """A header's names as the labels that they stand for.

    They may be in another letter case. R also turns "a-b" into "a.b" and 7 into "X7", and numbers unnamed
    columns "V1", "V2" and so on.
    """
    texts = list(map(str, columns))
    exact = {str(label): label for label in labels}
    if exact.keys().isdisjoint(texts) and texts == [f"V{k + 1}" for k in range(len(labels))]:
        return list(labels)
    loose: dict[str, list[Any]] = {}
    for text in exact.keys() - set(texts):
        dotted = re.sub(r"[^\w.]", ".", text)
        for spelling in {text, dotted, dotted if dotted[:1].isalpha() else f"X{dotted}"}:
            loose.setdefault(spelling.casefold(), []).append(exact[text])
    exact |= {
        text: found[0]
        for text in texts
        if text not in exact and len(found := loose.get(text.casefold(), [])) == 1
    }
    return [exact.get(text, column) for text, column in zip(texts, columns, strict=True)]


def _is_adjacency(grid: Grid) -> bool:
    body = grid.body
    square = body.n_rows == body.width
    if grid.rows is not None and grid.columns is not None:
        if body.width > 1 and _overlap(grid.rows, respelled(grid.columns, grid.rows)):
            return square or body.width > _EDGE_COLUMNS or not cells.all_numbers(grid.rows)
        if grid.corner == "" and body.width <= 3 and names.are_defaults(grid.columns):  # a sorted frame
            return False
        if names.first_named(grid.columns, names.WEIGHTS) is not None or not grid.complete:
            return False
        return body.width > _EDGE_COLUMNS or (grid.corner == "" and not cells.all_numbers(grid.rows))
    if grid.rows is not None:
        return square and body.width > 2
    if any(comment.startswith("%") for comment in body.comments) and body.width <= _EDGE_COLUMNS:
        return False
    if body.width > _EDGE_COLUMNS and (square or grid.columns is None):
        return True
    if grid.columns is not None and not square:
        return False
    if square and body.width == _EDGE_COLUMNS:
        return True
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
    return fractions or binary or symmetric or hollow
