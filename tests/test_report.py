"""The report, the figure and the table of differing edges, on matchings built from a known truth."""

import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

from graphmatch import models
from graphmatch.errors import InputError
from graphmatch.graph import Graph
from graphmatch.report import differing_edges, drawing, page, plot_matching, write_report
from graphmatch.result import Assessment, Matching

HOSTILE = [
    "</script><script>window.hit=1</script>",
    "<img src=x onerror='window.hit=1'>",
    "=1+1",
    "{{ 7*7 }}",
]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def assessed(a, b, indices, related=True):
    """Every third pair is unsure, and has the next pair's partner as its alternative."""
    paired = np.flatnonzero(indices >= 0)
    confidence = np.zeros(a.n_vertices)
    confidence[paired] = np.where(paired % 3, 0.99, 0.6) if related else 0.01
    chances = np.concatenate([confidence[paired], (confidence[paired] == 0.6) * 0.3])
    ends = np.tile(paired, 2), np.concatenate([indices[paired], np.roll(indices[paired], -1)])
    candidates = sp.csr_array((chances, ends), shape=(a.n_vertices, b.n_vertices))
    return Matching(
        a, b, indices, assessment=Assessment(confidence, related, candidates, (0.9, 0.9), len(paired))
    )


def named(pair, width=0):
    a, b, truth = pair
    a, b = (
        replace(graph, labels=[f"{name}{i}".ljust(width, "é") for i in range(graph.n_vertices)])
        for name, graph in (("left", a), ("right", b))
    )
    return assessed(a, b, truth)


def small():
    """A triangle with a tail. In b the triangle is open, and there is one more vertex."""
    a = Graph.from_edges(HOSTILE, *np.array([[0, 1], [1, 2], [0, 2], [2, 3]]).T)
    b = Graph.from_edges(["w", "x", "y", "z", 10**17 + 1], *np.array([[3, 2], [2, 1], [1, 0], [0, 4]]).T)
    return assessed(a, b, np.array([3, 2, 1, 0]))


def labelled_edges(graph, directed):
    ends = [(graph.labels[u], graph.labels[v]) for u, v in zip(*graph.edges(), strict=True)]
    return set(ends) if directed else set(map(frozenset, ends))


@pytest.mark.parametrize("directions", [(False, False), (True, True), (True, False)])
def test_differing_edges_are_those_that_a_literal_comparison_finds(directions):
    rng = np.random.default_rng(1)
    a, b = (
        Graph.from_edges([f"{name}{i}" for i in range(n)], *rng.integers(n, size=(2, 90)), directed=directed)
        for name, n, directed in zip("ab", (14, 16), directions, strict=True)
    )
    indices = np.where(rng.random(14) < 0.8, rng.permutation(16)[:14], -1)
    matching, directed = assessed(a, b, indices), all(directions)
    edge = tuple if directed else frozenset
    forth, back = matching.mapping, {y: x for x, y in matching.mapping.items()}
    in_a, in_b = labelled_edges(a, directed), labelled_edges(b, directed)

    table = differing_edges(matching)
    lost, gained = (table[table.change == change] for change in ("lost", "gained"))
    assert set(map(edge, lost[["a_source", "a_target"]].values)) == {
        ends for ends in in_a if edge(map(forth.get, ends)) not in in_b
    }
    assert set(map(edge, gained[["b_source", "b_target"]].values)) == {
        ends for ends in in_b if edge(map(back.get, ends)) not in in_a
    }
    assert len(table) == len(in_a) + len(in_b) - 2 * matching.common_edges
    assert list(lost.b_source) == list(map(forth.get, lost.a_source))
    chance = dict(zip(a.labels, matching.confidence, strict=True))
    expected = [min(chance.get(u, 0), chance.get(v, 0)) for u, v in table[["a_source", "a_target"]].values]
    assert list(table.confidence) == expected == sorted(expected, reverse=True)


def test_partners_are_drawn_at_one_place_and_each_edge_by_its_state():
    side_a, side_b, histogram = plot_matching(small()).axes
    lines = [
        {c.get_label(): np.array(c.get_segments()) for c in side.collections[:2]} for side in (side_a, side_b)
    ]
    assert [{name: len(found) for name, found in side.items()} for side in lines] == [
        {"conserved": 3, "lost": 1},
        {"conserved": 3, "gained": 1},
    ]
    assert np.array_equal(lines[0]["conserved"], lines[1]["conserved"])
    assert [bar.get_height() for bar in histogram.patches] == [0, 0, 0, 0, 0, 0, 2, 0, 0, 2]


