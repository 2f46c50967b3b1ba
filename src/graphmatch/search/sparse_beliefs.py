"""Belief propagation with a few candidates a vertex, revisiting only where something changed."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.affinity import Affinity
from graphmatch.model.channels import VERTEX_BLOCK, Channels, Side, neighbour_sums
from graphmatch.model.noise import Noise
from graphmatch.model.votes import make_ballot
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import aligned
from graphmatch.search.signatures import Prior
from graphmatch.search.sparse_messages import SLOT, UNCHANGED, WIDTH, Rules, State, revisit

# A smaller change in a belief wakes no neighbour.
NEWS = 0.1
# Edges of b that one visit walks.
VISIT_BUDGET = 2000
# A sweep of this many vertices goes in parts, so that later ones hear the earlier ones.
LARGE_SWEEP, PARTS = 20_000, 4
# Edges of a in one thread's block.
BLOCK_EDGES = 20_000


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

        def visit_block(start: int, stop: int) -> None:
            ballot = make_ballot(b, self.most_voters, VISIT_BUDGET)
            revisit(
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

        in_blocks(visit_block, len(active), min(self.block, max(64, len(active) // 4)))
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
