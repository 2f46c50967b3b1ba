"""Graphviz's DOT. NetworkX's reader would drop the edges of subgraphs, and take ports for vertices."""

from __future__ import annotations

import re
import threading
import warnings
from itertools import accumulate, product
from typing import Any

from graphmatch.errors import LimitError
from graphmatch.io.edges import Attributes, Options, Reading
from graphmatch.io.formats.named import from_ids
from graphmatch.io.limits import MAX_DOT_BYTES, MAX_DOT_NESTING, check_unpacked
from graphmatch.io.source import choose, parsing

_STRING = r'"(?:[^"\\]|\\.)*"'
_PARSER_IS_SHARED = threading.Lock()


def read_dot(data: bytes, options: Options) -> Reading:
    text = data.decode().replace("\r\n", "\n").replace("\r", "\n")
    depths = accumulate(1 if x == "{" else -1 for x in re.findall("[{}]", re.sub(_STRING, "", text)))
    if len(data) > MAX_DOT_BYTES or max(depths, default=0) > MAX_DOT_NESTING:
        raise LimitError(
            f"the limits for DOT are {MAX_DOT_BYTES >> 20} MiB and {MAX_DOT_NESTING} nested levels"
        )
    vertices: dict[str, Attributes] = {}
    edges: list[tuple[str, str, Attributes]] = []

    def members(end: Any, defaults: Attributes) -> list[str]:
        """Enter a vertex, or all that a subgraph states, and give the vertices."""
        if isinstance(end, str):
            name = _text(re.match(f"(?s){_STRING}|<.*>|[^:]*", end)[0])  # type: ignore[index]
            vertices.setdefault(name, {})
            return [name]
        groups = (*end["nodes"].values(), *end["edges"].values(), *end["subgraphs"].values())
        inside = []
        for item in sorted((item for group in groups for item in group), key=lambda item: item["sequence"]):
            own = {_text(key): _text(value or "true") for key, value in item["attributes"].items()}
            if item["type"] == "edge":
                sources, targets = (members(point, defaults) for point in item["points"])
                check_unpacked(200 * (len(edges) + len(sources) * len(targets)), len(data))
                edges.extend((*pair, defaults | own) for pair in product(sources, targets))
                inside += sources + targets
            elif item["type"] != "node":
                inside += members(item, defaults)
            elif item["name"].lower() == "edge":
                defaults = defaults | own
            elif item["name"].lower() not in ("node", "graph"):
                inside += members(item["name"], defaults)
                vertices[inside[-1]] |= own
        return list(dict.fromkeys(inside))

    with parsing("DOT"), _PARSER_IS_SHARED, warnings.catch_warnings(action="ignore"):
        from pydot.dot_parser import GraphParser

        graphs = GraphParser.parser.parse_string(text, parse_all=True)
        named = {f"{at}": graph for at, graph in enumerate(graphs, 1)}
        graph = named[choose("network", list(named), options.part)]
        members(graph.obj_dict, {})
    if graph.get_strict():  # a repeat only changes the edge's attributes
        merged: dict[tuple[str, ...], Attributes] = {}
        for *ends, own in edges:
            merged.setdefault(tuple(ends if graph.get_type() == "digraph" else sorted(ends)), {}).update(own)
        edges = [(source, target, own) for (source, target), own in merged.items()]
    ways = [own.get("dir", "forward") if graph.get_type() == "digraph" else "none" for *_, own in edges]
    pairs = [(t, s) if way == "back" else (s, t) for (s, t, _), way in zip(edges, ways, strict=True)]
    one_way, attributes = [way in ("forward", "back") for way in ways], [own for *_, own in edges]
    return from_ids(list(vertices), list(vertices.values()), pairs, attributes, one_way, options, "DOT")


def _text(word: str) -> str:
    return word[1:-1].replace('\\"', '"') if word.startswith('"') else word
