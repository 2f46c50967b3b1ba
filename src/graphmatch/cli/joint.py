"""`graphmatch joint`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from graphmatch.cli.delivery import check_outputs
from graphmatch.cli.flags import EngineFlags, Quiet, ReadFlags, grouped, switch, text
from graphmatch.cli.job import graph_figures
from graphmatch.cli.knowledge import per_graph
from graphmatch.cli.terminal import announcing_compilation, emit, progress_bar, say
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.tasks.joint_result import JointMatching

_EACH = "Give a file for each network, in their order, or the name of a vertex attribute once."


@grouped
def joint(
    files: Annotated[list[str], Argument(metavar="FILES...", help="Two networks or more.")],
    *,
    output: Annotated[
        str | None, text("FILE", "A row for each vertex, a column for each network.", "-o", "--output")
    ] = None,
    json: Annotated[bool, switch("--json", "Print the summary and, without -o, the rows as JSON.")] = False,
    consensus: Annotated[
        str | None, text("FILE", "The edges between rows, with the share of the networks that have each.")
    ] = None,
    seeds: Annotated[
        str | None, text("FILE", "Rows that are certain, with a column for each network.")
    ] = None,
    features: Annotated[list[str] | None, text("FILE", f"Vertex features. {_EACH}")] = None,
    within: Annotated[list[str] | None, text("FILE", f"Groups that rows stay inside. {_EACH}")] = None,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes.")] = 1,
    dask: Annotated[str | None, text("ADDRESS", "The scheduler of a Dask cluster to use instead.")] = None,
    engine: EngineFlags,
    reading: ReadFlags,
    quiet: Quiet = False,
) -> None:
    """Give the vertices of several networks one naming."""
    from graphmatch.io.hints.features import features_of
    from graphmatch.io.hints.pairs import load
    from graphmatch.io.reader import read
    from graphmatch.io.source import naming, split_part
    from graphmatch.io.writing import output as out
    from graphmatch.io.writing.export import write_graph
    from graphmatch.tasks.joint import match_jointly

    arguments, options, output = engine.arguments(), reading.options(), None if output == "-" else output
    if options != reading.options(1):
        raise InputError("give each reading flag once: it applies to all the networks")
    inputs = [split_part(path)[0] for path in (*files, seeds, *(features or ()), *(within or ())) if path]
    check_outputs([(output, out.TABLE_SUFFIXES), (consensus, out.TABLE_SUFFIXES)], inputs)
    with progress_bar(), announcing_compilation():
        readings = [read(path, options) for path in files]
        graphs, titles = [own.graph for own in readings], _titles(files)
        for role, names in (("features", features), ("within", within)):
            if names:
                given = per_graph(names * len(files) if len(names) == 1 else names)
                arguments[role] = features_of(graphs, given, readings, options.encoding, role)
        with naming(seeds):
            arguments["seeds"] = _by_title(load(seeds, options.encoding), titles)
        found = match_jointly(readings, workers=workers, dask=dask, **arguments)
        table = _table(found, titles, engine.min_confidence or 0)
        if output:
            out.write_table(table, output)
        if consensus:
            write_graph(found.consensus, consensus)
    if json:
        each = zip(titles, found.graphs, found.related, found.doubted, strict=True)
        summary = [{"name": x, **graph_figures(g), "related": r, "doubted": d} for x, g, r, d in each]
        figures = {"graphs": summary, "notes": list(found.notes)}
        emit([out.to_json(figures | ({} if output else {"rows": out.records(table)}))])
    elif not output:
        emit(out.delimited(table))
    if not quiet:
        say(found.summary(titles))


def _by_title(seeds: Any, titles: list[str]) -> Any:
    """A header that names every network says which column is whose."""
    from graphmatch.io.tables.table import Table

    if isinstance(seeds, Table):
        named = seeds.with_header() if seeds.may_have_header else seeds
        if named.header and set(titles) <= set(named.header) and not all(map(str.isdecimal, titles)):
            return named.only([named.header.index(title) for title in titles])
    return seeds


def _titles(files: list[str]) -> list[str]:
    """The shortest names that tell the columns apart."""
    short = [Path(path).name.partition(".")[0] for path in files]
    for titles in (short, files):
        if len({*titles, "", "row", "confidence"}) == len(files) + 3:
            return titles
    return [f"{name} ({k + 1})" for k, name in enumerate(short)]


def _table(found: "JointMatching", titles: list[str], least: float) -> dict[str, Any]:
    import numpy as np

    from graphmatch.io.writing.export import CONFIDENCE_DIGITS

    *labels, confidence = found.columns().values()
    columns = dict(zip(titles, labels, strict=True))
    columns |= {"confidence": confidence.round(CONFIDENCE_DIGITS), "row": np.arange(found.n_rows)}
    return {name: column[confidence >= least] for name, column in columns.items()}
