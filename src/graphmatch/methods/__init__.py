"""Every method and refinement, as a frozen dataclass of its settings."""

from __future__ import annotations

from typing import Any

from graphmatch.errors import InputError
from graphmatch.methods.auto import Auto
from graphmatch.methods.clean_up import CleanUp
from graphmatch.methods.degree_profile import DegreeProfile
from graphmatch.methods.high_degree import HighDegree
from graphmatch.methods.intersection import Intersection
from graphmatch.methods.neighbor_profile import NeighborProfile
from graphmatch.methods.partition_tree import PartitionTree
from graphmatch.methods.qp import QP
from graphmatch.methods.quadratic_assignment import QuadraticAssignment
from graphmatch.methods.ranking import Degree, Spectral
from graphmatch.methods.seeded import Seeded
from graphmatch.methods.settings import Method, Refinement
from graphmatch.methods.tree_signature import vertex_signature, vertex_tree

__all__ = [
    "QP",
    "Auto",
    "CleanUp",
    "Degree",
    "DegreeProfile",
    "HighDegree",
    "Intersection",
    "Method",
    "NeighborProfile",
    "PartitionTree",
    "QuadraticAssignment",
    "Refinement",
    "Seeded",
    "Spectral",
    "by_name",
    "refinements_by_name",
    "resolve",
    "resolve_refinement",
    "vertex_signature",
    "vertex_tree",
]

_PUBLISHED = (DegreeProfile, HighDegree, NeighborProfile, Seeded, PartitionTree, QP, Spectral, Degree)
by_name: dict[str, type] = {"auto": Auto} | {
    method.name: method for method in (*_PUBLISHED, QuadraticAssignment)
}
refinements_by_name: dict[str, type] = {how.name: how for how in (CleanUp, Intersection, QuadraticAssignment)}


def resolve(method: object) -> Auto | Method | QuadraticAssignment:
    """The settings that a name, or a settings object, stands for."""
    settings: Auto | Method | QuadraticAssignment = _look_up("method", method, by_name)
    return settings


def resolve_refinement(how: object) -> Refinement | QuadraticAssignment:
    settings: Refinement | QuadraticAssignment = _look_up("refine", how, refinements_by_name)
    return settings


def _look_up(argument: str, value: object, known: dict[str, type]) -> Any:
    if isinstance(value, tuple(known.values())):
        return value
    if isinstance(value, str) and value in known:
        return known[value]()
    names = ", ".join(known)
    raise InputError(
        f"{argument} must be one of {names}, or an object from graphmatch.methods, not {value!r}"
    )
