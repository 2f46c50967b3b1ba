"""What a job will cost, and so which form of the engine may take it."""

from __future__ import annotations

from dataclasses import dataclass

from graphmatch.errors import LimitError
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.problem import Problem
from graphmatch.search.dense_messages import buffer_bytes

# The few-candidates form's peak, fitted to runs from 10^5 to 10^7 vertices, and the interpreter's own.
BYTES_PER_VERTEX = 420
BYTES_PER_HALF_EDGE = 16
BYTES_PER_FEATURE = 56
# A pair of full matrices needs this many float32 matrices, for each of its channels.
FULL_BUFFERS = 24
# What one all-pairs sweep costs per pair of vertices, in about nanoseconds.
PER_PAIR, PER_KIND, PER_NEIGHBOUR = 2.5, 3.0, 0.04
# No two all-pairs attempts of one wave have more vertices a side than this, times the effort.
LARGEST_SIDE = 3000


def check_memory(a: Graph, b: Graph, hints: Hints, memory: int) -> int:
    """What is left of `memory` for optional stages. Raises `LimitError` if the job cannot fit."""
    entries = sum(layer.nnz for graph in (a, b) for layer in graph.layers)
    if a.weighted and all(2 * g.layers[0].nnz > g.n_vertices**2 for g in (a, b)):
        needed = 4 * FULL_BUFFERS * max(a.n_vertices, b.n_vertices) ** 2 * len(a.layers) * (1 + a.directed)
    else:
        per_entry = BYTES_PER_HALF_EDGE * (6 if a.weighted or a.directed or len(a.layers) > 1 else 1)
        needed = BYTES_PER_VERTEX * (a.n_vertices + b.n_vertices) + per_entry * entries
    if hints.features is not None:
        needed += BYTES_PER_FEATURE * sum(side.numeric.size for side in hints.features)
    if hints.similarity is not None:
        needed += BYTES_PER_HALF_EDGE * hints.similarity.size
    if needed > memory:
        raise LimitError(
            f"these graphs need about {_in_words(needed)} of memory, and the budget is {_in_words(memory)}: "
            "raise it with Auto(memory=...) or --memory"
        )
    return memory - needed


def _in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


@dataclass(frozen=True)
class Plan:
    effort: int
    spare_memory: int

    def sweep_cost(self, problem: Problem) -> float:
        """Of the all-pairs form; infinite if it does not fit in memory. No clock is read, so runs repeat."""
        channels, (n_a, n_b) = problem.channels, problem.shape
        if buffer_bytes(n_a, n_b, channels.n_kinds) > self.spare_memory:
            return float("inf")
        neighbours = len(channels.a.idx) / n_a + len(channels.b.idx) / n_b
        return n_a * n_b * (PER_PAIR + PER_KIND * channels.n_kinds + PER_NEIGHBOUR * neighbours)

    def fits_twice(self, problem: Problem) -> bool:
        """Whether two attempts of any form may run at once. It never changes their results."""
        n_a, n_b = (min(n, LARGEST_SIDE * self.effort) for n in problem.shape)
        return 2 * buffer_bytes(n_a, n_b, problem.channels.n_kinds) < self.spare_memory

    def fits_core(self, problem: Problem, size: int) -> bool:
        return 2 * buffer_bytes(size, size, problem.channels.n_kinds) < self.spare_memory

    def fits_signatures(self, problem: Problem, edges: int) -> bool:
        """Each edge more makes about two and a half times as many trees."""
        return sum(problem.shape) * 250 * 2.5 ** (edges - 6) < self.spare_memory
