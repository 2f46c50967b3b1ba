"""How near one all-pairs sweep comes to what the memory, or BLAS, allows."""

import timeit

import numpy as np

from benchmarks.cases import Case, er, wigner
from benchmarks.options import Options
from benchmarks.tables import Result, Table
from graphmatch.hints import Hints
from graphmatch.model.noise import Noise
from graphmatch.model.problem import Problem
from graphmatch.native.runtime import using_threads
from graphmatch.search.amp import amp_beliefs
from graphmatch.search.dense_messages import AllPairs

PASSES = 25  # reads and writes of an n x n buffer in one sweep of a plain graph
PRODUCTS = 4  # in one sweep of a full matrix
SWEEPS = 10
CASES = [er(1000, 7, 0.6), er(3000, 10, 0.6), er(1000, 300, 0.6), wigner(1000, 0.95), wigner(2000, 0.95)]


def fastest(call) -> float:
    return min(timeit.repeat(call, number=1, repeat=5))


def measure(case: Case, options: Options) -> Result:
    """The pairs are hopeless, so that no run of sweeps ends early."""
    instance = case.instance(options, options.first_seed)
    a, b, n = instance.a, instance.b, instance.a.n_vertices
    hints, buffers = Hints(np.full(n, -1, np.int32)), np.ones((5, n, n), np.float32)
    with using_threads(1):
        problem = Problem.prepare(a, b, hints)
        if matrices := problem.sources.matrices:
            sweep = fastest(lambda: amp_beliefs(problem, matrices.parts, 0.3, buffers[0], SWEEPS)) / SWEEPS
            bound = PRODUCTS * fastest(lambda: np.matmul(buffers[0], buffers[1], out=buffers[2]))
            return {"sweep": sweep, "bound": bound, "by": "BLAS"}
        channels = problem.channels
        beliefs, noise = AllPairs(channels), Noise.assumed(channels, 0.7)
        beliefs.start(0.0)
        sweep = fastest(lambda: beliefs.sweep(noise, 0.5, 1.0, 0.2, 0.0))
        ten_passes = fastest(lambda: [np.copyto(buffers[k], buffers[k - 2]) for k in range(5)])
        return {"sweep": sweep, "bound": ten_passes * PASSES / 10, "by": "memory"}


def cells(case: Case, result: Result) -> dict[str, str]:
    return {
        "Milliseconds a sweep": f"{1000 * result['sweep']:.1f}",
        "Bound by": result["by"],
        "Times the bound": f"{result['sweep'] / result['bound']:.1f}×",
    }


TABLES = [Table("bounds", {case.name: case for case in CASES}, measure, cells)]
