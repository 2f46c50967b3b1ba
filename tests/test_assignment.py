"""Rounding, against sorting and against trying every permutation."""

from itertools import permutations

import numpy as np
import pytest

from graphmatch.assignment import complete, exact, greedy, greedy_pairs


def by_sorting(pairs, n_a):
    partner = [-1] * n_a
    for _, i, k in sorted(pairs, key=lambda pair: -pair[0]):
        if partner[i] < 0 and k not in partner:
            partner[i] = k
    return partner


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_greedy_is_the_sorted_order_with_ties_and_infinities(dtype):
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = np.append(rng.normal(size=rng.integers(1, 30)), [-np.inf, 0.0, -0.0]).astype(dtype)
        scores = rng.choice(values, rng.integers(0, 14, 2))
        pairs = [(score, i, k) for (i, k), score in np.ndenumerate(scores)]
        assert greedy(scores).tolist() == by_sorting(pairs, len(scores))
        some = [pairs[p] for p in rng.permutation(len(pairs))[: len(pairs) // 2]]
        listed, rows, columns = np.array(some, dtype).reshape(-1, 3).T
        assert greedy_pairs(rows, columns, listed, *scores.shape).tolist() == by_sorting(some, len(scores))


def test_exact_has_the_largest_total():
    scores = np.random.default_rng(1).normal(size=(4, 6))
    best = max(permutations(range(6), 4), key=lambda p: scores[range(4), p].sum())
    assert exact(scores).tolist() == list(best)
    assert exact(scores.T)[list(best)].tolist() == [0, 1, 2, 3]


def test_complete_fills_the_smaller_side():
    assert complete(np.array([-1, 0, -1, -1]), 3).tolist() == [1, 0, 2, -1]
    assert complete(np.array([-1, 0]), 4).tolist() == [1, 0]
