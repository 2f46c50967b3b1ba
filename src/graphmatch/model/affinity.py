"""What a pair of vertices has in common apart from its edges: degree, features, scores and full rows.

Each source is a term of one sum, a log likelihood ratio whose strength is fitted to the current matching.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array, as_int32
from graphmatch.model.channels import Channels, find_edge, heterogeneity
from graphmatch.model.curves import FLAT, Curve, ratio_at
from graphmatch.model.features import Columns
from graphmatch.model.mask import RULED_OUT, Mask, allowed
from graphmatch.model.matrices import Matrices
from graphmatch.model.points import NOWHERE, Placed, point_score
from graphmatch.model.similarity import Similarity
from graphmatch.model.top_k import nearest, top_k_of
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks

# Conserved edges already make degrees agree, so only this part of their agreement is new evidence.
DEGREE_WEIGHT = 0.3
# Degrees differ like Poisson counts below this, and by a factor above it.
DEGREE_KNEE = 20.0
# Candidates per vertex that the sources put forward, whatever the neighbours say.
SUGGESTED = 8

_NO_INTS, _NO_FLOATS = np.zeros(0, np.int32), np.zeros(0, np.float32)


class Affinity(NamedTuple):
    """The fitted sources, as kernels take them. An absent source has empty arrays."""

    level_a: Array  # degrees, scaled so that the ratio falls by their squared difference
    level_b: Array
    level_gain: float  # the ratio at equal degrees
    codes_a: Array  # as in `Columns`
    codes_b: Array
    same_code: Array  # by code
    other_code: Array  # by column
    placed: Placed  # numeric features
    by_place: Curve
    listed_ptr: Array  # the levels of scores, as a CSR matrix; no `listed_ptr` when it is dense
    listed_idx: Array
    listed_level: Array
    by_level: Array
    rows: Array  # n_a x n_b: how two rows of full matrices agree, given the rest of the matching
    by_row: Curve
    mask: Mask

    @property
    def n_rates(self) -> int:
        """How many numbers were fitted, about."""
        levels = len(np.unique(self.by_level[::8]))
        return len(self.other_code) + len(self.by_place.ratios) + levels + len(self.by_row.ratios)


@inner
def hinted(affinity: Affinity, i: int, k: int) -> float:
    """The log likelihood ratio of a pair from every source but the degrees."""
    if not allowed(affinity.mask, i, k):
        return RULED_OUT
    ratio = float(affinity.mask.head_start[i]) if len(affinity.mask.head_start) else 0.0
    has_row = len(affinity.by_place.ratios) > 0
    for column in range(affinity.codes_a.shape[1]):
        code, other = affinity.codes_a[i, column], affinity.codes_b[k, column]
        if code >= 0 and other >= 0:
            ratio += affinity.same_code[code] if code == other else affinity.other_code[column]
        has_row &= column > 0 or (code != other and min(code, other) >= 0)  # equal rows are a category
    if has_row:
        ratio += ratio_at(affinity.by_place, point_score(affinity.placed, i, k))
    if len(affinity.listed_ptr):
        entry = find_edge(affinity.listed_ptr, affinity.listed_idx, i, k)
        ratio += affinity.by_level[0 if entry < 0 else affinity.listed_level[entry]]
    elif len(affinity.by_level):
        ratio += affinity.by_level[affinity.listed_level[i * len(affinity.codes_b) + k]]
    if len(affinity.by_row.ratios):
        ratio += ratio_at(affinity.by_row, affinity.rows[i, k])
    return ratio


@inner
def alike(affinity: Affinity, i: int, k: int) -> float:
    """The log likelihood ratio of a pair from every source."""
    ratio = hinted(affinity, i, k)
    if len(affinity.level_a):
        # Quadratic up to a gap of one and linear beyond: real degrees sometimes change a lot.
        gap = abs(float(affinity.level_a[i] - affinity.level_b[k]))
        ratio += affinity.level_gain - (gap * gap if gap < 1 else 2 * gap - 1)
    return ratio


def hinted_pairs(affinity: Affinity, rows: Array, columns: Array) -> Array:
    """`hinted` for each of `rows` with each entry of its row of `columns`, or with the one row of that."""
    ratios = np.empty((len(rows), columns.shape[1]), np.float32)
    block = 1 + (1 << 16) // max(columns.shape[1], 1)
    in_blocks(_hinted_pairs, len(rows), block, affinity, as_int32(rows), as_int32(columns), ratios)
    return ratios


@kernel
def _hinted_pairs(start: int, stop: int, affinity: Affinity, rows: Array, columns: Array, out: Array) -> None:
    for row in range(start, stop):
        for place in range(columns.shape[1]):
            k = columns[min(row, len(columns) - 1), place]
            out[row, place] = hinted(affinity, rows[row], k) if k >= 0 else RULED_OUT


def all_hinted(affinity: Affinity) -> Array:
    """n_a x n_b: `hinted` for every pair."""
    return hinted_pairs(affinity, np.arange(len(affinity.codes_a)), np.arange(len(affinity.codes_b))[None])


@dataclass(frozen=True)
class Sources:
    """Everything but the edges, ready to be fitted."""

    channels: Channels
    columns: Columns
    similarity: Similarity | None
    matrices: Matrices | None
    mask: Mask

    @property
    def any(self) -> bool:
        """Whether there is more than degrees."""
        return bool(self.similarity or self.columns.codes_a.shape[1] or self.matrices or self.mask.any)

    def among(self, channels: Channels, rows: Array, columns: Array) -> Sources:
        return replace(
            self,
            channels=channels,
            columns=self.columns.among(rows, columns),
            similarity=self.similarity and self.similarity.among(rows, columns),
            mask=self.mask.among(rows, columns, self.channels.b.n),
        )

    def fit(self, partner: Array | None = None) -> Affinity:
        """The ratios that a matching bears out or, with none, those that are assumed."""
        partner = np.full(self.channels.a.n, -1, np.int32) if partner is None else partner
        columns = self.columns
        return Affinity(
            *self._degrees(partner),
            columns.codes_a,
            columns.codes_b,
            *columns.code_ratios(partner),
            *self._numbers(partner),
            *self._listed(partner),
            *(self.matrices.fit(partner) if self.matrices else (NOWHERE.a, FLAT)),
            self.mask,
        )

    def candidates(self, affinity: Affinity) -> Array:
        """n_a x any: the partners that some source puts forward, or -1."""
        lists = [self.mask.shortlists(2 * SUGGESTED), *self.columns.sharing_codes(SUGGESTED)]
        if self.columns.points:
            lists.append(nearest(affinity.placed.a, affinity.placed.b, affinity.placed.own_b, SUGGESTED))
        if self.similarity:
            lists.append(self.similarity.best(2 * SUGGESTED))
        return np.hstack(lists)

    def suggested(self, affinity: Affinity, candidates: Array) -> Array:
        """n_a x `SUGGESTED`: the best of the candidates by all sources together, best first, or -1."""
        if len(affinity.by_row.ratios):
            candidates = np.hstack([candidates, top_k_of(affinity.rows, SUGGESTED)])
        if candidates.shape[1] == 0:
            return candidates
        candidates = np.sort(candidates, axis=1)
        candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -1
        ratios = hinted_pairs(affinity, np.arange(len(candidates)), candidates)
        best = top_k_of(ratios, min(SUGGESTED, ratios.shape[1]))
        kept = np.take_along_axis(ratios, best, 1) > RULED_OUT
        return np.where(kept, np.take_along_axis(candidates, best, 1), np.int32(-1))

    def _degrees(self, partner: Array) -> tuple[Array, Array, float]:
        a, b = self.channels.a, self.channels.b
        if not (a.uneven and b.uneven) or len(rows := np.flatnonzero(partner >= 0)) == 0:
            return _NO_FLOATS, _NO_FLOATS, 0.0
        degree_a, degree_b, columns = a.degree, b.degree, partner[rows]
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

    def _numbers(self, partner: Array) -> tuple[Placed, Curve]:
        if self.columns.points is None:
            return NOWHERE, FLAT
        mine, theirs = self.columns.codes_a[:, 0], self.columns.codes_b[partner, 0]
        differing = np.where((mine != theirs) & (np.minimum(mine, theirs) >= 0), partner, -1)
        placed = self.columns.points.placed(differing)
        return placed, placed.curve(differing)

    def _listed(self, partner: Array) -> tuple[Array, Array, Array, Array]:
        if self.similarity is None:
            return _NO_INTS, _NO_INTS, np.zeros(0, np.uint8), _NO_FLOATS
        levels, ratios = self.similarity.levels, self.similarity.ratios(partner)
        if isinstance(levels, np.ndarray):
            return _NO_INTS, _NO_INTS, levels.ravel(), ratios
        return as_int32(levels.indptr), as_int32(levels.indices), levels.data, ratios
