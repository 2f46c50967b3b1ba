"""Relabelled copies, which can be solved outright."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph
from graphmatch.model.channels import Channels
from graphmatch.model.noise import agreement
from graphmatch.model.problem import Problem
from graphmatch.search.colours import isomorphism, mixed


def vertex_colours(problem: Problem, features: bool) -> tuple[Array, Array]:
    """What sets vertices apart before any edge: seeds, groups and, with `features`, features and loops."""
    seeds, columns, mask = problem.seeds, problem.sources.columns, problem.sources.mask
    seeded_b = np.where(inverse(seeds, problem.shape[1]) >= 0, np.arange(problem.shape[1]), -1)
    sides = zip((seeds, seeded_b), (columns.codes_a, columns.codes_b), mask.classes(), strict=True)
    a, b = (mixed(own, *codes.T[: None if features else 0], *classes) for own, codes, classes in sides)
    return a, b


def find_copy(problem: Problem, rng: np.random.Generator, bare: bool = False) -> tuple[Array, float] | None:
    """An isomorphism that keeps the seeds and, if it can, features and loops; and the log of their number.

    A `bare` one need not keep directions, weights or types.
    """
    channels, seed = problem.channels, int(rng.integers(1 << 62))
    if bare:
        if channels.plain:
            return None
        a, b = (side._replace(kind=side.kind[:0], place=side.place[:0]) for side in (channels.a, channels.b))
        channels = Channels(a, b)
    for features in (True, False) if problem.sources.columns.codes_a.shape[1] else (False,):
        found = isomorphism(channels.a, channels.b, *vertex_colours(problem, features), seed)
        if found and agreement(channels, found[0]).landed.all():
            return found
    return None


def find_equal_matrix(a: Graph, b: Graph, seeds: Array) -> tuple[Array, float] | None:
    """The same for two full matrices with equal entries, if no two rows hold the same ones."""
    if a.layers[0].shape != b.layers[0].shape or a.layers[0].data.max() != b.layers[0].data.max():
        return None
    keys = []
    for layer in (a.layers[0], b.layers[0]):
        hashes = sp.csr_array((mixed(layer.data.view(np.uint64)), layer.indices, layer.indptr), layer.shape)
        keys.append(hashes @ np.ones(layer.shape[1], np.uint64))
    partner = np.empty(len(seeds), np.int32)
    partner[np.argsort(keys[0])] = np.argsort(keys[1])
    equal = all((x != y).nnz == 0 for x, y in zip(a.layers, b.reordered(partner).layers, strict=True))
    unique = len(np.unique(keys[0])) == len(seeds)
    return (partner, 0.0) if equal and unique and np.all((seeds < 0) | (seeds == partner)) else None
