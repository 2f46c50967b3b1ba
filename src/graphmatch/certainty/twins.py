"""Vertices that only noise tells apart.

Two members of a clique often have the same neighbours in the true network. Each copy then loses different
edges, and the matching that lines up those losses looks certain although it is a guess.
"""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from scipy.special import betaln

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.model.problem import Problem
from graphmatch.model.walks import shared_neighbours

# Both were chosen for calibration on subsampled collaboration and social networks.
TWIN_ODDS = 0.11  # that the two ends of an edge are twins
LINED_UP = 1.25  # the matching lines up losses, so twins differ this many times more than by chance


def hidden_twins(problem: Problem, partner: Array, survival: tuple[float, float]) -> tuple[Array, Sparse]:
    """Per vertex of a: the most that its pair's chance can be, and the chances of its twins' partners."""
    a = problem.channels.a
    if not problem.structure.clustering or problem.hinted or not problem.channels.plain:
        return np.ones(a.n), sp.csr_array(problem.shape, dtype=np.float32)
    union = problem.channels.union(partner)
    rows, others = entry_rows(union.matrix()), union.idx
    shared = shared_neighbours(union).astype(float)
    private = union.degree[rows] + union.degree[others] - 2 * shared - 2
    # A twin has a neighbour to itself only when both graphs lose the other's edge to it.
    lost = (1 - survival[0]) * (1 - survival[1])
    rate = min(LINED_UP * 2 * lost / (1 + lost), 0.5)
    # The binomial chance of so many, against any share of private neighbours being as likely as another.
    log_ratio = private * np.log(rate) + shared * np.log1p(-rate) - betaln(private + 1, shared + 1)
    odds = TWIN_ODDS * np.exp(log_ratio)
    kept = (odds > 1e-3) & (partner[others] >= 0) & (problem.seeds[others] < 0)
    kept &= problem.sources.mask.allows(rows, partner[others])
    rows, columns, chances = rows[kept], partner[others[kept]], odds[kept] / (1 + odds[kept])
    ceiling = 1 / (1 + np.bincount(rows, chances, a.n))
    return ceiling, sp.csr_array((np.float32(chances * ceiling[rows]), (rows, columns)), shape=problem.shape)
