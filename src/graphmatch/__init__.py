"""Find which vertex is which in two noisy copies of a network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphmatch import methods, metrics, models
    from graphmatch.errors import GraphMatchError, InputError, LimitError, NoMatchingError
    from graphmatch.graph import Graph
    from graphmatch.io import Similarity, as_graph, read_graph
    from graphmatch.result import Matching
    from graphmatch.tasks.batch import match_many
    from graphmatch.tasks.halves import match_halves
    from graphmatch.tasks.joint import match_jointly
    from graphmatch.tasks.joint_result import JointMatching
    from graphmatch.tasks.match import match, refine

__all__ = [
    "Graph",
    "GraphMatchError",
    "InputError",
    "JointMatching",
    "LimitError",
    "Matching",
    "NoMatchingError",
    "Similarity",
    "as_graph",
    "match",
    "match_halves",
    "match_jointly",
    "match_many",
    "methods",
    "metrics",
    "models",
    "read_graph",
    "refine",
]

# Names load on first use, so that `graphmatch --help` does not wait for NumPy and Numba.
_HOMES = {
    "tasks.batch": ("match_many",),
    "errors": ("GraphMatchError", "InputError", "LimitError", "NoMatchingError"),
    "graph": ("Graph",),
    "io": ("Similarity", "as_graph", "read_graph"),
    "tasks.halves": ("match_halves",),
    "tasks.joint": ("match_jointly",),
    "tasks.joint_result": ("JointMatching",),
    "tasks.match": ("match", "refine"),
    "result": ("Matching",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"graphmatch.{home}"), name)
    if name in __all__:
        return import_module(f"graphmatch.{name}")
    raise AttributeError(f"module 'graphmatch' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
