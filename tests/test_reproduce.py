"""The figures: their runs, resuming, tables and the command."""

import csv
from dataclasses import replace

import pytest

from graphmatch import InputError, models
from graphmatch.cli import main
from graphmatch.cli.reproduce import reproduce
from graphmatch.experiments.figures import Panel, figures
from graphmatch.experiments.reproduction import Reproduction
from graphmatch.experiments.trials import read_slashdot

SMALL = replace(figures(quick=True)[4], sizes=(80,), panels=(Panel(("DP", "DP+", "QP"), (0.01, 0.8)),))


def rows_of(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def finish(run, *arguments):
    list(run.run(run.missing(*arguments), workers=1))
    return rows_of(run.write()[0])


def test_an_interrupted_run_resumes_to_the_same_table(tmp_path):
    expected = finish(Reproduction(SMALL, tmp_path / "whole"), 4)
    assert {(row["curve"], row["repeats"]) for row in expected} == {("DP", "4"), ("DP+", "4"), ("QP", "3")}
    assert all((float(row["median"]) > 0.9) == (row["noise"] == "0.01") for row in expected)

    first = Reproduction(SMALL, tmp_path / "parts")
    trials = first.missing(4)
    list(first.run(trials[:5], workers=1))
    with open(first.store.path, "a") as file:
        file.write('{"figure": 4, "cur')
    second = Reproduction(SMALL, tmp_path / "parts")
    assert second.missing(4) == trials[5:]
    assert finish(second, 4) == expected
    assert Reproduction(SMALL, tmp_path / "parts").missing(4) == []
    assert len(Reproduction(SMALL, tmp_path / "parts", rng=1).missing(4)) == len(trials)


def test_curves_add_to_what_is_stored(tmp_path):
    finish(Reproduction(SMALL, tmp_path), 1, ["DP"])
    assert {row["curve"] for row in finish(Reproduction(SMALL, tmp_path), 1, ["QP"])} == {"DP", "QP"}


def test_slashdot_is_cut_to_the_first_users_and_made_undirected(tmp_path):
    path = tmp_path / "soc.txt"
    path.write_text("# Directed graph\n# FromNodeId\tToNodeId\n0\t0\n0\t1\n1\t0\n4\t2\n2\t5\n900\t1\n")
    assert [side.tolist() for side in read_slashdot(path, 5).edges()] == [[0, 2], [1, 4]]
    path.write_text("ann\tbob\nbob\tcy\ncy\tann\n")
    with pytest.raises(InputError, match="numeric user ids"):
        read_slashdot(path, 5)


def test_the_command_writes_every_figure(tmp_path):
    edges = zip(*models.erdos_renyi(200, 9, 1.0).a.edges(), strict=True)
    (tmp_path / "links.txt").write_text("".join(f"{i}\t{j}\n" for i, j in edges))
    options = ["--quick", "--curves", "dp", "--repeats", "1", "--workers", "1", "-o", str(tmp_path)]
    assert main(["reproduce", *options, "--slashdot", str(tmp_path / "links.txt")]) == 0
    for number in range(2, 7):
        rows = rows_of(tmp_path / f"figure{number}.csv")
        assert float(rows[0]["median"]) > 0.9 > float(rows[-1]["median"])
        assert (tmp_path / f"figure{number}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"numbers": [1]}, "2 to 6"), ({"numbers": [6]}, "--slashdot"), ({"curves": "GOAT"}, "partition-tree")],
)
def test_the_command_refuses_before_any_run(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce(output=tmp_path, **arguments)
    assert not list(tmp_path.iterdir())
