"""Builds a copy of the checkout in build/NAME/tree in some other way, and tests its kernels."""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ["setup.py", "pyproject.toml", "README.md", "megimg", "cli", "tests"]
KERNEL_TESTS = "tests/operators tests/conformance tests/properties"


def run(*command, env=None, cwd=None):
    if status := subprocess.call(command, env=os.environ | (env or {}), cwd=cwd):
        sys.exit(status)


def prepended(variable, *folders):
    return os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get(variable)])])


def sources_in(root):
    paths = (path for name in SOURCES for path in (root / name, *(root / name).rglob("*")))
    files = (path for path in paths if path.is_file() and path.suffix not in (".so", ".pyc"))
    return {path.relative_to(root) for path in files}


def mirror(tree):
    """Bring the copy up to date. Only the files that differ get a new time, and are rebuilt."""
    wanted, present = sources_in(ROOT), sources_in(tree)
    for name in present - wanted:
        (tree / name).unlink()
    for name in wanted:
        if name not in present or not filecmp.cmp(ROOT / name, tree / name, shallow=False):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, tree / name)


def build_copy(home, env):
    """The copy, up to date and compiled with these further environment variables."""
    tree = home / "tree"
    mirror(tree)
    run(sys.executable, "setup.py", "--quiet", "build_ext", "--inplace", env=env, cwd=tree)
    return tree


def run_kernel_tests(tree, python, env, arguments, folders=KERNEL_TESTS):
    pytest = ["-m", "pytest", "-q", "-o", f"testpaths={folders}", *arguments]
    lean = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OPENBLAS_NUM_THREADS": "1"}
    run(*python, *pytest, env=env | lean, cwd=tree)
