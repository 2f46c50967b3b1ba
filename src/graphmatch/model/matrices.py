"""The evidence in two full real matrices, such as correlations or distances: every entry is an edge.

Given the rest of a matching, it is a score for each pair of rows, and so one more source of `Affinity`.
A matrix's dominant directions are compared as features are. What is left is compared entry by entry.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma

import numpy as np
from scipy.special import ndtri

from graphmatch.arrays import Array, Sparse
from graphmatch.graph import Graph
from graphmatch.model.curves import FLAT, Curve, fit_curve, normal_scores
from graphmatch.model.points import NOWHERE, OTHERS_PER_VERTEX, Points, unmatched_entries
from graphmatch.native.runtime import each, matmul

# Below this share of a random matrix's rank, a few directions dominate and entries repeat each other.
STRUCTURED = 0.75
# Singular values beyond this multiple of their median lie outside a random matrix's.
BULK_EDGE = 2.5
# No more dominant directions are compared: in a smooth matrix the later ones repeat the first.
DIRECTIONS = 12
# Entries whose correlation with their normal scores is this high are only rescaled.
NORMAL_ALREADY = 0.997


@dataclass(frozen=True)
class Part:
    """A symmetric or antisymmetric channel, with no diagonal, mean 0 and variance 1."""

    a: Array
    b: Array
    symmetric: bool
    latest: list[Aligned] = field(default_factory=list)

    def under(self, partner: Array) -> Aligned:
        """Several stages ask about the same matching, so the last answer is kept."""
        if not any(np.array_equal((last := known).partner, partner) for known in self.latest[:1]):
            self.latest[:] = [last := Aligned(self, partner)]
        return last

    @cached_property
    def structured(self) -> bool:
        return min(_effective_rank(self.a), _effective_rank(self.b)) <= STRUCTURED

    @cached_property
    def _split(self) -> list[tuple[Array, Array, Array]]:
        return each(_split, [self.a, self.b], self.a.size)

    @cached_property
    def bulk(self) -> Part:
        """Without the dominant directions."""
        return Part(self._split[0][2], self._split[1][2], self.symmetric) if self.structured else self

    def dominant(self, partner: Array) -> tuple[Array, Array]:
        """Each row of a and of b along a's dominant directions, as the matching carries them over."""
        (a, axes, _), (b, _, _) = self._split
        rows = np.flatnonzero(partner >= 0)
        return a[:, rows] @ axes[rows], b[:, partner[rows]] @ axes[rows]


class Aligned:
    """A part under one matching."""

    def __init__(self, part: Part, partner: Array) -> None:
        self.partner, self.rows, self.symmetric = partner.copy(), np.flatnonzero(partner >= 0), part.symmetric
        rows, whole = self.rows, len(self.rows) == len(partner)
        # Every row, over the matched columns; and then the matched rows alone.
        self.rows_a, self.rows_b = part.a if whole else part.a.take(rows, 1), part.b.take(partner[rows], 1)
        self.a, self.b = self.rows_a if whole else self.rows_a[rows], self.rows_b[partner[rows]]
        self.lengths_a, self.lengths_b = (np.einsum("ij,ij->i", x, x) for x in (self.rows_a, self.rows_b))
        scale = np.sqrt(
            self.lengths_a[rows].sum(dtype=float) * self.lengths_b[partner[rows]].sum(dtype=float)
        )
        products = np.einsum("ij,ij->i", self.a, self.b).sum(dtype=float)
        self.correlation = float(np.clip(products / (scale + 1e-30), 1e-3, 0.9999))

    @property
    def log_ratio(self) -> float:
        """Of all entries together, were they independent."""
        return float(-len(self.rows) * (len(self.rows) - 1) / 4 * np.log1p(-(self.correlation**2)))

    @cached_property
    def scores(self) -> Array:
        """n_a x n_b: the log likelihood ratio of two rows over the matched columns."""
        rho = self.correlation
        scores = matmul(self.rows_a, self.rows_b.T)
        scores -= (np.float32(rho / 2) * self.lengths_a)[:, None]
        scores -= np.float32(rho / 2) * self.lengths_b
        if self.symmetric:  # two that trade partners keep the entry between them, which their rows lack
            kept = np.zeros((len(self.partner), len(self.rows)), np.float32)
            kept[self.rows] = self.a * self.b
            scores += np.pad(kept, ((0, 0), (0, 1))).take(self._place_of_column(scores.shape[1]), 1)
        scores *= np.float32(rho / (1 - rho**2))
        return scores

    def _place_of_column(self, n_b: int) -> Array:
        place = np.full(n_b, -1)
        place[self.partner[self.rows]] = np.arange(len(self.rows))
        return place


