"""The default engine: channels, prior, propagate beliefs, round, sample."""

from __future__ import annotations

import numpy as np

from graphmatch.engine.attempt import Pool
from graphmatch.engine.exact import FEW_VERTICES, find_copy, try_all
from graphmatch.engine.full import solve_full
from graphmatch.engine.plan import Plan
from graphmatch.engine.rounding import decide, settle_loose
from graphmatch.engine.search import Search
from graphmatch.evidence.confidence import assess, assess_copy
from graphmatch.evidence.frequencies import mixture, sample_frequencies
from graphmatch.evidence.judge import judge_problem
from graphmatch.evidence.likelihood import weigh
from graphmatch.evidence.matrices import Matrices, is_full
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array, Graph
from graphmatch.hints import Hints
from graphmatch.result import Assessment
from graphmatch.runtime import each


def solve(a: Graph, b: Graph, hints: Hints, plan: Plan, rng: np.random.Generator) -> tuple[Array, Assessment]:
    """a and b are shuffled, and have the same directions, weights and layers."""
    if is_full(a, b) and max(a.n_vertices, b.n_vertices) > FEW_VERTICES:
        return solve_full(Matrices.prepare(a, b, hints), plan.effort)
    problem = Problem.prepare(a, b, hints)
    copy = None if problem.hinted else find_copy(problem)
    if copy is not None:
        return copy, assess_copy(problem, copy, weigh(problem, copy))
    if max(problem.shape) <= FEW_VERTICES:
        partner = try_all(problem, a, b)
        return partner, judge_problem(problem, partner, rng)
    pool = Pool.of(Search(problem, plan, rng).run(), problem.like_random)
    starts = each(lambda attempt: attempt.near.moved_to(problem, attempt.partner, attempt.evidence.seen), pool.attempts)
    frequencies = sample_frequencies(problem, starts, plan.effort, rng)
    votes, evidence = mixture(frequencies, pool.votes), pool.attempts[0].evidence
    partner = decide(problem, starts[0], votes, rng)
    partner = settle_loose(problem, starts[0], partner, np.minimum(votes.sum(1), 1), evidence.surplus < 0)
    return partner, assess(problem, starts[0], partner, evidence, mixture(frequencies, pool.doubts), pool.reproduced)
