"""A matching's files and summary, for `match` and `halves`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from graphmatch.cli.flags import switch, text
from graphmatch.cli.job import figures
from graphmatch.cli.knowledge import AskFlags
from graphmatch.cli.terminal import announcing_compilation, emit, progress_bar, say
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.result import Matching


@dataclass(frozen=True)
class OutputFlags:
    output: Annotated[
        str | None,
        text("FILE", "The pairs, as .csv, .tsv, .json or .parquet (default: print CSV).", "-o", "--output"),
    ] = None
    json: Annotated[bool, switch("--json", "Print the summary and, without -o, the pairs as JSON.")] = False
    report: Annotated[str | None, text("FILE", "A page that shows the result (.html).")] = None
    differences: Annotated[
        str | None,
        text("FILE", "A table of the edges that are in only one graph, or whose weight or type changed."),
    ] = None
    merged: Annotated[str | None, text("FILE", "Both graphs as one, for Gephi or Cytoscape (.graphml).")] = (
        None
    )


def check_outputs(wanted: Sequence[tuple[str | None, Sequence[str] | None]], inputs: list[str]) -> None:
    """`wanted` has each output's path, if it was asked for, and the suffixes that it may have."""
    from graphmatch.io.writing.output import check_output

    paths = [Path(path).resolve() for path, _ in wanted if path is not None]
    if len(set(paths)) < len(paths):
        raise InputError("two outputs have the same path")
    for path, suffixes in wanted:
        if path is not None:
            check_output(path, inputs, suffixes)


def deliver(
    run: Callable[[], "Matching"],
    inputs: list[str],
    flags: OutputFlags,
    asking: AskFlags,
    min_confidence: float | None,
    quiet: bool,
) -> None:
    started = time.perf_counter()
    from graphmatch.io.writing import output as out
    from graphmatch.io.writing.export import pair_table
    from graphmatch.native.runtime import progress

    output = None if flags.output == "-" else flags.output
    tables, pictures = out.TABLE_SUFFIXES, [(flags.merged, (".graphml", ".xml")), (flags.report, None)]
    check_outputs([(output, tables), (flags.differences, tables), *pictures], inputs)
    with progress_bar(), announcing_compilation():
        matching = run()
        progress("Writing")
        asked = asking.asked(matching)
        questions = [question["a"] for question in asked] if asking.questions else None
        pairs = pair_table(matching, min_confidence, asking.alternatives, questions)
        if output:
            out.write_table(pairs, output)
        if flags.report or flags.differences or flags.merged:
            _export(matching, flags.report, flags.differences, flags.merged)
    if flags.json:
        found = figures(matching) | ({"questions": asked} if asking.questions else {})
        emit([out.to_json(found | ({} if output else {"pairs": out.records(pairs)}))])
    elif not output:
        emit(out.delimited(pairs))
    if not quiet:
        say("\n".join([matching.summary(), *asking.in_words(asked)]))
        sure = "" if min_confidence is None else f" with a confidence of {min_confidence:g} or more"
        where = f" to {output}" if output else ""
        say(f"Wrote {len(pairs['a']):,} rows{sure}{where} after {time.perf_counter() - started:.1f} s.")


def _export(matching: "Matching", report: str | None, differences: str | None, merged: str | None) -> None:
    from graphmatch.io.writing.output import write_table
    from graphmatch.report import write_report
    from graphmatch.report.changes import edge_changes
    from graphmatch.report.overlay import Overlay

    if report:
        write_report(matching, report)
    overlay = Overlay(matching)
    if differences:
        write_table(edge_changes(overlay), differences)
    if merged:
        _write_merged(overlay, merged)


def _write_merged(overlay: Any, path: str) -> None:
    """Each pair is one vertex, and each edge says whether it is conserved, lost or gained."""
    import numpy as np

    from graphmatch.io.matrices import from_matrices
    from graphmatch.io.writing.export import CONFIDENCE_DIGITS, labels_at, write_graphml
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
