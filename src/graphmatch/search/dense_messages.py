"""Belief propagation over every pair of vertices.

Matrices are stored as panels of 32 columns, so that summing a vertex's neighbours reads a cached panel.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.model.channels import Channels, Side
from graphmatch.model.noise import Noise
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import LANES, aligned, exp, load, log, padded, repeat, store, transpose_half
from graphmatch.search.sinkhorn import BLOCK_ENTRIES, Balance

# Column prices carry over between sweeps, so a few rounds keep them balanced.
BALANCE_ROUNDS = 3


class Wiring(NamedTuple):
    """One graph's edges, for factors that are stored in a row per vertex and kind."""

    ptr: Array  # vertex -> the factor rows of its neighbours
    idx: Array
    back_ptr: Array  # factor row -> the vertices that hear it
    back_idx: Array
    reverse: Array


def buffer_bytes(n_a: int, n_b: int, n_kinds: int) -> int:
    return 4 * padded(n_a) * padded(n_b) * (4 + 2 * n_kinds)


class AllPairs:
    """`ratio` holds the damped beliefs."""

    def __init__(self, channels: Channels) -> None:
        a, b, kinds = channels.a, channels.b, channels.n_kinds
        self.channels = channels
        self.rows, self.columns = padded(a.n), padded(b.n)
        self.wiring_a, self.wiring_b = _wiring(a, kinds), _wiring(b, kinds)
        self.base, self.ratio, self.scores = (
            aligned((self.columns // LANES, self.rows, LANES)) for _ in range(3)
        )
        self.heard_a = aligned((self.columns // LANES, self.rows * kinds, LANES))
        self.heard_b = aligned((self.rows // LANES, self.columns * kinds, LANES))
        self.balance = Balance(a.n, b.n, 1, self.rows)
        self.share_a, self.share_b = _edge_shares(a), _edge_shares(b)
        self.row_mass, self.column_mass = np.zeros(self.rows, np.float32), np.zeros(self.columns, np.float32)

    def set_prior(self, prior: Array) -> None:
        """From a padded row-major matrix of log likelihood ratios."""
        self.base[:] = prior.reshape(self.rows, -1, LANES).transpose(1, 0, 2)

    def start(self, log_odds: float) -> None:
        self.scores[:] = self.base
        self._believe(log_odds, 0.0, 3 * BALANCE_ROUNDS)

    def sweep(self, noise: Noise, beta: float, cavity: float, damping: float, log_odds: float) -> None:
        a, b, kinds = self.wiring_a, self.wiring_b, self.channels.n_kinds
        # By chance, a vertex's partner is at the end of an edge as often as its expected degree says.
        chance_b = (self.share_a @ self.ratio).ravel()
        chance_a = (self.ratio @ self.share_b.reshape(-1, LANES, 1)).sum(0).ravel()
        to_b = (
            *_rates(a, noise.survival_b, noise.lift),
            self.column_mass,
            self.column_mass / (chance_b + 1e-20),
        )
        to_a = (*_rates(b, noise.survival_a, noise.lift.T), self.row_mass, self.row_mass / (chance_a + 1e-20))
        by_columns = self.columns // LANES, max(1, BLOCK_ENTRIES // (self.rows * LANES * kinds))
        by_rows = self.rows // LANES, max(1, BLOCK_ENTRIES // (self.columns * LANES * kinds))
        in_blocks(_vouch, *by_columns, a, self.ratio, False, self.heard_a, *to_b, cavity)
        in_blocks(_vouch, *by_rows, b, self.ratio, True, self.heard_b, *to_a, cavity)
        in_blocks(_exchange, *by_columns, self.heard_a, self.heard_b, kinds)
        in_blocks(_listen_across, *by_rows, b, self.heard_b, self.scores)
        in_blocks(_listen, *by_columns, a, self.heard_a, self.base, beta, self.scores)
        self._believe(log_odds, damping, BALANCE_ROUNDS)

    def _believe(self, log_odds: float, damping: float, rounds: int) -> None:
        balance = self.balance
        balance.run(self.scores, log_odds, rounds)
        row_scale = balance.row_scale * np.float32(1 - damping)
        blocks = self.columns // LANES, max(1, BLOCK_ENTRIES // (self.rows * LANES))
        in_blocks(_blend, *blocks, self.scores, row_scale, balance.column_scale, damping, self.ratio)
        for mass, new in ((self.row_mass, balance.row_mass), (self.column_mass, balance.column_mass)):
            mass[: len(new)] += (1 - damping) * (new - mass[: len(new)])

    def beliefs(self) -> Array:
        """The last sweep's beliefs, row-major."""
        beliefs = self.scores.transpose(1, 0, 2).reshape(self.rows, -1) * self.balance.column_scale
        beliefs *= self.balance.row_scale[:, None]
        return np.asarray(beliefs[: self.channels.a.n, : self.channels.b.n])


def _wiring(side: Side, kinds: int) -> Wiring:
    reverse = side.reverse[:kinds] if kinds > 1 else np.arange(1)
    if kinds == 1:
        return Wiring(side.ptr, side.idx, side.ptr, side.idx, reverse)
    idx = side.idx * np.int32(kinds) + side.kind
    back = sp.csr_array((side.kind, idx, side.ptr), shape=(side.n, side.n * kinds)).tocsc()
    return Wiring(side.ptr, idx, back.indptr.astype(np.int32), back.indices.astype(np.int32), reverse)


def _edge_shares(side: Side) -> Array:
    shares = np.zeros(padded(side.n), np.float32)
    shares[: side.n] = np.maximum(side.degree, 1) / max(len(side.idx), 1)
    return shares


def _rates(wiring: Wiring, survival: Array, lift: Array) -> tuple[Array, Array, Array]:
    """By the other graph's kinds: survival, lift, and each vertex's s over the support it has by chance."""
    lift = lift[wiring.reverse]
    chance = np.diff(wiring.back_ptr).reshape(-1, len(survival)) @ lift
    scale = survival / np.maximum(chance, 1e-9)
    return survival.astype(np.float32), np.ascontiguousarray(lift, np.float32), scale.astype(np.float32)


@inner
def _sum_rows(panel: Array, first: int, ptr: Array, idx: Array, row: int) -> Array:
    """The sum of the listed rows of the panel that starts at `first`."""
    total = repeat(0.0)
    for edge in range(np.uint32(ptr[row]), np.uint32(ptr[row + 1])):
        total = total + load(panel, first + np.int64(idx[edge]) * LANES)
    return total  # type: ignore[no-any-return]


@inner
def _transpose(source: Array, start: int, step: int, target: Array, to: int, stride: int) -> None:
    half = LANES // 2
    for quarter in range(4):
        down, across = quarter // 2 * half, quarter % 2 * half
        transpose_half(
            source, start + down * step + across, step, target, to + across * stride + down, stride
        )


@kernel
def _vouch(
    start: int,
    stop: int,
    wiring: Wiring,
    ratio: Array,
    turned: bool,
    heard: Array,
    survival: Array,
    lift: Array,
    scale: Array,
    mass: Array,
    surprise: Array,
    cavity: float,
) -> None:
    """Replace what each vertex heard by log(1 - s + s r), where r is the belief that a neighbour of it is
    the column's partner, over chance. Dividing by what it heard takes out the pair's own echo."""
    kinds, rows = len(survival), heard.shape[1] // len(survival)
    tile = np.empty((1, rows if turned else 0, LANES), np.float32)
    factors = np.empty((kinds, LANES), np.float32)
    for panel in range(start, stop):
        source, first = (tile, 0) if turned else (ratio, panel * rows * LANES)
        if turned:
            for block in range(rows // LANES):
                at = (block * ratio.shape[1] + panel * LANES) * LANES
                _transpose(ratio, at, LANES, tile, block * LANES * LANES, LANES)
        present, over_chance = load(mass, panel * LANES), load(surprise, panel * LANES)
        for i in range(len(wiring.ptr) - 1):
            at = (panel * rows + i) * kinds * LANES
            for other in range(kinds):
                store(factors, other * LANES, repeat(0.0))
            for kind in range(kinds):
                row = i * kinds + kind
                if wiring.back_ptr[row] < wiring.back_ptr[row + 1]:
                    support = _sum_rows(source, first, wiring.back_ptr, wiring.back_idx, row)
                    support = support * exp(load(heard, at + kind * LANES) * -cavity)
                    for other in range(kinds):
                        store(
                            factors, other * LANES, load(factors, other * LANES) + support * lift[kind, other]
                        )
            for other in range(kinds):
                vouched = load(factors, other * LANES) * over_chance * scale[i, other]
                store(heard, at + other * LANES, log(1.0 - present * survival[other] + vouched))


@kernel
def _exchange(start: int, stop: int, heard_a: Array, heard_b: Array, kinds: int) -> None:
    """Swap the two graphs' factors, transposing each."""
    spare, step = np.empty((LANES, LANES), np.float32), kinds * LANES
    for panel in range(start, stop):
        for block in range(len(heard_b)):
            for kind in range(kinds):
                in_a = (panel * heard_a.shape[1] + block * step + kind) * LANES
                in_b = (block * heard_b.shape[1] + panel * step + kind) * LANES
                _transpose(heard_a, in_a, step, spare, 0, LANES)
                _transpose(heard_b, in_b, step, heard_a, in_a, step)
                for row in range(LANES):
                    store(heard_b, in_b + row * step, load(spare, row * LANES))


@kernel
def _listen_across(start: int, stop: int, wiring: Wiring, heard: Array, scores: Array) -> None:
    """Set scores to the sum of the factors of each column's neighbours."""
    spare = np.zeros((LANES, LANES), np.float32)
    for panel in range(start, stop):
        first = panel * heard.shape[1] * LANES
        for block in range(len(scores)):
            for k in range(block * LANES, min((block + 1) * LANES, len(wiring.ptr) - 1)):
                store(spare, k % LANES * LANES, _sum_rows(heard, first, wiring.ptr, wiring.idx, k))
            _transpose(spare, 0, LANES, scores, (block * scores.shape[1] + panel * LANES) * LANES, LANES)


@kernel
def _listen(
    start: int, stop: int, wiring: Wiring, heard: Array, base: Array, beta: float, scores: Array
) -> None:
    """Add the factors of each row's neighbours, temper the sum, and add the prior."""
    for panel in range(start, stop):
        first = panel * heard.shape[1] * LANES
        for i in range(len(wiring.ptr) - 1):
            at = (panel * scores.shape[1] + i) * LANES
            both = load(scores, at) + _sum_rows(heard, first, wiring.ptr, wiring.idx, i)
            store(scores, at, load(base, at) + both * beta)


@kernel
def _blend(
    start: int, stop: int, weights: Array, row_scale: Array, column_scale: Array, damping: float, ratio: Array
) -> None:
    for panel in range(start, stop):
        across = load(column_scale, panel * LANES)
        for i in range(len(row_scale)):
            at = (panel * len(row_scale) + i) * LANES
            # The small constant keeps a fading belief from becoming denormal.
            store(ratio, at, load(ratio, at) * damping + 1e-20 + load(weights, at) * across * row_scale[i])
