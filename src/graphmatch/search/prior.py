"""The likelihood ratio of two signatures, in the form that one dot product evaluates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.native.runtime import in_blocks
from graphmatch.search.signatures import Signatures


class Prior(NamedTuple):
    """The signatures' log likelihood ratio is (left[i] * gain) @ right[k] + own_a[i] + own_b[k]."""

    left: Array
    right: Array
    gain: Array
    own_a: Array
    own_b: Array


def make_prior(signatures: Signatures, survival: float) -> Prior:
    rho = signatures.correlations(survival)
    gain = rho / (1 - rho**2)
    own_a, own_b = (square_sums(z, -gain * rho / 2) for z in (signatures.a, signatures.b))
    own_a -= np.float32(np.log1p(-(rho**2)).sum() / 2)
    return Prior(signatures.a, signatures.b, gain.astype(np.float32), own_a, own_b)


def square_sums(z: Array, weights: Array) -> Array:
    weights = weights.astype(np.float32)
    return np.concatenate(in_blocks(lambda start, stop: np.square(z[start:stop]) @ weights, len(z), 8192))
