"""Random graphs that the benchmarks need beyond `graphmatch.models`."""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.distance import cdist

from graphmatch import models
from graphmatch.graph import Graph


def swapped_regular(n: int, degree: int, swapped: float, rng: np.random.Generator) -> tuple[Graph, Graph]:
    """A regular graph, and a copy in which that share of the edges exchanged ends in pairs."""
    first = np.array(nx.random_regular_graph(degree, n, seed=int(rng.integers(2**31))).edges)
    second, taken = first.copy(), {frozenset(edge) for edge in first.tolist()}
    left = round(swapped * len(first) / 2)
    for i, j in rng.permutation(len(first))[: len(first) // 2 * 2].reshape(-1, 2):
        (u, v), (x, y) = first[i], first[j]
        new = {frozenset((u, y)), frozenset((x, v))}
        if left and len({u, v, x, y}) == 4 and not new & taken:
            second[i], second[j], left = (u, y), (x, v), left - 1
            taken |= new
    return Graph.from_edges(range(n), *first.T), Graph.from_edges(range(n), *second.T)


def star_heavy(n: int, rng: np.random.Generator) -> Graph:
    """Mean degree 4 at random, and each vertex tied to two of 100 hubs. The largest has a third of them."""
    pull = 1 / np.arange(1, 101)
    hubs = rng.choice(len(pull), 2 * n, p=pull / pull.sum())
    sources = np.concatenate([np.tile(np.arange(n), 2), rng.integers(n, size=2 * n)])
    return _simple(n, sources, np.concatenate([hubs, rng.integers(n, size=2 * n)]))


def power_law(n: int, degree: float, rng: np.random.Generator) -> Graph:
    """A configuration model with exponent 2.5, whose degrees are fixed by n and their mean."""
    weights = np.arange(1, n + 1) ** (-2 / 3)
    degrees = np.clip(np.round(weights * degree / weights.mean()), 1, n - 1).astype(int)
    ends = rng.permutation(np.repeat(np.arange(n), degrees))
    return _simple(n, *ends[: len(ends) // 2 * 2].reshape(2, -1))


def _simple(n, sources, targets) -> Graph:
    return Graph.from_edges(range(n), sources[sources != targets], targets[sources != targets])


INDEPENDENT = {
    "Erdős–Rényi": lambda n, degree, rng: models.erdos_renyi(n, degree, 1.0, rng).a,
    "power law": power_law,
    "Wigner": lambda n, degree, rng: models.wigner(n, 0.0, rng).a,
}


def _networkx(make):
    """`make(n, seed)` gives a NetworkX graph."""

    def generate(n, rng):
        graph = nx.convert_node_labels_to_integers(make(n, int(rng.integers(2**31))))
        return _simple(len(graph), *np.array(list(graph.edges())).reshape(-1, 2).T)

    return generate


def _random(n, degree, rng):
    return _simple(n, *rng.integers(n, size=(2, int(n * degree / 2))))


def _from_chances(chances, rng):
    return _simple(len(chances), *np.nonzero(np.triu(rng.random(chances.shape) < chances, 1)))


def _geometric(dimensions):
    def generate(n, rng):
        ball = {2: np.pi, 3: 4 * np.pi / 3}[dimensions]
        radius = (min(14, n / 3) / n / ball) ** (1 / dimensions)
        return _simple(n, *KDTree(rng.random((n, dimensions))).query_pairs(radius, output_type="ndarray").T)

    return generate


def _nearest_neighbours(n, rng):
    points = rng.normal(size=(n, 4))
    return _simple(n, np.repeat(np.arange(n), 6), KDTree(points).query(points, 6)[1].ravel())


def _triangulation(n, rng):
    corners = Delaunay(rng.random((n, 2))).simplices
    return _simple(n, corners.ravel(), np.roll(corners, 1, axis=1).ravel())


def _teams(n, rng):
    """Overlapping cliques, as in co-authorship."""
    pull = rng.pareto(2.5, n) + 0.3
    teams = [rng.choice(n, size, p=pull / pull.sum()) for size in 2 + rng.poisson(1.5, n * 2 // 3)]
    return _simple(n, *np.array([pair for team in teams for pair in combinations(team, 2)]).T)


def _blocks(n, rng):
    size, sources = max(n // 8, 5), rng.integers(n, size=4 * n)
    inside = np.minimum(sources // size * size + rng.integers(size, size=4 * n), n - 1)
    return _simple(n, sources, np.where(rng.random(4 * n) < 0.85, inside, rng.integers(n, size=4 * n)))


def _core_and_periphery(n, rng):
    core = max(n // 10, 5)
    targets = np.concatenate([rng.integers(core, size=3 * n), rng.integers(n, size=n)])
    return _simple(
        n, np.concatenate([rng.integers(n, size=2 * n), rng.integers(core, size=n), np.arange(n)]), targets
    )


def _two_sided(exponent):
    def generate(n, rng):
        items = max(n // 4, 6)
        pull = np.arange(1, items + 1.0) ** -exponent
        chosen = rng.choice(items, 5 * (n - items), p=pull / pull.sum())
        return _simple(n, rng.integers(items, n, len(chosen)), chosen)

    return generate


def _parts(sizes, degree, equal=False):
    def make(n, seed):
        rng, parts = np.random.default_rng(seed), []
        while (left := n - sum(map(len, parts))) > 3:
            size = min(int(rng.choice(sizes)), left)
            parts.append(nx.gnm_random_graph(size, size * degree // 2, seed=seed + len(parts) * (not equal)))
        return nx.disjoint_union_all(parts)

    return _networkx(make)


def _mostly_lone(n, rng):
    return _simple(n, *_random(max(n // 5, 12), 7, rng).edges())


def _dense_blocks(n, rng):
    block = rng.integers(3, size=n)
    return _from_chances(np.where(block[:, None] == block, 0.75, 0.25), rng)


def _side(n):
    return max(round(n**0.5), 3)


# Each makes a plain graph of about n vertices.
GRAPHS = {
    "random": lambda n, rng: _random(n, 7, rng),
    "regular": _networkx(lambda n, seed: nx.random_regular_graph(6, n, seed)),
    "preferential attachment": _networkx(lambda n, seed: nx.barabasi_albert_graph(n, 3, seed)),
    "power law": lambda n, rng: power_law(n, 6, rng),
    "duplication": _networkx(lambda n, seed: nx.duplication_divergence_graph(n, 0.45, seed)),
    "clustered power law": _networkx(lambda n, seed: nx.powerlaw_cluster_graph(n, 4, 0.6, seed)),
    "small world": _networkx(lambda n, seed: nx.watts_strogatz_graph(n, 8, 0.2, seed)),
    "caves": _networkx(lambda n, seed: nx.relaxed_caveman_graph(n // 10, 10, 0.25, seed)),
    "teams": _teams,
    "geometric, plane": _geometric(2),
    "geometric, space": _geometric(3),
    "nearest neighbours": _nearest_neighbours,
    "triangulation": _triangulation,
    "blocks": _blocks,
    "core and periphery": _core_and_periphery,
    "two-sided": _two_sided(0),
    "two-sided, heavy tail": _two_sided(0.9),
    "uniform tree": _networkx(lambda n, seed: nx.random_labeled_tree(n, seed=seed)),
    "preferential tree": _networkx(lambda n, seed: nx.barabasi_albert_graph(n, 1, seed)),
    "square lattice": _networkx(lambda n, _: nx.grid_2d_graph(_side(n), _side(n))),
    "triangular lattice": _networkx(lambda n, _: nx.triangular_lattice_graph(_side(n) - 1, 2 * _side(n) - 3)),
    "small parts": _parts([8], 4),
    "equal parts": _parts([10], 4, equal=True),
    "mixed parts": _parts([5, 12, 30, 80], 3),
    "mostly lone": _mostly_lone,
    "dense": lambda n, rng: _from_chances(np.full((n, n), 0.3), rng),
    "dense blocks": _dense_blocks,
}


def _symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def _normal(n, rng):
    shared = rng.normal(size=(n, n))
    return [_symmetric(shared + 0.4 * rng.normal(size=(n, n))) for _ in "ab"]


def _signs(n, rng):
    shared = rng.choice([-1.0, 1.0], (n, n))
    return [_symmetric(shared * rng.choice([-1, 1], (n, n), p=[0.04, 0.96])) for _ in "ab"]


def _moved_points(n, dimensions, rng):
    """Each point moves about a sixth of the way to the next."""
    points = rng.random((n, dimensions))
    return [points + rng.normal(size=points.shape) * 0.06 * n ** (-1 / dimensions) for _ in "ab"]


def _correlations(n, rng):
    mixing, samples = rng.normal(size=(n, 4)), 300
    return [np.corrcoef(mixing @ rng.normal(size=(4, samples)) + rng.normal(size=(n, samples))) for _ in "ab"]


def _products(n, rng):
    factors = rng.normal(size=(n, 5))
    return [_symmetric(factors @ factors.T + rng.normal(size=(n, n))) for _ in "ab"]


def _flows(n, rng):
    mass, places = rng.lognormal(size=n), rng.random((n, 2))
    return [
        _symmetric(rng.poisson(0.5 * np.outer(mass, mass) / (cdist(places, places) + 0.05))) for _ in "ab"
    ]


# Each makes two noisy measurements of one n x n matrix.
MATRICES = {
    "normal entries": _normal,
    "signs": _signs,
    "distances": lambda n, rng: [cdist(x, x) for x in _moved_points(n, 2, rng)],
    "kernel": lambda n, rng: [np.exp(-4 * cdist(x, x) ** 2) for x in _moved_points(n, 3, rng)],
    "correlations": _correlations,
    "low rank": _products,
    "flows": _flows,
}
