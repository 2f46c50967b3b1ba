"""Calibration, the verdict, and confidence for the papers' methods."""

import networkx as nx
import numpy as np
import pytest
from pairs import clustered

from graphmatch import InputError, match, models
from graphmatch.metrics import accuracy, calibration_error


def pooled(pairs, **options):
    results = [(match(a, b, **options), truth) for a, b, truth in pairs]
    right = np.concatenate([(m.indices == truth) & (truth >= 0) for m, truth in results])
    return np.concatenate([m.confidence for m, _ in results]), right


def test_random_pairs_from_easy_to_hopeless_are_calibrated():
    settings = [(2.5, 0.95, 1), (3, 0.87, 1), (4, 0.8, 1), (4, 0.6, 1), (5, 0.95, 0.9)]
    pairs = [models.erdos_renyi(1000, degree, s, keep=keep) for degree, s, keep in settings]
    confidence, right = pooled(pairs)
    assert calibration_error(confidence, right) < 0.03 and right[confidence >= 0.9].mean() > 0.97
    assert np.mean((confidence > 0.05) & (confidence < 0.9)) > 0.03


def test_clustered_pairs_are_calibrated():
    confidence, right = pooled(models.subsample(clustered(800, rng), 0.88, rng) for rng in range(3))
    assert calibration_error(confidence, right) < 0.06 and right[confidence >= 0.9].mean() > 0.95


@pytest.mark.parametrize("rng", range(3))
@pytest.mark.parametrize(
    ("graph", "s"),
    [
        (nx.disjoint_union_all([nx.powerlaw_cluster_graph(200, 4, 0.3, seed=0)] * 3), 0.93),
        (nx.grid_2d_graph(12, 20), 0.99),
        (nx.hexagonal_lattice_graph(12, 12), 0.95),
    ],
    ids=["identical parts", "lattice", "very noisy lattice"],
)
def test_noisy_copies_of_a_symmetric_network_have_no_sure_pairs(graph, s, rng):
    assert match(*models.subsample(graph, s, rng)[:2]).confidence.max() < 0.9


UNRELATED = {
    "sparse": lambda rng: models.erdos_renyi(300, 3, 1, rng).a,
    "dense": lambda rng: models.erdos_renyi(200, 60, 1, rng).a,
    "small": lambda rng: models.erdos_renyi(50, 5, 1, rng).a,
    "large": lambda rng: models.erdos_renyi(20_000, 6, 1, rng).a,
    "wigner": lambda rng: models.wigner(80, 0, rng).a,
    "power law": lambda rng: nx.expected_degree_graph(60 / np.arange(1, 501) ** 0.6, rng, selfloops=False),
    "large power law": lambda rng: nx.expected_degree_graph(
        900 / np.arange(1, 6501) ** 0.6, rng, selfloops=False
    ),
    "regular": lambda rng: nx.random_regular_graph(3, 200, seed=rng),
    "clustered": lambda rng: clustered(500, rng),
    "distances": lambda rng: np.linalg.norm(
        (x := np.random.default_rng(rng).random((150, 2)))[:, None] - x, axis=2
    ),
}


@pytest.mark.parametrize("name", UNRELATED)
def test_unrelated_graphs_find_no_match(name):
    m = match(UNRELATED[name](1), UNRELATED[name](2))
    assert not m.related and m.confidence.mean() < 0.15
    assert m.summary().startswith("no match found") and "does not show" in m.summary()


def test_the_estimates_are_near_the_truth():
    a, b, truth = models.erdos_renyi(2000, 10, 0.8)
    sparser = models.subsample(b, 0.9, 1)
    m = match(a, b)
    assert m.noise == pytest.approx((0.2, 0.2), abs=0.02) and m.overlap == pytest.approx(2000, abs=10)
    assert m.expected_right == pytest.approx(2000 * accuracy(m, truth), abs=10)
    assert match(a, sparser.a).noise == pytest.approx((1 - 0.8 * 0.9, 0.2), abs=0.02)


def test_alternatives_are_probabilities_led_by_the_pair():
    a, b, _ = models.erdos_renyi(400, 3, 0.92)
    m = match(a, b)
    for label, partner in m.mapping.items():
        chances = dict(m.alternatives(label, k=50))
        assert chances[partner] == pytest.approx(m.confidence[label]) and sum(chances.values()) < 1.001
    with pytest.raises(InputError, match="'nobody' is not a vertex"):
        m.alternatives("nobody")


@pytest.mark.parametrize(
    ("pair", "method"),
    [(models.erdos_renyi(600, 30, 0.98), "degree-profile"), (models.wigner(200, 0.25), "degree-profile")],
)
def test_a_named_method_gets_confidence_without_a_change_of_matching(pair, method):
    plain, judged = (match(pair.a, pair.b, method=method, confidence=wanted) for wanted in (None, True))
    right = judged.indices == pair.truth
    assert np.array_equal(plain.indices, judged.indices) and 0.2 < right.mean() < 0.98
    assert judged.related and calibration_error(judged.confidence, right) < 0.05
    with pytest.raises(InputError, match="confidence=True"):
        _ = plain.confidence
