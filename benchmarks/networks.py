"""Directed, weighted, unequal and partly known networks, and what seeds add."""

from benchmarks.cases import Case, best_hits, er, real, regular
from benchmarks.contest import answered, best_of, contest, lead, run_cells
from benchmarks.options import Options
from benchmarks.peer_runner import score
from benchmarks.pictures import line, panels
from benchmarks.tables import Result, Table, marked
from benchmarks.targets import Target, accuracy_table

TARGETS = [
    Target(real("acm-dblp", features=True), 0.60, 0.85),
    Target(real("douban", features=True), 0.50, 0.70),
    Target(real("celegans-herm-lr"), 0.82, 0.90),
    Target(real("celegans-witvliet-7-8"), 0.93, 0.97),
    Target(real("celegans-witvliet-1-8"), 0.68, 0.80),
    Target(real("celegans-herm-male"), 0.66, 0.80),
    Target(real("larva-subset-lr"), 0.83, 0.90),
    Target(real("wikipedia-en-fr"), 0.58, 0.70),
    Target(real("foursquare-twitter").seeded(320), 0.40, 0.48, pairs=2),
    Target(real("foursquare-twitter").seeded(100), 0.25, pairs=2),
    Target(real("foursquare-twitter").seeded(30), goal=0.25, pairs=2),
    Target(real("phone-email").seeded(200), 0.27, 0.40),
    Target(best_hits("mouse-rat"), 0.8, pairs=1),
]
RANDOM = [
    Target(regular(500, 10, 0.10), 0.99, pairs=5, mean=True),
    Target(regular(500, 10, 0.15), goal=0.99, pairs=5, mean=True),
    Target(er(1200, 9, 0.6).seeded(40, cut=100), 0.90, pairs=5, mean=True),
    Target(er(1200, 9, 0.6).seeded(5, cut=100), goal=0.90, pairs=5, mean=True),
    Target(er(2000, 16, 0.95, keep=0.75), 0.97, pairs=5, mean=True, unpartnered_floor=0.9),
    Target(er(2000, 16, 0.95, keep=0.6), goal=0.97, pairs=5, mean=True),
]
SEEDED = [
    real(name).seeded(seeds)
    for name, counts in [
        ("wikipedia-en-fr", (5, 20, 100, 400)),
        ("celegans-herm-male", (5, 20, 50, 100, 200)),
    ]
    for seeds in counts
]


def measure_seeded(case: Case, options: Options) -> Result:
    return contest(case.instance(options, options.first_seed), options)


def seeded_cells(case: Case, result: Result) -> dict[str, str]:
    ahead = marked(f"{lead(result):+.3f}", lead(result) > 0) if answered(result) else ""
    return run_cells(result) | {"Lead": ahead}


def draw_seeded(results: dict[str, Result]):
    measured = [case for case in SEEDED if case.name in results]
    sources = list(dict.fromkeys(case.source for case in measured))
    figure, axes = panels(len(sources))
    for panel, source in zip(axes, sources, strict=True):
        rows = {case.seeds: results[case.name] for case in measured if case.source == source}
        line(panel, "graphmatch", [(seeds, score(row["ours"])) for seeds, row in rows.items()])
        for tool in ("GOAT", "SGM"):
            runs = {seeds: best_of(row, tool) for seeds, row in rows.items()}
            line(
                panel,
                tool,
                [(x, score(run)) for x, run in runs.items() if run and run["accuracy"] is not None],
            )
        panel.set(title=source.removeprefix("pairs/"), xlabel="seeds", xscale="log", ylim=(0, 1))
        panel.set_xticks(list(rows), labels=list(map(str, rows)))
        panel.minorticks_off()
    axes[0].set_ylabel("accuracy on the other vertices")
    axes[-1].legend(frameon=False)
    return figure


TABLES = [
    accuracy_table("networks", TARGETS),
    accuracy_table("partial", RANDOM),
    Table(
        "seeds",
        {case.name: case for case in SEEDED},
        measure_seeded,
        seeded_cells,
        parallel=True,
        draw=draw_seeded,
    ),
]
