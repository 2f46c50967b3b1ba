"""Every solver with its settings bound, and the descriptions of the vertices that they share."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.hints import with_seeds
from graphmatch.model.affinity import hinted_pairs
from graphmatch.model.channels import Channels
from graphmatch.model.likelihood import best_surplus, weigh
from graphmatch.model.problem import Problem
from graphmatch.search import amp
from graphmatch.search.amp import REASSIGNMENTS
from graphmatch.search.annealing import SMALL_CHANGE
from graphmatch.search.attempt import Solver
from graphmatch.search.completion import pair_by_sources
from graphmatch.search.dense_bp import compare_all_pairs
from graphmatch.search.exact import find_copy
from graphmatch.search.guesses import Guesses
from graphmatch.search.schedule import COOL, CREEP, SPARING, Schedule, rounded
from graphmatch.search.signatures import Prior, make_prior, make_signatures
from graphmatch.search.sparse_bp import spread_beliefs

# Trees of up to this many edges make a signature, and this many vertices are compared all against all.
TREE_EDGES, UNUSUAL = 6, 4000
# A rival may always make this many visits, which take a tenth of a second.
FEWEST_VISITS = 20_000


class Solvers:
    """Descriptions are worked out by the caller's thread, so that a wave of solvers finds them ready."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.signatures = cache(partial(make_signatures, problem.channels))
        self._prior, self._guesses = cache(self._make_prior), cache(self._make_guesses)

    def _make_prior(self, edges: int, walks: bool, survival: float) -> Prior:
        return make_prior(make_signatures(self.problem.channels, edges, walks), survival)

    def _make_guesses(self, count: int, *signature: float) -> Guesses:
        return Guesses.make(self.problem, self._prior(*signature), count)

    @property
    def _usual(self) -> tuple[int, bool, float]:
        return TREE_EDGES, not self.problem.like_random, 0.8

    def prior(self) -> Prior:
        return self._prior(*self._usual)

    def guesses(self) -> Guesses:
        return self._guesses(UNUSUAL, *self._usual)

    def sparse(
        self,
        schedule: Schedule,
        count: int = UNUSUAL,
        start: Array | None = None,
        signature: tuple[int, bool, float] | None = None,
    ) -> Solver:
        """Belief propagation with few candidates, from `count` unusual vertices and from `start`."""
        signature = signature or self._usual
        prior, guesses = self._prior(*signature), self._guesses(count, *signature)
        took: list[int] = []

        def solve(problem: Problem, _: np.random.Generator) -> Array:
            # A rival as good as the answer grows as fast. A poor one would creep on for long.
            most = max(took[0], FEWEST_VISITS) if took else np.inf
            partner, visits = spread_beliefs(problem, schedule, prior, guesses.best(problem), start, most)
            took.append(visits)
            return partner

        return solve

    def dense(self, schedule: Schedule, walks: bool = True) -> Solver:
        """Belief propagation over all pairs, which works out the trees itself."""
        signatures = self.signatures(1, walks)
        return lambda problem, rng: rounded(
            compare_all_pairs(problem, schedule, signatures, rng), problem.seeds
        )

    def sparing(self) -> Solver:
        """`dense` for little overlap. Its beliefs stand as they are: a chain would fill in false pairs."""
        signatures = self.signatures(1, False)
        return lambda problem, rng: compare_all_pairs(problem, SPARING, signatures, rng)

    def from_core(self, size: int) -> Solver:
        """`dense` among the best connected vertices, where real networks are most alike; then `sparse`."""
        prior, (rows, columns) = (
            self.prior(),
            _best_connected(self.problem.channels, self.problem.seeds, size),
        )

        def solve(problem: Problem, rng: np.random.Generator) -> Array:
            core, partner = problem.among(rows, columns), np.full(problem.shape[0], -1, np.int32)
            found = rounded(
                compare_all_pairs(core, COOL, make_signatures(core.channels, 1, True), rng), core.seeds
            )
            partner[rows] = np.append(columns, -1)[found]
            partner = with_seeds(partner, problem.seeds)
            if (
                not problem.structure.clustering
                and best_surplus(problem, partner, weigh(problem, partner)) < 0
            ):
                return problem.seeds.copy()
            return spread_beliefs(problem, CREEP, prior, np.full_like(partner, -1), partner)[0]

        return solve

    def amp(self, rho: float, sweeps: int) -> Solver:
        assert (matrices := self.problem.sources.matrices)
        return lambda problem, _: _refitted(problem, amp.pass_messages(problem, matrices, rho, sweeps))

    def annealing(self, jitter: float) -> Solver:
        assert (matrices := self.problem.sources.matrices)
        return lambda problem, rng: _refitted(problem, amp.anneal(problem, matrices, jitter, rng))


def by_hints(problem: Problem, _: np.random.Generator) -> Array:
    """The assignment on features and scores alone, where they favour a pair at all."""
    rows = np.flatnonzero(problem.seeds < 0)
    partner = pair_by_sources(problem, problem.assumed, problem.seeds, rows)
    partner[rows[hinted_pairs(problem.assumed, rows, partner[rows, None])[:, 0] < np.log(2)]] = -1
    return partner


def _refitted(problem: Problem, partner: Array) -> Array:
    """Fit the sources to a matching and assign by them, in turn. It is what aligns dominant directions."""
    free = np.flatnonzero(problem.seeds < 0)
    for _ in range(0 if problem.like_random else REASSIGNMENTS):
        before, partner = partner, pair_by_sources(problem, problem.sources.fit(partner), problem.seeds, free)
        if np.mean(partner != before) < SMALL_CHANGE:
            break
    return partner


def as_copy(problem: Problem, rng: np.random.Generator) -> Array:
    """An isomorphism, if there is one, that has few forbidden pairs."""
    best = problem.seeds
    for _ in range(1 + 4 * problem.sources.mask.banned.shape[1]):
        if copy := find_copy(problem, rng) or find_copy(problem, rng, bare=True):
            best = max(best, problem.sources.mask.kept(copy[0]), key=lambda partner: np.sum(partner >= 0))
    return best


def _best_connected(channels: Channels, seeds: Array, size: int) -> list[Array]:
    seeded = seeds >= 0, inverse(seeds, channels.b.n) >= 0
    return [
        np.sort(np.argsort(-(side.degree * (1 + 3 * given)), kind="stable")[:size])
        for side, given in zip((channels.a, channels.b), seeded, strict=True)
    ]
