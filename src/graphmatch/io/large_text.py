"""Large, regular text tables through Arrow's parser. Unlike Polars's, it still works after a fork."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphmatch.io.names import named_ends
from graphmatch.io.output import FORMULA
from graphmatch.io.records import Record, lines_of
from graphmatch.io.table import Table

# Arrow needs each line within a block.
_BLOCK_BYTES = 1 << 23
# A wider table may be a matrix, in which a short row is an error.
_PADDED_WIDTH = 3
_SPARE_SPACES = ((b"  ", b" "), (b" \n", b"\n"), (b" \r", b"\r"), (b"\n ", b"\n"), (b"\r ", b"\r"))


def read_regular(data: bytes, separator: str, first: Record, width: int) -> Table | None:
    """The table that `records` would give from the row `first` on, or None if that cannot be promised."""
    data = data[sum(len(line.encode()) for line in islice(lines_of(data), first.line - 1)) :]
    quoted = b'"' in data
    if separator == " ":
        data = data.replace(b"\t", b" ").strip(b" ")
        for spare, single in _SPARE_SPACES:
            while spare in data:
                if quoted:
                    return None
                data = data.replace(spare, single)
    if named_ends(first.cells) and data.find(first.text.strip().encode(), len(first.text) // 2) >= 0:
        return None  # a repeated header
    if not quoted and (b"#" in data or b"%" in data):
        data = re.sub(rb"\n[#%] [^\r\n]*", b"\n", data)
    columns = _parsed(data, separator, width)
    if columns is None and not quoted and width <= _PADDED_WIDTH:
        # Vertices without edges may stand alone on their lines.
        padded = rb"\g<0>" + separator.encode() * (width - 1)
        columns = _parsed(re.sub(rb"\n[^\s,;]++(?![^\r\n])", padded, data), separator, width)
    if columns is None:
        return None
    if quoted and any(_holds(column, r'[\r\n"]|^\s|\s$') for column in columns):
        return None
    if (b"#" in data or b"%" in data) and _holds(columns[0][1:], r"^\s*[#%]"):
        return None
    if not data.isascii() or any(pad in data for pad in {b" ", b"\t"} - {separator.encode()}):
        columns = [pc.utf8_trim_whitespace(column) for column in columns]
    if b"'" in data:
        columns = [pc.replace_substring_regex(column, f"^'({FORMULA})", r"\1") for column in columns]
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= np.concatenate([np.from_dlpack(part) for part in pc.binary_length(column).chunks]) > 0
    if filled.all():
        return Table(columns, lines=range(first.line, first.line + len(filled)))
    return Table([column.filter(filled) for column in columns], lines=first.line + np.flatnonzero(filled))


def _parsed(data: bytes, separator: str, width: int) -> Any:
    titles = list(map(str, range(width)))
    try:
        return csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=titles, block_size=_BLOCK_BYTES, use_threads=False),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(titles, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None


def _holds(column: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())
