"""The linear assignment on the hints as they were given. Nothing is fitted, so fitting can start here."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.assignment import exact, greedy_pairs
from graphmatch.hints import Hints, with_seeds

# An exact assignment on this many pairs takes about a second. Past it, listed pairs are taken best first.
MOST_PAIRS = 1e7


def plain_assignments(hints: Hints, n_a: int, n_b: int) -> Iterator[Array]:
    """By the scores; by the distances between numeric features; and by those of standardised ones."""
    from scipy.spatial.distance import cdist

    exactly = n_a * n_b <= MOST_PAIRS
    if sp.issparse(hints.similarity):
        listed = sp.coo_array(hints.similarity)
        if exactly:  # any listed pair is better than none
            scores = np.zeros((n_a, n_b))
            scores[listed.coords] = listed.data - listed.data.min(initial=0) + 1e-9
            best = exact(scores)
            best[scores[np.arange(n_a), best] == 0] = -1
        else:
            best = greedy_pairs(listed.row, listed.col, listed.data, n_a, n_b)
        yield with_seeds(best, hints.seeds)
    elif hints.similarity is not None and exactly:
        yield with_seeds(exact(hints.similarity), hints.seeds)
    if exactly and hints.features is not None and hints.features[0].numeric.size:
        both = np.ma.masked_invalid(np.vstack([side.numeric for side in hints.features]))
        both = (both - both.mean(0)).filled(0)
        for points in (both, both / (both.std(0) + np.finfo(float).tiny)):
            points = points / (np.abs(points).max() + np.finfo(float).tiny)
            yield with_seeds(exact(-cdist(points[:n_a], points[n_a:], "sqeuclidean")), hints.seeds)
