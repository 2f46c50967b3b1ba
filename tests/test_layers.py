"""Imports point down the list of layers only."""

import ast
from pathlib import Path

import graphmatch

PACKAGE = Path(graphmatch.__file__).parent
LAYERS = [
    {"__init__", "__main__", "cli", "report", "experiments"},
    {"matching", "batch"},
    {"engine", "methods"},
    {"evidence"},
    {"io", "models", "metrics", "assignment"},
    {"graph", "reorder", "hints", "result", "errors", "runtime", "kernels", "lanes"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                package, part, *_ = [*dotted.split("."), "__init__"]
                if package == "graphmatch":
                    yield part if part in DEPTH else "__init__"


def imports():
    return {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), part)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
    }


def test_the_only_upward_import_is_that_of_plot():
    assert {(user, used) for user, used in imports() if DEPTH[used] < DEPTH[user]} == {("result", "report")}


def test_the_papers_methods_never_call_the_engine():
    assert ("methods", "engine") not in imports()
    assert ("matching", "engine") in imports()
