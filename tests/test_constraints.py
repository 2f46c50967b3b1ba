"""Constraints hold in every form of the engine, and a contradiction is named."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import graphmatch
from graphmatch import InputError, as_graph, match, metrics, models

FORMS = {
    "tiny": lambda rng: models.erdos_renyi(7, 2.5, 0.9, rng),
    "copy": lambda rng: models.erdos_renyi(60, 4, 1.0, rng),
    "symmetric copy": lambda rng: models.subsample(nx.balanced_tree(3, 3), 1.0, rng),
    "lone vertices": lambda rng: models.subsample(
        nx.disjoint_union(nx.star_graph(20), nx.empty_graph(30)), 0.8, rng
    ),
    "no edges": lambda rng: models.subsample(nx.empty_graph(20), 1.0, rng),
    "cliques": lambda rng: models.subsample(nx.connected_caveman_graph(6, 6), 0.9, rng),
    "unequal": lambda rng: models.erdos_renyi(120, 8, 0.9, rng, keep=0.85),
    "full matrices": lambda rng: models.wigner(40, 0.2, rng),
    "few candidates": lambda rng: models.erdos_renyi(1500, 10, 0.95, rng),
}


def offered(m):
    """Every pair of the result, and every alternative."""
    rows, columns = m.assessment.candidates.nonzero()
    return set(m.mapping.items()) | set(zip(rows.tolist(), columns.tolist(), strict=True))


@pytest.mark.parametrize("kind", ["within", "forbidden", "candidates", "all"])
@pytest.mark.parametrize("form", FORMS)
def test_constraints_hold_even_against_the_truth(form, kind):
    a, b, truth = FORMS[form](rng := np.random.default_rng(len(form + kind)))
    n = a.n_vertices
    true = [(i, int(k)) for i, k in enumerate(truth) if k >= 0]
    group_b = rng.integers(3, size=n)
    group_a = np.where(rng.random(n) < 0.2, rng.integers(3, size=n), group_b[truth])
    groups = [{i: int(g) for i, g in enumerate(own) if rng.random() < 0.8} for own in (group_a, group_b)]
    given = {
        "within": groups,
        "forbidden": [*true[::5], (true[1][0], None), (None, true[2][1])],
        "candidates": [*true[n // 6 :], *map(tuple, rng.integers(n, size=(3 * n, 2)).tolist())],
    }
    given = given if kind == "all" else {kind: given[kind]}
    pairs = offered(match(a, b, threads=1, **given))
    assert pairs
    if "within" in given:
        assert all(groups[0][i] == groups[1][k] for i, k in pairs if i in groups[0] and k in groups[1])
    if "forbidden" in given:
        assert not any({(i, k), (i, None), (None, k)} & set(given["forbidden"]) for i, k in pairs)
    if "candidates" in given:
        assert pairs <= set(given["candidates"])


def test_candidates_solve_a_pair_that_is_too_noisy_alone():
    a, b, truth = models.erdos_renyi(400, 6, 0.5, 1)
    decoys = np.random.default_rng(0).integers(400, size=(400, 4))
    m = match(a, b, candidates={i: [truth[i], *decoys[i]] for i in range(400)})
    assert m.related and metrics.accuracy(m, truth) > 0.85


def test_constraints_alone_are_no_match():
    a, b = (models.erdos_renyi(200, 6, 0.9, rng).a for rng in (1, 2))
    assert not match(a, b, candidates=np.random.default_rng(0).random((200, 200)) < 0.04).related
    assert not match(a, b, within=[np.arange(200) % 10] * 2).related


@pytest.mark.parametrize(
    "given",
    [
        {"within": ({0: "left", 4: "right"}, {0: "left", 4: "right"})},
        {"forbidden": [(0, 4)]},
        {"forbidden": {4: 0}},
    ],
)
def test_a_constraint_settles_a_mirror(given):
    m = match(nx.path_graph(5), nx.path_graph(5), **given)
    assert m.mapping == {i: i for i in range(5)} and m.confidence[[0, 4]].max() > 0.9


def test_groups_come_from_attributes_and_go_with_sides():
    graph = nx.complete_bipartite_graph(4, 4)
    nx.set_node_attributes(graph, {0: "x", 1: "y", 4: "y", 5: "x"}, "type")
    assert {(0, 0), (1, 1)} <= offered(match(graph, graph, within=["type", "bipartite"]))
    sided, groups = as_graph(graph, bipartite=True), nx.get_node_attributes(graph, "type")
    pairs = offered(match(sided, sided, within=(groups, groups)))
    assert all((i < 4) == (k < 4) for i, k in pairs) and (0, 1) not in pairs


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"within": ({"x": 1, "y": 2}, {"x": 1, "y": 2})}, r"seed \('x', 'y'\) joins two different groups"),
        ({"forbidden": [("x", "y")]}, r"seed \('x', 'y'\) is also forbidden"),
        ({"forbidden": [(None, "y")]}, r"seed \('x', 'y'\) has a vertex that is forbidden"),
        ({"candidates": [("x", "z")]}, r"seed \('x', 'y'\) is not among"),
        ({"forbidden": [("x", "w")]}, "forbidden: 'w' is not a vertex of b"),
        ({"candidates": [("v", "w")]}, "holds no pair"),
        ({"candidates": np.ones((2, 2), bool)}, r"shape \(3, 3\)"),
        ({"within": ({"z": "L"}, {"z": "left"})}, "spelled alike"),
        ({"within": {"x": 1}}, "within must be a pair"),
        ({"forbidden": [("z", "z")], "method": "degree"}, "takes no constraints"),
    ],
)
def test_bad_constraints_are_named(given, message):
    with pytest.raises(InputError, match=message):
        match(*[nx.path_graph("xyz")] * 2, seeds={"x": "y"}, **given)


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("rng", range(4))
def test_quadratic_assignment_finds_the_best_matching_that_is_allowed(rng, maximize):
    rng = np.random.default_rng(rng)
    (a, b), allowed = rng.integers(1, 9, (2, 6, 6)), (rng.random((6, 6)) < 0.6) | np.eye(6, dtype=bool)
    values = [(a * b[np.ix_(p, p)]).sum() for p in permutations(range(6)) if allowed[range(6), p].all()]
    method = graphmatch.methods.QuadraticAssignment(maximize=maximize)
    m = graphmatch.match(a, b, candidates=np.argwhere(allowed).tolist(), method=method)
    assert allowed[range(6), m.indices].all()
    assert graphmatch.metrics.objective(m) == (max if maximize else min)(values)
