"""How far a matching's agreement is beyond what chance gives graphs with these degrees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from graphmatch.arrays import Array, inverse
from graphmatch.model.affinity import Affinity, hinted_pairs
from graphmatch.model.channels import VERTEX_BLOCK, Side, find_edge
from graphmatch.model.noise import Agreement, EdgeWeights, Noise, agreement
from graphmatch.model.problem import Problem
from graphmatch.model.score import edge_weight
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

DEGREE_CLASSES_PER_OCTAVE = 2
# A surplus beyond any doubt.
DECISIVE = 30.0
# Naming a partner costs log n. Pairs that earn back too little of it are chance: they fall short by 0.7 of it
# and more on unrelated graphs, and by about 0.4 on real pairs that go on to grow.
HOPELESS_SHORTFALL = 0.6
# On smaller graphs, carrying on costs too little to risk giving up.
WORTH_GIVING_UP = 50_000  # half-edges


@dataclass(frozen=True)
class Evidence:
    """Log likelihood ratios against unrelated graphs, less what their fitted rates cost."""

    by_edges: float
    by_sources: float  # features, scores and full rows
    naming: float  # the log of the number of matchings like this one
    support: Array  # by vertex: the ratio from its conserved edges, each counted at both ends
    hinted: Array  # by vertex: the ratio from the sources
    seen: Agreement
    affinity: Affinity

    @property
    def log_ratio(self) -> float:
        return self.by_edges + self.by_sources

    @property
    def surplus(self) -> float:
        """Unrelated random graphs have any matching above x with a chance of at most about e^-x."""
        return self.log_ratio - self.naming

    @property
    def strength(self) -> Array:
        """By vertex: its part of all that speaks for the matching."""
        return np.asarray(self.support / 2 + np.maximum(self.hinted, 0))


def weigh(problem: Problem, partner: Array) -> Evidence:
    channels, (n_a, n_b) = problem.channels, problem.shape
    a, b = channels.a, channels.b
    seen = agreement(channels, partner)
    noise = Noise.measured(channels, seen)
    support = np.empty(n_a, np.float32)
    in_blocks(_weigh_edges, n_a, VERTEX_BLOCK, a, b, partner, seen.landed, noise.edge_weights, support)
    in_a, in_b = partner >= 0, inverse(partner, n_b) >= 0
    ratio = (
        support.sum(dtype=float)
        + seen.offered_a @ noise.loss_weights[0]
        + seen.offered_b @ noise.loss_weights[1]
    )
    ratio += noise.gap_bonus(a, in_a)[in_a].sum(dtype=float) + noise.gap_bonus(b, in_b)[in_b].sum(dtype=float)
    rate_cost = np.log(2 + in_a.sum())
    rates = 1 + (np.count_nonzero(seen.conserved) + np.count_nonzero(seen.closeness)) / 4
    rows = np.flatnonzero(in_a & (problem.seeds < 0))
    hinted, affinity = np.zeros(n_a, np.float32), problem.sources.fit(partner)
    if problem.sources.any:
        hinted[rows] = hinted_pairs(affinity, rows, partner[rows, None])[:, 0]
    by_sources = hinted.sum(dtype=float) - affinity.n_rates / 4 * rate_cost
    naming = _log_matchings(problem, rows, partner[rows])
    return Evidence(float(ratio / 2 - rates * rate_cost), by_sources, naming, support, hinted, seen, affinity)


def hopeless(problem: Problem, partner: Array) -> bool:
    """Whether a large matching is only what hubs give by chance, and not worth growing or polishing."""
    if problem.like_random or len(problem.channels.a.idx) < WORTH_GIVING_UP:
        return False
    cost = np.count_nonzero((partner >= 0) & (problem.seeds < 0)) * np.log(problem.shape[1])
    found = weigh(problem, partner)
    return bool(found.surplus < -HOPELESS_SHORTFALL * cost and found.by_sources < found.by_edges)


def best_surplus(problem: Problem, partner: Array, whole: Evidence) -> float:
    """The surplus of the matching or, if larger, of its best pairs: weak pairs cost more than they say."""
    surplus, strength = whole.surplus, whole.strength
    if surplus < DECISIVE and (partner >= 0).any():
        for least in np.unique(np.quantile(strength[partner >= 0], [0.2, 0.5, 0.8, 0.95])):
            core = np.where((strength >= least) | (problem.seeds >= 0), partner, -1)
            surplus = max(surplus, weigh(problem, core).surplus)
    return surplus


def _log_matchings(problem: Problem, rows: Array, columns: Array) -> float:
    """The log of the number of matchings that keep the seeds and pair degrees as this one does."""
    a, b = problem.channels.a, problem.channels.b
    # Degrees are free to use only where the edge weights discount them.
    per_octave = DEGREE_CLASSES_PER_OCTAVE * (a.uneven and b.uneven)
    class_a, class_b = (
        (np.log2(side.degree + np.float32(1)) * per_octave).astype(np.int32) for side in (a, b)
    )
    cells = np.bincount(class_a[rows] * (class_b.max() + 1) + class_b[columns])
    cells = cells[cells > 0]
    cost = np.log1p(cells).sum() / 2 + len(cells) - gammaln(cells + 1).sum()
    free_a, free_b = problem.seeds < 0, inverse(problem.seeds, b.n) < 0
    for classes, free, taken in ((class_a, free_a, rows), (class_b, free_b, columns)):
        sizes = np.bincount(classes[free])
        cost += np.sum(
            gammaln(sizes + 1) - gammaln(sizes - np.bincount(classes[taken], minlength=len(sizes)) + 1)
        )
    return float(cost)


@kernel
def _weigh_edges(
    start: int,
    stop: int,
    a: Side,
    b: Side,
    partner: Array,
    landed: Array,
    weights: EdgeWeights,
    support: Array,
) -> None:
    all_alike = not (a.uneven or b.uneven or len(a.kind) or len(a.place))  # then any edge of b will do
    for i in range(start, stop):
        total, k = 0.0, partner[i]
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            if landed[edge]:
                found = 0 if all_alike else find_edge(b.ptr, b.idx, k, partner[a.idx[edge]])
                total += edge_weight(a, b, weights, i, edge, k, found)
        support[i] = total
