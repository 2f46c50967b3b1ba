"""Tables of pairs, by label: seeds, a true matching, or a matching that the user brings."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import cells, names, tables
from graphmatch.io.content import content
from graphmatch.io.source import is_path, naming, open_source
from graphmatch.io.tables.table import SAMPLE, Table
from graphmatch.result import Matching


class Vertices:
    """Finds a graph's vertices by label. A file cannot tell 7 from "7", so a label's text finds it too."""

    def __init__(self, positions: Mapping[Hashable, int], two_sided: bool = False) -> None:
        self.positions, self.two_sided = positions, two_sided

    @classmethod
    def of(cls, graph: Graph) -> Vertices:
        return cls(graph.positions, graph.sides is not None)

    @cached_property
    def _titled(self) -> dict[str, list[Any]]:
        """Where a two-sided graph's labels are like "user:7": those that each bare label may mean."""
        meant: dict[str, list[Any]] = {}
        if self.two_sided and len({str(label).partition(":")[0] for label in self.positions}) == 2:
            for label in self.positions:
                meant.setdefault(str(label).partition(":")[2], []).append(label)
        return meant

    @cached_property
    def _by_text(self) -> dict[str, int]:
        bare = {text: self.positions[meant[0]] for text, meant in self._titled.items() if text}
        return bare | {str(label): at for label, at in self.positions.items()}

    def titled(self, labels: list[Any], title: object) -> list[Any]:
        """A column that is named like a side holds that side's labels."""
        longer = [f"{title}:{cells.whole(label)}" for label in labels] if self._titled else []
        return longer if (self.find_all(longer) >= 0).any() else labels

    def locate(self, labels: list[Any], title: object = "") -> Array:
        """`find_all`, but a bare label that both sides have is an error."""
        labels = self.titled(labels, title)
        for label in labels if self._titled else ():
            if len(meant := self._titled.get(str(cells.whole(label)), [])) > 1:
                raise InputError(f"{label!r} is a vertex on both sides: write {meant[0]!r} or {meant[1]!r}")
        return self.find_all(labels)

    def find(self, label: Any) -> int:
        try:
            at = self.positions.get(label)
        except TypeError:
            return -1
        return self._by_text.get(str(cells.whole(label)), -1) if at is None else at

    def find_all(self, labels: Iterable[Any]) -> Array:
        return np.fromiter(map(self.find, labels), np.int32)

    def resembles(self, cell: str) -> bool:
        spelled = str.lower if "0" in names.shape(cell) else str
        return names.shape(spelled(cell)) in {
            names.shape(spelled(str(x))) for x in islice(self.positions, SAMPLE)
        }


def as_indices(
    a: Graph,
    b: Graph,
    mapping: Any,
    *,
    role: str = "mapping",
    strict: bool = True,
    encoding: str | None = None,
) -> Array:
    """For each vertex of a, the position in b of its partner, or -1.

    `mapping` is a dict, `Matching`, pairs, table or file, all by label, or an array of positions over a.
    Unless `strict`, a pair with a vertex that its graph lacks is passed over.
    """
    with naming(mapping, role):
        if isinstance(mapping, Matching):
            mapping = mapping.mapping
        source = load(mapping, encoding)
        if isinstance(source, list | tuple | range) and all(isinstance(k, int | np.integer) for k in source):
            source = np.array(source, np.int64)
        if isinstance(source, np.ndarray) and source.ndim == 1 and source.size:
            source = _from_positions(source, a, b)
        table, labels, found = located(a, b, tables.from_object(source), strict)
        indices = np.full(a.n_vertices, -1, np.int32)
        if not table.n_rows:
            return indices
        for name, at in zip("ab", found, strict=True) if role == "seeds" else ():
            if (at < 0).all():
                raise InputError(f"its column of {name}'s labels is empty, but a seed is a pair")
        paired = np.flatnonzero((found[0] >= 0) & (found[1] >= 0))
        for name, column, at in zip("ab", labels, found, strict=True):
            if len(again := np.delete(paired, np.unique(at[paired], return_index=True)[1])):
                row = again[0]
                raise InputError(f"{_where(table, row)}the vertex {column[row]!r} of {name} is paired twice")
        indices[found[0][paired]] = found[1][paired]
        return indices


