"""Warm timings with every core: beside the peers, on one thread against two, and the peak memory."""

from typing import NamedTuple

import numpy as np

from benchmarks import bounds
from benchmarks.cases import Case, er, real, wigner
from benchmarks.contest import CLOSE, best_of, contest, run_cells, runs_of, verdict_cells
from benchmarks.options import Options
from benchmarks.ours import run_fresh, run_ours
from benchmarks.peer_runner import score
from benchmarks.tables import Result, Table, at_least, at_most, seconds


class Race(NamedTuple):
    case: Case
    floor: float | None = None  # times faster than GOAT
    goal: float | None = None


RACES = [
    Race(er(1000, 7, 0.9), 10, 30),
    Race(er(1000, 45, 0.95), 10, 30),
    Race(wigner(1000, 0.4), 4),
    Race(er(130, 8, 0.95)),
    Race(wigner(130, 0.3)),
    Race(er(30, 6, 0.95)),
    Race(er(30, 6, 1)),
    Race(wigner(30, 0.2)),
    Race(real("celegans-witvliet-7-8")),
]
THREADED = [
    wigner(2000, 0.6),
    er(2000, 7, 0.75),
    er(3000, 300, 0.8),
    er(100_000, 10, 0.8),
    er(1_000_000, 10, 0.9),
]
TWO_THREADS_FLOOR, LARGE_SECONDS = 1.6, 1
MEMORY, MEMORY_FLOOR = er(5000, 10, 0.9), 1


def times_faster(result: Result) -> float:
    """Than the fastest of GOAT's settings that is level with its best; 0 when the peers did not run."""
    if not (goat := best_of(result, "GOAT")):
        return 0.0
    level = [run for run in runs_of(result, "GOAT") if score(run) >= score(goat) - CLOSE]
    return min(run["seconds"] for run in level) / result["ours"]["seconds"]


def measure_race(race: Race, options: Options) -> Result:
    """The pair with the median ratio, so that the row's figures belong together."""
    results = [contest(race.case.instance(options, seed), options) for seed in options.seeds(3)]
    return sorted(results, key=times_faster)[(len(results) - 1) // 2]


def race_cells(race: Race, result: Result) -> dict[str, str]:
    row = run_cells(result)
    if times := times_faster(result):
        row["Faster than GOAT"] = f"{times:.1f}×"
        row |= {"Floor": at_least(times, race.floor, "×"), "Goal": at_least(times, race.goal, "×")}
    return row | verdict_cells(result)


def measure_threads(case: Case, options: Options) -> Result:
    instance = case.instance(options, options.first_seed)
    rounds = options.seeds(1 if instance.a.n_vertices > 100_000 else 2)
    one, two = np.min([[run_ours(instance, threads)["seconds"] for threads in (1, 2)] for _ in rounds], 0)
    return {"one": one, "two": two}


def thread_cells(case: Case, result: Result) -> dict[str, str]:
    gain = result["one"] / result["two"]
    return {
        "Seconds, one thread": seconds(result["one"]),
        "Gain from a second": f"{gain:.2f}×",
        "Floor": at_least(gain, TWO_THREADS_FLOOR if result["one"] >= LARGE_SECONDS else None, "×"),
    }


def measure_memory(case: Case, options: Options) -> Result:
    return run_fresh(case.instance(options, options.first_seed), options.threads)


def memory_cells(case: Case, result: Result) -> dict[str, str]:
    peak = result["peak"] / 1e9
    return {
        "Accuracy": f"{result['accuracy']:.3f}",
        "Seconds": seconds(result["seconds"]),
        "Peak GB": f"{peak:.2f}",
        "Floor": at_most(peak, MEMORY_FLOOR, " GB"),
    }


TABLES = [
    Table("speed", {race.case.name: race for race in RACES}, measure_race, race_cells),
    Table("threads", {case.name: case for case in THREADED}, measure_threads, thread_cells),
    Table("memory", {MEMORY.name: MEMORY}, measure_memory, memory_cells),
    *bounds.TABLES,
]
