"""`match` and `refine`: check the input once, shuffle, run the method and wrap the result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch import methods
from graphmatch.errors import InputError
from graphmatch.graph import Array, Graph
from graphmatch.hints import Hints, inverse
from graphmatch.io import as_graph, as_hints, as_indices
from graphmatch.methods.auto import parse_memory
from graphmatch.models import Rng
from graphmatch.result import Assessment, Matching
from graphmatch.runtime import each, progress, using_threads

# Below this many entries, starting a thread costs more than shuffling.
THREADED_SHUFFLE = 100_000


def match(
    a: Any,
    b: Any,
    *,
    seeds: Any = None,
    similarity: Any = None,
    features: Any = None,
    method: Any = "auto",
    refine: Any = None,
    confidence: bool | None = None,
    rng: Rng = 0,
    threads: int | None = None,
) -> Matching:
    """Find which vertex of `a` is which vertex of `b`.

    a, b: paths, NetworkX or igraph graphs, SciPy sparse matrices, NumPy arrays or edge tables.
    seeds: pairs known for certain, as {label in a: label in b}, a list of pairs, a table or a path.
    similarity: an n_a x n_b matrix, or a table of (a, b, score). Higher is more alike, on any scale.
    features: (a's, b's) vertex features, or the names of vertex attributes.
    method: a name or a settings object from `graphmatch.methods`.
    refine: "clean-up" or "intersection", after a named method.
    confidence: whether to compute it. The default is yes for "auto" and no for the other methods.
    rng: the same input and `rng` give the same answer, at any number of `threads` (default: every core).

    >>> from graphmatch import metrics, models
    >>> a, b, truth = models.erdos_renyi(300, degree=12, s=0.9)
    >>> m = match(a, b)
    >>> metrics.accuracy(m, truth), m.related
    (1.0, True)
    >>> match(a, models.erdos_renyi(300, degree=12, s=0.9, rng=1).a).related
    False
    """
    settings = methods.resolve(method)
    refinement = None if refine is None else methods.resolve_refinement(refine)
    if isinstance(settings, methods.Auto):
        if refinement is not None:
            raise InputError('refine is for the named methods: "auto" refines its own result')
    elif similarity is not None or features is not None:
        raise InputError(f'{settings.name} takes no similarity or features: use method="auto"')
    graph_a, graph_b = _graphs(a, b)
    hints = as_hints(graph_a, graph_b, seeds, similarity, features, sources=(a, b))
    if isinstance(settings, methods.Auto):
        return _match_auto(graph_a, graph_b, hints, settings, confidence is not False, rng, threads)
    if refinement is not None:
        refinement.check(graph_a, graph_b)

    def run(job: _Shuffled) -> Array:
        indices = settings.solve(job.a, job.b, job.hints.seeds, job.rng)
        if refinement is None:
            return indices
        return refinement.improve(job.a, job.b, indices, job.hints.seeds, job.rng)

    name = settings.name + (f" and {refinement.name}" if refinement else "")
    return _match_named(graph_a, graph_b, hints, run, name, bool(confidence), rng, threads)


def refine(
    a: Any,
    b: Any,
    mapping: Any,
    how: Any = "clean-up",
    *,
    seeds: Any = None,
    confidence: bool = False,
    rng: Rng = 0,
    threads: int | None = None,
) -> Matching:
    """Repair a matching that has wrong pairs, by "clean-up" or "intersection".

    mapping: {label in a: label in b}, a `Matching`, an array of positions in b, a table or a path.
    """
    refinement = methods.resolve_refinement(how)
    graph_a, graph_b = _graphs(a, b)
    refinement.check(graph_a, graph_b)
    given, hints = as_indices(graph_a, graph_b, mapping), as_hints(graph_a, graph_b, seeds)

    def run(job: _Shuffled) -> Array:
        start = Hints(given).reordered(job.order_a, job.order_b).seeds
        return refinement.improve(job.a, job.b, start, job.hints.seeds, job.rng)

    return _match_named(graph_a, graph_b, hints, run, refinement.name, confidence, rng, threads)


def _graphs(a: Any, b: Any) -> tuple[Graph, Graph]:
    graphs = as_graph(a), as_graph(b)
    for name, graph in zip("ab", graphs, strict=True):
        if graph.n_vertices == 0:
            raise InputError(f"{name} has no vertices")
    return graphs


class _Shuffled:
    """Both graphs in a random order, so that no tie is ever settled by the order of the input."""

    def __init__(self, a: Graph, b: Graph, hints: Hints, rng: Rng) -> None:
        progress("Preparing")
        try:
            self.rng = np.random.default_rng(rng)
        except (TypeError, ValueError):
            raise InputError(f"rng must be a whole number from 0 up or a NumPy Generator, not {rng!r}") from None
        # Not the stream itself: a user who shuffled b with the same seed would get the same order.
        self.rng = np.random.default_rng(self.rng.integers(1 << 62, size=2))
        self.order_a, self.order_b = (self.rng.permutation(graph.n_vertices) for graph in (a, b))
        run = each if a.layers[0].nnz > THREADED_SHUFFLE else map
        self.a, self.b = run(lambda job: job[0].reordered(job[1]), [(a, self.order_a), (b, self.order_b)])
        self.hints = hints.reordered(self.order_a, self.order_b)

    def restore(self, indices: Array, assessment: Assessment | None) -> tuple[Array, Assessment | None]:
        back = inverse(self.order_a, len(indices))
        indices = np.append(self.order_b, -1)[indices[back]]
        if assessment is None:
            return indices, None
        listed = assessment.candidates[back]
        listed = sp.csr_array((listed.data, self.order_b[listed.indices], listed.indptr), shape=listed.shape)
        return indices, replace(assessment, confidence=assessment.confidence[back], candidates=listed)


def _match_auto(
    a: Graph, b: Graph, hints: Hints, settings: methods.Auto, confidence: bool, rng: Rng, threads: int | None
) -> Matching:
    from graphmatch.engine import solve
    from graphmatch.engine.plan import Plan, check_memory
    from graphmatch.evidence.channels import common_ground

    *compared, notes = common_ground(a, b)
    plan = Plan(settings.effort, check_memory(*compared, parse_memory(settings.memory)))
    with using_threads(threads):
        job = _Shuffled(*compared, hints, rng)
        indices, assessment = job.restore(*solve(job.a, job.b, job.hints, plan, job.rng))
    return Matching(a, b, indices, "auto", assessment if confidence else None, notes)


def _match_named(
    a: Graph,
    b: Graph,
    hints: Hints,
    run: Callable[[_Shuffled], Array],
    name: str,
    confidence: bool,
    rng: Rng,
    threads: int | None,
) -> Matching:
    with using_threads(threads):
        job = _Shuffled(a, b, hints, rng)
        indices, assessment = run(job).astype(np.int32), None
        if confidence:
            from graphmatch.evidence.judge import judge

            assessment = judge(job.a, job.b, job.hints, indices, job.rng)
        indices, assessment = job.restore(indices, assessment)
    return Matching(a, b, indices, name, assessment)
