"""What the user's knowledge adds: constraints, answered questions, two halves and whole cohorts."""

import csv
import gzip
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from benchmarks.cases import er, real
from benchmarks.options import Options
from benchmarks.tables import Result, Table, at_least, at_most, marked, seconds
from graphmatch import Graph, Matching, match, match_halves, match_jointly, metrics, models, read_graph
from graphmatch.wording import SURE

PAGE = "knowledge.md"
WORM_SEEDS = ("AVAL", "RIAL", "AIBL", "RMDL")
GROUPS = CANDIDATES = 10


def timed(work: Callable, *arguments, **given):
    """The result on one thread, and its CPU seconds."""
    start = time.process_time()
    return work(*arguments, threads=1, **given), time.process_time() - start


def shuffled(graph: Graph, rng: np.random.Generator) -> Graph:
    order = rng.permutation(graph.n_vertices)
    return replace(graph.reordered(order), labels=[graph.labels[k] for k in order])


def by_label(m: Matching, known=()) -> float:
    """Accuracy where a label is the truth, without the `known` vertices."""
    return metrics.accuracy(m, {label: label for label in m.labels_a if label not in known})


def calibration(matchings: list[Matching], truth: Callable) -> Result:
    pairs = [(m.confidence[m.a.positions[x]], truth(x) == y) for m in matchings for x, y in m.mapping.items()]
    chance, right = map(np.array, zip(*pairs, strict=True))
    sure = right[chance >= SURE].mean() if (chance >= SURE).any() else None
    return {"error": metrics.calibration_error(chance, right), "sure": sure}


def scored_cells(floor: float | None, result: Result) -> dict[str, str]:
    return {
        "Accuracy": f"{result['accuracy']:.3f}",
        "Floor": at_least(result["accuracy"], floor),
        "Calibration error": f"{result['error']:.3f}",
        "Sure pairs right": "" if result["sure"] is None else f"{result['sure']:.3f}",
        "CPU s": seconds(result["seconds"]),
    }


def worms(options: Options, rng: np.random.Generator) -> list[Graph]:
    paths = (options.data_path("cohorts", "witvliet", f"{k}.tsv.gz") for k in range(1, 9))
    return [shuffled(read_graph(path, directed=True), rng) for path in paths]


def measure_constraints(case: tuple[int, float, float], options: Options) -> Result:
    rng, n = np.random.default_rng(options.first_seed), case[0]
    a, b, truth = models.erdos_renyi(*case, rng)
    groups, decoys = rng.integers(GROUPS, size=n), rng.integers(n, size=(n, CANDIDATES - 1))
    given = {
        "Nothing": {},
        f"{GROUPS} groups": {"within": (groups[truth], groups)},
        f"{CANDIDATES} candidates": {"candidates": dict(enumerate(np.c_[truth, decoys].tolist()))},
    }
    runs = {name: timed(match, a, b, **own) for name, own in given.items()}
    return {"runs": {name: (metrics.accuracy(m, truth), spent) for name, (m, spent) in runs.items()}}


def constraint_cells(_, result: Result) -> dict[str, str]:
    return {name: f"{right:.2f} ({seconds(spent)} s)" for name, (right, spent) in result["runs"].items()}


def measure_questions(case: tuple[str, int], options: Options) -> Result:
    """A vertex that the truth does not cover is asked about all the same, and gets no answer."""
    (name, count), rng = case, np.random.default_rng(options.first_seed)
    if name == "worms":
        pairs = [
            (a, b, {x: x for x in a.labels if x in b.positions})
            for a, b in combinations(worms(options, rng), 2)
        ]
    else:
        given = real(name).instance(options, options.first_seed)
        pairs = [
            (
                given.a,
                given.b,
                {given.a.labels[i]: given.b.labels[k] for i, k in enumerate(given.truth) if k >= 0},
            )
        ]
    rows = []
    for a, b, truth in pairs:
        first = match(a, b, threads=1)
        asked = [x for x in first.questions(count) if x in truth]
        drawn = (
            [] if name == "worms" else [list(truth)[k] for k in rng.choice(len(truth), count, replace=False)]
        )
        others = {x: y for x, y in truth.items() if x not in asked + drawn}
        again = [
            match(a, b, seeds={x: truth[x] for x in known}, threads=1) for known in (asked, drawn) if known
        ]
        rows.append([metrics.accuracy(m, others) for m in (first, *again)])
    return dict(zip(("before", "asked", "drawn"), np.min(rows, 0), strict=False))


def question_cells(_, result: Result) -> dict[str, str]:
    cells = {"Before": f"{result['before']:.3f}", "After the answers": f"{result['asked']:.3f}"}
    if "drawn" not in result:
        return cells | {"Floor": at_least(result["asked"], 0.75)}
    return cells | {
        "Floor": marked(f"{result['drawn']:.3f}, from random seeds", result["asked"] > result["drawn"])
    }


