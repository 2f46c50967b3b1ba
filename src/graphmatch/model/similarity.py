"""The user's scores for pairs, as levels: how few scores are as high."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtr

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.model.curves import fit_ratios
from graphmatch.model.top_k import top_k_of

# Levels for each halving of the share of scores that are as high. They must fit in a byte.
STEPS = 8
# The share of a matching's pairs that is taken out of those scored by chance. Any full matrix has a best
# matching, so taking out all would make every one look decisive.
TRUE_SHARE = 0.7
# The levels of a pair that is not listed, and of the lowest score of a list.
UNLISTED, LOWEST = 0, 1


@dataclass(frozen=True)
class Similarity:
    levels: Array | Sparse  # n_a x n_b, uint8
    counts: Array  # of all pairs, by level

    @classmethod
    def prepare(cls, given: Array | Sparse) -> Similarity:
        listed = sp.csr_array(given).sorted_indices() if sp.issparse(given) else None
        scores = _centred(given).ravel() if listed is None else listed.data
        ranked = np.sort(scores)
        as_high = (len(ranked) * 0.5 ** (np.arange(1, 254 - STEPS) / STEPS)).astype(int)
        levels = (STEPS + np.searchsorted(ranked[len(ranked) - 1 - as_high[as_high > 0]], scores)).astype(
            np.uint8
        )
        # A list whose scores are all one positive number is one of doubtful seeds, and has no lowest.
        if listed is not None and len(ranked) and (ranked[0] < ranked[-1] or ranked[0] <= 0):
            levels[scores == ranked[0]] = LOWEST
        counts = np.bincount(levels, minlength=256).astype(float)
        counts[UNLISTED] = given.shape[0] * given.shape[1] - len(scores)
        if listed is None:
            return cls(levels.reshape(given.shape), counts)
        return cls(sp.csr_array((levels, listed.indices, listed.indptr), shape=given.shape), counts)

    def among(self, rows: Array, columns: Array) -> Similarity:
        return replace(self, levels=self.levels[rows][:, columns].copy())

    def ratios(self, partner: Array) -> Array:
        """By level: the log likelihood ratio. The lowest scores may start a search, but support no pair."""
        rows, level = np.flatnonzero(partner >= 0), np.arange(256)
        seen = np.bincount(np.asarray(self.levels[rows, partner[rows]]) if len(rows) else rows, minlength=256)
        halving = np.where(level == LOWEST, len(rows) == 0, level // STEPS)
        total, true, centres = (np.bincount(halving, x) for x in (self.counts, seen, level * self.counts))
        curve = fit_ratios(
            centres / np.maximum(total, 1),
            total - (1 if sp.issparse(self.levels) else TRUE_SHARE) * true,
            true,
            1 / max(self.levels.shape),
        )
        ratios = np.interp(level, *curve).astype(np.float32)
        if len(rows):
            ratios[LOWEST] = ratios[UNLISTED]
        elif self.counts[LOWEST] > self.counts[LOWEST + 1 :].sum():
            ratios[LOWEST] = np.interp(centres[1] / total[1], *curve)
        return ratios

    def best(self, count: int) -> Array:
        """n_a x `count`: each vertex's best scored partners, or -1."""
        if isinstance(self.levels, np.ndarray):
            return top_k_of(self.levels.astype(np.float32), count)
        order = np.lexsort((~self.levels.data, rows := entry_rows(self.levels)))
        rank = np.arange(len(rows)) - self.levels.indptr[rows]
        best = np.full((self.levels.shape[0], count), -1, np.int32)
        best[rows[rank < count], rank[rank < count]] = self.levels.indices[order[rank < count]]
        return best


def _centred(scores: Array) -> Array:
    """What a whole row or column scores says nothing of who its partner is."""
    if min(scores.shape) < 20:
        return scores
    # As normal scores, so that only their order matters.
    steps = np.linspace(-5, 5, 4096, dtype=np.float32)
    cuts = np.sort(scores, axis=None)[(ndtr(steps[1:].astype(float)) * scores.size).astype(int)]
    scores = steps[np.searchsorted(cuts, scores)]
    scores = scores - np.partition(scores, -10, axis=1)[:, [-10]]  # near the top, where it matters
    return np.asarray(scores - np.partition(scores, -10, axis=0)[-10])
