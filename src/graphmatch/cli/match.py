"""`graphmatch match`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument

from graphmatch.cli.delivery import OutputFlags, deliver
from graphmatch.cli.flags import MethodFlags, Quiet, ReadFlags, ScoreFlags, grouped, text
from graphmatch.cli.job import Job
from graphmatch.cli.knowledge import AskFlags, PairFlags
from graphmatch.errors import InputError


@grouped
def match(
    a: Annotated[str, Argument(metavar="A", help="An edge list, matrix or graph file; - is standard input.")],
    b: Annotated[str, Argument(metavar="B", help="The other network.")],
    *,
    outputs: OutputFlags,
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
    within: Annotated[
        tuple[str, str] | None,
        text(
            "FILE FILE", "Groups in A and in B, or the attribute that holds them. Pairs stay inside a group."
        ),
    ] = None,
    pairs: PairFlags,
    asking: AskFlags,
    method: MethodFlags,
    reading: ReadFlags,
    quiet: Quiet = False,
) -> None:
    """Match the vertices of two networks."""
    if similarity is None and scoring != ScoreFlags():
        raise InputError("--score-column and --low-is-good need --similarity")
    if asking != AskFlags():
        if method.confidence is False:
            raise InputError("--questions and --alternatives cannot go with --no-confidence")
        method = replace(method, confidence=True)
    job = Job(
        a, b, reading, method, seeds, similarity, features, tuple(attribute or ()), scoring, within, pairs
    )
    deliver(job.run, job.inputs, outputs, asking, method.min_confidence, quiet)
