"""Delimited text as a table. The first lines give the layout, and Arrow's parser gives the columns."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from itertools import compress, islice, repeat
from typing import Any, cast

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io import cells
from graphmatch.io.limits import MAX_LINE_BYTES, check_columns, check_unpacked
from graphmatch.io.tables import preamble
from graphmatch.io.tables.records import QUOTE, SEPARATORS, SHOW, Record, find_separator, records, standard
from graphmatch.io.tables.table import ADJACENCY_ROWS, SAMPLE, Table
from graphmatch.native.memory import restrain_arrow

_EMPTY = {b"", 2 * QUOTE}


def read_delimited(data: bytes, separator: str | None = None) -> Table:
    """`data` is UTF-8. The header, if there is one, is usually left as the first row."""
    separator = separator or find_separator(data)
    comments: list[str] = []
    if data.startswith(b"#BioGRID"):  # its quotes are part of free text
        data = data.replace(b'"', b"'")
    text = standard(data, separator, comments)
    marked = any(sign in text and b"\n" + sign in text for sign in (b"#", b"%", b"!"))
    sample = list(islice(records(text, separator), SAMPLE))
    # Rows like "#word" below the first lines can only be judged among all rows.
    late = marked and len(re.findall(rb"\n[#%!]", text)) > sum(row.text[0] in "#%!" for row in sample)
    rows, dropped = preamble.without_comments(list(records(text, separator)) if late else sample, separator)
    comments += [row.text for row in dropped]
    if not rows:
        raise InputError("the file is empty but for comments")
    titles, header, rows, margin = preamble.split(rows[:SAMPLE], separator)
    first = rows[0]
    width = (
        len(first.cells) if preamble.has_header(rows) else max(len(first.cells), preamble.usual_width(rows))
    )
    start = sum(map(len, islice(io.BytesIO(text), first.line)))
    body = memoryview(text)[start : len(text) - len(text[-SAMPLE:]) + len(text[-SAMPLE:].rstrip(b"\n")) + 1]
    check_columns(width)
    skipped = {row.line for row in dropped if row.line > first.line}
    cautions = [f"line {row.line} was taken for a title: {row.text.strip()[:60]!r}" for row in titles]
    if preamble.has_header(rows) and (repeats := _repeats(text, start, first, separator)):
        skipped |= repeats
        cautions.append("repeats of the header were passed over")
    table = _table(body, separator, width, rows, skipped)
    layout = f"text separated by {SEPARATORS[separator]}"
    header = header and header + [""] * (width - len(header))
    table = replace(table, header=header, comments=comments, titles=titles, layout=layout, cautions=cautions)
    filled = (k for k in range(margin, width) if header or any(table.sample(k)) or any(table.listed(k)))
    return table.only(list(filled))


def _repeats(text: bytes, start: int, header: Record, separator: str) -> set[int]:
    """Files that were joined repeat their header, unless its words are labels too."""
    if text.find(text[start - 1 : text.index(b"\n", start) + 1], start) < 0:
        return set()
    rows = [x for x in records(text, separator) if x.line > header.line and {*header.cells} & {*x.cells[:2]}]
    return {row.line for row in rows} if all(row.cells == header.cells for row in rows) else set()


def _table(body: memoryview, separator: str, width: int, sample: list[Record], skipped: set[int]) -> Table:
    start, mark = sample[0].line, separator.encode()
    columns = None if skipped else _parsed(body, separator, width)
    if columns is not None and not cells.any_empty(columns[0][1:]):
        return Table(columns, lines=range(start, start + len(columns[0])))
    lines = bytes(body).split(b"\n")
    check_unpacked(width * len(lines), len(body))  # once short rows are filled up
    marks = np.fromiter(map(bytes.count, lines, repeat(mark)), np.int32, len(lines))
    firsts = np.array(lines, "S2")
    odd = (marks != width - 1) | np.isin(firsts.astype("S1"), [b"", mark]) | (firsts == 2 * QUOTE)
    odd[[line - start for line in skipped]] = True
    kept, short_line = np.ones(len(lines), bool), None
    for at in np.flatnonzero(odd).tolist():
        number, line, spare = start + at, lines[at], int(marks[at]) + 1 - width
        if number in skipped or set(line.split(mark)) <= _EMPTY:
            kept[at] = False
        elif spare > 0:
            lines[at], *rest = line.rsplit(mark, spare)
            if not set(rest) <= _EMPTY:
                raise InputError(
                    f"line {number} has {width + spare} cells, but the table has {width} columns; "
                    f"{ADJACENCY_ROWS}"
                )
        elif spare:
            if mark not in line:
                _check_lone_cell(line, number, sample, separator)
            short_line, lines[at] = short_line or number, line + mark * -spare
    columns = _parsed(memoryview(b"\n".join([*compress(lines, kept), b""])), separator, width)
    if columns is None or len(columns[0]) != kept.sum():
        raise InputError(f"a quote is out of place, or a line is over {MAX_LINE_BYTES >> 20} MiB long")
    return Table(columns, lines=start + np.flatnonzero(kept), short_line=short_line)


def _parsed(text: memoryview, separator: str, width: int) -> Any:
    """The columns, or None if a row is of another width. Unlike Polars, Arrow still works after a fork."""
    restrain_arrow()
    import pyarrow as pa
    from pyarrow import csv

    titles, hidden = list(map(str, range(width))), QUOTE in cast(bytes, text.obj)
    try:
        table = csv.read_csv(
            pa.py_buffer(bytes(text).translate(SHOW) if hidden else text),
            csv.ReadOptions(column_names=titles, block_size=MAX_LINE_BYTES, use_threads=False),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=hidden),
            csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return [x.to_pylist() for x in table.columns] if len(text) < cells.ARROW_FROM_BYTES else table.columns


def _check_lone_cell(cell: bytes, line: int, sample: list[Record], separator: str) -> None:
    """A line of one cell is a vertex without edges, unless it is a row typed with another separator."""
    for mark in SEPARATORS:
        if mark.encode() in cell and not any(
            mark in row.cells[0] + row.cells[1] for row in sample if any(row.cells[1:])
        ):
            shown = cell.translate(SHOW).decode()[:40]
            raise InputError(
                f"line {line} is not separated by {SEPARATORS[separator]} like the others: {shown!r}"
            )
