"""A figure's picture, from its table."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from graphmatch.experiments.figures import Figure, Panel
from graphmatch.io.writing.output import whole_file

# Okabe and Ito's colours, which stay apart for colour-blind readers, and a marker each for print.
_STYLES = {
    "QP": ("#D55E00", "s"),
    "DP": ("#0072B2", "o"),
    "SP": ("#009E73", "^"),
    "partition-tree": ("#CC79A7", "v"),
    "auto": ("#000000", "D"),
}
_SIZE_COLOURS = ("#E69F00", "#009E73", "#56B4E9", "#0072B2", "#000000")


def draw(figure: Figure, table: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure as Canvas

    panels = [panel for panel in figure.panels if table["curve"].isin(panel.curves).any()]
    width = max(5.5, 3.3 * len(panels) + 0.6) if figure.rescaled else 7.5
    canvas = Canvas(figsize=(width, 3.9), layout="constrained")
    row = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels, strict=True):
        (_draw_sizes if figure.rescaled else _draw_methods)(axes, figure, panel, table)
        axes.set(xlabel=figure.axis, ylim=(-0.03, 1.03))
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_ylabel("median accuracy")
    canvas.legend(*row[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    size = "" if figure.rescaled else f", n = {figure.sizes[0]}"
    canvas.suptitle(f"Figure {figure.number}. {figure.title}{size}")
    with whole_file(path) as temporary:
        canvas.savefig(temporary, format="png", dpi=110)


def _draw_methods(axes: Any, figure: Figure, panel: Panel, table: pd.DataFrame) -> None:
    for curve, points in table.groupby("curve", sort=False):
        colour, marker = _STYLES[curve.rstrip("+")]
        final = curve.endswith("+") or curve == "auto"
        style = {"linestyle": "-"} if final else {"linestyle": "--", "markerfacecolor": "white"}
        axes.plot(points["x"], points["median"], color=colour, marker=marker, ms=4.5, label=curve, **style)


def _draw_sizes(axes: Any, figure: Figure, panel: Panel, table: pd.DataFrame) -> None:
    for n, colour in zip(figure.sizes, _SIZE_COLOURS, strict=False):
        points = table[table["curve"].isin(panel.curves) & (table["n"] == n)]
        axes.plot(points["x"], points["median"], color=colour, marker="o", ms=3, label=f"n = {n}")
    if panel.drop is not None:
        axes.axvline(panel.drop, color="0.4", linestyle=":", label="the paper's drop")
    axes.set_title(panel.curves[0])
