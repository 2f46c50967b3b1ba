"""A pair of graphs with everything known about it, prepared once for every stage."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.affinity import Affinity, Sources
from graphmatch.model.background import as_edges
from graphmatch.model.channels import Channels, make_channels
from graphmatch.model.features import Columns
from graphmatch.model.mask import Mask
from graphmatch.model.matrices import Matrices
from graphmatch.model.similarity import Similarity
from graphmatch.model.walks import Shape


@dataclass(frozen=True)
class Problem:
    sources: Sources
    seeds: Array
    hinted: bool  # whether the user gave features or similarity
    structure: Shape = field(repr=False)

    @classmethod
    def prepare(cls, a: Graph, b: Graph, hints: Hints) -> Problem:
        """From two graphs that `common_ground` has aligned."""
        edges = as_edges(a, b)
        matrices = None if edges else Matrices.prepare(a, b)
        first, second = edges or (edgeless(a), edgeless(b))
        channels = make_channels(first, second)
        similarity = None if hints.similarity is None else Similarity.prepare(hints.similarity)
        columns = Columns.prepare(first, second, hints.features)
        mask = Mask.of(a.n_vertices, b.n_vertices, hints)
        sources = Sources(channels, columns, similarity, matrices, mask)
        return cls(
            sources, hints.seeds, hints.features is not None or similarity is not None, Shape(channels)
        )

    @property
    def channels(self) -> Channels:
        return self.sources.channels

    @property
    def shape(self) -> tuple[int, int]:
        return self.channels.a.n, self.channels.b.n

    @property
    def like_random(self) -> bool:
        """Whether neither graph has any structure but its size and density."""
        return self.structure.like_random and not (self.sources.matrices and self.sources.matrices.structured)

    @cached_property
    def assumed(self) -> Affinity:
        return self.sources.fit()

    @cached_property
    def candidates(self) -> Array:
        return self.sources.candidates(self.assumed)

    def suggested(self, affinity: Affinity) -> Array:
        """A row per vertex of a: its best partners by everything but the edges, best first, or -1."""
        return self.sources.suggested(affinity, self.candidates)

    def without(self, partner: Array) -> Problem:
        """The problem in which these pairs, seeds apart, are forbidden."""
        mask = self.sources.mask.without(np.where(self.seeds >= 0, -1, partner))
        narrowed = replace(self, sources=replace(self.sources, mask=mask))
        vars(narrowed).update(candidates=self.candidates, assumed=self.assumed._replace(mask=mask))
        return narrowed

    def among(self, rows: Array, columns: Array) -> Problem:
        """The problem on these vertices of a and of b, each in rising order."""
        channels = self.channels.among(rows, columns)
        seeds = np.append(inverse(columns, self.shape[1]), np.int32(-1))[self.seeds[rows]]
        return Problem(self.sources.among(channels, rows, columns), seeds, self.hinted, Shape(channels))


def edgeless(graph: Graph) -> Graph:
    return Graph(graph.labels, (sp.csr_array(graph.layers[0].shape, dtype=bool),))
