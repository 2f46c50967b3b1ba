"""A pair of graphs with everything known about it, prepared once for every stage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.affinity import Affinity, Sources, add_hinted, hinted_pairs
from graphmatch.model.channels import Channels, make_channels
from graphmatch.model.features import Columns
from graphmatch.model.walks import closure, edge_tempers
from graphmatch.native.runtime import in_blocks

# Candidates per vertex that features and similarity put forward, whatever the neighbours say.
SUGGESTED = 4
# Up to this many pairs, each one is looked at for suggestions.
SUGGESTION_PAIRS = 150_000_000


@dataclass(frozen=True)
class Problem:
    channels: Channels
    sources: Sources
    seeds: Array
    hinted: bool  # whether the user gave features or similarity

    @classmethod
    def prepare(cls, a: Graph, b: Graph, hints: Hints) -> Problem:
        channels = make_channels(a, b)
        sources = Sources.prepare(channels, Columns.prepare(a, b, hints.features), hints.similarity)
        return cls(channels, sources, hints.seeds, hints.features is not None or hints.similarity is not None)

    @property
    def shape(self) -> tuple[int, int]:
        return self.channels.a.n, self.channels.b.n

    @property
    def edges_only(self) -> bool:
        """Whether nothing but seeds and plain edges tells the vertices apart."""
        return not self.hinted and self.channels.n_kinds == 1

    def among(self, rows: Array, columns: Array) -> Problem:
        """The problem on these vertices of a and of b, each in rising order."""
        channels, whole = self.channels.among(rows, columns), self.sources.columns
        part = Columns(
            whole.numbers_a[rows],
            whole.numbers_b[columns],
            whole.codes_a[rows],
            whole.codes_b[columns],
            whole.n_codes,
        )
        similarity = self.sources.similarity
        if similarity is not None:
            similarity = similarity[rows][:, columns].copy()
        seeds = np.append(inverse(columns, self.shape[1]), np.int32(-1))[self.seeds[rows]]
        return Problem(
            channels,
            replace(self.sources, channels=channels, columns=part, similarity=similarity),
            seeds,
            self.hinted,
        )

    @cached_property
    def clustering(self) -> float:
        return (closure(self.channels.a) + closure(self.channels.b)) / 2

    @cached_property
    def like_random(self) -> bool:
        """Whether the graphs look like Erdős–Rényi ones: binomial degrees, and few short cycles."""
        sides = self.channels.a, self.channels.b
        regular = any(side.degree.var() < 0.5 * len(side.idx) / side.n * (1 - side.density) for side in sides)
        return not (regular or any(side.uneven for side in sides) or self.clustering)

    @cached_property
    def tempers(self) -> list[Array]:
        """For a and b: `edge_tempers`, or nothing when the graphs are not clustered."""
        sides = (self.channels.a, self.channels.b) if self.clustering else ()
        return [edge_tempers(side, self.clustering) for side in sides]

    @cached_property
    def suggested(self) -> Array:
        """A row per vertex of a: its best partners by features and similarity alone, best first, or -1."""
        n_a, n_b = self.shape
        if not self.hinted:
            return np.full((n_a, 0), -1, np.int32)
        affinity = self.sources.weigh()
        rows, columns = self.sources.suggestions()
        whole = isinstance(self.sources.similarity, np.ndarray)
        if whole or (self.sources.columns.codes_a.shape[1] and n_a * n_b <= SUGGESTION_PAIRS):
            columns = np.concatenate(in_blocks(self._best_columns, n_a, max(1, (1 << 19) // n_b), affinity))
            rows = np.repeat(np.arange(n_a, dtype=np.int32), len(columns) // n_a)
        ratios = hinted_pairs(affinity, rows, columns)
        order = np.lexsort((-ratios, rows))
        rows, columns = rows[order], columns[order]
        rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
        kept = (rank < SUGGESTED) & (ratios[order] > 0)
        suggested = np.full((n_a, SUGGESTED), -1, np.int32)
        suggested[rows[kept], rank[kept]] = columns[kept]
        return suggested

    def _best_columns(self, start: int, stop: int, affinity: Affinity) -> Array:
        n_b = self.shape[1]
        # A little noise, so that vertices with equal features do not all pick the same few.
        ratios = np.random.default_rng(start).random((stop - start, n_b), np.float32) * np.float32(1e-3)
        rows, columns = np.arange(start, stop, dtype=np.int32), np.arange(n_b, dtype=np.int32)
        add_hinted(0, stop - start, affinity, rows, columns, ratios)
        count = min(SUGGESTED, n_b)
        return np.argpartition(ratios, -count, axis=1)[:, -count:].astype(np.int32).ravel()
