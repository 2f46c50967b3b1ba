"""What a pair of vertices has in common apart from its edges: degree, features and similarity.

Each source becomes a log likelihood ratio whose strength is measured on the current matching.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.model.channels import Channels, find_edge, heterogeneity
from graphmatch.model.features import Columns, gaussian_terms, score_bins
from graphmatch.native.kernels import inner, kernel

# Before any matching, this share of the true pairs is assumed to stand out in each source.
FIRST_TRUST = 0.5
# The assumption counts as this many pairs against the measured ones.
ASSUMED_PAIRS = 4.0
# Conserved edges already make degrees agree, so only this part of their agreement is new evidence.
DEGREE_WEIGHT = 0.3
# Degrees differ like Poisson counts below this, and by a factor above it.
DEGREE_KNEE = 20.0
RANDOM_PAIRS = 1 << 16

_NO_INTS, _NO_FLOATS = np.zeros(0, np.int32), np.zeros(0, np.float32)


class Affinity(NamedTuple):
    """The sources' log likelihood ratios, as kernels take them. An absent source has empty arrays."""

    level_a: Array  # degrees, scaled so that the ratio falls by their squared difference
    level_b: Array
    level_gain: float  # the ratio at equal degrees
    codes_a: Array  # a column per category; the first stands for the whole numeric row, if there is one
    codes_b: Array
    same_code: Array  # by code
    other_code: Array  # by column
    left: Array  # left[i] @ right[k] scores numeric features
    right: Array
    knots: Array  # where that score's bins meet
    by_knot: Array
    listed_ptr: Array  # similarity, as a CSR matrix of bins; no `listed_idx` when it is dense
    listed_idx: Array
    listed_bin: Array
    by_bin: Array  # bin 0: the pair is not listed


@inner
def hinted(affinity: Affinity, i: int, k: int) -> float:
    """The log likelihood ratio of a pair from features and similarity."""
    ratio, identical = 0.0, False
    for column in range(affinity.codes_a.shape[1]):
        code, other = affinity.codes_a[i, column], affinity.codes_b[k, column]
        if code >= 0 and other >= 0:
            ratio += affinity.same_code[code] if code == other else affinity.other_code[column]
            identical |= column == 0 and code == other
    if len(affinity.by_knot) and not identical:
        score, place = np.float32(0), 0
        for column in range(affinity.left.shape[1]):
            score += affinity.left[i, column] * affinity.right[k, column]
        for knot in range(len(affinity.knots)):
            place += score > affinity.knots[knot]
        ratio += affinity.by_knot[place]
    if len(affinity.by_bin):
        ratio += affinity.by_bin[_similarity_bin(affinity, i, k)]
    return ratio


@inner
def alike(affinity: Affinity, i: int, k: int) -> float:
    """The log likelihood ratio of a pair from every source."""
    if len(affinity.level_a) == 0:
        return hinted(affinity, i, k)
    # Quadratic up to a gap of one and linear beyond: real degrees sometimes change a lot.
    gap = abs(float(affinity.level_a[i] - affinity.level_b[k]))
    return hinted(affinity, i, k) + affinity.level_gain - (gap * gap if gap < 1 else 2 * gap - 1)


@inner
def _similarity_bin(affinity: Affinity, i: int, k: int) -> int:
    if len(affinity.listed_ptr) == 0:
        return int(affinity.listed_bin[i * len(affinity.codes_b) + k])
    entry = find_edge(affinity.listed_ptr, affinity.listed_idx, i, k)
    return 0 if entry < 0 else int(affinity.listed_bin[entry])


@kernel
def hinted_pairs(affinity: Affinity, rows: Array, columns: Array) -> Array:
    ratios = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        ratios[pair] = hinted(affinity, rows[pair], columns[pair])
    return ratios


@kernel
def add_hinted(start: int, stop: int, affinity: Affinity, rows: Array, columns: Array, out: Array) -> None:
    for row in range(start, stop):
        for column in range(len(columns)):
            out[row, column] += hinted(affinity, rows[row], columns[column])


