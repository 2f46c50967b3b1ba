"""The command: measure the chosen suites and rewrite their tables and pictures in the docs."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.options import Options

SUITES = (
    "accuracy",
    "families",
    "budget",
    "speed",
    "peers",
    "scale",
    "networks",
    "confidence",
    "noise",
    "knowledge",
    "doors",
    "papers",
    "overlap",
    "files",
)


def parse() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    add("--data", type=Path, help="the folder of real networks; without it their rows are skipped")
    add("--only", action="append", default=[], metavar="PATTERN", help='rows whose "table: row" holds this')
    add("--no-peers", dest="peers", action="store_false", help="measure graphmatch alone")
    add("--peer-python", type=Path, help="a Python that has the peers (default: made in .venv-peers)")
    add("--limit", type=float, default=Options.limit, help="seconds for one run of a peer")
    add("--reference", type=Path, help="a script to time beside graphmatch at a million vertices")
    add("--repeats", type=int, help="pairs for each row (default: the row's own number)")
    add("--first-seed", type=int, default=Options.first_seed, help="the random seed of a row's first pair")
    add("--workers", type=int, default=Options.workers, help="processes for tables measured on one thread")
    add("--dry", action="store_true", help="print the rows and write nothing")
    arguments = vars(parser.parse_intermixed_args())
    suites = arguments.pop("suites")
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    for name in ("data", "peer_python", "reference"):
        if arguments[name] and not arguments[name].exists():
            parser.error(f"{arguments[name]} does not exist")
    return suites or list(SUITES), Options(**arguments)


def prepare_environment() -> None:
    """Must run before NumPy and Numba load. Child processes inherit it."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they pin BLAS to a slower kernel
        os.environ.pop(name, None)


if __name__ == "__main__":
    suites, options = parse()
    prepare_environment()
    from benchmarks.runner import run_suites

    sys.exit(run_suites(suites, options))
