"""How far a matching's agreement is beyond what chance gives graphs with these degrees."""

from __future__ import annotations

from dataclasses import dataclass
from math import lgamma

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.model.affinity import hinted_pairs
from graphmatch.model.channels import VERTEX_BLOCK, Side, kind_of
from graphmatch.model.noise import Agreement, Noise, agreement, edge_gain
from graphmatch.model.problem import Problem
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
    # The log likelihood ratio against unrelated graphs, less the log of the number of matchings of this
    # size. Unrelated graphs have any matching above x with a chance of at most about e^-x.
    surplus: float
    conserved: float  # the part of the ratio that conserved edges give
    support: Array  # that part by vertex, each edge counted at both ends
    hinted: Array  # by vertex: the ratio from features and similarity
    seen: Agreement


def weigh(problem: Problem, partner: Array) -> Evidence:
    channels, (n_a, n_b) = problem.channels, problem.shape
    a, b = channels.a, channels.b
    seen = agreement(channels, partner)
    noise = Noise.measured(channels, seen)
    support = np.empty(n_a, np.float32)
    in_blocks(_weigh_edges, n_a, VERTEX_BLOCK, a, b, partner, seen.landed, noise.edge_weights, support)
    conserved = float(support.sum(dtype=float)) / 2
    in_a, in_b = partner >= 0, inverse(partner, n_b) >= 0
    ratio = conserved + (seen.offered_a @ noise.loss_weights[0] + seen.offered_b @ noise.loss_weights[1]) / 2
    ratio += (
        noise.gap_bonus(a, in_a)[in_a].sum(dtype=float) + noise.gap_bonus(b, in_b)[in_b].sum(dtype=float)
    ) / 2
    hinted, cost = log_matchings(problem, partner)
    cost += (1 + np.count_nonzero(seen.conserved) / 4) * np.log(2 + in_a.sum())  # for the fitted rates
    cost += in_a.sum() * min(_regularity(a), _regularity(b))
    return Evidence(float(ratio + hinted.sum(dtype=float) - cost), conserved, support, hinted, seen)


def hopeless(problem: Problem, partner: Array) -> bool:
    """Whether a large matching is only what hubs give by chance, and not worth growing or polishing."""
    if problem.like_random or len(problem.channels.a.idx) < WORTH_GIVING_UP:
        return False
    cost = np.count_nonzero((partner >= 0) & (problem.seeds < 0)) * np.log(problem.shape[1])
    return bool(weigh(problem, partner).surplus < -HOPELESS_SHORTFALL * cost)


def log_matchings(problem: Problem, partner: Array) -> tuple[Array, float]:
    """Each pair's ratio from features and similarity, and the log of the choices that such a matching had."""
    rows = np.flatnonzero((partner >= 0) & (problem.seeds < 0)).astype(np.int32)
    hinted, cost = np.zeros(len(partner), np.float32), _log_matchings(problem, rows, partner[rows])
    if problem.sources.any:
        affinity = problem.sources.weigh(partner)
        hinted[rows] = hinted_pairs(affinity, rows, partner[rows])
        cost += (
            (len(affinity.by_bin) + len(affinity.by_knot) + len(affinity.other_code))
            / 2
            * np.log(2 + len(rows))
        )
    return hinted, cost


def best_surplus(problem: Problem, partner: Array, whole: Evidence) -> float:
    """The surplus of the matching or, if larger, of its best pairs: weak pairs cost more than they say."""
    surplus, parts = whole.surplus, [whole.support, whole.support + whole.hinted][: 1 + problem.hinted]
    for strength in parts if surplus < DECISIVE and (partner >= 0).any() else []:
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
    cost = float(np.log1p(cells).sum() / 2 + len(cells)) - _log_factorials(cells)
    free_a, free_b = problem.seeds < 0, inverse(problem.seeds, b.n) < 0
    for classes, free, taken in ((class_a, free_a, rows), (class_b, free_b, columns)):
        sizes = np.bincount(classes[free])
        cost += _log_factorials(sizes) - _log_factorials(
            sizes - np.bincount(classes[taken], minlength=len(sizes))
        )
    return cost


def _log_factorials(counts: Array) -> float:
    return sum(lgamma(count + 1) for count in counts.tolist())


def _regularity(side: Side) -> float:
    """Per vertex: how much likelier degrees as even as these make any agreement than binomial ones do."""
    if side.uneven or len(side.idx) == 0:
        return 0.0
    counts = np.bincount(side.degree)
    degrees, p, others = np.flatnonzero(counts), side.density, side.n - 1
    binomial = np.array([lgamma(others + 1) - lgamma(k + 1) - lgamma(others - k + 1) for k in degrees])
    chance = binomial + degrees * np.log(p) + (others - degrees) * np.log1p(-p)
    shares = counts[degrees] / side.n
    return max(float(shares @ (np.log(shares) - chance)) - len(degrees) / (2 * side.n), 0.0)


@kernel
def _weigh_edges(
    start: int, stop: int, a: Side, b: Side, partner: Array, landed: Array, weights: Array, support: Array
) -> None:
    for i in range(start, stop):
        total = 0.0
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            if landed[edge]:
                j = a.idx[edge]
                hubs = (
                    a.hub[i] + a.hub[j] + b.hub[partner[i]] + b.hub[partner[j]] if a.uneven or b.uneven else 0
                )
                total += edge_gain(weights[kind_of(a, edge), landed[edge] - 1], -hubs)
        support[i] = total
