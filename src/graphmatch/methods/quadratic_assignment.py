"""The quadratic assignment problem, which is how Ding, Ma, Wu and Xu pose graph matching."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import LimitError
from graphmatch.graph import Graph
from graphmatch.hints import Hints, with_seeds
from graphmatch.methods.settings import Settings
from graphmatch.metrics import SCORES, label_codes, paired_layers
from graphmatch.model.mask import Mask
from graphmatch.search.quadratic import (
    PRODUCT,
    SMALLER,
    Layer,
    Objective,
    label_worth,
    smaller_first,
    type_layers,
)
from graphmatch.search.swaps import anneal, extend
from graphmatch.search.tabu import LARGEST_TABU, steps_for, tabu_search

# Up to this many vertices tabu search finds a planted matching unaided, sooner than the engine does.
UNAIDED = 30
# From this share of filled entries, weighing one vertex's swaps by its edges costs as much as weighing all.
DENSE = 0.25
# FAQ takes cubic time: about a minute at this many vertices.
LARGEST_FAQ = 1500
# Annealing at effort 1: the entries that it reads, and the most sweeps.
WORK, MOST_SWEEPS = 5e7, 2000
# Fewer sweeps cannot win back what heat undoes, so a larger pair only climbs, for this many at most.
FEWEST_SWEEPS = 10
# The temperature that it cools from, in units of what a typical edge earns.
HEAT = 0.7
# Constraints become a full matrix of penalties.
MOST_CONSTRAINED = 25_000_000
# Working memory: for each stored entry, and for each pair of vertices in four tabu walks.
BYTES_PER_ENTRY, BYTES_PER_PAIR = 100, 88


@dataclass(frozen=True, kw_only=True)
class QuadraticAssignment(Settings):
    """Search for the full matching p with the highest, or lowest, sum of A[i, j] · B[p(i), p(j)].

    `score="min"` sums the smaller of the two weights. `effort` (1 to 5) trades time for a better value.
    The matrices count as they are, diagonals included. `similarity[i, p(i)]` is added to the sum, and
    features and edge types count as they do in `metrics.edit_distance`.

    >>> from graphmatch import match, metrics
    >>> flows = np.array([[0, 5, 2], [5, 0, 3], [2, 3, 0]])
    >>> distances = np.array([[0, 8, 15], [8, 0, 13], [15, 13, 0]])
    >>> m = match(flows, distances, method=QuadraticAssignment(maximize=False))
    >>> m.indices.tolist(), metrics.objective(m)
    ([0, 1, 2], 218.0)
    """

    name: ClassVar[str] = "quadratic-assignment"
    maximize: bool = True
    score: str = "product"
    effort: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("maximize", True, False)
        self._one_of("score", *SCORES)
        self._whole("effort", 5, optional=False)

    def check(self, a: Graph, b: Graph) -> None:
        self._check_memory(a, b, real=True)

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        n_a, n_b = a.n_vertices, b.n_vertices
        channels = 2 * (len(paired_layers(a, b)) + 1)
        dense = 8 * channels * (n_a**2 + n_b**2) + BYTES_PER_PAIR * n_a * n_b if _suits_tabu(a, b) else 0
        return BYTES_PER_ENTRY * (_entries(a) + _entries(b) + n_a + n_b) + dense

    def wants_start(self, a: Graph, b: Graph) -> bool:
        """Whether the default engine's answer is worth its time."""
        return self.maximize and max(a.n_vertices, b.n_vertices) > UNAIDED

    def optimize(
        self, a: Graph, b: Graph, hints: Hints, start: Array | None, rng: np.random.Generator
    ) -> Array:
        """Positions in b, or -1. The result is at least as good as `start`, which must keep the seeds."""
        mask = Mask.of(a.n_vertices, b.n_vertices, hints)
        if mask.any:
            hints = Hints(hints.seeds, self._penalised(a, b, hints, mask), hints.features)

        def search(a: Graph, b: Graph, hints: Hints, starts: list[Array]) -> list[Array]:
            objective = self.objective(a, b, hints)
            if self.score == "product":
                starts = starts + _faq(a, b, hints.seeds, self.maximize, rng)
            starts = [extend(objective, start.astype(np.int32), np.zeros(b.n_vertices)) for start in starts]
            if _suits_tabu(a, b):
                return [tabu_search(objective, starts, steps_for(objective), self.effort, rng)[0][1]]
            best = max(starts, key=objective.value) if starts else objective.completed(hints.seeds, rng)
            sweeps = int(min(WORK / (a.n_vertices * objective.visit_cost), MOST_SWEEPS) * self.effort**2)
            heat = HEAT if sweeps >= FEWEST_SWEEPS else 0.0
            return [anneal(objective, best, heat, max(sweeps, FEWEST_SWEEPS), rng)]

        return mask.kept(smaller_first(search, a, b, hints, [] if start is None else [start])[0])

    def _penalised(self, a: Graph, b: Graph, hints: Hints, mask: Mask) -> Array:
        """The linear term, in which a pair that is ruled out costs more than all the rest can earn."""
        n_a, n_b = a.n_vertices, b.n_vertices
        if n_a * n_b > MOST_CONSTRAINED:
            raise LimitError(f"{self.name} takes constraints on up to {MOST_CONSTRAINED:,} pairs of vertices")
        linear = np.zeros((n_a, n_b)) + (0 if hints.similarity is None else hints.similarity)
        weights = [np.abs(np.concatenate([[1.0], *(layer.data for layer in g.layers)])) for g in (a, b)]
        penalty = 4 * (weights[0].sum() * weights[1].max() + n_a * (1 + np.abs(linear).max()))
        allowed = mask.allows(*np.indices((n_a, n_b)).reshape(2, -1)).reshape(n_a, n_b)
        return np.asarray(linear - (1 if self.maximize else -1) * penalty * ~allowed)

    def objective(self, a: Graph, b: Graph, hints: Hints) -> Objective:
        """What the searches maximise."""
        pairs, sign = paired_layers(a, b), 1 if self.maximize else -1
        directed = a.directed or b.directed
        worth = label_worth(a.directed and b.directed)
        if self.score == "product" and a.directed != b.directed:
            # Against a symmetric matrix only the symmetric part counts, which halves the work.
            pairs, directed = [(_symmetric(ours), _symmetric(theirs)) for ours, theirs in pairs], False
        layers = (
            type_layers(pairs)
            if len(pairs) > 1 and _has_edge_types(a) and _has_edge_types(b)
            else [Layer(*pair) for pair in pairs]
        )
        return Objective.of(
            [layer._replace(worth=sign * layer.worth) for layer in layers],
            directed,
            PRODUCT if self.score == "product" else SMALLER,
            hints.seeds,
            hints.features and label_codes(*hints.features),
            None if hints.similarity is None else sign * hints.similarity,
            worth,
        )

    def improve(self, a: Graph, b: Graph, indices: Array, seeds: Array, rng: np.random.Generator) -> Array:
        return self.optimize(a, b, Hints(seeds), with_seeds(indices, seeds), rng)


