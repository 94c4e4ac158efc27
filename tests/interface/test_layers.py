"""Imports point down the table in docs/architecture.md, and never up."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TABLE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"^\| `(?:megimg/)?(\w+)/`", TABLE, re.MULTILINE)


def imports_of(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_table_has_every_package():
    packages = {path.parent.name for path in ROOT.glob("megimg/*/__init__.py")}
    assert set(LAYERS) == {"cli", *packages}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_a_layer_imports_none_above_it(layer):
    above = tuple(f"megimg.{name}." for name in LAYERS[: LAYERS.index(layer)])
    paths = (ROOT / "megimg" / layer).rglob("*.py")
    assert [(p.name, name) for p in paths for name in imports_of(p) if name.startswith(above)] == []


def test_no_imports_run_in_a_circle():
    """Those inside functions and those for type checkers count too."""
    paths = {
        ".".join(("megimg",) * (top == "cli") + path.relative_to(ROOT).with_suffix("").parts): path
        for top in ("megimg", "cli")
        for path in (ROOT / top).rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}

    def module_of(name):
        name = name.replace("cli.", "megimg.cli.", name.startswith("cli."))
        return name if name in paths else name.rpartition(".")[0]

    # A compiled module has no Python file, so its package stands for it.
    graph = {name: set(map(module_of, imports_of(path))) - {name} for name, path in paths.items()}
    TopologicalSorter(graph).prepare()
    assert "megimg._plans.plan" in graph["megimg._ops.resize"]
