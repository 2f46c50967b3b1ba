"""For each row of one matrix, the rows of another with which it has the largest dot products."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import each, in_blocks
from graphmatch.native.simd import LANES, largest, load

# A tile of scores stays in cache between the product and the search for its best.
TILE_ROWS, TILE_COLUMNS = 256, 2048
# `nearest` compares about this many pairs, and more only to look into `LEAST_PROBES` cells.
PAIRS_COMPARED, LEAST_PROBES = 1.5e8, 4


def top_k(left: Array, right: Array, k: int) -> tuple[Array, Array]:
    """Columns (int32) and scores (float32), both len(left) x k and best first. -1 pads a short row."""
    columns, scores = _empty(len(left), k)
    in_blocks(
        _search,
        len(left),
        TILE_ROWS,
        left,
        np.arange(len(left)),
        _tiles(right),
        np.arange(len(right)),
        columns,
        scores,
    )
    return columns, scores


def top_k_of(matrix: Array, k: int) -> Array:
    """The columns of each row's k largest entries."""
    columns, scores = _empty(len(matrix), k)
    _keep_best(matrix, np.arange(len(matrix)), np.arange(matrix.shape[1]), columns, scores)
    return columns


def nearest(x: Array, y: Array, bonus: Array, k: int) -> Array:
    """For each row of x, the k rows of y with the largest `bonus` - |x - y|² / 2.

    Past `PAIRS_COMPARED`, y is split into cells around some of its rows, and only the nearest are searched.
    """
    left, lengths = np.column_stack([x, np.ones(len(x), np.float32)]), np.square(y).sum(1) / 2
    right = np.column_stack([y, bonus - lengths])
    cells = int(np.sqrt(2 * len(y)))
    probes = max(LEAST_PROBES, int(cells * PAIRS_COMPARED / (len(x) * len(y) + 1)))
    if 2 * probes > cells:
        return top_k(left, right, k)[0]
    centres = np.column_stack([y[:cells], -lengths[:cells]])  # vertices are shuffled
    homes = top_k(np.column_stack([y, np.ones(len(y), np.float32)]), centres, 1)[0]
    members, askers = (_by_cell(chosen, cells) for chosen in (homes, top_k(left, centres, probes)[0]))
    columns, scores = _empty(len(x), k)

    def search_part(part: int) -> None:  # threads take different rows, since each row is written many times
        for inside, asking in zip(members, askers, strict=True):
            rows = asking[slice(*np.searchsorted(asking, np.array([part, part + 1]) * len(x) // 2))]
            _search(0, len(rows), left, rows, _tiles(right[inside]), inside, columns, scores)

    each(search_part, (0, 1))
    return columns


def _by_cell(chosen: Array, cells: int) -> list[Array]:
    flat = chosen.ravel().astype(np.int16)
    order = np.argsort(flat, kind="stable") // chosen.shape[1]
    return np.split(order, np.cumsum(np.bincount(flat, minlength=cells))[:-1])


def _empty(rows: int, k: int) -> tuple[Array, Array]:
    return np.full((rows, k), -1, np.int32), np.full((rows, k), -np.inf, np.float32)


def _tiles(right: Array) -> list[Array]:
    return [
        np.ascontiguousarray(right[at : at + TILE_COLUMNS].T) for at in range(0, len(right), TILE_COLUMNS)
    ]


def _search(
    start: int,
    stop: int,
    left: Array,
    rows: Array,
    tiles: list[Array],
    names: Array,
    columns: Array,
    scores: Array,
) -> None:
    for first in range(start, stop, TILE_ROWS):
        block = rows[first : min(first + TILE_ROWS, stop)]
        for number, tile in enumerate(tiles):
            _keep_best(left[block] @ tile, block, names[number * TILE_COLUMNS :], columns, scores)


@kernel
def _keep_best(tile: Array, rows: Array, names: Array, columns: Array, scores: Array) -> None:
    """Merge a tile of scores into the sorted lists of its rows."""
    width, last = tile.shape[1], scores.shape[1] - 1
    for row in range(len(rows)):
        i = rows[row]
        for first in range(0, width, LANES):
            if first + LANES <= width and largest(load(tile, row * width + first)) <= scores[i, last]:
                continue
            for column in range(first, min(first + LANES, width)):
                score, place = tile[row, column], last
                if score > scores[i, last]:
                    while place and scores[i, place - 1] < score:
                        scores[i, place], columns[i, place] = scores[i, place - 1], columns[i, place - 1]
                        place -= 1
                    scores[i, place], columns[i, place] = score, names[column]
