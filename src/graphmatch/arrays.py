"""The array types of the whole package, and a few operations on them."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a SciPy csr_array with sorted indices, no repeats and no stored zeros


def entry_rows(matrix: Sparse) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def as_int32(values: Array) -> Array:
    """The one kind of index array that kernels are compiled for."""
    return np.require(values, np.int32, ["C", "W"])


def inverse(indices: Array, size: int) -> Array:
    """The same one-to-one map, seen from its other side of `size` vertices. -1 is no partner."""
    back = np.full(size + 1, -1, np.int32)
    back[indices] = np.arange(len(indices), dtype=np.int32)
    return back[:size]


def at_pairs(matrix: Sparse, partner: Array) -> Array:
    """Per row: the entry at its partner, or 0."""
    rows = entry_rows(matrix)
    own = matrix.indices == partner[rows]
    values = np.zeros(len(partner))
    values[rows[own]] = matrix.data[own]
    return values
