"""`Matching`, the result of every method."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import InputError
from graphmatch.graph import Graph, count_common_edges
from graphmatch.hints import Features
from graphmatch.questions import most_telling
from graphmatch.wording import SURE

_CARRIED: dict[tuple[str, ...], str] = {
    ("edges",): "The edges carried the match: the features and scores would not find it alone.",
    (
        "hints",
    ): "The features or scores carried the match: the edges do not match beyond chance by themselves.",
    ("edges", "hints"): "The edges match, and so do the features or scores.",
    ("together",): "Edges, features and scores carried the match together: neither is enough alone.",
}


@dataclass(frozen=True, eq=False)
class Assessment:
    """How far a matching can be trusted."""

    confidence: Array  # float64 over a's vertices
    related: bool
    candidates: Sparse  # n_a x n_b: the probability of each vertex's likeliest partners
    survival: tuple[float, float]  # among paired vertices: share of a's edges found in b, and of b's in a
    overlap: float  # estimated number of vertices that are in both graphs
    doubted: int = 0  # pairs that share their confidence with a rival answer
    log_ways: float | None = None  # for an exact copy: the log of the number of ways in which it is one
    correlation: float | None = None  # for full matrices: of their entries
    carried_by: tuple[str, ...] = ()  # given hints: what matches beyond chance, as in `_CARRIED`


@dataclass(frozen=True, eq=False, repr=False)
class Matching:
    """A one-to-one map from a's vertices to b's."""

    a: Graph
    b: Graph
    indices: Array  # over a's vertices: position in b, or -1
    method: str = "auto"
    assessment: Assessment | None = None
    notes: tuple[str, ...] = ()  # sentences for the summary, such as what only one graph had
    features: tuple[Features, Features] | None = None  # the vertices' labels, for the edit distance

    @property
    def labels_a(self) -> Sequence[Hashable]:
        return self.a.labels

    @property
    def labels_b(self) -> Sequence[Hashable]:
        return self.b.labels

    @cached_property
    def mapping(self) -> dict[Hashable, Hashable]:
        """{label in a: label in b}, without the vertices that have no counterpart."""
        pairs = zip(self.labels_a, self.indices.tolist(), strict=True)
        return {label: self.labels_b[k] for label, k in pairs if k >= 0}

    @cached_property
    def common_edges(self) -> int:
        """Edges of a that land on edges of b. Directions count when both graphs have them; loops do not."""
        return count_common_edges(self.a, self.b, self.indices)

    @property
    def confidence(self) -> Array:
        """Over a's vertices: the chance that its pair is right."""
        return self._assessed.confidence

    @property
    def related(self) -> bool:
        """True when the evidence is beyond chance. False is "no match found", not "unrelated"."""
        return self._assessed.related

    @property
    def expected_right(self) -> float:
        """The expected number of right pairs."""
        return float(self.confidence.sum())

    @property
    def noise(self) -> tuple[float, float]:
        """Among paired vertices: the estimated share of a's edges that b lacks, and of b's that a lacks."""
        in_b, in_a = self._assessed.survival
        return 1 - in_b, 1 - in_a

    @property
    def overlap(self) -> float:
        """The estimated number of vertices that are in both graphs."""
        return self._assessed.overlap

    @property
    def _assessed(self) -> Assessment:
        if self.assessment is None:
            raise InputError("this matching has no confidence: pass confidence=True")
        return self.assessment

    def alternatives(self, label: Hashable, k: int = 5) -> list[tuple[Hashable, float]]:
        """The k likeliest partners of a vertex of a, its own among them, with their probabilities."""
        candidates = self._assessed.candidates
        if label not in self.a.positions:
            raise InputError(f"{label!r} is not a vertex of a")
        if k < 0:
            raise InputError(f"k must not be negative, but is {k}")
        vertex = self.a.positions[label]
        row = slice(*candidates.indptr[vertex : vertex + 2])
        partners, chances = candidates.indices[row], candidates.data[row]
        best = np.lexsort((partners != self.indices[vertex], -chances))[:k]
        return [(self.labels_b[partners[slot]], float(chances[slot])) for slot in best]

    def questions(self, k: int = 5) -> list[Hashable]:
        """The k vertices of a whose true partner would settle the most, or all in doubt if they are fewer.

        Pass the answers back to `match` as `seeds` and `forbidden`.
        """
        if not isinstance(k, Integral) or k < 0:
            raise InputError(f"k must be a whole number from 0 up, not {k!r}")
        found = self._assessed
        asked = most_telling(self.a, self.b, self.indices, found.confidence, found.candidates, k)
        return [self.labels_a[vertex] for vertex in asked]

    def to_frame(self) -> Any:
        """A pandas table with a row for each vertex of a: a, b and, when computed, confidence."""
        import pandas as pd

        partners = [self.labels_b[k] if k >= 0 else None for k in self.indices.tolist()]
        labels = {"a": list(self.labels_a), "b": partners}
        # As objects, whole numbers stay whole beside an empty cell.
        frame = pd.DataFrame({name: pd.Series(column, dtype=object) for name, column in labels.items()})
        return frame if self.assessment is None else frame.assign(confidence=self.confidence)

    def summary(self) -> str:
        """What was read and what was found, in plain words."""
        paired = f"{np.count_nonzero(self.indices >= 0):,} of {self.a.n_vertices:,} vertices"
        found = self.assessment
        if found is None or found.correlation is None:
            agreement = f"{self.common_edges:,} edges are common to both graphs."
        else:
            agreement = f"The entries of the two matrices correlate at {found.correlation:.2f}."
        if found is None:
            lines = [f"Matched {paired} with {self.method}; confidence was not computed.", agreement]
        elif not found.related:
            lines = [
                "no match found: the agreement is no more than chance would give.",
                "This does not show that the graphs are unrelated, or that either is anonymous: "
                "they may be too noisy for this method. The pairs are guesses.",
                agreement,
            ]
        else:
            sure = np.count_nonzero(self.confidence >= SURE)
            lines = [
                f"Matched {paired}: about {self.expected_right:,.0f} pairs are right, "
                f"and {sure:,} have a confidence of {SURE} or more.",
                agreement,
                *self._findings(found),
            ]
        return "\n".join([*lines, f"a: {self.a.describe()}", f"b: {self.b.describe()}", *self.notes])

    def _findings(self, found: Assessment) -> Iterator[str]:
        overlap = f"About {found.overlap:,.0f} vertices are in both graphs."
        if found.correlation is None and self.a.n_edges and self.b.n_edges:
            overlap += (
                f" Among them b lacks {self.noise[0]:.0%} of a's edges, "
                f"and a lacks {self.noise[1]:.0%} of b's."
            )
        yield overlap
        if found.carried_by:
            yield _CARRIED[found.carried_by]
        settle = "A few seeds, or a feature column such as the side, would settle it."
        if found.log_ways:
            ways = f"{np.exp(found.log_ways):,.0f}" if found.log_ways < np.log(1e6) else "over a million"
            yield f"The graphs are the same shape, in {ways} ways, which share the confidence. {settle}"
        elif found.doubted:
            yield (
                f"For {found.doubted:,} vertices a different answer, such as a mirror image, "
                f"fits about as well. They share their confidence with it, "
                f"and have it among their alternatives. {settle}"
            )

    def plot(self) -> Any:
        """A Matplotlib figure of the two networks in one layout, and of the confidence."""
        from graphmatch.report.figure import plot_matching

        return plot_matching(self)

    def __repr__(self) -> str:
        return f"<Matching: {self.summary().splitlines()[0]}>"

    def _repr_markdown_(self) -> str:
        return "\n".join(f"    {line}" for line in self.summary().splitlines())
