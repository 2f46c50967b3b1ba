"""Symmetries that noise hides.

Two noisy copies of a lattice, or of several identical parts, have no symmetry left, and the matching that
lines up their losses looks certain. Together they nearly restore the network, so that is matched with itself.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.affinity import Affinity, Sources
from graphmatch.model.channels import Channels, Side
from graphmatch.model.noise import agreement
from graphmatch.model.problem import Problem
from graphmatch.search.prior import Prior, make_prior, square_sums
from graphmatch.search.schedule import SPREAD
from graphmatch.search.signatures import make_signatures
from graphmatch.search.sparse_bp import spread_beliefs

# The number of mirror images is not counted: this lies between that of two parts and of a square lattice.
MIRRORED_CHANCE = 0.25
# The share of a component's vertices that keep every edge when they move. It was over 0.3 on symmetric
# networks and under 0.07 on others.
MIRRORED_SHARE = 0.2
# Chains and leaves look alike in any network.
LEAST_DEGREE = 3
# In smaller graphs the attempts find the mirror images themselves.
LEAST_VERTICES = 64
SURVIVAL, TREE_EDGES = 0.95, 5
# One search may pair off some parts and leave others out, so it is repeated once this share is mirrored.
ROUNDS, WORTH_REPEATING = 4, 0.1
# A lattice's border lowers its mean degree by at most this share, and its distances are at least this many
# times a random graph's.
LATTICE_BORDER, LONG_DISTANCES = 0.1, 1.1
# Of the most unusual vertices, one in `ANCHOR_SHARE` is held to its closest look-alike.
UNUSUAL, ANCHOR_SHARE = 2000, 20


class _AnyButItself(Sources):
    def weigh(self, partner: Array | None = None) -> Affinity:
        steps, banned = np.arange(self.channels.a.n + 1, dtype=np.int32), np.array([0, -1e4], np.float32)
        bins = np.ones(self.channels.a.n, np.uint8)
        return (
            super().weigh()._replace(listed_ptr=steps, listed_idx=steps[:-1], listed_bin=bins, by_bin=banned)
        )


def mirror_ceilings(problem: Problem, partner: Array, survival: tuple[float, float]) -> Array:
    """Per vertex of a: the most that its pair's chance can be."""
    from scipy.sparse.csgraph import connected_components

    n = len(partner)
    if problem.like_random or not problem.edges_only or n < LEAST_VERTICES:
        return np.ones(n)
    union = problem.channels.union(partner)
    component = connected_components(union.matrix(), directed=False)[1]
    mirrored = np.full(component.max() + 1, _could_be_a_lattice(problem.channels.a, survival[0]))
    if not mirrored.any():
        both, no_seeds = Channels(union, union), np.full(n, -1, np.int32)
        itself = Problem(both, _AnyButItself.prepare(both, problem.sources.columns, None), no_seeds, False)
        mirrored = _mirrored_components(itself, component, (1 - survival[0]) * (1 - survival[1]))
    mirrored[component[problem.seeds >= 0]] = False
    return np.where(mirrored[component], MIRRORED_CHANCE, 1.0)


def _could_be_a_lattice(side: Side, survival: float) -> bool:
    """Whether losses alone explain the uneven degrees, and distances are far longer than in a random graph.

    A very noisy lattice is matched in patches, which do not restore it.
    """
    from scipy.sparse.csgraph import dijkstra

    mean = len(side.idx) / side.n
    if mean < LEAST_DEGREE - 0.75 or mean / side.degree.max() < survival - LATTICE_BORDER:
        return False
    distances = dijkstra(side.matrix(), indices=side.degree.argmax(), unweighted=True)
    at_random = np.log(side.n) / np.log(side.degree[side.idx].mean() - 1)
    return bool(distances[np.isfinite(distances)].mean() > LONG_DISTANCES * at_random)


def _mirrored_components(itself: Problem, component: Array, lost_twice: float) -> Array:
    channels, degree = itself.channels, itself.channels.a.degree
    prior = make_prior(make_signatures(channels, TREE_EDGES, True), SURVIVAL)
    counted = degree >= LEAST_DEGREE
    expected = np.bincount(component, counted * (1 - lost_twice) ** (2 * degree))
    mirrored = np.zeros(len(expected), bool)
    for _ in range(ROUNDS):
        start = _lookalikes(prior, ~mirrored[component])
        if np.all(start < 0):
            break
        image = spread_beliefs(itself, replace(SPREAD, survival=SURVIVAL), prior, 1, start)
        kept = channels.a.matrix(agreement(channels, image).landed).sum(1)
        intact = np.bincount(component, counted & (kept == degree) & (degree[image] == degree))
        found = ~mirrored & (intact > MIRRORED_SHARE * expected + 2)
        mirrored |= found
        if not found.any() or mirrored[component].mean() < WORTH_REPEATING:
            break
    return mirrored


def _lookalikes(prior: Prior, wanted: Array) -> Array:
    """A few of the most unusual `wanted` vertices, each paired with its look-alike if it has one."""
    n = len(prior.left)
    pool = np.argsort(-square_sums(prior.left, prior.gain), kind="stable")[: min(UNUSUAL, n // 2)]
    rows = pool[wanted[pool]]
    scores = (
        (prior.left[rows] * prior.gain) @ prior.right[pool].T + prior.own_a[rows, None] + prior.own_b[pool]
    )
    scores[rows[:, None] == pool] = -np.inf
    closest = np.argsort(-scores.max(1), kind="stable")[: 2 + len(rows) // ANCHOR_SHARE]
    closest = closest[scores[closest].max(1) > 0]
    start = np.full(n, -1, np.int32)
    start[rows[closest]] = pool[scores[closest].argmax(1)]
    return start
