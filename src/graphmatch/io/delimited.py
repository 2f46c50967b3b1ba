"""Delimited text as a table: its separator, comments and titles are worked out from the first lines."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io import names
from graphmatch.io.cells import all_numbers, is_number
from graphmatch.io.output import FORMULA
from graphmatch.io.table import SAMPLE, Table

# Below this size the csv module is done before Arrow has loaded.
ARROW_FROM_BYTES = 1 << 18
# Rows above the header that may be a title or the details of an export.
MAX_TITLE_ROWS = 20

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_MARKS = ("#", "%")
_COMMENT = re.compile(r'\s*(#(?=[\s#]|$)|%(?=[\s%]|$)|"# |"?sep=."?\s*$)')
_QUOTED = re.compile(r'"[^"]*"')
_ESCAPED = re.compile(f"'{FORMULA}")


class Record(NamedTuple):
    line: int  # of its first line, counting from 1
    text: str
    cells: list[str]


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def read_delimited(data: bytes) -> Table:
    """`data` is UTF-8. The header, if there is one, is usually left as the first row."""
    separator = _separator(data)
    comments: list[str] = []
    head = list(islice(records(lines_of(data), separator, comments), SAMPLE))
    rows = _without_comments(head, separator, comments)
    if not rows:
        raise InputError("the file is empty but for comments")
    titles = _count_titles(rows, separator)
    cautions = [f"line {row.line} was taken for a title: {row.text.strip()[:60]!r}" for row in rows[:titles]]
    rows = rows[titles:]
    header = ["", *rows.pop(0).cells] if _names_all_but_the_first(rows) else None
    width = max(len(rows[0].cells), 0 if _has_header(rows) else _usual_width(rows), len(header or ()))
    table = _by_arrow(data, separator, rows[0], width) if len(data) >= ARROW_FROM_BYTES else None
    if table is None:
        rest = (row for row in records(lines_of(data), separator, []) if row.line >= rows[0].line)
        body = _without_comments(list(rest), separator, [])
        if _has_header(rows):  # files that were joined repeat it
            body[1:] = [row for row in body[1:] if row.cells != rows[0].cells]
        table = _padded(body, width, separator)
    used = [
        k for k, column in enumerate(table.columns) if _is_used(column) or (header and header[k:][:1] != [""])
    ]
    return replace(
        table,
        columns=[table.columns[k] for k in used],
        header=header and [name for k, name in enumerate(header + [""] * width) if k in used],
        comments=comments,
        layout=f"text separated by {_SEPARATORS[separator]}",
        cautions=cautions,
    )


def records(lines: Iterable[str], separator: str, comments: list[str]) -> Iterator[Record]:
    """The rows that hold anything. Padding is dropped unless it is quoted. Plain comments go to `comments`."""
    held: list[str] = []
    number = 0

    def feed() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            if not held and _COMMENT.match(line):
                comments.append(line.strip())
                continue
            if separator == " ":
                line = line.replace("\t", " ").partition(" # ")[0].strip()
            elif '" ' in line:
                line = re.sub(rf'(?<!")" +(?={separator}|[\r\n]*$)(?=[^"]*("[^"]*"[^"]*)*$)', '"', line)
            held.append(line)
            yield line

    try:
        for raw in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
            text, first = "".join(held), number - len(held) + 1
            held.clear()
            cells = list(map(str.strip, raw))
            if '"' in text and cells != raw:
                cells = [x if '"' + x.replace('"', '""') + '"' in text else x.strip() for x in raw]
            if "'" in text:
                cells = [cell[1:] if _ESCAPED.match(cell) else cell for cell in cells]
            if any(cells):
                yield Record(first, text, cells)
    except csv.Error as error:
        cause = (
            f"a cell is over {csv.field_size_limit():,} characters long, or " if "limit" in str(error) else ""
        )
        raise InputError(f"line {number - len(held) + 1}: {cause}a quote is out of place") from None


def _separator(data: bytes) -> str:
    filled = (line.strip(" \r\n") for line in lines_of(data) if line.strip() and not _COMMENT.match(line))
    lines = list(islice(filled, SAMPLE))
    lines = [_QUOTED.sub("q", line) for line in [x for x in lines if not x.startswith(_MARKS)] or lines]
    counts = {
        mark: sum(mark in line.rstrip("\t") or line[1:].endswith(mark) for line in lines)
        for mark in _SEPARATORS
    }
    separator = next(mark for mark, count in counts.items() if 2 * count >= max(counts.values()))
    if separator == "," and all(re.fullmatch(r"([^\s,]+ +){2,}-?\d+,\d+|[^,]*", line) for line in lines):
        return " " if counts[" "] >= counts[","] else ","  # the commas are decimal ones
    if separator == "\t" and any(" " in line.strip() for line in lines[len(lines) > 1 :]):
        spaced = all_numbers(word for line in lines[1:] for word in line.split())
        return " " if spaced and not any("\t\t" in line for line in lines) else "\t"
    return separator


def _without_comments(rows: list[Record], separator: str, comments: list[str]) -> list[Record]:
    """Settle the rows that start like "#word", which may be comments, a header or hashtags."""
    marked = [row for row in rows if row.text.lstrip().startswith(_MARKS)]
    if not marked:
        return rows
    width = _usual_width(rows)
    unmarked = [row for row in rows if not row.text.lstrip().startswith(_MARKS)]
    labels = {cell for row in unmarked for cell in row.cells}
    tagged = any(cell.startswith(_MARKS) and cell[1:2].isalnum() for row in rows for cell in row.cells[1:2])
    tagged |= not unmarked
    numeric = all_numbers(row.cells[0] for row in unmarked[1:])

    def is_data(row: Record) -> bool:
        if len(row.cells) != width or row.cells[0].endswith(":"):
            return False
        if tagged or names.named_ends(row.cells):
            return True
        switched_off = row.cells[0][1:] in labels
        return not (switched_off or numeric) and (
            separator != " " or row.cells[1:2] <= [*labels & {*row.cells[1:2]}]
        )

    dropped = {row.line: row.text.strip() for row in marked if not is_data(row)}
    comments.extend(dropped.values())
    return [row for row in rows if row.line not in dropped]


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _labels(rows: list[Record]) -> set[str]:
    return {cell for row in rows for cell in row.cells[:3] if cell}


def _has_header(rows: list[Record]) -> bool:
    return names.is_header(rows[0].cells, _labels(rows[1:]))


def _count_titles(rows: list[Record], separator: str) -> int:
    """How many rows stand above the table. A row that shares a label with the table is part of it."""
    reach = min(MAX_TITLE_ROWS, len(rows) - 1)
    for at in range(reach + 1):
        above = _labels(rows[:at])
        if _has_header(rows[at:]) and not any(map(str.isalpha, above & _labels(rows[at + 1 :]))):
            return at
    for at in range(reach):
        row, below = rows[at], rows[at + 1 :]
        filled, labels = [cell for cell in row.cells if cell], _labels(below)
        if is_number(filled[0]) or filled[0] in labels or _names_all_but_the_first(rows[at:]):
            return at
        set_apart = below[0].line > row.line + 1 or row.cells[0].endswith(":")
        foreign = names.shape(filled[0]) not in set(map(names.shape, labels))
        if len(filled) == 1 and row.cells[0]:
            sentence = " " in filled[0] or all_numbers(_labels(below[1:]))
            if sentence and not (set_apart or foreign):
                raise InputError(f"line {row.line} may be a title or a vertex: start a title with '# '")
            is_title = (sentence and (set_apart or foreign)) or (set_apart and foreign)
        else:
            misfit = len(row.cells) != _usual_width(below) and not labels & set(filled[1:2])
            is_title = misfit and (set_apart or (separator == " " and foreign))
        if not is_title:
            return at
    return reach


def _names_all_but_the_first(rows: list[Record]) -> bool:
    """R's `write.table` gives the column of row names no place in the header."""
    first, body = rows[0], rows[1:]
    row_names = {row.cells[0] for row in body}
    if len(first.cells) < 2 or {len(row.cells) for row in body} != {len(first.cells) + 1}:
        return False
    numbered = row_names == {str(k + 1) for k in range(len(body))} and not all_numbers(first.cells)
    square = set(first.cells[: len(body)]) == row_names and all_numbers(body[0].cells[1:])
    return len(row_names) == len(body) and (square or (numbered and first.text.startswith('"')))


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
    for mark in _SEPARATORS:
        if mark in _QUOTED.sub("", row.text.strip()) and not any(
            mark in other.cells[0] + other.cells[1] for other in rows[:SAMPLE] if any(other.cells[1:])
        ):
            raise InputError(
                f"line {row.line} is not separated by {_SEPARATORS[separator]} like the others: {row.cells[0][:40]!r}"
            )


