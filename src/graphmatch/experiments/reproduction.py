"""Run what a set of figures still lacks, and write their tables and pictures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd

from graphmatch.errors import InputError
from graphmatch.experiments.figures import CURVES, Figure
from graphmatch.experiments.pictures import draw
from graphmatch.experiments.store import Point, Store
from graphmatch.experiments.trials import Trial, fingerprint, read_slashdot, run_trial
from graphmatch.io.writing.output import write_table
from graphmatch.tasks.batch import run_jobs, threads_per_job

# A QP run costs as much as all the other curves together.
QP_REPEATS = 3


class Reproduction:
    """One figure's runs, kept in `folder` with those of the other figures."""

    def __init__(self, figure: Figure, folder: Path, slashdot: Path | None = None, rng: int = 0) -> None:
        self.figure, self.folder, self.rng = figure, folder, rng
        self.parent, self.source = None, str(rng)
        if figure.model == "slashdot":
            if slashdot is None:
                raise InputError(f"Figure {figure.number} needs the Slashdot edge list: give --slashdot FILE")
            self.parent = read_slashdot(slashdot, figure.sizes[0])
            self.source += f"/{fingerprint(self.parent)}"
        folder.mkdir(parents=True, exist_ok=True)
        self.store = Store(folder / f"figure{figure.number}-runs.jsonl")

    def missing(self, repeats: int, curves: Sequence[str] = CURVES, again: bool = False) -> list[Trial]:
        """The trials still to run, first repeats first, so that a partial run already covers the grid."""
        wanted: dict[tuple[int, int, float, str], list[str]] = {}
        for curve, n, _, noise in self.figure.points():
            method, done = curve.rstrip("+"), self.store.accuracies(self._point(curve, n, noise))
            for repeat in range(min(repeats, QP_REPEATS) if method == "QP" else repeats):
                if curve in curves and (again or repeat not in done):
                    wanted.setdefault((repeat, n, noise, method), []).append(curve)
        return [
            Trial(self.figure.model, tuple(names), n, noise, repeat, self.rng, self.parent)
            for (repeat, n, noise, _), names in sorted(wanted.items())
        ]

    def run(
        self, trials: list[Trial], workers: int | None = None, dask: str | None = None
    ) -> Iterator[Trial]:
        """Yields each trial once it is stored."""
        work = partial(run_trial, threads=threads_per_job(len(trials), workers, dask))
        for position, result in run_jobs(work, trials, workers=workers, dask=dask):
            if isinstance(result, Exception):
                raise result
            trial = trials[position]
            for curve, accuracy in result.items():
                self.store.add(self._point(curve, trial.n, trial.noise), trial.repeat, accuracy)
            yield trial

    def write(self) -> list[Path]:
        """The table and picture of every stored run on the figure's grid, if there is any."""
        rows = [
            (curve, n, x, noise, len(runs), median(runs), min(runs), max(runs))
            for curve, n, x, noise in self.figure.points()
            if (runs := list(self.store.accuracies(self._point(curve, n, noise)).values()))
        ]
        if not rows:
            return []
        columns = ["curve", "n", "x", "noise", "repeats", "median", "lowest", "highest"]
        table = pd.DataFrame(rows, columns=columns)
        paths = [self.folder / f"figure{self.figure.number}.{suffix}" for suffix in ("csv", "png")]
        write_table(table, paths[0])
        draw(self.figure, table, paths[1])
        return paths

    def _point(self, curve: str, n: int, noise: float) -> Point:
        return Point(self.figure.number, curve, n, noise, self.source)
