"""Many pairs: in this process, on local processes, and on a Dask cluster that loses a worker."""

import csv
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from graphmatch import GraphMatchError, InputError, match, match_many, models
from graphmatch.cli import main
from graphmatch.io.writing.export import write_graph
from graphmatch.tasks.batch import run_jobs

PAIRS = [models.erdos_renyi(40, 6, 0.9, rng=seed)[:2] for seed in range(4)]


@pytest.mark.parametrize("workers", [1, 2])
def test_match_many_equals_match_and_outlives_a_bad_pair(workers):
    first, bad, seeded = match_many(
        [PAIRS[0], (np.zeros((2, 3)), PAIRS[0][1]), (*PAIRS[1], {"seeds": {0: 5}})], workers=workers, rng=7
    )
    assert first.mapping == match(*PAIRS[0], rng=7).mapping
    assert isinstance(bad, InputError) and "square" in str(bad)
    assert seeded.mapping[0] == 5


def test_a_cohort_against_a_reference():
    a, b = PAIRS[0]
    results = match_many([a, b], reference=b, workers=1, method="degree")
    assert [result.a for result in results] == [a, b] and results[1].b is b


def test_a_job_that_kills_its_process_fails_alone():
    def work(job):
        return os._exit(1) if job == 1 else 10 * job

    results = dict(run_jobs(work, range(4), workers=2))
    assert isinstance(results.pop(1), GraphMatchError)
    assert results == {0: 0, 2: 20, 3: 30}


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for k, pair in enumerate(PAIRS):
        Path(f"s{k}").mkdir()
        for name, graph in zip("ab", pair, strict=True):
            write_graph(graph, f"s{k}/{name}.csv")
    Path("s2/a.csv").write_text("")
    Path("list.csv").write_text("name,a,b\n" + "".join(f"s{k},s{k}/a.csv,s{k}/b.csv\n" for k in range(4)))


def results_in(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("*.csv")}


def test_a_rerun_does_only_what_is_new(cohort, capsys):
    def run(more, status):
        line = f"batch s0/a.csv s1/a.csv s2/a.csv --reference s0/b.csv -o out --workers 1 {more}"
        assert main(line.split()) == status
        return capsys.readouterr().err

    assert "2 matched, 0 already done, 1 failed" in run("", 1)
    summary = list(csv.DictReader(Path("out/summary.csv").read_text().splitlines()))
    assert [(row["related"], "is empty" in row["error"]) for row in summary] == [
        ("True", False),
        ("False", False),
        ("", True),
    ]
    write_graph(PAIRS[2][0], "s2/a.csv")
    assert "1 matched, 2 already done" in run("--threads 1", 0)
    write_graph(PAIRS[3][0], "s1/a.csv")
    Path("out/s0_a.pairs.csv").unlink()
    assert "2 matched, 1 already done" in run("", 0)
    assert "3 matched, 0 already done" in run("--rng 1", 0)


def test_a_dask_cluster_that_loses_a_worker_half_way(cohort, capsys):
    distributed = pytest.importorskip("distributed")

    class Crash(distributed.WorkerPlugin):
        """Kills the worker that starts the third job, once."""

        def __init__(self, folder):
            self.folder = folder

        def transition(self, key, start, finish, **_):
            for turn in range(3) if finish == "executing" else ():
                try:
                    (self.folder / f"started{turn}").touch(exist_ok=False)
                except FileExistsError:
                    continue
                if turn == 2:
                    os.kill(os.getpid(), signal.SIGKILL)
                return

    assert main(["batch", "--pairs", "list.csv", "-o", "serial", "--workers", "1"]) == 1
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(Crash(Path.cwd()))
        line = f"batch --pairs list.csv -o spread --dask {cluster.scheduler_address}"
        assert main(line.split()) == 1
        assert Path("started2").exists()
        assert len(results_in("serial")) == 4 and results_in("spread") == results_in("serial")
        capsys.readouterr()
        assert main(line.split()) == 1
        assert "0 matched, 3 already done, 1 failed" in capsys.readouterr().err
        assert match_many(PAIRS[:1], dask=client)[0].mapping == match(*PAIRS[0]).mapping
