"""The cases that can be solved outright: relabelled copies, and graphs of a few vertices."""

from __future__ import annotations

from functools import cache

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph, compared_edges
from graphmatch.model.affinity import all_hinted
from graphmatch.model.channels import Channels
from graphmatch.model.noise import agreement
from graphmatch.model.problem import Problem
from graphmatch.search.colours import isomorphism, mixed

# Up to this many vertices, every matching is tried.
FEW_VERTICES = 8
# With features or similarity, what one conserved edge is worth against them, in log odds.
EDGE_WORTH = 3.0


def vertex_colours(problem: Problem, features: bool) -> tuple[Array, Array]:
    """What sets vertices apart before any edge does: seeds, groups and, with `features`, features and loops."""
    seeds, columns, mask = problem.seeds, problem.sources.columns, problem.sources.mask
    seeded_b = np.where(inverse(seeds, problem.shape[1]) >= 0, np.arange(problem.shape[1]), -1)
    sides = zip((seeds, seeded_b), (columns.codes_a, columns.codes_b), mask.classes(), strict=True)
    a, b = (mixed(own, *codes.T[: None if features else 0], *classes) for own, codes, classes in sides)
    return a, b


def find_copy(problem: Problem, rng: np.random.Generator, bare: bool = False) -> tuple[Array, float] | None:
    """An isomorphism that keeps the seeds and, if one can, the features and loops; and the log of their number.

    A `bare` one need not keep directions, weights or types.
    """
    channels, seed = problem.channels, int(rng.integers(1 << 62))
    if bare:
        if channels.plain:
            return None
        channels = Channels(
            *(side._replace(kind=side.kind[:0], place=side.place[:0]) for side in (channels.a, channels.b))
        )
    for features in (True, False) if problem.sources.columns.codes_a.shape[1] else (False,):
        found = isomorphism(channels.a, channels.b, *vertex_colours(problem, features), seed)
        if found and agreement(channels, found[0]).landed.all():
            return found
    return None


def try_all(problem: Problem, a: Graph, b: Graph) -> Array:
    """The matching with the most common edges; weights and loops break ties."""
    n_a, n_b = problem.shape
    size = max(n_a, n_b)
    orders = _permutations(size)[:: max(1, int(np.prod(np.arange(1, size - n_a + 1))))][:, :n_a]
    seeded = np.flatnonzero(problem.seeds >= 0)
    orders = orders[(orders[:, seeded] == problem.seeds[seeded]).all(1)]
    # By edge of a and pair of b: what landing there gains.
    edges_a, edges_b = (edges.toarray() for edges in compared_edges(a, b))
    sources, targets = np.nonzero(edges_a if a.directed else np.triu(edges_a))
    gains = np.zeros((len(sources), size, size))
    gains[:, :n_b, :n_b] = edges_b
    for layer_a, layer_b in zip(a.layers, b.layers, strict=True):
        values_a, values_b = (
            layer.toarray() / max(abs(layer.data.astype(float)).max(initial=0), 1e-300)
            for layer in (layer_a, layer_b)
        )
        gains[:, :n_b, :n_b] += (
            values_a[sources, targets][:, None, None] * values_b / (4 * size**2 * len(a.layers))
        )
    scores = np.zeros(len(orders))
    for gain, source, target in zip(gains, sources, targets, strict=True):
        scores += gain.ravel()[orders[:, source] * size + orders[:, target]]
    if problem.sources.any:
        ratios = np.zeros((n_a, size), np.float32)
        ratios[:, :n_b] = all_hinted(problem.assumed)
        scores += ratios[np.arange(n_a), orders].sum(1) * (
            1 / EDGE_WORTH if problem.hinted or problem.sources.mask.any else 1e-3
        )
    best = orders[scores.argmax()].astype(np.int32)
    return np.where(best < n_b, best, -1).astype(np.int32)


@cache
def _permutations(size: int) -> Array:
    """In lexicographic order."""
    if size == 1:
        return np.zeros((1, 1), np.uint8)
    rest = _permutations(size - 1)
    return np.vstack([np.insert(rest + (rest >= first), 0, first, axis=1) for first in range(size)]).astype(
        np.uint8
    )
