"""Algorithms 2 and 3 of Mao, Rudelson and Tikhomirov."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import complete, greedy, unmatched
from graphmatch.graph import Graph
from graphmatch.methods.inputs import degrees, edge_density
from graphmatch.methods.rounding import AllPairs, Scorer, extended
from graphmatch.methods.tree_signature import DEEPEST, signatures
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

# The default tree is the deepest whose last level would hold at most REACH n vertices in a tree.
# Deeper trees tell more until the graph runs out of vertices, and then accuracy collapses.
REACH = 4.0
# Vertices of a per task.
ROW_BLOCK = 64
# Added to a variance, so that 0 / 0 is 0 and nothing else changes.
TINY = 1e-20


@dataclass(frozen=True, kw_only=True)
class PartitionTree(AllPairs):
    """Pair the vertices whose partition trees of this `depth` have the closest signatures. For sparse graphs.

    `leaves` is how many random leaves are compared (default: all), and `p` is the edge density.
    `rounding` is "greedy" or "exact" on the distances, or "threshold", the paper's rule: any pairs whose mean
    distance per leaf is below `threshold`, by default 1 - 1/√log n.
    """

    name: ClassVar[str] = "partition-tree"
    takes_real_matrices: ClassVar[bool] = False
    depth: int | None = None
    leaves: int | None = None
    p: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("rounding", "greedy", "exact", "threshold")
        self._whole("depth", DEEPEST)
        self._whole("leaves")
        self._number("p", 0, 1)
        self._number("threshold")

    def distances(self, a: Graph, b: Graph, rng: int | np.random.Generator = 0) -> Array:
        """The mean over the compared leaves of (f - f')² / (v + v'), for every pair of vertices."""
        self.check(a, b)
        return -self._scorer(a, b, np.random.default_rng(rng))(
            np.arange(a.n_vertices), np.arange(b.n_vertices)
        )

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        score, n_b = self._scorer(a, b, rng), b.n_vertices
        if self.rounding != "threshold":
            return self._round(score, seeds, n_b)
        threshold = self.threshold or 1 - 1 / math.sqrt(math.log(max(n_b, 3)))
        rows, columns = unmatched(seeds, n_b)
        close = (score(rows, columns) > -threshold).astype(np.float32)
        chosen = greedy(close)
        chosen[close[np.arange(len(rows)), chosen] == 0] = -1
        return complete(extended(seeds, rows, columns, chosen), n_b)

    def _scorer(self, a: Graph, b: Graph, rng: np.random.Generator) -> Scorer:
        p = self.p or edge_density(a, b)
        depth = self.depth or _default_depth(a, b)
        leaves = np.sort(rng.permutation(1 << depth)[: self.leaves])
        f_a, v_a, f_b, v_b = (
            part[:, leaves].astype(np.float32) for graph in (a, b) for part in signatures(graph, depth, p)
        )
        v_a += TINY

        def score(rows: Array, columns: Array) -> Array:
            scores = np.zeros((len(rows), len(columns)), np.float32)
            sides = (np.ascontiguousarray(m) for m in (f_a[rows], v_a[rows], f_b[columns].T, v_b[columns].T))
            in_blocks(_compare, len(rows), ROW_BLOCK, *sides, scores)
            return scores

        return score


def _default_depth(a: Graph, b: Graph) -> int:
    degree = np.concatenate([degrees(a), degrees(b)])
    # The further neighbours of a typical neighbour: the mean degree in a random graph, far more among hubs.
    branching = degree @ (degree - 1) / max(degree.sum(), 1)
    levels = degree.mean() * branching ** np.arange(DEEPEST)
    return max(1, int(np.count_nonzero(levels <= REACH * min(a.n_vertices, b.n_vertices))))


@kernel
def _compare(start: int, stop: int, f_a: Array, v_a: Array, f_b: Array, v_b: Array, scores: Array) -> None:
    share = np.float32(1 / len(f_b))
    for i in range(start, stop):
        for leaf in range(len(f_b)):
            f, v = f_a[i, leaf], v_a[i, leaf]
            for k in range(f_b.shape[1]):
                gap = f - f_b[leaf, k]
                scores[i, k] -= share * gap * gap / (v + v_b[leaf, k])
