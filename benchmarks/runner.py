"""Measures the chosen rows of each table, keeps them in results/, and rewrites the docs from there."""

import json
import multiprocessing
import os
import platform
import re
import subprocess
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from benchmarks.options import ROOT, NeedsData, Options
from benchmarks.ours import warm_up
from benchmarks.release import RELEASE
from benchmarks.tables import Result, Table, markdown, rewrite
from graphmatch.native.runtime import available_cores

RESULTS = ROOT / "benchmarks" / "results"
DOCS = ROOT / "docs"


def run_suites(suites: list[str], options: Options) -> int:
    """The exit status: 1 when a row raised an error, or when none was chosen."""
    outcomes = []
    # One pool for the whole run, since each worker takes seconds to start its peers.
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        for suite in suites:
            for table in import_module(f"benchmarks.{suite}").TABLES:
                start, names = time.perf_counter(), chosen(table, options)
                for name, outcome in measured(table, names, options, pool):
                    outcomes.append(outcome)
                    if isinstance(outcome, dict) and not options.dry:
                        publish(suite, table, keep(suite, table, name, outcome))
                    print(f"{table.name}: {name}: {describe(table, name, outcome)}", flush=True)
                if names:
                    print(f"{table.name} took {time.perf_counter() - start:.0f} s\n", flush=True)
    if not outcomes:
        print("no row matches --only")
    return int(not outcomes or any(isinstance(outcome, str) for outcome in outcomes))


def chosen(table: Table, options: Options) -> list[str]:
    def wanted(name: str) -> bool:
        if name in table.on_request:
            return name in options.only
        return not options.only or any(pattern in f"{table.name}: {name}" for pattern in options.only)

    return [name for name in table.cases if wanted(name)]


def measured(
    table: Table, names: list[str], options: Options, pool: ProcessPoolExecutor
) -> Iterator[tuple[str, Result | str | None]]:
    if names:
        warm_up()  # here first, so that the workers do not each compile
    if table.parallel:
        options = replace(options, threads=1)
    if table.parallel and options.workers > 1:
        jobs = {pool.submit(attempt, table.measure, table.cases[name], options): name for name in names}
        yield from ((jobs[job], job.result()) for job in as_completed(jobs))
    else:
        yield from ((name, attempt(table.measure, table.cases[name], options)) for name in names)


def attempt(measure, case, options: Options) -> Result | str | None:
    """The row's figures, None when it is skipped, or its error: one bad row must not end a long run."""
    try:
        warm_up()
        return {**measure(case, options), "machine": machine(), "commit": commit()}
    except NeedsData:
        return None
    except Exception:
        return traceback.format_exc()


def describe(table: Table, name: str, outcome: Result | str | None) -> str:
    if not isinstance(outcome, dict):
        return outcome or "skipped, since it needs --data"
    cells = table.cells(table.cases[name], outcome)
    return "; ".join(f"{column} {text}" for column, text in cells.items() if text)


def keep(suite: str, table: Table, name: str, result: Result) -> dict[str, Result]:
    """Store one row, and return all the table's stored rows in its order."""
    path = RESULTS / f"{suite}.json"
    stored = json.loads(path.read_text("utf-8")) if path.exists() else {}
    rows = {**stored.get(table.name, {}), name: result}
    stored[table.name] = {row: rows[row] for row in table.cases if row in rows}
    RESULTS.mkdir(exist_ok=True)
    path.write_text(json.dumps(stored, indent=1, default=lambda value: value.tolist()) + "\n", "utf-8")
    return stored[table.name]


def publish(suite: str, table: Table, results: dict[str, Result]) -> None:
    parts = []
    if table.draw and (figure := table.draw(results)):
        (DOCS / "images").mkdir(exist_ok=True)
        figure.savefig(DOCS / "images" / f"{table.name}.png", dpi=110)
        parts.append(f"![{table.name}](images/{table.name}.png)")
    rows = [{table.heading: name, **table.cells(table.cases[name], row)} for name, row in results.items()]
    machines = " and ".join(sorted({row["machine"] for row in results.values()}))
    commits = " and ".join(sorted({row.get("commit", RELEASE) for row in results.values()}))
    parts += [
        markdown(rows),
        table.note(results) if table.note else "",
        f"Suite `{suite}` at {commits}, on {machines}.",
    ]
    rewrite(DOCS / table.page, table.name, "\n\n".join(filter(None, parts)))


@cache
def commit() -> str:
    """Of the last change to the source."""
    log = ["git", "log", "-1", "--format=%h", "--", "src"]
    return subprocess.run(log, cwd=ROOT, capture_output=True, text=True).stdout.strip() or "no commit"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else platform.machine()} ({available_cores()} cores, {memory:.0f} GiB)"
