"""Which attempts to make, from the cheapest up, and when to stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphmatch.model.likelihood import DECISIVE, best_surplus, hopeless, weigh
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.search.annealing import ANNEAL, QUENCH, Rounds, Start, polish
from graphmatch.search.attempt import ALIKE, Attempt, Solver
from graphmatch.search.plan import Plan
from graphmatch.search.schedule import COOL, CRAWL, CREEP, PERSIST, RESTARTS, SHARP, SPREAD, rounded
from graphmatch.search.solvers import TREE_EDGES, UNUSUAL, Solvers, by_hints

# Costs are `Plan.sweep_cost`, and the limits grow with effort.
TRIVIAL_COST = 3e5  # below it, comparing all pairs is quicker than making signatures
SECOND_OPINION_COST = 4e7  # all pairs are compared, and again while the sweeps cost this much together
LAST_RESORT_COST = 2.5e8  # all pairs are compared because nothing else has found a match
# From this density a vertex's votes reach every other, and few candidates save nothing.
CROWDED = 0.06
# Larger graphs fill both threads with one attempt, and get no second opinion.
LARGE_HALF_EDGES = 2e6
# Two attempts have found the same thing when they are this close in shortfall.
CLOSE = 0.003
# Below this survival attempts can agree and still both fall short.
NOISY = 0.75
# For full matrices: the correlations assumed, in turn. The first solves all from sigma = 0.8 down to none.
CORRELATIONS = (0.6, 0.67, 0.56, 0.58, 0.54, 0.75)


class Step(NamedTuple):
    """Solvers that run side by side, up to `times` times while they are `wanted`. Both get the turn."""

    solvers: Callable[[int], Sequence[Solver]]
    times: float = 1
    wanted: Callable[[int], bool] = lambda _: True
    repeatable: bool = True  # False for solvers that start from earlier attempts


class Search:
    def __init__(self, problem: Problem, plan: Plan, rng: np.random.Generator) -> None:
        self.problem, self.plan, self.rng = problem, plan, rng
        self.solvers, self.cost = Solvers(problem), plan.sweep_cost(problem)
        self.cheap = self.cost < 10 * TRIVIAL_COST
        self.large = len(problem.channels.a.idx) > LARGE_HALF_EDGES
        # Edges of random graphs decide at once. All else needs its rates fitted over several rounds.
        self.rounds = (
            QUENCH
            if problem.like_random and (problem.sources.matrices or len(problem.channels.a.idx))
            else ANNEAL
        )
        self.attempts: list[Attempt] = []  # best first

    def run(self) -> list[Attempt]:
        problem = self.problem
        if problem.sources.matrices:
            steps = self._matrix_steps()
        elif len(problem.channels.a.idx) == 0 or len(problem.channels.b.idx) == 0:
            steps = [Step(lambda _: [by_hints])]
        else:
            steps = self._random_steps() if problem.like_random else self._structured_steps()
        for step in steps:
            for turn in range(int(step.times)):
                # Where the likelihood can be trusted, the first success ends the search.
                # The rival test needs one attempt that it can repeat.
                searched = any(attempt.solver for attempt in self.attempts)
                if problem.like_random and searched and self.attempts[0].evidence.surplus > DECISIVE:
                    return self.attempts
                if step.wanted(turn):
                    self.add(step.solvers(turn), step.repeatable)
        return self.attempts

    def add(self, solvers: Sequence[Solver], repeatable: bool = True, rounds: Rounds | None = None) -> None:
        made = self.attempt(self.problem, solvers, rounds)
        self.attempts += made if repeatable else [replace(attempt, solver=None) for attempt in made]
        self.attempts.sort(key=lambda attempt: -attempt.evidence.surplus)

    def attempt(
        self,
        problem: Problem,
        solvers: Sequence[Solver],
        rounds: Rounds | None = None,
        like: Attempt | None = None,
    ) -> list[Attempt]:
        """Solve and polish. `problem` is this search's, or the same with more pairs forbidden.

        Polishing keeps to the rates of an attempt that the results should be `like`.
        """
        rates = None if like is None or problem.sources.matrices else like.near.posterior.under(problem)

        def attempt(job: tuple[Solver, np.random.Generator]) -> Attempt:
            solver, rng = job
            found = solver(problem, rng)
            if not isinstance(found, np.ndarray):
                firm = rounded(found, problem.seeds, 0.3)
                return Attempt(firm, weigh(problem, firm), Start.at(problem, firm), solver, beliefs=found)
            found = problem.sources.mask.kept(found)
            if hopeless(problem, found):
                return Attempt(found, weigh(problem, found), Start.at(problem, found), solver, abandoned=True)
            partner, near = polish(problem, found, self.solvers.prior, rounds or self.rounds, rng, rates)
            return Attempt(partner, weigh(problem, partner), near, solver)

        jobs = list(zip(solvers, self.rng.spawn(len(solvers)), strict=True))
        together = not self.large and self.plan.fits_twice(problem)
        return each(attempt, jobs) if together else list(map(attempt, jobs))

    def succeeded(self) -> bool:
        """Whether another way of looking at the graphs would be a waste."""
        best, *others = self.attempts
        repeated = self.problem.like_random or any(other.agreement(best) > ALIKE for other in others)
        return repeated and best_surplus(self.problem, best.partner, best.evidence) > DECISIVE

    def _matrix_steps(self) -> list[Step]:
        solve, effort = self.solvers, self.plan.effort
        # Message passing relies on averages, which fail in small matrices and in those of low rank.
        averaging = self.problem.like_random and min(self.problem.shape) >= 200
        return [
            Step(lambda _: [solve.amp(CORRELATIONS[0], 30 * effort)]),
            Step(lambda _: [solve.annealing(0)], not averaging),
            Step(lambda _: [by_hints], self.problem.hinted),
            Step(
                lambda turn: [solve.amp(CORRELATIONS[1 + turn], 30 * effort)],
                effort,
                lambda _: not self.succeeded(),
            ),
            Step(
                lambda _: [solve.annealing(1)] * 2,
                2 * effort * (not averaging),
                lambda _: not self.succeeded(),
            ),
        ]

    def _random_steps(self) -> list[Step]:
        problem, solve, effort, a = self.problem, self.solvers, self.plan.effort, self.problem.channels.a
        dense = self.cost < LAST_RESORT_COST * effort
        sparse = not dense or (self.cost > TRIVIAL_COST and a.density < CROWDED) or len(a.place) > 0
        # In a sparse graph a pair's echo is partly news, since few other paths bring it.
        sharp = replace(SHARP, cavity=0.8 if len(a.idx) < 15 * a.n else 1.0)

        def tree_edges(turn: int) -> int:
            return TREE_EDGES + (turn + 1) * (not dense)

        def wider(turn: int) -> list[Solver]:
            signature = tree_edges(turn), not self.large, 0.75
            return [solve.sparse(PERSIST, UNUSUAL * 4 ** (turn + 1), signature=signature)]

        def restarts(turn: int) -> list[Solver]:
            return [
                solve.dense(replace(one, jitter=0.3 * (turn > 1))) for one in RESTARTS[2 * (turn % 2) :][:2]
            ]

        return [
            Step(lambda _: [solve.sparse(SPREAD)], sparse),
            Step(lambda _: [by_hints], problem.hinted and sparse),
            Step(
                wider,
                sparse * (1 + (effort > 1 and not dense)),
                lambda t: self.plan.fits_signatures(problem, tree_edges(t)),
            ),
            # Cycles cost more to count than an easy pair does to solve.
            Step(lambda _: [solve.dense(replace(sharp, sweeps=10), walks=False)], not sparse),
            Step(lambda _: [by_hints], problem.hinted and not sparse),
            Step(lambda _: [solve.dense(sharp)], dense),
            Step(restarts, effort**2 * min(2, 0.375 * SECOND_OPINION_COST / self.cost)),
        ]

    def _structured_steps(self) -> list[Step]:
        """Here wrong matchings can look likely too, so attempts go on until two find the same."""
        problem, solve, effort = self.problem, self.solvers, self.plan.effort
        opinions = SECOND_OPINION_COST * effort / self.cost
        last_resort = self.cost < LAST_RESORT_COST * effort
        regrown_from: list[Attempt] = []

        def noisy(_: int) -> bool:
            return min(self.attempts[0].evidence.seen.survival) < NOISY

        def unsettled(turn: int) -> bool:
            return not self._converged() or (turn == 0 and noisy(turn))

        def lost(_: int) -> bool:
            return (
                opinions < 1
                and not self._converged()
                and self.attempts[1].agreement(self.attempts[0]) < ALIKE
            )

        def improving(_: int) -> bool:
            best, second = self.attempts[:2]
            stalled = any(before.shortfall(best) < CLOSE for before in regrown_from)
            return not (self._converged() or stalled or second.agreement(best) < 0.2)

        def regrowth(turn: int) -> list[Solver]:
            """Keep what the two best found alike, and grow the rest again."""
            best, second = self.attempts[:2]
            regrown_from.append(best)
            agreed = np.where(best.partner == second.partner, best.partner, -1)
            halves = (replace(one, half=2 * (turn % 4) + 2 + side) for side, one in enumerate((CREEP, CRAWL)))
            return [solve.sparse(schedule, 4 * UNUSUAL, agreed) for schedule in halves]

        def dense(turn: int) -> list[Solver]:
            return [solve.dense(replace(schedule, jitter=0.5 * (turn > 0))) for schedule in (COOL, SHARP)]

        def cores(_: int) -> list[Solver]:
            return [solve.from_core(size) for size in (2000, 1000) if self.plan.fits_core(problem, size)]

        return [
            Step(lambda _: [solve.sparse(replace(CREEP, half=0)), solve.sparse(replace(CRAWL, half=1))]),
            Step(lambda _: [by_hints], problem.hinted, lambda _: not self._converged()),
            Step(lambda _: [solve.sparing()], last_resort and bool((problem.seeds >= 0).any()), noisy),
            Step(dense, min(3 * effort, max(opinions / 4, min(opinions, 1))), unsettled),
            Step(lambda _: [solve.dense(SHARP)], last_resort and not problem.structure.clustering, lost),
            Step(cores, 1, lost),
            Step(
                regrowth,
                effort * min(4, LARGE_HALF_EDGES / 5 // (len(problem.channels.a.idx) + 1)),
                improving,
                False,
            ),
        ]

    def _converged(self) -> bool:
        best, second = self.attempts[:2]
        if best.beliefs is not None:  # polished attempts fell behind unpolished beliefs, and so would more
            return True
        close = second.shortfall(best) < CLOSE / self.plan.effort and second.agreement(best) > 0.5
        return close and len(self.attempts) > self.plan.effort
