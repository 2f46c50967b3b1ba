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
from graphmatch.certainty.self_likeness import may_be_symmetric
from graphmatch.certainty.verdict import lead
from graphmatch.model.likelihood import DECISIVE
from graphmatch.model.problem import Problem
from graphmatch.search.annealing import ANNEAL
from graphmatch.search.attempt import ALIKE, Attempt, given
from graphmatch.search.fusion import best_subset, differences
from graphmatch.search.portfolio import Search

# Searches at most. If each has found a rival as good, about `UNSEEN` more are taken to be there.
ROUNDS, UNSEEN = 4, 7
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


@dataclass(frozen=True)
class Rivals:
    forbidden: list[Attempt]  # each round's, as found under its mask
    lifted: list[Attempt]  # those that came near, polished without it
    nearest: list[Attempt]  # each round's lifted one, unless that fell back into the answer


def find_rivals(search: Search) -> Rivals:
    """By the solvers that did best on the answer."""
    best, problem, found = search.attempts[0], search.problem, Rivals([], [], [])
    solvers = [attempt.solver for attempt in search.attempts if attempt.solver][: 1 + search.cheap]
    bounded = problem.like_random and best.evidence.surplus > DECISIVE  # there the surplus bounds chance
    if best.abandoned or (bounded and not may_be_symmetric(problem, best.partner)):
        return found
    masked, strength = problem.without(best.partner), best.evidence.strength
    unsettled = np.ones(len(strength))
    for turn in range(ROUNDS):
        tried = search.attempt(masked, solvers, None if search.cheap else ANNEAL[:1], like=best)
        rival = max(tried, key=lambda attempt: attempt.evidence.strength.sum())
        if (
            not search.cheap
            and rival.beliefs is None
            and 2 * rival.evidence.log_ratio > best.evidence.log_ratio
        ):
            [rival] = search.attempt(masked, [given(rival.partner)], ANNEAL[1:], like=best)  # worth finishing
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
        gains, bonds, held = differences(answer.near.posterior, answer.partner, second, rewiring=False)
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
        # Whoever it takes a partner from needs as good a place to go, which this rival may not have found.
        owner = inverse(answer.partner, problem.shape[1])[rival.partner]
        weights *= (1 + 3 * np.append(weights, 1)[owner]) / 4
    return weights


def _weight(gap: Array, variance: Array | float) -> Array:
    """For a rival that falls short by this share."""
    return np.asarray(np.exp(-(np.maximum(gap, 0) ** 2) / (2 * (variance + MISFIT**2))))


def doubts(problem: Problem, answer: Attempt, others: list[Attempt]) -> tuple[Sparse, Array]:
    """The weight of each rival pair against 1 for the answer's, and per vertex that of rivals never seen."""
    weights = sp.csr_array(problem.shape, dtype=np.float32)
    for other in others:
        near = comparable(problem, answer, other)
        rows = np.flatnonzero(near > 0.02)
        weights = weights.maximum(sp.csr_array((near[rows], (rows, other.partner[rows])), problem.shape))
    found = np.diff(weights.indptr)
    endless = (found >= ROUNDS) * (weights.sum(1) / np.maximum(found, 1))
    # A region whose rivals ran out is likelier to have been unlucky where those of others did not.
    return RUNNER_UP * weights, UNSEEN * np.maximum(
        endless, (found > 0) * endless.sum() / max(np.sum(found > 0), 1)
    )
