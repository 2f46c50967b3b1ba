"""Short cycles: what tells apart the vertices of a regular graph, and what makes edges repeat each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import Channels, Side, find_edge
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

# Closed walks are counted up to the length that costs at most this many steps.
WALK_BUDGET = 4e8
# Paths drawn to estimate how often they close.
CLOSURE_SAMPLE = 2048
# These three were chosen for calibration on subsampled collaboration, protein and geometric graphs.
CLIQUE = 0.85  # ends that share this much of their neighbours are in one, noise allowed for
CLUSTERING_COST = 1.0
LEAST_TEMPER = 0.2
# Directions and weights tell the members of a clique apart, so such edges are all tempered alike, by this.
CLUSTERING_COST_WITH_KINDS = 2.7


@dataclass(frozen=True)
class Shape:
    """What two graphs are like, as far as the model cares."""

    channels: Channels

    @cached_property
    def clustering(self) -> float:
        return (closure(self.channels.a) + closure(self.channels.b)) / 2

    @cached_property
    def like_random(self) -> bool:
        """Whether the graphs look like Erdős–Rényi ones: binomial degrees, and few short cycles."""
        sides = self.channels.a, self.channels.b
        regular = any(side.degree.var() < 0.5 * len(side.idx) / side.n * (1 - side.density) for side in sides)
        return not (regular or any(side.uneven for side in sides) or self.clustering)

    @cached_property
    def tempers(self) -> list[Array]:
        """For a and b: `edge_tempers`, or nothing when the graphs are not clustered."""
        sides = (self.channels.a, self.channels.b) if self.clustering else ()
        return [edge_tempers(side, self.clustering) for side in sides]


def affordable_lengths(side: Side) -> int:
    """How many of the lengths 3, 4 and 5 can be counted."""
    squares, cubes = (np.power(side.degree, power, dtype=float).sum() for power in (2, 3))
    return int(2 * (squares < WALK_BUDGET) + (cubes < WALK_BUDGET))


def closed_walks(side: Side, lengths: int) -> Array:
    """Per vertex: closed walks of length 3, 4 (without those that retrace) and, for 3 `lengths`, 5."""
    counts = np.zeros((side.n, lengths))
    in_blocks(_count_walks, side.n if lengths else 0, max(256, side.n // 64), side, counts)
    return counts


@kernel
def _count_walks(start: int, stop: int, side: Side, counts: Array) -> None:
    ptr, idx = side.ptr, side.idx
    paths, reached = np.zeros(len(ptr) - 1, np.int32), np.empty(len(ptr), np.int32)
    for i in range(start, stop):
        found = 0
        for edge in range(ptr[i], ptr[i + 1]):
            for onward in range(ptr[idx[edge]], ptr[idx[edge] + 1]):
                reached[found] = idx[onward]
                found += paths[idx[onward]] == 0
                paths[idx[onward]] += 1
        paths[i] = 0
        for edge in range(ptr[i], ptr[i + 1]):
            counts[i, 0] += paths[idx[edge]]
        for place in range(found):
            j = reached[place]
            counts[i, 1] += paths[j] * (paths[j] - 1.0)
            for edge in range(ptr[j], ptr[j + 1] if counts.shape[1] > 2 else 0):
                counts[i, 2] += float(paths[j]) * paths[idx[edge]]
        for place in range(found):
            paths[reached[place]] = 0


def edge_tempers(side: Side, clustering: float) -> Array:
    """Per half-edge: the share of its weight that tells its ends from their neighbours.

    Inside a clique that is next to nothing: whichever member a vertex is, the edge is there.
    """
    if len(side.kind):
        return np.full(len(side.idx), 1 / (1 + CLUSTERING_COST_WITH_KINDS * clustering**0.5), np.float32)
    root = np.sqrt(np.maximum(side.degree - 1, 0), dtype=np.float32)
    embedded = (
        shared_neighbours(side) / (np.repeat(root, side.degree) * root[side.idx] + 1) / np.float32(CLIQUE)
    )
    overall = np.float32(1 / (1 + CLUSTERING_COST * clustering**0.5))
    return np.asarray(np.maximum(overall * np.maximum(1 - embedded, 0) ** 2, np.float32(LEAST_TEMPER)))


def shared_neighbours(side: Side) -> Array:
    """Per half-edge: the neighbours that its ends have in common."""
    shared = np.empty(len(side.idx), np.float32)
    in_blocks(_count_shared, side.n, max(1024, side.n // 64), side, shared)
    return shared


@kernel
def _count_shared(start: int, stop: int, side: Side, shared: Array) -> None:
    ptr, idx, near = side.ptr, side.idx, np.zeros(len(side.ptr), np.uint8)
    for i in range(start, stop):
        for edge in range(ptr[i], ptr[i + 1]):
            near[idx[edge]] = 1
        for edge in range(ptr[i], ptr[i + 1]):
            j, count = idx[edge], 0
            if (ptr[j + 1] - ptr[j], j) < (ptr[i + 1] - ptr[i], i):  # the end with more edges does the work
                for other in range(ptr[j], ptr[j + 1]):
                    count += near[idx[other]]
                shared[edge] = shared[find_edge(ptr, idx, j, i)] = count
        for edge in range(ptr[i], ptr[i + 1]):
            near[idx[edge]] = 0


def closure(side: Side) -> float:
    """How much more often than by chance two edges at a vertex lie on one triangle or square."""
    if len(side.idx) == 0:
        return 0.0
    draws = np.random.default_rng(0).integers(1 << 30, size=(min(CLOSURE_SAMPLE, len(side.idx) // 2 + 64), 4))
    return float(_closure(side, draws))


@kernel
def _closure(side: Side, draws: Array) -> float:
    ptr, idx = side.ptr, side.idx
    triangles, squares, paths = 0.0, 0.0, 1.0
    for row in range(len(draws)):
        i = idx[draws[row, 0] % len(idx)]
        degree = ptr[i + 1] - ptr[i]
        j, k = idx[ptr[i] + draws[row, 1] % degree], idx[ptr[i] + draws[row, 2] % degree]
        if j == k:
            continue
        paths += 1
        degree_j, degree_k = ptr[j + 1] - ptr[j], ptr[k + 1] - ptr[k]
        triangles += (find_edge(ptr, idx, j, k) >= 0) - min(degree_j * degree_k / len(idx), 1.0)
        far = idx[ptr[j] + draws[row, 3] % degree_j]
        if far != i and far != k:
            chance = min((ptr[far + 1] - ptr[far]) * degree_k / len(idx), 1.0)
            squares += (find_edge(ptr, idx, far, k) >= 0) - chance
    noise = 3 * np.sqrt(1 + paths * len(idx) / len(ptr) ** 2)
    return float(max(triangles - noise, squares - noise, 0.0) / paths)
