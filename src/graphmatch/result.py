"""`Matching`, the result of every method."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from graphmatch.graph import Array, Graph, Sparse


@dataclass(frozen=True, eq=False)
class Assessment:
    """How far a matching can be trusted."""

    confidence: Array  # float64 over a's vertices
    related: bool
    candidates: Sparse  # n_a x n_b: the probability of each vertex's likeliest partners
    survival: tuple[float, float]  # among paired vertices: share of a's edges found in b, and of b's in a
    overlap: float  # estimated number of vertices that are in both graphs


@dataclass(frozen=True, eq=False)
class Matching:
    a: Graph
    b: Graph
    indices: Array  # over a's vertices: position in b, or -1
    method: str = "auto"
    assessment: Assessment | None = None
    notes: tuple[str, ...] = ()  # sentences for the summary, such as what only one graph had

    @property
    def labels_a(self) -> Sequence[Hashable]:
        return self.a.labels

    @property
    def labels_b(self) -> Sequence[Hashable]:
        return self.b.labels

    @cached_property
    def mapping(self) -> dict[Hashable, Hashable]:
        pairs = zip(self.labels_a, self.indices.tolist(), strict=True)
        return {label: self.labels_b[k] for label, k in pairs if k >= 0}
