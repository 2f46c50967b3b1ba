"""Graphs and hints from the objects that people hold them in."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from reading import contents, saved

from graphmatch import InputError, Matching, as_graph, read_graph
from graphmatch.io import as_hints, as_indices

MATRIX = np.array([[0, 2, 0, 0], [2, 0, 3, 0], [0, 3, 1, 0], [0, 0, 0, 0]])
EXPECTED = False, {0, 1, 2, 3}, {(0, 1): 2, (1, 2): 3, (2, 2): 1}
TABLE = {"source": [0, 1, 2, 3], "target": [1, 2, 2, None], "weight": [2, 3, 1, None]}
OBJECTS = {
    **{kind: MATRIX.astype(kind) for kind in ("uint8", "int64", "float16", "float32", "longdouble", ">f8")},
    **{
        kind: sp.coo_array(MATRIX).asformat(kind)
        for kind in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")
    },
    "csr_matrix": sp.csr_matrix(MATRIX),
    "unsorted, repeated, stored zero": sp.csr_array(
        ([1.0, 1, 0, 3, 2, 1, 3], [1, 1, 3, 2, 0, 2, 1], [0, 3, 5, 7, 7]), shape=(4, 4)
    ),
    "Fortran order": np.asfortranarray(MATRIX),
    "lists": MATRIX.tolist(),
    "tuples": list(zip(*TABLE.values(), strict=True)),
    "objects": MATRIX.astype(object),
    "NetworkX": nx.from_numpy_array(MATRIX),
    "MultiGraph": nx.from_numpy_array(MATRIX, parallel_edges=True, create_using=nx.MultiGraph),
    "igraph": igraph.Graph(4, [(0, 1), (1, 2), (2, 2)], edge_attrs={"weight": [2, 3, 1]}),
    "pandas edges": pd.DataFrame(TABLE),
    "pandas edges, filtered": pd.DataFrame(TABLE, index=[7, 3, 9, 1]).convert_dtypes(),
    "pandas matrix": pd.DataFrame(MATRIX),
    "pandas matrix, shuffled": pd.DataFrame(MATRIX).iloc[[2, 0, 3, 1], [1, 3, 2, 0]],
    "Polars": pl.DataFrame(TABLE),
    "lazy Polars": pl.LazyFrame(TABLE),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_every_kind_of_object(name):
    assert contents(as_graph(OBJECTS[name])) == EXPECTED
    assert not as_graph(OBJECTS[name], weight=False).weighted


def test_inputs_are_neither_modified_nor_shared():
    matrix = OBJECTS["unsorted, repeated, stored zero"]
    before = copy.deepcopy(matrix)
    graph = as_graph(matrix)
    assert np.array_equal(matrix.data, before.data) and np.array_equal(matrix.indices, before.indices)
    assert not np.shares_memory(graph.layers[0].data, matrix.data)


def test_direction_and_weights_of_matrices():
    assert as_graph(MATRIX > 0).describe() == "4 vertices, 2 edges, 1 loops, undirected, unweighted"
    assert as_graph(np.triu(MATRIX)).directed
    assert contents(as_graph(np.triu(MATRIX), directed=False)) == EXPECTED
    assert contents(as_graph(as_graph(np.triu(MATRIX)), directed=False)) == EXPECTED
    assert not as_graph(np.corrcoef(np.random.default_rng(0).random((30, 9)))).directed
    assert as_graph(np.array([[0, 10**9], [10**9 + 1, 0]])).directed
    assert (
        len(as_graph([MATRIX, sp.eye_array(4)]).layers) == len(as_graph(np.stack([MATRIX] * 2)).layers) == 2
    )


def test_networkx_keeps_its_labels_direction_and_named_attributes():
    graph = nx.MultiDiGraph(
        [((0, 1), "x", {"size": 2, "kind": "p"}), ((0, 1), "x", {"size": 5, "kind": "q"})]
    )
    edges = {((0, 1), "x", "p"): 2, ((0, 1), "x", "q"): 5}
    assert contents(as_graph(graph, weight="size", layer="kind")) == (True, {(0, 1), "x"}, edges)
    assert as_graph(nx.DiGraph([(0, 1), (1, 0)])).directed
    assert contents(as_graph(graph.edges(data=True), weight="size"))[2] == {((0, 1), "x"): 7}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.zeros((2, 3)), "square"),
        (np.zeros(3), "two dimensions"),
        (np.zeros((0, 0)), "empty"),
        (nx.Graph(), "empty"),
        (np.array([[0, np.nan], [1, 0]]), "NaN at row 0, column 1"),
        (sp.csr_array([[0, np.inf], [1, 0]]), "infinity"),
        (np.eye(2, dtype=complex), "real numbers"),
        (nx.Graph([(0, 1, {"weight": np.nan})]), "NaN"),
        ([[0, 1], [1]], "equal length"),
        (None, "NoneType"),
        ("no such file", "cannot be read"),
    ],
)
def test_bad_objects(bad, message):
    with pytest.raises(InputError, match=message):
        as_graph(bad)


AFTER_A_FORK = """
import os, signal, sys, numpy, graphmatch
graphmatch.as_graph(numpy.eye(3))
assert not {"pandas", "polars", "pyarrow", "networkx", "numba"} & set(sys.modules)
edges = graphmatch.read_graph(sys.argv[1]).n_edges
assert "pyarrow" in sys.modules
if os.fork() == 0:
    signal.alarm(30)
    os._exit(graphmatch.read_graph(sys.argv[1]).n_edges != edges)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(sys.platform == "win32", reason="no fork")
