"""Many jobs at once: in this process, on local processes or on a Dask cluster."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

from graphmatch.errors import GraphMatchError, InputError
from graphmatch.native.runtime import available_cores

if TYPE_CHECKING:
    from graphmatch.result import Matching

J = TypeVar("J")
R = TypeVar("R")

# Seconds to wait for a Dask scheduler, where Dask's own 30 would look like a hang.
CONNECT_TIMEOUT = 10
# Seconds between a worker's looks at its parent.
WATCH_INTERVAL = 0.5


def match_many(
    pairs: Iterable[Sequence[Any]],
    *,
    reference: Any = None,
    workers: int | None = None,
    dask: Any = None,
    **options: Any,
) -> list[Matching | Exception]:
    """`match(a, b, **options)` for each `(a, b)` or `(a, b, {its own options})`, in the order given.

    With `reference`, `pairs` holds graphs, each matched as a to the reference as b. A pair that fails gives
    its exception in place of a result. `workers` and `dask` are those of `run_jobs`.
    """
    jobs = [_as_job(pair if reference is None else (pair, reference)) for pair in pairs]
    options.setdefault("threads", threads_per_job(len(jobs), workers, dask))
    results = dict(run_jobs(partial(_match_job, options), jobs, workers=workers, dask=dask))
    return [results[position] for position in range(len(jobs))]


def run_jobs(
    work: Callable[[J], R], jobs: Iterable[J], *, workers: int | None = None, dask: Any = None
) -> Iterator[tuple[int, R | Exception]]:
    """Yield (position, `work(job)` or the exception it raised) as the jobs finish.

    `workers` local processes share the jobs (None: one for each core; 1: this process). `dask` is the address
    of a Dask scheduler, or a client, to use instead.
    """
    jobs = list(jobs)
    processes = _processes(len(jobs), workers)
    if dask is not None:
        return _on_dask(work, jobs, dask)
    if processes == 1:
        return enumerate(_attempt(work, job) for job in jobs)
    return _on_processes(work, deque(enumerate(jobs)), processes)


def threads_per_job(jobs: int, workers: int | None, dask: Any) -> int:
    """The share of the cores that leaves none idle and none fought over."""
    return 1 if dask is not None else max(1, available_cores() // _processes(jobs, workers))


def _processes(jobs: int, workers: int | None) -> int:
    if workers is not None and (not isinstance(workers, Integral) or workers < 1):
        raise InputError(f"workers must be a whole number of at least 1, not {workers!r}")
    return max(1, min(jobs, workers or available_cores()))


def _as_job(pair: Any) -> tuple[Any, Any, dict[str, Any]]:
    match pair:
        case (a, b, dict() as own):
            return a, b, own
        case (a, b):
            return a, b, {}
    raise InputError("each of the pairs must be (a, b) or (a, b, options); for single graphs pass reference=")


def _match_job(shared: dict[str, Any], job: tuple[Any, Any, dict[str, Any]]) -> Matching:
    from copy import deepcopy

    from graphmatch.tasks.match import match

    a, b, own = job
    # A generator given as rng must start every job in one state, as it does after a trip to a worker.
    return match(a, b, **(shared | {"rng": deepcopy(shared.get("rng", 0))} | own))


def _attempt(work: Callable[[J], R], job: J) -> R | Exception:
    try:
        return work(job)
    except Exception as error:
        return error


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so they watch it."""
    import psutil

    def watch() -> None:
        # Unix gives an orphan another parent at once; Windows does not.
        while psutil.pid_exists(parent) and (os.name == "nt" or os.getppid() == parent):
            time.sleep(WATCH_INTERVAL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_processes(
    work: Callable[[J], R], waiting: deque[tuple[int, J]], processes: int
) -> Iterator[tuple[int, R | Exception]]:
    # Unlike the standard pool, loky's neither forks threads nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    while waiting:
        running: dict[Future[Any], tuple[int, J]] = {}
        pool = ProcessPoolExecutor(processes, initializer=_end_with, initargs=(os.getpid(),))
        try:
            while waiting or running:
                while waiting and len(running) < processes:
                    future = pool.submit(_attempt, work, waiting[0][1])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    failure = future.exception()
                    if isinstance(failure, BrokenExecutor):
                        raise failure
                    yield running.pop(future)[0], failure or future.result()  # type: ignore[misc]
        except BrokenExecutor:
            pass
        finally:
            pool.shutdown(kill_workers=bool(running))
        # A process died and took the pool with it. Alone, each job that was running shows whether it is why.
        for position, job in running.values():
            if processes == 1:
                yield position, GraphMatchError("its process died, perhaps for lack of memory")
            else:
                yield from _on_processes(work, deque([(position, job)]), 1)


def _on_dask(work: Callable[[J], R], jobs: list[J], dask: Any) -> Iterator[tuple[int, R | Exception]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("a Dask cluster needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = (
            dask if isinstance(dask, Client) else Client(dask, timeout=CONNECT_TIMEOUT, set_as_default=False)
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {dask}: {error}") from None
    # Bound in a partial, a job's tuples and strings are not taken for Dask's own task syntax.
    futures = {client.submit(partial(_attempt, work, job), pure=False): at for at, job in enumerate(jobs)}
    try:
        for future in as_completed(futures, loop=client.loop):
            yield futures.pop(future), _attempt(lambda done: done.result(), future)
    finally:
        client.cancel(list(futures))
        if client is not dask:
            client.close()
