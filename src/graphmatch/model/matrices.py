"""The evidence in two full real matrices, such as correlations or distances: every entry is an edge."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri

from graphmatch.arrays import Array, Sparse
from graphmatch.certainty.confidence import conclude
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.affinity import add_hinted
from graphmatch.model.features import normal_scores
from graphmatch.model.likelihood import log_matchings
from graphmatch.model.posterior import pair_log_odds
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each, in_blocks, matmul
from graphmatch.result import Assessment

# Matrices are full when this share of their entries is set, to more than a few different values.
FULL_DENSITY = 0.5
FEW_VALUES = 5
# Below this share of a random matrix's rank, a few directions dominate and entries repeat each other.
STRUCTURED = 0.75
# Eigenvalues beyond this multiple of their median lie outside a random matrix's.
BULK_EDGE = 2.5
SMOOTH = 0.2
# Entries whose correlation with their normal scores is this high are only rescaled.
NORMAL_ALREADY = 0.997
LISTED = 6


def is_full(a: Graph, b: Graph) -> bool:
    def full(graph: Graph) -> bool:
        dense = all(layer.nnz > FULL_DENSITY * graph.n_vertices**2 for layer in graph.layers)
        return dense and len(np.unique(graph.layers[0].data[:1000])) > FEW_VALUES

    return a.weighted and full(a) and full(b)


@dataclass(frozen=True)
class Part:
    """A symmetric or antisymmetric channel, with no diagonal, mean 0 and variance 1."""

    a: Array
    b: Array
    symmetric: bool
    latest: list[Aligned] = field(default_factory=list)

    def under(self, partner: Array) -> Aligned:
        """Several stages ask about the same matching, so the last answer is kept."""
        if not (self.latest and np.array_equal(self.latest[0].partner, partner)):
            self.latest[:] = [Aligned(self.a, self.b, partner)]
        return self.latest[0]

    def flattened(self) -> Part:
        a, b = each(_flattened, [self.a, self.b])
        return Part(a, b, self.symmetric)


class Aligned:
    """A part under one matching."""

    def __init__(self, a: Array, b: Array, partner: Array) -> None:
        self.partner, rows = partner.copy(), np.flatnonzero(partner >= 0)
        # Every row, over the matched columns; and then the matched rows alone.
        self.rows_a, self.rows_b = a if len(rows) == len(a) else a.take(rows, 1), b.take(partner[rows], 1)
        self.a, self.b = self.rows_a if len(rows) == len(a) else self.rows_a[rows], self.rows_b[partner[rows]]
        self.lengths_a, self.lengths_b = (np.einsum("ij,ij->i", x, x) for x in (self.rows_a, self.rows_b))
        self.products = np.einsum("ij,ij->i", self.a, self.b)
        self.lengths = self.lengths_a[rows], self.lengths_b[partner[rows]]
        scale = np.sqrt(self.lengths[0].sum(dtype=float) * self.lengths[1].sum(dtype=float)) + 1e-30
        self.correlation = float(np.clip(self.products.sum(dtype=float) / scale, 0, 0.9995))

    @cached_property
    def gains(self) -> Array:
        """n_a x n_b: the sum of products of row i and row k, over the matched columns."""
        return matmul(self.rows_a, self.rows_b.T)


class View(NamedTuple):
    part: Part
    rho: float
    worth: float  # what an entry counts for: less than one when entries repeat each other


@dataclass(frozen=True)
class Matrices:
    parts: list[Part]
    diagonals: tuple[Array, Array]  # a column per layer
    problem: Problem  # the seeds, features and similarity; it has no edges

    @classmethod
    def prepare(cls, a: Graph, b: Graph, hints: Hints) -> Matrices:
        parts = []
        for layers in zip(a.layers, b.layers, strict=True):
            x, y = each(_normal_entries, layers, layers[0].nnz)
            if a.directed:
                parts.append(Part(standardised(x + x.T), standardised(y + y.T), True))
                parts.append(Part(standardised(x - x.T), standardised(y - y.T), False))
            else:
                parts.append(Part(x, y, True))
        bare = [Graph(g.labels, (sp.csr_array(g.layers[0].shape, dtype=bool),)) for g in (a, b)]
        diagonals = [np.column_stack([normal_scores(layer.diagonal()) for layer in g.layers]) for g in (a, b)]
        return cls(parts, (diagonals[0], diagonals[1]), Problem.prepare(bare[0], bare[1], hints))

    @cached_property
    def ranks(self) -> list[float]:
        return [min(effective_rank(part.a), effective_rank(part.b)) for part in self.parts]

    @property
    def structured(self) -> bool:
        return min(self.ranks) <= STRUCTURED

    @cached_property
    def flattened(self) -> list[Part]:
        """The parts without their dominant directions."""
        ranked = zip(self.parts, self.ranks, strict=True)
        return [part if rank > STRUCTURED else part.flattened() for part, rank in ranked]

    def hinted(self, partner: Array | None) -> Array:
        """n_a x n_b: log likelihood ratios from features and similarity."""
        n_a, n_b = self.problem.shape
        ratios = np.zeros((n_a, n_b), np.float32)
        if self.problem.sources.any:
            vertices = np.arange(n_a, dtype=np.int32), np.arange(n_b, dtype=np.int32)
            in_blocks(add_hinted, n_a, 64, self.problem.sources.weigh(partner), *vertices, ratios)
        return ratios

    def best_view(self, partner: Array) -> tuple[float, list[View]]:
        """The surplus, and for each part the form that shows it."""
        hinted, cost = log_matchings(self.problem, partner)
        pairs, views, ratio, closer = np.count_nonzero(partner >= 0), [], float(hinted.sum()), -np.inf
        for part, flat, rank in zip(self.parts, self.flattened, self.ranks, strict=True):
            view = View(
                flat, flat.under(partner).correlation, 1.0 if flat is part else effective_rank(flat.a)
            )
            own = -view.worth * pairs * (pairs - 1) / 4 * np.log1p(-(view.rho**2)) - np.log1p(pairs)
            if flat is not part:
                aligned = part.under(partner)
                rho, a, b = aligned.correlation, aligned.a, aligned.b
                roughness, closer = effective_rank(b - rho * a), max(closer, _closer_than_neighbours(a, b))
                # Smooth matrices that differ smoothly agree in their fine detail by chance too.
                if roughness < SMOOTH or own < cost / len(self.parts):
                    view, own = View(part, rho, np.sqrt(rank * roughness) / 3), 0.0
            views.append(view)
            ratio += own
        return max(ratio - cost, closer), views

    def pair_ratios(self, partner: Array, views: list[View]) -> Array:
        """n_a x n_b: the log likelihood ratio of each pair, given the rest of the matching."""
        ratios, rows = self.hinted(partner), np.flatnonzero(partner >= 0)
        for part, rho, worth in views:
            weight, aligned = np.float32(worth * rho / (1 - rho**2)), part.under(partner)
            ratios += weight * aligned.gains
            ratios -= (weight * np.float32(rho / 2) * aligned.lengths_a)[:, None]
            ratios -= weight * np.float32(rho / 2) * aligned.lengths_b + np.float32(
                worth * len(rows) / 2 * np.log1p(-(rho**2))
            )
        return ratios

    def assess(self, partner: Array) -> Assessment:
        """Each pair against every swap, every free vertex, and having no partner."""
        (n_a, n_b), seeds = self.problem.shape, self.problem.seeds
        surplus, views = self.best_view(partner)
        ratios, rows = self.pair_ratios(partner, views), np.flatnonzero(partner >= 0)
        columns = partner[rows]
        own = ratios[rows, columns]
        changes = ratios[rows] - own[:, None]
        changes[:, columns] = swap_gains(ratios, partner, views)
        changes[:, seeds[seeds >= 0]] = -np.inf
        changes[np.arange(len(rows)), columns] = 0
        # A free vertex of a may be the rightful owner, or the two may have no partners.
        rivals = np.exp(np.clip(ratios[partner < 0][:, columns] - own, -40, 40)).sum(0)
        rivals += np.exp(np.clip(-own - pair_log_odds(n_a, n_b, len(rows)), -40, 40))
        chances = np.exp(np.clip(changes, -40, 40))
        chances /= (chances.sum(1) + rivals)[:, None]
        confidence = np.zeros(n_a)
        confidence[rows] = chances[np.arange(len(rows)), columns]
        row, column = np.nonzero(chances > 1e-3)
        order = np.lexsort((-chances[row, column], row))
        order = order[np.arange(len(row)) - np.searchsorted(row, row) < LISTED]
        listed = sp.csr_array(
            (chances[row, column][order], (rows[row[order]], column[order])), shape=(n_a, n_b)
        )
        rho = max(part.under(partner).correlation for part in self.parts)
        return conclude(seeds, partner, confidence, listed, surplus, (rho, rho), len(rows))


def swap_gains(ratios: Array, partner: Array, views: list[View]) -> Array:
    """Among the matched vertices of a: the change in log likelihood when two trade partners."""
    rows = np.flatnonzero(partner >= 0)
    gains = ratios[rows].take(partner[rows], 1)
    gains -= gains.diagonal().copy()[:, None]
    gains = gains + gains.T
    for part, rho, worth in views:
        # The entry between the two, which their rows count twice or as if it were 0.
        a, b = part.under(partner).a, part.under(partner).b
        gains += np.float32(2 * part.symmetric * worth * rho / (1 - rho**2)) * a * b
    return np.asarray(gains)


def standardised(matrix: Array) -> Array:
    """In place: no diagonal, mean 0 and variance 1."""
    entries = max(matrix.size - len(matrix), 1)
    np.fill_diagonal(matrix, 0)
    matrix -= np.float32(matrix.sum() / entries)
    np.fill_diagonal(matrix, 0)
    matrix /= np.float32(np.sqrt(np.vdot(matrix, matrix) / entries) + 1e-6)
    return matrix


def effective_rank(matrix: Array) -> float:
    """How evenly the variance is spread over directions: 1 for a random matrix, near 0 for a low rank."""
    sample = matrix[:128] @ matrix.T
    own = np.square(sample.diagonal(), dtype=float)
    fourth = np.square(sample, dtype=float).sum()
    return float(min(2 * own.sum() / fourth, 1)) if fourth > 1e-6 else 1.0


def _closer_than_neighbours(a: Array, b: Array) -> float:
    """Evidence in matrices of low rank. Their rows are points, and any two clouds of points can be paired
    about as closely as a point is to its nearest neighbour: only being closer than that counts."""
    lengths = np.square(a).sum(1)
    apart = lengths[:, None] + lengths - 2 * matmul(a, a.T) - 2 * np.square(a)  # but for the pair's own entry
    np.fill_diagonal(apart, np.inf)
    floor = 1e-4 * len(a)
    return float(np.log((np.maximum(apart.min(1), 0) + floor) / (np.square(a - b).sum(1) + floor)).sum())


def _normal_entries(layer: Sparse) -> Array:
    """Entries as normal scores, so that any rising function of them gives the same."""
    matrix = layer.toarray()
    np.fill_diagonal(matrix, np.nan)
    sample = matrix.ravel()[:: max(1, matrix.size >> 14) | 1]
    sample = np.sort(sample[~np.isnan(sample)])
    scores = ndtri((np.arange(len(sample)) + 0.5) / len(sample))
    scale = max(-sample[0], sample[-1], np.finfo(float).tiny)
    spread = sample / scale - np.mean(sample / scale)
    if spread @ scores > NORMAL_ALREADY * np.linalg.norm(spread) * np.linalg.norm(scores):
        return standardised(((matrix / scale - np.mean(sample / scale)) / spread.std()).astype(np.float32))
    # Knots are evenly spaced in the score, so the tails get their share.
    knots = np.unique(
        sample[np.searchsorted(scores, np.linspace(scores[0], scores[-1], 128)).clip(max=len(sample) - 1)]
    )
    ranks = (np.searchsorted(sample, knots, "left") + np.searchsorted(sample, knots, "right")) / 2
    return standardised(np.interp(matrix, knots, ndtri(ranks / len(sample))).astype(np.float32))


def _flattened(matrix: Array) -> Array:
    squares, axes = np.linalg.eigh(matrix.astype(float) @ matrix.T)
    sizes = np.sqrt(np.maximum(squares, 0))
    edge = max(BULK_EDGE * np.median(sizes), 1e-3 * sizes.max())
    return standardised(((axes * (sizes <= edge)) @ (axes.T @ matrix)).astype(np.float32))
