"""Several graphs matched at once: linked in pairs, made to agree, and rematched to their consensus."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, at_pairs, inverse
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.io.hints.cohort import read_cohort
from graphmatch.methods import Auto
from graphmatch.model.common_ground import common_ground
from graphmatch.models import Rng
from graphmatch.native.runtime import progress
from graphmatch.result import Matching
from graphmatch.tasks import direction
from graphmatch.tasks.ballots import Ballot, pooled
from graphmatch.tasks.batch import run_jobs, threads_per_job
from graphmatch.tasks.consensus import Consensus
from graphmatch.tasks.joint_result import JointMatching, Placement
from graphmatch.tasks.match import as_generator, engine_settings, match_read
from graphmatch.tasks.roster import Member, Roster
from graphmatch.wording import SURE

# Each graph is linked to this many others on either hand, in a ring. More than three gained nothing on worms.
REACH = 3
# The graphs take turns in this many folds, each against the consensus of the other folds.
FOLDS = 8
# Rounds of that at most. They stop when a smaller share of the sure vertices has moved.
ROUNDS, SETTLED = 3, 0.02
# A link that finds a share x of what the best matching does has x to this power of a vote. It is steep
# because a link's doubt is no news to a consensus that knows more.
WEAK_LINKS = 25
# A vertex that most of its links are sure about does not start in a slot on less of a chance than this: it
# would draw its true counterparts there. For a doubtful vertex, a faint guess is better than none.
FAINT = 0.1

_Job = tuple[Graph, Graph, Hints, Array | None]


class _Link(NamedTuple):
    chances: Sparse  # one graph's vertices x the other's
    strength: float  # about how many of its pairs are right


def match_jointly(
    graphs: Iterable[Any],
    *,
    seeds: Any = None,
    features: Any = None,
    within: Any = None,
    method: Any = "auto",
    rng: Rng = 0,
    threads: int | None = None,
    workers: int | None = 1,
    dask: Any = None,
) -> JointMatching:
    """Give the vertices of several graphs one naming, in time linear in the number of graphs.

    graphs: two or more, each as in `match`. A vertex may be missing from some.
    seeds: rows with a label for each graph, or None where it is unknown; also as a table or a file.
    features, within: one for each graph, or names of vertex attributes.
    workers, dask: as in `match_many`, but the default is this process. They never change the answer.

    >>> from graphmatch import models
    >>> a, b, truth = models.erdos_renyi(100, degree=8, s=0.95)
    >>> match_jointly([a, b, a]).pair(0, 1).indices.tolist() == truth.tolist()
    True
    """
    runner = _Runner(engine_settings(method, "match_jointly"), as_generator(rng), threads, workers, dask)
    *parts, notes = read_cohort(graphs, seeds, features, within)
    members = [Member(*own) for own in zip(*parts, strict=True)]
    # Like with like: the ring runs from the graph with the fewest edges to the one with the most.
    order = np.argsort([member.graph.n_edges for member in members], kind="stable").tolist()
    ring = {
        tuple(sorted((k, order[(at + step) % len(order)])))
        for at, k in enumerate(order)
        for step in range(1, REACH + 1)
    }
    pairs = sorted((k, other) for k, other in ring if k != other)
    progress("Matching pairs")
    links = dict(
        zip(pairs, runner.run([_link(members[k], members[other]) for k, other in pairs]), strict=True)
    )
    # Each link has settled for itself whether bare lists have a direction.
    directed = 2 * sum(link.a.directed and link.b.directed for link in links.values()) > len(links)
    given = [direction.to_compare(member.graph, member.graph, directed)[0] for member in members]
    compared, losses = _common_ground(given)
    roster = Roster([replace(member, graph=graph) for member, graph in zip(members, compared, strict=True)])
    linked = _by_graph(links, len(members))
    _synchronize(roster, linked)
    placements = _rematch(roster, linked, runner)
    if not any(link.related for link in links.values()):  # then the consensus only echoes chance
        placements = [Placement(chances, replace(found, related=False)) for chances, found in placements]
    return JointMatching.of(given, roster, placements, (*losses, *notes))


@dataclass(frozen=True)
class _Runner:
    settings: Auto
    rng: np.random.Generator
    threads: int | None
    workers: int | None
    dask: Any

    def run(self, jobs: Sequence[_Job]) -> list[Matching]:
        threads = (
            threads_per_job(len(jobs), self.workers, self.dask) if self.threads is None else self.threads
        )
        seeded = zip(jobs, self.rng.integers(1 << 62, size=len(jobs)).tolist(), strict=True)
        found = {}
        for at, result in run_jobs(
            partial(_match, self.settings, threads), seeded, workers=self.workers, dask=self.dask
        ):
            if isinstance(result, Exception):
                raise result
            found[at] = result
        return [found[at] for at in range(len(jobs))]


def _match(settings: Auto, threads: int, job: tuple[_Job, int]) -> Matching:
    (a, b, hints, known), rng = job
    return match_read(a, b, hints, settings, rng, threads, known=known)


def _link(first: Member, second: Member) -> _Job:
    rows = 1 + max(first.seeds.max(), second.seeds.max())
    seeds = np.append(inverse(second.seeds, rows), np.int32(-1))[first.seeds]
    features = (first.features, second.features) if first.features and second.features else None
    hints = Hints(seeds, None, features)
    return (
        first.graph,
        second.graph,
        hints.grouped(first.groups, second.groups) if first.groups.size else hints,
        None,
    )


def _common_ground(graphs: list[Graph]) -> tuple[list[Graph], tuple[str, ...]]:
    """Each graph with the directions, weights, layers and sides that all have, and a note on each loss."""
    names = tuple(dict.fromkeys(name for graph in graphs for name in graph.layer_names))
    merged = len(names) > 1 and any(graph.layer_names == ("",) for graph in graphs)
    have = {
        "directions": [graph.directed for graph in graphs],
        "weights": [graph.weighted for graph in graphs],
        "sides": [graph.sides is not None for graph in graphs],
        "layers": [not merged or len(graph.layers) > 1 for graph in graphs],
    }

    def reduced(graph: Graph) -> Graph:
        by_name, empty = (
            dict(zip(graph.layer_names, graph.layers, strict=True)),
            graph.layers[0].multiply(False),
        )
        empty.eliminate_zeros()
        layers = (sum(graph.layers, empty),) if merged else tuple(by_name.get(name, empty) for name in names)
        sides = graph.sides if all(have["sides"]) else None
        graph = replace(graph, layers=layers, layer_names=("",) if merged else names, sides=sides)
        plain = layers if all(have["weights"]) else tuple(layer.astype(bool) for layer in layers)
        return common_ground(graph, replace(graph, layers=plain, directed=all(have["directions"])))[0]

    lost = [what for what, owners in have.items() if any(owners) and not all(owners)]
    return list(map(reduced, graphs)), tuple(
        f"Only some graphs have {x}, so they were not compared." for x in lost
    )


def _by_graph(links: dict[tuple[int, int], Matching], count: int) -> list[dict[int, _Link]]:
    """For each graph, its links by the graph at their other end."""
    own: list[dict[int, _Link]] = [{} for _ in range(count)]
    for (k, other), link in links.items():
        assert link.assessment
        chances, strength = link.assessment.candidates, link.expected_right + 1
        own[k][other], own[other][k] = _Link(chances, strength), _Link(chances.T.tocsr(), strength)
    return own


def _ballots(roster: Roster, links: dict[int, _Link], best: float) -> list[Ballot]:
    """`best` is the strength at which a link has a full vote."""
    return [
        Ballot(link.chances, roster.slots[other], min(link.strength / best, 1) ** WEAK_LINKS)
        for other, link in links.items()
    ]


def _place(roster: Roster, k: int, chances: Sparse, least: Array) -> None:
    """In the slots with the most right to expect. Staying alone is worth `least`."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Each vertex has a column of its own, for staying alone. The ones are added since zero would be no entry.
    gains = sp.csr_array((1 + chances.data, chances.indices, chances.indptr), shape=chances.shape)
    options = sp.hstack([gains, sp.diags_array(1 + least)], "csr")
    wanted = min_weight_full_bipartite_matching(options, maximize=True)[1]
    wanted = np.where(wanted < chances.shape[1], wanted, -1)
    roster.place(k, wanted, at_pairs(chances, wanted))


