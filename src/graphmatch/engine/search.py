"""Which attempts to make, from the cheapest up, and when to stop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graphmatch.engine import rounding
from graphmatch.engine.anchors import make_prior
from graphmatch.engine.compare import compare_all_pairs
from graphmatch.engine.few_candidates import Prior
from graphmatch.engine.plan import Plan
from graphmatch.engine.rounding import polish
from graphmatch.engine.schedule import COOL, SHARP, Schedule
from graphmatch.engine.signatures import make_signatures
from graphmatch.engine.spread import spread_beliefs
from graphmatch.evidence.likelihood import DECISIVE, Evidence, best_surplus, weigh
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array
from graphmatch.runtime import each

Try = Callable[[np.random.Generator], Array]
TUNE = dict(tol=0.04, waves=2, log=None, cheap=2.5e7)
SPREAD = Schedule(survival=0.8, beta=(1, 1), measure_from=2)
CREEP = Schedule(survival=0.8, beta=(0.6, 0.6), measure_from=0.02)


@dataclass(frozen=True)
class Attempt:
    partner: Array
    evidence: Evidence
    name: str = ""


def search(problem: Problem, plan: Plan, rng: np.random.Generator) -> list[Attempt]:
    """The attempts that explain the graphs about equally well, best first."""
    channels = problem.channels
    plain = problem.clustering == 0 and not (channels.a.uneven or channels.b.uneven)
    regular = min(channels.a.degree.var(), channels.b.degree.var()) < 0.5 * channels.a.degree.mean() * (1 - channels.a.density)
    prior = make_prior(make_signatures(channels, 6, regular or not plain), 0.8)
    attempts: list[Attempt] = []

    def attempt(job: tuple[Try, np.random.Generator]) -> Attempt:
        partner = job[0](job[1])
        partner = polish(problem, partner, prior, rounding.TUNE["quick" if plain else "slow"], job[1])
        return Attempt(partner, weigh(problem, partner), job[0].func.__name__[:3] + str(job[0].args[1].beta[0]))

    for wave in _waves(problem, plan, prior, plain, regular, attempts):
        jobs = list(zip(wave, rng.spawn(len(wave)), strict=True))
        attempts += each(attempt, jobs) if len(channels.a.idx) < 2e6 else map(attempt, jobs)
        attempts.sort(key=lambda attempt: -attempt.evidence.surplus)
        if plain and best_surplus(problem, attempts[0].partner, attempts[0].evidence) > DECISIVE:
            return attempts[:1]
    if TUNE["log"]: TUNE["log"](attempts)
    best = attempts[0].evidence
    return [a for a in attempts if a.evidence.surplus >= best.surplus - TUNE["tol"] * best.conserved]


def _waves(problem: Problem, plan: Plan, prior: Prior, plain: bool, regular: bool, attempts: list[Attempt]) -> Iterator[list[Try]]:
    cost = plan.sweep_cost(problem)

    def spread(schedule: Schedule, anchors: int = 4000, prior: Prior = prior) -> Try:
        return partial(spread_beliefs, problem, schedule, prior, anchors)

    def compare(schedule: Schedule) -> Try:
        return partial(compare_all_pairs, problem, schedule)

    if plain:
        yield [spread(SPREAD)]
        if cost < 2.5e8 * plan.effort:
            yield [compare(replace(SHARP, walks=regular))]
        else:
            yield [spread(SPREAD, 16000, make_prior(make_signatures(problem.channels, 7, regular), 0.78))]
        return
    for wave in range(TUNE["waves"]):
        jitter = 0.3 * (wave > 0)
        if cost < TUNE["cheap"]:
            yield [spread(replace(CREEP, jitter=jitter)), compare(replace(COOL if wave % 2 == 0 else SHARP, jitter=0.3 * (wave > 1)))]
        else:
            yield [spread(replace(CREEP, jitter=jitter)), spread(replace(CREEP, beta=(0.35, 0.8), sweeps=16, jitter=0.3))]
