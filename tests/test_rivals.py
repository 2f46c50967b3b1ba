"""Never sure and wrong: mirror images, structured strangers, orphans, and what the summary says of them."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from pairs import random_matrix, shuffled_match, symmetric, thinned
from scipy.spatial.distance import cdist

from graphmatch import match, models


def two_halves(same, across):
    return np.block([[same, across], [across, same]])


def mirrored(kind, rng):
    """Two noisy copies of a network whose vertices i and i + 80 are alike."""
    if kind == "full":
        body = two_halves(*(symmetric(m) for m in rng.normal(size=(2, 80, 80))))
        return [body + 0.2 * symmetric(rng.normal(size=body.shape)) for _ in "ab"]
    body = two_halves(*(rng.random((2, 80, 80)) < [[[0.1]], [[0.04]]]) * rng.lognormal(size=(2, 80, 80)))
    return [m * rng.lognormal(0, 0.2, m.shape) for m in thinned(body, 0.9, rng, directed=True)]


@pytest.mark.parametrize("rng", range(3))
@pytest.mark.parametrize("kind", ["directed and weighted", "full"])
def test_a_mirror_image_shares_the_confidence_and_is_listed(kind, rng):
    rng = np.random.default_rng(rng)
    m, truth = shuffled_match(*mirrored(kind, rng), rng)
    images = np.array([truth, np.roll(truth, 80)])
    assert m.related and (m.indices == images).mean(1).max() > 0.97  # whole, in one orientation
    assert 0.4 < m.confidence.mean() < 0.7
    listed = [{label for label, _ in m.alternatives(i, 2)} == set(images[:, i]) for i in range(160)]
    assert np.mean(listed) > 0.9 and "mirror image" in m.summary() and "A few seeds" in m.summary()


def test_seeds_settle_a_mirror():
    a, b = mirrored("directed and weighted", np.random.default_rng(0))
    m = match(a, b, seeds={i: i for i in range(6)})
    assert np.mean(m.indices == np.arange(160)) > 0.97 and np.mean(m.confidence >= 0.9) > 0.9


def test_an_ambiguous_part_leaves_the_rest_sure():
    rng = np.random.default_rng(0)
    part, rest = random_matrix(40, 8, rng), random_matrix(150, 8, rng)
    m, truth = shuffled_match(*thinned(sp.block_diag([rest, part, part]).toarray(), 0.95, rng), rng)
    assert np.mean((m.confidence[:150] >= 0.9) & (m.indices == truth)[:150]) > 0.9
    assert m.confidence[150:].mean() < 0.75


def gravity(rng):
    mass, places = rng.lognormal(size=80), rng.random((80, 2))
    return symmetric(rng.poisson(0.1 * np.outer(mass, mass) / (cdist(places, places) + 0.05))) * 1.0


STRANGERS = {
    "point clouds": lambda rng: cdist(points := rng.random((30, 3)), points),
    "directed trees": lambda rng: nx.to_numpy_array(nx.gn_graph(200, seed=int(rng.integers(1 << 30)))),
    "blocks": lambda rng: (
        symmetric(rng.random((160, 160)) < 0.01 + np.kron(np.eye(8), np.full((20, 20), 0.3))) * 1.0
    ),
    "counts": gravity,
}


@pytest.mark.parametrize("name", STRANGERS)
def test_structured_strangers_are_seldom_called_related(name):
    rng = np.random.default_rng(0)
    assert sum(match(STRANGERS[name](rng), STRANGERS[name](rng)).related for _ in range(6)) <= 1


def test_a_published_method_gets_the_same_verdict():
    rng = np.random.default_rng(0)
    pairs = ([STRANGERS["blocks"](rng) for _ in "ab"] for _ in range(4))
    assert sum(match(*pair, method="degree-profile", confidence=True).related for pair in pairs) <= 1


@pytest.mark.parametrize(
    ("graph", "ways"), [(nx.path_graph(9), "2"), (nx.cycle_graph(12), "24"), (nx.petersen_graph(), "120")]
)
def test_an_exact_copy_is_a_match_in_so_many_ways(graph, ways):
    m = match(graph, graph)
    assert m.related and f"the same shape, in {ways} ways" in m.summary()


def test_orphans_in_a_clustered_graph_are_not_sure():
    a, b, truth = models.subsample(nx.random_geometric_graph(900, 0.18, dim=3, seed=0), 0.95, keep=0.8)
    m, orphan = match(a, b), truth < 0
    assert np.mean(m.confidence[orphan] >= 0.9) < 0.08 and np.mean(m.indices[orphan] < 0) > 0.35
    assert m.overlap == pytest.approx(np.sum(~orphan), rel=0.1)


def test_full_matrices_are_summed_up_by_their_correlation():
    text = match(*models.wigner(100, 0.6)[:2]).summary()
    assert float(text.split("correlate at ")[1][:4]) == pytest.approx(0.8, abs=0.03)
    assert "lacks" not in text and "common" not in text
