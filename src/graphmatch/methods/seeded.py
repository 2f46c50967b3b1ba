"""Algorithm 3 of Ding, Ma, Wu and Xu."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.assignment import complete, unmatched
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.methods.common_neighbors import CommonNeighbors, bytes_for_counts
from graphmatch.methods.rounding import best_entries, extended
from graphmatch.methods.settings import Method


@dataclass(frozen=True, kw_only=True)
class Seeded(Method):
    """Match by common neighbours among the seeds, then once more by common neighbours among all vertices.

    `rounding` "greedy" or "exact" rounds the counts themselves. "threshold" is the paper's first step: a
    largest matching among the counts of `kappa` or more, by default |S| `q` `s` / 2. `strict` takes that
    first step too, and raises `NoMatchingError` where the paper outputs an error.
    """

    name: ClassVar[str] = "seeded"
    rounding: str = "greedy"
    kappa: float | None = None
    q: float | None = None
    s: float | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("rounding", "greedy", "exact", "threshold")
        self._number("kappa")
        self._number("q", 0, 1)
        self._share("s")

    @property
    def is_literal(self) -> bool:
        return self.strict or self.rounding == "threshold"

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return bytes_for_counts(a, b, real, held=self.strict or self.rounding != "greedy")

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        if not np.any(seeds >= 0):
            raise InputError(
                "seeded needs seeds: give some known pairs, or use high-degree, which finds its own"
            )
        return self.grow(CommonNeighbors(a, b, real), seeds, seeds)

    def grow(self, common: CommonNeighbors, start: Array, certain: Array) -> Array:
        """Lines 3 to 11 from the pairs `start`, of which the last step may change those not `certain`."""
        n_b = common.b.n_vertices
        if self.is_literal:
            first = complete(self._above_threshold(common, start), n_b)
        else:
            first = common.best(start, start, self.rounding)
        if not self.strict:
            return common.best(first, certain, "exact" if self.rounding == "exact" else "greedy")
        rows, columns = unmatched(certain, n_b)
        return extended(certain, rows, columns, best_entries(common.counts(first, rows, columns), self.name))

    def _above_threshold(self, common: CommonNeighbors, start: Array) -> Array:
        """Line 4."""
        from scipy.sparse.csgraph import maximum_bipartite_matching

        per_seed = (self.q or common.entry_scale()) * (self.s or common.survival(start))
        kappa = self.kappa or max(np.count_nonzero(start >= 0) * per_seed / 2, np.finfo(np.float32).tiny)
        rows, columns = unmatched(start, common.b.n_vertices)
        allowed = sp.csr_array(common.counts(start, rows, columns) >= kappa)
        return extended(start, rows, columns, maximum_bipartite_matching(allowed, perm_type="column"))
