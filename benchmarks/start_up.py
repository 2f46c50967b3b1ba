"""The doors suite's second half: how long the command takes to start."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import er
from benchmarks.door_inputs import COMMAND, Door, S, command_line, run, timed
from benchmarks.options import Options
from benchmarks.peer_runner import peer_python
from benchmarks.tables import Result, Table, marked, seconds
from graphmatch import models

HELP_GOAL = 2  # times `import numpy`


def measure_help(options: Options) -> Result:
    commands = {"ours": [*COMMAND, "--help"], "other": [sys.executable, "-c", "import numpy"]}
    return {name: timed(partial(run, command), 5) for name, command in commands.items()}


def measure_small_command(options: Options) -> Result:
    instance = er(130, 8, S).instance(options, options.first_seed)
    with tempfile.TemporaryDirectory() as name:
        command = command_line(Door(0), models.Pair(instance.a, instance.b, instance.truth), {}, Path(name))
        result = {"ours": timed(partial(run, command, Path(name)), 3)}
    if options.peers:
        result["other"] = timed(
            partial(run, [peer_python(options.peer_python), "-c", "import graspologic"]), 2
        )
    return result


def measure_first_command(options: Options) -> Result:
    with tempfile.TemporaryDirectory() as empty:
        return {"ours": timed(partial(run, ["env", f"NUMBA_CACHE_DIR={empty}", *COMMAND, "demo"]))}


class Start(NamedTuple):
    measure: Callable[[Options], Result]
    other: str = ""
    goal: float = 1  # at most this many times the other's time


STARTS = {
    "`graphmatch --help`": Start(measure_help, "import numpy", HELP_GOAL),
    "`graphmatch match`, 130 vertices": Start(measure_small_command, "import graspologic"),
    "`graphmatch demo`, first run, compiling": Start(measure_first_command),
}


def start_cells(start: Start, result: Result) -> dict[str, str]:
    row = {"Seconds": seconds(result["ours"])}
    if other := result.get("other"):
        row["Beside"] = f"`{start.other}`: {seconds(other)}"
        row["Goal"] = marked(f"at most {start.goal:g}× that", result["ours"] <= start.goal * other)
    return row


TABLES = [
    Table("start-up", STARTS, lambda start, options: start.measure(options), start_cells, heading="Command")
]