def located(a: Graph, b: Graph, table: Table, strict: bool) -> tuple[Table, list[list[Any]], list[Array]]:
    """The table with its header settled, its labels of a and of b, and their positions or -1."""
    sides = Vertices.of(a), Vertices.of(b)
    table, ends = pair_columns(table, *sides, complete=strict)
    if not table.n_rows:
        return table, [[], []], [np.zeros(0, np.int32)] * 2
    labels = [cells.listed(table.columns[k]) for k in ends]
    found = [side.locate(table.listed(k), table.name(k)) for side, k in zip(sides, ends, strict=True)]
    for name, column, at in zip("ab", labels, found, strict=True):
        for row in np.flatnonzero(at < 0).tolist() if strict else ():
            if not cells.is_empty(column[row]):
                raise InputError(f"{_where(table, row)}{column[row]!r} is not a vertex of {name}")
    return table, labels, found


def as_seeds(a: Graph, b: Graph, seeds: Any, encoding: str | None = None) -> Array:
    """`as_indices` for pairs that are certain. Only a table, such as a result, may leave a partner out."""
    indices = as_indices(a, b, seeds, role="seeds", encoding=encoding)
    with naming(seeds, "seeds"):
        for label in (x for x, y in seeds.items() if cells.is_empty(y)) if isinstance(seeds, Mapping) else ():
            raise InputError(f"{label!r} has no partner, but a seed is a pair")
        paired = np.flatnonzero(indices >= 0)
        if a.sides is not None and b.sides is not None:
            for at in paired[a.sides[paired] != b.sides[indices[paired]]][:1]:
                raise InputError(f"{a.labels[at]!r} and {b.labels[indices[at]]!r} are on different sides")
    return indices


def load(source: Any, encoding: str | None) -> Any:
    """A file's table or array; any other object as it is."""
    if not is_path(source):
        return source
    found = content(open_source(source), encoding)
    return found if isinstance(found, Table) else found.array


def pair_columns(
    table: Table, a: Vertices, b: Vertices, complete: bool = True
) -> tuple[Table, tuple[int, int]]:
    """The table with its header settled, and the columns that hold labels of a and of b.

    `complete` says that every label in the table should be among `a` or `b`.
    """
    table = table.without_default_names()
    if table.n_rows and table.width < 2:
        raise InputError("pairs need two columns, a label in a and a label in b")
    if table.may_have_header and _starts_with_header(table, a, b, complete):
        table = table.with_header()
    if table.header is None or not table.n_rows:
        return table, (0, 1)
    if named := names.named_ends(table.header, letters=True):
        return table, named
    free = [k for k, name in enumerate(table.header) if names.plain(name) not in names.WEIGHTS]
    if len(free) > 2:
        free = [k for k in free if names.plain(table.header[k]) not in names.ROW_NUMBERS]
    return table, (free[0], free[1]) if len(free) > 1 else (0, 1)


def _starts_with_header(table: Table, a: Vertices, b: Vertices, complete: bool) -> bool:
    first = table.row(0)
    known = [a.find(first[0]) >= 0, b.find(first[1]) >= 0]
    named = names.named_ends(first, letters=True)
    if table.width > 2 and table.names_numbers() and not any(map(cells.is_number, first[2:])):
        return True
    if all(known):  # "a,b" is a header if a's own row follows
        return bool(named) and first[0] in cells.listed(table.columns[0][1:]) and table.width == 2
    if named or not (first[0] or known[1]):
        return True
    if any(known) or not all(map(names.could_be_name, first[:2])):
        return False
    alike = [a.resembles(first[0]), b.resembles(first[1])]
    if any(like and "0" in names.shape(cell) for like, cell in zip(alike, first, strict=False)):
        return False
    if all(alike):
        if not complete:
            return False
        raise InputError(
            f"{table.where(0)}: {first[0]!r} is not a vertex of a; "
            "if this line is a header, name its columns a and b"
        )
    return table.n_rows > 1


def _from_positions(positions: Array, a: Graph, b: Graph) -> dict[Hashable, Hashable]:
    if positions.dtype.kind not in "iu" or len(positions) != a.n_vertices:
        raise InputError(
            f"an array must hold pairs of labels, or {a.n_vertices} positions in b, one for each of a"
        )
    if positions.min() < -1 or positions.max() >= b.n_vertices:
        raise InputError(f"positions in b run from 0 to {b.n_vertices - 1}, or are -1 for none")
    return {label: b.labels[k] for label, k in zip(a.labels, positions.tolist(), strict=True) if k >= 0}


def _where(table: Table, row: int) -> str:
    return "" if table.lines is None else f"{table.where(row)}: "
