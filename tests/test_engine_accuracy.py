"""Accuracy floors of the default engine, on pairs small enough to be quick."""

import networkx as nx
import numpy as np
import pytest
from pairs import clustered, noisy_matrices, one_to_one

import graphmatch
from graphmatch import LimitError, match, models
from graphmatch.methods import Auto
from graphmatch.metrics import accuracy


def median_accuracy(make, repeats=3, **options):
    return np.median([accuracy(match(a, b, **options), truth) for a, b, truth in map(make, range(repeats))])


@pytest.mark.parametrize(
    ("n", "degree", "s", "floor"),
    [
        (1000, 7, 0.75, 0.98),
        (1000, 34, 0.72, 0.995),
        (400, 120, 0.82, 0.995),
        (500, 4, 0.8, 0.9),
        (500, 4, 0.99, 0.95),
        (1000, 7, 1.0, 0.99),
        (30, 6, 0.95, 0.9),
        (200, 150, 0.97, 0.995),
        (30_000, 10, 0.8, 0.995),
        (30_000, 4, 0.9, 0.92),
    ],
)
def test_random_graphs(n, degree, s, floor):
    assert median_accuracy(lambda rng: models.erdos_renyi(n, degree, s, rng)) >= floor


@pytest.mark.parametrize(("n", "sigma"), [(600, 0.72), (100, 0.5), (100, 0.0), (12, 0.1)])
def test_wigner(n, sigma):
    assert median_accuracy(lambda rng: models.wigner(n, sigma, rng)) == 1


def test_full_matrices_of_any_scale_symmetry_and_rank():
    rng = np.random.default_rng(0)
    entries, points = rng.standard_normal((150, 150)), rng.standard_normal((150, 3))
    moved = points + 0.03 * rng.standard_normal(points.shape)
    distances = [np.linalg.norm(x[:, None] - x, axis=2) for x in (points, moved)]
    skewed = entries, 1000 * np.exp(entries + 0.7 * rng.standard_normal(entries.shape))
    for a, b in (distances, skewed):
        m = match(a, b)
        assert accuracy(m, np.arange(150)) > 0.95 and m.related


def test_full_matrices_that_overlap_in_part():
    a, b, truth = models.wigner(200, 0.3)
    rows, columns = np.arange(180), np.arange(20, 200)
    m = match(a.layers[0][rows][:, rows], b.layers[0][columns][:, columns])
    assert np.array_equal(m.indices, np.maximum(truth[rows] - 20, -1))


def test_clustered_graphs():
    assert median_accuracy(lambda rng: models.subsample(clustered(600, rng), 0.9, rng)) > 0.78


def test_hubs_keep_their_evidence():
    """Each vertex is told apart only by which three of the hubs it touches."""
    rng, n, hubs = np.random.default_rng(0), 6000, 60
    chosen = np.argsort(rng.random((n, hubs)) * np.linspace(1, 4, hubs), axis=1)[:, :3]
    graph = nx.Graph((hubs + i, hub) for i, row in enumerate(chosen.tolist()) for hub in row)
    a, b, truth = models.subsample(graph, 0.999)
    assert accuracy(match(a, b), truth) > 0.9 * len(np.unique(np.sort(chosen), axis=0)) / n


def test_regular_graphs_with_swapped_edges():
    a = nx.random_regular_graph(10, 500, seed=0)
    b = nx.double_edge_swap(a.copy(), 125, 10**5, seed=0)
    assert accuracy(match(a, b), {v: v for v in a}) >= 0.99


def test_partial_overlap_leaves_the_rest_without_a_partner():
    a, b, truth = models.erdos_renyi(1200, 16, 0.95, keep=0.75)
    m = match(a, b)
    assert accuracy(m, truth) > 0.97 and np.mean(m.indices[truth < 0] == -1) > 0.9
    assert not m.confidence[m.indices < 0].any()
    assert m.overlap == pytest.approx(np.sum(truth >= 0), rel=0.02)
    assert len(m.mapping) == np.sum(m.indices >= 0) and m.to_frame().b.isna().sum() == np.sum(m.indices < 0)


