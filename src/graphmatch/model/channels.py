"""Any pair of graphs as two undirected skeletons whose half-edges have a kind.

Later stages see only kinds, and learn how well each predicts the other graph's.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, as_int32
from graphmatch.graph import Graph, pulled_back, without_loops
from graphmatch.model.kinds import MAX_KINDS, edge_kinds
from graphmatch.native.kernels import f32, inner, kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import prefetch

# Heterogeneity below this, and below its own sampling noise, counts as none.
EVEN_DEGREES = 0.08
# Vertices in one thread's block, for kernels that make one pass over the edges.
VERTEX_BLOCK = 1 << 14


class Side(NamedTuple):
    """One graph, as kernels take it."""

    ptr: Array
    idx: Array
    kind: Array  # uint8 per half-edge, as its row sees it; empty when there is only one kind
    hub: Array  # half the log of a vertex's expected degree over the mean: what its edges are discounted by
    reverse: Array  # by kind: the kind of the same edge, seen from its other end
    temper: Array  # per half-edge: the root of the share of its weight that it gets; empty for all of it
    uneven: bool  # False when `hub` is all zeros

    @property
    def n(self) -> int:
        return len(self.hub)

    @property
    def degree(self) -> Array:
        return np.diff(self.ptr)

    @property
    def density(self) -> float:
        return (len(self.idx) + 0.5) / (self.n * (self.n - 1) + 1)

    def kinds(self) -> Array:
        return self.kind if len(self.kind) else np.zeros(len(self.idx), np.uint8)

    def matrix(self, values: Array | None = None) -> Sparse:
        values = np.ones(len(self.idx), np.float32) if values is None else values
        return sp.csr_array((values, self.idx, self.ptr), shape=(self.n, self.n))

    def among(self, vertices: Array) -> Side:
        """The subgraph on these vertices, which are in rising order."""
        part = self.matrix(self.kinds())[vertices][:, vertices]
        return make_side(part, part.data if len(self.kind) else None)


@dataclass(frozen=True)
class Channels:
    a: Side
    b: Side
    # A row per kind, a column per channel: the weight level, from 0 (no edge) to 1 (the heaviest).
    levels: Array = field(default_factory=lambda: np.ones((1, 1)))

    @property
    def n_kinds(self) -> int:
        return len(self.levels)

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        """How common each kind is in a and in b."""
        counts = [np.bincount(side.kind, minlength=self.n_kinds) + 0.5 for side in (self.a, self.b)]
        return counts[0] / counts[0].sum(), counts[1] / counts[1].sum()

    def union(self, partner: Array) -> Side:
        """The edges that either graph has, on a's vertices."""
        return make_side((self.a.matrix() + pulled_back(self.b.matrix(), partner)).sorted_indices())

    def among(self, rows: Array, columns: Array) -> Channels:
        return replace(self, a=self.a.among(rows), b=self.b.among(columns))


@inner
def kind_of(side: Side, edge: int) -> int:
    return int(side.kind[edge]) if len(side.kind) else 0


@inner
def temper_of(side: Side, edge: int) -> float:
    return side.temper[edge] if len(side.temper) else f32(1)


@inner
def reverse_kind_of(side: Side, edge: int) -> int:
    return int(side.reverse[side.kind[edge]]) if len(side.kind) else 0


def neighbour_sums(side: Side, values: Array, by_kind: Array) -> Array:
    """Per vertex: the sum of its neighbours' values, each times its edge's factor by kind, and temper."""
    sums = np.empty(side.n, np.float32)
    values, by_kind = np.asarray(values, np.float32), np.asarray(by_kind, np.float32)
    in_blocks(_sum_neighbours, side.n, VERTEX_BLOCK, side, values, by_kind, sums)
    return sums


@kernel
def _sum_neighbours(start: int, stop: int, side: Side, values: Array, by_kind: Array, sums: Array) -> None:
    for i in range(start, stop):
        total = np.float32(0)
        for edge in range(side.ptr[i], side.ptr[i + 1]):
            prefetch(values, side.idx[min(edge + 48, len(side.idx) - 1)])
            total += (
                values[np.uint32(side.idx[edge])] * by_kind[kind_of(side, edge)] * temper_of(side, edge) ** 2
            )
        sums[i] = total


@inner
def find_edge(ptr: Array, idx: Array, row: int, column: int) -> int:
    """The position of an entry of a CSR matrix with sorted rows, or -1."""
    low, size = np.int64(ptr[row]), np.int64(ptr[row + 1] - ptr[row])
    if size == 0:
        return -1
    while size > 1:
        half = size >> 1
        low += half * (idx[low + half] <= column)
        size -= half
    return int(low) if idx[low] == column else -1


def make_channels(a: Graph, b: Graph) -> Channels:
    """From two graphs that `common_ground` has aligned."""
    if a.weighted or a.directed or len(a.layers) > 1:
        (kinds_a, kinds_b), levels = edge_kinds(a, b)
        if len(levels) > 1:
            return Channels(make_side(a.skeleton, kinds_a), make_side(b.skeleton, kinds_b), levels)
    skeletons = [a.skeleton, b.skeleton]
    if all(2 * matrix.nnz > matrix.shape[0] * (matrix.shape[0] - 1) for matrix in skeletons):
        # The missing edges say the same, and are fewer.
        skeletons = [without_loops(sp.csr_array(~matrix.toarray())) for matrix in skeletons]
    return Channels(make_side(skeletons[0]), make_side(skeletons[1]))


def make_side(skeleton: Sparse, kinds: Array | None = None) -> Side:
    ptr, idx = as_int32(skeleton.indptr), as_int32(skeleton.indices)
    degree = np.diff(ptr)
    mean = len(idx) / len(degree)
    # Degrees that vary no more than a binomial's say nothing about the vertices.
    uneven = heterogeneity(degree)
    expected = np.maximum(mean + uneven * (degree - mean), min(0.5, mean) + 1e-9)
    hub = (np.log(expected / (mean + 1e-9)) / 2).astype(np.float32)
    side = Side(
        ptr,
        idx,
        np.zeros(0, np.uint8) if kinds is None else kinds,
        hub,
        np.arange(MAX_KINDS),
        np.zeros(0, np.float32),
        uneven > 0,
    )
    if kinds is not None:
        side.reverse[kinds] = side.matrix(kinds).tocsc().data
    return side


def heterogeneity(degree: Array) -> float:
    """The share of the degrees' variance that chance does not explain."""
    mean = degree.sum() / len(degree)
    variance = np.square(degree, dtype=float).sum() / len(degree) - mean**2
    share = 1 - mean * (1 - mean / len(degree)) / max(variance, 1e-9)
    return float(share) if share > EVEN_DEGREES + 2.5 / np.sqrt(len(degree)) else 0.0
