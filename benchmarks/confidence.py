"""Whether confidence is the chance of being right. The verdict on unrelated pairs is in verdicts.py."""

from itertools import count
from typing import NamedTuple

import numpy as np

from benchmarks import doubts, verdicts
from benchmarks.cases import Case, er, real, sampled, wigner
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.pictures import panels
from benchmarks.tables import Result, Table, at_most, marked
from graphmatch.metrics import calibration_error
from graphmatch.wording import SURE

POOL = 2500  # vertices in a row, at least: with fewer, sampling noise would pass for miscalibration
BINS = 10
DRAWN_FROM = 30  # pairs in a bin; a point from fewer is mostly noise


class Group(NamedTuple):
    cases: list[Case]
    floor: float  # calibration error
    goal: float | None = None


REAL = (
    *("yeast-5", "yeast-25", "voles-80", "highschool-80", "wikipedia-en-fr", "larva-subset-lr"),
    *(f"celegans-{name}" for name in ("herm-lr", "herm-male", "witvliet-1-8", "witvliet-7-8")),
    *("acm-dblp", "allmovie-imdb", "dbp15k-fr-en", "douban", "oregon-0331-0407", "oregon-0331-0526"),
)
GROUPS = {
    "random, easy to hopeless": Group(
        [er(1000, 7, s) for s in (0.9, 0.75, 0.7, 0.6)]
        + [er(500, 4, s) for s in (0.9, 0.8, 0.75, 0.7, 0.6)]
        + [er(1000, 2, 0.9), er(500, 80, 0.7), wigner(500, 0.6), wigner(500, 0.9)],
        0.03,
    ),
    "random, large": Group([er(30_000, 4, 0.9), er(30_000, 3, 0.85), er(30_000, 10, 0.6)], 0.03),
    "random, partial overlap": Group([er(2000, 16, 0.95, keep=0.75), er(1500, 5, 0.95, keep=0.9)], 0.03),
    "subsampled, small": Group(
        [sampled("slashdot0902-750", s) for s in (0.9, 0.7, 0.6)]
        + [sampled("arenas-email", 0.7), sampled("ca-netscience", 0.9), sampled("inf-euroroad", 0.9)],
        0.03,
    ),
    "subsampled, large": Group(
        [sampled("slashdot0902", 0.7), sampled("ca-AstroPh", 0.7), sampled("facebook-ego", 0.9)]
        + [sampled("usroads", 0.95)],
        0.03,
    ),
    **{name: Group([real(name)], 0.10, 0.05) for name in REAL},
}
# Of the sure pairs, the share that must be right: over all pairs of a subsampled group, or on each real pair.
RIGHT_SUBSAMPLED, RIGHT_REAL = 0.95, 0.90
LEAST_SURE = {"yeast-25": 0.60, "voles-80": 0.80}


def measure(group: Group, options: Options) -> Result:
    """Vertices at -1 are left out of the calibration, where they would count as free successes."""
    tallies = {case.name: np.zeros(3, int) for case in group.cases}  # vertices, sure, sure and right
    chances, outcomes, missed = [], [], 0
    for seed in count(options.first_seed):
        for case in group.cases:
            instance = case.instance(options, seed)
            matching, _ = timed_match(instance, options.threads)
            counted = (instance.truth >= 0) | case.whole_truth
            paired = counted & (matching.indices >= 0)
            chances.append(matching.confidence[paired])
            outcomes.append((matching.indices == instance.truth)[paired])
            sure = chances[-1] >= SURE
            tallies[case.name] += counted.sum(), sure.sum(), outcomes[-1][sure].sum()
            missed += instance.accuracy(matching.indices) > 0.5 and not matching.related
        if sum(tally[0] for tally in tallies.values()) >= POOL or seed + 1 == options.seeds(POOL).stop:
            break
    chance, right = np.concatenate(chances), np.concatenate(outcomes)
    which = np.minimum((chance * BINS).astype(int), BINS - 1)
    return {
        "error": calibration_error(chance, right, BINS) if len(chance) else 0.0,
        "bins": [np.bincount(which, weights, BINS).round(2) for weights in (None, chance, right)],
        "tallies": tallies,
        "missed": int(missed),
    }


def cells(group: Group, result: Result) -> dict[str, str]:
    tallies, error = result["tallies"], result["error"]
    vertices, sure, right = np.sum(list(tallies.values()), 0)
    first = group.cases[0]
    if first.whole_truth:
        share, floor = right / sure if sure else 1, RIGHT_SUBSAMPLED if first.source else None
    else:
        share, floor = min((hits / of for _, of, hits in tallies.values() if of), default=1), RIGHT_REAL
    sure_shares = [f"{sure / vertices:.2f}"]
    for name in sorted(LEAST_SURE.keys() & tallies.keys()):
        sure_shares.append(f"{name} {with_floor(tallies[name][1] / tallies[name][0], LEAST_SURE[name])}")
    return {
        "Vertices": f"{vertices:,}",
        "Calibration error": f"{error:.3f}",
        "Floor": at_most(error, group.floor),
        "Goal": at_most(error, group.goal),
        "Share sure": "; ".join(sure_shares),
        "Sure pairs right": with_floor(share, floor) if sure else "none is sure",
        "Matches not called related": marked(str(result["missed"]), not result["missed"]),
    }


def with_floor(share: float, floor: float | None) -> str:
    return marked(f"{share:.3f} (floor {floor:.2f})", share >= floor) if floor else f"{share:.3f}"


def draw(results: dict[str, Result]):
    """The reliability diagram. Each row of the table weighs the same, whatever its size."""
    figure, (panel,) = panels(1, width=4.8, height=4.4)
    panel.plot([0, 1], [0, 1], color="#7a828c", lw=1, ls="--")
    for label, source in [("random pairs", ""), ("subsampled networks", "graphs"), ("real pairs", "pairs")]:
        rows = [row for name, row in results.items() if GROUPS[name].cases[0].source.split("/")[0] == source]
        if bins := [np.array(row["bins"], float) for row in rows if sum(row["bins"][0])]:
            enough = sum(bins)[0] >= DRAWN_FROM
            weight, chance, right = sum(part / part[0].sum() for part in bins)[:, enough]
            panel.plot(chance / weight, right / weight, "o-", ms=4, label=label)
    panel.set(xlabel="confidence", ylabel="share of pairs that are right", aspect="equal")
    panel.legend(frameon=False)
    return figure


TABLES = [
    Table("reliability", GROUPS, measure, cells, heading="Pairs", parallel=True, draw=draw),
    *doubts.TABLES,
    *verdicts.TABLES,
]
