"""The papers' methods: their floors, how far each goes, and their speed."""

import math
import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Instance, er, wigner
from benchmarks.options import Options
from benchmarks.ours import TRIES, run_ours, timed_match
from benchmarks.peer_runner import cell, run_peer
from benchmarks.tables import Result, Table, at_least, at_most, marked, seconds
from graphmatch import methods
from graphmatch.native.runtime import using_threads

PAGE = "papers.md"
N = 1000
SAMPLED_ROWS = 20  # SciPy is timed on these vertices of a against all of b


@dataclass(frozen=True)
class Ladder:
    """One method at rising noise. The floor holds at the first level."""

    case: Callable[[float], Case]
    levels: tuple[float, ...]
    method: object
    refine: object = None
    floor: float | None = None
    repeats: int = 5


def scaled_wigner(x: float) -> Case:
    return wigner(N, x / math.log(N))


def scaled_er(x: float) -> Case:
    s = 1 - (x / math.log(N)) ** 2
    return er(N, s * math.log(N) ** 2 * (N - 1) / N, s)


DP, CLEAN_UP = "degree-profile", "clean-up"
TRANSITIONS = {
    "DP, Wigner (paper: 0.7)": Ladder(scaled_wigner, (0.55, 0.7, 0.85, 1.0), DP, None, 0.95, 10),
    "DP+, Wigner (paper: 3.3)": Ladder(scaled_wigner, (2.7, 3.0, 3.3, 3.6), DP, CLEAN_UP, 0.5, 10),
    "DP, Erdős–Rényi (paper: 0.5)": Ladder(scaled_er, (0.4, 0.5, 0.6, 0.8), DP, None, 0.95, 10),
    "DP+, Erdős–Rényi (paper: 2)": Ladder(scaled_er, (1.6, 1.8, 2.0, 2.2), DP, CLEAN_UP, 0.5, 10),
}
REACH = {
    "`neighbor-profile` + clean-up, ER(500, 12, s)": Ladder(
        partial(er, 500, 12), (0.995, 0.98, 0.97, 0.95, 0.92), "neighbor-profile", CLEAN_UP, 0.98
    ),
    "`partition-tree` + intersection, ER(2000, 14, s)": Ladder(
        partial(er, 2000, 14), (0.995, 0.97, 0.95, 0.93, 0.9), "partition-tree", "intersection", 0.98
    ),
    "`partition-tree` + clean-up, ER(2000, 8, s)": Ladder(
        partial(er, 2000, 8), (0.97, 0.95, 0.93, 0.9, 0.87), "partition-tree", CLEAN_UP, 0.98
    ),
    "`high-degree`, ER(1000, 200, s)": Ladder(
        partial(er, N, 200), (0.998, 0.98, 0.97, 0.96, 0.94), "high-degree", None, 0.99
    ),
    "`high-degree`, Wigner(1000, σ)": Ladder(partial(wigner, N), (0.1, 0.3, 0.4, 0.5), "high-degree"),
    "`seeded`, 200 seeds, ER(1000, 200, s)": Ladder(
        lambda s: er(N, 200, s).seeded(200), (0.9, 0.6, 0.5, 0.4, 0.35), "seeded", None, 0.99
    ),
    "`spectral`, ER(1000, 47, s)": Ladder(partial(er, N, 47), (1, 0.9999, 0.999), "spectral", None, 1),
    "`spectral`, Wigner(1000, σ)": Ladder(partial(wigner, N), (0, 1e-5, 1e-4, 1e-3), "spectral", None, 1),
    "`degree`, Wigner(1000, σ)": Ladder(partial(wigner, N), (0, 1e-4, 1e-3, 1e-2), "degree", None, 1),
}
LITERAL = {
    name: Ladder(case, levels, method, refine, repeats=3)
    for case, levels, variants in (
        (
            partial(er, N, 47),
            (0.999, 0.995),
            {
                "`DegreeProfile()`, ER(1000, 47, s)": (DP, None),
                '… `form="theory"`': (methods.DegreeProfile(form="theory"), None),
                '… `form="theory", span=0.5`': (methods.DegreeProfile(form="theory", span=0.5), None),
            },
        ),
        (
            partial(er, 500, 12),
            (0.995, 0.98),
            {
                "`NeighborProfile()`, ER(500, 12, s)": ("neighbor-profile", None),
                "… `span=0.5`": (methods.NeighborProfile(span=0.5), None),
            },
        ),
        (
            partial(er, 2000, 8),
            (0.995, 0.98),
            {
                "`PartitionTree()`, ER(2000, 8, s)": ("partition-tree", None),
                '… `rounding="threshold"`': (methods.PartitionTree(rounding="threshold"), None),
                "`PartitionTree()` + `Intersection()`": ("partition-tree", "intersection"),
                '… + `Intersection(rounding="threshold")`': (
                    "partition-tree",
                    methods.Intersection(rounding="threshold"),
                ),
            },
        ),
    )
    for name, (method, refine) in variants.items()
}


def accuracies(case: Case, repeats: int, options: Options, **settings) -> list[float]:
    instances = (case.instance(options, seed) for seed in options.seeds(repeats))
    return [pair.accuracy(timed_match(pair, options.threads, **settings)[0].indices) for pair in instances]


