"""A Markov chain over matchings.

A visit lets one vertex choose among all the partners that its neighbours vote for. The vertex that it
displaces takes its old partner or goes loose. The chances of each choice are summed, which gives steadier
frequencies than counting the choices made.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, inverse
from graphmatch.model.affinity import Affinity
from graphmatch.model.channels import Side, find_edge
from graphmatch.model.posterior import Posterior
from graphmatch.model.score import Energy, edge_weight, pair_weight
from graphmatch.model.votes import Ballot, clear, count_votes, enrol, locate, make_ballot, nominate
from graphmatch.native.kernels import i32, inner, kernel
from graphmatch.native.runtime import heed_interrupt

# Partners per vertex whose chances are tracked.
TRACKED = 10
# Edges of b that one visit walks.
VISIT_BUDGET = 700
# About this many ordinary rivals are weighed in one visit.
CROWD = 32
# Choices this far behind, in log odds, are not worked out.
NEGLIGIBLE = 7.0
# A vertex whose other choices had less chance than this sits out this many sweeps.
DOUBTLESS, REST = 0.003, 5
# Visits between two chances to notice Ctrl-C.
VISITS_PER_CALL = 20_000
# The sharpness at which a visit takes the best choice.
GREEDY = 30.0


class Walk(NamedTuple):
    partner: Array
    owner: Array
    locked: Array  # over b: held by a vertex that does not move
    support: Array  # over a: the weight of its conserved edges
    tracked: Array  # a row per moving vertex; the first is its partner at the start, and stays
    chances: Array
    resting: Array  # sweeps that a moving vertex sits out, because its last choice was beyond doubt
    random: Array


class Chain:
    def __init__(self, posterior: Posterior, partner: Array, movers: Array, rng: np.random.Generator) -> None:
        self.posterior, self.movers, self.recorded = posterior, movers, 0
        a, b = posterior.sides
        owner = inverse(partner, b.n)
        locked = np.append(owner >= 0, False)
        locked[partner[movers]] = False
        tracked = np.full((len(movers), TRACKED), -1, np.int32)
        tracked[:, 0] = partner[movers]
        chances, random = np.zeros(tracked.shape, np.float32), rng.integers(1 << 63, size=1, dtype=np.uint64)
        self.walk = Walk(
            partner.copy(),
            owner,
            locked,
            np.zeros(a.n, np.float32),
            tracked,
            chances,
            np.zeros(len(movers), np.int8),
            random,
        )
        self.ballot = make_ballot(b, int(a.degree[movers].max(initial=0)), VISIT_BUDGET)
        _measure_support(movers, a, b, self.walk, posterior.energy)

    @property
    def partner(self) -> Array:
        return self.walk.partner

    def sweep(self, sharpness: float = 1.0) -> None:
        """Visit every mover. Weights are raised to the power `sharpness`."""
        posterior = self.posterior
        a, b = posterior.sides
        fixed = a, b, self.walk, posterior.energy, posterior.affinity, posterior.suggested
        for start in range(0, len(self.movers), VISITS_PER_CALL):
            heed_interrupt()
            stop = min(start + VISITS_PER_CALL, len(self.movers))
            _visit(start, stop, self.movers, *fixed, self.ballot, float(sharpness))
        self.recorded += 1

    def forget(self) -> None:
        """Drop the chances so far, but keep tracking the same partners."""
        self.walk.chances[:] *= 1e-4
        self.recorded = 0

    def frequencies(self) -> Sparse:
        """n_a x n_b: how likely each tracked pair has been since `forget`. A still pair has 1."""
        still = self.partner >= 0
        still[self.movers] = False
        row, place = np.nonzero(self.walk.tracked >= 0)
        chances = np.minimum(self.walk.chances[row, place] / np.float32(self.recorded), 1)
        rows = np.concatenate([np.flatnonzero(still).astype(np.int32), self.movers[row]])
        columns = np.concatenate([self.partner[still], self.walk.tracked[row, place]])
        values = np.concatenate([np.ones(still.sum(), np.float32), chances])
        return sp.csr_array((values, (rows, columns)), shape=(len(self.partner), len(self.walk.owner)))


@inner
def _draw(state: Array) -> float:
    """Uniform in [0, 1), from a linear congruential generator's top bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(state[0] >> np.uint64(40)) / (1 << 24)


