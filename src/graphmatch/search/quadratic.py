"""The quadratic objective that the tabu, swap and subgraph searches maximise.

    F(p) = Σ_i vertex_gain(i, p(i)) + ½ Σ_c worth[c] Σ_{i≠j} agreement(A_c[i, j], B_c[p(i), p(j)])

A channel c is a layer or, with directions, a layer read forwards or backwards. a is the smaller graph, and
a matching `partner` is an int32 array over its vertices.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, as_int32, entry_rows, inverse
from graphmatch.assignment import unmatched
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.native.kernels import inner, kernel

# How two weights agree. Each is zero where either graph has no edge.
PRODUCT, SMALLER, CLOSENESS = range(3)
# Sums of the same terms in another order differ by less than this share.
ROUNDING = 1e-12

Result: TypeAlias = tuple[float, Array]  # F(partner), and partner


class Rows(NamedTuple):
    """A CSR matrix, as the kernels take it."""

    starts: Array  # int64
    columns: Array  # uint32, rising within a row
    values: Array  # float64

    @property
    def entry_rows(self) -> Array:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class Layer(NamedTuple):
    a: Sparse
    b: Sparse
    worth: float = 1.0  # of one entry; negative to minimise


class Objective(NamedTuple):
    a: Rows  # row i · channels + c holds A_c[i, :], without the diagonal
    b: Rows
    worth: Array  # float64, by channel
    reverse: int  # channel c ^ reverse is the transpose of channel c
    rule: int  # PRODUCT, SMALLER or CLOSENESS
    loops_a: Array  # float64, vertices x layers that have loops in both graphs
    loops_b: Array
    loop_worth: Array
    labels_a: Array  # int32
    labels_b: Array
    label_worth: float
    linear: Rows  # n_a x n_b
    linear_by_column: Rows
    seeds: Array  # int32 over a: position in b, or -1

    @classmethod
    def of(
        cls,
        layers: Sequence[Layer],
        directed: bool,
        rule: int,
        seeds: Array,
        labels: tuple[Array, Array] | None = None,
        linear: Array | Sparse | None = None,
        label_worth: float = 1.0,
    ) -> Objective:
        n_a, n_b = layers[0].a.shape[0], layers[0].b.shape[0]
        a, loops_a = _channels([layer.a for layer in layers], directed)
        b, loops_b = _channels([layer.b for layer in layers], directed)
        looped = loops_a.any(0) & loops_b.any(0)
        worth = np.array([layer.worth for layer in layers], np.float64)
        loops = (np.ascontiguousarray(x[..., looped]) for x in (loops_a, loops_b, worth))
        labels_a, labels_b = map(as_int32, labels or (np.zeros(n_a), np.zeros(n_b)))
        if linear is None:
            rows, columns, values = np.zeros((3, 0), np.int64)
        else:
            rows, columns, values = sp.find(linear)
        linears = _rows(rows, columns, values, n_a), _rows(columns, rows, values, n_b)
        edges = a, b, np.repeat(worth, 2) if directed else 2 * worth, int(directed), rule
        label_worth = float(label_worth if labels else 0)
        return cls._make((*edges, *loops, labels_a, labels_b, label_worth, *linears, as_int32(seeds)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels_a), len(self.labels_b)

    @property
    def visit_cost(self) -> float:
        """The entries that `add_gains` reads for an average vertex."""
        of_a, of_b = self.degrees
        size_biased = (of_b**2).sum(0) / np.maximum(of_b.sum(0), 1)
        return 1 + float(of_a.mean(0) @ size_biased) + len(self.linear.values) / len(of_a)

    @property
    def degrees(self) -> tuple[Array, Array]:
        """Of both graphs: vertices x channels."""
        of_a, of_b = (np.diff(side.starts).reshape(-1, len(self.worth)) for side in (self.a, self.b))
        return of_a, of_b

    def value(self, partner: Array) -> float:
        return measure(self, partner, np.empty(len(partner)))

    def ceiling(self) -> float:
        """With CLOSENESS: F if every edge landed on its like and every vertex had its best partner."""
        entries = np.minimum(*(degrees.sum(0) for degrees in self.degrees))
        return float(self.worth @ entries) / 2 + _best_vertex_gains(self)

    def completed(self, partner: Array, rng: np.random.Generator) -> Array:
        """`partner`, with a random free partner for each vertex that has none."""
        filled = np.array(partner, np.int32)
        rows, columns = unmatched(filled, self.shape[1])
        filled[rows] = rng.choice(columns, len(rows), replace=False)
        return filled


def smaller_first(
    search: Callable[[Graph, Graph, Hints, list[Array]], list[Array]],
    a: Graph,
    b: Graph,
    hints: Hints,
    starts: list[Array],
) -> list[Array]:
    """The matchings that `search` finds from `starts`, when it is given the smaller graph as its first."""
    n_a, n_b = a.n_vertices, b.n_vertices
    if n_a <= n_b:
        return search(a, b, hints, starts)
    similarity = None if hints.similarity is None else hints.similarity.T
    features = hints.features and (hints.features[1], hints.features[0])
    turned = replace(hints, seeds=inverse(hints.seeds, n_b), similarity=similarity, features=features)
    return [inverse(found, n_a) for found in search(b, a, turned, [inverse(start, n_b) for start in starts])]


def beats(value: float, other: float) -> bool:
    return bool(value > other) and not math.isclose(value, other, rel_tol=ROUNDING)


def type_layers(pairs: Sequence[tuple[Sparse, Sparse]]) -> list[Layer]:
    """Layers as edge labels: an edge that lands on one of another type earns half, as in an edit distance."""
    if len(pairs) == 1:
        return [Layer(*pairs[0])]
    first, second = (sum((x != 0 for x in side[1:]), side[0] != 0) for side in zip(*pairs, strict=True))
    return [Layer(ours, theirs, 0.5) for ours, theirs in (*pairs, (first, second))]


def label_worth(directed: bool) -> float:
    """Equal labels save one edit, and a common edge two. Without directions, that edge is two entries."""
    return 0.5 if directed else 1.0


def _channels(matrices: Sequence[Sparse], directed: bool) -> tuple[Rows, Array]:
    """One graph's edges by vertex and channel, and its loops by vertex and layer."""
    n, count = matrices[0].shape[0], len(matrices) * (1 + directed)
    loops, parts = np.zeros((n, len(matrices))), []
    for layer, matrix in enumerate(matrices):
        sources, targets, values = entry_rows(matrix).astype(np.int64), matrix.indices, matrix.data
        if (loop := sources == targets).any():
            loops[sources[loop], layer] = values[loop]
            sources, targets, values = sources[~loop], targets[~loop], values[~loop]
        parts.append((sources * count + layer * (1 + directed), targets, values))
        if directed:
            parts.append((targets.astype(np.int64) * count + 2 * layer + 1, sources, values))
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return _rows(rows, columns, values, n * count), loops


