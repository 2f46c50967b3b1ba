"""From a partial matching to a local optimum, and from sampled frequencies to the answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.assignment import greedy_pairs, unmatched
from graphmatch.certainty.confidence import at_pairs
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import progress
from graphmatch.search.chain import GREEDY
from graphmatch.search.completion import pair_leftovers, pair_lookalikes
from graphmatch.search.marginals import Start
from graphmatch.search.prior import Prior

# Where frequencies differ by less, the pair of the best matching wins, so that ties conserve edges.
CONSISTENCY = 0.08
# Below this frequency a vertex is placed by its neighbours instead.
LEAST_FREQUENCY = 0.03
# A vertex that is less likely than this to be in both graphs is left without a partner.
ABSENT = 0.4
# Rounds of sweeps, by sharpness. Beliefs about a random graph need only their gaps filled.
Rounds = tuple[tuple[float, ...], ...]
QUENCH: Rounds = ((GREEDY,),)
ANNEAL: Rounds = ((2.0, 2.0), (1.0, 1.0, 1.0), (1.0, 1.5, 2.0, GREEDY))


def polish(
    problem: Problem, partner: Array, prior: Callable[[], Prior], rounds: Rounds, rng: np.random.Generator
) -> tuple[Array, Start]:
    """Anneal. Each round measures the rates again, and sweeps once at each of its sharpnesses."""
    for number, sharpnesses in enumerate(rounds):
        progress("Polishing", number / len(rounds))
        start = Start.at(problem, partner)
        if number or len(rounds) == 1:
            partner = pair_leftovers(problem, prior, partner)
        chain = replace(start, partner=partner).chain(problem, rng)
        for sharpness in sharpnesses:
            chain.sweep(sharpness)
        partner = chain.partner
    return partner, start


def decide(problem: Problem, best: Start, frequencies: Sparse, rng: np.random.Generator) -> Array:
    """The matching with the most right pairs to expect."""
    rows, columns = entry_rows(frequencies), frequencies.indices
    scores = frequencies.data + np.float32(CONSISTENCY) * (columns == best.partner[rows])
    kept = scores > LEAST_FREQUENCY
    partner = greedy_pairs(rows[kept], columns[kept], scores[kept], *problem.shape)
    unsure = np.flatnonzero(at_pairs(frequencies, partner) < LEAST_FREQUENCY).astype(np.int32)
    chain = replace(best, partner=partner, movers=unsure).chain(problem, rng)
    chain.sweep(GREEDY)
    return pair_lookalikes(problem, chain.partner)


def settle_loose(problem: Problem, best: Start, partner: Array, chances: Array, everyone: bool) -> Array:
    """Unpair the vertices that probably have no counterpart, and guess for the rest, or for `everyone`.

    `chances` is, per vertex of a, how often it had any partner.
    """
    posterior, (a, b) = best.posterior, (problem.channels.a, problem.channels.b)
    present_a = chances + (1 - chances) * posterior.present_a
    partner = partner.copy() if everyone else np.where(present_a < ABSENT, -1, partner)
    rows, columns = unmatched(partner, b.n)
    rows = rows[np.argsort(-present_a[rows], kind="stable")]
    columns = columns[np.argsort(-posterior.present_b[columns], kind="stable")]
    count = min(len(rows) if everyone else np.count_nonzero(present_a[rows] >= ABSENT), len(columns))
    rows, columns = rows[:count], columns[:count]
    partner[rows[np.argsort(a.degree[rows], kind="stable")]] = columns[
        np.argsort(b.degree[columns], kind="stable")
    ]
    return partner
