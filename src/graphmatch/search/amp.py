"""Solvers for full real matrices, where the neighbours' evidence is a matrix product."""

from __future__ import annotations

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import exact, greedy
from graphmatch.hints import with_seeds
from graphmatch.model.affinity import all_hinted
from graphmatch.model.matrices import Matrices, Part
from graphmatch.model.points import correlated
from graphmatch.model.posterior import pair_log_odds
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import matmul, progress
from graphmatch.native.simd import LANES, padded
from graphmatch.search.sinkhorn import Balance, pin_seeds

# Once beliefs overlap themselves this much, rounding and polishing finish sooner than more sweeps.
FIRM = 0.5
REASSIGNMENTS = 12
ANNEALING = np.geomspace(1, 200, 24)


def pass_messages(problem: Problem, matrices: Matrices, rho: float, sweeps: int) -> Array:
    """Approximate message passing, on the matrices without their dominant directions."""
    parts, hinted = [part.bulk for part in matrices.parts], _hinted(problem)
    beliefs = amp_beliefs(problem, parts, rho, hinted + _profile_prior(matrices, rho), sweeps)
    return _reassigned(problem, parts, hinted, beliefs)


def anneal(problem: Problem, matrices: Matrices, jitter: float, rng: np.random.Generator) -> Array:
    """For matrices of low rank, whose entries repeat each other: firm the beliefs up slowly.

    With `jitter`, rows' profiles count for less and a random leaning for more, so that a restart differs.
    """
    beliefs, hinted = _Beliefs(problem), _hinted(problem)
    prior = hinted + _profile_prior(matrices, 0.9 - 0.4 * jitter)
    x = beliefs.of(prior + np.float32(3 * jitter) * rng.standard_normal(prior.shape, np.float32))
    for step, sharpness in enumerate(ANNEALING):
        progress("Comparing all pairs", step / len(ANNEALING))
        gains = np.asarray(sum(matmul(matmul(part.a, x), part.b.T) for part in matrices.parts))
        gains -= gains.mean(0)
        gains -= gains.mean(1, keepdims=True)
        gains *= np.float32(sharpness / (gains.std() + 1e-9))
        x = (x + beliefs.of(prior + gains - gains.max(1, keepdims=True) + 100, 20)) / 2
    return _reassigned(problem, matrices.parts, hinted, x)


def _hinted(problem: Problem) -> Array:
    if not problem.hinted and not problem.sources.mask.any:
        return np.zeros((1, 1), np.float32)
    return all_hinted(problem.assumed)


def _profile_prior(matrices: Matrices, rho: float) -> Array:
    """The log likelihood ratio of two rows' distributions of entries: the degree profile of a matrix."""
    parts, profiles = matrices.parts, []
    orders = np.array([1] * matrices.diagonals[0].shape[1] + [1, 2, 3] * len(parts))
    for side, diagonal in zip("ab", matrices.diagonals, strict=True):
        moments = []
        for x in (getattr(part, side) for part in parts):  # sums of the first three Hermite polynomials
            squares = np.square(x)
            moments += [x.sum(1), squares.sum(1), np.einsum("ij,ij->i", x, squares) - 3 * x.sum(1)]
        sums = np.column_stack([diagonal, *moments])
        profiles.append((sums - sums.mean(0)) / (sums.std(0) + 1e-3))
    return correlated(profiles[0], profiles[1], rho**orders).scores()


class _Beliefs:
    def __init__(self, problem: Problem) -> None:
        self.seeds, (n_a, n_b) = problem.seeds, problem.shape
        self.balance = Balance(n_a, n_b, padded(n_b) // LANES, 1)
        self.buffer = np.zeros((n_a, padded(n_b)), np.float32)
        self.log_odds = pair_log_odds(n_a, n_b, min(n_a, n_b))

    def of(self, scores: Array, rounds: int = 6) -> Array:
        n_a, n_b = scores.shape
        self.buffer[:, :n_b] = scores
        pin_seeds(self.buffer, self.seeds)
        self.balance.run(self.buffer, self.log_odds, rounds)
        beliefs = self.buffer[:, :n_b] * self.balance.column_scale[:n_b]
        beliefs *= self.balance.row_scale[:n_a, None]
        return beliefs


def amp_beliefs(problem: Problem, parts: list[Part], rho: float, prior: Array, sweeps: int) -> Array:
    """The echo terms take out what a pair hears of itself."""
    beliefs, n = _Beliefs(problem), max(prior.shape)
    scale = np.float32(n**-0.5)
    scores, last = prior, np.zeros_like(prior)
    rights, lefts = [last] * len(parts), [last] * len(parts)
    heard = list(rights)
    seeded = np.count_nonzero(problem.seeds >= 0)
    for sweep in range(sweeps):
        progress("Comparing all pairs", sweep / sweeps)
        x = beliefs.of(scores)
        overlap = float(np.vdot(x, x)) / min(x.shape)
        if sweep and overlap > FIRM + seeded / n:
            break
        y, scores = x * np.float32(n) - np.float32(x.sum() * n / x.size), prior.copy()
        for c, part in enumerate(parts):
            echo = np.float32((1 - overlap) * rho)
            heard[c] = matmul(rights[c], part.b) * scale - last if sweep else last
            right = matmul(y, part.b.T) * scale - echo * lefts[c]
            rights[c], lefts[c] = right, matmul(part.a.T, y) * scale - echo * rights[c]
            scores += np.float32(rho) * (matmul(part.a, right) * scale - echo * heard[c])
        last = y
    return x


def _reassigned(problem: Problem, parts: list[Part], hinted: Array, beliefs: Array) -> Array:
    """Round, and give each vertex its best partner given the others' while the correlation rises."""
    before, partner = -1.0, with_seeds(greedy(beliefs), problem.seeds)
    previous = partner
    for _ in range(REASSIGNMENTS):
        now = sum(part.under(partner).correlation for part in parts)
        if now < before + 1e-4:
            return partner if now >= before else previous
        before, previous = now, partner
        scores = sum((part.under(partner).scores for part in parts), hinted)
        pin_seeds(scores, problem.seeds)
        best = scores.argmax(1).astype(np.int32)
        if len(np.unique(best)) < len(best):
            best = (exact if len(best) < 300 or now > 0.8 else greedy)(scores)
        partner = with_seeds(best, problem.seeds)
    return partner
