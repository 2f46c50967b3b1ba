"""Which pairs join two vertices that have no counterpart.

In a clustered graph an orphan finds a partner among the other graph's orphans nearby, far above chance. A
vertex's runner-up shows how well such a partner fits at that degree, so the pairs are a mixture of two known
kinds. Its rate is read from the well-connected vertices, whose partner is unmistakable when it exists.
"""

from __future__ import annotations

import numpy as np
from scipy.special import betaln, expit

from graphmatch.arrays import Array, inverse
from graphmatch.model.channels import Side, neighbour_sums
from graphmatch.model.likelihood import Evidence
from graphmatch.model.problem import Problem
from graphmatch.native.kernels import kernel

# Vertices whose runner-up is looked for, and the most edges of one neighbour's partner that are walked.
SAMPLE, WIDEST = 3000, 1000
# An orphan chooses among the other graph's orphans only. They are taken to be one vertex in this many.
THINNING = 4
ROUNDS = 20


def presence(problem: Problem, partner: Array, evidence: Evidence, if_loose: Array) -> tuple[Array, float]:
    """Per vertex of a: the chance that it is in both graphs, and the share of all that are.

    `if_loose` is that chance for a vertex that conserves no edge.
    """
    a, b, ones = problem.channels.a, problem.channels.b, np.ones(problem.channels.n_kinds)
    paired, owned = partner >= 0, inverse(partner, b.n) >= 0
    near_a, near_b = neighbour_sums(a, paired, ones), neighbour_sums(b, owned, ones)
    kept = np.diff(np.r_[0, np.cumsum(evidence.seen.landed > 0)][a.ptr])
    either = near_a + near_b[partner] - kept
    tested = np.flatnonzero(paired & (kept > 0) & (problem.seeds < 0))
    present = np.where(paired, 1.0, if_loose)
    if len(tested) == 0:
        return present, float(present.mean())
    kept, either, octave = kept[tested], either[tested], np.log2(near_a[tested]).astype(int)
    sample = tested[:SAMPLE].astype(np.int32)
    false_kept, false_either = _runners_up(sample, a, b, partner, near_a, near_b)
    as_false = np.zeros(len(tested))
    for level in np.unique(octave):
        like, mine = np.exp(-2.0 * np.abs(octave[:SAMPLE] - level)), octave == level
        as_false[mine] = _log_chance(kept[mine], either[mine], *_fit(false_kept, false_either, like))
    as_false -= evidence.hinted[tested]
    telling = a.degree >= np.median(a.degree[a.degree > 0])
    true, rate = (kept / either >= np.median(kept / either)) * 1.0, 0.5
    for _ in range(ROUNDS):
        as_true = _log_chance(kept, either, *_fit(kept, either, true))
        # Fitting better than most true pairs is never a sign of a false one.
        present[tested] = true = expit(np.log(rate / (1 - rate)) + as_true - as_false)
        rate = (present[telling].sum() + 1) / (telling.sum() + 1.1)
    return present, float(rate)


def _fit(kept: Array, either: Array, weights: Array) -> tuple[float, float]:
    """The two counts of the beta distribution that the shares of conserved edges come from."""
    total = weights.sum() + 1e-9
    mean = (weights @ (kept / either) + 0.5) / (total + 1)
    excess = weights @ ((kept - mean * either) ** 2 / (mean * (1 - mean)) / either - 1)
    strength = 1 / np.clip(excess / (weights @ (either - 1) + 1e-9), 0.01, 0.3) - 1
    return float(mean * strength), float((1 - mean) * strength)


def _log_chance(kept: Array, either: Array, hits: float, misses: float) -> Array:
    return np.asarray(betaln(kept + hits, either - kept + misses) - betaln(hits, misses))


@kernel
def _runners_up(
    rows: Array, a: Side, b: Side, partner: Array, near_a: Array, near_b: Array
) -> tuple[Array, Array]:
    """For each row's best other partner: the edges that both have, and that either has."""
    votes, kept, either = np.zeros(len(near_b), np.int32), np.zeros(len(rows)), np.zeros(len(rows))
    for row, i in enumerate(rows):
        either[row] = 2 * near_a[i]
        for counting in (True, False):
            for j in a.idx[a.ptr[i] : a.ptr[i + 1]]:
                image = partner[j]
                for k in b.idx[
                    b.ptr[image] : min(b.ptr[image + 1], b.ptr[image] + WIDEST) if image >= 0 else 0
                ]:
                    if counting:
                        votes[k] += k % THINNING == 0 and k != partner[i]  # vertices are shuffled
                    elif votes[k]:
                        union = near_a[i] + near_b[k] - votes[k]
                        if votes[k] * either[row] > kept[row] * union:
                            kept[row], either[row] = votes[k], union
                        votes[k] = 0
    return kept, either
