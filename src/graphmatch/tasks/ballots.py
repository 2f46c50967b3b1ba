"""Where a graph's vertices belong, by the votes of its matchings to other graphs and to their consensus."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows

# Matchings of one graph share its noise, so n that agree count as n to this power of independent ones.
INDEPENDENCE = 0.5


class Ballot(NamedTuple):
    """One matching's opinion."""

    chances: Sparse  # the graph's vertices x the other's
    slots: Array  # of the other's vertices, or -1
    weight: float = 1.0


def pooled(ballots: Sequence[Ballot], size: int) -> Sparse:
    """Vertices x slots: the chance of belonging there. A graph that lacks a slot has no vote on it."""
    votes, turnout = sp.csr_array((ballots[0].chances.shape[0], size)), np.zeros(size + 1)
    for chances, slots, weight in ballots:
        columns = slots[chances.indices]
        entries = entry_rows(chances)[columns >= 0], columns[columns >= 0]
        votes = votes + sp.csr_array((weight * chances.data[columns >= 0], entries), shape=votes.shape)
        turnout[slots] += weight
    rows, mean = entry_rows(votes), votes.data / turnout[votes.indices]
    weights = np.array([ballot.weight for ballot in ballots])
    power = (weights.sum() / weights.max()) ** INDEPENDENCE
    elsewhere = np.maximum(1 - np.bincount(rows, mean, votes.shape[0]), 0)
    votes.data = mean**power / (np.bincount(rows, mean**power, votes.shape[0]) + elsewhere**power)[rows]
    return votes
