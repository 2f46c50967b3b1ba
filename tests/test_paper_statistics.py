"""Each statistic of the two papers, against a slow transcription of its formula."""

import math
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment, minimize
from scipy.stats import binom, ks_2samp, wasserstein_distance

from graphmatch import methods, models
from graphmatch.methods import distances, neighbor_profile, outdegrees
from graphmatch.methods.distances import FAR

Q = 0.13


def unequal_graphs(seed, degree=4):
    return models.erdos_renyi(23, degree, 0.9, seed).a, models.erdos_renyi(19, degree, 0.9, seed + 50).b


def network(graph):
    return nx.from_scipy_sparse_array(graph.skeleton)


def all_pairs(function, left, right):
    return np.array([[function(x, y) for y in right] for x in left])


def lp_distance(x, y, p):
    """Equation (9)."""
    if not len(x) or not len(y):
        return FAR
    points = np.sort(np.concatenate([x, y]))
    gaps = np.array([abs(np.mean(x <= t) - np.mean(y <= t)) for t in points])
    return gaps.max() if p == math.inf else (gaps[:-1] ** p @ np.diff(points)) ** (1 / p)


def centred_profile(g, vertices, excluded, bins, span):
    """Equations (21), (24) and (29), or (46) and (48)."""
    outside = [v for v in g if v not in excluded]
    m = len(outside)
    scale = math.sqrt(m * Q * (1 - Q))

    def binned(values, masses):
        return np.histogram(values, bins, (-span, span), weights=masses)[0]

    values = [sum(g.has_edge(v, j) - Q for v in outside) / scale for j in vertices]
    law = binned((np.arange(m + 1) - m * Q) / scale, binom.pmf(np.arange(m + 1), m, Q))
    return binned(values, np.ones(len(values))) / max(len(values), 1) - law


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that these small inputs cross the borders between blocks."""
    monkeypatch.setattr(distances, "ROW_BLOCK", 5)
    monkeypatch.setattr(outdegrees, "VERTEX_BLOCK", 6)
    monkeypatch.setattr(neighbor_profile, "ROW_BLOCK", 4)
    monkeypatch.setattr(neighbor_profile, "COLUMN_BLOCK", 7)


@pytest.mark.parametrize(("seed", "p"), list(product(range(2), (1, 2, math.inf))))
def test_distance_between_neighbor_degrees(seed, p):
    a, b = unequal_graphs(seed, degree=2.5)
    profiles = [[np.array([g.degree[j] for j in g[i]]) for i in g] for g in map(network, (a, b))]
    expected = all_pairs(lambda x, y: lp_distance(x, y, p), *profiles)
    assert (expected == FAR).any()
    np.testing.assert_allclose(methods.DegreeProfile(p=p).distances(a, b), expected, atol=1e-5)


@pytest.mark.parametrize("n_b", [12, 9])
@pytest.mark.parametrize(
    ("p", "oracle"),
    [
        (1, wasserstein_distance),
        (2, lambda x, y: lp_distance(x, y, 2)),
        (math.inf, lambda x, y: ks_2samp(x, y, method="asymp").statistic),
    ],
)
def test_distance_between_rows_of_real_matrices(n_b, p, oracle):
    a, b = models.wigner(12, 0.3, 1).a, models.wigner(n_b, 0.3, 1).b
    expected = all_pairs(oracle, a.layers[0].toarray(), b.layers[0].toarray())
    np.testing.assert_allclose(methods.DegreeProfile(p=p).distances(a, b), expected, atol=1e-5)


@pytest.mark.parametrize(("seed", "bins", "span"), [(0, 3, 0.5), (1, 11, 2.0)])
def test_statistic_z(seed, bins, span):
    a, b = unequal_graphs(seed)
    profiles = [
        [centred_profile(g, g[i], {i, *g[i]}, bins, span) if g[i] else None for i in g]
        for g in map(network, (a, b))
    ]
    expected = all_pairs(lambda x, y: FAR if x is None or y is None else abs(x - y).sum(), *profiles)
    found = methods.DegreeProfile(form="theory", bins=bins, span=span, q=Q).distances(a, b)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("seed", "span", "eta"), [(0, 0.5, 0.2137), (1, 2.0, 1.1137), (2, 2.0, 0.9137)])
def test_statistic_w(seed, span, eta):
    a, b = unequal_graphs(seed, degree=3)

    def profiles(g, i):
        ball = nx.single_source_shortest_path_length(g, i, 2)
        return [centred_profile(g, set(g[j]) - {i, *g[i]}, ball, 5, span) for j in g[i]]

    def w(left, right):
        close = all_pairs(lambda x, y: abs(x - y).sum() <= eta, left, right).reshape(len(left), len(right))
        return close[linear_sum_assignment(close, maximize=True)].sum()

    expected = all_pairs(w, *([profiles(g, i) for i in g] for g in map(network, (a, b))))
    assert expected.max() >= 3
    found = methods.NeighborProfile(bins=5, span=span, eta=eta, q=Q).similarities(a, b)
    np.testing.assert_array_equal(found, expected)


def tree_and_signature(g, i, depth):
    mean = len(g) * Q
    distance = nx.single_source_shortest_path_length(g, i)

    def beyond(node, k):
        return {w for j in node for w in g[j] if distance[w] == k + 1}

    tree = {(): {i}}
    for k in range(depth):
        for s in product((-1, 1), repeat=k):
            tree[(*s, -1)] = {w for w in beyond(tree[s], k) if g.degree[w] < mean}
            tree[(*s, 1)] = {w for w in beyond(tree[s], k) if g.degree[w] >= mean}
    leaves = [beyond(tree[s[::-1]], depth) for s in product((-1, 1), repeat=depth)]
    f = [sum(g.degree[j] - 1 - mean for j in leaf) for leaf in leaves]
    return tree, f, [mean * (1 - Q) * len(leaf) for leaf in leaves]


@pytest.mark.parametrize(("depth", "degree"), [(1, 4), (3, 3), (6, 2.2)])
def test_partition_trees_signatures_and_their_distance(depth, degree):
    a, b = unequal_graphs(depth, degree)
    expected = [[tree_and_signature(g, i, depth) for i in g] for g in map(network, (a, b))]
    assert any(any(v) for _, _, v in expected[0] + expected[1])
    for i, (tree, f, v) in enumerate(expected[0]):
        assert methods.vertex_tree(a, i, depth, Q) == tree
        np.testing.assert_allclose(methods.vertex_signature(a, i, depth, Q), [f, v], atol=1e-9)

    def distance(x, y):
        terms = zip(*x[1:], *y[1:], strict=True)
        return np.mean([(f - g) ** 2 / (v + w) if v + w else 0 for f, v, g, w in terms])

    found = methods.PartitionTree(depth=depth, p=Q).distances(a, b)
    np.testing.assert_allclose(found, all_pairs(distance, *expected), rtol=1e-4, atol=1e-6)


def test_a_random_set_of_leaves_is_compared():
    a, b = unequal_graphs(0)
    single = methods.PartitionTree(depth=1, leaves=1)
    both = {single.distances(a, b, rng).tobytes(): single.distances(a, b, rng) for rng in range(8)}
    assert len(both) == 2
    np.testing.assert_allclose(
        sum(both.values()) / 2, methods.PartitionTree(depth=1).distances(a, b), atol=1e-5
    )


def test_admm_reaches_the_optimum_of_the_kronecker_form():
    n = 6
    a, b, _ = models.wigner(n, 0.6, 3)
    one = np.eye(n)
    kronecker = np.kron(a.layers[0].toarray(), one) - np.kron(one, b.layers[0].toarray())
    sums = np.vstack([np.kron(one, np.ones(n)), np.kron(np.ones(n), one)])[:-1]
    best = minimize(
        lambda x: np.sum((kronecker @ x) ** 2),
        np.full(n * n, 1 / n),
        bounds=[(0, 1)] * n**2,
        constraints={"type": "eq", "fun": lambda x: sums @ x - 1},
        tol=1e-10,
    )
    found = methods.QP(iterations=1000, tolerance=1e-6).relaxed(a, b)
    np.testing.assert_allclose(found.ravel(), best.x, atol=1e-3)
