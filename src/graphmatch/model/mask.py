"""Which pairs may be made. Candidates, solvers, sampling and rounding all ask here."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.native.kernels import inner

# The log likelihood ratio of a pair that may not be made. It is finite, so that sums stay numbers.
RULED_OUT = -1e4


class Mask(NamedTuple):
    banned: Array  # n_a x any, int32: partners that a vertex may not have, or -1
    group_a: Array  # int32: pairs stay inside a group; empty for no groups
    group_b: Array

    @classmethod
    def of(cls, n_a: int, groups: tuple[Array, Array] | None = None) -> Mask:
        group_a, group_b = (np.asarray(group, np.int32) for group in groups or ([], []))
        return cls(np.zeros((n_a, 0), np.int32), group_a, group_b)

    @property
    def any(self) -> bool:
        return bool(self.banned.shape[1] or len(self.group_a))

    def without(self, partner: Array) -> Mask:
        return self._replace(banned=np.column_stack([self.banned, partner.astype(np.int32)]))

    def among(self, rows: Array, columns: Array, n_b: int) -> Mask:
        banned = np.append(inverse(columns, n_b), np.int32(-1))[self.banned[rows]]
        groups = (self.group_a[rows], self.group_b[columns]) if len(self.group_a) else self[1:]
        return Mask(banned, *groups)

    def kept(self, partner: Array) -> Array:
        """`partner` without the pairs that may not be made."""
        out = (self.banned == partner[:, None]).any(1)
        if len(self.group_a):
            out |= self.group_a != self.group_b[partner]
        return np.where(out, np.int32(-1), partner)


@inner
def allowed(mask: Mask, i: int, k: int) -> bool:
    for place in range(mask.banned.shape[1]):
        if mask.banned[i, place] == k:
            return False
    return len(mask.group_a) == 0 or bool(mask.group_a[i] == mask.group_b[k])
