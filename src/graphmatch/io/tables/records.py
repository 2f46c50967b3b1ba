"""The dialects of delimited text, reduced to one.

Standard text has a record on each line, with no comments and no padding. Inside a quoted cell, the bytes that
would mean something outside are hidden, so that lines and cells can be found without minding the quotes.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import all_numbers
from graphmatch.io.tables.table import SAMPLE

# In order of preference: a later one is likelier to stand inside a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
COMMENT_MARKS = ("#", "%", "!")

# UTF-8 never uses the bytes that hide the others.
_MEANINGFUL, _HIDDEN = b'",;\t\r\n ', b"\xf9\xfa\xfb\xfc\xfd\xfe\xff"
_HIDE, SHOW = bytes.maketrans(_MEANINGFUL, _HIDDEN), bytes.maketrans(_HIDDEN, _MEANINGFUL)
QUOTE = _HIDDEN[:1]
# Excel's "sep=;" and the fence around pasted text count as comments too.
_COMMENT = r"""[ \t]*+(?:\#[#\s]|%[%\s]|![!\s]|//\s|["\xf9]?sep=.["\xf9]?[ \t,;]*[\r\n]|```\w*[ \t]*[\r\n])"""
_COMMENT_LINE = rf"(?={_COMMENT})[^\r\n]*".encode()
_PADS = [pad.encode() for pad in " \t\x0b\x0c\u00a0\u2009\u202f\u3000"]


class Record(NamedTuple):
    line: int  # counting from 1
    text: str
    cells: list[str]


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def standard(data: bytes, separator: str, comments: list[str]) -> bytes:
    """Standard text, with a newline before each line and after the last. Comments leave empty lines."""
    mark, text = separator.encode(), b"".join((b"\n", data, b"\n"))

    def hidden(found: re.Match[bytes]) -> bytes:
        if found[0].startswith(b'"'):
            return found[0].translate(_HIDE)
        comments.append(found[0].translate(SHOW).decode().strip())
        return found[0][:1] + b" "  # which keeps \r and \n from becoming one line end

    text = (b'"' in text and _hide_by_parity(text, mark)) or text
    # A pattern that opens with one literal byte is found many times faster.
    comment = (rb"[\r\n]" if b"\r" in text else b"\n") + _COMMENT_LINE
    if b'"' in text:
        quoted = rb'"(?<=[%s\s]")[^"]*+(?:""[^"]*+)*+"(?=[ \t]*[%s\r\n])' % (mark, mark)
        text = re.sub(comment + b"|" + quoted, hidden, text)
    elif any(sign in text for sign in (b"#", b"%", b"!", b"/", b"=", b"`")):
        text = re.sub(comment, hidden, text)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if mark == b" ":
        text = text.replace(b"\t", b" ")
        text = re.sub(rb" # [^\n]*", b"", text) if b"#" in text else text
    text = _without_padding(text, mark)
    if b'"' in text and (stray := re.search(rb'"(?<=[%s\n]")' % mark, text)):
        line = text.count(b"\n", 0, stray.start())
        raise InputError(f"line {line}: a quote is out of place")
    if b"'" in text:  # the apostrophe that keeps a spreadsheet from running a label
        opening = rb"""'(?:(?<=[%s\n]')|(?<=[%s\n]\xf9'))""" % (mark, mark)
        text = re.sub(opening + rb"(?='*+[ \xfc-\xff]*+[=+\-@])", b"", text)
    return text


def records(text: bytes, separator: str, start: int = 0) -> Iterator[Record]:
    """The lines of standard text that hold anything."""
    mark = separator.encode()
    for number, line in enumerate(io.BytesIO(text), start):
        line = line.rstrip(b"\n")
        if QUOTE not in line:
            cells = (shown := line.decode()).split(separator)
        else:
            shown, cells = line.translate(SHOW).decode(), list(map(_unquoted, line.split(mark)))
        if any(cells):
            yield Record(number, shown, cells)


def uncommented(data: bytes, comment: bytes, separator: str = " ") -> bytes:
    """Standard text, for a format in which every line that starts with `comment` is one."""
    data = re.sub(rb"(?<![^\r\n])[ \t]*+%s[^\r\n]*" % comment, b" ", data) if comment in data else data
    return standard(data, separator, [])


def words(data: bytes, comment: bytes, separator: str = " ") -> Iterator[Record]:
    return records(uncommented(data, comment, separator), separator)


def find_separator(data: bytes) -> str:
    """The first of `SEPARATORS` that stands, outside quotes, in a fair share of the first lines."""
    head = "".join(islice((line for line in lines_of(data) if '"' in line or _is_filled(line)), SAMPLE))
    head = re.sub(rf'(?m)(^(?={_COMMENT})[^\r\n]*)|(?<![^\s,;])(?:"[^"]*")+', lambda x: x[1] or "q", head)
    lines = [line.strip(" ") for line in re.split(r"[\r\n]", head) if _is_filled(line)]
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
    return bool(line.strip()) and not re.match(_COMMENT, line + "\n")


def _unquoted(cell: bytes) -> str:
    text = cell.translate(SHOW).decode()
    return text[1:-1].replace('""', '"') if cell.startswith(QUOTE) else text


def _hide_by_parity(text: bytes, mark: bytes) -> bytes | None:
    """Hide all quoted cells at once, if every quote opens a cell, closes one or is doubled within one."""
    letters = np.frombuffer(text, np.uint8)
    inside = letters == ord('"')
    quotes = np.flatnonzero(inside)
    beside = letters[quotes[::2] - 1].tobytes() + letters[quotes[1::2] + 1].tobytes()
    if len(quotes) % 2 or beside.translate(None, b'"\r\n' + mark):
        return None
    np.logical_xor.accumulate(inside, out=inside)[quotes] = True
    return np.where(inside, np.frombuffer(text.translate(_HIDE), np.uint8), letters).tobytes()


def _without_padding(text: bytes, mark: bytes) -> bytes:
    pads, size = [pad for pad in _PADS if pad[:1] in text and (pad != mark or pad == b" ")], 0
    while size != len(text):
        size = len(text)
        for pad, end in product(pads, {mark, b"\n"}):
            if pad + end in text or end + pad in text:
                for run in (pad * 512, pad * 8, pad):  # so that long runs take few passes
                    text = text.replace(run + end, end).replace(end + run, end)
    return text
