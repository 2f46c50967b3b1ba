"""A file's bytes, unpacked and within the limits, and errors that name the file."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, NamedTuple, TypeGuard

from graphmatch.errors import GraphMatchError, InputError, LimitError
from graphmatch.io.foreign import refuse_foreign
from graphmatch.io.limits import MAX_WRAPPINGS, check_unpacked
from graphmatch.io.writing.output import PathLike

STANDARD_INPUT = "-"
ZIP = b"PK\x03\x04"
# What stands between a file and a part of it: "data.zip::book.xlsx::Sheet2".
WITHIN = "::"
_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh[1-9]1AY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
# What comes with the data in an archive. KONECT's hold meta.*, ent.* and rel.* beside out.*.
_BESIDES = re.compile(r"(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e|(meta|ent|rel)\.)", re.I)
_CHUNK = 1 << 24


class Source(NamedTuple):
    data: bytes
    suffix: str  # of the innermost name, in lower case
    part: str | None  # the sheet, variable or network that is still to be picked
    zipped: Sequence[str] = ()  # the members of a format that is itself a zip archive


def is_path(obj: object) -> TypeGuard[PathLike]:
    return isinstance(obj, str | os.PathLike)


@contextmanager
def naming(source: object, role: str = "") -> Iterator[None]:
    """Start the message of any error of ours with the file's name or, for an object, with its role."""
    name = ("standard input" if source == STANDARD_INPUT else str(source)) if is_path(source) else role
    try:
        yield
    except GraphMatchError as error:
        raise type(error)(f"{name}: {error}" if name else str(error)) from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Parsers fail on damaged files in ways that none of them lists."""
    try:
        yield
    except GraphMatchError:
        raise
    except RecursionError:
        raise LimitError(f"this {kind} is nested too deeply") from None
    except MemoryError:
        raise LimitError(f"this {kind} claims more than fits in memory") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or "it ends early"
        raise InputError(f"not valid {kind}: {cause}") from None


def split_part(path: PathLike) -> tuple[str, str | None]:
    name = os.fspath(path)
    file, _, part = (name, "", "") if os.path.exists(name) else name.partition(WITHIN)
    return file, part or None


def choose(noun: str, names: Sequence[str], part: str | None) -> str:
    """The only one of `names`, or the one that `part` gives by name or by number from 1."""
    if not names:
        raise InputError(f"it holds no {noun}")
    if part is None and len(names) == 1:
        return names[0]
    for spelled in (str, str.casefold, lambda name: PurePath(name).name):
        if part is not None and len(found := [x for x in names if spelled(x) == spelled(part)]) == 1:
            return found[0]
    if part is not None and part.isdecimal() and 1 <= int(part) <= len(names):
        return names[int(part) - 1]
    cause = f"it holds {len(names):,} {noun}s" if part is None else f"it has no {noun} {part!r}"
    listed = ", ".join(map(repr, names[:20]))
    raise InputError(f"{cause}: pick one of {listed} with --{noun} NAME, or as FILE{WITHIN}NAME")


def open_source(path: PathLike, part: str | int | None = None) -> Source:
    """The file, or the one inside it, without its packing. "-" is standard input."""
    name, own = split_part(path)
    part = own or (None if part is None else str(part))
    try:
        if path == STANDARD_INPUT:
            data = _drained(sys.stdin.buffer)
        else:
            with open(name, "rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                check_unpacked(size, size)
                data = stream.read() if size else _drained(stream)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    with parsing("packed data, perhaps damaged or cut short"):
        source = _unwrapped(data, name, part)
    if not source.data or source.data.isspace():
        raise InputError("the file is empty")
    return source


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """Checked UTF-8 without a byte-order mark."""
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").encode()
    except LookupError:
        raise InputError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError:
        data = b"\0"
    if b"\0" in data:
        raise InputError(
            f"neither a known format nor {encoding or 'UTF-8'} text: "
            "if it is text, name its encoding with --encoding, such as utf-16 or cp1252"
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _drained(stream: Any, packed: Callable[[], int] | None = None) -> bytes:
    """`packed` tells how many bytes of the file it has taken to get this far."""
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        whole.write(chunk)
        check_unpacked(whole.tell(), (packed or whole.tell)())
    return whole.getvalue()


def _unwrapped(data: bytes, name: str, part: str | None) -> Source:
    packed = len(data)
    for _ in range(MAX_WRAPPINGS + 1):
        name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", name)
        suffix, stream = PurePath(name).suffix.lower(), io.BytesIO(data)
        if unpack := next((x for magic, x in _UNPACKERS.items() if re.match(magic, data)), None):
            data = _drained(unpack(stream), stream.tell if len(data) == packed else lambda: packed)
            continue
        if data.startswith(ZIP):
            archive: Any = zipfile.ZipFile(stream)
            sizes = {x.filename: x.file_size for x in archive.infolist() if not x.is_dir()}
            refuse_foreign(" ".join(["zip of", *sizes]).encode(), suffix)
            if "xl/workbook.xml" in sizes or (suffix != ".zip" and all(x.endswith(".npy") for x in sizes)):
                check_unpacked(sum(sizes.values()), packed)
                return Source(data, suffix, part, list(sizes))
            member = archive.open
        elif data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
            archive = tarfile.TarFile(fileobj=stream)
            sizes, member = {x.name: x.size for x in archive if x.isfile()}, archive.extractfile
        else:
            return Source(data, suffix, part)
        names = [x for x in sizes if not _BESIDES.search(x)] or list(sizes)
        own, _, rest = (part or "").partition(WITHIN)
        if len(names) == 1 and not any(x.endswith(own) for x in sizes):  # `part` is meant for what is inside
            own, rest = "", part or ""
        name, part = choose("member", list(sizes) if own else names, own or None), rest or None
        check_unpacked(sizes[name], packed)
        data = _drained(member(name), lambda: packed)
    raise LimitError(f"it is packed more than {MAX_WRAPPINGS} times over, which is the limit")
