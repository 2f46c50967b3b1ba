"""A matching as a Matplotlib figure."""

from __future__ import annotations

from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from graphmatch.report.drawing import BINS, EDGE_COLOURS, VERTEX_COLOURS, Panel, draw, histogram
from graphmatch.report.overlay import CONSERVED, STATES, Overlay
from graphmatch.wording import SURE

if TYPE_CHECKING:
    from graphmatch.result import Matching


def plot_matching(matching: Matching) -> Any:
    """A figure of both graphs in one layout (a sample when large) and, when computed, of the confidence."""
    from matplotlib.figure import Figure

    drawing = draw(Overlay(matching))
    columns = 2 if matching.assessment is None else 3
    # Made without pyplot, it needs no screen and leaves no global state. A notebook shows it all the same.
    figure: Any = Figure(figsize=(4 * columns, 4.6), layout="constrained")
    figure._repr_png_ = partial(_png, figure)
    axes = figure.subplots(1, columns)
    for panel, place in zip(drawing.panels, axes, strict=False):
        _plot_graph(place, panel)
        place.set_title(panel.name + f" (a sample of {len(panel.vertices)} vertices)" * drawing.is_sample)
    if matching.assessment is not None:
        _plot_confidence(axes[2], matching)
    keys = {handle.get_label(): handle for place in axes for handle in place.get_legend_handles_labels()[0]}
    handles = [keys[name] for name in (*STATES.values(), *VERTEX_COLOURS) if name in keys]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(matching.summary().splitlines()[0])
    return figure


def _png(figure: Any) -> bytes:
    figure.savefig(png := BytesIO(), format="png")
    return png.getvalue()


def _plot_graph(place: Any, panel: Panel) -> None:
    from matplotlib.collections import LineCollection

    for state, lines in panel.lines.items():
        style = {"color": EDGE_COLOURS[state], "linewidth": 0.6 if state == CONSERVED else 0.9}
        place.add_collection(LineCollection(list(lines), label=STATES[state], **style))  # type: ignore[arg-type]
    for kind in dict.fromkeys(panel.kinds):
        points = panel.points[np.array(panel.kinds) == kind]
        place.scatter(*points.T, 12, VERTEX_COLOURS[kind], edgecolors="#1d2733", lw=0.4, zorder=3, label=kind)
    place.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    place.set_axis_off()


def _plot_confidence(place: Any, matching: Matching) -> None:
    starts = np.arange(BINS) / BINS
    colours = [VERTEX_COLOURS["sure" if start >= SURE else "unsure"] for start in starts]
    place.bar(starts, histogram(matching), 0.95 / BINS, align="edge", color=colours)
    place.set(xlabel="confidence", ylabel="pairs", xlim=(0, 1))
    place.spines[["top", "right"]].set_visible(False)
