"""`JointMatching`, the result of `match_jointly`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs, entry_rows, inverse
from graphmatch.errors import InputError
from graphmatch.graph import Graph, survival
from graphmatch.io.hints.constraints import apart
from graphmatch.io.writing.export import labels_at
from graphmatch.result import Assessment, Matching
from graphmatch.tasks.consensus import tally
from graphmatch.tasks.roster import Roster
from graphmatch.wording import SURE

# A graph's orientation is in doubt when a rival answer moves this share of its vertices.
TURNED = 0.25


class Placement(NamedTuple):
    """A graph's last matching to the consensus of the others."""

    chances: Sparse  # vertices x slots, with the votes of its links
    assessment: Assessment


@dataclass(frozen=True, eq=False, repr=False)
class JointMatching:
    """One naming for several graphs: each vertex has a row, which it shares with its counterparts."""

    graphs: tuple[Graph, ...]
    rows: tuple[Array, ...]  # for each graph, over its vertices
    chances: tuple[Sparse, ...]  # for each graph, vertices x rows: the chance that the vertex belongs there
    groups: tuple[Array, ...]  # for each graph, as in `Hints`
    related: tuple[bool, ...]  # for each graph: whether it matches the others beyond chance
    doubted: tuple[
        int, ...
    ]  # for each graph: the vertices that a rival answer, such as a mirror image, moves
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, graphs: Sequence[Graph], roster: Roster, placements: Sequence[Placement], notes: tuple[str, ...]
    ) -> JointMatching:
        every = np.concatenate(roster.slots)
        used = every[np.sort(np.unique(every, return_index=True)[1])]  # in the first graph's order
        row_of, chances = inverse(used, roster.size), []
        for own, trust, (votes, _) in zip(roster.slots, roster.trust, placements, strict=True):
            vertices, rows = entry_rows(votes), row_of[votes.indices]
            other = (rows >= 0) & (rows != row_of[own[vertices]])
            entries = np.r_[vertices[other], : len(own)], np.r_[rows[other], row_of[own]]
            values = np.r_[votes.data[other], trust]
            chances.append(sp.csr_array((values, entries), shape=(len(own), len(used))))
        return cls(
            tuple(graphs),
            tuple(row_of[own] for own in roster.slots),
            tuple(chances),
            tuple(member.groups for member in roster.members),
            tuple(found.related for _, found in placements),
            tuple(found.doubted or _symmetric(found) for _, found in placements),
            notes,
        )

    @property
    def n_rows(self) -> int:
        return int(self.chances[0].shape[1])

    @cached_property
    def indices(self) -> Array:
        """Rows x graphs: the position of the row's vertex in each graph, or -1."""
        return np.column_stack([inverse(rows, self.n_rows) for rows in self.rows])

    @cached_property
    def confidence(self) -> Array:
        """By row: the chance that all its vertices are one and the same. A row of one vertex has 0."""
        trust = np.ones(self.indices.shape)
        for k, rows in enumerate(self.rows):
            trust[rows, k] = at_pairs(self.chances[k], rows)
        return np.where((self.indices >= 0).sum(1) > 1, _together(trust), 0)

    @cached_property
    def consensus(self) -> Graph:
        """Its labels are row numbers, and an edge's weight is the share of the graphs that have it."""
        directed = all(graph.directed for graph in self.graphs)
        edges = [graph.pattern if directed else graph.skeleton for graph in self.graphs]
        seen = tally(edges, self.rows, [np.ones(len(rows)) for rows in self.rows], self.n_rows).seen
        return Graph(range(self.n_rows), (seen / len(self.graphs),), directed)

    def pair(self, first: int, second: int) -> Matching:
        """The matching from one graph to another, by their positions in the list."""
        for k in (first, second):
            if not isinstance(k, Integral) or not -len(self.graphs) <= k < len(self.graphs):
                raise InputError(f"the graphs are numbered 0 to {len(self.graphs) - 1}, not {k!r}")
        a, b, partner = self.graphs[first], self.graphs[second], self.indices[self.rows[first], second]
        chances = (self.chances[first] @ self.chances[second].T).tocsr()
        if first % len(self.graphs) == second % len(self.graphs):
            chances = sp.csr_array(sp.identity(a.n_vertices))
        chances.data[apart(self.groups[first][entry_rows(chances)], self.groups[second][chances.indices])] = 0
        chances = sp.csr_array(sp.diags_array(1 / np.maximum(chances.sum(1), 1)) @ chances).sorted_indices()
        related = self.related[first] and self.related[second]
        if not related:  # as for any matching, no pair but a seed is then likelier than not
            chances.data[chances.data < 1] = np.minimum(chances.data[chances.data < 1], 0.49)
        confidence, doubted = at_pairs(chances, partner), max(self.doubted[first], self.doubted[second])
        overlap = float(chances.sum())
        found = Assessment(confidence, related, chances, survival(a, b, partner), overlap, doubted)
        return Matching(a, b, partner.astype(np.int64), "auto", found, self.notes)

    def columns(self) -> dict[Any, Array]:
        """Those of `to_frame`."""
        labels = {k: labels_at(graph.labels, self.indices[:, k]) for k, graph in enumerate(self.graphs)}
        return {**labels, "confidence": self.confidence}

    def to_frame(self) -> Any:
        """A pandas table: for each row its label in graph 0, 1, ... (None: not there), and its confidence."""
        import pandas as pd

        return pd.DataFrame({name: pd.Series(x, dtype=x.dtype) for name, x in self.columns().items()})

    def summary(self, names: Sequence[str] | None = None) -> str:
        """What was found, in plain words. `names` are the graphs'."""
        names = names or [f"graph {k}" for k in range(len(self.graphs))]
        present = (self.indices >= 0).sum(1)
        lines = [
            f"Matched {len(names):,} graphs: {np.sum(present > 1):,} vertices are in two or more and "
            f"{np.sum(present == len(names)):,} in all. {np.sum(self.confidence >= SURE):,} rows have a "
            f"confidence of {SURE} or more."
        ]
        if not any(self.related):
            lines = ["no match found: the agreement is no more than chance would give. The rows are guesses."]
        turned = [
            doubted > TURNED * graph.n_vertices
            for doubted, graph in zip(self.doubted, self.graphs, strict=True)
        ]
        for name, graph, related, unsure in zip(names, self.graphs, self.related, turned, strict=True):
            verdict = (
                "; its orientation is in doubt" * unsure if related else "; no match found with the others"
            )
            lines.append(f"{name}: {graph.describe()}{verdict}")
        if any(turned) and any(self.related):
            lines.append(
                "Where the orientation is in doubt, a different answer, such as a mirror image, fits about "
                "as well. A few seeds, or each vertex's side as its group, would settle it."
            )
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<JointMatching: {self.summary().splitlines()[0]}>"


def _symmetric(found: Assessment) -> int:
    """For an exact copy: the vertices that a symmetry moves."""
    return int(np.sum(found.confidence < SURE)) if found.log_ways else 0


def _together(trust: Array) -> Array:
    """By row: the chance that all these vertices are placed right."""
    return np.asarray(trust.prod(1))
