"""The papers' methods through `match`: accuracy, strictness, odd inputs and refusals."""

import math

import numpy as np
import pytest

import graphmatch
from graphmatch import Graph, InputError, LimitError, NoMatchingError, methods
from graphmatch.assignment import greedy
from graphmatch.methods import rounding
from graphmatch.metrics import accuracy
from graphmatch.models import erdos_renyi, subsample, wigner

NAMES = [name for name, method in methods.by_name.items() if issubclass(method, methods.Method)]
VARIANTS = [
    *NAMES,
    methods.DegreeProfile(form="theory", rounding="exact"),
    methods.DegreeProfile(p=2),
    methods.DegreeProfile(p=math.inf),
    methods.Seeded(rounding="exact"),
    methods.Seeded(rounding="threshold"),
    methods.PartitionTree(rounding="threshold"),
]


def first_pairs(truth, count):
    return {i: int(truth[i]) for i in range(count)} or None


def graph_of(n, *edges, **options):
    sources, targets = np.array(edges, int).reshape(-1, 2).T
    return Graph.from_edges(range(n), sources, targets, **options)


@pytest.mark.parametrize(
    ("method", "refine", "model", "seeds", "floor"),
    [
        ("degree-profile", None, (1000, 47, 1 - (0.4 / math.log(1000)) ** 2), 0, 0.95),
        ("degree-profile", "clean-up", (1000, 47, 0.96), 0, 0.99),
        ("degree-profile", None, (400, 0.55 / math.log(400)), 0, 0.95),
        ("degree-profile", "clean-up", (400, 2.7 / math.log(400)), 0, 0.99),
        (methods.DegreeProfile(form="theory"), None, (500, 20, 0.995), 0, 0.85),
        ("neighbor-profile", "clean-up", (500, 12, 0.995), 0, 0.98),
        ("partition-tree", "intersection", (2000, 14, 0.995), 0, 0.98),
        ("partition-tree", "clean-up", (2000, 8, 0.97), 0, 0.98),
        (methods.PartitionTree(rounding="threshold", threshold=0.05), "clean-up", (500, 8, 0.995), 0, 0.98),
        ("high-degree", None, (1000, 200, 0.998), 0, 0.99),
        ("high-degree", None, (300, 0.15), 0, 0.99),
        ("seeded", None, (1000, 200, 0.9), 200, 0.99),
        (methods.Seeded(rounding="threshold"), None, (1000, 200, 0.9), 200, 0.99),
        ("seeded", None, (300, 0.5), 25, 0.99),
        ("qp", None, (200, 25, 0.95), 0, 0.98),
        ("qp", None, (200, 0.3), 0, 0.98),
        ("spectral", None, (300, 20, 1.0), 0, 1),
        ("degree", None, (300, 0.0), 0, 1),
    ],
)
def test_accuracy(method, refine, model, seeds, floor):
    a, b, truth = (erdos_renyi if len(model) == 3 else wigner)(*model, rng=77)
    found = graphmatch.match(a, b, method=method, refine=refine, seeds=first_pairs(truth, seeds))
    assert accuracy(found, truth) >= floor


def test_trees_are_shallow_where_hubs_use_up_the_graph():
    ends = np.random.default_rng(0).integers(0, 400, (2, 1200))
    ends[0, :600] %= 2
    a, b, truth = subsample(Graph.from_edges(range(400), *ends), 1.0)
    assert accuracy(graphmatch.match(a, b, method="partition-tree"), truth) > 0.9


@pytest.mark.parametrize(("n", "seed"), [(n, seed) for n in (40, 100) for seed in range(4)])
def test_spectral_finds_the_eigenvectors_sign(n, seed):
    a, b, truth = wigner(n, 0, seed)
    assert accuracy(graphmatch.match(a, b, method="spectral"), truth) == 1


@pytest.mark.parametrize(
    ("method", "degree", "seeds"),
    [
        (methods.DegreeProfile(strict=True), 25, 0),
        (methods.HighDegree(strict=True), 100, 0),
        (methods.Seeded(strict=True), 100, 100),
        (methods.Seeded(strict=True), 40, 300),
    ],
)
def test_strict_succeeds_without_noise_and_raises_with_much(method, degree, seeds):
    a, b, truth = erdos_renyi(500, degree, 1.0, 1)
    assert accuracy(graphmatch.match(a, b, method=method, seeds=first_pairs(truth, seeds)), truth) == 1
    a, b, truth = erdos_renyi(500, degree, 0.3, 1)
    with pytest.raises(NoMatchingError):
        graphmatch.match(a, b, method=method, seeds=first_pairs(truth, seeds))


