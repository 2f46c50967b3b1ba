"""Seeds, similarity and features."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from pairs import one_to_one

from graphmatch import match, models
from graphmatch.methods import Auto
from graphmatch.metrics import accuracy

# Both are too noisy to match from edges alone. Only the first is small enough to compare all pairs.
SIZES = pytest.mark.parametrize("n", [500, 9000])


def hard_pair(n):
    return models.erdos_renyi(n, 9, 0.58, rng=n)


@SIZES
def test_seeds_in_any_order_are_kept_and_spread(n):
    a, b, truth = hard_pair(n)
    chosen = np.random.default_rng(0).permutation(n)[: n // 15]
    m = match(a, b, seeds={int(i): int(truth[i]) for i in chosen})
    assert accuracy(m, truth) > 0.9 and m.related
    assert np.array_equal(m.indices[chosen], truth[chosen]) and (m.confidence[chosen] == 1).all()


def test_a_wrong_seed_is_kept_but_a_doubtful_one_is_overruled():
    a, b, truth = models.erdos_renyi(400, 10, 0.85)
    assert match(a, b, seeds={0: int(truth[1])}).indices[0] == truth[1]
    doubtful = [(0, int(truth[1]), 1.0), *((i, int(truth[i]), 1.0) for i in range(2, 20))]
    assert match(a, b, similarity=pd.DataFrame(doubtful, columns=["a", "b", "score"])).indices[0] == truth[0]


def test_seeds_are_no_evidence():
    a, b = (models.erdos_renyi(300, 6, 1, rng).a for rng in range(2))
    m = match(a, b, seeds={i: i for i in range(150)})
    assert not m.related and (m.confidence[:150] == 1).all() and m.confidence[150:].mean() < 0.1


@SIZES
def test_a_few_scored_pairs_of_which_half_are_wrong(n):
    a, b, truth = hard_pair(n)
    rows = np.arange(n // 5)
    columns = np.where(rows % 2, truth[rows], truth[-1 - rows])
    scores = sp.csr_array((np.full(len(rows), -3.0), (rows, columns)), shape=(n, n))
    assert accuracy(match(a, b, similarity=scores), truth) > 0.9


def test_a_weak_dense_similarity_on_any_scale():
    a, b, truth = hard_pair(500)
    scores = np.random.default_rng(0).standard_normal((500, 500))
    scores[np.arange(500), truth] += 1.5
    m = match(a, b, similarity=scores)
    assert accuracy(m, truth) > 0.9
    assert np.array_equal(m.indices, match(a, b, similarity=1e6 * np.exp(scores)).indices)


@SIZES
@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_noisy_features(n, kind):
    a, b, truth = hard_pair(n)
    rng = np.random.default_rng(0)
    if kind == "numeric":
        own = rng.standard_normal((n, 4))
        other = own + 0.4 * rng.standard_normal((n, 4))
    else:
        own = rng.integers(12, size=(n, 2))
        own, other = (x.astype(str) for x in (own, np.where(rng.random((n, 2)) < 0.9, own, own[::-1])))
    features = pd.DataFrame(own), pd.DataFrame(other[np.argsort(truth)])
    assert accuracy(match(a, b, features=features), truth) > 0.9


@pytest.mark.parametrize("hint", ["features", "similarity"])
def test_useless_hints_do_no_harm_and_prove_nothing(hint):
    rng = np.random.default_rng(0)
    useless = {
        hint: tuple(rng.standard_normal((2, 500, 6))) if hint == "features" else rng.random((500, 500))
    }
    a, b, truth = models.erdos_renyi(500, 8, 0.8)
    assert accuracy(match(a, b, **useless), truth) > 0.98
    assert not match(a, models.erdos_renyi(500, 8, 0.8, rng=1).a, **useless).related


def test_features_alone_are_evidence():
    features = np.random.default_rng(0).standard_normal((60, 5))
    m = match(np.zeros((60, 60)), np.zeros((60, 60)), features=(features, features + 0.01))
    assert np.array_equal(m.indices, np.arange(60)) and m.related and m.confidence.min() > 0.9


def test_seeds_together_with_a_similarity():
    a, b, truth = models.erdos_renyi(80, 6, 0.9)
    scores = np.eye(80)[truth]
    m = match(a, b, seeds=[(7, int(truth[3])), (3, int(truth[7]))], similarity=scores)
    truth[[3, 7]] = truth[[7, 3]]
    assert np.array_equal(m.indices, truth)


@pytest.mark.parametrize("swap", [False, True])
def test_49_against_51_vertices_in_their_own_coordinates(swap):
    large = models.erdos_renyi(51, 8, 1).a.layers[0].toarray()
    small, scores = large[2:, 2:], np.eye(51)[2:]
    m = match(large, small, similarity=scores.T) if swap else match(small, large, similarity=scores)
    assert m.indices.tolist() == ([-1, -1, *range(49)] if swap else list(range(2, 51)))


def test_two_matrices_of_ones():
    m = match(np.ones((2, 2)), np.ones((2, 2)))
    assert sorted(m.indices) == [0, 1] and m.common_edges == 1 and m.confidence.max() <= 0.5


def test_restarts_do_not_share_one_random_state(monkeypatch):
    from graphmatch.search import solvers as search

    draws, compare = [], search.compare_all_pairs

    def watched(problem, schedule, signatures, rng):
        draws.append(rng.random())
        return compare(problem, schedule, signatures, rng)

    monkeypatch.setattr(search, "compare_all_pairs", watched)
    a, b, _ = models.erdos_renyi(100, 5, 0.3)
    assert one_to_one(match(a, b, method=Auto(effort=2)))
    assert len(set(draws)) == len(draws) > 4
