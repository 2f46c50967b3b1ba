"""Edge lists and text matrices as people save them. Every case runs as a small and as a large table."""

import gzip
import io
import sys

import numpy as np
import pytest
from reading import contents, saved

from graphmatch import InputError, read_graph
from graphmatch.io import cells


@pytest.fixture(params=["as lists", "as Arrow arrays"])
def read(request, tmp_path, monkeypatch):
    if "Arrow" in request.param:
        monkeypatch.setattr(cells, "ARROW_FROM_BYTES", 0)
    return lambda text, **options: read_graph(saved(tmp_path, text), **options)


ROWS = "NA,007,1.5\n007,7,2\n7,NA,30\n"
CLEAN = False, {"NA", "007", "7"}, {("007", "NA"): 1.5, ("007", "7"): 2, ("7", "NA"): 30}
HEADED = "source,target,weight\n" + ROWS
SAME = {
    "bare": ROWS,
    "header": HEADED,
    "unknown header": "regulator gene,partner,Weight\n" + ROWS,
    "letter case": HEADED.replace("source,target,weight", "SOURCE,Target,WEIGHT"),
    "byte-order mark": "\ufeff" + HEADED,
    "CRLF": HEADED.replace("\n", "\r\n"),
    "bare CR": HEADED.replace("\n", "\r"),
    "no final newline": ROWS.strip(),
    "tabs": ROWS.replace(",", "\t"),
    "aligned": "  NA   007 \t1.5\n007  7  2  \n7 NA 30\n",
    "semicolons, decimal comma": HEADED.replace(",", ";").replace(".", ","),
    "spaces, decimal comma": ROWS.replace(",", " ").replace(".", ",").replace(" 2\n", " 2,0\n"),
    "quoted decimal comma": ROWS.replace("1.5", '"1,5"'),
    "quotes": '"source","target","weight"\n"NA", "007" ,"1.5"\n"007","7","2"\n"7","NA","30"\n',
    "padding": HEADED.replace(",", " , "),
    "title": "Interactions, 2024 export\n\n" + HEADED,
    "title without a header": "My little network,,\n,,\n" + ROWS,
    "details": "Exported:,2024-01-01,\nBy:,me,\n" + HEADED,
    "sep line": "sep=,\n" + HEADED,
    "empty rows": HEADED.replace("\n", "\n\n") + ",,\n  \n",
    "trailing separator": HEADED.replace("\n", ",\n"),
    "comments": "# one, two\n#three\n" + ROWS.replace("007,7,2\n", "007,7,2\n#7,007,9\n% four\n"),
    "joined files": HEADED.replace("7,NA", "source,target,weight\n7,NA"),
    "other order": "weight,note,to,from\n1.5,x,007,NA\n2,y,7,007\n30,z,NA,7\n",
    "pandas": ",source,target,weight\n0,NA,007,1.5\n1,007,7,2\n2,7,NA,30\n",
    "R": '"from" "to" "weight"\n"1" "NA" "007" 1.5\n"2" "007" "7" 2\n"3" "7" "NA" 30\n',
    "Gephi": "Source,Target,Type,Id,Weight\n"
    "NA,007,Undirected,0,1.5\n007,7,Undirected,1,2\n7,NA,Undirected,2,30",
    "STRING": "#node1\tnode2\thomology\tcombined_score\nNA\t007\t0\t1.5\n007\t7\t0\t2\n7\tNA\t0\t30\n",
    "Cytoscape": "SUID,name,weight\n91,NA (pp) 007,1.5\n92,007 (pp) 7,2\n93,7 (pd) NA,30\n",
    "KONECT": "% sym weighted\nNA 007 1.5 1200000000\n007 7 2 1200000001\n7 NA 30 1200000002\n",
    "SNAP": "# Nodes: 3\n# src dst weight time\nNA 007 1.5 5\n007 7 2 6\n7 NA 30 7\n",
    "NetworkX": "NA 007 {'weight': 1.5}\n007 7 {'weight': 2}\n7 NA {'weight': np.float64(30.0)}\n",
    "both ways": ROWS + "007,NA,1.5\n7,007,2\nNA,7,30\n",
    "repeats add up": ROWS.replace("30", "10\n7,NA,20"),
    "gzip": gzip.compress(HEADED.encode()),
    "matrix": ",NA,007,7\nNA,0,1.5,30\n007,1.5,0,2\n7,30,2,0\n",
    "matrix, blanks and a corner": "gene;7;007;na\nNA;30;1,5;\n007;2;;1,5\n7;;2;30\n",
    "matrix from R": '"NA" "007" "7"\n"NA" 0 1.5 30\n"007" 1.5 0 2\n"7" 30 2 0\n',
    "matrix with R's names": '"",NA,X007,X7\nNA,0,1.5,30\n007,1.5,0,2\n7,30,2,0\n',
}