def _synchronize(roster: Roster, links: list[dict[int, _Link]]) -> None:
    """Place each graph by the votes of its links, the best linked first, and again once all votes are in."""
    order = [int(np.argmax([sum(link.strength for link in own.values()) for own in links]))]
    pull = np.zeros(len(links))
    while len(order) < len(links):
        for other, link in links[order[-1]].items():
            pull[other] += link.strength
        pull[order[-1]] = -np.inf
        order.append(int(pull.argmax()))
    for k in order * 2:
        ballots = _ballots(roster, links[k], median(link.strength for link in links[k].values()))
        usual = np.median([link.chances.max(1).toarray().ravel() for link in links[k].values()], 0)
        _place(roster, k, pooled(ballots, roster.size), FAINT * (usual >= SURE))


def _rematch(roster: Roster, links: list[dict[int, _Link]], runner: _Runner) -> list[Placement]:
    count, folds = len(links), min(FOLDS, len(links))
    placements: dict[int, Placement] = {}
    for turn in range(ROUNDS):
        moved = 0.0
        for fold in range(folds):
            progress(f"Matching to the consensus, round {turn + 1}", fold / folds)
            mine = range(fold, count, folds)
            consensus = Consensus.of(roster, [k for k in range(count) if k not in mine])
            for k, found in zip(mine, runner.run([consensus.problem(roster, k) for k in mine]), strict=True):
                assert found.assessment
                # The links keep their votes: a consensus blurs what only the nearest graphs have in common.
                ballots = _ballots(roster, links[k], found.expected_right + 1)
                ballots.append(Ballot(found.assessment.candidates, consensus.slots))
                before, placements[k] = (
                    roster.slots[k],
                    Placement(pooled(ballots, roster.size), found.assessment),
                )
                # A vertex that the consensus has no place for needs even odds from its links.
                _place(roster, k, placements[k].chances, 0.5 * (found.indices < 0))
                moved += roster.trust[k] @ (roster.slots[k] != before)
        if moved <= SETTLED * sum(trust.sum() for trust in roster.trust):
            break
    return [placements[k] for k in range(count)]
