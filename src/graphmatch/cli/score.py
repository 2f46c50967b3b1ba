"""`graphmatch score`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from graphmatch.cli.flags import Json, ReadFlags, grouped, text
from graphmatch.cli.job import read_both, read_features
from graphmatch.cli.terminal import emit
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.graph import Graph


@grouped
def score(
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A matching, as `match` writes it.")],
    truth: Annotated[str | None, Argument(metavar="[TRUTH]", help="The true pairs, for accuracy.")] = None,
    *,
    graphs: Annotated[
        tuple[str, str] | None,
        text("A B", "The two networks, for their overlap, objective and edit distance."),
    ] = None,
    features: Annotated[
        tuple[str, str] | None, text("FA FB", "Vertex labels for the edit distance, a file for each network.")
    ] = None,
    attribute: Annotated[
        list[str] | None, text("NAME", "A vertex attribute to use as a label instead.")
    ] = None,
    json: Json = False,
    reading: ReadFlags,
) -> None:
    """Score a matching against the truth or the networks."""
    from graphmatch import metrics
    from graphmatch.io.hints.pairs import as_indices, load
    from graphmatch.io.source import naming
    from graphmatch.io.writing.output import to_json
    from graphmatch.result import Matching
    from graphmatch.tasks import direction

    if truth is None and graphs is None:
        raise InputError("give the true pairs, or the networks with --graphs A B, or both")
    if (features or attribute) and graphs is None:
        raise InputError("--features and --attribute need the networks: give --graphs A B")
    files, tables = [pairs] if truth is None else [pairs, truth], []
    for file in files:
        with naming(file):
            tables.append(load(file, reading.options().encoding))
    sides = read_both(*graphs, reading) if graphs else []
    a, b = (side.graph for side in sides) if graphs else _bare_graphs(tables, files)
    labels = read_features(sides, features, attribute or (), reading.options().encoding)
    matching = Matching(a, b, as_indices(a, b, tables[0], role=pairs), features=labels)
    matching = direction.kept(matching, a, b)
    scores: dict[str, Any] = {"pairs": int((matching.indices >= 0).sum())}
    if truth is not None:
        expected = as_indices(a, b, tables[1], role=truth, strict=False)
        known = expected >= 0
        scores |= {"true_pairs": int(known.sum()), "right": int((matching.indices == expected)[known].sum())}
        scores["accuracy"] = metrics.accuracy(matching, expected)
    if graphs:
        scores["common_edges"] = matching.common_edges
        scores |= {"edge_correctness": metrics.edge_correctness(matching), "s3": metrics.s3(matching)}
        scores |= {
            "objective": metrics.objective(matching),
            "min_objective": metrics.objective(matching, "min"),
        }
        scores["edit_distance"] = metrics.edit_distance(matching)
    shown = {name: f"{value:.4f}" if isinstance(value, float) else value for name, value in scores.items()}
    emit([to_json(scores)] if json else (f"{name.replace('_', ' ')}: {x}\n" for name, x in shown.items()))


def _bare_graphs(tables: list[Any], files: list[str]) -> "list[Graph]":
    """Without the networks, the vertices are those that either file names."""
    import numpy as np

    from graphmatch.graph import Graph
    from graphmatch.io.cells import is_empty, listed
    from graphmatch.io.hints.pairs import Vertices, pair_columns
    from graphmatch.io.source import naming
    from graphmatch.io.tables import from_object

    sides: list[dict[Any, int]] = [{}, {}]
    for at, file in enumerate(files):
        with naming(file):
            table = from_object(tables[at])
            # The first row is judged by the labels of the other file and of the rows below it.
            below = (label for column in table.columns[:2] for label in listed(column[1:]))
            known = Vertices(sides[0] | sides[1] | dict.fromkeys(below, 0))
            table, ends = pair_columns(table, known, known, complete=False)
        for side, k in zip(sides, ends if table.n_rows else (), strict=False):
            side |= dict.fromkeys((str(x) for x in listed(table.columns[k]) if not is_empty(x)), 0)
    none = np.empty(0, np.int32)
    return [Graph.from_edges(list(side), none, none) for side in sides]
