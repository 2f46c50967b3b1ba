"""Which pairs no local change can rival, so that sampling need not visit them."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.channels import VERTEX_BLOCK, Side
from graphmatch.model.noise import Agreement
from graphmatch.model.problem import Problem
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks
from graphmatch.native.simd import prefetch

# Conserved neighbours that are asked about a pair, and the largest degree worth asking.
WITNESSES = 7
WITNESS_DEGREE = 400
# Every rival must lack this many of them.
LEAD = 3
_COUNTERS = 1 << 13


def movable(problem: Problem, partner: Array, seen: Agreement) -> Array:
    """The vertices of a that are neither seeds nor settled."""
    a, b = problem.channels.a, problem.channels.b
    settled = problem.seeds >= 0
    in_blocks(_settle, a.n, VERTEX_BLOCK // 8, a, b, partner, seen.landed, min(seen.survival), settled)
    return np.flatnonzero(~settled).astype(np.int32)


@kernel
def _settle(
    start: int, stop: int, a: Side, b: Side, partner: Array, landed: Array, survival: float, settled: Array
) -> None:
    # Vertices that share a counter only make a rival look stronger.
    counters, witnesses = np.zeros(_COUNTERS, np.uint8), np.empty(WITNESSES, np.int32)
    for i in range(start, stop):
        for edge in range(a.ptr[min(i + 2, stop)], a.ptr[min(i + 3, stop)]):
            prefetch(b.ptr, partner[a.idx[edge]])
        for edge in range(
            a.ptr[min(i + 1, stop)], min(a.ptr[min(i + 2, stop)], a.ptr[i + 1] + WITNESSES + 1)
        ):
            prefetch(b.idx, b.ptr[max(partner[a.idx[edge]], 0)])
        asked, conserved = 0, 0
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            if landed[edge]:
                image, conserved = partner[a.idx[edge]], conserved + 1
                if asked < WITNESSES and b.ptr[image + 1] - b.ptr[image] <= WITNESS_DEGREE:
                    witnesses[asked], asked = image, asked + 1
        k = partner[i]
        if asked <= LEAD or conserved < 0.6 * survival * max(
            a.ptr[i + 1] - a.ptr[i], b.ptr[k + 1] - b.ptr[k]
        ):
            continue
        rival = 0
        for witness in witnesses[:asked]:
            for edge in range(b.ptr[witness], b.ptr[witness + 1]):
                place = b.idx[edge] & (_COUNTERS - 1)
                counters[place] += b.idx[edge] != k
                rival = max(rival, counters[place])
        for witness in witnesses[:asked]:
            for edge in range(b.ptr[witness], b.ptr[witness + 1]):
                counters[b.idx[edge] & (_COUNTERS - 1)] = 0
        settled[i] |= rival <= asked - LEAD
