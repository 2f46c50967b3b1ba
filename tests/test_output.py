"""What is written comes back the same, whole, and harmless in a spreadsheet."""

import csv
import os

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import contents, saved

from graphmatch import Graph, InputError, Matching, read_graph
from graphmatch.io import as_indices
from graphmatch.io.writing.export import pair_table, write_graph, write_graphml
from graphmatch.io.writing.output import check_output, whole_file, write_table

AWKWARD = [
    "NA",
    "007",
    "7",
    "=1+1",
    "'=x",
    "-5",
    "@a",
    "#tag",
    "# b",
    "a",
    "b",
    "source",
    "target",
    " x ",
    "<b>",
]
LABELS = st.lists(
    st.sampled_from(AWKWARD) | st.text("aB1é ,;\t\r\n\"'#%=-.{", min_size=1, max_size=4),
    min_size=1,
    max_size=7,
    unique=True,
)
SUFFIXES = st.sampled_from(["csv", "tsv", "csv.gz", "json", "parquet"])
seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@st.composite
def graphs(draw):
    labels = draw(LABELS)
    vertex = st.integers(0, len(labels) - 1)
    edges = draw(st.lists(st.tuples(vertex, vertex, st.floats(-1e9, 1e9)), max_size=9))
    sources, targets, weights = np.array(edges).reshape(-1, 3).T
    weights = weights if draw(st.booleans()) else None
    return Graph.from_edges(labels, sources, targets, weights, directed=draw(st.booleans()))


@seeded
@given(graphs(), SUFFIXES)
def test_a_graph_written_and_read_back_is_the_same(tmp_path_factory, graph, suffix):
    path = tmp_path_factory.getbasetemp() / f"graph.{suffix}"
    write_graph(graph, path)
    assert contents(read_graph(path)) == contents(graph)


@seeded
@given(graphs(), graphs(), SUFFIXES, st.randoms())
def test_pairs_written_and_read_back_are_the_same(tmp_path_factory, a, b, suffix, random):
    path = tmp_path_factory.getbasetemp() / f"pairs.{suffix}"
    indices = random.sample([*range(b.n_vertices), *[-1] * a.n_vertices], a.n_vertices)
    write_table(pair_table(Matching(a, b, np.array(indices))), path)
    assert as_indices(a, b, path).tolist() == indices


def test_formulas_are_escaped_and_numbers_are_not(tmp_path):
    write_table({"a": ["=SUM(A1)", "+cmd", "-2+3", "@x", "\t=x", "-5", "it's"]}, tmp_path / "x.csv")
    with open(tmp_path / "x.csv", newline="") as file:
        assert [x for (x,) in csv.reader(file)][1:] == [
            "'=SUM(A1)",
            "'+cmd",
            "'-2+3",
            "'@x",
            "'\t=x",
            "-5",
            "it's",
        ]


def test_graphml_keeps_labels_as_text(tmp_path):
    vertices = {"name": np.array(["<b>&", 'é"'], object), "size": np.array([np.nan, 2])}
    write_graphml(
        vertices, (np.array([0]), np.array([1])), {"state": np.array(["lost"])}, True, tmp_path / "g"
    )
    graph = nx.read_graphml(tmp_path / "g")
    assert dict(graph.nodes(data=True)) == {"n0": {"name": "<b>&"}, "n1": {"name": 'é"', "size": 2}}
    assert list(graph.edges(data="state")) == [("n0", "n1", "lost")]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = saved(tmp_path, "old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_paths_that_must_not_be_written(tmp_path):
    given = saved(tmp_path, "a b")
    os.link(given, tmp_path / "alias.csv")
    for path, message in (
        ("alias.csv", "is an input"),
        ("no/x.csv", "does not exist"),
        (".", "folder"),
        ("x.xlsx", "end in"),
    ):
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / path, [given], (".csv", ""))
