"""Scores as BLAST and others write them, and hints that were once lost without a word."""

import networkx as nx
import numpy as np
import pytest
from reading import saved

from graphmatch import InputError, Similarity, as_graph
from graphmatch.cli import main
from graphmatch.io import as_hints

A, B = as_graph([("a1", "a2")]), as_graph([("b1", "b2")])
HITS = [
    ("a1", "b1", "0.0", 900),
    ("a1", "b2", "2e-30", 120.5),
    ("a2", "b2", "1e-80", 300),
    ("a2", "b1", "0.5", 20),
]
BLAST = "".join(
    f"{a}\t{b}\t{k + 50}.5\t200\t50\t0\t1\t200\t1\t200\t{e}\t{bits}\n"
    for k, (a, b, e, bits) in enumerate(HITS)
)
E_VALUES = "".join(f"{a}\t{b}\t{e}\n" for a, b, e, _ in HITS)
FIELDS = "# BLASTP 2.16.0+\n# Fields: query acc.ver, subject acc.ver, evalue\n# 4 hits found\n"


def scores(tmp_path, text, **how):
    return as_hints(A, B, similarity=Similarity(saved(tmp_path, text), **how)).similarity.toarray()


def test_blast_gives_its_bit_scores_or_the_column_that_is_named(tmp_path):
    for text in (BLAST, BLAST.replace("\t", ",")):
        assert scores(tmp_path, text).tolist() == [[900, 120.5], [20, 300]]
    for column in ("pident", 3):
        assert scores(tmp_path, BLAST, column=column).tolist() == [[50.5, 51.5], [53.5, 52.5]]


@pytest.mark.parametrize(
    ("text", "how"),
    [
        (BLAST, {"column": "evalue"}),
        ("qseqid\tsseqid\tevalue\n" + E_VALUES, {}),
        (FIELDS + E_VALUES + "# BLAST processed 2 queries\n", {}),
        (E_VALUES, {"low_is_good": True}),
    ],
)
def test_e_values_count_by_their_exponents(tmp_path, text, how):
    assert scores(tmp_path, text, **how) == pytest.approx(np.array([[80.7, 29.4], [0, 79.7]]), abs=0.01)


def test_distances(tmp_path):
    assert scores(tmp_path, "a,b,distance\na1,b1,1\na1,b1,2\na2,b2,4\na2,b1,3\n").tolist() == [[3, 0], [1, 0]]
    matrix = as_hints(A, B, similarity=Similarity(np.array([[1, 4], [3, 2]]), low_is_good=True)).similarity
    assert matrix.tolist() == [[3, 0], [1, 2]]


def test_unnamed_e_values_need_a_flag(tmp_path, capsys):
    a, b = saved(tmp_path, "a1 a2\n", "a"), saved(tmp_path, "b1 b2\n", "b")
    line = ["match", str(a), str(b), "--similarity", str(saved(tmp_path, E_VALUES))]
    assert main(line) == 1 and "--low-is-good or --high-is-good" in capsys.readouterr().err
    assert main([*line, "--low-is-good", "--score-column", "3"]) == 0
    assert main([*line, "--score-column", "bits"]) == 1 and "no column 'bits'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score,next,score2\na1,b1,3,b2,1\na2,b2,3,b1,1\n",
        "a1\tb1;b2\na2\tb2\n",
        "a1 b1 b2\na2 b2\n",
        "a1 b1 3 b2 1\n\na2 b2 3\na2 b1 1\n",
    ],
)
def test_several_hits_in_a_row_are_refused(tmp_path, text):
    with pytest.raises(InputError, match="several hits"):
        scores(tmp_path, text)


def test_scores_as_a_dict_of_dicts():
    given = {"a1": {"b1": 2, "b2": 1}, "a2": {"b2": 3}}
    assert as_hints(A, B, similarity=given).similarity.toarray().tolist() == [[2, 1], [0, 3]]


@pytest.mark.parametrize("seeds", [{"a1": None}, {"a1": "b1", "a2": None}, "a,b\n,b1\n,b2\n", ",b1\n,b2\n"])
def test_half_a_seed_is_an_error(tmp_path, seeds):
    with pytest.raises(InputError, match="no partner|is empty|two columns"):
        as_hints(A, B, saved(tmp_path, seeds) if isinstance(seeds, str) else seeds)


@pytest.mark.parametrize(
    ("features", "columns"),
    [(("k", "k"), 1), ((["k"], ["k"]), 1), ((["k"], ["age"]), 1), (["cell.type", "age"], 2)],
)
def test_attributes_count_once_each(features, columns):
    network = nx.path_graph(2)
    for vertex in network:
        network.nodes[vertex].update({"k": vertex, "age": vertex, "cell.type": vertex})
    graph = as_graph(network)
    for side in as_hints(graph, graph, features=features, sources=(network, network)).features:
        assert side.numeric.tolist() == [[0] * columns, [1] * columns]
