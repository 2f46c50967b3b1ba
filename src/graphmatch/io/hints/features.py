"""Vertex features: rows aligned by label, columns by name, and each column numeric or categorical."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.hints import Features
from graphmatch.io import cells, names, tables
from graphmatch.io import content as files
from graphmatch.io.edges import Options, check_distinct
from graphmatch.io.hints.pairs import Vertices
from graphmatch.io.objects import understand
from graphmatch.io.source import STANDARD_INPUT, is_path, naming, open_source
from graphmatch.io.tables.table import Table

# A column with this share of numbers is numeric, and its other cells are mistakes rather than categories.
NUMERIC_SHARE = 0.6


@dataclass(frozen=True)
class _Side:
    """One graph's features as they came."""

    source: Any
    table: Table
    rows: Array  # over the graph's vertices: row in the table, or -1
    categories: frozenset[Any] = frozenset()  # columns that their data frame declares categorical


def as_features(
    a: Graph, b: Graph, features: Any, sources: Sequence[Any], encoding: str | None = None
) -> tuple[Features, Features]:
    """`features` is a pair of arrays, tables, dicts or files, or the names of vertex attributes."""
    first, second = features_of((a, b), features, sources, encoding)
    return first, second


def features_of(
    graphs: Sequence[Graph],
    features: Any,
    sources: Sequence[Any],
    encoding: str | None = None,
    role: str = "features",
) -> list[Features]:
    """`as_features` for any number of graphs. In another `role`, every column is a category."""
    count = len(graphs)
    one_each = "a pair, one for each graph" if count == 2 else f"a list of {count}, one for each graph"
    if isinstance(features, str):
        features = [features]
    if not isinstance(features, list | tuple) or not features:
        raise InputError(f"{role} must be {one_each}, or names of vertex attributes")
    if len(features) == count and all(isinstance(side, Features) for side in features):
        return list(features)
    own = len(features) == count and isinstance(features[0], list | tuple)
    wanted = features if own else [features] * count
    if all(map(_are_attribute_names, wanted, sources)) or _are_no_files(features, count):
        return from_attributes(graphs, wanted, sources, role)
    if len(features) != count:
        raise InputError(f"{role} must be {one_each}, not {len(features)} items")
    sides = []
    for graph, source, name in zip(graphs, features, graph_names(count), strict=True):
        with naming(source, f"{role} of {name}"):
            sides.append(_aligned(graph, source, encoding))
    return _joined(graphs, sides, role)


def from_attributes(
    graphs: Sequence[Graph], wanted: Sequence[Sequence[str]], sources: Sequence[Any], role: str = "features"
) -> list[Features]:
    """`wanted` has the attributes' names in the first graph, and those of the same ones in the others."""
    if len(set(map(len, wanted))) > 1:
        raise InputError(f"{role}: the graphs need equally many names of attributes")
    keys = zip(*dict.fromkeys(zip(*wanted, strict=True)), strict=True)
    return _joined(
        graphs, list(map(_attributes, sources, keys, graph_names(len(graphs)), repeat(role))), role
    )


def one_column(graph: Graph, given: Any, source: Any, role: str, encoding: str | None = None) -> list[Any]:
    """Each vertex's value as text, or None. `given` is an attribute's name, or like one graph's features."""
    if isinstance(given, str) and _are_no_files([given], 1) and not os.path.exists(given):
        side = _attributes(source, [given], "the graph", role)
    else:
        with naming(given, role):
            side = _aligned(graph, given, encoding)
    column = names.first_named(side.table.header or [], [role, role.removesuffix("s")])
    if column is None and side.table.width != 1:
        raise InputError(f"{role}: give one column besides the labels, or name it {role.removesuffix('s')}")
    values = [*_texts(side, column or 0, role), None]
    return [values[row] for row in side.rows.tolist()]


def graph_names(count: int) -> list[str]:
    return ["a", "b"] if count == 2 else [f"graph {k}" for k in range(count)]


def _joined(graphs: Sequence[Graph], sides: list[_Side], role: str) -> list[Features]:
    numeric: list[list[Array]] = [[] for _ in graphs]
    categorical: list[list[Array]] = [[] for _ in graphs]
    for shared in _columns_in_all([side.table for side in sides], role):
        chosen = list(zip(sides, shared, strict=True))
        if role == "features" and all(_is_numeric(side, k) for side, k in chosen):
            for (side, k), columns, name in zip(chosen, numeric, graph_names(len(graphs)), strict=True):
                with naming(side.source, f"features of {name}"):
                    columns.append(np.append(side.table.numbers(k, missing=np.nan), np.nan)[side.rows])
        else:
            texts = [_texts(side, k, role) for side, k in chosen]
            _, (codes,) = cells.encode(list(chain(*texts)))
            parts = np.split(codes, np.cumsum(list(map(len, texts)))[:-1])
            for side, own, columns in zip(sides, parts, categorical, strict=True):
                columns.append(np.append(own, -1)[side.rows])
    return [
        Features(_stacked(numeric[k], graph, np.float64), _stacked(categorical[k], graph, np.int32))
        for k, graph in enumerate(graphs)
    ]


