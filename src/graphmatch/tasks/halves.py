"""The two halves of one graph, such as the hemispheres of a brain, matched to each other."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs, entry_rows
from graphmatch.assignment import greedy_pairs
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.io import as_hints, understand
from graphmatch.io.edges import Reading
from graphmatch.io.hints.constraints import as_pairs, constrained
from graphmatch.io.hints.features import one_column
from graphmatch.models import Rng
from graphmatch.result import Matching
from graphmatch.tasks.match import engine_settings, match_read

FIRST, SECOND, NEITHER = 0, 1, 2


def match_halves(
    graph: Any,
    sides: Any,
    *,
    seeds: Any = None,
    features: Any = None,
    within: Any = None,
    forbidden: Any = None,
    candidates: Any = None,
    method: Any = "auto",
    rng: Rng = 0,
    threads: int | None = None,
) -> Matching:
    """Pair the vertices of one side of a graph with those of the other.

    The graph is matched to itself with the sides exchanged, so an edge that crosses from i to j is evidence
    too: it should be there again from i's partner to j's.

    sides: each vertex's side, as a dict, table, file, array or the name of a vertex attribute. The result's
        a is the side whose value sorts first. Vertices on neither side are in a and b, as their own partners.
    features, within: as in `match`, but one for the whole graph.
    seeds, forbidden, candidates: as in `match`, with a pair's labels in either order.

    >>> edges = [("aL", "bL"), ("aR", "bR"), ("aL", "cR"), ("aR", "cL"), ("cL", "m"), ("cR", "m")]
    >>> match_halves(edges, {v: v[1:] for edge in edges for v in edge}).mapping["aL"]
    'aR'
    """
    settings, reading = engine_settings(method, "match_halves"), understand(graph)
    whole = reading.graph
    side, note = _sides(one_column(whole, sides, reading, "sides"))
    hints = _hints(reading, side, seeds, features, within, forbidden, candidates)
    mirrored = match_read(whole, whole, hints, settings, rng, threads, (note, *reading.cautions))
    return _folded(mirrored, side)


def _sides(values: list[str | None]) -> tuple[Array, str]:
    """FIRST, SECOND or NEITHER for each vertex, and a note. Of several values the sides are left and right,
    or else the two commonest."""
    counts = Counter(value for value in values if value is not None)
    named = [value for value in counts if value.lower() in ("l", "r", "left", "right")]
    if len(named) > 2:
        raise InputError(f"sides: spell each side one way, not {', '.join(sorted(named))}")
    ranked = counts.most_common(3)
    if len(named) < 2:
        if len(ranked) < 2 or (len(ranked) > 2 and ranked[1][1] == ranked[2][1]):
            found = ", ".join(f"{count:,} of {value!r}" for value, count in ranked) or "none"
            raise InputError(f"sides: there must be two values, or an empty cell for neither; found {found}")
        named = [value for value, _ in ranked[:2]]
    first, second = sorted(named, key=float if all(x.lstrip("-").isdecimal() for x in named) else str)
    side = np.array([{first: FIRST, second: SECOND}.get(value or "", NEITHER) for value in values])
    note = f"a is the side {first!r} and b the side {second!r}; the edges that cross were used too."
    if neither := np.count_nonzero(side == NEITHER):
        note += f" On neither side, and their own partners: {neither:,}."
    return side, note


def _hints(
    reading: Reading, side: Array, seeds: Any, features: Any, within: Any, forbidden: Any, candidates: Any
) -> Hints:
    """For the whole graph against itself, so every pair holds both ways."""
    whole, labels = reading.graph, [*reading.graph.labels, None]
    own = [(labels[k], labels[k]) for k in np.flatnonzero(side == NEITHER)]
    opposite = np.where(side == NEITHER, NEITHER, 1 - side)

    def both_ways(pairs: Any, role: str) -> list[tuple[Any, Any]]:
        rows, columns = as_pairs(whole, whole, [] if pairs is None else pairs, role, role != "candidates")
        for i, k in zip(rows, columns, strict=True) if role == "seeds" else ():
            if min(i, k) >= 0 and side[k] != opposite[i]:
                raise InputError(f"seeds: {labels[i]!r} and {labels[k]!r} are not on opposite sides")
        return [(labels[i], labels[k]) for i, k in zip([*rows, *columns], [*columns, *rows], strict=True)]

    known, sources = list(dict.fromkeys(both_ways(seeds, "seeds") + own)), (reading, reading)
    hints = as_hints(whole, whole, known or None, None, _for_both(features), sources=sources)
    listed = None if candidates is None else both_ways(candidates, "candidates") + own
    hints = constrained(
        whole, whole, hints, _for_both(within), both_ways(forbidden, "forbidden"), listed, sources
    )
    return hints.grouped(side, opposite)


def _for_both(given: Any) -> Any:
    """Names of attributes already hold for both graphs."""
    names = [given] if isinstance(given, str) else given
    by_name = isinstance(names, list | tuple) and all(
        isinstance(x, str) and not os.path.exists(x) for x in names
    )
    return given if given is None or by_name else (given, given)


def _folded(mirrored: Matching, side: Array) -> Matching:
    """From a matching of the whole graph, which has judged each pair from both of its ends."""
    assert (found := mirrored.assessment)
    rows, columns = np.flatnonzero(side != SECOND), np.flatnonzero(side != FIRST)
    forth, back = (sp.csr_array(x[rows][:, columns]) for x in (found.candidates, found.candidates.T.tocsr()))
    chances: Sparse = ((forth + back) / 2).sorted_indices()
    # A pair needs one of the two to have made it: the others are only alternatives.
    at, to = entry_rows(chances), chances.indices
    made = (mirrored.indices[rows[at]] == columns[to]) | (mirrored.indices[columns[to]] == rows[at])
    partner = greedy_pairs(at[made], to[made], chances.data[made], len(rows), len(columns))
    neither = np.count_nonzero(side == NEITHER)
    assessment = replace(
        found,
        confidence=at_pairs(chances, partner),
        candidates=chances,
        overlap=min((found.overlap + neither) / 2, len(rows), len(columns)),
        doubted=found.doubted // 2,
        log_ways=None,  # they count maps of the whole graph, not pairings
    )
    a, b = (_half(mirrored.a, vertices) for vertices in (rows, columns))
    features = mirrored.features and (
        mirrored.features[0].reordered(rows),
        mirrored.features[1].reordered(columns),
    )
    return Matching(a, b, partner.astype(np.int64), "auto", assessment, mirrored.notes, features)


def _half(whole: Graph, vertices: Array) -> Graph:
    return replace(whole.reordered(vertices), labels=[whole.labels[k] for k in vertices.tolist()])
