"""Two-sided graphs, from reading to hints and writing."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from reading import contents, saved

from graphmatch import InputError, as_graph, models, read_graph
from graphmatch.cli import main
from graphmatch.io import as_hints
from graphmatch.io.writing.export import write_graph

RATINGS = "user_id,item_id\n1,1\n1,2\n2,1\n3,\n"
BLOCK = np.array([[1, 0, 2], [0, 3, 0]])


def second_side(graph):
    return {label for label, side in zip(graph.labels, graph.sides, strict=True) if side}


@pytest.fixture
def ratings(tmp_path):
    return read_graph(saved(tmp_path, RATINGS), bipartite=True)


def test_labels_that_collide_under_two_things_need_a_flag(tmp_path, ratings):
    with pytest.raises(InputError, match="'1' stands under both 'user_id' and 'item_id'.*--bipartite"):
        read_graph(saved(tmp_path, RATINGS))
    assert ratings.labels == ["user_id:1", "user_id:2", "user_id:3", "item_id:1", "item_id:2"]
    assert ratings.describe() == "5 vertices, 3 edges, undirected, unweighted, sides of 3 and 2"
    assert read_graph(saved(tmp_path, RATINGS), bipartite=False).n_vertices == 3
    for header in ("user_id,friend_id", "follower_id,followee_id", "pre_id,post_id", "user1,user2"):
        assert read_graph(saved(tmp_path, RATINGS.replace("user_id,item_id", header))).sides is None


@pytest.mark.parametrize(
    ("text", "options", "second"),
    [
        ("user,item\nann,tea\nbob,tea\n", {"bipartite": True}, {"tea"}),
        ("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n", {}, {"column:1", "column:2"}),
        (",p,q,r\nx,0,1,1\ny,2,0,2\n", {"bipartite": True}, {"p", "q", "r"}),
        (",1,2\n1,0,1\n2,1,1\n", {"bipartite": True}, {"column:1", "column:2"}),
        ("0,1,1\n1,0,1\n", {"bipartite": True}, {2, 3, 4}),
        ("*Vertices 5 2\n*Matrix\n1 0 1\n0 1 1\n", {}, {3, 4, 5}),
        ("%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 1\n", {"bipartite": True}, {3, 4, 5}),
    ],
)
def test_files(tmp_path, text, options, second):
    graph = read_graph(saved(tmp_path, text), **options)
    sources, targets = graph.edges()
    assert second_side(graph) == second and not graph.directed
    assert len(sources) and (graph.sides[sources] != graph.sides[targets]).all()


def test_objects():
    network = nx.bipartite.from_biadjacency_matrix(sp.csr_array(BLOCK))
    table = pd.DataFrame({"u": [0, 0, 1], "v": [2, 4, 3], "weight": [1, 2, 3]})
    for given in (BLOCK, sp.coo_array(BLOCK), BLOCK.tolist(), table, network):
        graph = as_graph(given, bipartite=True)
        assert contents(graph)[2] == {(0, 2): 1, (0, 4): 2, (1, 3): 3} and second_side(graph) == {2, 3, 4}
    with pytest.raises(InputError, match="2 x 3.*--bipartite"):
        as_graph(BLOCK)
    with pytest.raises(InputError, match="within one side"):
        as_graph(nx.cycle_graph(3), bipartite=True)


def test_sides_are_carried(tmp_path, ratings):
    assert ratings.reordered(np.array([4, 0])).sides.tolist() == [True, False]
    assert second_side(pickle.loads(pickle.dumps(ratings))) == second_side(as_graph(ratings, weight=False))
    a, b, truth = models.subsample(ratings, 1.0)
    assert a.sides.sum() == 2 and (a.sides == b.sides[truth]).all()
    write_graph(a, tmp_path / "a.csv")
    assert second_side(read_graph(tmp_path / "a.csv", bipartite=True)) == set(map(str, second_side(a)))


def test_hints_name_a_side_where_they_must(ratings):
    def hints(**given):
        return as_hints(ratings, ratings, **given)

    assert hints(seeds={"item_id:1": "item_id:2", 3: "3"}).seeds.tolist() == [-1, -1, 2, 4, -1]
    with pytest.raises(InputError, match="both sides: write 'user_id:1' or 'item_id:1'"):
        hints(seeds={1: 3})
    with pytest.raises(InputError, match="both sides"):
        hints(similarity=[(1, 1, 0.5)])
    with pytest.raises(InputError, match="different sides"):
        hints(seeds={"user_id:1": "item_id:1"})
    prices = pd.DataFrame({"item_id": [2, 1], "price": [9.5, 4.5]})
    np.testing.assert_equal(
        hints(features=(prices, prices)).features[0].numeric.T, [[np.nan] * 3 + [4.5, 9.5]]
    )


def test_the_merged_graph_says_each_side(tmp_path):
    path, merged = str(saved(tmp_path, RATINGS)), tmp_path / "merged.graphml"
    assert main(["match", path, path, "--bipartite", "--merged", str(merged), "-q"]) == 0
    sides = {own["a"]: own["side"] for _, own in nx.read_graphml(merged).nodes(data=True) if "a" in own}
    assert {label for label, side in sides.items() if side == "second"} == {"item_id:1", "item_id:2"}
