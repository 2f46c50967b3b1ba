"""Quadratic assignment, edit distance, pieces of networks and the sum of smaller weights, on one thread."""

import multiprocessing
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import igraph
import networkx as nx
import numpy as np
from scipy.optimize import quadratic_assignment
from scipy.sparse.csgraph import connected_components

import graphmatch
from benchmarks.cases import Case, Instance, read, real
from benchmarks.options import Options
from benchmarks.peer_runner import run_peer
from benchmarks.tables import Result, Table, at_least, at_most, seconds
from graphmatch import metrics
from graphmatch.graph import Graph
from graphmatch.methods import QuadraticAssignment
from graphmatch.result import Matching

PAGE = "overlap.md"
# The constants of the tabu search were chosen on these. The other instances are held out.
TUNED_ON = (
    "chr20a chr20b chr20c chr25a lipa50a lipa60a lipa70a lipa80b "
    "tai30a tai40a tai40b tai50a tai60b tai80a tai100b wil50"
)
# Seconds after which LAD is stopped. It then counts as having taken this long.
LAD_LIMIT = 1.0


def timed(call: Callable, *arguments, **settings) -> tuple:
    start = time.perf_counter()
    return call(*arguments, **settings), time.perf_counter() - start


def ours(a, b, **settings) -> tuple[Matching, float]:
    return timed(graphmatch.match, a, b, threads=1, **settings)


def shuffled(matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(matrix))
    return matrix[np.ix_(order, order)]


def measure_qaplib(effort: int, options: Options) -> Result:
    method, rng = (
        QuadraticAssignment(maximize=False, effort=effort),
        np.random.default_rng(options.first_seed),
    )
    rows = {}
    with np.load(options.data_path("qaplib.npz")) as library:
        ours(*library["nug12"], method=method)
        for name in (name for name in library.files if not name.endswith("_best")):
            a, b = (shuffled(matrix, rng) * 1.0 for matrix in library[name])
            matching, taken = ours(a, b, method=method)
            faq, faq_taken = timed(quadratic_assignment, a, b)
            best = float(library[f"{name}_best"])
            gaps = [100 * (value - best) / (best or 1) for value in (metrics.objective(matching), faq.fun)]
            rows[name] = [*gaps, taken, faq_taken]
    gap, faq_gap, taken, faq_taken = np.array(list(rows.values())).T
    held_out = np.array([name not in TUNED_ON.split() for name in rows])
    return {
        "gap": gap.mean(),
        "held_out": gap[held_out].mean(),
        "reached": int(np.sum(gap <= 0)),
        "instances": len(gap),
        "seconds": taken.mean(),
        "faq": [faq_gap.mean(), faq_taken.mean()],
    }


def qaplib_cells(effort: int, result: Result) -> dict[str, str]:
    return {
        "Mean gap": f"{result['gap']:.3f}%",
        "Held out": f"{result['held_out']:.3f}%",
        "Best known reached": f"{result['reached']} of {result['instances']}",
        "Seconds each": seconds(result["seconds"]),
        "FAQ (seconds)": f"{result['faq'][0]:.0f}% ({seconds(result['faq'][1])})",
        "Floor" if effort == 1 else "Goal": at_most(result["gap"], 0.25 if effort == 1 else 0.05, "%"),
    }


def labelled_graph(rng: np.random.Generator, edge_labels: str) -> nx.Graph:
    graph = nx.gnp_random_graph(int(rng.integers(4, 11)), rng.uniform(0.2, 0.5), seed=rng)
    nx.set_node_attributes(graph, {v: str(rng.choice(list("CNO"))) for v in graph}, "label")
    nx.set_edge_attributes(graph, {e: str(rng.choice(list(edge_labels))) for e in graph.edges}, "label")
    return graph if graph.edges else labelled_graph(rng, edge_labels)


