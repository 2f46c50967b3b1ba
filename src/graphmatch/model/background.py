"""Which entry of a matrix means "no edge": its commonest value, whatever that is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.graph import Graph

# A matrix with no more different values is a graph, however evenly they occur.
FEW_VALUES = 5


def as_edges(a: Graph, b: Graph) -> tuple[Graph, Graph] | None:
    """The graphs with each dense layer's commonest value taken off, or None for two full matrices."""
    layers, full = [], True
    for pair in zip(a.layers, b.layers, strict=True):
        if (all if a.weighted else any)(map(_mostly_empty, pair)) or min(a.n_vertices, b.n_vertices) < 3:
            layers.append(pair)
            full = False
            continue
        tallies = [_tally(layer) for layer in pair]
        full &= all(len(values) > FEW_VALUES and shares.max() < 0.5 for values, shares in tallies)
        if len(tallies[0][0]) == len(tallies[1][0]) <= FEW_VALUES:  # both must choose alike in a near tie
            tallies = [(values, tallies[0][1] + tallies[1][1]) for values, _ in tallies]
        # Values that are not common are all edges, so there the background stays 0.
        common = all(shares.max() > 1 / FEW_VALUES for _, shares in tallies)
        chosen = [values[shares.argmax()] if common else 0 for values, shares in tallies]
        layers.append(tuple(_less(layer, value) for layer, value in zip(pair, chosen, strict=True)))
    if full:
        return None
    if all(new is old for (new, _), old in zip(layers, a.layers, strict=True)) and all(
        new is old for (_, new), old in zip(layers, b.layers, strict=True)
    ):
        return a, b
    return replace(a, layers=tuple(x for x, _ in layers)), replace(b, layers=tuple(y for _, y in layers))


def _mostly_empty(layer: Sparse) -> bool:
    return bool(2 * layer.nnz <= layer.shape[0] * (layer.shape[0] - 1))


def _tally(layer: Sparse) -> tuple[Array, Array]:
    """The values off the diagonal, and their shares, in the first rows: vertices are shuffled."""
    rows = layer[:64].toarray()
    values, counts = np.unique(
        rows[np.arange(len(rows))[:, None] != np.arange(rows.shape[1])], return_counts=True
    )
    return values, counts / counts.sum()


def _less(layer: Sparse, value: float) -> Sparse:
    if not value:
        return layer
    matrix = ~layer.toarray() if layer.dtype == bool else layer.toarray() - value
    np.fill_diagonal(matrix, layer.diagonal())
    return sp.csr_array(matrix)
