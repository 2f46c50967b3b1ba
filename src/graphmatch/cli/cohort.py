"""The jobs of `graphmatch batch`, and the folder that holds their results and remembers what is done."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graphmatch.cli.job import Job, figures
from graphmatch.cli.terminal import announcing_compilation
from graphmatch.errors import GraphMatchError, InputError
from graphmatch.io import cells, names, tables
from graphmatch.io.hints.pairs import load
from graphmatch.io.source import naming, split_part
from graphmatch.io.writing import output
from graphmatch.io.writing.export import pair_table
from graphmatch.native.runtime import progress
from graphmatch.tasks.batch import run_jobs, threads_per_job

_OPTIONAL = ("name", "seeds", "similarity", "featuresa", "featuresb")
_SUMMARY = ("matched", "common_edges", "related", "expected_right", "overlap", "error")


def against_reference(files: list[str], reference: str, shared: Job) -> dict[str, Job]:
    paths = list(dict.fromkeys(map(os.path.abspath, files)))
    jobs = [replace(shared, a=path, b=os.path.abspath(reference)) for path in paths]
    return _by_name(_short_names(paths), jobs)


def listed_jobs(path: str, shared: Job) -> dict[str, Job]:
    """Paths in the table start from its own folder."""
    with naming(path):
        table = tables.from_object(load(path, shared.reading.options().encoding))
        if table.may_have_header and names.named_ends(table.row(0), letters=True):
            table = table.with_header()
        ends = names.named_ends(table.header, letters=True) if table.header else (0, 1)
        if not table.n_rows or ends is None or (table.header is None and table.width != 2):
            raise InputError("expected rows of two files, or a header that names the columns a and b")
        places = dict(zip("ab", ends, strict=True))
        places |= {
            key: at for key in _OPTIONAL if (at := names.first_named(table.header or [], [key])) is not None
        }
        jobs, given = [], []
        for row in range(table.n_rows):
            own = {key: str(x) for key, at in places.items() if not cells.is_empty(x := table.row(row)[at])}
            given.append(own.pop("name", None))
            own = {key: os.path.abspath(Path(path).parent / name) for key, name in own.items()}
            if not {"a", "b"} <= own.keys() or ("featuresa" in own) != ("featuresb" in own):
                raise InputError(f"{table.where(row)} names a file for only one of the two graphs")
            features = (own.pop("featuresa"), own.pop("featuresb")) if "featuresa" in own else None
            jobs.append(replace(shared, features=features, **own))  # type: ignore[arg-type]
        made = zip(_short_names([job.a for job in jobs]), _short_names([job.b for job in jobs]), strict=True)
        return _by_name([name or f"{a}--{b}" for name, (a, b) in zip(given, made, strict=True)], jobs)


class Cohort:
    """NAME.pairs.csv holds a job's pairs, and .done/NAME.json its figures and what they were made from."""

    def __init__(self, jobs: dict[str, Job], folder: Path, suffix: str, other_inputs: list[str]) -> None:
        self.jobs, self.folder, self.suffix = jobs, folder, suffix
        self.summary = folder / "summary.csv"
        inputs = {path for job in jobs.values() for path in job.inputs}
        taken = {Path(path).resolve() for path in (*inputs, *other_inputs)}
        for path in (self.summary, *map(self._pairs, jobs)):
            output.check_output(path, {path.resolve()} & taken, output.TABLE_SUFFIXES)
        self.digests = {path: _digest(path) for path in inputs}
        self.version = version("graphmatch")
        self.figures = {name: found for name in jobs if (found := self._done(name))}
        self.waiting = [name for name in jobs if name not in self.figures]

    def run(self, workers: int | None, dask: str | None) -> dict[str, str]:
        """Do what is left, and return the errors by job."""
        threads = threads_per_job(len(self.waiting), workers, dask)
        jobs = [self.jobs[name] for name in self.waiting]
        jobs = [
            replace(job, method=replace(job.method, threads=job.method.threads or threads)) for job in jobs
        ]
        progress(f"0 of {len(jobs):,} pairs", 0)
        for count, (at, result) in enumerate(run_jobs(_work, jobs, workers=workers, dask=dask), 1):
            name = self.waiting[at]
            self._record(name).unlink(missing_ok=True)
            if isinstance(result, Exception):
                ours = isinstance(result, GraphMatchError)
                self.figures[name] = {"error": str(result) if ours else f"{type(result).__name__}: {result}"}
            else:
                pairs, self.figures[name] = result
                output.write_table(pairs, self._pairs(name))
                self._record(name).parent.mkdir(exist_ok=True)
                record = {"made_from": self._fingerprint(name), "figures": self.figures[name]}
                output.write_text([output.to_json(record)], self._record(name))
            progress(f"{count:,} of {len(jobs):,} pairs", count / len(jobs))
        self._write_summary()
        return {name: self.figures[name]["error"] for name in self.jobs if "error" in self.figures[name]}

    def _write_summary(self) -> None:
        table: dict[str, list[Any]] = {"name": list(self.jobs)}
        rows = [self.figures[name] for name in self.jobs]
        for side in "ab":
            table[side] = [getattr(job, side) for job in self.jobs.values()]
            for key in ("vertices", "edges", "directed", "weighted"):
                table[f"{key}_{side}"] = [row.get(side, {}).get(key) for row in rows]
        table |= {key: [row.get(key) for row in rows] for key in _SUMMARY}
        table["notes"] = [" ".join(row.get("notes", ())) for row in rows]
        output.write_table(table, self.summary)

    def _pairs(self, name: str) -> Path:
        return self.folder / f"{name}.pairs.{self.suffix}"

    def _record(self, name: str) -> Path:
        return self.folder / ".done" / f"{name}.json"

    def _fingerprint(self, name: str) -> str:
        """Of all that decides the result: the files' contents, the flags and the version, but not threads."""
        job = self.jobs[name]
        paths = (job.a, job.b, job.seeds, job.similarity, *(job.features or ()))
        files = [(self.digests.get(file), part) for file, part in (split_part(x or "") for x in paths)]
        method = replace(job.method, threads=None)
        settings = job.reading, method, job.attributes, job.scoring, self.suffix, self.version
        return hashlib.sha256(repr((files, settings)).encode()).hexdigest()

    def _done(self, name: str) -> dict[str, Any] | None:
        try:
            record = json.loads(self._record(name).read_bytes())
            current = record["made_from"] == self._fingerprint(name) and self._pairs(name).exists()
        except (OSError, ValueError, KeyError):
            return None
        return record["figures"] if current else None


