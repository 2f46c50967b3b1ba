"""One run of one method on one random pair."""

from __future__ import annotations

import math
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphmatch import models
from graphmatch.errors import InputError
from graphmatch.experiments.figures import METHODS
from graphmatch.graph import Graph
from graphmatch.io import read_graph
from graphmatch.metrics import accuracy
from graphmatch.native.runtime import listening
from graphmatch.tasks.match import match, refine


class Trial(NamedTuple):
    """`curves` are of one method, with and without clean-up. Every method gets the same pair."""

    model: str
    curves: tuple[str, ...]
    n: int
    noise: float
    repeat: int
    rng: int = 0
    parent: Graph | None = None


@listening(lambda *_: None)  # progress is shown by runs, not by a method's own stages
def run_trial(trial: Trial, threads: int | None = None) -> dict[str, float]:
    """The accuracy of each curve."""
    rng = np.random.default_rng([trial.rng, trial.n, round(trial.noise * 1e6), trial.repeat])
    if trial.model == "wigner":
        a, b, truth = models.wigner(trial.n, trial.noise, rng)
    elif trial.model == "erdos-renyi":
        s, p = 1 - trial.noise**2, math.log(trial.n) ** 2 / trial.n
        a, b, truth = models.erdos_renyi(trial.n, (trial.n - 1) * p * s, s, rng)
    else:
        a, b, truth = models.subsample(trial.parent, 1 - trial.noise, rng)
    found = match(a, b, method=METHODS[trial.curves[0].rstrip("+")], threads=threads)
    return {
        curve: accuracy(refine(a, b, found.indices, threads=threads) if curve.endswith("+") else found, truth)
        for curve in trial.curves
    }


def read_slashdot(path: Path, users: int) -> Graph:
    """The undirected graph on the users with ids below `users`, without loops."""
    graph = read_graph(path, directed=False, weight=False)
    if odd := [label for label in graph.labels if not str(label).isdecimal()]:
        raise InputError(f"{path}: a Slashdot file lists links between numeric user ids, not {odd[0]!r}")
    ids = np.array([min(int(str(label)), users) for label in graph.labels])
    sources, targets = (ids[side] for side in graph.edges())
    kept = np.maximum(sources, targets) < users
    if not kept.any():
        raise InputError(f"{path}: there is no link between users with ids below {users}")
    return Graph.from_edges(range(users), sources[kept], targets[kept])


def fingerprint(parent: Graph) -> str:
    """Tells the runs on one file from those on another."""
    return blake2b(np.array(parent.edges(), np.int64).tobytes(), digest_size=6).hexdigest()