def test_reading_loads_little_and_works_from_threads_and_after_a_fork(tmp_path):
    path = saved(tmp_path, "".join(f"v{k} v{k + 1}\n" for k in range(40_000)))
    subprocess.run([sys.executable, "-c", AFTER_A_FORK, path], check=True)
    with ThreadPoolExecutor(4) as pool:
        assert [graph.n_edges for graph in pool.map(read_graph, [path] * 4)] == [40_000] * 4


A = as_graph([("a", "b"), ("b", "NA")])
B = as_graph([(10, 20), (20, 30), (30, 40)])


def as_given(tmp_path, hint):
    return saved(tmp_path, hint, "hint.csv") if isinstance(hint, str) else hint


@pytest.mark.parametrize(
    "seeds",
    [
        {"NA": 20, "a": 40},
        [("NA", "20"), ("a", 40.0)],
        np.array([3, -1, 1]),
        Matching(A, B, np.array([3, -1, 1])),
        pd.DataFrame({"b": [20, None, 40], "a": ["NA", "b", "a"]}),
        pd.Series({"NA": 20, "a": 40}),
        pl.DataFrame({"mouse": ["NA", "a"], "human": [20, 40]}),
        "NA,20\na,40\n",
        "a,b\nNA,20\nb,\na,40\n",
        "\ufeffKnown pairs\r\n\r\nMouse;Human;Confidence\r\nNA;20;0,5\r\na;40;1\r\n",
    ],
)
def test_seeds(tmp_path, seeds):
    assert as_hints(A, B, as_given(tmp_path, seeds)).seeds.tolist() == [3, -1, 1]


def test_a_header_whose_names_are_also_vertices(tmp_path):
    assert as_indices(A, A, saved(tmp_path, "a,b\nb,a\n")).tolist() == [1, 0, -1]
    assert as_indices(A, A, saved(tmp_path, "a,b\na,NA\n")).tolist() == [2, -1, -1]


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ({"zz": 10}, "seeds: 'zz' is not a vertex of a"),
        ("a,10\nb,99\n", "hint.csv: line 2: '99' is not a vertex of b"),
        ("zz,99\na,10\n", "line 1: 'zz' is not a vertex of a"),
        ([("a", 10), ("a", 20)], "vertex 'a' of a is paired twice"),
        ({"a": 10, "b": 10}, "vertex 10 of b is paired twice"),
        (np.array([0, 1]), "3 positions"),
        (np.array([0, 1, 4]), "from 0 to 3"),
        (7, "expected a table"),
    ],
)
def test_bad_seeds(tmp_path, seeds, message):
    with pytest.raises(InputError, match=message):
        as_hints(A, B, as_given(tmp_path, seeds))


SCORES = np.array([[0, 0, 0, 1.5], [0, 0, 0, 0], [0, -2, 0, 0]])


