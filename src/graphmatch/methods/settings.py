"""What the named methods and refinements have in common: their interface and their checks."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.errors import InputError, LimitError
from graphmatch.graph import Graph
from graphmatch.hints import with_seeds
from graphmatch.methods.auto import DEFAULT_MEMORY, parse_memory
from graphmatch.methods.inputs import are_real_matrices


@dataclass(frozen=True, kw_only=True)
class Settings(ABC):
    """`memory` is the most that a job may need, in bytes or as text such as "8GB"."""

    name: ClassVar[str]
    takes_real_matrices: ClassVar[bool] = True
    memory: int | str = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        parse_memory(self.memory)

    def check(self, a: Graph, b: Graph) -> None:
        """Refuse what this method cannot take, before any work."""
        real = are_real_matrices(a, b, self.name)
        if real and not self.takes_real_matrices:
            raise InputError(f"{self.name} takes unweighted graphs, not real matrices")
        self._check_memory(a, b, real)

    def _check_memory(self, a: Graph, b: Graph, real: bool) -> None:
        needed = self.bytes_needed(a, b, real)
        if needed > parse_memory(self.memory):
            raise LimitError(
                f"{self.name} would need {needed / 1e9:,.3g} GB for {a.n_vertices:,} x {b.n_vertices:,} "
                f"vertices, over its memory setting of {self.memory}: raise that, or use the auto method"
            )

    @abstractmethod
    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        """The working memory, at worst."""

    def _one_of(self, field: str, *choices: object) -> None:
        if getattr(self, field) not in choices:
            self._reject(field, "one of " + ", ".join(map(str, choices)))

    def _whole(self, field: str, high: float = math.inf, *, optional: bool = True) -> None:
        value = getattr(self, field)
        if not (optional if value is None else isinstance(value, Integral) and 1 <= int(value) <= high):
            self._reject(
                field, "a whole number " + ("of at least 1" if high == math.inf else f"from 1 to {high}")
            )

    def _number(self, field: str, low: float = 0, high: float = math.inf, *, optional: bool = True) -> None:
        value = getattr(self, field)
        if not (optional if value is None else isinstance(value, Real) and low < float(value) < high):
            above = "" if low == -math.inf else f" above {low}"
            self._reject(field, f"a number{above}" + ("" if high == math.inf else f" and below {high}"))

    def _share(self, field: str) -> None:
        if getattr(self, field) != 1:
            self._number(field, 0, 1)

    def _reject(self, field: str, wanted: str) -> None:
        raise InputError(f"{self.name}: {field} must be {wanted}, not {getattr(self, field)!r}")


@dataclass(frozen=True, kw_only=True)
class Method(Settings):
    def solve(self, a: Graph, b: Graph, seeds: Array, rng: np.random.Generator) -> Array:
        """Positions in b, or -1. Seeds are kept, and every vertex of the smaller graph gets a partner."""
        self.check(a, b)
        if np.count_nonzero(seeds >= 0) == min(a.n_vertices, b.n_vertices):
            return np.array(seeds, np.int32)
        return self._solve(a, b, np.array(seeds, np.int32), are_real_matrices(a, b, self.name), rng)

    @abstractmethod
    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array: ...


@dataclass(frozen=True, kw_only=True)
class Refinement(Settings):
    def improve(self, a: Graph, b: Graph, indices: Array, seeds: Array, rng: np.random.Generator) -> Array:
        """A better matching, from one that may be partial. Seeds overrule `indices` and are kept."""
        self.check(a, b)
        start = with_seeds(np.array(indices, np.int32), seeds)
        return self._improve(a, b, start, np.array(seeds, np.int32), are_real_matrices(a, b, self.name))

    @abstractmethod
    def _improve(self, a: Graph, b: Graph, indices: Array, seeds: Array, real: bool) -> Array: ...