def measure_edits(edge_labels: str, options: Options) -> Result:
    rows = []
    for seed in [0, *options.seeds(20)]:  # the first loads the kernels
        rng = np.random.default_rng(seed)
        pair = [labelled_graph(rng, edge_labels) for _ in "ab"]
        graphs = [graphmatch.as_graph(graph, layer="label") for graph in pair]
        labels = tuple(dict(graph.nodes(data="label")) for graph in pair)
        matching, taken = ours(*graphs, features=labels, method="quadratic-assignment")
        least, their_time = timed(nx.graph_edit_distance, *pair, dict.__eq__, dict.__eq__)
        rows.append([metrics.edit_distance(matching) == least, taken, their_time])
    equal, taken, their_time = np.mean(rows[1:], axis=0)
    return {"pairs": len(rows) - 1, "equal": equal, "seconds": taken, "networkx": their_time}


def edit_cells(_: str, result: Result) -> dict[str, str]:
    ratio = result["networkx"] / result["seconds"]
    return {
        "Equal to NetworkX": f"{result['equal']:.0%} of {result['pairs']}",
        "Mean seconds": seconds(result["seconds"]),
        "NetworkX": seconds(result["networkx"]),
        "Floors": f"{at_least(100 * result['equal'], 99, '%')}, {at_least(ratio, 10, '× as fast')}",
    }


def piece(graph: Graph, size: int, wrong: float, rng: np.random.Generator) -> Graph:
    """What a random walk meets, with all the edges there. A share of them is then moved to other pairs."""
    component = connected_components(graph.skeleton)[1]
    vertex, met = rng.choice(np.flatnonzero(component == np.bincount(component).argmax())), set()
    while len(met) < size:
        met.add(vertex := rng.choice(graph.skeleton[[vertex]].indices))
    matrix = graph.reordered(rng.permutation(sorted(met))).skeleton.toarray()
    edges, gaps = np.argwhere(np.triu(matrix)), np.argwhere(np.triu(~matrix, 1))
    moved = min(round(wrong * len(edges)), len(gaps))
    edges[rng.choice(len(edges), moved, replace=False)] = rng.permutation(gaps)[:moved]
    return Graph.from_edges(range(size), *edges.T)


def lad_seconds(a: Graph, b: Graph) -> float:
    """In a child process, since nothing else stops it."""
    small, large = (
        igraph.Graph(graph.n_vertices, np.column_stack(graph.edges()).tolist()) for graph in (a, b)
    )
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(timed(large.subisomorphic_lad, small)[1]))
    child.start()
    taken = receiver.recv() if receiver.poll(LAD_LIMIT) else LAD_LIMIT
    child.kill()
    child.join()
    return taken


def measure_pieces(case: tuple[str, float], options: Options) -> Result:
    source, wrong = case
    network, seeds, rows = read(options.data_path(source)), options.seeds(10 if wrong else 20), []
    ours(piece(network, 30, 0.2, np.random.default_rng(0)), network)
    for seed, size in zip(seeds, np.linspace(10, 100, len(seeds)).astype(int), strict=True):
        rng = np.random.default_rng(seed)
        a, b = piece(network, size, wrong, rng), network.reordered(rng.permutation(network.n_vertices))
        matching, taken = ours(a, b)
        rows.append(
            [
                metrics.edge_correctness(matching),
                taken,
                lad_seconds(a, b) if options.peers and not wrong else 0,
            ]
        )
    return dict(zip(("kept", "seconds", "lad"), np.transpose(rows), strict=True))


def piece_cells(case: tuple[str, float], result: Result) -> dict[str, str]:
    kept, taken, lad = np.array(result["kept"]), np.median(result["seconds"]), np.median(result["lad"])
    row = {
        "Every edge kept": f"{np.sum(kept == 1)} of {len(kept)}",
        "Edges kept": f"{kept.mean():.1%}",
        "Median seconds": seconds(taken),
        "LAD": f"{'≥ ' * bool(lad >= LAD_LIMIT)}{seconds(lad)}" if lad else "",
    }
    if case[1]:
        return row | {"Goal": at_least(100 * kept.mean(), 90, "% of edges")}
    floors = [
        at_least(100 * np.mean(kept == 1), 90, "% of draws"),
        at_most(taken / lad, 3, "× LAD") if lad else "",
    ]
    return row | {
        "Floors": ", ".join(filter(None, floors)),
        "Goal": at_most(taken / lad, 1, "× LAD") if lad else "",
    }


