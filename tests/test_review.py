"""Questions, alternatives and the marked pairs file; and edges whose weight or type changed."""

import csv
import json

import numpy as np
import pytest

from graphmatch import Graph, InputError, Matching, match, metrics, models
from graphmatch.cli import main
from graphmatch.io.hints.review import read_review
from graphmatch.io.writing.export import write_graph
from graphmatch.report import differing_edges


def mirrored_pair():
    """Two noisy copies of a graph with two equal halves, and a few twin leaves that are in doubt too."""
    sources, targets = models.erdos_renyi(60, 7, 1.0, 3).a.edges()
    crossing = 60 * (np.arange(len(sources)) % 4 == 0)
    sources, targets = (
        np.r_[sources, sources + 60, [0] * 4],
        np.r_[targets + crossing, targets + 60 - crossing, 120:124],
    )
    return models.subsample(Graph.from_edges(range(124), sources, targets), 0.95, 1)


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_first_question_settles_a_mirror():
    a, b, truth = mirrored_pair()
    m = match(a, b)
    asked = m.questions(3)
    assert len(set(asked)) == 3 and m.questions(1) == asked[:1] and m.confidence.mean() < 0.7
    settled = match(a, b, seeds={asked[0]: truth[asked[0]]})
    assert metrics.accuracy(settled, truth) > 0.93 and settled.expected_right > m.expected_right
    assert asked[0] not in settled.questions(200)


def test_nothing_is_asked_where_nothing_is_in_doubt():
    m = match(*models.erdos_renyi(80, 10, 1.0)[:2])
    assert m.questions() == []
    with pytest.raises(InputError, match="whole number"):
        m.questions(-1)


def test_the_loop_on_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    a, b, truth = mirrored_pair()
    write_graph(a, "a.csv"), write_graph(b, "b.csv")
    assert (
        main(
            [
                "match",
                "a.csv",
                "b.csv",
                "-o",
                "first.csv",
                "--questions",
                "2",
                "--alternatives",
                "2",
                "--json",
            ]
        )
        == 0
    )
    printed, first = capsys.readouterr(), rows("first.csv")
    assert [str(own["a"]) for own in json.loads(printed.out)["questions"]] == [row["a"] for row in first[:2]]
    assert f"1. {first[0]['a']}: " in printed.err and [row["question"] for row in first[:3]] == ["1", "2", ""]
    assert str(truth[int(first[0]["a"])]) in (first[0]["b"], first[0]["alternative_1"])
    first[0]["answer"], first[5]["answer"] = truth[int(first[0]["a"])], "none"
    with open("first.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(first[0]))
        writer.writeheader(), writer.writerows(first)
    assert main(["match", "a.csv", "b.csv", "-o", "second.csv", "--review", "first.csv"]) == 0
    second = {int(row["a"]): row["b"] for row in rows("second.csv")}
    assert second[int(first[5]["a"])] == ""
    assert np.mean([second[i] == str(truth[i]) for i in second]) > 0.9


def test_constraint_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "g": "p,q\nq,r\n",
        "ga": "id,type\np,1\nq,NA\nr,2\n",
        "gb": "id,kind\np,2\nq,\nr,1\n",
        "no": "a,b\np,p\n",
    }
    for name, content in (files | {"hits": "p\tr\t1e-9\nq\tq\t1e-3\nr\tp\t1e-5\nr\tz\t1e-5\n"}).items():
        (tmp_path / f"{name}.txt").write_text(content)
    for flags in ("--within ga.txt gb.txt", "--forbidden no.txt", "--candidates hits.txt"):
        assert main(f"match g.txt g.txt --undirected -q -o out.csv {flags}".split()) == 0
        assert [row["b"] for row in rows("out.csv")] == ["r", "q", "p"]


def test_what_each_mark_means(tmp_path):
    a, b = (
        Graph.from_edges(list(labels), np.arange(6), np.arange(1, 7)) for labels in ("pqrstuv", "PQRSTUN")
    )
    path = tmp_path / "marked.csv"
    path.write_text("a,b,Answer\np,P,Yes\nq,Q,no\nr,R,N\ns,S,none\nt,,yes\nu,,no\nv,U,\n")
    assert read_review(a, b, path) == ([("p", "P"), ("r", "N")], [("q", "Q"), ("s", None), ("t", None)])
    for content, message in (
        ("a,b,answer\np,P,maybe\n", "line 2: 'maybe' is not yes"),
        ("a,b\np,P\n", "add a column"),
    ):
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            read_review(a, b, path)


def test_changed_edges_are_ranked_by_surprise_whatever_the_unit():
    sources, targets = models.erdos_renyi(100, 10, 1.0).a.edges()
    rng = np.random.default_rng(0)
    ours, kinds = rng.uniform(1, 50, len(sources)), rng.integers(2, size=len(sources))
    theirs, flipped = 10 * ours * rng.uniform(0.9, 1.1, len(ours)), kinds.copy()
    theirs[7], flipped[9], theirs[11] = 8 * theirs[7], 1 - kinds[9], 0
    a, b = (
        Graph.from_edges(range(100), sources, targets, weights, layers=layers, layer_names=("chem", "gap"))
        for weights, layers in ((ours, kinds), (theirs, flipped))
    )
    table = differing_edges(Matching(a, b, np.arange(100)))
    assert list(table.change[:3]) == ["lost", "changed", "changed"]
    assert list(table.a_weight[:3]) == list(ours[[11, 7, 9]])
    assert list(table.b_weight[:3]) == [None, *theirs[[7, 9]]]
    assert {table.a_type[2], table.b_type[2]} == {"chem", "gap"}
    assert len(differing_edges(Matching(a, a, np.arange(100)))) == 0