def test_a_small_graph_inside_a_large_one_either_way_round():
    large = nx.barabasi_albert_graph(900, 5, seed=1)
    small = large.subgraph(range(600))
    for a, b in ((small, large), (large, small)):
        m = match(a, b)
        assert accuracy(m, {v: v for v in small}) > 0.98 and one_to_one(m)


@pytest.mark.parametrize("n", [500, 8000], ids=["all pairs", "few candidates"])
@pytest.mark.parametrize("kind", ["directed", "weighted"])
def test_directions_and_weights_solve_what_the_skeleton_cannot(n, kind, monkeypatch):
    if n == 500:
        monkeypatch.setattr(
            "graphmatch.search.solvers.spread_beliefs", lambda problem, *_: (problem.seeds, 0)
        )
    else:
        monkeypatch.delattr("graphmatch.search.dense_bp.AllPairs")

    def make(rng):
        parent = models.erdos_renyi(n, 12, 1, rng).a
        ends, rng = np.array(parent.edges()), np.random.default_rng(rng)
        ends = np.where(rng.random(ends.shape[1]) < 0.5, ends, ends[::-1])
        weights = rng.lognormal(size=ends.shape[1]) if kind == "weighted" else None
        graph = graphmatch.Graph.from_edges(range(n), *ends, weights, directed=kind == "directed")
        return models.subsample(graph, 0.6, rng)

    a, b, truth = make(0)
    assert median_accuracy(make) > 0.9
    assert accuracy(match(a.skeleton, b.skeleton), truth) < 0.5


def test_the_scale_of_weights_changes_nothing():
    a, b = noisy_matrices(200, 6, 0.8, 0, directed=True, weighted=True)
    assert np.array_equal(match(a, b).indices, match(a, 1000 * b).indices)


@pytest.mark.parametrize("useless", ["weights", "signs", "directions", "layer"])
def test_a_useless_channel_does_no_harm(useless):
    *graphs, truth = models.erdos_renyi(600, 8, 0.8)
    rng = np.random.default_rng(1)

    def spoiled(graph):
        ends = np.array(graph.edges())
        count = ends.shape[1]
        if useless == "layer":
            ends = np.hstack([ends, rng.integers(600, size=(2, count))])
            layers = np.arange(2 * count) // count
            return graphmatch.Graph.from_edges(
                range(600), *ends, layers=layers, layer_names=("real", "noise")
            )
        weights = {"weights": rng.lognormal(size=count), "signs": rng.choice([-1, 1], count)}.get(useless)
        ends = np.where(rng.random(count) < 0.5, ends, ends[::-1])
        return graphmatch.Graph.from_edges(range(600), *ends, weights, directed=useless == "directions")

    assert accuracy(match(*map(spoiled, graphs)), truth) > 0.98


def test_graphs_are_compared_on_what_both_have():
    a, b = noisy_matrices(300, 4, 0.9, 0, directed=True, weighted=True)
    m = match(a, (b + b.T) > 0)
    assert accuracy(m, np.arange(300)) > 0.95
    assert "Only a has weights" in m.summary() and "Only a has directions" in m.summary()


def test_a_job_that_cannot_fit_is_refused_with_its_need():
    a, b, _ = models.erdos_renyi(5000, 10, 0.9)
    with pytest.raises(LimitError, match=r"need about [\d.]+ MB"):
        match(a, b, method=Auto(memory="1MB"))


def test_a_small_budget_keeps_to_the_few_candidates_form(monkeypatch):
    monkeypatch.delattr("graphmatch.search.dense_bp.AllPairs")
    a, b, _ = models.erdos_renyi(1500, 6, 0.5)
    assert not match(a, b, method=Auto(memory="10MB")).related
