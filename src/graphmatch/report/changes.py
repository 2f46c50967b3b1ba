"""The edges that two matched graphs do not agree on: lost, gained, or of another weight or type."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.io.writing.export import CONFIDENCE_DIGITS
from graphmatch.report.overlay import CONSERVED, Overlay
from graphmatch.result import Matching

# Heavy edges vary otherwise than light ones, so noise is fitted among about this many of similar weight.
PEERS = 200


def differing_edges(matching: Matching) -> Any:
    """A pandas table of the edges that are in a alone ("lost"), in b alone ("gained"), or "changed".

    Its columns are change, a_source, a_target, b_source and b_target (None where a vertex has no partner)
    and, when computed, confidence: that of the less sure end. The surest come first. A graph with weights
    adds a_weight or b_weight, and one with layers a_type or b_type. Edges whose weight or type changed come
    last, by falling surprise: in bits, under the noise that is fitted to all conserved edges.
    As in `Matching.common_edges`, directions count when both graphs have them, and loops do not.
    """
    import pandas as pd

    columns = edge_changes(Overlay(matching))
    return pd.DataFrame({name: pd.Series(column, dtype=column.dtype) for name, column in columns.items()})


def edge_changes(overlay: Overlay) -> dict[str, Array]:
    """The columns of `differing_edges`, with None for an empty cell."""
    sources, targets, states = overlay.edges()
    sources, targets = sources[states == CONSERVED], targets[states == CONSERVED]
    values = overlay.values(sources, targets)
    changed, surprise, compared = np.zeros(len(sources), bool), np.zeros(len(sources)), False
    for what, in_nats in (("weight", _weight_surprise), ("type", _type_surprise)):
        if f"a_{what}" in values and f"b_{what}" in values:
            ours, theirs, compared = values[f"a_{what}"], values[f"b_{what}"], True
            changed |= ours != theirs
            surprise += in_nats(ours, theirs) / np.log(2) if len(ours) else 0
    order = np.flatnonzero(changed)[np.argsort(-surprise[changed], kind="stable")]
    rows = [sources[order], targets[order], np.full(len(order), CONSERVED)]
    sources, targets, states = map(np.concatenate, zip(overlay.differing, rows, strict=True))
    columns = overlay.described(sources, targets, states) | overlay.values(sources, targets)
    if compared:
        columns["surprise"] = np.append(
            np.full(len(states) - len(order), None), surprise[order].round(CONFIDENCE_DIGITS)
        )
    return columns


def _weight_surprise(ours: Array, theirs: Array) -> Array:
    """Minus the log of the chance of a change as large, under Laplace noise about the usual change."""
    # Each graph has a unit of its own, and large weights change by a factor.
    x, y = (np.arcsinh(w / (np.median(abs(w)) or 1)) for w in (ours.astype(float), theirs.astype(float)))
    edges = np.quantile(x + y, np.linspace(0, 1, 2 + min(len(x) // PEERS, 10))[1:-1])
    level, gaps = np.searchsorted(edges, x + y), y - x
    for own in np.unique(level):
        gaps[level == own] -= np.median(gaps[level == own])
    gaps = np.abs(gaps)
    spread = (np.bincount(level, gaps) + gaps.mean()) / (np.bincount(level) + 1)
    return np.asarray(gaps / (spread[level] + 1e-9))


def _type_surprise(ours: Array, theirs: Array) -> Array:
    """Minus the log of the share of a's edges of this type that have that type in b."""
    before, after = (np.unique(types.astype(str), return_inverse=True)[1] for types in (ours, theirs))
    both = np.unique(before * (after.max() + 1) + after, return_inverse=True)[1]
    return np.asarray(np.log(np.bincount(before)[before] / np.bincount(both)[both]))
