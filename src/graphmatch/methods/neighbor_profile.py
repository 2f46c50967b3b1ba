"""Algorithm 4 of Ding, Ma, Wu and Xu."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import LimitError
from graphmatch.graph import Graph
from graphmatch.methods.distances import Samples, minus_l1, padded
from graphmatch.methods.inputs import adjacency, degrees, edge_density
from graphmatch.methods.outdegrees import MOST_BINS, neighbor_profiles
from graphmatch.methods.rounding import AllPairs, Scorer
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks

# L0 of Theorem 4 and eta0 of equation (53): the best of a grid at mean degrees 6, 12 and 25.
BINS_PER_LOG_DEGREE = 4.0
ETA0 = 0.4
# The paper's bins cover [-1/2, 1/2], which holds two or three distinct outdegrees at a mean degree of 12.
SPAN = 2.5
# Every edge of a is compared with every edge of b, from both ends. This many take the better part of an hour.
MOST_COMPARISONS = 2e12
# Vertices of a per task, and of b per pass: the distances between their neighbours stay in cache.
ROW_BLOCK = 32
COLUMN_BLOCK = 1024


@dataclass(frozen=True, kw_only=True)
class NeighborProfile(AllPairs):
    """Pair the vertices that have the most neighbours with close profiles. For sparse graphs.

    Profiles are outdegrees in `bins` bins on [-`span`, `span`], for edge density `q`, and are close within
    `eta`. `strict` raises `NoMatchingError` where the paper outputs an error.
    """

    name: ClassVar[str] = "neighbor-profile"
    takes_real_matrices: ClassVar[bool] = False
    bins: int | None = None
    span: float = SPAN
    eta: float | None = None
    q: float | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("rounding", "greedy", "exact")
        self._whole("bins", MOST_BINS)
        self._number("span", optional=False)
        self._number("eta")
        self._number("q", 0, 1)

    def check(self, a: Graph, b: Graph) -> None:
        super().check(a, b)
        if (comparisons := int(a.skeleton.nnz) * int(b.skeleton.nnz)) > MOST_COMPARISONS:
            raise LimitError(
                f"{self.name} would compare {comparisons:.1e} pairs of profiles, over its limit of "
                f"{MOST_COMPARISONS:.0e}: use degree-profile or the auto method"
            )

    def similarities(self, a: Graph, b: Graph) -> Array:
        """W of equation (52) for every pair of vertices."""
        self.check(a, b)
        return self._scorer(a, b)(np.arange(a.n_vertices), np.arange(b.n_vertices))

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        similarity = self._scorer(a, b)
        if self.strict:
            return self._round(similarity, seeds, b.n_vertices, strict=True)
        # W is a small whole number. Of two equal ones, the pair that leaves fewer neighbours over goes first.
        step = 0.25 / (1 + max(degrees(a).max(), degrees(b).max()))
        handicap_a, handicap_b = (np.float32(step) * degrees(graph).astype(np.float32) for graph in (a, b))

        def score(rows: Array, columns: Array) -> Array:
            scores = similarity(rows, columns)
            scores -= handicap_a[rows, None]
            scores -= handicap_b[columns]
            return scores

        return self._round(score, seeds, b.n_vertices)

    def _scorer(self, a: Graph, b: Graph) -> Scorer:
        q = self.q or edge_density(a, b)
        degree = q * (a.n_vertices + b.n_vertices) / 2
        bins = self.bins or math.ceil(BINS_PER_LOG_DEGREE * math.log(max(degree, 2)))
        eta = np.float32(self.eta or ETA0 * math.sqrt(bins / degree))
        sides = [Samples(adjacency(g)[0], padded(neighbor_profiles(g, q, bins, self.span))) for g in (a, b)]
        return lambda rows, columns: _matching_sizes(sides[0].pick(rows), sides[1].pick(columns), eta)


def _matching_sizes(a: Samples, b: Samples, eta: np.float32) -> Array:
    sizes = np.empty((len(a.sizes), len(b.sizes)), np.float32)
    passes = []
    for first in range(0, len(b.sizes), COLUMN_BLOCK):
        starts = b.starts[first : first + COLUMN_BLOCK + 1]
        passes.append((first, starts - starts[0], b.values[starts[0] : starts[-1]].T.copy()))
    longest = 1 + max(a.sizes.max(), b.sizes.max())

    def block(start: int, stop: int) -> None:
        scratch = np.zeros((5, longest), np.int64)
        for first, starts, right in passes:
            room = np.empty((a.sizes[start:stop].max(), right.shape[1]), np.float32)
            for i in range(start, stop):
                left = a.values[a.starts[i] : a.starts[i + 1]]
                minus_l1(0, len(left), left, right, room)
                close = room[: len(left)] >= -eta
                _match_neighbors(close, np.asarray(close.any(axis=0)), starts, sizes[i, first:], *scratch)

    in_blocks(block, len(a.sizes), ROW_BLOCK)
    return sizes


@kernel
def _match_neighbors(
    close: Array,
    usable: Array,
    starts: Array,
    sizes: Array,
    mate_of_row: Array,
    mate_of_column: Array,
    came_from: Array,
    visited: Array,
    queue: Array,
) -> None:
    """For each vertex k of b, the largest matching between the rows of `close` and k's columns."""
    for k in range(len(starts) - 1):
        for j in range(len(close)):
            mate_of_row[j] = -1
            visited[j] = 0
        size = 0
        for column in range(starts[k], starts[k + 1]):
            if usable[column]:
                size += _augment(
                    close, column, starts[k], size + 1, mate_of_row, mate_of_column, came_from, visited, queue
                )
        sizes[k] = size


@inner
def _augment(
    close: Array,
    root: int,
    first: int,
    stamp: int,
    mate_of_row: Array,
    mate_of_column: Array,
    came_from: Array,
    visited: Array,
    queue: Array,
) -> int:
    """Search breadth first for a free row. Rows of a failed search keep their stamp: they lead nowhere."""
    mate_of_column[root - first] = -1
    queue[0] = root
    head, tail = 0, 1
    while head < tail:
        column = queue[head]
        head += 1
        for j in range(len(close)):
            if close[j, np.uint64(column)] and visited[j] != stamp:
                visited[j] = stamp
                came_from[j] = column
                if mate_of_row[j] >= 0:
                    queue[tail] = mate_of_row[j]
                    tail += 1
                    continue
                row = j
                while row >= 0:
                    column = mate_of_row[row] = came_from[row]
                    mate_of_column[column - first], row = row, mate_of_column[column - first]
                return 1
    return 0
