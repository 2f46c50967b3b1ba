"""The matrix A Π B of neighbours that a matching makes common, and the matchings that it favours."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from graphmatch import assignment
from graphmatch.arrays import Array, Sparse
from graphmatch.graph import Graph
from graphmatch.methods.inputs import degrees, dense, edge_density
from graphmatch.methods.neighbor_scan import NeighborScan
from graphmatch.methods.rounding import extended
from graphmatch.native.runtime import matmul

# From this edge density a BLAS product is faster than walking the neighbour lists.
DENSE = 0.1


def bytes_for_counts(a: Graph, b: Graph, real: bool, held: bool) -> float:
    """Memory for one step. On sparse graphs the counts are `held` only for rounding other than greedy."""
    if _is_dense(a, b, real):
        return (32 if held else 20) * max(a.n_vertices, b.n_vertices) ** 2
    linear = 64 * (a.n_vertices + b.n_vertices) + 16 * (a.skeleton.nnz + b.skeleton.nnz)
    if not held:
        return float(linear)
    size = min(a.n_vertices, b.n_vertices)
    # No matching makes more paths of two edges than the one that pairs degrees in order.
    paths = np.sort(degrees(a))[::-1][:size] @ np.sort(degrees(b))[::-1][:size]
    return float(linear + 48 * min(paths, a.n_vertices * b.n_vertices))


class CommonNeighbors:
    def __init__(self, a: Graph, b: Graph, real: bool) -> None:
        self.a, self.b, self.real = a, b, real
        self.is_dense = _is_dense(a, b, real)

    @cached_property
    def scan(self) -> NeighborScan:
        return NeighborScan(self.a, self.b)

    @cached_property
    def _matrices(self) -> tuple[Array | Sparse, Array | Sparse]:
        if not self.is_dense:
            return self.a.skeleton.astype(np.float32), self.b.skeleton.astype(np.float32)
        first, second = dense(self.a, self.real), dense(self.b, self.real)
        # The Wigner model has mean zero. An offset would make greedy rounding rank vertices by row sum.
        return (first - first.mean(), second - second.mean()) if self.real else (first, second)

    def counts(self, indices: Array, rows: Array, columns: Array) -> Array | Sparse:
        """These rows and columns of A Π B. It is sparse when the graphs are."""
        first, second = self._matrices
        matched = np.flatnonzero(indices >= 0)
        left, right = _part(_part(first, matched).T, rows), _part(second[indices[matched]].T, columns).T
        return matmul(left, right) if self.is_dense else sp.csr_array(left @ right)

    def survival(self, indices: Array) -> float:
        """The estimate of s: how much of A is in B among matched vertices (real matrices: correlation)."""
        matched = np.flatnonzero(indices >= 0)
        first, second = (
            m[side][:, side] for m, side in zip(self._matrices, (matched, indices[matched]), strict=True)
        )
        scale = np.sqrt(float((first * first).sum()) * float((second * second).sum()))
        return max(float((first * second).sum() / scale), 0.0) if scale else 1.0

    def entry_scale(self) -> float:
        """The mean of A_ij B_ij without noise: q for graphs."""
        return (
            float(np.prod([m.std() for m in self._matrices])) if self.real else edge_density(self.a, self.b)
        )

    def best(self, indices: Array, seeds: Array, rounding: str) -> Array:
        """The matching with the most common neighbours under `indices`. On a tie a pair stays as it is."""
        n_b = self.b.n_vertices
        rows, columns = assignment.unmatched(seeds, n_b)
        if rounding == "greedy" and not self.is_dense:
            found = self.scan.greedy(indices, seeds)
        else:
            scores = self.counts(indices, rows, columns)
            staying = np.flatnonzero(indices[rows] >= 0)
            cells = staying, np.searchsorted(columns, indices[rows[staying]])
            # Counts are whole numbers, and these bonuses together stay below one.
            bonus = 0 if self.real else 0.5 if rounding == "greedy" else 0.5 / (len(rows) + 1)
            if self.is_dense:
                scores = scores if rounding == "greedy" else scores.astype(np.float64)
                scores[cells] += bonus
                chosen = assignment.greedy(scores) if rounding == "greedy" else assignment.exact(scores)
            else:
                chosen = _exact_sparse(
                    scores + sp.csr_array((np.full(len(staying), bonus), cells), scores.shape)
                )
            found = extended(seeds, rows, columns, chosen)
        return filled_from(found, indices, n_b)


def filled_from(found: Array, earlier: Array, n_b: int) -> Array:
    """Complete `found`, with the pairs of `earlier` where both of their vertices are still free."""
    return assignment.complete(np.where((found < 0) & ~np.isin(earlier, found), earlier, found), n_b)


def _is_dense(a: Graph, b: Graph, real: bool) -> bool:
    return real or min(edge_density(a), edge_density(b)) >= DENSE


def _part(matrix: Array | Sparse, rows: Array) -> Array | Sparse:
    return matrix if len(rows) == matrix.shape[0] else matrix[rows]


def _exact_sparse(scores: Sparse) -> Array:
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # The solver must match every row, so each gets a spare column that stands for a score of zero.
    n_a, n_b = scores.shape
    shifted = sp.csr_array((scores.data + 1, scores.indices, scores.indptr), scores.shape)
    padded = sp.hstack([shifted, sp.eye_array(n_a)], format="csr")
    chosen = min_weight_full_bipartite_matching(padded, maximize=True)[1]
    return np.where(chosen < n_b, chosen, -1)
