"""First guesses: the most unusual vertices, compared all against all by signatures and sources."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, entry_rows
from graphmatch.model.affinity import hinted_pairs
from graphmatch.model.channels import Side
from graphmatch.model.mask import RULED_OUT
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k
from graphmatch.search.colours import mixed
from graphmatch.search.signatures import Prior, square_sums

# An unusual vertex's partner is a little less unusual, so b offers this many times as many.
POOL_FACTOR = 4
# Partners kept for each, so that one is left when a rival may not have the first few.
KEPT = 6
# Columns into which a vertex's rare edge types and weights are hashed.
BAG = 256


@dataclass(frozen=True)
class Guesses:
    rows: Array  # the unusual vertices of a
    columns: Array  # len(rows) x KEPT: their best partners, or -1
    scores: Array

    @classmethod
    def make(cls, problem: Problem, prior: Prior, count: int) -> Guesses:
        (n_a, n_b), channels, placed = problem.shape, problem.channels, problem.assumed.placed
        count = min(count, (n_a + 1) // 2)
        rho = (np.sqrt(1 + 4 * prior.gain**2) - 1) / (2 * prior.gain)
        rows = _largest(square_sums(prior.left, rho**2), count)
        pool = _largest(square_sums(prior.right, rho**2), min(n_b, POOL_FACTOR * count * max(1, n_b // n_a)))
        terms = [prior.thin(rows, pool), *([placed.thin(rows, pool)] if placed.a.size else [])]
        if len(channels.a.place):
            terms.append(_bags(channels.a, channels.b, rows, pool))
        left, right = (np.hstack(side) for side in zip(*terms, strict=True))
        best, scores = top_k(left, right, KEPT)
        return cls(rows, np.append(pool, -1)[best].astype(np.int32), scores)

    def best(self, problem: Problem) -> Array:
        """Over a: a guess that the problem allows for the surer half of the unusual vertices, or -1."""
        scores = np.where(
            hinted_pairs(problem.assumed, self.rows, self.columns) > RULED_OUT, self.scores, -np.inf
        )
        surest = _largest(scores.max(1), (len(scores) + 1) // 2)
        surest = surest[scores[surest].max(1) > -np.inf]
        guess = np.full(problem.shape[0], -1, np.int32)
        guess[self.rows[surest]] = self.columns[surest, scores[surest].argmax(1)]
        return guess


def first_guesses(problem: Problem, guess: Array) -> tuple[Array, Array]:
    """Per vertex: the candidates to keep scoring, and the log odds at which to hold the first."""
    suggested = problem.suggested(problem.assumed)
    if problem.hinted and suggested.shape[1]:
        log_odds = hinted_pairs(problem.assumed, np.arange(len(guess)), suggested[:, :1])[:, 0] - np.log(
            problem.shape[1]
        )
        guess = np.where(log_odds > np.where(guess >= 0, -1.5, -3), suggested[:, 0], guess)
    return np.column_stack([guess, suggested[:, :4]]), np.where(guess >= 0, 0, -np.inf).astype(np.float32)


def _bags(a: Side, b: Side, rows: Array, columns: Array) -> tuple[Array, Array]:
    """Rows whose dot product is about the log likelihood ratio of the types and exact weights in common."""
    edges, degree = len(a.idx) + len(b.idx), len(a.idx) / a.n + 1
    bags: list[Array] = []
    of_type = np.bincount(np.concatenate([a.place["type"], b.place["type"]]))
    for side, vertices in ((a, rows), (b, columns)):
        part = side.matrix(np.arange(len(side.idx)))[vertices]
        place = side.place[part.data]
        # A weight that only one edge has, at its two ends, is not in the other graph.
        shares = np.r_[of_type[place["type"]], np.where(place["ties"] > 2, place["ties"], edges)] / edges
        worth = np.maximum(-np.log((shares + 1 / BAG) * degree), 0) * 0.7
        hashes, owners = mixed(np.r_[-1 - place["type"], place["rank"]]), np.tile(entry_rows(part), 2)
        values = np.sqrt(worth) * np.where(hashes >> np.uint64(63), 1, -1)
        bag = sp.coo_array((values, (owners, hashes % np.uint64(BAG))), (len(vertices), BAG)).toarray()
        own, ones = np.bincount(owners, -worth / 4, len(vertices)), np.ones(len(vertices))
        bags.append(np.column_stack([bag, *((own, ones) if not bags else (ones, own))]).astype(np.float32))
    used = bags[0].any(0) & bags[1].any(0)
    return bags[0][:, used], bags[1][:, used]


def _largest(values: Array, count: int) -> Array:
    return np.argpartition(values, -count)[-count:]
