"""From the edges that any reader found to a graph: the rules for direction, weights and layers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import names
from graphmatch.io.cells import Cells, encode, numbers
from graphmatch.io.limits import check_layers
from graphmatch.io.matrices import from_matrices


@dataclass(frozen=True)
class Options:
    """The switches of `read_graph`. None leaves the choice to the reader."""

    directed: bool | None = None
    weight: str | int | bool | None = None
    layer: str | int | None = None
    columns: str | Sequence[str | int] | None = None
    header: bool | None = None
    encoding: str | None = None
    format: str | None = None

    @property
    def weight_name(self) -> str | int | None:
        return None if isinstance(self.weight, bool) else self.weight


@dataclass(frozen=True)
class Reading:
    """A graph, and how its source was understood."""

    graph: Graph
    how: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)  # what was passed over, and the summary should say
    attributes: Sequence[Mapping[str, Any]] = ()  # of each vertex


def build(
    labels: Sequence[Hashable],
    sources: Array,
    targets: Array,
    weights: Array | None,
    layers: Cells | None,
    declared: bool | Array | None,
    directed: bool | None,
) -> Graph:
    """`declared` is the source's own direction, for all edges or for each, and `directed` is the user's."""
    if not len(labels):
        raise InputError("the graph is empty: it has no vertices")
    layer_names, layer_of = _layers(layers, len(sources))
    check_layers(len(layer_names), len(labels))

    def as_listed(chosen: Any, direction: bool | None) -> Graph:
        listed = Graph.from_edges(
            labels,
            sources[chosen],
            targets[chosen],
            None if weights is None else weights[chosen],
            directed=True,
            layers=None if layer_of is None else layer_of[chosen],
            layer_names=layer_names,
        )
        if direction is None:
            folded = from_matrices(listed.layers, labels, directed=False, layer_names=layer_names)
            if _links(folded) == 2 * _links(listed):  # no edge is listed both ways
                return folded
        return from_matrices(listed.layers, labels, directed=direction, layer_names=layer_names)

    if isinstance(declared, np.ndarray) and declared.any() and not declared.all():
        parts = zip(as_listed(declared, True).layers, as_listed(~declared, False).layers, strict=True)
        kind = bool if weights is None else float
        matrices = [arcs.astype(kind) + edges.astype(kind) for arcs, edges in parts]
        return from_matrices(matrices, labels, directed=directed is not False, layer_names=layer_names)
    declared = None if declared is None else bool(np.any(declared))
    if directed and declared is False:
        return Graph(labels, as_listed(slice(None), False).layers, True, layer_names)
    return as_listed(slice(None), declared if directed is None else directed)


def from_attributes(
    labels: Sequence[Hashable],
    ends: Sequence[Sequence[int]],
    edge_attributes: Sequence[Mapping[str, Any]],
    declared: bool | Array | None,
    options: Options,
    kind: str,
    vertex_attributes: Sequence[Mapping[str, Any]] = (),
) -> Reading:
    """For sources that give each edge named attributes. An edge without a weight weighs 1."""
    known = list(dict.fromkeys(name for attributes in edge_attributes for name in attributes))

    def column(name: Any) -> list[Any]:
        found = known.index(name) if name in known else names.first_named(known, [names.plain(name)])
        if found is None and ends:
            raise InputError(
                f"no edge has the attribute {name!r}; there are {', '.join(map(str, known)) or 'none'}"
            )
        return [attributes.get(known[found or 0]) for attributes in edge_attributes]

    def where(edge: int) -> str:
        return f"{weight!r} of the edge from {labels[ends[edge][0]]!r} to {labels[ends[edge][1]]!r}"

    weight = options.weight_name
    if weight is None and options.weight is not False:
        found = names.first_named(known, names.WEIGHTS)
        weight = None if found is None else known[found]
    weights = None if weight is None else numbers([1 if x is None else x for x in column(weight)], where)
    layers = None if options.layer is None else column(options.layer)
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    graph = build(labels, sources, targets, weights, layers, declared, options.directed)
    unused = [str(name) for name in known if name not in (weight, options.layer)]
    how = {"format": kind, "weights": str(weight or ""), "not used": ", ".join(unused)}
    return Reading(graph, how, attributes=vertex_attributes)


def from_arrays(
    matrices: Sequence[Any], labels: Sequence[Hashable] | None, options: Options, kind: str
) -> Reading:
    """One adjacency matrix for each layer."""
    for name in (options.weight_name, options.layer):
        if name is not None:
            raise InputError(f"a matrix has no column or attribute {name!r}")
    if labels is not None and not isinstance(labels, range):
        check_distinct(labels)
    layer_names = ("",) if len(matrices) == 1 else tuple(map(str, range(len(matrices))))
    weighted = options.weight is not False
    graph = from_matrices(
        matrices, labels, directed=options.directed, weighted=weighted, layer_names=layer_names
    )
    return Reading(graph, {"format": kind})


def check_distinct(labels: Sequence[Hashable]) -> None:
    seen = set()
    for label in labels:
        if label in seen:
            raise InputError(f"the vertex {label!r} is listed twice")
        seen.add(label)


def _links(graph: Graph) -> int:
    """Entries off the diagonal."""
    return sum(layer.nnz - int(np.count_nonzero(layer.diagonal())) for layer in graph.layers)


def _layers(cells: Cells | None, edges: int) -> tuple[tuple[str, ...], Array | None]:
    """The layers' names, sorted so that two graphs agree, and each edge's layer."""
    if cells is None or not edges:
        return ("",), None
    kinds, (codes,) = encode(cells)
    texts = [*map(str, kinds), ""]  # an edge without a type has the code -1
    layer_names = sorted({texts[code] for code in np.unique(codes)})
    position = {name: at for at, name in enumerate(layer_names)}
    return tuple(layer_names), np.array([position.get(text, 0) for text in texts])[codes]
