"""An immutable graph: CSR matrices and the labels of their rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Made by `read_graph`, `as_graph` or `Graph.from_edges`.

    Each layer is an adjacency matrix: symmetric unless `directed`, with loops on its diagonal,
    float64 when the graph is weighted and bool when it is not.

    `sides` has a bool for each vertex of a two-sided graph: False for the first column or the rows, and True
    for the second. `listed` holds the layers as a bare list's rows ran. Such a list declares no direction, so
    `directed` is a guess, which `match` revises.
    """

    labels: Sequence[Hashable]
    layers: tuple[Sparse, ...]
    directed: bool = False
    layer_names: tuple[str, ...] = ("",)
    sides: Array | None = None
    listed: tuple[Sparse, ...] | None = None

    @classmethod
    def from_edges(
        cls,
        labels: Sequence[Hashable],
        sources: Array,
        targets: Array,
        weights: Array | None = None,
        *,
        directed: bool = False,
        layers: Array | None = None,
        layer_names: tuple[str, ...] = ("",),
        sides: Array | None = None,
    ) -> Graph:
        """Build from positions in `labels` and, for `layers`, positions in `layer_names`.

        A repeated edge counts once, and its weights add up. An edge of weight zero is no edge.
        """
        n = len(labels)
        values = np.ones(len(sources), bool) if weights is None else np.asarray(weights, np.float64)
        rows, columns = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        if not directed:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        matrices = []
        for layer in range(len(layer_names)):
            mine = slice(None) if layers is None else layers == layer
            matrix = sp.csr_array((values[mine], (rows[mine], columns[mine])), shape=(n, n))
            matrix.eliminate_zeros()
            matrices.append(matrix if directed else matrix + without_loops(matrix).T)
        return cls(labels, tuple(matrices), directed, layer_names, sides)

    @property
    def n_vertices(self) -> int:
        return len(self.labels)

    @property
    def n_edges(self) -> int:
        """Distinct edges, loops apart. One that lies in several layers counts once."""
        return int(self.pattern.nnz) // (1 if self.directed else 2)

    @property
    def n_loops(self) -> int:
        return int(np.count_nonzero(sum(layer.diagonal() != 0 for layer in self.layers)))

    @property
    def weighted(self) -> bool:
        return bool(self.layers[0].dtype != bool)

    @cached_property
    def pattern(self) -> Sparse:
        """Which edges exist, as a bool matrix without loops, weights or layers."""
        first, *rest = (layer.astype(bool, copy=False) for layer in self.layers)
        return without_loops(sum(rest, first))

    @cached_property
    def skeleton(self) -> Sparse:
        """`pattern` without directions."""
        return self.pattern + self.pattern.T if self.directed else self.pattern

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def edges(self) -> tuple[Array, Array]:
        """Sources and targets of the `n_edges` edges."""
        sources, targets = entry_rows(self.pattern), self.pattern.indices
        once = slice(None) if self.directed else sources < targets
        return sources[once], targets[once]

    def reordered(self, order: Array) -> Graph:
        """The graph whose vertex i is this one's `order[i]`, labelled 0, 1, ...; others are dropped."""
        from graphmatch.native.reorder import reordered  # loads Numba, which reading a file does not need

        layers = tuple(reordered(layer, order, not self.directed) for layer in self.layers)
        sides = None if self.sides is None else self.sides[order]
        listed = self.listed and tuple(reordered(layer, order, False) for layer in self.listed)
        return replace(self, labels=range(len(order)), layers=layers, sides=sides, listed=listed)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        return f"Graph({self.describe()})"

    def describe(self) -> str:
        """Vertices, edges, direction and weights, in words."""
        parts = [f"{self.n_vertices:,} vertices", f"{self.n_edges:,} edges"]
        parts += [f"{loops:,} loops"] if (loops := self.n_loops) else []
        parts += ["directed" if self.directed else "undirected"]
        parts += ["weighted" if self.weighted else "unweighted"]
        parts += [f"{len(self.layers)} layers"] if len(self.layers) > 1 else []
        if self.sides is not None:
            parts.append(f"sides of {np.count_nonzero(~self.sides):,} and {np.count_nonzero(self.sides):,}")
        return ", ".join(parts)


def without_loops(matrix: Sparse) -> Sparse:
    if not matrix.diagonal().any():
        return matrix
    matrix = matrix.copy()
    matrix.data[entry_rows(matrix) == matrix.indices] = 0
    matrix.eliminate_zeros()
    return matrix


def compared_edges(a: Graph, b: Graph) -> tuple[Sparse, Sparse]:
    """Both graphs' edges as bool matrices, directed only when both graphs are."""
    return (a.pattern, b.pattern) if a.directed and b.directed else (a.skeleton, b.skeleton)


def pulled_back(edges_b: Sparse, indices: Array) -> Sparse:
    """b's edges among matched vertices, in a's positions."""
    rows = np.flatnonzero(indices >= 0).astype(np.int32)
    part = edges_b[indices[rows]].tocsc()[:, indices[rows]].tocsr()
    sizes = np.zeros(len(indices) + 1, part.indptr.dtype)
    sizes[rows + 1] = np.diff(part.indptr)
    entries = part.data, rows[part.indices], np.cumsum(sizes, dtype=sizes.dtype)
    return sp.csr_array(entries, shape=(len(indices), len(indices)))


def entries_per_edge(a: Graph, b: Graph) -> int:
    """How often an edge stands in the matrices of `compared_edges`."""
    return 1 if a.directed and b.directed else 2


def count_common_edges(a: Graph, b: Graph, indices: Array) -> int:
    edges_a, edges_b = compared_edges(a, b)
    return int(edges_a.multiply(pulled_back(edges_b, indices)).nnz) // entries_per_edge(a, b)


def survival(a: Graph, b: Graph, indices: Array) -> tuple[float, float]:
    """Among paired vertices: the share of a's edges that b has, and of b's that a has."""
    edges_a, edges_b = compared_edges(a, b)
    in_a = pulled_back(edges_a, np.where(indices >= 0, np.arange(len(indices)), -1))
    in_b = pulled_back(edges_b, indices)
    common = in_a.multiply(in_b).nnz
    return common / max(in_a.nnz, 1), common / max(in_b.nnz, 1)
