"""Nothing that the user gives is lost: hints, exact weights, edge types, lone vertices and twins."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from pairs import noisy_matrices, random_matrix, shuffled_match, symmetric, thinned
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import graphmatch
from graphmatch import LimitError, match, models
from graphmatch.methods import Auto
from graphmatch.metrics import accuracy

SEEDS = pytest.mark.parametrize("rng", range(2))


def right(a, b, rng, **hints):
    m, truth = shuffled_match(a, b, rng, **hints)
    return np.mean(m.indices == truth)


@pytest.mark.parametrize(
    ("units", "noise"), [([1], 1e-4), ([1, 1], 0.02), ([1, 100, 0.01], 0.003), ([1] * 150, 1.2)]
)
def test_features_give_what_their_assignment_gives_whatever_the_edges(units, noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, len(units))) * units
    y = x + noise * rng.normal(size=x.shape)
    plain = np.mean(linear_sum_assignment(cdist(x, y, "sqeuclidean"))[1] == np.arange(200))
    m, truth = shuffled_match(random_matrix(200, 6, rng), random_matrix(200, 6, rng), rng, features=(x, y))
    assert np.mean(m.indices == truth) > plain - 0.04 > 0.85
    assert "features or scores carried the match" in m.summary()
    assert f"Used {len(units)} feature columns" in m.summary()


def test_features_work_past_the_size_at_which_all_pairs_are_compared():
    a, b, truth = models.erdos_renyi(25_000, 1, 0.8)
    x = np.random.default_rng(0).normal(size=(2, 25_000, 12))
    assert accuracy(match(a, b, features=(x[0], (x[0] + 0.1 * x[1])[np.argsort(truth)])), truth) > 0.98


@SEEDS
@pytest.mark.parametrize("listed", [True, False])
def test_scores_stand_alone(listed, rng):
    rng = np.random.default_rng(rng)
    scores = rng.random((200, 200)) + 2 * np.eye(200)
    if listed:
        scores = sp.csr_array(scores * ((rng.random((200, 200)) < 0.02) | (scores > 1)))
    else:  # what a whole row or column scores is beside the point
        scores += 3 * rng.normal(size=200) + 3 * rng.normal(size=(200, 1))
    assert right(random_matrix(200, 4, rng), random_matrix(200, 4, rng), rng, similarity=scores) > 0.97


def test_the_lowest_scores_of_a_list_are_no_support():
    a, b = (nx.gnm_random_graph(150, 600, seed=0) for _ in "ab")
    leaves = range(150, 190)
    for graph in (a, b):
        graph.add_edges_from((leaf // 4 - 37, leaf) for leaf in leaves)
    b.remove_edges_from(list(b.edges(range(20, 40)))[::5])
    scores = {(v, v): 5.0 for v in range(50)} | {(leaf, leaf): -7.0 for leaf in leaves}
    assert match(a, b, similarity=scores).confidence[152:188].mean() == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize(
    "graph", [nx.star_graph(150), nx.barabasi_albert_graph(300, 1, seed=0)], ids=["star", "tree"]
)
@pytest.mark.parametrize(("noise", "floor"), [(0, 1), (1e-7, 0.93)])
def test_exact_weights_finish_what_levels_begin(graph, noise, floor):
    rng = np.random.default_rng(0)
    a = symmetric(nx.to_numpy_array(graph) * rng.uniform(1, 100, (len(graph),) * 2))
    assert right(a, symmetric(a * rng.lognormal(0, noise, a.shape)), rng) >= floor


def test_an_exact_copy_of_distances():
    points = np.random.default_rng(0).random((600, 2))
    assert right(cdist(points, points), cdist(points, points), 0) == 1


@pytest.mark.parametrize(
    "recode", [lambda m: 2 * m - 1, lambda m: 1 - m, lambda m: m + 7], ids=["signs", "gaps", "shift"]
)
def test_the_commonest_value_is_no_edge(recode):
    rng = np.random.default_rng(0)
    a, b = thinned(random_matrix(100, 10, rng), 0.95, rng)
    assert right(recode(a), recode(b), rng) > 0.97


def test_adding_a_constant_to_a_full_matrix_changes_nothing():
    a, b, truth = models.wigner(80, 0.4)
    assert np.array_equal(match(a.layers[0].toarray() + 50, b.layers[0].toarray() - 3).indices, truth)


def test_each_of_many_edge_types_helps():
    def with_types(count):
        rng = np.random.default_rng(0)
        ends = np.array(models.erdos_renyi(500, 16, 1).a.edges())
        layers, names = rng.integers(count, size=ends.shape[1]), tuple(map(str, range(count)))
        a, b, truth = models.subsample(
            graphmatch.Graph.from_edges(range(500), *ends, layers=layers, layer_names=names), 0.45
        )
        return accuracy(match(a, b), truth)

    assert with_types(200) > 0.9 and with_types(1) < 0.2


@SEEDS
def test_lone_vertices_cost_nothing_and_are_paired_by_arithmetic(rng):
    a, b = (sp.block_diag([m, sp.csr_array((5000, 5000))], "csr") for m in noisy_matrices(300, 7, 0.85, rng))
    m, truth = shuffled_match(a, b, rng)
    assert np.mean((m.indices == truth)[:300]) > 0.96 and np.all(m.indices[300:] >= 0)
    assert m.confidence[300:] == pytest.approx(1 / 5000, rel=0.1)


@SEEDS
def test_leaves_are_paired_as_far_as_they_go(rng):
    core = nx.gnm_random_graph(25, 60, seed=rng)
    a, b = (nx.Graph([*core.edges, *((0, 100 + k) for k in range(leaves))]) for leaves in (40, 33))
    assert match(a, b).common_edges == 93


def test_seeds_grow_where_most_vertices_have_no_partner():
    a, b, truth = models.subsample(nx.powerlaw_cluster_graph(2400, 20, 0.4, seed=0), 0.7, keep=0.4)
    shared = np.flatnonzero(truth >= 0)
    m = match(a, b, seeds={int(i): int(truth[i]) for i in shared[:80]})
    assert np.mean((m.indices == truth)[shared[80:]]) > 0.2


def test_features_count_towards_the_memory_needed():
    a, b, _ = models.erdos_renyi(1000, 5, 0.9)
    with pytest.raises(LimitError):
        match(a, b, features=(np.ones((1000, 300)),) * 2, method=Auto(memory="20MB"))