def climb(average: Callable, ladder: Ladder, options: Options) -> Result:
    settings = {"method": ladder.method, "refine": ladder.refine}
    runs = (accuracies(ladder.case(level), ladder.repeats, options, **settings) for level in ladder.levels)
    return {"accuracy": [average(found) for found in runs]}


def ladder_cells(ladder: Ladder, result: Result) -> dict[str, str]:
    first, *rest = (f"{x:g}: **{y:.2f}**" for x, y in zip(ladder.levels, result["accuracy"], strict=True))
    floor = at_least(result["accuracy"][0], ladder.floor)
    return {"Level: accuracy": first, "Floor": floor, "With more noise": ", ".join(rest)}


def measure_order(case: Case, options: Options) -> Result:
    names = {"QP": "qp", "DP": DP, "SP": "spectral"}
    return {curve: np.median(accuracies(case, 3, options, method=name)) for curve, name in names.items()}


def order_cells(case: Case, result: Result) -> dict[str, str]:
    cells = {curve: f"{result[curve]:.3f}" for curve in ("QP", "DP", "SP")}
    return cells | {"Floor": marked("QP > DP > SP", result["QP"] > result["DP"] > result["SP"])}


def against_scipy(case: Case, options: Options) -> Result:
    from scipy.stats import wasserstein_distance

    pair, times = case.instance(options, options.first_seed), []
    with using_threads(1):
        for _ in range(TRIES):
            start = time.perf_counter()
            ours = methods.DegreeProfile().distances(pair.a, pair.b)
            times.append(time.perf_counter() - start)
    left, right = (
        graph.layers[0].toarray()
        if graph.weighted
        else np.split(np.diff(graph.skeleton.indptr)[graph.skeleton.indices], graph.skeleton.indptr[1:-1])
        for graph in (pair.a, pair.b)
    )
    start = time.perf_counter()
    theirs = [[wasserstein_distance(x, y) for y in right] for x in left[:SAMPLED_ROWS]]
    spent = (time.perf_counter() - start) * len(left) / SAMPLED_ROWS
    np.testing.assert_allclose(ours[:SAMPLED_ROWS], theirs, atol=1e-4)
    return {"ours": {"seconds": min(times)}, "other": {"seconds": spent}}


def against_goat(case: Case, method: str, options: Options) -> Result:
    pair = case.instance(options, options.first_seed)
    timed_match(pair, options.threads, method=method, refine=CLEAN_UP)
    ours = run_ours(pair, options.threads, method=method, refine=CLEAN_UP)
    return {"ours": ours, "other": run_peer("GOAT", pair, options) if options.peers else None}


SPEED = {
    "DP's distances, ER(1000, 47, 0.98), against SciPy": (partial(against_scipy, er(N, 47, 0.98)), 100),
    "DP's distances, Wigner(1000, 0.1), against SciPy": (partial(against_scipy, wigner(N, 0.1)), 100),
    "DP+, ER(1000, 47, 0.98), against GOAT": (partial(against_goat, er(N, 47, 0.98), DP), 5),
    **{
        f"`{name}` + clean-up, ER(1000, 12, 0.99), against GOAT": (
            partial(against_goat, er(N, 12, 0.99), name),
            1,
        )
        for name in ("neighbor-profile", "partition-tree")
    },
}


def speed_cells(row: tuple[Callable, float], result: Result) -> dict[str, str]:
    def text(run: Result) -> str:
        return cell(run) if "accuracy" in run else f"({seconds(run['seconds'])})"

    ours, other = result["ours"], result["other"]
    if other is None:
        return {"graphmatch": text(ours)}
    times = other["seconds"] / ours["seconds"]
    floor = at_least(times, row[1], "×")
    return {"graphmatch": text(ours), "The other": text(other), "Faster": f"{times:,.0f}×", "Floor": floor}


def measure_memory(case: Case, options: Options) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_large_run, case.instance(options, options.first_seed), options.threads).result()


def _large_run(pair: Instance, threads: int | None) -> Result:
    timed_match(er(200, 7, 1).instance(Options(), 0), threads, method=DP, refine=CLEAN_UP)
    run = run_ours(pair, threads, method=DP, refine=CLEAN_UP)
    return run | {"peak": int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024}


def memory_cells(case: Case, result: Result) -> dict[str, str]:
    peak = result["peak"] / 1e9
    return {"DP+": cell(result), "Peak memory": f"{peak:.2f} GB", "Floor": at_most(peak, 2, " GB")}


def by_name(*cases: Case) -> dict[str, Case]:
    return {case.name: case for case in cases}


TABLES = [
    Table("paper-transitions", TRANSITIONS, partial(climb, np.median), ladder_cells, "Curve", PAGE),
    Table("paper-order", by_name(wigner(N, 0.15), er(N, 47, 0.98)), measure_order, order_cells, page=PAGE),
    Table("paper-reach", REACH, partial(climb, np.mean), ladder_cells, "Method and model", PAGE),
    Table("paper-literal", LITERAL, partial(climb, np.mean), ladder_cells, "Settings", PAGE),
    Table("paper-speed", SPEED, lambda row, options: row[0](options), speed_cells, page=PAGE),
    Table(
        "paper-speed-and-memory",
        by_name(er(20_000, 98, 0.99), er(20_000, 10, 0.995)),
        measure_memory,
        memory_cells,
        page=PAGE,
    ),
]
