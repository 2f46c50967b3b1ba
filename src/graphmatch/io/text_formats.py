"""Matrix Market, GML, Pajek, LEDA, SIF, node-link JSON and NetworkX's edge lists. All take UTF-8 bytes."""

from __future__ import annotations

import ast
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import encode, is_number
from graphmatch.io.edges import Options, Reading, from_arrays, from_attributes
from graphmatch.io.limits import check_vertices
from graphmatch.io.records import Record, lines_of, records
from graphmatch.io.source import parsing
from graphmatch.io.xml_formats import Attributes, from_ids

# A comment, a string, a keyword, or a number with a decimal comma or with an exponent and no point.
_GML_TOKEN = re.compile(r'(#.*)|("[^"]*")|([A-Za-z]\w*)|(\d+)(?:[.,](\d*))?([eE][+-]?\d+)?')


def market_matrix(data: bytes) -> Any:
    from scipy.io import mminfo, mmread

    with parsing("Matrix Market"):
        banner, _, body = data.lstrip().replace(b"\r", b"\n").partition(b"\n")
        body = re.sub(rb"%[^\n]*", b"", body).lstrip()
        if stray := body.translate(None, b"0123456789+-.,eE \t\n"):
            raise InputError(
                f"its entries must be finite numbers, but hold {stray[:20].decode(errors='replace')!r}"
            )
        words = banner.lower().replace(b"integer", b"real").split()[1:]
        data = b"%%MatrixMarket " + b" ".join(words) + b"\n" + body.replace(b",", b".") + b"\n"
        rows, columns, entries, *_ = mminfo(io.BytesIO(data))
        check_vertices(max(rows, columns))
        if entries > len(data):
            raise InputError(f"it claims {entries:,} entries, but is only {len(data):,} bytes long")
        return mmread(io.BytesIO(data))


def read_market(data: bytes, options: Options) -> Reading:
    matrix = market_matrix(data)
    return from_arrays([matrix], range(1, matrix.shape[0] + 1), options, "Matrix Market, numbered from 1")


def read_gml(data: bytes, options: Options) -> Reading:
    import networkx as nx

    def tidy(token: re.Match[str]) -> str:
        comment, string, keyword, digits, decimals, exponent = token.groups()
        if digits:
            return digits if decimals is exponent is None else f"{digits}.{decimals or 0}{exponent or ''}"
        if string:
            return re.sub(r"\s*\n\s*", " ", string)
        return "" if comment else keyword if keyword in ("INF", "NAN") else keyword.lower()

    # NetworkX wants lower-case keywords, ASCII, and notice of repeated edges.
    text = _GML_TOKEN.sub(tidy, "\n".join(line.rstrip("\r\n") for line in lines_of(data)))
    text = re.sub(r"(?m)^\s*multigraph\s+[01]\s*$", "", text)
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1", text, count=1)
    with parsing("GML"):
        graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    edges = list(graph.edges(data=True))
    pairs, vertices = [edge[:2] for edge in edges], [own for _, own in graph.nodes(data=True)]
    return from_ids(
        list(graph), vertices, pairs, [edge[2] for edge in edges], graph.is_directed(), options, "GML"
    )


def read_pajek(data: bytes, options: Options) -> Reading:
    """NetworkX's reader knows no comments, lists or unnamed vertices, and loses the arcs after `*edges`."""
    size, section, relation, matrix_row = 0, "", {}, 0
    named: dict[int, str] = {}
    ends: list[list[int]] = []
    edges: list[Attributes] = []
    one_way: list[bool] = []
    for row in _words(data, "%"):
        first, *rest = row.cells
        if first.startswith("*"):
            section, matrix_row = first[1:].lower(), 0
            relation = {"relation": rest[-1]} if rest and rest[0].startswith(":") else {}
            if section == "vertices":
                if size:
                    break  # a project file goes on with partitions and vectors
                size = _count(row, 1)
                check_vertices(size)
        elif section == "vertices":
            named[_vertex(row, 0, size)] = rest[0] if rest else first
        elif section in ("arcs", "edges", "arcslist", "edgeslist", "matrix"):
            if section == "matrix":
                if len(row.cells) != size or matrix_row == size:
                    raise InputError(f"line {row.line}: the matrix must be {size} x {size}")
                found = [(matrix_row, k, {"weight": x}) for k, x in enumerate(row.cells) if x != "0"]
                matrix_row += 1
            elif section.endswith("list"):
                found = [(_vertex(row, 0, size), _vertex(row, k + 1, size), {}) for k in range(len(rest))]
            else:
                weight = {"weight": rest[1]} if len(rest) > 1 and is_number(rest[1]) else {}
                found = [(_vertex(row, 0, size), _vertex(row, 1, size), weight)]
            ends += [[source, target] for source, target, _ in found]
            edges += [own | relation for *_, own in found]
            one_way += [not section.startswith("edges")] * len(found)
    labels = _labels(named, size)
    declared = None if matrix_row else np.array(one_way, bool)
    return from_attributes(labels, ends, edges, declared, options, "Pajek")


