"""A table as an edge list: which row is a header, and which column is what."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edge_header import settle_header
from graphmatch.io.edges import Options, Reading, build
from graphmatch.io.table import Table

# Numbers that read as a year, as YYYYMMDD, or as a time from 1973 on in seconds, milliseconds and so on.
_TIMES = [
    (1900, 2100),
    (19000101, 21001231),
    *((10**8 * unit, 4 * 10**9 * unit) for unit in (1, 10**3, 10**6, 10**9)),
]
# Fewer weights than this run 1, 2, 3, ... by chance.
_IDS_FROM_ROWS = 8
# A graph with more labels than this was not typed by hand.
_TYPED_LABELS = 20_000
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+\w+\s*", re.I)
_CYTOSCAPE = re.compile(r"(.+?) \((.+)\) (.+)")


def from_edge_table(table: Table, options: Options) -> Reading:
    chosen = _chosen(options)
    konect = konect_kind(table)
    table = _split_cytoscape_names(settle_header(table, options, chosen))
    if table.width < 2:
        raise InputError(
            "no edges found: an edge list needs two columns, separated by commas, tabs or spaces"
        )
    if not table.n_rows:
        raise InputError("no edges found: it has a header and nothing else")
    ends = (table.find(chosen[0]), table.find(chosen[1])) if chosen else _ends(table)
    layer = None if options.layer is None else table.find(options.layer)
    labels, (sources, targets) = cells.encode(table.columns[ends[0]], table.columns[ends[1]])
    if konect == "bip":
        raise InputError(
            "a bipartite KONECT file numbers both sides from 1: give the two sides distinct labels"
        )
    named = options.weight_name if options.weight_name is not None else chosen[2] if chosen[2:] else None
    if options.weight is False or named is not None:
        weight = None if named is None or options.weight is False else table.find(named)
    elif table.header is not None:
        free = [name if k not in (*ends, layer) else "" for k, name in enumerate(table.header)]
        weight = names.first_named(free, names.WEIGHTS)
    else:
        weight = (
            None if chosen or layer == 2 else _unnamed_weight(table, sources, targets, konect is not None)
        )
    whole_rows = (sources >= 0) & (targets >= 0)
    rows = slice(None) if whole_rows.all() else np.flatnonzero(whole_rows)
    weights = None if weight is None else _weights(table, weight, whole_rows)[rows]
    layers = None if layer is None else table.columns[layer]
    if layers is not None and not isinstance(rows, slice):
        layers = np.array(cells.listed(layers), object)[rows].tolist()
    declared, kinds = _declared(table, rows, konect)
    declared = declared if options.directed is None else None
    graph = build(labels, sources[rows], targets[rows], weights, layers, declared, options.directed)
    unused = [k for k in range(table.width) if k not in (*ends, weight, layer, kinds)]
    how = {
        "format": f"edge list, {table.layout}, {'with' if table.header else 'no'} header",
        "ends": f"{table.title(ends[0])} and {table.title(ends[1])}",
        "weights": "" if weight is None else table.title(weight),
        "not used": ", ".join(map(table.title, unused)),
    }
    cautions = [*table.cautions, *_lookalikes(labels)]
    if lone := np.count_nonzero(~whole_rows):
        cautions.append(f"rows that name one vertex and no edge: {lone:,}")
    if weights is not None and (zeros := len(weights) - np.count_nonzero(weights)):
        cautions.append(f"rows of weight 0, which are no edges: {zeros:,}")
    spare = [k for k in unused if table.header and cells.all_numbers(table.sample(k))]
    if spare and weight is None and options.weight is None:
        cautions.append(f"{table.title(spare[-1])} was not used; if it holds weights, name it with --weight")
    return Reading(graph, how, cautions)


def konect_kind(table: Table) -> str | None:
    """The direction that a KONECT file declares in its first comment."""
    found = _KONECT.fullmatch(table.comments[0]) if table.comments else None
    return found[1].lower() if found else None


def _chosen(options: Options) -> list[str | int]:
    if options.columns is None:
        return []
    given = options.columns
    chosen: list[str | int] = [*map(str.strip, given.split(","))] if isinstance(given, str) else [*given]
    if len(chosen) not in (2, 3) or len(set(chosen)) < len(chosen):
        raise InputError("--columns takes source,target or source,target,weight, as names or numbers from 1")
    return chosen


def _split_cytoscape_names(table: Table) -> Table:
    """Cytoscape's edge table has no columns for the ends, only names such as "YKR026C (pp) YGL122C"."""
    at = names.first_named(table.header or [], ["sharedname", "name"])
    if at is None or table.header is None or not table.n_rows or names.named_ends(table.header):
        return table
    parts = [_CYTOSCAPE.fullmatch(str(name)) for name in cells.listed(table.columns[at])]
    if not all(parts):
        return table
    ends = [[part[group] for part in parts if part] for group in (1, 3)]
    return replace(table, columns=table.columns + ends, header=[*table.header, "source", "target"])


