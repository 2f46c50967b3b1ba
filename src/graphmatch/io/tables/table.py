"""A table of cells, from whichever file or object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.io import cells
from graphmatch.io.cells import Cells
from graphmatch.io.names import are_defaults, first_named, plain

# Rows that decide a table's layout. Every row is still checked when it is read.
SAMPLE = 300
ADJACENCY_ROWS = "if each line lists a vertex's neighbours, pass --format adjlist"


@dataclass(frozen=True)
class Table:
    columns: list[Cells]
    header: list[Any] | None = None
    lines: Sequence[int] | Array | None = None  # each row's line in a text file, whose first may be a header
    comments: list[str] = field(default_factory=list)
    titles: list[Any] = field(default_factory=list)  # the records above the table
    settled: bool = False  # its first row is known to be no header
    layout: str = "table"
    cautions: list[str] = field(default_factory=list)
    short_line: int | None = None  # the first line with too few cells

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def may_have_header(self) -> bool:
        return self.header is None and self.lines is not None and self.n_rows > 0 and not self.settled

    def row(self, row: int) -> list[Any]:
        return [cells.listed(column[row : row + 1])[0] for column in self.columns]

    def listed(self, column: int) -> list[Any]:
        return cells.listed(self.columns[column])

    def sample(self, column: int, start: int = 0, stop: int = SAMPLE) -> list[Any]:
        return cells.listed(self.columns[column][start:stop])

    def distinct(self, column: int) -> set[str]:
        """The sample's filled cells, as text."""
        return {str(cell) for cell in self.sample(column) if not cells.is_empty(cell)}

    def where(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def title(self, column: int) -> str:
        return f"column {self.name(column)!r}" if self.name(column) != "" else f"column {column + 1}"

    def name(self, column: int) -> Any:
        return self.header[column] if self.header else ""

    def with_header(self) -> Table:
        """The same table, its first row taken as the columns' names."""
        assert self.lines is not None
        return replace(self, columns=[c[1:] for c in self.columns], header=self.row(0), lines=self.lines[1:])

    def only(self, kept: Sequence[int]) -> Table:
        header = self.header and [self.header[k] for k in kept]
        return replace(self, columns=[self.columns[k] for k in kept], header=header)

    def without_default_names(self) -> Table:
        """As if Polars had not named its columns column_0, column_1 and so on."""
        if not are_defaults(self.row(0) if self.may_have_header else self.header or [""], ["column"]):
            return self
        return replace(self.with_header() if self.may_have_header else self, header=None, settled=True)

    def names_numbers(self) -> bool:
        """Whether the first row has a word above a column of numbers, as a header does."""
        return any(
            cell.lower() not in cells.MISSING
            and not cells.is_number(cell)
            and cells.all_numbers(self.sample(k, 1))
            for k, cell in enumerate(self.row(0))
        )

    def numbers(self, column: int, missing: float | None = None) -> Array:
        return cells.numbers(
            self.columns[column], lambda row: f"{self.where(row)}, {self.title(column)}", missing
        )

    def find(self, column: str | int) -> int:
        """A column's position, from its name or from its number counting from 1."""
        names = self.header or []
        if isinstance(column, str) and column in names:
            return names.index(column)
        if str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        found = first_named(names, [plain(column)])
        if found is None:
            known = ", ".join(map(str, names[:20])) or f"numbered 1 to {self.width}"
            raise InputError(f"there is no column {column!r}; the columns are {known}")
        return found