@dataclass(frozen=True)
class Matrices:
    parts: list[Part]
    diagonals: tuple[Array, Array]  # a column per layer

    @classmethod
    def prepare(cls, a: Graph, b: Graph) -> Matrices:
        parts = []
        for layers in zip(a.layers, b.layers, strict=True):
            x, y = each(_normal_entries, layers, layers[0].nnz)
            if a.directed:
                parts.append(Part(_standardised(x + x.T), _standardised(y + y.T), True))
                parts.append(Part(_standardised(x - x.T), _standardised(y - y.T), False))
            else:
                parts.append(Part(x, y, True))
        diagonals = [np.column_stack([normal_scores(layer.diagonal()) for layer in g.layers]) for g in (a, b)]
        return cls(parts, (diagonals[0], diagonals[1]))

    @property
    def structured(self) -> bool:
        return any(part.structured for part in self.parts)

    def correlation(self, partner: Array) -> float:
        return max(part.under(partner).correlation for part in self.parts)

    def fit(self, partner: Array) -> tuple[Array, Curve]:
        """n_a x n_b scores, and what they are worth."""
        pairs, terms = np.count_nonzero(partner >= 0), []
        if pairs < 3:
            return NOWHERE.a, FLAT
        freedom = lgamma(len(partner) + 1) - lgamma(len(partner) - pairs + 1) + np.log(pairs)
        if dominant := [part.dominant(partner) for part in self.parts if part.structured]:
            points = Points.whitened(*(np.hstack(side) for side in zip(*dominant, strict=True)))
            terms.append(points.placed(partner).scores())
        # A search can make independent entries agree, but by no more than its freedom of choice.
        bulks = [part.bulk.under(partner) for part in self.parts]
        if sum(bulk.log_ratio for bulk in bulks) > freedom:
            terms += [bulk.scores for bulk in bulks]
        if not terms:
            return NOWHERE.a, FLAT
        scores, rows = sum(terms[1:], terms[0]), np.flatnonzero(partner >= 0)
        others = unmatched_entries(scores[: 2 * OTHERS_PER_VERTEX], partner)
        return scores, fit_curve(others, scores[rows, partner[rows]], max(scores.shape))


def _standardised(matrix: Array) -> Array:
    """In place: no diagonal, mean 0 and variance 1."""
    entries = max(matrix.size - len(matrix), 1)
    np.fill_diagonal(matrix, 0)
    matrix -= np.float32(matrix.sum(dtype=float) / entries)
    np.fill_diagonal(matrix, 0)
    matrix /= np.float32(np.sqrt(np.einsum("ij,ij->i", matrix, matrix).sum(dtype=float) / entries) + 1e-6)
    return matrix


def _effective_rank(matrix: Array) -> float:
    """How evenly the variance is spread over directions: 1 for a random matrix, near 0 for a low rank."""
    sample = matrix[:128] @ matrix.T
    own = np.square(sample.diagonal(), dtype=float)
    fourth = np.square(sample, dtype=float).sum()
    return float(min(2 * own.sum() / fourth, 1)) if fourth > 1e-6 else 1.0


def _normal_entries(layer: Sparse) -> Array:
    """Entries as normal scores, so that any rising function of them gives the same."""
    matrix, n = layer.toarray(), layer.shape[0]
    np.fill_diagonal(matrix, matrix[0, 1])
    matrix -= matrix.min()
    matrix = (matrix / max(matrix.max(), np.finfo(float).tiny)).astype(np.float32)
    ranked = np.sort(matrix.ravel()[:-1].reshape(n - 1, n + 1)[:, 1:], axis=None)
    # Knots are evenly spaced in the score, so the tails get their share.
    scores = ndtri((np.arange(1024) + 0.5) / 1024)
    sample = ranked[((np.arange(1024) + 0.5) / 1024 * len(ranked)).astype(int)].astype(float)
    if np.ptp(sample) and np.corrcoef(sample, scores)[0, 1] > NORMAL_ALREADY:
        return _standardised(matrix)
    knots = np.unique(
        np.r_[ranked[0], sample[np.searchsorted(scores, np.linspace(-3.2, 3.2, 32))], ranked[-1]]
    )
    ranks = sum(np.searchsorted(ranked, knots.astype(np.float32), side) for side in ("left", "right")) / 2
    return _standardised(np.interp(matrix, knots, ndtri(ranks / len(ranked))).astype(np.float32))


def _split(matrix: Array) -> tuple[Array, Array, Array]:
    """The matrix with a diagonal that fits it, its dominant directions, and the rest of it."""
    gram = matrix.astype(float) @ matrix.T
    # A row's own entry is like the one that it has with the row most like it.
    apart = gram.diagonal() - 2 * gram - 2 * np.square(matrix)
    np.fill_diagonal(apart, np.inf)
    filled = matrix + np.diag((matrix + matrix.T)[np.arange(len(matrix)), apart.argmin(1)] / 2)
    squares, axes = np.linalg.eigh(filled.astype(float) @ filled.T)
    sizes = np.sqrt(np.maximum(squares, 0))
    inside = sizes <= max(BULK_EDGE * np.median(sizes), 1e-3 * sizes.max())
    bulk = _standardised(((axes * inside) @ (axes.T @ filled)).astype(np.float32))
    return filled, axes[:, -np.clip(np.sum(~inside), 1, DIRECTIONS) :].astype(np.float32), bulk
