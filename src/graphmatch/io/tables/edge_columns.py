"""Which columns of an edge list hold its ends and its weights."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edges import Options, advising_no_weights
from graphmatch.io.tables.table import ADJACENCY_ROWS, Table

# Numbers that read as a year, as YYYYMMDD, or as a time from 1973 on in seconds, milliseconds and so on.
_TIMES = [
    (1900, 2100),
    (19000101, 21001231),
    *((10**8 * unit, 4 * 10**9 * unit) for unit in (1, 10**3, 10**6, 10**9)),
]
# Fewer weights than this run 1, 2, 3, ... by chance.
_IDS_FROM_ROWS = 8
# Enough to meet most entities of a large knowledge graph at both ends.
_ROWS_FOR_TRIPLES = 10**6
_CYTOSCAPE = re.compile(r"(.+?) \((.+)\) (.+)")
_ADVICE = "name the columns with --columns, such as 1,2 or 1,2,3 (source, target, weight)"


def chosen_columns(options: Options) -> list[str | int]:
    if options.columns is None:
        return []
    given = options.columns
    chosen: list[str | int] = [*map(str.strip, given.split(","))] if isinstance(given, str) else [*given]
    if len(chosen) not in (2, 3) or len(set(chosen)) < len(chosen):
        raise InputError("--columns takes source,target or source,target,weight, as names or numbers from 1")
    return chosen


def split_cytoscape_names(table: Table) -> Table:
    """Cytoscape's edge table has no columns for the ends, only names such as "YKR026C (pp) YGL122C"."""
    at = names.first_named(table.header or [], ["sharedname", "name"])
    if at is None or table.header is None or not table.n_rows or names.named_ends(table.header):
        return table
    parts = [_CYTOSCAPE.fullmatch(str(name)) for name in cells.listed(table.columns[at])]
    if not all(parts):
        return table
    ends = [[part[group] for part in parts if part] for group in (1, 3)]
    return replace(table, columns=table.columns + ends, header=[*table.header, "source", "target"])


def find_ends(table: Table) -> tuple[int, int]:
    if table.header is None:
        return (0, 2) if _are_triples(table) else (0, 1)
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


def named_weight(table: Table, taken: tuple[int | None, ...]) -> int | None:
    header = table.header or [""]
    if "biogridinteractionid" in map(names.plain, header):  # its Score is on each experiment's own scale
        return None
    return names.first_named([name if k not in taken else "" for k, name in enumerate(header)], names.WEIGHTS)


def _are_triples(table: Table) -> bool:
    """Whether rows are head, relation and tail: the outer columns share labels, and the middle has few."""
    if table.width != 3 or table.n_rows < _IDS_FROM_ROWS:
        return False
    first, second, third = map(table.distinct, range(3))
    if len(second) >= len(third) or (all(map(cells.is_number, third)) and not "".join(third).isdecimal()):
        return False
    labels, codes = cells.encode(*(column[:_ROWS_FOR_TRIPLES] for column in table.columns))
    heads, middles, tails = (np.bincount(column + 1, minlength=len(labels) + 1)[1:] > 0 for column in codes)
    outer, inner = ((heads & other).sum() / max((heads | other).sum(), 1) for other in (tails, middles))
    if not cells.all_numbers(second | third):
        return bool(outer > 0 and not (middles & (heads | tails)).any())
    if outer > max(0.5, 3 * inner) and table.n_rows > 2 * _IDS_FROM_ROWS:
        return True
    if outer > max(0.2, 1.5 * inner) and 2 * middles.sum() < tails.sum():
        raise InputError(f"column 2 may hold vertices, or relations between columns 1 and 3: {_ADVICE}")
    return False


def unnamed_weight(table: Table, sources: Array, targets: Array, konect: bool) -> int | None:
    """Without a header, a third column holds weights unless it may as well hold something else."""
    if table.width == 2:
        return None
    if konect:
        return 2
    if table.short_line and any(x and not y for x, y in zip(table.sample(1), table.sample(2), strict=True)):
        raise InputError(f"line {table.short_line} has a cell missing: {ADJACENCY_ROWS}, or else {_ADVICE}")
    if table.width > 3:
        raise InputError(f"it has {table.width} columns and no header: {_ADVICE}")
    first, second, third = (table.distinct(k) for k in range(3))
    if not any(map(cells.is_number, third)):
        if third & (first | second) or not first & second:
            raise InputError(f"its third column holds text, so the ends may be any two: {_ADVICE}")
        return None
    with advising_no_weights():
        values = table.numbers(2, missing=np.nan)
    values = values[~np.isnan(values)]
    if not len(values):
        return 2
    low, high = values.min(), values.max()
    if any(start <= low and high <= stop for start, stop in _TIMES):
        raise InputError(f"column 3 may hold weights or timestamps: {_ADVICE}")
    if len(values) >= _IDS_FROM_ROWS and (values == np.rint(values)).all():
        if high - low == len(values) - 1 and len(np.unique(values)) == len(values):
            raise InputError(f"column 3 may hold weights or the edges' ids: {_ADVICE}")
        if 4 * len(first) < len(third) and 2 * len(third & second) > len(third | second):
            raise InputError(f"column 1 may hold vertices, or relations between columns 2 and 3: {_ADVICE}")
        # In a tree or a path each vertex starts one edge too, but then most are the end of another.
        numbered = cells.all_numbers(first) and (np.diff(sources) == 1).all()
        if numbered and 2 * len(third & second) >= len(third) > 2 and sources.max() > targets.max() + 1:
            raise InputError(f"column 1 may hold vertices or the edges' ids: {_ADVICE}")
        every_vertex_once = len(sources) == max(sources.max(), targets.max()) + 1 == len(np.unique(sources))
        varied = every_vertex_once and 2 * len(np.unique(values)) > len(values)
        if varied and third <= set(map(str, table.listed(0))):
            raise InputError(f"column 3 may hold weights or vertices: {ADJACENCY_ROWS}, or else {_ADVICE}")
    return 2
