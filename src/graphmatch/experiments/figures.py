"""What each figure holds: its model, curves, sizes and noise levels."""

from __future__ import annotations

import math
from dataclasses import dataclass

# The method behind each curve. The curve's name with a "+" is the same run after clean-up.
METHODS = {
    "QP": "qp",
    "DP": "degree-profile",
    "SP": "spectral",
    "partition-tree": "partition-tree",
    "auto": "auto",
}
CURVES = ("QP", "QP+", "DP", "DP+", "SP", "SP+", "partition-tree", "partition-tree+", "auto")
# The paper's Slashdot graph has the users with the lowest ids.
SLASHDOT_USERS = 750

_NOISE_NAMES = {"wigner": "σ", "erdos-renyi": "√δ", "slashdot": "δ"}
# Where the paper's own grids end.
_MOST_NOISE = {"wigner": 1.0, "erdos-renyi": 0.8, "slashdot": 0.4}


@dataclass(frozen=True)
class Panel:
    curves: tuple[str, ...]
    grid: tuple[float, ...]
    drop: float | None = None  # where the paper has the curve fall


@dataclass(frozen=True)
class Figure:
    number: int
    title: str
    model: str
    sizes: tuple[int, ...]
    panels: tuple[Panel, ...]

    @property
    def rescaled(self) -> bool:
        """Whether the grids are in units of 1 / log n, as they are where sizes are compared."""
        return len(self.sizes) > 1

    @property
    def axis(self) -> str:
        return _NOISE_NAMES[self.model] + (" · log n" if self.rescaled else "")

    def points(self) -> list[tuple[str, int, float, float]]:
        """(curve, n, position on the axis, noise) of every point."""
        return [
            (curve, n, x, noise)
            for panel in self.panels
            for curve in panel.curves
            for n in self.sizes
            for x in panel.grid
            if (noise := round(x / math.log(n) if self.rescaled else x, 6)) <= _MOST_NOISE[self.model]
        ]


def figures(quick: bool = False) -> dict[int, Figure]:
    """The paper's figures or, when `quick`, the same on small graphs and every other noise level."""
    n, users = (200, 200) if quick else (1000, SLASHDOT_USERS)
    sizes = (100, 200) if quick else (100, 200, 400, 800, 1600)

    def steps(first: float, last: float, step: float) -> tuple[float, ...]:
        grid = tuple(round(first + k * step, 6) for k in range(round((last - first) / step) + 1))
        return grid[::2] if quick else grid

    on_matrices = tuple(curve for curve in CURVES if not curve.startswith("partition-tree"))
    wigner_sizes = (
        Panel(("DP",), steps(0.1, 2.05, 0.15), drop=0.7),
        Panel(("DP+",), steps(2.1, 4.2, 0.3), drop=3.3),
        Panel(("auto",), steps(2, 6, 1)),
    )
    graph_sizes = (
        Panel(("DP",), steps(0.1, 1.5, 0.1), drop=0.5),
        Panel(("DP+",), steps(1.2, 3.0, 0.2), drop=2.0),
        Panel(("partition-tree",), (0.05, *steps(0.1, 0.9, 0.2))),
        Panel(("auto",), steps(1.5, 4, 0.5)),
    )
    sparse = "Erdős–Rényi graphs, p = log² n / n"
    all_figures = (
        Figure(
            2, "Wigner matrices", "wigner", (n,), (Panel(on_matrices, (0.01, 0.05, *steps(0.1, 1, 0.1))),)
        ),
        Figure(3, "Wigner matrices", "wigner", sizes, wigner_sizes),
        Figure(4, sparse, "erdos-renyi", (n,), (Panel(CURVES, (0.01, 0.05, *steps(0.1, 0.8, 0.1))),)),
        Figure(5, sparse, "erdos-renyi", sizes, graph_sizes),
        Figure(6, "Slashdot network", "slashdot", (users,), (Panel(CURVES, steps(0, 0.4, 0.025)),)),
    )
    return {figure.number: figure for figure in all_figures}