def _work(job: Job) -> tuple[dict[str, Any], dict[str, Any]]:
    with announcing_compilation():
        matching = job.run()
    return pair_table(matching, job.method.min_confidence), figures(matching)


def _digest(path: str) -> str | None:
    """None for a file that cannot be read here: its own job will say why."""
    try:
        with open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _short_names(paths: list[str]) -> list[str]:
    """Each file's name without its suffixes, or as much of its path as tells it from the others."""
    bare = [re.sub(r"(?<=[^\\/])(\.[^.:\\/]*)?(\.gz)?$", "", path, count=1) for path in paths]
    for titles in ([os.path.basename(path) for path in bare], _without_common_folder(bare)):
        if len(set(map(str.casefold, titles))) == len(set(paths)):
            return titles
    return _without_common_folder(paths)


def _without_common_folder(paths: list[str]) -> list[str]:
    """Unlike `os.path.commonpath`, it takes paths on different drives."""
    parts = [path.split(os.path.sep) for path in paths]
    shared = len(os.path.commonprefix([own[:-1] for own in parts]))
    return [os.path.sep.join(own[shared:]) for own in parts]


def _by_name(titles: list[str], jobs: list[Job]) -> dict[str, Job]:
    titles = [re.sub(r"[^\w.-]+", "_", title) for title in titles]
    for title, count in Counter(map(str.casefold, titles)).most_common(1):
        if count > 1:
            raise InputError(
                f"two pairs would both be saved as {title!r}: name them in a table, with --pairs"
            )
    return dict(zip(titles, jobs, strict=True))
