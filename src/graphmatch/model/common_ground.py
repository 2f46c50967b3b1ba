"""Two graphs reduced to what both have."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Sparse
from graphmatch.graph import Graph


def common_ground(a: Graph, b: Graph) -> tuple[Graph, Graph, tuple[str, ...]]:
    """Both graphs reduced to the directions, weights and layers that both have, and a note on each loss."""
    notes = []
    if a.layer_names != b.layer_names:
        shared = tuple(name for name in a.layer_names if name in b.layer_names)
        if set(a.layer_names) != set(b.layer_names) and len(a.layers) + len(b.layers) > 2:
            notes.append("Layers that only one graph has were merged into one.")
        a, b = _with_layers(a, shared, b), _with_layers(b, shared, a)
    if a.weighted != b.weighted:
        notes.append(f"Only {'a' if a.weighted else 'b'} has weights, so they were not compared.")
        a, b = (replace(g, layers=tuple(layer.astype(bool) for layer in g.layers)) for g in (a, b))
    if a.directed != b.directed:
        notes.append(f"Only {'a' if a.directed else 'b'} has directions, so they were not compared.")
        a, b = (_undirected(g) for g in (a, b))
    return a, b, tuple(notes)


def _with_layers(graph: Graph, shared: tuple[str, ...], other: Graph) -> Graph:
    by_name = dict(zip(graph.layer_names, graph.layers, strict=True))
    layers = [by_name.pop(name) for name in shared]
    if by_name or len(other.layers) > len(shared):
        layers.append(_merged(list(by_name.values()) or [graph.layers[0].multiply(False)]))
    return replace(graph, layers=tuple(layers), layer_names=tuple(map(str, range(len(layers)))))


def _undirected(graph: Graph) -> Graph:
    if not graph.directed:
        return graph
    layers = tuple(_merged([layer, layer.T.tocsr()]) for layer in graph.layers)
    return replace(graph, layers=layers, directed=False)


def _merged(matrices: list[Sparse]) -> Sparse:
    """Their sum, in which weights of opposite signs never cancel an edge away."""
    total: Sparse = sum(matrices[1:], matrices[0])
    if total.dtype != bool and any(matrix.nnz and matrix.data.min() < 0 for matrix in matrices):
        total = total + sum(matrix.astype(bool) for matrix in matrices) * np.finfo(float).tiny
    total = sp.csr_array(total)
    total.eliminate_zeros()
    return total
