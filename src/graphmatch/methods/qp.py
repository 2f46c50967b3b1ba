"""The doubly stochastic relaxation: minimise ||AX - XB||² by ADMM."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from graphmatch.arrays import Array
from graphmatch.assignment import unmatched
from graphmatch.graph import Graph
from graphmatch.methods.inputs import are_real_matrices, dense
from graphmatch.methods.rounding import AllPairs
from graphmatch.native.kernels import kernel
from graphmatch.native.runtime import each, matmul, progress

# The default penalty, over the mean squared eigenvalue. The authors' fixed 4 (graphs) and 40 (Wigner) lead to
# the same optimum, but at 600 vertices take three times the iterations.
RHO_PER_VARIANCE = 0.4
# Newton steps on the row and column sums per projection. Each projection starts from the last one's shifts.
PROJECTION_SWEEPS = 3


@dataclass(frozen=True, kw_only=True)
class QP(AllPairs):
    """Solve the relaxation with penalty `rho` and over-relaxation `relaxation`, and round it.

    It stops after `iterations` steps, or once both residuals are below `tolerance` times the norm of X.
    """

    name: ClassVar[str] = "qp"
    rounding: str = "exact"
    rho: float | None = None
    relaxation: float = 1.5
    iterations: int = 100
    tolerance: float = 0.005

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("rounding", "greedy", "exact")
        self._number("rho")
        self._number("relaxation", 0, 2, optional=False)
        self._whole("iterations", optional=False)
        self._number("tolerance", optional=False)

    def bytes_needed(self, a: Graph, b: Graph, real: bool) -> float:
        return 64 * max(a.n_vertices, b.n_vertices) ** 2

    def relaxed(self, a: Graph, b: Graph, seeds: Array | None = None) -> Array:
        """The doubly stochastic X. The smaller graph is padded with isolated vertices."""
        self.check(a, b)
        real, n = are_real_matrices(a, b, self.name), max(a.n_vertices, b.n_vertices)
        fixed = np.full(n, -1, np.int32)
        fixed[: a.n_vertices] = -1 if seeds is None else seeds
        matrices = [np.pad(dense(graph, real), (0, n - graph.n_vertices)) for graph in (a, b)]
        (lambdas, u), (mus, v) = each(np.linalg.eigh, matrices)
        rho = self.rho or RHO_PER_VARIANCE * float(np.mean(lambdas**2 + mus**2)) / 2 or 1.0
        # In the two eigenbases the objective is diagonal, so the Kronecker product is never formed.
        shrink = (rho / ((lambdas[:, None] - mus) ** 2 + rho)).astype(np.float32)
        project = _Projection(fixed)
        z, dual = project(np.zeros((n, n), np.float32)), np.zeros((n, n), np.float32)
        for step in range(self.iterations):
            progress(self.name, step / self.iterations)
            x = matmul(matmul(u, shrink * matmul(matmul(u.T, z - dual), v)), v.T)
            dual += z + np.float32(self.relaxation) * (x - z)
            earlier, z = z, project(dual)
            dual -= z
            if max(np.linalg.norm(x - z), np.linalg.norm(z - earlier)) < self.tolerance * np.linalg.norm(z):
                break
        return z

    def _solve(self, a: Graph, b: Graph, seeds: Array, real: bool, rng: np.random.Generator) -> Array:
        x = self.relaxed(a, b, seeds)
        return self._round(lambda rows, columns: x[np.ix_(rows, columns)], seeds, b.n_vertices)


class _Projection:
    """Onto the doubly stochastic matrices that hold the seeds: max(0, y - row shift - column shift)."""

    def __init__(self, seeds: Array) -> None:
        self.rows, self.columns = unmatched(seeds, len(seeds))
        self.seeded = np.flatnonzero(seeds >= 0), seeds[seeds >= 0]
        self.shifts = np.zeros((2, len(self.rows)), np.float32)

    def __call__(self, y: Array) -> Array:
        whole = len(self.rows) == len(y)
        free = y if whole else y[np.ix_(self.rows, self.columns)]
        for _ in range(PROJECTION_SWEEPS):
            _newton_sweep(free, *self.shifts, *np.zeros((2, len(free)), np.float32))
        block: Array = np.maximum(free - self.shifts[0, :, None] - self.shifts[1], 0)
        if whole:
            return block
        z = np.zeros_like(y)
        z[np.ix_(self.rows, self.columns)], z[self.seeded] = block, 1
        return z


@kernel
def _newton_sweep(y: Array, row_shift: Array, column_shift: Array, sums: Array, counts: Array) -> None:
    """One step towards sums of 1 for each row, then for each column. An empty one is raised as a whole."""
    n, zero = len(y), np.float32(0)
    for i in range(n):
        total = count = zero
        shift = row_shift[i]
        for k in range(n):
            value = y[i, k] - shift - column_shift[k]
            total += max(value, zero)
            count += np.float32(value > zero)
        row_shift[i] += (total - 1) / (count if count else n)
        shift = row_shift[i]
        for k in range(n):
            value = y[i, k] - shift - column_shift[k]
            sums[k] += max(value, zero)
            counts[k] += np.float32(value > zero)
    for k in range(n):
        column_shift[k] += (sums[k] - 1) / (counts[k] if counts[k] else n)
