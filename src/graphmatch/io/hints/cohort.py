"""Several graphs, with their seeds, groups and features."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.hints import Features
from graphmatch.io import cells, names, tables
from graphmatch.io.hints.constraints import as_groups
from graphmatch.io.hints.features import features_of
from graphmatch.io.hints.pairs import Vertices, load
from graphmatch.io.objects import understand
from graphmatch.io.source import is_path, naming


def read_cohort(
    given: Iterable[Any], seeds: Any, features: Any, within: Any
) -> tuple[list[Graph], list[Array], list[Array], Sequence[Features | None], list[str]]:
    """The graphs; for each, its vertices' rows of seeds, its groups and its features; and notes."""
    several = isinstance(given, Iterable) and not (
        is_path(given) or isinstance(given, Mapping) or hasattr(given, "edges")
    )
    readings = list(map(understand, given)) if several else []
    if len(readings) < 2:
        raise InputError("joint matching takes a list of two graphs or more")
    graphs = [reading.graph for reading in readings]
    for k in (k for k, graph in enumerate(graphs) if graph.n_vertices == 0):
        raise InputError(f"graph {k} has no vertices")
    groups = [np.zeros((graph.n_vertices, 0), np.int32) for graph in graphs]
    if within is not None:
        groups = as_groups(graphs, within, readings)
    if all(graph.sides is not None for graph in graphs):
        groups = [np.c_[own, graph.sides] for own, graph in zip(groups, graphs, strict=True)]
    with naming(seeds, "seeds"):
        rows = _seed_rows(graphs, [] if seeds is None else seeds)
        _check_groups(graphs, rows, groups)
    return (
        graphs,
        [inverse(own, graph.n_vertices) for own, graph in zip(rows, graphs, strict=True)],
        groups,
        [None] * len(graphs) if features is None else features_of(graphs, features, readings),
        [f"graph {k}: {caution}" for k, reading in enumerate(readings) for caution in reading.cautions],
    )


def _seed_rows(graphs: Sequence[Graph], seeds: Any) -> Array:
    """Graphs x rows of seeds: positions, or -1 for an empty cell. An earlier result will do as a table."""
    table, finders = tables.from_object(load(seeds, None)), list(map(Vertices.of, graphs))
    if table.may_have_header and all(
        finder.find(cell) < 0 for finder, cell in zip(finders, table.row(0), strict=False)
    ):
        table = table.with_header()
    if not table.n_rows:
        return np.zeros((len(graphs), 0), np.int32)
    if table.header and table.width > len(graphs):
        ours = ("row", "confidence", *names.ROW_NUMBERS)
        table = table.only([k for k, name in enumerate(table.header) if names.plain(name) not in ours])
    if table.width != len(graphs):
        raise InputError(f"a row needs a cell for each of the {len(graphs)} graphs, not {table.width}")
    rows = np.array([finder.locate(table.listed(k)) for k, finder in enumerate(finders)])
    for k, found in enumerate(rows):
        seen = set()
        for row, (label, at) in enumerate(zip(table.listed(k), found.tolist(), strict=True)):
            if (at < 0 and not cells.is_empty(label)) or (at >= 0 and at in seen):
                fault = "is not a vertex of" if at < 0 else "is in two rows for"
                raise InputError(f"{table.where(row)}: {label!r} {fault} graph {k}")
            seen.add(at)
    return rows[:, (rows >= 0).sum(0) > 1]


def _check_groups(graphs: Sequence[Graph], rows: Array, groups: Sequence[Array]) -> None:
    given = np.array([np.where(at[:, None] >= 0, own[at], -1) for own, at in zip(groups, rows, strict=True)])
    for row in np.flatnonzero(((given >= 0) & (given != given.max(0))).any((0, 2)))[:1]:
        labels = tuple(
            graph.labels[at] if at >= 0 else None for graph, at in zip(graphs, rows[:, row], strict=True)
        )
        raise InputError(f"the row {labels} joins different groups or sides")
