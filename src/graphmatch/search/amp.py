"""The all-pairs form for full real matrices, where the neighbours' evidence is a matrix product."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import exact, greedy
from graphmatch.hints import with_seeds
from graphmatch.model.features import gaussian_terms
from graphmatch.model.likelihood import DECISIVE
from graphmatch.model.matrices import Matrices, Part, View, swap_gains
from graphmatch.model.posterior import pair_log_odds
from graphmatch.native.runtime import matmul, progress
from graphmatch.native.simd import LANES, padded
from graphmatch.result import Assessment
from graphmatch.search.sinkhorn import Balance, pin_seeds

# The correlations assumed, in turn. The first solves everything from sigma = 0.8 down to none.
CORRELATIONS = (0.6, 0.67, 0.56, 0.58, 0.54, 0.75)
SWEEPS = 30
# Once beliefs overlap themselves this much, rounding and polishing finish sooner than more sweeps.
FIRM = 0.5
# Message passing relies on averages, which fail below this many rows.
SMALL = 200
POLISH_ROUNDS = 12
ANNEALING = np.geomspace(1, 200, 24)


def solve_full(matrices: Matrices, effort: int) -> tuple[Array, Assessment]:
    best, most = np.zeros(0), -np.inf
    for beliefs, parts in _attempts(matrices, effort):
        partner = _polish(matrices, parts, with_seeds(greedy(beliefs), matrices.problem.seeds))
        surplus = matrices.best_view(partner)[0]
        if surplus > most:
            best, most = partner, surplus
        if surplus > DECISIVE and not matrices.structured:
            break
    if most > 0:
        best = _swap(matrices, best) if matrices.structured else best
        best = _drop_absent(matrices, best)
    return best, matrices.assess(best)


def _attempts(matrices: Matrices, effort: int) -> Iterator[tuple[Array, list[Part]]]:
    hinted = matrices.hinted(None)
    for number, rho in enumerate(CORRELATIONS[: 1 + effort]):
        yield (
            pass_messages(matrices, rho, hinted + _profile_prior(matrices, rho), SWEEPS * effort),
            matrices.flattened,
        )
        if number == 0 and (matrices.structured or min(hinted.shape) < SMALL):
            yield _anneal(matrices, hinted + _profile_prior(matrices, 0.9)), matrices.parts


def _hermite_values(x: Array, order: int) -> Array:
    lower: Array | float = 1.0
    value = x
    for k in range(1, order):
        lower, value = value, x * value - np.float32(k) * lower
    return value


def _profile_prior(matrices: Matrices, rho: float) -> Array:
    """The log likelihood ratio of two rows' distributions of entries: the degree profile of a matrix."""
    parts, profiles = matrices.parts, []
    orders = np.array([1] * matrices.diagonals[0].shape[1] + [1, 2, 3] * len(parts))
    for side, diagonal in zip("ab", matrices.diagonals, strict=True):
        sums = np.column_stack(
            [diagonal, *(_hermite_values(getattr(p, side), k).sum(1) for p in parts for k in (1, 2, 3))]
        )
        profiles.append((sums - sums.mean(0)) / (sums.std(0) + 1e-3))
    left, right = gaussian_terms(profiles[0], profiles[1], rho**orders)
    return matmul(left, right.T)


class _Beliefs:
    def __init__(self, matrices: Matrices) -> None:
        self.seeds, (n_a, n_b) = matrices.problem.seeds, matrices.problem.shape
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


def pass_messages(matrices: Matrices, rho: float, prior: Array, sweeps: int) -> Array:
    """Approximate message passing. The echo terms take out what a pair hears of itself."""
    beliefs, parts, n = _Beliefs(matrices), matrices.flattened, max(prior.shape)
    scale = np.float32(n**-0.5)
    scores, last = prior, np.zeros_like(prior)
    rights, lefts = [last] * len(parts), [last] * len(parts)
    heard = list(rights)
    seeded = np.count_nonzero(matrices.problem.seeds >= 0)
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


def _anneal(matrices: Matrices, prior: Array) -> Array:
    """For matrices of low rank, whose entries repeat each other: firm the beliefs up slowly."""
    beliefs = _Beliefs(matrices)
    x = beliefs.of(prior)
    for step, sharpness in enumerate(ANNEALING):
        progress("Comparing all pairs", step / len(ANNEALING))
        gains = np.asarray(sum(matmul(matmul(part.a, x), part.b.T) for part in matrices.parts))
        gains -= gains.mean(0)
        gains -= gains.mean(1, keepdims=True)
        gains *= np.float32(sharpness / (gains.std() + 1e-9))
        x = (x + beliefs.of(prior + gains - gains.max(1, keepdims=True) + 100, 20)) / 2
    return x


def _polish(matrices: Matrices, parts: list[Part], partner: Array) -> Array:
    """Give each vertex its best partner given the others', while the correlation rises."""
    before, previous = -1.0, partner
    for _ in range(POLISH_ROUNDS):
        views = [View(part, max(part.under(partner).correlation, 0.01), 1.0) for part in parts]
        now = sum(rho for _, rho, _ in views)
        if now < before + 1e-4:
            return partner if now >= before else previous
        before, previous = now, partner
        ratios = matrices.pair_ratios(partner, views)
        pin_seeds(ratios, matrices.problem.seeds)
        best = ratios.argmax(1).astype(np.int32)
        partner = (
            best
            if len(np.unique(best)) == len(best)
            else (exact if len(best) < 300 or now > 0.8 else greedy)(ratios)
        )
        partner = with_seeds(partner, matrices.problem.seeds)
    return partner


def _swap(matrices: Matrices, partner: Array) -> Array:
    """Trade partners between near twins, which `_polish` cannot: each holds the other in place."""
    views, partner = matrices.best_view(partner)[1], partner.copy()
    rows = np.flatnonzero(partner >= 0)
    seeded = matrices.problem.seeds[rows] >= 0
    for _ in range(POLISH_ROUNDS):
        gains = swap_gains(matrices.pair_ratios(partner, views), partner, views)
        gains[seeded], gains[:, seeded] = 0, 0
        best, own = gains.argmax(1), np.arange(len(rows))
        mutual = (best[best] == own) & (gains[own, best] > 0.1)
        if not mutual.any():
            break
        partner[rows[mutual]] = partner[rows[best[mutual]]]
    return partner


def _drop_absent(matrices: Matrices, partner: Array) -> Array:
    """Unpair the rows that do not correlate with their partners'."""
    rows = np.flatnonzero(partner >= 0)
    suspect = matrices.problem.seeds[rows] < 0
    for part in matrices.parts:  # an outlying row fits badly, but still correlates
        aligned = part.under(partner)
        suspect &= aligned.products < 0.7 * aligned.correlation * np.sqrt(
            aligned.lengths[0] * aligned.lengths[1]
        )
    kept = partner
    for _ in range(3 if suspect.any() else 0):
        own = matrices.pair_ratios(kept, matrices.best_view(kept)[1])[rows, partner[rows]]
        absent = suspect & (own < -pair_log_odds(*matrices.problem.shape, float(np.sum(kept >= 0))))
        kept = partner.copy()
        kept[rows[absent]] = -1
    return kept
