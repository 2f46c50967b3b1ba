"""What the user knows besides the edges, by vertex position."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array, Sparse, inverse


@dataclass(frozen=True)
class Features:
    """One graph's vertex features. Columns, and category codes, mean the same in both graphs."""

    numeric: Array  # n x p float64, NaN where missing
    categorical: Array  # n x q int32, -1 where missing

    def reordered(self, order: Array) -> Features:
        return Features(self.numeric[order], self.categorical[order])


@dataclass(frozen=True)
class Hints:
    seeds: Array  # int32 over a's vertices: position in b, or -1
    # n_a x n_b and finite. In a csr_array the stored entries, zeros included, are the scored pairs.
    similarity: Array | Sparse | None = None
    features: tuple[Features, Features] | None = None
    # A row per vertex and a column for each way of grouping: pairs stay inside a group, and -1 is free.
    groups: tuple[Array, Array] | None = None
    forbidden: Sparse | None = None  # n_a x n_b, bool
    candidates: Sparse | None = None  # the same: no other pair is allowed

    @property
    def constrained(self) -> bool:
        return not (self.groups is None and self.forbidden is None and self.candidates is None)

    def grouped(self, group_a: Array, group_b: Array) -> Hints:
        """With one more way of grouping."""
        before_a, before_b = ([group] for group in self.groups) if self.groups else ([], [])
        a, b = np.column_stack([*before_a, group_a]), np.column_stack([*before_b, group_b])
        return replace(self, groups=(a.astype(np.int32), b.astype(np.int32)))

    def reordered(self, order_a: Array, order_b: Array) -> Hints:
        seeds = self.seeds[order_a]
        seeds = np.where(seeds < 0, -1, inverse(order_b, max(order_b.max(), seeds.max()) + 1)[seeds]).astype(
            np.int32
        )
        similarity, forbidden, candidates = (
            None if pairs is None else pairs[order_a][:, order_b]
            for pairs in (self.similarity, self.forbidden, self.candidates)
        )
        features = self.features and (
            self.features[0].reordered(order_a),
            self.features[1].reordered(order_b),
        )
        groups = self.groups and (self.groups[0][order_a], self.groups[1][order_b])
        return Hints(seeds, similarity, features, groups, forbidden, candidates)


def with_seeds(partner: Array, seeds: Array) -> Array:
    """`partner`, overruled by the seeds."""
    seeded = seeds[seeds >= 0]
    if len(seeded) == 0:
        return partner
    return np.where(seeds >= 0, seeds, np.where(np.isin(partner, seeded), -1, partner)).astype(np.int32)
