"""Which vertices to ask the user about: those whose true partner would settle the most others."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.graph import Graph

# A runner-up with less than this share of the chance of the vertex's own pair is no rival answer.
RIVAL_SHARE = 0.02
# One vertex's edges are noisy, so its answer leaves about this share of the doubt in its region.
UNSETTLED = 0.2
# An answer is wanted for what it does to the others. The vertex itself only breaks ties.
OWN_WORTH = 0.01
# One more sure neighbour is worth their number to minus this power. At 1, questions drift to parts of a
# graph that the other lacks.
FADING = 0.7


def most_telling(
    a: Graph, b: Graph, partner: Array, confidence: Array, candidates: Sparse, k: int
) -> list[int]:
    """Positions in a, chosen one by one on the footing that the earlier ones have been answered.

    A vertex is worth the doubt that it shares with a rival answer, such as a mirror image, plus its
    neighbours' doubt, each as far as one more sure neighbour would lift it, if its own pair proves wrong.
    """
    from scipy.sparse.csgraph import connected_components

    edges, doubt = a.skeleton.astype(np.float32), 1 - confidence
    present = np.minimum(candidates.sum(1), 1)  # no answer places a neighbour that has no counterpart
    runner_up, stake = _runners_up(partner, confidence, candidates)
    bonds = _bonds(a, b, partner, runner_up)
    region, held = connected_components(bonds, directed=False)[1], stake * (bonds @ stake)
    # The vertex that is tied most firmly to its region is the likeliest to turn with it.
    firmest = np.zeros(len(partner))
    np.maximum.at(firmest, region, held)
    shared = np.bincount(region, stake)[region] * held / np.maximum(firmest[region], 1e-9)
    support, unsure = edges @ confidence, doubt > 0
    asked: list[int] = []
    for _ in range(min(k, int(unsure.sum()))):
        nearby = OWN_WORTH + edges @ (present * doubt / (1 + support) ** FADING)
        vertex = int(np.where(unsure, shared + doubt**2 * nearby, -1).argmax())
        asked.append(vertex)
        settled = (region == region[vertex]) & (shared > 0) & (shared[vertex] > 0)
        doubt = doubt - (1 - UNSETTLED) * stake * settled
        stake, shared = (np.where(settled, UNSETTLED * x, x) for x in (stake, shared))
        support[edges.indices[slice(*edges.indptr[vertex : vertex + 2])]] += doubt[vertex]
        shared[vertex], doubt[vertex], unsure[vertex] = 0, 0, False
    return asked


def ranked_others(candidates: Sparse, partner: Array) -> Iterator[Array]:
    """Per vertex of a: the entry of its likeliest partner but its own, or -1; then the next, without end."""
    rows = entry_rows(candidates)
    others = np.flatnonzero((candidates.indices != partner[rows]) & (candidates.data > 0))
    others = others[np.lexsort((-candidates.data[others], rows[others]))]
    ranks = np.arange(len(others)) - np.searchsorted(rows[others], rows[others])
    for rank in count():
        entries = np.full(len(partner), -1)
        entries[rows[others[ranks == rank]]] = others[ranks == rank]
        yield entries


def _runners_up(partner: Array, confidence: Array, candidates: Sparse) -> tuple[Array, Array]:
    """Per vertex of a: its likeliest other partner or -1, and the chance of that."""
    entries = next(ranked_others(candidates, partner))
    stake = np.append(candidates.data, 0)[entries]
    serious = stake > RIVAL_SHARE * confidence
    return np.where(serious, np.append(candidates.indices, -1)[entries], -1), stake * serious


def _bonds(a: Graph, b: Graph, partner: Array, runner_up: Array) -> Sparse:
    """The edges of a that are conserved if both ends keep their partners or both change, but not one."""
    sources, targets = entry_rows(a.skeleton), a.skeleton.indices
    torn = np.minimum(partner, runner_up) >= 0
    sources, targets = (ends[torn[sources] & torn[targets]] for ends in (sources, targets))
    bound = np.zeros(len(sources), bool)
    if len(sources):
        kept, turned, *mixed = (
            b.skeleton[first[sources], second[targets]]
            for first, second in (
                (partner,) * 2,
                (runner_up,) * 2,
                (partner, runner_up),
                (runner_up, partner),
            )
        )
        bound = kept & turned & ~(mixed[0] & mixed[1])
    return sp.csr_array((np.ones(bound.sum()), (sources[bound], targets[bound])), shape=a.skeleton.shape)
