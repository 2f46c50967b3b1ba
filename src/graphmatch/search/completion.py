"""Pair the vertices that spreading never reached, such as small components, by their signatures."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.assignment import greedy_pairs, unmatched
from graphmatch.model.channels import Side
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import in_blocks
from graphmatch.search.colours import mixed
from graphmatch.search.prior import Prior

# The most vertices of each graph that are compared, all against all.
MOST_LEFTOVERS = 8000
# Each names this many partners, so that members of a clique need not share one.
CHOICES = 24


def pair_leftovers(problem: Problem, signatures: Callable[[], Prior], partner: Array) -> Array:
    """`partner` with guesses added. The sampler keeps those that turn out to support each other."""
    if np.all(partner >= 0):
        return partner
    partner = pair_lookalikes(problem, partner)
    rows, columns = map(
        _with_loose_neighbours, (problem.channels.a, problem.channels.b), unmatched(partner, problem.shape[1])
    )
    if len(rows) == 0 or len(columns) == 0:
        return partner
    prior = signatures()
    left, right = prior.left[rows] * prior.gain, prior.right[columns].T
    choices = min(CHOICES, len(columns))

    def best(start: int, stop: int) -> tuple[Array, Array]:
        scores = left[start:stop] @ right + prior.own_b[columns]
        chosen = np.argpartition(scores, -choices, axis=1)[:, -choices:]
        return chosen, np.take_along_axis(scores, chosen, 1) + prior.own_a[rows[start:stop], None]

    chosen, scores = (
        np.concatenate(part).ravel() for part in zip(*in_blocks(best, len(rows), 128), strict=True)
    )
    guessed = greedy_pairs(np.repeat(rows, choices), columns[chosen], scores, *problem.shape)
    return np.maximum(partner, guessed)


def pair_lookalikes(problem: Problem, partner: Array) -> Array:
    """Pair loose vertices whose matched neighbours are the same: a hub has too many for votes to find."""
    sides, (n_a, n_b) = (problem.channels.a, problem.channels.b), problem.shape
    loose = unmatched(partner, n_b)
    if not (sides[0].uneven and len(loose[0]) and len(loose[1])):
        return partner
    names = np.where(partner >= 0, mixed(np.arange(n_a)), 0)
    keys = []
    for side, vertices, seen in zip(
        sides, loose, (names, np.append(names, np.uint64(0))[inverse(partner, n_b)]), strict=True
    ):
        around = side.matrix(np.ones(len(side.idx), bool))[vertices] @ seen
        order = np.lexsort((side.degree[vertices], around))
        order = order[around[order] > 0]
        rank = np.arange(len(order)) - np.searchsorted(around[order], around[order])
        keys.append((mixed(around[order], rank), vertices[order]))
    _, in_a, in_b = np.intersect1d(keys[0][0], keys[1][0], return_indices=True)
    partner = partner.copy()
    partner[keys[0][1][in_a]] = keys[1][1][in_b]
    return partner


def _with_loose_neighbours(side: Side, loose: Array) -> Array:
    """The loose vertices most of whose neighbours are loose too, those with the most first."""
    is_loose = np.zeros(side.n, bool)
    is_loose[loose] = True
    company = side.matrix()[loose] @ is_loose.astype(np.float32)
    stranded = 2 * company > side.degree[loose]
    return np.take(loose[stranded], np.argsort(-company[stranded], kind="stable")[:MOST_LEFTOVERS])