def _texts(side: _Side, column: int, role: str) -> list[str | None]:
    """A text file spells a missing group as R or a spreadsheet does."""
    gaps = cells.MISSING if role != "features" and side.table.lines is not None else ()
    texts = (None if cells.is_empty(x) else str(cells.whole(x)) for x in side.table.listed(column))
    return [None if text is None or text.lower() in gaps else text for text in texts]


def _vertex_attributes(source: Any) -> Sequence[Mapping[str, Any]]:
    return () if source is None else understand(source, Options(weight=False)).attributes


def _are_attribute_names(items: Any, source: Any) -> bool:
    if not (isinstance(items, list | tuple) and items and all(isinstance(item, str) for item in items)):
        return False
    return set(items) <= {key for own in _vertex_attributes(source) for key in own}


def _are_no_files(features: Sequence[Any], count: int) -> bool:
    """A text for each graph: they are files if they look like it, by a suffix or a folder."""
    if not all(isinstance(item, str) for item in features):
        return False
    return len(features) != count or not any(
        {".", "/", "\\"} & set(x) or x == STANDARD_INPUT for x in features
    )


def _attributes(source: Any, wanted: Sequence[str], name: str, role: str) -> _Side:
    vertices = _vertex_attributes(source)
    for key in wanted:
        if not any(key in own for own in vertices):
            known = ", ".join(sorted({str(key) for own in vertices for key in own})) or "none"
            raise InputError(f"{role}: no vertex of {name} has the attribute {key!r}; there are {known}")
    table = Table([[own.get(key) for own in vertices] for key in wanted])
    return _Side(None, _spread(table), np.arange(len(vertices)))


def _aligned(graph: Graph, source: Any, encoding: str | None) -> _Side:
    content, labels, vertices = source, None, Vertices.of(graph)
    if is_path(source):
        content = files.content(open_source(source), encoding)
        content, labels = (content, None) if isinstance(content, Table) else content[:2]
    if sp.issparse(content):
        content = content.toarray()
    elif isinstance(content, Mapping):
        content, labels = list(content.values()), list(content)
    if isinstance(content, Table) or tables.is_frame(content):
        table, labels = _without_labels(tables.from_object(content), vertices, graph)
    elif isinstance(content, np.ndarray) and content.ndim == 2:
        table = tables.from_rows(content)
    elif isinstance(content, list | tuple) or (isinstance(content, np.ndarray) and content.ndim == 1):
        records = len(content) and all(isinstance(row, Mapping) for row in content)
        table = tables.from_rows(content) if records else Table([list(content)])
    else:
        raise InputError("expected an array with a row for each vertex, a table, a dict by label or a file")
    kinds = (
        dict(zip(content.columns, content.dtypes, strict=True)) if hasattr(content, "select_dtypes") else {}
    )
    kinds |= (
        dict(content.schema) if "polars" in tables.library_of(content) and hasattr(content, "schema") else {}
    )
    categories = frozenset(
        name for name, kind in kinds.items() if str(kind).lower().startswith(("categor", "enum"))
    )
    return _Side(source, _spread(table), _rows(graph, vertices, labels, table.n_rows), categories)


def _rows(graph: Graph, vertices: Vertices, labels: list[Any] | None, n_rows: int) -> Array:
    if labels is None:
        if n_rows != graph.n_vertices:
            raise InputError(f"there are {n_rows:,} rows for {graph.n_vertices:,} vertices, and no labels")
        return np.arange(n_rows)
    found = vertices.locate(labels)
    known = np.flatnonzero(found >= 0)
    if not len(known):
        raise InputError(f"none of its labels, such as {labels[:1]}, is a vertex of the graph")
    check_distinct([graph.labels[k] for k in found[known].tolist()])
    rows = np.full(graph.n_vertices, -1)
    rows[found[known]] = known
    return rows


