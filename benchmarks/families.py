"""Random graphs that the benchmarks need beyond `graphmatch.models`."""

import networkx as nx
import numpy as np

from graphmatch import models
from graphmatch.graph import Graph


def swapped_regular(n: int, degree: int, swapped: float, rng: np.random.Generator) -> tuple[Graph, Graph]:
    """A regular graph, and a copy in which that share of the edges exchanged ends in pairs."""
    first = np.array(nx.random_regular_graph(degree, n, seed=int(rng.integers(2**31))).edges)
    second, taken = first.copy(), {frozenset(edge) for edge in first.tolist()}
    left = round(swapped * len(first) / 2)
    for i, j in rng.permutation(len(first))[: len(first) // 2 * 2].reshape(-1, 2):
        (u, v), (x, y) = first[i], first[j]
        new = {frozenset((u, y)), frozenset((x, v))}
        if left and len({u, v, x, y}) == 4 and not new & taken:
            second[i], second[j], left = (u, y), (x, v), left - 1
            taken |= new
    return Graph.from_edges(range(n), *first.T), Graph.from_edges(range(n), *second.T)


def star_heavy(n: int, rng: np.random.Generator) -> Graph:
    """Mean degree 4 at random, and each vertex tied to two of 100 hubs. The largest has a third of them."""
    pull = 1 / np.arange(1, 101)
    hubs = rng.choice(len(pull), 2 * n, p=pull / pull.sum())
    sources = np.concatenate([np.tile(np.arange(n), 2), rng.integers(n, size=2 * n)])
    return _simple(n, sources, np.concatenate([hubs, rng.integers(n, size=2 * n)]))


def power_law(n: int, degree: float, rng: np.random.Generator) -> Graph:
    """A configuration model with exponent 2.5, whose degrees are fixed by n and their mean."""
    weights = np.arange(1, n + 1) ** (-2 / 3)
    degrees = np.clip(np.round(weights * degree / weights.mean()), 1, n - 1).astype(int)
    ends = rng.permutation(np.repeat(np.arange(n), degrees))
    return _simple(n, *ends[: len(ends) // 2 * 2].reshape(2, -1))


def _simple(n, sources, targets) -> Graph:
    return Graph.from_edges(range(n), sources[sources != targets], targets[sources != targets])


INDEPENDENT = {
    "Erdős–Rényi": lambda n, degree, rng: models.erdos_renyi(n, degree, 1.0, rng).a,
    "power law": power_law,
    "Wigner": lambda n, degree, rng: models.wigner(n, 0.0, rng).a,
}
