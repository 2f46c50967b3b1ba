"""From any score to a log likelihood ratio: how much more often true pairs have it than others.

Scores, features and the values of edges all go through here, so each source's strength is fitted, and a
useless one ends flat. Only the order of a score's values matters.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.native.kernels import inner

# Before any matching, this share of the true pairs is assumed to stand out in each source.
FIRST_TRUST = 0.5
# The assumption counts as this many pairs against the measured ones.
ASSUMED_PAIRS = 4.0


class Curve(NamedTuple):
    """A rising broken line, flat beyond its ends. Both arrays are float32, and empty for no source."""

    scores: Array
    ratios: Array


FLAT = Curve(np.zeros(0, np.float32), np.zeros(0, np.float32))


@inner
def ratio_at(curve: Curve, score: float) -> float:
    above = 0
    for knot in range(len(curve.scores)):
        above += score > curve.scores[knot]
    if above in (0, len(curve.scores)):
        return float(curve.ratios[max(above - 1, 0)])
    low, high = curve.scores[above - 1], curve.scores[above]
    step = curve.ratios[above] - curve.ratios[above - 1]
    return float(curve.ratios[above - 1] + step * (score - low) / (high - low))


def fit_ratios(centres: Array, chance: Array, seen: Array, rarest: float) -> Curve:
    """From bins in rising order: their scores, and how many other pairs and true pairs each holds.

    A true pair's rank among all pairs is assumed to be spread evenly in the log, down to the share `rarest`.
    """
    from scipy.optimize import isotonic_regression

    used = chance + seen > 0
    centres, seen, chance = centres[used], seen[used], np.maximum(chance[used], 0.5)
    chance = chance / chance.sum()
    standing_out = 1 / np.maximum(np.cumsum(chance[::-1])[::-1], rarest)
    assumed = chance * (1 - FIRST_TRUST + FIRST_TRUST * standing_out / (chance @ standing_out))
    shares = (seen + ASSUMED_PAIRS * assumed) / (seen.sum() + ASSUMED_PAIRS)
    fit = isotonic_regression(shares / chance, weights=chance)
    # One knot for each level stretch, so that the line still rises through it.
    first = fit.blocks[:-1]
    middles = np.add.reduceat(centres * shares, first) / np.add.reduceat(shares, first)
    return Curve(middles.astype(np.float32), np.log(fit.x[first]).astype(np.float32))


def fit_curve(others: Array, true: Array, n: int) -> Curve:
    """From the scores of a sample of other pairs and of the true pairs, among graphs of n vertices."""
    others, true = np.sort(others), np.sort(true)
    above = np.unique(len(others) >> np.arange(1, 40))[::-1]  # each cut halves what lies above it
    cuts = np.unique(others[len(others) - 1 - above])
    ends = [np.r_[0, np.searchsorted(scores, cuts, "right"), len(scores)] for scores in (others, true)]
    middles = [
        np.append(scores, 0)[(end[:-1] + end[1:]) // 2]
        for scores, end in zip((others, true), ends, strict=True)
    ]
    chance, seen = map(np.diff, ends)
    return fit_ratios(np.where(seen > chance, middles[1], middles[0]), chance, seen, 1 / n)


def normal_scores(values: Array) -> Array:
    """Ranks as standard normal quantiles, so that no scale or outlier dominates."""
    from scipy.special import ndtri

    return np.asarray(ndtri(quantiles(values)), np.float32)


def quantiles(values: Array) -> Array:
    """Each value's rank, between 0 and 1. Equal values share theirs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.take((np.cumsum(counts) - counts / 2) / max(len(values), 1), which)


def in_one_unit(first: Array, second: Array) -> tuple[Array, Array]:
    """One quantity as two graphs measured it: as it is if they agree on its scale, or but for a power of ten,
    and otherwise as each graph's own ranks."""
    if min(len(first), len(second)) == 0:
        return first, second
    size = max(np.abs(first).max(), np.abs(second).max(), np.finfo(float).tiny)
    first, second = first / size, second / size
    sizes = [np.quantile(np.abs(values[:: 1 + len(values) // 4096]), 0.75) for values in (first, second)]
    if min(sizes) > 0:
        second = second * 10 ** np.round(np.log10(sizes[0] / sizes[1]))
    grid, one, other = np.linspace(0.02, 0.98, 25), np.sort(first), np.sort(second)
    marks = np.concatenate([values[(grid * len(values)).astype(int)] for values in (one, other)])
    gap = np.abs(np.searchsorted(one, marks) / len(one) - np.searchsorted(other, marks) / len(other)).max()
    # Kolmogorov and Smirnov's bound, and room for the two graphs holding different vertices.
    if gap < 2 * np.sqrt(1 / len(one) + 1 / len(other)) + 0.15:
        return first, second
    return normal_scores(first), normal_scores(second)
