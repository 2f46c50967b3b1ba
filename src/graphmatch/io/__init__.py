"""Files and objects as graphs and hints."""

import os

import numpy as np

from graphmatch.graph import Graph
from graphmatch.hints import Features, Hints
from graphmatch.io.matrices import from_matrices


def read_graph(path, *, directed=None, weight=None):
    rows = np.loadtxt(path, str, ndmin=2)
    labels, ends = np.unique(rows[:, :2], return_inverse=True)
    weights = rows[:, 2].astype(float) if rows.shape[1] > 2 and weight is not False else None
    g = Graph.from_edges(labels.tolist(), *ends.reshape(-1, 2).T, weights, directed=True)
    if directed is None and not g.pattern.multiply(g.pattern.T).nnz:
        directed = False
    return from_matrices(g.layers, g.labels, directed=directed)


def as_graph(obj, *, directed=None, weight=None):
    if isinstance(obj, str | os.PathLike):
        return read_graph(obj, directed=directed, weight=weight)
    if not isinstance(obj, Graph):
        return from_matrices([obj], directed=directed, weighted=weight is not False)
    if directed is None and weight is None:
        return obj
    return from_matrices(obj.layers, obj.labels, directed=directed, weighted=weight is not False)


def as_indices(a, b, mapping):
    if not isinstance(mapping, dict):
        return np.asarray(getattr(mapping, "indices", mapping), np.int32)
    indices = np.full(a.n_vertices, -1, np.int32)
    for x, y in mapping.items():
        indices[a.positions[x]] = b.positions[y]
    return indices


def as_hints(a, b, seeds=None, similarity=None, features=None, *, sources=(None, None)):
    if features is not None:
        features = tuple(Features(np.asarray(x, float), np.empty((len(x), 0), np.int32)) for x in features)
    return Hints(as_indices(a, b, {} if seeds is None else seeds), similarity, features)
