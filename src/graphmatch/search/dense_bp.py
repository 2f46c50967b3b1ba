"""An attempt in the all-pairs form: from the prior, sweep until the beliefs stand still."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse
from graphmatch.model.affinity import Affinity, all_hinted
from graphmatch.model.mask import RULED_OUT
from graphmatch.model.noise import Noise
from graphmatch.model.points import correlated
from graphmatch.model.posterior import pair_log_odds
from graphmatch.model.problem import Problem
from graphmatch.model.top_k import top_k_of
from graphmatch.native.runtime import matmul, progress
from graphmatch.search.dense_messages import AllPairs
from graphmatch.search.schedule import MEASURE_EVERY, Schedule, firm_pairs, measure
from graphmatch.search.signatures import Signatures
from graphmatch.search.sinkhorn import pin_seeds
from graphmatch.wording import SURE

# Beliefs stand still when fewer than this share of the firm ones change in a sweep.
STILL = 0.003
# Beliefs that are kept for each vertex: as many as reach `LEAST_BELIEF` in a clique.
LISTED = 20
# The weight in the prior of channel degrees and cycles, and the correlation assumed for each of their edges.
EXTRA_WEIGHT, EXTRA_SURVIVAL = 0.75, 0.8


def compare_all_pairs(
    problem: Problem, schedule: Schedule, signatures: Signatures, rng: np.random.Generator
) -> Sparse:
    """n_a x n_b: each vertex's leading beliefs."""
    n_a, n_b = problem.shape
    beliefs = AllPairs(problem.channels)
    balance = beliefs.balance
    noise, affinity = Noise.assumed(problem.channels, schedule.survival), problem.assumed
    terms = _signature_terms(signatures, schedule, rng)
    beliefs.set_prior(_prior(problem, terms, affinity, beliefs))
    log_odds = pair_log_odds(n_a, n_b, schedule.overlap * min(n_a, n_b))
    beliefs.start(log_odds if schedule.prior else RULED_OUT / 100)  # with no prior, only what is given speaks
    firm = np.full(n_a, -1, np.int32)
    for sweep in range(schedule.sweeps):
        progress("Comparing all pairs", sweep / schedule.sweeps)
        # Both graphs' factors say the same, so each counts half.
        beliefs.sweep(noise, schedule.beta_at(sweep) / 2, float(schedule.cavity), schedule.damping, log_odds)
        before, firm = firm, firm_pairs(balance.best, balance.best_belief, n_b)
        share = np.count_nonzero(firm >= 0) / min(n_a, n_b)
        # Overlap is earned by sure pairs. Mere beliefs drift up: one cluster fits another above chance.
        earned = int(np.count_nonzero(balance.best_belief > SURE))
        log_odds = pair_log_odds(
            n_a, n_b, max(schedule.overlap * min(n_a, n_b), min(earned, 0.95 * min(n_a, n_b)))
        )
        if (
            share > (0.5 if schedule.beta[0] == schedule.beta[1] else 0.98)
            and np.mean(before != firm) < STILL
        ):
            break
        if share > schedule.measure_from and (sweep + 1) % MEASURE_EVERY == 0 and sweep + 1 < schedule.sweeps:
            noise, affinity = measure(problem, firm)
            if problem.sources.any:
                beliefs.set_prior(_prior(problem, terms, affinity, beliefs))
    final = np.ascontiguousarray(beliefs.beliefs())
    columns = top_k_of(final, listed := min(LISTED, n_b))
    entries = np.take_along_axis(final, columns, 1).ravel(), columns.ravel(), np.arange(n_a + 1) * listed
    return sp.csr_array(entries, shape=problem.shape)


def _signature_terms(
    signatures: Signatures, schedule: Schedule, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The prior as a product of two thin matrices."""
    rho = signatures.correlations(max(schedule.survival, 0.7))
    rho[1:] = EXTRA_SURVIVAL ** signatures.edges[1:]
    parts = [
        correlated(signatures.a[:, c], signatures.b[:, c], rho[c]).thin() for c in (slice(1), slice(1, None))
    ]
    lefts: list[Array] = [parts[0][0] * schedule.prior, parts[1][0] * EXTRA_WEIGHT]
    rights = [parts[0][1], parts[1][1]]
    if schedule.jitter:
        lefts.append(rng.standard_normal((len(signatures.a), 16), np.float32) * (schedule.jitter / 4))
        rights.append(rng.standard_normal((len(signatures.b), 16), np.float32))
    return np.hstack(lefts), np.hstack(rights)


def _prior(problem: Problem, terms: tuple[Array, Array], affinity: Affinity, beliefs: AllPairs) -> Array:
    n_a, n_b = problem.shape
    prior = beliefs.scores.reshape(beliefs.rows, beliefs.columns)  # free between sweeps
    prior[:] = 0
    matmul(terms[0], terms[1].T, prior[:n_a, :n_b])
    if problem.sources.any:
        prior[:n_a, :n_b] += all_hinted(affinity)
    pin_seeds(prior, problem.seeds)
    return prior