def _rows(rows: Array, columns: Array, values: Array, size: int) -> Rows:
    order = np.argsort(rows.astype(np.int64) << 32 | columns, kind="stable")
    starts = np.zeros(size + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=size), out=starts[1:])
    return Rows(starts, columns[order].astype(np.uint32), values[order].astype(np.float64, copy=False))


@inner
def agreement(rule: int, x: float, y: float) -> float:
    if rule == PRODUCT:
        return x * y
    if rule == SMALLER:  # min(x, y) less min(x, 0) and min(y, 0), whose sums no matching changes
        return max(min(x, y), -max(x, y), 0.0)
    return 1 - abs(x - y) / 2 if x * y else 0.0  # of ranks in (0, 1]: any edge earns at least half


@inner
def entry(matrix: Rows, row: int, column: int) -> float:
    low, high = matrix.starts[row], matrix.starts[row + 1]
    stop = high
    while low < high:
        middle = (low + high) >> 1
        if matrix.columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    value: float = matrix.values[low] if low < stop and matrix.columns[low] == column else 0.0
    return value


@inner
def label_gain(objective: Objective, i: int, k: int) -> float:
    """What the labels and loops of i and k earn."""
    gain: float = objective.label_worth * (objective.labels_a[i] == objective.labels_b[k])
    for layer in range(len(objective.loop_worth)):
        x, y = objective.loops_a[i, layer], objective.loops_b[k, layer]
        gain += objective.loop_worth[layer] * agreement(objective.rule, x, y)
    return gain


@inner
def vertex_gain(objective: Objective, i: int, k: int) -> float:
    return label_gain(objective, i, k) + entry(objective.linear, i, k)


@inner
def edge_gain(objective: Objective, c: int, x: float, k: int, other: int) -> float:
    """What an edge of weight x in channel c earns on the pair (k, other) of b."""
    y = entry(objective.b, k * len(objective.worth) + c, other)
    gain: float = objective.worth[c] * agreement(objective.rule, x, y)
    return gain


@kernel
def measure(objective: Objective, partner: Array, earned: Array) -> float:
    """F(partner). Fills `earned` with the sum of the terms that each vertex has a part in."""
    a, channels, total = objective.a, len(objective.worth), 0.0
    for i in range(len(partner)):
        alone, edges = vertex_gain(objective, i, partner[i]), 0.0
        for c in range(channels):
            for e in range(a.starts[i * channels + c], a.starts[i * channels + c + 1]):
                edges += edge_gain(objective, c, a.values[e], partner[i], partner[a.columns[e]])
        earned[i] = alone + edges
        total += alone + edges / 2
    return total


@kernel
def vertex_gains(objective: Objective, i: int) -> Array:
    """`vertex_gain` of i with every vertex of b."""
    gains = np.empty(len(objective.labels_b))
    for k in range(len(gains)):
        gains[k] = vertex_gain(objective, i, k)
    return gains


@kernel
def _best_vertex_gains(objective: Objective) -> float:
    total = 0.0
    for i, seed in enumerate(objective.seeds):
        total += vertex_gains(objective, i).max() if seed < 0 else vertex_gain(objective, i, seed)
    return total
