"""What an edge is besides its two ends.

Its *kind* is one of a few: a weight level in each direction and common layer. Its *place* is exact: where
it stands among the edges of both graphs, ordered by type and then by weight.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.graph import Graph, without_loops
from graphmatch.model.curves import in_one_unit

# All-pairs sweeps cost a log per kind and pair. Rarer combinations share the last kind.
MAX_KINDS = 16
# A layer with a smaller share of the edges is told from other rare ones by its edges' places alone.
COMMON_LAYER = 1 / 8
# Of an edge's type, rank, and the number of edges that share that rank.
PLACE = np.dtype([("type", "i4"), ("rank", "i4"), ("ties", "i4")])
NO_PLACES = np.zeros(0, PLACE)


class Entries(NamedTuple):
    """The edges of all layers of one graph, loops apart."""

    layer: Array
    weight: Array
    forward: Array  # the entry of the skeleton that runs the same way
    backward: Array
    size: int  # of the skeleton


def weight_levels(weights: Array, levels: int) -> Array:
    """1 to `levels` by rank, so that scale does not matter. Equal weights get the same level."""
    values, counts = np.unique(weights, return_counts=True)
    cuts, start = [], 0
    for done in range(levels - 1 if len(values) > levels else 0):
        # Each level takes an equal share of what ties have left over.
        filled = np.cumsum(counts[start:]) - counts[start:] / 2
        start += max(1, int(np.searchsorted(filled, counts[start:].sum() / (levels - done))))
        cuts.append(min(start, len(values) - 1))
    return np.asarray(1 + np.searchsorted(values[cuts] if cuts else values[1:], weights, "right"))


def describe_edges(a: Graph, b: Graph) -> tuple[list[Array], Array, list[Array]]:
    """For both skeletons' half-edges: their kinds, each kind's mean level by channel, and their places."""
    entries = [_entries(graph) for graph in (a, b)]
    sizes = sum(np.bincount(found.layer, minlength=len(a.layers)) for found in entries)
    common = np.asarray(sizes) > COMMON_LAYER * np.sum(sizes)
    group = np.unique(np.where(common, np.arange(len(common)), -1), return_inverse=True)[1]
    channels = (group.max() + 1) * (1 + a.directed)
    # As many levels as leave the combinations within MAX_KINDS, and no more than noisy weights bear.
    n_levels = int(np.clip(MAX_KINDS ** (1 / channels) - 1, 2, 5)) if a.weighted else 1
    levels = np.vstack([_channel_levels(found, group, a.directed, n_levels) for found in entries])
    kinds, mean_levels = _kinds(levels, n_levels)
    finer = not common.all() or any(len(np.unique(found.weight[:4096])) > n_levels for found in entries)
    places = _places(entries, np.asarray(sizes)) if finer else NO_PLACES
    return np.split(kinds, [entries[0].size]), mean_levels, np.split(places, [entries[0].size])


def _entries(graph: Graph) -> Entries:
    def keys(matrix: Sparse) -> Array:
        return np.asarray(entry_rows(matrix).astype(np.int64) * graph.n_vertices + matrix.indices)

    skeleton, layers = graph.skeleton, [without_loops(layer) for layer in graph.layers]
    if len(layers) > 1 or graph.directed:
        forward = np.searchsorted(keys(skeleton), np.concatenate([keys(layer) for layer in layers]))
    else:
        forward = np.arange(skeleton.nnz)
    backward = forward
    if graph.directed:
        numbered = sp.csr_array((np.arange(skeleton.nnz), skeleton.indices, skeleton.indptr), skeleton.shape)
        backward = numbered.tocsc().data[forward]
    layer = np.repeat(np.arange(len(layers), dtype=np.int32), [layer.nnz for layer in layers])
    return Entries(
        layer, np.concatenate([x.data for x in layers]).astype(float), forward, backward, skeleton.nnz
    )


def _channel_levels(entries: Entries, group: Array, directed: bool, n_levels: int) -> Array:
    """A row per entry (i, j) of the skeleton: each group's level from i to j and, if directed, back."""
    levels = np.zeros((entries.size, group.max() + 1, 1 + directed), np.uint8)
    for number in range(group.max() + 1):
        mine = np.flatnonzero(group[entries.layer] == number)
        found = weight_levels(entries.weight[mine], n_levels)
        levels[entries.forward[mine], number, 0] = found
        levels[entries.backward[mine], number, -1] = found
    return levels.reshape(entries.size, levels.shape[1] * levels.shape[2])


def _kinds(levels: Array, n_levels: int) -> tuple[Array, Array]:
    _, kind, counts = np.unique(
        levels @ (n_levels + 1) ** np.arange(levels.shape[1]), return_inverse=True, return_counts=True
    )
    if len(counts) > MAX_KINDS:
        # A kind and its reverse are equally common, so both stay or both go.
        common = counts > np.sort(counts)[-MAX_KINDS]
        kind = np.where(common, np.cumsum(common) - 1, common.sum())[kind]
    sums = np.column_stack([np.bincount(kind, column, 1) for column in levels.T])
    return kind.astype(np.uint8), sums / np.maximum(np.bincount(kind, minlength=1), 1)[:, None] / n_levels


def _places(entries: list[Entries], sizes: Array) -> Array:
    """An edge in several layers counts as its rarest, with the weights of both directions added up."""
    rarity = np.argsort(np.argsort(sizes, kind="stable")).astype(np.int32)
    types, totals = [], []
    for found, weights in zip(entries, in_one_unit(entries[0].weight, entries[1].weight), strict=True):
        ends = [found.forward] if found.backward is found.forward else [found.forward, found.backward]
        own, rarest = rarity[found.layer], np.full(found.size, len(sizes) - 1, np.int32)
        for end in ends if len(sizes) > 1 else []:
            np.minimum.at(rarest, end, own)
        types.append(rarest)
        totals.append(sum(np.bincount(end, weights * (own == rarest[end]), found.size) for end in ends))
    places = np.empty(entries[0].size + entries[1].size, PLACE)
    places["type"] = np.concatenate(types)
    # Single precision, so that a change of unit or of the order of a sum leaves equal weights equal.
    bits = (np.concatenate(totals).astype(np.float32) + np.float32(0)).view(np.int32)
    keys = (places["type"].astype(np.int64) << 32) + (bits ^ ((bits >> 31) & 0x7FFFFFFF))
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    places["rank"], places["ties"] = (np.cumsum(counts) - counts // 2)[which], counts[which]
    return places
