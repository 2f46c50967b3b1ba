"""Clean-up, intersection and seeded matching, step by step against the dense matrix A Π B."""

import tracemalloc

import numpy as np
import pytest

from graphmatch import methods, models
from graphmatch.assignment import complete, exact, greedy
from graphmatch.methods.common_neighbors import CommonNeighbors
from graphmatch.methods.neighbor_scan import NeighborScan

RNG = np.random.default_rng(0)


def damaged(truth, share_right, seed=0):
    rng = np.random.default_rng(seed)
    indices, wrong = truth.astype(np.int32), rng.permutation(len(truth))[int(share_right * len(truth)) :]
    indices[wrong] = indices[rng.permutation(wrong)]
    return indices


def no_seeds(graph):
    return np.full(graph.n_vertices, -1, np.int32)


def product(a, b, indices):
    pi = np.zeros((a.n_vertices, b.n_vertices))
    pi[indices >= 0, indices[indices >= 0]] = 1
    return a.layers[0].toarray() @ pi @ b.layers[0].toarray(), pi


def small_case(seed, degree):
    a, b, truth = models.erdos_renyi(70, degree, 0.9, seed, keep=0.9)
    return a, b, damaged(truth, 0.5, seed)


@pytest.mark.parametrize("seed", range(10))
def test_scanning_gives_algorithm_6_without_the_matrix(seed):
    a, b, start = small_case(seed, degree=2 + seed)
    counts, pi = product(a, b, start)
    expected = greedy(counts + pi / 2)
    expected[counts[np.arange(len(counts)), expected] == 0] = -1
    np.testing.assert_array_equal(NeighborScan(a, b).greedy(start, no_seeds(a)), expected)


@pytest.mark.parametrize("degree", [4, 20])
def test_one_exact_step_maximises_equation_164(degree):
    a, b, start = small_case(1, degree)
    counts, rows = product(a, b, start)[0], np.arange(a.n_vertices)
    found = methods.CleanUp(iterations=1, rounding="exact").improve(a, b, start, no_seeds(a), RNG)
    assert counts[rows, found].sum() == counts[rows, exact(counts)].sum()


def test_one_greedy_step_on_dense_graphs():
    a, b, start = small_case(2, degree=20)
    counts, pi = product(a, b, start)
    found = methods.CleanUp(iterations=1).improve(a, b, start, no_seeds(a), RNG)
    np.testing.assert_array_equal(found, greedy(counts + pi / 2))


@pytest.mark.parametrize("threshold", [2, 3, 4])
def test_one_round_of_the_literal_intersection_rule(threshold):
    a, b, start = small_case(threshold, degree=2 * threshold - 1)
    large = product(a, b, start)[0] >= threshold
    alone = large & (large.sum(axis=0) == 1) & (large.sum(axis=1, keepdims=True) == 1)
    assert alone.any()
    expected = complete(np.where(alone.any(axis=1), alone.argmax(axis=1), -1), b.n_vertices)
    rule = methods.Intersection(rounds=1, threshold=threshold, rounding="threshold")
    np.testing.assert_array_equal(rule.improve(a, b, start, no_seeds(a), RNG), expected)


@pytest.mark.parametrize("degree", [4, 20])
def test_counts_among_seeds(degree):
    a, b, seeds = small_case(3, degree)
    seeds[20:] = -1
    rows, columns = np.arange(20, a.n_vertices), np.setdiff1d(np.arange(b.n_vertices), seeds)
    found = CommonNeighbors(a, b, real=False).counts(seeds, rows, columns)
    assert abs(found - product(a, b, seeds)[0][np.ix_(rows, columns)]).max() == 0


def test_s_is_estimated_from_matched_pairs():
    a, b, truth = models.erdos_renyi(400, 30, 0.7, 0)
    assert CommonNeighbors(a, b, real=False).survival(truth) == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(
    "how", [methods.CleanUp(), methods.CleanUp(rounding="exact"), methods.Intersection()]
)
def test_a_mostly_wrong_matching_is_repaired(how):
    a, b, truth = models.erdos_renyi(600, 14, 0.9, 4)
    assert np.mean(how.improve(a, b, damaged(truth, 0.2), no_seeds(a), RNG) == truth) > 0.99


@pytest.mark.parametrize("how", [methods.CleanUp(), methods.Intersection()])
def test_seeds_overrule_the_matching_to_refine(how):
    a, b, truth = models.erdos_renyi(200, 10, 0.95, 5)
    seeds = no_seeds(a)
    seeds[0] = truth[1]
    found = how.improve(a, b, truth, seeds, RNG)
    assert found[0] == truth[1]
    assert sorted(found) == list(range(200))
    assert np.mean(found == truth) > 0.97


def test_clean_up_of_sparse_graphs_takes_linear_memory():
    a, b, truth = models.erdos_renyi(8000, 12, 0.95, 6)
    start = damaged(truth, 0.3)
    methods.CleanUp(iterations=1).improve(a, b, start, no_seeds(a), RNG)  # compiling is not counted
    tracemalloc.start()
    found = methods.CleanUp().improve(a, b, start, no_seeds(a), RNG)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean(found == truth) > 0.99
    assert peak < 8000**2 / 8
