"""What the engine does with finished attempts: fusing them, and filling their gaps."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from pairs import noisy_matrices, problem_of

from graphmatch import match, models
from graphmatch.metrics import calibration_error
from graphmatch.search.annealing import Start
from graphmatch.search.completion import pair_twins
from graphmatch.search.fusion import best_subset, fuse


@pytest.mark.parametrize("rng", range(10))
def test_the_cut_finds_the_best_subset(rng):
    rng = np.random.default_rng(rng)
    gains, bonds = rng.integers(-6, 7, 8), np.triu(rng.integers(-4, 4, (8, 8)).clip(0), 1)
    bonds += bonds.T

    def worth(chosen):
        return gains @ chosen - chosen @ bonds @ (1 - chosen)

    found = best_subset(gains, sp.csr_array(bonds)).astype(int)
    assert worth(found) == max(worth(np.array(chosen)) for chosen in product((0, 1), repeat=8))


def test_fusion_takes_from_each_matching_what_it_has_right():
    problem, truth = problem_of(*noisy_matrices(300, 14, 0.9, 0)), np.arange(300, dtype=np.int32)
    first, second = truth.copy(), truth.copy()
    first[:40], first[40:50] = np.roll(truth[:40], 1), -1
    second[100:160] = np.roll(truth[100:160], 7)
    posterior = Start.at(problem, first).posterior
    assert np.array_equal(fuse(posterior, first, second), truth)
    assert np.array_equal(fuse(posterior, first, first), first)


def test_loose_vertices_go_to_the_hubs_that_they_share():
    graph = nx.complete_bipartite_graph(2, 300)
    graph.add_edges_from((0, leaf) for leaf in range(302, 500))
    graph.add_nodes_from([500, 501])
    partner = np.full(502, -1, np.int32)
    partner[:2] = 0, 1
    partner = pair_twins(problem_of(graph, graph), partner)
    assert sorted(partner[2:302]) == list(range(2, 302)) and sorted(partner[302:500]) == list(range(302, 500))
    assert partner[500:].tolist() == [-1, -1]


def test_members_of_a_clique_that_only_noise_tells_apart_are_not_sure():
    graph, rng = nx.random_regular_graph(6, 400, seed=0), np.random.default_rng(0)
    for first in range(400, 640, 6):
        graph.add_edges_from(
            nx.complete_graph([*range(first, first + 6), *rng.choice(400, 8).tolist()]).edges
        )
    a, b, truth = models.subsample(graph, 0.9)
    m = match(a, b)
    right = m.indices == truth
    assert 0.6 < right.mean() < 0.8 and right[m.confidence >= 0.9].mean() > 0.97
    assert calibration_error(m.confidence, right) < 0.08
