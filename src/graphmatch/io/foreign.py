"""Formats that are not read, so that each is refused under its own name."""

import codecs
import re

from graphmatch.errors import InputError

_CONVERT = "save it as GraphML or an edge list"
# A name, the pattern of the first bytes or else the suffixes, and what to do.
_FOREIGN: list[tuple[str, bytes | tuple[str, ...], str]] = [
    ("a MATLAB 7.3 file", rb"MATLAB 7\.3", "save it with -v7"),
    ("an HDF5 file", rb"\x89HDF", "save the matrix as .npz"),
    ("a Python pickle", rb"\x80[\x02-\x05]", "load it yourself, and pass the object"),
    ("a PyTorch file", rb"zip of.*/data\.pkl", "load it yourself, and pass the arrays"),
    ("an R data file", rb"RD[AX][23]\n|X\n\0\0", "save it with write.csv or igraph's write_graph"),
    ("an Arrow or Feather file", rb"ARROW1\0|FEA1\0", "save it as Parquet"),
    ("an SQLite database", rb"SQLite format 3", "export the table as CSV"),
    ("a Zstandard, LZ4, 7z or RAR archive", rb"\(\xb5/\xfd|\x04\"M\x18|7z\xbc\xaf|Rar!\x1a", "unpack it"),
    ("an OpenDocument or .xlsb file", rb"zip of.* (mimetype|xl/workbook\.bin)\b", "save it as .xlsx or CSV"),
    (
        "a document or picture",
        rb"%PDF-|\x89PNG|\xff\xd8\xff|zip of.* word/document",
        "find the data behind it",
    ),
    ("a web page", rb"(?i)\s*<(!doctype html|html)", "download the raw file"),
    ("a Git LFS pointer", rb"version https://git-lfs", "fetch the file with git lfs pull"),
    ("a graph-tool file", rb"\xe2\x9b\xbe gt", _CONVERT),
    ("a Gephi or Cytoscape project", (".gephi", ".cys"), _CONVERT),
    ("Cytoscape's CX or XGMML", (".cx", ".cx2", ".xgmml"), _CONVERT),
    ("RDF in Turtle", rb"(#[^\n]*+\s*+)*+(@prefix|@base|PREFIX) [^\n]*<", "convert it to N-Triples"),
    ("RDF", (".ttl", ".n3", ".nq", ".rdf", ".owl", ".jsonld"), "convert it to N-Triples"),
    ("a UCINET DL file", rb"(?i)\s*dl[\s,]+n[rcm]?\s*=", _CONVERT),
    ("a GUESS GDF file", rb"(?i)\s*nodedef>", _CONVERT),
    ("a Netdraw VNA file", rb"(?i)\s*\*(node|tie) data", _CONVERT),
    ("a Tulip file", rb"\s*\(tlp\b", _CONVERT),
    ("a TGF, LGL or digraph6 file", (".tgf", ".lgl", ".d6"), _CONVERT),
    ("a Harwell-Boeing matrix", (".hb", ".rb", ".rua", ".rsa"), "save it as Matrix Market"),
]


def refuse_foreign(data: bytes, suffix: str) -> None:
    opening = data[: 1 << 16].removeprefix(codecs.BOM_UTF8)
    for name, sign, advice in _FOREIGN:
        if suffix in sign if isinstance(sign, tuple) else re.match(sign, opening):
            raise InputError(f"it is {name}, which cannot be read: {advice}")
