"""From the edges that any reader found to a graph: the rules for direction, weights and layers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import names
from graphmatch.io.cells import Cells, encode, numbers
from graphmatch.io.limits import check_layers
from graphmatch.io.matrices import from_matrices, real_matrix
from graphmatch.io.sides import sides_of, two_sided

Attributes = dict[str, Any]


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
    bipartite: bool | None = None
    part: str | None = None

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
    declared: bool | Sequence[bool] | Array | None,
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
        graph = from_matrices(listed.layers, labels, directed=bool(direction), layer_names=layer_names)
        if direction is not None:
            return graph
        if _links(graph) == 2 * _links(listed):  # no edge is listed both ways
            return replace(graph, listed=listed.layers)
        graph = from_matrices(listed.layers, labels, layer_names=layer_names)
        return replace(graph, listed=graph.layers) if graph.directed else graph

    one_way = np.asarray(declared, bool)
    if one_way.any() and not one_way.all():
        parts = zip(as_listed(one_way, True).layers, as_listed(~one_way, False).layers, strict=True)
        kind = bool if weights is None else float
        matrices = [arcs.astype(kind) + edges.astype(kind) for arcs, edges in parts]
        return from_matrices(matrices, labels, directed=directed is not False, layer_names=layer_names)
    declared = None if declared is None else bool(one_way.any())
    if directed and declared is False:
        return Graph(labels, as_listed(slice(None), False).layers, True, layer_names)
    return as_listed(slice(None), declared if directed is None else directed)


def from_attributes(
    labels: Sequence[Hashable],
    ends: Sequence[Sequence[int]] | Array,
    edge_attributes: Sequence[Mapping[str, Any]],
    declared: bool | Sequence[bool] | None,
    options: Options,
    kind: str,
    vertex_attributes: Sequence[Mapping[str, Any]] = (),
) -> Reading:
    """For sources that give each edge named attributes. An edge without a weight weighs 1."""
    known = list(dict.fromkeys(name for attributes in edge_attributes for name in attributes))

    def column(name: Any) -> list[Any]:
        found = known.index(name) if name in known else names.first_named(known, [names.plain(name)])
        if found is None and len(ends):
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
    with advising_no_weights():
        weights = None if weight is None else numbers([1 if x is None else x for x in column(weight)], where)
    layers = None if options.layer is None else column(options.layer)
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    declared = False if options.bipartite and declared is None else declared
    graph = build(labels, sources, targets, weights, layers, declared, options.directed)
    if options.bipartite:
        graph = replace(graph, sides=sides_of(labels, sources, targets, vertex_attributes))
    unused = [str(name) for name in known if name not in (weight, options.layer)]
    how = {"format": kind, "weights": str(weight or ""), "not used": ", ".join(unused)}
    return Reading(graph, how, attributes=vertex_attributes)


def from_arrays(
    matrices: Sequence[Any],
    labels: Sequence[Hashable] | int,
    options: Options,
    kind: str,
    columns: Sequence[Hashable] | None = None,
) -> Reading:
    """One matrix for each layer. `labels` are the rows', or the number to count the vertices from.

    The columns of a bipartite graph's matrix are other vertices, which follow the rows.
    """
    for name in (options.weight_name, options.layer):
        if name is not None:
            raise InputError(f"a matrix has no column or attribute {name!r}")
    sides, directed = None, options.directed
    if options.bipartite:
        blocks = [sp.coo_array(real_matrix(matrix)) for matrix in matrices]
        height, width = blocks[0].shape
        sides, directed = np.arange(height + width) >= height, bool(directed)
        matrices = [
            sp.coo_array((x.data, (x.row, x.col + height)), shape=(sum(x.shape),) * 2) for x in blocks
        ]
        if columns or not isinstance(labels, int):
            rows = range(height) if isinstance(labels, int) else labels
            labels, _ = two_sided(rows, columns or range(width), ("row", "column"))
    layer_names = ("",) if len(matrices) == 1 else tuple(map(str, range(len(matrices))))
    check_layers(len(layer_names), max([1, *np.shape(matrices[0])]))
    weighted = options.weight is not False
    graph = from_matrices(matrices, directed=directed, weighted=weighted, layer_names=layer_names)
    if isinstance(labels, int):
        labels = range(labels, labels + graph.n_vertices)
    else:
        check_distinct(labels)
    return Reading(replace(graph, labels=labels, sides=sides), {"format": kind})


@contextmanager
def advising_no_weights() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}; to ignore the weights, pass --no-weights") from None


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
