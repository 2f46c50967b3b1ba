"""Whether the memory setting bounds the peak, on the inputs that strain it."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Instance, er, unrelated, wigner
from benchmarks.crossings import crossed
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.tables import Result, Table, marked
from graphmatch import LimitError, models
from graphmatch.graph import Graph
from graphmatch.methods import Auto

LEEWAY = 1.2


def _noisy(name, sources, targets):
    graph = Graph.from_edges(range(targets.max() + 1), sources, targets)
    return Case(name, lambda rng: models.subsample(graph, 0.95, rng))


def _wide_features(rng):
    pair = Instance(*models.erdos_renyi(5000, 6, 0.9, rng))
    own = rng.normal(size=(5000, 1000))
    return replace(pair, features=(own, (own + rng.normal(size=own.shape))[np.argsort(pair.truth)]))


# With budgets in MB.
CASES = [
    (er(100_000, 10, 0.9), 150),
    (unrelated("Erdős–Rényi", 5000), 100),
    (unrelated("Erdős–Rényi", 2000), 300),
    (wigner(1000, 0.4), 150),
    (_noisy("a star of 10,000", np.zeros(9999, int), np.arange(1, 10_000)), 50),
    (_noisy("20,000 disjoint edges", np.arange(20_000), np.arange(20_000, 40_000)), 100),
    (Case("ER(5000, 6, 0.9) with 1,000 feature columns", _wide_features), 100),
    (Case("the same, with room for them", _wide_features), 700),
    (crossed("clustered power law", "lost", "weighted", 20_000), 150),
    (crossed("geometric, plane", "missing", "features", 20_000), 100),
    (crossed("blocks", "rewired", "typed", 20_000), 150),
    (crossed("uniform tree", "lost", "plain", 20_000), 80),
    (crossed("correlations", "noisy", "plain", 700), 100),
]


def _resident(field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def _grown(row: int, options: Options) -> Result:
    (case, budget), small = CASES[row], crossed("caves", "missing", "features", 60)
    for warm in (small, wigner(50, 0.3), unrelated("Erdős–Rényi", 200)):  # loads the kernels
        timed_match(warm.instance(options, 0), 1)
    instance = case.instance(options, options.first_seed)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before = _resident("VmRSS")
    try:
        timed_match(instance, None, method=Auto(memory=f"{budget}MB"))
    except LimitError:
        return {"grown": _resident("VmHWM") - before, "refused": True}
    return {"grown": _resident("VmHWM") - before, "refused": False}


def measure(row: int, options: Options) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_grown, row, options).result()


def cells(row: int, result: Result) -> dict[str, str]:
    budget, grown = CASES[row][1], result["grown"] / 1e6
    return {
        "Budget, MB": str(budget),
        "Growth, MB": marked(f"{grown:.0f}", grown <= LEEWAY * budget),
        "Refused": "yes" * result["refused"],
    }


TABLES = [Table("budget", {case.name: row for row, (case, _) in enumerate(CASES)}, measure, cells)]
