"""How often each pair occurs among the matchings that explain the graphs about equally well."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.model.noise import Agreement, agreement
from graphmatch.model.posterior import Posterior
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each, progress
from graphmatch.search.chain import Chain
from graphmatch.search.movable import movable

# Sweeps of one chain. They are cut back once all chains together would make more than `MOST_VISITS`.
SWEEPS, FEWEST_SWEEPS = 16, 6
MOST_VISITS = 300_000
# Rates are not measured again when a smaller share of the pairs has changed.
SMALL_CHANGE = 0.01
SMALL_GROWTH = 1.2
# With fewer vertices to move, one chain is done before a second thread has started.
WORTH_TWO_CHAINS = 200


@dataclass(frozen=True)
class Start:
    """A matching, with what a chain needs to start from it."""

    partner: Array
    posterior: Posterior
    movers: Array

    @classmethod
    def at(cls, problem: Problem, partner: Array, seen: Agreement | None = None) -> Start:
        seen = seen or agreement(problem.channels, partner)
        return cls(partner, Posterior.fit(problem, partner, seen), movable(problem, partner, seen))

    def moved_to(self, problem: Problem, partner: Array, seen: Agreement) -> Start:
        """The same for a matching that a chain from here has reached."""
        if np.mean(partner != self.partner) < SMALL_CHANGE:
            return replace(self, partner=partner)
        # Rates measured at an optimum would count its lucky edges, so the old ones stay if they can.
        if np.count_nonzero(partner >= 0) < SMALL_GROWTH * np.count_nonzero(self.partner >= 0):
            return Start(partner, self.posterior, movable(problem, partner, seen))
        return Start.at(problem, partner, seen)

    def chain(self, problem: Problem, rng: np.random.Generator) -> Chain:
        return Chain(problem, self.posterior, self.partner, self.movers, rng)


def sample_frequencies(
    problem: Problem, starts: list[Start], effort: int, rng: np.random.Generator
) -> list[Sparse]:
    """An n_a x n_b matrix for each start, since a chain seldom leaves the basin that it starts in."""
    if len(starts) == 1 and len(starts[0].movers) > WORTH_TWO_CHAINS:
        return [mixture(sample_frequencies(problem, starts * 2, effort, rng), np.ones(2))]
    affordable = MOST_VISITS // max(len(starts[0].movers), 1)
    sweeps = max(
        FEWEST_SWEEPS, effort * min(max(SWEEPS, 2 * SWEEPS // len(starts)), affordable // len(starts))
    )

    def run(job: tuple[Start, np.random.Generator]) -> Sparse:
        chain = job[0].chain(problem, job[1])
        for sweep in range(-(sweeps // 4), sweeps):
            progress("Weighing alternatives", max(sweep, 0) / sweeps)
            if sweep == 0:
                chain.forget()
            chain.sweep()
            if sweep >= 0 and chain.walk.resting.all():  # nothing is in doubt
                break
        return chain.frequencies()

    return each(run, list(zip(starts, rng.spawn(len(starts)), strict=True)))


def mixture(frequencies: list[Sparse], weights: Array) -> Sparse:
    first, *rest = (
        part * np.float32(weight) for part, weight in zip(frequencies, weights / weights.sum(), strict=True)
    )
    return sum(rest, first)
