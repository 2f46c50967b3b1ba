"""Distances between the empirical distributions of all pairs of vertices: equations (9) and (27)."""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from graphmatch.arrays import Array
from graphmatch.methods.rounding import Scorer
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

# The distance from a vertex without neighbours to any other. Finite, for the exact solver's sake.
FAR = 1e9
# Rows that share one pass over b's values, and columns whose running sums stay in the first-level cache.
ROW_BLOCK = 128
COLUMN_TILE = 256

# All samples' values in rising order, the sample of each value, and the mass of one value in each sample.
Events: TypeAlias = tuple[Array, Array, Array]


class Samples(NamedTuple):
    """Vertex i's sample is `values[starts[i]:starts[i + 1]]`."""

    starts: Array
    values: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def pick(self, vertices: Array) -> Samples:
        sizes = self.sizes[vertices]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        slots = np.repeat(self.starts[vertices] - starts[:-1], sizes) + np.arange(starts[-1])
        return Samples(starts, self.values[slots])

    def histograms(self, which: Array, bins: int) -> Array:
        """For each sample, the share of its values that `which` puts in each bin."""
        counts = np.bincount(self.owners * bins + which, minlength=len(self.sizes) * bins)
        return counts.reshape(-1, bins) / np.maximum(self.sizes, 1)[:, None]


