"""The two graphs laid over each other, with each matched pair as one vertex."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows, inverse
from graphmatch.graph import Graph, compared_edges, entries_per_edge
from graphmatch.io.writing.export import CONFIDENCE_DIGITS, labels_at

if TYPE_CHECKING:
    from graphmatch.result import Matching

# An edge's state is the sum of the graphs that have it.
LOST, GAINED, CONSERVED = 1, 2, 3
STATES = {CONSERVED: "conserved", LOST: "lost", GAINED: "gained"}


class Overlay:
    """Its vertices are a's, in order, and then those of b that have no partner."""

    def __init__(self, matching: Matching) -> None:
        self.matching = matching
        a, b = matching.a, matching.b
        only_b = np.flatnonzero(inverse(matching.indices, b.n_vertices) < 0)
        self.size = a.n_vertices + len(only_b)
        self.in_a = np.concatenate([np.arange(a.n_vertices), np.full(len(only_b), -1)])
        self.in_b = np.concatenate([matching.indices, only_b])
        self.directed = entries_per_edge(a, b) == 1

        edges_a, edges_b = compared_edges(a, b)
        places = (np.arange(a.n_vertices, dtype=np.int32), inverse(self.in_b, b.n_vertices))
        self.states = self._placed(edges_a, places[0], LOST) + self._placed(edges_b, places[1], GAINED)

    def _placed(self, edges: Sparse, place: Array, state: int) -> Sparse:
        ends = place[entry_rows(edges)], place[edges.indices]
        return sp.csr_array((np.full(edges.nnz, state, np.int8), ends), shape=(self.size, self.size))

    @cached_property
    def neighbours(self) -> Sparse:
        """`states` without directions: two vertices are linked by the best state between them."""
        return self.states.maximum(self.states.T) if self.directed else self.states

    @cached_property
    def confidence(self) -> Array | None:
        if self.matching.assessment is None:
            return None
        return np.pad(self.matching.confidence, (0, self.size - self.matching.a.n_vertices))

    def edges(self, among: Array | None = None) -> tuple[Array, Array, Array]:
        """Each edge once: source, target and state. With `among`, its own edges, by position in it."""
        states = self.states if among is None else self.states[among][:, among]
        sources, targets = entry_rows(states), states.indices
        once = slice(None) if self.directed else sources < targets
        return sources[once], targets[once], states.data[once]

    @cached_property
    def counts(self) -> dict[str, int]:
        entries = 1 if self.directed else 2
        return {
            name: int(np.count_nonzero(self.states.data == state)) // entries
            for state, name in STATES.items()
        }

    def _less_sure(self, sources: Array, targets: Array) -> Array:
        confidence = np.zeros(self.size) if self.confidence is None else self.confidence
        return np.asarray(np.minimum(confidence[sources], confidence[targets]).round(CONFIDENCE_DIGITS))

    @cached_property
    def differing(self) -> tuple[Array, ...]:
        """Sources, targets and states of the edges that only one graph has, the surest first."""
        sources, targets, states = self.edges()
        sources, targets, states = (column[states != CONSERVED] for column in (sources, targets, states))
        order = np.argsort(-self._less_sure(sources, targets), kind="stable")
        return sources[order], targets[order], states[order]

    def differences(self, limit: int | None = None) -> dict[str, Array]:
        """`differing` as a table, down to row `limit`."""
        return self.described(*(column[:limit] for column in self.differing))

    def described(self, sources: Array, targets: Array, states: Array) -> dict[str, Array]:
        """Each edge's change, its ends in both graphs and any confidence, that of the less sure end."""
        columns = {"change": np.array([None, STATES[LOST], STATES[GAINED], "changed"])[states]}
        for name, graph, position in self._sides:
            columns[f"{name}_source"] = labels_at(graph.labels, position[sources])
            columns[f"{name}_target"] = labels_at(graph.labels, position[targets])
        return (
            columns
            if self.confidence is None
            else {**columns, "confidence": self._less_sure(sources, targets)}
        )

    def values(self, sources: Array, targets: Array) -> dict[str, Array]:
        """a_weight, a_type and the same for b, as far as a graph has them. None where it lacks the edge.

        An edge in several layers has the sum of their weights, and their names joined by "+".
        """
        columns = {}
        for name, graph, position in self._sides:
            if not graph.weighted and len(graph.layers) == 1:
                continue
            inside = np.flatnonzero((position[sources] >= 0) & (position[targets] >= 0))
            ends = position[sources[inside]], position[targets[inside]]
            weights, types = np.zeros(len(sources)), np.full(len(sources), "", object)
            for title, layer in sorted(zip(graph.layer_names, graph.layers, strict=True), key=lambda x: x[0]):
                both_ways = layer + layer.T if graph.directed and not self.directed else layer
                own = both_ways[ends] if len(inside) else np.zeros(0)
                weights[inside] += own
                types[inside[own != 0]] += f"+{title}"
            if graph.weighted:
                columns[f"{name}_weight"] = np.where(types == "", np.array(None), weights)
            if len(graph.layers) > 1:
                columns[f"{name}_type"] = np.array([text[1:] if text else None for text in types], object)
        return columns

    @property
    def _sides(self) -> tuple[tuple[str, Graph, Array], ...]:
        return ("a", self.matching.a, self.in_a), ("b", self.matching.b, self.in_b)
