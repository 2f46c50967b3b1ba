"""How one attempt propagates beliefs. Both forms of the engine follow the same schedules."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphmatch.evidence.affinity import Affinity
from graphmatch.evidence.noise import FIRST_SURVIVAL, Noise, agreement
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array
from graphmatch.hints import inverse


@dataclass(frozen=True)
class Schedule:
    survival: float = FIRST_SURVIVAL  # assumed until it is measured
    beta: tuple[float, float] = (1.1, 1.1)  # the weight of the neighbours' evidence, first and last
    cavity: float = 1.0  # how much of a pair's own echo is taken out
    prior: float = 1.0  # the weight of degrees and signatures
    overlap: float = 0.95  # the assumed share of the smaller graph that is in both
    sweeps: int = 60
    measure_from: float = 0.5  # the share of firm beliefs at which the noise is measured
    jitter: float = 0.0  # noise in the prior, which makes a restart differ
    half: int | None = None  # halves 2k and 2k + 1 of the anchors have none in common
    walks: bool = False  # whether signatures count short cycles

    def beta_at(self, sweep: int) -> float:
        first, last = self.beta
        return float(first * (last / first) ** min(sweep / (self.sweeps - 1), 1))


# Nearly exact where neighbourhoods are trees.
SHARP = Schedule()
# In clustered graphs neighbours repeat each other, so beliefs must firm up slowly.
COOL = Schedule(survival=0.6, beta=(0.2, 1.0), cavity=0.0, prior=0.25, sweeps=36, measure_from=0.1, walks=True)


def firm_pairs(best: Array, belief: Array, n_b: int, least: float = 0.5) -> Array:
    """The one-to-one part of the best guesses whose belief is above `least`."""
    return inverse(inverse(np.where(belief > least, best, -1), n_b), len(best))


def with_seeds(partner: Array, seeds: Array) -> Array:
    return np.where(seeds >= 0, seeds, np.where(np.isin(partner, seeds), -1, partner)).astype(np.int32)


def measure(problem: Problem, partner: Array) -> tuple[Noise, Affinity]:
    noise = Noise.measured(problem.channels, agreement(problem.channels, partner))
    return noise, problem.sources.weigh(partner)
