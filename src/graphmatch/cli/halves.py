"""`graphmatch halves`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from graphmatch.cli.delivery import OutputFlags, deliver
from graphmatch.cli.flags import EngineFlags, Quiet, ReadFlags, grouped, text
from graphmatch.cli.knowledge import AskFlags, PairFlags, per_graph
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.result import Matching


@grouped
def halves(
    graph: Annotated[str, Argument(metavar="GRAPH", help="One network, with the edges that cross.")],
    sides: Annotated[
        str | None, Argument(metavar="SIDES", help="A table of label and side, or a vertex attribute.")
    ] = None,
    *,
    sides_flag: Annotated[str | None, text("SIDES", "The same, as a flag.", "--sides")] = None,
    outputs: OutputFlags,
    seeds: Annotated[str | None, text("FILE", "Pairs that are certain.")] = None,
    features: Annotated[str | None, text("FILE", "Vertex features, or the attribute that holds one.")] = None,
    within: Annotated[str | None, text("FILE", "Groups that pairs stay inside, or their attribute.")] = None,
    pairs: PairFlags,
    asking: AskFlags,
    engine: EngineFlags,
    reading: ReadFlags,
    quiet: Quiet = False,
) -> None:
    """Pair the left and right vertices of one network."""
    from graphmatch.io.source import split_part

    if (sides is None) == (sides_flag is None):
        raise InputError("give the sides once: a table of label and side, or the name of a vertex attribute")
    column = str(sides or sides_flag)

    def run() -> "Matching":
        from graphmatch.io.hints.features import features_of, one_column
        from graphmatch.io.reader import read
        from graphmatch.tasks.halves import match_halves

        arguments, options = engine.arguments(), reading.options()
        found = read(graph, options)
        whole = found.graph
        arguments |= pairs.arguments(whole, whole, seeds, options.encoding)
        for role, name in (("features", features), ("within", within)):
            if name:
                both = features_of([whole] * 2, per_graph([name] * 2), [found] * 2, options.encoding, role)
                arguments[role] = both[0]
        return match_halves(found, one_column(whole, column, found, "sides", options.encoding), **arguments)

    inputs = [split_part(path)[0] for path in (graph, column, seeds, features, within, *pairs.inputs) if path]
    deliver(run, inputs, outputs, asking, engine.min_confidence, quiet)
