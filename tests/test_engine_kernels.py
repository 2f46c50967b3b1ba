"""The engine's kernels beside slow twins that are written from the formulas."""

import numba
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.polynomial.hermite_e import hermeval
from pairs import noisy_matrices, problem_of
from scipy.special import factorial

import graphmatch
from graphmatch import models
from graphmatch.model.noise import Noise
from graphmatch.native import simd
from graphmatch.native.simd import LANES, padded
from graphmatch.search import signatures
from graphmatch.search.dense_messages import AllPairs
from graphmatch.search.signatures import make_prior
from graphmatch.search.sinkhorn import Balance
from graphmatch.search.sparse_beliefs import FewCandidates
from graphmatch.search.sparse_messages import Rules


@numba.njit
def lane_functions(x, out):
    simd.store(out, 0, simd.exp(simd.load(x, 0)))
    simd.store(out, LANES, simd.log(simd.load(out, 0)))
    simd.store(out, 2 * LANES, 1.0 - simd.load(x, 0) * 2.0 + simd.repeat(3.0))
    return simd.total(simd.load(x, 0)), simd.largest(simd.load(x, 0))


def test_lanes_equal_numpy():
    for x in np.random.default_rng(0).uniform(-40, 80, (50, LANES)).astype(np.float32):
        out = np.empty((3, LANES), np.float32)
        total, largest = lane_functions(x, out)
        np.testing.assert_allclose(out[0], np.exp(x), 2e-5)
        np.testing.assert_allclose(out[1:], [x, 4 - 2 * x], atol=3e-5)
        assert total == pytest.approx(x.sum(), abs=1e-3) and largest == x.max()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kept", [40, 25])
def test_reordering_equals_indexing(directed, kept):
    matrix = noisy_matrices(40, 5, 1, 0, directed=directed, weighted=True)[0] + sp.eye_array(40)
    order = np.random.default_rng(1).permutation(40)[:kept]
    [layer] = graphmatch.as_graph(matrix).reordered(order).layers
    assert layer.has_sorted_indices and np.array_equal(
        layer.toarray(), matrix.toarray()[np.ix_(order, order)]
    )


