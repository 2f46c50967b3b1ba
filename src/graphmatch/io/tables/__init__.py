"""Tables of cells, from text, workbooks and data frames, and what their rows and columns mean."""

from graphmatch.io.tables.frames import from_object, from_rows, is_frame, library_of

__all__ = ["from_object", "from_rows", "is_frame", "library_of"]
