"""The graph formats, and the limits on what is read."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import contents, saved

from graphmatch import Graph, GraphMatchError, InputError, as_graph, read_graph

FILES = {
    "net.graphml": """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="node" attr.name="name" attr.type="string"/>
<key id="p" for="node" attr.name="pos" attr.type="vector_float"/>
<key id="w" for="edge" attr.name="Weight" attr.type="float"><default>1.5</default></key>
<graph edgedefault="undirected">
<node id="n0"><data key="k">Zoë A</data><data key="p">1, 2</data></node>
<node id="n1"><data key="k">007</data></node>
<node id="n2"><data key="k">NA</data></node>
<node id="n3"><data key="k">alone</data></node>
<edge source="n0" target="n1"/><edge source="n2" target="n1"><data key="w">0x1p+1</data></edge>
</graph></graphml>
""",
    "net.gexf": """<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="Undirected"><nodes>
<node id="0.0" label="Zoë A"/><node id="1.0" label="007"/><node id="2.0" label="NA"/>
<node id="3.0" label="alone"/></nodes><edges>
<edge source="0.0" target="1.0" weight="1.5"/>
<edge source="1.0" target="2.0"/><edge source="1.0" target="2.0"/>
</edges></graph></gexf>
""",
    "net.gml": """Creator "me"
Graph
[
  # a comment
  Node [ ID 0 Label "Zoë A" ]
  node [ id 1 label "007" ] node [ id 2 label "NA" ] node [ id 3 label "alone" ]
  edge [ source 0 target 1 value 15e-1 ] edge [ source 1 target 2 ] edge [ source 1 target 2 ]
]
""",
    "net.net": """% a comment
*Network small
*VERTICES 4
1 "Zoë A" 0.1 0.2
2 "007"
3 NA
4 "alone"
*Arcs
*Edges
1 2 1,5 c Blue
*Edgeslist
2 3 3
""",
    "net.gw": """# header