def test_balance_equals_sinkhorn_with_room_for_no_partner():
    n_a, n_b, log_odds = 45, 37, -2.0
    scores = np.random.default_rng(0).normal(0, 2, (n_a, padded(n_b))).astype(np.float32)
    odds, columns = np.exp(scores[:, :n_b] + log_odds, dtype=float), np.ones(n_b)
    for _ in range(500):
        rows = 1 / (1 + odds @ columns)
        columns = 1 / (1 + rows @ odds)
    expected = rows[:, None] * odds * columns

    balance = Balance(n_a, n_b, padded(n_b) // LANES, 1)
    balance.run(scores, log_odds, 500)
    found = balance.row_scale[:n_a, None] * (scores * balance.column_scale)[:, :n_b]
    np.testing.assert_allclose(found, expected, 1e-3)
    np.testing.assert_allclose(balance.row_mass, expected.sum(1), 1e-3)


def by_kind(side, n_kinds):
    """An adjacency matrix for each kind."""
    return np.array([side.matrix((side.kinds() == kind) * 1.0).toarray() for kind in range(n_kinds)])


def literal_factors(ratio, edges, heard, survival, lift, mass, cavity):
    """[kind, i, l]: what l says of i being the partner of its neighbour, and [kind, j, l] of j, as heard."""
    support = np.array([edges[kind].T @ ratio * np.exp(-cavity * heard[kind]) for kind in range(len(edges))])
    chance = np.maximum(edges.sum(1).T @ lift, 1e-9)
    vouched = np.einsum("kil,ko,io->oil", support, lift, survival / chance)
    return np.log(1 - survival[:, None, None] * mass + vouched)


@pytest.mark.parametrize("kinds", [{}, {"directed": True}, {"weighted": True}], ids=str)
def test_an_all_pairs_sweep_equals_its_formula(kinds):
    a, b = noisy_matrices(70, 5, 0.8, 0, **kinds)
    channels = problem_of(a, b[:50, :50]).channels
    noise, count, beta, cavity = Noise.assumed(channels, 0.7), channels.n_kinds, 0.5, 0.8
    in_a, in_b = by_kind(channels.a, count), by_kind(channels.b, count)
    reverse_a, reverse_b = (side.reverse[:count] for side in (channels.a, channels.b))
    share_a, share_b = (np.maximum(e.sum((0, 1)), 1) / e.sum() for e in (in_a, in_b))
    prior = np.random.default_rng(0).normal(size=(96, 64)).astype(np.float32)
    engine = AllPairs(channels)
    engine.set_prior(prior)
    engine.start(-1.0)
    heard_a, heard_b = np.zeros((count, 70, 50)), np.zeros((count, 50, 70))
    for _ in range(3):
        x, mass_a, mass_b = engine.beliefs(), engine.row_mass[:70], engine.column_mass[:50]
        ratio_b, ratio_a = x * mass_b / (share_a @ x), x.T * mass_a / (x @ share_b)
        to_b = literal_factors(
            ratio_b, in_a, heard_a, noise.survival_b, noise.lift[reverse_a], mass_b, cavity
        )
        to_a = literal_factors(
            ratio_a, in_b, heard_b, noise.survival_a, noise.lift.T[reverse_b], mass_a, cavity
        )
        heard_a, heard_b = to_a.transpose(0, 2, 1), to_b.transpose(0, 2, 1)
        scores = prior[:70, :50] + beta * ((in_a @ heard_a).sum(0) + (in_b @ heard_b).sum(0).T)

        engine.sweep(noise, beta, cavity, 0.0, -1.0)
        # Balancing adds only a term for each row and one for each column.
        gap = np.log(engine.beliefs()) - scores
        assert np.abs(gap - gap.mean(0) - gap.mean(1)[:, None] + gap.mean()).max() < 1e-3


def test_tree_counts_are_sums_of_hermite_products_over_neighbours():
    side = problem_of(*noisy_matrices(50, 4, 1, 0)).channels.a
    forests, sizes = signatures._forests(6)
    assert np.bincount(sizes).tolist() == [0, 1, 1, 2, 4, 9, 20]  # the rooted trees
    counts = np.random.default_rng(0).uniform(-3, 3, (50, len(sizes))).astype(np.float32)

    def product(forest):
        orders = {tree: forest.count(tree) for tree in forest}
        terms = [
            hermeval(counts[:, tree], [0] * k + [1]) / np.sqrt(factorial(k)) for tree, k in orders.items()
        ]
        return np.prod(terms, 0)

    below, known = (np.column_stack(list(map(product, forests[size]))) for size in (5, 2))
    width = below.shape[1]
    products, rows = np.zeros(50 * width + LANES, np.float32), np.zeros(50 * (width + 2) + LANES, np.float32)
    signatures._multiply(0, 50, counts, signatures._table(forests[5]), products)
    signatures._describe(0, 50, side, products, width, counts, signatures._table(forests[2]), rows)
    summed = side.matrix() @ below / np.sqrt(np.maximum(side.degree, 1))[:, None]
    np.testing.assert_allclose(rows[:-LANES].reshape(50, -1), np.hstack([summed, known]), atol=1e-3)


def test_signatures_are_white_and_correlate_as_their_size_says():
    a, b, truth = models.erdos_renyi(20_000, 10, 0.9)
    found = signatures.make_signatures(problem_of(a, b).channels, 5, False)
    assert np.abs(np.cov(found.a.T) - np.eye(len(found.edges))).max() < 0.1
    np.testing.assert_allclose((found.a * found.b[truth]).mean(0), 0.9**found.edges, atol=0.12)


def test_the_prior_is_the_likelihood_ratio_of_correlated_normals():
    from scipy.stats import multivariate_normal, norm

    found = signatures.make_signatures(problem_of(*noisy_matrices(200, 6, 0.9, 0)).channels, 3, False)
    prior = make_prior(found, 0.8)
    expected = sum(
        multivariate_normal.logpdf([x, y], cov=[[1, rho], [rho, 1]]) - norm.logpdf(x) - norm.logpdf(y)
        for x, y, rho in zip(found.a[3], found.b[7], found.correlations(0.8), strict=True)
    )
    ratio = (prior.left[3] * prior.gain) @ prior.right[7] + prior.own_a[3] + prior.own_b[7]
    assert ratio == pytest.approx(expected, abs=1e-3)


def test_a_visit_picks_the_partner_with_the_most_common_neighbours():
    a, b = noisy_matrices(300, 12, 0.8, 0)
    problem, seeds = problem_of(a, b), np.where(np.arange(300) < 150, np.arange(300), -1).astype(np.int32)
    noise = Noise.assumed(problem.channels, 0.8)
    no_guesses, not_held = np.full((300, 1), -1, np.int32), np.full(300, -np.inf, np.float32)
    beliefs = FewCandidates(problem.channels, no_guesses, not_held, seeds)
    prior = make_prior(signatures.make_signatures(problem.channels, 1, False), 0.8)
    rules = Rules(noise.edge_weights, noise.typical_weight, 1.0, 1.0, 0.0, -5.0, False, False)
    beliefs.sweep(noise, problem.assumed, prior, rules)

    common = (a[150:, :150] @ b[:150, 150:]).toarray()
    clear = np.diff(np.sort(common)[:, -2:]).ravel() >= 2
    assert clear.sum() > 80
    assert np.array_equal(beliefs.state.best[150:][clear], 150 + common.argmax(1)[clear])
    slots, claims = beliefs.state.slots.ravel(), np.zeros(301)
    np.add.at(claims, slots["partner"], slots["odds"])
    np.testing.assert_allclose(beliefs.state.claim, claims[:300], 1e-6)
    np.testing.assert_allclose(beliefs.state.mass_b, claims[:300] / (1 + claims[:300]), 1e-5)
