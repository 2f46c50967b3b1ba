"""Formats that state their counts and number their vertices: METIS, LAD, SMAT, DIMACS, LEDA and graph6."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch.errors import InputError
from graphmatch.io.cells import is_number
from graphmatch.io.edges import Options, Reading, build, from_arrays, from_attributes
from graphmatch.io.limits import check_unpacked, check_vertices
from graphmatch.io.source import choose, parsing
from graphmatch.io.tables.records import Record, lines_of, words

# What NetworkX spends on a vertex.
_BYTES_PER_VERTEX = 250
# Empty lines that may end a file.
_SPARE_LINES = 20


def count_at(row: Record, at: int) -> int:
    cell = "".join(row.cells[at : at + 1])
    if not cell.isdecimal() or len(cell) > 100:
        raise InputError(f"line {row.line}: a whole number is expected, not {cell[:40]!r}")
    return int(cell)


def vertex_at(row: Record, at: int, size: int, first: int = 1) -> int:
    if not first <= (number := count_at(row, at)) < size + first:
        raise InputError(f"line {row.line}: there is no vertex {number} among {first} to {size + first - 1}")
    return number - first


def names_or_numbers(named: dict[int, str], size: int) -> Any:
    """The vertices' names or, unless each has one of its own, their numbers."""
    if len(named) == size == len(set(named.values())):
        return [named[at] for at in range(size)]
    return range(1, size + 1)


def counted_formats(data: bytes) -> list[str]:
    """The formats whose line of counts would fit this text. Each reader checks the rest."""
    found = re.match(rb"(?:\s*+[#%][^\r\n]*+)*+\s*+(\d{1,12}(?:[ \t]+\d{1,12}){0,3})[ \t]*[\r\n]", data)
    if not found or re.match(rb"\s*%\s*(a?sym|bip)\b", data):
        return []
    counts, end = list(map(int, found[1].split())), b"\n" if b"\n" in data else b"\r"
    if max(counts[0], counts[-1]) < (most := data.count(end, found.end()) + 2) / 2 - _SPARE_LINES:
        return []
    least = most - _SPARE_LINES - sum(data.count(end + after) for after in (b"\n", b"\r", b"#", b"%"))
    claims = {"lad" if len(counts) == 1 else "metis": counts[0], "smat": counts[-1] * (len(counts) > 1)}
    return [name for name, lines in claims.items() if max(least, 2) <= lines <= most]


def read_metis(data: bytes, options: Options) -> Reading:
    """Line i lists the neighbours of vertex i, so an empty line is a vertex without any."""
    lines = ((at, line) for at, line in enumerate(lines_of(data), 1) if not line.lstrip().startswith("%"))
    rows = (Record(at, line, line.split()) for at, line in lines)
    head = next((row for row in rows if row.cells), Record(1, "", []))
    size, code = count_at(head, 0), "".join(head.cells[2:3]).zfill(3)
    if code.strip("01") or len(code) > 3:
        raise InputError(f"line {head.line}: {code!r} is no METIS format code")
    own = (code[0] == "1") + (code[1] == "1") * (count_at(head, 3) if head.cells[3:] else 1)
    step = 1 + (code[2] == "1")
    entries = [
        (at, vertex_at(row, k, size), "".join(row.cells[k + 1 : k + 2]) if step > 1 else 1)
        for at, row in enumerate(islice(rows, size))
        for k in range(own, len(row.cells), step)
    ]
    matrix = _matrix(entries, size, "METIS")
    if len(entries) != 2 * count_at(head, 1) or any(row.cells for row in rows) or (matrix != matrix.T).nnz:
        raise InputError("not valid METIS: it does not list the edges that it claims, each at both ends")
    return from_arrays([matrix], 1, options, "METIS")


def read_lad(data: bytes, options: Options) -> Reading:
    """Line i has the degree of vertex i and then its neighbours, numbered from 0."""
    head, *rows = list(words(data, b"#")) or [Record(1, "", [])]
    size = count_at(head, 0)
    if len(rows) != size or any(count_at(row, 0) != len(row.cells) - 1 for row in rows):
        raise InputError("not valid LAD: it does not hold as many vertices and neighbours as it claims")
    places = ((at, row, k) for at, row in enumerate(rows) for k in range(1, len(row.cells)))
    entries = [(at, vertex_at(row, k, size, first=0), 1) for at, row, k in places]
    return from_arrays([_matrix(entries, size, "LAD").astype(bool)], 0, options, "LAD")


def smat_matrix(data: bytes, strict: bool = False) -> tuple[Any, int]:
    """The entries below a line of counts, and the number of the first vertex.

    With `strict`, a first line that may as well be an edge is refused.
    """
    with parsing("SMAT"):
        head, _, body = re.sub(rb"[#%].*", b"", data.replace(b"\r", b"\n")).strip().partition(b"\n")
        *sizes, count = map(int, head.split())
        shape = sizes[0], sizes[-1]
        check_vertices(max(shape))
        entries = np.loadtxt(io.BytesIO(body.replace(b",", b".")), ndmin=2) if body else np.empty((0, 3))
        if len(entries) != count or len(sizes) > 2 or entries.shape[1] not in (2, 3):
            raise InputError(f"not valid SMAT: it claims {count:,} entries, and holds {len(entries):,}")
        if strict and (shape[0] != shape[1] or len(sizes) == 1 and entries.shape[1] == 2):
            raise InputError("line 1 may be an edge")
        ends = entries[:, :2].T.astype(np.int64, casting="unsafe")
        if (ends != entries[:, :2].T).any():
            raise InputError("not valid SMAT: a vertex is no whole number")
        first = int(count > 0 and (ends.max(axis=1) >= shape).any())
        return sp.coo_array((entries[:, 2:].prod(axis=1), tuple(ends - first)), shape=shape), first