def generated_connectomes(n: int, edges: int, rng: np.random.Generator) -> Instance:
    """Two copies of a directed graph with uneven degrees. Each keeps 70% of the edges, with noisy weights."""
    size, appeal = int(edges / 0.7), rng.lognormal(0, 0.7, (2, n))
    sources, targets = (rng.choice(n, size, p=side / side.sum()) for side in appeal)
    strengths, copies = rng.lognormal(1, 1, size), []
    for _ in "ab":
        weights = (1 + rng.poisson(strengths)) * (rng.random(size) < 0.7)
        copies.append(Graph.from_edges(range(n), sources, targets, weights, directed=True))
    return Instance(*copies, np.arange(n)).shuffled(rng)


def measure_connectomes(case: Case, options: Options) -> Result:
    instance, method = case.instance(options, options.first_seed), QuadraticAssignment(score="min")
    warm_up = generated_connectomes(150, 1000, np.random.default_rng(0))
    ours(warm_up.a, warm_up.b, method=method)
    matching, taken = ours(instance.a, instance.b, method=method)
    result = {"score": metrics.objective(matching, "min"), "seconds": taken}
    result["truth"] = metrics.objective(replace(matching, indices=instance.truth), "min")
    if options.peers and case.source:
        peer = run_peer("FAQ + AC/DC", instance, replace(options, threads=1), keep_indices=True)
        if peer["indices"]:
            score = metrics.objective(replace(matching, indices=np.array(peer["indices"])), "min")
            result["peer"] = [score, peer["seconds"]]
    return result


def connectome_cells(_: Case, result: Result) -> dict[str, str]:
    row = {
        "Score (seconds)": f"{result['score']:,.0f} ({seconds(result['seconds'])})",
        "True matching": f"{result['truth']:,.0f}",
    }
    if "peer" not in result:
        return row
    score, taken = result["peer"]
    return row | {
        "FAQ + AC/DC": f"{score:,.0f} ({seconds(taken)})",
        "Floor": at_least(result["score"] / score, 1, "× its score"),
        "Goal": at_most(result["seconds"] / taken, 0.5, "× its time"),
    }


NETWORKS = {"arenas-email": "graphs/arenas-email.tsv.gz", "yeast": "pairs/yeast-5/a.tsv.gz"}
PIECES = {
    name + f", {wrong:.0%} of edges wrong" * (wrong > 0): (path, wrong)
    for wrong in (0, 0.05)
    for name, path in NETWORKS.items()
}
GENERATED = Case("generated, 18,000 vertices", partial(generated_connectomes, 18_000, 2_000_000))
WORMS = ("herm-lr", "herm-male", "witvliet-1-8", "witvliet-7-8")
CONNECTOMES = [*(real(f"celegans-{name}") for name in WORMS), real("larva-subset-lr"), GENERATED]
TABLES = [
    Table("pieces", PIECES, measure_pieces, piece_cells, "Network", PAGE),
    Table(
        "qaplib",
        {"effort 1": 1, "effort 3": 3},
        measure_qaplib,
        qaplib_cells,
        "Setting",
        PAGE,
        on_request=["effort 3"],
    ),
    Table(
        "edit-distance",
        {"on vertices": "-", "on vertices and edges": "-="},
        measure_edits,
        edit_cells,
        "Labels",
        PAGE,
        on_request=["on vertices and edges"],  # NetworkX takes minutes
    ),
    Table(
        "connectomes",
        {case.name: case for case in CONNECTOMES},
        measure_connectomes,
        connectome_cells,
        "Pair",
        PAGE,
        on_request=[GENERATED.name],
    ),
]
