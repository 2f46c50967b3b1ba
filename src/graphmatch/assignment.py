"""From scores to a one-to-one map. Higher is better; results are int32 positions in b, or -1."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.native.kernels import inner, kernel


def greedy(scores: Array) -> Array:
    """Take the best remaining pair until one side runs out. Ties go to the lower row, then column.

    >>> greedy(np.array([[9, 8], [8, 0]])).tolist()
    [0, 1]
    """
    scores = np.require(scores, np.float32 if scores.dtype == np.float32 else np.float64, ["C", "W"])
    partner = np.full(len(scores), -1, np.int32)
    if scores.size:
        n_a, n_b = scores.shape
        best = np.concatenate([scores.argmax(axis=1) + n_a, np.zeros(n_b, np.int64)])
        state = np.zeros((3, n_a + n_b), np.int64)
        _greedy(scores, scores[0].copy(), best, state[0], state[1], state[2], partner)
    return partner


def exact(scores: Array) -> Array:
    """The matching of the smaller side with the largest total score.

    >>> exact(np.array([[9, 8], [8, 0]])).tolist()
    [1, 0]
    """
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(scores, maximize=True)
    partner = np.full(len(scores), -1, np.int32)
    partner[rows] = columns
    return partner


def greedy_pairs(rows: Array, columns: Array, scores: Array, n_a: int, n_b: int) -> Array:
    """`greedy` over a list of scored pairs; no other pair is made. Ties go to the earlier pair."""
    order = _best_first(np.asarray(scores))
    partner = np.full(n_a, -1, np.int32)
    rows, columns = (np.asarray(side, np.int32)[order] for side in (rows, columns))
    _take_in_order(rows, columns, partner, np.zeros(n_b, bool))
    return partner


def complete(indices: Array, n_b: int) -> Array:
    """`indices` with the unmatched vertices of both sides paired in order, as far as they go."""
    rows, columns = unmatched(indices, n_b)
    size = min(len(rows), len(columns))
    filled = np.array(indices, np.int32)
    filled[rows[:size]] = columns[:size]
    return filled


def unmatched(indices: Array, n_b: int) -> tuple[Array, Array]:
    """The positions in a, and in b, that have no partner."""
    return np.flatnonzero(indices < 0), np.flatnonzero(inverse(indices, n_b) < 0)


def _best_first(scores: Array) -> Array:
    if scores.dtype != np.float32:
        return np.argsort(-scores.astype(np.float64), kind="stable")
    # Sorting (score, position) packed in one integer is vectorised; a stable argsort is not.
    bits = (0 - scores).view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    return keys & 0xFFFFFFFF


@kernel
def _take_in_order(rows: Array, columns: Array, partner: Array, taken: Array) -> None:
    for pair in range(len(rows)):
        if partner[rows[pair]] < 0 and not taken[columns[pair]]:
            partner[rows[pair]] = columns[pair]
            taken[columns[pair]] = True


@kernel
def _greedy(
    scores: Array, top: Array, best: Array, taken: Array, following: Array, chain: Array, partner: Array
) -> None:
    """Follow best free partners until two choose each other: the sorted order takes that pair too.

    This is quadratic whatever the scores, and sorts nothing. Columns are numbered after the rows.
    """
    n_a, n_b = scores.shape
    best_row = best[n_a:]
    for i in range(1, n_a):
        for k in range(n_b):
            if scores[i, k] > top[k]:
                top[k] = scores[i, k]
                best_row[k] = i
    # Each side's free vertices form a list in `following`, from which scans unlink the taken ones.
    for v in range(n_a + n_b):
        following[v] = v + 1
    left = min(n_a, n_b)
    for start in range(n_a):
        chain[0] = start
        depth = 0 if taken[start] else 1
        while depth and left:
            v = chain[depth - 1]
            if taken[best[v]]:
                best[v] = _best_free(scores, v, taken, following)
            w = best[v]
            if depth > 1 and chain[depth - 2] == w:
                partner[min(v, w)] = max(v, w) - n_a
                taken[v] = taken[w] = 1
                depth -= 2
                left -= 1
            else:
                chain[depth] = w
                depth += 1


@inner
def _best_free(scores: Array, v: int, taken: Array, following: Array) -> int:
    n_a, n_b = scores.shape
    w, stop = (n_a, n_a + n_b) if v < n_a else (0, n_a)
    found, top, last = -1, scores[0, 0], w
    while w < stop:
        if taken[w]:
            following[last] = following[w]
        else:
            score = scores[v, w - n_a] if v < n_a else scores[w, v - n_a]
            if found < 0 or score > top:
                found, top = w, score
            last = w
        w = following[w]
    return found
