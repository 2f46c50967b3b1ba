"""Columns of cells as labels and as numbers.

A column is a list, a NumPy array of numbers, or, from a large file, an Arrow array of text.
An empty cell is "" or None.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.errors import InputError

Cells: TypeAlias = Any

# A smaller table is done with as lists before Arrow's functions have loaded.
ARROW_FROM_BYTES = 1 << 18
# How spreadsheets, R and databases spell a missing number. A label is never compared with these.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"})

# Enough groups that the labels of one, among millions, fit in the processor's cache.
_GROUPS = 128
_NUMBER = re.compile(r"[+\-\u2212]?[.,]?\d[\d.,]*(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I)
_GROUPED = {  # by decimal mark
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_TRUTH = {"true": "1", "false": "0"}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00a0": None, "\u202f": None})


def is_arrow(cells: Cells) -> bool:
    return hasattr(cells, "to_pylist")


def listed(cells: Cells) -> list[Any]:
    values: list[Any] = (
        cells if isinstance(cells, list) else cells.to_pylist() if is_arrow(cells) else cells.tolist()
    )
    return values


def is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell) or (isinstance(cell, float) and cell != cell)


def any_empty(cells: Cells) -> bool:
    """For a column of text."""
    if not is_arrow(cells):
        return "" in cells
    import pyarrow.compute as pc

    return bool(pc.min(pc.binary_length(cells)).as_py() == 0)


def is_number(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(cell.translate(_TYPOGRAPHY)))
    return isinstance(cell, int | float | np.number)


def all_numbers(cells: Iterable[object]) -> bool:
    """Whether there is a number, and nothing else but empty cells."""
    filled = [cell for cell in cells if not is_empty(cell)]
    return bool(filled) and all(map(is_number, filled))


def whole(label: Any) -> Any:
    """One empty cell makes a data frame turn a column of ids into floats."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def encode(*columns: Cells) -> tuple[list[Hashable], list[Array]]:
    """The distinct labels in the columns, and each cell's position among them (-1: empty).

    Labels that are all whole numbers come in numeric order, so that row i of an array that the user brings
    belongs to vertex i. Others come in order of appearance.
    """
    if all(map(is_arrow, columns)):
        labels, codes = _encode_arrow(columns)
    elif all(
        isinstance(c, np.ndarray) and c.dtype == columns[0].dtype and c.dtype.kind in "iu" for c in columns
    ):
        distinct, codes = np.unique(np.concatenate(columns), return_inverse=True)
        return distinct.tolist(), np.split(codes, len(columns))
    else:
        seen: dict[Any, int] = {}
        cells = chain.from_iterable(zip(*map(listed, columns), strict=True))
        try:
            codes = np.array([seen.setdefault(None if x != x else x, len(seen)) for x in cells], np.int32)
        except (TypeError, ValueError):
            raise InputError("a label must be text, a number or another hashable value") from None
        labels, codes = list(map(whole, seen)), codes.reshape(-1, len(columns)).T.ravel()
    order = _kept_order(labels)
    if order is not None:
        codes = inverse(order, len(labels))[codes]
        labels = np.fromiter(labels, object, len(labels))[order].tolist()
    return labels, np.split(codes, len(columns))


def numbers(cells: Cells, where: Callable[[int], str], missing: float | None = None) -> Array:
    """Finite float64 values, with a decimal point or comma. `missing`, if given, fills the gaps."""
    try:
        values = _stacked(cells.cast("float64").chunks) if is_arrow(cells) else np.array(cells, np.float64)
        if values.ndim == 1 and np.isfinite(values).all():
            return values
    except (ValueError, TypeError, OverflowError):
        pass
    texts = ["" if cell is None else str(cell) for cell in listed(cells)]
    tidy = {text: text.strip().translate(_TYPOGRAPHY) for text in dict.fromkeys(texts)}
    mark = _decimal_mark(list(tidy.values()))
    parsed = {}
    for text, cell in tidy.items():
        value = missing if cell.lower() in MISSING else _parsed(cell, mark)
        if value is None:
            raise InputError(f"{where(texts.index(text))}: {_fault(text, mark)}")
        parsed[text] = value
    return np.fromiter(map(parsed.__getitem__, texts), np.float64, len(texts))


def joined(columns: Sequence[Cells], empty: str | None = None) -> Cells:
    """The columns one after the other, perhaps with a stand-in for the empty cells."""
    if all(isinstance(column, np.ndarray) for column in columns):
        return np.concatenate(columns)
    if not all(map(is_arrow, columns)):
        return [
            empty if cell is None or cell == "" else cell for column in columns for cell in listed(column)
        ]
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pa.chunked_array([part for column in columns for part in column.chunks if len(part)], pa.string())
    if empty and any_empty(cells):
        return pc.if_else(pc.equal(cells, ""), empty, cells)
    return cells


