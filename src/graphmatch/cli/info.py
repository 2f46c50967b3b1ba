"""`graphmatch info`."""

from typing import Annotated

from typer import Argument

from graphmatch.cli.flags import Json, ReadFlags, grouped
from graphmatch.cli.job import graph_figures
from graphmatch.cli.terminal import emit

SHOWN = 5


@grouped
def info(
    file: Annotated[
        str, Argument(metavar="FILE", help="An edge list, matrix or graph file; - is standard input.")
    ],
    *,
    json: Json = False,
    reading: ReadFlags,
) -> None:
    """Show how a file is understood."""
    import numpy as np

    from graphmatch.io.reader import read
    from graphmatch.io.writing.output import to_json

    found = read(file, reading.options())
    graph = found.graph
    how = {name: text for name, text in found.how.items() if text}
    labels = list(graph.labels[:SHOWN])
    alone = int(np.count_nonzero(np.diff(graph.skeleton.indptr) == 0))
    if json:
        extra = {"isolated": alone, "first_labels": labels, "read_as": how, "notes": found.cautions}
        emit([to_json(graph_figures(graph) | extra)])
        return
    weights = np.concatenate([layer.data for layer in graph.layers])
    if graph.weighted:
        how["weights"] = f"{how.get('weights', 'entries')}, from {weights.min():g} to {weights.max():g}"
    if graph.listed is not None:
        how["direction"] = (
            "not declared; match decides from both graphs, unless --directed or --undirected is given"
        )
    if len(graph.layers) > 1:
        how["layers"] = ", ".join(graph.layer_names)
    if attributes := sorted({str(name) for own in found.attributes for name in own}):
        how["vertex attributes"] = ", ".join(attributes)
    how |= {"first labels": ", ".join(map(repr, labels)), "vertices without neighbours": f"{alone:,}"}
    lines = [graph.describe(), *(f"{name}: {text}" for name, text in how.items()), *found.cautions]
    emit(line + "\n" for line in lines)
