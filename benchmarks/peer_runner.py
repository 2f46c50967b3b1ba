"""Runs SciPy's FAQ, graspologic and AC/DC search in a warm process with an environment of its own."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmarks.cases import Instance
from benchmarks.options import ROOT, Options
from benchmarks.ours import BRIEF, TRIES
from benchmarks.tables import Result, seconds

REQUIREMENTS = ("graspologic==3.4.4", "acdc-search==0.2.0")
_LONG = {"transport": True, "tol": 1e-4, "max_iter": 100}
PEERS = {
    "FAQ": ("faq", {}),
    "FAQ + AC/DC": ("faq-acdc", {}),
    "SGM": ("graspologic", {}),
    "GOAT": ("graspologic", {"transport": True}),
    "GOAT 100": ("graspologic", {**_LONG, "transport_regularizer": 100}),
    "GOAT 500": ("graspologic", {**_LONG, "transport_regularizer": 500}),
}
SOLVED = 0.995  # prints as 1.00: no other setting can do better
ONE_SETTING_FROM = 3000  # vertices; here GOAT's 30 default iterations already use up a time limit


def run_peer(
    peer: str, instance: Instance, options: Options, limit: float | None = None, keep_indices: bool = False
) -> Result:
    """One of `PEERS`: its accuracy (None when it gave no answer in time), seconds, stopped and peak."""
    tool, settings = PEERS[peer]
    seeds = [[int(i), int(k)] for i, k in instance.seeds.items()]
    worker = _worker(options.peer_python, options.threads)
    with tempfile.TemporaryDirectory() as folder:
        for name, graph in zip("ab", (instance.a, instance.b), strict=True):
            sp.save_npz(
                f"{folder}/{name}.npz", sum(graph.layers[1:], graph.layers[0]) * 1.0, compressed=False
            )
        request = {"tool": tool, "settings": settings, "seeds": seeds, "folder": folder}
        request |= {"limit": limit or options.limit, "brief": BRIEF, "tries": TRIES}
        print(json.dumps(request), file=worker.stdin, flush=True)
        answer = json.loads(worker.stdout.readline() or "null")
    if answer is None:
        raise RuntimeError(f"{peer} failed; its own error is printed above")
    indices = answer["indices"] if keep_indices else answer.pop("indices")
    return {"peer": peer, "accuracy": indices and instance.accuracy(np.array(indices)), **answer}


def run_goat(instance: Instance, options: Options, limit: float | None = None) -> list[Result]:
    """GOAT at each of its settings, until one solves the pair."""
    runs = []
    for peer in ("GOAT", "GOAT 100", "GOAT 500"):
        runs.append(run_peer(peer, instance, options, limit))
        if score(runs[-1]) >= SOLVED or instance.a.n_vertices >= ONE_SETTING_FROM:
            break
    return runs


def score(run: Result) -> float:
    return run["accuracy"] or 0.0


def best(runs: list[Result]) -> Result:
    """The most accurate run, and among equals the fastest."""
    return max(runs, key=lambda run: (score(run), -run["seconds"]))


def cell(run: Result | None) -> str:
    """Accuracy (seconds). A dagger marks a run that was stopped at its limit."""
    if run is None:
        return ""
    if run["accuracy"] is None:
        return f"no answer in {seconds(run['seconds'])} s"
    return f"{run['accuracy']:.2f} ({seconds(run['seconds'])}{'†' * run.get('stopped', False)})"


def peer_python(given: Path | None) -> Path:
    if given:
        return given
    home = ROOT / ".venv-peers"
    python, wanted = home / "bin" / "python", " ".join(REQUIREMENTS)
    home.mkdir(exist_ok=True)
    with open(home / "installed", "a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)  # two workers may arrive together
        record.seek(0)
        if wanted not in record.read():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
            print(wanted, file=record)
    return python


@cache
def _worker(python: Path | None, threads: int | None) -> subprocess.Popen:
    """It ends when this process does, at the end of its input."""
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "NUMBA") if threads}
    # -P keeps this folder off the path, where its modules would hide installed ones.
    command = [peer_python(python), "-P", Path(__file__).with_name("peer_worker.py")]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env={**os.environ, **limits})
