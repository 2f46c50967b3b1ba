"""The baselines that give each vertex one number and match in its order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import unmatched
from graphmatch.graph import Graph
from graphmatch.methods.inputs import degrees, dense
from graphmatch.methods.settings import Method

# Up to this size a full eigendecomposition is as quick as Lanczos, which cannot take the smallest matrices.
SMALL = 64


@dataclass(frozen=True, kw_only=True)
class Degree(Method):
    """Match in the order of the degrees, or of a real matrix's row sums."""

    name: ClassVar[str] = "degree"

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return 48 * (a.n_vertices + b.n_vertices)

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        return _in_order(degrees(a, real), degrees(b, real), seeds)


@dataclass(frozen=True, kw_only=True)
class Spectral(Method):
    """Match in the order of the leading eigenvectors' entries."""

    name: ClassVar[str] = "spectral"

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return float(sum(200 * graph.n_vertices + 24 * graph.layers[0].nnz for graph in (a, b)))

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        u, v = (_leading_eigenvector(graph, real, rng) for graph in (a, b))
        if not real:
            return _in_order(np.abs(u), np.abs(v), seeds)  # a graph's can be taken non-negative
        # An eigenvector has no sign of its own: keep the one under which the matrices agree more.
        first, second = dense(a, real), dense(b, real)

        def agreement(indices: Array) -> float:
            rows = np.flatnonzero(indices >= 0)
            return float(np.vdot(first[rows][:, rows], second[indices[rows]][:, indices[rows]]))

        return max((_in_order(u, sign * v, seeds) for sign in (1, -1)), key=agreement)


def _leading_eigenvector(graph: Graph, real: bool, rng: np.random.Generator) -> Array:
    from scipy.sparse.linalg import eigsh

    if graph.n_vertices <= SMALL:
        return np.linalg.eigh(dense(graph, real, np.float64))[1][:, -1]
    if not real and graph.skeleton.nnz == 0:
        return np.ones(graph.n_vertices)
    matrix = dense(graph, real, np.float64) if real else graph.skeleton.astype(np.float64)
    return np.asarray(eigsh(matrix, k=1, which="LA", v0=rng.random(graph.n_vertices))[1][:, 0])


def _in_order(values_a: Array, values_b: Array, seeds: Array) -> Array:
    """Sorting minimises the sum of squared differences. Sides of unequal size are matched by quantile."""
    rows, columns = unmatched(seeds, len(values_b))
    size = min(len(rows), len(columns))

    def spread(vertices: Array, values: Array) -> Array:
        ranked = vertices[np.argsort(-values[vertices], kind="stable")]
        return ranked[np.arange(size) * len(ranked) // size]

    indices = seeds.copy()
    indices[spread(rows, values_a)] = spread(columns, values_b)
    return indices
