"""How one attempt propagates beliefs. Both forms of the engine follow a `Schedule`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array, Sparse, entry_rows, inverse
from graphmatch.assignment import greedy_pairs
from graphmatch.hints import with_seeds
from graphmatch.model.affinity import Affinity
from graphmatch.model.noise import Noise, agreement
from graphmatch.model.problem import Problem


@dataclass(frozen=True)
class Schedule:
    survival: float = 0.7  # assumed until it is measured; solves pairs from 0.7 to 1
    beta: tuple[float, float] = (1.0, 1.0)  # the weight of the neighbours' evidence, first and last
    sweeps: int = 40  # over which beta rises; the all-pairs form makes no more
    cavity: float = 1.0  # how much of a pair's own echo is taken out
    prior: float = 1.0  # the weight of degrees and signatures
    measure_from: float = 0.5  # the share of firm beliefs from which the noise is measured
    overlap: float = 0.95  # all pairs: the share of the smaller graph that is assumed to be in both
    damping: float = 0.2  # all pairs: the share of a belief that is kept, without which beliefs swing
    jitter: float = 0.0  # all pairs: noise in the prior, which makes a restart differ
    half: int | None = None  # few candidates: halves 2k and 2k + 1 of the anchors have none in common
    patience: int = 5  # few candidates: sweeps for which guesses are held, and growth is waited for
    early_growth: float = 0.0  # few candidates: the least gain in that time, while few pairs are sure

    def beta_at(self, sweep: int) -> float:
        first, last = self.beta
        return float(first * (last / first) ** min(sweep / (self.sweeps - 1), 1))


# Where neighbourhoods are trees, the plain rules are nearly exact.
SPREAD = Schedule(measure_from=np.inf)
# With so low a survival chance pairs creep up for ever, whereas true ones multiply.
PERSIST = replace(SPREAD, survival=0.62, prior=1.3, patience=12, early_growth=0.5)
SHARP = Schedule(beta=(1.1, 1.1))
# Near the limit of noise each of these solves pairs that the others do not.
RESTARTS = (
    Schedule(survival=0.6, beta=(1.05, 1.05)),
    Schedule(survival=0.65, beta=(1.3, 1.3), cavity=0.9),
    Schedule(survival=0.65, beta=(0.9, 0.9), cavity=0.7),
    Schedule(survival=0.6, beta=(1.15, 1.15), prior=1.3),
)
# In clustered graphs neighbours repeat each other, so they count for less and beliefs firm up slowly.
CREEP = Schedule(survival=0.8, beta=(0.6, 0.6), measure_from=0.02)
CRAWL = replace(CREEP, beta=(0.35, 0.8), sweeps=16)
COOL = Schedule(survival=0.6, beta=(0.2, 1.0), sweeps=32, cavity=0.0, prior=0.25, measure_from=0.1)
# From seeds and hints alone, on the footing that most vertices have no partner.
SPARING = Schedule(
    survival=0.55,
    beta=(0.95, 0.95),
    sweeps=24,
    cavity=0.2,
    prior=0.0,
    overlap=0.2,
    damping=0.5,
    measure_from=1,
)

# The noise is measured once in this many sweeps.
MEASURE_EVERY = 4
# Rounding leaves weaker pairs to the chain.
LEAST_BELIEF = 0.05


def rounded(beliefs: Sparse, seeds: Array, least: float = LEAST_BELIEF) -> Array:
    """The likeliest pairs first, down to a belief of `least`."""
    kept = beliefs.data > least
    rows, columns = entry_rows(beliefs)[kept], beliefs.indices[kept]
    return with_seeds(greedy_pairs(rows, columns, beliefs.data[kept], *beliefs.shape), seeds)


def firm_pairs(best: Array, belief: Array, n_b: int, least: float = 0.5) -> Array:
    """The one-to-one part of the best guesses whose belief is above `least`."""
    return inverse(inverse(np.where(belief > least, best, -1), n_b), len(best))


def measure(problem: Problem, partner: Array) -> tuple[Noise, Affinity]:
    return Noise.measured(problem.channels, agreement(problem.channels, partner)), problem.sources.fit(
        partner
    )
