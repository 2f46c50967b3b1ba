"""The noise model: how an edge of each kind in one graph shows up in the other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.model.channels import FINEST, VERTEX_BLOCK, Channels, Side, closeness, find_edge, kind_of
from graphmatch.model.curves import fit_ratios
from graphmatch.native.kernels import f32, inner, kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import prefetch

# Until measured, this share of the conserved edges is assumed to have a kind like its own.
FIRST_KIND_TRUST = 0.9
# How unlike two kinds are, in log odds: per channel that only one has, and between the extreme levels.
CHANNEL_GAP = 0.7
LEVEL_GAP = 2.0
# Imaginary edges that pull each kind's rates towards the rates of all edges.
KIND_SMOOTHING = 8.0


class EdgeWeights(NamedTuple):
    """What conserving an edge adds to the log likelihood, at ordinary degrees: the sum of two entries."""

    by_kinds: Array
    by_closeness: Array


@dataclass(frozen=True)
class Agreement:
    """What one matching does to the edges. Counts are of half-edges between matched vertices."""

    landed: Array  # per half-edge of a: 1 + the kind of the edge of b that it lands on, or 0
    conserved: Array  # by kind in a and kind in b
    offered_a: Array  # by kind
    offered_b: Array
    closeness: Array  # conserved ones, by the closeness of their places

    def kept(self, a: Side) -> Array:
        """Per vertex of a: its conserved edges."""
        return np.asarray(a.matrix(self.landed > 0).sum(1))

    @property
    def survival(self) -> tuple[float, float]:
        kept = self.conserved.sum()
        return float((kept + 1) / (self.offered_a.sum() + 2)), float((kept + 1) / (self.offered_b.sum() + 2))


@dataclass(frozen=True)
class Noise:
    channels: Channels
    survival_a: Array  # by kind: the chance that an edge of a is in b, when both its ends are
    survival_b: Array
    kinship: Array  # by kind in a and kind in b: how much likelier than chance a conserved edge has them
    by_closeness: Array  # the log of the same for their places, given their kinds

    @classmethod
    def assumed(cls, channels: Channels, survival: float) -> Noise:
        # The sparser graph's edges are the likelier to be in the other.
        ratio = (channels.b.density * channels.b.n / (channels.a.density * channels.a.n)) ** 0.5
        ones = np.ones(channels.n_kinds)
        kinship = 1 - FIRST_KIND_TRUST + FIRST_KIND_TRUST * _assumed_kinship(channels)
        by_closeness = _closeness_ratios(channels, np.outer(*channels.shares) * kinship, np.zeros(FINEST + 1))
        survivals = survival * min(1, ratio) * ones, survival * min(1, 1 / ratio) * ones
        return cls(channels, *survivals, kinship, by_closeness)

    @classmethod
    def measured(cls, channels: Channels, seen: Agreement) -> Noise:
        overall_a, overall_b = seen.survival
        kept_a, kept_b = seen.conserved.sum(1), seen.conserved.sum(0)
        survival_a = (kept_a + KIND_SMOOTHING * overall_a) / (seen.offered_a + KIND_SMOOTHING)
        survival_b = (kept_b + KIND_SMOOTHING * overall_b) / (seen.offered_b + KIND_SMOOTHING)
        chance = np.outer(kept_a + 0.5, kept_b + 0.5) / (kept_a.sum() + channels.n_kinds / 2)
        slack = KIND_SMOOTHING / 4
        by_closeness = _closeness_ratios(channels, seen.conserved + 1e-3, seen.closeness / 2)
        return cls(
            channels, survival_a, survival_b, (seen.conserved + slack) / (chance + slack), by_closeness
        )

    @cached_property
    def mean_survival(self) -> tuple[float, float]:
        shares_a, shares_b = self.channels.shares
        return float(self.survival_a @ shares_a), float(self.survival_b @ shares_b)

    @cached_property
    def lift(self) -> Array:
        """By kinds: the chance that an edge of a lands on such an edge of b, over the share of such edges."""
        return np.asarray(np.outer(self.survival_a, self.survival_b / self.mean_survival[1]) * self.kinship)

    @cached_property
    def gap_weight(self) -> float:
        """The log likelihood ratio of a pair of matched vertices that neither graph joins."""
        p_a, p_b = self.channels.a.density, self.channels.b.density
        both = min(np.sqrt(self.mean_survival[0] * p_a * self.mean_survival[1] * p_b), p_a, p_b)
        return float(np.log(max(1 - p_a - p_b + both, (1 - p_a) * (1 - p_b)) / ((1 - p_a) * (1 - p_b))))

    @cached_property
    def loss_weights(self) -> tuple[Array, Array]:
        """By kind: the same for an edge that only a has, and only b, less `gap_weight`."""
        a, b = self.channels.a, self.channels.b
        return tuple(
            np.minimum(np.log((1 - survival) / (1 - other.density)) - self.gap_weight, 0).astype(np.float32)
            for survival, other in ((self.survival_a, b), (self.survival_b, a))
        )

    @cached_property
    def edge_weights(self) -> EdgeWeights:
        s_a, s_b = self.mean_survival
        conserved = np.log(
            self.lift * np.sqrt(s_b / s_a / (self.channels.a.density * self.channels.b.density))
        )
        loss_a, loss_b = self.loss_weights
        by_kinds = np.asarray(conserved - self.gap_weight - loss_a[:, None] - loss_b, np.float32)
        return EdgeWeights(by_kinds, self.by_closeness)

    @cached_property
    def typical_weight(self) -> float:
        shares_a, shares_b = self.channels.shares
        by_kinds = self.edge_weights.by_kinds
        return max(float(shares_a @ by_kinds.max(1) + shares_b @ by_kinds.max(0)) / 2, 1.0)

    def gap_bonus(self, side: Side, present: Array) -> Array:
        """Per vertex: its half of `gap_weight` over all the present vertices, in proportion to degrees."""
        appetite = np.exp(2 * side.hub)
        return np.asarray(appetite * np.float32(self.gap_weight / 2 * float(appetite @ present)))


def _closeness_ratios(channels: Channels, conserved: Array, seen: Array) -> Array:
    levels = np.arange(FINEST + 1)
    chance = np.tensordot(conserved, channels.chance_closeness) if len(channels.a.place) else np.zeros(0)
    if not chance.any():
        return np.zeros(len(levels), np.float32)
    edges = len(channels.a.idx)
    curve = fit_ratios(levels, chance * (16 * edges / chance.sum()), seen, 1 / edges)
    return np.asarray(np.interp(levels, *curve), np.float32)


def _assumed_kinship(channels: Channels) -> Array:
    """Kinds are the more akin the more channels they share and the closer their levels there."""
    first, second = channels.levels[:, None], channels.levels[None]
    one_only = (first > 0) != (second > 0)
    apart = np.where(one_only, CHANNEL_GAP + np.maximum(first, second), LEVEL_GAP * (first - second) ** 2)
    kinship = np.exp(-np.minimum(apart.sum(2), 10))
    for _ in range(10 if channels.n_kinds > 1 else 0):  # so that, by chance, it averages one on both sides
        kinship /= (kinship @ channels.shares[1])[:, None]
        kinship /= channels.shares[0] @ kinship
    return np.asarray(kinship)


@inner
def edge_gain(weight: float, shift: float) -> float:
    """What conserving an edge adds, when degrees or doubt shift its weight: near log(1 + e^(weight + shift)).

    An edge between hubs is likely anyway, but never a loss; and a small weight is exact as it is.
    """
    x = f32(weight) + f32(shift)
    bend = max(x + f32(2.5), f32(0))
    return x if x > 2.5 else min(bend * bend * f32(0.1), max(x, f32(weight), f32(0)))


def agreement(channels: Channels, partner: Array) -> Agreement:
    a, b, kinds = channels.a, channels.b, channels.n_kinds
    landed = np.empty(len(a.idx), np.uint8)
    counts = in_blocks(_land, a.n, VERTEX_BLOCK, a, b, partner, landed, kinds)
    table, close = (np.sum(part, 0) for part in zip(*counts, strict=True))
    offered_b = sum(in_blocks(_offer, b.n, VERTEX_BLOCK, b, inverse(partner, b.n), kinds))
    return Agreement(landed, table[:, 1:], table.sum(1), np.asarray(offered_b), close)


@kernel
def _land(
    start: int, stop: int, a: Side, b: Side, partner: Array, landed: Array, kinds: int
) -> tuple[Array, Array]:
    counts, close = np.zeros((kinds, kinds + 1), np.int64), np.zeros(FINEST + 1, np.int64)
    for i in range(start, stop):
        k = partner[i]
        prefetch(b.ptr, partner[min(i + 12, stop - 1)])
        prefetch(b.idx, b.ptr[max(partner[min(i + 6, stop - 1)], 0)])
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            prefetch(partner, a.idx[min(edge + 48, len(a.idx) - 1)])
            image, landed[edge] = partner[a.idx[edge]], 0
            if k >= 0 and image >= 0:
                found = find_edge(b.ptr, b.idx, k, image)
                landed[edge] = 0 if found < 0 else 1 + kind_of(b, found)
                counts[kind_of(a, edge), landed[edge]] += 1
                if found >= 0 and len(a.place):
                    close[closeness(a.place[edge], b.place[found])] += 1
    return counts, close


@kernel
def _offer(start: int, stop: int, side: Side, partner: Array, kinds: int) -> Array:
    counts = np.zeros(kinds, np.int64)
    for i in range(start, stop):
        if partner[i] >= 0:
            for edge in range(side.ptr[i], side.ptr[i + 1]):
                counts[kind_of(side, edge)] += partner[side.idx[edge]] >= 0
    return counts