def read_leda(data: bytes, options: Options) -> Reading:
    """NetworkX's reader would merge vertices that share a label."""
    numbered = enumerate(map(str.strip, lines_of(data)), 1)
    rows = [Record(at, line, line.split(None, 3)) for at, line in numbered if line and line[0] != "#"][3:]
    directed = rows.pop(0).text == "-1" if rows and rows[0].text in ("-1", "-2") else None
    size = _count(rows[0], 0) if rows else 0
    if len(rows) < size + 2 or len(rows) != size + 2 + _count(rows[size + 1], 0):
        raise InputError("not valid LEDA: it does not hold as many vertices and edges as it claims")
    named = {at: _leda_value(row.text) or str(at + 1) for at, row in enumerate(rows[1 : size + 1])}
    ends = [[_vertex(row, 0, size), _vertex(row, 1, size)] for row in rows[size + 2 :]]
    values = [_leda_value("".join(row.cells[3:])) for row in rows[size + 2 :]]
    # Many writers put 0 where an edge has no value.
    name = "weight" if all(is_number(value) and value.strip("0.") for value in values) else "type"
    edges = [{name: value} if value else {} for value in values]
    return from_attributes(_labels(named, size), ends, edges, directed, options, "LEDA")


def read_sif(data: bytes, options: Options) -> Reading:
    """Cytoscape's "source interaction target target ...", in which a vertex may stand alone."""
    ends: list[list[str]] = [[], []]
    edges = []
    for row in records(lines_of(data), "\t" if b"\t" in data else " ", []):
        source, *rest = [cell for cell in row.cells if cell]
        if len(rest) == 1:
            raise InputError(
                f"line {row.line}: a SIF line is a vertex, or a source, an interaction and targets"
            )
        for target in rest[1:] or [""]:
            ends[0].append(source)
            ends[1].append(target)
            edges += [{"interaction": rest[0]}] if target else []
    labels, (sources, targets) = encode(*ends)
    pairs = np.column_stack([sources, targets])[targets >= 0].tolist()
    return from_attributes(labels, pairs, edges, bool(options.directed), options, "SIF")


def read_node_link(data: bytes, options: Options) -> Reading:
    with parsing("node-link JSON, with `nodes` and `links` or `edges`"):
        content = json.loads(data)
        vertices, edges = content["nodes"], content["links" if "links" in content else "edges"]
        ids = [own.get("id", at) for at, own in enumerate(vertices)]
        pairs = [(own.pop("source"), own.pop("target")) for own in edges]
        if "directed" in content and not isinstance(content["directed"], bool):
            raise InputError("`directed` must be true or false")
        return from_ids(ids, vertices, pairs, edges, content.get("directed"), options, "node-link JSON")


def read_attribute_list(data: bytes, options: Options) -> Reading:
    """What `networkx.write_edgelist` writes: two labels and a dict."""
    ends: list[list[str]] = [[], []]
    edges = []
    for at, line in enumerate(lines_of(data), 1):
        if line.strip() and not line.startswith("#"):
            head, brace, tail = line.strip().partition("{")
            pair = head.replace(",", " ").split() if "\t" not in head else head.strip().split("\t")
            if len(pair) != 2:
                raise InputError(f"line {at}: two labels without spaces are expected before the attributes")
            with parsing(f"attributes on line {at}"):
                edges.append(dict(ast.literal_eval(re.sub(r"np\.\w+(?=\()", "", brace + tail) or "{}")))
            for column, label in zip(ends, pair, strict=True):
                column.append(label)
    labels, codes = encode(*ends)
    return from_attributes(
        labels, np.column_stack(codes).tolist(), edges, None, options, "NetworkX edge list"
    )


def _words(data: bytes, comment: str) -> Iterator[Record]:
    return records(("" if line.lstrip().startswith(comment) else line for line in lines_of(data)), " ", [])


def _count(row: Record, at: int) -> int:
    cell = "".join(row.cells[at : at + 1])
    if not cell.isdecimal() or len(cell) > 100:
        raise InputError(f"line {row.line}: a whole number is expected, not {cell[:40]!r}")
    return int(cell)


def _vertex(row: Record, at: int, size: int) -> int:
    if not 1 <= (number := _count(row, at)) <= size:
        raise InputError(f"line {row.line}: there is no vertex {number} among 1 to {size}")
    return number - 1


def _labels(named: dict[int, str], size: int) -> Any:
    """The vertices' names or, unless each has one of its own, their numbers."""
    if len(named) == size == len(set(named.values())):
        return [named[at] for at in range(size)]
    return range(1, size + 1)


def _leda_value(text: str) -> str:
    return text.removeprefix("|{").removesuffix("}|")
