"""An attempt in the few-candidates form: from first guesses, sweep until the matching stops growing."""

from __future__ import annotations

import numpy as np

from graphmatch.engine.anchors import choose_anchors
from graphmatch.engine.few_candidates import FewCandidates, Prior, Rules
from graphmatch.engine.schedule import Schedule, firm_pairs, measure, with_seeds
from graphmatch.evidence.noise import Noise
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array
from graphmatch.runtime import progress

TUNE = dict(sw=0.6, hold=6, ss=0.8, parts=4, budget=2000, lam=0.02, meas=4, gamma=0.0, patience=4)


def spread_beliefs(
    problem: Problem, schedule: Schedule, prior: Prior, anchors: int, start: Array | None = None
) -> Array:
    """A partial matching, grown from `anchors` unusual vertices and from the pairs of `start`."""
    n_a, n_b = problem.shape
    noise, affinity = Noise.assumed(problem.channels, schedule.survival), problem.sources.weigh()
    guesses, held = choose_anchors(problem, prior, affinity, anchors)
    if schedule.half is not None:  # vertices are shuffled, so any bit of their number splits them at random
        held[(np.arange(n_a) >> (schedule.half // 2)) % 2 != schedule.half % 2] = -np.inf
    if start is not None:
        guesses[:, 0], held[:] = start, np.where(start >= 0, 2, -np.inf)
    beliefs = FewCandidates(problem.channels, guesses, held, problem.seeds, TUNE["budget"])
    state, history = beliefs.state, []
    for sweep in range(100000):
        placed = float(state.mass_a.sum())
        progress("Spreading beliefs", placed / min(n_a, n_b))
        free = max(np.sqrt(max(n_a - placed, 1) * max(n_b - placed, 1)), TUNE["lam"] * n_b)
        rules = Rules(
            noise.edge_weights,
            noise.typical_weight,
            schedule.beta_at(sweep),
            schedule.cavity,
            TUNE["sw"] * schedule.prior,
            -float(np.log(free)),
            sweep < TUNE["hold"],
        )
        if sweep == TUNE["hold"]:
            state.awake[held > -np.inf] = True
        parts = TUNE["parts"] if np.count_nonzero(state.awake) > 20000 else 1
        visited = sum(beliefs.sweep(noise, affinity, prior, rules, slice(n_a * p // parts, n_a * (p + 1) // parts)) for p in range(parts))
        sure = np.count_nonzero(state.belief > 0.9)
        history.append(sure)
        if TUNE.get("v"): TUNE["v"](sweep, visited, sure, state, noise)
        if sure > 0.9 * min(n_a, n_b) and visited < 0.01 * n_a:
            break
        if sweep >= TUNE["hold"] + TUNE["patience"] and sure <= max(history[: -TUNE["patience"]]) * 1.001:
            break
        if sure > schedule.measure_from * min(n_a, n_b) and (sweep + 1) % TUNE["meas"] == 0:
            noise, affinity = measure(problem, firm_pairs(state.best, state.belief, n_b))
            beliefs.wake_all()
    return with_seeds(firm_pairs(state.best, state.belief, n_b, 0.3), problem.seeds)
