"""Limits on what is read. Each lies above what people bring, and is checked before memory is spent."""

from graphmatch.errors import LimitError

# Ten times the largest graph that has been matched; its empty index alone takes 400 MB.
MAX_VERTICES = 10**8
# About 250 million edges as text.
MAX_BYTES = 4 << 30
# Text matrices of zeros pack very well, so the ratio counts only past the size of one with 11,000 rows.
MAX_PACKING_RATIO = 200
ANY_RATIO_BYTES = 256 << 20
# Each layer has an index over every vertex. More than this is a column of ids, not of types.
MAX_LAYERS = 2000
# GraphML and GEXF need about ten levels, and two more for each nested group.
MAX_NESTING = 100
# A .tar.gz that holds a .zip of .gz files has four.
MAX_WRAPPINGS = 6
# Arrow needs each line within one block, and spends some kilobytes on a column.
MAX_LINE_BYTES = 8 << 20
MAX_COLUMNS = 200_000
# pydot takes milliseconds for an edge, and twice as long for each level of braces.
MAX_DOT_BYTES = 2 << 20
MAX_DOT_NESTING = 8


def check_vertices(count: int) -> None:
    if count > MAX_VERTICES:
        raise LimitError(f"{count:,} vertices are claimed; the limit is {MAX_VERTICES:,}")


def check_layers(count: int, vertices: int) -> None:
    most = min(MAX_LAYERS, MAX_VERTICES // vertices)
    if count > most:
        raise LimitError(f"the edges are of {count:,} types; the limit at this size is {most:,} layers")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(f"the table has {count:,} columns; the limit is {MAX_COLUMNS:,}")


def check_unpacked(size: int, packed: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"it holds more than the limit of {MAX_BYTES >> 30} GiB")
    if size > max(ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed):
        raise LimitError(
            f"it unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit "
            f"past {ANY_RATIO_BYTES >> 20} MiB; unpack it first if it is really that large"
        )
