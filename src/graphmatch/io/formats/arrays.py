"""Arrays from NumPy, MATLAB and Matrix Market files."""

from __future__ import annotations

import io
import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import InputError
from graphmatch.io.edges import Options, Reading, from_arrays
from graphmatch.io.limits import check_unpacked, check_vertices
from graphmatch.io.source import Source, choose, parsing

_MATLAB_HEADER, _MATLAB_COMPRESSED = 128, 15


class Labelled(NamedTuple):
    array: Any
    labels: list[Any] | None  # of its rows
    kind: str


def read_numpy(source: Source) -> Labelled:
    """A sparse matrix is one array. Nothing is unpickled."""
    with parsing("NumPy data"):
        found = np.load(io.BytesIO(source.data))
        arrays = dict(found) if source.zipped else {"x": found}
        if {"format", "shape", "data"} <= arrays.keys():
            check_vertices(int(arrays["shape"].max()))
            arrays = {"x": sp.load_npz(io.BytesIO(source.data))}
        return _picked(arrays, source.part, "NumPy matrix")


def read_matlab(source: Source) -> Labelled:
    from scipy.io import loadmat

    with parsing("MATLAB data"), warnings.catch_warnings(action="ignore"):
        _check_matlab_size(source.data)
        arrays = dict(_variables(loadmat(io.BytesIO(source.data), simplify_cells=True)))
        found = _picked(arrays, source.part, "MATLAB matrix")
    # MATLAB stacks matrices along the last axis.
    return found._replace(array=np.moveaxis(found.array, 2, 0)) if found.array.ndim == 3 else found


def market_matrix(data: bytes) -> Any:
    from scipy.io import mminfo, mmread

    with parsing("Matrix Market"):
        banner, _, body = data.lstrip().replace(b"\r", b"\n").partition(b"\n")
        body = re.sub(rb"%[^\n]*", b"", body).lstrip()
        if stray := body.translate(None, b"0123456789+-.,eE \t\n"):
            shown = stray[:20].decode(errors="replace")
            raise InputError(f"its entries must be finite numbers, but hold {shown!r}")
        words = re.sub(rb"(unsigned-)?integer", b"real", banner.lower()).split()[1:]
        data = b"%%MatrixMarket " + b" ".join(words) + b"\n" + body.replace(b",", b".") + b"\n"
        rows, columns, entries, *_ = mminfo(io.BytesIO(data))
        check_vertices(max(rows, columns))
        if entries > len(data):
            raise InputError(f"it claims {entries:,} entries, but is only {len(data):,} bytes long")
        return mmread(io.BytesIO(data))


def read_market(data: bytes, options: Options) -> Reading:
    return from_arrays([market_matrix(data)], 1, options, "Matrix Market, numbered from 1")


def _picked(arrays: dict[str, Any], part: str | None, kind: str) -> Labelled:
    labels = arrays.pop("labels", None)
    name = choose("variable", list(arrays), part)
    array = arrays[name]
    if hasattr(array, "check_format"):
        array.check_format()
    if labels is not None and (labels.shape != array.shape[:1] or labels.ndim != 1):
        raise InputError(f"it has {labels.size} labels for an array of shape {array.shape}")
    if labels is not None and labels.dtype.kind in "SO":
        labels = labels.astype(str)
    return Labelled(array, None if labels is None else labels.tolist(), f"{kind} {name!r}")


def _variables(scope: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The arrays of numbers, also within structs: SuiteSparse's is Problem.A."""
    for name, value in scope.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{prefix}{name}.")
        elif getattr(value, "ndim", 0) and (value.dtype.kind in "biufc" or name == "labels"):
            yield prefix + name, np.char.rstrip(value) if value.dtype.kind == "U" else value


def _check_matlab_size(data: bytes) -> None:
    """SciPy would unpack a variable of any size."""
    at, total, order = _MATLAB_HEADER, 0, "<" if data[126:128] == b"IM" else ">"
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind == _MATLAB_COMPRESSED:  # what it unpacks to starts with its own size
            opening = zlib.decompressobj().decompress(data[at + 8 : at + 8 + size], 8)
            total += struct.unpack(order + "II", opening)[1]
        check_unpacked(total, len(data))
        at += 8 + size
