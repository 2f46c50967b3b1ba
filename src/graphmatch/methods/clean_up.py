"""Algorithm 5 of Ding, Ma, Wu and Xu."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import ClassVar

from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.methods.common_neighbors import CommonNeighbors, bytes_for_counts
from graphmatch.methods.settings import Refinement
from graphmatch.native.runtime import progress


@dataclass(frozen=True, kw_only=True)
class CleanUp(Refinement):
    """Rematch every vertex by its common neighbours, until a matching comes back or for `iterations` steps.

    `rounding` is "greedy" (Algorithm 6) or "exact".
    """

    name: ClassVar[str] = "clean-up"
    iterations: int = 100
    rounding: str = "greedy"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._whole("iterations", optional=False)
        self._one_of("rounding", "greedy", "exact")

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return bytes_for_counts(a, b, real, held=self.rounding == "exact")

    def _improve(self, a: Graph, b: Graph, indices: Array, seeds: Array, real: bool) -> Array:
        common = CommonNeighbors(a, b, real)
        seen = set()
        for step in range(self.iterations):
            if (digest := blake2b(indices.tobytes()).digest()) in seen:
                break
            seen.add(digest)
            progress(self.name, step / self.iterations)
            indices = common.best(indices, seeds, self.rounding)
        return indices
