"""Numba's cache of compiled kernels, such that one that is missing, damaged or full only costs time."""

from __future__ import annotations

import os
import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would end the process rather than raise."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, data = saved
        return super().rebuild(context, pickle.loads(data)) if zlib.crc32(data) == checksum else None


class _Forgiving(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling can raise anything
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # or the index might point at an older kernel's code

    def _forget(self) -> None:
        with suppress(OSError):
            os.remove(self._cache_file._index_path)


def with_cache(dispatcher: Any) -> Any:
    with suppress(RuntimeError, OSError):  # no folder can be written
        dispatcher._cache = _Forgiving(dispatcher.py_func)
    return dispatcher
