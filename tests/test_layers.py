"""Imports point one way. Those that only the type checker makes do not count."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import graphmatch

PACKAGE = Path(graphmatch.__file__).parent
LAYERS = [
    {"__init__", "__main__", "cli", "report", "experiments"},
    {"tasks"},
    {"methods"},
    {"certainty"},
    {"search"},
    {"model"},
    {"io", "models", "metrics", "assignment"},
    {"graph", "hints", "result", "questions"},
    {"native"},
    {"arrays", "errors", "wording"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        assert not node.level
        for alias in node.names:
            yield name if (name := f"{node.module}.{alias.name}") in MODULES else node.module
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


IMPORTS = {
    name: set(imported(ast.parse(path.read_text("utf-8")))) & MODULES.keys() for name, path in MODULES.items()
}


def layer(module):
    return [*module.split("."), "__init__"][1]


def test_no_import_closes_a_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_the_only_upward_import_is_that_of_plot():
    pairs = {(layer(user), layer(used)) for user, all_used in IMPORTS.items() for used in all_used}
    assert {(user, used) for user, used in pairs if DEPTH[used] < DEPTH[user]} == {("result", "report")}
    assert ("tasks", "search") in pairs
