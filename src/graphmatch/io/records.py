"""Lines of delimited text as rows of cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from graphmatch.errors import InputError
from graphmatch.io.cells import all_numbers
from graphmatch.io.output import FORMULA
from graphmatch.io.table import SAMPLE

# In order of preference: a later one is likelier to stand inside a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
COMMENT_MARKS = ("#", "%")
QUOTED = re.compile(r'"[^"]*"')

# Excel's "sep=;" and the fence around pasted text count as comments too.
_COMMENT = re.compile(r"""\s*(#(?=[\s#]|$)|%(?=[\s%]|$)|//\s|"?sep=."?\s*$|```\w*\s*$)""")
_QUOTED_CELL = re.compile(r'(?<![^\s,;])(?:"[^"]*")+')
_ESCAPED = re.compile(f"'{FORMULA}")


class Record(NamedTuple):
    line: int  # of its first line, counting from 1
    text: str
    cells: list[str]


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def records(lines: Iterable[str], separator: str, comments: list[str]) -> Iterator[Record]:
    """The rows that hold anything. Padding is dropped unless quoted. Plain comments go to `comments`."""
    held: list[str] = []
    number = 0
    padded_quotes = re.compile(rf'(?<![^{separator} ])((?:"[^"]*")+) *')

    def feed() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            if not held and _COMMENT.match(line):
                comments.append(line.strip())
                continue
            if separator == " ":
                line = line.replace("\t", " ").partition(" # ")[0].strip()
            elif '" ' in line and not held and line.count('"') % 2 == 0:
                line = padded_quotes.sub(r"\1", line)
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


def find_separator(data: bytes) -> str:
    """The first of `SEPARATORS` that stands, outside quotes, in a fair share of the first lines."""
    head = "".join(islice((line for line in lines_of(data) if '"' in line or _is_filled(line)), SAMPLE))
    lines = [line.strip(" ") for line in re.split(r"[\r\n]", _QUOTED_CELL.sub("q", head)) if _is_filled(line)]
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)] or lines
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    # Tabs that only end lines are padding.
    if not any("\t" in line.rstrip("\t") for line in lines):
        counts["\t"] = 0
    separator = next(mark for mark, count in counts.items() if 2 * count >= max(counts.values()))
    if separator == "," and all(re.fullmatch(r"([^\s,]+ +){2,}-?\d+,\d+|[^,]*", line) for line in lines):
        return " " if counts[" "] >= counts[","] else ","  # the commas are decimal ones
    if separator == "\t" and not any("\t\t" in line for line in lines):
        spaced = [line for line in lines if " " in line.strip()]
        if any(all_numbers(line.split()) for line in spaced) and all_numbers(" ".join(lines[1:]).split()):
            return " "
    return separator


def _is_filled(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)
