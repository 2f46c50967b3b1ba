"""What several graphs have in common, once a roster names their vertices alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.graph import Graph
from graphmatch.hints import Features, Hints
from graphmatch.tasks.roster import Roster

# A vertex or an edge that a smaller share of the graphs has is left out, so that size stays bounded.
RARE = 0.1
# So is an edge whose sightings, each times the chance that both its ends are placed right, add up to less.
LEAST_SEEN = 0.3


class Tally(NamedTuple):
    """The edges of several graphs, among some slots."""

    seen: Sparse  # each edge's sightings
    possible: Array  # per entry of `seen`: the same sum over the graphs that have both its ends


def tally(matrices: Sequence[Sparse], places: Sequence[Array], trust: Sequence[Array], size: int) -> Tally:
    """Add up the matrices, with their vertices moved to `places` (-1: left out) and weighed by `trust`."""
    parts, presence = [], np.zeros((len(matrices), size + 1))
    for matrix, place, own, present in zip(matrices, places, trust, presence, strict=True):
        present[place] = own
        rows, columns = place[entry_rows(matrix)], place[matrix.indices]
        kept = np.minimum(rows, columns) >= 0
        parts.append(((matrix.data * (present[rows] * present[columns]))[kept], rows[kept], columns[kept]))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    seen = sp.csr_array((values, (rows, columns)), shape=(size, size))
    seen.eliminate_zeros()
    rows = entry_rows(seen)
    return Tally(seen, np.asarray(sum(present[rows] * present[seen.indices] for present in presence)))


@dataclass(frozen=True)
class Consensus:
    """Some of the cohort as one graph, to which each of the rest can be matched."""

    slots: Array  # by vertex
    graph: Graph
    features: Features | None
    groups: Array

    @classmethod
    def of(cls, roster: Roster, others: Sequence[int]) -> Consensus:
        members = [roster.members[k] for k in others]
        # A vertex that is alone in its slot is not misplaced, so it counts as much as its graph does.
        trust = [
            np.where(roster.counts[roster.slots[k]] > 1, roster.trust[k], roster.trust[k].mean())
            for k in others
        ]
        counts = np.bincount(np.concatenate([roster.slots[k] for k in others]), minlength=roster.size)
        common = counts > np.where(np.arange(roster.size) < roster.seeded, 0, RARE * len(others))
        slots = np.flatnonzero(common) if common.any() else roster.slots[others[0]]
        places, first = [roster.among(k, slots) for k in others], members[0].graph
        layers = []
        for layer in range(len(first.layers)):
            matrices = [member.graph.layers[layer] for member in members]
            seen, possible = tally([matrix.astype(bool) for matrix in matrices], places, trust, len(slots))
            usual = _where(seen, (seen.data > LEAST_SEEN) & (seen.data > RARE * possible))
            if first.weighted:
                total, possible = tally(list(map(_evened, matrices)), places, trust, len(slots))
                total.data /= possible
                layers.append(sp.csr_array(total.multiply(usual)))
            else:
                layers.append(usual)
        graph = Graph(range(len(slots)), tuple(layers), first.directed, first.layer_names)
        given = [member.features for member in members if member.features]
        return cls(slots, graph, _merged(given, places, len(slots)) if given else None, roster.groups[slots])

    def problem(self, roster: Roster, k: int) -> tuple[Graph, Graph, Hints, Array]:
        """Graph k against this one: both graphs, the hints, and the matching so far."""
        member, known = roster.members[k], roster.among(k, self.slots)
        features = (member.features, self.features) if member.features and self.features else None
        hints = Hints(np.where(member.seeds >= 0, known, np.int32(-1)), None, features)
        if self.groups.shape[1]:
            hints = hints.grouped(member.groups, self.groups)
        return member.graph, self.graph, hints, known


def _where(matrix: Sparse, kept: Array) -> Sparse:
    chosen = sp.csr_array((kept, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)
    chosen.eliminate_zeros()
    return chosen


def _evened(matrix: Sparse) -> Sparse:
    """Weights on one scale for every graph. Counts have long tails, which a root draws in."""
    values = matrix.data / np.abs(matrix.data).max(initial=0) if matrix.nnz else matrix.data
    values = values if (values < 0).any() else np.sqrt(values)
    scale = np.sqrt(values @ values / max(len(values), 1))
    return sp.csr_array((values / (scale or 1), matrix.indices, matrix.indptr), shape=matrix.shape)


def _latest(codes: Sequence[Array], places: Sequence[Array], size: int) -> Array:
    """By slot: the code of the last graph that knows one, or -1."""
    merged = np.full((size + 1, *np.shape(codes[0])[1:]), -1, np.int32)
    for own, place in zip(codes, places, strict=True):
        merged[place] = np.where(own >= 0, own, merged[place])
    return merged[:size]


def _merged(features: Sequence[Features], places: Sequence[Array], size: int) -> Features:
    sums, counts = np.zeros((2, size + 1, features[0].numeric.shape[1]))
    for own, place in zip(features, places, strict=True):
        sums[place] += np.nan_to_num(own.numeric)
        counts[place] += ~np.isnan(own.numeric)
    means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    return Features(means[:size], _latest([own.categorical for own in features], places, size))
