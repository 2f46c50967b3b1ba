"""How often each pair occurs among the matchings that explain the graphs about equally well."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphmatch.evidence.noise import Agreement, agreement
from graphmatch.evidence.posterior import Posterior
from graphmatch.evidence.problem import Problem
from graphmatch.evidence.sampler import Chain
from graphmatch.evidence.settled import movable
from graphmatch.graph import Array, Sparse
from graphmatch.runtime import each, progress

# Sweeps of all chains together, and the fewest that one chain makes.
SWEEPS = 48
FEWEST_SWEEPS = 6
# Sweeps are cut back once they would make more visits than this.
MOST_VISITS = 1_200_000


@dataclass(frozen=True)
class Start:
    """A matching, with what a chain needs to start from it."""

    partner: Array
    seen: Agreement
    posterior: Posterior
    movers: Array

    @classmethod
    def at(cls, problem: Problem, partner: Array) -> Start:
        seen = agreement(problem.channels, partner)
        return cls(partner, seen, Posterior.fit(problem, partner, seen), movable(problem, partner, seen))

    def chain(self, problem: Problem, rng: np.random.Generator) -> Chain:
        return Chain(problem, self.posterior, self.partner, self.movers, rng)


def sample_frequencies(problem: Problem, starts: list[Start], weights: Array, effort: int, rng: np.random.Generator) -> Sparse:
    """n_a x n_b. A chain seldom leaves the basin that it starts in, so the starts are weighted from outside."""
    if len(starts) == 1:
        starts, weights = starts * 2, np.full(2, 0.5)
    affordable = MOST_VISITS // max(len(starts[0].movers), 1)
    sweeps = max(FEWEST_SWEEPS, effort * min(SWEEPS, affordable) // len(starts))

    def run(job: tuple[Start, float, np.random.Generator]) -> Sparse:
        chain = job[0].chain(problem, job[2])
        for sweep in range(-(sweeps // 4), sweeps):
            progress("Weighing alternatives", max(sweep, 0) / sweeps)
            if sweep == 0:
                chain.forget()
            chain.sweep()
        return chain.frequencies() * np.float32(job[1])

    first, *rest = each(run, list(zip(starts, weights, rng.spawn(len(starts)), strict=True)))
    return sum(rest, first)
