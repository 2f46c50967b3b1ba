"""The kernels of the overlap searches, each beside a slow twin written from its formula."""

import itertools

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from graphmatch.arrays import inverse
from graphmatch.search import quadratic, subgraph, swaps, tabu
from graphmatch.search.quadratic import CLOSENESS, PRODUCT, SMALLER, Layer, Objective

RULES = {
    PRODUCT: lambda x, y: x * y,
    SMALLER: lambda x, y: np.minimum(x, y) - np.minimum(x, 0) - np.minimum(y, 0),
    CLOSENESS: lambda x, y: (x * y != 0) * (1 - abs(x - y) / 2),
}


class Problem:
    """Two layers with loops, labels, a sparse linear term and a seed. Its real weights leave no ties."""

    def __init__(self, rule, directed, n_b, n_a=7):
        self.rng = rng = np.random.default_rng([rule, directed, n_b])

        def matrix(n):
            values = rng.uniform(0 if rule == CLOSENESS else -1, 1, (n, n)) * (rng.random((n, n)) < 0.4)
            return values if directed else np.triu(values) + np.triu(values, 1).T

        self.rule, self.layers = RULES[rule], [(matrix(n_a), matrix(n_b), worth) for worth in (1, -0.3)]
        labels = rng.integers(2, size=n_a), rng.integers(2, size=n_b)
        linear = rng.normal(size=(n_a, n_b)) * (rng.random((n_a, n_b)) < 0.3)
        self.alone = linear + 0.5 * np.equal.outer(*labels)
        self.start = rng.permutation(n_b)[:n_a].astype(np.int32)
        seeds = np.where(np.arange(n_a) == 2, self.start, -1)
        layers = [Layer(sp.csr_array(a), sp.csr_array(b), worth) for a, b, worth in self.layers]
        self.objective = Objective.of(layers, directed, rule, seeds, labels, linear, 0.5)

    def value(self, partner):
        rows = np.flatnonzero(partner >= 0)
        ours, theirs = np.ix_(rows, rows), np.ix_(partner[rows], partner[rows])
        edges = sum(worth * self.rule(a[ours], b[theirs]).sum() for a, b, worth in self.layers)
        return edges + self.alone[rows, partner[rows]].sum()

    def swaps(self, partner, i):
        for k in range(self.alone.shape[1]):
            if i != 2 and k not in (partner[2], partner[i]):
                moved = np.where(partner == k, partner[i], partner)
                moved[i] = k
                yield moved


@pytest.fixture(params=itertools.product(RULES, (False, True), (7, 10)), ids=str)
def problem(request):
    return Problem(*request.param)


def test_value_and_each_vertex_s_part(problem):
    start, earned = problem.start, np.empty(7)
    assert quadratic.measure(problem.objective, start, earned) == pytest.approx(problem.value(start))
    without = [problem.value(np.where(np.arange(7) == i, -1, start)) for i in range(7)]
    assert earned == pytest.approx(problem.value(start) - np.array(without))
    alone = [problem.value(np.where(np.arange(7) == 3, k, -1)) for k in range(problem.alone.shape[1])]
    assert quadratic.vertex_gains(problem.objective, 3) == pytest.approx(alone)


def test_tabu_walk(problem):
    tenures = problem.rng.integers(1, 6, (40, 1), np.int32).repeat(2, axis=1)
    dense, until = tabu.Dense.of(problem.objective), np.zeros(problem.alone.shape)
    best = partner = problem.start
    for step, (tenure, _) in enumerate(tenures):
        allowed = [
            moved
            for i in range(7)
            for moved in problem.swaps(partner, i)
            if (until[np.arange(7), moved] <= step)[moved != partner].any()
            or problem.value(moved) > problem.value(best) + 1e-9
        ]
        moved = max(allowed, key=problem.value)
        until[moved != partner, partner[moved != partner]] = step + 1 + tenure
        partner, best = moved, max(best, moved, key=problem.value)
        found = tabu.walk(dense, problem.start, tenures[: step + 1])
        assert problem.value(found) == pytest.approx(problem.value(best))


def visited(problem, vertices, temperature, noise):
    n_b, partner, earned = problem.alone.shape[1], problem.start.copy(), np.empty(7)
    quadratic.measure(problem.objective, partner, earned)
    state = partner, inverse(partner, n_b), earned, swaps.Tally.empty(n_b)
    offers = np.tile(np.arange(n_b), (len(vertices), 1))
    return partner, swaps.visit(problem.objective, *state, np.array(vertices), offers, temperature, noise)


