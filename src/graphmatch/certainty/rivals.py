"""The rival test: search again with the answer's pairs forbidden.

A chain never leaves its basin, and a random graph is the wrong null for a structured one. But if a rival
explains some region about as well as the answer, the answer is not identified there; and if rivals are as
good everywhere and without end, there is no match.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, inverse
from graphmatch.certainty.verdict import lead
from graphmatch.model.channels import Channels, Side
from graphmatch.model.likelihood import DECISIVE
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k
from graphmatch.search.attempt import ALIKE, Attempt, given
from graphmatch.search.fusion import best_subset, differences
from graphmatch.search.portfolio import Search
from graphmatch.search.signatures import make_prior, make_signatures, square_sums

# Searches at most. If each has found a rival as good, about `UNSEEN` more are taken to be there.
ROUNDS, UNSEEN = 4, 10
# Searching goes on while this share of the evidence has had a rival every time.
WORTH_A_ROUND = 0.3
# A rival with this share of the answer's log likelihood ratio may be a mirror image.
NEAR = 0.7
# A region is looked at when the rival comes within this share of the answer there.
WITHIN = 0.25
# Edges are not independent and searches not equally lucky, so a gap of this share means nothing by itself.
MISFIT = 0.04
# Few symmetries are exact, so a rival that fits as well as the answer still has only this weight against it.
RUNNER_UP = 0.8
# `_self_likeness` is about 0.1 or less in random graphs, and from 0.2 up in symmetric ones.
SYMMETRIC = 0.16


@dataclass(frozen=True)
class Rivals:
    forbidden: list[Attempt]  # each round's, as found under its mask
    lifted: list[Attempt]  # those that came near, polished without it
    nearest: list[Attempt]  # each round's lifted one, unless that fell back into the answer


def find_rivals(search: Search) -> Rivals:
    """By the solvers that did best on the answer."""
    best, problem, found = search.attempts[0], search.problem, Rivals([], [], [])
    solvers = [attempt.solver for attempt in search.attempts if attempt.solver][: 1 + search.cheap]
    if best.abandoned or _plainly_alone(search):
        return found
    masked, strength = problem.without(best.partner), best.evidence.strength
    unsettled = np.ones(len(strength))
    for turn in range(ROUNDS):
        tried = search.attempt(masked, solvers, like=best)
        rival = max(tried, key=lambda attempt: attempt.evidence.strength.sum())
        found.forbidden.append(rival)
        if rival.abandoned:
            break
        masked = masked.without(rival.partner)
        # A mirror image shares its midline with the answer, and does not show its worth without it.
        if rival.beliefs is None and rival.evidence.log_ratio > NEAR * best.evidence.log_ratio:
            found.lifted.extend(search.attempt(problem, [given(rival.partner)]))
            rival = found.lifted[-1] if found.lifted[-1].agreement(best) < 1 - ALIKE else rival
        found.nearest.append(rival)
        unsettled = np.minimum(unsettled, comparable(problem, best, rival))
        beaten = lead(best.evidence, found.forbidden[-1].evidence) > 1
        if unsettled @ strength <= WORTH_A_ROUND * strength.sum() and (beaten or turn or not search.cheap):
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
        gap = (answer.evidence.hinted - rival.evidence.hinted)[inside].sum()  # all rows are one region
        weights[inside] = _weight(gap / (answer.evidence.strength[inside].sum() + 1e-9), 0.0)
    elif len(inside) and len(problem.channels.a.idx):
        second = answer.partner.copy()
        second[inside] = rival.partner[inside]
        gains, bonds, held = differences(answer.near.posterior, answer.partner, second)
        bonds = bonds.maximum(0)
        chosen = inside[best_subset((gains + WITHIN * held)[inside], bonds[inside][:, inside])]
        within, held = bonds[chosen][:, chosen], held[chosen]
        region, inner = connected_components(within, directed=False)[1], within.sum(1)
        # Vertices that can change partners one at a time, as in a clique, are the chain's to doubt.
        strength = np.bincount(region, held) + 1e-9
        rigid = np.clip(2 * np.bincount(region, inner) / strength - 1.4, 0, 1)
        gap = np.bincount(region, bonds[chosen].sum(1) - inner - gains[chosen]) / strength
        # Under a symmetry, the two differ by which edges the noise happened to take.
        seen = answer.evidence.seen
        edges = np.bincount(region, seen.kept(problem.channels.a)[chosen]) / 2 + 0.5
        weights[chosen] = (rigid * _weight(gap, 2 * (1 - min(seen.survival)) / edges))[region]
        # Whoever it takes a partner from must have as good a place to go.
        owner = inverse(answer.partner, problem.shape[1])[rival.partner]
        weights = np.minimum(weights, np.append(weights, 1)[owner])
    return weights


def _weight(gap: Array, variance: Array | float) -> Array:
    """For a rival that falls short by this share."""
    return np.asarray(np.exp(-(np.maximum(gap, 0) ** 2) / (2 * (variance + MISFIT**2))))


def doubts(problem: Problem, answer: Attempt, others: list[Attempt]) -> tuple[Sparse, Array]:
    """The weight of each rival pair against 1 for the answer's, and per vertex that of rivals never seen."""
    weights = sp.csr_array(problem.shape, dtype=np.float32)
    for other in others:
        found = comparable(problem, answer, other)
        rows = np.flatnonzero(found > 0.02)
        weights = weights.maximum(sp.csr_array((found[rows], (rows, other.partner[rows])), problem.shape))
    endless = np.diff(weights.indptr) >= ROUNDS
    return RUNNER_UP * weights, UNSEEN * endless * (
        weights.sum(1) / np.maximum(np.diff(weights.indptr), 1)
    ) ** 2
