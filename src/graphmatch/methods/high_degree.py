"""Algorithm 2 of Ding, Ma, Wu and Xu, and their section 2.3 for real matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import greedy, unmatched
from graphmatch.errors import InputError, NoMatchingError
from graphmatch.graph import Graph
from graphmatch.methods.common_neighbors import CommonNeighbors
from graphmatch.methods.degree_profile import Profiles
from graphmatch.methods.inputs import degrees, edge_density
from graphmatch.methods.rounding import Scorer, extended
from graphmatch.methods.seeded import Seeded

# Equation (37). It lets about ALPHA0 log(n) / q vertices of each graph compete to be seeds.
# With fewer the seeds are too few, and with more they are more often wrong.
ALPHA0 = 2.0
# Algorithm 3's own threshold separates true pairs only with several times as many seeds.
ALPHA0_FOR_THRESHOLD = 10.0
# Real matrices have no q. This one gives them enough seeds at the same ALPHA0.
REAL_DENSITY = 0.2


@dataclass(frozen=True, kw_only=True)
class HighDegree(Profiles):
    """Take high-degree pairs with close profiles as seeds, and run `seeded` from them.

    Seeds have degrees (for real matrices, row sums over √n) of `tau` or more, and a distance of at most `xi`.
    The default `tau` is equation (39) with `alpha0`, `q` and `s`. By default `xi` excludes nothing or, with
    `strict`, is the largest that leaves a matching. `seeded` holds the second stage's settings, and
    `Profiles` describes the others.
    """

    name: ClassVar[str] = "high-degree"
    tau: float | None = None
    xi: float | None = None
    alpha0: float | None = None
    s: float | None = None
    seeded: Seeded | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._number("tau", -math.inf)
        self._number("xi")
        self._number("alpha0")
        self._share("s")
        if not isinstance(self.seeded, Seeded | None):
            raise InputError(f"{self.name}: seeded must be a graphmatch.methods.Seeded, not {self.seeded!r}")

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return max(super().bytes_needed(a, b, real), self._second_stage().bytes_needed(a, b, real))

    def _second_stage(self) -> Seeded:
        stage = self.seeded or Seeded(rounding=self.rounding, q=self.q, s=self.s)
        return replace(stage, strict=self.strict or stage.strict)

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        score, common = self._scorer(a, b, real), CommonNeighbors(a, b, real)
        s = self.s
        if s is None and self.tau is None and not real:
            # s shows only once some pairs are known, so a first choice of seeds supplies it.
            s = common.survival(replace(self, strict=False)._find_seeds(score, common, seeds, 1.0))
        return self._second_stage().grow(common, self._find_seeds(score, common, seeds, s or 1.0), seeds)

    def _find_seeds(self, score: Scorer, common: CommonNeighbors, seeds: Array, s: float) -> Array:
        """The set of equation (34) or, where that is no matching, a greedy matching within it."""
        high_a, high_b = self._high(common.a, common.b, common.real, s)
        rows, columns = unmatched(seeds, common.b.n_vertices)
        rows, columns = rows[high_a[rows]], columns[high_b[columns]]
        if not len(rows) or not len(columns):
            return seeds
        scores = score(rows, columns)
        chosen = greedy(scores)
        closeness = np.where(chosen >= 0, scores[np.arange(len(rows)), chosen], -np.inf)
        if self.xi is not None:
            least = -self.xi
        else:
            least = _before_first_clash(scores, chosen) if self.strict else -math.inf
        chosen[closeness < least] = -1
        if self.strict and np.count_nonzero(scores >= least) > np.count_nonzero(chosen >= 0):
            raise NoMatchingError(
                f"{self.name}: the pairs within xi are not a matching (strict=False thins them)"
            )
        return extended(seeds, rows, columns, chosen)

    def _high(self, a: Graph, b: Graph, real: bool, s: float) -> tuple[Array, Array]:
        from scipy.special import bdtrc

        n = a.n_vertices
        q = REAL_DENSITY if real else self.q or edge_density(a, b)
        exponent = 1 if real else max(s - q, 0) / (1 - q)  # (1 - p) s / (1 - q), with p = q / s
        alpha0 = self.alpha0 or (ALPHA0_FOR_THRESHOLD if self._second_stage().is_literal else ALPHA0)
        alpha = min(1, alpha0 * math.log(n + 1) / (n * q)) ** exponent
        if real:
            sums = [degrees(graph, real) / math.sqrt(graph.n_vertices) for graph in (a, b)]
            tau = np.quantile(np.concatenate(sums), 1 - alpha) if self.tau is None else self.tau
            return sums[0] >= tau, sums[1] >= tau
        if self.tau is None:
            at_least = np.concatenate([[1], bdtrc(np.arange(n), n - 1, q)])
            tau = np.argmax(at_least <= alpha)
        else:
            tau = self.tau
        return degrees(a) >= tau, degrees(b) >= tau + 1


def _before_first_clash(scores: Array, chosen: Array) -> float:
    """The lowest cut that leaves a matching."""
    others = scores.copy()
    others[chosen >= 0, chosen[chosen >= 0]] = -np.inf
    return float(np.nextafter(others.max(), np.float32(np.inf)))
