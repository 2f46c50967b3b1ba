"""An edge's kind: one number for its weight level in each direction and layer."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.graph import Graph, without_loops

# All-pairs sweeps cost a log per kind and pair. Rarer combinations share the last kind.
MAX_KINDS = 16
# Weight levels by the number of channels (directions x layers), so that the combinations fit MAX_KINDS.
LEVELS = {1: 5, 2: 3}
FEWEST_LEVELS = 2


def weight_levels(weights: Array, levels: int) -> Array:
    """1 to `levels` by rank, so that scale does not matter. Equal weights get the same level."""
    values, which, counts = np.unique(weights, return_inverse=True, return_counts=True)
    if len(values) <= levels:
        return np.asarray(which + 1)
    level = np.empty(len(values), np.int64)
    start = 0
    for done in range(levels):  # each level takes an equal share of what ties have left over
        filled = np.cumsum(counts[start:]) - counts[start:] / 2
        share = counts[start:].sum() / (levels - done)
        stop = start + max(1, int(np.searchsorted(filled, share)))
        level[start:stop] = done + 1
        start = stop
    return np.take(level, which)


def edge_kinds(a: Graph, b: Graph) -> tuple[list[Array], Array]:
    """The kinds of both skeletons' half-edges, and each kind's mean level by channel."""
    n_levels = LEVELS.get(len(a.layers) * (1 + a.directed), FEWEST_LEVELS) if a.weighted else 1
    levels = sp.vstack([_channel_levels(graph, n_levels) for graph in (a, b)], format="csr")
    # A random weight per channel gives each combination of levels a code of its own.
    salts = np.random.default_rng(0).integers(1 << 40, size=levels.shape[1])
    _, kind, counts = np.unique(levels @ salts, return_inverse=True, return_counts=True)
    if len(counts) > MAX_KINDS:
        # A kind and its reverse are equally common, so both stay or both go.
        common = counts > np.sort(counts)[-MAX_KINDS]
        kind = np.where(common, np.cumsum(common) - 1, common.sum())[kind]
    members = sp.csc_array(
        (np.ones(len(kind)), kind, np.arange(len(kind) + 1)), (kind.max(initial=0) + 1, len(kind))
    )
    mean_levels = (members @ levels).toarray() / np.maximum(members.sum(1), 1)[:, None] / n_levels
    return np.split(kind.astype(np.uint8), [a.skeleton.nnz]), mean_levels


def _channel_levels(graph: Graph, n_levels: int) -> Sparse:
    """A row per entry (i, j) of the skeleton: each layer's level from i to j and, if directed, back."""

    def keys(matrix: Sparse) -> Array:
        return np.asarray(entry_rows(matrix).astype(np.int64) * graph.n_vertices + matrix.indices)

    skeleton, channels = keys(graph.skeleton), []
    for layer in map(without_loops, graph.layers):
        ranked = sp.csr_array((weight_levels(layer.data, n_levels), layer.indices, layer.indptr), layer.shape)
        for channel in (ranked, ranked.T.tocsr()) if graph.directed else (ranked,):
            entries = np.searchsorted(skeleton, keys(channel))
            channels.append(sp.csc_array((channel.data, entries, [0, len(entries)]), (len(skeleton), 1)))
    return sp.hstack(channels, format="csr")
