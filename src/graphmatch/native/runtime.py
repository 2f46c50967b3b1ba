"""Threads and progress for one call.

Kernels are serial and release the GIL. They run over fixed blocks on a pool that lives for one call,
so results do not depend on the thread count, Ctrl-C is seen between blocks, and forking is safe.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
Listener = Callable[[str, float | None], None]

# Multiply-adds in one block of `matmul`: enough to hide the hand-over between threads.
MATMUL_BLOCK = 1 << 26
WORTH_A_THREAD = 30_000

_pool: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("pool", default=None)
_failed: ContextVar[threading.Event | None] = ContextVar("failed", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is limited too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS at one thread while any call runs. The setting is global, so callers are counted."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock, self.callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if self.callers == 0:
                self.limit = _blas().limit(limits=1)
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if self.callers == 0:
                self.limit.restore_original_limits()


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.reset)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Let `each`, `in_blocks` and `matmul` use this many threads (None: every core)."""
    if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
        raise InputError(f"threads must be a whole number of at least 1, not {threads!r}")
    helpers = (threads or available_cores()) - 1
    with _serial_blas, ThreadPoolExecutor(max(helpers, 1)) as pool:
        token = _pool.set((pool, helpers))
        try:
            yield
        finally:
            _pool.reset(token)


def each(work: Callable[[T], R], items: Sequence[T], size: int = WORTH_A_THREAD) -> list[R]:
    """`[work(item) for item in items]`, shared between the caller and the pool. Nested calls are serial.

    So are small jobs: `size` is roughly the number of array entries that one item works through.
    """
    pool = _pool.get()
    heed_interrupt()
    if pool is None or len(items) < 2 or size < WORTH_A_THREAD:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting, failed = list(reversed(range(len(items)))), threading.Event()

    def drain() -> None:
        tokens = _pool.set(None), _failed.set(failed)
        try:
            while not failed.is_set() and (position := _pop(waiting)) is not None:
                results[position] = work(items[position])
        except _Abandoned:
            pass  # another thread has the error to raise
        except BaseException:
            failed.set()
            raise
        finally:
            _pool.reset(tokens[0])
            _failed.reset(tokens[1])

    helping = [pool[0].submit(drain) for _ in range(min(pool[1], len(items) - 1))]
    try:
        drain()
        for future in helping:
            if not future.cancel():
                future.result()
    finally:
        failed.set()  # Ctrl-C may have come while waiting
    return results


class _Abandoned(BaseException):
    """Unwinds a thread's work once another thread has failed."""


def heed_interrupt() -> None:
    """Only the main thread sees Ctrl-C, so long work on the others calls this now and then."""
    if (failed := _failed.get()) and failed.is_set():
        raise _Abandoned


def _pop(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


def in_blocks(work: Callable[..., R], size: int, block: int, *args: Any) -> list[R]:
    """`work(start, stop, *args)` for each block of `range(size)`."""
    return each(lambda start: work(start, min(start + block, size), *args), range(0, size, block))


def matmul(left: Array, right: Array, out: Array | None = None) -> Array:
    """`left @ right` over fixed row blocks."""
    product = np.empty((len(left), right.shape[1]), np.result_type(left, right)) if out is None else out

    def multiply(start: int, stop: int) -> None:
        np.matmul(left[start:stop], right, out=product[start:stop])

    in_blocks(multiply, len(left), max(256, MATMUL_BLOCK // max(right.size, 1)))
    return product


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's `progress` calls to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def progress(stage: str, fraction: float | None = None) -> None:
    if listener := _listener.get():
        listener(stage, fraction)
