"""Rows of numbers, one for each vertex of both graphs, compared in a metric that is fitted to a matching."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.curves import ASSUMED_PAIRS, Curve, fit_curve
from graphmatch.native.kernels import f32, inner
from graphmatch.native.runtime import matmul

# The noise is fitted in any direction among this many leading axes, and axis by axis beyond.
MIXED_AXES = 62
# Until measured, the noise in every column has this share of a column's variance.
ASSUMED_NOISE = 0.2
# Other pairs drawn per vertex, to see how rare a score is. It bounds the ratio at that many times n.
OTHERS_PER_VERTEX = 64
# No more pairs are needed to fit a metric.
FITTED_PAIRS = 20_000


class Placed(NamedTuple):
    """A pair's score is own_a[i] + own_b[k] - |a[i] - b[k]|² / 2. All are float32, with a row per vertex."""

    a: Array
    b: Array
    own_a: Array
    own_b: Array

    def thin(
        self, rows: Array | slice = slice(None), columns: Array | slice = slice(None)
    ) -> tuple[Array, Array]:
        """Two matrices whose rows' dot products are the scores."""
        a, b = self.a[rows], self.b[columns]
        own_a, own_b = (
            self.own_a[rows] - np.square(a).sum(1) / 2,
            self.own_b[columns] - np.square(b).sum(1) / 2,
        )
        return np.column_stack([a, own_a, np.ones_like(own_a)]), np.column_stack(
            [b, np.ones_like(own_b), own_b]
        )

    def scores(self, rows: Array | slice = slice(None), columns: Array | slice = slice(None)) -> Array:
        left, right = self.thin(rows, columns)
        return matmul(left, right.T)

    def curve(self, partner: Array) -> Curve:
        n = max(len(self.a), len(self.b))
        side = int(np.sqrt(OTHERS_PER_VERTEX * min(n, 1 << 16)))  # vertices are shuffled: any are a sample
        others, rows = self.scores(slice(side), slice(side)), np.flatnonzero(partner >= 0)[:FITTED_PAIRS]
        apart = np.square(self.a[rows] - self.b[partner[rows]]).sum(1) / 2
        return fit_curve(
            unmatched_entries(others, partner), self.own_a[rows] + self.own_b[partner[rows]] - apart, n
        )


NOWHERE = Placed(*np.zeros((2, 0, 0), np.float32), *np.zeros((2, 0), np.float32))


def unmatched_entries(corner: Array, partner: Array) -> Array:
    """The entries of a top left corner of all pairs' scores that are not the matching's, if there are any."""
    others = partner[: len(corner), None] != np.arange(corner.shape[1])
    return corner[others] if others.any() else corner.ravel()


@inner
def point_score(placed: Placed, i: int, k: int) -> float:
    apart = f32(0)
    for column in range(placed.a.shape[1]):
        gap = placed.a[i, column] - placed.b[k, column]
        apart += gap * gap
    return float(placed.own_a[i] + placed.own_b[k] - apart / 2)


def correlated(z_a: Array, z_b: Array, rho: Array) -> Placed:
    """The log likelihood ratio that two rows of independent standard normals correlate at `rho`."""
    scale, own = (np.asarray(x, np.float32) for x in (np.sqrt(rho / (1 - rho**2)), rho / (2 + 2 * rho)))
    constant = np.float32(-np.log1p(-(rho**2)).sum() / 2)
    return Placed(z_a * scale, z_b * scale, np.square(z_a) @ own + constant, np.square(z_b) @ own)


@dataclass(frozen=True)
class Points:
    a: Array  # whitened, float32
    b: Array
    variances: Array  # of each axis before whitening, falling

    @classmethod
    def whitened(cls, a: Array, b: Array) -> Points:
        both = np.vstack([a, b]).astype(np.float32)
        both -= both.mean(0)
        variances, axes = np.linalg.eigh((both.T @ both).astype(float) / len(both))
        kept = np.flatnonzero(variances > 1e-5 * variances.max())[::-1]
        z = both @ (axes[:, kept] / np.sqrt(variances[kept])).astype(np.float32)
        return cls(z[: len(a)], z[len(a) :], variances[kept])

    def placed(self, partner: Array) -> Placed:
        """In the metric of the noise between the matching's pairs."""
        rows = np.flatnonzero(partner >= 0)[:FITTED_PAIRS]
        # With more numbers to fit than pairs, any matching would look right.
        mixed = min(len(self.variances), MIXED_AXES, int(len(rows) ** 0.5))
        assumed = 1 / (1 + self.variances / (ASSUMED_NOISE * self.variances.mean()))
        if len(rows) == 0:
            return correlated(self.a, self.b, 1 - assumed)
        gaps = (self.a[rows] - self.b[partner[rows]]).astype(float)
        sizes = np.square(gaps) @ (0.5 / assumed) / len(assumed)
        typical = np.median(sizes) + 1e-12
        gaps *= np.sqrt(np.minimum(4 * typical / (sizes + 1e-12), 1) / 2)[
            :, None
        ]  # wrong pairs lie far apart
        noise = np.square(gaps).mean(0)
        noise[:mixed], axes = np.linalg.eigh(gaps[:, :mixed].T @ gaps[:, :mixed] / len(rows))
        assumed[:mixed] = assumed[:mixed] @ np.square(axes)
        # Few pairs leave the assumed shape standing. In the log, so that one useless axis blurs no other.
        pull, noise = 1 / (1 + len(rows) / (ASSUMED_PAIRS * mixed)), np.maximum(noise, 1e-6 * typical)
        noise = noise ** (1 - pull) * (typical * assumed) ** pull
        a, b = (np.hstack([z[:, :mixed] @ axes.astype(np.float32), z[:, mixed:]]) for z in (self.a, self.b))
        return correlated(a, b, np.clip(1 - noise, 1e-3, 1 - 1e-6))
