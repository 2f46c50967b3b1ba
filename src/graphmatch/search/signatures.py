"""Vertex signatures: whitened counts of small rooted trees, and of closed walks.

A count of k edges correlates between the graphs at about s^k, and the counts are uncorrelated with each
other, so the likelihood ratio of a pair is one dot product.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import Channels, Side, neighbour_sums
from graphmatch.model.walks import affordable_lengths, closed_walks
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import each, in_blocks, matmul, progress
from graphmatch.native.simd import LANES, load, prefetch, repeat, store

# Vertices of each graph that the whitening is fitted on.
SAMPLE = 25_000
# Forests of this many edges or more are too numerous to regress on; their trees stand in for them.
REGRESSED_EDGES = 5
# Counts are squeezed beyond this many standard deviations, so that hubs do not dominate.
SQUEEZE = 3.0
MOST_VIEWS = 8
BLOCK = 4096
_ROOTS = np.sqrt(np.arange(12, dtype=np.float32))
_INVERSE_ROOTS = 1 / np.maximum(_ROOTS, 1)


@dataclass(frozen=True)
class Signatures:
    a: Array  # a row per vertex
    b: Array
    edges: Array  # by column: the size of what it counts
    degree_variance: float  # of the first column before whitening, over a Poisson count's

    def correlations(self, survival: float) -> Array:
        rho = survival**self.edges
        # Uneven degrees stand out from the noise further than Poisson ones.
        rho[0] = max(rho[0], 1 - (1 - survival) / max(self.degree_variance, 1e-9))
        return np.asarray(np.minimum(rho, 0.9999))


class Prior(NamedTuple):
    """The signatures' log likelihood ratio is (left[i] * gain) @ right[k] + own_a[i] + own_b[k]."""

    left: Array
    right: Array
    gain: Array
    own_a: Array
    own_b: Array

    def thin(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Two matrices whose rows' dot products are the ratios."""
        own_a, own_b = self.own_a[rows], self.own_b[columns]
        left = np.column_stack([self.left[rows] * self.gain, own_a, np.ones_like(own_a)])
        return left, np.column_stack([self.right[columns], np.ones_like(own_b), own_b])


def make_prior(signatures: Signatures, survival: float) -> Prior:
    rho = signatures.correlations(survival)
    gain = rho / (1 - rho**2)
    own_a, own_b = (square_sums(z, -gain * rho / 2) for z in (signatures.a, signatures.b))
    own_a -= np.float32(np.log1p(-(rho**2)).sum() / 2)
    return Prior(signatures.a, signatures.b, gain.astype(np.float32), own_a, own_b)


def square_sums(z: Array, weights: Array) -> Array:
    weights = weights.astype(np.float32)
    return np.concatenate(in_blocks(lambda start, stop: np.square(z[start:stop]) @ weights, len(z), 8192))


def make_signatures(channels: Channels, max_edges: int, walks: bool) -> Signatures:
    sides = (channels.a, channels.b)[: 1 + (channels.a is not channels.b)]
    mean = np.sqrt(len(channels.a.idx) / channels.a.n * len(channels.b.idx) / channels.b.n)
    roots = [
        np.sqrt(side.degree * np.float32(mean * side.n / max(len(side.idx), 1)) + 0.375) for side in sides
    ]
    variance = 2 * float(roots[0].var() + roots[-1].var())
    groups = _extra_counts(channels, walks, spread=max_edges > 1)
    extra_edges = [edges for edges, group in groups for _ in group[0].T]
    forests, sizes = _forests(max_edges)
    counts = [np.empty((side.n, len(sizes) + len(extra_edges)), np.float32) for side in sides]
    for table, root in zip(counts, roots, strict=True):
        table[:, 0] = _standardised(root)
    for size in range(2, max_edges + 1):
        progress("Describing vertices", size / max_edges)
        _count_trees(sides, counts, forests, sizes, size)
    end = len(sizes)
    for _, group in groups:  # each keeps only what the columns before it do not say
        width = group[0].shape[1]
        samples = [
            np.hstack([new[:SAMPLE], table[:SAMPLE, :end]]) for new, table in zip(group, counts, strict=False)
        ]
        mix = _whitening(np.vstack(samples), width)
        for new, table in zip(group, counts, strict=False):
            table[:, end : end + width] = new @ mix[:width] + matmul(table[:, :end], mix[width:])
        end += width
    return Signatures(counts[0], counts[-1], np.array(sizes + extra_edges, float), variance)


def _standardised(values: Array) -> Array:
    return np.asarray((values - values.mean(0)) / (values.std(0) + 1e-4), np.float32)


@cache
def _forests(max_edges: int) -> tuple[list[list[tuple[int, ...]]], list[int]]:
    """The multisets of trees by their number of edges, and each tree's. A tree is an edge above a forest."""
    forests: list[list[tuple[int, ...]]] = [[()]]
    sizes: list[int] = []
    for size in range(1, max_edges + 1):
        sizes += [size] * len(forests[size - 1])
        grown = {tuple(sorted((*rest, tree))) for tree, k in enumerate(sizes) for rest in forests[size - k]}
        forests.append(sorted(grown))
    return forests, sizes


def _table(forests: list[tuple[int, ...]]) -> Array:
    """A row per forest of (tree, multiplicity), padded with zeros."""
    table = np.zeros((len(forests), max(len(set(forest)) for forest in forests), 2), np.int32)
    for row, forest in zip(table, forests, strict=True):
        for place, tree in enumerate(dict.fromkeys(forest)):
            row[place] = tree, forest.count(tree)
    return table


def _count_trees(
    sides: tuple[Side, ...],
    counts: list[Array],
    forests: list[list[tuple[int, ...]]],
    sizes: list[int],
    size: int,
) -> None:
    """Fill in the trees of this size. Regressing out the smaller ones removes the walks that step back."""
    below, first = _table(forests[size - 1]), sizes.index(size)
    smaller = [forest for k in range(min(size, REGRESSED_EDGES)) for forest in forests[k]]
    known = _table(smaller + [(tree,) for tree in range(first) if sizes[tree] >= REGRESSED_EDGES])
    width = len(below)
    products = [np.zeros(side.n * width + LANES, np.float32) for side in sides]
    for side, table, flat in zip(sides, counts, products, strict=True):
        in_blocks(_multiply, side.n, BLOCK, table, below, flat)

    def design(start: int, stop: int, g: int) -> Array:
        flat = np.empty((stop - start) * (width + len(known)) + LANES, np.float32)
        _describe(start, stop, sides[g], products[g], width, counts[g], known, flat)
        return flat[:-LANES].reshape(stop - start, -1)

    def fill(start: int, stop: int, g: int) -> None:
        new = design(start, stop, g) @ mix - centres[g]
        counts[g][start:stop, first : first + width] = np.arcsinh(new, out=new) * scales[g]

    samples = [np.vstack(in_blocks(design, min(side.n, SAMPLE), BLOCK, g)) for g, side in enumerate(sides)]
    mix = _whitening(np.vstack(samples), width) / np.float32(SQUEEZE)
    whitened = [sample @ mix for sample in samples]
    centres = [rows.mean(0) for rows in whitened]
    scales = [
        1 / (np.arcsinh(rows - mean).std(0) + 1e-3) for rows, mean in zip(whitened, centres, strict=True)
    ]
    for g, side in enumerate(sides):
        in_blocks(fill, side.n, BLOCK, g)


def _whitening(design: Array, width: int) -> Array:
    """The map from rows to their first `width` columns, made independent of the rest and of each other."""
    rows = design.astype(float)
    gram = rows.T @ rows / len(rows)
    known = gram[width:, width:]
    fit = np.linalg.solve(known + np.diag(1e-7 * known.diagonal() + 1e-9), gram[width:, :width])
    values, axes = np.linalg.eigh(gram[:width, :width] - gram[:width, width:] @ fit)
    # The second term keeps rounding error from being blown up into a count when nothing is left.
    floor = 1e-4 * max(values.max(), 0) + 1e-5 * gram.diagonal()[:width].mean() + 1e-12
    whiten = axes / np.sqrt(np.maximum(values, 0) + floor) @ axes.T
    return np.asarray(np.vstack([whiten, -fit @ whiten]), np.float32)


def _extra_counts(channels: Channels, walks: bool, spread: bool) -> list[tuple[int, list[Array]]]:
    """Columns for a and b, by size: channel degrees, closed walks and, with `spread`, neighbours'."""
    sides, ones = (channels.a, channels.b), np.ones(channels.n_kinds)
    views = _views(channels) if channels.n_kinds > 1 else []
    lengths = min(map(affordable_lengths, sides)) if walks else 0

    def count(side: Side) -> dict[int, list[Array]]:
        own = [np.sqrt(neighbour_sums(side, np.ones(side.n), view) + 0.2) for view in views]
        by_size = {1: own} | {
            3 + k: [np.sqrt(column)] for k, column in enumerate(closed_walks(side, lengths).T)
        }
        scale = 1 / np.sqrt(np.maximum(side.degree, 1))

        def heard(columns: list[Array], by_kind: list[Array]) -> list[Array]:
            return [neighbour_sums(side, _standardised(x), view) * scale for x in columns for view in by_kind]

        if spread:
            contrasts = [view - view @ channels.shares[0] for view in views]
            two = heard(own, [ones]) + heard([np.sqrt(side.degree), *own[:3]], contrasts[:3]) if views else []
            three = heard(two[:8], [ones, *contrasts[:1]])
            for size, columns in [(k + 1, heard(by_size[k], [ones])) for k in by_size if k > 1] + [
                (2, two),
                (3, three),
            ]:
                by_size[size] = by_size.get(size, []) + columns
        return by_size

    in_a, in_b = each(count, sides, len(channels.a.idx))
    sizes = sorted(size for size in in_a if in_a[size])
    return [(size, [_standardised(np.column_stack(found[size])) for found in (in_a, in_b)]) for size in sizes]


def _views(channels: Channels) -> list[Array]:
    """Weightings of the kinds: by each channel's level and, if there are few, by whether it is heavy."""
    levels = channels.levels.T[
        np.argsort(-(channels.shares[0] @ channels.levels), kind="stable")[:MOST_VIEWS]
    ]
    graded = [level for level in levels if len(np.unique(level[level > 0])) > 2]
    return [
        *levels,
        *(np.square(level - level.mean()) * (level > 0) * 10 for level in graded if len(levels) == 1),
    ]


@inner
def _products(counts: Array, i: int, forests: Array, out: Array, at: int) -> None:
    """For each forest, the product over its trees of the Hermite polynomial of the tree's multiplicity."""
    for row in range(len(forests)):
        product = np.float32(1)
        for place in range(forests.shape[1]):
            tree, multiplicity = np.uint32(forests[row, place, 0]), forests[row, place, 1]
            if multiplicity == 0:
                break
            x = min(max(counts[i, tree], np.float32(-SQUEEZE)), np.float32(SQUEEZE))
            lower, value = np.float32(1), x
            for order in range(1, multiplicity):
                lower, value = value, (x * value - _ROOTS[order] * lower) * _INVERSE_ROOTS[order + 1]
            product *= value
        out[np.uint64(at + row)] = product


@kernel
def _multiply(start: int, stop: int, counts: Array, forests: Array, products: Array) -> None:
    for i in range(start, stop):
        _products(counts, i, forests, products, i * len(forests))


@kernel
def _describe(
    start: int, stop: int, side: Side, products: Array, width: int, counts: Array, known: Array, out: Array
) -> None:
    """Rows of: the neighbours' products, summed, then the vertex's own known ones."""
    last = side.ptr[stop] - 1
    for i in range(start, stop):
        at = (i - start) * (width + len(known))
        scale = 1 / np.sqrt(max(side.ptr[i + 1] - side.ptr[i], 1))
        for lane in range(0, width, LANES):  # what spills past `width` is overwritten next
            total = repeat(0.0)
            for edge in range(side.ptr[i], side.ptr[i + 1]):
                ahead = np.int64(side.idx[min(edge + 24, last)]) * width + lane
                prefetch(products, ahead)
                prefetch(products, ahead + 16)
                prefetch(products, ahead + LANES - 1)
                total = total + load(products, np.int64(side.idx[edge]) * width + lane)
            store(out, at + lane, total * scale)
        _products(counts, i, known, out, at + width)
