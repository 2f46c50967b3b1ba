"""One naming for several graphs: each vertex has a *slot*, which it shares with its counterparts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.graph import Graph
from graphmatch.hints import Features
from graphmatch.io.hints.constraints import apart


@dataclass(frozen=True)
class Member:
    """A graph of the cohort, with what is known about its vertices."""

    graph: Graph
    seeds: Array  # the slot that a row of seeds gives a vertex, or -1
    groups: Array  # a column for each way of grouping, perhaps none
    features: Features | None


class Roster:
    """Slots are numbered once and never again, the seeds' first. A slot has one vertex a graph at most."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.slots = [member.seeds.copy() for member in members]
        # By vertex: the chance that it is in the right slot.
        self.trust = [1.0 * (member.seeds >= 0) for member in members]
        self.size = self.seeded = 1 + max(int(slots.max()) for slots in self.slots)
        self.counts = np.zeros(self.size, np.int32)
        self.groups = np.full((self.size, members[0].groups.shape[1]), -1, np.int32)
        self._grouped = np.zeros_like(self.groups)  # how many of a slot's vertices have a group
        for k in range(len(members)):
            self._count(k, 1)

    def place(self, k: int, wanted: Array, trust: Array) -> None:
        """Move graph k's vertices to the slots `wanted`. With -1, or a slot of another group, it is alone."""
        member, before = self.members[k], self.slots[k]
        self._count(k, -1)
        free = member.seeds < 0
        wanted = np.where(free & np.isin(wanted, member.seeds), -1, np.where(free, wanted, member.seeds))
        placed = np.flatnonzero(wanted >= 0)
        wanted[placed[apart(member.groups[placed], self.groups[wanted[placed]])]] = -1
        self.trust[k] = np.where(free, np.where(wanted >= 0, trust, 0), 1.0)
        still_alone = (wanted < 0) & (np.append(self.counts, 1)[before] == 0) & ~np.isin(before, wanted)
        wanted[still_alone] = before[still_alone]
        new = int(np.sum(wanted < 0))
        wanted[wanted < 0] = self.size + np.arange(new)
        self.size += new
        self.counts = np.pad(self.counts, (0, new))
        self.groups, self._grouped = (np.pad(x, ((0, new), (0, 0))) for x in (self.groups, self._grouped))
        self.slots[k] = wanted.astype(np.int32)
        self._count(k, 1)

    def _count(self, k: int, step: int) -> None:
        placed = self.slots[k] >= 0
        slots, groups = self.slots[k][placed], self.members[k].groups[placed]
        self.counts[slots] += step
        self._grouped[slots] += step * (groups >= 0)
        self.groups[slots] = np.where(
            self._grouped[slots] == 0, -1, np.where(groups >= 0, groups, self.groups[slots])
        )

    def among(self, k: int, slots: Array) -> Array:
        """For each vertex of graph k: the position of its slot in `slots`, or -1."""
        return inverse(slots, self.size)[self.slots[k]]
