"""Tables from data frames and lists of rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import ARROW_FROM_BYTES, Cells
from graphmatch.io.tables.table import Table


def library_of(obj: object) -> set[str]:
    """The packages that define an object's class and its bases, found without importing any."""
    return {kind.__module__.partition(".")[0] for kind in type(obj).__mro__}


def is_frame(obj: object) -> bool:
    return bool(library_of(obj) & {"pandas", "polars", "pyarrow"}) and (
        hasattr(type(obj), "columns") or hasattr(obj, "to_frame")
    )


def from_frame(frame: Any) -> Table:
    """A pandas, Polars or Arrow table. A pandas index that says anything becomes a first column."""
    if not hasattr(type(frame), "columns"):
        frame = frame.to_frame()
    if "pandas" in library_of(frame):
        columns, header = [_from_series(frame.iloc[:, k]) for k in range(frame.shape[1])], list(frame.columns)
        counted = header == list(range(len(header)))
        if frame.index.names == [None] and frame.index.equals(type(frame)(index=range(len(frame))).index):
            return Table(columns, None if counted else header, layout="data frame")
        levels = [_from_series(frame.index.get_level_values(k)) for k in range(frame.index.nlevels)]
        return Table(
            levels + columns, [name or "" for name in frame.index.names] + header, layout="data frame"
        )
    if "pyarrow" in library_of(frame):
        return _from_arrow_table(frame)
    frame = frame.lazy().collect() if hasattr(frame, "collect") else frame
    columns = [s.to_numpy() if s.dtype.is_numeric() and not s.null_count() else s.to_list() for s in frame]
    return Table(columns, frame.columns, layout="data frame")


def from_rows(rows: Any) -> Table:
    """Rows that are all sequences of one length, or all dicts."""
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "iuf":
        return Table(list(rows.T))
    try:
        rows = rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
        if rows and all(isinstance(row, Mapping) for row in rows):
            header = list(dict.fromkeys(name for row in rows for name in row))
            return Table([[row.get(name) for row in rows] for name in header], header)
        if not any(isinstance(row, str | Mapping) for row in rows):
            return Table([list(column) for column in zip(*rows, strict=True)])
    except (TypeError, ValueError):
        pass
    raise InputError("expected a table, or a list of rows of equal length")


def from_object(obj: Any) -> Table:
    if isinstance(obj, Table):
        return obj
    if isinstance(obj, Mapping):
        return Table([list(obj), list(obj.values())])
    return from_frame(obj) if is_frame(obj) else from_rows(obj)


def _from_arrow_table(table: Any) -> Table:
    """pandas stores an index last or, if it only counts, in the metadata."""
    columns, header = [_from_arrow(column) for column in table.columns], table.column_names
    for index in reversed((table.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str) and index in header:
            columns.insert(0, columns.pop(at := header.index(index)))
            header.insert(0, "" if header.pop(at).startswith("__index_level_") else index)
        elif isinstance(index, dict) and (index["name"] or (index["start"], index["step"]) != (0, 1)):
            columns.insert(0, index["start"] + index["step"] * np.arange(table.num_rows))
            header.insert(0, index["name"] or "")
    return Table(columns, header, layout="Parquet")


def _from_series(series: Any) -> Cells:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series.to_numpy()
    return series.astype(object).where(series.notna(), None).tolist()


def _from_arrow(column: Any) -> Cells:
    import pyarrow as pa

    if not column.null_count:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return column.to_numpy()
        if column.type in (pa.string(), pa.large_string()) and column.nbytes >= ARROW_FROM_BYTES:
            return column.cast(pa.string())
    return column.to_pylist()
