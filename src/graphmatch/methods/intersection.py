"""Algorithm 4 of Mao, Rudelson and Tikhomirov."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import complete
from graphmatch.graph import Graph
from graphmatch.methods.common_neighbors import bytes_for_counts, filled_from
from graphmatch.methods.inputs import edge_density
from graphmatch.methods.neighbor_scan import NeighborScan
from graphmatch.methods.settings import Refinement
from graphmatch.native.runtime import progress

# One common neighbour is shared with every other neighbour of that vertex, so it singles out nothing.
LEAST_COUNT = 2
# The paper's log2(n) rounds assume a start that is mostly right. A poor one grows slowly at first.
ROUNDS_PER_LOG2_N = 3
# The literal rule's default threshold lets this many wrong entries of a row reach it, on average.
RIVALS = 0.05


@dataclass(frozen=True, kw_only=True)
class Intersection(Refinement):
    """For `rounds` rounds, keep the pairs whose neighbourhoods intersect in `threshold` vertices or more.

    With `rounding` "greedy" such a pair must beat the rest of its row and column, and the vertices left over
    at the end are paired by their counts. "threshold" is the paper's rule: the rest of the row and column
    must be below the threshold, and each round is completed arbitrarily.
    """

    name: ClassVar[str] = "intersection"
    takes_real_matrices: ClassVar[bool] = False
    rounds: int | None = None
    threshold: int | None = None
    rounding: str = "greedy"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("rounds")
        self._whole("threshold")
        self._one_of("rounding", "greedy", "threshold")

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return bytes_for_counts(a, b, real, held=False)

    def _improve(self, a: Graph, b: Graph, indices: Array, seeds: Array, real: bool) -> Array:
        scan, n_b = NeighborScan(a, b), b.n_vertices
        literal = self.rounding == "threshold"
        threshold = int(self.threshold or (_beyond_chance(a, b) if literal else LEAST_COUNT))
        rounds = self.rounds or math.ceil(ROUNDS_PER_LOG2_N * math.log2(n_b + 1))
        for step in range(rounds):
            progress(self.name, step / rounds)
            earlier = indices
            if literal:
                indices = complete(scan.undisputed(earlier, seeds, threshold, cap=threshold), n_b)
            else:
                indices = filled_from(scan.undisputed(earlier, seeds, threshold), earlier, n_b)
            if np.array_equal(indices, earlier):
                break
        if literal:
            return indices
        return filled_from(scan.greedy(indices, scan.undisputed(indices, seeds, threshold)), indices, n_b)


def _beyond_chance(a: Graph, b: Graph) -> int:
    """A wrong pair's count is Binomial(n, q²)."""
    from scipy.special import bdtrc

    n = max(a.n_vertices, b.n_vertices)
    rivals = n * bdtrc(np.arange(n + 1), n, edge_density(a) * edge_density(b))
    return max(LEAST_COUNT, 1 + int(np.argmax(rivals < RIVALS)))