@kernel
def _support(a: Side, b: Side, walk: Walk, energy: Energy, i: int, k: int, spread: float) -> float:
    """The weight of the edges that i would conserve at k. Each neighbour's support gets `spread` times it."""
    from_a = a.ptr[i + 1] - a.ptr[i] <= b.ptr[k + 1] - b.ptr[k]  # walk the shorter list
    total = 0.0
    for edge in range(a.ptr[i], a.ptr[i + 1]) if from_a else range(b.ptr[k], b.ptr[k + 1]):
        image = walk.partner[a.idx[edge]] if from_a else walk.owner[b.idx[edge]]
        if image >= 0:
            found = find_edge(b.ptr, b.idx, k, image) if from_a else find_edge(a.ptr, a.idx, i, image)
            if found >= 0:
                edge_a, edge_b = (edge, found) if from_a else (found, edge)
                weight = edge_weight(a, b, energy.weights, i, edge_a, k, edge_b)
                total += weight
                if spread:
                    walk.support[a.idx[edge_a]] += spread * weight
    return total


@kernel
def _measure_support(movers: Array, a: Side, b: Side, walk: Walk, energy: Energy) -> None:
    for i in movers:
        if walk.partner[i] >= 0:
            walk.support[i] = _support(a, b, walk, energy, i, i32(walk.partner[i]), 0.0)


@kernel
def _move(a: Side, b: Side, walk: Walk, energy: Energy, i: int, k: int) -> None:
    old = walk.partner[i]
    if old >= 0:
        _support(a, b, walk, energy, i, old, -1.0)
        walk.owner[old] = -1
    walk.partner[i], walk.support[i] = k, 0
    if k >= 0:
        walk.owner[k] = i
        walk.support[i] = _support(a, b, walk, energy, i, k, 1.0)


@inner
def _displace(
    a: Side,
    b: Side,
    walk: Walk,
    energy: Energy,
    affinity: Affinity,
    i: int,
    k: int,
    support: float,
    bar: float,
) -> tuple[float, float]:
    """The log weights of i taking k while its owner goes loose, and while its owner takes i's partner."""
    rival, old = walk.owner[k], walk.partner[i]
    own, held = pair_weight(energy, affinity, i, k, support), float(walk.support[rival])
    before, after = 0.0, 0.0  # the edge between the two, if they conserve one
    edge_b = find_edge(b.ptr, b.idx, old, k) if old >= 0 else -1
    edge_a = find_edge(a.ptr, a.idx, i, rival) if edge_b >= 0 else -1
    if edge_a >= 0:
        before = edge_weight(a, b, energy.weights, i, edge_a, old, edge_b)
        after = edge_weight(a, b, energy.weights, i, edge_a, k, find_edge(b.ptr, b.idx, k, old))
    evicting = own - pair_weight(energy, affinity, rival, k, held - before)
    # The rival can hardly fit i's partner better than i fits either.
    hope = max(float(walk.support[i]), support + after) + energy.first_edge
    if old < 0 or evicting + pair_weight(energy, affinity, rival, old, hope) < bar:
        return evicting, -np.inf
    gained = _support(a, b, walk, energy, rival, old, 0.0)
    # The edge between the two counts once: here with i, as it does when i stays.
    own_gain = pair_weight(energy, affinity, i, k, support + after) - own
    return evicting, evicting + own_gain + pair_weight(energy, affinity, rival, old, gained)


@inner
def _track(walk: Walk, row: int, ballot: Ballot, chosen: int, scale: float) -> None:
    weakest, known = 1, chosen < 0
    for place in range(TRACKED):
        known |= walk.tracked[row, place] == chosen
        if place and walk.chances[row, place] < walk.chances[row, weakest]:
            weakest = place
    if not known:
        walk.tracked[row, weakest], walk.chances[row, weakest] = chosen, 0
    for place in range(TRACKED):
        position = ballot.places[locate(ballot, walk.tracked[row, place])]
        if position:
            candidate = ballot.candidates[position - 1]
            walk.chances[row, place] += (candidate["score"] + candidate["last"]) * scale


