"""Relabelled copies, which can be solved outright."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.model.channels import Channels
from graphmatch.model.noise import agreement
from graphmatch.model.problem import Problem
from graphmatch.search.colours import isomorphism, mixed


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
        a, b = (side._replace(kind=side.kind[:0], place=side.place[:0]) for side in (channels.a, channels.b))
        channels = Channels(a, b)
    for features in (True, False) if problem.sources.columns.codes_a.shape[1] else (False,):
        found = isomorphism(channels.a, channels.b, *vertex_colours(problem, features), seed)
        if found and agreement(channels, found[0]).landed.all():
            return found
    return None
