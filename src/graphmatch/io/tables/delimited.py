"""Delimited text as a table. The first lines give the layout, and Arrow's parser gives the columns."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io import cells
from graphmatch.io.limits import MAX_LINE_BYTES, check_columns, check_unpacked
from graphmatch.io.tables import preamble
from graphmatch.io.tables.records import SEPARATORS, SHOW, Record, find_separator, records, standard
from graphmatch.io.tables.table import SAMPLE, Table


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
    text = text.split(b"\n", first.line)[-1]
    check_columns(width)
    skipped = {row.line for row in dropped if row.line > first.line}
    cautions = [f"line {row.line} was taken for a title: {row.text.strip()[:60]!r}" for row in titles]
    if preamble.has_header(rows) and (repeats := _repeats(text, first, separator)):
        skipped |= repeats
        cautions.append("repeats of the header were passed over")
    table = _table(text, separator, width, rows, skipped)
    layout = f"text separated by {SEPARATORS[separator]}"
    table = replace(table, header=header, comments=comments, titles=titles, layout=layout, cautions=cautions)
    filled = (k for k in range(margin, width) if header or any(table.sample(k)) or any(table.listed(k)))
    return table.only(list(filled))


def _repeats(text: bytes, header: Record, separator: str) -> set[int]:
    """Files that were joined repeat their header, unless its words are labels too."""
    if text.find(text[: text.index(b"\n") + 1], 1) < 0:
        return set()
    rows = [row for row in records(text, separator) if row.line and {*header.cells} & {*row.cells[:2]}]
    return {row.line + header.line for row in rows} if all(x.cells == header.cells for x in rows) else set()


def _table(text: bytes, separator: str, width: int, sample: list[Record], skipped: set[int]) -> Table:
    start, mark = sample[0].line, separator.encode()
    regular = text.rstrip(b"\n")
    columns = None if skipped else _parsed(regular + b"\n", separator, width)
    if columns is not None and not cells.any_empty(columns[0][1:]):
        return Table(columns, lines=range(start, start + len(columns[0])))
    check_unpacked(width * regular.count(b"\n"), len(regular))  # once short rows are filled up
    kept, numbers, short_line = [], [], None
    for number, line in enumerate(regular.split(b"\n"), start):
        if number in skipped or (not line.strip(mark + b'"\xf9') and b"\xf9" * 3 not in line):
            continue
        if (spare := line.count(mark) + 1 - width) > 0:
            line, *rest = line.rsplit(mark, spare)
            if any(cell not in (b"", b'""', b"\xf9\xf9") for cell in rest):
                raise InputError(
                    f"line {number} has {width + spare} cells, but the table has {width} columns; "
                    "if each line lists a vertex's neighbours, pass --format adjlist"
                )
        elif spare:
            if mark not in line:
                _check_lone_cell(line, number, sample, separator)
            short_line, line = short_line or number, line + mark * -spare
        kept.append(line)
        numbers.append(number)
    columns = _parsed(b"\n".join([*kept, b""]), separator, width)
    if columns is None or len(columns[0]) != len(kept):
        raise InputError(f"a quote is out of place, or a line is over {MAX_LINE_BYTES >> 20} MiB long")
    return Table(columns, lines=np.array(numbers), short_line=short_line)


def _parsed(text: bytes, separator: str, width: int) -> Any:
    """The columns, or None if a row is of another width. Unlike Polars, Arrow still works after a fork."""
    import pyarrow as pa
    from pyarrow import csv

    titles, hidden = list(map(str, range(width))), b"\xf9" in text
    try:
        table = csv.read_csv(
            pa.py_buffer(text.translate(SHOW) if hidden else text),
            csv.ReadOptions(column_names=titles, block_size=MAX_LINE_BYTES, use_threads=False),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=hidden),
            csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string()), check_utf8=False),
            pa.system_memory_pool() if len(text) < cells.ARROW_FROM_BYTES else None,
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
