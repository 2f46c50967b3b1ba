"""The flags for what the user knows, and for asking the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphmatch.cli.flags import text

if TYPE_CHECKING:
    from graphmatch.graph import Graph
    from graphmatch.result import Matching

# Partners that are named with each question.
OFFERED = 3


@dataclass(frozen=True)
class PairFlags:
    forbidden: Annotated[
        str | None, text("FILE", "Pairs that are wrong. With one cell empty, the other has no counterpart.")
    ] = None
    candidates: Annotated[
        str | None, text("FILE", "The only pairs that may be made, such as BLAST hits.")
    ] = None
    review: Annotated[
        list[str] | None,
        text(
            "FILE", "A pairs file whose column `answer` says yes, no, none or the partner. Repeat for more."
        ),
    ] = None

    @property
    def inputs(self) -> list[str]:
        return [path for path in (self.forbidden, self.candidates, *(self.review or ())) if path]

    def arguments(self, a: "Graph", b: "Graph", seeds: str | None, encoding: str | None) -> dict[str, Any]:
        """`seeds`, `forbidden` and `candidates` for `graphmatch.match`."""
        from graphmatch.io.hints.constraints import as_pairs
        from graphmatch.io.hints.pairs import as_seeds
        from graphmatch.io.hints.review import read_review
        from graphmatch.io.writing.export import labels_at

        def listed(path: str, strict: bool) -> list[Any]:
            rows, columns = as_pairs(a, b, path, "", strict, encoding)
            return list(zip(labels_at(a.labels, rows), labels_at(b.labels, columns), strict=True))

        given = as_seeds(a, b, seeds, encoding).tolist() if seeds else []
        known: list[Any] = [(a.labels[i], b.labels[k]) for i, k in enumerate(given) if k >= 0]
        wrong = listed(self.forbidden, True) if self.forbidden else []
        for path in self.review or ():
            confirmed, refused = read_review(a, b, path, encoding)
            known, wrong = known + confirmed, wrong + refused
        return {
            "seeds": list(dict.fromkeys(known)) or None,
            "forbidden": wrong or None,
            "candidates": listed(self.candidates, False) if self.candidates else None,
        }


@dataclass(frozen=True)
class AskFlags:
    questions: Annotated[
        int,
        Option(
            min=0,
            metavar="K",
            show_default=False,
            help="Name the K vertices whose true partner would settle most.",
        ),
    ] = 0
    alternatives: Annotated[
        int,
        Option(
            min=0, metavar="K", show_default=False, help="Write each vertex's K likeliest other partners."
        ),
    ] = 0

    def asked(self, matching: "Matching") -> list[dict[str, Any]]:
        """Each question's vertex, and its likeliest partners."""
        return [
            {
                "a": label,
                "alternatives": [
                    {"b": b, "confidence": round(p, 4)} for b, p in matching.alternatives(label, OFFERED)
                ],
            }
            for label in (matching.questions(self.questions) if self.questions else ())
        ]

    def in_words(self, asked: list[dict[str, Any]]) -> list[str]:
        if not asked:
            return ["No vertex is in doubt, so there is nothing to ask."] * bool(self.questions)
        lines = [
            "Which is the true partner? Fill in the column `answer`, and pass the file back with --review."
        ]
        for number, question in enumerate(asked, 1):
            offered = ", ".join(f"{own['b']} ({own['confidence']:.2f})" for own in question["alternatives"])
            lines.append(f"{number}. {question['a']}: {offered or 'no likely partner'}")
        return lines


def per_graph(names: Sequence[str]) -> list[Any]:
    """For each graph a file or, if none of the names is like one, the name of a vertex attribute."""
    if any(Path(name).exists() or Path(name).suffix or name == "-" for name in names):
        return [name if name == "-" else Path(name) for name in names]
    return [[name] for name in names]
