"""The commands, as a user runs them."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import networkx as nx
import pytest

import graphmatch
from graphmatch.cli import main
from graphmatch.cli.flags import MethodFlags
from graphmatch.cli.terminal import COMPILING, announcing_compilation
from graphmatch.methods import Auto, CleanUp, HighDegree, Seeded

MATCH = "match a.tsv b.tsv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds an easy pair, and gives its output and its messages."""

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return out, err.replace(COMPILING + "\n", "")

    monkeypatch.chdir(tmp_path)
    run("generate -n 60 --degree 8 -s 0.97 -o .")
    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_generate_match_score(run):
    out, err = run(f"{MATCH} -o pairs.csv")
    assert out == ""
    assert "a: 60 vertices" in err and "undirected, unweighted" in err and "Wrote 60 rows to pairs.csv" in err
    scores = json.loads(run("score pairs.csv truth.tsv --graphs a.tsv b.tsv --json")[0])
    assert scores["accuracy"] > 0.95 and scores["edge_correctness"] > 0.9
    assert f"accuracy: {scores['accuracy']:.4f}" in run("score pairs.csv truth.tsv")[0]


def test_the_command_gives_what_the_library_gives(run):
    expected = graphmatch.match("a.tsv", "b.tsv", rng=3)
    out, err = run(f"{MATCH} --rng 3 --threads 1 -q")
    assert err == ""
    assert {row["a"]: row["b"] for row in rows(out) if row["b"]} == expected.mapping
    result = json.loads(run(f"{MATCH} --rng 3 --json")[0])
    assert (result["related"], result["common_edges"]) == (True, expected.common_edges)
    assert [pair["confidence"] for pair in result["pairs"]] == pytest.approx(expected.confidence, abs=1e-4)


def test_min_confidence_keeps_only_sure_pairs(run, tmp_path):
    (tmp_path / "star.txt").write_text("".join(f"hub leaf{k}\n" for k in range(30)))
    (tmp_path / "seed.csv").write_text("hub,hub\n")
    out, _ = run("match star.txt star.txt --seeds seed.csv --min-confidence 0.9")
    assert [(row["a"], row["b"]) for row in rows(out)] == [("hub", "hub")]


@pytest.mark.parametrize(
    "hint", ["--seeds s.csv", "--similarity s.csv", "--features f.csv g.csv", "--attribute x"]
)
def test_hints_settle_what_the_edges_cannot(run, tmp_path, hint):
    n = 40
    for name, table, step in (("p", "f", 0), ("q", "g", 11)):
        ring = nx.relabel_nodes(nx.cycle_graph(n), lambda k, name=name: f"{name}{k}")
        values = {f"{name}{(k + step) % n}": k for k in range(n)}
        nx.set_node_attributes(ring, values, "x")
        nx.write_graphml(ring, tmp_path / f"{name}.graphml")
        (tmp_path / f"{table}.csv").write_text("id,x\n" + "".join(f"{v},{x}\n" for v, x in values.items()))
    (tmp_path / "s.csv").write_text("".join(f"p{k},q{(k + 11) % n}\n" for k in range(n)))
    out, _ = run(f"match p.graphml q.graphml {hint}")
    assert [row["b"] for row in rows(out)] == [f"q{(k + 11) % n}" for k in range(n)]


def test_exports(run, tmp_path):
    result = json.loads(
        run(f"{MATCH} -o p.json --json --differences d.csv --merged m.graphml --report r.html")[0]
    )
    merged = nx.read_graphml("m.graphml")
    states = [state for *_, state in merged.edges(data="state")]
    assert states.count("conserved") == result["common_edges"]
    assert states.count("lost") == result["a"]["edges"] - result["common_edges"]
    assert len(rows((tmp_path / "d.csv").read_text())) == len(states) - result["common_edges"] > 0
    pairs = {pair["a"]: pair["b"] for pair in json.loads((tmp_path / "p.json").read_text())}
    assert {own["a"]: own.get("b") for _, own in merged.nodes(data=True) if "a" in own} == pairs
    assert "<html" in (tmp_path / "r.html").read_text()


