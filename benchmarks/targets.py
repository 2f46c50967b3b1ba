"""Tables of accuracy against floors and goals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.cases import HELD_OUT, Case, Instance
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.peer_runner import SOLVED
from benchmarks.tables import Result, Table, marked, seconds
from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.methods.auto import Auto


@dataclass(frozen=True)
class Target:
    case: Case
    floor: float | None = None
    goal: float | None = None
    pairs: int | None = None  # by default 10 random pairs, or 5 of a real network
    effort: int = 1
    mean: bool = False  # random pairs are otherwise summed up by their median
    published: float | None = None
    unpartnered_floor: float | None = None  # share of the vertices without a partner that must be at -1

    @property
    def name(self) -> str:
        return self.case.name + (f", effort {self.effort}" if self.effort > 1 else "")


def accuracy_table(name: str, targets: Sequence[Target], **more) -> Table:
    return Table(name, {target.name: target for target in targets}, measure, cells, parallel=True, **more)


def measure(target: Target, options: Options) -> Result:
    runs = []
    for seed in options.seeds(target.pairs or (5 if target.case.source else 10)):
        instance = target.case.instance(options, seed)
        matching, taken = timed_match(instance, options.threads, method=Auto(effort=target.effort))
        run = {"accuracy": instance.accuracy(matching.indices), "seconds": taken}
        if target.case.source:
            run["ceiling"] = twin_ceiling(instance)
        if target.unpartnered_floor:
            run["unpartnered"] = np.mean(matching.indices[instance.truth < 0] < 0)
        runs.append(run)
    return {key: [round(float(run[key]), 5) for run in runs] for key in runs[0]}


def cells(target: Target, result: Result) -> dict[str, str]:
    found = result["accuracy"]
    accuracy = np.mean(found) if target.mean or target.case.source else np.median(found)
    row = {
        "Held out": "yes" * any(name in target.case.source for name in HELD_OUT),
        "Accuracy": f"{accuracy:.3f}",
        "Floor": accuracy_bound(accuracy, target.floor),
        "Goal": accuracy_bound(accuracy, target.goal),
        "Published": f"{target.published:.2f}" if target.published else "",
        "Twin ceiling": f"{np.mean(result['ceiling']):.3f}" if "ceiling" in result else "",
        "Worst": f"{min(found):.3f}",
        "Pairs": str(len(found)),
        "Seconds": seconds(np.median(result["seconds"])),
    }
    if floor := target.unpartnered_floor:
        share = np.median(result["unpartnered"])
        row["No partner, and at -1"] = marked(f"{share:.3f} (floor {floor:.2f})", share >= floor)
    return row


def accuracy_bound(accuracy: float, bound: float | None) -> str:
    """A bound of 1.00 is met by what prints as 1.00. No other bound is helped by rounding."""
    if bound is None:
        return ""
    return marked(f"{bound:.3f}".removesuffix("0"), accuracy >= (SOLVED if bound == 1 else bound))


def twin_ceiling(instance: Instance) -> float:
    """No method can expect more from edges alone: it guesses among twins in either graph."""
    known = instance.truth >= 0
    twins = np.maximum(twin_counts(instance.a)[known], twin_counts(instance.b)[instance.truth[known]])
    return float(np.mean(1 / twins))


def twin_counts(graph: Graph) -> Array:
    """For each vertex, how many (itself included) have its neighbours, with or without themselves."""
    rng = np.random.default_rng(0)
    tags = rng.integers(2**63, size=(2, graph.n_vertices), dtype=np.uint64)  # sums wrap around
    edges = graph.layers[0].copy()
    _, weight_ranks = np.unique(edges.data, return_inverse=True)
    edges.data = 2 * weight_ranks.astype(np.uint64) + 1
    neighbours = edges @ tags[0] + edges.T @ tags[1]
    counts = []
    for key in (neighbours, neighbours + tags[0] + tags[1]):
        _, group, sizes = np.unique(key, return_inverse=True, return_counts=True)
        counts.append(sizes[group])
    return np.maximum(*counts)
