"""Settings of the default engine."""

from __future__ import annotations

import re
from dataclasses import dataclass
from numbers import Integral, Real

from graphmatch.errors import InputError
from graphmatch.native.memory import usable_memory

DEFAULT_MEMORY = "auto"
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True)
class Auto:
    """The default engine.

    `effort` (1 to 5) trades time for accuracy. `memory` is the most that a job may need, in bytes or as
    text such as "8GB". With "auto" it follows the machine's RAM and the limits set on the process.
    """

    effort: int = 1
    memory: int | str = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        if not isinstance(self.effort, Integral) or not 1 <= self.effort <= 5:
            raise InputError(f"effort must be a whole number from 1 to 5, not {self.effort!r}")
        if self.memory != DEFAULT_MEMORY:
            parse_memory(self.memory)


def parse_memory(memory: int | str) -> int:
    """Bytes, from a number or from text such as "8GB" or "512 MiB"."""
    if memory == DEFAULT_MEMORY:
        return usable_memory()
    if isinstance(memory, Real) and 0 < memory < float("inf"):
        return int(memory)
    if parts := re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", str(memory).lower()):
        return int(float(parts[1]) * (1024 if parts[3] else 1000) ** _UNITS[parts[2]])
    raise InputError(f'memory must be a number of bytes or text such as "8GB", not {memory!r}')
