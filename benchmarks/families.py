"""Accuracy and trust on every generated family, beside the plain baselines and the release."""

from collections import defaultdict

import numpy as np

from benchmarks import baselines, crossings
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.release import run_release
from benchmarks.tables import Result, Table, marked
from graphmatch.metrics import calibration_error
from graphmatch.wording import SURE

ROWS = crossings.rows()
# A row has pairs until it holds this many vertices, but no more than the second.
VERTICES, MOST_PAIRS = 600, 12
BEHIND, CALIBRATED, PRECISE = 0.02, 0.08, 0.93
MATCHED = 0.6
STRANGERS = [
    (given, n) for n in (20, 50, 120) for given in ("plain", "plain", "directed", "weighted", "features")
]
PEERS = ("Release", "FAQ", "Hints alone")


def measure(family: str, options: Options) -> Result:
    rows, chances, outcomes, verdicts = {}, [], [], []
    for case in ROWS[family]:
        runs = defaultdict(list)
        for seed in options.seeds(int(np.clip(VERTICES // case.make.args[-1], 1, MOST_PAIRS))):
            instance = case.instance(options, seed)
            matching, _ = timed_match(instance, options.threads)
            runs["graphmatch"].append(accuracy := instance.accuracy(matching.indices))
            paired = matching.indices >= 0
            paired[list(instance.seeds)] = False
            # Each row weighs about the same, whatever its size.
            chances.append(matching.confidence[paired][:VERTICES])
            outcomes.append((matching.indices == instance.truth)[paired][:VERTICES])
            verdicts += [bool(matching.related)] * (accuracy > MATCHED)
            if options.peers:
                runs["Release"].append(run_release(instance, options.threads)["accuracy"])
                for name, found in (
                    ("FAQ", baselines.faq(instance)),
                    ("Hints alone", baselines.on_hints(instance)),
                ):
                    runs[name] += [] if found is None else [instance.accuracy(found)]
        rows[case.name] = {name: round(float(np.mean(found)), 4) for name, found in runs.items() if found}
    chance, right = np.concatenate(chances), np.concatenate(outcomes)
    alarms = [
        timed_match(crossings.strangers(family, *plan).instance(options, seed), options.threads)[0].related
        for seed, plan in zip(options.seeds(len(STRANGERS)), STRANGERS, strict=False)
        if "lattice" not in family  # two lattices are copies of each other
    ]
    return {
        "rows": rows,
        "error": calibration_error(chance, right),
        "sure": [int(np.sum(chance >= SURE)), int(np.sum(right[chance >= SURE])), len(chance)],
        "matches": [len(verdicts), sum(verdicts)],
        "strangers": [len(alarms), int(sum(alarms))],
    }


def behind(row: dict[str, float]) -> bool:
    return any(row.get(peer, 0) > row["graphmatch"] + BEHIND for peer in PEERS)


def cells(family: str, result: Result) -> dict[str, str]:
    def column(name: str) -> str:
        return " / ".join(f"{row[name]:.2f}" if name in row else "–" for row in result["rows"].values())

    (sure, right, pairs), error = result["sure"], result["error"]
    losses = [name.removeprefix(f"{family}, ") for name, row in result["rows"].items() if behind(row)]
    return {
        "Held out": "yes" * (family in crossings.HELD_OUT),
        "Rows": " / ".join(name.removeprefix(f"{family}, ").replace(",", "") for name in result["rows"]),
        **{name: column(name) for name in ("graphmatch", *PEERS)},
        "Behind on": "; ".join(losses),
        "Calibration error": marked(f"{error:.3f}", error <= CALIBRATED),
        "Share sure": f"{sure / pairs:.2f}",
        "Sure pairs right": marked(f"{right / sure:.3f}", right >= PRECISE * sure) if sure else "",
        "Matches called related": "{1} of {0}".format(*result["matches"]),
        "Unrelated called related": "{1} of {0}".format(*result["strangers"]),
    }


def note(results: dict[str, Result]) -> str:
    rows = [row for result in results.values() for row in result["rows"].values()]
    matches, strangers = (
        np.sum([result[key] for result in results.values()], 0) for key in ("matches", "strangers")
    )
    return (
        f"In all, {sum(map(behind, rows))} of {len(rows)} rows are more than {BEHIND} behind a peer. "
        f"{matches[1]} of the {matches[0]} pairs matched at over {MATCHED} are called related, "
        f"and {strangers[1]} of {strangers[0]} unrelated pairs."
    )


TABLES = [
    Table(
        "families", {name: name for name in ROWS}, measure, cells, heading="Family", parallel=True, note=note
    )
]
