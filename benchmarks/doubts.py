"""The confidence suite's hard cases: mirror images, and vertices with no counterpart."""

from itertools import combinations

import numpy as np

from benchmarks.cases import Case, sampled, worms
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.tables import Result, Table
from graphmatch.wording import SURE


def measure_worms(seeded: bool, options: Options) -> Result:
    runs = []
    for ages in combinations(range(1, 9), 2):
        instance = worms(*ages, seeded).instance(options, options.first_seed)
        matching, _ = timed_match(instance, options.threads)
        right, sure = (
            (matching.indices == instance.truth) & (instance.truth >= 0),
            matching.confidence >= SURE,
        )
        counts = len(right), right.sum(), matching.expected_right, sure.sum(), (sure & right).sum()
        runs.append([instance.accuracy(matching.indices), *map(float, counts)])
    return {"runs": np.round(runs, 3)}


def worm_cells(seeded: bool, result: Result) -> dict[str, str]:
    accuracy, runs = np.array(result["runs"])[:, 0], np.array(result["runs"])
    vertices, right, expected, sure, sure_right = runs[:, 1:].sum(0)
    return {
        "Accuracy": f"{accuracy.mean():.3f}",
        "Worst": f"{accuracy.min():.3f}",
        "Mirrored": str(np.sum(accuracy < 0.3)),
        "Share right": f"{right / vertices:.3f}",
        "Mean confidence": f"{expected / vertices:.3f}",
        "Share sure": f"{sure / vertices:.3f}",
        "Sure pairs right": f"{sure_right / sure:.3f}",
    }


def measure_orphans(case: Case, options: Options) -> Result:
    runs = []
    for seed in options.seeds(2):
        instance = case.instance(options, seed)
        matching, _ = timed_match(instance, options.threads)
        orphan, sure = instance.truth < 0, matching.confidence >= SURE
        runs.append(
            {
                "Accuracy": instance.accuracy(matching.indices),
                "True pairs right and sure": np.mean((sure & (matching.indices == instance.truth))[~orphan]),
                "Orphans at -1": np.mean(matching.indices[orphan] < 0),
                "Orphans sure": np.mean(sure[orphan]),
                "Overlap over the true one": matching.overlap / np.sum(~orphan),
            }
        )
    return {"means": {name: np.mean([run[name] for run in runs]) for name in runs[0]}}


CUT = [sampled(name, 0.9, 0.8) for name in ("ca-AstroPh", "facebook-ego", "arenas-email")]
TABLES = [
    Table(
        "worms",
        {"none": False, "AVAL, RIAL, AIBL, RMDL": True},
        measure_worms,
        worm_cells,
        "Seeds",
        parallel=True,
    ),
    Table(
        "orphans",
        {case.name: case for case in CUT},
        measure_orphans,
        lambda _, result: {name: f"{value:.3f}" for name, value in result["means"].items()},
        parallel=True,
    ),
]
