"""The two kinds of input that the papers treat: plain undirected graphs, and full symmetric real matrices."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph

# A weighted graph with at least this share of its entries filled is a real matrix whose zeros are values.
FULL = 0.5


def are_real_matrices(a: Graph, b: Graph, name: str) -> bool:
    """True for real matrices, False for plain graphs; refuses the rest. What only one has is dropped."""
    weighted = a.weighted and b.weighted
    having = any if weighted else all
    if having(graph.directed for graph in (a, b)):
        raise InputError(
            f"{name} takes undirected graphs: read them with directed=False, or use the auto method"
        )
    if having(len(graph.layers) > 1 for graph in (a, b)):
        raise InputError(
            f"{name} takes graphs with one layer: read them without layers, or use the auto method"
        )
    if not weighted or all(np.all(g.layers[0].data == g.layers[0].data[:1]) for g in (a, b)):
        return False
    if any(g.layers[0].nnz < FULL * g.n_vertices * (g.n_vertices - 1) for g in (a, b)):
        raise InputError(
            f"{name} takes unweighted graphs or full real matrices, not sparse weighted graphs: "
            "read them with weight=False, or use the auto method"
        )
    return True


def dense(graph: Graph, real: bool, dtype: type = np.float32) -> Array:
    matrix: Array = (graph.layers[0] if real else graph.skeleton).toarray().astype(dtype, copy=False)
    return matrix


def adjacency(graph: Graph) -> tuple[Array, Array]:
    """The undirected neighbour lists, as the one pair of index types that the kernels are compiled for."""
    return graph.skeleton.indptr.astype(np.int64), graph.skeleton.indices.astype(np.uint32)


def degrees(graph: Graph, real: bool = False) -> Array:
    """Degrees, or a real matrix's row sums."""
    return (
        np.asarray(graph.layers[0].sum(axis=1)) if real else np.diff(graph.skeleton.indptr).astype(np.int64)
    )


def edge_density(*graphs: Graph) -> float:
    """The estimate of q, strictly between 0 and 1. Pooled, so both graphs are cut at the same degrees."""
    entries = sum(int(graph.skeleton.nnz) for graph in graphs)
    slots = sum(graph.n_vertices * (graph.n_vertices - 1) for graph in graphs)
    return min(max(entries, 0.5), slots - 0.5) / slots if slots else 0.5
