"""`match` and `refine`: check the input once, shuffle, run the method and wrap the result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphmatch import methods
from graphmatch.arrays import Array, inverse
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.io import as_hints, as_indices, understand
from graphmatch.io.edges import Reading
from graphmatch.io.hints.constraints import constrained
from graphmatch.methods.auto import parse_memory
from graphmatch.model.common_ground import common_ground
from graphmatch.models import Rng
from graphmatch.native.runtime import each, progress, using_threads
from graphmatch.result import Assessment, Matching
from graphmatch.tasks import direction


def match(
    a: Any,
    b: Any,
    *,
    seeds: Any = None,
    similarity: Any = None,
    features: Any = None,
    within: Any = None,
    forbidden: Any = None,
    candidates: Any = None,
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
    within: (a's, b's) groups, given like features. Pairs stay inside a group; a vertex without one is free.
    forbidden: pairs that are wrong. With None for one label, the other vertex has no counterpart.
    candidates: the only pairs that may be made.
    method: a name or a settings object from `graphmatch.methods`.
    refine: "clean-up", "intersection" or "quadratic-assignment", after a named method.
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
    elif isinstance(settings, methods.Method) and (similarity is not None or features is not None):
        raise InputError(f'{settings.name} takes no similarity or features: use method="auto"')
    first, second, notes = _read(a, b)
    hints = as_hints(first.graph, second.graph, seeds, similarity, features, sources=(first, second))
    hints = constrained(first.graph, second.graph, hints, within, forbidden, candidates, (first, second))
    notes += _hints_used(hints)
    for unconstrained in (refinement, settings):
        if hints.constrained and isinstance(unconstrained, methods.Method | methods.Refinement):
            raise InputError(f'{unconstrained.name} takes no constraints: use method="auto"')
    if isinstance(settings, methods.Auto):
        result = match_read(first.graph, second.graph, hints, settings, rng, threads, notes)
        return replace(result, assessment=None) if confidence is False else result
    job = _Job(*direction.to_compare(first.graph, second.graph, directed=False), notes, settings)
    for step in filter(None, (settings, refinement)):
        step.check(job.a, job.b)

    def solve_named(s: _Shuffled) -> tuple[Array, Assessment | None]:
        if isinstance(settings, methods.QuadraticAssignment):
            start = _engine(job, hints, settings)(s)[0] if settings.wants_start(s.a, s.b) else None
            indices = settings.optimize(s.a, s.b, s.hints, start, s.rng)
        else:
            indices = settings.solve(s.a, s.b, s.hints.seeds, s.rng)
        if refinement is not None:
            indices = refinement.improve(s.a, s.b, indices, s.hints.seeds, s.rng)
        return s.judged(indices, bool(confidence))

    name = settings.name + (f" and {refinement.name}" if refinement else "")
    return direction.kept(job.run(name, solve_named, hints, rng, threads), first.graph, second.graph)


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
    """Repair a matching that has wrong pairs, by "clean-up", "intersection" or "quadratic-assignment".

    mapping: {label in a: label in b}, a `Matching`, an array of positions in b, a table or a path.
    """
    refinement = methods.resolve_refinement(how)
    first, second, notes = _read(a, b)
    job = _Job(*direction.to_compare(first.graph, second.graph, directed=False), notes, refinement)
    refinement.check(job.a, job.b)
    given = as_indices(job.a, job.b, mapping)

    def improve(s: _Shuffled) -> tuple[Array, Assessment | None]:
        return s.judged(refinement.improve(s.a, s.b, s.moved(given), s.hints.seeds, s.rng), confidence)

    result = job.run(refinement.name, improve, as_hints(job.a, job.b, seeds), rng, threads)
    return direction.kept(result, first.graph, second.graph)


def match_read(
    a: Graph,
    b: Graph,
    hints: Hints,
    settings: methods.Auto,
    rng: Rng,
    threads: int | None,
    notes: tuple[str, ...] = (),
    known: Array | None = None,
) -> Matching:
    """The default engine, on input that has been read and checked. `known` is a matching to start from."""
    if a.sides is not None and b.sides is not None:
        hints = hints.grouped(a.sides, b.sides)

    def run(a: Graph, b: Graph) -> Matching:
        job = _Job(a, b, notes, settings)
        return job.run("auto", _engine(job, hints, settings, known), hints, rng, threads)

    return direction.decide(a, b, run)


def engine_settings(method: Any, task: str) -> methods.Auto:
    settings = methods.resolve(method)
    if not isinstance(settings, methods.Auto):
        raise InputError(f'{task} takes only method="auto", not {settings.name}')
    return settings


def as_generator(rng: Rng) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng must be a whole number from 0 up or a NumPy Generator, not {rng!r}") from None


def _hints_used(hints: Hints) -> tuple[str, ...]:
    used = []
    if hints.similarity is not None:
        used.append(f"{hints.similarity.size:,} scores")
    if hints.features is not None:
        used.append(
            f"{hints.features[0].numeric.shape[1] + hints.features[0].categorical.shape[1]:,} feature columns"
        )
    return (f"Used {' and '.join(used)}.",) if used else ()


def _engine(
    job: _Job, hints: Hints, settings: methods.Auto | methods.QuadraticAssignment, known: Array | None = None
) -> Callable[[_Shuffled], tuple[Array, Assessment]]:
    from graphmatch.search.plan import Plan, check_memory
    from graphmatch.tasks.solve import solve

    plan = Plan(settings.effort, check_memory(*job.compared, hints, parse_memory(settings.memory)))
    return lambda s: solve(
        *common_ground(s.a, s.b)[:2], s.hints, plan, s.rng, None if known is None else s.moved(known)
    )


def _read(a: Any, b: Any) -> tuple[Reading, Reading, tuple[str, ...]]:
    """Both inputs, and a note on whatever their readers passed over."""
    first, second = understand(a), understand(b)
    notes = []
    for name, reading in (("a", first), ("b", second)):
        if reading.graph.n_vertices == 0:
            raise InputError(f"{name} has no vertices")
        notes += [f"{name}: {caution}" for caution in reading.cautions]
    return first, second, tuple(notes)


class _Shuffled:
    """Both graphs in a random order, so that no tie is ever settled by the order of the input."""

    def __init__(self, a: Graph, b: Graph, hints: Hints, rng: Rng) -> None:
        progress("Preparing")
        # Not the stream itself: a user who shuffled b with the same seed would get the same order.
        self.rng = np.random.default_rng(as_generator(rng).integers(1 << 62, size=2))
        self.order_a, self.order_b = (self.rng.permutation(graph.n_vertices) for graph in (a, b))
        jobs = [(a, self.order_a), (b, self.order_b)]
        self.a, self.b = each(lambda job: job[0].reordered(job[1]), jobs, a.layers[0].nnz)
        self.hints = hints.reordered(self.order_a, self.order_b)

    def moved(self, indices: Array) -> Array:
        """A matching of the graphs as given, as one of these."""
        return Hints(indices).reordered(self.order_a, self.order_b).seeds

    def judged(self, indices: Array, confidence: bool) -> tuple[Array, Assessment | None]:
        if not confidence:
            return indices, None
        from graphmatch.search.plan import Plan
        from graphmatch.tasks.solve import judge

        plan = Plan(1, parse_memory(methods.Auto().memory))
        return indices, judge(
            *common_ground(self.a, self.b)[:2], self.hints, indices.astype(np.int32), plan, self.rng
        )

    def restore(self, indices: Array, assessment: Assessment | None) -> tuple[Array, Assessment | None]:
        back = inverse(self.order_a, len(indices))
        indices = np.append(self.order_b, -1)[indices[back]]
        if assessment is None:
            return indices, None
        listed = assessment.candidates[back]
        listed = sp.csr_array((listed.data, self.order_b[listed.indices], listed.indptr), shape=listed.shape)
        return indices, replace(assessment, confidence=assessment.confidence[back], candidates=listed)


class _Job:
    """Two graphs, and what both of them have."""

    def __init__(self, a: Graph, b: Graph, notes: tuple[str, ...], settings: object) -> None:
        as_given = isinstance(settings, methods.QuadraticAssignment)  # its objective takes any two matrices
        shared_a, shared_b, losses = (a, b, ()) if as_given else common_ground(a, b)
        self.a, self.b, self.compared, self.notes = a, b, (shared_a, shared_b), (*losses, *notes)

    def run(
        self,
        name: str,
        solve: Callable[[_Shuffled], tuple[Array, Assessment | None]],
        hints: Hints,
        rng: Rng,
        threads: int | None,
    ) -> Matching:
        with using_threads(threads):
            shuffled = _Shuffled(*self.compared, hints, rng)
            indices, assessment = shuffled.restore(*solve(shuffled))
        return Matching(self.a, self.b, indices, name, assessment, self.notes, hints.features)