@pytest.mark.parametrize("name", SAME)
def test_a_variation_gives_the_clean_graph(read, name):
    assert contents(read(SAME[name])) == CLEAN


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a b\nb c\n", ["a b", "b c"]),
        ("a b\nc d\n", ["a b", "c d"]),
        ("a,b\nann,bob\nbob,cat\n", ["ann bob", "bob cat"]),
        ("ann bob\ncat dan\n", ["ann bob", "cat dan"]),
        ("node1,node2\nnode3,node4\nnode3,node5\n", ["node1 node2", "node3 node4", "node3 node5"]),
        ("node1,node2\nx,y\n", ["x y"]),
        ("one,other\n1,2\n2,3\n3,4\n", ["1 2", "2 3", "3 4"]),
        ("one,other\nv1,v2\nv2,v3\nv3,v4\n", ["v1 v2", "v2 v3", "v3 v4"]),
        ("x,1\n1,2\n2,3\n", ["1 2", "1 x", "2 3"]),
        ("#ai,#ml\n#ml,#db\n", ["#ai #ml", "#db #ml"]),
        ("0,1\na,b\nb,c\n", ["a b", "b c"]),
        ("0 1\n1 2\n", ["0 1", "1 2"]),
        ("1 1000000000000000\n", ["1 1000000000000000"]),
        ("1 2 # first\n2 3\n", ["1 2", "2 3"]),
        ("1 2\n2\t3\n3\t4\n", ["1 2", "2 3", "3 4"]),
        ("a,b,friend\nb,c,enemy\n", ["a b", "b c"]),
        ("id,source,target,timestamp\n1,a,b,1600000000\n2,b,c,1600000001\n", ["a b", "b c"]),
    ],
)
def test_the_first_row_is_an_edge_or_a_header_as_it_should_be(read, text, edges):
    assert contents(read(text))[2] == {tuple(edge.split()): 1 for edge in edges}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# nothing\n", "empty"),
        ("source,target\n", "no edges"),
        ("one\ntwo\n", "no edges"),
        ("hunter,hunted\nfox,hare\nhare,grass\nfox,hen\n", "--header or --no-header"),
        ("10 9\n" + "".join(f"{k} {k + 1}\n" for k in range(9)), "counts of vertices and edges"),
        ("a b 1600000000\nb c 1600000500\n", "timestamps.*--columns"),
        ("".join(f"a v{k} {k}\n" for k in range(9)), "ids.*--columns"),
        ("".join(f"{k} {k % 5} {(k + 1) % 5}\n" for k in range(12)), "column 1.*--columns"),
        ("Friends\nann,bob\nbob,cat\n", "line 1 may be a title"),
        ("Friends 2024\nann bob\nbob cat\n", "line 1 may be a title"),
        ("a pp b\nb pp c\n", "--columns"),
        ("a b 1 2\nb c 3 4\n", "--columns"),
        ("a,b,1\nb,c,NaN\n", "line 2.*NaN"),
        ("a,b,x1\nb,c,2\nc,d,2\n", "line 1.*'x1'"),
        ("a,b,1\nb,c\nc,d,2\n", "line 2.*missing"),
        ('a,b,"1,234"\nb,c,2\n', "decimal comma or a thousands comma"),
        ("a;b;1,5\nb;c;2.5\n", "line 2.*decimal point"),
        ("from,to,weight\na,b,1,5\n", "line 2 has 4 cells"),
        ("from,to,weight\na,b,1\nTotal,,1\n", "line 3 lacks one end"),
        ("a,b\nb,c\nc;d\nd,e\ne,f\n", "line 3 is not separated by commas"),
        ('a,b\n"b,c\nc,d\n', "line 2.*quote"),
        ("0,1,0\n1,0,1\n", "square.*2 x 3"),
        ("0 1 1 1 1\n1 0 1 1 1\n1 1 0 nan 1\n1 1 1 0 1\n1 1 1 1 0\n", "line 3, column 4: NaN"),
        ("0,1,1,1\n1,0,1\n1,1,0,1\n1,1,1,0\n", "line 2"),
        (",x,y,Total\nx,0,1,1\ny,2,0,2\nTotal,2,1,3\n", "sums"),
        (",p,q,r\nx,0,1,1\ny,2,0,2\n", "share no label"),
        ("a,b\nb,é\n".encode("cp1252"), "--encoding"),
        ("a,b\n".encode("utf-16"), "--encoding"),
        (gzip.compress(b"a,b\n" * 99)[:-9], "damaged"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=f"net.txt: .*{message}") as refusal:
        read(text)
    assert "\n" not in str(refusal.value)


