"""Pairs of graphs that several test files use."""

import networkx as nx
import numpy as np
import scipy.sparse as sp

import graphmatch
from graphmatch.hints import Hints
from graphmatch.model.problem import Problem


def relabelled(graph, rng=0):
    """A copy with shuffled labels, vertices and edges, and the map from the old labels to the new."""
    rng = np.random.default_rng(rng)
    names = dict(zip(graph, rng.permutation(len(graph)).tolist(), strict=True))
    copy, edges = type(graph)(), list(graph.edges(data=True))
    copy.add_nodes_from(range(len(graph)))
    copy.add_edges_from(
        (names[edges[e][0]], names[edges[e][1]], edges[e][2]) for e in rng.permutation(len(edges))
    )
    return copy, names


def noisy_matrices(n, degree, s, rng, *, directed=False, weighted=False):
    """Two subsamples of a random sparse matrix, whose weights are noisy too. The truth is the identity."""
    rng = np.random.default_rng(rng)
    parent = (rng.random((n, n)) < degree / s / n) * ~np.eye(n, dtype=bool)
    weights = rng.lognormal(size=(n, n))
    copies = []
    for _ in range(2):
        copy = (
            parent * (rng.random((n, n)) < s) * (weights * rng.lognormal(0, 0.2, (n, n)) if weighted else 1)
        )
        copies.append(sp.csr_array(copy if directed else np.triu(copy) + np.triu(copy).T))
    return copies


def clustered(n, rng):
    return graphmatch.as_graph(nx.random_geometric_graph(n, (3.5 / n) ** 0.5, seed=rng))


def problem_of(a, b):
    a, b = graphmatch.as_graph(a), graphmatch.as_graph(b)
    return Problem.prepare(a, b, Hints(np.full(a.n_vertices, -1, np.int32)))


def one_to_one(m):
    paired = m.indices[m.indices >= 0]
    return len(set(paired.tolist())) == len(paired) and paired.max(initial=0) < m.b.n_vertices


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def random_matrix(n, degree, rng):
    return symmetric(rng.random((n, n)) < degree / n) * 1.0


def thinned(matrix, s, rng, directed=False):
    copies = [matrix * (rng.random(matrix.shape) < s) for _ in "ab"]
    return copies if directed else [symmetric(copy) for copy in copies]


def shuffled_match(a, b, rng, **hints):
    """For matrices whose truth is the identity: the result on a shuffled b, and the truth then."""
    order = np.random.default_rng(rng).permutation(b.shape[0])
    if "features" in hints:
        hints["features"] = hints["features"][0], hints["features"][1][order]
    if "similarity" in hints:
        hints["similarity"] = hints["similarity"][:, order]
    return graphmatch.match(a, b[order][:, order], **hints), np.argsort(order)
