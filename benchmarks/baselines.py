"""What a user would try in a line or two."""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment, quadratic_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from benchmarks.cases import Instance
from graphmatch.arrays import Array

# FAQ takes seconds from here on, and an exact assignment on all pairs from the second.
LARGEST_FAQ, LARGEST_ASSIGNMENT = 400, 3000


def faq(instance: Instance) -> Array | None:
    n_a, n_b = instance.a.n_vertices, instance.b.n_vertices
    if (size := max(n_a, n_b)) > LARGEST_FAQ:
        return None
    a, b = (np.pad(sum(g.layers).toarray() * 1.0, (0, size - g.n_vertices)) for g in (instance.a, instance.b))
    seeds = np.array(list(instance.seeds.items()), int).reshape(-1, 2)
    options = {"maximize": True, "partial_match": seeds, "rng": np.random.default_rng(0)}
    return quadratic_assignment(a, b, options=options).col_ind[:n_a]


def on_hints(instance: Instance) -> Array | None:
    """The assignment on the features' distances or on the scores."""
    n_a, n_b = instance.a.n_vertices, instance.b.n_vertices
    if instance.similarity is not None:
        alone = sp.eye_array(n_a) * 1e-9  # a column for each row that gets none
        return min_weight_full_bipartite_matching(sp.hstack([instance.similarity, alone]).tocsr(), True)[1]
    if instance.features is None:
        return None
    if n_a > LARGEST_ASSIGNMENT:
        return KDTree(instance.features[1]).query(instance.features[0])[1]
    indices = np.full(n_a, n_b)
    rows, indices[rows] = linear_sum_assignment(cdist(*instance.features, "sqeuclidean"))
    return indices
