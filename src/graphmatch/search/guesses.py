"""First guesses for the few-candidates form: the most unusual vertices, compared all against all."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.affinity import Affinity, hinted_pairs
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import in_blocks
from graphmatch.search.prior import Prior, square_sums

# An unusual vertex's partner is a little less unusual, so b offers this many times as many.
POOL_FACTOR = 4
# Scores in one block: they stay in cache between the product and the search for its maximum.
BLOCK_SCORES = 1 << 19


def choose_anchors(problem: Problem, prior: Prior, affinity: Affinity, count: int) -> tuple[Array, Array]:
    """Per vertex: the candidates to keep scoring, and the log odds at which to hold the first."""
    n_a, n_b = problem.shape
    count = min(count, (n_a + 1) // 2)
    rho = (np.sqrt(1 + 4 * prior.gain**2) - 1) / (2 * prior.gain)
    rows = _largest(square_sums(prior.left, rho**2), count)
    pool = _largest(square_sums(prior.right, rho**2), min(n_b, POOL_FACTOR * count * max(1, n_b // n_a)))
    left = np.column_stack([prior.left[rows] * prior.gain, prior.own_a[rows], np.ones(count, np.float32)])
    right = np.column_stack([prior.right[pool], np.ones(len(pool), np.float32), prior.own_b[pool]])
    if affinity.left.shape[1]:
        left, right = np.hstack([left, affinity.left[rows]]), np.hstack([right, affinity.right[pool]])
    best = _best_rows(left, right)
    scores = np.einsum("ij,ij->i", left, right[best])
    surest = _largest(scores, (count + 1) // 2)

    guesses = np.column_stack([np.full(n_a, -1, np.int32), problem.suggested])
    held = np.full(n_a, -np.inf, np.float32)
    guesses[rows[surest], 0], held[rows[surest]] = pool[best[surest]], 0
    if problem.hinted:
        named = np.flatnonzero(problem.suggested[:, 0] >= 0).astype(np.int32)
        log_odds = hinted_pairs(affinity, named, problem.suggested[named, 0]) - np.log(n_b)
        likely = named[log_odds > np.where(held[named] == 0, -1.5, -3)]
        guesses[likely, 0], held[likely] = problem.suggested[likely, 0], 0
    return guesses, held


def _best_rows(left: Array, right: Array) -> Array:
    """For each row of `left`, the row of `right` with the largest dot product."""
    tiles = [np.ascontiguousarray(right[start : start + 2048].T) for start in range(0, len(right), 2048)]

    def search(start: int, stop: int) -> Array:
        rows = np.arange(stop - start)
        top, best = np.full(len(rows), -np.inf, np.float32), np.zeros(len(rows), np.int64)
        for number, tile in enumerate(tiles):
            scores = left[start:stop] @ tile
            found = scores.argmax(1)
            better = scores[rows, found] > top
            top[better], best[better] = scores[rows, found][better], found[better] + number * 2048
        return best

    return np.concatenate(in_blocks(search, len(left), BLOCK_SCORES // 2048))


def _largest(values: Array, count: int) -> Array:
    return np.argpartition(values, -count)[-count:]
