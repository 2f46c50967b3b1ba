"""How hot loops are compiled, and the small pieces that several of them inline."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Everything in LLVM's fast-math except the promises that no NaN or infinity occurs.
_FAST = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": _FAST, "error_model": "numpy"}


def kernel(function: F) -> F:
    """A cached, serial loop for `runtime.in_blocks` or a direct call."""
    return cast(F, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def inner(function: F) -> F:
    """A piece that only kernels call. It allocates nothing, so its arrays need no reference counts."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(**options, **_OPTIONS)(function))
