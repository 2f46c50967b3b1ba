"""Colour refinement: which vertices no neighbourhood tells apart, and isomorphisms."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import VERTEX_BLOCK, Side, kind_of
from graphmatch.model.kinds import MAX_KINDS
from graphmatch.model.walks import affordable_lengths, closed_walks
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks

# Rounds of hashing leave few vertices of most graphs for the exact, serial refinement.
HASH_ROUNDS = 4
# When more than this share of the vertices has one colour, cycles are counted to tell them apart.
MOSTLY_ALIKE = 0.2
# The search for an isomorphism gives up after this many steps, and this many more for each half-edge.
SEARCH_STEPS = 20_000_000
SEARCH_STEPS_PER_EDGE = 100


class Cells(NamedTuple):
    """A partition: each cell is a run of `order`, and a split takes its new cell from the end of the run."""

    order: Array
    place: Array
    cell: Array
    start: Array
    stop: Array
    parent: Array
    queue: Array
    queued: Array
    marks: Array  # per vertex: a hash of its edges into the cell being split by
    marked: Array  # per cell: how many of its vertices have one
    touched: Array
    members: Array
    counters: Array  # cells, queue length, steps taken


def mixed(*parts: Array) -> Array:
    """One hash per vertex, of several whole numbers."""
    colour = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        colour = (colour + part.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        colour ^= colour >> np.uint64(29)
    return colour


def alike_classes(side: Side, colour: Array) -> Array:
    """Per vertex: a class that holds its orbit, or -1 when it is alone in it."""
    vertices, colour = _unresolved(side, colour, 1)
    classes = np.full(side.n, -1, np.int32)
    if len(vertices):
        part, cells = side.among(vertices), _partition(colour[vertices])
        _refine(part, cells, -1)
        classes[vertices] = np.where((cells.stop - cells.start)[cells.cell] > 1, cells.cell, -1)
    return classes


def isomorphism(a: Side, b: Side, colour_a: Array, colour_b: Array, seed: int) -> tuple[Array, float] | None:
    """A map that keeps the colours and that refinement finds no fault with, and the log of their number."""
    if a.n != b.n or not np.array_equal(np.bincount(a.degree), np.bincount(b.degree)):
        return None
    ptr, idx = np.concatenate([a.ptr, b.ptr[1:] + a.ptr[-1]]), np.concatenate([a.idx, b.idx + np.int32(a.n)])
    kind, place = np.concatenate([a.kind, b.kind]), np.concatenate([a.place, b.place])
    both, log_ways = a._replace(ptr=ptr, idx=idx, kind=kind, place=place, hub=np.tile(a.hub, 2)), 0.0
    vertices, colour = _unresolved(both, np.concatenate([colour_a, colour_b]), 2)
    if not np.array_equal(np.sort(colour[: a.n]), np.sort(colour[a.n :])):
        return None
    if len(vertices):
        part, cells = both.among(vertices), _partition(colour[vertices])
        budget = SEARCH_STEPS + SEARCH_STEPS_PER_EDGE * len(part.idx)
        if (log_ways := _pair_off(part, cells, len(vertices) // 2, budget, seed)) < 0:
            return None
        colour[vertices] = mixed(colour[vertices], cells.cell)
    partner = np.empty(a.n, np.int32)
    partner[np.argsort(colour[: a.n])] = np.argsort(colour[a.n :])
    return partner, log_ways


def _unresolved(side: Side, colour: Array, copies: int) -> tuple[Array, Array]:
    """The vertices whose colour more than `copies` share after hashing, and all the colours."""
    vertices, colour = _hashed(side, mixed(colour, side.degree), np.arange(side.n, dtype=np.int32), copies)
    if len(vertices) > MOSTLY_ALIKE * side.n:
        _, first, sizes = np.unique(colour[vertices], return_index=True, return_counts=True)
        if sizes.max() > max(MOSTLY_ALIKE * side.n, 4) and side.degree[vertices[first[sizes.argmax()]]] > 1:
            from scipy.sparse.csgraph import connected_components

            component = connected_components(side.matrix(), directed=False)[1]
            colour = mixed(
                colour, np.bincount(component)[component], *closed_walks(side, affordable_lengths(side)).T
            )
            return _hashed(side, colour, vertices, copies)
    return vertices, colour


def _partition(colour: Array) -> Cells:
    _, cell, sizes = np.unique(colour, return_inverse=True, return_counts=True)
    n, order = len(colour), np.argsort(cell, kind="stable").astype(np.int32)
    place, start, stop, parent, queue, queued, marked, touched, members = np.zeros((9, n), np.int32)
    place[order], stop[: len(sizes)] = np.arange(n), np.cumsum(sizes)
    start[: len(sizes)], queue[:], queued[: len(sizes)] = stop[: len(sizes)] - sizes, np.arange(n), 1
    return Cells(
        *(order, place, cell.astype(np.int32), start, stop, parent, queue, queued, np.zeros(n, np.uint64)),
        *(marked, touched, members, np.array([len(sizes), len(sizes), 0])),
    )


def _hashed(side: Side, colour: Array, vertices: Array, copies: int) -> tuple[Array, Array]:
    """Rehash the colours of these vertices from their neighbours', dropping those that become unique."""
    for step in range(HASH_ROUNDS + 1):
        fresh = np.empty(len(vertices), np.uint64)
        in_blocks(_rehash, len(vertices), VERTEX_BLOCK, side, vertices, colour, fresh)
        colour[vertices] = fresh
        if 0 < step < HASH_ROUNDS:  # sharing a bucket by accident only keeps a vertex in for longer
            bucket = (fresh >> np.uint64(64 - (2 * len(fresh) + 2048).bit_length())).view(np.int64)
            vertices = vertices[np.bincount(bucket)[bucket] > copies]
            if len(vertices) == 0:
                break
    return vertices, colour


