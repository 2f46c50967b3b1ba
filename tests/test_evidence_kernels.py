"""The kernels that weigh a matching, beside slow twins that are written from the formulas."""

from itertools import permutations

import networkx as nx
import numba
import numpy as np
import pytest
from pairs import clustered, noisy_matrices, problem_of

from graphmatch.model import walks
from graphmatch.model.channels import neighbour_sums
from graphmatch.model.likelihood import weigh
from graphmatch.model.noise import Noise, agreement, edge_gain
from graphmatch.model.score import REWIRED_GAIN, REWIRED_LOG_ODDS, REWIRED_LOSS
from graphmatch.model.votes import count_votes, enrol, make_ballot, nominate
from graphmatch.search.annealing import Start
from graphmatch.search.chain import Chain
from graphmatch.search.colours import alike_classes
from graphmatch.search.movable import LEAD, movable


@numba.njit
def gain(weight, shift):
    return edge_gain(weight, shift)


def partly_wrong(n, rng):
    """Mostly the identity, with some pairs mixed up and some vertices loose."""
    partner = np.arange(n, dtype=np.int32)
    partner[: n // 4] = np.random.default_rng(rng).permutation(n // 4)
    partner[-n // 10 :] = -1
    return partner


def kinds_matrix(side):
    return side.matrix(side.kinds() + 1.0).toarray().astype(int)


def test_an_edges_gain_is_near_the_soft_maximum():
    for shift in np.linspace(-12, 2, 57):
        assert gain(6.0, shift) == pytest.approx(np.logaddexp(0, 6 + shift), abs=0.12)


def test_agreement_counts_edges_by_kind():
    channels = problem_of(*noisy_matrices(80, 6, 0.8, 0, directed=True)).channels
    partner, kinds = partly_wrong(80, 1), channels.n_kinds
    rows = np.flatnonzero(partner >= 0)
    in_a = kinds_matrix(channels.a)[np.ix_(rows, rows)]
    in_b = kinds_matrix(channels.b)[np.ix_(partner[rows], partner[rows])]
    table = np.zeros((kinds + 1, kinds + 1), int)
    np.add.at(table, (in_a, in_b), 1)
    seen = agreement(channels, partner)
    assert np.array_equal(seen.conserved, table[1:, 1:])
    assert np.array_equal(seen.offered_a, table[1:].sum(1))
    assert np.array_equal(seen.offered_b, table[:, 1:].sum(0))


def test_edge_weights_add_up_to_the_likelihood_ratio():
    a, b = noisy_matrices(300, 30, 0.8, 0)
    problem, identity = problem_of(a, b), np.arange(300, dtype=np.int32)
    pairs = np.triu_indices(300, 1)
    joint = np.bincount(2 * a.toarray()[pairs] + b.toarray()[pairs]).reshape(2, 2)
    literal = (joint * np.log(joint * joint.sum() / np.outer(joint.sum(1), joint.sum(0)))).sum()
    # Besides the matchings, the surplus pays a little for its fitted rates.
    assert weigh(problem, identity).surplus == pytest.approx(literal - np.log(identity + 1.0).sum(), abs=20)


def test_neighbour_sums_weigh_kinds():
    channels = problem_of(*noisy_matrices(60, 5, 1, 0, weighted=True)).channels
    values, factors = np.arange(60.0), np.arange(1.0, channels.n_kinds + 1)
    np.testing.assert_allclose(neighbour_sums(channels.a, values, factors), kinds_matrix(channels.a) @ values)


def test_walks_equal_matrix_powers():
    graph = clustered(120, 0)
    side, matrix = problem_of(graph, graph).channels.a, graph.skeleton.toarray() * 1.0
    two = matrix @ matrix
    assert np.array_equal(walks.closed_walks(side, 3)[:, 0], (two * matrix).sum(1))
    assert np.array_equal(side.matrix(walks.shared_neighbours(side)).toarray(), two * matrix)
    np.fill_diagonal(two, 0)
    expected = np.column_stack([(two * (two - 1)).sum(1), (two @ matrix * two).sum(1)])
    assert np.array_equal(walks.closed_walks(side, 3)[:, 1:], expected)


def test_closure_tells_clustered_graphs_from_random_ones():
    assert problem_of(*noisy_matrices(1000, 10, 0.9, 0)).structure.clustering == 0
    graph = nx.watts_strogatz_graph(1000, 10, 0)
    assert problem_of(graph, graph).structure.clustering == pytest.approx(nx.transitivity(graph), abs=0.1)


@pytest.mark.parametrize("rng", range(5))
def test_alike_classes_equal_colour_refinement(rng):
    graph = nx.disjoint_union_all([nx.random_labeled_tree(30, seed=rng)] * 2 + [nx.path_graph(41)])
    graph.add_edge(0, 30 + rng % 2)
    colours = dict.fromkeys(graph, 0)
    for _ in graph:
        colours = {i: hash((colours[i], *sorted(colours[j] for j in graph[i]))) for i in graph}
    expected = np.array(list(colours.values()))
    found = alike_classes(problem_of(graph, graph).channels.a, np.zeros(len(graph), np.uint64))
    found = np.where(found < 0, -1 - np.arange(len(graph)), found)
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)


@numba.njit
def tally(ballot, i, pinned, b, weights):
    nominate(ballot, 0, pinned)
    for edge in range(b.ptr[i], b.ptr[i + 1]):
        enrol(ballot, edge - b.ptr[i], b, edge, b.idx[edge], 0.0, 0)
    return count_votes(ballot, b.ptr[i + 1] - b.ptr[i], 1, False, b, weights, 0)


@pytest.mark.parametrize("budget", [5000, 100])
def test_votes_are_sums_over_the_voters_even_past_the_budget(budget):
    graph = nx.barabasi_albert_graph(400, 4, seed=0)
    channels, voters = problem_of(graph, graph).channels, list(graph[20])
    b, weights = channels.b, Noise.assumed(channels, 0.8).edge_weights
    ballot = make_ballot(b, len(voters), budget)
    count = tally(ballot, 20, 7, b, weights)
    totals = dict(ballot.candidates[["vertex", "total"]][:count].tolist())
    literal = {
        k: sum(gain(weights.by_kinds[0, 0], -b.hub[k]) for j in voters if j in graph[k]) for k in graph
    }
    reached = {k for k, total in literal.items() if total}
    assert reached <= totals.keys() if budget == 5000 else len(totals) < len(reached)
    for k in reached if budget == 5000 else (7, 20):  # the pinned candidate and the leader hear every voter
        assert totals[k] == pytest.approx(literal[k], rel=1e-4)


def test_settled_vertices_have_no_close_rival():
    a, b = noisy_matrices(400, 8, 0.85, 0)
    problem, identity = problem_of(a, b), np.arange(400, dtype=np.int32)
    settled = np.setdiff1d(identity, movable(problem, identity, agreement(problem.channels, identity)))
    common = (a @ b).toarray()
    lead = common.diagonal() - (common - np.diag(common.diagonal())).max(1)
    assert len(settled) > 200 and lead[settled].min() >= LEAD - 1


@pytest.mark.parametrize("rng", range(3))
def test_the_chain_visits_pairs_as_often_as_enumeration_says(rng):
    a, b = (matrix.toarray() for matrix in noisy_matrices(60, 6, 0.7, rng))
    movers = np.arange(5, dtype=np.int32)
    for matrix in (a, b):  # the movers share a neighbour and have few others, so they are hard to tell apart
        matrix[:5, 9:] = matrix[9:, :5] = 0
        matrix[:5, 59] = matrix[59, :5] = 1
    problem, identity = problem_of(a, b), np.arange(60, dtype=np.int32)
    posterior = Start.at(problem, identity).posterior
    energy = posterior.energy
    assert not problem.channels.a.uneven and not problem.structure.clustering

    expected, total = np.zeros((5, 5)), 0
    for choice in set(permutations([*range(5), *[-1] * 5], 5)):
        partner = np.append(choice, identity[5:])
        rows = np.flatnonzero(partner >= 0)
        kept = np.zeros((60, 60))
        kept[np.ix_(rows, rows)] = a[np.ix_(rows, rows)] * b[np.ix_(partner[rows], partner[rows])]
        kept *= energy.weights.by_kinds[0, 0]
        moved = rows[rows < 5]
        support, load = kept[moved].sum(1), energy.load_a[moved] + energy.load_b[partner[moved]]
        rewired = REWIRED_GAIN * support - (1 - REWIRED_LOSS) * load + REWIRED_LOG_ODDS
        pairs = energy.field_a[moved] + energy.field_b[partner[moved]] + np.maximum(support, rewired)
        weight = np.exp(pairs.sum() - kept[:5, :5].sum() / 2)
        expected[moved, partner[moved]] += weight
        total += weight
    chain = Chain(posterior, identity, movers, np.random.default_rng(0))
    for _ in range(5000):
        chain.sweep()
    assert (expected / total).max(1).min() < 0.9
    np.testing.assert_allclose(chain.frequencies().toarray()[:5, :5], expected / total, atol=0.05)
