"""What the user rules out: pairs across groups, forbidden pairs, and pairs that are not candidates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.io import tables
from graphmatch.io.hints.features import features_of
from graphmatch.io.hints.pairs import load, located
from graphmatch.io.source import naming


def constrained(
    a: Graph,
    b: Graph,
    hints: Hints,
    within: Any = None,
    forbidden: Any = None,
    candidates: Any = None,
    sources: Sequence[Any] = (None, None),
) -> Hints:
    """`hints` with the constraints of `match`, none of which may contradict a seed."""
    if within is not None:
        group_a, group_b = as_groups((a, b), within, sources)
        check_groups(a, b, hints.seeds, group_a, group_b)
        hints = hints.grouped(group_a, group_b)
    if forbidden is not None:
        rows, columns = as_pairs(a, b, forbidden, "forbidden")
        both = np.minimum(rows, columns) >= 0
        if both.any():
            hints = replace(hints, forbidden=_matrix(a, b, rows[both], columns[both]))
            _check_seeds(a, b, hints.seeds, at_pairs(hints.forbidden, hints.seeds) > 0, "is also forbidden")
        if not both.all():
            alone_a, alone_b = (
                np.isin(np.arange(graph.n_vertices), ends[~both]) for graph, ends in ((a, rows), (b, columns))
            )
            broken = alone_a | alone_b[hints.seeds]
            _check_seeds(a, b, hints.seeds, broken, "has a vertex that is forbidden any counterpart")
            hints = hints.grouped(1 * alone_a, 2 * alone_b)  # each in a group that the other graph lacks
    if candidates is not None:
        rows, columns = as_pairs(a, b, candidates, "candidates", strict=False)
        if not (both := np.minimum(rows, columns) >= 0).any():
            raise InputError("candidates: it holds no pair of a vertex of a and a vertex of b")
        hints = replace(hints, candidates=_matrix(a, b, rows[both], columns[both]))
        broken = at_pairs(hints.candidates, hints.seeds) == 0
        _check_seeds(a, b, hints.seeds, broken, "is not among the candidates")
    return hints


def as_groups(
    graphs: Sequence[Graph], within: Any, sources: Sequence[Any], encoding: str | None = None
) -> list[Array]:
    """For each graph: a row per vertex and a column for each way of grouping, with -1 for no group."""
    groups = [own.categorical for own in features_of(graphs, within, sources, encoding, "within")]
    for way in range(groups[0].shape[1]):
        named = [np.unique(own[own[:, way] >= 0, way]) for own in groups]
        if sum(len(own) > 0 for own in named) > 1 and np.bincount(np.concatenate(named)).max() < 2:
            raise InputError("within: no group is in two graphs; are the groups spelled alike?")
    return groups


def check_groups(a: Graph, b: Graph, seeds: Array, group_a: Array, group_b: Array) -> None:
    _check_seeds(a, b, seeds, apart(group_a, group_b[seeds]), "joins two different groups of `within`")


def apart(mine: Array, theirs: Array) -> Array:
    """Row by row: whether two vertices are in different groups."""
    return np.asarray(((mine != theirs) & (np.minimum(mine, theirs) >= 0)).any(1))


def as_pairs(
    a: Graph, b: Graph, pairs: Any, role: str, strict: bool = True, encoding: str | None = None
) -> tuple[Array, Array]:
    """Positions in a and in b, with -1 for an empty cell. Unless `strict`, also for an unknown label.

    `pairs` is a list, table or file of labels, a dict from a label to one or several, or a matrix of bools.
    """
    with naming(pairs, role):
        source = load(pairs, encoding)
        if sp.issparse(source) or (isinstance(source, np.ndarray) and source.dtype == bool):
            if source.shape != (shape := (a.n_vertices, b.n_vertices)):
                raise InputError(f"a matrix must have the shape {shape}, not {source.shape}")
            rows, columns = source.nonzero()
            return rows, columns
        if isinstance(source, Mapping):
            source = [(x, y) for x, ys in source.items() for y in _one_or_several(b, ys)]
        _, _, (rows, columns) = located(a, b, tables.from_object(source), strict)
        filled = np.maximum(rows, columns) >= 0
        return rows[filled], columns[filled]


def _one_or_several(graph: Graph, labels: Any) -> list[Any]:
    several = isinstance(labels, list | set | frozenset | range | np.ndarray)
    several |= isinstance(labels, tuple) and labels not in graph.positions
    return list(labels) if several else [labels]


def _matrix(a: Graph, b: Graph, rows: Array, columns: Array) -> Sparse:
    return sp.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(a.n_vertices, b.n_vertices))


def _check_seeds(a: Graph, b: Graph, seeds: Array, broken: Array, why: str) -> None:
    for at in np.flatnonzero(broken & (seeds >= 0))[:1]:
        raise InputError(f"the seed ({a.labels[at]!r}, {b.labels[seeds[at]]!r}) {why}")
