"""`as_graph`: the objects that people hold graphs in. None of them is modified or kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import tables
from graphmatch.io.edge_table import from_edge_table
from graphmatch.io.edges import Options, Reading, check_distinct, from_arrays, from_attributes
from graphmatch.io.matrices import from_matrices
from graphmatch.io.reader import from_table, read
from graphmatch.io.source import is_path


def as_graph(
    obj: Any,
    *,
    directed: bool | None = None,
    weight: str | int | bool | None = None,
    layer: str | int | None = None,
    columns: str | Sequence[str | int] | None = None,
) -> Graph:
    """A path, a NetworkX or igraph graph, a matrix or a list of them (layers), an edge table or edge tuples.

    The switches are those of `read_graph`.

    >>> as_graph([("x", "y"), ("y", "z")])
    Graph(3 vertices, 2 edges, undirected, unweighted)
    """
    return understand(obj, Options(directed, weight, layer, columns)).graph


def understand(obj: Any, options: Options) -> Reading:
    if isinstance(obj, Reading):
        return obj
    if isinstance(obj, Graph):
        return Reading(_switched(obj, options))
    if (
        isinstance(obj, np.ndarray)
        and options.columns is None
        or sp.issparse(obj)
        and not isinstance(obj, list)
    ):
        return from_arrays(list(obj) if obj.ndim == 3 and len(obj) else [obj], None, options, "matrix")
    if is_path(obj):
        return read(obj, options)
    if "networkx" in tables.library_of(obj) and hasattr(obj, "is_directed"):
        return _from_networkx(obj, options)
    if "igraph" in tables.library_of(obj):
        return _from_igraph(obj, options)
    if tables.is_frame(obj):
        return from_table(tables.from_frame(obj), options)
    if isinstance(obj, list | tuple) and obj and options.columns is None:
        if all(getattr(item, "ndim", 0) == 2 for item in obj):
            return from_arrays(obj, None, options, "matrices")
        if all(isinstance(row, list | np.ndarray) and len(row) == len(obj) for row in obj) or all(
            isinstance(row, list) and not any(isinstance(cell, str) for cell in row) for row in obj
        ):
            return from_arrays([np.array(tables.from_rows(obj).columns).T], None, options, "matrix")
    if isinstance(obj, list | tuple | set | np.ndarray) or "networkx" in tables.library_of(obj):
        return from_edge_table(tables.from_rows(obj), options)
    raise InputError(
        f"cannot make a graph of a {type(obj).__name__}: pass a path, a NetworkX or igraph graph, "
        "a matrix, an edge table or a list of edge tuples"
    )


def _switched(graph: Graph, options: Options) -> Graph:
    if options.weight_name is not None or options.layer is not None:
        raise InputError("a Graph has no columns left to name: pass weight= and layer= when it is read")
    if options.directed is None and options.weight is not False:
        return graph
    return from_matrices(
        graph.layers,
        graph.labels,
        directed=graph.directed if options.directed is None else options.directed,
        weighted=options.weight is not False,
        layer_names=graph.layer_names,
    )


def _from_networkx(graph: Any, options: Options) -> Reading:
    position = {label: at for at, label in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = [(position[source], position[target]) for source, target, _ in edges]
    vertices = [own for _, own in graph.nodes(data=True)]
    attributes = [own for *_, own in edges]
    return from_attributes(
        list(position), ends, attributes, graph.is_directed(), options, "NetworkX", vertices
    )


def _from_igraph(graph: Any, options: Options) -> Reading:
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    labels = graph.vs[key] if key else range(graph.vcount())
    check_distinct(labels)

    def attributes(items: Any) -> list[dict[str, Any]]:
        keys = items.attributes()
        return [dict(zip(keys, row, strict=True)) for row in zip(*(items[key] for key in keys), strict=True)]

    edges, vertices = attributes(graph.es), attributes(graph.vs)
    return from_attributes(
        labels, graph.get_edgelist(), edges, graph.is_directed(), options, "igraph", vertices
    )
