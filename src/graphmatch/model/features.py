"""Vertex features and loops as columns that the two graphs can be compared on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.hints import Features
from graphmatch.model.kinds import weight_levels

# Numeric features are cut to their strongest components, so that a pair costs a short dot product.
MAX_COMPONENTS = 62
# A category with at most this many vertices in b names its pairs as candidates.
RARE_CATEGORY = 8
# Columns whose spreads differ by more than this are taken to be in different units.
UNIT_RATIO = 3.0
LOOP_LEVELS = 3


@dataclass(frozen=True)
class Columns:
    numbers_a: Array  # whitened, float32
    numbers_b: Array
    codes_a: Array  # int32, -1 where missing; no two columns share a code
    codes_b: Array
    n_codes: int

    @classmethod
    def prepare(cls, a: Graph, b: Graph, features: tuple[Features, Features] | None) -> Columns:
        n_a, n = a.n_vertices, a.n_vertices + b.n_vertices
        numbers, categories = np.zeros((n, 0), np.float32), []
        if features is not None:
            if features[0].numeric.shape[1]:
                raw = np.vstack([features[0].numeric, features[1].numeric])
                numbers = _whitened(raw, n_a)
                categories.append(_row_codes(raw))
            categories.extend(np.vstack([features[0].categorical, features[1].categorical]).T)
        for layer_a, layer_b in zip(a.layers, b.layers, strict=True):
            loops = [layer_a.diagonal(), layer_b.diagonal()]
            if loops[0].any() and loops[1].any():
                categories.append(np.concatenate([_loop_codes(weights) for weights in loops]))
        codes, n_codes = np.empty((n, len(categories)), np.int32), 0
        for column, category in enumerate(categories):
            codes[:, column] = np.where(category < 0, -1, category + n_codes)
            n_codes += int(category.max()) + 1
        return cls(numbers[:n_a], numbers[n_a:], codes[:n_a], codes[n_a:], n_codes)

    def rare_pairs(self) -> tuple[Array, Array]:
        """The pairs that share a category with few members."""
        members = []
        for codes in (self.codes_a, self.codes_b):
            vertices, columns = np.nonzero(codes >= 0)
            entries = np.ones(len(vertices), bool), (vertices, codes[vertices, columns])
            members.append(sp.csc_array(entries, shape=(len(codes), self.n_codes)))
        rare = np.diff(members[1].indptr) <= RARE_CATEGORY
        pairs = (members[0][:, rare] @ members[1][:, rare].T).tocoo()
        return pairs.row.astype(np.int32), pairs.col.astype(np.int32)


def gaussian_terms(z_a: Array, z_b: Array, rho: Array) -> tuple[Array, Array]:
    """left[i] @ right[k] is the log likelihood ratio that two whitened rows correlate at `rho`."""
    gain = rho / (1 - rho**2)
    own_a, own_b = (-np.square(z) @ (gain * rho / 2) for z in (z_a, z_b))
    left = np.column_stack([z_a * gain, own_a - np.log1p(-(rho**2)).sum() / 2, np.ones(len(z_a))])
    right = np.column_stack([z_b, np.ones(len(z_b)), own_b])
    return np.ascontiguousarray(left, np.float32), np.ascontiguousarray(right, np.float32)


def score_bins(scores: Array, finest: float) -> Array:
    """Cuts that halve what lies above them, until well under the share `finest`. Ties stay together."""
    if len(scores) == 0:
        return np.zeros(0)
    tails = 0.5 ** np.arange(1, max(-np.log2(finest) + 3, 3))
    cuts = np.unique(np.quantile(scores, 1 - tails, method="lower"))
    below_top = scores[scores < scores.max()]
    if cuts[-1] == scores.max():  # many share the top score: the last cut goes just under them
        cuts = np.unique(np.append(cuts[:-1], below_top.max())) if len(below_top) else cuts[:-1]
    return cuts


def normal_scores(values: Array) -> Array:
    """Ranks as standard normal quantiles, so that no scale or outlier dominates. NaN becomes 0."""
    from scipy.special import ndtri

    known, scores = ~np.isnan(values), np.zeros(len(values), np.float32)
    _, which, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    scores[known] = ndtri((np.cumsum(counts) - counts / 2) / known.sum())[which]
    return scores


def _whitened(raw: Array, n_a: int) -> Array:
    scores = np.empty(raw.shape, np.float32)
    for column, values in enumerate(raw.T):
        parts = [part[~np.isnan(part)] for part in (values[:n_a], values[n_a:])]
        low, high = sorted(part.std() if len(part) else 0.0 for part in parts)
        apart = low > 0 and (high > UNIT_RATIO * low or abs(parts[0].mean() - parts[1].mean()) > high)
        groups = (values[:n_a], values[n_a:]) if apart else (values,)
        scores[:, column] = np.concatenate([normal_scores(group) for group in groups])
    scores -= scores.mean(0)
    variances, axes = np.linalg.eigh((scores.T @ scores).astype(float) / len(scores))
    kept = np.flatnonzero(variances > 1e-4 * variances.max())[-MAX_COMPONENTS:]
    return np.asarray(scores @ (axes[:, kept] / np.sqrt(variances[kept])), np.float32)


def _row_codes(raw: Array) -> Array:
    """Equal codes for equal rows, and -1 for a row with no value."""
    rows = np.ascontiguousarray(np.where(np.isnan(raw), np.inf, raw) + 0.0)
    codes = np.unique(rows.view(f"V{rows.shape[1] * 8}").ravel(), return_inverse=True)[1]
    return np.where(np.isnan(raw).all(1), -1, codes)


def _loop_codes(weights: Array) -> Array:
    codes = np.zeros(len(weights), np.int64)
    codes[weights != 0] = weight_levels(weights[weights != 0], LOOP_LEVELS)
    return codes
