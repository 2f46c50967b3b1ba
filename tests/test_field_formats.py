"""Files as the field's programs write them: each is read right, or refused with its cause."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import contents, saved

from graphmatch import Graph, GraphMatchError, as_graph, read_graph

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="y">{}</graphml>'
YED_NODE = '<node id="{}"><data key="d"><y:NodeLabel>{}</y:NodeLabel></data>{}</node>'


def brief(graph):
    """Such as "a>b:2 b>c alone": - is undirected, and a weight follows the colon."""
    directed, labels, edges = contents(graph)
    alone = labels - {end for edge in edges for end in edge}
    shown = [f"{s}{'->'[directed]}{t}" + f":{x:g}" * (x != 1) for (s, t), x in edges.items()]
    return " ".join([*sorted(shown), *sorted(map(str, alone))])


def as_json(nodes, edges, key="links", **more):
    return json.dumps(
        {"nodes": nodes, key: [dict(zip(("source", "target"), x, strict=True)) for x in edges]} | more
    )


CASES = {
    "ring.txt": ("5 5\n2 5\n1 3\n2 4\n3 5\n4 1\n", "1-2 1-5 2-3 3-4 4-5"),
    "weights.graph": ("% note\n4 2 011\n9 2 7\n9 1 7 4 3\n9\n9 2 3\n", "1-2:7 2-4:3 3"),
    "lone.metis": ("3 1\n\n3\n2\n", "2-3 1"),
    "edges.graph": ("1 2\n2 3\n3 4\n", "1-2 2-3 3-4"),
    "lad.txt": ("3\n1 1\n2 0 2\n1 1\n", "0-1 1-2"),
    "one-way.lad": ("3\n1 1\n1 2\n0\n", "0>1 1>2"),
    "counts.smat": ("4 4 4\n0 1 1\n1 0 1\n1 2 1\n2 1 1\n", "0-1 1-2 3"),
    "no-banner.txt": ("4 4 3\n2 1\n3 2\n4 3\n", "1-2 2-3 3-4"),
    "gset.txt": ("4 2\n1 2 5\n2 4 -1\n", "1-2:5 2-4:-1 3"),
    "clique.txt": ("c ring\np edge 4 2\ne 1 2\nc more\ne 2 3\n", "1-2 2-3 4"),
    "roads.gr": ("p sp 3 2\na 1 2 7\na 2 3 5\n", "1>2:7 2>3:5"),
    "pace.gr": ("p tw 3 2\n1 2\n2 3\n", "1-2 2-3"),
    "rows.adjlist": ("a b c\nb c\nd\n", "a-b a-c b-c d"),
    "colons.txt": ("1: 2\n2: 3\n3:\n", "1-2 2-3"),
    "commas.txt": ("a: b, c\nb: c\n", "a-b a-c b-c"),
    "path.g6": ("Bg\n", "0-1 1-2"),
    "drawing.txt": (
        '/* x */ strict digraph "G" { rankdir=LR; node [shape=box]; a:n -> {b "c d"} [weight=2]; e;\n'
        "subgraph cluster { edge [weight=3]; b -> f } f -> a [dir=back] }",
        "a>b:2 a>c d:2 a>f b>f:3 e",
    ),
    "strict.gv": ("strict graph { a -- b [weight=2]; b -- a [weight=3] }", "a-b:3"),
    "labels.gv": ('graph { 0 [label="x"]; 1 [label="y"]; 0 -- 1 }', "x-y"),
    "facts.txt": (
        '<u:a> <u:p> <u:b> .\n_:n <u:q> <u:a> .\n<u:c> <u:name> "C c"@en .\n',
        "_:n>u:a u:a>u:b u:c",
    ),
    "d3.json": (as_json([{"id": x} for x in "abc"], [(0, 1), (1, 2)]), "a-b b-c"),
    "d3-numbers.json": (as_json([{"id": x} for x in (1, 2, 3)], [(0, 1), (1, 2)]), "1-2 2-3"),
    "names.json": (as_json([{"name": x} for x in "abc"], ["ab"]), "a-b c"),
    "tuples.json": (as_json([{"id": [0, 0]}, {"id": [0, 1]}], [([0, 0], [0, 1])]), "(0, 0)-(0, 1)"),
    "graphology.json": (
        '{"options":{"type":"directed"},"nodes":[{"key":"a"},{"key":"b"}],'
        '"edges":[{"source":"b","target":"a","attributes":{"weight":3}}]}',
        "b>a:3",
    ),
    "vis.json": ('{"nodes":[{"id":1,"label":"x"},{"id":2,"label":"y"}],"edges":[{"from":1,"to":2}]}', "x-y"),
    "jgf.json": (
        '{"graph":{"directed":true,"nodes":{"a":{},"b":{}},"edges":[{"source":"b","target":"a"}]}}',
        "b>a",
    ),
    "elements.json": (
        '[{"data":{"id":"a"}},{"data":{"id":"b"}},{"data":{"source":"a","target":"b"}}]',
        "a-b",
    ),
    "id.gml": (
        'graph [ node [ id 0 label "a" ID "x" ] node [ id 1 label "b" ] edge [ source 0 target 1 ] ]',
        "a-b",
    ),
    "uint.mtx": ("%%MatrixMarket matrix coordinate unsigned-integer symmetric\n2 2 1\n2 1 4\n", "1-2:4"),
    "matrix.net": ("*Vertices 3\n*Matrix\n0 1 0\n0 0 1\n0 0 0\n", "1>2 2>3"),
    "symmetric.net": ("*Vertices 2\n*Matrix\n0.0 2\n2 0.0\n", "1-2:2"),
    "minus.net": ('*Vertices 3\n1 "a # 1"\n2 b\n3 c\n*Edgeslist\n1 2 -3\n', "a # 1-b a # 1-c"),
    "project.paj": (
        "*Partition p\n*Vertices 2\n1\n2\n*Network n\n*Vertices 2\n*Edges\n1 2\n"
        "*Vector v\n*Vertices 2\n.5\n1\n",
        "1-2",
    ),
    "nested.graphml": (
        GRAPHML.format(
            '<graph edgedefault="undirected"><node id="g"><graph edgedefault="directed"><node id="a"/>'
            '<node id="b"/><edge source="a" target="b"/></graph></node><node id="c"/>'
            '<edge source="b" target="c"/></graph>'
        ),
        "a>b b>c c>b",
    ),
    "yed.graphml": (
        GRAPHML.format(
            "<graph>"
            + YED_NODE.format("n0", "Team", f"<graph>{YED_NODE.format('n0::n0', 'Ann', '')}</graph>")
            + YED_NODE.format("n1", "Cy", "")
            + '<edge source="n0::n0" target="n1"/></graph>'
        ),
        "Ann-Cy",
    ),
    "type.gexf": (
        '<gexf><graph defaultedgetype="directed"><nodes><node id="a"/><node id="b"/></nodes>'
        '<edges><edge source="b" target="a" type="friend"/></edges></graph></gexf>',
        "b>a",
    ),
    "pandas.csv": ("0,1,2\n10,20,1.5\n20,30,2.0\n", "10-20:1.5 20-30:2"),
    "pandas-from-0.csv": ("0,1,2\n0,2,1.5\n1,2,2.0\n2,3,1.0\n3,4,1.0\n", "0-2:1.5 1-2:2 2-3 3-4"),
    "pandas-index.csv": (",0,1,2\n0,a,b,1.5\n1,b,c,2\n", "a-b:1.5 b-c:2"),
    "polars.csv": ("column_0,column_1,column_2\na,b,1.5\nb,c,2\n", "a-b:1.5 b-c:2"),
    "bang.txt": ("! one\n!two words here\na\tb\nb\tc\n", "a-b b-c"),
    "spaced-header.csv": ("pre post type synapses\na\tb\tgap\t3\nb\tc\tgap\t1\n", "a>b:3 b>c"),
    "groups.csv": (",,,Post,,\n,,,S,,M\n,,,x,y,z\nPre,S,x,0,2,0\n,,y,1,0,0\n,M,z,4,,0\n", "x>y:2 y>x z>x:4"),
    "biogrid.txt": (
        "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\tOfficial Symbol "
        'Interactor A\tOfficial Symbol Interactor B\tScore\tQualifications\n9\t1\t2\tP\tQ\t-\t"so" said\n'
        "10\t2\t3\tQ\tR\t0.5\t-\n",
        "P-Q Q-R",
    ),
}
SAVING = {
    "clean": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": lambda text: text.removesuffix("\n").encode(),
    "empty lines at the end": lambda text: (text + "\n\n").encode(),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_is_read_as_its_program_means_it(tmp_path, name):
    text, expected = CASES[name]
    for saving, save in SAVING.items():
        assert brief(read_graph(saved(tmp_path, save(text), name))) == expected, saving


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.graph", "3 2\n2\n1 3\n1\n", "not valid METIS"),
        ("x.smat", "4 4 9\n0 1 1\n", "claims 9 entries"),
        ("x.clq", "p edge 3 5\ne 1 2\n", "claims 5 edges"),
        ("x.clq", "p edge 3 1\ne 1 4\n", "line 2: there is no vertex 4"),
        ("x.dot", "digraph { a -> }", "not valid DOT"),
        ("x.dot", "digraph " + "{" * 30 + "}" * 30, "nested levels"),
        ("x.s6", ":~~~~~~~~\n", "vertices are claimed"),
        ("x.txt", "1 2 6\n2 3\n3 4\n4 5\n", "--format adjlist"),
        ("x.txt", "a b\nb c\nc d e f\n", "--format adjlist"),
        ("x.txt", "\n".join(nx.generate_adjlist(nx.balanced_tree(2, 4))), "--format adjlist"),
        ("x.csv", "4,3\n0,1\n1,2\n2,3\n", "counts of vertices and edges"),
        ("x.txt", "3\na b\nb c\n", "counts of vertices and edges"),
        ("x.json", as_json([{"id": "a"}], ["az"]), "'z', which is not a declared vertex"),
        ("x", GRAPHML.format('<graph><node id="a"/><edge source="a" target="z"/></graph>'), "not a declared"),
        ("x.paj", "*Network p\n*Vertices 2\n*Network q\n*Vertices 3\n", "'p', 'q' with --network"),
        ("x.tsv", "a\tb\tscore\np\tq\t0.5\nq\tr\tweak, once\n", "line 3.*'weak, once'.*--no-weights"),
        ("x", pickle.dumps([1]), "Python pickle"),
        ("x.mat", b"MATLAB 7.3 MAT-file\0\xff", "MATLAB 7.3"),
        ("x", b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("x.zst", b"\x28\xb5\x2f\xfd\0", "Zstandard"),
        ("x", b"PAR1\x15\x04\xff", "not valid Parquet"),
        ("x", "@prefix a: <u:> .\na:b a:c a:d .\n", "Turtle"),
        ("x", "DL n=2\nformat = edgelist1\ndata:\n1 2\n", "UCINET"),
        ("x.csv", "<!DOCTYPE html>\n<html></html>", "web page"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(GraphMatchError, match=message):
        read_graph(saved(tmp_path, content, name))


@pytest.mark.parametrize("spelling", ["{0}\t{1}\t{2}\n", "e{0} r{1} e{2}\n"])
def test_triples_join_their_outer_columns(tmp_path, spelling):
    rows = np.random.default_rng(0).integers(0, [40, 4, 40], (120, 3))
    path = saved(tmp_path, "".join(spelling.format(*row) for row in rows))
    graph = read_graph(path)
    assert graph.directed and not graph.weighted
    assert graph.n_edges == len({(head, tail) for head, _, tail in rows if head != tail})
    assert len(read_graph(path, layer=2).layers) == 4


def test_whole_weights_are_not_taken_for_tails(tmp_path):
    rows = np.random.default_rng(0).integers(1, [40, 40, 60], (120, 3))
    assert read_graph(saved(tmp_path, "".join("{} {} {}\n".format(*row) for row in rows))).weighted


def test_an_unclear_pandas_header_is_pointed_out(tmp_path):
    from graphmatch.io import understand

    path = saved(tmp_path, "0,1\n0,2\n1,2\n2,3\n")
    assert "--header" in understand(path).cautions[0]
    assert [read_graph(path, header=header).n_edges for header in (None, True)] == [4, 3]


def test_frames_without_names_and_indexes_in_parquet(tmp_path):
    frame = pd.DataFrame([["a", "b", 3.0], ["b", "c", 2.0], ["c", "d", 9.0]])
    frame.sort_values(2).to_parquet(tmp_path / "sorted.parquet")
    polars = pl.read_csv(b"a,b,3\nb,c,2\nc,d,9\n", has_header=False)
    for same in (frame.sort_values(2), tmp_path / "sorted.parquet", polars):
        assert brief(as_graph(same)) == "a-b:3 b-c:2 c-d:9"
    numbers = pd.DataFrame([[5, 6, 3], [6, 7, 2], [7, 8, 9], [8, 9, 0]])
    assert brief(as_graph(numbers[numbers[2] > 0])) == "5-6:3 6-7:2 7-8:9"
    path = nx.to_numpy_array(nx.path_graph(3))
    assert brief(as_graph(pl.from_numpy(path))) == "0-1 1-2"
    for ids in (pd.Index([7, 5, 9], name="bodyId"), pd.RangeIndex(1, 4)):
        pd.DataFrame(path, ids, list(ids)).to_parquet(tmp_path / "matrix.parquet")
        graph = read_graph(tmp_path / "matrix.parquet")
        assert list(graph.labels) == list(ids) and (graph.layers[0].toarray() == path).all()


def test_views_and_matrices_of_graph_libraries():
    igraph = pytest.importorskip("igraph")
    repeats = nx.MultiGraph([(1, 2), (2, 3), (2, 3)])
    for edges in (repeats.edges, repeats.edges(), repeats.edges(keys=True, data=True)):
        assert brief(as_graph(edges)) == "1-2 2-3"
    assert brief(as_graph(igraph.Graph([(0, 1), (1, 2)]).get_adjacency())) == "0-1 1-2"


@st.composite
def networks(draw):
    graph = nx.empty_graph(draw(st.integers(2, 9)))
    vertex = st.sampled_from(list(graph))
    graph.add_weighted_edges_from(
        (s, t, x) for s, t, x in draw(st.lists(st.tuples(vertex, vertex, st.integers(2, 99)))) if s != t
    )
    graph.add_edge(0, 1, weight=5)
    return graph


def lines(*rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def edge_rows(graph, first, *before):
    return [(*before, s + first, t + first, x) for s, t, x in graph.edges(data="weight")]


# What each format makes of a NetworkX graph, and whether it keeps the weights.
WRITERS = {
    "metis": (
        lambda g: lines(
            (len(g), g.size(), 1), *([x for t in g[s] for x in (t + 1, g[s][t]["weight"])] for s in g)
        ),
        True,
    ),
    "lad": (lambda g: lines([len(g)], *([len(g[s]), *g[s]] for s in g)), False),
    "smat": (lambda g: lines((len(g), len(g), 2 * g.size()), *edge_rows(g.to_directed(), 0)), True),
    "clq": (lambda g: lines(("p edge", len(g), g.size()), *edge_rows(g, 1, "e")), True),
    "net": (lambda g: lines(("*Vertices", len(g)), ["*Edges"], *edge_rows(g, 1)), True),
    "paj": (lambda g: lines(("*Vertices", len(g)), ["*Matrix"], *nx.to_numpy_array(g)), True),
    "gw": (
        lambda g: (
            lines(["LEDA.GRAPH\nint\nint\n-2"], [len(g)], *[["|{}|"]] * len(g), [g.size()])
            + "".join("{} {} 0 |{{{}}}|\n".format(*row) for row in edge_rows(g, 1))
        ),
        True,
    ),
    "sif": (lambda g: lines(*([s, "pp", *g[s]] if g[s] else [s] for s in g)), False),
    "adjlist": (lambda g: "\n".join(nx.generate_adjlist(g)), False),
    "g6": (nx.to_graph6_bytes, False),
    "s6": (nx.to_sparse6_bytes, False),
    "dot": (
        lambda g: (
            "graph {" + lines(g) + "".join("{}--{} [weight={}];".format(*x) for x in edge_rows(g, 0)) + "}"
        ),
        True,
    ),
    "json": (lambda g: json.dumps(nx.adjacency_data(g)), True),
    "cyjs": (lambda g: json.dumps(nx.cytoscape_data(g)), True),
    "graphml": (lambda g: "\n".join(nx.generate_graphml(g)), True),
    "gexf": (lambda g: "\n".join(nx.generate_gexf(g)), True),
}


@pytest.mark.parametrize("suffix", WRITERS)
@seeded
@given(networks())
def test_any_graph_comes_back_from_each_format(tmp_path_factory, suffix, graph):
    write, weighted = WRITERS[suffix]
    found = read_graph(saved(tmp_path_factory.getbasetemp(), write(graph), f"net.{suffix}"))
    assert not found.directed
    assert (found.layers[0].toarray() == nx.to_numpy_array(graph, weight=weighted and "weight" or None)).all()


PIECES = st.text('019ab,:; \r\n"#%*-.<>[]{}', max_size=6)


@settings(seeded, max_examples=1500)
@given(st.sampled_from(sorted(CASES)), st.data())
def test_a_damaged_file_gives_a_graph_or_our_own_error(tmp_path_factory, name, data):
    text = CASES[name][0]
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(PIECES) + text[at + data.draw(st.integers(0, 6)) :]
    try:
        assert isinstance(read_graph(saved(tmp_path_factory.getbasetemp(), text, name)), Graph)
    except GraphMatchError as error:
        assert name in str(error)


@settings(seeded, max_examples=300)
@given(
    st.lists(st.lists(st.text('ab1 ,;\t\n"#é', min_size=1, max_size=4), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["", " "]),
    st.sampled_from(["\n", "\r\n", "\n\n", '\n# a "remark\n']),
)
def test_quoted_cells_come_back_in_any_dialect(tmp_path_factory, rows, separator, pad, end):
    quoted = [[pad + '"' + cell.replace('"', '""') + '"' + pad for cell in row] for row in rows]
    text = end.join(map(separator.join, [["source", "target"], *quoted]))
    graph = read_graph(saved(tmp_path_factory.getbasetemp(), text), directed=True)
    assert contents(graph)[2].keys() == set(map(tuple, rows))