def measure_halves(case: tuple[str, float], options: Options) -> Result:
    def column(name: str) -> dict[str, str]:
        with gzip.open(
            options.data_path("halves", case[0], f"{name}.tsv.gz"), "rt", encoding="utf-8"
        ) as file:
            return dict(csv.reader(file, delimiter="\t"))

    whole = read_graph(options.data_path("halves", case[0], "edges.tsv.gz"), directed=True)
    whole, sides, truth = (
        replace(whole, labels=list(map(str, whole.labels))),
        column("sides"),
        column("truth"),
    )
    runs = [
        timed(match_halves, shuffled(whole, np.random.default_rng(seed)), sides) for seed in options.seeds(3)
    ]
    found, spent = zip(*runs, strict=True)
    accuracy = np.mean([metrics.accuracy(m, truth) for m in found])
    return {"accuracy": accuracy, "seconds": np.mean(spent), **calibration(found, truth.get)}


class Cohort(NamedTuple):
    count: int
    model: tuple[int, float, float] | None  # n, degree and s; None for the worms
    floor: float | None = None
    repeats: int = 2

    def graphs(self, options: Options, seed: int) -> list[Graph]:
        rng = np.random.default_rng(seed)
        if self.model is None:
            return worms(options, rng)
        n, degree, s = self.model
        sources, targets = models.erdos_renyi(n, degree / s, 1.0, rng).a.edges()
        kept = rng.random((self.count, len(sources))) < s
        return [shuffled(Graph.from_edges(range(n), sources[own], targets[own]), rng) for own in kept]


def measure_joint(case: Cohort, options: Options) -> Result:
    known, found, spent = () if case.model else WORM_SEEDS, [], []
    for seed in options.seeds(case.repeats):
        joint, own = timed(
            match_jointly, case.graphs(options, seed), seeds=[(x,) * case.count for x in known]
        )
        found += [joint.pair(*ends) for ends in combinations(range(case.count), 2)]
        spent.append(own)
    accuracy = np.mean([by_label(m, known) for m in found])
    return {"accuracy": accuracy, "seconds": np.mean(spent), **calibration(found, lambda label: label)}


def measure_growth(model: tuple[int, float, float], options: Options) -> Result:
    runs = [
        timed(match_jointly, Cohort(count, model).graphs(options, options.first_seed)) for count in (10, 100)
    ]
    return {"few": runs[0][1], "many": runs[1][1], "accuracy": by_label(runs[1][0].pair(0, 50))}


def growth_cells(_, result: Result) -> dict[str, str]:
    ratio = result["many"] / result["few"]
    times = {"10 graphs, CPU s": seconds(result["few"]), "100 graphs": seconds(result["many"])}
    return times | {
        "Ratio": f"{ratio:.1f}",
        "At most": at_most(ratio, 12),
        "Accuracy": f"{result['accuracy']:.3f}",
    }


def table(name: str, cases: dict, measure: Callable, cells: Callable, **more) -> Table:
    return Table(name, cases, measure, cells, page=PAGE, parallel=True, **more)


HALVES = {"celegans-herm": 0.81, "larva-subset": 0.875, "pristionchus-107": 0.95}
COHORTS = {
    "eight worms, four seeds": Cohort(8, None, 0.91, 1),
    "five of ER(500, 4, 0.7)": Cohort(5, (500, 4, 0.7), 0.92),
    "five of ER(500, 3, 0.75)": Cohort(5, (500, 3, 0.75), 0.78),
    "six of ER(500, 4, 0.65)": Cohort(6, (500, 4, 0.65), repeats=1),
}
QUESTIONS = {
    "the worst of 28 worm pairs, 4 questions": ("worms", 4),
    "wikipedia-en-fr, 50 questions": ("wikipedia-en-fr", 50),
    "acm-dblp, 50 questions": ("acm-dblp", 50),
}
TABLES = [
    table(
        "constraints",
        {er(*case).name: case for case in ((500, 4, 0.65), (1000, 6, 0.75), (20_000, 8, 0.9))},
        measure_constraints,
        constraint_cells,
    ),
    table("questions", QUESTIONS, measure_questions, question_cells),
    table(
        "halves",
        {x: (x, floor) for x, floor in HALVES.items()},
        measure_halves,
        lambda case, row: scored_cells(case[1], row),
    ),
    table("joint", COHORTS, measure_joint, lambda case, row: scored_cells(case.floor, row)),
    table("cohort-size", {er(1000, 10, 0.9).name: (1000, 10, 0.9)}, measure_growth, growth_cells),
]
