"""Which pairs join two vertices that have no counterpart.

In a clustered graph an orphan finds a partner among the other graph's orphans nearby, far above chance. A
vertex's runner-up shows how well such a partner would fit it, so the pairs are a mixture of two known
kinds. Its rate is read from the well-connected vertices, whose partner is unmistakable when it exists.
"""

from __future__ import annotations

import numpy as np
from scipy.special import betaln, expit, logit

from graphmatch.arrays import Array, inverse
from graphmatch.model.affinity import hinted_pairs
from graphmatch.model.channels import Side
from graphmatch.model.likelihood import Evidence
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k_of
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import in_blocks

# The most edges of one neighbour's partner that are walked in search of a runner-up.
WIDEST = 300
# A false partner conserves the runner-up's share of edges, but at most this much of a true partner's, and is
# about as near that as so many edges would put it.
FALSE_SHARE, FALSE_STRENGTH = 0.7, 15.0
# True pairs' shares spread this many times as much below their mean as above, and never less than the second.
LOWER_SPREAD, LEAST_SPREAD = 2.5, 0.025
# The share of true pairs that changed most of their edges, and how far one must still lead its runner-up.
REWIRED, WELL_AHEAD = 0.1, 1.2
ROUNDS = 12


def presence(problem: Problem, partner: Array, evidence: Evidence, if_loose: Array) -> tuple[Array, float]:
    """Per vertex of a: the chance that it is in both graphs; and the share of all that are.

    `if_loose` is that chance for a vertex without a partner.
    """
    if problem.sources.matrices:
        return _presence_by_rows(problem.seeds, partner, evidence, if_loose)
    a, b, seen = problem.channels.a, problem.channels.b, evidence.seen
    paired, owner = partner >= 0, inverse(partner, b.n)
    edges_a, edges_b, conserved = a.matrix(), b.matrix(), a.matrix((seen.landed > 0).astype(np.float32))
    tested = np.flatnonzero((seen.kept(a) > 0) & (problem.seeds < 0))
    if len(tested) == 0:
        return np.where(paired, 1.0, if_loose), 1.0
    present, runner_up, rate = paired.astype(np.float32), np.empty(len(tested)), 0.9
    near = edges_a @ present, edges_b @ (owner >= 0).astype(np.float32)
    in_blocks(_runners_up, len(tested), 256 + b.n // 16, tested, a, b, partner, *near, runner_up)
    # The graph whose edges are the likelier to be conserved tells the more.
    lacking = 1 - np.array(seen.survival)
    part_a = lacking[1] / lacking.sum()
    for _ in range(ROUNDS):  # a neighbour counts as far as its own pair is true
        kept, true = (conserved @ present)[tested], present[tested]
        near = edges_a @ present, edges_b @ np.append(present, np.float32(0))[owner]
        offered = part_a * near[0][tested] + (1 - part_a) * near[1][partner[tested]] + 1e-3
        share = (true @ kept + 0.5) / (true @ offered + 1)
        as_true = _log_chance(kept, offered, share, _strength(kept, offered, share, true))
        # A true pair may also have changed most of its edges, if it is still well ahead of its runner-up.
        rewired = np.log(REWIRED) + _log_chance(kept, offered, 0.5, 2.0)
        as_true = np.where(kept > WELL_AHEAD * runner_up * offered, np.logaddexp(as_true, rewired), as_true)
        false_share = (FALSE_STRENGTH * np.minimum(runner_up, FALSE_SHARE * share) + 0.5) / (
            FALSE_STRENGTH + 1
        )
        as_false = _log_chance(kept, offered, false_share, FALSE_STRENGTH + 1)
        present[tested] = expit(logit(rate) + as_true - as_false + evidence.hinted[tested])
        rate = (present[tested].sum(dtype=float) + 1) / (len(tested) + 1.01)
    chances = np.where(paired, present, if_loose)
    return chances, float(chances[a.degree >= np.median(a.degree[a.degree > 0])].mean())


def _strength(kept: Array, offered: Array, share: float, true: Array) -> float:
    """Of the beta distribution of true pairs' shares. Only those above the mean are surely true."""
    above = true * (kept > share * offered)
    excess = above @ ((kept - share * offered) ** 2 / (share * (1 - share)) / offered - 1)
    spread = LOWER_SPREAD * excess / (above @ np.maximum(offered - 1, 0) + 1e-9)
    return float(1 / np.clip(spread, LEAST_SPREAD, 0.5) - 1)


def _log_chance(kept: Array, offered: Array, share: Array | float, strength: float) -> Array:
    """Beta-binomial, but for the binomial coefficient."""
    hits, misses = share * strength, (1 - share) * strength
    return np.asarray(betaln(kept + hits, np.maximum(offered - kept, 0) + misses) - betaln(hits, misses))


@kernel
def _runners_up(
    start: int,
    stop: int,
    rows: Array,
    a: Side,
    b: Side,
    partner: Array,
    near_a: Array,
    near_b: Array,
    share: Array,
) -> None:
    """For each row's best other partner: the share of their matched neighbours that both have."""
    votes, named = np.zeros(len(near_b), np.int32), np.empty(len(near_b), np.int32)
    for row in range(start, stop):
        i, count, best = rows[row], 0, 0.0
        for edge in range(a.ptr[i], a.ptr[i + 1]):
            image = partner[a.idx[edge]]
            if image >= 0:
                for k in b.idx[b.ptr[image] : min(b.ptr[image + 1], b.ptr[image] + WIDEST)]:
                    if votes[k] == 0:
                        named[count] = k
                        count += 1
                    votes[k] += 1
        for k in named[:count]:
            if k != partner[i]:
                best = max(best, 2 * votes[k] / (near_a[i] + near_b[k]))
            votes[k] = 0
        share[row] = best


def _presence_by_rows(
    seeds: Array, partner: Array, evidence: Evidence, if_loose: Array
) -> tuple[Array, float]:
    """`presence` for full matrices, from the log likelihood ratios of each pair and of its runner-up."""
    rows = np.flatnonzero(seeds < 0)
    if len(rows) < 2 or evidence.affinity.rows.size == 0:
        return np.where(partner >= 0, 1.0, if_loose), 1.0
    best = top_k_of(evidence.affinity.rows, 2)[rows]
    others = np.where(best[:, 0] == partner[rows], best[:, 1], best[:, 0])
    own, runner_up = evidence.hinted[rows], hinted_pairs(evidence.affinity, rows, others[:, None])[:, 0]
    middle, upper = np.quantile(own[partner[rows] >= 0] if own.any() else own, [0.5, 0.84])
    spread = max(np.sqrt(LOWER_SPREAD) * (upper - middle), 1.0)
    as_true = -((np.maximum(middle - own, 0) / spread) ** 2) / 2 - np.log(spread)
    # Any ratio up to the runner-up's is as likely as another for a false partner.
    as_false = -(np.maximum(own - np.minimum(runner_up, FALSE_SHARE * middle), 0) ** 2) / 2 - np.log(
        max(middle, 2) / 2
    )
    chances, rate = np.ones(len(partner)), 0.9
    for _ in range(ROUNDS):
        chances[rows] = expit(logit(rate) + as_true - as_false)
        rate = (chances[rows].sum() + 1) / (len(rows) + 1.01)
    return chances, float(chances.mean())
