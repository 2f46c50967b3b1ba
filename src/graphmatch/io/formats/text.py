"""Formats whose lines name their vertices: SIF, adjacency lists, NetworkX's edge lists and N-Triples."""

from __future__ import annotations

import ast
import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import encode
from graphmatch.io.edges import Attributes, Options, Reading, from_attributes
from graphmatch.io.source import parsing
from graphmatch.io.tables.records import lines_of, records, standard, words

Row = tuple[str, str, Attributes]  # a source, a target or "" for a vertex alone, and the edge's attributes


def from_rows(rows: list[Row], declared: bool | None, options: Options, kind: str) -> Reading:
    labels, (sources, targets) = encode([row[0] for row in rows], [row[1] for row in rows])
    pairs = np.column_stack([sources, targets])[targets >= 0]
    return from_attributes(labels, pairs, [own for _, target, own in rows if target], declared, options, kind)


def read_sif(data: bytes, options: Options) -> Reading:
    """Cytoscape's "source interaction target target ...", in which a vertex may stand alone."""
    rows: list[Row] = []
    separator = "\t" if b"\t" in data else " "
    for row in records(standard(data, separator, []), separator):
        source, *rest = filter(None, row.cells)
        if len(rest) == 1:
            raise InputError(
                f"line {row.line}: a SIF line is a vertex, or a source, an interaction and targets"
            )
        rows += [(source, x, {"interaction": rest[0]}) for x in rest[1:]] or [(source, "", {})]
    return from_rows(rows, bool(options.directed), options, "SIF")


def read_adjacency_list(data: bytes, options: Options) -> Reading:
    """A vertex, perhaps a colon, and its neighbours."""
    rows: list[Row] = []
    body = re.sub(rb"(?m)^\s*#.*", b"", data)
    separator = next((mark for mark in "\t;," if mark.encode() in body), " ")
    data = re.sub(rb"(?m)^([^\s#]\S*?) ?:(?!\S)", rb"\1" + separator.encode(), data)
    for row in words(data, b"#", separator):
        source, *targets = filter(None, row.cells)
        if any(target.startswith("{") for target in targets):
            raise InputError("a multiline adjacency list cannot be read: save it with write_edgelist")
        rows += [(source, target, {}) for target in targets or [""]]
    return from_rows(rows, None, options, "adjacency list")


def read_attribute_list(data: bytes, options: Options) -> Reading:
    """What `networkx.write_edgelist` writes: two labels and a dict."""
    rows: list[Row] = []
    for at, line in enumerate(lines_of(data), 1):
        if line.strip() and not line.startswith("#"):
            head, brace, tail = line.strip().partition("{")
            pair = head.replace(",", " ").split() if "\t" not in head else head.strip().split("\t")
            if len(pair) != 2:
                raise InputError(f"line {at}: two labels without spaces are expected before the attributes")
            with parsing(f"attributes on line {at}"):
                own = dict(ast.literal_eval(re.sub(r"np\.\w+(?=\()", "", brace + tail) or "{}"))
            rows.append((pair[0], pair[1], own))
    return from_rows(rows, None, options, "NetworkX edge list")


def read_triples(data: bytes, options: Options) -> Reading:
    """RDF's N-Triples. A statement about a literal value is no edge."""
    from rdflib import Literal
    from rdflib.plugins.parsers.ntriples import W3CNTriplesParser

    found: list[Any] = []
    blanks: dict[str, Any] = {}
    sink: Any = SimpleNamespace(triple=lambda *terms: found.append(terms))
    with parsing("N-Triples"):
        W3CNTriplesParser(sink, blanks).parsestring(data.decode() + "\n")
    names = {node: f"_:{name}" for name, node in blanks.items()}
    rows = [
        (names.get(s, str(s)), "" if isinstance(o, Literal) else names.get(o, str(o)), {"relation": str(p)})
        for s, p, o in found
    ]
    reading = from_rows(rows, True, options, "N-Triples")
    if values := sum(not target for _, target, _ in rows):
        reading.cautions.append(f"statements about literal values, which are no edges: {values:,}")
    return reading