def test_flags_settle_what_is_unclear(read):
    food = "hunter,hunted\nfox,hare\nhare,grass\nfox,hen\n"
    assert [read(food, header=header).n_edges for header in (True, False)] == [3, 4]
    assert not read("a b 1600000000\nb c 1600000500\n", columns="1,2").weighted
    assert contents(read("x a 5 b\n", columns=[2, 4, 3]))[2] == {("a", "b"): 5}
    assert contents(read("p,q,n\na,b,5\n", columns="q,p", weight="N", directed=True))[2] == {("b", "a"): 5}
    assert read("a,é\n".encode("utf-16"), encoding="utf-16").labels == ["a", "é"]
    assert read("0 1 5\n1 0 2\n5 2 0\n", format="edges").labels == ["0", "1", "2", "5"]
    assert not read(HEADED, weight=False).weighted
    with pytest.raises(InputError, match="no column 'size'; the columns are source, target, weight"):
        read(HEADED, weight="size")


@pytest.mark.parametrize(
    ("text", "options", "directed", "edges"),
    [
        ("a b\nb c\n", {}, False, 2),
        ("a b\nb a\nb c\nc b\nc c\n", {}, False, 2),
        ("a b\nb a\nb c\n", {}, True, 3),
        ("a b 1\nb a 2\n", {}, True, 2),
        ("a b\nb a\nb c\n", {"directed": False}, False, 2),
        ("a b\nb c\n", {"directed": True}, True, 2),
        ("% asym unweighted\n1 2\n2 3\n", {}, True, 2),
        ("# Directed graph\n1 2\n2 1\n", {}, False, 1),
        ("Source,Target,Type\na,b,Directed\nb,c,Undirected\n", {}, True, 3),
    ],
)
def test_direction(read, text, options, directed, edges):
    graph = read(text, **options)
    assert (graph.directed, graph.n_edges) == (directed, edges)


def test_a_vertex_without_edges_is_kept(read):
    assert read("z\na,b\ny,\nb,c\nx\n").labels == ["z", "a", "b", "y", "c", "x"]
    assert contents(read("from,to,weight\na,b,0\nc,,\n")) == (False, {"a", "b", "c"}, {})


def test_layers(read):
    graph = read("pre,post,type,synapses\na,b,gap,2\na,b,chemical,3\nb,c,gap,4\n", layer="type")
    assert graph.layer_names == ("chemical", "gap")
    assert contents(graph)[2] == {("a", "b", "gap"): 2, ("a", "b", "chemical"): 3, ("b", "c", "gap"): 4}


def test_whole_numbers_are_in_numeric_order_so_that_array_rows_line_up(read):
    assert read("10 2\n2 0\n1 10\n").labels == ["0", "1", "2", "10"]


@pytest.mark.parametrize(
    ("n", "header"), [(2, ""), (3, ""), (4, ""), (9, ""), (3, "V{}"), (9, "V{}"), (3, "{}"), (4, "{}")]
)
def test_a_matrix_without_row_labels(read, n, header):
    matrix = np.ones((n, n), int) - np.eye(n, dtype=int)
    names = [header.format(k + 1) for k in range(n)]
    graph = read("\n".join(map(",".join, [names] * bool(header) + matrix.astype(str).tolist())))
    assert list(graph.labels) == (names if header else list(range(n)))
    assert (graph.layers[0].toarray() == matrix).all()


def test_a_labelled_matrix_need_not_be_square(read):
    assert contents(read(",x,y,z\ny,2,,1\nx,,,3\n"))[2] == {("y", "x"): 2, ("y", "z"): 1, ("x", "z"): 3}


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(HEADED.encode()))))
    assert contents(read_graph("-")) == CLEAN


def test_arrow_numbers_labels_as_a_dict_does():
    import pyarrow as pa

    columns = [[f"é{k}" for k in row] for row in np.random.default_rng(0).integers(0, 10**5, (2, 50_000))]
    labels, codes = cells.encode(*(pa.chunked_array([x[:7], x[7:]])[3:] for x in columns))
    expected_labels, expected_codes = cells.encode(*(column[3:] for column in columns))
    assert labels == expected_labels
    assert np.array_equal(codes, expected_codes)
