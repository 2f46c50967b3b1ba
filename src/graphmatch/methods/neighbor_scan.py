"""Rows and columns of A Π B, counted when needed and never stored.

b's vertices are numbered after a's in one joint graph, so the same scan serves both sides.
"""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph
from graphmatch.methods.inputs import adjacency
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks

# Each task clears a counter for every vertex, so there are few tasks, and none below this many vertices.
TASKS = 16
SMALLEST_TASK = 512
UNCAPPED = 1 << 40


class NeighborScan:
    def __init__(self, a: Graph, b: Graph) -> None:
        (starts_a, neighbors_a), (starts_b, neighbors_b) = adjacency(a), adjacency(b)
        self.n_a, self.n_b = a.n_vertices, b.n_vertices
        self.starts = np.concatenate([starts_a, starts_b[1:] + len(neighbors_a)])
        self.neighbors = np.concatenate([neighbors_a, neighbors_b + np.uint32(self.n_a)])

    def greedy(self, indices: Array, seeds: Array) -> Array:
        """Algorithm 6 over the positive counts, beside the seeds. Ties go to a pair of `indices`."""
        partner, taken = self._joint(indices), self._joint(seeds) >= 0
        best = self._first_choices(partner, taken, UNCAPPED)[0]
        found = seeds.copy()
        tally, chain = np.zeros((2, len(partner) + 1), np.int64)
        _greedy(self.starts, self.neighbors, partner, taken, best, tally, chain, found)
        return found

    def undisputed(self, indices: Array, seeds: Array, threshold: int, cap: int = UNCAPPED) -> Array:
        """The seeds, and pairs that reach `threshold` and beat their row and column in capped counts."""
        best, count, tied = self._first_choices(self._joint(indices), self._joint(seeds) >= 0, cap)
        best[(count < threshold) | (tied > 0)] = -1
        choice = best[: self.n_a]
        mutual = (choice >= 0) & (best[choice] == np.arange(self.n_a))
        return np.where(mutual, choice - self.n_a, seeds).astype(np.int32)

    def _joint(self, indices: Array) -> Array:
        return np.concatenate([np.where(indices < 0, -1, indices + self.n_a), inverse(indices, self.n_b)])

    def _first_choices(self, partner: Array, taken: Array, cap: int) -> Array:
        size = len(partner)
        choices = np.full((3, size), -1, np.int64)

        def block(start: int, stop: int) -> None:
            tally = np.zeros(size + 1, np.int64)
            _choose(start, stop, self.starts, self.neighbors, partner, taken, cap, tally, choices)

        in_blocks(block, size, max(SMALLEST_TASK, size // TASKS))
        return choices


@inner
def _scan(
    v: int, starts: Array, neighbors: Array, partner: Array, taken: Array, cap: int, tally: Array
) -> tuple[int, int, bool]:
    """v's best free counterpart (-1: none shares a neighbour), their count, and whether another has it too.

    Counts start from a base that rises with each scan, kept last in `tally`, so nothing needs clearing.
    """
    base = tally[-1]
    tally[-1] += starts[v + 1] - starts[v]
    best, top, tied, staying = -1, base + 1, False, partner[v]
    for slot in range(starts[v], starts[v + 1]):
        image = partner[neighbors[slot]]
        if image < 0:
            continue
        for far in range(np.uint64(starts[image]), np.uint64(starts[image + 1])):
            w = neighbors[far]
            count = max(tally[w], base) + 1
            tally[w] = count
            if count >= top and not taken[w]:
                count = min(count, base + cap)
                if count > top or best < 0:
                    best, top, tied = w, count, False
                elif w != best:
                    tied = True
                    if w == staying or (w < best and best != staying):
                        best = w
    return best, top - base, tied


@kernel
def _choose(
    start: int,
    stop: int,
    starts: Array,
    neighbors: Array,
    partner: Array,
    taken: Array,
    cap: int,
    tally: Array,
    choices: Array,
) -> None:
    for v in range(start, stop):
        if not taken[v]:
            choices[0, v], choices[1, v], choices[2, v] = _scan(
                v, starts, neighbors, partner, taken, cap, tally
            )


@kernel
def _greedy(
    starts: Array,
    neighbors: Array,
    partner: Array,
    taken: Array,
    best: Array,
    tally: Array,
    chain: Array,
    found: Array,
) -> None:
    """The chain of `assignment.greedy`, where a first choice that is gone costs one more scan."""
    for start in range(len(found)):
        chain[0] = start
        depth = 0 if taken[start] else 1
        while depth:
            v = chain[depth - 1]
            if best[v] >= 0 and taken[best[v]]:
                best[v] = _scan(v, starts, neighbors, partner, taken, UNCAPPED, tally)[0]
            w = best[v]
            if w < 0:
                depth -= 1
            elif depth > 1 and chain[depth - 2] == w:
                found[min(v, w)] = max(v, w) - len(found)
                taken[v] = taken[w] = True
                depth -= 2
            else:
                chain[depth] = w
                depth += 1
