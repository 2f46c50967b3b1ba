"""Whether the graphs match at all, and what carried the match."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from graphmatch.model.likelihood import DECISIVE, Evidence, best_surplus, weigh
from graphmatch.model.problem import Problem
from graphmatch.search.attempt import ALIKE, Attempt

# On unrelated graphs too a rival falls short of the answer, whose best pairs it may not use. In nats, that
# gap was under: so much for each pair, so much for each root of their number, and this share of the answer.
GAP_PER_PAIR, GAP_PER_ROOT, GAP_SHARE = 0.2, 2.0, 0.1
# Two graphs that have all but this share of their edges in common are the same shape, whatever the rivals.
NEAR_COPY = 0.06
# The log odds of a match change by this much from no evidence to just enough. They are even somewhat short
# of that, since the verdict must seldom be a false alarm.
STEEPNESS, EVEN_ODDS = 7.0, 0.6


@dataclass(frozen=True)
class Verdict:
    """Each is the evidence as a multiple of what chance can give, so above 1 for a match."""

    by_edges: float
    by_sources: float
    together: float

    @property
    def related(self) -> bool:
        return bool(max(self.by_edges, self.by_sources, self.together) > 1)

    @property
    def chance(self) -> float:
        """That the matching as a whole is real."""
        return float(expit(STEEPNESS * (max(self.by_edges, self.by_sources, self.together) - EVEN_ODDS)))


CERTAIN = Verdict(np.inf, 0.0, 0.0)


def lead(answer: Evidence, rival: Evidence, edges_only: bool = False) -> float:
    """How far the answer is ahead of a rival, as a multiple of what chance gives."""
    weight, other = (found.by_edges if edges_only else found.log_ratio for found in (answer, rival))
    # Making fewer pairs is no lead, and neither is making more at a loss.
    gap, pairs = weight - other - max(answer.naming - rival.naming, 0), np.count_nonzero(answer.strength > 0)
    by_chance = GAP_PER_PAIR * pairs + GAP_PER_ROOT * np.sqrt(pairs + 4) + GAP_SHARE * max(weight, 0)
    return float(gap / by_chance)


def judge(problem: Problem, best: Attempt, attempts: list[Attempt], rivals: list[Attempt]) -> Verdict:
    """`attempts` are the search's, best first, and `rivals` each turn's."""
    evidence, (a, b) = best.evidence, (problem.channels.a, problem.channels.b)
    # The rivals had only the solvers that can be run again, so it is their best that is fair to compare.
    fair = next((found for found in attempts if found.solver), best)
    handicap = 1 if evidence.surplus > DECISIVE / 3 else 3  # for one that a stronger search found
    by_edges, together = (
        max(
            _steepest(fair, attempts, rivals, edges_only),
            _steepest(best, attempts, rivals, edges_only) / handicap,
        )
        for edges_only in (True, False)
    )
    if (problem.seeds >= 0).any():  # no search chose the edges among them
        by_edges = max(by_edges, weigh(problem, problem.seeds).by_edges / DECISIVE)
    # Sources are weighed against the other pairs' scores, so their null holds whatever their structure.
    pairs, alone = int(np.count_nonzero(evidence.hinted)), evidence.by_sources - evidence.naming
    by_sources = alone / (7 + max(pairs, min(a.n, 100)) / 8)
    if rivals and alone < DECISIVE + pairs / 2:
        nearest = max(found.surplus for found in [rivals[0].evidence, *_unasked(best, attempts)])
        by_sources = min(by_sources, (evidence.surplus - nearest) / (3.3 * np.sqrt(pairs + 1)))
    bound = best_surplus(problem, best.partner, evidence) / DECISIVE if problem.like_random else 0.0
    if len(a.idx) == 0 or len(b.idx) == 0:
        return Verdict(0.0, max(by_sources, bound), 0.0)
    if problem.like_random:
        by_edges = max(by_edges, (evidence.by_edges + min(alone, 0)) / DECISIVE if problem.hinted else bound)
    lost = 1 - evidence.seen.conserved.sum() / max(len(a.idx), len(b.idx))
    if lost < NEAR_COPY:
        by_edges = max(by_edges, 2 - lost / NEAR_COPY)
    return Verdict(by_edges, by_sources, max(together, bound))


def _steepest(answer: Attempt, attempts: list[Attempt], rivals: list[Attempt], edges_only: bool) -> float:
    """Mirror images end in a sharp step down to the next rival. Chance matchings fall off by degrees."""
    if not rivals:
        return 0.0
    turns = [rival.evidence for rival in rivals]
    first = min(lead(answer.evidence, other, edges_only) for other in [turns[0], *_unasked(answer, attempts)])
    return max([first, *(lead(ahead, behind, edges_only) / 2 for ahead, behind in pairwise(turns))])


def _unasked(answer: Attempt, attempts: list[Attempt]) -> list[Evidence]:
    """Of the attempts that found something else, and are rivals too."""
    different = (found.evidence for found in attempts if found.agreement(answer) <= ALIKE)
    return [found for found in different if 2 * found.log_ratio > answer.evidence.log_ratio]
