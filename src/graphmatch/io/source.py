"""A file's bytes, within the limits, and errors that name the file."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeGuard

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import GraphMatchError, InputError, LimitError
from graphmatch.io.limits import check_unpacked, check_vertices
from graphmatch.io.output import PathLike

STANDARD_INPUT = "-"
NPY, ZIP, PARQUET = b"\x93NUMPY", b"PK\x03\x04", b"PAR1"
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_CHUNK = 1 << 24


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
        raise InputError(
            f"not valid {kind}: {' '.join(str(error).split())[:200] or 'it ends early'}"
        ) from None


def read_bytes(path: PathLike) -> bytes:
    """The whole file, unpacked. "-" is standard input."""
    try:
        if path == STANDARD_INPUT:
            data = _drained(sys.stdin.buffer)
        else:
            with open(path, "rb") as stream:
                size = os.fstat(stream.fileno()).st_size
                check_unpacked(size, size)
                data = stream.read() if size else _drained(stream)
        for magic, unpacker in _UNPACKERS.items():
            if data.startswith(magic):
                packed = io.BytesIO(data)
                data = _drained(unpacker(packed), packed)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile):
        raise InputError("the packed file is damaged or cut short") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if not data or data.isspace():
        raise InputError("the file is empty")
    return data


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
            f"not {encoding or 'UTF-8'} text: name its encoding with --encoding, such as utf-16 or cp1252"
        )
    return data.removeprefix(codecs.BOM_UTF8)


def read_arrays(data: bytes) -> dict[str, Any]:
    """The arrays of a .npy or .npz file by name. A sparse matrix is one array. Nothing is unpickled."""
    with parsing("NumPy data"):
        if data.startswith(NPY):
            return {"x": np.load(io.BytesIO(data))}
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if not all(member.filename.endswith(".npy") for member in members):
            raise InputError("a workbook or zip archive cannot be read: unpack it, or save the sheet as CSV")
        check_unpacked(sum(member.file_size for member in members), len(data))
        with np.load(io.BytesIO(data)) as arrays:
            if not {"format", "shape", "data"} <= set(arrays):
                return dict(arrays)
            check_vertices(int(arrays["shape"].max()))
        matrix = sp.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        return {"x": matrix}


def labelled_array(data: bytes) -> tuple[Any, list[Any] | None]:
    """The one array of a NumPy file, and the `labels` of its rows if the file has them."""
    arrays = read_arrays(data)
    labels = arrays.pop("labels", None)
    if len(arrays) != 1:
        raise InputError(f"one array is expected beside `labels`, but it holds {', '.join(arrays) or 'none'}")
    (array,) = arrays.values()
    if labels is None:
        return array, None
    if labels.shape != array.shape[:1] or labels.ndim != 1:
        raise InputError(f"it has {labels.size} labels for an array of shape {array.shape}")
    with parsing("labels"):
        return array, (labels.astype(str) if labels.dtype.kind == "S" else labels).tolist()


def _drained(stream: Any, packed: io.BytesIO | None = None) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        whole.write(chunk)
        check_unpacked(whole.tell(), (packed or whole).tell())
    return whole.getvalue()