def padded(features: Array) -> Array:
    """As `minus_l1` wants them: float32, with zeros up to a multiple of eight columns."""
    wide = np.zeros((len(features), -(-features.shape[1] // 8) * 8), np.float32)
    wide[:, : features.shape[1]] = features
    return wide


def l1_scorer(features_a: Array, features_b: Array) -> Scorer:
    """Minus the l1 distance between rows."""
    left, right = padded(features_a), padded(features_b).T.copy()

    def score(rows: Array, columns: Array) -> Array:
        scores = np.empty((len(rows), len(columns)), np.float32)
        in_blocks(minus_l1, len(rows), ROW_BLOCK, left[rows], right.take(columns, axis=1), scores)
        return scores

    return score


def cdf_scorer(a: Samples, b: Samples, p: float) -> Scorer:
    """Minus the Lp distance between distribution functions, exactly, for p = 1, 2 or infinity."""
    if p != 1:
        return lambda rows, columns: _swept(a.pick(rows), b.pick(columns), p)
    tabulate = _quantiles if a.values.dtype.kind == "f" else _distribution_functions
    return l1_scorer(*tabulate(a, b))


def keeping_apart(score: Scorer, empty_a: Array, empty_b: Array) -> Scorer:
    """`score`, with the vertices that have no profile far from everything."""

    def guarded(rows: Array, columns: Array) -> Array:
        scores = score(rows, columns)
        scores[empty_a[rows]] = scores[:, empty_b[columns]] = -FAR
        return scores

    return guarded


def _distribution_functions(a: Samples, b: Samples) -> list[Array]:
    """Degrees take few values, so the area between two CDFs is a short sum over the gaps between them."""
    occurs = np.bincount(np.concatenate([a.values, b.values]), minlength=1) > 0
    occurs[0] |= not occurs.any()
    support, rank = np.flatnonzero(occurs), np.cumsum(occurs) - 1
    gaps = np.diff(support, append=support[-1])
    return [side.histograms(rank[side.values], len(support)).cumsum(axis=1) * gaps for side in (a, b)]


def _quantiles(a: Samples, b: Samples) -> list[Array]:
    """A matrix's rows are equally long, so that area is a sum over the steps of the quantile functions."""
    n_a, n_b = int(a.sizes[0]), int(b.sizes[0])
    steps = np.union1d(np.arange(n_a) * n_b, np.arange(n_b) * n_a)
    widths = np.diff(steps, append=n_a * n_b) / (n_a * n_b)
    centre = a.values.mean()  # float32 keeps more of a difference around zero
    return [
        (np.sort(side.values.reshape(-1, n), axis=1)[:, steps // other] - centre) * widths
        for side, n, other in ((a, n_a, n_b), (b, n_b, n_a))
    ]


def _swept(a: Samples, b: Samples, p: float) -> Array:
    """One pass over b's values in rising order serves a whole block of a's vertices."""
    scores = np.empty((len(a.sizes), len(b.sizes)), np.float32)
    centre = a.values.mean() if len(a.values) else 0.0

    def events(samples: Samples) -> Events:
        order = np.argsort(samples.values)
        return samples.values[order] - centre, samples.owners[order], 1 / np.maximum(samples.sizes, 1)

    events_b = events(b)
    spread_b = _spread(*events_b, np.zeros(len(b.sizes)), np.zeros(len(b.sizes)))

    def block(start: int, stop: int) -> None:
        events_a = events(a.pick(np.arange(start, stop)))
        found, state = np.zeros((len(b.sizes), stop - start)), np.zeros((2, stop - start))
        if p == math.inf:
            _largest_gaps(events_a, events_b, state[0], state[1], np.zeros(len(b.sizes)), found)
        else:
            # The integral of (F - G)² is E|X - Y| - E|X - X'| / 2 - E|Y - Y'| / 2.
            state[0] = -1
            state[1] = np.bincount(events_a[1], events_a[0], stop - start) * events_a[2]
            _mean_differences(events_a, events_b, state[0], state[1], found)
            spread_a = _spread(*events_a, np.zeros(stop - start), np.zeros(stop - start))
            found = np.sqrt(np.maximum(found - spread_a - spread_b[:, None], 0))
        scores[start:stop] = -found.T

    in_blocks(block, len(a.sizes), ROW_BLOCK)
    return scores


@kernel
def minus_l1(start: int, stop: int, left: Array, right: Array, scores: Array) -> None:
    """Between these rows of `left` and every column of `right`."""
    for first in range(0, right.shape[1], COLUMN_TILE):
        last = min(first + COLUMN_TILE, right.shape[1])
        for i in range(start, stop):
            for k in range(first, last):
                scores[i, k] = 0
        for f in range(0, len(right), 8):
            for i in range(start, stop):
                for column in range(np.uint64(first), np.uint64(last)):
                    total = scores[i, column]
                    for step in range(8):
                        total -= abs(left[i, np.uint64(f + step)] - right[np.uint64(f + step), column])
                    scores[i, column] = total


@kernel
def _spread(values: Array, owners: Array, weights: Array, cdf: Array, spread: Array) -> Array:
    """E|X - X'| / 2 of each sample, from the values in rising order."""
    for event in range(len(values)):
        i = owners[event]
        spread[i] += weights[i] * values[event] * (2 * cdf[i] + weights[i] - 1)
        cdf[i] += weights[i]
    return spread


@kernel
def _mean_differences(a: Events, b: Events, slope: Array, offset: Array, found: Array) -> None:
    """E|X - y| is piecewise linear in y: `slope` and `offset` follow it."""
    (xs, owners_a, weights_a), (ys, owners_b, weights_b) = a, b
    passed = 0
    for event in range(len(ys)):
        y, k = ys[event], owners_b[event]
        while passed < len(xs) and xs[passed] < y:
            i = owners_a[passed]
            slope[i] += 2 * weights_a[i]
            offset[i] -= 2 * weights_a[i] * xs[passed]
            passed += 1
        weight = weights_b[k]
        for i in range(len(slope)):
            found[k, i] += weight * (slope[i] * y + offset[i])


@kernel
def _largest_gaps(a: Events, b: Events, below: Array, up_to: Array, cdf_b: Array, found: Array) -> None:
    """F - G peaks just before a step of G, and G - F on one."""
    (xs, owners_a, weights_a), (ys, owners_b, weights_b) = a, b
    passed = reached = 0
    for event in range(len(ys)):
        y, k = ys[event], owners_b[event]
        while passed < len(xs) and xs[passed] < y:
            below[owners_a[passed]] += weights_a[owners_a[passed]]
            passed += 1
        while reached < len(xs) and xs[reached] <= y:
            up_to[owners_a[reached]] += weights_a[owners_a[reached]]
            reached += 1
        before = cdf_b[k]
        after = cdf_b[k] = before + weights_b[k]
        for i in range(len(below)):
            found[k, i] = max(found[k, i], below[i] - before, after - up_to[i])
