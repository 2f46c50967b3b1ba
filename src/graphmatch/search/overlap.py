"""The best overlap of two small graphs, or of a small graph with a large one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.graph import Graph
from graphmatch.hints import Features, Hints, with_seeds
from graphmatch.metrics import label_codes
from graphmatch.search.quadratic import (
    CLOSENESS,
    Objective,
    Result,
    beats,
    label_worth,
    smaller_first,
    type_layers,
)
from graphmatch.search.subgraph import Placer
from graphmatch.search.swaps import anneal, drift, extend
from graphmatch.search.tabu import BROOD, steps_for, tabu_search

# The scope: vertices of the smaller graph, and pairs of vertices, of which each takes a few bytes. Numeric
# features and similarity take some fifty.
LARGEST_SMALL, MOST_PAIRS, MOST_SCORED_PAIRS = 150, 1e8, 1e7
# Enough equally good matchings to show that no one of them deserves confidence.
MOST_TIES = 30
# Drifting stops after this many sweeps without a new tie. One pair of twins is missed once in 2^6 times.
STALE_SWEEPS = 6
# Numeric features stop being alike at this distance between their ranks.
NEAR_RANKS = 0.25
# Two readings of the weights whose ranks differ by less than this lead to the same matching.
SAME_SCALE = 0.05
# The share of the quadratic-assignment method's tabu steps that every small pair can afford.
TABU_SHARE = 0.1
# A start needs no search if its lead over chance is this share of its distance from the ceiling.
CLEAR_LEAD = 0.5
# Steps of the subgraph search at effort 1: for each edge of b and pair of vertices of a, and at most.
STEPS_PER_SIZE, MOST_STEPS = 40, 4e8
# The first restart has this share of them, and each round of restarts this much more than the last, since
# an early wrong choice can cost without end.
FIRST_SHARE, GROWTH = 1 / 4000, 1.3
# How far the ranks of weights may differ, round by round: exact copies first, then noisier ones.
TOLERANCES = (0.0, 1 / 128, 1 / 32, 1 / 8, 1.0)
# What calling a kernel costs, in steps, and a round's annealing, in restarts.
CALL_STEPS, ANNEALING = 20_000, 2
# Warm enough to rearrange a clique, and too cold to lose the place.
HEAT = 0.4

Pair: TypeAlias = tuple[Sparse, Sparse]  # one layer of both graphs


def best_overlaps(
    a: Graph, b: Graph, hints: Hints, start: Array | None, effort: int, rng: np.random.Generator
) -> list[Array]:
    """The matching with the best overlap, then up to MOST_TIES others as good; none if out of scope.

    a and b are shuffled, and have the same directions, weights and layers. Each matching keeps the seeds and
    pairs every vertex of the smaller graph. The overlap is the number of edits that it saves (see
    `metrics.edit_distance`), less for weights that differ and more for numeric features and similarity.
    """
    scored = hints.similarity is not None or (hints.features is not None and hints.features[0].numeric.size)
    pairs = a.n_vertices * b.n_vertices
    if min(a.n_vertices, b.n_vertices) > LARGEST_SMALL or pairs > (
        MOST_SCORED_PAIRS if scored else MOST_PAIRS
    ):
        return []

    def search(a: Graph, b: Graph, hints: Hints, starts: list[Array]) -> list[Array]:
        results: list[_Best] = []
        for objective in _objectives(a, b, hints):
            results.append(_search(objective, starts, a.weighted, effort, rng))
            if results[-1].flawless:
                break
        return max(results, key=lambda best: best.value).with_ties(rng)

    return smaller_first(search, a, b, hints, [] if start is None else [with_seeds(start, hints.seeds)])


class _Best:
    """The distinct matchings of the highest value so far."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.ceiling, self.value = objective, objective.ceiling(), -np.inf
        self.ties: dict[bytes, Array] = {}

    @property
    def flawless(self) -> bool:
        return not beats(self.ceiling, self.value)

    @property
    def matchings(self) -> list[Array]:
        return list(self.ties.values())

    def offer(self, results: Iterable[Result]) -> bool:
        """Whether any was new and kept."""
        kept = False
        for value, partner in results:
            if beats(value, self.value):
                self.value, self.ties = value, {}
            if (
                not beats(self.value, value)
                and len(self.ties) <= MOST_TIES
                and partner.tobytes() not in self.ties
            ):
                self.ties[partner.tobytes()], kept = partner, True
        return kept

    def with_ties(self, rng: np.random.Generator) -> list[Array]:
        """Those that cover fewer edges of b come first: a piece that was cut out has all the edges there."""
        nearby, stale = drift(self.objective, self.matchings[0], rng), 0
        while stale < STALE_SWEEPS and len(self.ties) <= MOST_TIES:
            stale = 0 if self.offer([next(nearby)]) else stale + 1
        b, channels = self.objective.b, len(self.objective.worth)

        def covered(partner: Array) -> int:
            rows = zip(b.starts[partner * channels], b.starts[(partner + 1) * channels], strict=True)
            reached = np.concatenate([b.columns[first:stop] for first, stop in rows])
            return int(np.bincount(reached, minlength=n_b)[partner].sum())

        n_a, n_b = self.objective.shape
        return self.matchings if n_a == n_b else sorted(self.matchings, key=covered)


