"""The rows of the report's table of pairs."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.report.overlay import CONSERVED, Overlay

LISTED = 5  # alternatives, and supporting neighbours, named in a row


def chosen_vertices(overlay: Overlay, drawn: Array, limit: int) -> Array:
    """All that fit. Otherwise the drawn ones, then by turns the best connected and a random one."""
    if overlay.size <= limit:
        return np.arange(overlay.size)
    connected = np.argsort(-np.diff(overlay.neighbours.indptr), kind="stable")[:limit]
    at_random = np.random.default_rng(0).choice(overlay.size, limit, replace=False)
    wished = np.concatenate([drawn, np.column_stack([connected, at_random]).ravel()])
    return np.sort(list(dict.fromkeys(wished.tolist()))[:limit]).astype(np.int64)


def pair_rows(overlay: Overlay, vertices: Array) -> dict[str, Any]:
    """For page.js. Rows name a label by its place in "labels", which keeps long ones from repeating."""
    matching, confidence = overlay.matching, overlay.confidence
    places: dict[str, int] = {}

    def place(label: object) -> int:
        return places.setdefault(str(label), len(places))

    def pair(vertex: int) -> list[int | None]:
        ends = (matching.labels_a, overlay.in_a[vertex]), (matching.labels_b, overlay.in_b[vertex])
        return [place(labels[position]) if position >= 0 else None for labels, position in ends]

    def alternatives(vertex: int) -> list[tuple[int, float]]:
        if confidence is None or overlay.in_a[vertex] < 0:
            return []
        own = pair(vertex)[1]
        likeliest = [
            (place(x), round(p, 2)) for x, p in matching.alternatives(matching.labels_a[vertex], LISTED + 1)
        ]
        return [(label, chance) for label, chance in likeliest if label != own and chance > 0][:LISTED]

    rows = []
    for vertex in vertices.tolist():
        span = slice(*overlay.neighbours.indptr[vertex : vertex + 2])
        states = overlay.neighbours.data[span]
        support = overlay.neighbours.indices[span][states == CONSERVED]
        if confidence is not None:
            support = support[np.argsort(-confidence[support], kind="stable")]
        # Rounded down, so that no pair crosses into "sure" or reads as certain.
        chance = None if confidence is None else int(confidence[vertex] * 1000 + 1e-6) / 1000
        named = [pair(neighbour) for neighbour in support[:LISTED].tolist()]
        rows.append([*pair(vertex), chance, alternatives(vertex), len(support), len(states), named])
    return {"labels": list(places), "rows": rows}
