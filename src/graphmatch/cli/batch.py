"""`graphmatch batch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from graphmatch.cli.flags import MethodFlags, Quiet, ReadFlags, ScoreFlags, grouped, text
from graphmatch.cli.terminal import progress_bar, say
from graphmatch.errors import InputError


@grouped
def batch(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILES]...", help="Networks to match to the reference.")
    ] = None,
    *,
    reference: Annotated[str | None, text("FILE", "The network that is b in every pair.")] = None,
    pairs: Annotated[
        str | None,
        text(
            "FILE",
            "Instead, a table of files: a, b and perhaps name, seeds, similarity, features_a, features_b.",
        ),
    ] = None,
    output: Annotated[Path, text("FOLDER", "Where the pairs and summary.csv are written.", "-o", "--output")],
    suffix: Annotated[str, Option(metavar="NAME", help="csv, tsv, json or parquet.")] = "csv",
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes (default: one a core).")
    ] = None,
    dask: Annotated[str | None, text("ADDRESS", "The scheduler of a Dask cluster to use instead.")] = None,
    attribute: Annotated[list[str] | None, text("NAME", "A vertex attribute to use as a feature.")] = None,
    scoring: ScoreFlags,
    method: MethodFlags,
    reading: ReadFlags,
    quiet: Quiet = False,
) -> None:
    """Match many pairs. A rerun skips those that are done."""
    from graphmatch.cli.cohort import Cohort, against_reference, listed_jobs
    from graphmatch.cli.job import Job
    from graphmatch.io.writing.output import make_folder

    if bool(files) != (reference is not None) or bool(files) == (pairs is not None):
        raise InputError("give networks and --reference FILE, or else --pairs FILE")
    method.arguments()
    shared = Job("", "", reading, method, attributes=tuple(attribute or ()), scoring=scoring)
    jobs = listed_jobs(pairs, shared) if pairs else against_reference(files or [], str(reference), shared)
    with make_folder(output), progress_bar():
        cohort = Cohort(jobs, output, suffix.lstrip("."), [pairs] if pairs else [])
        skipped = len(jobs) - len(cohort.waiting)
        failed = cohort.run(workers, dask)
    for name, error in failed.items():
        say(f"{name}: {error}")
    if not quiet:
        done = len(jobs) - skipped - len(failed)
        say(f"{done:,} matched, {skipped:,} already done, {len(failed):,} failed. See {cohort.summary}.")
    if failed:
        raise Exit(1)
