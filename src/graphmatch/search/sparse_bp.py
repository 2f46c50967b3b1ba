"""An attempt in the few-candidates form: from first guesses, sweep until the matching stops growing."""

from __future__ import annotations

from itertools import count

import numpy as np

from graphmatch.arrays import Array
from graphmatch.hints import with_seeds
from graphmatch.model.likelihood import hopeless
from graphmatch.model.noise import Noise
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import progress
from graphmatch.search.guesses import first_guesses
from graphmatch.search.schedule import MEASURE_EVERY, Schedule, firm_pairs, measure
from graphmatch.search.signatures import Prior
from graphmatch.search.sparse_beliefs import FewCandidates
from graphmatch.search.sparse_messages import Rules
from graphmatch.wording import SURE

# Signatures and votes overlap, so a signature counts for this much.
SIGNATURE_WEIGHT = 0.6
# The log odds at which the pairs of an earlier result are held.
HELD_START = 2.0
# A vertex's unlisted options count as at least this share of b, however few are free.
LEAST_FREE = 0.02
# Growth has stopped when the sure pairs gain less than this share in `Schedule.patience` sweeps.
LEAST_GROWTH = 0.002
# Up to this share of the vertices, sure pairs may all be chance ones.
FEW = 0.3
# Growth by this factor a sweep, from this share of sure pairs, will finish by itself.
FAST_GROWTH, FAST_FROM, FAST_PAIRS = 2.0, 0.01, 500
# Below this factor the hurry ends.
SLOWED = 1.1
# The rest is left to the sampler when nearly all pairs are sure, or most are and growth has stalled.
NEARLY_ALL, MOST, STALLED = 0.99, 0.9, 1.02


def spread_beliefs(
    problem: Problem,
    schedule: Schedule,
    prior: Prior,
    guess: Array,
    start: Array | None = None,
    most_visits: float = np.inf,
) -> tuple[Array, int]:
    """A partial matching, grown from a `guess` for some vertices and from `start`; and the visits made."""
    n_a, n_b = problem.shape
    noise, affinity = Noise.assumed(problem.channels, schedule.survival), problem.assumed
    guesses, held = first_guesses(problem, guess)
    if schedule.half is not None:  # vertices are shuffled, so any bit of their number splits them at random
        held[(np.arange(n_a) >> (schedule.half // 2)) % 2 != schedule.half % 2] = -np.inf
    if start is not None:
        guesses[start >= 0, 0], held[start >= 0] = start[start >= 0], HELD_START
    beliefs = FewCandidates(problem.channels, guesses, held, problem.seeds)
    state, history, hurry = beliefs.state, [0], False
    for sweep in count():
        placed = float(state.mass_a.sum())
        progress("Spreading beliefs", placed / min(n_a, n_b))
        free = max(np.sqrt(max(n_a - placed, 1) * max(n_b - placed, 1)), LEAST_FREE * n_b)
        weights = schedule.beta_at(sweep), float(schedule.cavity), SIGNATURE_WEIGHT * schedule.prior
        hold, log_odds = sweep < schedule.patience, -float(np.log(free))
        if sweep == schedule.patience:
            state.awake[held > -np.inf] = True
        beliefs.sweep(
            noise,
            affinity,
            prior,
            Rules(noise.edge_weights, noise.typical_weight, *weights, log_odds, hold, hurry),
        )
        before, sure = history[-1], int(np.count_nonzero(state.belief > SURE))
        history.append(sure)
        if sure > NEARLY_ALL * min(n_a, n_b) or beliefs.visits > most_visits:
            break
        if hurry and sure < SLOWED * before:
            hurry = False
            state.awake[:] = True
        elif sure > MOST * min(n_a, n_b) and sure < STALLED * before:
            break
        elif problem.like_random and sweep and sure > max(FAST_GROWTH * before, FAST_FROM * n_a, FAST_PAIRS):
            hurry = True
        growth = max(LEAST_GROWTH, schedule.early_growth * (sure < FEW * n_a))
        if sweep >= 2 * schedule.patience and sure <= max(history[: -schedule.patience]) * (1 + growth):
            break
        if sweep > schedule.patience and (sweep + 1).bit_count() == 1:
            firm = with_seeds(firm_pairs(state.best, state.belief, n_b, SURE), problem.seeds)
            if hopeless(problem, firm):
                return firm, beliefs.visits
        if sure > schedule.measure_from * min(n_a, n_b) and (sweep + 1) % MEASURE_EVERY == 0:
            noise, affinity = measure(problem, firm_pairs(state.best, state.belief, n_b))
            if (sweep + 1).bit_count() == 1:  # ever more rarely, since the rates change ever less
                beliefs.wake_all()
    return with_seeds(firm_pairs(state.best, state.belief, n_b, 0.3), problem.seeds), beliefs.visits
