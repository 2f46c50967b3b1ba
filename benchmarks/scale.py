"""Large pairs: time and memory from a thousand to ten million vertices, and accuracy on real networks."""

import re
import subprocess
import sys
from typing import NamedTuple

from benchmarks.cases import Case, er, real, sampled, stars, unrelated
from benchmarks.options import Options
from benchmarks.ours import run_fresh, timed_match
from benchmarks.peer_runner import cell, run_peer
from benchmarks.pictures import line, panels
from benchmarks.tables import Result, Table, at_least, at_most, seconds
from benchmarks.targets import Target, accuracy_bound, accuracy_table

DEGREE, S = 10, 0.9


class Size(NamedTuple):
    n: int
    peers: tuple[str, ...] = ()
    floor: float | None = None
    memory_floor: float | None = None  # GB
    memory_goal: float | None = None

    @property
    def case(self) -> Case:
        return er(self.n, DEGREE, S)


MILLION = Size(10**6, floor=0.998, memory_floor=2, memory_goal=1)
TEN_MILLION = Size(10**7, floor=0.99, memory_floor=16)
SIZES = [
    Size(1000, ("GOAT", "FAQ")),
    Size(2000, ("GOAT", "FAQ")),
    Size(4000, ("GOAT",)),
    *map(Size, (10_000, 30_000, 100_000)),
    MILLION,
    TEN_MILLION,
]
PEER_LIMITS = 3  # times the usual limit: the picture needs the peers' finished runs
REFERENCE_FLOOR, REFERENCE_GOAL, TENFOLD_GOAL = 3, 8, 15

RANDOM = [
    Target(er(10**6, 10, 0.8), 0.998, pairs=1),
    Target(er(10**6, 10, 0.75), goal=0.998, pairs=1),
    Target(er(10**5, 10, 0.78), 0.99, pairs=3),
    Target(er(10**5, 10, 0.72), goal=0.99, pairs=1),
    Target(er(10**5, 4, 0.9), 0.92, pairs=3),
    Target(er(10**5, 50, 0.9), 1, pairs=1),
    Target(er(20_000, 200, 0.9), pairs=1),
    Target(stars(10**5, 0.9), pairs=1),
    # The engine changes its form among these sizes, and its accuracy must not drop there.
    *(Target(er(n, 10, 0.78), 0.99, pairs=1) for n in (2000, 4000, 8000, 16_000, 32_000)),
]
REAL = [
    Target(case, floor, goal, pairs=2)
    for case, floor, goal in [
        (sampled("slashdot0902", 0.9), 0.69, None),
        (sampled("slashdot0902", 0.7), 0.51, None),
        (sampled("ca-AstroPh", 0.9), 0.74, 0.80),
        (sampled("ca-AstroPh", 0.7), 0.53, 0.65),
        (sampled("facebook-ego", 0.9), 0.84, None),
        (real("oregon-0331-0407"), 0.47, None),
        (real("oregon-0331-0526"), 0.44, None),
        (sampled("usroads", 0.95), 0.36, 0.85),
        (real("acm-dblp"), 0.59, 0.65),
        (real("allmovie-imdb"), 0.91, 0.95),
        (real("dbp15k-fr-en"), 0.15, 0.40),
        (real("foursquare-twitter"), 0.19, 0.35),
    ]
]


def measure_size(size: Size, options: Options) -> Result:
    instance = size.case.instance(options, options.first_seed)
    result = {"n": size.n, "graphmatch": run_fresh(instance, options.threads)}
    for peer in size.peers * options.peers:
        result[peer] = run_peer(peer, instance, options, PEER_LIMITS * options.limit)
    if size == MILLION and options.reference:
        command = [sys.executable, "-B", options.reference, str(size.n), str(S)]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        result["reference"] = float(re.findall(r"in ([\d.]+) s", printed)[-1])
    return result


def size_cells(size: Size, result: Result) -> dict[str, str]:
    ours, peak = result["graphmatch"], result["graphmatch"]["peak"] / 1e9
    floors = [accuracy_bound(ours["accuracy"], size.floor), at_most(peak, size.memory_floor, " GB")]
    return {
        "Accuracy": f"{ours['accuracy']:.4f}",
        "Seconds": seconds(ours["seconds"]),
        "Peak GB": f"{peak:.2f}",
        "Floor": ", ".join(filter(None, floors)),
        "Goal": at_most(peak, size.memory_goal, " GB"),
        **{peer: cell(result.get(peer)) for peer in size.peers},
    }


def size_note(results: dict[str, Result]) -> str:
    million, ten_million = (results.get(size.case.name) for size in (MILLION, TEN_MILLION))
    notes = []
    if million and "reference" in million:
        times = million["reference"] / million["graphmatch"]["seconds"]
        notes.append(
            f"At 10^6 the reference script took {seconds(million['reference'])} s, {times:.1f} times as long "
            f"(floor {at_least(times, REFERENCE_FLOOR)}, goal {at_least(times, REFERENCE_GOAL)})."
        )
    if million and ten_million:
        times = ten_million["graphmatch"]["seconds"] / million["graphmatch"]["seconds"]
        notes.append(f"10^7 takes {times:.1f} times as long as 10^6 (goal {at_most(times, TENFOLD_GOAL)}).")
    return " ".join(notes)


def draw_sizes(results: dict[str, Result]):
    figure, axes = panels(2, width=4.2)
    measures = [("seconds", 1, "seconds"), ("peak", 1e9, "peak memory, GB")]
    for panel, (key, unit, label) in zip(axes, measures, strict=True):
        for tool in ("graphmatch", "GOAT", "FAQ"):
            runs = [(row["n"], row[tool]) for row in results.values() if tool in row]
            line(panel, tool, [(n, run[key] / unit) for n, run in runs if not run.get("stopped")])
        panel.set(xscale="log", yscale="log", xlabel="vertices", ylabel=label)
    axes[0].legend(frameon=False)
    figure.suptitle(f"ER(n, {DEGREE}, {S})")
    return figure


def measure_giving_up(n: int, options: Options) -> Result:
    cases = {"success": er(n, DEGREE, 0.8), "unrelated": unrelated("Erdős–Rényi", n, DEGREE)}
    pairs = {name: case.instance(options, options.first_seed) for name, case in cases.items()}
    return {name: timed_match(pair, options.threads)[1] for name, pair in pairs.items()}


def giving_up_cells(n: int, result: Result) -> dict[str, str]:
    return {
        "Seconds to give up": seconds(result["unrelated"]),
        "Against a success at s = 0.8": f"{result['unrelated'] / result['success']:.1f}×",
    }


TABLES = [
    Table(
        "growth",
        {size.case.name: size for size in SIZES},
        measure_size,
        size_cells,
        on_request=[TEN_MILLION.case.name],
        note=size_note,
        draw=draw_sizes,
    ),
    accuracy_table("large-random", RANDOM),
    accuracy_table("large-real", REAL),
    Table(
        "giving-up",
        {f"{n:,}": n for n in (1000, 10_000, 100_000)},
        measure_giving_up,
        giving_up_cells,
        heading="Vertices",
        parallel=True,
    ),
]