@kernel
def _visit(
    start: int,
    stop: int,
    movers: Array,
    a: Side,
    b: Side,
    walk: Walk,
    energy: Energy,
    affinity: Affinity,
    suggested: Array,
    ballot: Ballot,
    sharpness: float,
) -> None:
    candidates, reach = ballot.candidates, NEGLIGIBLE / min(sharpness, 2.0)
    for row in range(start, stop):
        i, voters, pinned = movers[row], 0, 0
        old = walk.partner[i]
        if walk.resting[row] and old >= 0:
            walk.resting[row] -= 1
            for place in range(TRACKED):
                walk.chances[row, place] += walk.tracked[row, place] == old
            continue
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            j = a.idx[edge]
            if walk.partner[j] >= 0:
                strength = -(a.hub[i] + a.hub[j] + b.hub[walk.partner[j]])
                voters = enrol(ballot, voters, a, edge, walk.partner[j], strength, 0)
        for place in range(-1, suggested.shape[1]):
            k = old if place < 0 else suggested[i, place]
            if k >= 0:
                _, pinned = nominate(ballot, pinned, k)
        count = count_votes(
            ballot, voters, pinned, old >= 0, b, energy.weights, int(_draw(walk.random) * (1 << 24))
        )

        # "score" becomes the weight of taking a candidate, and "last" that of swapping with its owner.
        most = np.float32(0)
        for position in range(count):
            if not walk.locked[candidates[position]["vertex"]]:
                most = max(most, candidates[position]["total"])
        least = min(most, walk.support[i] + 0.1 * most) - energy.first_edge - reach
        crowd, ordinary = 0, 0.0
        for position in range(count):
            if candidates[position]["total"] > least:
                crowd, ordinary = crowd + 1, ordinary + candidates[position]["total"]
        ordinary = ordinary / max(crowd, 1) + energy.first_edge / 2
        stride = 1 << int(np.log2(1 + crowd // CROWD))  # of a crowd of equals, only some are displaced
        top, turn = 0.0, int(_draw(walk.random) * stride)
        for position in range(count):
            candidate = candidates[position]
            k, support = candidate["vertex"], float(candidate["total"])
            taking, swapping = -np.inf, -np.inf
            if not walk.locked[k] and (position < pinned or support > least):
                if walk.owner[k] < 0 or k == old:
                    taking = pair_weight(energy, affinity, i, k, support)
                elif position < pinned or support > ordinary or position & (stride - 1) == turn:
                    taking, swapping = _displace(a, b, walk, energy, affinity, i, k, support, top - reach)
            candidate["score"], candidate["last"] = taking, swapping
            top = max(top, taking, swapping)
        total = np.exp(-top * sharpness)
        for position in range(count):
            candidate = candidates[position]
            taking, swapping = (candidate["score"] - top) * sharpness, (candidate["last"] - top) * sharpness
            candidate["score"] = np.exp(np.float32(taking)) if taking > -12 else 0
            candidate["last"] = np.exp(np.float32(swapping)) if swapping > -12 else 0
            total += candidate["score"] + candidate["last"]

        left, chosen, swap = _draw(walk.random) * total, i32(-1), False
        for position in range(count):
            left -= candidates[position]["score"] + candidates[position]["last"]
            if left < 0:
                chosen, swap = candidates[position]["vertex"], -left < candidates[position]["last"]
                break
        _track(walk, row, ballot, chosen, 1 / total)
        if old >= 0 and candidates[0]["score"] > (1 - DOUBTLESS**sharpness) * total and sharpness < GREEDY:
            walk.resting[row] = REST
        clear(ballot, count)
        if chosen != old:
            rival = walk.owner[chosen] if chosen >= 0 else i32(-1)
            if rival >= 0:
                _move(a, b, walk, energy, rival, i32(-1))
            _move(a, b, walk, energy, i, chosen)
            if swap:
                _move(a, b, walk, energy, rival, old)
