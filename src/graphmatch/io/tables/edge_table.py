"""A table as an edge list."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edges import Options, Reading, advising_no_weights, build
from graphmatch.io.sides import two_sided
from graphmatch.io.tables import edge_columns
from graphmatch.io.tables.edge_header import settle_header
from graphmatch.io.tables.table import Table

# A graph with more labels than this was not typed by hand.
_TYPED_LABELS = 20_000
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+\w+\s*", re.I)
# Names of a first end that mean that edges run one way.
_ONE_WAY = ("pre", "head", "subject", "citing")


def from_edge_table(table: Table, options: Options) -> Reading:
    chosen = edge_columns.chosen_columns(options)
    konect = konect_kind(table)
    table = edge_columns.split_cytoscape_names(settle_header(table, options, chosen))
    if table.width < 2:
        raise InputError(
            "no edges found: an edge list needs two columns, separated by commas, tabs or spaces; "
            "for another format, pass --format"
        )
    if not table.n_rows:
        raise InputError("no edges found: it has a header and nothing else")
    ends = (0, 1) if konect or options.bipartite and table.header is None else None
    ends = (table.find(chosen[0]), table.find(chosen[1])) if chosen else ends or edge_columns.find_ends(table)
    triples = not chosen and table.header is None and ends == (0, 2)
    layer = None if options.layer is None else table.find(options.layer)
    bipartite = options.bipartite if options.bipartite is not None or konect != "bip" else True
    labels, sources, targets, sides = _vertices(table, ends, bipartite)
    named = options.weight_name if options.weight_name is not None else chosen[2] if chosen[2:] else None
    if options.weight is False or named is not None:
        weight = None if named is None or options.weight is False else table.find(named)
    elif table.header is not None or chosen or layer == 2 or triples:
        weight = edge_columns.named_weight(table, (*ends, layer))
    else:
        weight = edge_columns.unnamed_weight(table, sources, targets, konect is not None)
    whole_rows = (sources >= 0) & (targets >= 0)
    rows = slice(None) if whole_rows.all() else np.flatnonzero(whole_rows)
    with advising_no_weights():
        weights = None if weight is None else _weights(table, weight, whole_rows)[rows]
    layers = None if layer is None else table.columns[layer]
    if layers is not None and not isinstance(rows, slice):
        layers = np.array(cells.listed(layers), object)[rows].tolist()
    declared, kinds = _declared(table, rows, konect)
    if declared is None and (
        bipartite or triples or table.header and names.role(table.header[ends[0]]) in _ONE_WAY
    ):
        declared = not bipartite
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
    if triples and layer is None:
        cautions.append(
            "the rows were taken as head, relation and tail; --layer 2 makes each relation a layer"
        )
    if lone := np.count_nonzero(~whole_rows):
        cautions.append(f"rows that name one vertex and no edge: {lone:,}")
    if weights is not None and (zeros := len(weights) - np.count_nonzero(weights)):
        cautions.append(f"rows of weight 0, which are no edges: {zeros:,}")
    spare = [k for k in unused if table.header and cells.all_numbers(table.sample(k))]
    spare = [k for k in spare if not re.search(r"(?i)(\b|_)id\b|interactor", str(table.name(k)))]
    if spare and weight is None and options.weight is None:
        cautions.append(f"{table.title(spare[-1])} was not used; if it holds weights, name it with --weight")
    return Reading(replace(graph, sides=sides), how, cautions)


def konect_kind(table: Table) -> str | None:
    """The direction that a KONECT file declares in its first comment."""
    found = _KONECT.fullmatch(table.comments[0]) if table.comments else None
    return found[1].lower() if found else None


def _vertices(
    table: Table, ends: tuple[int, int], bipartite: bool | None
) -> tuple[list[Any], Array, Array, Any]:
    """Labels, each row's source and target (-1: empty), and the sides of a two-sided graph."""
    titles = [str(table.header[k]) for k in ends] if table.header else ["", ""]
    if bipartite:
        (first, (sources,)), (second, (targets,)) = (cells.encode(table.columns[k]) for k in ends)
        titled = all(titles) and titles[0] != titles[1]
        labels, sides = two_sided(first, second, titles if titled else ("row", "column"))
        return labels, sources, np.where(targets < 0, -1, targets + len(first)), sides
    labels, (sources, targets) = cells.encode(*(table.columns[k] for k in ends))
    if bipartite is None and names.are_two_things(*titles):
        for shared in sources[np.isin(sources, targets) & (sources >= 0)][:1]:
            raise InputError(
                f"{labels[shared]!r} stands under both {titles[0]!r} and {titles[1]!r}: "
                "pass --bipartite if those are two vertices, or --no-bipartite if they are one"
            )
    return labels, sources, targets, None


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
