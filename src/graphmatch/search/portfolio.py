"""Which attempts to make, from the cheapest up, and when to stop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np

from graphmatch.arrays import Array
from graphmatch.certainty.confidence import REPRODUCED
from graphmatch.model.likelihood import DECISIVE, best_surplus, hopeless, weigh
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import each
from graphmatch.search.attempt import ALIKE, Attempt, Pool
from graphmatch.search.dense_bp import compare_all_pairs, compare_cores
from graphmatch.search.fusion import fuse
from graphmatch.search.marginals import Start
from graphmatch.search.plan import Plan
from graphmatch.search.prior import Prior, make_prior
from graphmatch.search.rounding import ANNEAL, QUENCH, Rounds, polish
from graphmatch.search.schedule import COOL, CRAWL, CREEP, PERSIST, RESTARTS, SHARP, SPREAD, Schedule
from graphmatch.search.signatures import Signatures, make_signatures
from graphmatch.search.sparse_bp import spread_beliefs

Propagate = Callable[[np.random.Generator], Array]

# Trees of up to this many edges make a signature, and this many vertices are compared all against all.
TREE_EDGES, ANCHORS = 6, 4000
# Costs are `Plan.sweep_cost`, and the limits grow with effort.
TRIVIAL_COST = 3e5  # below it, comparing all pairs is quicker than making signatures
RESTART_BUDGET = 3e7  # restarts are made while their sweeps cost this much together
SECOND_OPINION_COST = 4e7  # all pairs are compared although spreading has found something
LAST_RESORT_COST = 2.5e8  # all pairs are compared because it has not
QUICK_SWEEPS = 10
CORE_SIZES = (2000, 1000)
# From this density a vertex's votes reach every other, and spreading saves nothing.
CROWDED = 0.06
# Larger graphs fill both threads with one attempt, and get no second opinion.
LARGE_HALF_EDGES = 2e6
# Two attempts have found the same thing when they are this close in shortfall and agreement.
CLOSE, SAME = 0.003, 0.5
MOST_REGROWTHS = 4
# Below this survival attempts can agree and still both fall short.
NOISY = 0.75


class Search:
    def __init__(self, problem: Problem, plan: Plan, rng: np.random.Generator) -> None:
        self.problem, self.plan, self.rng = problem, plan, rng
        self.cost = plan.sweep_cost(problem)
        self.large = len(problem.channels.a.idx) > LARGE_HALF_EDGES
        self.attempts: list[Attempt] = []

    def run(self) -> list[Attempt]:
        """Every attempt made, best first."""
        for wave in self._random_graph_waves() if self.problem.like_random else self._real_graph_waves():
            self._make(wave, QUENCH if self.problem.like_random else ANNEAL)
        return self.attempts

    def adopt(self, partners: list[Array]) -> None:
        """Count matchings that were found elsewhere among the attempts."""
        self._make([lambda _, partner=partner: partner for partner in partners], QUENCH)  # type: ignore[misc]

    def pool(self) -> Pool:
        pool, (best, *others) = Pool.of(self.attempts, self.problem.like_random), self.attempts
        if self.problem.like_random or not others:
            return pool
        fused = reduce(partial(fuse, best.near.posterior), (other.partner for other in others), best.partner)
        return pool.led_by(Attempt(fused, weigh(self.problem, fused), best.near))

    def succeeded(self) -> bool:
        best = self.attempts[0]
        reproduced = Pool.of(self.attempts, self.problem.like_random).reproduced
        return reproduced > ALIKE and best_surplus(self.problem, best.partner, best.evidence) > DECISIVE

    def _make(self, wave: list[Propagate], rounds: Rounds) -> None:
        def attempt(job: tuple[Propagate, np.random.Generator]) -> Attempt:
            propagate, rng = job
            found = propagate(rng)
            if hopeless(self.problem, found):
                return Attempt(
                    found, weigh(self.problem, found), Start.at(self.problem, found), abandoned=True
                )
            partner, near = polish(self.problem, found, lambda: self.prior, rounds, rng)
            return Attempt(partner, weigh(self.problem, partner), near)

        jobs = list(zip(wave, self.rng.spawn(len(wave)), strict=True))
        together = not self.large and self.plan.fits_twice(self.problem)
        self.attempts += each(attempt, jobs) if together else map(attempt, jobs)
        self.attempts.sort(key=lambda attempt: -attempt.evidence.surplus)

    def _random_graph_waves(self) -> Iterator[list[Propagate]]:
        """Here the likelihood can be trusted, so the first success ends the search."""
        for wave in self._ladder():
            yield wave
            if self.attempts[0].evidence.surplus > DECISIVE:
                return

    def _ladder(self) -> Iterator[list[Propagate]]:
        a, effort = self.problem.channels.a, self.plan.effort
        affordable = self.cost < LAST_RESORT_COST * effort
        if not affordable or (self.cost > TRIVIAL_COST and a.density < CROWDED):
            yield [self._spread(SPREAD, self.prior)]
            for step in range(1, 2 + (effort > 1)):
                edges = TREE_EDGES + step * (not affordable)
                if self.plan.fits_signatures(self.problem, edges) and (step == 1 or not affordable):
                    wider = make_prior(make_signatures(self.problem.channels, edges, not self.large), 0.75)
                    yield [self._spread(PERSIST, wider, ANCHORS * 4**step)]
        if affordable:
            # In a sparse graph a pair's echo is partly news, since few other paths bring it.
            cavity = 0.8 if len(a.idx) < 15 * a.n else 1.0
            first = replace(SHARP, cavity=cavity)
            if not self.attempts:  # cycles cost more to count than an easy pair does to solve
                degrees = make_signatures(self.problem.channels, 1, False)
                yield [partial(compare_all_pairs, self.problem, replace(first, sweeps=QUICK_SWEEPS), degrees)]
            yield [self._compare(first)]
            for wave in range(min(2 * effort**2, int(RESTART_BUDGET * effort**2 / 2 / self.cost))):
                restarts = RESTARTS[2 * (wave % 2) :][:2]
                yield [self._compare(replace(restart, jitter=0.3 * (wave > 1))) for restart in restarts]

    def _real_graph_waves(self) -> Iterator[list[Propagate]]:
        """Here wrong matchings can look likely too, so the search ends when two attempts find the same."""
        effort, prior = self.plan.effort, self.prior
        yield [self._spread(replace(CREEP, half=0), prior), self._spread(replace(CRAWL, half=1), prior)]
        noisy = min(self.attempts[0].evidence.seen.survival) < NOISY
        if self.cost < SECOND_OPINION_COST * effort:
            for wave in range(max(1, min(3 * effort, int(RESTART_BUDGET * effort / 3 / self.cost)))):
                if self._converged() and (wave or not noisy):
                    return
                yield [
                    self._compare(replace(schedule, jitter=0.5 * (wave > 0))) for schedule in (COOL, SHARP)
                ]
        elif self.attempts[1].agreement(self.attempts[0]) < ALIKE:
            if self.problem.clustering == 0 and self.cost < LAST_RESORT_COST * effort:
                yield [self._compare(SHARP)]
            yield [self._cores(size) for size in CORE_SIZES if self.plan.fits_core(self.problem, size)]
        before = None
        for wave in range(
            effort * min(MOST_REGROWTHS, int(LARGE_HALF_EDGES / 5 / (len(self.problem.channels.a.idx) + 1)))
        ):
            best, second = self.attempts[:2]
            if (
                self._converged()
                or second.agreement(best) < REPRODUCED
                or (before and before.shortfall(best) < CLOSE)
            ):
                return
            before = best
            # Keep what both found, and grow the rest again.
            agreed = np.where(best.partner == second.partner, best.partner, -1)
            yield [
                self._spread(replace(schedule, half=2 * (wave % 4) + 2 + side), prior, 4 * ANCHORS, agreed)
                for side, schedule in enumerate((CREEP, CRAWL))
            ]

    def _converged(self) -> bool:
        best, second = self.attempts[:2]
        close = second.shortfall(best) < CLOSE / self.plan.effort and second.agreement(best) > SAME
        return close and len(self.attempts) > self.plan.effort

    @cached_property
    def prior(self) -> Prior:
        return make_prior(
            make_signatures(self.problem.channels, TREE_EDGES, not self.problem.like_random), 0.8
        )

    @cached_property
    def degrees_and_cycles(self) -> Signatures:
        """The all-pairs form works out the trees itself."""
        return make_signatures(self.problem.channels, 1, True)

    def _spread(
        self, schedule: Schedule, prior: Prior, anchors: int = ANCHORS, start: Array | None = None
    ) -> Propagate:
        return lambda _: spread_beliefs(self.problem, schedule, prior, anchors, start)

    def _compare(self, schedule: Schedule) -> Propagate:
        signatures = self.degrees_and_cycles
        return lambda rng: compare_all_pairs(self.problem, schedule, signatures, rng)

    def _cores(self, size: int) -> Propagate:
        problem, prior = self.problem, self.prior

        def grow_from_core(rng: np.random.Generator) -> Array:
            core = compare_cores(problem, COOL, size, rng)
            if not problem.clustering and best_surplus(problem, core, weigh(problem, core)) < 0:
                return problem.seeds.copy()
            return spread_beliefs(problem, CREEP, prior, 1, core)

        return grow_from_core
