"""Algorithm 1 of Ding, Ma, Wu and Xu, and their section 2.2 for real matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.methods.distances import Samples, cdf_scorer, keeping_apart, l1_scorer
from graphmatch.methods.inputs import adjacency, are_real_matrices, degrees, dense, edge_density
from graphmatch.methods.outdegrees import MOST_BINS, vertex_profiles
from graphmatch.methods.rounding import AllPairs, Scorer

# L0 of equation (32). Accuracy rises with it until each bin holds one outdegree.
BINS_PER_LOG_N = 5.0
# The paper's bins cover [-1/2, 1/2], which holds 38% of the outdegrees; this holds nearly all.
SPAN = 2.5


@dataclass(frozen=True, kw_only=True)
class Profiles(AllPairs):
    """How two vertices' profiles are compared.

    `form` "experiments" is the Lp distance (`p` 1, 2 or inf) between the CDFs of the neighbours' degrees, or
    of a real matrix's rows. "theory" is the statistic Z: outdegrees in `bins` bins on [-`span`, `span`], for
    edge density `q`. `strict` raises `NoMatchingError` where the paper outputs an error.
    """

    form: str = "experiments"
    p: float = 1
    bins: int | None = None
    span: float = SPAN
    q: float | None = None
    strict: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("rounding", "greedy", "exact")
        self._one_of("form", "experiments", "theory")
        self._one_of("p", 1, 2, math.inf)
        self._whole("bins", MOST_BINS)
        self._number("span", optional=False)
        self._number("q", 0, 1)

    def check(self, a: Graph, b: Graph) -> None:
        super().check(a, b)
        if self.form == "theory" and are_real_matrices(a, b, self.name):
            raise InputError(f"{self.name}: the form 'theory' takes unweighted graphs, not real matrices")

    def distances(self, a: Graph, b: Graph) -> Array:
        """The statistic for every pair of vertices."""
        self.check(a, b)
        score = self._scorer(a, b, are_real_matrices(a, b, self.name))
        return -score(np.arange(a.n_vertices), np.arange(b.n_vertices))

    def _scorer(self, a: Graph, b: Graph, real: bool) -> Scorer:
        if real:
            return cdf_scorer(_rows(a), _rows(b), self.p)
        if self.form == "theory":
            q = self.q or edge_density(a, b)
            bins = self.bins or math.ceil(BINS_PER_LOG_N * math.log(a.n_vertices + 1))
            score = l1_scorer(vertex_profiles(a, q, bins, self.span), vertex_profiles(b, q, bins, self.span))
        else:
            score = cdf_scorer(_neighbor_degrees(a), _neighbor_degrees(b), self.p)
        return keeping_apart(score, degrees(a) == 0, degrees(b) == 0)


@dataclass(frozen=True, kw_only=True)
class DegreeProfile(Profiles):
    """Pair the vertices whose neighbours' degrees are most alike. `Profiles` describes the settings."""

    name: ClassVar[str] = "degree-profile"

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        return self._round(self._scorer(a, b, real), seeds, b.n_vertices, self.strict)


def _rows(graph: Graph) -> Samples:
    n = graph.n_vertices
    return Samples(np.arange(n + 1) * n, dense(graph, True, np.float64).ravel())


def _neighbor_degrees(graph: Graph) -> Samples:
    starts, neighbors = adjacency(graph)
    return Samples(starts, degrees(graph)[neighbors])
