"""The default engine: channels, prior, propagate beliefs, round, sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.certainty.confidence import (
    RELATED,
    assess,
    assess_copy,
    at_pairs,
    conclude,
    scaled_rows,
    total_surplus,
)
from graphmatch.certainty.judge import judge_problem
from graphmatch.certainty.mirrors import mirror_ceilings
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.likelihood import weigh
from graphmatch.model.matrices import Matrices, is_full
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.result import Assessment
from graphmatch.search.amp import solve_full
from graphmatch.search.attempt import Attempt, Pool
from graphmatch.search.exact import FEW_VERTICES, find_copy, try_all
from graphmatch.search.marginals import mixture, sample_frequencies
from graphmatch.search.plan import Plan
from graphmatch.search.portfolio import LARGE_HALF_EDGES, Search
from graphmatch.search.rounding import decide, settle_loose

# When all layers together give nothing, this many of the largest are tried alone.
LAYERS_TRIED = 4
# The answer keeps at least this share of the weight of the best attempt's edges.
CONSISTENT = 0.85


def solve(a: Graph, b: Graph, hints: Hints, plan: Plan, rng: np.random.Generator) -> tuple[Array, Assessment]:
    """a and b are shuffled, and have the same directions, weights and layers."""
    few = max(a.n_vertices, b.n_vertices) <= FEW_VERTICES
    if not few and is_full(a, b):
        return solve_full(Matrices.prepare(a, b, hints), plan.effort)
    problem = Problem.prepare(a, b, hints)
    copy = find_copy(problem)
    if copy is not None and not problem.hinted and not (a.weighted and few):
        return copy, assess_copy(problem, copy, weigh(problem, copy))
    if few:
        partner = try_all(problem, a, b)
        return partner, judge_problem(problem, partner, rng)
    search = Search(problem, plan, rng)
    if copy is not None:  # features or similarity may prefer another
        search.adopt([copy])
    search.run()
    for simpler in _simpler_problems(a, b, hints):
        if search.succeeded():
            break
        search.adopt([attempt.partner for attempt in Search(simpler(), plan, rng).run()[:2]])
    if all(attempt.abandoned for attempt in search.attempts):
        return _guess(problem, search.attempts[0])
    return _answer(problem, search.pool(), plan, rng)


def _simpler_problems(a: Graph, b: Graph, hints: Hints) -> Iterator[Callable[[], Problem]]:
    """A useless channel or hint misleads the search until a matching shows it up, so try without them."""
    seeds = Hints(hints.seeds)
    if len(a.layers) > 1:
        for layer in np.argsort([-layer.nnz for layer in a.layers], kind="stable")[:LAYERS_TRIED]:
            alone_a, alone_b = (replace(g, layers=(g.layers[layer],), layer_names=("",)) for g in (a, b))
            yield partial(Problem.prepare, alone_a, alone_b, seeds)
    if a.weighted or a.directed or len(a.layers) > 1 or hints.features or hints.similarity is not None:
        yield lambda: Problem.prepare(Graph(a.labels, (a.skeleton,)), Graph(b.labels, (b.skeleton,)), seeds)


def _guess(problem: Problem, best: Attempt) -> tuple[Array, Assessment]:
    """No match was found, and sampling would only take longer to say so."""
    chances, nothing = np.zeros(len(best.partner)), sp.csr_array(problem.shape)
    partner, evidence = settle_loose(problem, best.near, best.partner, chances, True), best.evidence
    surplus, overlap = min(evidence.surplus, 0), float(np.sum(best.partner >= 0))
    return partner, conclude(
        problem.seeds, partner, chances, nothing, surplus, evidence.seen.survival, overlap
    )


def _answer(problem: Problem, pool: Pool, plan: Plan, rng: np.random.Generator) -> tuple[Array, Assessment]:
    starts = each(
        lambda found: found.near.moved_to(problem, found.partner, found.evidence.seen), pool.attempts
    )
    frequencies = sample_frequencies(problem, starts, plan.effort, rng)
    best, evidence, votes = starts[0], pool.attempts[0].evidence, mixture(frequencies, pool.weights)
    # A matching that loses no edge has only symmetries for rivals, and mixing those would lose some.
    flawless = evidence.seen.landed.all() and len(evidence.seen.landed) == len(problem.channels.b.idx) > 0
    partner = best.partner if flawless else decide(problem, best, votes, rng)
    # So may mixing attempts that settled a symmetry in different ways.
    if len(starts) > 1 and weigh(problem, partner).conserved < CONSISTENT * evidence.conserved:
        partner = decide(problem, best, frequencies[0], rng)
    surplus = total_surplus(problem, best, evidence, votes, pool.reproduced)
    partner = settle_loose(problem, best, partner, np.minimum(votes.sum(1), 1), flawless or surplus < RELATED)
    if surplus > RELATED and len(problem.channels.a.idx) < LARGE_HALF_EDGES:
        ceilings = mirror_ceilings(problem, partner, evidence.seen.survival)
        votes = scaled_rows(votes, ceilings / np.maximum(at_pairs(votes, partner), ceilings))
    return partner, assess(problem, best, partner, evidence, votes, surplus)
