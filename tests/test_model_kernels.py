"""The sources' kernels and fits, beside slow twins that are written from the formulas."""

import numba
import numpy as np
import pytest
import scipy.sparse as sp
from pairs import noisy_matrices, problem_of
from scipy.spatial.distance import cdist

import graphmatch
from graphmatch.certainty.orphans import _runners_up
from graphmatch.hints import Features, Hints
from graphmatch.model import top_k
from graphmatch.model.affinity import all_hinted
from graphmatch.model.channels import FINEST, closeness
from graphmatch.model.curves import fit_curve
from graphmatch.model.problem import Problem


@pytest.mark.parametrize(("rows", "columns", "k"), [(300, 2500, 5), (7, 31, 3), (4, 2, 2)])
def test_top_k_equals_sorting(rows, columns, k):
    rng = np.random.default_rng(0)
    left, right = (rng.integers(-50, 50, (n, 6)).astype(np.float32) for n in (rows, columns))
    best, scores = top_k.top_k(left, right, k)
    assert np.array_equal(scores, -np.sort(-left @ right.T)[:, :k])
    assert np.array_equal(scores, np.take_along_axis(left @ right.T, best, 1))


def test_the_index_finds_near_neighbours(monkeypatch):
    monkeypatch.setattr(top_k, "PAIRS_COMPARED", 1)
    x, y = np.random.default_rng(0).normal(size=(2, 3000, 3)).astype(np.float32)
    found = top_k.nearest(x, y, np.zeros(3000, np.float32), 2)[:, 0]
    assert np.mean(found == cdist(x, y).argmin(1)) > 0.98


@pytest.mark.parametrize("shift", [0, 2])
def test_a_curve_recovers_the_likelihood_ratio(shift):
    rng, scores = np.random.default_rng(0), np.linspace(0.5, 3, 6)
    curve = fit_curve(rng.normal(size=200_000), rng.normal(shift, 1, 5000), 1000)
    assert np.interp(scores, *curve) == pytest.approx(shift * scores - shift**2 / 2, abs=0.4)


def test_a_pairs_ratio_is_the_sum_of_its_sources():
    rng, n = np.random.default_rng(0), 40
    a, b = map(graphmatch.as_graph, noisy_matrices(n, 5, 0.9, 0))
    features = tuple(
        Features(rng.normal(size=(n, 3)), rng.integers(3, size=(n, 1), dtype=np.int32)) for _ in "ab"
    )
    scores = sp.csr_array(rng.random((n, n)) * (rng.random((n, n)) < 0.1))
    problem = Problem.prepare(a, b, Hints(np.full(n, -1, np.int32), scores, features))
    fit, placed = problem.assumed, problem.assumed.placed
    near = placed.own_a[:, None] + placed.own_b - cdist(placed.a, placed.b, "sqeuclidean") / 2
    mine, theirs = fit.codes_a[:, [1]], fit.codes_b[:, 1]
    expected = np.interp(near, *fit.by_place) + np.where(
        mine == theirs, fit.same_code[mine], fit.other_code[1]
    )
    expected += fit.by_level[problem.sources.similarity.levels.toarray()]
    np.testing.assert_allclose(all_hinted(fit), expected, atol=1e-3)


@numba.njit
def close(places, first, second):
    return closeness(places[first], places[second])


def test_closeness_counts_the_halvings_of_the_edges_as_close():
    a, b = noisy_matrices(60, 5, 0.9, 0, weighted=True)
    side, everything = problem_of(a, b).channels.a, np.concatenate([a.data, b.data])
    for first, second in np.random.default_rng(0).integers(a.nnz, size=(200, 2)):
        low, high = sorted(a.data[[first, second]])
        between = np.sum((low <= everything) & (everything < high))
        assert close(side.place, first, second) == FINEST - int(np.log2(max(2 * between, 2)))


def test_a_runner_up_is_the_other_vertex_with_the_most_neighbours_in_common():
    a, b = noisy_matrices(80, 8, 0.8, 0)
    channels, rows, found = problem_of(a, b).channels, np.arange(80), np.empty(80)
    degrees = [np.asarray(m.sum(1), np.float32) for m in (a, b)]
    _runners_up(0, 80, rows, channels.a, channels.b, rows.astype(np.int32), *degrees, found)
    dice = 2 * (a @ b).toarray() / np.maximum(degrees[0][:, None] + degrees[1], 1)
    np.testing.assert_allclose(found, (dice * (1 - np.eye(80))).max(1), 1e-5)
