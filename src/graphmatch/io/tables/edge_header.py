"""Whether an edge list's first row is a header or an edge."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from graphmatch.errors import InputError
from graphmatch.io import cells, names
from graphmatch.io.edges import Options
from graphmatch.io.tables.table import Table

# In a shorter file the first edge may equal the counts by chance.
_COUNTS_FROM_ROWS = 8


def settle_header(table: Table, options: Options, chosen: list[str | int]) -> Table:
    """Names that a program made up for the columns count as none, unless the user asks for one."""
    asked = [name for name in (*chosen, options.weight_name, options.layer) if name is not None]
    if table.may_have_header and options.header is not False and table.width > 1:
        table = _with_any_header(table, options, chosen, list(map(names.plain, asked)))
    index = int(table.header is not None and table.header[0] == "" and table.width > 2)
    if table.header is None or not names.are_defaults(table.header[index:]) or asked:
        return table
    return replace(table.only(range(index, table.width)), header=None, settled=True)


def _with_any_header(table: Table, options: Options, chosen: list[str | int], asked: list[str]) -> Table:
    first = table.row(0)
    by_name = any(not name.isdecimal() and name in map(names.plain, first) for name in asked)
    ends = [int(k) - 1 for k in chosen[:2] if str(k).isdecimal() and 0 < int(k) <= table.width]
    if options.header or by_name or _starts_with_header(table, ends if len(ends) == 2 else [0, 1]):
        table = table.with_header()
        return replace(table, header=None) if first[0] and cells.all_numbers(first) and not asked else table
    for comment in table.comments[-1:]:  # SNAP and others name the columns in the last comment
        words = [word for word in re.split(r"[\s,;]+", comment.lstrip("#% ")) if word]
        if len(words) == table.width and names.named_ends(words, letters=True) == (0, 1):
            return replace(table, header=words)
    if names.are_defaults(first, [""]) and table.layout.endswith("commas"):
        caution = f"{table.where(0)} was taken for an edge; if it is pandas' header, pass --header"
        return replace(table, cautions=[*table.cautions, caution])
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
    if names.are_defaults(first, [""]):
        return _is_pandas_header(table, below)
    if any(map(cells.is_number, first)):
        _check_not_counts(table, [cell for cell in first if cell])
        return False
    weights = names.first_named(first[2:], names.WEIGHTS)
    if weights is not None and any(map(cells.is_number, table.sample(weights + 2))) and all(pair):
        return True
    if (table.names_numbers() or names.are_two_things(*pair)) and all(pair):
        return set(pair).isdisjoint(below)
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


def _is_pandas_header(table: Table, below: list[str]) -> bool:
    """pandas numbers columns that have no names, but "0,1" is also the commonest first edge."""
    if not any(map(cells.is_number, below)):
        return True
    if table.width > 2 and table.n_rows > 2 and all("." in cell for cell in table.sample(2, 1)):
        return True  # an edge's weight would read 2.0
    if not {"0", "1", "2"}.isdisjoint(below) or table.layout.endswith("spaces"):
        return False
    return {"0", "1", "2"}.isdisjoint(cells.encode(table.columns[0][1:], table.columns[1][1:])[0])


def _check_not_counts(table: Table, counts: list[str]) -> None:
    """Some programs start an edge list with the number of its vertices, of its edges, or both."""
    if not all(x.isdecimal() and len(x) < 12 for x in counts) or len(set(counts[:-1])) > 1:
        return
    edges, vertices, claimed = table.n_rows - 1, int(counts[0]), int(counts[-1])
    if len(counts) > 1 and claimed not in (edges, edges / 2):
        return
    labels, _ = cells.encode(table.columns[0][1:], table.columns[1][1:])
    highest = int(str(labels[-1])) if labels and str(labels[-1]).isdecimal() else len(labels)
    fits = vertices == len(labels) or highest <= vertices <= 2 * highest or counts == [str(edges)]
    if fits and (edges >= _COUNTS_FROM_ROWS or edges > 2 and counts[0] not in labels or len(counts) == 1):
        raise InputError(
            f"{table.where(0)} may be an edge or the counts of vertices and edges: "
            "pass --no-header for an edge, or --header to skip it"
        )
