"""The benchmarks' own logic: a wrong truth, ceiling or mark would put a wrong figure in the docs."""

import json
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from benchmarks import __main__, baselines, cases, contest, crossings, generators, runner, targets
from benchmarks.options import Options
from benchmarks.tables import MISS, Table
from graphmatch.graph import Graph, count_common_edges


@pytest.mark.parametrize("suite", __main__.SUITES)
def test_every_table_has_its_place_in_the_docs(suite):
    for table in import_module(f"benchmarks.{suite}").TABLES:
        assert (runner.DOCS / table.page).read_text("utf-8").count(f"<!-- table: {table.name} -->") == 1


def test_a_cut_and_seeded_pair_keeps_its_truth():
    instance = cases.er(200, 6, 1).seeded(7, cut=30).instance(Options(), 1)
    assert (instance.a.n_vertices, instance.b.n_vertices, len(instance.seeds)) == (170, 200, 7)
    assert count_common_edges(instance.a, instance.b, instance.truth) == instance.a.n_edges
    only_seeds = np.array([instance.seeds.get(i, -1) for i in range(170)])
    assert (instance.accuracy(only_seeds), instance.accuracy(instance.truth)) == (0, 1)


def test_swapping_edges_keeps_the_degrees_and_changes_the_stated_share():
    instance = cases.regular(100, 10, 0.1).instance(Options(), 1)
    assert set(np.diff(instance.b.skeleton.indptr)) == {10}
    assert count_common_edges(instance.a, instance.b, instance.truth) == 450


def test_twins_are_counted_as_by_comparing_neighbourhoods():
    graph = Graph.from_edges(range(40), *np.random.default_rng(0).integers(1, 40, size=(2, 30)))
    graph = replace(graph, layers=(graph.pattern,))
    around = [set(np.flatnonzero(row)) for row in graph.skeleton.toarray()]
    expected = [
        sum(mine - {j} == theirs - {i} for j, theirs in enumerate(around)) for i, mine in enumerate(around)
    ]
    assert targets.twin_counts(graph).tolist() == expected
    assert len(set(expected)) > 2


def test_a_miss_is_marked_and_rounding_does_not_hide_it():
    target = targets.Target(cases.er(10, 2, 1), floor=0.98, goal=0.9)
    row = targets.cells(target, {"accuracy": [0.1, 0.9799, 1], "seconds": [1, 1, 1]})
    assert (row["Floor"], row["Goal"]) == (f"0.98 {MISS}", "0.90")


def test_only_a_level_peer_counts_for_speed():
    peers = [
        {"accuracy": 0.5, "seconds": 0.1},
        {"accuracy": 0.89, "seconds": 1.5},
        {"accuracy": None, "seconds": 1},
    ]
    row = contest.verdict_cells({"ours": {"accuracy": 0.9, "seconds": 1}, "peers": peers})
    assert row == {"Lead": "+0.01", "Faster than a level peer": f"1.5× {MISS}"}


def test_a_peer_that_timed_out_gives_no_lead():
    assert (
        contest.verdict_cells({"ours": {"accuracy": 0.9}, "peers": [{"accuracy": None, "seconds": 30}]}) == {}
    )


def test_a_third_of_the_families_is_held_out_and_each_pair_keeps_its_truth():
    assert 3 * len(crossings.HELD_OUT & set(crossings.FAMILIES)) >= len(crossings.FAMILIES) >= 25
    for family in generators.GRAPHS:
        instance = crossings.crossed(family, "missing", "scores", 100).instance(Options(), 0)
        assert count_common_edges(instance.a, instance.b, instance.truth) > 0.5 * instance.a.n_edges
        assert instance.accuracy(baselines.on_hints(instance)) > 0.3


def test_a_rerun_rewrites_only_its_rows_and_a_dry_run_nothing(tmp_path, monkeypatch):
    table = Table(
        "sums",
        {"one": 1, "two": 2, "huge": 9},
        lambda case, options: {"sum": case + options.first_seed},
        lambda case, result: {"Sum": str(result["sum"])},
        on_request=["huge"],
    )
    monkeypatch.setattr("benchmarks.accuracy.TABLES", [table])
    for name, value in {
        "DOCS": tmp_path,
        "RESULTS": tmp_path,
        "warm_up": lambda: None,
        "machine": str,
    }.items():
        monkeypatch.setattr(runner, name, value)
    page = tmp_path / "benchmarks.md"
    page.write_text("before\n<!-- table: sums -->\nstale\n<!-- end -->\nafter")

    for options in (
        Options(first_seed=10),
        Options(first_seed=20, only=["one"]),
        Options(first_seed=30, dry=True),
    ):
        assert runner.run_suites(["accuracy"], options) == 0
    text = page.read_text()
    assert "| one | 21 |\n| two | 12 |\n\n" in text
    assert text.startswith("before") and text.endswith("after") and "stale" not in text
    assert list(json.loads((tmp_path / "accuracy.json").read_text())["sums"]) == ["one", "two"]
    assert runner.run_suites(["accuracy"], Options(only=["no such row"])) == 1
