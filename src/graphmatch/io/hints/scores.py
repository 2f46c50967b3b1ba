"""Which column of a table holds the scores, and which way round they run."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.tables.table import Table

# What BLAST's -outfmt 6 and 10, DIAMOND and MMseqs2 write, without a header.
_BLAST = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore"
_E_VALUES = ("evalue", "eval", "expect", "pvalue", "pval")
_DISTANCES = ("distance", "dist", "dissimilarity", "cost", "rmsd", "rank")
_SCORES = ("bitscore", "bits", *names.WEIGHTS, *_E_VALUES, *_DISTANCES)
# Positive numbers below this are e-values or chances, whose exponents are what differs.
_TINY = 1e-12


def with_blast_header(table: Table) -> Table:
    for comment in (
        x for x in table.comments if x.startswith("# Fields:") and table.header is None
    ):  # -outfmt 7
        if len(fields := comment.removeprefix("# Fields: ").split(", ")) == table.width:
            ends = (re.sub(r"^(query|subject) (id|acc\S*)$", r"\1", name) for name in fields)
            return replace(table, header=list(ends))
    if table.header is None and table.width == len(_BLAST.split()) and table.n_rows:
        counts = (cell for k in range(3, 10) for cell in table.sample(k))
        # No alignment has length 0 or starts at 0, which tells it from most rows of a matrix.
        placed = all(str(cell) != "0" for k in (3, 6, 7, 8, 9) for cell in table.sample(k))
        if (
            placed
            and all(str(cell).isdecimal() for cell in counts)
            and not "".join(table.distinct(10)).isdecimal()
        ):
            return replace(table, header=_BLAST.split())
    return table


def score_column(table: Table, ends: tuple[int, int]) -> int | None:
    others = [k for k in range(table.width) if k not in ends]
    if (named := names.first_named(list(map(table.name, others)), _SCORES)) is not None:
        return others[named]
    if table.header is not None and len(others) > 1:
        others = [k for k in others if table.header[k] != "" and cells.all_numbers(table.sample(k))]
    if len(others) > 1:
        raise InputError("cannot tell which column holds the scores: name it with --score-column")
    return others[0] if others else None


def oriented(scores: Array, name: object, low_is_good: bool | None) -> Array:
    """The scores with high as good. E-values become their exponents."""
    positive = scores[scores > 0]
    tiny = len(positive) > 0 and scores.min() >= 0 and positive.min() < _TINY
    if low_is_good is None:
        if tiny and name == "" and np.median(scores) < 1e-3:
            raise InputError("its scores may be e-values: pass --low-is-good or --high-is-good")
        low_is_good = names.plain(name) in (*_E_VALUES, *_DISTANCES)
    if not low_is_good or not scores.size:
        return scores
    if len(positive) and (names.plain(name) in _E_VALUES or (tiny and np.median(scores) < 1e-3)):
        scores = np.log10(np.maximum(scores, positive.min())) - (scores <= 0)  # 0 is better than any other
    flipped: Array = scores.max() - scores
    return flipped