@pytest.mark.parametrize(
    "method", [methods.NeighborProfile(strict=True), methods.HighDegree(strict=True, xi=50)]
)
def test_strict_raises_when_the_close_pairs_clash(method):
    a, b, _ = erdos_renyi(200, 10, 0.7, 1)
    with pytest.raises(NoMatchingError, match="not a matching"):
        graphmatch.match(a, b, method=method)


def assert_complete(found, seeds):
    partners = found.indices[found.indices >= 0]
    assert len(set(partners)) == len(partners) == min(found.a.n_vertices, found.b.n_vertices)
    assert seeds.items() <= found.mapping.items()


@pytest.mark.parametrize("method", VARIANTS, ids=str)
def test_unequal_tiny_and_empty_graphs_give_a_full_matching_with_the_seeds(method):
    graphs = [graph_of(1), graph_of(2, (0, 1)), graph_of(70), graph_of(4, (0, 1), (0, 2), (3, 3))]
    graphs += [graph_of(3, (0, 1), (0, 2), (1, 2)), erdos_renyi(90, 3, 1.0).a, erdos_renyi(30, 12, 1.0).a]
    for a in graphs:
        for b in graphs:
            seeds = {0: b.n_vertices - 1}
            assert_complete(graphmatch.match(a, b, method=method, seeds=seeds, threads=1), seeds)


@pytest.mark.parametrize(
    "how", [methods.CleanUp(), methods.CleanUp(rounding="exact"), methods.Intersection()]
)
def test_refinements_complete_a_partial_matching_of_unequal_graphs(how):
    graphs = [
        graph_of(1),
        graph_of(9),
        erdos_renyi(90, 3, 1.0).a,
        erdos_renyi(30, 12, 1.0).a,
        graph_of(2, (0, 1)),
    ]
    for a in graphs:
        for b in graphs:
            assert_complete(graphmatch.refine(a, b, {0: 0}, how), {})


@pytest.mark.parametrize("method", ["degree-profile", "high-degree", "seeded", "qp", "spectral", "degree"])
def test_real_matrices_of_unequal_size(method):
    small, large = wigner(20, 0.1).a, wigner(31, 0.1).b
    for a, b in ((small, large), (large, small)):
        assert_complete(graphmatch.match(a, b, method=method, refine="clean-up", seeds={3: 5}), {3: 5})


@pytest.mark.parametrize("method", NAMES)
def test_threads_do_not_change_the_result(method):
    a, b, truth = erdos_renyi(300, 8, 0.9, 2)
    options = {"method": method, "refine": "clean-up", "seeds": first_pairs(truth, 2)}
    one, three = (graphmatch.match(a, b, threads=threads, **options).indices for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_rounding_in_strips_is_still_greedy(monkeypatch):
    monkeypatch.setattr(rounding, "WHOLE_CELLS", 100)
    monkeypatch.setattr(rounding, "STRIP_CELLS", 2000)
    scores = np.random.default_rng(0).integers(0, 300, (150, 170)).astype(np.float32)
    sizes = []

    def score(rows, columns):
        sizes.append(len(rows) * len(columns))
        return scores[np.ix_(rows, columns)]

    found = methods.DegreeProfile()._round(score, np.full(150, -1, np.int32), 170)
    np.testing.assert_array_equal(found, greedy(scores))
    assert max(sizes) <= 2000


@pytest.mark.parametrize("name", [*NAMES, "clean-up", "intersection"])
def test_refusals_name_the_cause(name):
    settings = (methods.by_name | methods.refinements_by_name)[name]
    path = [(k, k + 1) for k in range(7)]
    unfit = {
        "undirected": graph_of(8, *path, directed=True),
        "sparse weighted": graph_of(8, *path, weights=np.arange(1.0, 8)),
        "one layer": graph_of(8, *path, layers=np.arange(7) % 2, layer_names=("x", "y")),
    }
    for cause, graph in unfit.items():
        with pytest.raises(InputError, match=cause):
            settings().check(graph, graph)
    with pytest.raises(LimitError, match="memory"):
        settings(memory=100).check(graph_of(8, *path), graph_of(8, *path))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: methods.resolve("goat"), "degree-profile"),
        (lambda: methods.resolve_refinement("qp"), "clean-up"),
        (lambda: methods.DegreeProfile(p=3), "p must be one of"),
        (lambda: methods.PartitionTree(depth=7), "from 1 to 6"),
        (lambda: methods.NeighborProfile(eta=float("nan")), "eta must be"),
        (lambda: methods.CleanUp(iterations=None), "iterations must be"),
        (lambda: methods.vertex_tree(graph_of(2, (0, 1)), "x", 1), "not a vertex"),
        (lambda: graphmatch.match(*erdos_renyi(20, 3, 1.0)[:2], method="seeded"), "needs seeds"),
        (lambda: graphmatch.match(*wigner(9, 0)[:2], method="partition-tree"), "not real matrices"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
