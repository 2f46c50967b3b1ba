"""`as_graph`: the objects that people hold graphs in. None of them is modified or kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import tables
from graphmatch.io.cells import encode
from graphmatch.io.edges import Options, Reading, check_distinct, from_arrays, from_attributes
from graphmatch.io.formats.named import from_networkx
from graphmatch.io.matrices import from_matrices
from graphmatch.io.reader import from_table, read
from graphmatch.io.sides import sides_of
from graphmatch.io.source import is_path
from graphmatch.io.tables.edge_table import from_edge_table


def as_graph(
    obj: Any,
    *,
    directed: bool | None = None,
    weight: str | int | bool | None = None,
    layer: str | int | None = None,
    columns: str | Sequence[str | int] | None = None,
    bipartite: bool | None = None,
) -> Graph:
    """A path, a NetworkX or igraph graph, a matrix or a list of them (layers), an edge table or edge tuples.

    The switches are those of `read_graph`.

    >>> as_graph([("x", "y"), ("y", "z")])
    Graph(3 vertices, 2 edges, undirected, unweighted)
    """
    return understand(obj, Options(directed, weight, layer, columns, bipartite=bipartite)).graph


def understand(obj: Any, options: Options = Options()) -> Reading:  # noqa: B008  (it is frozen)
    """`as_graph`, with what was passed over and the vertices' attributes."""
    if isinstance(obj, Reading):
        return obj
    if isinstance(obj, Graph):
        return Reading(_switched(obj, options))
    if isinstance(obj, np.ndarray) and (obj.dtype.kind in "OU" or options.columns is not None):
        return _from_sequence(obj.tolist() if obj.ndim else [], options)
    if isinstance(obj, np.ndarray) or sp.issparse(obj):
        return from_arrays(list(obj) if obj.ndim == 3 and len(obj) else [obj], 0, options, "matrix")
    if is_path(obj):
        return read(obj, options)
    library = tables.library_of(obj)
    if "networkx" in library and hasattr(obj, "is_directed"):
        return from_networkx(obj, options)
    if "igraph" in library:
        return _from_igraph(obj, options) if hasattr(obj, "vs") else understand(np.array(obj.data), options)
    if tables.is_frame(obj):
        return from_table(tables.from_object(obj), options)
    if "networkx" in library and "MultiEdge" in type(obj).__name__ and getattr(obj, "keys", False):
        obj = [(source, target, *rest) for source, target, _, *rest in obj]  # the keys only count repeats
    if isinstance(obj, list | tuple | set) or "networkx" in library:
        return _from_sequence(obj, options)
    raise InputError(
        f"cannot make a graph of a {type(obj).__name__}: pass a path, a NetworkX or igraph graph, "
        "a matrix, an edge table or a list of edge tuples"
    )


def _from_sequence(items: Any, options: Options) -> Reading:
    """Matrices are layers, and lists of numbers are a matrix's rows. Tuples and lists of text are edges."""
    if not len(items):
        raise InputError("the graph is empty: it has no vertices")
    if all(getattr(item, "ndim", 0) == 2 for item in items):
        return from_arrays(items, 0, options, "matrices")
    table = tables.from_rows(items)
    if table.header is None and options.columns is None:
        if table.width == 3 and all(isinstance(own, Mapping) for own in table.columns[2]):
            labels, ends = encode(*table.columns[:2])
            return from_attributes(labels, np.column_stack(ends), table.columns[2], None, options, "edges")
        square_tuple = isinstance(items, tuple) and table.width == table.n_rows > 2
        numeric = all(isinstance(cell, Real | np.bool_) for column in table.columns for cell in column)
        if numeric and (square_tuple or not any(isinstance(row, tuple) for row in items)):
            return from_arrays([np.array(table.columns, np.float64).T], 0, options, "matrix")
    return from_edge_table(table, options)


def _switched(graph: Graph, options: Options) -> Graph:
    if options.weight_name is not None or options.layer is not None:
        raise InputError("a Graph has no columns left to name: pass weight= and layer= when it is read")
    if options.bipartite is not None and options.bipartite != (graph.sides is not None):
        sources, targets = np.hstack([layer.nonzero() for layer in graph.listed or graph.layers])
        sides = sides_of(graph.labels, sources, targets, ()) if options.bipartite else None
        graph = replace(graph, sides=sides, listed=None)
    if options.directed is None and options.weight is not False:
        return graph
    directed = graph.directed if options.directed is None else options.directed
    layers = graph.listed if graph.listed and directed else graph.layers
    layers = from_matrices(layers, directed=directed, weighted=options.weight is not False).layers
    return replace(
        graph, layers=layers, directed=directed, listed=graph.listed if options.directed is None else None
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
