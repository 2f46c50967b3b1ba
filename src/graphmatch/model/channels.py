"""Any pair of graphs as two undirected skeletons whose half-edges have a kind.

Later stages see only kinds, and learn how well each predicts the other graph's.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numba.cpython.unsafe.numbers import leading_zeros

from graphmatch.arrays import Array, Sparse, as_int32
from graphmatch.graph import Graph
from graphmatch.model.kinds import MAX_KINDS, NO_PLACES, describe_edges
from graphmatch.native.kernels import f32, inner, kernel
from graphmatch.native.reorder import reordered
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import prefetch

# Heterogeneity below this, and below its own sampling noise, counts as none.
EVEN_DEGREES = 0.08
# Vertices in one thread's block, for kernels that make one pass over the edges.
VERTEX_BLOCK = 1 << 14
# The closeness of two edges that no other comes between.
FINEST = 32


class Side(NamedTuple):
    """One graph, as kernels take it."""

    ptr: Array
    idx: Array
    kind: Array  # uint8 per half-edge, as its row sees it; empty when there is only one kind
    place: Array  # PLACE per half-edge; empty when the kinds say everything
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
        return self.only(self.matrix(np.arange(1, len(self.idx) + 1))[vertices][:, vertices])

    def only(self, numbered: Sparse) -> Side:
        """The graph of a matrix whose entries are 1 + the numbers of half-edges of this one."""
        kinds, places = (x[numbered.data - 1] if len(x) else x for x in (self.kind, self.place))
        return make_side(numbered, kinds if len(self.kind) else None, places)


@dataclass(frozen=True)
class Channels:
    a: Side
    b: Side
    # A row per kind, a column per channel: the weight level, from 0 (no edge) to 1 (the heaviest).
    levels: Array = field(default_factory=lambda: np.ones((1, 1)))

    @property
    def n_kinds(self) -> int:
        return len(self.levels)

    @property
    def plain(self) -> bool:
        """Whether all edges are alike."""
        return self.n_kinds == 1 and len(self.a.place) == 0

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        """How common each kind is in a and in b."""
        counts = [np.bincount(side.kind, minlength=self.n_kinds) + 0.5 for side in (self.a, self.b)]
        return counts[0] / counts[0].sum(), counts[1] / counts[1].sum()

    def union(self, partner: Array) -> Side:
        """The edges that either graph has, on a's vertices."""
        ours, theirs = (side.matrix(np.ones(len(side.idx), bool)) for side in (self.a, self.b))
        loose = partner < 0
        theirs.resize((size := self.b.n + loose.sum(), size))  # a loose vertex gets a partner with no edges
        return make_side(
            ours + reordered(theirs, np.where(loose, self.b.n - 1 + np.cumsum(loose), partner), True)
        )

    def among(self, rows: Array, columns: Array) -> Channels:
        return replace(self, a=self.a.among(rows), b=self.b.among(columns))

    @cached_property
    def chance_closeness(self) -> Array:
        """By kind in a, kind in b and closeness: the share among random pairs of such edges."""
        rng, kinds = np.random.default_rng(0), self.n_kinds
        counts = np.zeros((kinds, kinds, FINEST + 1))
        if len(self.a.place) and len(self.b.place):
            draws = min(len(self.a.idx) * len(self.b.idx), 16 * len(self.a.idx) + 2048 * kinds, 1 << 20)
            mine, theirs = (rng.integers(len(side.idx), size=draws) for side in (self.a, self.b))
            _tally_closeness(self.a, self.b, mine, theirs, counts)
        return np.asarray(counts / np.maximum(counts.sum(2, keepdims=True), 1))


@inner
def kind_of(side: Side, edge: int) -> int:
    return int(side.kind[edge]) if len(side.kind) else 0


@inner
def closeness(mine: Any, theirs: Any) -> int:
    """Of two places: 0 for different types, and else one more for each halving of the edges as close."""
    if mine["type"] != theirs["type"]:
        return 0
    apart = max(2 * abs(np.int64(mine["rank"]) - theirs["rank"]), mine["ties"])
    return int(max(FINEST - 63 + leading_zeros(np.int64(apart)), 1))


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


@kernel
def _tally_closeness(a: Side, b: Side, edges_a: Array, edges_b: Array, counts: Array) -> None:
    for draw in range(len(edges_a)):
        mine, theirs = edges_a[draw], edges_b[draw]
        counts[kind_of(a, mine), kind_of(b, theirs), closeness(a.place[mine], b.place[theirs])] += 1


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
    if not (a.weighted or a.directed or len(a.layers) > 1) or not (a.skeleton.nnz and b.skeleton.nnz):
        return Channels(make_side(a.skeleton), make_side(b.skeleton))
    kinds, levels, places = describe_edges(a, b)
    sides = [
        make_side(graph.skeleton, own if len(levels) > 1 else None, place)
        for graph, own, place in zip((a, b), kinds, places, strict=True)
    ]
    return Channels(sides[0], sides[1], levels)


def make_side(skeleton: Sparse, kinds: Array | None = None, places: Array = NO_PLACES) -> Side:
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
        places,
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
    return float(share) if mean and share > EVEN_DEGREES + 2.5 / np.sqrt(len(degree)) else 0.0
