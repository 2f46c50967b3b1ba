"""Uncertainty that a chain cannot see: symmetries that move many vertices at once."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, inverse
from graphmatch.model.likelihood import Evidence
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.search.colours import alike_classes, mixed
from graphmatch.search.exact import vertex_colours

# A pair that a similarity favours by this log likelihood ratio is not traded away by symmetry.
FAVOURED = 1.5
# Features break symmetries when they favour the matched pairs by this much on average.
USEFUL_FEATURES = 0.1
# Members of an orbit that are listed as a vertex's alternatives.
LISTED = 10


def orbit_chances(problem: Problem, partner: Array, evidence: Evidence, exact: bool) -> tuple[Array, Sparse]:
    """Per vertex of a: one over the size of its orbit, and the partners that a symmetry would give it.

    Orbits are those of a, of b and of their common edges, whichever is largest; if `exact`, all are one.
    """
    a, b = problem.channels.a, problem.channels.b
    useful = not problem.hinted or evidence.hinted.mean() > USEFUL_FEATURES
    colour_a, colour_b = vertex_colours(problem, useful)
    if (problem.sources.similarity or problem.sources.matrices) and useful:
        favoured = np.append(np.where(evidence.hinted > FAVOURED, np.arange(a.n), -1), -1)
        colour_a, colour_b = mixed(colour_a, favoured[:-1]), mixed(colour_b, favoured[inverse(partner, b.n)])

    def of_a() -> tuple[Array, Array]:
        return alike_classes(a, colour_a), partner

    def of_b() -> tuple[Array, Array]:
        return alike_classes(b, colour_b), np.arange(b.n)

    def of_common() -> tuple[Array, Array]:
        common = a.matrix(np.arange(1, len(a.idx) + 1, dtype=np.int32) * (evidence.seen.landed > 0)).copy()
        common.eliminate_zeros()
        side = a.only(common)
        # Uneven degrees tell apart vertices whose common edges are the same, and the chain weighs that.
        degrees = [a.degree, b.degree[partner]] if a.uneven else []
        classes = alike_classes(side, mixed(colour_a, colour_b[partner], *degrees))
        return np.where(side.degree > 0, classes, -1), partner

    finders = [of_a] if exact else [of_common, of_a, of_b]
    sizes, first, members = np.ones(a.n, np.int64), np.zeros(a.n, np.int64), np.zeros(0, np.int64)
    for find, (classes, images) in zip(finders, each(lambda find: find(), finders, len(a.idx)), strict=True):
        alike = np.flatnonzero(classes >= 0)
        if len(alike) == 0:
            continue
        alike = alike[np.argsort(classes[alike], kind="stable")]
        own = np.append(classes, -1)[partner] if find is of_b else np.where(partner >= 0, classes, -1)
        rows = np.flatnonzero(own >= 0)
        start, stop = (np.searchsorted(classes[alike], own[rows], side) for side in ("left", "right"))
        larger = stop - start > sizes[rows]
        sizes[rows[larger]], first[rows[larger]] = (stop - start)[larger], len(members) + start[larger]
        members = np.concatenate([members, images[alike]])
    listed = np.where(sizes > 1, np.minimum(sizes, LISTED), 0)
    rows = np.repeat(np.arange(a.n), listed)
    columns = members[first[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(listed) - listed, listed)]
    rows, columns = rows[columns >= 0], columns[columns >= 0]
    # Listed pairs tell apart vertices that the colours do not.
    allowed = problem.sources.mask.allows(rows, columns) | (columns == partner[rows])
    sizes = np.maximum(sizes - sizes * np.bincount(rows[~allowed], minlength=a.n) // np.maximum(listed, 1), 1)
    rows, columns = rows[allowed], columns[allowed]
    return 1 / sizes, sp.csr_array((1 / sizes[rows].astype(np.float32), (rows, columns)), shape=problem.shape)
