"""`graphmatch match`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from graphmatch.cli.flags import MethodFlags, Quiet, ReadFlags, ScoreFlags, grouped, switch, text
from graphmatch.cli.job import Job, figures
from graphmatch.cli.terminal import announcing_compilation, emit, progress_bar, say
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.result import Matching


@grouped
def match(
    a: Annotated[str, Argument(metavar="A", help="An edge list, matrix or graph file; - is standard input.")],
    b: Annotated[str, Argument(metavar="B", help="The other network.")],
    *,
    output: Annotated[
        str | None,
        text("FILE", "The pairs, as .csv, .tsv, .json or .parquet (default: print CSV).", "-o", "--output"),
    ] = None,
    json: Annotated[bool, switch("--json", "Print the summary and, without -o, the pairs as JSON.")] = False,
    report: Annotated[str | None, text("FILE", "A page that shows the result (.html).")] = None,
    differences: Annotated[
        str | None, text("FILE", "A table of the edges that are in only one graph.")
    ] = None,
    merged: Annotated[
        str | None, text("FILE", "Both graphs as one, for Gephi or Cytoscape (.graphml).")
    ] = None,
    seeds: Annotated[str | None, text("FILE", "Pairs that are certain: a label in A, a label in B.")] = None,
    similarity: Annotated[
        str | None, text("FILE", "Scores, as a matrix, rows of a, b, score, or BLAST's table.")
    ] = None,
    scoring: ScoreFlags,
    features: Annotated[tuple[str, str] | None, text("FILE FILE", "Vertex features of A and of B.")] = None,
    attribute: Annotated[
        list[str] | None,
        text("NAME", "A vertex attribute of both graph files, as a feature. Repeat for more."),
    ] = None,
    method: MethodFlags,
    reading: ReadFlags,
    quiet: Quiet = False,
) -> None:
    """Match the vertices of two networks."""
    started = time.perf_counter()
    from graphmatch.io import output as out
    from graphmatch.io.export import pair_table
    from graphmatch.native.runtime import progress

    job = Job(a, b, reading, method, seeds, similarity, features, tuple(attribute or ()), scoring)
    if similarity is None and scoring != ScoreFlags():
        raise InputError("--score-column and --low-is-good need --similarity")
    output = None if output == "-" else output
    tables = out.TABLE_SUFFIXES
    wanted = [(output, tables), (differences, tables), (merged, (".graphml", ".xml")), (report, None)]
    paths = [Path(path).resolve() for path, _ in wanted if path is not None]
    if len(set(paths)) < len(paths):
        raise InputError("two outputs have the same path")
    for path, suffixes in wanted:
        if path is not None:
            out.check_output(path, job.inputs, suffixes)
    with progress_bar(), announcing_compilation():
        matching = job.run()
        progress("Writing")
        pairs = pair_table(matching, method.min_confidence)
        if output:
            out.write_table(pairs, output)
        if report or differences or merged:
            _export(matching, report, differences, merged)
    if json:
        emit([out.to_json(figures(matching) | ({} if output else {"pairs": out.records(pairs)}))])
    elif not output:
        emit(out.delimited(pairs))
    if not quiet:
        say(matching.summary())
        sure = (
            ""
            if method.min_confidence is None
            else f" with a confidence of {method.min_confidence:g} or more"
        )
        where = f" to {output}" if output else ""
        say(f"Wrote {len(pairs['a']):,} rows{sure}{where} after {time.perf_counter() - started:.1f} s.")


def _export(matching: "Matching", report: str | None, differences: str | None, merged: str | None) -> None:
    from graphmatch.io.output import write_table
    from graphmatch.report import write_report
    from graphmatch.report.overlay import Overlay

    if report:
        write_report(matching, report)
    overlay = Overlay(matching)
    if differences:
        write_table(overlay.differences(), differences)
    if merged:
        _write_merged(overlay, merged)


def _write_merged(overlay: Any, path: str) -> None:
    """Each pair is one vertex, and each edge says whether it is conserved, lost or gained."""
    import numpy as np

    from graphmatch.io.export import CONFIDENCE_DIGITS, labels_at, write_graphml
    from graphmatch.io.matrices import from_matrices
    from graphmatch.report.overlay import STATES

    sources, targets, states = overlay.edges()
    vertices, edges = {}, {"state": np.array([None, *(STATES[k] for k in sorted(STATES))])[states]}
    for name, graph, place in (
        ("a", overlay.matching.a, overlay.in_a),
        ("b", overlay.matching.b, overlay.in_b),
    ):
        vertices[name] = labels_at(graph.labels, place)
        inside = (place[sources] >= 0) & (place[targets] >= 0)
        if graph.weighted and inside.any():
            total = from_matrices([sum(graph.layers)], directed=overlay.directed).layers[0]
            weights = np.zeros(len(states))
            weights[inside] = total[place[sources[inside]], place[targets[inside]]]
            edges[f"weight_{name}"] = np.where(weights == 0, np.nan, weights)
    sides = zip(vertices["a"], vertices["b"], strict=True)
    both = (f"{x} (a)" if y is None else f"{y} (b)" if x is None else f"{x} = {y}" for x, y in sides)
    vertices["label"] = np.fromiter(both, object)
    if overlay.matching.a.sides is not None and overlay.matching.b.sides is not None:
        second = np.where(
            overlay.in_a >= 0, overlay.matching.a.sides[overlay.in_a], overlay.matching.b.sides[overlay.in_b]
        )
        vertices["side"] = np.where(second, "second", "first")
    if overlay.confidence is not None:
        vertices["confidence"] = overlay.confidence.round(CONFIDENCE_DIGITS)
    write_graphml(vertices, (sources, targets), edges, overlay.directed, path)
