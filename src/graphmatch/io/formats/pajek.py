"""Pajek networks and projects.

NetworkX's reader knows no comments, lists or unnamed vertices, and loses the arcs after `*edges`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import is_number
from graphmatch.io.edges import Attributes, Options, Reading, from_attributes
from graphmatch.io.formats.numbered import count_at, names_or_numbers, vertex_at
from graphmatch.io.limits import check_vertices
from graphmatch.io.source import choose
from graphmatch.io.tables.records import Record, records, uncommented

_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_NOT_NETWORKS = ("partition", "vector", "permutation", "cluster", "hierarchy")
Section = tuple[str, Record, Iterator[Record]]


def read_pajek(data: bytes, options: Options) -> Reading:
    networks = _networks(data)
    (_, head, listed), *sections = networks[choose("network", list(networks), options.part)]
    size = count_at(head, 1)
    check_vertices(size)
    first_side = count_at(head, 2) if "".join(head.cells[2:3]).isdecimal() else 0
    named = {vertex_at(row, 0, size): row.cells[len(row.cells) > 1] for row in listed}
    ends: list[tuple[int, int]] = []
    edges: list[Attributes] = []
    one_way: list[bool] = []
    for kind, head, rows in sections:
        if kind == "matrix":
            found = _entries(head, list(rows), size, first_side)
        elif kind.endswith("list"):  # a minus sign there only changes how a line is drawn
            rows = (row._replace(cells=[x.removeprefix("-") for x in row.cells]) for row in rows)
            places = ((row, k) for row in rows for k in range(1, len(row.cells)))
            found = [(vertex_at(row, 0, size), vertex_at(row, k, size), "") for row, k in places]
        else:
            found = [(vertex_at(x, 0, size), vertex_at(x, 1, size), "".join(x.cells[2:3])) for x in rows]
        both_ways = kind == "matrix" and (first_side or set(found) == {(t, s, x) for s, t, x in found})
        relation = {"relation": head.cells[-1]} if "".join(head.cells[1:2]).startswith(":") else {}
        ends += [(source, target) for source, target, _ in found]
        edges += [relation | {"weight": x} if x and is_number(x) else relation for *_, x in found]
        one_way += [not (kind.startswith("edges") or both_ways)] * len(found)
    two_mode = 0 < first_side < size and options.bipartite is not False
    options = replace(options, bipartite=False) if two_mode else options
    reading = from_attributes(names_or_numbers(named, size), ends, edges, one_way, options, "Pajek")
    if two_mode:
        return replace(reading, graph=replace(reading.graph, sides=np.arange(size) >= first_side))
    return reading


def _networks(data: bytes) -> dict[str, list[Section]]:
    """The sections of each network, its vertices first."""
    networks: dict[str, list[Section]] = {}
    sections: list[Section] = []
    title: str | None = ""  # None within a partition or the like, which has `*vertices` too
    above, *pieces = re.split(rb"\n(?=\*)", uncommented(data, b"%"))
    line = above.count(b"\n") + 1
    for piece in pieces:
        row = next(rows := records(piece, " ", line))
        kind, line = row.cells[0][1:].lower(), line + piece.count(b"\n") + 1
        if kind == "network" or kind in _NOT_NETWORKS:
            title = " ".join(row.cells[1:]) if kind == "network" else None
        elif kind == "vertices" and title is not None:
            sections = [(kind, row, rows)]
            networks[title if title and title not in networks else str(len(networks) + 1)] = sections
        elif kind in _EDGE_SECTIONS and sections:
            sections.append((kind, row, rows))
        elif kind not in ("vertices", "description"):
            raise InputError(f"line {row.line}: Pajek's {row.cells[0][:40]} cannot be read here")
    return networks


def _entries(head: Record, rows: list[Record], size: int, first_side: int) -> list[tuple[int, int, str]]:
    """A two-mode network's matrix has a row for each vertex of one side, and a column for the other's."""
    height, width = (first_side, size - first_side) if first_side and len(rows) != size else (size, size)
    if len(rows) != height or any(len(row.cells) != width for row in rows):
        raise InputError(f"line {head.line}: the matrix must be {height} x {width}")
    cells = ((at, k + size - width, x) for at, row in enumerate(rows) for k, x in enumerate(row.cells))
    return [cell for cell in cells if cell[2].strip("0.,")]