LEDA.GRAPH
string
double
-2
4
|{Zoë A}|
|{007}|
|{NA}|
|{alone}|
# edges
2
1 2 0 |{1.5}|
2 3 0 |{2}|
""",
    "net.json": """{"directed": false,
"nodes": [{"id": "Zoë A"}, {"id": "007"}, {"id": "NA"}, {"id": "alone"}],
"links": [{"source": "Zoë A", "target": "007", "weight": 1.5},
{"source": "NA", "target": "007", "weight": 2}]}
""",
}
EXPECTED = False, {"Zoë A", "007", "NA", "alone"}, {("007", "Zoë A"): 1.5, ("007", "NA"): 2}
MARKET = "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 2\n2 1 1.5\n3 3 2\n"
SIF = "a b\tpp\tc\td\nc\tpd\ta b\ne\n"
SAVING = {
    "clean": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVING)
def test_each_format_however_it_is_saved(tmp_path, saving):
    def read(text, name="no suffix"):
        return contents(read_graph(saved(tmp_path, SAVING[saving](text), name)))

    for text in FILES.values():
        assert read(text) == EXPECTED
    for text in (MARKET, MARKET.upper(), MARKET.replace("1.5", "1,5")):
        assert read(text) == (False, {1, 2, 3}, {(1, 2): 1.5, (3, 3): 2})
    assert read(SIF, "net.SIF") == (False, {"a b", "c", "d", "e"}, {("a b", "c"): 1, ("a b", "d"): 1})


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek])
def test_what_networkx_writes(tmp_path, kind, write):
    graph = kind()
    graph.add_weighted_edges_from([("a b", "c", 2.0), ("c", "d", 0.5), ("c", "d", 1.0), ("d", "d", 3.0)])
    graph.add_node("e")
    write(graph, tmp_path / "net")
    assert contents(read_graph(tmp_path / "net")) == contents(as_graph(graph))


def test_arcs_among_edges_keep_their_direction(tmp_path):
    pajek = "*Vertices 4\n*Arcs\n1 2\n*Edges\n2 3\n"
    assert contents(read_graph(saved(tmp_path, pajek))) == (
        True,
        {1, 2, 3, 4},
        {(1, 2): 1, (2, 3): 1, (3, 2): 1},
    )


def test_vertices_that_share_a_name_stay_apart(tmp_path):
    for name in ("net.graphml", "net.gml", "net.net", "net.gw"):
        assert read_graph(saved(tmp_path, FILES[name].replace("alone", "007"))).n_vertices == 4


def test_sif_interactions_as_layers(tmp_path):
    assert read_graph(saved(tmp_path, SIF, "net.sif"), layer="interaction").layer_names == ("pd", "pp")


def test_binary_formats(tmp_path):
    matrix = np.array([[0, 2, 0], [0, 0, 1], [0, 0, 0]])
    np.save(tmp_path / "dense.npy", matrix)
    np.savez(tmp_path / "named.npz", adjacency=matrix, labels=np.array(list("xyz")))
    sp.save_npz(tmp_path / "sparse.npz", sp.coo_array(matrix))
    pd.DataFrame({"from": [0, 1], "to": [1, 2], "weight": [2, 1]}).to_parquet(tmp_path / "edges.parquet")
    for name in ("dense.npy", "sparse.npz", "edges.parquet"):
        assert contents(read_graph(tmp_path / name, directed=True)) == (
            True,
            {0, 1, 2},
            {(0, 1): 2, (1, 2): 1},
        )
    assert contents(read_graph(tmp_path / "named.npz"))[2] == {("x", "y"): 2, ("y", "z"): 1}
    np.save(tmp_path / "pickled.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="not valid NumPy"):
        read_graph(tmp_path / "pickled.npy")


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_short_is_refused(tmp_path, name):
    text = FILES[name][: FILES[name].index("1 2 1,5") + 1] if name == "net.net" else FILES[name][:-16]
    with pytest.raises(InputError, match=name):
        read_graph(saved(tmp_path, text, name))


SAMPLES = [
    x.encode() for x in (*FILES.values(), MARKET, SIF, "from,to,weight\na,b,1\n", ",x,y\nx,0,1\ny,1,0\n")
]
PIECES = st.binary(max_size=4) | st.text('019ab,;\t \r\n"#%*-.<>[]{}', max_size=8).map(str.encode)


@st.composite
def damaged(draw):
    data = draw(st.sampled_from([b"", *SAMPLES]))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(PIECES) + data[at + draw(st.integers(0, 9)) :]
    return data


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(damaged(), st.sampled_from(["net", "net.sif", "net.json"]))
def test_any_bytes_give_a_graph_or_our_own_error(tmp_path_factory, data, name):
    try:
        assert isinstance(read_graph(saved(tmp_path_factory.getbasetemp(), data, name)), Graph)
    except GraphMatchError as error:
        assert name in str(error)


UNDER_CAPS = """
import json, resource, sys
from graphmatch import GraphMatchError, read_graph
import networkx, scipy.io
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_graph(path)
    except GraphMatchError as error:
        print(json.dumps(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_past_the_limits_refusal_fits_under_caps_on_memory_and_time(tmp_path):
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(12))
    claim, sparse, bomb = io.BytesIO(), io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(
        claim, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
    )
    sp.save_npz(sparse, sp.coo_array((10**12, 10**12)))
    with (
        zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z,
        z.open("x.npy", "w") as member,
    ):
        for _ in range(300):
            member.write(bytes(1 << 20))
    files = [
        (
            f"%%MatrixMarket matrix coordinate real general\n{10**12} {10**12} 1\n1 1 1\n",
            "vertices are claimed",
        ),
        (f"%%MatrixMarket matrix coordinate real general\n9 9 {10**12}\n1 1 1\n", "claims"),
        ("%%MatrixMarket matrix array real general\n1000000 1000000\n1\n", "claims"),
        (f"*Vertices {10**12}\n", "vertices are claimed"),
        (f"LEDA.GRAPH\nstring\nint\n-2\n{10**12}\n", "claims"),
        (gzip.compress(b"1 2\n" * (1 << 22)) * 1000, "unpacks to over"),
        (f'<!DOCTYPE g [<!ENTITY e0 "x">{entities}]><graphml>&e12;</graphml>', "entities"),
        ("<graphml>" + "<a>" * 10**5, "nested"),
        ("graph [" + " a [" * 10**5, "nested"),
        ('{"nodes":' + "[" * 10**5, "nested"),
        ("a,b\n" * 400 + "a," + "b" * 20_000_000, "MiB long"),
        ("a," * 300_000 + "b\n" * 2, "columns; the limit"),
        (claim.getvalue(), "claims"),
        (sparse.getvalue(), "vertices are claimed"),
        (bomb.getvalue(), "unpacks to over"),
    ]
    paths = [saved(tmp_path, content, str(k)) for k, (content, _) in enumerate(files)]
    run = subprocess.run([sys.executable, "-c", UNDER_CAPS, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for (_, cause), line in zip(files, run.stdout.splitlines(), strict=True):
        assert cause in json.loads(line)
