"""`read_graph`: tell a file's format from its content and hand it to that format's reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.io import tables, text_formats
from graphmatch.io.edge_table import from_edge_table
from graphmatch.io.edges import Options, Reading, from_arrays
from graphmatch.io.matrix_table import as_grid, from_grid
from graphmatch.io.output import PathLike, format_suffix
from graphmatch.io.source import NPY, ZIP, as_utf8, labelled_array, naming, read_bytes
from graphmatch.io.table import Table
from graphmatch.io.xml_formats import read_xml

_READERS: dict[str, Callable[[bytes, Options], Reading]] = {
    "graphml": read_xml,
    "gexf": read_xml,
    "gml": text_formats.read_gml,
    "mtx": text_formats.read_market,
    "pajek": text_formats.read_pajek,
    "leda": text_formats.read_leda,
    "sif": text_formats.read_sif,
    "node-link": text_formats.read_node_link,
    "networkx": text_formats.read_attribute_list,
}
FORMATS = ("edges", "matrix", *_READERS)

_SKIPPED = r"(?:\s*+[#%][^\r\n]*+)*+\s*+"
_OPENINGS = {
    "mtx": r"\s*%+\s*MatrixMarket",
    "graphml": r"\s*<(\?xml|!--|!doctype|graphml|gexf)",
    "pajek": rf"{_SKIPPED}\*(vertices|network)\b",
    "leda": rf"{_SKIPPED}LEDA\.GRAPH",
    "gml": rf"{_SKIPPED}((creator|version|comment)\b[^\r\n]*+\s*+)*+graph\s*\[",
    "node-link": r'\s*\{\s*"\w+"\s*:',
    "networkx": rf"{_SKIPPED}[^\r\n{{}}]+[ \t,]\{{('[^\r\n]*)?\}}[ \t]*(\r|\n|$)",
}
_SUFFIXES = {".sif": "sif", ".gml": "gml", ".graphml": "graphml", ".gexf": "gexf", ".gw": "leda"}
_OPENING_BYTES = 1 << 16


def read_graph(
    path: PathLike,
    *,
    directed: bool | None = None,
    weight: str | int | bool | None = None,
    layer: str | int | None = None,
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    format: str | None = None,
) -> Graph:
    """Read an edge list, a matrix or a graph file, packed or not. "-" is standard input.

    `directed` overrules the file. `weight` and `layer` name a column or an edge attribute, and `weight=False`
    drops the weights. `columns` gives the source, target and perhaps weight columns, by name or by number
    from 1. `header` says whether the first row is one. `format` is one of `FORMATS`.
    """
    return read(path, Options(directed, weight, layer, columns, header, encoding, format)).graph


def read(path: PathLike, options: Options) -> Reading:
    if options.format not in (None, *FORMATS):
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {options.format!r}")
    with naming(path):
        data = read_bytes(path)
        if data.startswith((NPY, ZIP)):
            array, labels = labelled_array(data)
            if options.columns is not None:
                return from_edge_table(tables.from_rows(array), options)
            return from_arrays(list(array) if array.ndim == 3 else [array], labels, options, "NumPy matrix")
        text = as_utf8(data, options.encoding) if options.encoding else data
        kind = options.format or format_of(text) or _SUFFIXES.get(format_suffix(path))
        if kind in _READERS:
            # XML declares its own encoding.
            return _READERS[kind](text if _READERS[kind] is read_xml else as_utf8(text, None), options)
        table = tables.from_bytes(data, path, options.encoding)
        del data, text
        return from_table(table, options)


def from_table(table: Table, options: Options) -> Reading:
    grid = as_grid(table, options)
    return from_edge_table(table, options) if grid is None else from_grid(grid, options)


def format_of(data: bytes) -> str | None:
    opening = data[:_OPENING_BYTES].decode("utf-8-sig", "replace")
    return next((kind for kind, start in _OPENINGS.items() if re.match(start, opening, re.I)), None)