def _encode_arrow(columns: Sequence[Cells]) -> tuple[list[Any], Array]:
    """Arrow's table of millions of labels outgrows the cache, so labels are numbered in groups."""
    import pyarrow as pa

    cells = joined(columns)
    groups: list[list[Any]] = [[] for _ in range(_GROUPS)]
    places: list[list[Array]] = [[] for _ in range(_GROUPS)]
    done = 0
    for part in cells.chunks:
        group = _group_of(part)
        order = np.argsort(group, kind="stable").astype(np.int32)
        bounds = [0, *np.bincount(group, minlength=_GROUPS).cumsum().tolist()]
        grouped, placed = part.take(_as_arrow(order)), order + np.int32(done)
        for k, (start, stop) in enumerate(pairwise(bounds)):
            groups[k].append(grouped[start:stop])
            places[k].append(placed[start:stop])
        done += len(part)
    codes, found, count = np.empty(len(cells), np.int32), [], 0
    while groups:
        if parts := pa.chunked_array(groups.pop(), pa.string()).dictionary_encode().chunks:
            codes[np.concatenate(places[len(groups)])] = _stacked([x.indices for x in parts]) + count
            found.append(parts[-1].dictionary.cast(pa.large_string()))
            count += len(found[-1])
    pa.default_memory_pool().release_unused()  # the groups were a second copy of the cells
    firsts = np.full(count, len(codes), np.int32)
    for k, column in enumerate(np.split(codes, len(columns))):  # row by row
        np.minimum.at(firsts, column, np.arange(k, len(codes), len(columns), dtype=np.int32))
    order = np.argsort(firsts).astype(np.int32)
    labels = pa.concat_arrays(found).take(_as_arrow(order)).to_pylist() if found else []
    return labels, inverse(order, len(order))[codes]


def _group_of(texts: Any) -> Array:
    """By the last two bytes, where numbered labels differ most."""
    _, offsets, letters = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    text, sizes = np.frombuffer(letters or b"0", np.uint8), np.diff(bounds)
    last, before = (text.take(bounds[1:] - back, mode="clip") for back in (1, 2))
    group: Array = last * (sizes > 0) + 10 * before * (sizes > 1)
    return group % _GROUPS


def _as_arrow(positions: Array) -> Any:
    import pyarrow as pa

    # `pa.array` would import pandas.
    return pa.Array.from_buffers(pa.int32(), len(positions), [None, pa.py_buffer(positions)])


def _stacked(parts: list[Any]) -> Array:
    return np.concatenate([np.from_dlpack(part) for part in parts])


def _kept_order(labels: list[Any]) -> Array | None:
    """Where the labels are that are not empty, sorted if they are whole numbers. None: all, as given."""
    empty = [labels.index(nothing) for nothing in ("", None) if nothing in labels]
    kept = np.delete(np.arange(len(labels)), empty)
    filled = [labels[k] for k in kept.tolist()] if empty else labels
    kinds = set(map(type, filled))
    if kinds == {int} or (kinds == {str} and "".join(filled).isdecimal()):
        try:
            return kept[np.argsort(np.array(filled, np.int64), kind="stable")]
        except (OverflowError, ValueError):
            pass
    return kept if empty else None


def _decimal_mark(cells: Sequence[str]) -> str | None:
    """None when "1,234" is all there is to go by."""
    commas = [cell for cell in cells if "," in cell and is_number(cell)]
    if any(not _GROUPED["."].fullmatch(cell) for cell in commas):
        return ","
    if not commas or any(cell.count(",") > 1 or "." in cell for cell in cells):
        return "."
    return None


def _parsed(cell: str, mark: str | None) -> float | None:
    if mark and _GROUPED[mark].fullmatch(cell):
        cell = cell.replace("," if mark == "." else ".", "")
    elif mark == "," and "." in cell:
        return None
    try:
        if "0x" in cell:  # graph-tool writes hexadecimal floats
            return float.fromhex(cell)
        value = float(_TRUTH.get(cell.lower(), cell.replace(",", ".") if mark == "," else cell))
    except (ValueError, OverflowError):
        return None
    return value if np.isfinite(value) else None


def _fault(text: str, mark: str | None) -> str:
    if not text:
        return "a number is missing"
    if mark is None and "," in text and is_number(text):
        return (
            f"{text!r} may have a decimal comma or a thousands comma; save the numbers with a decimal point"
        )
    if mark == "," and "." in text and is_number(text):
        return f"{text!r} has a decimal point, but other numbers have a decimal comma"
    return f"{'NaN' if text == 'nan' else repr(text[:40])} is not a finite number"
