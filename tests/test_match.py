"""What holds for every call of `match`, and for the random pairs and scores."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from pairs import clustered, noisy_matrices, one_to_one

from graphmatch import InputError, Matching, as_graph, match, metrics, models


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6))
def test_any_small_input_gives_a_valid_result(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 30, 2)

    def matrix(n):
        values = [np.ones((n, n)), rng.standard_normal((n, n)), rng.integers(1, 4, (n, n))][rng.integers(3)]
        values = values * (rng.random((n, n)) < rng.choice([0, 0.05, 0.3, 0.8, 1]))
        return values if rng.random() < 0.5 else values + values.T

    count = rng.integers(min(sizes) + 1) * (rng.random() < 0.3)
    seeds = dict(zip(*(rng.permutation(n)[:count].tolist() for n in sizes), strict=True))
    similarity = [None, None, rng.random(sizes), sp.random_array(tuple(sizes), density=0.1, rng=rng)][
        rng.integers(4)
    ]
    features = tuple(rng.integers(3, size=(n, 2)) for n in sizes) if rng.random() < 0.3 else None
    m = match(*map(matrix, sizes), seeds=seeds, similarity=similarity, features=features)
    assert one_to_one(m) and seeds.items() <= m.mapping.items()
    assert ((m.confidence >= 0) & (m.confidence <= 1)).all() and not m.confidence[m.indices < 0].any()
    assert np.isfinite([*m.noise, m.overlap]).all()


@pytest.mark.parametrize(
    "pair",
    [
        models.erdos_renyi(40_000, 4, 0.9)[:2],
        models.erdos_renyi(700, 5, 0.7)[:2],
        models.subsample(clustered(500, 0), 0.8)[:2],
        models.wigner(600, 0.9)[:2],
        noisy_matrices(300, 3, 0.7, 0, directed=True, weighted=True),
    ],
)
def test_the_answer_does_not_depend_on_threads(pair):
    one, three = (match(*pair, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.indices, three.indices) and np.array_equal(one.confidence, three.confidence)


def test_labels_and_order_are_no_evidence():
    star = nx.star_graph(400)
    results = [match(star, star, rng=rng).indices for rng in range(3)]
    assert all(np.mean(indices == np.arange(401)) < 0.03 for indices in results)
    assert not np.array_equal(results[0], results[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "best"}, "method"),
        ({"refine": "clean-up"}, "named methods"),
        ({"method": "degree", "similarity": np.eye(4)}, "takes no similarity"),
        ({"threads": 0}, "threads"),
        ({"rng": -1}, "rng"),
        ({"seeds": {9: 0}}, "9"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        match(nx.path_graph(4), nx.path_graph(4), **options)


def test_erdos_renyi_has_the_stated_degree_and_survival():
    a, b, truth = models.erdos_renyi(5000, 12, 0.8, rng=3)
    assert 2 * a.n_edges / 5000 == pytest.approx(12, rel=0.02) and a.n_loops == 0
    assert Matching(a, b, truth).common_edges / a.n_edges == pytest.approx(0.8, abs=0.01)
    assert np.mean(truth == np.arange(5000)) < 0.01
    assert models.erdos_renyi(30, 29, 1).a.n_edges == 30 * 29 // 2


def test_wigner_has_the_stated_correlation():
    a, b, truth = models.wigner(200, 0.6)
    aligned = b.layers[0].toarray()[np.ix_(truth, truth)]
    assert np.corrcoef(a.layers[0].toarray().ravel(), aligned.ravel())[0, 1] == pytest.approx(0.8, abs=0.01)


def test_scores_by_hand():
    a, b = as_graph(nx.path_graph("wxyz")), as_graph(nx.Graph([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)]))
    m = Matching(a, b, np.array([0, 1, 2, -1]))
    assert (metrics.common_edges(m), metrics.edge_correctness(m), metrics.s3(m)) == (2, 2 / 3, 2 / 4)
    assert metrics.accuracy(m, {"w": 0, "x": 2, "z": 3}) == 1 / 3
    assert metrics.calibration_error([0.95, 0.95, 0.2, 0.2], np.array([1, 0, 0, 0])) == pytest.approx(1.3 / 4)
