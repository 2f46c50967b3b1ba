"""Formats whose edges refer to the ids of declared vertices."""

from __future__ import annotations

import json
import re
from typing import Any

from graphmatch.errors import InputError
from graphmatch.io.cells import whole
from graphmatch.io.edges import Attributes, Options, Reading, check_distinct, from_attributes
from graphmatch.io.names import plain
from graphmatch.io.source import parsing
from graphmatch.io.tables.records import lines_of

# A comment, a string, a keyword, a bracket, or a number with a decimal comma or an exponent and no point.
_GML_TOKEN = re.compile(r'(#.*)|("[^"]*")|([A-Za-z]\w*|\[)|(\d+)(?:[.,](\d*))?([eE][+-]?\d+)?')


def from_ids(
    ids: list[Any],
    vertices: list[Attributes],
    pairs: list[tuple[Any, Any]],
    edges: list[Attributes],
    declared: Any,
    options: Options,
    kind: str,
) -> Reading:
    """Ids that only count (0, 1, ... or n0, n1, ..., and n0::n1 within yEd's groups) yield to names."""
    check_distinct(ids)
    position = {name: at for at, name in enumerate(ids)}
    try:
        ends = [(position[source], position[target]) for source, target in pairs]
    except KeyError as missing:
        raise InputError(f"an edge ends at {missing.args[0]!r}, which is not a declared vertex") from None
    source = "id"
    if all(re.fullmatch(r"n?\d+(\.0|(::n\d+)*)", str(name)) for name in ids):
        lowered = [{str(key).lower(): value for key, value in own.items()} for own in vertices]
        for key in ("name", "label"):
            named = [own.get(key) for own in lowered]
            if all(isinstance(x, str | int) and x != "" for x in named) and len(set(named)) == len(named):
                ids, source = named, key
                break
    reading = from_attributes(ids, ends, edges, declared, options, kind, vertices)
    reading.how["labels"] = f"each vertex's {source}"
    return reading


def from_networkx(graph: Any, options: Options, kind: str = "NetworkX", by_id: bool = False) -> Reading:
    position = {label: at for at, label in enumerate(graph)}
    edges = list(graph.edges(data=True))
    pairs = [(s, t) if by_id else (position[s], position[t]) for s, t, _ in edges]
    vertices, attributes = [own for _, own in graph.nodes(data=True)], [own for *_, own in edges]
    if by_id:
        return from_ids(list(graph), vertices, pairs, attributes, graph.is_directed(), options, kind)
    return from_attributes(list(graph), pairs, attributes, graph.is_directed(), options, kind, vertices)


def read_gml(data: bytes, options: Options) -> Reading:
    import networkx as nx

    seen: set[str] = set()  # the keywords since the last bracket

    def tidy(token: re.Match[str]) -> str:
        comment, string, keyword, digits, decimals, exponent = token.groups()
        if digits:
            return digits if decimals is exponent is None else f"{digits}.{decimals or 0}{exponent or ''}"
        if not keyword:
            return "" if comment else re.sub(r"\s*\n\s*", " ", string)
        if keyword in ("INF", "NAN") or keyword.lower() in seen:  # an attribute ID beside the id
            return keyword
        seen.clear() if keyword == "[" else seen.add(keyword.lower())
        return keyword.lower()

    # NetworkX wants lower-case keywords, ASCII, and notice of repeated edges.
    text = _GML_TOKEN.sub(tidy, "\n".join(line.rstrip("\r\n") for line in lines_of(data)))
    text = re.sub(r"(?m)^\s*multigraph\s+[01]\s*$", "", text)
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1", text, count=1)
    with parsing("GML"):
        graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    return from_networkx(graph, options, "GML", by_id=True)


def read_node_link(data: bytes, options: Options) -> Reading:
    """As NetworkX, D3, Cytoscape, Graphology, vis.js and the JSON Graph Format write it."""
    with parsing("node-link JSON, with `nodes` and `links` or `edges`"):
        content = _node_link(json.loads(data))
        vertices, edges = ([_flat(own) for own in content[key]] for key in ("nodes", "edges"))
        key = next((key for key in ("id", "key") if any(key in own for own in vertices)), None)
        keys = ("from", "to") if edges and "source" not in edges[0] else ("source", "target")
        ends = [_id(own.pop(end)) for own in edges for end in keys]
        if key is None and any(isinstance(end, str) for end in ends):
            key = "name" if "name" in vertices[0] else "label"
        ids = [at if key is None else _id(own[key]) for at, own in enumerate(vertices)]
        if not set(ends) <= set(ids):
            texts = [str(whole(end)) for end in ends]
            by_text, by_place = {str(x): x for x in ids}, {str(at): x for at, x in enumerate(ids)}
            # D3's links are positions.
            placed = by_place.keys() >= set(texts) and not (
                isinstance(ends[0], str) and by_text.keys() >= set(texts)
            )
            ends = list(map((by_place if placed else by_text).get, texts, ends))
        declared = content.get("directed")
        if not isinstance(declared, bool | None):
            raise InputError("`directed` must be true or false")
        if (kind := plain(content.get("options", {}).get("type"))) in ("directed", "undirected", "mixed"):
            declared = [kind != "undirected" and not own.pop("undirected", False) for own in edges]
        pairs = list(zip(ends[::2], ends[1::2], strict=True))
        return from_ids(ids, vertices, pairs, edges, declared, options, "node-link JSON")


def _node_link(content: Any) -> Any:
    """Each program's layout as lists of `nodes` and `edges`."""
    content = {"elements": content} if isinstance(content, list) else content
    if "nodes" not in content and "elements" not in content:
        content = content.get("graph", content)
    if isinstance(elements := content.get("elements", {}), list):
        kinds = [("edges" if "source" in own["data"] else "nodes", own) for own in elements]
        elements = {key: [own for kind, own in kinds if kind == key] for key in ("nodes", "edges")}
    content = ({"edges": []} if elements else {}) | content | elements
    if isinstance(content["nodes"], dict):
        content["nodes"] = [own | {"id": name} for name, own in content["nodes"].items()]
    if "adjacency" in content:
        rows = zip(content["nodes"], content["adjacency"], strict=True)
        content["edges"] = [x | {"source": own["id"], "target": x["id"]} for own, row in rows for x in row]
    return {"edges": content["links"]} | content if "links" in content else content


def _flat(element: Any) -> Attributes:
    own = element if isinstance(element, dict) else {"id": element}
    for key in ("data", "attributes", "metadata"):
        own = own.pop(key) | own if isinstance(own.get(key), dict) else own
    return own


def _id(value: Any) -> Any:
    """JSON writes a tuple as a list, and D3 puts a whole vertex in place of its id."""
    if isinstance(value, dict):
        return value["id" if "id" in value else "index"]
    return tuple(map(_id, value)) if isinstance(value, list) else value