@dataclass(frozen=True)
class Sources:
    """Everything but the edges, ready to be weighed."""

    channels: Channels
    columns: Columns
    similarity: Array | Sparse | None  # bins, from 1 up
    similarity_chance: Array  # the share of all pairs in each bin

    @classmethod
    def prepare(cls, channels: Channels, columns: Columns, similarity: Array | Sparse | None) -> Sources:
        if similarity is None:
            return cls(channels, columns, None, _NO_FLOATS)
        listed = sp.csr_array(similarity).sorted_indices() if sp.issparse(similarity) else None
        scores = np.ravel(similarity) if listed is None else listed.data
        sample = scores[:: max(1, len(scores) >> 22) | 1]
        bins = (1 + np.searchsorted(score_bins(sample, channels.a.n / max(len(scores), 1)), scores)).astype(
            np.uint8
        )
        counts = np.bincount(bins, minlength=1).astype(float)
        counts[0] = channels.a.n * channels.b.n - len(scores)
        if listed is not None:
            binned = sp.csr_array((bins, listed.indices, listed.indptr), shape=similarity.shape)
            return cls(channels, columns, binned, counts / counts.sum())
        return cls(channels, columns, bins.reshape(similarity.shape), counts / counts.sum())

    @property
    def any(self) -> bool:
        """Whether there is more than degrees."""
        return self.similarity is not None or self.columns.codes_a.shape[1] > 0

    def weigh(self, partner: Array | None = None) -> Affinity:
        """The ratios that a matching bears out or, with none, those that FIRST_TRUST assumes."""
        rows = _NO_INTS if partner is None else np.flatnonzero(partner >= 0)
        columns = _NO_INTS if partner is None else partner[rows]
        return Affinity(
            *self._degrees(rows, columns),
            *self._categories(rows, columns),
            *self._numbers(rows, columns),
            *self._listed(rows, columns),
        )

    def _degrees(self, rows: Array, columns: Array) -> tuple[Array, Array, float]:
        a, b = self.channels.a, self.channels.b
        if len(rows) == 0 or not (a.uneven and b.uneven):
            return _NO_FLOATS, _NO_FLOATS, 0.0
        degree_a, degree_b = a.degree, b.degree
        ratio = np.sqrt((degree_a[rows].sum() + 1) / (degree_b[columns].sum() + 1))
        level_a, level_b = (
            np.arcsinh(np.sqrt(degree * np.float32(scale / DEGREE_KNEE) + 0.02, dtype=np.float32))
            for degree, scale in ((degree_a, 1 / ratio), (degree_b, ratio))
        )
        gaps = level_a[rows] - level_b[columns]
        apart = gaps @ gaps / len(rows) + 0.02 / DEGREE_KNEE + 1 / len(rows) / DEGREE_KNEE
        weight = DEGREE_WEIGHT * min(heterogeneity(degree_a), heterogeneity(degree_b))
        scale = np.float32(np.sqrt(weight / (2 * apart)))
        by_chance = float(level_a.var() + level_b.var()) * float(scale) ** 2
        return level_a * scale, level_b * scale, math.log1p(2 * by_chance) / 2

    def _categories(self, rows: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
        codes_a, codes_b = self.columns.codes_a, self.columns.codes_b
        same = np.zeros(self.columns.n_codes, np.float32)
        other = np.zeros(codes_a.shape[1], np.float32)
        for column, (in_a, in_b) in enumerate(zip(codes_a.T, codes_b.T, strict=True)):
            share_a, share_b = (
                np.bincount(codes[codes >= 0], minlength=len(same)) / max(np.sum(codes >= 0), 1)
                for codes in (in_a, in_b)
            )
            known = (in_a[rows] >= 0) & (in_b[columns] >= 0)
            agreeing = np.sum(known & (in_a[rows] == in_b[columns]))
            chance = min(float(share_a @ share_b), 0.999)
            inherited = max(agreeing - chance * known.sum(), 0) / (1 - chance)
            rate = min((inherited + ASSUMED_PAIRS * FIRST_TRUST) / (known.sum() + ASSUMED_PAIRS), 0.9999)
            shared = (share_a > 0) & (share_b > 0)
            if shared.any():
                same[shared] = np.log(1 - rate + rate / np.maximum(share_a, share_b)[shared])
                other[column] = np.log(1 - rate)
        return codes_a, codes_b, same, other

    def _numbers(self, rows: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
        z_a, z_b = self.columns.numbers_a, self.columns.numbers_b
        if z_a.shape[1] == 0:
            return z_a, z_b, _NO_FLOATS, _NO_FLOATS
        # Pairs with identical rows are scored as a category.
        differing = self.columns.codes_a[rows, 0] != self.columns.codes_b[columns, 0]
        rows, columns = rows[differing], columns[differing]
        assumed = ASSUMED_PAIRS * z_a.shape[1]
        shared = z_a[rows].T @ z_b[columns]
        spread = (z_a[rows].T @ z_a[rows] + z_b[columns].T @ z_b[columns]) / 2
        rho, axes = np.linalg.eigh((shared + shared.T) / 2 - spread)
        rho = np.clip((len(rows) + rho + 0.8 * assumed) / (len(rows) + assumed), 0, 0.999)
        left, right = gaussian_terms(z_a @ axes, z_b @ axes, rho)
        draw = np.random.default_rng(0).integers
        chance = np.einsum(
            "ij,ij->i", *(terms[draw(len(terms), size=RANDOM_PAIRS)] for terms in (left, right))
        )
        knots = score_bins(chance, 1 / len(z_b)).astype(np.float32)
        shares = np.bincount(np.searchsorted(knots, chance), minlength=len(knots) + 1) / RANDOM_PAIRS
        seen = np.searchsorted(knots, np.einsum("ij,ij->i", left[rows], right[columns]))
        return left, right, knots, self._bin_ratios(shares, seen)

    def _listed(self, rows: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
        bins = self.similarity
        if bins is None:
            return _NO_INTS, _NO_INTS, np.zeros(0, np.uint8), _NO_FLOATS
        seen = np.asarray(bins[rows, columns]) if len(rows) else _NO_INTS
        ratios = self._bin_ratios(self.similarity_chance, seen)
        if isinstance(bins, np.ndarray):
            return _NO_INTS, _NO_INTS, bins.ravel(), ratios
        return bins.indptr.astype(np.int32), bins.indices.astype(np.int32), bins.data, ratios

    def _bin_ratios(self, chance: Array, seen: Array) -> Array:
        """Per bin of a score: the log of true pairs' share over all pairs', never falling as it rises."""
        from scipy.optimize import isotonic_regression

        chance = np.maximum(chance, 1e-15)
        # Assume that a true pair's rank is spread evenly in the log, from the best n pairs to all.
        best = 1 / max(self.channels.a.n, self.channels.b.n)
        above = np.append(np.cumsum(chance[::-1])[::-1], 0)
        likely = np.minimum(-np.diff(np.log1p(above / best)) / np.log1p(1 / best), chance / best)
        likely = np.maximum(likely, np.minimum(chance / best, 1) * (above[:-1] <= 2 * best))
        assumed = FIRST_TRUST * likely / max(likely.sum(), 1)
        assumed += (1 - assumed.sum()) * chance
        shares = (np.bincount(seen, minlength=len(chance)) + ASSUMED_PAIRS * assumed) / (
            len(seen) + ASSUMED_PAIRS
        )
        return np.asarray(np.log(isotonic_regression(shares / chance, weights=chance).x), np.float32)

    def suggestions(self) -> tuple[Array, Array]:
        """Pairs that a source names outright: listed as similar, or sharing a rare category."""
        rows, columns = self.columns.rare_pairs()
        if self.similarity is None or isinstance(self.similarity, np.ndarray):
            return rows, columns
        listed = entry_rows(self.similarity), self.similarity.indices.astype(np.int32)
        return np.concatenate([rows, listed[0]]), np.concatenate([columns, listed[1]])
