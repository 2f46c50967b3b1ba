"""From chances and a verdict to a confidence for each pair, and its alternatives."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs, entry_rows
from graphmatch.certainty.verdict import Verdict
from graphmatch.result import Assessment


def capped(candidates: Sparse, partner: Array, ceiling: Array, instead: Sparse | None = None) -> Sparse:
    """Each row scaled so that its pair is at most its `ceiling`. Rows that lose much gain `instead`."""
    share = np.minimum(ceiling / np.maximum(at_pairs(candidates, partner), 1e-9), 1)
    candidates = _scaled_rows(candidates, share)
    return (
        candidates.maximum(_scaled_rows(instead, share < 0.8))
        if instead is not None and instead.nnz
        else candidates
    )


def shared_with(partner: Array, candidates: Sparse, rivals: Sparse, unseen: Array) -> Sparse:
    """The candidates once rival pairs have their weight, as far as the chains had not given it."""
    if rivals.nnz == 0:
        return candidates
    chances = at_pairs(candidates, partner)
    rivals = _scaled_rows(rivals, chances)
    rivals.data[rivals.indices == partner[entry_rows(rivals)]] = 0
    extra = (rivals - candidates).maximum(0)
    return _scaled_rows(candidates + extra, 1 / (1 + extra.sum(1) + unseen * chances))


def _scaled_rows(matrix: Sparse, factors: Array) -> Sparse:
    values = matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def assess(
    seeds: Array,
    partner: Array,
    chances: Array,
    candidates: Sparse,
    verdict: Verdict,
    survival: tuple[float, float],
    overlap: float,
) -> Assessment:
    """Discount every chance by that of the whole matching being spurious."""
    real = verdict.chance
    blind = (1 - real) / max(candidates.shape)
    cap = 1.0 if verdict.related else 0.49  # without a match, no pair is likelier than not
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
        confidence, verdict.related, listed, (float(survival[0]), float(survival[1])), float(overlap)
    )
