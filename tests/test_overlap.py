"""The best overlap of small graphs, the quadratic-assignment method, and the scores of a matching."""

import itertools
import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist

import graphmatch
from graphmatch import InputError, LimitError, Matching, as_graph, metrics, models
from graphmatch.graph import count_common_edges
from graphmatch.hints import Features, Hints
from graphmatch.methods import QuadraticAssignment
from graphmatch.native.runtime import using_threads
from graphmatch.search.overlap import MOST_TIES, best_overlaps

QAP = "quadratic-assignment"
SCORES = {"product": np.multiply, "min": np.minimum}


def overlaps(a, b, start=None, seeds=None, **hints):
    a, b = as_graph(a), as_graph(b)
    seeds = np.array([(seeds or {}).get(i, -1) for i in range(a.n_vertices)], np.int32)
    found = best_overlaps(a, b, Hints(seeds, **hints), start, 1, np.random.default_rng(0))
    assert len({partner.tobytes() for partner in found}) == len(found)
    for partner in found:
        assert partner.dtype == np.int32 and (partner == seeds)[seeds >= 0].all()
        assert len(set(partner) - {-1}) == np.sum(partner >= 0) == min(a.n_vertices, b.n_vertices)
    return found


def cut(matrix, vertices):
    return matrix[np.ix_(vertices, vertices)]


def piece(size, seed):
    rng = np.random.default_rng(seed)
    network = nx.powerlaw_cluster_graph(600, 4, 0.4, seed)
    near = rng.permutation(list(nx.bfs_tree(network, 500))[:size])
    return cut(nx.to_numpy_array(network), near), cut(nx.to_numpy_array(network), rng.permutation(600))


@pytest.mark.parametrize("size", [8, 25, 60])
def test_a_piece_keeps_every_edge_on_either_side(size):
    small, large = map(as_graph, piece(size, size))
    assert {count_common_edges(small, large, p) for p in overlaps(small, large)} == {small.n_edges}
    assert {count_common_edges(large, small, p) for p in overlaps(large, small)} == {small.n_edges}


def test_a_piece_with_wrong_edges_keeps_the_right_ones():
    small, large = piece(30, 1)
    right = small.sum() / 2
    for i, j in np.random.default_rng(0).permutation(np.argwhere(np.triu(small == 0, 1)))[:2]:
        small[i, j] = small[j, i] = 1
    assert count_common_edges(as_graph(small), as_graph(large), overlaps(small, large)[0]) >= right


def test_many_places_are_all_over_the_graph_and_seeds_narrow_them():
    path, grid = nx.path_graph(5), nx.grid_2d_graph(8, 8)
    found = overlaps(path, grid)
    assert len(found) == MOST_TIES + 1 and len({partner[2] for partner in found}) > 10
    assert [p.tolist() for p in overlaps(path, grid, seeds={0: 0, 4: 4})] == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize(("few", "many", "noise"), [(6, 40, 0), (12, 300, 0), (15, 200, 0.0001)])
def test_distances_of_a_few_points_among_many(few, many, noise):
    rng = np.random.default_rng(few)
    points, chosen = rng.random((many, 2)), rng.permutation(many)[:few]
    moved = points[chosen] + noise * rng.normal(size=(few, 2))
    [found] = overlaps(cdist(moved, moved), cdist(points, points))
    np.testing.assert_array_equal(found, chosen)


def test_weights_may_be_in_other_units():
    rng = np.random.default_rng(0)
    weights, order = rng.random((12, 12)), rng.permutation(12)
    np.testing.assert_array_equal(overlaps(cut(weights, order), 1000 * weights**2 + 5)[0], order)


def test_numeric_features_and_similarity_choose_among_places():
    path, ring = nx.path_graph(3), nx.cycle_graph(30)
    sides = (
        Features(x[:, None], np.empty((len(x), 0), np.int32))
        for x in (np.array([7.1, np.nan, 9]), np.arange(30.0))
    )
    scores = sp.csr_array(([2.0, 3.0], ([0, 2], [7, 9])), shape=(3, 30))
    for hint in ({"features": tuple(sides)}, {"similarity": scores}, {"similarity": scores.toarray() - 50}):
        assert [p.tolist() for p in overlaps(path, ring, **hint)] == [[7, 8, 9]]


def test_a_good_start_is_kept_and_large_pairs_are_passed_over():
    a, b, truth = models.erdos_renyi(30, 8, 0.95, 1)
    np.testing.assert_array_equal(overlaps(a, b, truth.astype(np.int32))[0], truth)
    assert overlaps(*models.erdos_renyi(400, 8, 0.95, 1)[:2]) == []


@pytest.mark.parametrize(("n_a", "n_b"), [(1, 1), (1, 4), (3, 2), (2, 200)])
def test_graphs_without_edges(n_a, n_b):
    a, b = np.zeros((n_a, n_a)), np.zeros((n_b, n_b))
    assert overlaps(a, b)
    assert len(graphmatch.match(a, b, method=QAP).mapping) == min(n_a, n_b)


def molecule(rng, directed, bonds):
    graph = nx.gnm_random_graph(int(rng.integers(4, 7)), 6, rng, directed)
    nx.set_node_attributes(graph, {v: str(rng.choice(list("CNO"))) for v in graph}, "kind")
    nx.set_edge_attributes(graph, {edge: str(rng.choice(bonds)) for edge in graph.edges}, "kind")
    return graph


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("bonds", [["single"], ["single", "double", "triple"]], ids=len)
def test_the_edit_distance_is_the_least(directed, bonds):
    rng = np.random.default_rng(0)
    for _ in range(12):
        pair = [molecule(rng, directed, bonds) for _ in "ab"]
        a, b = (as_graph(graph, layer="kind") for graph in pair)
        m = graphmatch.match(a, b, features=tuple(dict(g.nodes(data="kind")) for g in pair), method=QAP)
        least = nx.graph_edit_distance(*pair, dict.__eq__, dict.__eq__)
        assert metrics.edit_distance(m) == least
        if a.layer_names == b.layer_names:
            for partner in overlaps(a, b, features=m.features):
                assert metrics.edit_distance(Matching(a, b, partner, features=m.features)) == least


