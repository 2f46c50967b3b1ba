"""Where a small graph lies in a large one: backtracking with forward checking, bounded in steps.

igraph's LAD can be stopped only by a clock, and neither it nor VF2 hands back the largest part that it
placed, from which a noisy copy is grown.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmatch.arrays import Array
from graphmatch.native.kernels import inner, kernel
from graphmatch.native.runtime import heed_interrupt
from graphmatch.search.quadratic import Objective, Rows, vertex_gains

# The spread of the random factors on degrees, which make restarts differ.
JITTER = 0.5
# A partner is ruled out if its labels earn this share of a label less than those of the best partner.
LABEL_SLACK = 0.75
# Triangles are not counted through a vertex with more neighbours, since they cost the square of that.
HUB = 256
TAKEN = 1 << 30


class Domains(NamedTuple):
    """The partners left to each vertex of a, once it has a matched neighbour."""

    members: Array  # n_a x n_b uint32; filtering only reorders a row, so a size restores it
    sizes: Array  # depth x n_a int32; minus its allowed partners while it has no matched neighbour
    allowed: Array  # n_a x n_b bool: by degrees, labels and seeds
    # int32, of a's vertices and of b's: their matched neighbours if the search is for an induced copy, else
    # zeros. A pair is open while the two are equal, and a vertex of b that is taken has TAKEN added.
    wanted: Array
    offered: Array
    induced: bool
    triangles_a: Array  # by entry of `Objective.a`. An edge can land only on one with as many
    triangles_b: Array
    entries: Array  # int64 over b: the entries of one row of `Objective.b`, else -1


class Placer:
    """Restarts of one search. Vertices that have caused dead ends go first in the later ones."""

    def __init__(self, objective: Objective) -> None:
        (n_a, n_b), sides = objective.shape, (objective.a, objective.b)
        self.objective = objective
        self.degrees_a, self.degrees_b = (degrees.sum(1) + 0.1 for degrees in objective.degrees)
        self.blame = self.degrees_a.copy()
        self.triangles = [count_triangles(side, len(objective.worth)) for side in sides]
        allowed = allowed_pairs(objective, *map(_profiles, sides, self.triangles))
        self.members, self.allowed, self.room = np.empty((n_a, n_b), np.uint32), allowed, allowed.sum(1)

    def place(
        self, induced: bool, tolerance: float, budget: int, rng: np.random.Generator
    ) -> tuple[Array, Array, int]:
        """The partial matching with the most edges, the preference over b that it followed, and its steps.

        Each edge between matched vertices lands on one whose weight is within `tolerance`. If `induced`, b
        has no other edges between them.
        """
        heed_interrupt()
        n_a, n_b = self.objective.shape
        # Hubs have room for any edges, but an induced copy is likelier where there is none to spare.
        preference = self.degrees_b ** (-1 if induced else 1) * rng.lognormal(0, JITTER, n_b)
        self.blame = np.sqrt(self.blame * self.degrees_a) * rng.lognormal(0, JITTER, n_a)
        counts = np.zeros(n_a, np.int32), np.zeros(n_b, np.int32)
        sizes = np.tile(-self.room.astype(np.int32), (n_a + 1, 1))
        domains = Domains._make(
            (self.members, sizes, self.allowed, *counts, induced, *self.triangles, np.full(n_b, -1))
        )
        ranked = np.argsort(-preference)
        partner, steps = descend(self.objective, domains, tolerance, preference, ranked, self.blame, budget)
        return partner, preference, steps


def _profiles(rows: Rows, triangles: Array) -> Array:
    """The triangle counts, falling within each row."""
    profiles: Array = triangles[np.lexsort((-triangles, rows.entry_rows))]
    return profiles


@kernel
def count_triangles(rows: Rows, channels: int) -> Array:
    """For each entry (v, u): the entries of u that lead to a neighbour of v. For a hub u, all of them."""
    starts = rows.starts[::channels]
    triangles, beside = np.zeros(len(rows.columns), np.int32), np.full(len(starts), -1)
    for v in range(len(starts) - 1):
        for u in rows.columns[starts[v] : starts[v + 1]]:
            beside[u] = v
        for e in range(starts[v], starts[v + 1]):
            onward = rows.columns[starts[rows.columns[e]] : starts[rows.columns[e] + 1]]
            found = len(onward)
            if found <= HUB * channels:
                for w in onward:
                    found -= beside[w] != v
            triangles[e] = found
    return triangles


@inner
def _covers(objective: Objective, profiles_a: Array, profiles_b: Array, i: int, k: int) -> bool:
    """Whether k has an edge with enough triangles for each edge of i, in every channel."""
    a, b, channels = objective.a.starts, objective.b.starts, len(objective.worth)
    for c in range(channels):
        ours, theirs = i * channels + c, k * channels + c
        if a[ours + 1] - a[ours] > b[theirs + 1] - b[theirs]:
            return False
        for at in range(a[ours + 1] - a[ours]):
            if profiles_a[a[ours] + at] > profiles_b[b[theirs] + at]:
                return False
    return True


@kernel
def allowed_pairs(objective: Objective, profiles_a: Array, profiles_b: Array) -> Array:
    """A vertex that fits nowhere has a wrong edge, so its degree is not held against it."""
    allowed, seeds = np.zeros((len(objective.labels_a), len(objective.labels_b)), np.bool_), objective.seeds
    for i in range(len(allowed)):
        if seeds[i] >= 0:
            allowed[i, seeds[i]] = True
            continue
        gains = vertex_gains(objective, i)
        gains[seeds[seeds >= 0]] = -np.inf
        alike = gains >= gains.max() - LABEL_SLACK * objective.label_worth
        allowed[i] = alike
        for k in range(len(alike)):
            allowed[i, k] &= _covers(objective, profiles_a, profiles_b, i, k)
        if not allowed[i].any():
            allowed[i] = alike
    return allowed


@kernel
def descend(
    objective: Objective,
    domains: Domains,
    tolerance: float,
    preference: Array,
    ranked: Array,
    blame: Array,
    budget: int,
) -> tuple[Array, int]:
    """One depth-first search, of about `budget` steps at most. A step reads one vertex of b."""
    n_a, members, sizes = len(blame), domains.members, domains.sizes
    partner, best = np.full((2, n_a), -1, np.int32)
    # By depth: the vertex to match, how many of its partners were tried, and the edges matched before it.
    chosen, tried, edges = np.zeros((3, n_a + 1), np.int64)
    depth, most, fresh, steps = 0, -1, True, 0
    while 0 <= depth < n_a and steps < budget:
        if fresh:
            i, work = _most_constrained(domains, partner, blame, depth)
            steps += work
            chosen[depth], tried[depth], fresh = i, 0, False
            if sizes[depth, i] < 0:
                sizes[depth, i] = 0
                for k in ranked:
                    members[i, sizes[depth, i]] = k
                    sizes[depth, i] += domains.allowed[i, k]
                steps += len(ranked)
            else:
                steps += _sort(members[i], sizes[depth, i], preference)
        i = chosen[depth]
        if partner[i] >= 0:
            _count(objective, domains, i, partner[i], -1)
            partner[i] = -1
        if tried[depth] == sizes[depth, i]:
            blame[i] += 1
            depth -= 1
            continue
        k = members[i, tried[depth]]
        tried[depth] += 1
        if domains.offered[k] != domains.wanted[i]:
            continue
        partner[i] = k
        _count(objective, domains, i, k, 1)
        closed, emptied, work = _filter(objective, domains, partner, tolerance, depth, i)
        steps += work
        edges[depth + 1] = edges[depth] + closed
        if edges[depth + 1] > most or depth + 1 == n_a:
            most, best[:] = edges[depth + 1], partner
        if emptied >= 0:
            blame[emptied] += 1
        else:
            depth, fresh = depth + 1, True
    return best, steps


@inner
def _count(objective: Objective, domains: Domains, i: int, k: int, change: int) -> None:
    """Enter the pair (i, k) in `wanted` and `offered`, or take it out."""
    domains.offered[k] += change * TAKEN
    if domains.induced:
        channels = len(objective.worth)
        for rows, counts, v in (
            (objective.a, domains.wanted, np.int64(i)),
            (objective.b, domains.offered, np.int64(k)),
        ):
            for e in range(rows.starts[v * channels], rows.starts[(v + 1) * channels]):
                counts[rows.columns[e]] += change


@inner
def _most_constrained(domains: Domains, partner: Array, blame: Array, depth: int) -> tuple[int, int]:
    """The unmatched vertex with the fewest free partners for its blame, and the steps taken."""
    chosen, least, steps = -1, np.inf, len(partner)
    for j in range(len(partner)):
        if partner[j] < 0:
            size, free = domains.sizes[depth, j], 0.0
            if size < 0:
                free = -1e12 * size  # any vertex with a matched neighbour goes before it
            for at in range(size):
                free += domains.offered[domains.members[j, at]] == domains.wanted[j]
                steps += 1
                if free >= least * blame[j]:
                    break
            if free < least * blame[j]:
                chosen, least = j, free / blame[j]
    return chosen, steps


@inner
def _sort(members: Array, size: int, preference: Array) -> int:
    """Shell's sort, most preferred first. Returns the steps taken."""
    gap, steps = size, 0
    while gap > 1:
        gap = gap // 3 + 1
        steps += size
        for at in range(gap, size):
            k, to = members[at], at
            while to >= gap and preference[members[to - gap]] < preference[k]:
                members[to] = members[to - gap]
                to -= gap
            members[to] = k
    return steps


