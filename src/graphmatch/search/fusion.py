"""The best parts of two matchings. Attempts go wrong in different regions, and a minimum cut picks."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, inverse
from graphmatch.model.affinity import Affinity
from graphmatch.model.channels import Side, find_edge
from graphmatch.model.posterior import Posterior
from graphmatch.model.score import Energy, edge_weight, pair_weight
from graphmatch.native.kernels import kernel

# SciPy's flows are whole numbers, so log weights are counted in these parts.
RESOLUTION = 16


def fuse(posterior: Posterior, first: Array, second: Array) -> Array:
    """The heaviest matching in which every vertex has one of its two partners. Ties go to the first."""
    from scipy.sparse.csgraph import connected_components

    (a, b), differing = posterior.sides, np.flatnonzero(first != second).astype(np.int32)
    # A vertex can change its partner only together with the one that wants that partner.
    heir = np.append(inverse(second, b.n), -1)[first[differing]]
    links = np.ones(np.count_nonzero(heir >= 0), bool), (differing[heir >= 0], heir[heir >= 0])
    count, group = connected_components(sp.csr_array(links, shape=(a.n, a.n)), directed=False)
    gains, bonds, _ = differences(posterior, first, second, True)
    edges = bonds.tocoo()
    tied = (edges.data != 0) & (group[edges.row] != group[edges.col])
    between = sp.csr_array(
        (edges.data[tied], (group[edges.row[tied]], group[edges.col[tied]])), (count, count)
    )
    return np.where(best_subset(np.bincount(group, gains), between.maximum(0))[group], second, first)


def differences(
    posterior: Posterior, first: Array, second: Array, rewiring: bool
) -> tuple[Array, Sparse, Array]:
    """Per vertex: what taking its second partner gains. Per edge: what it costs if only one end does.

    And per vertex that differs: its half of the weight of the edges that the first conserves.
    `rewiring` lets a vertex lose its edges cheaply, which suits a few of them and not a whole region.
    """
    (a, b), differing = posterior.sides, np.flatnonzero(first != second).astype(np.int32)
    gains, bonds, held = np.zeros(a.n), np.zeros(len(a.idx), np.float32), np.zeros(a.n)
    _compare(
        differing, a, b, posterior.energy, posterior.affinity, first, second, rewiring, gains, bonds, held
    )
    return gains, a.matrix(bonds), held


def best_subset(gains: Array, bonds: Sparse) -> Array:
    """The smallest set that maximises its members' gains less the bonds that it cuts."""
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    source, sink = len(gains), len(gains) + 1
    blocks = [
        [bonds, sp.csr_array((source, 1)), sp.csr_array(np.maximum(-gains, 0)[:, None])],
        [sp.csr_array(np.maximum(gains, 0)[None]), None, None],
        [sp.csr_array((1, source)), None, None],
    ]
    capacity = (sp.block_array(blocks, format="csr") * RESOLUTION).rint().minimum(1 << 29).astype(np.int32)
    unsaturated = (capacity - maximum_flow(capacity, source, sink).flow) > 0
    chosen = np.zeros(sink + 1, bool)
    chosen[breadth_first_order(unsaturated, source, return_predecessors=False)] = True
    return chosen[:source]


@kernel
def _landing(a: Side, b: Side, energy: Energy, i: int, edge: int, k: int, image: int) -> float:
    found = find_edge(b.ptr, b.idx, k, image) if k >= 0 and image >= 0 else -1
    return edge_weight(a, b, energy.weights, i, edge, k, found) if found >= 0 else 0.0


@kernel
def _compare(
    differing: Array,
    a: Side,
    b: Side,
    energy: Energy,
    affinity: Affinity,
    first: Array,
    second: Array,
    rewiring: bool,
    gains: Array,
    bonds: Array,
    held: Array,
) -> None:
    for i in differing:
        before, after = 0.0, 0.0
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            j = a.idx[edge]
            neither = theirs = _landing(a, b, energy, i, edge, first[i], first[j])
            both = mine = _landing(a, b, energy, i, edge, second[i], second[j])
            if first[j] != second[j]:
                theirs = _landing(a, b, energy, i, edge, first[i], second[j])
                mine = _landing(a, b, energy, i, edge, second[i], first[j])
            gains[i] += (both + mine - theirs - neither) / 2
            bonds[edge] = (both + neither - mine - theirs) / 2
            before, after = before + neither, after + both
        held[i] = before / 2
        if not rewiring:  # so much support that no pair is taken for a rewired one
            before = after = 1e4
        if second[i] >= 0:
            gains[i] += pair_weight(energy, affinity, i, second[i], after) - after
        if first[i] >= 0:
            gains[i] -= pair_weight(energy, affinity, i, first[i], before) - before
