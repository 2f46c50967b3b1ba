"""Delimited text as a table. Its layout is worked out from the first lines."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from graphmatch.errors import InputError
from graphmatch.io.cells import listed
from graphmatch.io.preamble import (
    count_titles,
    has_header,
    names_all_but_the_first,
    usual_width,
    without_comments,
)
from graphmatch.io.records import QUOTED, SEPARATORS, Record, find_separator, lines_of, records
from graphmatch.io.table import SAMPLE, Table

# Below this size the csv module is done before Arrow has loaded.
ARROW_FROM_BYTES = 1 << 18


def read_delimited(data: bytes) -> Table:
    """`data` is UTF-8. The header, if there is one, is usually left as the first row."""
    separator = find_separator(data)
    comments: list[str] = []
    rows = without_comments(
        list(islice(records(lines_of(data), separator, comments), SAMPLE)), separator, comments
    )
    if not rows:
        raise InputError("the file is empty but for comments")
    titles = count_titles(rows, separator)
    cautions = [f"line {row.line} was taken for a title: {row.text.strip()[:60]!r}" for row in rows[:titles]]
    rows = rows[titles:]
    header = ["", *rows.pop(0).cells] if names_all_but_the_first(rows) else None
    width = len(rows[0].cells) if has_header(rows) else max(len(rows[0].cells), usual_width(rows))
    table = None
    if len(data) >= ARROW_FROM_BYTES:
        from graphmatch.io.large_text import read_regular

        table = read_regular(data, separator, rows[0], width)
    if table is None:
        rest = [row for row in records(lines_of(data), separator, []) if row.line >= rows[0].line]
        body = without_comments(rest, separator, [])
        if has_header(rows):  # files that were joined repeat it
            others = [row for row in body if row.cells != rows[0].cells]
            if len(others) + 1 < len(body) and not any({*rows[0].cells} & {*row.cells[:2]} for row in others):
                cautions.append("repeats of the header were passed over")
                body[1:] = others
        table = _padded(body, width, separator)
    layout = f"text separated by {SEPARATORS[separator]}"
    table = replace(table, header=header, comments=comments, layout=layout, cautions=cautions)
    return table.only(
        [k for k in range(width) if header or any(table.sample(k)) or any(listed(table.columns[k]))]
    )


def _padded(rows: list[Record], width: int, separator: str) -> Table:
    short_line = None
    for row in rows:
        if len(row.cells) > width:
            if any(row.cells[width:]):
                raise InputError(
                    f"line {row.line} has {len(row.cells)} cells, but the table has {width} columns"
                )
            del row.cells[width:]
        elif len(row.cells) < width:
            if len(row.cells) == 1:
                _check_lone_cell(row, rows, separator)
            short_line = short_line or row.line
            row.cells.extend([""] * (width - len(row.cells)))
    columns = [[row.cells[k] for row in rows] for k in range(width)]
    return Table(columns, lines=[row.line for row in rows], short_line=short_line)


def _check_lone_cell(row: Record, rows: list[Record], separator: str) -> None:
    """A line of one cell is a vertex without edges, unless it is a row typed with another separator."""
    for mark in SEPARATORS:
        if mark in QUOTED.sub("", row.text.strip()) and not any(
            mark in other.cells[0] + other.cells[1] for other in rows[:SAMPLE] if any(other.cells[1:])
        ):
            raise InputError(
                f"line {row.line} is not separated by {SEPARATORS[separator]} like the others: "
                f"{row.cells[0][:40]!r}"
            )
