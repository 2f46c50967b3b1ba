"""What a file holds, if that is a table or an array."""

from __future__ import annotations

import json

from graphmatch.io.foreign import refuse_foreign
from graphmatch.io.formats import arrays
from graphmatch.io.limits import check_unpacked
from graphmatch.io.source import Source, as_utf8, parsing
from graphmatch.io.tables import from_object
from graphmatch.io.tables.delimited import read_delimited
from graphmatch.io.tables.table import Table
from graphmatch.io.tables.workbook import read_workbook
from graphmatch.native.memory import restrain_arrow

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def binary_content(source: Source) -> Table | arrays.Labelled | None:
    """None for text."""
    if source.data.startswith(_OLD_EXCEL) or "xl/workbook.xml" in source.zipped:
        return read_workbook(source)
    if source.data.startswith(b"PAR1\x15"):
        return _from_parquet(source.data)
    if source.data.startswith(b"\x93NUMPY") or source.zipped:
        return arrays.read_numpy(source)
    if source.data.startswith(b"MATLAB 5.0"):
        return arrays.read_matlab(source)
    refuse_foreign(source.data, source.suffix)
    return None


def content(source: Source, encoding: str | None) -> Table | arrays.Labelled:
    return binary_content(source) or text_table(as_utf8(source.data, encoding), source.suffix)


def text_table(text: bytes, suffix: str) -> Table:
    if suffix != ".json":
        return read_delimited(text)
    with parsing("JSON"):
        rows = json.loads(text)
    if isinstance(rows, dict) and isinstance(rows.get("pairs"), list):  # what `match --json` prints
        rows = rows["pairs"]
    return from_object(rows)


def _from_parquet(data: bytes) -> Table:
    restrain_arrow()
    import pyarrow as pa
    import pyarrow.parquet as pq

    with parsing("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        cells = file.metadata.num_rows * file.metadata.num_columns
        check_unpacked(max(8 * cells, sum(group.total_byte_size for group in groups)), len(data))
        return from_object(file.read(use_threads=False))