def read_smat(data: bytes, options: Options) -> Reading:
    """Many programs list an undirected edge once, so the entries are taken as a bare list."""
    matrix, first = smat_matrix(data, strict=options.format is None)
    kind, size = f"edge list below its counts, numbered from {first}", matrix.shape[0]
    if options.bipartite or size != matrix.shape[1] or options.weight_name or options.layer:
        return from_arrays([matrix], first, options, kind)
    weights = None if options.weight is False or (matrix.data == 1).all() else matrix.data
    graph = build(range(first, first + size), matrix.row, matrix.col, weights, None, None, options.directed)
    return Reading(graph, {"format": kind})


def read_dimacs(data: bytes, options: Options) -> Reading:
    """`e` lines are edges and `a` lines are arcs. PACE's files have no letter."""
    head, *rows = list(words(data, b"c")) or [Record(1, "", [])]
    size, claimed = count_at(head, 2), count_at(head, 3)
    check_vertices(size)
    rows = [x._replace(cells=["e", *x.cells]) if x.text[0].isdecimal() else x for x in rows]
    rows = [row for row in rows if row.cells[0].lower() not in ("n", "v", "d", "x")]  # about vertices
    for row in rows:
        if row.cells[0].lower() not in ("a", "e") or (len(row.cells) > 4 and options.weight is not False):
            raise InputError(f"line {row.line}: a DIMACS edge with one weight at most is expected")
    if claimed not in (len(rows), 2 * len(rows), len(rows) / 2):  # some count both directions
        raise InputError(f"not valid DIMACS: it claims {claimed:,} edges, and holds {len(rows):,}")
    ends = [(vertex_at(row, 1, size), vertex_at(row, 2, size)) for row in rows]
    edges = [{"weight": row.cells[3]} if row.cells[3:] else {} for row in rows]
    one_way = [row.cells[0].lower() == "a" for row in rows]
    return from_attributes(range(1, size + 1), ends, edges, one_way, options, "DIMACS")


def read_leda(data: bytes, options: Options) -> Reading:
    """NetworkX's reader would merge vertices that share a label."""
    numbered = enumerate(map(str.strip, lines_of(data)), 1)
    rows = [Record(at, line, line.split(None, 3)) for at, line in numbered if line and line[0] != "#"][3:]
    directed = rows.pop(0).text == "-1" if rows and rows[0].text in ("-1", "-2") else None
    size = count_at(rows[0], 0) if rows else 0
    if len(rows) < size + 2 or len(rows) != size + 2 + count_at(rows[size + 1], 0):
        raise InputError("not valid LEDA: it does not hold as many vertices and edges as it claims")
    named = {at: _leda_value(row.text) or str(at + 1) for at, row in enumerate(rows[1 : size + 1])}
    ends = [(vertex_at(row, 0, size), vertex_at(row, 1, size)) for row in rows[size + 2 :]]
    values = [_leda_value("".join(row.cells[3:])) for row in rows[size + 2 :]]
    # Many writers put 0 where an edge has no value.
    name = "weight" if all(is_number(value) and value.strip("0.") for value in values) else "type"
    edges = [{name: value} if value else {} for value in values]
    return from_attributes(names_or_numbers(named, size), ends, edges, directed, options, "LEDA")


def read_graph6(data: bytes, options: Options) -> Reading:
    """graph6 or sparse6, a graph on each line."""
    from networkx.readwrite import graph6, sparse6

    lines = {str(at): re.sub(rb"^>>\w+<<", b"", line) for at, line in enumerate(data.split(), 1)}
    line = lines[choose("network", list(lines), options.part)]
    with parsing("graph6"):
        if not re.fullmatch(rb":?[?-~]+", line):
            raise ValueError("it holds other characters than ? to ~")
        size, _ = graph6.data_to_n([byte - 63 for byte in line.lstrip(b":")[:8]])
        check_vertices(size)
        check_unpacked(size * _BYTES_PER_VERTEX, len(data))
        graph = sparse6.from_sparse6_bytes(line) if line[:1] == b":" else graph6.from_graph6_bytes(line)
    return from_attributes(range(size), list(graph.edges()), [], False, options, "graph6")


def _matrix(entries: list[tuple[int, int, Any]], size: int, kind: str) -> Any:
    check_vertices(size)
    with parsing(kind):
        rows, columns, values = np.array(entries, np.float64).reshape(-1, 3).T
        return sp.csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(size, size))


def _leda_value(text: str) -> str:
    return text.removeprefix("|{").removesuffix("}|")
