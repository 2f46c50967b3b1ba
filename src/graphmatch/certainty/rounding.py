"""From sampled marginals to the matching that is returned."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array, Sparse, at_pairs, entry_rows
from graphmatch.assignment import greedy_pairs, unmatched
from graphmatch.model.problem import Problem
from graphmatch.search.annealing import Start
from graphmatch.search.chain import GREEDY
from graphmatch.search.completion import pair_by_sources, pair_twins

# Where marginals differ by less, the pair of the best matching wins, so that ties conserve edges.
CONSISTENCY = 0.08
# Below this marginal a vertex is placed by its neighbours instead.
LEAST_MARGINAL = 0.03
# A vertex that is less likely than this to be in both graphs is left without a partner.
ABSENT = 0.4


def decide(problem: Problem, best: Start, marginals: Sparse, rng: np.random.Generator) -> Array:
    """The matching with the most right pairs to expect."""
    rows, columns = entry_rows(marginals), marginals.indices
    scores = marginals.data + np.float32(CONSISTENCY) * (columns == best.partner[rows])
    kept = scores > LEAST_MARGINAL
    partner = greedy_pairs(rows[kept], columns[kept], scores[kept], *problem.shape)
    unsure = np.flatnonzero(at_pairs(marginals, partner) < LEAST_MARGINAL).astype(np.int32)
    if len(unsure) == 0:
        return partner
    chain = replace(best, partner=partner, movers=unsure).chain(rng)
    chain.sweep(GREEDY)
    return chain.partner


def complete(problem: Problem, best: Start, partner: Array, present: Array) -> Array:
    """Unpair the vertices that probably have no counterpart, and guess for the rest.

    `present` is, per vertex of a, the chance that it is in both graphs.
    """
    posterior, (a, b), mask = best.posterior, (problem.channels.a, problem.channels.b), problem.sources.mask
    partner = np.where(present < ABSENT, -1, partner)
    if not problem.hinted:
        partner = pair_twins(problem, partner)
    rows = np.flatnonzero((partner < 0) & (present >= ABSENT))
    if len(rows) and problem.sources.any:
        partner = pair_by_sources(problem, posterior.affinity, partner, rows)
    rows, columns = rows[partner[rows] < 0], unmatched(partner, b.n)[1]
    rows = rows[np.argsort(-present[rows], kind="stable")][: len(columns)]
    columns = columns[np.argsort(-posterior.present_b[columns], kind="stable")][: len(rows)]
    by_degree = [
        ends[np.argsort(side.degree[ends], kind="stable")] for side, ends in ((a, rows), (b, columns))
    ]
    partner[by_degree[0]] = by_degree[1]
    return mask.kept(partner)
