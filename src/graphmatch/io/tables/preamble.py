"""What stands above and between the rows of a text table: comments, titles and headers."""

from __future__ import annotations

import re
from collections import Counter

from graphmatch.errors import InputError
from graphmatch.io import names
from graphmatch.io.cells import all_numbers, is_number
from graphmatch.io.tables.records import COMMENT_MARKS, SEPARATORS, Record

# Rows above the header that may be a title or the details of an export.
MAX_TITLE_ROWS = 40
# Rows above a matrix's labels, and columns beside them, that may name groups.
MAX_MARGIN = 5


def without_comments(rows: list[Record], separator: str) -> tuple[list[Record], list[Record]]:
    """The rows and the comments. A row that starts like "#word" may be a comment, a header or hashtags."""
    marked = {row.line: row for row in rows if row.text.lstrip().startswith(COMMENT_MARKS)}
    if not marked:
        return rows, []
    unmarked = [row for row in rows if row.line not in marked]
    width, labels = usual_width(unmarked if len(unmarked) > 1 else rows), _labels(unmarked)
    tagged = not unmarked or any(cell.startswith(COMMENT_MARKS) for row in rows for cell in row.cells[1:2])
    numeric = all_numbers(row.cells[0] for row in unmarked[1:])

    def is_data(row: Record) -> bool:
        if len(row.cells) != width or row.cells[0].endswith(":"):
            return False
        if tagged or names.named_ends(row.cells):
            return True
        switched_off = row.cells[0][1:] in labels
        return not (switched_off or numeric) and (separator != " " or not labels.isdisjoint(row.cells[1:2]))

    dropped = {line: row for line, row in marked.items() if not is_data(row)}
    return [row for row in rows if row.line not in dropped], list(dropped.values())


def split(rows: list[Record], separator: str) -> tuple[list[Record], list[str] | None, list[Record], int]:
    """The titles, a header that does not fit the rows as it stands, the rows, and the margin's width."""
    for at, row in enumerate(rows[:MAX_MARGIN]):
        margin = next(k for k, cell in enumerate(row.cells) if cell) - 1
        down = {cell for other in rows[at + 1 :] for cell in other.cells[margin : margin + 1]}
        across = set(row.cells[margin + 1 :]) - {""}
        if 0 < margin < MAX_MARGIN and 2 * len(across & down) > min(len(across), len(down)) > 1:
            return rows[:at], None, rows[at:], margin
    at = _count_titles(rows, separator)
    titles, rows = rows[:at], rows[at:]
    if names_all_but_the_first(rows):
        return titles, ["", *rows[0].cells], rows[1:], 0
    for mark in (
        SEPARATORS if titles and not has_header(rows) else ()
    ):  # a header typed with another separator
        header = titles[-1].cells[0].split(None if mark == " " else mark)
        if len(header) == sum(map(bool, rows[0].cells)) and names.named_ends(header, letters=True):
            return titles[:-1], [name.strip() for name in header], rows, 0
    return titles, None, rows, 0


def _count_titles(rows: list[Record], separator: str) -> int:
    """How many rows stand above the table. A row that shares a label with the table is part of it."""
    if [names.plain(cell) for cell in rows[0].cells[:2]] == ["a", "b"]:  # a header or an edge
        return 0
    reach = min(MAX_TITLE_ROWS, len(rows) - 1)
    for at in range(reach + 1):
        if (
            names.named_ends(rows[at].cells)
            and has_header(rows[at:])
            and not any(map(str.isalpha, _labels(rows[:at]) & _labels(rows[at + 1 :])))
        ):
            return at
    return next((at for at in range(reach) if not _is_title(rows[at], rows[at + 1 :], separator)), reach)


def _is_title(row: Record, below: list[Record], separator: str) -> bool:
    filled, labels = [cell for cell in row.cells if cell], _labels(below)
    if is_number(filled[0]) or filled[0] in labels or names_all_but_the_first([row, *below]):
        return False
    set_apart = below[0].line > row.line + 1 or filled[0].endswith(":")
    foreign = names.shape(filled[0]) not in set(map(names.shape, labels))
    capitalised = names.shape(filled[0]) == "Aa"
    if len(filled) == 1 and names.named_ends(re.split(r"[\s,;]+", filled[0]), letters=True):
        return True
    if len(filled) < sum(map(bool, below[0].cells)) and len(filled[0]) > 1 and _reads_as_names(below):
        return True
    if len(filled) > 1 or not row.cells[0]:
        if not labels.isdisjoint(filled[1:2]):
            return False
        if len(row.cells) != usual_width(below):
            return set_apart or (separator == " " and foreign)
        unclear = (
            separator == " "
            and capitalised
            and foreign
            and is_number(filled[-1])
            and not any(map(is_number, labels))
        )
    elif " " in filled[0] or all_numbers(_labels(below[1:])):
        if set_apart or foreign:
            return True
        unclear = True
    elif set_apart and foreign:
        return True
    else:
        unclear = capitalised and foreign
    if unclear:
        raise InputError(
            f"line {row.line} may be a title or data: start a title with '# ', or move data further down"
        )
    return False


def _reads_as_names(rows: list[Record]) -> bool:
    """Whether the first row is "a, b" or the like, or has a word above a column of numbers."""
    first, body = rows[0].cells, rows[1:]
    if any(map(is_number, first)) or not body:
        return False
    if names.named_ends(first, letters=True) and _labels(body).isdisjoint(first):
        return True
    return any(
        name and all_numbers(x for row in body for x in row.cells[k : k + 1]) for k, name in enumerate(first)
    )


def usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _labels(rows: list[Record]) -> set[str]:
    return {cell for row in rows for cell in row.cells[:3] if cell}


def has_header(rows: list[Record]) -> bool:
    return names.is_header(rows[0].cells, _labels(rows[1:]))


def names_all_but_the_first(rows: list[Record]) -> bool:
    """R's `write.table` gives the column of row names no place in the header."""
    first, body = rows[0], rows[1:]
    row_names = {row.cells[0] for row in body}
    if len(first.cells) < 2 or {len(row.cells) for row in body} != {len(first.cells) + 1}:
        return False
    numbered = row_names == {str(k + 1) for k in range(len(body))} and not all_numbers(first.cells)
    square = set(first.cells[: len(body)]) == row_names and all_numbers(body[0].cells[1:])
    return len(row_names) == len(body) and (square or (numbered and first.text.startswith('"')))
