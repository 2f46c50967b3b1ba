"""Every generated family, crossed with kinds of noise, inputs and sizes."""

from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np
import scipy.sparse as sp

from benchmarks.cases import Case, Instance, size
from benchmarks.generators import GRAPHS, MATRICES
from graphmatch.graph import Graph

# Nothing in the engine is tuned on these.
HELD_OUT = {
    *("duplication", "caves", "geometric, space", "triangulation", "core and periphery"),
    *("two-sided, heavy tail", "preferential tree", "triangular lattice", "mixed parts", "dense blocks"),
    *("kernel", "low rank"),
}
FAMILIES = [*GRAPHS, *MATRICES]
# The shares of the edges that each copy loses and gains, and of the vertices that it lacks.
NOISES = {"lost": (0.1, 0, 0), "added": (0, 0.1, 0), "rewired": (0.06, 0.06, 0), "missing": (0.03, 0, 0.1)}
INPUTS = ("directed", "weighted", "typed", "features", "scores", "seeds")
LARGE = [
    ("random", "rewired", "typed", 10**5),
    ("random", "missing", "features", 10**5),
    ("power law", "lost", "weighted", 20_000),
    ("geometric, space", "lost", "features", 20_000),
    ("core and periphery", "added", "scores", 20_000),
    ("mostly lone", "lost", "plain", 20_000),
]
TYPES = 40


def crossed(family: str, noise: str, given: str, n: int) -> Case:
    name = f"{family}, {size(n)}, {noise}, {given}"
    return Case(name, partial(_pair, family, noise, given, n), seeds=max(n // 30, 2) * (given == "seeds"))


def strangers(family: str, given: str, n: int) -> Case:
    """The first graph of one pair and the second of another."""

    def make(rng):
        one, other = (_pair(family, "lost", given, n, rng) for _ in "ab")
        features = one.features and (one.features[0], other.features[1])
        return Instance(one.a, other.b, np.full(one.a.n_vertices, -1), features=features)

    return Case(f"unrelated {family}, {n}, {given}", make)


def rows() -> dict[str, list[Case]]:
    """By family: a plain pair, and three more that take the noises, inputs and sizes in turn."""
    found: dict[str, list[Case]] = {}
    noises, inputs, hints = cycle(NOISES), cycle(INPUTS), cycle(INPUTS[3:])
    for number, family in enumerate(GRAPHS):
        sizes = np.roll([20, 100, 300 if "dense" in family else 1000], number // 2).tolist()
        found[family] = [crossed(family, "lost", "plain", 300)]
        found[family] += [crossed(family, next(noises), next(inputs), n) for n in sizes]
    for family in MATRICES:
        plans = [("noisy", "plain", 300), ("noisy", "plain", 20), ("missing", "plain", 100)]
        found[family] = [crossed(family, *plan) for plan in [*plans, ("noisy", next(hints), 100)]]
    for family, *plan in LARGE:
        found[family].append(crossed(family, *plan))
    return found


def _pair(family, noise, given, n, rng) -> Instance:
    lost, added, missing = NOISES.get(noise, (0, 0, 0))
    if family in MATRICES:
        a, b = (Graph(range(n), (sp.csr_array(matrix * 1.0),)) for matrix in MATRICES[family](n, rng))
    else:
        a, b = _copies(GRAPHS[family](n, rng), lost, added, given, rng)
    n = a.n_vertices
    pair = Instance(a, b, np.arange(n))
    if given == "features":  # alone, they find about half of the pairs
        places = rng.normal(size=(n, 4))
        pair = replace(pair, features=(places, places + 0.9 * n**-0.25 * rng.normal(size=places.shape)))
    if given == "scores":  # five random ones a vertex, and higher ones for seven in ten of the true pairs
        true = np.flatnonzero(rng.random(n) < 0.7)
        ends = np.hstack([[true, true], rng.integers(n, size=(2, 5 * n))])
        scores = rng.normal(10, 1, ends.shape[1]) + 2 * (ends[0] == ends[1])
        first = np.unique(ends[0] * n + ends[1], return_index=True)[1]
        pair = replace(pair, similarity=sp.csr_array((scores[first], ends[:, first]), shape=(n, n)))
    return pair.shuffled(rng, *[round(missing * n)] * 2)


def _copies(parent: Graph, lost, added, given, rng) -> list[Graph]:
    n, real = parent.n_vertices, np.array(parent.edges())
    real = np.where(rng.random(real.shape[1]) < 0.5, real, real[::-1])
    count, extra = real.shape[1], round(added * real.shape[1])
    weights, types = rng.lognormal(size=count), rng.zipf(1.3, count) % TYPES
    copies = []
    for _ in "ab":
        ends = np.hstack([real, rng.integers(n, size=(2, extra))])
        kept = np.append(rng.random(count) >= lost, np.ones(extra, bool)) & (ends[0] != ends[1])
        like = np.append(np.arange(count), rng.integers(count, size=extra))[kept]
        more = {"directed": given == "directed"}
        if given == "weighted":
            more["weights"] = weights[like] * rng.lognormal(0, 0.1, len(like))
        if given == "typed":
            more |= {"layers": types[like], "layer_names": tuple(map(str, range(TYPES)))}
        copies.append(Graph.from_edges(range(n), *ends[:, kept], **more))
    return copies