@inner
def _scramble(x: np.uint64, kind: int) -> np.uint64:
    x = (x + np.uint64(kind + 1)) * np.uint64(0xBF58476D1CE4E5B9)
    return (x ^ (x >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)


@inner
def _edge_colour(side: Side, edge: int) -> int:
    return kind_of(side, edge) + (MAX_KINDS * int(side.place[edge]["rank"]) if len(side.place) else 0)


@kernel
def _rehash(start: int, stop: int, side: Side, vertices: Array, colour: Array, fresh: Array) -> None:
    for row in range(start, stop):
        i = vertices[row]
        total = _scramble(colour[i], 99)
        for edge in range(side.ptr[i], side.ptr[i + 1]):
            total += _scramble(colour[side.idx[edge]], _edge_colour(side, edge))
        fresh[row] = total


@inner
def _put(cells: Cells, vertex: int, place: int) -> None:
    other = cells.order[place]
    cells.order[cells.place[vertex]], cells.place[other] = other, cells.place[vertex]
    cells.order[place], cells.place[vertex] = vertex, place


@inner
def _split(cells: Cells, cell: int, size: int, half: int) -> bool:
    """Make a cell of the last `size` vertices. False if they are not half under `half` and half over."""
    new = cells.counters[0]
    cells.counters[0] += 1
    cells.stop[new], cells.parent[new] = cells.stop[cell], cell
    cells.start[new] = cells.stop[cell] = cells.stop[cell] - size
    under = 0
    for place in range(cells.start[new], cells.stop[new]):
        cells.cell[cells.order[place]] = new
        under += cells.order[place] < half
    # What splits by the whole and by the smaller part also splits by the larger.
    waiting = new if cells.queued[cell] or size <= cells.stop[cell] - cells.start[cell] else cell
    cells.queue[cells.counters[1]], cells.queued[waiting] = waiting, 1
    cells.counters[1] += 1
    return half < 0 or 2 * under == size


@kernel
def _refine(side: Side, cells: Cells, half: int) -> bool:
    """Split until each cell's vertices have equal edges into every cell. False if `_split` objects."""
    balanced = True
    while cells.counters[1]:
        cells.counters[1] -= 1
        splitter, touched = cells.queue[cells.counters[1]], 0
        cells.queued[splitter] = 0
        size = cells.stop[splitter] - cells.start[splitter] if balanced else 0
        for member in range(size):
            cells.members[member] = cells.order[cells.start[splitter] + member]
        for i in cells.members[:size]:
            cells.counters[2] += 1 + side.ptr[i + 1] - side.ptr[i]
            for edge in range(side.ptr[i], side.ptr[i + 1]):
                j = side.idx[edge]
                cell = cells.cell[j]
                if cells.marks[j] == 0:
                    if cells.marked[cell] == 0:
                        cells.touched[touched], touched = cell, touched + 1
                    cells.marked[cell] += 1
                    _put(cells, j, cells.stop[cell] - cells.marked[cell])
                cells.marks[j] += _scramble(np.uint64(0), _edge_colour(side, edge))
        for cell in cells.touched[:touched]:
            while cells.marked[cell]:
                stop, same = cells.stop[cell], 0
                mark = cells.marks[cells.order[stop - 1]]
                for place in range(stop - 1, stop - 1 - cells.marked[cell], -1):
                    if cells.marks[cells.order[place]] == mark:
                        cells.marks[cells.order[place]], same = 0, same + 1
                        _put(cells, cells.order[place], stop - same)
                cells.marked[cell] -= same
                if same < stop - cells.start[cell]:
                    balanced &= _split(cells, cell, same, half)
    return balanced


@inner
def _undo(cells: Cells, count: int) -> None:
    while cells.counters[0] > count:
        cells.counters[0] -= 1
        last = cells.counters[0]
        cells.stop[cells.parent[last]] = cells.stop[last]
        for place in range(cells.start[last], cells.stop[last]):
            cells.cell[cells.order[place]] = cells.parent[last]


@kernel
def _pair_off(side: Side, cells: Cells, half: int, budget: int, seed: int) -> float:
    """Break each symmetry by fixing one pair and refining. A dead end starts the search again.

    Returns the log of the product of the choices that there were, or -1 for a failure.
    """
    if not _refine(side, cells, half):
        return -1.0
    first, i, chance = cells.counters[0], 0, np.uint64(seed)
    tries, log_ways = 0, 0.0
    while i < half and cells.counters[2] < budget:
        cell, before = cells.cell[i], cells.counters[0]
        size = cells.stop[cell] - cells.start[cell]
        if size == 2:
            i, tries = i + 1, 0
            continue
        chance = _scramble(chance, 0)
        k = cells.order[cells.start[cell] + np.int64(chance >> np.uint64(33)) % size]
        cells.counters[2] += 1
        if k < half:
            continue
        _put(cells, i, cells.stop[cell] - 1)
        _put(cells, k, cells.stop[cell] - 2)
        _split(cells, cell, 2, half)
        if not _refine(side, cells, half):
            tries += 1
            if tries > 5 * size and before == first:
                return -1.0
            _undo(cells, first if tries > 5 * size else before)
            if tries > 5 * size:
                i, tries, log_ways = 0, 0, 0.0
        else:
            log_ways += np.log(size / 2)
    return log_ways if i == half else -1.0
