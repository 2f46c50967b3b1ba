"""The evidence in two full real matrices, such as correlations or distances: every entry is an edge."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from graphmatch.evidence.affinity import add_hinted
from graphmatch.evidence.channels import Channels, make_side
from graphmatch.evidence.confidence import conclude
from graphmatch.evidence.features import normal_scores
from graphmatch.evidence.likelihood import log_matchings
from graphmatch.evidence.posterior import pair_log_odds
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array, Graph
from graphmatch.hints import Hints
from graphmatch.result import Assessment
from graphmatch.runtime import each, in_blocks, matmul

# Matrices are full when this share of their entries is set, to more than a few different values.
FULL_DENSITY = 0.5
FEW_VALUES = 5
# Below this share of a random matrix's rank, a few directions dominate and entries repeat each other.
STRUCTURED = 0.75
# Eigenvalues beyond this multiple of their median lie outside a random matrix's.
BULK_EDGE = 2.5
LISTED = 6


def is_full(a: Graph, b: Graph) -> bool:
    def full(graph: Graph) -> bool:
        dense = all(layer.nnz > FULL_DENSITY * graph.n_vertices**2 for layer in graph.layers)
        return dense and len(np.unique(graph.layers[0].data[:5000])) > FEW_VALUES

    return a.weighted and full(a) and full(b)


@dataclass(frozen=True)
class Part:
    """A symmetric or antisymmetric channel, with no diagonal, mean 0 and variance 1."""

    a: Array
    b: Array
    symmetric: bool

    def gains(self, partner: Array) -> Array:
        """n_a x n_b: the sum of products of row i and row k, over the matched columns."""
        rows = np.flatnonzero(partner >= 0)
        return matmul(self.a[:, rows], self.b[:, partner[rows]].T)

    def aligned(self, partner: Array) -> tuple[Array, Array]:
        rows = np.flatnonzero(partner >= 0)
        return self.a[rows][:, rows], self.b[partner[rows]][:, partner[rows]]

    def correlation(self, partner: Array) -> float:
        a, b = self.aligned(partner)
        products = (float(np.einsum("ij,ij->i", x, y).sum(dtype=float)) for x, y in ((a, b), (a, a), (b, b)))
        shared, own_a, own_b = products
        return float(np.clip(shared / np.sqrt(own_a * own_b + 1e-30), 0, 0.9999))


@dataclass(frozen=True)
class Matrices:
    parts: list[Part]
    problem: Problem  # the seeds, features and similarity; it has no edges

    @classmethod
    def prepare(cls, a: Graph, b: Graph, hints: Hints) -> Matrices:
        parts = []
        for layers in zip(a.layers, b.layers, strict=True):
            x, y = each(_normal_entries, layers)
            if a.directed:
                parts.append(Part(standardised(x + x.T), standardised(y + y.T), True))
                parts.append(Part(standardised(x - x.T), standardised(y - y.T), False))
            else:
                parts.append(Part(x, y, True))
        empty = Channels(*(make_side(sp.csr_array((g.n_vertices, g.n_vertices), dtype=bool)) for g in (a, b)))
        return cls(parts, Problem.prepare(a, b, hints, empty))

    @cached_property
    def ranks(self) -> list[float]:
        return [min(effective_rank(part.a), effective_rank(part.b)) for part in self.parts]

    @cached_property
    def flattened(self) -> list[Part]:
        """The parts with their dominant directions cut down to the size of the rest."""
        return [
            part if rank > STRUCTURED else Part(*each(_flattened, [part.a, part.b]), part.symmetric)  # type: ignore[call-arg]
            for part, rank in zip(self.parts, self.ranks, strict=True)
        ]

    def hinted(self, partner: Array | None) -> Array:
        """n_a x n_b: log likelihood ratios from the diagonal, features and similarity."""
        n_a, n_b = self.problem.shape
        ratios = np.zeros((n_a, n_b), np.float32)
        if self.problem.sources.any:
            vertices = np.arange(n_a, dtype=np.int32), np.arange(n_b, dtype=np.int32)
            in_blocks(add_hinted, n_a, 64, self.problem.sources.weigh(partner), *vertices, ratios)
        return ratios

    def best_view(self, partner: Array) -> tuple[float, list[tuple[Part, float, float]]]:
        """The surplus, and per part the form that shows most of it, its correlation, and what an entry counts."""
        pairs, views, surplus = np.count_nonzero(partner >= 0), [], 0.0
        for part, flat, rank in zip(self.parts, self.flattened, self.ranks, strict=True):
            options = [(flat, 1.0, 1.0)]
            if flat is not part:
                a, b = part.aligned(partner)
                residual = effective_rank(b - part.correlation(partner) * a)
                flat_rank = min(effective_rank(flat.a), effective_rank(flat.b))
                options = [(flat, flat_rank, flat_rank), (part, min(rank, residual) / 2, np.sqrt(rank * residual) / 2)]
            rated = [(form, form.correlation(partner), share, worth) for form, share, worth in options]
            ratios = [-share * pairs * (pairs - 1) / 4 * np.log1p(-(rho**2)) for _, rho, share, _ in rated]
            form, rho, _, worth = rated[int(np.argmax(ratios))]
            views.append((form, rho, worth))
            surplus += max(ratios) - np.log1p(pairs)
        return surplus + self.problem_surplus(partner), views

    def problem_surplus(self, partner: Array) -> float:
        hinted, cost = log_matchings(self.problem, partner)
        return float(hinted.sum()) - cost

    def pair_ratios(self, partner: Array, views: list[tuple[Part, float, float]]) -> Array:
        """n_a x n_b: the log likelihood ratio of each pair, given the rest of the matching."""
        ratios, rows = self.hinted(partner), np.flatnonzero(partner >= 0)
        for part, rho, worth in views:
            weight = worth * rho / (1 - rho**2)
            own_a, own_b = (np.square(x).sum(1) for x in (part.a[:, rows], part.b[:, partner[rows]]))
            ratios += np.float32(weight) * (part.gains(partner) - (own_a[:, None] + own_b) * np.float32(rho / 2))
            ratios -= np.float32(worth * len(rows) / 2 * np.log1p(-(rho**2)))
        return ratios

    def assess(self, partner: Array) -> Assessment:
        """Each pair against every swap, every free vertex, and having no partner."""
        (n_a, n_b), seeds = self.problem.shape, self.problem.seeds
        surplus, views = self.best_view(partner)
        ratios, rows = self.pair_ratios(partner, views), np.flatnonzero(partner >= 0)
        columns = partner[rows]
        own = ratios[rows, columns]
        changes = ratios[rows] - own[:, None]
        swaps = changes[:, columns]
        swaps = swaps + swaps.T
        for part, rho, worth in views:
            # The entry between the two vertices, which their rows leave out or count as if it were 0.
            a, b = part.aligned(partner)
            swaps += np.float32(worth * rho / (1 - rho**2)) * (2 * a * b * part.symmetric)
        changes[:, columns] = swaps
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
        listed = sp.csr_array((chances[row, column][order], (rows[row[order]], column[order])), shape=(n_a, n_b))
        rho = max(part.correlation(partner) for part in self.parts)
        return conclude(seeds, partner, confidence, listed, surplus, (rho, rho), len(rows))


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


def _normal_entries(layer: object) -> Array:
    """Entries as normal scores, so that any rising function of them gives the same."""
    matrix = layer.toarray()  # type: ignore[attr-defined]
    np.fill_diagonal(matrix, np.nan)
    sample = matrix.ravel()[:: max(1, matrix.size >> 15) | 1]
    values, first = np.unique(sample := sample[~np.isnan(sample)], return_index=True)
    scores = normal_scores(sample)[first]
    if len(values) > 1 and np.corrcoef(values / np.abs(values).max(), scores)[0, 1] > 0.999:  # normal already
        return standardised(((matrix - values.mean()) / values.std()).astype(np.float32))
    knots = np.unique(np.linspace(0, 1, 257) ** 2 * (3 - 2 * np.linspace(0, 1, 257)) * (len(values) - 1) // 1).astype(int)
    return standardised(np.interp(matrix, values[knots], scores[knots]).astype(np.float32))


def _flattened(matrix: Array) -> Array:
    squares, axes = np.linalg.eigh(matrix.astype(float) @ matrix.T)
    sizes = np.sqrt(np.maximum(squares, 0))
    edge = max(BULK_EDGE * np.median(sizes), 1e-3 * sizes.max())
    return standardised(((axes * np.minimum(edge / (sizes + 1e-30), 1)) @ (axes.T @ matrix)).astype(np.float32))
