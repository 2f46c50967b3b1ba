"""Relabelled copies, tiny graphs, and the confidence that symmetry leaves."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from pairs import one_to_one, relabelled

from graphmatch import match, models

ROOK = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
SHRIKHANDE = nx.Graph(
    ((x, y), ((x + dx) % 4, (y + dy) % 4)) for x, y in np.ndindex(4, 4) for dx, dy in ((0, 1), (1, 0), (1, 1))
)
SYMMETRIC = {
    "cycle": nx.cycle_graph(3001),
    "two cycles": nx.disjoint_union(nx.cycle_graph(20), nx.cycle_graph(21)),
    "directed cycle": nx.cycle_graph(50, nx.DiGraph),
    "path": nx.path_graph(500),
    "grid": nx.grid_2d_graph(30, 40),
    "torus": nx.grid_2d_graph(12, 12, periodic=True),
    "tree": nx.balanced_tree(3, 6),
    "hypercube": nx.hypercube_graph(8),
    "petersen": nx.petersen_graph(),
    "multipartite": nx.complete_multipartite_graph(3, 5, 5, 9),
    "complete": nx.complete_graph(12),
    "cubic": nx.random_regular_graph(3, 2000, seed=0),
    "regular": nx.random_regular_graph(10, 300, seed=0),
    "strongly regular": nx.disjoint_union_all([ROOK, SHRIKHANDE, ROOK, SHRIKHANDE]),
    "paley": nx.paley_graph(29).to_undirected(),
    "components": nx.disjoint_union_all([nx.petersen_graph(), nx.star_graph(3), nx.empty_graph(2)] * 5),
    "no edges": nx.empty_graph(20),
    "one vertex": nx.empty_graph(1),
    "two vertices": nx.path_graph(2),
}


@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_relabelled_copy_conserves_every_edge(name):
    graph = SYMMETRIC[name]
    m = match(graph, relabelled(graph)[0])
    assert m.common_edges == graph.number_of_edges() and one_to_one(m) and (m.indices >= 0).all()


@pytest.mark.parametrize("name", ["cycle", "torus", "tree"])
def test_so_it_does_with_seeds_or_useless_features(name):
    graph = SYMMETRIC[name]
    copy, names = relabelled(graph)
    vertex = list(graph)[-1]
    seeded = match(graph, copy, seeds={vertex: names[vertex]})
    assert seeded.mapping[vertex] == names[vertex] and seeded.common_edges == graph.number_of_edges()
    features = tuple(np.random.default_rng(0).standard_normal((2, len(graph), 2)))
    assert match(graph, copy, features=features).common_edges == graph.number_of_edges()


@pytest.mark.parametrize("rng", range(40))
def test_tiny_pairs_reach_the_brute_force_optimum(rng):
    rng = np.random.default_rng(rng)
    a, b = (rng.random((n, n)) < rng.random() for n in rng.integers(1, 8, 2))
    a, b = (np.triu(m, 1) | np.triu(m, 1).T for m in (a, b))
    small, large = sorted((a, b), key=len)
    best = max((small & large[np.ix_(p, p)]).sum() for p in permutations(range(len(large)), len(small)))
    m = match(a, b)
    assert m.common_edges == best // 2 and one_to_one(m)


@pytest.mark.parametrize("s", [1.0, 0.9])
def test_five_leaves_get_a_fifth_each(s):
    *graphs, truth = models.erdos_renyi(300, 8, s)
    a, b = (nx.from_scipy_sparse_array(graph.layers[0].astype(int)) for graph in graphs)
    leaves = [f"leaf{k}" for k in range(5)]
    a.add_edges_from((0, leaf) for leaf in leaves)
    b.add_edges_from((int(truth[0]), leaf) for leaf in leaves)
    m = match(a, b)
    assert m.confidence[-5:] == pytest.approx(0.2, abs=0.03)
    assert dict(m.alternatives("leaf2")) == pytest.approx(dict.fromkeys(leaves, 0.2), abs=0.03)
    assert {m.mapping[leaf] for leaf in leaves} == set(leaves)


def test_a_vertex_of_a_torus_gets_one_over_its_orbit():
    torus = SYMMETRIC["torus"]
    assert match(torus, relabelled(torus)[0]).confidence == pytest.approx(1 / 144)


def test_a_noisy_torus_is_never_sure():
    a, b, _ = models.subsample(nx.grid_2d_graph(20, 20, periodic=True), 0.95)
    assert match(a, b).confidence.mean() < 0.1


@pytest.mark.parametrize("lost", [0, 12])
def test_identical_components_share_the_confidence_but_stay_whole(lost):
    graph = nx.disjoint_union_all([nx.gnm_random_graph(60, 300, seed=0)] * 4)
    copy = relabelled(graph)[0]
    copy.remove_edges_from(list(copy.edges)[::100][:lost])
    m = match(graph, copy)
    assert m.common_edges == copy.number_of_edges()
    assert m.confidence.mean() == pytest.approx(0.25, abs=0.05)
