"""How hot loops are compiled."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from graphmatch.native.cache import with_cache

# In a kernel these fix a scalar's width. To the type checker it stays a plain int or float.
i32 = cast(Callable[[Any], int], np.int32)
f32 = cast(Callable[[Any], float], np.float32)

F = TypeVar("F", bound=Callable[..., Any])

# Everything in LLVM's fast-math except the promises that no NaN or infinity occurs.
_FAST = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST, "error_model": "numpy"}


def _shared_code() -> int:
    """A checksum of the files whose pieces other files' kernels inline."""
    package = Path(__file__).parent.parent
    folders = ("native", "model", "search")
    sources = (path.read_bytes() for folder in folders for path in sorted(package.glob(f"{folder}/*.py")))
    marks = (b"\n@inner", b"\n@_operation", b"\ndef inner")
    return zlib.crc32(b"".join(source for source in sources if any(mark in source for mark in marks)))


_SHARED_CODE = _shared_code()


def kernel(function: F) -> F:
    """A cached, serial loop for `runtime.in_blocks` or a direct call."""
    # Numba notices edits to a kernel's own file only. The name is part of its cache key.
    function.__qualname__ += f"_{_SHARED_CODE:08x}"
    return cast(F, with_cache(numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)))


def inner(function: F) -> F:
    """A piece that only kernels call. It allocates nothing, so its arrays need no reference counts."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(**options, **_OPTIONS)(function))
