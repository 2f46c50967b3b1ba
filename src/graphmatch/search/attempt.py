"""One attempt's result, and how two compare."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.model.likelihood import Evidence
from graphmatch.model.problem import Problem
from graphmatch.search.annealing import Start

# It takes a problem, perhaps one with more pairs forbidden than the last time, and gives a partial matching
# to polish, or beliefs to keep.
Solver: TypeAlias = Callable[[Problem, np.random.Generator], Array | Sparse]

# Attempts that agree this much have found the same matching, at least in part.
ALIKE = 0.3


def given(partner: Array) -> Solver:
    return lambda *_: partner


@dataclass(frozen=True)
class Attempt:
    partner: Array
    evidence: Evidence
    near: Start  # where its last chain started
    solver: Solver | None = None  # None if it was made from other attempts
    abandoned: bool = False  # it was given up as hopeless
    beliefs: Sparse | None = None  # n_a x n_b, if the solver's own are to be kept

    @property
    def flawless(self) -> bool:
        """Whether every edge of both graphs is conserved."""
        landed = self.evidence.seen.landed
        return bool(landed.all()) and len(landed) == len(self.near.posterior.sides[1].idx) > 0

    def shortfall(self, best: Attempt) -> float:
        """How much less it explains than the best: in edges, as a share of those that the best loses."""
        seen = best.evidence.seen
        kept = max(seen.conserved.sum(), 1)
        lost = seen.offered_a.sum() + seen.offered_b.sum() - 2 * seen.conserved.sum() + 0.02 * kept + 10
        behind = (best.evidence.surplus - self.evidence.surplus) / (
            best.evidence.strength.sum(dtype=float) + 1
        )
        return float(behind * kept / lost if len(seen.landed) else behind)

    def agreement(self, best: Attempt) -> float:
        """The share of the best's evidence that lies in pairs which this one has too."""
        strength = np.sqrt(best.evidence.strength)
        return float(strength[self.partner == best.partner].sum() / (strength.sum() + 1e-9))