@pytest.mark.parametrize(
    "similarity",
    [
        SCORES,
        SCORES.tolist(),
        sp.dok_array(SCORES),
        {("a", 40): 1.5, ("NA", 20): -2},
        [("a", 40, 1.5), ("a", 40, 1), ("NA", 20, -2), ("elsewhere", 10, 9)],
        pl.DataFrame({"score": [1.5, -2], "b": [40, 20], "a": ["a", "NA"]}),
        pd.DataFrame(SCORES, A.labels, B.labels).iloc[::-1, ::-1],
        "a\t40\t1.5\nNA\t20\t-2\n",
        "query;hit;bits\na;40;1,5\nNA;20;-2\n",
        "0,0,0,1.5\n0,0,0,0\n0,-2,0,0\n",
        ",40,20\nNA,0,-2\na,1.5,\n",
        "%%MatrixMarket matrix coordinate real general\n3 4 2\n1 4 1.5\n3 2 -2\n",
    ],
)
def test_similarity(tmp_path, similarity):
    scores = as_hints(A, B, similarity=as_given(tmp_path, similarity)).similarity
    assert np.array_equal(sp.csr_array(scores).toarray(), SCORES)


def test_a_score_of_zero_is_still_a_scored_pair():
    assert as_hints(A, B, similarity=[("a", 10, 0), ("b", 20, -1)]).similarity.nnz == 2


@pytest.mark.parametrize(
    ("similarity", "message"),
    [(SCORES.T, "must be 3 x 4"), (SCORES * np.nan, "NaN"), ([("x", "y", 1)], "scores no pair")],
)
def test_bad_similarity(similarity, message):
    with pytest.raises(InputError, match=f"similarity: .*{message}"):
        as_hints(A, B, similarity=similarity)


OF_B = pd.DataFrame({"Kind": ["q", "r", "p", "q"], "size": [4, 3, 2, 1]}, index=[40, 30, 20, 10])


@pytest.mark.parametrize(
    "features",
    [
        {"NA": {"size": 7.5, "kind": "q"}, "a": {"size": 5, "kind": "p"}},
        pd.DataFrame({"size": [7.5, 5, 1], "kind": ["q", "p", "z"]}, index=["NA", "a", "elsewhere"]),
        pl.DataFrame({"size": [7.5, 5, None], "gene": ["NA", "a", "b"], "kind": ["q", "p", None]}),
        "Cells\n\nname;SIZE;kind;remarks\nNA;7,5;q;x\nb;n/a;;x\na;5;p;y\n",
    ],
)
def test_features_line_up_by_label_and_by_name(tmp_path, features):
    first, second = as_hints(A, B, features=(as_given(tmp_path, features), OF_B)).features
    np.testing.assert_equal(first.numeric, [[5], [np.nan], [7.5]])
    assert second.numeric.tolist() == [[1], [2], [3], [4]]
    q, p, r, again = second.categorical[:, 0]
    assert first.categorical[:, 0].tolist() == [p, -1, q]
    assert q == again and len({p, q, r, -1}) == 4


def test_features_as_arrays_files_and_attributes(tmp_path):
    values = np.arange(6.0).reshape(3, 2)
    np.savez(tmp_path / "x.npz", labels=np.array(A.labels[::-1]), x=values[::-1])
    for given in (
        values,
        values.tolist(),
        sp.csr_array(values),
        tmp_path / "x.npz",
        dict(zip(A.labels, values, strict=True)),
    ):
        assert np.array_equal(as_hints(A, A, features=(given, values)).features[0].numeric, values)
    graph = nx.path_graph(3)
    for vertex in graph:
        graph.nodes[vertex].update(place=values[vertex], colour="red" * vertex)
    sources = graph, igraph.Graph.from_networkx(graph)
    for side in as_hints(*map(as_graph, sources), features=["place", "colour"], sources=sources).features:
        assert np.array_equal(side.numeric, values)
        assert side.categorical.tolist() == [[-1], [0], [1]]
    codes = pd.DataFrame({"type": pd.Categorical([3, 3, 5])})
    assert as_hints(A, A, features=(codes, codes)).features[0].categorical.tolist() == [[0], [0], [1]]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.zeros((2, 2)), "2 rows for 3 vertices"),
        (np.zeros((3, 3)), "3 columns and b has 2"),
        ("name,age\na,1\n", "share no name"),
        ("name,size\na,1\na,2\n", "'a' is listed twice"),
        ("name,size\na,1\nb,big\nNA,2\n", "line 3, column 'size': 'big'"),
        ("name,size\nx,1\ny,2\nz,3\n", "names no vertex"),
    ],
)
def test_bad_features(tmp_path, features, message):
    with pytest.raises(InputError, match=message):
        as_hints(A, B, features=(as_given(tmp_path, features), OF_B))
