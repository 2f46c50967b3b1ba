"""One visit of the few-candidates form: a vertex hears its neighbours and fills its slots again.

A slot holds the odds that its vertex sends to a candidate: the pair's likelihood ratio over that of the
vertex's other options. A candidate's claim is the sum of its odds, and a belief is odds / (1 + claim).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.affinity import Affinity, alike
from graphmatch.model.channels import Side
from graphmatch.model.noise import EdgeWeights
from graphmatch.model.votes import Ballot, clear, count_votes, enrol, nominate
from graphmatch.native.kernels import f32, inner, kernel
from graphmatch.native.simd import prefetch
from graphmatch.search.signatures import Prior

WIDTH = 4  # slots fill one cache line
SLOT = np.dtype([("partner", "i4"), ("odds", "f4"), ("source", "i4"), ("odds_without_source", "f4")])
UNCHANGED = -2
# Log odds beyond this grow only as their log, so that a claim keeps the precision of its smaller terms.
SATURATION = 20.0
# A belief below this casts no vote.
FAINT = 0.02
# Candidates this far behind in votes are not scored.
WINDOW = 10.0
# A signature can tell against a pair by this much at most: on real graphs its tails are not Gaussian.
SIGNATURE_VETO = 8.0


class Rules(NamedTuple):
    weights: EdgeWeights
    first_edge: float
    beta: float
    cavity: float
    signature_weight: float
    log_odds: float
    hold: bool  # keep the first guesses alive, until their neighbours can vouch for them
    hurry: bool  # the matching is growing fast: wait for two firm votes rather than weigh signatures


class State(NamedTuple):
    slots: Array
    guesses: Array  # per vertex: candidates that are always scored; the first is the one held
    held: Array  # the log odds at which it is held
    claim: Array
    taken: Array  # log(1 + claim)
    mass_a: Array
    mass_b: Array
    spare_a: Array  # what a vote gains or loses because its voter is only partly placed
    spare_b: Array
    load_a: Array  # the log likelihood of a vertex that conserves no edge
    load_b: Array
    best: Array
    belief: Array
    told: Array  # `best` and `belief` when the neighbours last heard of them
    told_belief: Array
    awake: Array
    settled: Array


@inner
def _fetch_ahead(soon: int, later: int, a: Side, b: Side, state: State) -> None:
    """Every step of a visit is a cache miss that needs the one before, so the next two visits begin now."""
    for edge in range(a.ptr[later], min(a.ptr[later + 1], a.ptr[later] + 24)):
        prefetch(state.slots, a.idx[edge] * WIDTH)
    for edge in range(a.ptr[soon], min(a.ptr[soon + 1], a.ptr[soon] + 24)):
        partner = state.slots[a.idx[edge], 0]["partner"]
        if partner >= 0:
            prefetch(state.claim, partner)
            prefetch(state.spare_a, a.idx[edge])
            prefetch(state.spare_b, partner)
            prefetch(b.ptr, partner)


@inner
def _enrol_neighbours(i: int, a: Side, state: State, rules: Rules, ballot: Ballot) -> tuple[int, float]:
    """The number of voters, and the share of i's neighbours that are placed."""
    voters, placed, faint = 0, 0.0, 0.3 if rules.hurry else FAINT
    for edge in range(a.ptr[i], a.ptr[i + 1]):
        j = a.idx[edge]
        for place in range(WIDTH):
            slot = state.slots[j, place]
            partner = slot["partner"]
            if partner < 0:
                break
            odds = slot["odds"]
            if odds < faint:
                continue
            rivals = 1 + max(state.claim[partner] - odds, 0.0)
            if slot["source"] == i and rules.cavity:
                odds = slot["odds_without_source"]
            belief = f32(odds / (odds + rivals))
            if belief >= faint:
                placed += belief
                strength = np.log(belief) + state.spare_a[j] + state.spare_b[partner] - a.hub[i]
                voters = enrol(ballot, voters, a, edge, partner, strength, 2 * int(belief < 0.5))
    return voters, placed / max(a.ptr[i + 1] - a.ptr[i], 1)


@inner
def _taken_by_others(state: State, i: int, k: int) -> float:
    for place in range(WIDTH):
        if state.slots[i, place]["partner"] == k:
            return float(np.log(f32(1 + max(state.claim[k] - state.slots[i, place]["odds"], 0.0))))
    return float(state.taken[k])


