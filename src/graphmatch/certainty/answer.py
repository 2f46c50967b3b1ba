"""From a search's attempts to a matching and how far to trust it. Every solver and method ends here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, at_pairs
from graphmatch.certainty.confidence import assess, shared_with
from graphmatch.certainty.marginals import mixture, sample_marginals
from graphmatch.certainty.orbits import orbit_chances
from graphmatch.certainty.orphans import presence
from graphmatch.certainty.rivals import doubts, find_rivals
from graphmatch.certainty.rounding import complete, decide
from graphmatch.certainty.twins import hidden_twins
from graphmatch.certainty.verdict import Verdict, judge
from graphmatch.model.likelihood import weigh
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.result import Assessment
from graphmatch.search.attempt import ALIKE, Attempt
from graphmatch.search.fusion import fuse
from graphmatch.search.portfolio import Search
from graphmatch.search.schedule import rounded

# The shortfall at which an attempt's weight falls to 1/e. The model is rough, so it falls slowly.
SHORTFALL_SCALE = 0.04
# Weights, against 1 for the best attempt: the least for its closest repeat and for their fusion, and the
# least that is worth a chain.
REPEAT_WEIGHT, LEAST_WEIGHT = 0.45, 0.15
LARGEST_POOL = 6
# A pair that is this likely to be right is returned, even if its vertex is likelier to have no counterpart.
WORTH_GUESSING = 0.15
# The answer keeps at least this share of the weight of the best attempt's edges.
CONSISTENT = 0.85


@dataclass(frozen=True)
class Answer:
    partner: Array
    assessment: Assessment
    verdict: Verdict


def answer_copy(problem: Problem, partner: Array, log_ways: float) -> Answer:
    """For an isomorphism, whose only rivals are the others."""
    chances, symmetric = orbit_chances(problem, partner, weigh(problem, partner), exact=True)
    assessment = assess(problem.seeds, partner, chances, symmetric, np.inf, (1.0, 1.0), len(partner))
    return Answer(partner, replace(assessment, log_ways=log_ways), Verdict(np.inf, 0.0, 0.0))


def answer(search: Search, rng: np.random.Generator) -> Answer:
    problem = search.problem
    rivals = find_rivals(search)
    attempts = sorted(
        search.attempts
        + [found for found in rivals.free if not found.near.posterior.affinity.mask.banned.size],
        key=lambda found: -found.evidence.surplus,
    )
    pool, weights = _pool(problem, attempts)
    best = pool[0]
    if best.abandoned:  # sampling would only take longer to say that nothing was found
        start, partner, marginals = best.near, best.partner, sp.csr_array(problem.shape, dtype=np.float32)
    elif best.beliefs is not None:
        start, partner, marginals = best.near, rounded(best.beliefs, problem.seeds, 0), best.beliefs
    else:
        starts = each(lambda found: found.near.moved_to(problem, found.partner, found.evidence.seen), pool)
        start, sampled = starts[0], sample_marginals(starts, search.plan.effort, rng)
        marginals = mixture(sampled, weights)
        # A matching that loses no edge has only symmetries for rivals, and mixing those would lose some.
        partner = best.partner if best.flawless else decide(problem, start, marginals, rng)
        # So may mixing attempts that settled a symmetry in different ways.
        if (
            len(pool) > 1
            and weigh(problem, partner).strength.sum() < CONSISTENT * best.evidence.strength.sum()
        ):
            partner = decide(problem, start, sampled[0], rng)
    others = [found for found in search.attempts if not found.abandoned and found.agreement(best) <= ALIKE]
    verdict = judge(problem, best, rivals.forbidden, others)
    paired = np.minimum(marginals.sum(1), 1)
    present = paired + (1 - paired) * start.posterior.present_a
    same = np.array_equal(partner, best.partner)
    evidence = best.evidence if same else weigh(problem, partner)
    earned, overlap = np.ones(len(partner)), present.sum()
    if not (problem.like_random or best.flawless or best.abandoned):
        earned, rate = presence(problem, partner, evidence, present)
        present, overlap = np.minimum(present, earned), min(overlap, rate * len(partner))
    chances = at_pairs(marginals, partner) * earned
    partner = complete(
        problem,
        start,
        partner,
        np.maximum(present, (chances > WORTH_GUESSING) | best.flawless | (verdict.log_odds < 0)),
    )

    chances = at_pairs(marginals, partner)
    candidates = sp.csr_array(sp.diags_array(np.minimum(earned / np.maximum(chances, 1e-9), 1)) @ marginals)
    chances = np.minimum(chances, earned)
    rival_pairs, unseen = doubts(problem, best, others[:3] + rivals.free)
    alone = chances
    chances, candidates = shared_with(partner, chances, candidates, rival_pairs, unseen)
    doubted = int(np.sum(chances < 0.75 * alone - 0.1))
    matrices = problem.sources.matrices
    correlation = matrices.correlation(partner) if matrices else None
    survival = evidence.seen.survival if correlation is None else (correlation, correlation)
    ceiling, symmetric = orbit_chances(problem, start.partner, best.evidence, exact=False)
    twin_ceiling, twins = hidden_twins(problem, partner, start.posterior.noise.mean_survival)
    # A symmetry that the chain never crossed shares out what it found.
    share = np.minimum(np.minimum(ceiling, twin_ceiling) / np.maximum(chances, 1e-9), 1)
    if (share < 1).any():
        candidates = (sp.diags_array(share) @ candidates).maximum(
            sp.diags_array(1.0 * (share < 0.8)) @ symmetric.maximum(twins)
        )
    overlap = min(overlap, *problem.shape)
    assessment = assess(
        problem.seeds, partner, chances * share, candidates, verdict.log_odds, survival, overlap
    )
    return Answer(partner, replace(assessment, doubted=doubted, correlation=correlation), verdict)


def _pool(problem: Problem, attempts: list[Attempt]) -> tuple[list[Attempt], Array]:
    """The best matching, and those that mostly agree with it and explain about as much, with their weights."""
    best = attempts[0]
    pool = [best, *(found for found in attempts[1:] if found.agreement(best) > ALIKE)]
    weights = np.exp(-np.array([found.shortfall(best) for found in pool]) / SHORTFALL_SCALE)
    # Where the closest repeat differs, the best is in doubt however much better it is.
    weights[1:2] = np.maximum(weights[1:2], REPEAT_WEIGHT * bool(len(problem.channels.a.idx)))
    kept = np.flatnonzero(weights > LEAST_WEIGHT)[:LARGEST_POOL]
    pool, weights = [pool[k] for k in kept], weights[kept]
    if not (
        problem.like_random
        or best.abandoned
        or best.flawless
        or problem.sources.matrices
        or best.beliefs is not None
    ):
        fused = reduce(
            partial(fuse, best.near.posterior), (found.partner for found in attempts[1:]), best.partner
        )
        if (evidence := weigh(problem, fused)).surplus > best.evidence.surplus:
            return [Attempt(fused, evidence, best.near), *pool], np.append(REPEAT_WEIGHT, weights)
    return pool, weights
