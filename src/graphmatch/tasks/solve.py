"""The default engine: graphs and hints become a model, which is searched; the result is then tested."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array
from graphmatch.certainty.answer import Answer, answer, answer_copy
from graphmatch.certainty.places import assess_places, is_piece, reassessed
from graphmatch.certainty.verdict import CERTAIN
from graphmatch.graph import Graph, survival
from graphmatch.hints import Hints, with_seeds
from graphmatch.model.likelihood import weigh
from graphmatch.model.lone import Wired
from graphmatch.model.problem import Problem, edgeless
from graphmatch.result import Assessment
from graphmatch.search.annealing import QUENCH
from graphmatch.search.attempt import Solver, given
from graphmatch.search.exact import find_copy, find_equal_matrix
from graphmatch.search.overlap import best_overlaps
from graphmatch.search.plain_assignment import plain_assignments
from graphmatch.search.plan import Plan
from graphmatch.search.portfolio import Search
from graphmatch.search.solvers import as_copy

# When all layers together give nothing, this many of the largest are tried alone.
LAYERS_TRIED = 4
# So few edges say too little about the noise for the model to do better than their best overlap.
FEW_VERTICES = 8


def solve(
    a: Graph, b: Graph, hints: Hints, plan: Plan, rng: np.random.Generator, known: Array | None = None
) -> tuple[Array, Assessment]:
    """The matching with the most right pairs to expect under the model of docs/engine.md, and its assessment.

    a and b are shuffled, and have the same directions, weights and layers. `known` is a matching that was
    made elsewhere, to be counted among the attempts.
    """
    hinted = hints.features is not None or hints.similarity is not None
    if not hinted and not hints.constrained and known is None and (wired := Wired.of(a, b, hints.seeds)):
        found = _answer(*wired.reduced(hints), plan, rng, None)
        return wired.restored(found.partner, found.assessment, hints.seeds)
    found = _answer(a, b, hints, plan, rng, known)
    if not hinted:
        return found.partner, found.assessment
    if found.verdict.by_edges <= 1 and a.n_edges and b.n_edges:
        found = _on_hints(found, a, b, hints, plan, rng)
    verdict, full = found.verdict, found.assessment.correlation is not None
    carried = ("edges",) * bool(verdict.by_edges > 1 or full) + ("hints",) * bool(
        verdict.by_sources > 1 and not full
    )
    return found.partner, replace(found.assessment, carried_by=carried or ("together",))


def _on_hints(
    joint: Answer, a: Graph, b: Graph, hints: Hints, plan: Plan, rng: np.random.Generator
) -> Answer:
    """Edges that agree by chance pull the hints' pairs apart. The hints' own answer tests them fairly."""
    if joint.assessment.correlation is not None and joint.verdict.related:
        return joint
    edges = Problem.prepare(a, b, Hints(np.full_like(hints.seeds, -1)))
    alone = _answer(edgeless(a), edgeless(b), hints, plan, rng, None, edges)
    if joint.verdict.related and weigh(edges, alone.partner).log_ratio > 0:
        return joint
    # Labels alone leave ties, which the edges may as well settle.
    graded = hints.features is None or hints.features[0].numeric.size > 0
    if alone.verdict.related or (graded and not joint.verdict.related):
        return alone._replace(assessment=replace(alone.assessment, survival=survival(a, b, alone.partner)))
    return joint


def judge(
    a: Graph, b: Graph, hints: Hints, partner: Array, plan: Plan, rng: np.random.Generator
) -> Assessment:
    """For a matching that was made elsewhere: each pair has the chance that the engine gives it."""
    found = solve(a, b, hints, plan, rng, partner)[1]
    judged = reassessed(found, hints.seeds, partner)
    # Chance gets a pair or two right, whatever the size.
    beyond_chance = judged.confidence[hints.seeds < 0].sum() > min(5, len(partner) / 2)
    return replace(judged, related=found.related and bool(beyond_chance))


def _answer(
    a: Graph,
    b: Graph,
    hints: Hints,
    plan: Plan,
    rng: np.random.Generator,
    known: Array | None,
    unused: Problem | None = None,
) -> Answer:
    problem = Problem.prepare(a, b, hints)
    search, full = Search(problem, plan, rng), problem.sources.matrices is not None
    copy = find_equal_matrix(a, b, hints.seeds) if full else find_copy(problem, rng)
    if copy and not problem.hinted and np.array_equal(problem.sources.mask.kept(copy[0]), copy[0]):
        return answer_copy(problem, *copy)
    wired, (small, large) = len(problem.channels.a.idx) > 0, sorted(problem.shape)
    if wired and (copy or find_copy(problem, rng, bare=True)):  # hints or weights may prefer another
        search.add([as_copy], rounds=((),))
    plain = (
        []
        if full or wired
        else list(map(problem.sources.mask.kept, plain_assignments(hints, *problem.shape)))
    )
    search.add([given(partner) for partner in [known, *plain] if partner is not None], repeatable=False)
    places = _places(problem, a, b, hints, search) if large >= 2 * small else []
    if places and not problem.hinted and is_piece(a, b, places[0]):
        assessment = assess_places(hints.seeds, places, b.n_vertices)
        return Answer(places[0], replace(assessment, survival=survival(a, b, places[0])), CERTAIN)
    search.run()
    for simpler in [] if full else _simpler(a, b, hints, plan):
        if search.succeeded():
            break
        search.add([simpler], rounds=QUENCH)
    if wired and not (places or search.succeeded()):
        places = _places(problem, a, b, hints, search)
    partner, assessment, verdict = answer(search, rng, unused)

    likeliest = partner
    # Without a match the likeliest pairs are noise, and the best overlap or assignment is of more use.
    if not verdict.related or (small <= FEW_VERTICES and not problem.hinted):
        places = places or (_places(problem, a, b, hints, search) if wired or small <= FEW_VERTICES else [])
        plain.sort(key=lambda found: -weigh(problem, found).surplus)
        partner = [*places, *plain, partner][0]
    elif plain and sp.issparse(hints.similarity):  # a listed pair is the user's own guess, and beats none
        partner = with_seeds(plain[0], np.where(assessment.confidence > 0.3, partner, -1))
    if partner is not likeliest:
        assessment = reassessed(assessment, hints.seeds, partner)
    # The model may have compared the missing edges instead.
    if not full and (partner is not likeliest or len(problem.channels.a.idx) != a.skeleton.nnz):
        assessment = replace(assessment, survival=survival(a, b, partner))
    return Answer(partner, assessment, verdict)


def _places(problem: Problem, a: Graph, b: Graph, hints: Hints, search: Search) -> list[Array]:
    """The best overlaps, if one graph is small. The first becomes an attempt."""
    start = search.attempts[0].partner if search.attempts else None
    found = (
        best_overlaps(a, b, hints, start, search.plan.effort, search.rng) if a.n_edges and b.n_edges else []
    )
    if found := [place for place in found if np.array_equal(problem.sources.mask.kept(place), place)]:
        search.add([given(found[0])], repeatable=False)
    return found


def _simpler(a: Graph, b: Graph, hints: Hints, plan: Plan) -> Iterator[Solver]:
    """A useless channel or hint misleads the search until a matching shows it up, so try without them."""

    def solver(first: Graph, second: Graph) -> Solver:
        def solve_alone(problem: Problem, rng: np.random.Generator) -> Array:
            bare = replace(hints, similarity=None, features=None)
            wired = Wired.of(first, second, hints.seeds)
            simpler = Problem.prepare(*(wired.reduced(bare) if wired else (first, second, bare)))
            if not wired:
                simpler = replace(simpler, sources=replace(simpler.sources, mask=problem.sources.mask))
            found = Search(simpler, plan, rng).run()[0].partner
            return wired.lifted(found) if wired else found

        return solve_alone

    sizes = np.array([layer.nnz for layer in a.layers])
    if len(sizes) > 1:
        for layer in np.argsort(-sizes, kind="stable")[:LAYERS_TRIED]:
            if sizes[layer] > a.n_vertices:
                yield solver(*(replace(g, layers=(g.layers[layer],), layer_names=("",)) for g in (a, b)))
    more = a.weighted or a.directed or len(sizes) > 1 or hints.features or hints.similarity is not None
    if more and sizes.any():
        yield solver(Graph(a.labels, (a.skeleton,)), Graph(b.labels, (b.skeleton,)))
