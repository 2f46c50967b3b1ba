"""Lone vertices are twins of each other, so all but a few are set aside and paired by arithmetic."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, entry_rows, inverse
from graphmatch.assignment import complete
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.result import Assessment


@dataclass(frozen=True)
class Wired:
    """Two graphs with no more lone vertices than random graphs of their density have."""

    whole: tuple[Graph, Graph]
    rows: Array  # the vertices of a that are kept
    columns: Array

    @classmethod
    def of(cls, a: Graph, b: Graph, seeds: Array) -> Wired | None:
        """None when there is next to nothing to set aside."""
        rows, columns = _kept(a, seeds >= 0), _kept(b, inverse(seeds, b.n_vertices) >= 0)
        enough = len(rows) + len(columns) < 0.95 * (a.n_vertices + b.n_vertices)
        return cls((a, b), rows, columns) if enough and a.skeleton.nnz and b.skeleton.nnz else None

    def reduced(self, hints: Hints) -> tuple[Graph, Graph, Hints]:
        a, b = self.whole
        return a.reordered(self.rows), b.reordered(self.columns), hints.reordered(self.rows, self.columns)

    def lifted(self, found: Array) -> Array:
        """A matching of the reduced graphs, in the whole ones."""
        partner = np.full(self.whole[0].n_vertices, -1, np.int32)
        partner[self.rows] = np.append(self.columns, -1)[found]
        return partner

    def restored(self, found: Array, assessment: Assessment, seeds: Array) -> tuple[Array, Assessment]:
        """Lone vertices are in both graphs as often as the others, and each is one of that many."""
        (n_a, n_b), partner = (graph.n_vertices for graph in self.whole), self.lifted(found)
        aside = [np.flatnonzero(inverse(kept, n) < 0) for kept, n in ((self.rows, n_a), (self.columns, n_b))]
        rate, confidence = assessment.overlap / min(len(self.rows), len(self.columns)), np.zeros(n_a)
        confidence[self.rows] = assessment.confidence
        if rate > 0.5:
            count = min(map(len, aside))
            partner[aside[0][:count]] = aside[1][:count]
        if assessment.log_ways is not None or not assessment.related:
            partner = complete(partner, n_b)
        lone = (np.diff(self.whole[0].skeleton.indptr) == 0) & (seeds < 0)
        confidence[lone] = (partner[lone] >= 0) * rate / max(lone.sum(), len(aside[1]), 1)
        listed = assessment.candidates
        rows, columns = self.rows[entry_rows(listed)], self.columns[listed.indices]
        paired, wired = np.flatnonzero(lone & (partner >= 0)), ~lone[rows]
        entries = np.r_[rows[wired], paired], np.r_[columns[wired], partner[paired]]
        listed = sp.csr_array((np.r_[listed.data[wired], confidence[paired]], entries), shape=(n_a, n_b))
        overlap = assessment.overlap + rate * min(map(len, aside))
        return partner, replace(assessment, confidence=confidence, candidates=listed, overlap=overlap)


def _kept(graph: Graph, seeded: Array) -> Array:
    degree = np.diff(graph.skeleton.indptr)
    lone = np.flatnonzero((degree == 0) & ~seeded)
    if len(lone):
        lone = lone[sum(layer.diagonal()[lone] != 0 for layer in graph.layers) == 0]
    # A neighbour's other edges are as many as a random vertex has, lone ones included.
    mean = degree @ (degree - 1.0) / max(degree.sum(), 1)
    usual = int(np.count_nonzero(degree) / np.expm1(np.clip(mean, 0.5, 50)))
    kept = np.ones(len(degree), bool)
    kept[lone[usual:]] = False
    return np.flatnonzero(kept)
