"""Sinkhorn scaling: scores for all pairs become beliefs that add up to at most one, by row and by column."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import LANES, exp, largest, load, padded, repeat, store, total

# Matrix entries in one thread's block: enough to hide the hand-over.
BLOCK_ENTRIES = 1 << 18
# The score of a pair that cannot be.
IMPOSSIBLE = -1e9
CERTAIN = 1e3


class Balance:
    """Scales a padded matrix of scores again and again, starting each time from the last column prices.

    Lanes c of row i start at `(i * row_step + c * panel_step) * LANES`.
    """

    def __init__(self, n_a: int, n_b: int, row_step: int, panel_step: int) -> None:
        self.n_a, self.n_b, self.steps = n_a, n_b, (row_step, panel_step)
        self.block = max(LANES, BLOCK_ENTRIES // padded(n_b) // LANES * LANES)
        self.price = np.full(padded(n_b), IMPOSSIBLE, np.float32)
        self.price[:n_b] = 0
        self.row_scale = np.zeros(padded(n_a), np.float32)
        self.column_scale = np.ones(padded(n_b), np.float32)
        self.slack = np.zeros(n_a, np.float32)
        self.best = np.zeros(n_a, np.int32)
        self.best_belief = np.zeros(n_a, np.float32)

    def run(self, scores: Array, log_odds: float, rounds: int) -> None:
        """Overwrite `scores`, so that a belief is its entry times `row_scale` and `column_scale`.

        `log_odds` is the prior log odds of a pair against its two vertices having no partner.
        """
        flat, scale = scores.reshape(-1), self.column_scale
        scale[:] = 1
        alone = np.exp(np.maximum(self.price, -60))
        shape = (flat, *self.steps)
        in_blocks(_exponentiate, self.n_a, self.block, *shape, self.price, log_odds, self.slack, self.best)
        for step in range(rounds + 1):
            sums = in_blocks(_scale_rows, self.n_a, self.block, *shape, scale, self.slack, self.row_scale)
            self.column_mass = sum(sums[1:], sums[0])
            if step < rounds:
                np.divide(1, self.column_mass + alone, out=scale)
                scale[self.n_b :] = 0
        self.column_mass = np.minimum(self.column_mass * scale, 1)
        self.row_mass = 1 - self.slack * self.row_scale[: self.n_a]
        self.price[: self.n_b] += np.log(scale[: self.n_b])
        panel, lane = np.divmod(self.best, LANES)
        entries = (np.arange(self.n_a) * self.steps[0] + panel * self.steps[1]) * LANES + lane
        self.best_belief = flat[entries] * self.row_scale[: self.n_a] * scale[self.best]


def pin_seeds(scores: Array, seeds: Array) -> None:
    """In a row-major matrix, leave the seeds no other partner."""
    rows = np.flatnonzero(seeds >= 0)
    scores[rows], scores[:, seeds[rows]] = IMPOSSIBLE, IMPOSSIBLE
    scores[rows, seeds[rows]] = CERTAIN


@kernel
def _exponentiate(
    start: int,
    stop: int,
    scores: Array,
    row_step: int,
    panel_step: int,
    price: Array,
    log_odds: float,
    slack: Array,
    best: Array,
) -> None:
    panels = len(price) // LANES
    for i in range(start, stop):
        top, top_panel = np.float32(2 * IMPOSSIBLE), 0
        for panel in range(panels):
            value = largest(
                load(scores, (i * row_step + panel * panel_step) * LANES) + load(price, panel * LANES)
            )
            if value > top:
                top, top_panel = value, panel
        first, best[i] = (i * row_step + top_panel * panel_step) * LANES, 0
        for lane in range(LANES):
            if scores[first + lane] + price[top_panel * LANES + lane] == top:
                best[i] = top_panel * LANES + lane
        top = max(top, np.float32(-log_odds))
        slack[i] = np.exp(np.maximum(-log_odds - top, -40.0))
        for panel in range(panels):
            at = (i * row_step + panel * panel_step) * LANES
            store(scores, at, exp(load(scores, at) + load(price, panel * LANES) - top))


@kernel
def _scale_rows(
    start: int,
    stop: int,
    weights: Array,
    row_step: int,
    panel_step: int,
    column_scale: Array,
    slack: Array,
    row_scale: Array,
) -> Array:
    """Make these rows add up to one, and return what they then give each column."""
    columns, panels = np.zeros(len(column_scale), np.float32), len(column_scale) // LANES
    for i in range(start, stop):
        row = repeat(0.0)
        for panel in range(panels):
            at = (i * row_step + panel * panel_step) * LANES
            row = row + load(weights, at) * load(column_scale, panel * LANES)
        scale = np.float32(1) / (total(row) + slack[i])
        row_scale[i] = scale
        for panel in range(panels):
            at = (i * row_step + panel * panel_step) * LANES
            store(columns, panel * LANES, load(columns, panel * LANES) + load(weights, at) * scale)
    return columns
