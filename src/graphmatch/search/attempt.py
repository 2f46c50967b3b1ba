"""One attempt's result, and what several of them say about each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.likelihood import Evidence
from graphmatch.search.marginals import Start

# The shortfall at which an attempt's weight falls to 1/e. The model is rough, so it falls slowly.
SHORTFALL_SCALE = 0.04
# Weights, against 1 for the best attempt: the least for its closest repeat, that of their fusion, and the
# least that is worth a chain.
REPEAT_WEIGHT, FUSED_WEIGHT, LEAST_WEIGHT = 0.4, 0.5, 0.15
LARGEST_POOL = 6
# Attempts that agree this much have found the same matching, at least in part.
ALIKE = 0.3
# Attempts on unrelated networks do not fall short of each other by this much.
OUTCLASSED = 0.2


@dataclass(frozen=True)
class Attempt:
    partner: Array
    evidence: Evidence
    near: Start  # where its last chain started
    abandoned: bool = False  # it was given up as hopeless

    def shortfall(self, best: Attempt) -> float:
        """How much less it explains than the best: in edges, as a share of those that the best loses."""
        seen = best.evidence.seen
        kept = max(seen.conserved.sum(), 1)
        lost = seen.offered_a.sum() + seen.offered_b.sum() - 2 * seen.conserved.sum() + 0.02 * kept + 10
        return float(
            (best.evidence.surplus - self.evidence.surplus) / (best.evidence.conserved + 1) * kept / lost
        )

    def agreement(self, best: Attempt) -> float:
        """The share of the best's evidence that lies in pairs which this one has too."""
        strength = np.sqrt(best.evidence.support + np.maximum(best.evidence.hinted, 0))
        return float(strength[self.partner == best.partner].sum() / (strength.sum() + 1e-9))


@dataclass(frozen=True)
class Pool:
    """The attempts that explain the graphs about as well as the best, which is first."""

    attempts: list[Attempt]
    weights: Array
    reproduced: float  # the most that any other attempt agrees with the best; 1 if none was needed

    @classmethod
    def of(cls, attempts: list[Attempt], trust_likelihood: bool) -> Pool:
        best = attempts[0]
        shortfalls = np.array([attempt.shortfall(best) for attempt in attempts])
        agreements = np.array([attempt.agreement(best) for attempt in attempts])
        weights = np.exp(-shortfalls / SHORTFALL_SCALE)
        if len(attempts) > 1 and agreements[1:].max() > ALIKE:
            # Where the closest repeat differs, the best is in doubt however much better it is.
            repeat = 1 + np.flatnonzero(agreements[1:] > ALIKE)[0]
            weights[repeat] = max(weights[repeat], REPEAT_WEIGHT)
        kept = np.flatnonzero(weights > LEAST_WEIGHT)[:LARGEST_POOL]
        reproduced = 1.0 if trust_likelihood or shortfalls[1] > OUTCLASSED else agreements[1:].max()
        return cls([attempts[k] for k in kept], weights[kept], reproduced)

    def led_by(self, fused: Attempt) -> Pool:
        """With a matching that was made from these. Where they differ, it stays in doubt."""
        if fused.evidence.surplus <= self.attempts[0].evidence.surplus:
            return self
        return Pool([fused, *self.attempts], np.append(FUSED_WEIGHT, self.weights), self.reproduced)