def _is_used(column: Any) -> bool:
    return any(column) if isinstance(column, list) else any(_lengths(part).any() for part in column.chunks)


def _lengths(texts: Any) -> Any:
    import pyarrow.compute as pc

    return np.from_dlpack(pc.binary_length(texts))


def _by_arrow(data: bytes, separator: str, first: Record, width: int) -> Table | None:
    """The same table as the csv module would give, or None if the file is too irregular to promise that."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv as arrow_csv

    start = sum(len(line.encode()) for line in islice(lines_of(data), first.line - 1))
    data = data[start:].replace(b"\t", b" ") if separator == " " else data[start:]
    if separator == " " and (b"  " in data or b" \n" in data or b" \r" in data or b"\n " in data):
        data = re.sub(rb"(?<![^ \r\n]) +| +(?![^\r\n])", b"", data) if b'"' not in data else b""
    quoted = b'"' in data
    after_first = len(first.text.rstrip().encode()) // 2
    if any(data.find(mark, after_first) >= 0 for mark in (b"#", b"%")):
        return None
    if names.named_ends(first.cells) and data.find(first.text.strip().encode(), 1) >= 0:
        return None
    titles = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=titles, block_size=1 << 23, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    if quoted and any(pc.any(pc.match_substring_regex(c, r'[\r\n"]|^\s|\s$')).as_py() for c in columns):
        return None
    if not data.isascii() or any(pad in data for pad in {b" ", b"\t"} - {separator.encode()}):
        columns = [pc.utf8_trim_whitespace(column) for column in columns]
    if b"'" in data:
        columns = [pc.replace_substring_regex(column, f"^'({FORMULA})", r"\1") for column in columns]
    filled = np.zeros(table.num_rows, bool)
    for column in columns:
        if not filled.all():
            filled |= np.concatenate([_lengths(part) for part in column.chunks]) > 0
    if filled.all():
        return Table(columns, lines=range(first.line, first.line + len(filled)))
    return Table([column.filter(filled) for column in columns], lines=first.line + np.flatnonzero(filled))
