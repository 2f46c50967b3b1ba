"""From a partial matching to a local optimum."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.noise import Agreement, agreement
from graphmatch.model.posterior import Posterior
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import progress
from graphmatch.search.chain import GREEDY, Chain
from graphmatch.search.completion import pair_by_signatures, pair_twins
from graphmatch.search.movable import movable
from graphmatch.search.signatures import Prior

# Rounds of sweeps, by sharpness. Beliefs about a random graph need only their gaps filled.
Rounds = tuple[tuple[float, ...], ...]
QUENCH: Rounds = ((GREEDY,),)
ANNEAL: Rounds = ((2.0, 2.0), (1.0, 1.0, 1.0), (1.0, 1.5, 2.0, GREEDY))
# Rates are not measured again when a smaller share of the pairs has changed, or been added.
SMALL_CHANGE, SMALL_GROWTH = 0.01, 0.2


@dataclass(frozen=True)
class Start:
    """A matching, with what a chain needs to start from it."""

    partner: Array
    posterior: Posterior
    movers: Array

    @classmethod
    def at(
        cls,
        problem: Problem,
        partner: Array,
        seen: Agreement | None = None,
        posterior: Posterior | None = None,
    ) -> Start:
        seen = seen or agreement(problem.channels, partner)
        return cls(
            partner, posterior or Posterior.fit(problem, partner, seen), movable(problem, partner, seen)
        )

    def moved_to(self, problem: Problem, partner: Array, seen: Agreement) -> Start:
        """The same for a matching that a chain from here has reached."""
        if np.mean(partner != self.partner) < SMALL_CHANGE:
            return replace(self, partner=partner)
        # Rates measured at an optimum would count its lucky edges, so the old ones stay if they can.
        if np.count_nonzero(partner >= 0) < (1 + SMALL_GROWTH) * np.count_nonzero(self.partner >= 0):
            return Start.at(problem, partner, seen, self.posterior)
        return Start.at(problem, partner, seen)

    def chain(self, rng: np.random.Generator) -> Chain:
        return Chain(self.posterior, self.partner, self.movers, rng)


def polish(
    problem: Problem,
    partner: Array,
    prior: Callable[[], Prior],
    rounds: Rounds,
    rng: np.random.Generator,
    rates: Posterior | None,
) -> tuple[Array, Start]:
    """Anneal. Each round fits the rates, unless they are given, and sweeps once at each sharpness."""
    for number, sharpnesses in enumerate(rounds):
        progress("Polishing", number / len(rounds))
        start = Start.at(problem, partner, posterior=rates)
        if number or len(rounds) == 1:
            partner = pair_twins(problem, partner) if problem.channels.a.uneven else partner
            partner = pair_by_signatures(problem, prior, partner)
        chain = replace(start, partner=partner).chain(rng)
        for sharpness in sharpnesses:
            chain.sweep(sharpness)
        partner = chain.partner
    return partner, start