def test_edit_distance_counts_loops_and_unmatched_vertices():
    a, b = as_graph(nx.Graph([(0, 1), (1, 2), (0, 0)])), as_graph(nx.Graph([(0, 1), (1, 2), (1, 1)]))
    assert metrics.edit_distance(Matching(a, b, np.array([0, 1, 2]))) == 2
    assert metrics.edit_distance(Matching(a, b, np.array([1, 0, -1]))) == 4


MATRICES = {
    "real": lambda rng, n: rng.normal(size=(n, n)),
    "symmetric": lambda rng, n: (lambda m: m + m.T)(rng.normal(size=(n, n))),
    "0/1": lambda rng, n: 1.0 * (rng.random((n, n)) < 0.4),
}


@pytest.mark.parametrize(("kind_a", "kind_b"), list(itertools.combinations_with_replacement(MATRICES, 2)))
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("maximize", [True, False])
def test_any_matrices_reach_the_optimum_of_all_permutations(kind_a, kind_b, score, maximize):
    rng = np.random.default_rng(0)
    for n_a, n_b in ((6, 6), (5, 6), (6, 4)):
        a, b, linear = MATRICES[kind_a](rng, n_a), MATRICES[kind_b](rng, n_b), rng.normal(size=(n_a, n_b))
        big_a, big_b, big_linear = (np.pad(x, [(0, 6 - n) for n in x.shape]) for x in (a, b, linear))
        values = [
            SCORES[score](big_a, cut(big_b, p)).sum() + big_linear[range(6), p].sum()
            for p in itertools.permutations(range(6))
            if p[1] == 2
        ]
        method = QuadraticAssignment(maximize=maximize, score=score)
        m = graphmatch.match(a, b, seeds={1: 2}, similarity=linear, method=method)
        found = metrics.objective(m, score) + sum(linear[pair] for pair in m.mapping.items())
        assert found == pytest.approx(max(values) if maximize else min(values))


@pytest.mark.parametrize("n", [25, 140])
def test_no_worse_than_scipy(n):
    rng = np.random.default_rng(n)
    flows, points = rng.integers(10, size=(n, n)), rng.random((n, 2))
    m = graphmatch.match(flows, cdist(points, points), method=QuadraticAssignment(maximize=False))
    assert metrics.objective(m) < quadratic_assignment(flows, cdist(points, points)).fun


def test_a_large_sparse_pair_is_matched_in_full_and_beats_the_truth_s_score():
    rng = np.random.default_rng(0)
    parent = sp.random_array((1500, 1500), density=0.006, rng=rng) * 10
    a, b, truth = models.subsample(as_graph(parent), 0.85, 1, keep=0.95)
    m = graphmatch.match(a, b, method=QuadraticAssignment(score="min"), confidence=True)
    assert len(m.mapping) == min(a.n_vertices, b.n_vertices) and m.related
    assert metrics.objective(m, "min") >= metrics.objective(Matching(a, b, truth), "min")


@pytest.mark.parametrize("n", [40, 400])
def test_refining_mends_a_guess_and_threads_do_not_matter(n):
    a, b, truth = models.erdos_renyi(n, 10, 0.95, 0)
    guess = np.where(np.arange(n) < n // 3, -1, truth)
    guess[-6:] = np.roll(guess[-6:], 1)
    one, three = (graphmatch.refine(a, b, guess, QAP, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.indices, three.indices)
    assert one.common_edges >= count_common_edges(a, b, truth)


def test_threads_do_not_change_the_overlaps():
    a, b = (nx.gnm_random_graph(25, 60, seed) for seed in (0, 1))
    with using_threads(3):
        shared = overlaps(a, b)
    np.testing.assert_array_equal(shared, overlaps(a, b))


def test_refusals_name_the_cause():
    for settings in ({"score": "max"}, {"effort": 6}, {"maximize": "no"}):
        with pytest.raises(InputError, match=next(iter(settings))):
            QuadraticAssignment(**settings)
    with pytest.raises(LimitError, match="memory"):
        graphmatch.match(np.eye(5), np.eye(5), method=QuadraticAssignment(memory=100))
    with pytest.raises(InputError, match="score"):
        metrics.objective(graphmatch.match(np.eye(2), np.eye(2), method=QAP), "max")


def test_the_command_line_matches_and_scores(tmp_path):
    files = {
        "a.csv": "source,target,weight\nx,y,2\ny,z,3\n",
        "b.csv": "source,target,weight\np,q,5\nq,r,1\nr,s,1\n",
        "fa.csv": "id,atom\nx,C\ny,C\nz,O\n",
        "fb.csv": "id,atom\np,N\nq,C\nr,C\ns,C\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for command in (
        f"match a.csv b.csv --undirected --method {QAP} --set score=min --effort 2 -o pairs.csv",
        "score pairs.csv --graphs a.csv b.csv --undirected --features fa.csv fb.csv --json",
    ):
        done = subprocess.run(
            [sys.executable, "-m", "graphmatch", *command.split()], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr
    scores = json.loads(done.stdout)
    assert (scores["objective"], scores["min_objective"], scores["edit_distance"]) == (34, 8, 3)
