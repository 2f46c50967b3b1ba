"""GraphML and GEXF.

NetworkX's readers stop at attribute types that they do not know and at graphs that mix directions, and
expand entities, so the elements are walked here.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphmatch.errors import InputError, LimitError
from graphmatch.io.edges import Options, Reading, check_distinct, from_attributes
from graphmatch.io.limits import MAX_NESTING
from graphmatch.io.source import parsing

Attributes = dict[str, Any]


def read_xml(data: bytes, options: Options) -> Reading:
    titles: dict[tuple[str, str], str] = {}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
    found: dict[str, list[tuple[Attributes, Attributes]]] = {"node": [], "edge": []}
    kind, scope, graphs, directed = "", "", 0, False
    with parsing("XML"):
        for starts, tag, own, element, depth in _elements(data, options.encoding):
            if depth == 1:
                kind = {"graphml": "GraphML", "gexf": "GEXF"}.get(tag, "")
                if not kind:
                    raise InputError(f"XML, but neither GraphML nor GEXF: it starts with <{tag}>")
            elif starts:
                if tag == "graph" and depth == 2:
                    graphs += 1
                    directed = _is_directed(own.get("edgedefault") or own.get("defaultedgetype") or "")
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
            elif tag in found:
                found[tag].append((own, defaults[tag] | dict(_values(element, tag, titles))))
                element.clear()
            elif tag == "hyperedge":
                raise InputError("it has hyperedges, which cannot be matched")
    if graphs != 1:
        raise InputError(f"one graph is expected in a {kind} file, but it holds {graphs}")
    try:
        ids = [own["id"] for own, _ in found["node"]]
        pairs = [(own["source"], own["target"]) for own, _ in found["edge"]]
    except KeyError as missing:
        raise InputError(f"a node or edge has no {missing.args[0]}") from None
    vertices = [_also(own, "label") | values for own, values in found["node"]]
    edges = [values | _also(own, "weight", "kind", "label") for own, values in found["edge"]]
    stated = [own.get("directed") or own.get("type") for own, _ in found["edge"]]
    each = np.array([_is_directed(word) if word else directed for word in stated], bool)
    return from_ids(ids, vertices, pairs, edges, each if len(each) else directed, options, kind)


def from_ids(
    ids: list[Any],
    vertices: list[Attributes],
    pairs: list[tuple[Any, Any]],
    edges: list[Attributes],
    declared: Any,
    options: Options,
    kind: str,
) -> Reading:
    """For formats whose edges refer to ids. Ids that only count (0, 1, ... or n0, n1, ...) yield to names."""
    check_distinct(ids)
    position = {name: at for at, name in enumerate(ids)}
    ends = [[position.setdefault(end, len(position)) for end in pair] for pair in pairs]
    labels, vertices = list(position), vertices + [{}] * (len(position) - len(ids))
    source = "id"
    if all(re.fullmatch(r"n?\d+(\.0)?", str(name)) for name in labels):
        lowered = [{str(key).lower(): value for key, value in own.items()} for own in vertices]
        for key in ("name", "label"):
            named = [own.get(key) for own in lowered]
            if all(isinstance(name, str | int) and name != "" for name in named) and len(set(named)) == len(
                named
            ):
                labels, source = named, key
                break
    reading = from_attributes(labels, ends, edges, declared, options, kind, vertices)
    reading.how["labels"] = f"each vertex's {source}"
    return reading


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
            if not starts or depth <= 3:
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


def _is_directed(word: str) -> bool:
    return word.strip().lower() in ("directed", "true", "1")


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _text(element: Any) -> str:
    text = element.text or ""
    return text.strip() if "\n" in text else text
