"""The checked-in wrappers are those that the operators' declarations give."""

import ast
import runpy
from pathlib import Path

import pytest

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "generate.py"))
SOURCES = GENERATOR["sources"]()


def meaning(text):
    """Its statements and the names that it imports, however they are laid out."""
    tree = ast.parse(text)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    others = [node for node in tree.body if not isinstance(node, ast.ImportFrom | ast.If)]
    names = {(node.module, alias.name) for node in imports for alias in node.names}
    return names, [ast.dump(node) for node in others]


@pytest.mark.parametrize("name", SOURCES)
def test_a_generated_file_is_fresh(name):
    stored = (GENERATOR["PACKAGE"] / name).read_text(encoding="utf-8")
    assert meaning(stored) == meaning(SOURCES[name]), "run `make generate`"
