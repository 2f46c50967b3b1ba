"""Scores for a matching."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import InputError
from graphmatch.graph import Graph, compared_edges, entries_per_edge, pulled_back
from graphmatch.hints import Features
from graphmatch.result import Matching

# {label in a: label in b}, or an array over a's vertices of positions in b (-1: none).
Truth: TypeAlias = Mapping[Hashable, Hashable] | Array
SCORES = ("product", "min")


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


def objective(matching: Matching, score: str = "product") -> float:
    """The sum of A[i, j] · B[p(i), p(j)] over all i, j and layers; with score="min", of the smaller of them.

    An undirected edge stands twice in its matrix. A vertex without a partner meets zeros.
    """
    if score not in SCORES:
        raise InputError(f"score must be one of {', '.join(SCORES)}, not {score!r}")
    total = 0.0
    for ours, theirs in paired_layers(matching.a, matching.b):
        ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
        met = pulled_back(theirs, matching.indices).sorted_indices()
        if score == "product":
            total += ours.multiply(met).sum()
        else:
            total += ours.minimum(met).sum() + (theirs.minimum(0).sum() - met.minimum(0).sum())
    return float(total)


def edit_distance(matching: Matching) -> int:
    """How many vertices and edges must be inserted, deleted or relabelled to turn a into b by this matching.

    A vertex's label is its features, and an edge's is its layers. Loops are edges. Weights do not count.
    """
    a, b, indices = matching.a, matching.b, matching.indices
    paired = np.flatnonzero(indices >= 0)
    edits = a.n_vertices + b.n_vertices - 2 * len(paired)
    if matching.features is not None:
        labels_a, labels_b = label_codes(*matching.features)
        edits += int(np.count_nonzero(labels_a[paired] != labels_b[indices[paired]]))

    def count(edges: Sparse) -> int:
        return int((edges if a.directed and b.directed else sp.triu(edges)).count_nonzero())

    layers = [(ours != 0, theirs != 0) for ours, theirs in paired_layers(a, b)]
    if a.directed != b.directed:
        layers = [(ours + ours.T, theirs + theirs.T) for ours, theirs in layers]
    changed = _summed([ours != pulled_back(theirs, indices) for ours, theirs in layers])
    edges_b = _summed([theirs for _, theirs in layers])
    return edits + count(changed) + count(edges_b) - count(pulled_back(edges_b, indices))


def paired_layers(a: Graph, b: Graph) -> list[tuple[Sparse, Sparse]]:
    """Both graphs' matrices, layer by layer of one name. Against a graph without layers they are summed."""
    if ("",) in (a.layer_names, b.layer_names):
        return [(_summed(a.layers), _summed(b.layers))]

    def layer(graph: Graph, name: str) -> Sparse:
        if name in graph.layer_names:
            return graph.layers[graph.layer_names.index(name)]
        return sp.csr_array(graph.layers[0].shape, dtype=graph.layers[0].dtype)

    return [(layer(a, name), layer(b, name)) for name in dict.fromkeys(a.layer_names + b.layer_names)]


def label_codes(of_a: Features, of_b: Features) -> tuple[Array, Array]:
    """An int32 for each vertex of each graph: equal when all features are, missing ones included."""
    rows = np.vstack([np.hstack([side.numeric, side.categorical]) for side in (of_a, of_b)])
    codes = np.zeros(len(rows), np.int64)
    for column in rows.T:
        values = np.unique(column, return_inverse=True)[1]
        codes = np.unique(codes * len(rows) + values, return_inverse=True)[1]
    first, second = np.split(codes.astype(np.int32), [len(of_a.numeric)])
    return first, second


def calibration_error(confidence: Array, right: Array, bins: int = 10) -> float:
    """The gap between confidence and the share of right pairs, over equal bins weighted by their counts."""
    which = np.minimum((np.asarray(confidence) * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, np.asarray(confidence) - right)).sum() / len(which))


def _common_entries(matching: Matching) -> int:
    return matching.common_edges * entries_per_edge(matching.a, matching.b)


def _summed(matrices: Sequence[Sparse]) -> Sparse:
    return sum(matrices[1:], matrices[0])
