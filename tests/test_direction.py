"""A bare list is directed only if the common edges bear that out."""

import pickle

import numpy as np
import pytest

from graphmatch import as_graph, match, metrics, models, refine
from graphmatch.report.overlay import Overlay

A, B, TRUTH = models.erdos_renyi(120, 8, 1.0)
EDGES = np.column_stack(A.edges())


def listed(seed, backwards=0, edges=EDGES):
    """The edges in arbitrary directions, and some of them the other way too."""
    rows = np.random.default_rng(seed).permuted(edges, axis=1)
    return np.vstack([rows, rows[:backwards, ::-1]])


def graphs(rows_a, rows_b, **options):
    return [as_graph(rows, columns=(1, 2), **options) for rows in (rows_a, TRUTH[rows_b])]


def differences(m):
    return len(Overlay(m).differences()["change"])


@pytest.mark.parametrize("backwards", [0, 6])
@pytest.mark.parametrize("method", ["auto", "degree-profile"])
def test_two_exports_of_an_undirected_graph_do_not_differ(backwards, method):
    rows = listed(1, backwards), listed(2, backwards)
    m = match(*graphs(*rows), method=method)
    assert not m.a.directed and not m.b.directed
    assert m.mapping == match(*graphs(*rows, directed=False), method=method).mapping
    assert (m.common_edges, differences(m)) == (A.n_edges, 0)
    assert ("taken as undirected" in m.summary()) == bool(backwards)


def test_a_list_without_reciprocal_edges_keeps_its_direction():
    rows = listed(1)
    turned = np.vstack([rows[:5, ::-1], rows[5:]])
    a, b = pickle.loads(pickle.dumps(graphs(rows, turned)))
    for m in (match(a, b), refine(a, b, dict(enumerate(TRUTH))), match(as_graph(a, directed=True), b)):
        assert m.a.directed and m.b.directed and "taken as directed: 99%" in m.summary()
        assert (m.common_edges, differences(m)) == (A.n_edges - 5, 10)


def test_direction_settles_what_the_edges_alone_cannot():
    ring = np.column_stack([np.arange(120), np.roll(np.arange(120), 1)])
    rows = listed(1, edges=ring)
    assert metrics.accuracy(match(*graphs(rows, rows)), dict(enumerate(TRUTH))) == 1


def test_weights_that_differ_by_direction_are_a_direction():
    rows = listed(1, backwards=len(EDGES))
    weights = np.arange(len(rows)) % 7 + 1
    a, b = (as_graph(np.column_stack([x, weights]), columns=(1, 2, 3)) for x in (rows, TRUTH[rows]))
    assert match(a, b).a.directed


@pytest.mark.parametrize("label", [int, "v{}".format, "{:x}".format])
def test_rows_in_label_order_carry_no_direction(label):
    key = str if label(10) == "a" else lambda x: int(str(x).lstrip("v"))
    rows = [tuple(sorted(map(label, edge), key=key)) for edge in EDGES.tolist()]
    m = match(rows, rows)
    assert not m.a.directed and "taken as" not in m.summary()


def test_a_list_with_its_columns_swapped_is_pointed_out():
    m = match(*graphs(listed(1), listed(1)[:, ::-1]))
    assert m.common_edges == A.n_edges and "opposite ways" in m.summary()


def test_a_declared_direction_is_believed():
    m = match(*graphs(listed(1), listed(2), directed=True))
    assert m.a.directed and m.common_edges < 0.7 * A.n_edges
    assert as_graph([{"pre_id": "x", "post_id": "y"}]).directed
