"""One graph's left side against its right."""

import networkx as nx
import numpy as np
import pytest

from graphmatch import InputError, match_halves, metrics
from graphmatch.cli import main

N = 80
TRUTH = {f"l{k}": f"r{k}" for k in range(N)}


def brain(same_side, crossing, kept=0.9):
    """A directed graph with about this many edges for each vertex, and a midline vertex."""
    rng, edges = np.random.default_rng(0), [("m", "l0"), ("m", "r0")]
    for degree, ends in ((same_side, ("ll", "rr")), (crossing, ("lr", "rl"))):
        for i, j in rng.integers(N, size=(degree * N, 2)):
            edges += [(f"{x}{i}", f"{y}{j}") for x, y in ends if rng.random() < kept]
    graph = nx.DiGraph()
    graph.add_nodes_from(rng.permutation(sorted({v for edge in edges for v in edge})).tolist())
    graph.add_edges_from(edges)
    nx.set_node_attributes(graph, {v: v[0].upper() for v in graph}, "side")
    return graph


@pytest.mark.parametrize(("same_side", "crossing"), [(3, 2), (0, 5), (5, 0)])
def test_edges_of_either_kind_are_evidence(same_side, crossing):
    m = match_halves(brain(same_side, crossing), "side")
    assert m.related and metrics.accuracy(m, TRUTH) > 0.95 and m.expected_right > 0.9 * N
    assert m.mapping["m"] == "m" and {v[0] for v in m.labels_a} == {"l", "m"}


def test_unrelated_halves_are_no_match():
    graph = nx.gnm_random_graph(160, 640, seed=1)
    assert not match_halves(graph, {v: v % 2 for v in graph}).related


def test_hints_hold_in_either_order():
    graph = brain(3, 2)
    m = match_halves(
        graph,
        {v: v[0] for v in graph if v != "m"},
        seeds={"r1": "l2"},
        forbidden=[("r3", "l3"), ("r4", None)],
        within={"l5": "x", "r5": "y"},
        features={v: len(v) for v in graph},
        candidates=[(y, x) for x, y in TRUTH.items()] + [("l2", "r1")],
    )
    assert m.mapping["l2"] == "r1" and not {"l3", "l4", "l5"} & set(m.mapping)
    assert metrics.accuracy(m, TRUTH) > 0.85


@pytest.mark.parametrize(
    ("sides", "given", "message"),
    [
        ("LLLL", {}, "two values"),
        ("wxyz", {}, "two values"),
        (["L", "l", "R", "R"], {}, "spell each side one way"),
        ("LLRR", {"seeds": {0: 1}}, "not on opposite sides"),
        ("LLRR", {"method": "degree"}, "only method"),
    ],
)
def test_bad_input_is_named(sides, given, message):
    with pytest.raises(InputError, match=message):
        match_halves(nx.path_graph(4), dict(enumerate(sides)), **given)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(graph := brain(3, 2), "edges.txt", data=False)
    (tmp_path / "sides.csv").write_text("id,size,side\n" + "".join(f"{v},1,{v[0]}\n" for v in graph))
    (tmp_path / "types.csv").write_text("id,type\n" + "".join(f"{v},{v[-1]}x\n" for v in graph))
    assert (
        main(
            [
                "halves",
                "edges.txt",
                "sides.csv",
                "--within",
                "types.csv",
                "--min-confidence",
                "0.9",
                "--report",
                "r.html",
            ]
        )
        == 0
    )
    pairs = dict(line.split(",")[:2] for line in capsys.readouterr().out.splitlines()[1:])
    assert len(pairs) > 0.9 * N and pairs.items() <= (TRUTH | {"m": "m"}).items()
