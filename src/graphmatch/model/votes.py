"""One vertex's candidates: each neighbour with a partner votes for the neighbours of that partner.

The work is bounded. Past `BUDGET`, the voters with the most neighbours name no candidates of their own,
and are asked only about the leading ones, so hubs cost neither quadratic time nor their evidence.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import Side, closeness, find_edge, kind_of, reverse_kind_of, temper_of
from graphmatch.model.kinds import PLACE
from graphmatch.model.noise import EdgeWeights, edge_gain
from graphmatch.native.kernels import inner
from graphmatch.native.simd import prefetch

# The most edges of b that one count walks.
MAX_BUDGET = 6000
# The budget of a placed vertex with one voter, unless the mean degree calls for more.
PER_VOTER = 48
# Candidates this far behind the leader, in log odds, are not put to the remaining voters.
HOPELESS = 12.0
_PLACES = 1 << 14
_CAPACITY = MAX_BUDGET + 256
_COST_CLASSES = 40

VOTER = np.dtype(
    [
        ("source", "i4"),
        ("partner", "i4"),
        ("kind", "i4"),
        ("strength", "f4"),
        ("cost", "i4"),
        ("temper", "f4"),
        *PLACE.descr,
    ]
)
CANDIDATE = np.dtype(
    [
        ("vertex", "i4"),
        ("place", "i4"),
        ("total", "f4"),
        ("last", "f4"),  # the vote of `last_source`, whose several partners share one vote
        ("last_source", "i4"),
        ("best", "f4"),
        ("best_source", "i4"),
        ("score", "f4"),  # for the caller
    ]
)


class Ballot(NamedTuple):
    """One thread's scratch space."""

    voters: Array
    candidates: Array
    places: Array  # a hash table of 1 + positions in `candidates`
    costs: Array
    budget: int
    per_voter: int


