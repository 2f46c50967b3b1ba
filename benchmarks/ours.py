"""Runs graphmatch as a user would, warm, and takes its time and memory."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import graphmatch
from benchmarks.cases import Instance, er, wigner
from benchmarks.options import Options
from benchmarks.tables import Result

# A brief run, ours or a peer's, is repeated until this many seconds or tries are spent. The fastest counts.
BRIEF, TRIES = 0.5, 5
LARGE = er(20_000, 10, 0.95)  # takes the engine's few-candidates form


@cache
def warm_up() -> None:
    """Compile or load the kernels of both forms of the engine."""
    for case in (er(200, 7, 0.8), wigner(100, 0.4), LARGE):
        timed_match(case.instance(Options(), 0), threads=1)


def timed_match(instance: Instance, threads: int | None, **settings) -> tuple["graphmatch.Matching", float]:
    start = time.perf_counter()
    matching = graphmatch.match(instance.a, instance.b, threads=threads, **instance.hints, **settings)
    return matching, time.perf_counter() - start


def run_ours(instance: Instance, threads: int | None, **settings) -> Result:
    matching, seconds = timed_match(instance, threads, **settings)
    times = [seconds]
    while sum(times) < BRIEF and len(times) < TRIES:
        times.append(timed_match(instance, threads, **settings)[1])
    return {"accuracy": instance.accuracy(matching.indices), "seconds": min(times)}


def run_fresh(instance: Instance, threads: int | None) -> Result:
    """`run_ours` in a new process, with that process's peak memory: imports and both graphs included."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, instance, threads).result()


def _with_peak(instance: Instance, threads: int | None) -> Result:
    # The warm-up must be no larger than the pair, or the peak would be its own.
    large = LARGE.instance(Options(), 0) if instance.a.n_vertices > 20_000 else None
    timed_match(large or instance, threads)
    result = run_ours(instance, threads)
    # getrusage would carry the parent's peak over into this process.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return {**result, "peak": int(peak[1]) * 1024}
