"""Algorithm 1 of Mao, Rudelson and Tikhomirov: a vertex's partition tree and its signature."""

from __future__ import annotations

from collections.abc import Hashable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.methods.inputs import adjacency, are_real_matrices, edge_density
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

# A vertex's nodes at one level are the bits of one 64-bit word.
DEEPEST = 6
# Vertices per task. Each task allocates marks for the whole graph.
VERTEX_BLOCK = 128


class Signature(NamedTuple):
    """The paper's f and v. Bit k of a leaf's position is set when its step k + 1 is to high degrees."""

    f: Array
    v: Array


def signatures(graph: Graph, depth: int, p: float) -> Signature:
    """Every vertex's signature, a row each."""
    edges = adjacency(graph)

    def block(start: int, stop: int) -> Signature:
        return _explore(start, stop, edges, depth, p)[0]

    parts = in_blocks(block, graph.n_vertices, VERTEX_BLOCK)
    return Signature(np.concatenate([part.f for part in parts]), np.concatenate([part.v for part in parts]))


def vertex_signature(graph: object, vertex: Hashable, depth: int, p: float | None = None) -> Signature:
    """f and v of one vertex, over the 2^depth leaves. `p` is the edge density, by default the graph's own."""
    found = _inspect(graph, vertex, depth, p)[1]
    return Signature(found.f[0], found.v[0])


def vertex_tree(
    graph: object, vertex: Hashable, depth: int, p: float | None = None
) -> dict[tuple[int, ...], set[Hashable]]:
    """Each node of one vertex's tree, as {signs: labels}. A sign is -1 for degrees below np, else 1.

    >>> path = np.eye(4, k=1) + np.eye(4, k=-1)
    >>> vertex_tree(path, 1, depth=1, p=0.5)
    {(): {1}, (-1,): {0}, (1,): {2}}
    """
    read, _, level, nodes = _inspect(graph, vertex, depth, p)
    tree = {}
    for k in range(depth + 1):
        sphere = np.flatnonzero(level == k)
        for node in range(1 << k):
            signs = tuple(1 if node >> step & 1 else -1 for step in range(k))
            tree[signs] = {read.labels[j] for j in sphere[nodes[sphere] >> node & 1 == 1].tolist()}
    return tree


def _inspect(
    graph: object, vertex: Hashable, depth: int, p: float | None
) -> tuple[Graph, Signature, Array, Array]:
    from graphmatch.io import as_graph

    read = as_graph(graph)
    if are_real_matrices(read, read, "a partition tree"):
        raise InputError("a partition tree takes an unweighted graph, not a real matrix")
    if vertex not in read.positions:
        raise InputError(f"{vertex!r} is not a vertex of the graph")
    if not isinstance(depth, Integral) or not 1 <= depth <= DEEPEST:
        raise InputError(f"depth must be a whole number from 1 to {DEEPEST}, not {depth!r}")
    if p is not None and not 0 < p < 1:
        raise InputError(f"p must be above 0 and below 1, not {p!r}")
    root = read.positions[vertex]
    return read, *_explore(root, root + 1, adjacency(read), depth, p or edge_density(read))


def _explore(
    start: int, stop: int, edges: tuple[Array, Array], depth: int, p: float
) -> tuple[Signature, Array, Array]:
    """These roots' signatures and, for the last root, each vertex's level and the nodes that hold it."""
    n = len(edges[0]) - 1
    level, nodes, queue = np.full(n, DEEPEST + 2, np.int8), np.zeros(n, np.int64), np.zeros(n + 1, np.uint32)
    total, size = np.zeros((2, stop - start, 1 << depth), np.int64)
    _grow_trees(start, stop, *edges, int(depth), float(n * p), level, nodes, queue, total, size)
    return Signature(total - size * (1 + n * p), size * (n * p * (1 - p))), level, nodes


@kernel
def _grow_trees(
    start: int,
    stop: int,
    starts: Array,
    neighbors: Array,
    depth: int,
    mean_degree: float,
    level: Array,
    nodes: Array,
    queue: Array,
    total: Array,
    size: Array,
) -> None:
    """Breadth first. Where the graph has cycles a vertex lies in several nodes, as the definition has it."""
    unseen, tail = DEEPEST + 2, 0
    for root in range(start, stop):
        for slot in range(tail):
            level[queue[slot]], nodes[queue[slot]] = unseen, 0
        level[root], nodes[root], queue[0] = 0, 1, root
        head, tail = 0, 1
        for k in range(depth + 1):
            last = tail
            for slot in range(head, last):
                j = queue[slot]
                inherited = nodes[j]
                for edge in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
                    # No branches: whether a neighbour is new cannot be predicted.
                    w = neighbors[edge]
                    found = level[w]
                    queue[tail] = w
                    tail += found == unseen
                    level[w] = min(found, k + 1)
                    nodes[w] |= inherited * (found > k)
            head = last
            for slot in range(head, tail):
                w = queue[slot]
                degree = starts[w + 1] - starts[w]
                if k < depth:
                    nodes[w] <<= (degree >= mean_degree) << k
                else:
                    held = nodes[w]
                    for leaf in range(total.shape[1]):
                        total[root - start, leaf] += degree * (held >> leaf & 1)
                        size[root - start, leaf] += held >> leaf & 1
