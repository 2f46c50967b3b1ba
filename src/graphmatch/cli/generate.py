"""`graphmatch generate` and `graphmatch demo`: random pairs whose true matching is known."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphmatch.cli.flags import ReadFlags, Rng, grouped, text
from graphmatch.cli.terminal import announcing_compilation, emit, progress_bar, say
from graphmatch.errors import InputError

Size = Annotated[int, Option("-n", "--n", "--vertices", metavar="N", help="Vertices.")]
Degree = Annotated[float, Option(metavar="D", help="Each graph's mean degree.")]
Survival = Annotated[float, Option("-s", "--s", metavar="P", help="The chance that a copy keeps an edge.")]


class Model(StrEnum):
    ERDOS_RENYI = "erdos-renyi"
    WIGNER = "wigner"
    SUBSAMPLE = "subsample"


@grouped
def generate(
    model: Annotated[Model, Argument(help="The kind of pair.")] = Model.ERDOS_RENYI,
    *,
    output: Annotated[Path, text("FOLDER", "Where a, b and truth are written.", "-o", "--output")],
    n: Size = 1000,
    degree: Degree = 10,
    s: Survival = 0.9,
    sigma: Annotated[float, Option(metavar="X", help="The noise of a Wigner pair, from 0 to 1.")] = 0.3,
    keep: Annotated[
        float, Option(metavar="P", help="The share of the vertices that each graph keeps.")
    ] = 1.0,
    graph: Annotated[str | None, text("FILE", "The network to subsample.")] = None,
    suffix: Annotated[str, Option(metavar="NAME", help="tsv, csv, tsv.gz, json or parquet.")] = "tsv",
    rng: Rng = 0,
    reading: ReadFlags,
) -> None:
    """Write a noisy pair and its true matching."""
    from graphmatch import models
    from graphmatch.io.limits import check_vertices
    from graphmatch.io.reader import read
    from graphmatch.io.writing.export import pair_table, write_graph
    from graphmatch.io.writing.output import TABLE_SUFFIXES, check_output, make_folder, write_table
    from graphmatch.result import Matching

    if (graph is None) == (model is Model.SUBSAMPLE):
        raise InputError("the subsample model needs --graph FILE, and the others take none")
    if model is Model.WIGNER and keep != 1:
        raise InputError("--keep does not apply to the wigner model")
    check_vertices(n)
    paths = [output / f"{name}.{suffix.lstrip('.')}" for name in ("a", "b", "truth")]
    with make_folder(output):
        for path in paths:
            check_output(path, [graph] if graph else [], TABLE_SUFFIXES)
        if graph is not None:
            a, b, truth = models.subsample(read(graph, reading.options()).graph, s, rng, keep=keep)
        elif model is Model.WIGNER:
            a, b, truth = models.wigner(n, sigma, rng)
        else:
            a, b, truth = models.erdos_renyi(n, degree, s, rng, keep=keep)
        write_graph(a, paths[0])
        write_graph(b, paths[1])
        write_table(pair_table(Matching(a, b, truth)), paths[2])
    say(f"{paths[0]}: {a.describe()}\n{paths[1]}: {b.describe()}\n{paths[2]}: {(truth >= 0).sum():,} pairs")


def demo(n: Size = 1000, degree: Degree = 10, s: Survival = 0.85, rng: Rng = 0) -> None:
    """Make a noisy pair, match it, and show how that went."""
    from graphmatch import metrics, models
    from graphmatch.io.limits import check_vertices
    from graphmatch.tasks.match import match

    check_vertices(n)
    a, b, truth = models.erdos_renyi(n, degree, s, rng)
    emit([f"Two shuffled copies of a random network, each missing {1 - s:.0%} of its edges.\n"])
    with progress_bar(), announcing_compilation():
        started = time.perf_counter()
        matching = match(a, b, rng=rng)
        seconds = time.perf_counter() - started
    right = int((matching.indices == truth).sum())
    score = f"{right:,} of {n:,} pairs are right (accuracy {metrics.accuracy(matching, truth):.3f})"
    emit([f"\n{matching.summary()}\n\nAgainst the hidden truth, {score}, after {seconds:.1f} s.\n"])
