"""Whether a random-like pair could have a rival at all, without searching for one.

Only a symmetry could give one. Together the two graphs nearly restore the network, in which each vertex's
closest look-alike is then its mirror image, and edges between look-alikes are there too.
"""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import Channels, Side
from graphmatch.model.matrices import Part
from graphmatch.model.points import correlated
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k
from graphmatch.search.signatures import make_prior, make_signatures, square_sums

# The share of the edges that look-alikes have too is about 0.1 or less in random graphs, and from 0.2 up in
# symmetric ones.
SYMMETRIC = 0.16
# What is left of the noise in the two graphs together, and how deep a vertex's description goes.
SURVIVAL, DEPTH = 0.95, 5


def may_be_symmetric(problem: Problem, partner: Array) -> bool:
    if matrices := problem.sources.matrices:
        return _of_matrix(matrices.parts[0], partner) > min(SYMMETRIC, len(partner) ** -0.5)
    if len(problem.channels.a.idx) == 0:
        return False
    union = problem.channels.union(partner)
    # Few neighbours look alike by chance, and many do not. In a large graph a false alarm costs too much.
    by_chance = 0.06 + 0.4 * union.n / len(union.idx) + union.n / 20_000
    return _of_graph(union) > min(SYMMETRIC, by_chance)


def _of_graph(side: Side) -> float:
    prior = make_prior(make_signatures(Channels(side, side), DEPTH, False), SURVIVAL)
    unusual, count = square_sums(prior.left, prior.gain), min(side.n // 2 + 16, side.n, 2000)
    pool = np.argpartition(-unusual, count - 1)[:count]
    rows = np.sort(pool[np.argsort(-unusual[pool])[: count // 2]])
    image = _closest_other(prior.thin(rows, pool), rows, pool)
    edges = side.matrix(np.ones(len(side.idx), bool))
    ends = edges[rows][:, rows].tocoo()
    if ends.nnz == 0:
        return 0.0
    i, k = image[ends.row], image[ends.col]
    by_chance = np.minimum(side.degree[i].astype(float) * side.degree[k] / len(side.idx), 1).sum()
    return float((np.sum(edges[i, k] & (i != rows[ends.col])) - by_chance) / (ends.nnz - by_chance + 1))


def _of_matrix(part: Part, partner: Array) -> float:
    both = part.under(partner).a + part.under(partner).b
    squares, rows = np.square(both), np.arange(len(both))
    walks = [np.column_stack([both.sum(1), squares.sum(1), np.einsum("ij,ij->i", both, squares)])]
    while len(walks) < DEPTH:
        walks[-1] = (walks[-1] - walks[-1].mean(0)) / (walks[-1].std(0) + 1e-9)
        walks.append(both @ walks[-1] / np.float32(len(both) ** 0.5))
    z = np.linalg.qr(np.hstack(walks))[0] * np.float32(len(both) ** 0.5)  # each keeps only what is new in it
    rho = SURVIVAL ** (2 * (np.arange(DEPTH)[:, None] + [1, 2, 3]).ravel()[: z.shape[1]])
    image = _closest_other(correlated(z, z, rho).thin(rows[:200]), rows[:200], rows)
    ours, theirs = both[:200, :200], both[image][:, image]
    return float(np.vdot(ours, theirs) / (np.vdot(ours, ours) + 1e-9))


def _closest_other(terms: tuple[Array, Array], rows: Array, pool: Array) -> Array:
    best = pool[top_k(*terms, 2)[0]]
    return np.where(best[:, 0] == rows, best[:, 1], best[:, 0])
