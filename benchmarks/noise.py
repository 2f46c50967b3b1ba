"""How much noise the engine takes: beside the peers, and near the published records."""

import numpy as np

from benchmarks.cases import er, real, wigner
from benchmarks.contest import best_of, contest
from benchmarks.options import Options
from benchmarks.peer_runner import score
from benchmarks.pictures import line, panels
from benchmarks.tables import Result, Table
from benchmarks.targets import Target, accuracy_table

N, DEGREE = 1000, 7
KEPT = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65)
TOOLS = ("graphmatch", "GOAT", "FAQ")
RECORDS = [
    Target(case, goal=goal, published=published, effort=effort, mean=True)
    for case, published, goal, efforts in [
        (er(500, 4, 0.75), 0.88, 0.90, (1, 3)),
        (er(500, 4, 0.7), 0.44, 0.60, (1, 3)),
        (er(500, 80, 0.7), 0.22, 0.90, (1, 3)),
        (er(1000, 7, 0.68), None, 0.80, (1, 3)),
        (wigner(1000, 0.8), None, 0.80, (1, 3)),
        (real("yeast-25"), 0.76, 0.79, (3,)),  # effort 1 is in the accuracy suite
    ]
    for effort in efforts
]


def measure_curve(s: float, options: Options) -> Result:
    results = [contest(er(N, DEGREE, s).instance(options, seed), options) for seed in options.seeds(2)]
    means = {"s": s, "graphmatch": np.mean([score(result["ours"]) for result in results])}
    for tool in TOOLS[1:] * options.peers:
        means[tool] = np.mean([score(best_of(result, tool)) for result in results])
    return means


def curve_cells(s: float, result: Result) -> dict[str, str]:
    return {tool: f"{result[tool]:.2f}" for tool in TOOLS if tool in result}


def draw_curve(results: dict[str, Result]):
    figure, (panel,) = panels(1, width=6.4)
    for tool in TOOLS:
        line(panel, tool, [(100 * (1 - row["s"]), row[tool]) for row in results.values() if tool in row])
    panel.set(xlabel="edges dropped from each copy, %", ylabel="vertices matched right", ylim=(-0.03, 1.03))
    panel.set_title(f"Random graphs of {N:,} vertices and mean degree {DEGREE}, no seeds", fontsize=11)
    figure.legend(frameon=False, loc="outside lower center", ncols=len(TOOLS))
    return figure


TABLES = [
    Table(
        "noise",
        {er(N, DEGREE, s).name: s for s in KEPT},
        measure_curve,
        curve_cells,
        parallel=True,
        draw=draw_curve,
    ),
    accuracy_table("records", RECORDS),
]
