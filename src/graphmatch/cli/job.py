"""One pair of files from reading to figures, for `match` and for each job of `batch`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphmatch.cli.flags import MethodFlags, ReadFlags, ScoreFlags
from graphmatch.cli.knowledge import PairFlags, per_graph
from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.graph import Graph
    from graphmatch.hints import Features
    from graphmatch.io.edges import Reading
    from graphmatch.result import Matching


@dataclass(frozen=True)
class Job:
    a: str
    b: str
    reading: ReadFlags
    method: MethodFlags
    seeds: str | None = None
    similarity: str | None = None
    features: tuple[str, str] | None = None
    attributes: tuple[str, ...] = ()
    scoring: ScoreFlags = ScoreFlags()
    within: tuple[str, str] | None = None
    pairs: PairFlags = PairFlags()

    @property
    def inputs(self) -> list[str]:
        """The files, without the parts that are picked from them."""
        from graphmatch.io.source import split_part

        paths = (self.a, self.b, self.seeds, self.similarity, *(self.features or ()))
        paths += (*(self.within or ()), *self.pairs.inputs)
        return [split_part(path)[0] for path in paths if path]

    def run(self) -> Matching:
        from graphmatch.io.hints.features import features_of
        from graphmatch.io.hints.similarity import Similarity, as_similarity
        from graphmatch.tasks.match import match

        arguments = self.method.arguments()
        if self.inputs.count("-") > 1:
            raise InputError("only one of the files can be standard input")
        first, second = read_both(self.a, self.b, self.reading, self.method.threads)
        a, b, encoding = first.graph, second.graph, self.reading.options().encoding
        arguments |= self.pairs.arguments(a, b, self.seeds, encoding)
        if self.within:
            groups = per_graph(self.within)
            arguments["within"] = features_of((a, b), groups, (first, second), encoding, "within")
        if self.similarity:
            scores = Similarity(self.similarity, self.scoring.score_column, self.scoring.low_is_good)
            arguments["similarity"] = as_similarity(a, b, scores, encoding)
        arguments["features"] = read_features((first, second), self.features, self.attributes, encoding)
        return match(first, second, **arguments)


def read_both(a: str, b: str, flags: ReadFlags, threads: int | None = None) -> list[Reading]:
    from graphmatch.io.reader import read
    from graphmatch.native.runtime import each, progress, using_threads

    progress("Reading")
    with using_threads(threads):
        return each(lambda side: read((a, b)[side], flags.options(side)), (0, 1))


def read_features(
    sides: Sequence[Reading], files: tuple[str, str] | None, attributes: Sequence[str], encoding: str | None
) -> tuple[Features, Features] | None:
    """What --features or --attribute gives, if either is there."""
    from graphmatch.io.hints.features import as_features, from_attributes

    if files and attributes:
        raise InputError("features come from --features or from --attribute, not from both")
    if not files and not attributes:
        return None
    a, b = (side.graph for side in sides)
    if files:
        return as_features(a, b, tuple(map(_as_path, files)), (a, b), encoding)
    return as_features(a, b, from_attributes((a, b), [attributes] * 2, sides), sides)


def graph_figures(graph: Graph) -> dict[str, Any]:
    return {
        "vertices": graph.n_vertices,
        "edges": graph.n_edges,
        "loops": graph.n_loops,
        "directed": graph.directed,
        "weighted": graph.weighted,
        "layers": len(graph.layers),
    }


def figures(matching: Matching) -> dict[str, Any]:
    """The summary as numbers. Those that need confidence are None without it."""
    assessed = matching.assessment is not None
    return {
        "method": matching.method,
        "matched": int((matching.indices >= 0).sum()),
        "common_edges": matching.common_edges,
        "related": bool(matching.related) if assessed else None,
        "expected_right": round(matching.expected_right, 2) if assessed else None,
        "overlap": round(float(matching.overlap), 2) if assessed else None,
        "noise": [round(float(share), 4) for share in matching.noise] if assessed else None,
        "a": graph_figures(matching.a),
        "b": graph_figures(matching.b),
        "notes": list(matching.notes),
    }


def _as_path(name: str) -> Any:
    """So that a file without a suffix is not taken for an attribute's name."""
    return name if name == "-" else Path(name)
