"""Annealing by swaps on sparse graphs, in memory that grows with their edges only."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import heed_interrupt, progress
from graphmatch.search.quadratic import (
    CLOSENESS,
    PRODUCT,
    Objective,
    Result,
    Rows,
    agreement,
    beats,
    edge_gain,
    label_gain,
    measure,
    vertex_gain,
)

# A visit also weighs this many random partners. Only they can win when edges are a cost, or there are none.
RANDOM_PARTNERS = 8
# A swap this many temperatures behind the best one is not drawn, which spares most draws.
HOPELESS = 6.0
# The last temperature, as a share of the first. Below it little moves.
COOLING = 0.2
# So cold that only ties are drawn, and far enough above rounding that they are drawn evenly.
TIE_HEAT = 1e-10
# Entries read between two looks at Ctrl-C.
BLOCK_WORK = 1e8

_u32 = cast(Callable[[Any], int], np.uint32)  # an index that Numba need not check for a sign


class Tally(NamedTuple):
    """Sums over the vertices of b that one visit reaches."""

    sums: Array  # float64 over b
    reached: Array  # bool over b
    listed: Array  # uint32: the reached vertices, in as many places as the visit counts

    @classmethod
    def empty(cls, n_b: int) -> Tally:
        return cls(np.zeros(n_b), np.zeros(n_b, bool), np.zeros(n_b + 1, np.uint32))


class _Chain:
    """A full matching that moves by swaps."""

    def __init__(self, objective: Objective, start: Array, rng: np.random.Generator) -> None:
        n_a, n_b = objective.shape
        self.objective, self.rng, self.partner = objective, rng, start.copy()
        self.state = self.partner, inverse(start, n_b), np.empty(n_a), Tally.empty(n_b)
        self.value = measure(objective, start, self.state[2])
        self.free, self.block = (
            np.flatnonzero(objective.seeds < 0),
            int(BLOCK_WORK / objective.visit_cost) + 1,
        )
        self.unit = _typical_gain(objective)

    def sweep(self, heat: float) -> None:
        """Visit each vertex. `heat` is the temperature, in units of what a typical edge earns."""
        order = self.rng.permutation(self.free)
        for first in range(0, len(order), self.block):
            heed_interrupt()
            vertices = order[first : first + self.block]
            offers = self.rng.integers(self.objective.shape[1], size=(len(vertices), RANDOM_PARTNERS))
            noise = self.rng.gumbel(size=4 << len(vertices).bit_length())
            self.value += visit(self.objective, *self.state, vertices, offers, heat * self.unit, noise)


def anneal(objective: Objective, start: Array, heat: float, sweeps: int, rng: np.random.Generator) -> Array:
    """The best matching met while cooling from `heat`, in units of what a typical edge earns.

    The last fifth of the sweeps only climb, or all without heat. They end once no visit gains.
    """
    chain = _Chain(objective, start, rng)
    best, top, warm = start, chain.value, sweeps * 4 // 5 if heat else 0
    for sweep in range(sweeps):
        progress("Annealing", sweep / sweeps)
        before = chain.value
        chain.sweep(heat * COOLING ** (sweep / warm) if sweep < warm else 0.0)
        if beats(chain.value, top):
            best, top = chain.partner.copy(), chain.value
        if sweep >= warm and not beats(chain.value, before):
            break
    return best


def drift(objective: Objective, start: Array, rng: np.random.Generator) -> Iterator[Result]:
    """Matchings and their values, without end, by swaps that lose nothing."""
    chain = _Chain(objective, start, rng)
    while True:
        chain.sweep(TIE_HEAT)
        yield objective.value(chain.partner), chain.partner.copy()


def _typical_gain(objective: Objective) -> float:
    x, y = (
        float(np.abs(side.values).sum()) / max(len(side.values), 1) for side in (objective.a, objective.b)
    )
    gain = 1.0 if objective.rule == CLOSENESS else x * y if objective.rule == PRODUCT else min(x, y)
    return gain * float(np.abs(objective.worth).max())


@kernel
def visit(
    objective: Objective,
    partner: Array,
    owner: Array,
    earned: Array,
    tally: Tally,
    vertices: Array,
    offers: Array,
    temperature: float,
    noise: Array,
) -> float:
    """Each vertex draws a swap, or none, in proportion to exp(gain / temperature). Returns the gain.

    Its swaps are those in which it or the other vertex earns anything from an edge or the linear term, and
    those with its row of `offers`. `noise` holds Gumbel draws, read round and round. Its length is a power
    of two.
    """
    total, drawn = 0.0, 0
    for at, i in enumerate(vertices):
        here = partner[i]
        count = _add_swaps(objective, partner, owner, tally, i)
        for k in offers[at]:
            count = _add(tally, count, k, 0.0)
        drawn += 1
        chosen, gained, top = here, 0.0, temperature * noise[drawn & (len(noise) - 1)]
        for k in tally.listed[:count]:
            j = owner[k]
            gain = tally.sums[k] - earned[i] + label_gain(objective, i, k)
            tally.sums[k], tally.reached[k] = 0.0, False
            if j >= 0:
                gain += label_gain(objective, j, here) - earned[j]
            if gain + HOPELESS * temperature > top and j != i and (j < 0 or objective.seeds[j] < 0):
                drawn += 1
                key = gain + temperature * noise[drawn & (len(noise) - 1)]
                if key > top:
                    chosen, gained, top = np.int32(k), gain, key
        if chosen != here:
            total += gained
            j = owner[chosen]
            _move(objective, partner, earned, i, chosen)
            if j >= 0:
                _move(objective, partner, earned, j, here)
            owner[chosen], owner[here] = i, j
    return total


@inner
def _add(tally: Tally, count: int, k: int, gain: float) -> int:
    tally.sums[k] += gain
    tally.listed[_u32(count)] = k
    count += not tally.reached[k]
    tally.reached[k] = True
    return count


@inner
def _span(matrix: Rows, row: int) -> range:
    return range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1]))


@inner
def add_gains(objective: Objective, partner: Array, tally: Tally, i: int) -> int:
    """Tally what i would earn at each vertex of b, labels apart, from its neighbours that have partners."""
    a, b, channels, count = objective.a, objective.b, len(objective.worth), 0
    for e in _span(objective.linear, i):
        count = _add(tally, count, objective.linear.columns[e], objective.linear.values[e])
    for c in range(channels):
        worth = objective.worth[c]
        for e in _span(a, i * channels + c):
            there, x = partner[a.columns[e]], a.values[e]
            if there >= 0:
                for f in _span(b, there * channels + (c ^ objective.reverse)):
                    count = _add(
                        tally, count, b.columns[f], worth * agreement(objective.rule, x, b.values[f])
                    )
    return count


@inner
def _add_swaps(objective: Objective, partner: Array, owner: Array, tally: Tally, i: int) -> int:
    """`add_gains`, plus what each vertex's owner would earn in i's place."""
    a, b, linear, channels = objective.a, objective.b, objective.linear_by_column, len(objective.worth)
    here, count = partner[i], add_gains(objective, partner, tally, i)
    for e in _span(linear, here):
        count = _add(tally, count, _u32(partner[linear.columns[e]]), linear.values[e])
    for c in range(channels):
        worth = objective.worth[c]
        for f in _span(b, here * channels + c):
            j, y = owner[b.columns[f]], b.values[f]
            if j >= 0:
                for e in _span(a, j * channels + (c ^ objective.reverse)):
                    gain = worth * agreement(objective.rule, a.values[e], y)
                    count = _add(tally, count, _u32(partner[a.columns[e]]), gain)
        # An edge between the two is in what both have earned, and lands the other way round.
        for e in _span(a, i * channels + c):
            there, x = partner[a.columns[e]], a.values[e]
            gain = edge_gain(objective, c, x, here, there) + edge_gain(
                objective, c ^ objective.reverse, x, here, there
            )
            count = _add(tally, count, there, gain)
    return count


@inner
def _move(objective: Objective, partner: Array, earned: Array, i: int, k: int) -> None:
    a, channels = objective.a, len(objective.worth)
    earned[i] = vertex_gain(objective, i, k)
    for c in range(channels):
        for e in _span(a, i * channels + c):
            j, x = a.columns[e], a.values[e]
            gain = edge_gain(objective, c, x, k, partner[j])
            earned[i] += gain
            earned[j] += gain - edge_gain(objective, c, x, partner[i], partner[j])
    partner[i] = k


@kernel
def extend(objective: Objective, start: Array, preference: Array) -> Array:
    """A full matching from a partial one, greedily. The vertex with most matched neighbours goes next.

    Of equal partners it takes the one with the highest `preference`.
    """
    a, channels, n_b = objective.a, len(objective.worth), len(preference)
    tally = Tally(np.zeros(n_b), np.zeros(n_b, np.bool_), np.zeros(n_b + 1, np.uint32))
    partner, taken, support = np.full(len(start), -1, np.int32), np.zeros(n_b, np.bool_), np.zeros(len(start))
    support[start >= 0] = np.inf
    for _ in range(len(start)):
        i = int(np.argmax(support))
        chosen, top = start[i], (-np.inf, 0.0)
        if chosen < 0:
            count = add_gains(objective, partner, tally, i)
            if taken[tally.listed[:count]].all():
                count = n_b
                tally.listed[:count] = np.arange(n_b)
            for k in tally.listed[:count]:
                key = tally.sums[k] + label_gain(objective, i, k), preference[k]
                tally.sums[k], tally.reached[k] = 0.0, False
                if not taken[k] and key > top:
                    chosen, top = k, key
        partner[i], taken[chosen], support[i] = chosen, True, -np.inf
        for e in range(a.starts[i * channels], a.starts[(i + 1) * channels]):
            support[a.columns[e]] += 1
    return partner
