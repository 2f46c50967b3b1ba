"""Each feature through Python and through the command line, from 30 to a million vertices."""

import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks import start_up
from benchmarks.cases import size
from benchmarks.door_inputs import COHORT, Door, command_line, make_hints, make_pair, python_call, run, timed
from benchmarks.options import Options
from benchmarks.tables import Result, Table, at_most, seconds
from graphmatch.graph import Graph

SIZES = (30, 1000, 30_000, 10**6)


def as_table(graph: Graph) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("source", "target"), graph.edges(), strict=True)))


def as_sparse(graph: Graph):
    return graph.layers[0]


def as_array(graph: Graph):
    return graph.layers[0].toarray()


def as_networkx(graph: Graph):
    return nx.from_scipy_sparse_array(graph.layers[0], edge_attribute=None)


DOORS = {
    "default": Door(10**6),
    "with the report": Door(10**6, "report"),
    "without confidence": Door(30_000, settings={"confidence": False}),
    "directed": Door(30_000, "directed"),
    "weighted": Door(30_000, "weighted"),
    "two layers": Door(30_000, "layers"),
    "1% seeds": Door(30_000, "seeds"),
    "similarity, 3 scores a vertex": Door(30_000, "similarity"),
    "4 features": Door(30_000, "features"),
    "directed, weighted, seeds, features": Door(10**6, "directed weighted seeds features"),
    "Wigner(n, 0.4)": Door(1000, "full"),
    f"batch of {COHORT}": Door(30_000, "batch"),
    "SciPy sparse": Door(30_000, held_as=as_sparse),
    "NumPy array": Door(1000, held_as=as_array),
    "NetworkX": Door(30_000, held_as=as_networkx),
    "pandas edge table": Door(30_000, held_as=as_table),
    **{
        f"`{method}`": Door(largest, "seeds" * (method == "seeded"), {"method": method})
        for method, largest in [
            ("degree-profile", 1000),
            ("high-degree", 1000),
            ("neighbor-profile", 1000),
            ("seeded", 1000),
            ("partition-tree", 1000),
            ("qp", 1000),
            ("spectral", 30_000),
            ("degree", 30_000),
        ]
    },
    **{
        f"`degree-profile` + {how}": Door(1000, settings={"method": "degree-profile", "refine": how})
        for how in ("clean-up", "intersection")
    },
}


def measure_door(door: Door, options: Options) -> Result:
    result = {}
    for n in (n for n in SIZES if n <= door.largest):
        rng = np.random.default_rng(options.first_seed)
        pair = make_pair(door, n, rng)
        hints = make_hints(door, pair, rng)
        with tempfile.TemporaryDirectory() as name:
            inputs = door, pair, hints, Path(name)
            # The first call at the smallest size loads the feature's libraries and kernels.
            result[str(n)] = [timed(python_call(*inputs), 2 if n == SIZES[0] else 1)]
            if not door.held_as:
                result[str(n)].append(timed(partial(run, command_line(*inputs), Path(name))))
    return result


def door_cells(door: Door, result: Result) -> dict[str, str]:
    return {size(n): " / ".join(map(seconds, result.get(str(n), []))) for n in SIZES}


def door_note(results: dict[str, Result]) -> str:
    if not (times := results.get("default", {}).get(str(SIZES[-1]))):
        return ""
    share = (times[1] - times[0]) / times[0]
    return (
        f"At 10^6, starting, reading and writing add {share:.0%} to the time of matching "
        f"(floor: at most {at_most(100 * share, 100, '%')})."
    )


TABLES = [
    Table("doors", DOORS, measure_door, door_cells, heading="Feature", note=door_note),
    *start_up.TABLES,
]
