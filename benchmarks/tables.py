"""A suite is a module with a list `TABLES`. This file says what a table is, and writes one into the docs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.options import Options

Result = dict[str, Any]  # one row's figures, as JSON
MISS = "**miss**"


@dataclass(frozen=True)
class Table:
    """It stands in docs/`page` between `<!-- table: NAME -->` and `<!-- end -->`."""

    name: str
    cases: Mapping[str, Any]  # by the row's name
    measure: Callable[[Any, Options], Result]
    cells: Callable[[Any, Result], dict[str, str]]  # the row's text, by column heading
    heading: str = "Case"  # of the column of row names
    page: str = "benchmarks.md"
    parallel: bool = False  # rows run side by side, on one thread each
    on_request: Sequence[str] = ()  # rows that run only when --only gives their whole name
    note: Callable[[dict[str, Result]], str] | None = None  # a sentence under the table
    draw: Callable[[dict[str, Result]], Any] | None = None  # a figure, saved as docs/images/NAME.png


def markdown(rows: Sequence[dict[str, str]]) -> str:
    """Rows may lack cells. A column that is empty throughout is left out."""
    columns = [name for name in {name: 0 for row in rows for name in row} if any(r.get(name) for r in rows)]
    lines = [columns, ["---"] * len(columns), *([row.get(name, "") for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def rewrite(page: Path, name: str, text: str) -> None:
    start = f"<!-- table: {name} -->"
    block = re.compile(re.escape(start) + ".*?<!-- end -->", re.DOTALL)
    content, found = block.subn(lambda _: f"{start}\n{text}\n<!-- end -->", page.read_text("utf-8"))
    if found != 1:
        raise ValueError(f"{page.name} must hold {start} and <!-- end --> once")
    page.write_text(content, "utf-8")


def marked(text: str, met: bool) -> str:
    return text if met else f"{text} {MISS}"


def at_least(value: float, bound: float | None, unit: str = "") -> str:
    """The cell of a floor or goal, marked when `value` falls short of it."""
    return "" if bound is None else marked(f"{bound:g}{unit}", value >= bound)


def at_most(value: float, bound: float | None, unit: str = "") -> str:
    return "" if bound is None else marked(f"{bound:g}{unit}", value <= bound)


def seconds(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{value:.0f}"
