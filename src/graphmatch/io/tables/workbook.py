"""A sheet of an Excel workbook as a table, under the rules for text."""

from __future__ import annotations

import csv
import io
import warnings
from dataclasses import replace
from itertools import islice
from typing import Any

from graphmatch.io.cells import whole
from graphmatch.io.limits import check_unpacked
from graphmatch.io.names import plain
from graphmatch.io.source import ZIP, Source, choose, parsing
from graphmatch.io.tables.delimited import read_delimited
from graphmatch.io.tables.table import SAMPLE, Table

_REMARKS = ("readme", "notes", "legend", "about")


def read_workbook(source: Source) -> Table:
    text, size = io.StringIO(), 0
    with parsing("Excel workbook"), warnings.catch_warnings(action="ignore"):  # of styles that are lost
        sheets = _sheets(source.data)
        filled = [name for name, rows in sheets.items() if any(map(any, islice(rows(), SAMPLE)))]
        filled = [name for name in filled if plain(name) not in _REMARKS] or filled
        name = choose("sheet", list(sheets) if source.part else filled or list(sheets), source.part)
        writer = csv.writer(text, "excel-tab")
        for row in sheets[name]():
            size += 8 * (len(row) + 1)
            check_unpacked(size + text.tell(), len(source.data))
            writer.writerow(cell.strip() if isinstance(cell, str) else whole(cell) for cell in row)
    return replace(read_delimited(text.getvalue().encode(), "\t"), layout=f"sheet {name!r}", short_line=None)


def _sheets(data: bytes) -> dict[str, Any]:
    """For each sheet, a function that gives its rows.

    Calamine is faster, but a stray cell in a far corner makes it end the process.
    """
    if data.startswith(ZIP):
        from openpyxl import load_workbook

        def rows(sheet: Any) -> Any:
            sheet.reset_dimensions()  # many programs state them wrongly
            return lambda: sheet.values

        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return {sheet.title: rows(sheet) for sheet in book.worksheets}
    from xlrd import open_workbook

    book = open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True)
    return {x.name: lambda x=x: map(x.row_values, range(x.nrows)) for x in book.sheets()}