@kernel
def revisit(
    active: Array,
    fresh: Array,
    a: Side,
    b: Side,
    state: State,
    affinity: Affinity,
    prior: Prior,
    rules: Rules,
    ballot: Ballot,
    chance: int,
) -> None:
    candidates, columns = ballot.candidates, prior.left.shape[1]
    window = WINDOW / 2 if rules.hurry else WINDOW
    leaders, shortlist = np.empty(WIDTH + 1, np.int32), np.empty(len(candidates), np.int32)
    for turn in range(len(active)):
        i = active[turn]
        _fetch_ahead(
            active[min(turn + 1, len(active) - 1)], active[min(turn + 2, len(active) - 1)], a, b, state
        )
        voters, placed = _enrol_neighbours(i, a, state, rules, ballot)
        if rules.hurry and voters < 2:
            fresh[turn, 0]["partner"] = UNCHANGED
            continue
        pinned = 0
        for place in range(state.guesses.shape[1] + 1):
            guess = state.guesses[i, place] if place < state.guesses.shape[1] else state.best[i]
            if guess >= 0:
                _, pinned = nominate(ballot, pinned, guess)
        count = count_votes(
            ballot, voters, pinned, state.best[i] >= 0, b, rules.weights, (chance + i) * 40503
        )
        clear(ballot, count)

        most, listed = f32(0), 0
        for position in range(count):
            most = max(most, candidates[position]["total"])
        if rules.hurry and most < 1.2 * rules.first_edge:
            fresh[turn, 0]["partner"] = UNCHANGED
            continue
        for position in range(count):
            if position < pinned or candidates[position]["total"] > most - window:
                k, shortlist[listed], listed = candidates[position]["vertex"], position, listed + 1
                for column in range(0, columns + 15, 16):
                    prefetch(prior.right, np.int64(k) * columns + column)
                prefetch(prior.own_b, k)
                prefetch(state.load_b, k)
                prefetch(state.taken, k)

        # The more neighbours are placed, the more their votes repeat what the signature says.
        trust = rules.signature_weight * (1 - 0.8 * placed)
        top, kept = 0.0, 0
        for entry in range(listed):
            candidate = candidates[shortlist[entry]]
            k, likeness = candidate["vertex"], f32(0)
            for column in range(columns):
                likeness += prior.left[i, column] * prior.gain[column] * prior.right[k, column]
            score = rules.log_odds + max(
                trust * (likeness + prior.own_a[i] + prior.own_b[k]), -SIGNATURE_VETO
            )
            score += rules.beta * (candidate["total"] + state.load_a[i] + state.load_b[k]) + alike(
                affinity, i, k
            )
            score += (1 - rules.beta) * min(
                candidate["total"], rules.first_edge
            )  # the first edge counts in full
            if rules.hold and k == state.guesses[i, 0] and score < state.held[i]:
                score, candidate["best_source"] = state.held[i], -1
            candidate["last"] = _taken_by_others(state, i, k)
            candidate["score"] = score - candidate["last"]
            top = max(top, candidate["score"])
            place, kept = kept, min(kept + 1, WIDTH)
            while place and candidates[leaders[place - 1]]["score"] < candidate["score"]:
                leaders[place], place = leaders[place - 1], place - 1
            leaders[place] = shortlist[entry]

        others = np.exp(-top)  # having none of these partners, and then all but the leader
        for entry in range(listed):
            behind = candidates[shortlist[entry]]["score"] - top
            if shortlist[entry] != leaders[0] and behind > -25:
                others += np.exp(f32(behind))
        for place in range(WIDTH):
            slot = fresh[turn, place]
            slot["partner"], slot["source"], slot["odds"], slot["odds_without_source"] = -1, -1, 0, 0
            if place >= kept or candidates[leaders[place]]["score"] < top - 7:
                continue
            candidate = candidates[leaders[place]]
            rest = others
            if place:
                rest += np.exp(candidates[leaders[0]]["score"] - top) - np.exp(candidate["score"] - top)
            log_odds = candidate["score"] + candidate["last"] - top - np.log(rest + 1e-300)
            echo = candidate["best"] * (rules.beta if candidate["total"] > candidate["best"] + 1 else 1.0)
            slot["partner"], slot["source"] = candidate["vertex"], candidate["best_source"]
            slot["odds"], slot["odds_without_source"] = (
                _saturated(log_odds),
                _saturated(log_odds - rules.cavity * echo),
            )
            if (
                place == 0
                and log_odds - candidate["last"] > (1.0 if rules.hurry else 2.5) * rules.first_edge
                and (placed > 0.3 or rules.hurry)
            ):
                state.settled[i] = True


@inner
def _saturated(log_odds: float) -> float:
    return float(np.exp(min(log_odds, SATURATION)) * (1 + max(log_odds - SATURATION, 0.0)) ** 2)