def test_reading_flags_apply_to_both_graphs_or_to_each(run, tmp_path):
    (tmp_path / "x.txt").write_text("p,q,n\na,b,2\nb,c,3\n")
    (tmp_path / "y.txt").write_text("5 a b\n6 b c\n")
    line = "match x.txt y.txt --json --columns p,q,n --columns 2,3,1 --header --no-header"
    result = json.loads(run(f"{line} --directed --merged m.graphml")[0])
    assert [(result[x]["edges"], result[x]["directed"], result[x]["weighted"]) for x in "ab"] == [
        (2, True, True)
    ] * 2
    assert {weight for *_, weight in nx.read_graphml("m.graphml").edges(data="weight_a")} >= {2, 3}
    assert not json.loads(run(f"{line} --no-weights")[0])["b"]["weighted"]


def test_every_parameter_of_a_method_can_be_set(run):
    assert MethodFlags(effort=3, memory="2GB").arguments()["method"] == Auto(3, "2GB")
    settings = ["p=inf", "strict=true", "seeded.kappa=2.5", "refine.rounding=exact"]
    given = MethodFlags("high-degree", "clean-up", settings).arguments()
    assert given["method"] == HighDegree(p=float("inf"), strict=True, seeded=Seeded(kappa=2.5))
    assert given["refine"] == CleanUp(rounding="exact")
    assert list(rows(run(f"{MATCH} --method degree-profile --refine clean-up")[0])[0]) == ["a", "b"]
    assert "confidence" in rows(run(f"{MATCH} --method degree --confidence")[0])[0]


def test_info_says_how_a_file_was_understood(run, tmp_path):
    (tmp_path / "x.csv").write_text("My network\n\nfrom;to;size\na;b;2\nc;;\n")
    out, _ = run("info x.csv")
    for fact in ("3 vertices, 1 edges, undirected, unweighted", "semicolons", "title", "'size' was not used"):
        assert fact in out
    assert json.loads(run("info x.csv --weight size --json")[0])["weighted"]


def test_other_models_and_the_demo(run):
    assert "weighted" in run("generate wigner -n 12 -o w --suffix parquet")[1]
    run("generate subsample --graph a.tsv -s 1 --keep 0.5 -o half --suffix csv.gz")
    assert graphmatch.read_graph("half/b.csv.gz").n_vertices == 30
    assert "60 of 60 pairs are right" in run("demo -n 60 -s 1")[0]


@pytest.mark.parametrize(
    ("line", "cause", "status"),
    [
        ("match a.tsv missing.tsv -o out.csv", "missing.tsv: cannot be read", 1),
        ("match a.tsv . -o out.csv", "directory", 1),
        ("match - - -o out.csv", "standard input", 1),
        ("match missing missing -o nowhere/out.csv", "folder does not exist", 1),
        (f"{MATCH} -o b.tsv", "is an input", 1),
        (f"{MATCH} -o out.csv --differences out.csv", "same path", 1),
        (f"{MATCH} -o out.csv --seeds a.tsv", "a.tsv: line", 1),
        (f"{MATCH} -o out.csv --method best", "method must be one of", 1),
        (f"{MATCH} -o out.csv --set speed=9", "it has effort=1", 1),
        (f"{MATCH} -o out.csv --effort 9", "effort", 1),
        (f"{MATCH} -o out.csv --memory 1kB", "need", 1),
        (f"{MATCH} -o out.csv --min-confidence 2", "between 0 and 1", 1),
        (f"{MATCH} -o out.csv --threads 0", "--threads", 2),
        ("match a.tsv", "Missing argument", 2),
        ("generate -o new -s 2", "s must be", 1),
        ("score truth.tsv", "true pairs", 1),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(run, tmp_path, line, cause, status):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    out, err = run(line, status)
    assert out == "" and len(err.splitlines()) == 1 and cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "graphmatch", "match", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--seeds" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "rich", "numba"}


def test_compilation_is_announced_once_and_only_when_it_happens(capsys):
    import numba

    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for expected in (COMPILING + "\n", ""):
        with announcing_compilation():
            assert first() + second() == 3
        assert capsys.readouterr().err == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(run, tmp_path):
    os.mkfifo("never")  # reading it blocks, as a long parse would
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "graphmatch", "match", "a.tsv", "never", "-o", "out.csv"]
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while b"Reading" not in shown:
            shown += os.read(screen, 4096)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(screen, 4096)
        assert process.wait(30) == 130
    os.close(screen)
    assert b"Traceback" not in shown
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tsv", "b.tsv", "never", "truth.tsv"]
