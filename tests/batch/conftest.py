import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from megimg.cli.main import main

import megimg
from megimg._files.decode import Decoder


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Runs a command line in this process."""
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def start():
    """Starts a command line as a process, in a process group of its own."""
    started = []

    def begin(line, **options):
        options.setdefault("stderr", subprocess.PIPE)
        command = [sys.executable, "-m", "megimg", *shlex.split(line)]
        started.append(subprocess.Popen(command, start_new_session=True, **options))
        return started[-1]

    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield begin
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def pictures(rng):
    """Writes a picture of noise, by default 60 wide and 40 high, under each name."""

    def write(*names, shape=(40, 60, 3)):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            megimg.write(name, rng.integers(0, 256, shape, dtype=np.uint8))

    return write


@pytest.fixture
def tree():
    """The content of every file under a folder, by its path from there."""

    def read(folder):
        paths = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}

    return read


@pytest.fixture
def decodes(monkeypatch):
    """A list that grows by one for each frame whose pixels are decoded."""
    seen, decode = [], Decoder._picture

    def counted(self, index, *arguments):
        seen.append(index)
        return decode(self, index, *arguments)

    monkeypatch.setattr(Decoder, "_picture", counted)
    return seen
