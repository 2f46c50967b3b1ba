"""The self-contained HTML report."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

import numpy as np

from graphmatch.arrays import Array
from graphmatch.io.writing.output import PathLike, delimited, write_text
from graphmatch.report.drawing import BINS, EDGE_COLOURS, VERTEX_COLOURS, Drawing, draw, histogram
from graphmatch.report.overlay import STATES, Overlay
from graphmatch.report.pairs import chosen_vertices, pair_rows
from graphmatch.result import Matching
from graphmatch.wording import SURE

MOST_BYTES = 4_800_000  # the page is promised to stay under 5 MB
MOST_ROWS = 20_000  # in each table; with short labels this many fit
SAMPLED_ROWS = 10_000  # rows of a sample share no labels, so fewer fit
SIDE = 1000  # of a drawing, in SVG units


def write_report(matching: Matching, path: PathLike) -> None:
    """Write one HTML page that needs no network. Its tables hold as many rows as fit in 5 MB."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("graphmatch.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"grouped": "{:,.0f}".format, "svg_path": _svg_path}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    overlay = Overlay(matching)
    drawing = draw(overlay)
    overview = _overview(overlay, drawing)
    limit = MOST_ROWS if overlay.size <= MOST_ROWS else SAMPLED_ROWS
    while True:
        page = templates.get_template("page.html").render(overview | _tables(overlay, drawing, limit))
        size = len(page.encode())
        if size <= MOST_BYTES or limit == 0:
            break
        longest = min(limit, max(overlay.size, overview["n_differing"]))
        limit = int(0.9 * longest * MOST_BYTES / size)
    write_text([page], path)


def _overview(overlay: Overlay, drawing: Drawing) -> dict[str, Any]:
    matching = overlay.matching
    return {
        "matching": matching,
        "summary": matching.summary().splitlines(),
        "n_pairs": np.count_nonzero(matching.indices >= 0),
        "n_rows": overlay.size,
        "n_differing": overlay.counts["lost"] + overlay.counts["gained"],
        "counts": overlay.counts,
        "directed": overlay.directed,
        "histogram": None if matching.assessment is None else histogram(matching).tolist(),
        "n_sure": None if matching.assessment is None else np.count_nonzero(matching.confidence >= SURE),
        "drawing": drawing,
        "kinds": [kind for kind in VERTEX_COLOURS if any(kind in panel.kinds for panel in drawing.panels)],
        **{"STATES": STATES, "EDGE_COLOURS": EDGE_COLOURS, "VERTEX_COLOURS": VERTEX_COLOURS},
        **{"SURE": SURE, "BINS": BINS, "SIDE": SIDE},
    }


def _tables(overlay: Overlay, drawing: Drawing, limit: int) -> dict[str, Any]:
    vertices = chosen_vertices(overlay, np.concatenate([panel.vertices for panel in drawing.panels]), limit)
    differences = overlay.differences(limit)
    # As text, since JavaScript would round a long number.
    edges = [
        [None if cell is None else str(cell) for cell in row]
        for row in zip(*differences.values(), strict=True)
    ]
    return {
        "data": {**pair_rows(overlay, vertices), "edges": edges, "sure": SURE},
        "row_of": {vertex: row for row, vertex in enumerate(vertices.tolist())},
        "download": b64encode("".join(delimited(differences)).encode()).decode(),
    }


def _svg_path(lines: Array) -> str:
    return "".join("M{} {}L{} {}".format(*ends) for ends in (lines * SIDE).round().astype(int).reshape(-1, 4))
