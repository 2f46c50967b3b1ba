"""One attempt's result, and what several of them say about each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphmatch.evidence.likelihood import Evidence
from graphmatch.graph import Array

TUNE = dict(scale=0.02, least=0.1)


@dataclass(frozen=True)
class Attempt:
    partner: Array
    evidence: Evidence
    name: str = ""

    def shortfall(self, best: Attempt) -> float:
        """How much less it explains than the best: in edges, as a share of those that the best loses."""
        seen = best.evidence.seen
        kept = max(seen.conserved.sum(), 1)
        lost = seen.offered_a.sum() + seen.offered_b.sum() - 2 * seen.conserved.sum() + 0.02 * kept + 10
        return float((best.evidence.surplus - self.evidence.surplus) / (best.evidence.conserved + 1) * kept / lost)

    def agreement(self, best: Attempt) -> float:
        """The share of the best's evidence that lies in pairs which this one has too."""
        strength = np.sqrt(best.evidence.support + np.maximum(best.evidence.hinted, 0))
        return float(strength[self.partner == best.partner].sum() / (strength.sum() + 1e-9))


def pool(attempts: list[Attempt]) -> tuple[list[Attempt], Array]:
    """The attempts that explain the graphs about as well as the first, and their weights."""
    weights = np.exp([-attempt.shortfall(attempts[0]) / TUNE["scale"] for attempt in attempts])
    kept = np.flatnonzero(weights > TUNE["least"])[:6]
    return [attempts[k] for k in kept], weights[kept] / weights[kept].sum()
