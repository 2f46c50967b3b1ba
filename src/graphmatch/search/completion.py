"""Guesses for the vertices that a solver left loose."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.assignment import exact, greedy_pairs, unmatched
from graphmatch.model.affinity import Affinity, hinted_pairs
from graphmatch.model.channels import Side
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k
from graphmatch.search.colours import mixed
from graphmatch.search.signatures import Prior

# The most vertices of each graph whose signatures are compared, all against all.
MOST_LEFTOVERS = 8000
# Each names this many partners, so that members of a clique need not share one.
CHOICES = 24
# Up to this many pairs, an assignment is exact.
EXACT_PAIRS = 3e5


def pair_by_sources(problem: Problem, affinity: Affinity, partner: Array, rows: Array) -> Array:
    """`partner` with the loose `rows` assigned to free vertices by everything but the edges."""
    columns, partner = unmatched(partner, problem.shape[1])[1], partner.copy()
    if len(rows) * len(columns) <= EXACT_PAIRS:
        partner[rows] = np.append(columns, -1)[exact(hinted_pairs(affinity, rows, columns[None]))]
        return problem.sources.mask.kept(partner)
    choices = problem.suggested(affinity)[rows]
    ratios = hinted_pairs(affinity, rows, choices)
    row, place = np.nonzero(np.isin(choices, columns))
    return np.maximum(
        partner, greedy_pairs(rows[row], choices[row, place], ratios[row, place], *problem.shape)
    )


def pair_by_signatures(problem: Problem, signatures: Callable[[], Prior], partner: Array) -> Array:
    """`partner` with guesses for parts that it never reached. A chain keeps those that support each other."""
    sides = problem.channels.a, problem.channels.b
    rows, columns = map(_with_loose_neighbours, sides, unmatched(partner, problem.shape[1]))
    if len(rows) == 0 or len(columns) == 0:
        return partner
    chosen, scores = top_k(*signatures().thin(rows, columns), choices := min(CHOICES, len(columns)))
    guessed = greedy_pairs(np.repeat(rows, choices), columns[chosen.ravel()], scores.ravel(), *problem.shape)
    return np.maximum(partner, problem.sources.mask.kept(guessed))


def pair_twins(problem: Problem, partner: Array) -> Array:
    """Pair loose vertices whose matched neighbours are the same, by count: a hub has too many for votes.

    Among such twins, edges of one type and rank go together.
    """
    sides, (n_a, n_b) = (problem.channels.a, problem.channels.b), problem.shape
    loose = unmatched(partner, n_b)
    if not (len(loose[0]) and len(loose[1])):
        return partner
    names, keys = np.where(partner >= 0, mixed(np.arange(n_a)), 0), []
    for side, vertices, seen in zip(
        sides, loose, (names, np.append(names, np.uint64(0))[inverse(partner, n_b)]), strict=True
    ):
        around = side.matrix(np.ones(len(side.idx), bool))[vertices] @ seen
        places = side.matrix(side.place["rank"] * 1.0)[vertices].sum(1) if len(side.place) else around
        order = np.lexsort((places, side.degree[vertices], around))
        order = order[around[order] > 0]
        rank = np.arange(len(order)) - np.searchsorted(around[order], around[order])
        keys.append((mixed(around[order], rank), vertices[order]))
    _, in_a, in_b = np.intersect1d(keys[0][0], keys[1][0], return_indices=True)
    partner = partner.copy()
    partner[keys[0][1][in_a]] = keys[1][1][in_b]
    return problem.sources.mask.kept(partner)


def _with_loose_neighbours(side: Side, loose: Array) -> Array:
    """The loose vertices most of whose neighbours are loose too, those with the most first."""
    if len(loose) == 0:
        return loose
    is_loose = np.zeros(side.n, bool)
    is_loose[loose] = True
    company = side.matrix()[loose] @ is_loose.astype(np.float32)
    stranded = 2 * company > side.degree[loose]
    return np.take(loose[stranded], np.argsort(-company[stranded], kind="stable")[:MOST_LEFTOVERS])
