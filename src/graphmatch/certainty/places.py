"""Confidence for matchings that no chain chose: a graph inside another, and one that was made elsewhere."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, at_pairs
from graphmatch.certainty.confidence import assess
from graphmatch.certainty.verdict import CERTAIN, Verdict
from graphmatch.graph import Graph, pulled_back, without_loops
from graphmatch.result import Assessment
from graphmatch.search.overlap import MOST_TIES


def is_piece(a: Graph, b: Graph, partner: Array) -> bool:
    """Whether one graph lies in the other with all its edges and, but for their unit, all its weights."""
    ours, theirs = [], []
    for layer_a, layer_b in zip(a.layers, b.layers, strict=True):
        x, y = without_loops(layer_a) * 1.0, pulled_back(without_loops(layer_b), partner) * 1.0
        ours.append(x.multiply(y != 0).sorted_indices().data)
        theirs.append(y.multiply(x != 0).sorted_indices().data)
    x, y = np.concatenate(ours), np.concatenate(theirs)
    smaller = min(a, b, key=lambda graph: graph.n_vertices)
    whole = len(x) == sum(without_loops(layer).nnz for layer in smaller.layers) > 0
    return whole and np.allclose(x / np.abs(x).max(), y / np.abs(y).max())


def assess_places(seeds: Array, places: list[Array], n_b: int) -> Assessment:
    """For a piece that fits equally well in each of `places`. The first is the answer."""
    partner, every = places[0], np.concatenate(places)
    rows = np.tile(np.arange(len(partner)), len(places))[every >= 0]
    shares = sp.csr_array(
        (np.full(len(rows), 1 / len(places)), (rows, every[every >= 0])), (len(partner), n_b)
    )
    # If they move every vertex and were too many to list, the piece is too common to mean anything.
    common = len(places) > MOST_TIES and at_pairs(shares, partner).max() < 0.9
    verdict = Verdict(0.5, 0.0, 0.0) if common else CERTAIN
    found = assess(
        seeds, partner, at_pairs(shares, partner), shares, verdict, (1.0, 1.0), float(np.sum(partner >= 0))
    )
    return replace(found, doubted=int(np.sum((partner >= 0) & (found.confidence < 1))))


def reassessed(found: Assessment, seeds: Array, partner: Array) -> Assessment:
    """For another matching than the one that `found` was made for: each pair has the chance that it gives."""
    chances = np.maximum(at_pairs(found.candidates, partner), 0.1 / max(found.candidates.shape))
    again = assess(seeds, partner, chances, found.candidates, CERTAIN, found.survival, found.overlap)
    return replace(found, confidence=again.confidence, candidates=again.candidates)
