"""Whether an edge list's first row is a header or an edge."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edges import Options
from graphmatch.io.table import Table

# In a shorter file the first edge may equal the counts by chance.
_COUNTS_FROM_ROWS = 8


def settle_header(table: Table, options: Options, chosen: list[str | int]) -> Table:
    if not table.may_have_header or options.header is False or table.width < 2:
        return table
    first = table.row(0)
    asked = [names.plain(name) for name in (*chosen, options.weight_name, options.layer) if name is not None]
    by_name = any(not name.isdecimal() and name in map(names.plain, first) for name in asked)
    ends = [int(k) - 1 for k in chosen[:2] if str(k).isdecimal() and 0 < int(k) <= table.width]
    if options.header or by_name or _starts_with_header(table, ends if len(ends) == 2 else [0, 1]):
        return table.with_header()
    for comment in table.comments[-1:]:  # SNAP and others name the columns in the last comment
        words = [word for word in re.split(r"[\s,;]+", comment.lstrip("#% ")) if word]
        if len(words) == table.width and names.named_ends(words, letters=True) == (0, 1):
            return replace(table, header=words)
    return table


def _starts_with_header(table: Table, ends: list[int]) -> bool:
    first = table.row(0)
    pair = [first[k] for k in ends]
    below = [label for k in ends for label in table.sample(k, 1) if label]
    if names.is_header(first, below):
        return True
    if table.n_rows == 1:
        return False
    if not first[0] and all(first[1:]) and table.width > 2:  # above row numbers
        return True
    if first == [str(k) for k in range(table.width)] and not any(map(cells.is_number, below)):
        return True  # pandas numbers columns that have no names
    if any(map(cells.is_number, first)):
        _check_not_counts(table, first)
        return False
    if table.names_numbers() and all(pair):
        return set(pair).isdisjoint(below) or names.first_named(first[2:], names.WEIGHTS) is not None
    if not all(map(names.could_be_name, pair)) or set(pair) & set(below):
        return False
    shapes = set(map(names.shape, below))
    own = set(map(names.shape, pair))
    lettered = names.named_ends(pair, letters=True)
    if lettered and not any(len(label) == len(pair[0]) and names.shape(label) in own for label in below):
        return True
    if any("0" in shape for shape in own) and any("0" in shape for shape in shapes):
        return False
    if all("0" in shape for shape in shapes) and table.n_rows > 3:
        return True
    uses = Counter(label for k in ends for label in cells.listed(table.columns[k][1:]))
    if uses.keys() & set(pair):
        return False
    # Neither word comes again. That is nothing special where other edges stand alone too.
    others = list(zip(*(table.sample(k, 1) for k in ends), strict=True))
    single_letters = len(pair[0]) == len(pair[1]) == 1
    if own <= shapes and (
        single_letters or 5 * sum(uses[x] == uses[y] == 1 for x, y in others) >= len(others)
    ):
        return False
    raise InputError(
        f"{table.where(0)} ({', '.join(pair)}) may be a header or an edge: pass --header or --no-header"
    )


def _check_not_counts(table: Table, first: list[str]) -> None:
    """Some programs start an edge list with the numbers of vertices and edges."""
    counts = [cell for cell in first if cell]
    if (
        table.n_rows > _COUNTS_FROM_ROWS
        and counts[-1] == str(table.n_rows - 1)
        and len(set(counts[:-1])) == 1
    ):
        labels, _ = cells.encode(table.columns[0][1:], table.columns[1][1:])
        if counts[0] == str(len(labels)):
            raise InputError(
                f"{table.where(0)} may be an edge or the counts of vertices and edges: "
                "pass --no-header for an edge, or --header to skip it"
            )
