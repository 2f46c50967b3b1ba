"""Whether the graphs match at all, and what carried the match."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphmatch.arrays import Array
from graphmatch.model.likelihood import DECISIVE, best_surplus, weigh
from graphmatch.model.problem import Problem
from graphmatch.search.attempt import Attempt

# The surplus from which graphs are called related: unrelated ones reach it less than once in a hundred.
RELATED = 6.0


@dataclass(frozen=True)
class Verdict:
    """Log odds, each above 0 for a match."""

    by_edges: float
    by_hints: float

    @property
    def log_odds(self) -> float:
        return max(self.by_edges, self.by_hints)


def judge(
    problem: Problem, attempts: list[Attempt], rivals: list[Attempt], chances: Array, primary: Attempt
) -> Verdict:
    best = attempts[0]
    evidence = best.evidence
    surplus = best_surplus(problem, best.partner, evidence)
    entropy = -np.log(np.maximum(chances[evidence.strength > 0.5], 0.1)).sum()
    if surplus < DECISIVE:
        likely = np.where(chances > 0.5, best.partner, -1)
        surplus = max(
            surplus, evidence.surplus + 0.6 * entropy, best_surplus(problem, likely, weigh(problem, likely))
        )
    by_hints = evidence.by_sources - evidence.naming
    import graphmatch

    def pack(x):
        return dict(
            sup=x.evidence.support,
            hin=x.evidence.hinted,
            edges=x.evidence.by_edges,
            src=x.evidence.by_sources,
            naming=x.evidence.naming,
            cons=x.evidence.seen.conserved.sum(),
            agree=x.agreement(best),
            partner=x.partner,
            ab=x.abandoned,
            mis=misfit(problem, x.partner),
        )

    graphmatch.DBG = dict(
        best=pack(best),
        primary=pack(primary),
        others=[pack(x) for x in attempts[1:]],
        rivals=[pack(x) for x in rivals],
        surplus=surplus,
        entropy=entropy,
        lr=problem.like_random,
        hinted=problem.hinted,
        full=bool(problem.sources.matrices),
        m=(len(problem.channels.a.idx), len(problem.channels.b.idx)),
        seeds=int((problem.seeds >= 0).sum()),
        chances=chances,
    )
    if problem.sources.matrices:
        return Verdict((surplus - RELATED) / 2, -np.inf)
    if len(problem.channels.a.idx) == 0:
        return Verdict(-np.inf, (surplus - RELATED) / 2)
    if not rivals:
        return Verdict((surplus - max(by_hints, 0) - RELATED) / 2, by_hints)
    return Verdict(max(lead(primary, rival) for rival in rivals) * 4 - 8, by_hints)


def misfit(problem, partner):
    M = problem.sources.matrices
    if not M or not M.structured or (partner >= 0).sum() < 3:
        return None
    za, zb = M.parts[0].dominant(partner)
    return np.where(partner >= 0, np.square(za - zb[partner]).sum(1), np.nan), 1 - M.correlation(partner)


def lead(answer: Attempt, rival: Attempt) -> float:
    mine, gaps = answer.evidence.support / 2, (answer.evidence.support - rival.evidence.support) / 2
    return float(gaps.sum() / np.sqrt(2 * len(gaps) * gaps.var() + (0.04 * mine.sum()) ** 2 + 1e-9))
