"""Belief propagation with a few candidates a vertex, revisiting only where something changed.

A slot holds the odds that its vertex sends to a candidate: the pair's likelihood ratio over that of the
vertex's other options. A candidate's claim is the sum of the odds it gets, and a belief is odds / (1 + claim).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.evidence.affinity import Affinity, alike
from graphmatch.evidence.channels import VERTEX_BLOCK, Channels, Side, neighbour_sums, reverse_kind_of
from graphmatch.evidence.noise import Noise
from graphmatch.evidence.votes import Ballot, clear, count_votes, enrol, make_ballot, nominate
from graphmatch.graph import Array
from graphmatch.kernels import inner, kernel
from graphmatch.lanes import aligned, prefetch
from graphmatch.runtime import in_blocks

WIDTH = 4  # slots fill one cache line
SLOT = np.dtype([("partner", "i4"), ("odds", "f4"), ("source", "i4"), ("odds_without_source", "f4")])
UNCHANGED = -2
# Log odds beyond this grow only as their log, so that a claim keeps the precision of its smaller terms.
SATURATION = 20.0
# A belief below this casts no vote.
FAINT = 0.02
# A smaller change in a belief wakes no neighbour.
NEWS = 0.1
# Candidates this far behind in votes are not scored.
WINDOW = 10.0
# A signature can tell against a pair by this much at most: on real graphs its tails are not Gaussian.
SIGNATURE_VETO = 8.0
# Edges of b that one visit walks.
VISIT_BUDGET = 2000
# A sweep of this many vertices goes in parts, so that later ones hear the earlier ones.
LARGE_SWEEP, PARTS = 20_000, 4
# Edges of a in one thread's block.
BLOCK_EDGES = 20_000


class Prior(NamedTuple):
    """The signatures' log likelihood ratio is (left[i] * gain) @ right[k] + own_a[i] + own_b[k]."""

    left: Array
    right: Array
    gain: Array
    own_a: Array
    own_b: Array


class Rules(NamedTuple):
    weights: Array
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