def _without_labels(table: Table, vertices: Vertices, graph: Graph) -> tuple[Table, list[Any] | None]:
    """Find the column of labels, if there is one, and take it out."""
    table = table.without_default_names()
    if table.may_have_header:
        first = table.row(0)
        named = names.first_named(first, names.LABELS[1:]) is not None
        worded = not any(map(cells.is_number, first)) and max(vertices.find_all(first)) < 0
        if named or worded or (table.names_numbers() and vertices.find(first[0]) < 0) or not first[0]:
            table = table.with_header()
    if not table.n_rows:
        raise InputError("it has no rows")

    def merit(k: int) -> tuple[bool, int, bool]:
        column = table.columns[k]
        sample = table.sample(k)
        named = table.header is not None and names.plain(table.header[k]) in names.LABELS
        if isinstance(column, np.ndarray) and column.dtype.kind == "f" and not named:
            return False, 0, False
        if not named and len(set(map(str, sample))) < len(sample) and cells.all_numbers(map(str, sample)):
            return False, 0, False
        covered = len(set(vertices.find_all(cells.listed(column)).tolist()) - {-1})
        enough = covered > 0 if named else 2 * covered > min(table.n_rows, graph.n_vertices)
        return enough and table.width > 1, covered, named

    best = max(range(table.width), key=merit)
    if merit(best)[0]:
        kept = [
            k for k in range(table.width) if k != best and (table.header is None or table.header[k] != "")
        ]
        return table.only(kept), vertices.titled(table.listed(best), table.name(best))
    if table.header is not None and names.first_named(table.header, names.LABELS) is not None:
        raise InputError("its column of labels names no vertex of the graph")
    numbers = list(range(table.n_rows))
    if (vertices.find_all(numbers) >= 0).all() and table.n_rows == graph.n_vertices:
        return table, numbers
    if table.lines is not None and not cells.all_numbers(map(str, graph.labels)):
        raise InputError("no column holds the graph's labels")
    return table, None


def _spread(table: Table) -> Table:
    """A column of vectors becomes a column for each entry."""
    columns: list[Any] = []
    header: list[Any] = []
    for column, name in zip(table.columns, table.header or range(table.width), strict=True):
        vectors = isinstance(column, list) and [x for x in column if isinstance(x, list | tuple | np.ndarray)]
        if vectors:
            parts = tables.from_rows([[None] * len(vectors[0]) if x is None else x for x in column]).columns
        columns += parts if vectors else [column]
        header += [f"{name}[{k}]" for k in range(len(parts))] if vectors else [name]
    return replace(table, columns=columns, header=table.header and header)


def _columns_in_all(given: list[Table], role: str) -> list[tuple[int, ...]]:
    """Each column that every table has, by its position in each."""
    if role != "features" and all(table.width == 1 for table in given):
        return [(0,) * len(given)]
    others = zip(given[1:], graph_names(len(given))[1:], strict=True)
    first = graph_names(len(given))[0]
    places = [dict(_shared_columns(given[0], table, role, (first, name))) for table, name in others]
    shared = [(k, *(own[k] for own in places)) for k in places[0] if all(k in own for own in places)]
    if not shared:
        raise InputError(f"{role}: no column is in the table of every graph")
    return shared


def _shared_columns(first: Table, second: Table, role: str, owners: tuple[str, str]) -> list[tuple[int, int]]:
    a, b = owners
    if first.header is None or second.header is None:
        if first.width != second.width or not first.width:
            raise InputError(
                f"{role}: {a} has {first.width} columns and {b} has {second.width}, without names"
            )
        return [(k, k) for k in range(first.width)]
    shared = []
    for k, name in enumerate(first.header):
        other = second.header.index(name) if name in second.header else None
        other = names.first_named(second.header, [names.plain(name)]) if other is None else other
        shared += [] if other is None else [(k, other)]
    if not shared:
        ours, theirs = (", ".join(map(str, table.header or [])) or "none" for table in (first, second))
        raise InputError(f"{role}: {a}'s columns ({ours}) and {b}'s ({theirs}) share no name")
    return shared


def _is_numeric(side: _Side, k: int) -> bool:
    column = side.table.columns[k]
    if side.table.header is not None and side.table.header[k] in side.categories:
        return False
    if isinstance(column, np.ndarray):
        return True
    filled = [
        x for x in cells.listed(column) if not cells.is_empty(x) and str(x).lower() not in cells.MISSING
    ]
    if any(isinstance(x, bool | np.bool_) for x in filled[:1]):
        return False
    return sum(map(cells.is_number, filled)) >= NUMERIC_SHARE * len(filled)


def _stacked(columns: list[Array], graph: Graph, kind: type) -> Array:
    return np.stack(columns, axis=1).astype(kind) if columns else np.empty((graph.n_vertices, 0), kind)
