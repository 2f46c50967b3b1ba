"""Which pairs may be made. Candidates, solvers, sampling and rounding all ask here."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, as_int32, entry_rows, inverse
from graphmatch.hints import Hints
from graphmatch.model.channels import find_edge
from graphmatch.native.kernels import inner, kernel

# The log likelihood ratio of a pair that may not be made. It is finite, so that sums stay numbers.
RULED_OUT = -1e4


class Mask(NamedTuple):
    """Arrays are int32, but for `head_start`."""

    banned: Array  # n_a x any: partners that the rival test forbids, or -1
    group_a: Array  # a column for each way of grouping: pairs stay inside a group, and -1 is free
    group_b: Array
    listed_ptr: Array  # the user's pairs, as a CSR matrix; empty for none
    listed_idx: Array
    only_listed: bool  # whether they are the only pairs allowed, or else the forbidden ones
    head_start: (
        Array  # float32 over a: the log of how much likelier each partner is, since others are ruled out
    )

    @classmethod
    def of(cls, n_a: int, n_b: int, hints: Hints) -> Mask:
        groups = hints.groups or (np.zeros((n_a, 0)), np.zeros((n_b, 0)))
        group_a, group_b = (as_int32(group.reshape(len(group), -1)) for group in groups)
        only, listed = hints.candidates is not None, hints.forbidden
        choices = list(map(_choices, group_a.T, group_b.T))
        if hints.candidates is not None:
            listed = hints.candidates if listed is None else hints.candidates > listed
            choices.append(np.diff(listed.indptr))
        # Without it, ruling out partners would only make having none likelier.
        head_start = np.log((n_b + 1) / (np.min(choices, 0) + 1)) if choices else np.zeros(0)
        return cls(
            np.zeros((n_a, 0), np.int32),
            group_a,
            group_b,
            *_lists(listed),
            only,
            head_start.astype(np.float32),
        )

    @property
    def any(self) -> bool:
        return bool(self.banned.shape[1] or self.group_a.shape[1] or len(self.listed_ptr))

    @property
    def listed(self) -> Sparse:
        entries = np.ones(len(self.listed_idx), bool), self.listed_idx, self.listed_ptr
        return sp.csr_array(entries, shape=(len(self.group_a), len(self.group_b)))

    def without(self, partner: Array) -> Mask:
        return self._replace(banned=np.column_stack([self.banned, partner.astype(np.int32)]))

    def among(self, rows: Array, columns: Array, n_b: int) -> Mask:
        banned = np.append(inverse(columns, n_b), np.int32(-1))[self.banned[rows]]
        lists = _lists(self.listed[rows][:, columns] if len(self.listed_ptr) else None)
        head_start = self.head_start[rows] if len(self.head_start) else self.head_start
        return Mask(banned, self.group_a[rows], self.group_b[columns], *lists, self.only_listed, head_start)

    def allows(self, rows: Array, columns: Array) -> Array:
        """For each of these pairs: whether it may be made. A column of -1 is no pair."""
        verdicts = np.asarray(columns >= 0)
        if self.any:
            _allows(self, as_int32(rows), as_int32(columns), verdicts)
        return verdicts

    def kept(self, partner: Array) -> Array:
        """`partner` without the pairs that may not be made."""
        return np.where(self.allows(np.arange(len(partner)), partner), partner, np.int32(-1))

    def classes(self) -> tuple[list[Array], list[Array]]:
        """Columns over a and over b. A symmetry that keeps to the mask keeps each of them too."""
        a, b = list(self.group_a.T), list(self.group_b.T)
        if self.only_listed:
            from scipy.sparse.csgraph import connected_components

            linked = sp.block_array([[None, self.listed], [self.listed.T, None]])
            part_a, part_b = np.split(connected_components(linked, directed=False)[1], [len(self.group_a)])
            return [*a, part_a], [*b, part_b]
        return a, b

    def shortlists(self, count: int) -> Array:
        """n_a x any: up to `count` of each vertex's listed candidates, or -1."""
        lists = np.full((len(self.group_a), count * self.only_listed), -1, np.int32)
        if self.only_listed:
            rows = entry_rows(self.listed)
            rank = np.arange(len(rows)) - self.listed_ptr[rows]
            lists[rows[rank < count], rank[rank < count]] = self.listed_idx[rank < count]
        return lists


def _choices(mine: Array, theirs: Array) -> Array:
    """Per vertex of a: how many of b are in its group or free."""
    sizes = np.bincount(theirs + 1, minlength=mine.max() + 2)
    return np.where(mine < 0, len(theirs), sizes[mine + 1] + sizes[0])


def _lists(pairs: Sparse | None) -> tuple[Array, Array]:
    if pairs is None:
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    pairs = pairs.sorted_indices()
    return as_int32(pairs.indptr), as_int32(pairs.indices)


@inner
def allowed(mask: Mask, i: int, k: int) -> bool:
    for place in range(mask.banned.shape[1]):
        if mask.banned[i, place] == k:
            return False
    for way in range(mask.group_a.shape[1]):
        mine, theirs = mask.group_a[i, way], mask.group_b[k, way]
        if mine != theirs and min(mine, theirs) >= 0:
            return False
    if len(mask.listed_ptr) == 0:
        return True
    return (find_edge(mask.listed_ptr, mask.listed_idx, i, k) >= 0) == mask.only_listed


@kernel
def _allows(mask: Mask, rows: Array, columns: Array, verdicts: Array) -> None:
    for pair in range(len(rows)):
        verdicts[pair] = verdicts[pair] and allowed(mask, rows[pair], columns[pair])
