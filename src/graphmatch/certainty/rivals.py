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
from graphmatch.search.attempt import Attempt, Solver
from graphmatch.search.fusion import best_subset, differences
from graphmatch.search.portfolio import Search
from graphmatch.search.signatures import make_prior, make_signatures, square_sums

# Searches at most. If each has found a rival as good, about `UNSEEN` more are taken to be there.
ROUNDS, UNSEEN = 4, 10
# Searching goes on while this share of the evidence has had a rival every time.
WORTH_A_ROUND = 0.15
# A region is looked at when the rival comes within this share of the answer there.
WITHIN = 0.2
# Edges are not independent and searches not equally lucky, so a gap of this share means nothing by itself.
MISFIT = 0.04
# `_self_likeness` is about 0.1 or less in random graphs, and from 0.2 up in symmetric ones.
SYMMETRIC = 0.16
# Once the mask is lifted, the vertices that both answers share need only fall into place.
LIFT = ((1.0, 2.0), (2.0, 30.0))


@dataclass(frozen=True)
class Rivals:
    forbidden: list[Attempt]  # each round's, as found under its mask
    lifted: list[Attempt]  # the same, polished without it


def find_rivals(search: Search, again: Solver | None) -> Rivals:
    """`again` is the solver that found the best attempt."""
    best, problem = search.attempts[0], search.problem
    found = Rivals([], [])
    if again is None or best.abandoned or _plainly_alone(search):
        return found
    masked, unsettled = problem.without(best.partner), np.ones(len(best.partner))
    for _ in range(ROUNDS):
        [rival] = search.attempt(masked, [again])
        found.forbidden.append(rival)
        if rival.abandoned or rival.evidence.strength.sum() < 0.1 * best.evidence.strength.sum():
            break
        [lifted] = search.attempt(problem, [lambda *_: rival.partner], LIFT)  # noqa: B023 (called at once)
        found.lifted.append(lifted)
        unsettled = np.minimum(unsettled, comparable(problem, best, lifted))
        if unsettled @ best.evidence.strength <= WORTH_A_ROUND * best.evidence.strength.sum():
            break
        masked = masked.without(rival.partner)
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

    differs = (answer.partner != rival.partner) & (rival.partner >= 0) & (answer.partner >= 0)
    mine, theirs = (found.evidence.support / 2 + found.evidence.hinted for found in (answer, rival))
    moved = answer.partner != rival.partner
    whole = _weights(np.zeros(moved.sum(), int), (mine - theirs)[moved], answer.evidence.strength[moved], 1)
    if len(problem.channels.a.idx) == 0:
        return np.asarray(whole * differs)
    gains, bonds, held = differences(
        answer.near.posterior, answer.partner, np.where(differs, rival.partner, answer.partner)
    )
    bonds = bonds.maximum(0)
    inside = np.flatnonzero(differs)
    bonds_inside = bonds[inside][:, inside]
    chosen = inside[best_subset((gains + WITHIN * held)[inside], bonds_inside)] if len(inside) else inside
    count, region = connected_components(bonds[chosen][:, chosen], directed=False)
    outside = np.ones(len(gains))
    outside[chosen] = 0
    weights = np.zeros(len(gains))
    weights[chosen] = _weights(region, (bonds @ outside - gains)[chosen], held[chosen], count)[region]
    weights[chosen[np.bincount(region)[region] < 3]] = 0  # a chain sees these
    return np.asarray(np.maximum(weights, whole * differs))


def _weights(region: Array, gaps: Array, strengths: Array, count: int) -> Array:
    gap, squares, strength = (np.bincount(region, x, count) for x in (gaps, gaps**2, strengths))
    variance = np.maximum(2 * (squares - gap**2 / np.maximum(np.bincount(region, minlength=count), 1)), 0)
    return np.asarray(np.exp(-(np.maximum(gap, 0) ** 2) / (2 * (variance + (MISFIT * strength) ** 2) + 1e-9)))


def doubts(problem: Problem, answer: Attempt, others: list[Attempt], rounds: int) -> tuple[Sparse, Array]:
    """The weight of each rival pair against 1 for the answer's, and per vertex that of rivals never seen."""
    weights, seen = sp.csr_array(problem.shape, dtype=np.float32), np.zeros(problem.shape[0])
    for other in others:
        found = comparable(problem, answer, other)
        rows = np.flatnonzero(found > 0.02)
        weights = weights.maximum(sp.csr_array((found[rows], (rows, other.partner[rows])), problem.shape))
    # The weakest of as many rivals as there can be rounds says how good the next would be.
    seen = weights.sum(1)
    return weights, UNSEEN * np.clip(seen / ROUNDS, 0, 1) ** 8
