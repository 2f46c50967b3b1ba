"""What users stored with a release still opens. Commit 22061f1 wrote `stored/v1`: never remake it."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import graphmatch
from graphmatch.report import write_report

V1 = Path(__file__).parent / "stored" / "v1"
TRUTH = dict(pd.read_csv(V1 / "truth.tsv", sep="\t", dtype=str).to_numpy())


def command(*words, folder):
    done = subprocess.run([sys.executable, "-m", "graphmatch", *words], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode()


def test_a_pickled_graph():
    graph = pickle.loads((V1 / "graph.pickle").read_bytes())
    assert graph.describe() == "3 vertices, 2 edges, 1 loops, directed, weighted, 2 layers"
    assert graph.layers[graph.layer_names.index("p")][0, 1] == 2.5
    assert graphmatch.match(graph, graph).mapping == {"x": "x", "y": "y", "z": "z"}


def test_a_pickled_result(tmp_path):
    m = pickle.loads((V1 / "result.pickle").read_bytes())
    assert m.mapping == TRUTH and m.related and m.common_edges == 113
    assert m.noise == pytest.approx((0.2203, 0.2736), abs=1e-4) and m.expected_right == pytest.approx(
        30, 0.01
    )
    assert m.alternatives("0")[0][0] == TRUTH["0"] and len(m.to_frame()) == 30
    assert m.summary().startswith("Matched 30 of 30 vertices")
    write_report(m, tmp_path / "report.html")
    assert "113" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "path", [*sorted(V1.glob("pairs.*")), V1 / "batch" / "a.pairs.csv"], ids=lambda p: p.name
)
def test_pairs_files(path):
    assert graphmatch.match(V1 / "a.tsv", V1 / "b.tsv", seeds=path, method="seeded").mapping == TRUTH


def test_a_batch_folder_takes_a_rerun(tmp_path):
    shutil.copytree(V1, tmp_path, dirs_exist_ok=True)
    command("batch", "a.tsv", "--reference", "b.tsv", "-o", "batch", "--workers", "1", folder=tmp_path)
    assert pd.read_csv(tmp_path / "batch" / "summary.csv").common_edges.tolist() == [113]


def test_a_reproduction_resumes(tmp_path):
    shutil.copytree(V1, tmp_path, dirs_exist_ok=True)
    command(
        "reproduce", "2", "--quick", "--curves", "DP", "--repeats", "1", "--workers", "1", folder=tmp_path
    )
    runs = "figures/figure2-runs.jsonl"
    assert (tmp_path / runs).read_bytes() == (V1 / runs).read_bytes()
    assert pd.read_csv(tmp_path / "figures" / "figure2.csv")["median"].tolist()[2:4] == [1.0, 0.525]