def make_ballot(b: Side, most_voters: int, budget: int) -> Ballot:
    arrays = np.empty(most_voters + 1, VOTER), np.empty(_CAPACITY, CANDIDATE), np.zeros(_PLACES, np.int16)
    per_voter = max(PER_VOTER, 3 * len(b.idx) // b.n)
    return Ballot(
        *arrays, np.zeros(_COST_CLASSES, np.int64), min(max(budget, 2 * per_voter), MAX_BUDGET), per_voter
    )


@inner
def enrol(ballot: Ballot, count: int, a: Side, edge: int, partner: int, strength: float, cost: int) -> int:
    """Add the neighbour at `edge` as a voter for the neighbours of its `partner`.

    `strength` is added to the edge's weight; `cost` puts doubtful voters later in line.
    """
    voter = ballot.voters[count]
    voter["source"], voter["partner"], voter["kind"] = a.idx[edge], partner, reverse_kind_of(a, edge)
    voter["strength"], voter["cost"], voter["temper"] = strength, cost, temper_of(a, edge)
    if len(a.place):
        place = a.place[edge]
        voter["type"], voter["rank"], voter["ties"] = place["type"], place["rank"], place["ties"]
    return count + 1


@inner
def locate(ballot: Ballot, vertex: int) -> int:
    """The hash table's place for a vertex. Vertices are shuffled, so their low bits are the hash."""
    place = vertex & (_PLACES - 1)
    while ballot.places[place] and ballot.candidates[ballot.places[place] - 1]["vertex"] != vertex:
        place = (place + 1) & (_PLACES - 1)
    return place


@inner
def nominate(ballot: Ballot, count: int, vertex: int) -> tuple[int, int]:
    """The position of this candidate, and the new number of candidates."""
    place = locate(ballot, vertex)
    if ballot.places[place]:
        return ballot.places[place] - 1, count
    ballot.places[place] = count + 1
    new = ballot.candidates[count]
    new["vertex"], new["place"], new["last_source"], new["best_source"] = vertex, place, -1, -1
    new["total"], new["last"], new["best"] = 0, 0, 0
    return count, count + 1


@inner
def clear(ballot: Ballot, count: int) -> None:
    for position in range(count):
        ballot.places[ballot.candidates[position]["place"]] = 0


@inner
def _vote(ballot: Ballot, position: int, v: int, b: Side, weights: EdgeWeights, edge: int) -> None:
    candidate, voter = ballot.candidates[position], ballot.voters[v]
    shift = voter["strength"] - b.hub[candidate["vertex"]] if b.uneven else voter["strength"]
    earlier = candidate["last"] if candidate["last_source"] == voter["source"] else np.float32(0)
    weight = weights.by_kinds[voter["kind"], kind_of(b, edge)]
    if len(b.place):
        weight += weights.by_closeness[closeness(voter, b.place[edge])]
    gain = edge_gain(weight, shift - earlier)
    candidate["total"] += gain * voter["temper"] * temper_of(b, edge)
    candidate["last"], candidate["last_source"] = earlier + gain, voter["source"]
    if earlier + gain > candidate["best"]:
        candidate["best"], candidate["best_source"] = earlier + gain, voter["source"]


@inner
def _affordable_class(ballot: Ballot, voters: int, budget: int, b: Side) -> tuple[int, int]:
    """The costliest class of voters that the budget reaches, and the budget left for that class."""
    total = 0
    for v in range(voters):
        partner = ballot.voters[v]["partner"]
        prefetch(b.idx, b.ptr[partner])
        total += b.ptr[partner + 1] - b.ptr[partner]
    if total <= budget:
        return _COST_CLASSES, 0
    for cost in range(_COST_CLASSES):
        ballot.costs[cost] = 0
    for v in range(voters):
        voter = ballot.voters[v]
        degree = b.ptr[voter["partner"] + 1] - b.ptr[voter["partner"]]
        size = degree
        while size > 1:
            voter["cost"], size = voter["cost"] + 1, size >> 1
        ballot.costs[voter["cost"]] += degree
    cost, left = 0, budget
    while ballot.costs[cost] <= left:
        cost, left = cost + 1, left - ballot.costs[cost]
    return cost, left


@inner
def count_votes(
    ballot: Ballot, voters: int, pinned: int, placed: bool, b: Side, weights: EdgeWeights, chance: int
) -> int:
    """Add the voters' candidates to the `pinned` ones already nominated, and return how many there are.

    `chance` is any random number. Pinned candidates always get every vote. A vertex that is `placed`
    and has few voters looks less far: the leaves of a hub are all alike.
    """
    budget = min(ballot.budget, ballot.per_voter * voters * voters) if placed else ballot.budget
    limit, left = _affordable_class(ballot, voters, budget, b)
    count, late = pinned, 0
    for v in range(voters):
        voter = ballot.voters[v]
        first, stop = b.ptr[voter["partner"]], b.ptr[voter["partner"] + 1]
        if voter["cost"] > limit or (voter["cost"] == limit and stop - first > left):
            ballot.voters[late], late = voter, late + 1
            continue
        left -= (stop - first) * (voter["cost"] == limit)
        for edge in range(first, stop):
            position, count = nominate(ballot, count, b.idx[edge])
            _vote(ballot, position, v, b, weights, edge)
    if late == voters and late:
        count = _sample_hub(ballot, late, count, budget, b, chance)
    if late:
        _ask_late_voters(ballot, late, pinned, count, b, weights)
    return count


@inner
def _sample_hub(ballot: Ballot, late: int, count: int, budget: int, b: Side, chance: int) -> int:
    first, degree = 0, len(b.idx) + 1
    for v in range(late):
        partner = ballot.voters[v]["partner"]
        if b.ptr[partner + 1] - b.ptr[partner] < degree:
            first, degree = b.ptr[partner], b.ptr[partner + 1] - b.ptr[partner]
    for step in range(min(degree, budget)):
        _, count = nominate(ballot, count, b.idx[first + (chance + step) % degree])
    return count


@inner
def _ask_late_voters(
    ballot: Ballot, late: int, pinned: int, count: int, b: Side, weights: EdgeWeights
) -> None:
    top = np.float32(0)
    for position in range(count):
        top = max(top, ballot.candidates[position]["total"])
    # Raise the bar until few enough pass. Of those tied with the leader, the first ones are asked.
    room, gap = max(8, ballot.budget // late), HOPELESS
    for _ in range(5):
        passing = 0
        for position in range(count):
            passing += ballot.candidates[position]["total"] >= top - gap
        if passing <= room:
            break
        gap /= 2
    for position in range(count):
        candidate = ballot.candidates[position]
        if position >= pinned:
            if room == 0 or candidate["total"] < top - gap:
                continue
            room -= 1
        for v in range(late):
            edge = find_edge(b.ptr, b.idx, ballot.voters[v]["partner"], candidate["vertex"])
            if edge >= 0:
                _vote(ballot, position, v, b, weights, edge)
