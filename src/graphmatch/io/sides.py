"""Two-sided graphs: which side each vertex is on, and labels that tell the sides apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError


def two_sided(first: Sequence[Any], second: Sequence[Any], titles: Sequence[str]) -> tuple[list[Any], Array]:
    """Labels and sides. If any label is on both sides, each gets its side's title in front: "user:7"."""
    labels = [*first, *second]
    if not set(map(str, first)).isdisjoint(map(str, second)):
        labels = [f"{title}:{x}" for title, side in zip(titles, (first, second), strict=True) for x in side]
    return labels, np.arange(len(labels)) >= len(first)


def sides_of(
    labels: Sequence[Any], sources: Array, targets: Array, vertices: Sequence[Mapping[str, Any]]
) -> Array:
    """From NetworkX's attribute `bipartite` or igraph's `type`, or else sources against targets."""
    sides = np.zeros(len(labels), bool)
    sides[targets] = True
    for key in ("type", "bipartite"):
        values = [str(own.get(key)).lower() for own in vertices]
        if len(set(values)) == 2 and "none" not in values:
            sides = np.array(values) == max(values)
    for edge in np.flatnonzero(sides[sources] == sides[targets])[:1]:
        raise InputError(
            f"the edge from {labels[sources[edge]]!r} to {labels[targets[edge]]!r} lies within one side: "
            "give each vertex the attribute `bipartite`, or list each edge from the first side to the second"
        )
    return sides
