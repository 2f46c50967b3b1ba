"""Whether a bare edge list has a direction, which only the other graph can tell."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from graphmatch.arrays import Array, Sparse
from graphmatch.errors import LimitError
from graphmatch.graph import Graph, pulled_back
from graphmatch.io.matrices import from_matrices
from graphmatch.result import Matching

# Rows are in the order of their labels if this share of them is. A sample of this many tells.
IN_ORDER, SAMPLE = 0.98, 2000
# Standard deviations from chance that count as beyond it.
BEYOND_CHANCE = 3.1
# The least share of common edges that must run the same way. Edges of one vertex are not independent, and the
# engine leans toward agreement where it is free to choose, so arbitrary rows reach 0.57.
KEPT_SHARE = 0.65

_ORDERS: list[Callable[[str], Any]] = [
    lambda text: [(len(x), x) if k % 2 else x for k, x in enumerate(re.split(r"(\d+)", text))],  # v2, v10
    str,
    str.casefold,
]


def decide(a: Graph, b: Graph, run: Callable[[Graph, Graph], Matching]) -> Matching:
    """What the engine's `run` gives, with the direction of bare lists settled.

    Arbitrary directions cost the engine time and a few pairs, and true ones gain many. So the likelier
    reading runs first, and the other only if the result speaks against it or finds nothing.
    """
    if a.listed is None and b.listed is None:
        return run(a, b)
    open_question = _may_have_direction(a) and _may_have_direction(b)
    directed = open_question and a.directed and b.directed
    result = run(*to_compare(a, b, directed))
    if open_question:
        share, telling = _agreement(a, b, result.indices)
        contradicted = share < KEPT_SHARE if directed else telling and share >= KEPT_SHARE
        # Directions may also be all that tells the vertices of a symmetric shape apart.
        symmetric = not directed and bool(result.assessment and result.assessment.log_ways)
        if contradicted or symmetric or not result.related:
            with suppress(LimitError):  # directions need more memory
                other = run(*to_compare(a, b, not directed))
                better = other.related or (contradicted and not result.related)
                if symmetric and not contradicted:
                    better = better and _agreement(a, b, other.indices) == (1, True)
                result = other if better else result
    return kept(result, a, b)


def to_compare(a: Graph, b: Graph, directed: bool) -> tuple[Graph, Graph]:
    """Both graphs, with any bare list directed as it is listed, or undirected."""

    def settled(graph: Graph) -> Graph:
        if graph.listed is not None and directed != graph.directed:
            layers = from_matrices(graph.listed, directed=directed, weighted=graph.weighted).layers
            return replace(graph, layers=layers, directed=directed, listed=None)
        return graph if graph.listed is None else replace(graph, listed=None)

    return settled(a), settled(b)


def kept(result: Matching, a: Graph, b: Graph) -> Matching:
    """The result for the graphs as read. It holds bare lists as directed if common edges bear that out."""
    bare = " and ".join(name for name, graph in (("a", a), ("b", b)) if graph.listed is not None)
    share, telling = 0.5, False
    if bare and _may_have_direction(a) and _may_have_direction(b):
        share, telling = _agreement(a, b, result.indices)
    directed = telling and share >= KEPT_SHARE
    notes = []
    if directed:
        notes.append(
            f"The rows of {bare} were taken as directed: {share:.0%} of common edges run the same way."
        )
    elif telling and share <= 1 - KEPT_SHARE:
        notes.append(
            f"{1 - share:.0%} of common edges are listed opposite ways; --columns 2,1 turns a list round."
        )
    elif bare and (a.directed or b.directed):
        notes.append(
            f"The rows of {bare} were taken as undirected: common edges show no direction beyond chance. "
            "--directed overrules that."
        )
    a, b = to_compare(a, b, directed)
    return replace(result, a=a, b=b, notes=(*result.notes, *notes))


def _agreement(a: Graph, b: Graph, indices: Array) -> tuple[float, bool]:
    """The share of common one-way edges that run the same way, and whether that is beyond chance."""
    ours, theirs = _one_way(a), pulled_back(_one_way(b), indices)
    same, opposite = ours.multiply(theirs).nnz, ours.multiply(theirs.T).nnz
    return same / max(same + opposite, 1), abs(same - opposite) > BEYOND_CHANCE * (same + opposite) ** 0.5


def _may_have_direction(graph: Graph) -> bool:
    """Rows that are simply in the order of their labels have none."""
    if graph.listed is None:
        return graph.directed
    edges = _one_way(graph) if graph.directed else reduce(add, graph.listed)
    picked = np.linspace(0, edges.nnz - 1, min(edges.nnz, SAMPLE)).astype(int)
    ends = zip(edges.indptr.searchsorted(picked, "right") - 1, edges.indices[picked], strict=True)
    pairs = [(str(graph.labels[s]), str(graph.labels[t])) for s, t in ends if s != t]
    rising = (sum(key(source) < key(target) for source, target in pairs) for key in _ORDERS)
    return all(max(count, len(pairs) - count) < IN_ORDER * len(pairs) for count in rising)


def _one_way(graph: Graph) -> Sparse:
    """The edges that are not listed backwards too, or only with less weight."""
    arcs = reduce(add, (abs(x) if graph.weighted else x.astype(bool) for x in graph.listed or graph.layers))
    return arcs > arcs.T
