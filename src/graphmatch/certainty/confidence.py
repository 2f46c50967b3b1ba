"""From chances and a verdict to a confidence for each pair, and its alternatives."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from graphmatch.arrays import Array, Sparse, at_pairs, entry_rows
from graphmatch.result import Assessment


def shared_with(
    partner: Array, chances: Array, candidates: Sparse, rivals: Sparse, unseen: Array
) -> tuple[Array, Sparse]:
    """The chances and candidates once rival pairs have their weight, as far as the chain had not given it."""
    if rivals.nnz == 0:
        return chances, candidates
    rivals = sp.csr_array(sp.diags_array(chances) @ rivals)
    rivals.data[rivals.indices == partner[entry_rows(rivals)]] = 0
    extra = (rivals - candidates).maximum(0)
    share = 1 / (1 + extra.sum(1) + unseen * chances)
    candidates = sp.csr_array(sp.diags_array(share) @ (candidates + extra))
    return at_pairs(candidates, partner), candidates


def assess(
    seeds: Array,
    partner: Array,
    chances: Array,
    candidates: Sparse,
    log_odds: float,
    survival: tuple[float, float],
    overlap: float,
) -> Assessment:
    """Discount every chance by that of the whole matching being spurious. `log_odds` is against that."""
    candidates, real = sp.csr_array(candidates), float(expit(log_odds))
    blind = (1 - real) / max(candidates.shape)
    cap = 1.0 if log_odds > 0 else 0.49  # without a match, no pair is likelier than not
    confidence = np.where(
        seeds >= 0, 1.0, np.where(partner >= 0, np.minimum(chances * real + blind, cap), 0.0)
    )
    rows, columns = entry_rows(candidates), candidates.indices
    other = (columns != partner[rows]) & (seeds[rows] < 0) & (candidates.data > 1e-3)
    rows, columns, paired = rows[other], columns[other], np.flatnonzero(partner >= 0).astype(np.int32)
    values = np.minimum(candidates.data[other] * real + blind, cap)
    # What the others have together can never be more than the pair leaves.
    values *= np.minimum((1 - confidence) / (np.bincount(rows, values, len(partner)) + 1e-12), 1)[rows]
    entries = np.concatenate([paired, rows]), np.concatenate([partner[paired], columns])
    listed = sp.csr_array((np.concatenate([confidence[paired], values]), entries), shape=candidates.shape)
    return Assessment(
        confidence, bool(log_odds > 0), listed, (float(survival[0]), float(survival[1])), float(overlap)
    )