def _search(
    objective: Objective, starts: list[Array], weighted: bool, effort: int, rng: np.random.Generator
) -> _Best:
    (n_a, n_b), best = objective.shape, _Best(objective)
    starts = [extend(objective, start.astype(np.int32), np.zeros(n_b)) for start in starts]
    best.offer((objective.value(start), start) for start in starts)
    small = n_a * n_b <= LARGEST_SMALL**2
    # In a much larger graph a place may stand out and not be the best.
    if starts and small and n_b < 2 * n_a and not best.flawless and _stands_out(best, rng):
        return best
    _search_places(best, TOLERANCES if weighted else TOLERANCES[:1], effort, rng)
    if small and not best.flawless:
        steps = TABU_SHARE * steps_for(objective)
        best.offer(tabu_search(objective, best.matchings[:1], steps, effort, rng, best.ceiling, BROOD))
    return best


def _stands_out(best: _Best, rng: np.random.Generator) -> bool:
    """Whether, after a short walk, it is well ahead of what as short walks find elsewhere."""
    walks = tabu_search(best.objective, best.matchings, 0, 1, rng, fewest=BROOD)
    best.offer(walks)
    rivals = (value for value, partner in walks if np.mean(partner == best.matchings[0]) < 0.5)
    return all(best.value - rival > CLEAR_LEAD * (best.ceiling - best.value) for rival in rivals)


def _search_places(best: _Best, tolerances: Sequence[float], effort: int, rng: np.random.Generator) -> None:
    """Each round places as much of a as fits exactly, matches the rest greedily, and anneals the result."""
    objective = best.objective
    (n_a, n_b), placer = objective.shape, Placer(objective)
    limit = effort * min(STEPS_PER_SIZE * min(n_a**2, n_b) * (len(objective.b.columns) + n_b), MOST_STEPS)
    sweep = n_a * (objective.visit_cost + n_a) + CALL_STEPS
    budget, spent = max(FIRST_SHARE * limit, n_b + 2 * sweep), 0.0
    for tolerance in cycle(tolerances):
        results = []
        for induced in (True, False, True, False):
            partial, preference, steps = placer.place(induced, tolerance, int(budget), rng)
            partner = extend(objective, with_seeds(partial, objective.seeds), preference)
            results.append((objective.value(partner), partner))
            spent += steps + sweep + n_b
        news = best.offer(results)
        if best.flawless:  # further rounds only look for other places
            if not news or len(best.ties) > MOST_TIES:
                return
        else:
            leader = max(results, key=lambda result: result[0])[1]
            partner = anneal(objective, leader, HEAT, int(ANNEALING * budget / sweep), rng)
            news |= best.offer([(objective.value(partner), partner)])
            # Noisy weights never reach the ceiling. It is enough to meet the best matching again.
            if tolerance and not news and partner.tobytes() in best.ties:
                return
            spent += ANNEALING * budget
            budget *= GROWTH
        if spent > limit:
            return


def _objectives(a: Graph, b: Graph, hints: Hints) -> Iterator[Objective]:
    """One for each way to read the weights."""
    labels, linear = None, _scaled(hints.similarity)
    if hints.features is not None:
        of_a, of_b = hints.features
        labels = label_codes(*(Features(side.numeric[:, :0], side.categorical) for side in (of_a, of_b)))
        if of_a.numeric.size:
            linear = _nearness(of_a.numeric, of_b.numeric) + (0 if linear is None else linear)
    worth = label_worth(a.directed)
    linear = None if linear is None else worth * linear
    pairs = list(zip(a.layers, b.layers, strict=True))
    for reading in _readings(pairs, a.n_vertices < b.n_vertices) if a.weighted else [pairs]:
        yield Objective.of(type_layers(reading), a.directed, CLOSENESS, hints.seeds, labels, linear, worth)


def _readings(pairs: list[Pair], piece: bool) -> Iterator[list[Pair]]:
    """Weights as ranks: on one scale, as a piece's are, and with each graph on a scale of its own."""
    yield (first := [_ranked(*pair, pooled=piece) for pair in pairs])
    second = [_ranked(*pair, pooled=not piece) for pair in pairs]
    if any((abs(x[0].data - y[0].data) > SAME_SCALE).any() for x, y in zip(first, second, strict=True)):
        yield second


def _ranks(values: Array) -> Array:
    """In (0, 1), and equal for equal values."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (counts.cumsum() - counts / 2)[which] / len(values)
    return ranks


def _ranked(ours: Sparse, theirs: Sparse, pooled: bool) -> Pair:
    if pooled:
        ranks = np.split(_ranks(np.concatenate([ours.data, theirs.data])), [ours.nnz])
    else:
        ranks = [_ranks(ours.data), _ranks(theirs.data)]
    first, second = (
        sp.csr_array((own, matrix.indices, matrix.indptr), shape=matrix.shape)
        for own, matrix in zip(ranks, (ours, theirs), strict=True)
    )
    return first, second


def _nearness(of_a: Array, of_b: Array) -> Array:
    """n_a x n_b, from 0 to 1: the mean over the numeric features. A missing value is near nothing."""
    total = np.zeros((len(of_a), len(of_b)))
    for column in np.vstack([of_a, of_b]).T:
        ranks, known = column.copy(), ~np.isnan(column)
        ranks[known] = _ranks(column[known])
        total += np.fmax(1 - np.abs(ranks[: len(of_a), None] - ranks[len(of_a) :]) / NEAR_RANKS, 0)
    nearness: Array = total / of_a.shape[1]
    return nearness


def _scaled(similarity: Array | Sparse | None) -> Array | None:
    """From 0 to 1. A pair without a score counts as 0, or as the lowest score if that is negative."""
    if similarity is None:
        return None
    if sp.issparse(similarity):
        listed = sp.coo_array(similarity)
        similarity = np.full(listed.shape, listed.data.min(initial=0.0))
        similarity[listed.coords] = listed.data
    scaled: Array = (similarity - similarity.min()) / (np.ptp(similarity) or 1)
    return scaled