def _entries(graph: Graph) -> int:
    return sum(int(layer.nnz) for layer in graph.layers)


def _suits_tabu(a: Graph, b: Graph) -> bool:
    pairs = a.n_vertices * b.n_vertices
    return pairs <= LARGEST_TABU or _entries(a) * _entries(b) > DENSE**2 * pairs**2


def _faq(a: Graph, b: Graph, seeds: Array, maximize: bool, rng: np.random.Generator) -> list[Array]:
    """SciPy's answer, where a dense matrix leaves time for too few swaps to do as well."""
    from scipy.optimize import quadratic_assignment

    n_a, n_b = a.n_vertices, b.n_vertices
    dense = any(_entries(graph) > DENSE * graph.n_vertices**2 for graph in (a, b))
    if not dense or n_a**2 <= LARGEST_TABU or n_b > LARGEST_FAQ or len(pairs := paired_layers(a, b)) > 1:
        return []
    ours, theirs = (matrix.toarray().astype(np.float64) for matrix in pairs[0])
    known = np.column_stack([np.arange(n_a), seeds])[seeds >= 0]
    options = {"maximize": maximize, "partial_match": known, "rng": rng}
    return [quadratic_assignment(np.pad(ours, (0, n_b - n_a)), theirs, options=options).col_ind[:n_a]]


def _has_edge_types(graph: Graph) -> bool:
    """Whether its layers are labels: they have no weights, and no edge lies in two of them."""
    loops = sum(np.count_nonzero(layer.diagonal()) for layer in graph.layers)
    return not graph.weighted and _entries(graph) - loops == graph.pattern.nnz


def _symmetric(matrix: Sparse) -> Sparse:
    return matrix / 2 + matrix.T / 2
