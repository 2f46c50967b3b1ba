"""Numbering millions of text labels.

Arrow's `dictionary_encode` waits for two cache misses on each cell in turn, and was most of the time that
reading took. Hashing first and probing in a loop of its own lets the misses overlap.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from graphmatch.arrays import Array, inverse
from graphmatch.native.kernels import kernel


def intern(cells: Any, width: int) -> tuple[list[Any], Array] | None:
    """The distinct texts in order of appearance, row by row, and each cell's position among them.

    `cells` holds `width` columns, one after the other. None means that two labels share a hash, as in about
    one of 10**7 files of a million labels.
    """
    hashes = np.empty(len(cells), np.uint64)
    done = 0
    for part in cells.chunks:
        _, offsets, text = part.buffers()
        starts = np.frombuffer(offsets, np.int32, len(part) + 1, 4 * part.offset)
        letters = np.frombuffer(text, np.uint8)
        starts.flags.writeable = letters.flags.writeable = False
        _hash(letters, starts, hashes[done : done + len(part)])
        done += len(part)
    codes, firsts = _numbered(hashes, width)
    del hashes
    labels = _picked(cells, firsts)
    done = 0
    for part in cells.chunks:
        if not part.equals(labels.take(_as_arrow(codes[done : done + len(part)])).cast(pa.string())):
            return None
        done += len(part)
    return labels.to_pylist(), codes


def _numbered(hashes: Array, width: int) -> tuple[Array, Array]:
    """A number for each distinct hash, and where each number first stands."""
    codes, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    slots = np.zeros((1 << 16, 2), np.uint64)
    row, count = 0, 0
    while True:
        row, count = _number(hashes, width, row, count, slots, codes, firsts)
        if row * width == len(hashes):
            return codes, firsts[:count]
        # The table is half full: enter the hashes seen so far in a larger one, under the same numbers.
        slots = np.zeros((4 * len(slots), 2), np.uint64)
        _number(hashes[firsts[:count]], 1, 0, 0, slots, np.empty(count, np.int32), np.empty(count, np.int32))


def _picked(cells: Any, positions: Array) -> Any:
    """`cells.take(positions)`, which would first copy every chunk into one array of at most 2 GB."""
    order = np.argsort(positions)
    ascending, picked, done = positions[order], [], 0
    for part in cells.chunks:
        mine = ascending[slice(*ascending.searchsorted([done, done + len(part)]))] - np.int32(done)
        picked.append(part.take(_as_arrow(mine)).cast(pa.large_string()))
        done += len(part)
    return pa.concat_arrays(picked).take(_as_arrow(inverse(order, len(order))))


def _as_arrow(positions: Array) -> Any:
    # `pa.array` would import pandas.
    return pa.Array.from_buffers(pa.int32(), len(positions), [None, pa.py_buffer(positions)])


@kernel
def _hash(letters: Array, starts: Array, hashes: Array) -> None:
    """FNV-1a, mixed once more so that its low bits can choose a slot."""
    for cell in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(np.uint32(starts[cell]), np.uint32(starts[cell + 1])):
            value = (value ^ np.uint64(letters[at])) * np.uint64(0x100000001B3)
        value *= np.uint64(0x9E3779B97F4A7C15)
        hashes[cell] = value ^ (value >> np.uint64(32))


@kernel
def _number(
    hashes: Array, width: int, row: int, count: int, slots: Array, codes: Array, firsts: Array
) -> tuple[int, int]:
    """Go on from `row` until `slots`, which hold (hash, number + 1), are half full."""
    rows = len(hashes) // width
    mask = np.uint64(len(slots) - 1)
    while row < rows and 2 * (count + width) < len(slots):
        for column in range(width):
            cell = column * rows + row
            slot = hashes[cell] & mask
            while slots[slot, 0] != hashes[cell] and slots[slot, 1] != 0:
                slot = (slot + np.uint64(1)) & mask
            if slots[slot, 1] == 0:
                firsts[count] = cell
                count += 1
                slots[slot, 0], slots[slot, 1] = hashes[cell], count
            codes[cell] = slots[slot, 1] - np.uint64(1)
        row += 1
    return row, count
