"""Vertex features and loops as columns that the two graphs can be compared on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.hints import Features
from graphmatch.model.curves import ASSUMED_PAIRS, FIRST_TRUST, in_one_unit
from graphmatch.model.kinds import weight_levels
from graphmatch.model.points import Points

LOOP_LEVELS = 3


@dataclass(frozen=True)
class Columns:
    points: Points | None  # the numeric features
    # int32, -1 where missing; no two columns share a code. With `points`, the first stands for the whole row.
    codes_a: Array
    codes_b: Array
    n_codes: int

    @classmethod
    def prepare(cls, a: Graph, b: Graph, features: tuple[Features, Features] | None) -> Columns:
        n_a, points, categories = a.n_vertices, None, []
        if features is not None:
            if width := features[0].numeric.shape[1]:
                categories.append(_row_codes(np.vstack([features[0].numeric, features[1].numeric])))
                distinct = categories[0].max() + 1
                if distinct > min(width + 1, len(categories[0]) / 2):  # more than one category, spelled out
                    both = np.column_stack(list(map(_tamed, features[0].numeric.T, features[1].numeric.T)))
                    points = Points.whitened(both[:n_a], both[n_a:]) if both.any() else None
            categories.extend(np.vstack([features[0].categorical, features[1].categorical]).T)
        for layer_a, layer_b in zip(a.layers, b.layers, strict=True):
            loops = [layer_a.diagonal(), layer_b.diagonal()]
            if loops[0].any() and loops[1].any():
                categories.append(np.concatenate([_loop_codes(weights) for weights in loops]))
        codes, n_codes = np.empty((n_a + b.n_vertices, len(categories)), np.int32), 0
        for column, category in enumerate(categories):
            codes[:, column] = np.where(category < 0, -1, category + n_codes)
            n_codes += int(category.max()) + 1
        return cls(points, codes[:n_a], codes[n_a:], n_codes)

    def among(self, rows: Array, columns: Array) -> Columns:
        points = self.points and replace(self.points, a=self.points.a[rows], b=self.points.b[columns])
        return Columns(points, self.codes_a[rows], self.codes_b[columns], self.n_codes)

    def code_ratios(self, partner: Array) -> tuple[Array, Array]:
        """The log likelihood ratio of sharing each code, and of differing in each column."""
        rows = np.flatnonzero(partner >= 0)
        same, other = np.zeros(self.n_codes, np.float32), np.zeros(self.codes_a.shape[1], np.float32)
        for column, (in_a, in_b) in enumerate(zip(self.codes_a.T, self.codes_b.T, strict=True)):
            share_a, share_b = (
                np.bincount(codes[codes >= 0], minlength=len(same)) / max(np.sum(codes >= 0), 1)
                for codes in (in_a, in_b)
            )
            mine, theirs = in_a[rows], in_b[partner[rows]]
            known = (mine >= 0) & (theirs >= 0)
            chance = min(float(share_a @ share_b), 0.999)
            inherited = max(np.sum(known & (mine == theirs)) - chance * known.sum(), 0) / (1 - chance)
            rate = min((inherited + ASSUMED_PAIRS * FIRST_TRUST) / (known.sum() + ASSUMED_PAIRS), 0.9999)
            shared = (share_a > 0) & (share_b > 0)
            if shared.any():
                same[shared] = np.log(1 - rate + rate / np.maximum(share_a, share_b)[shared])
                other[column] = np.log(1 - rate)
        return same, other

    def sharing_codes(self, count: int) -> list[Array]:
        """Candidates, n_a x `count` each: vertices of b with the same code in a column, or in all of them."""
        n_a, both = len(self.codes_a), np.vstack([self.codes_a, self.codes_b])
        keys = list(both.T) + ([_row_codes(both.astype(float))] if both.shape[1] > 1 else [])
        found = []
        for key in keys:
            order = np.argsort(key[n_a:], kind="stable").astype(np.int32)
            first, stop = (np.searchsorted(key[n_a:][order], key[:n_a], side) for side in ("left", "right"))
            if (known := (stop > first) & (key[:n_a] >= 0)).any():
                # Each starts at its own place, so that a large category does not all name the same few.
                steps = (np.arange(n_a)[:, None] + np.arange(count)) % np.maximum(stop - first, 1)[:, None]
                found.append(np.where(known[:, None], order.take(first[:, None] + steps, mode="clip"), -1))
        return found


def _tamed(first: Array, second: Array) -> Array:
    """A column of both graphs, with mean 0 and variance 1, its long tails drawn in, and 0 where missing."""
    known = ~np.isnan(np.concatenate([first, second]))
    values = np.concatenate(in_one_unit(first[~np.isnan(first)], second[~np.isnan(second)]))
    column = np.zeros(len(known), np.float32)
    if len(values) and np.ptp(values):
        values = values - np.median(values)
        values = np.arcsinh(values / (3 * np.median(np.abs(values[values != 0]))))
        column[known] = (values - values.mean()) / values.std()
    return column


def _row_codes(raw: Array) -> Array:
    """Equal codes for equal rows, and -1 for a row with no value."""
    rows = np.ascontiguousarray(np.where(np.isnan(raw), np.inf, raw) + 0.0)
    codes = np.unique(rows.view(f"V{rows.shape[1] * 8}").ravel(), return_inverse=True)[1]
    return np.where(np.isnan(raw).all(1), -1, codes)


def _loop_codes(weights: Array) -> Array:
    codes = np.zeros(len(weights), np.int64)
    codes[weights != 0] = weight_levels(weights[weights != 0], LOOP_LEVELS)
    return codes
