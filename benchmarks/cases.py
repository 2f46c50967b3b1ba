"""Named recipes for pairs of graphs with their truth. Every pair comes out shuffled."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import graphmatch
from benchmarks import generators
from benchmarks.options import Options
from graphmatch import models
from graphmatch.arrays import Array, Sparse, inverse
from graphmatch.graph import Graph
from graphmatch.io import as_hints

# Real networks on which nothing in the engine is tuned.
HELD_OUT = (
    *("celegans-herm-male", "highschool-80", "oregon-0331-0407", "voles-80", "yeast-5"),
    *("dbp15k-fr-en", "usroads"),
)


@dataclass(frozen=True)
class Instance:
    a: Graph  # labels are positions
    b: Graph
    truth: Array  # over a's vertices: position in b, or -1
    seeds: dict[int, int] = field(default_factory=dict)
    features: tuple[Array, Array] | None = None
    similarity: Sparse | None = None

    @property
    def hints(self) -> dict:
        """As arguments of `match`."""
        return {"seeds": self.seeds or None, "features": self.features, "similarity": self.similarity}

    def accuracy(self, indices: Array) -> float:
        """The share of true pairs recovered, seeds apart."""
        counted = self.truth >= 0
        counted[list(self.seeds)] = False
        return float(np.mean(indices[counted] == self.truth[counted]))

    def shuffled(self, rng: np.random.Generator, cut: int = 0, cut_b: int = 0) -> "Instance":
        """In a new order, and without `cut` random vertices of a and `cut_b` of b."""
        order_a, order_b = (
            rng.permutation(self.a.n_vertices)[cut:],
            rng.permutation(self.b.n_vertices)[cut_b:],
        )
        truth = np.append(inverse(order_b, self.b.n_vertices), -1)[self.truth[order_a]]
        features = self.features and (self.features[0][order_a], self.features[1][order_b])
        scores = None if self.similarity is None else self.similarity[order_a][:, order_b]
        return Instance(self.a.reordered(order_a), self.b.reordered(order_b), truth, {}, features, scores)


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[..., tuple | Instance]  # takes rng=, after the path of `source` if there is one
    source: str = ""  # a real network's place in the data folder
    cut: int = 0
    seeds: int = 0

    @property
    def whole_truth(self) -> bool:
        """Whether -1 in the truth means "has no partner", rather than "unknown"."""
        return not self.source.startswith(("pairs", "proteins"))

    def instance(self, options: Options, seed: int) -> Instance:
        rng = np.random.default_rng(seed)
        made = self.make(options.data_path(self.source), rng=rng) if self.source else self.make(rng=rng)
        made = made if isinstance(made, Instance) else Instance(*made)
        made = made.shuffled(rng, self.cut) if self.cut else made
        given = rng.choice(np.flatnonzero(made.truth >= 0), self.seeds, replace=False)
        return replace(made, seeds=made.seeds | {int(i): int(made.truth[i]) for i in given})

    def seeded(self, seeds: int, cut: int = 0) -> "Case":
        name = f"{self.name}, {f'{cut} vertices cut from a, ' if cut else ''}{seeds} seeds"
        return replace(self, name=name, seeds=seeds, cut=cut)


def size(n: int) -> str:
    return f"10^{len(str(n)) - 1}" if n >= 100_000 and str(n).rstrip("0") == "1" else str(n)


def er(n: int, degree: float, s: float, keep: float = 1.0) -> Case:
    name = f"ER({size(n)}, {degree:g}, {s:g})" + (f", each cut to {keep:.0%}" if keep < 1 else "")
    return Case(name, partial(models.erdos_renyi, n, degree, s, keep=keep))


def wigner(n: int, sigma: float) -> Case:
    return Case(f"Wigner({n}, {sigma:g})", partial(models.wigner, n, sigma))


def regular(n: int, degree: int, swapped: float) -> Case:
    name = f"{degree}-regular, n = {n}, {swapped:.0%} of edges swapped"
    return Case(name, partial(_swapped, n, degree, swapped))


def stars(n: int, s: float) -> Case:
    return Case(f"star-heavy, n = {size(n)}, at {s:g}", partial(_stars, n, s))


def unrelated(family: str, n: int, degree: float = 10) -> Case:
    """Two independent graphs of one of `generators.INDEPENDENT`."""
    return Case(f"unrelated {family}, n = {size(n)}", partial(_independent, family, n, degree))


def sampled(name: str, s: float, keep: float = 1.0) -> Case:
    title = f"{name} at {s:g}" + (f", each cut to {keep:.0%}" if keep < 1 else "")
    return Case(title, partial(_sampled, s=s, keep=keep), f"graphs/{name}.tsv.gz")


def real(name: str, features: bool = False) -> Case:
    return Case(name + " with features" * features, partial(_real, features=features), f"pairs/{name}")


def worms(first: int, second: int, seeded: bool = False) -> Case:
    name = f"worms {first} and {second}" + ", 4 seeds" * seeded
    return Case(name, partial(_worms, ages=(first, second), seeded=seeded), "cohorts/witvliet")


def best_hits(name: str) -> Case:
    """Two protein networks with their scores. The reciprocal best hits stand in for the truth."""
    return Case(f"{name} with scores, reciprocal best hits", _best_hits, f"proteins/{name}")


def _best_hits(folder, rng):
    a, b = read(folder / "a.tsv.gz"), read(folder / "b.tsv.gz")
    scores = as_hints(a, b, similarity=folder / "scores.tsv.gz").similarity
    best = scores.argmax(1)
    mutual = (scores.argmax(0)[best] == np.arange(a.n_vertices)) & (np.diff(scores.indptr) > 0)
    return Instance(a, b, np.where(mutual, best, -1), similarity=scores).shuffled(rng)


def _worms(folder, ages, seeded, rng):
    a, b = (graphmatch.read_graph(folder / f"{age}.tsv.gz", directed=True) for age in ages)
    order_a, order_b = rng.permutation(a.n_vertices), rng.permutation(b.n_vertices)
    names_a, at_b = [a.labels[i] for i in order_a], {b.labels[k]: place for place, k in enumerate(order_b)}
    seeds = {names_a.index(name): at_b[name] for name in ("AVAL", "RIAL", "AIBL", "RMDL") if seeded}
    truth = np.array([at_b.get(name, -1) for name in names_a])
    return Instance(a.reordered(order_a), b.reordered(order_b), truth, seeds)


def _swapped(n, degree, swapped, rng):
    return Instance(*generators.swapped_regular(n, degree, swapped, rng), np.arange(n)).shuffled(rng)


def _stars(n, s, rng):
    return models.subsample(generators.star_heavy(n, rng), s, rng)


def _independent(family, n, degree, rng):
    a, b = (generators.INDEPENDENT[family](n, degree, rng) for _ in "ab")
    return Instance(a, b, np.full(n, -1)).shuffled(rng)


def _sampled(path, s, keep, rng):
    return models.subsample(read(path), s, rng, keep=keep)


def _real(folder, features, rng):
    a, b = read(folder / "a.tsv.gz"), read(folder / "b.tsv.gz")
    at_a, at_b = ({str(label): i for i, label in enumerate(graph.labels)} for graph in (a, b))
    truth = np.full(a.n_vertices, -1)
    for x, y in np.loadtxt(folder / "truth.tsv.gz", str, delimiter="\t", comments=None):
        truth[at_a[x]] = at_b[y]
    columns = (
        (_attributes(folder / "a_attrs.npz", a), _attributes(folder / "b_attrs.npz", b)) if features else None
    )
    return Instance(a, b, truth, {}, columns).shuffled(rng)


def _attributes(path: Path, graph: Graph) -> Array:
    with np.load(path) as file:
        row = {label: i for i, label in enumerate(file["labels"].tolist())}
        return file["x"][[row[str(label)] for label in graph.labels]]


@cache
def read(path: Path) -> Graph:
    """The connectomes are directed. The other networks list each undirected edge once."""
    return graphmatch.read_graph(path, directed=path.parent.name.startswith(("celegans", "larva")))
