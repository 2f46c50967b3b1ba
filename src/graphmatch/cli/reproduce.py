"""`graphmatch reproduce`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphmatch.cli.flags import Rng
from graphmatch.cli.terminal import announcing_compilation, emit, progress_bar, say
from graphmatch.errors import InputError
from graphmatch.experiments.figures import CURVES, figures

REPEATS = 10  # as in the paper
QUICK_REPEATS = 3


def reproduce(
    numbers: Annotated[
        list[int] | None, Argument(metavar="[FIGURE]...", help="Default: 2 to 5, and 6 with --slashdot.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", help="Folder for pictures and tables.")] = Path(
        "figures"
    ),
    quick: Annotated[bool, Option("--quick", help="Small graphs and few runs: a minute or less.")] = False,
    slashdot: Annotated[Path | None, Option(help="SNAP's Slashdot edge list, for Figure 6.")] = None,
    curves: Annotated[str | None, Option(help=f"Which to run, with commas: {', '.join(CURVES)}.")] = None,
    repeats: Annotated[int | None, Option(min=1, help="Pairs at each point. QP gets at most 3.")] = None,
    again: Annotated[bool, Option("--again", help="Repeat the stored runs of these curves.")] = False,
    rng: Rng = 0,
    workers: Annotated[int | None, Option(min=1, help="Processes. Default: one for each core.")] = None,
    dask: Annotated[str | None, Option(help="The address of a Dask scheduler to use instead.")] = None,
) -> None:
    """Redraw Figures 2 to 6 of the degree-profile paper. Run it again to resume."""
    from graphmatch.experiments.reproduction import Reproduction
    from graphmatch.native.runtime import progress

    known, chosen = figures(quick), _curves(curves)
    wanted = numbers or [number for number, figure in known.items() if slashdot or figure.model != "slashdot"]
    if unknown := set(wanted) - set(known):
        raise InputError(f"the figures are {min(known)} to {max(known)}, not {min(unknown)}")
    runs = [Reproduction(known[number], output, slashdot, rng) for number in dict.fromkeys(wanted)]
    if not numbers and not slashdot:
        say("Figure 6 is left out: it needs --slashdot FILE.")
    for run in runs:
        name = f"Figure {run.figure.number}"
        trials = run.missing(repeats or (QUICK_REPEATS if quick else REPEATS), chosen, again)
        say(f"{name}: {len(trials):,} runs to do.")
        with progress_bar(), announcing_compilation():
            for done, _ in enumerate(run.run(trials, workers, dask), 1):
                progress(f"{name}: {done:,} of {len(trials):,} runs", done / len(trials))
        emit(f"{path}\n" for path in run.write())


def _curves(text: str | None) -> list[str]:
    spelled = {curve.lower(): curve for curve in CURVES}
    names = list(spelled) if text is None else [name.strip() for name in text.lower().split(",")]
    if unknown := [name for name in names if name not in spelled]:
        raise InputError(f"curves must be among {', '.join(CURVES)}, not {unknown[0]!r}")
    return [spelled[name] for name in names]
