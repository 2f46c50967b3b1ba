"""From a method's statistic to a matching that keeps the seeds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from graphmatch import assignment
from graphmatch.arrays import Array, Sparse
from graphmatch.errors import NoMatchingError
from graphmatch.graph import Graph
from graphmatch.methods.settings import Method
from graphmatch.native.runtime import progress

# Scores of these vertices of a against those of b: a new float32 matrix, higher for a likelier pair.
Scorer: TypeAlias = Callable[[Array, Array], Array]

# Greedy rounding holds this many scores at once (256 MB). A larger job is first thinned strip by strip.
WHOLE_CELLS = 1 << 26
STRIP_CELLS = 1 << 23
# Thinning recomputes every score, so it stops once a pass settles less than this share of the vertices.
WORTHWHILE_PASS = 0.05


@dataclass(frozen=True, kw_only=True)
class AllPairs(Method):
    """A method that scores all pairs and rounds them, by `rounding` "greedy" (Algorithm 6) or "exact"."""

    rounding: str = "greedy"

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        per_pair = 4 if self.rounding == "greedy" else 16  # the exact solver works on a float64 copy
        per_entry = 40 if real else 0  # both matrices, sorted and ranked
        return per_pair * a.n_vertices * b.n_vertices + per_entry * max(a.n_vertices, b.n_vertices) ** 2

    def _round(self, score: Scorer, seeds: Array, n_b: int, strict: bool = False) -> Array:
        indices = seeds.copy()
        if self.rounding == "greedy" and not strict:
            _settle_mutual_best(score, indices, n_b, self.name)
        rows, columns = assignment.unmatched(indices, n_b)
        if not len(rows) or not len(columns):
            return indices
        scores = score(rows, columns)
        if strict:
            chosen = best_entries(scores, self.name)
        else:
            chosen = assignment.exact(scores) if self.rounding == "exact" else assignment.greedy(scores)
        return extended(indices, rows, columns, chosen)


def extended(indices: Array, rows: Array, columns: Array, chosen: Array) -> Array:
    """`indices` with the matching `chosen` between these rows and columns written into it."""
    indices = indices.copy()
    indices[rows[chosen >= 0]] = columns[chosen[chosen >= 0]]
    return indices


def best_entries(scores: Array | Sparse, name: str) -> Array:
    """The paper's rule: the n best entries must be a matching. A tie for the last place is an error too."""
    size = min(scores.shape)
    if sp.issparse(scores):
        listed = sp.coo_array(scores)
        chosen, values = (
            assignment.greedy_pairs(listed.row, listed.col, listed.data, *listed.shape),
            listed.data,
        )
    else:
        chosen, values = assignment.greedy(scores), scores
    rows = np.flatnonzero(chosen >= 0)
    if len(rows) < size or np.count_nonzero(values >= scores[rows, chosen[rows]].min()) > size:
        raise NoMatchingError(
            f"{name}: the {size:,} best pairs are not a matching (strict=False takes the best one)"
        )
    return chosen


def _settle_mutual_best(score: Scorer, indices: Array, n_b: int, name: str) -> None:
    """Pair vertices that are each other's first choice, as greedy rounding would, until the rest is small."""
    rows, columns = assignment.unmatched(indices, n_b)
    size = len(rows)
    while len(rows) * len(columns) > WHOLE_CELLS:
        progress(name, 1 - len(rows) / size)
        best_column, best_row = np.empty(len(rows), np.intp), np.zeros(len(columns), np.intp)
        top = np.full(len(columns), -np.inf, np.float32)
        step = max(1, STRIP_CELLS // len(columns))
        for start in range(0, len(rows), step):
            strip = score(rows[start : start + step], columns)
            best_column[start : start + step] = strip.argmax(axis=1)
            highest = strip.max(axis=0)
            better = np.flatnonzero(highest > top)
            top[better], best_row[better] = highest[better], start + strip[:, better].argmax(axis=0)
        mutual = best_row[best_column] == np.arange(len(rows))
        indices[rows[mutual]] = columns[best_column[mutual]]
        if mutual.sum() < WORTHWHILE_PASS * min(len(rows), len(columns)):
            break
        rows, columns = assignment.unmatched(indices, n_b)