def test_a_dense_pair_is_drawn_as_a_sample_that_a_notebook_can_show():
    figure = named(models.wigner(120, 0.1)).plot()
    assert 0 < len(figure.axes[0].collections[0].get_segments()) <= drawing.MOST_EDGES
    assert "sample" in figure.axes[0].get_title()
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("n", [1, 2, 5])
def test_graphs_without_edges_or_pairs(n, tmp_path):
    empty = Graph.from_edges(range(n), np.array([]), np.array([]))
    for matching in (Matching(empty, empty, np.arange(n)), assessed(empty, empty, np.full(n, -1), False)):
        write_report(matching, tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text("utf-8").count("<circle") == 2 * n
        assert len(differing_edges(matching)) == 0
        assert plot_matching(matching).axes


@pytest.mark.parametrize(("n", "width"), [(60_000, 0), (3000, 1000)])
def test_a_large_report_stays_under_five_megabytes_and_says_what_it_leaves_out(n, width, tmp_path):
    write_report(named(models.erdos_renyi(n, 8, 0.8), width), path := tmp_path / "report.html")
    text = path.read_text("utf-8")
    rows = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["rows"]
    assert page.MOST_BYTES / 2 < path.stat().st_size < 5_000_000
    assert f"This page holds {len(rows):,} of {n:,} rows" in text


def test_an_unwritable_report_is_refused_in_one_line(tmp_path):
    with pytest.raises(InputError, match="folder does not exist"):
        write_report(small(), tmp_path / "missing" / "report.html")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a matching's report, and fails the test on a script error or a request for anything else."""
    tab, faults, path = browser.new_page(), [], tmp_path / "report.html"
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_report(matching):
        write_report(matching, path)
        tab.goto(path.as_uri())
        return tab

    yield open_report
    tab.close()
    assert not faults


def column(tab, section, number):
    return tab.locator(f"#{section} tbody td:nth-child({number})").all_inner_texts()


def test_searching_filtering_and_paging_the_pairs(opened):
    matching = named(models.erdos_renyi(130, 6, 0.9, keep=0.9))
    tab = opened(matching)
    assert tab.inner_text("h1") == "Match found"
    first = len(column(tab, "pairs", 1))
    tab.click("#pairs button")
    assert len(column(tab, "pairs", 1)) > first

    tab.type("#pairs input", "LEFT11")
    assert column(tab, "pairs", 1) == ["left11", *(f"left{i}" for i in range(110, 117))]
    label, partner = list(matching.mapping.items())[-1]
    tab.fill("#pairs input", partner)
    assert column(tab, "pairs", 1)[0] == label
    tab.fill("#pairs input", "nobody")
    assert column(tab, "pairs", 1) == []
    assert "No such row" in tab.inner_text("#pairs [role=status]")

    tab.fill("#pairs input", "")
    tab.select_option("#pairs select", "unsure")
    assert set(column(tab, "pairs", 3)) == {"0.60"}
    tab.select_option("#pairs select", "alone")
    assert tab.inner_text("#pairs [role=status]").endswith(f"of {2 * np.sum(matching.indices < 0)}.")


def test_a_row_names_its_alternatives_and_support_and_labels_stay_text(opened):
    tab = opened(small())
    assert column(tab, "pairs", 1) == [*HOSTILE, "no partner"]
    tab.click("circle[data-row='0']")
    cells = [text.strip() for text in tab.locator("#pairs tbody td").all_inner_texts()]
    assert cells == [HOSTILE[0], "z", "0.60", "y 0.30", f"1 of 2 neighbours {HOSTILE[1]} = y"]
    assert tab.evaluate("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_the_differing_edges_are_listed_and_download_without_formulas(opened):
    tab = opened(small())
    assert column(tab, "edges", 3) == ["z — x", f"w — {10**17 + 1}"]
    with tab.expect_download() as download:
        tab.click("text=Download CSV")
    with open(download.value.path(), newline="") as file:
        rows = [(row["change"], row["a_source"], row["a_target"]) for row in csv.DictReader(file)]
    assert rows == [("lost", HOSTILE[0], "'=1+1"), ("gained", HOSTILE[3], "")]


def test_no_match_found_promises_nothing(opened):
    matching = small()
    tab = opened(assessed(matching.a, matching.b, matching.indices, related=False))
    assert tab.inner_text("h1") == "No match found"
    assert "does not show that the graphs are unrelated" in tab.inner_text("header")


def test_a_report_without_confidence_fits_a_phone(opened):
    tab = opened(replace(small(), assessment=None, method="degree-profile"))
    tab.set_viewport_size({"width": 360, "height": 700})
    assert "confidence was not computed" in tab.inner_text("header")
    assert tab.locator("#confidence, meter").count() == 0
    assert column(tab, "pairs", 2)[:4] == ["z", "y", "x", "w"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
