"""Several graphs, one naming."""

import itertools
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from graphmatch import Graph, InputError, as_graph, match, match_jointly, metrics, models, read_graph
from graphmatch.cli import main
from graphmatch.io.writing.export import write_graph
from graphmatch.tasks import joint


def copies(parent, count, s, keep=1.0, seed=0):
    """Shuffled subsamples. Labels are the parent's, which is the truth."""
    rng, (sources, targets), graphs = np.random.default_rng(seed), parent.edges(), []
    for kept in rng.random((count, len(sources))) < s:
        order = rng.permutation(parent.n_vertices)[: round(keep * parent.n_vertices)]
        whole = Graph.from_edges(parent.labels, sources[kept], targets[kept])
        graphs.append(replace(whole.reordered(order), labels=order.tolist()))
    return graphs


def random(n, degree, seed=0):
    return models.erdos_renyi(n, degree, 1.0, seed).a


def right(m):
    return metrics.accuracy(m, {label: label for label in m.labels_a})


def test_it_recovers_what_two_graphs_cannot_and_is_calibrated():
    graphs = copies(random(200, 4), 5, 0.75)
    j, pairs = match_jointly(graphs), list(itertools.combinations(range(5), 2))
    alone = np.mean([right(match(graphs[x], graphs[y])) for x, y in pairs[:4]])
    together = [j.pair(x, y) for x, y in pairs]
    assert np.mean(list(map(right, together))) > max(alone + 0.08, 0.8)
    table = np.vstack([m.to_frame().dropna().to_numpy() for m in together])
    assert metrics.calibration_error(table[:, 2].astype(float), table[:, 0] == table[:, 1]) < 0.07


def test_cycles_close_and_vertices_may_be_missing():
    graphs = copies(random(120, 14), 4, 0.95, keep=0.9)
    j = pickle.loads(pickle.dumps(match_jointly(graphs)))
    frame, (x, y, z) = j.to_frame(), (j.pair(*ends).mapping for ends in ((0, 1), (1, 2), (0, 2)))
    assert all(z[v] == y[x[v]] for v in x if x[v] in y) and right(j.pair(3, 1)) > 0.97
    assert all(sorted(frame[k].dropna()) == sorted(graph.labels) for k, graph in enumerate(graphs))
    assert (frame[[0, 1, 2, 3]].nunique(axis=1) == 1).mean() > 0.95
    shares = j.consensus.layers[0]
    assert shares.max() == 1 and shares.sum() * 4 == 2 * sum(graph.n_edges for graph in graphs)


def test_a_stranger_is_named_and_harms_no_one():
    j = match_jointly([*copies(random(100, 8), 3, 0.9), random(100, 7, seed=5)])
    assert j.related == (True, True, True, False) and right(j.pair(0, 2)) > 0.95
    assert j.pair(0, 3).confidence.max() < 0.5 and "no match found with the others" in j.summary()


def test_a_mirror_is_in_doubt_until_seeds_settle_it():
    sources, targets = random(40, 7).edges()
    crossing = 40 * (np.arange(len(sources)) % 4 == 0)
    ends = np.r_[sources, sources + 40], np.r_[targets + crossing, targets + 40 - crossing]
    graphs = copies(Graph.from_edges(range(80), *ends), 3, 0.93)
    free, seeded = (
        match_jointly(graphs),
        match_jointly(graphs, seeds=[(v, v, v) for v in range(6)] + [(6, None, 6)]),
    )
    assert free.summary().count("its orientation is in doubt") == 3 and free.pair(0, 1).confidence.max() < 0.9
    assert "in doubt" not in seeded.summary() and right(seeded.pair(1, 2)) > 0.95


def test_groups_hold_across_free_vertices_and_features_count():
    graphs, rng = copies(random(60, 6), 4, 0.9), np.random.default_rng(0)
    groups = [{v: (v + (rng.random() < 0.2)) % 3 for v in range(60) if rng.random() < 0.7} for _ in graphs]
    for row in match_jointly(graphs, within=groups).to_frame().itertuples(index=False):
        assert len({own[v] for own, v in zip(groups, row, strict=False) if v in own}) <= 1
    bare = copies(as_graph(nx.empty_graph(30)), 3, 1.0)
    assert right(match_jointly(bare, features=[{v: f"type {v}" for v in range(30)}] * 3).pair(0, 2)) == 1


def test_full_matrices_and_graphs_of_mixed_kinds():
    a, b, truth = models.wigner(50, 0.3)
    assert metrics.accuracy(match_jointly([a, b, b]).pair(0, 2), truth) == 1
    first, *rest = copies(random(60, 8), 3, 0.95)
    j = match_jointly([replace(first, layers=(first.layers[0] * 2.5,), directed=True), *rest])
    assert right(j.pair(0, 1)) > 0.95 and len(j.notes) == 2


def test_the_work_is_linear_and_processes_do_not_change_the_answer(monkeypatch):
    graphs, jobs, solve = copies(random(40, 8), 24, 0.95), [], joint.match_read
    here, there = (match_jointly(graphs[:3], workers=workers) for workers in (1, 2))
    assert here.to_frame().equals(there.to_frame())
    monkeypatch.setattr(joint, "match_read", lambda *args, **more: jobs.append(1) or solve(*args, **more))
    assert right(match_jointly(graphs).pair(0, 17)) > 0.95
    assert len(jobs) <= 24 * (joint.REACH + joint.ROUNDS)


@pytest.mark.parametrize(
    ("count", "given", "message"),
    [
        (1, {}, "two graphs or more"),
        (3, {"seeds": [(0, 0)]}, "each of the 3 graphs"),
        (3, {"seeds": [(0, 0, 9)]}, "9 is not a vertex of graph 2"),
        (3, {"seeds": [(0, 0, 0), (1, 0, 1)]}, "0 is in two rows for graph 1"),
        (3, {"seeds": [(0, 0, 1)], "within": [{0: "x", 1: "y"}] * 3}, r"\(0, 0, 1\) joins different groups"),
        (3, {"features": [{0: 1}] * 2}, "a list of 3"),
    ],
)
def test_bad_input_is_named(count, given, message):
    with pytest.raises(InputError, match=message):
        match_jointly([nx.path_graph(3)] * count, **given)


def test_the_command_takes_its_own_table_back_as_seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, graph in zip("xyz", copies(random(60, 8), 3, 0.95), strict=True):
        write_graph(graph, f"{name}.csv")
    assert (
        main(
            [
                "joint",
                "x.csv",
                "y.csv",
                "z.csv",
                "-o",
                "rows.csv",
                "--consensus",
                "c.csv",
                "--min-confidence",
                "0.9",
            ]
        )
        == 0
    )
    header, *rows = (line.split(",") for line in (tmp_path / "rows.csv").read_text().splitlines())
    assert header == ["x", "y", "z", "confidence", "row"] and len(rows) > 50
    assert all(len(set(row[:3])) == 1 for row in rows) and read_graph("c.csv").layers[0].max() == 1
    assert main(["joint", "z.csv", "x.csv", "y.csv", "-o", "again.csv", "--seeds", "rows.csv"]) == 0
    assert (tmp_path / "again.csv").read_text().startswith("z,x,y,")