def _ends(table: Table) -> tuple[int, int]:
    if table.header is None:
        return 0, 1
    if named := names.named_ends(table.header, letters=True):
        return named
    plains = list(map(names.plain, table.header))
    free = [k for k, name in enumerate(plains) if name not in (*names.ROW_NUMBERS, *names.WEIGHTS)]
    if table.width == 2 and plains[1] not in names.WEIGHTS:
        return 0, 1
    if len(free) > 2:
        first, second, *others = (table.distinct(k) for k in free)
        if not first & second and any(other & (first | second) for other in others):
            free = []
    if len(free) < 2:
        columns = ", ".join(map(str, table.header[:20]))
        raise InputError(f"cannot tell which of {columns} are the ends of an edge: name them with --columns")
    return free[0], free[1]


def _unnamed_weight(table: Table, sources: Array, targets: Array, konect: bool) -> int | None:
    """Without a header, a third column holds weights unless it may as well hold something else."""
    advice = "name the columns with --columns, such as 1,2 or 1,2,3 (source, target, weight)"
    if table.width == 2:
        return None
    if konect:
        return 2
    if table.width > 3:
        raise InputError(f"it has {table.width} columns and no header: {advice}")
    first, second, third = (table.distinct(k) for k in range(3))
    if not any(map(cells.is_number, third)):
        if third & (first | second) or not first & second:
            raise InputError(f"its third column holds text, so the ends may be any two: {advice}")
        return None
    values = table.numbers(2, missing=np.nan)
    values = values[~np.isnan(values)]
    if not len(values):
        return 2
    low, high = values.min(), values.max()
    if any(start <= low and high <= stop for start, stop in _TIMES):
        raise InputError(f"column 3 may hold weights or timestamps: {advice}")
    if len(values) >= _IDS_FROM_ROWS and (values == np.rint(values)).all():
        if high - low == len(values) - 1 and len(np.unique(values)) == len(values):
            raise InputError(f"column 3 may hold weights or the edges' ids: {advice}")
        # In a tree or a path each vertex starts one edge too, but then most are the end of another.
        numbered = cells.all_numbers(first) and (np.diff(sources) == 1).all()
        if numbered and 2 * len(third & second) >= len(third) > 2 and sources.max() > targets.max() + 1:
            raise InputError(f"column 1 may hold vertices or the edges' ids: {advice}")
    return 2


def _weights(table: Table, column: int, whole_rows: Array) -> Array:
    if whole_rows.all():
        return table.numbers(column)
    weights = table.numbers(column, missing=np.nan)
    for row in np.flatnonzero(np.isnan(weights) == whole_rows)[:1]:
        lacking = "a weight" if whole_rows[row] else "one end of the edge"
        raise InputError(f"{table.where(row)} lacks {lacking}")
    return weights


def _declared(
    table: Table, rows: slice | Array, konect: str | None
) -> tuple[bool | Array | None, int | None]:
    """The direction in KONECT's first line or in Gephi's Type column, and that column."""
    at = names.first_named(table.header or [], ["type"])
    if at is not None:
        kinds, (codes,) = cells.encode(table.columns[at])
        words = [names.plain(kind) for kind in kinds]
        if words and set(words) <= {"directed", "undirected", "mutual"}:
            one_way = np.array([word == "directed" for word in (*words, words[0])])
            return bool(one_way[0]) if len(words) == 1 else one_way[codes[rows]], at
    return None if konect is None else konect == "asym", None


def _lookalikes(labels: list[Any]) -> list[str]:
    """Labels are exact, but two that differ only in case or in how an accent is stored may be a slip."""
    seen: dict[str, Any] = {}
    for label in labels if len(labels) <= _TYPED_LABELS else ():
        if (other := seen.setdefault(unicodedata.normalize("NFKC", str(label)).casefold(), label)) != label:
            return [f"{other!a} and {label!a} look alike, but are taken as two vertices"]
    return []
