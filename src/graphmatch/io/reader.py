"""`read_graph`: tell a file's format from its content and hand it to that format's reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from graphmatch.errors import GraphMatchError, InputError
from graphmatch.graph import Graph
from graphmatch.io.content import binary_content, text_table
from graphmatch.io.edges import Options, Reading, from_arrays
from graphmatch.io.formats import arrays, dot, named, numbered, pajek, text, xml
from graphmatch.io.source import as_utf8, naming, open_source
from graphmatch.io.tables import from_rows
from graphmatch.io.tables.edge_table import from_edge_table
from graphmatch.io.tables.matrix_table import as_grid, from_grid
from graphmatch.io.tables.table import Table
from graphmatch.io.writing.output import PathLike

_SKIPPED = r"(?:\s*+[#%][^\r\n]*+)*+\s*+"
_DOT_SKIPPED = r"(?:\s*+(?:(?:#|//)[^\r\n]*+|/\*(?s:.*?)\*/))*+\s*+"
# Each format's reader, how its text opens, and the suffixes that tell it where the opening does not.
_FORMATS: dict[str, tuple[Callable[[bytes, Options], Reading], str, str]] = {
    "mtx": (arrays.read_market, r"\s*%+\s*MatrixMarket", ""),
    "graphml": (xml.read_xml, r"\s*<(\?xml|!--|!doctype|graphml|gexf|graph\s)", ".graphml"),
    "gexf": (xml.read_xml, "", ".gexf"),
    "pajek": (pajek.read_pajek, rf"{_SKIPPED}\*(vertices|network|partition|vector)\b", ".paj"),
    "leda": (numbered.read_leda, rf"{_SKIPPED}LEDA\.GRAPH", ".gw"),
    "gml": (named.read_gml, rf"{_SKIPPED}((creator|version|comment)\b[^\r\n]*+\s*+)*+graph\s*\[", ".gml"),
    "node-link": (named.read_node_link, r'\s*(\{\s*"|\[\s*\{\s*"(data|group)"\s*:\s*(\{|"nodes))', ".cyjs"),
    "dot": (dot.read_dot, rf'{_DOT_SKIPPED}(strict\s+)?(di)?graph\s*("[^"]*"|\w*)\s*\{{', ".dot .gv"),
    "dimacs": (
        numbered.read_dimacs,
        r"(\s*+c\b[^\r\n]*+)*+\s*+p[ \t]+[a-z]+([ \t]+\d+){2}\s",
        ".clq .dimacs",
    ),
    "graph6": (numbered.read_graph6, ">>(graph|sparse)6<<", ".g6 .s6 .graph6 .sparse6"),
    "ntriples": (text.read_triples, rf"{_SKIPPED}(<\S+>|_:\S+)[ \t]+<\S+>[ \t][^\r\n]+\.\s*[\r\n]", ".nt"),
    "networkx": (
        text.read_attribute_list,
        rf"{_SKIPPED}[^\r\n{{}}]+[ \t,]\{{('[^\r\n]*)?\}}[ \t]*(\r|\n|$)",
        "",
    ),
    "adjlist": (
        text.read_adjacency_list,
        rf"#[^\r\n]*+\s*+# GMT |({_SKIPPED}\S+ ?:(?!\S)[^\r\n]*+){{2,}}+\s*$",
        ".adjlist",
    ),
    "sif": (text.read_sif, "", ".sif"),
    "metis": (numbered.read_metis, "", ".metis"),
    "lad": (numbered.read_lad, "", ".lad"),
    "smat": (numbered.read_smat, "", ".smat"),
}
FORMATS = ("edges", "matrix", *_FORMATS)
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
    bipartite: bool | None = None,
    part: str | int | None = None,
) -> Graph:
    """Read an edge list, a matrix or a graph file, packed or not. "-" is standard input.

    `directed` overrules the file. `weight` and `layer` name a column or an edge attribute, and `weight=False`
    drops the weights. `columns` gives the source, target and perhaps weight columns, by name or by number
    from 1. `header` says whether the first row is one. `format` is one of `FORMATS`. `bipartite` says whether
    the two ends of an edge are different things. `part` picks a sheet, a variable, a network or a member of
    an archive, by name or by number from 1.
    """
    part = None if part is None else str(part)
    return read(
        path, Options(directed, weight, layer, columns, header, encoding, format, bipartite, part)
    ).graph


def read(path: PathLike, options: Options) -> Reading:
    if options.format not in (None, *FORMATS):
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {options.format!r}")
    with naming(path):
        found = _content(path, options)  # in a call of its own, so that the bytes are freed
        if not isinstance(found, arrays.Labelled):
            return found if isinstance(found, Reading) else from_table(found, options)
        if options.columns is not None:
            return from_edge_table(from_rows(found.array), options)
        layers = list(found.array) if found.array.ndim == 3 else [found.array]
        return from_arrays(layers, found.labels or 0, options, found.kind)


def from_table(table: Table, options: Options) -> Reading:
    grid = as_grid(table, options)
    return from_edge_table(table, options) if grid is None else from_grid(grid, options)


def format_of(data: bytes, suffix: str) -> str | None:
    opening = data[:_OPENING_BYTES].decode("utf-8-sig", "replace")
    opening = opening.rpartition("\n")[0] or opening if len(data) > _OPENING_BYTES else opening + "\n"
    told = [kind for kind, (_, start, _) in _FORMATS.items() if start and re.match(start, opening, re.I)]
    return next(iter(told + [kind for kind, (*_, ends) in _FORMATS.items() if suffix in ends.split()]), None)


def _content(path: PathLike, options: Options) -> Reading | Table | arrays.Labelled:
    source = open_source(path, options.part)
    if found := binary_content(source):
        return found
    data = as_utf8(source.data, options.encoding) if options.encoding else source.data
    kind = options.format or format_of(data, source.suffix)
    options = replace(options, format=kind, part=source.part)
    if kind not in ("graphml", "gexf"):  # XML declares its own encoding
        data = as_utf8(data, None)
    if kind in _FORMATS:
        return _FORMATS[kind][0](data, options)
    as_table = (kind, options.columns, options.header, options.weight_name, options.layer)
    for counted in numbered.counted_formats(data) if all(x is None for x in as_table) else ():
        with suppress(*() if (counted, source.suffix) == ("metis", ".graph") else (GraphMatchError,)):
            return _FORMATS[counted][0](data, options)
    return text_table(data, source.suffix)
