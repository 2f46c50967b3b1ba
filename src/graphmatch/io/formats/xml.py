"""GraphML and GEXF.

NetworkX's readers stop at attribute types that they do not know and at graphs that mix directions, and
expand entities, so the elements are walked here.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from graphmatch.errors import InputError, LimitError
from graphmatch.io.edges import Attributes, Options, Reading
from graphmatch.io.formats.named import from_ids
from graphmatch.io.limits import MAX_NESTING
from graphmatch.io.source import parsing

# How the two formats say whether an edge runs one way. NetworkX puts any attribute `type` in the same place.
_ONE_WAY = {
    "directed": True,
    "true": True,
    "1": True,
    "undirected": False,
    "mutual": False,
    "false": False,
    "0": False,
}


def read_xml(data: bytes, options: Options) -> Reading:
    titles: dict[tuple[str, str], str] = {}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
    found: dict[str, list[tuple[Attributes, Attributes]]] = {"node": [], "edge": []}
    kind, scope, graphs = "", "", 0
    directed, one_way = [False], []  # of the graphs that are open, and of each edge
    groups: set[int] = set()  # the nodes that hold a graph
    with parsing("XML"):
        for starts, tag, own, element, depth in _elements(data, options.encoding):
            if depth == 1:
                kind = {"graphml": "GraphML", "gexf": "GEXF"}.get(tag, "")
                if not kind:
                    raise InputError(f"XML, but neither GraphML nor GEXF: it starts with <{tag}>")
            elif starts:
                if tag == "graph":
                    graphs += depth == 2
                    directed.append(
                        _direction(own.get("edgedefault") or own.get("defaultedgetype"), directed[-1])
                    )
                elif tag == "attributes":
                    scope = own.get("class", "node").lower()
            elif tag in ("key", "attribute"):
                title = own.get("attr.name") or own.get("title") or own.get("yfiles.type") or own["id"]
                target = own.get("for", scope or "all").lower()
                for name in defaults if target == "all" else defaults.keys() & {target}:
                    titles[name, own["id"]] = title
                    for default in element:
                        if _tag(default) == "default" and _text(default):
                            defaults[name][title] = _text(default)
            elif tag == "graph" and depth > 2:
                directed.pop()
            elif tag in found:
                if tag == "edge":
                    stated = own.get("type", "").strip().lower()
                    own |= {"directed": own.pop("type")} if stated.isalpha() and stated in _ONE_WAY else {}
                    one_way.append(_direction(own.get("directed"), directed[-1]))
                elif any(_tag(child) == "graph" for child in element):
                    groups.add(len(found["node"]))
                found[tag].append((own, defaults[tag] | dict(_values(element, tag, titles))))
                element.clear()
            elif tag == "hyperedge":
                raise InputError("it has hyperedges, which cannot be matched")
    if graphs != 1:
        raise InputError(f"one graph is expected in a {kind} file, but it holds {graphs}")
    try:
        pairs = [(own["source"], own["target"]) for own, _ in found["edge"]]
        linked = {end for pair in pairs for end in pair} if groups else set()
        nodes = [node for at, node in enumerate(found["node"]) if at not in groups or node[0]["id"] in linked]
        ids = [own["id"] for own, _ in nodes]
    except KeyError as missing:
        raise InputError(f"a node or edge has no {missing.args[0]}") from None
    vertices = [_also(own, "label") | values for own, values in nodes]
    edges = [values | _also(own, "weight", "kind", "label", "type") for own, values in found["edge"]]
    return from_ids(ids, vertices, pairs, edges, one_way or directed[-1], options, kind)


def _elements(data: bytes, encoding: str | None) -> Iterator[tuple[bool, str, Attributes, Any, int]]:
    """(starts, tag, XML attributes, element, depth) as each element starts and ends."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser, iterparse

    depth = 0
    parser = DefusedXMLParser(encoding="utf-8") if encoding else None
    try:
        for event, element in iterparse(io.BytesIO(data.lstrip()), ("start", "end"), parser):
            starts = event == "start"
            depth += starts
            if depth > MAX_NESTING:
                raise LimitError(f"its elements are nested more than {MAX_NESTING} deep, which is the limit")
            if not starts or depth <= 3 or element.tag.endswith("graph"):
                yield starts, _tag(element), {k.lower(): v for k, v in element.items()}, element, depth
            depth -= not starts
    except DefusedXmlException:
        raise LimitError("it defines XML entities, which are refused: they can expand without end") from None


def _values(element: Any, owner: str, titles: dict[tuple[str, str], str]) -> Iterator[tuple[str, str]]:
    for child in element:
        if _tag(child) == "data":
            key = child.get("key")
            drawn = [_text(part) for part in child.iter() if _tag(part) == "nodelabel"]  # yEd
            if drawn or _text(child):
                yield ("label", drawn[0]) if drawn else (titles.get((owner, key), key), _text(child))
        elif _tag(child) == "attvalues":
            for value in child:
                key = value.get("for") or value.get("id")
                yield titles.get((owner, key), key), value.get("value")


def _also(own: Attributes, *keys: str) -> Attributes:
    return {key: own[key] for key in keys if key in own}


def _direction(word: str | None, default: bool) -> bool:
    return _ONE_WAY.get((word or "").strip().lower(), default)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _text(element: Any) -> str:
    text = element.text or ""
    return text.strip() if "\n" in text else text
