"""The common look of the benchmark pictures."""

from collections.abc import Iterable

from matplotlib.figure import Figure

COLOURS = {"graphmatch": "#0b62d6", "GOAT": "#d9730d", "SGM": "#1a8a5a", "FAQ": "#7a828c"}
NAMES = {"GOAT": "graspologic GOAT", "SGM": "graspologic SGM", "FAQ": "SciPy FAQ"}


def panels(count: int, width: float = 3.6, height: float = 3.3):
    figure = Figure(figsize=(count * width, height), layout="constrained")
    axes = figure.subplots(1, count, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes


def line(panel, tool: str, points: Iterable[tuple[float, float]]) -> None:
    if points := sorted(points):
        style = {"lw": 2.5, "zorder": 3} if tool == "graphmatch" else {"lw": 1.5}
        label = NAMES.get(tool, tool)
        panel.plot(*zip(*points, strict=True), "o-", ms=4, color=COLOURS[tool], label=label, **style)
