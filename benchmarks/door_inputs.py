"""One feature's inputs, as a Python call and as a command with its files."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphmatch
from graphmatch import models
from graphmatch.graph import Graph
from graphmatch.io.writing.export import write_graph
from graphmatch.report import write_report

DEGREE, S = 10, 0.95
COHORT = 8  # pairs in a batch
COMMAND = [sys.executable, "-m", "graphmatch"]


class Door(NamedTuple):
    largest: int
    has: str = ""  # words among: directed, weighted, layers, full, seeds, similarity, features, report, batch
    settings: dict = {}  # arguments of `match` that are flags of the same name
    held_as: Callable[[Graph], object] | None = None  # a kind of object, which the command line never sees


def make_pair(door: Door, n: int, rng: np.random.Generator) -> models.Pair:
    if "full" in door.has:
        pair = models.wigner(n, 0.4, rng)
    else:
        edges = round(n * DEGREE / S / 2)
        parent = Graph.from_edges(
            range(n),
            *rng.integers(n, size=(2, edges)),
            rng.geometric(0.3, edges) if "weighted" in door.has else None,
            directed="directed" in door.has,
            **(
                {"layers": rng.integers(2, size=edges), "layer_names": ("x", "y")}
                if "layers" in door.has
                else {}
            ),
        )
        pair = models.subsample(parent, S, rng)
    a, b = (
        replace(graph, labels=[f"{name}{i}" for i in range(n)])
        for name, graph in zip("ab", pair, strict=False)
    )
    return models.Pair(a, b, pair.truth)


def make_hints(door: Door, pair: models.Pair, rng: np.random.Generator) -> dict[str, list[pd.DataFrame]]:
    """For each argument of `match`, its one or two tables."""
    n, hints = len(pair.truth), {}
    true_pairs = pd.DataFrame({"a": pair.a.labels, "b": np.array(pair.b.labels)[pair.truth]})
    if "seeds" in door.has:
        hints["seeds"] = [true_pairs.head(max(n // 100, 3))]
    if "similarity" in door.has:
        scored = pd.concat([true_pairs.assign(b=np.roll(true_pairs.b, shift)) for shift in range(3)])
        hints["similarity"] = [scored.assign(score=rng.normal(np.repeat([1, 0, 0], n)))]
    if "features" in door.has:
        shared = rng.standard_normal((n, 4))
        noisy = [pd.DataFrame(rng.normal(shared).round(3), columns=list("wxyz")) for _ in "ab"]
        hints["features"] = [
            table.set_index(true_pairs[name].rename("id")) for name, table in zip("ab", noisy, strict=True)
        ]
    return hints


def python_call(door: Door, pair: models.Pair, hints: dict, folder: Path) -> Callable[[], object]:
    a, b = (door.held_as(graph) if door.held_as else graph for graph in pair[:2])
    given = door.settings | {
        name: tables[0] if len(tables) == 1 else tuple(tables) for name, tables in hints.items()
    }
    if "batch" in door.has:
        return partial(graphmatch.match_many, [a] * COHORT, reference=b)
    if "report" in door.has:
        return lambda: write_report(graphmatch.match(a, b), folder / "report.html")
    return partial(graphmatch.match, a, b, **given)


def command_line(door: Door, pair: models.Pair, hints: dict, folder: Path) -> list[str]:
    """Writes the input files into `folder`."""
    cohort = [f"a{i}.tsv" for i in range(COHORT if "batch" in door.has else 1)]
    for name in [*cohort, "b.tsv"]:
        write_graph(pair.b if name == "b.tsv" else pair.a, folder / name)
    if "batch" in door.has:
        return [*COMMAND, "batch", *cohort, "--reference", "b.tsv", "-o", "out"]
    words = [*COMMAND, "match", *cohort, "b.tsv", "-o", "pairs.csv"]
    words += ["--report", "report.html"] * ("report" in door.has) + ["--layer", "layer"] * (
        "layers" in door.has
    )
    for name, value in door.settings.items():
        words += [f"--no-{name}"] if value is False else [f"--{name}", value]
    for name, tables in hints.items():
        words.append(f"--{name}")
        for side, table in enumerate(tables):
            table.to_csv(folder / f"{name}{side}.csv", index=name == "features")
            words.append(f"{name}{side}.csv")
    return words


def timed(call: Callable[[], object], tries: int = 1) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run(command: list, folder: Path | None = None) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
