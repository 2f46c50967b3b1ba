"""Scores for a matching."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import compared_edges, entries_per_edge, pulled_back
from graphmatch.result import Matching

# {label in a: label in b}, or an array over a's vertices of positions in b (-1: none).
Truth: TypeAlias = Mapping[Hashable, Hashable] | Array


def true_indices(matching: Matching, truth: Truth) -> Array:
    """`truth` as positions. Pairs with a vertex that is missing from its graph cannot be found: -1."""
    if not isinstance(truth, Mapping):
        indices = np.asarray(truth)
        if indices.shape != matching.indices.shape or indices.dtype.kind not in "iu":
            raise InputError(f"truth must be a mapping or {len(matching.indices)} positions in b")
        return indices
    positions = matching.b.positions
    return np.array([positions.get(truth[x], -1) if x in truth else -1 for x in matching.labels_a], np.int64)


def accuracy(matching: Matching, truth: Truth) -> float:
    """The share of true pairs recovered, among those whose two vertices are in the graphs."""
    expected = true_indices(matching, truth)
    known = expected >= 0
    if not known.any():
        raise InputError("truth holds no pair of a vertex of a and a vertex of b")
    return float(np.mean(matching.indices[known] == expected[known]))


def common_edges(matching: Matching) -> int:
    """Edges of a that land on edges of b."""
    return matching.common_edges


def edge_correctness(matching: Matching) -> float:
    """Common edges over a's edges."""
    edges_a, _ = compared_edges(matching.a, matching.b)
    return _common_entries(matching) / edges_a.nnz if edges_a.nnz else 1.0


def s3(matching: Matching) -> float:
    """Symmetric substructure score: common edges over the union of a's and b's among matched vertices."""
    edges_a, edges_b = compared_edges(matching.a, matching.b)
    common = _common_entries(matching)
    union = edges_a.nnz + pulled_back(edges_b, matching.indices).nnz - common
    return common / union if union else 1.0


def calibration_error(confidence: Array, right: Array, bins: int = 10) -> float:
    """The gap between confidence and the share of right pairs, over equal bins weighted by their counts."""
    which = np.minimum((np.asarray(confidence) * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, np.asarray(confidence) - right)).sum() / len(which))


def _common_entries(matching: Matching) -> int:
    return matching.common_edges * entries_per_edge(matching.a, matching.b)
