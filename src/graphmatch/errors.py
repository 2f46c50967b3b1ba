"""The exceptions that graphmatch raises on purpose."""


class GraphMatchError(Exception):
    """Base class. The message is one line that names the cause."""


class InputError(GraphMatchError, ValueError):
    """A file, object or argument that cannot be used as given."""


class LimitError(GraphMatchError):
    """A job past a stated limit on size or memory, refused before it starts."""


class NoMatchingError(GraphMatchError):
    """A paper's algorithm, run with `strict=True`, reached its "output error" step."""
