"""Which attempts to make, from the cheapest up, and when to stop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from graphmatch.engine import rounding
from graphmatch.engine.anchors import make_prior
from graphmatch.engine.attempt import Attempt
from graphmatch.engine.compare import compare_all_pairs, compare_cores
from graphmatch.engine.few_candidates import Prior
from graphmatch.engine.plan import Plan
from graphmatch.engine.rounding import polish
from graphmatch.engine.schedule import COOL, SHARP, Schedule
from graphmatch.engine.signatures import make_signatures
from graphmatch.engine.spread import spread_beliefs
from graphmatch.evidence.likelihood import DECISIVE, best_surplus, weigh
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array
from graphmatch.runtime import each

Try = Callable[[np.random.Generator], Array]
TUNE = dict(log=None, cheap=4e7, close=0.003, budget=4e7)
SPREAD = Schedule(survival=0.8, beta=(1, 1), measure_from=2)
CREEP = Schedule(survival=0.8, beta=(0.6, 0.6), measure_from=0.02)
CRAWL = replace(CREEP, beta=(0.35, 0.8), sweeps=16)


class Search:
    def __init__(self, problem: Problem, plan: Plan, rng: np.random.Generator) -> None:
        self.problem, self.plan, self.rng = problem, plan, rng
        a, b = problem.channels.a, problem.channels.b
        self.plain = problem.clustering == 0 and not (a.uneven or b.uneven)
        self.regular = min(a.degree.var(), b.degree.var()) < 0.5 * len(a.idx) / a.n * (1 - a.density)
        self.prior = make_prior(make_signatures(problem.channels, 6, self.regular or not self.plain), 0.8)
        self.cost = plan.sweep_cost(problem)
        self.attempts: list[Attempt] = []

    def run(self) -> list[Attempt]:
        """Every attempt made, best first."""
        for wave in self._plain_waves() if self.plain else self._real_waves():
            jobs = list(zip(wave, self.rng.spawn(len(wave)), strict=True))
            self.attempts += each(self._attempt, jobs) if len(self.problem.channels.a.idx) < 2e6 else map(self._attempt, jobs)
            self.attempts.sort(key=lambda attempt: -attempt.evidence.surplus)
            if self._finished():
                break
        if TUNE["log"]: TUNE["log"](self.attempts)
        return self.attempts

    def _attempt(self, job: tuple[Try, np.random.Generator]) -> Attempt:
        propagate, rng = job
        partner = polish(self.problem, propagate(rng), self.prior, rounding.TUNE["quick" if self.plain else "slow"], rng)
        return Attempt(partner, weigh(self.problem, partner), getattr(propagate, "name", ""))

    def _finished(self) -> bool:
        best, *others = self.attempts
        if self.plain:
            return best_surplus(self.problem, best.partner, best.evidence) > DECISIVE
        return others[0].shortfall(best) < TUNE["close"] / self.plan.effort and others[0].agreement(best) > 0.7 and len(others) >= self.plan.effort

    def _spread(self, schedule: Schedule, anchors: int = 4000, prior: Prior | None = None) -> Try:
        f = lambda rng: spread_beliefs(self.problem, schedule, prior or self.prior, anchors)
        f.name = "spr"
        return f

    def _compare(self, schedule: Schedule) -> Try:
        f = lambda rng: compare_all_pairs(self.problem, schedule, rng)
        f.name = "cool" if schedule.cavity < 1 else "sharp"
        return f

    def _cores(self, schedule: Schedule, size: int) -> Try:
        f = lambda rng: spread_beliefs(self.problem, CREEP, self.prior, 1, compare_cores(self.problem, schedule, size, rng))
        f.name = "core"
        return f

    def _plain_waves(self) -> Iterator[list[Try]]:
        a = self.problem.channels.a
        if self.cost > 3e5 and (a.density < 0.05 or self.cost > 2.5e8):
            yield [self._spread(SPREAD)]
        if self.cost < 2.5e8 * self.plan.effort:
            yield [self._compare(replace(SHARP, walks=self.regular))]
        else:
            yield [self._spread(SPREAD, 16000, make_prior(make_signatures(self.problem.channels, 7, self.regular), 0.78))]

    def _real_waves(self) -> Iterator[list[Try]]:
        yield [self._spread(replace(CREEP, half=0)), self._spread(replace(CRAWL, half=1))]
        effort = self.plan.effort
        if self.cost < TUNE["cheap"] * effort:
            for wave in range(max(1, min(3 * effort, int(TUNE["budget"] * effort / 4 / self.cost)))):
                jitter = 0.5 * (wave > 0)
                yield [self._compare(replace(COOL, jitter=jitter)), self._compare(replace(SHARP, jitter=jitter, sweeps=30))]
        elif self.attempts[1].agreement(self.attempts[0]) < 0.5:
            yield [self._cores(COOL, 2000), self._cores(COOL, 1000)]
        elif len(self.problem.channels.a.idx) < 2e6 * effort:
            yield [self._spread(replace(CREEP, half=2)), self._spread(replace(CRAWL, half=3))]