def test_cold_visits_make_the_best_swaps(problem):
    vertices, expected = [0, 1, 3, 4, 5, 6] * 2, problem.start
    for i in vertices:
        expected = max(expected, *problem.swaps(expected, i), key=problem.value)
    partner, gain = visited(problem, vertices, 0.0, np.zeros(1))
    assert problem.value(partner) == pytest.approx(problem.value(expected))
    assert gain == pytest.approx(problem.value(partner) - problem.value(problem.start))


def test_warm_visits_draw_by_boltzmann_weights():
    problem = Problem(PRODUCT, True, 10)
    outcomes = [problem.start, *problem.swaps(problem.start, 0)]
    weights = np.exp([problem.value(outcome) for outcome in outcomes])
    drawn = [visited(problem, [0], 1.0, problem.rng.gumbel(size=16))[0][0] for _ in range(2000)]
    shares = np.bincount(drawn, minlength=10)[[outcome[0] for outcome in outcomes]] / len(drawn)
    assert shares == pytest.approx(weights / weights.sum(), abs=0.04)


def plain(a, b, seeds=None):
    layer = Layer(*(nx.to_scipy_sparse_array(graph, range(len(graph))) for graph in (a, b)))
    return Objective.of([layer], a.is_directed(), CLOSENESS, np.full(len(a), -1) if seeds is None else seeds)


@pytest.mark.parametrize("seed", range(5))
def test_greedy_extension(seed):
    a, b = nx.gnm_random_graph(9, 14, seed), nx.gnm_random_graph(14, 25, seed)
    preference, start = np.random.default_rng(seed).random(14), np.array([-1] * 7 + [5, 0], np.int32)
    expected = {7: 5, 8: 0}
    while len(expected) < 9:
        i = max((v for v in a if v not in expected), key=lambda v: len(expected.keys() & a[v]))
        around = {expected[j] for j in a[i] if j in expected}
        expected[i] = max(
            (len(around & set(b[k])), preference[k], k) for k in b if k not in expected.values()
        )[2]
    assert swaps.extend(plain(a, b), start, preference).tolist() == [expected[i] for i in range(9)]


def test_ceiling_counts_every_edge_and_each_best_partner():
    problem = Problem(CLOSENESS, True, 10)
    gains = np.array([quadratic.vertex_gains(problem.objective, i) for i in range(7)])
    edges = sum(
        w * min(np.count_nonzero(m - np.diag(m.diagonal())) for m in (a, b)) for a, b, w in problem.layers
    )
    expected = edges + np.delete(gains, 2, 0).max(1).sum() + gains[2, problem.start[2]]
    assert problem.objective.ceiling() == pytest.approx(expected)


def test_triangles_and_the_pairs_that_they_allow():
    a, b = nx.gnm_random_graph(8, 15, 0), nx.gnm_random_graph(20, 50, 0)
    placer = subgraph.Placer(plain(a, b))

    def triangles(graph, v):
        return [len(set(graph[v]) & set(graph[u])) for u in sorted(graph[v])]

    def covers(i, k):
        ours, theirs = sorted(triangles(a, i))[::-1], sorted(triangles(b, k))[::-1]
        return len(ours) <= len(theirs) and all(x <= y for x, y in zip(ours, theirs, strict=False))

    assert placer.triangles[1].tolist() == [count for v in b for count in triangles(b, v)]
    expected = np.array([[covers(i, k) for k in b] for i in a])
    assert 0 < expected.mean() < 1
    np.testing.assert_array_equal(placer.allowed, expected | ~expected.any(1, keepdims=True))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("induced", [False, True])
def test_a_copy_is_placed_exactly_when_networkx_finds_one(directed, induced):
    outcomes, rng = [], np.random.default_rng(0)
    for _ in range(60):
        a, b = (
            nx.gnm_random_graph(n, m, rng, directed) for n, m in ((6 - directed, 8 - 2 * directed), (11, 20))
        )
        matcher = (nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher)(b, a)
        outcomes.append(matcher.subgraph_is_isomorphic() if induced else matcher.subgraph_is_monomorphic())
        partner = subgraph.Placer(plain(a, b)).place(induced, 0.0, 10**9, rng)[0]
        assert (partner.min() >= 0) == outcomes[-1]
        assert len(set(partner[partner >= 0])) == np.sum(partner >= 0)
        assert all(b.has_edge(partner[i], partner[j]) for i, j in a.edges if min(partner[[i, j]]) >= 0)
    assert 0 < np.mean(outcomes) < 1


def test_a_hopeless_search_stops_at_its_budget():
    placer = subgraph.Placer(plain(nx.cycle_graph(31), nx.complete_bipartite_graph(30, 30)))
    partner, _, steps = placer.place(False, 0.0, 100_000, np.random.default_rng(0))
    assert 100_000 <= steps < 102_000 and partner.min() < 0
