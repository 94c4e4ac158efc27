"""Runs each page's examples in order, in one folder. CONTRIBUTING.md lists the kinds of block."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from manual import PAGES, blocks_in, text_of
from megimg.cli.main import main

OPTIONAL_MODULES = {"torch", "torchvision", "cv2"}
NOT_CODE = {"", "json", "toml"}


def run_python(block, page, names):
    if block.code.startswith(">>>"):
        test = doctest.DocTestParser().get_doctest(block.code, names, page, page, block.line)
        assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
        names.update(test.globs)
    elif "__main__" in block.code:  # a whole program, whose workers may need to import it
        Path("example.py").write_text(block.code, encoding="utf-8")
        subprocess.run([sys.executable, "example.py"], check=True, timeout=300)
    else:
        exec(compile("\n" * block.line + block.code, page, "exec"), names)


def run_command(line):
    """What it prints. Only a line that needs a shell pays for a process."""
    program, *arguments = shlex.split(line, comments=True)
    if program == "megimg" and not re.search(r"[|<>*$&;]", re.sub(r"'.*?'|\".*?\"", "", line)):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        status, output = result.exit_code, result.output
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-c", line], env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        status, output = done.returncode, done.stderr + done.stdout
    assert status == 0, f"{line}\n{output}"
    return output


def run(block, page, names):
    if block.mark.startswith("file: "):
        Path(block.mark.removeprefix("file: ")).write_text(block.code, encoding="utf-8")
    elif block.language == "python":
        run_python(block, page, names)
    elif block.language == "sh":
        for line in block.code.replace("\\\n", "").splitlines():
            if shlex.split(line, comments=True):
                run_command(line)
    elif block.language == "console":
        for exchange in re.split(r"^\$ ", block.code, flags=re.M)[1:]:
            line, _, output = exchange.partition("\n")
            assert run_command(line) == output
    else:
        assert block.language in NOT_CODE, f"nothing runs a block of {block.language}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_in(text_of(page))])
def test_examples(page, among_samples):
    names, missing = {}, set()
    for block in blocks_in(text_of(page)):
        imported = OPTIONAL_MODULES & set(re.findall(r"^(?:import|from) (\w+)", block.code, re.M))
        lacking = {name for name in imported if not find_spec(name)}
        if block.mark == "not run":
            continue
        missing |= lacking
        try:
            if not lacking:
                run(block, page, names)
        except Exception as error:
            error.add_note(f"in the block at {page}:{block.line}")
            raise
    if missing:
        pytest.skip(f"the blocks that need {', '.join(sorted(missing))} did not run; the rest pass")


def test_every_command_has_an_example():
    code = "".join(block.code for block in blocks_in(text_of("docs/command-line.md")))
    assert set(main.commands) <= set(re.findall(r"^(?:\$ )?megimg (\S+)", code, re.M))
