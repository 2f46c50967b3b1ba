"""The theory's profiles: standardised outdegrees, binned and centred. Equations (21)-(26) and (46)-(49)."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.graph import Graph
from graphmatch.methods.inputs import adjacency
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import in_blocks

# Vertices per task. Each task allocates marks for the whole graph.
VERTEX_BLOCK = 256
# Far more than there are distinct outdegrees, and few enough to keep the profiles small.
MOST_BINS = 1000


def vertex_profiles(graph: Graph, q: float, bins: int, span: float) -> Array:
    """Equation (24) on the bins, for each vertex. The paper's `span` is 1/2."""
    return _profiles(graph, q, bins, span, two_hops=False)


def neighbor_profiles(graph: Graph, q: float, bins: int, span: float) -> Array:
    """Equation (48) on the bins, for each vertex i and neighbour j, in the order of the neighbour lists."""
    return _profiles(graph, q, bins, span, two_hops=True)


def _profiles(graph: Graph, q: float, bins: int, span: float, two_hops: bool) -> Array:
    from scipy.special import bdtr

    starts, neighbors = adjacency(graph)
    n, degrees = graph.n_vertices, np.diff(starts)
    cuts = np.linspace(-span, span, bins + 1)
    # Bin l holds the outdegrees from limits[m, l] up to limits[m, l + 1], when m vertices lie outside.
    outside = np.arange(n)[:, None]
    scaled = outside * q + cuts * np.sqrt(outside * q * (1 - q))
    limits = np.ceil(scaled).astype(np.int64)
    limits[:, -1] = np.floor(scaled[:, -1]) + 1
    shares, sizes = np.zeros((len(neighbors) if two_hops else n, bins), np.float32), np.zeros(n, np.int64)

    def block(start: int, stop: int) -> None:
        _bin_outdegrees(start, stop, starts, neighbors, two_hops, limits, shares, sizes, *np.full((4, n), -1))

    in_blocks(block, n, VERTEX_BLOCK)
    distinct, which = np.unique(sizes, return_inverse=True)
    trials, below = distinct[:, None], limits[distinct] - 1
    binomial = np.diff(np.where(below < 0, 0, bdtr(np.clip(below, 0, trials), trials, q)), axis=1)
    shares -= binomial[np.repeat(which, degrees) if two_hops else which]
    return shares


@kernel
def _bin_outdegrees(
    start: int,
    stop: int,
    starts: Array,
    neighbors: Array,
    two_hops: bool,
    limits: Array,
    shares: Array,
    sizes: Array,
    near: Array,
    inside: Array,
    counted: Array,
    outdegree: Array,
) -> None:
    """For root i, `near[v] == i` marks its closed neighbourhood and `inside[v] == i` the excluded ball."""
    for i in range(start, stop):
        near[i] = inside[i] = i
        outside = len(near) - 1 - (starts[i + 1] - starts[i])
        for j in neighbors[starts[i] : starts[i + 1]]:
            near[j] = inside[j] = i
        if two_hops:
            for j in neighbors[starts[i] : starts[i + 1]]:
                for v in neighbors[starts[j] : starts[j + 1]]:
                    outside -= inside[v] != i
                    inside[v] = i
        sizes[i] = outside
        # A profile is over the neighbours of the root itself, or of each of its neighbours.
        for row in range(starts[i] if two_hops else i, starts[i + 1] if two_hops else i + 1):
            centre = np.int64(neighbors[row]) if two_hops else i
            size = 0
            for v in neighbors[starts[centre] : starts[centre + 1]]:
                if two_hops and near[v] == i:
                    continue
                if counted[v] != i:
                    counted[v] = i
                    outdegree[v] = _unmarked(neighbors[starts[v] : starts[v + 1]], inside, i)
                size += 1
                for which in range(shares.shape[1]):
                    shares[row, which] += limits[outside, which] <= outdegree[v] < limits[outside, which + 1]
            for which in range(shares.shape[1]):
                shares[row, which] /= max(size, 1)


@inner
def _unmarked(vertices: Array, marks: Array, mark: int) -> int:
    count = 0
    for slot in range(len(vertices)):
        count += marks[vertices[slot]] != mark
    return count
