"""The confidence suite's second half: what graphmatch says about graphs that have nothing in common."""

import numpy as np

from benchmarks.cases import Instance, read, unrelated
from benchmarks.options import Options
from benchmarks.ours import timed_match
from benchmarks.tables import Result, Table, at_most
from graphmatch.wording import SURE

DEGREES = (3, 5, 10, 30, 100)
SMALL = (50, 100, 200, 300, 500)


def _sizes(small: int, *large: int) -> list[tuple[int, float]]:
    """Sizes and degrees: the small ones go through every combination."""
    grid = [(SMALL[i % 5], DEGREES[i // 5 % 5]) for i in range(small)]
    return [(n, min(degree, n / 2)) for n, degree in grid] + [
        (n, DEGREES[i % 3]) for i, n in enumerate(large)
    ]


FAMILIES = {
    "Erdős–Rényi": _sizes(93, 1000, 1000, 1000, 3000, 10_000, 30_000, 100_000),
    "power law": _sizes(54, 1000, 1000, 3000, 10_000, 30_000, 100_000),
    "Wigner": _sizes(38, 1000, 1000),
}
MOST_RELATED, MOST_CONFIDENCE, MOST_SURE = 2, 0.5, 0.02
STRANGERS = {
    "yeast and arenas-email": ("pairs/yeast-5/a", "graphs/arenas-email"),
    "voles and ca-netscience": ("pairs/voles-80/a", "graphs/ca-netscience"),
    "wikipedia and slashdot0902-750": ("pairs/wikipedia-en-fr/a", "graphs/slashdot0902-750"),
    "inf-euroroad and arenas-email": ("graphs/inf-euroroad", "graphs/arenas-email"),
    "oregon and acm": ("pairs/oregon-0331-0407/a", "pairs/acm-dblp/a"),
}


def measure_family(family: str, options: Options) -> Result:
    related, highest = [], 0.0
    for seed, (n, degree) in zip(options.seeds(len(FAMILIES[family])), FAMILIES[family], strict=False):
        matching, _ = timed_match(unrelated(family, n, degree).instance(options, seed), options.threads)
        related.append(bool(matching.related))
        highest = max(highest, matching.confidence.max())
    return {"pairs": len(related), "related": sum(related), "highest": highest}


def family_cells(family: str, result: Result) -> dict[str, str]:
    # In a power law the largest hubs pair up by their degrees alone, so it has no floor on confidence.
    floor = None if family == "power law" else MOST_CONFIDENCE
    return {
        "Pairs": str(result["pairs"]),
        "Called related": str(result["related"]),
        "Highest confidence": f"{result['highest']:.2f}",
        "Floor": at_most(result["highest"], floor),
    }


def family_note(results: dict[str, Result]) -> str:
    related, pairs = (sum(row[key] for row in results.values()) for key in ("related", "pairs"))
    return (
        f"In all, {related} of {pairs} are called related (floor: at most {at_most(related, MOST_RELATED)})."
    )


def measure_strangers(places: tuple[str, str], options: Options) -> Result:
    a, b = (read(options.data_path(f"{place}.tsv.gz")) for place in places)
    instance = Instance(a, b, np.full(a.n_vertices, -1)).shuffled(np.random.default_rng(options.first_seed))
    matching, _ = timed_match(instance, options.threads)
    return {"related": bool(matching.related), "sure": np.mean(matching.confidence > SURE)}


def stranger_cells(places: tuple[str, str], result: Result) -> dict[str, str]:
    return {
        "Verdict": "related" if result["related"] else "no match found",
        "Share sure": f"{result['sure']:.3f}",
        "Floor": at_most(result["sure"], MOST_SURE),
    }


TABLES = [
    Table(
        "unrelated",
        {family: family for family in FAMILIES},
        measure_family,
        family_cells,
        heading="Family",
        parallel=True,
        note=family_note,
    ),
    Table("strangers", STRANGERS, measure_strangers, stranger_cells, heading="Networks", parallel=True),
]
