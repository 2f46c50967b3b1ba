"""Which part of a matching is drawn, where, and in what colours. The page and the figure share it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from graphmatch.arrays import Array, Sparse
from graphmatch.report.overlay import CONSERVED, GAINED, LOST, Overlay
from graphmatch.wording import SURE

if TYPE_CHECKING:
    from graphmatch.result import Matching

# Beyond these a drawing is a blot, and a neighbourhood says more.
MOST_VERTICES, MOST_EDGES = 400, 1500
FAN_OUT = 8  # neighbours taken at a time from one vertex, so that a hub's star is not the whole sample
LAYOUT_STEPS = 80
BINS = 10

# Orange and blue stay apart for colour-blind readers.
EDGE_COLOURS = {CONSERVED: "#a3acb8", LOST: "#e0690b", GAINED: "#1473e6"}
VERTEX_COLOURS = {"sure": "#1d2733", "paired": "#1d2733", "unsure": "#f2c12e", "no partner": "#ffffff"}


@dataclass(frozen=True)
class Panel:
    """One graph's side of the drawing."""

    name: str
    lines: dict[int, Array]  # by state: edges x 2 ends x 2 coordinates
    vertices: Array  # positions in the overlay
    points: Array  # in the unit square
    kinds: list[str]  # keys of VERTEX_COLOURS


@dataclass(frozen=True)
class Drawing:
    panels: tuple[Panel, Panel]
    n_vertices: int
    is_sample: bool


def draw(overlay: Overlay) -> Drawing:
    chosen = _sample(overlay.neighbours)
    sources, targets, _ = overlay.edges(chosen)
    if len(sources) > MOST_EDGES:  # keep the longest start of the sample that stays within the limit
        chosen = chosen[: np.sort(np.maximum(sources, targets))[MOST_EDGES]]
    sources, targets, states = overlay.edges(chosen)
    points = _layout(overlay.neighbours[chosen][:, chosen])
    lines = np.stack([points[sources], points[targets]], 1)

    def panel(name: str, positions: Array, own: int) -> Panel:
        present = positions[chosen] >= 0
        kinds = [_kind(overlay, vertex) for vertex in chosen[present]]
        by_state = {state: lines[states == state] for state in (CONSERVED, own)}
        return Panel(name, by_state, chosen[present], points[present], kinds)

    panels = panel("a", overlay.in_a, LOST), panel("b", overlay.in_b, GAINED)
    return Drawing(panels, len(chosen), len(chosen) < overlay.size)


def histogram(matching: Matching) -> Array:
    """The pairs in each of `BINS` equal bins of confidence."""
    confidence = matching.confidence[matching.indices >= 0]
    return np.bincount(np.minimum((confidence * BINS).astype(int), BINS - 1), minlength=BINS)


def _kind(overlay: Overlay, vertex: int) -> str:
    if min(overlay.in_a[vertex], overlay.in_b[vertex]) < 0:
        return "no partner"
    if overlay.confidence is None:
        return "paired"
    return "sure" if overlay.confidence[vertex] >= SURE else "unsure"


def _sample(neighbours: Sparse) -> Array:
    """Vertices in the order of a breadth-first search, which starts afresh when it runs out."""
    rng = np.random.default_rng(0)
    degrees = np.diff(neighbours.indptr)
    # Starts are drawn by degree, so that they lie in the bulk of the graph.
    starts = np.argsort(rng.exponential(size=len(degrees)) / (degrees + 1e-9))[:MOST_VERTICES]
    found: dict[int, None] = {}
    for start in starts.tolist():
        queue = [start]
        found[start] = None
        for vertex in queue:
            if len(found) >= MOST_VERTICES:
                break
            around = neighbours.indices[slice(*neighbours.indptr[vertex : vertex + 2])]
            around = rng.choice(around, min(len(around), MOST_VERTICES), replace=False)
            new = [other for other in around.tolist() if other not in found]
            found.update(dict.fromkeys(new[:FAN_OUT]))
            queue += new[:FAN_OUT] + [vertex] * (len(new) > FAN_OUT)
    return np.array(list(found)[:MOST_VERTICES], np.int64)


def _layout(neighbours: Sparse) -> Array:
    """Points whose distances follow path lengths: stress majorisation from classical scaling."""
    n = neighbours.shape[0]
    if n < 2:
        return np.full((n, 2), 0.5)
    wanted = shortest_path(neighbours, unweighted=True)
    apart = np.isinf(wanted)
    wanted[apart] = 0.5 * wanted[~apart].max() + 1.5  # other components ring the main one
    centred = wanted**2 - np.mean(wanted**2, 0)
    values, vectors = np.linalg.eigh(np.mean(centred, 1, keepdims=True) - centred)
    points = vectors[:, -2:] * np.sqrt(np.maximum(values[-2:], 0) / 2)
    points += np.random.default_rng(0).normal(0, 0.1, points.shape)  # twins must not start on one spot
    weights = np.divide(1, wanted**2, out=np.zeros((n, n)), where=wanted > 0)
    solve = np.linalg.inv(np.diag(weights.sum(1)) - weights + 1 / n)
    for _ in range(LAYOUT_STEPS):
        push = weights * wanted / np.maximum(cdist(points, points), 1e-9)
        points = solve @ (push.sum(1, keepdims=True) * points - push @ points)
    points -= (points.max(0) + points.min(0)) / 2
    return np.asarray(points / np.ptp(points, axis=0).max() + 0.5)
