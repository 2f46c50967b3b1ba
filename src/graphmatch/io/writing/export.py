"""Graphs and matchings as tables, and graphs as GraphML."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.io.cells import listed
from graphmatch.io.writing.output import PathLike, write_table, write_text
from graphmatch.questions import ranked_others

if TYPE_CHECKING:
    from graphmatch.result import Matching

# Sampling gives confidence no more digits than this.
CONFIDENCE_DIGITS = 4

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def labels_at(labels: Sequence[Hashable], positions: Array) -> Array:
    """An array of objects, with None for position -1."""
    known = np.fromiter(labels, object, len(labels))
    picked: Array = np.append(known, np.array([None]))[positions]
    return picked


def pair_table(
    matching: Matching,
    min_confidence: float | None = None,
    alternatives: int = 0,
    questions: Sequence[Hashable] | None = None,
) -> dict[str, Array]:
    """A row for each vertex of a or, with `min_confidence`, for each pair that is at least that sure.

    The rows of `questions` come first, however unsure, and an empty column waits for the answers.
    """
    rows = np.arange(matching.a.n_vertices)
    if min_confidence is not None:
        rows = rows[(matching.confidence >= min_confidence) & (matching.indices >= 0)]
    if questions:
        asked = [matching.a.positions[label] for label in questions]
        rows = np.r_[asked, rows[~np.isin(rows, asked)]]
    table = {
        "a": labels_at(matching.labels_a, rows),
        "b": labels_at(matching.labels_b, matching.indices[rows]),
    }
    if matching.assessment is not None:
        table["confidence"] = matching.confidence[rows].round(CONFIDENCE_DIGITS)
    if questions is not None:
        table["question"], table["answer"] = np.full((2, len(rows)), None)
        table["question"][: len(questions)] = range(1, len(questions) + 1)
    for rank, (others, chances) in enumerate(_alternatives(matching, alternatives), 1):
        table[f"alternative_{rank}"] = labels_at(matching.labels_b, others[rows])
        table[f"chance_{rank}"] = chances[rows]
    return table


def _alternatives(matching: Matching, count: int) -> Iterator[tuple[Array, Array]]:
    """Over a's vertices: the likeliest partner but its own (-1: none) and its chance; then the next."""
    if count and matching.assessment is not None:
        listed = matching.assessment.candidates
        ranked = ranked_others(listed, matching.indices)
        for _ in range(min(count, matching.b.n_vertices)):
            entries = next(ranked)
            chances = np.append(listed.data.astype(float).round(CONFIDENCE_DIGITS).astype(object), [None])
            yield np.append(listed.indices, -1)[entries], chances[entries]


def write_graph(graph: Graph, path: PathLike) -> None:
    """An edge table that `read_graph` reads as the same graph, given `layer="layer"` if it has several.

    A vertex without edges has a row with no target. In a two-sided graph, each side keeps to its own column
    unless edges have a direction, so that `bipartite=True` finds the sides again.
    """
    parts = [layer.tocoo() if graph.directed else sp.triu(layer, format="coo") for layer in graph.layers]
    sources, targets, weights = (
        np.concatenate([getattr(p, x) for p in parts]) for x in ("row", "col", "data")
    )
    linked = np.zeros(graph.n_vertices, bool)
    linked[sources] = linked[targets] = True
    alone = np.flatnonzero(~linked)

    sources, targets = np.append(sources, alone), np.append(targets, np.full(len(alone), -1))
    if graph.sides is not None and not graph.directed:
        sources, targets = np.where(graph.sides[sources], [targets, sources], [sources, targets])

    def padded(column: Array) -> Array:
        return np.append(column, np.full(len(alone), None)) if len(alone) else column

    table = {"source": labels_at(graph.labels, sources), "target": labels_at(graph.labels, targets)}
    if graph.weighted:
        table["weight"] = padded(weights)
    # Without this column, an edge from "source" to "target" would read as a repeat of the header.
    if graph.directed or "source" in graph.labels:
        table["type"] = np.full(len(sources), "Directed" if graph.directed else "Undirected", object)
    if len(parts) > 1:
        table["layer"] = padded(np.repeat(np.array(graph.layer_names, object), [part.nnz for part in parts]))
    write_table(table, path)


def write_graphml(
    vertices: Mapping[str, Array],
    ends: tuple[Array, Array],
    edges: Mapping[str, Array],
    directed: bool,
    path: PathLike,
) -> None:
    """Attributes are arrays of floats (NaN: none) or of other objects (None: none), written as text."""

    def lines() -> Iterator[str]:
        yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        for owner, attributes in (("node", vertices), ("edge", edges)):
            for name, column in attributes.items():
                kind = "double" if column.dtype.kind == "f" else "string"
                yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        yield f'<graph edgedefault="{"directed" if directed else "undirected"}">\n'
        for at, data in enumerate(_data(vertices)):
            yield f'<node id="n{at}">{data}</node>\n'
        for source, target, data in zip(*map(listed, ends), _data(edges), strict=True):
            yield f'<edge source="n{source}" target="n{target}">{data}</edge>\n'
        yield "</graph>\n</graphml>\n"

    write_text(lines(), path)


def _data(attributes: Mapping[str, Array]) -> Iterator[str]:
    def text(value: Any) -> str:
        return escape(_NOT_XML.sub("\ufffd", str(value)), {"\r": "&#13;"})

    for row in zip(*map(listed, attributes.values()), strict=True):
        values = zip(attributes, row, strict=True)
        yield "".join(
            f'<data key="{name}">{text(x)}</data>' for name, x in values if x is not None and x == x
        )