class FewCandidates:
    def __init__(self, channels: Channels, guesses: Array, held: Array, seeds: Array) -> None:
        n_a, n_b = channels.a.n, channels.b.n
        self.channels, self.free = channels, seeds < 0
        slots = aligned((n_a, WIDTH), SLOT)
        slots["partner"] = slots["source"] = -1
        first = np.where(self.free, np.where(held > -np.inf, guesses[:, 0], -1), seeds)
        slots["partner"][:, 0] = first
        slots["odds"][:, 0] = slots["odds_without_source"][:, 0] = np.exp(np.where(self.free, held, 35))

        def zeros(size: int, count: int) -> list[Array]:
            return [np.zeros(size, np.float32) for _ in range(count)]

        (mass_a, spare_a, load_a, belief, told_belief), (taken, mass_b, spare_b, load_b) = (
            zeros(n_a, 5),
            zeros(n_b, 4),
        )
        best, told = np.full((2, n_a), -1, np.int32)
        self.state = State(
            *(slots, guesses, held, np.zeros(n_b), taken, mass_a, mass_b, spare_a, spare_b, load_a, load_b),
            *(best, belief, told, told_belief, guesses[:, 0] >= 0, ~self.free),
        )
        self.most_voters = WIDTH * int(channels.a.degree.max())
        self.block = max(16, BLOCK_EDGES * n_a // max(len(channels.a.idx), n_a))
        self.visits = 0
        self._listen()

    def wake_all(self) -> None:
        self.state.awake[:] = True
        self.state.settled[:] = ~self.free

    def sweep(self, noise: Noise, affinity: Affinity, prior: Prior, rules: Rules) -> None:
        """Revisit the vertices that news has woken."""
        state, a, b = self.state, self.channels.a, self.channels.b
        sides = (a, state.mass_a, state.spare_a, state.load_a), (b, state.mass_b, state.spare_b, state.load_b)
        for (side, mass, spare, load), survival, loss in zip(
            sides, noise.mean_survival, noise.loss_weights, strict=True
        ):
            lost = np.log1p(mass * np.float32(-survival))
            np.subtract(np.float32(np.log1p(-survival)) - side.hub, lost, out=spare)
            load[:] = neighbour_sums(side, lost, loss / np.log1p(-survival)) + noise.gap_bonus(side, mass)
        parts = PARTS if np.count_nonzero(state.awake & ~state.settled) > LARGE_SWEEP else 1
        for part in range(parts):
            self._sweep_part(a.n * part // parts, a.n * (part + 1) // parts, affinity, prior, rules)

    def _sweep_part(self, first: int, last: int, affinity: Affinity, prior: Prior, rules: Rules) -> None:
        state, a, b = self.state, self.channels.a, self.channels.b
        active = (np.flatnonzero(state.awake[first:last] & ~state.settled[first:last]) + first).astype(
            np.int32
        )
        state.awake[first:last] = False
        fresh = np.empty((len(active), WIDTH), SLOT)

        def revisit(start: int, stop: int) -> None:
            ballot = make_ballot(b, self.most_voters, VISIT_BUDGET)
            _revisit(
                active[start:stop],
                fresh[start:stop],
                a,
                b,
                state,
                affinity,
                prior,
                rules,
                ballot,
                self.visits,
            )

        in_blocks(revisit, len(active), min(self.block, max(64, len(active) // 4)))
        changed = fresh["partner"][:, 0] != UNCHANGED
        state.slots.view("V64")[active[changed]] = fresh.view("V64")[changed]
        self.visits += len(active)
        self._listen()

    def _listen(self) -> None:
        _add_claims(self.state.slots, self.state.claim)
        in_blocks(
            _price, self.channels.b.n, 4 * VERTEX_BLOCK, self.state.claim, self.state.taken, self.state.mass_b
        )
        in_blocks(_tell, self.channels.a.n, VERTEX_BLOCK, self.channels.a, self.state)


@kernel
def _add_claims(slots: Array, claim: Array) -> None:
    for k in range(len(claim)):
        claim[k] = 0
    for i in range(len(slots)):
        for place in range(WIDTH):
            if slots[i, place]["partner"] < 0:
                break
            claim[slots[i, place]["partner"]] += slots[i, place]["odds"]


@kernel
def _price(start: int, stop: int, claim: Array, taken: Array, mass: Array) -> None:
    for k in range(start, stop):
        taken[k] = np.log(np.float32(1 + claim[k])) if claim[k] else 0
        mass[k] = claim[k] / (1 + claim[k])


@kernel
def _tell(start: int, stop: int, a: Side, state: State) -> None:
    """Work out the beliefs, and wake the neighbours of the vertices whose belief is news."""
    for i in range(start, stop):
        best, top, mass = -1, 0.0, 0.0
        for place in range(WIDTH):
            slot = state.slots[i, place]
            if slot["partner"] < 0:
                break
            belief = slot["odds"] / (1 + state.claim[slot["partner"]])
            mass += belief
            if belief > top:
                best, top = slot["partner"], belief
        state.best[i], state.belief[i], state.mass_a[i] = best, top, min(mass, 1.0)
        told = state.told_belief[i]
        if (abs(top - told) if best == state.told[i] else max(top, told)) > NEWS:
            if top < told - NEWS and top < 0.9:  # outbid
                state.awake[i], state.settled[i] = True, False
            state.told[i], state.told_belief[i] = best, top
            for edge in range(a.ptr[i], a.ptr[i + 1]):
                state.awake[a.idx[edge]] = True  # threads may write at once, but only ever this value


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
            belief = np.float32(odds / (odds + rivals))
            if belief >= faint:
                placed += belief
                strength = np.log(belief) + state.spare_a[j] + state.spare_b[partner] - a.hub[i]
                voters = enrol(
                    ballot,
                    voters,
                    j,
                    partner,
                    reverse_kind_of(a, edge),
                    strength,
                    2 * (belief < 0.5),
                    np.float32(1),
                )
    return voters, placed / max(a.ptr[i + 1] - a.ptr[i], 1)


@inner
def _taken_by_others(state: State, i: int, k: int) -> float:
    for place in range(WIDTH):
        if state.slots[i, place]["partner"] == k:
            return float(np.log(np.float32(1 + max(state.claim[k] - state.slots[i, place]["odds"], 0.0))))
    return float(state.taken[k])


@kernel
def _revisit(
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

        most, listed = np.float32(0), 0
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
            k, likeness = candidate["vertex"], np.float32(0)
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
                others += np.exp(np.float32(behind))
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
