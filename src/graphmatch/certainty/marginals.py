"""How often each pair occurs among the matchings that explain the graphs about equally well."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.native.runtime import each, progress
from graphmatch.search.annealing import Start

# Sweeps of one chain. They are cut back once all chains together would make more than `MOST_VISITS`.
SWEEPS, FEWEST_SWEEPS = 16, 6
MOST_VISITS = 300_000
# With fewer vertices to move, one chain is done before a second thread has started.
WORTH_TWO_CHAINS = 200


def sample_marginals(starts: list[Start], effort: int, rng: np.random.Generator) -> list[Sparse]:
    """An n_a x n_b matrix for each start, since a chain seldom leaves the basin that it starts in."""
    if len(starts) == 1 and len(starts[0].movers) > WORTH_TWO_CHAINS:
        return [mixture(sample_marginals(starts * 2, effort, rng), np.ones(2))]
    affordable = MOST_VISITS // max(len(starts[0].movers), 1)
    sweeps = max(
        FEWEST_SWEEPS, effort * min(max(SWEEPS, 2 * SWEEPS // len(starts)), affordable // len(starts))
    )

    def run(job: tuple[Start, np.random.Generator]) -> Sparse:
        chain = job[0].chain(job[1])
        for sweep in range(-(sweeps // 4), sweeps):
            progress("Weighing alternatives", max(sweep, 0) / sweeps)
            if sweep == 0:
                chain.forget()
            chain.sweep()
            if sweep >= 0 and chain.walk.resting.all():  # nothing is in doubt
                break
        return chain.frequencies()

    return each(run, list(zip(starts, rng.spawn(len(starts)), strict=True)))


def mixture(marginals: list[Sparse], weights: Array) -> Sparse:
    first, *rest = (
        part * np.float32(weight) for part, weight in zip(marginals, weights / weights.sum(), strict=True)
    )
    return sum(rest, first)
