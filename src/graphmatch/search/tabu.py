"""Robust tabu search (Taillard, 1991) on dense matrices, inside a population that breeds its starts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import each, progress
from graphmatch.search.quadratic import PRODUCT, Objective, Result, Rows, agreement, beats, vertex_gains

# Matchings in the population, and walks made at once. Fixed, so that threads do not change the result.
POPULATION, BROOD = 16, 4
# The steps are cut into this many walks at effort 1: enough for the population to converge.
WALKS = 700
# After this many walks without a gain the population has settled in one basin, and starts afresh.
PATIENCE = 8 * POPULATION
# Each walk draws its longest tenure from this range, in steps per vertex. Random matrices like short ones
# and structured ones long.
TENURES = (0.2, 2.0)
# Each child differs from its parents in a share of its vertices from this range. Members of the population
# differ by its mean at least.
MUTATIONS = (0.2, 0.5)
# The shortest walk: steps per vertex, of which one goes to the first climb, and steps that outweigh the call.
STEPS_PER_VERTEX, STEPS_PER_WALK = 4, 60
# Up to this many pairs of vertices, weighing every swap in every step pays even for sparse graphs.
LARGEST_TABU = 128**2
# At effort 1, steps for each n^5, which is ample for an optimum up to n = 20, and the most pairs weighed.
STEPS_PER_SIZE, MOST_WORK = 0.25, 1.5e9
# What a step costs besides, in pairs weighed.
STEP_OVERHEAD = 500


class Dense(NamedTuple):
    """An `Objective` as float64 arrays."""

    a: Array  # channels x n_a x n_a
    b: Array  # channels x n_b x n_b
    worth: Array
    reverse: int
    rule: int
    alone: Array  # n_a x n_b: the vertex gains, or -inf for a pair that no move may make

    @classmethod
    def of(cls, objective: Objective) -> Dense:
        channels, seeds = len(objective.worth), objective.seeds
        alone = np.empty(objective.shape)
        _fill_alone(objective, alone)
        alone[seeds >= 0] = -np.inf
        a, b = (_dense(side, channels) for side in (objective.a, objective.b))
        return cls(a, b, objective.worth, objective.reverse, objective.rule, alone)


def steps_for(objective: Objective) -> float:
    """At effort 1. They grow steeply with the size, until the work comes to about a second."""
    n_a, n_b = objective.shape
    return min(STEPS_PER_SIZE * n_a**3 * n_b**2, MOST_WORK / (n_a * n_b + STEP_OVERHEAD))


def tabu_search(
    objective: Objective,
    starts: Sequence[Array],
    steps: float,
    effort: int,
    rng: np.random.Generator,
    enough: float = np.inf,
    fewest: int = 1,
) -> list[Result]:
    """What each walk found, best first.

    It stops on reaching `enough`, or after `steps` · effort² steps and at least `fewest` walks.
    """
    n_a, n_b = objective.shape
    length = effort * max(int(steps / WALKS), STEPS_PER_VERTEX * n_a + STEPS_PER_WALK)
    dense, walks = Dense.of(objective), max(int(steps * effort**2 / length), len(starts), fewest)

    def improve(job: tuple[Array, Array]) -> Result:
        partner = walk(dense, *job)
        return objective.value(partner), partner

    found: list[Result] = []
    population = _Population(objective, rng)
    while len(found) < walks and beats(enough, population.top):
        progress("Tabu search", len(found) / walks)
        if population.stale > PATIENCE:
            population = _Population(objective, rng)
        jobs = []
        for number in range(len(found), min(len(found) + BROOD, walks)):
            start = starts[number] if number < len(starts) else population.child()
            longest = 2 + int(n_a * TENURES[0] * (TENURES[1] / TENURES[0]) ** rng.random())
            jobs.append((start, rng.integers(1, longest, (length, 2), np.int32)))
        for result in each(improve, jobs, length * n_a * n_b // 10):
            found.append(result)
            population.admit(*result)
    return sorted(found, key=lambda result: -result[0])


class _Population:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self.objective, self.rng = objective, rng
        self.members, self.values = (
            np.full((POPULATION, objective.shape[0]), -1),
            np.full(POPULATION, -np.inf),
        )
        self.top, self.born, self.stale = -np.inf, 0, 0

    def child(self) -> Array:
        """The first are random. Later, each vertex takes its partner from one of two parents, or by lot."""
        objective, rng = self.objective, self.rng
        self.born += 1
        if self.born <= POPULATION:
            return objective.completed(objective.seeds, rng)
        mother, father = self.members[rng.permutation(np.flatnonzero(self.values > -np.inf))[[0, -1]]]
        (n_a, n_b), (side, luck) = objective.shape, rng.random((2, len(mother)))
        child = np.where(side < 0.5, mother, -1)
        child = np.where((side >= 0.5) & (inverse(child, n_b)[father] < 0), father, child)
        loose = rng.uniform(*MUTATIONS) - np.count_nonzero(child < 0) / n_a
        return objective.completed(np.where(luck < loose, objective.seeds, child), rng)

    def admit(self, value: float, partner: Array) -> None:
        """It competes with a near copy, which keeps the members apart, or else with the worst."""
        self.top, self.stale = (value, 0) if beats(value, self.top) else (self.top, self.stale + 1)
        distances = (self.members != partner).sum(1)
        near = distances.min() < sum(MUTATIONS) / 2 * len(partner)
        rival = distances.argmin() if near else self.values.argmin()
        if value >= self.values[rival]:
            self.members[rival], self.values[rival] = partner, value


def _dense(rows: Rows, channels: int) -> Array:
    n = (len(rows.starts) - 1) // channels
    vertex, channel = np.divmod(rows.entry_rows, channels)
    matrices = np.zeros((channels, n, n))
    matrices[channel, vertex, rows.columns] = rows.values
    return matrices


@kernel
def _fill_alone(objective: Objective, alone: Array) -> None:
    for i in range(len(alone)):
        alone[i] = vertex_gains(objective, i)


@kernel
def walk(dense: Dense, start: Array, tenures: Array) -> Array:
    """The best matching on a walk of one step for each row of `tenures`.

    A step makes the best swap that is allowed, even at a loss. A swap is tabu if it only sends vertices back
    to partners that they left within their tenure, unless it gives the best matching so far.
    """
    n_a, n_b = dense.alone.shape
    # b's vertices: first the partners of a's, then the free ones.
    place, taken = np.empty(n_b, np.uint32), np.zeros(n_b, np.bool_)
    place[:n_a], taken[start] = start, True
    place[n_a:] = np.flatnonzero(~taken)
    # gains[i, k]: what i would earn at k if all others stayed. between[i, j]: what a swap adds to that.
    gains, between = dense.alone.copy(), np.empty((n_a, n_a))
    for i in range(n_a):
        _add_vertex(dense, gains, i, place[i])
        _link(dense, between, place, i)
    earned, change, until = np.empty(n_a), np.empty(n_b), np.zeros((n_a, n_b), np.int32)
    best, behind = start.copy(), 0.0
    for step in range(len(tenures)):
        gain, i, j = _best_swap(gains, between, place, earned, until, step, behind)
        if i < 0:
            continue
        until[i, place[i]] = step + 1 + tenures[step, 0]
        if j < n_a:
            until[j, place[j]] = step + 1 + tenures[step, 1]
        _exchange(dense, gains, change, i, j, place[i], place[j])
        place[i], place[j] = place[j], place[i]
        _link(dense, between, place, i)
        if j < n_a:
            _link(dense, between, place, j)
        behind -= gain
        if behind < 0:
            best[:], behind = place[:n_a], 0.0
    return best


@inner
def _best_swap(
    gains: Array, between: Array, place: Array, earned: Array, until: Array, step: int, behind: float
) -> tuple[float, int, int]:
    n_a, n_b = gains.shape
    for i in range(n_a):
        here = gains[i, place[i]]
        earned[i] = here if here > -np.inf else np.inf  # a seed stays
    top, first, second = -np.inf, -1, -1
    for i in range(n_a):
        k, own = place[i], earned[i]
        if own == np.inf:
            continue
        for j in range(i):
            gain = gains[i, place[j]] + gains[j, k] + between[i, j] - earned[j] - own
            if gain > top and (gain > behind or until[i, place[j]] <= step or until[j, k] <= step):
                top, first, second = gain, i, j
        for j in range(n_b - n_a):
            free = place[np.uint32(n_a + j)]
            gain = gains[i, free] - own
            if gain > top and (gain > behind or until[i, free] <= step):
                top, first, second = gain, i, n_a + j
    return top, first, second


@inner
def _add_vertex(dense: Dense, gains: Array, i: int, k: int) -> None:
    for c in range(len(dense.worth)):
        for v in range(len(gains)):
            _add_row(dense, gains, c, v, dense.a[c, i, v], k, dense.worth[c])


@inner
def _add_row(dense: Dense, gains: Array, c: int, v: int, x: float, k: int, worth: float) -> None:
    if x:
        for other in range(gains.shape[1]):
            gains[v, other] += worth * agreement(dense.rule, x, dense.b[c, k, other])


@inner
def _exchange(dense: Dense, gains: Array, change: Array, i: int, j: int, old: int, new: int) -> None:
    """Update the gains as i goes from `old` to `new`, and j, if it is a vertex of a, the other way."""
    n_a, n_b = gains.shape
    for c in range(len(dense.worth)):
        worth = dense.worth[c]
        for k in range(n_b):
            change[k] = worth * (dense.b[c, new, k] - dense.b[c, old, k])
        for v in range(n_a):
            x, y = dense.a[c, i, v], dense.a[c, j, v] if j < n_a else 0.0
            if x == y:
                continue
            if dense.rule == PRODUCT:
                for k in range(n_b):
                    gains[v, k] += (x - y) * change[k]
            else:
                for weight, at, sign in ((x, new, 1.0), (x, old, -1.0), (y, old, 1.0), (y, new, -1.0)):
                    _add_row(dense, gains, c, v, weight, at, sign * worth)


@inner
def _link(dense: Dense, between: Array, place: Array, i: int) -> None:
    """The gains take the edge between two swapped vertices away twice, and miss where it lands."""
    k = place[i]
    between[i] = 0.0
    for c in range(len(dense.worth)):
        for j in range(len(between)):
            x, forth, back = (
                dense.a[c, i, j],
                dense.b[c, k, place[j]],
                dense.b[c ^ dense.reverse, k, place[j]],
            )
            both = agreement(dense.rule, x, forth) + agreement(dense.rule, x, back)
            between[i, j] += dense.worth[c] * both
    for j in range(len(between)):
        between[j, i] = between[i, j]
