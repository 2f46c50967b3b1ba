"""A pairs file that the user has marked."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import cells, names, tables
from graphmatch.io.hints.pairs import Vertices, load, located
from graphmatch.io.source import naming

ANSWER = "answer"
_COLUMNS = (ANSWER, "review", "mark", "verdict", "correct", "checked")
_YES, _NO, _NONE = ("yes", "y", "true", "ok"), ("no", "n", "false", "wrong"), ("none",)

Pairs = list[tuple[Hashable | None, Hashable | None]]


def read_review(a: Graph, b: Graph, source: Any, encoding: str | None = None) -> tuple[Pairs, Pairs]:
    """The seeds and the forbidden pairs that the marks amount to.

    A mark is yes, no, none (it has no counterpart) or the label of the true partner.
    """
    seeds: Pairs = []
    forbidden: Pairs = []
    with naming(source, "review"):
        table = tables.from_object(load(source, encoding))
        table, _, (rows, columns) = located(
            a, b, table.with_header() if table.may_have_header else table, True
        )
        column = names.first_named(table.header or [], _COLUMNS)
        if column is None:
            raise InputError(
                f"add a column named {ANSWER}, and mark rows with yes, no, none or the true partner"
            )
        partners = Vertices.of(b)
        for row, (i, k, mark) in enumerate(zip(rows, columns, table.listed(column), strict=True)):
            word = "" if cells.is_empty(mark) else str(mark).strip().lower()
            other, shown = partners.find(mark), b.labels[k] if k >= 0 else None
            if not word or (other < 0 and word in cells.MISSING and word not in _NONE):
                continue
            if i < 0:
                raise InputError(f"{table.where(row)}: it is marked, but names no vertex of a")
            if other >= 0 and word in ("yes", "no", *_NONE):
                other = -1  # a partner of such a name is written in column b, and marked yes
            if other >= 0 or word in _YES:
                partner = b.labels[other] if other >= 0 else shown
                (forbidden if partner is None else seeds).append((a.labels[i], partner))
            elif word in _NO:
                forbidden += [] if shown is None else [(a.labels[i], shown)]
            elif word in _NONE:
                forbidden.append((a.labels[i], None))
            else:
                raise InputError(f"{table.where(row)}: {mark!r} is not yes, no, none or a vertex of b")
    return seeds, forbidden
