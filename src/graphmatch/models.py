"""Random pairs of graphs with their true matching. Both graphs come back shuffled."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, inverse
from graphmatch.errors import InputError
from graphmatch.graph import Graph

Rng = int | np.random.Generator | None


class Pair(NamedTuple):
    a: Graph
    b: Graph
    truth: Array  # over a's vertices: position in b, or -1. Labels are positions.


def erdos_renyi(n: int, degree: float, s: float, rng: Rng = 0, *, keep: float = 1.0) -> Pair:
    """Two subsamples of one Erdős–Rényi parent, each of this mean degree, in time linear in the edges.

    Each edge is kept with probability `s`. Each graph is then cut to a random share `keep` of the vertices.

    >>> a, b, truth = erdos_renyi(100, degree=5, s=1.0)
    >>> a.n_edges == b.n_edges
    True
    """
    _check_size(n)
    _check_share("s", s)
    if not 0 <= degree <= s * (n - 1):
        raise InputError(f"degree must be between 0 and s * (n - 1) = {s * (n - 1):g}, not {degree}")
    rng = np.random.default_rng(rng)
    pairs = n * (n - 1) // 2
    ranks = rng.choice(pairs, rng.binomial(pairs, degree / s / max(n - 1, 1)), replace=False, shuffle=False)
    # Pairs (low, high) are ranked by high, then low.
    high = ((1 + np.sqrt(1 + 8.0 * ranks)) / 2).astype(np.int64)
    high -= high * (high - 1) // 2 > ranks
    low = ranks - high * (high - 1) // 2
    copies = [Graph.from_edges(range(n), low[kept], high[kept]) for kept in _two_samples(len(low), s, rng)]
    return _shuffled(copies, rng, keep)


def wigner(n: int, sigma: float, rng: Rng = 0) -> Pair:
    """Symmetric standard normal matrices A and B = sqrt(1 - sigma²) A + sigma Z."""
    _check_size(n)
    if not 0 <= sigma <= 1:
        raise InputError(f"sigma must be between 0 and 1, not {sigma}")
    rng = np.random.default_rng(rng)
    first, noise = (np.triu(m) + np.triu(m, 1).T for m in rng.standard_normal((2, n, n)))
    second = np.sqrt(1 - sigma**2) * first + sigma * noise
    return _shuffled([Graph(range(n), (sp.csr_array(m),)) for m in (first, second)], rng, 1.0)


def subsample(graph: object, s: float, rng: Rng = 0, *, keep: float = 1.0) -> Pair:
    """Two copies of `graph` that each keep an edge with probability `s`, and a share `keep` of vertices."""
    if not isinstance(graph, Graph):
        from graphmatch.io import as_graph

        graph = as_graph(graph)
    _check_share("s", s)
    rng = np.random.default_rng(rng)
    parts = [layer.tocoo() if graph.directed else sp.triu(layer, format="coo") for layer in graph.layers]
    rows, columns, weights = (np.concatenate([getattr(p, f) for p in parts]) for f in ("row", "col", "data"))
    layers = np.repeat(np.arange(len(parts)), [part.nnz for part in parts])
    copies = [
        Graph.from_edges(
            graph.labels,
            rows[kept],
            columns[kept],
            weights[kept] if graph.weighted else None,
            directed=graph.directed,
            layers=layers[kept],
            layer_names=graph.layer_names,
            sides=graph.sides,
        )
        for kept in _two_samples(len(rows), s, rng)
    ]
    return _shuffled(copies, rng, keep)


def _two_samples(edges: int, s: float, rng: np.random.Generator) -> list[Array]:
    return [rng.random(edges) < s for _ in range(2)]


def _shuffled(copies: list[Graph], rng: np.random.Generator, keep: float) -> Pair:
    _check_share("keep", keep)
    n = copies[0].n_vertices
    order_a, order_b = (rng.permutation(n)[: max(1, round(keep * n))] for _ in range(2))
    truth = inverse(order_b, n)[order_a].astype(np.int64)
    return Pair(copies[0].reordered(order_a), copies[1].reordered(order_b), truth)


def _check_size(n: int) -> None:
    if n < 1:
        raise InputError(f"n must be at least 1, not {n}")


def _check_share(name: str, value: float) -> None:
    if not 0 < value <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {value}")
