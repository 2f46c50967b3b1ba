"""graphmatch beside the peers, on one pair a case and one thread."""

from benchmarks.cases import Case, er, real, sampled, wigner
from benchmarks.contest import contest, run_cells, verdict_cells
from benchmarks.options import Options
from benchmarks.tables import Result, Table

# GOAT solves this one, given several times the usual limit.
SLOW, SLOW_LIMITS = er(5000, 10, 0.95), 5
CASES = [
    SLOW,
    er(10_000, 10, 0.95),
    *(er(1000, 7, s) for s in (0.9, 0.85, 0.8)),
    er(1000, 38, 0.8),
    wigner(1000, 0.5),
    wigner(1000, 0.6),
    sampled("slashdot0902-750", 0.7),
    sampled("arenas-email", 0.7),
    sampled("ca-netscience", 0.9),
    sampled("inf-euroroad", 0.9),
    *map(real, ("yeast-5", "yeast-25", "voles-80", "highschool-80")),
    *map(real, ("celegans-herm-lr", "celegans-herm-male", "larva-subset-lr")),
]


def measure(case: Case, options: Options) -> Result:
    limit = options.limit * (SLOW_LIMITS if case.name == SLOW.name else 1)
    return contest(case.instance(options, options.first_seed), options, limit)


def cells(case: Case, result: Result) -> dict[str, str]:
    return run_cells(result) | verdict_cells(result)


TABLES = [Table("peers", {case.name: case for case in CASES}, measure, cells, parallel=True)]
