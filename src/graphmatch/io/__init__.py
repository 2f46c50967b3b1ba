"""Files and objects as graphs and hints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.io.hints.features import as_features
from graphmatch.io.hints.pairs import as_indices, as_seeds
from graphmatch.io.hints.similarity import Similarity, as_similarity
from graphmatch.io.objects import as_graph, understand
from graphmatch.io.reader import read_graph

__all__ = ["Similarity", "as_graph", "as_hints", "as_indices", "read_graph", "understand"]


def as_hints(
    a: Graph,
    b: Graph,
    seeds: Any = None,
    similarity: Any = None,
    features: Any = None,
    *,
    sources: Sequence[Any] = (None, None),
) -> Hints:
    """Each hint is an object or a path. `sources`, what a and b were made from, hold vertex attributes."""
    return Hints(
        np.full(a.n_vertices, -1, np.int32) if seeds is None else as_seeds(a, b, seeds),
        None if similarity is None else as_similarity(a, b, similarity),
        None if features is None else as_features(a, b, features, sources),
    )
