"""From a search's attempts to a matching and how far to trust it. Every solver and method ends here."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs
from graphmatch.certainty.confidence import assess, capped, shared_with
from graphmatch.certainty.marginals import mixture, sample_marginals
from graphmatch.certainty.orbits import orbit_chances
from graphmatch.certainty.orphans import presence
from graphmatch.certainty.rivals import doubts, find_rivals
from graphmatch.certainty.rounding import complete, decide
from graphmatch.certainty.twins import hidden_twins
from graphmatch.certainty.verdict import CERTAIN, Verdict, judge, lead
from graphmatch.model.likelihood import weigh
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.result import Assessment
from graphmatch.search.annealing import Start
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
WORTH_GUESSING = 0.04
# A pair that the chains hardly ever leave is at worst doubted: a much changed vertex looks like an orphan.
FIRM = 0.995
# The answer keeps at least this share of the weight of the best attempt's edges.
CONSISTENT = 0.85


class Answer(NamedTuple):
    partner: Array
    assessment: Assessment
    verdict: Verdict


def answer_copy(problem: Problem, partner: Array, log_ways: float) -> Answer:
    """For an isomorphism, whose only rivals are the others."""
    chances, symmetric = np.ones(len(partner)), sp.csr_array(problem.shape)
    if log_ways:
        chances, symmetric = orbit_chances(problem, partner, weigh(problem, partner), exact=True)
    assessment = assess(problem.seeds, partner, chances, symmetric, CERTAIN, (1.0, 1.0), len(partner))
    return Answer(
        partner,
        replace(assessment, log_ways=log_ways, correlation=1.0 if problem.sources.matrices else None),
        CERTAIN,
    )


def answer(search: Search, rng: np.random.Generator, unused: Problem | None = None) -> Answer:
    """`unused` has edges that the search left out, which may still bear its answer out."""
    problem, rivals = search.problem, find_rivals(search)
    pool, weights = _pool(
        problem, sorted(search.attempts + rivals.lifted, key=lambda found: -found.evidence.surplus)
    )
    best = pool[0]
    others = [found for found in search.attempts if not found.abandoned and found.agreement(best) <= ALIKE]
    verdict = judge(problem, best, search.attempts, rivals.forbidden)
    if unused and rivals.forbidden:
        ours, theirs = (weigh(unused, found.partner) for found in (best, rivals.forbidden[0]))
        if ours.by_edges > 2 * theirs.by_edges:  # hints such as coordinates explain each graph's own edges
            verdict = replace(verdict, together=lead(ours, replace(theirs, naming=ours.naming)))
    start, partner, marginals = _sampled(problem, pool, weights, search.plan.effort, rng)
    evidence = best.evidence if np.array_equal(partner, best.partner) else weigh(problem, partner)

    paired = np.minimum(marginals.sum(1), 1)
    present = paired + (1 - paired) * start.posterior.present_a
    true, overlap = np.ones(len(partner)), present.sum()
    held = at_pairs(marginals, partner)
    present[held > WORTH_GUESSING] = 1
    # A chain's odds for a pair are exact in a random graph, and too high in any other.
    exact = problem.like_random and not problem.sources.matrices
    if not (exact or best.flawless or best.abandoned or best.beliefs is not None):
        true, share = presence(problem, partner, evidence, present)
        present = np.where(held > FIRM, present, np.minimum(present, true))
        overlap = min(overlap, share * len(partner))
    partner = complete(problem, start, partner, np.maximum(present, best.flawless or not verdict.related))

    candidates = capped(marginals, partner, true)
    alone = at_pairs(candidates, partner)
    candidates = shared_with(partner, candidates, *doubts(problem, best, others[:3] + rivals.nearest))
    doubted = int(np.sum(at_pairs(candidates, partner) < 0.75 * alone - 0.1))
    # A symmetry that no chain crossed shares out what they found.
    orbit, symmetric = orbit_chances(problem, start.partner, best.evidence, exact=False)
    twin, twins = hidden_twins(problem, partner, start.posterior.noise.mean_survival)
    candidates = capped(candidates, partner, np.minimum(orbit, twin), symmetric.maximum(twins))

    correlation = problem.sources.matrices.correlation(partner) if problem.sources.matrices else None
    survival = evidence.seen.survival if correlation is None else (correlation, correlation)
    chances, overlap = at_pairs(candidates, partner), min(overlap, *problem.shape)
    assessment = assess(problem.seeds, partner, chances, candidates, verdict, survival, overlap)
    return Answer(partner, replace(assessment, doubted=doubted, correlation=correlation), verdict)


def _sampled(
    problem: Problem, pool: list[Attempt], weights: Array, effort: int, rng: np.random.Generator
) -> tuple[Start, Array, Sparse]:
    """The best attempt with its rates, the matching to return, and n_a x n_b marginals."""
    best = pool[0]
    if best.abandoned:  # sampling would only take longer to say that nothing was found
        return best.near, best.partner, sp.csr_array(problem.shape, dtype=np.float32)
    if best.beliefs is not None:
        return best.near, rounded(best.beliefs, problem.seeds, 0), best.beliefs
    starts = each(lambda found: found.near.moved_to(problem, found.partner, found.evidence.seen), pool)
    sampled = sample_marginals(starts, effort, rng)
    marginals = mixture(sampled, weights)
    # A matching that loses no edge has only symmetries for rivals, and mixing those would lose some.
    partner = best.partner if best.flawless else decide(problem, starts[0], marginals, rng)
    # So may mixing attempts that settled a symmetry in different ways.
    if len(pool) > 1 and weigh(problem, partner).strength.sum() < CONSISTENT * best.evidence.strength.sum():
        partner = decide(problem, starts[0], sampled[0], rng)
    return starts[0], partner, marginals


def _pool(problem: Problem, attempts: list[Attempt]) -> tuple[list[Attempt], Array]:
    """The best matching, and those that mostly agree with it and explain about as much; and weights."""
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
