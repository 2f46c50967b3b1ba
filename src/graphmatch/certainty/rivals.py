"""The rival test: search again with the answer's pairs forbidden.

A chain never leaves its basin, and a random graph is the wrong null for a structured one. But if a rival
explains some region about as well as the answer, the answer is not identified there; and if rivals are as
good everywhere and without end, there is no match.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.model.channels import Channels, Side
from graphmatch.model.likelihood import DECISIVE
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k
from graphmatch.search.attempt import ALIKE, Attempt
from graphmatch.search.fusion import best_subset, differences
from graphmatch.search.portfolio import Search
from graphmatch.search.signatures import make_prior, make_signatures, square_sums

# Searches at most. If each has found a rival as good, about `UNSEEN` more are taken to be there.
ROUNDS, UNSEEN = 4, 10
# Searching goes on while this share of the evidence has had a rival every time.
WORTH_A_ROUND = 0.3
# A region is looked at when the rival comes within this share of the answer there.
WITHIN = 0.25
# Edges are not independent and searches not equally lucky, so a gap of this share means nothing by itself.
MISFIT = 0.04
# `_self_likeness` is about 0.1 or less in random graphs, and from 0.2 up in symmetric ones.
SYMMETRIC = 0.16


@dataclass(frozen=True)
class Rivals:
    forbidden: list[Attempt]  # each round's, as found under its mask
    free: list[Attempt]  # the same, polished without it if they came near


def find_rivals(search: Search) -> Rivals:
    """By the solvers that did best on the answer."""
    best, problem, found = search.attempts[0], search.problem, Rivals([], [])
    solvers = [attempt.solver for attempt in search.attempts if attempt.solver][: 1 + search.cheap]
    if best.abandoned or _plainly_alone(search):
        return found
    masked, strength = problem.without(best.partner), best.evidence.strength
    unsettled = np.ones(len(strength))
    for _ in range(ROUNDS):
        tried = search.attempt(masked, solvers, like=best)
        rival = max(tried, key=lambda attempt: attempt.evidence.strength.sum())
        found.forbidden.append(rival)
        if rival.abandoned:
            break
        masked = masked.without(rival.partner)
        # A mirror image shares its midline with the answer, and does not show its worth without it.
        if not search.large and rival.evidence.by_edges + rival.evidence.by_sources > 0.6 * (
            best.evidence.by_edges + best.evidence.by_sources
        ):
            [lifted] = search.attempt(problem, [lambda *_: rival.partner])  # noqa: B023 (called at once)
            rival = (
                lifted
                if lifted.agreement(best) < 1 - ALIKE or lifted.evidence.surplus > best.evidence.surplus
                else rival
            )
        found.free.append(rival)
        unsettled = np.minimum(unsettled, comparable(problem, best, rival))
        if unsettled @ strength <= WORTH_A_ROUND * strength.sum():
            break
    return found


def _plainly_alone(search: Search) -> bool:
    """On a random pair the surplus bounds chance, and only a symmetry could give a rival.

    Together the two graphs nearly restore the network, in which a symmetry is plain to see.
    """
    best, problem = search.attempts[0], search.problem
    if not problem.like_random or best.evidence.surplus < DECISIVE:
        return False
    return (
        len(problem.channels.a.idx) == 0 or _self_likeness(problem.channels.union(best.partner)) < SYMMETRIC
    )


def _self_likeness(side: Side) -> float:
    """Of the edges among unusual vertices: the share, beyond chance, that their closest look-alikes have too."""
    prior = make_prior(make_signatures(Channels(side, side), 5, False), 0.95)
    ranked = np.argsort(-square_sums(prior.left, prior.gain))
    rows, pool = np.sort(ranked[: min(side.n // 4 + 16, 1000)]), ranked[: min(side.n // 2 + 16, 4000)]
    best = pool[top_k(*prior.thin(rows, pool), 2)[0]]
    image = np.where(best[:, 0] == rows, best[:, 1], best[:, 0])
    edges = side.matrix(np.ones(len(side.idx), bool))
    ends = edges[rows][:, rows].tocoo()
    if ends.nnz == 0:
        return 0.0
    i, k = image[ends.row], image[ends.col]
    by_chance = np.minimum(side.degree[i].astype(float) * side.degree[k] / len(side.idx), 1).sum()
    return float((np.sum(edges[i, k] & (i != rows[ends.col])) - by_chance) / (ends.nnz - by_chance + 1))


def comparable(problem: Problem, answer: Attempt, rival: Attempt) -> Array:
    """Per vertex of a, from 0 to 1: how nearly as good as the answer the rival is in a region around it."""
    from scipy.sparse.csgraph import connected_components

    inside = np.flatnonzero((answer.partner != rival.partner) & (rival.partner >= 0) & (answer.partner >= 0))
    weights = np.zeros(len(answer.partner))
    if len(inside) and problem.sources.matrices and rival.agreement(answer) < ALIKE:
        gaps = (answer.evidence.hinted - rival.evidence.hinted)[inside]  # all rows touch: they are one region
        weights[inside] = _weights(np.zeros(len(inside), int), gaps, answer.evidence.strength[inside])
    elif len(inside) and len(problem.channels.a.idx):
        second = answer.partner.copy()
        second[inside] = rival.partner[inside]
        gains, bonds, held = differences(answer.near.posterior, answer.partner, second)
        bonds = bonds.maximum(0)
        chosen = inside[best_subset((gains + WITHIN * held)[inside], bonds[inside][:, inside])]
        within, held = bonds[chosen][:, chosen], held[chosen]
        region, inner = connected_components(within, directed=False)[1], within.sum(1)
        # Vertices that can change partners one at a time, as in a clique, are the chain's to doubt.
        rigid = np.clip(np.bincount(region, inner) / (np.bincount(region, held) + 1e-9) * 2 - 1, 0, 1)
        weights[chosen] = (rigid * _weights(region, bonds[chosen].sum(1) - inner - gains[chosen], held))[
            region
        ]
    return weights


def _weights(region: Array, gaps: Array, strengths: Array) -> Array:
    """Per region: how little its gap stands out from the spread of its vertices' own."""
    size, gap, squares, strength = (np.bincount(region, x) for x in (None, gaps, gaps**2, strengths))
    variance = 2 * np.maximum(squares - gap**2 / size, 0) + (MISFIT * strength) ** 2  # an edge has two ends
    return np.asarray(np.exp(-(np.maximum(gap, 0) ** 2) / (2 * variance + 1e-9)))


def doubts(problem: Problem, answer: Attempt, others: list[Attempt]) -> tuple[Sparse, Array]:
    """The weight of each rival pair against 1 for the answer's, and per vertex that of rivals never seen."""
    weights = sp.csr_array(problem.shape, dtype=np.float32)
    for other in others:
        found = comparable(problem, answer, other)
        rows = np.flatnonzero(found > 0.02)
        weights = weights.maximum(sp.csr_array((found[rows], (rows, other.partner[rows])), problem.shape))
    return weights, UNSEEN * np.clip(weights.sum(1) - ROUNDS + 2, 0, 2) ** 2 / 4