@inner
def _filter(
    objective: Objective, domains: Domains, partner: Array, tolerance: float, depth: int, i: int
) -> tuple[int, int, int]:
    """Narrow the domains of i's neighbours for the next depth.

    Returns i's edges to matched vertices, a neighbour that is left without a partner or -1, and the steps.
    """
    a, b, channels, members = objective.a, objective.b, len(objective.worth), domains.members
    closed, emptied, steps = 0, -1, len(partner)
    for j in range(len(partner)):
        domains.sizes[depth + 1, j] = domains.sizes[depth, j]
    for c in range(channels):
        row = partner[i] * channels + c
        around = range(b.starts[row], b.starts[row + 1])
        for f in around:
            domains.entries[b.columns[f]] = f
        for e in range(a.starts[i * channels + c], a.starts[i * channels + c + 1]):
            j = a.columns[e]
            closed += partner[j] >= 0
            if partner[j] >= 0 or emptied >= 0:
                continue
            size, kept = domains.sizes[depth + 1, j], 0
            if size < 0:
                size = 0
                for f in around:
                    members[j, size] = b.columns[f]
                    size += domains.allowed[j, b.columns[f]]
            for at in range(size):
                k = members[j, at]
                f = domains.entries[k]
                if (
                    f >= 0
                    and domains.triangles_b[f] >= domains.triangles_a[e]
                    and abs(b.values[f] - a.values[e]) <= tolerance
                    and domains.offered[k] == domains.wanted[j]
                ):
                    members[j, at], members[j, kept] = members[j, kept], k
                    kept += 1
            domains.sizes[depth + 1, j] = kept
            steps += size
            if kept == 0:
                emptied = j
        for f in around:
            domains.entries[b.columns[f]] = -1
        steps += len(around)
    return closed, emptied, steps
