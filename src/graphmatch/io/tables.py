"""Tables from data frames, lists of rows, and text, JSON and Parquet files."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmatch.errors import InputError
from graphmatch.io.cells import Cells
from graphmatch.io.delimited import read_delimited
from graphmatch.io.limits import check_unpacked
from graphmatch.io.output import PathLike, format_suffix
from graphmatch.io.source import PARQUET, as_utf8, parsing
from graphmatch.io.table import Table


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
        return Table([_from_arrow(column) for column in frame.columns], frame.column_names, layout="Parquet")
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


def from_bytes(data: bytes, path: PathLike, encoding: str | None) -> Table:
    if data.startswith(PARQUET) and data.endswith(PARQUET):
        return _from_parquet(data)
    data = as_utf8(data, encoding)
    if format_suffix(path) != ".json":
        return read_delimited(data)
    with parsing("JSON"):
        content = json.loads(data)
    if isinstance(content, dict) and isinstance(content.get("pairs"), list):  # what `match --json` prints
        content = content["pairs"]
    return from_object(content)


def _from_parquet(data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with parsing("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        cells = file.metadata.num_rows * file.metadata.num_columns
        check_unpacked(max(8 * cells, sum(group.total_byte_size for group in groups)), len(data))
        table = file.read(use_threads=False)
        # pandas stores an index last, under this name.
        if table.column_names[-1:] == ["__index_level_0__"]:
            table = table.select([table.num_columns - 1, *range(table.num_columns - 1)])
            table = table.rename_columns(["", *table.column_names[1:]])
        return from_frame(table)


def _from_series(series: Any) -> Cells:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series.to_numpy()
    return series.astype(object).where(series.notna(), None).tolist()


def _from_arrow(column: Any) -> Cells:
    import pyarrow as pa

    from graphmatch.io.delimited import ARROW_FROM_BYTES

    if not column.null_count:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return column.to_numpy()
        if column.type in (pa.string(), pa.large_string()) and column.nbytes >= ARROW_FROM_BYTES:
            return column.cast(pa.string())
    return column.to_pylist()
