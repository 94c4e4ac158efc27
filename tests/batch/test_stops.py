"""Real processes: on a terminal, interrupted and killed."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

FILES = 60


@pytest.fixture
def many(pictures):
    pictures("in/0.png", shape=(200, 200, 3))
    for number in range(1, FILES):
        shutil.copy("in/0.png", f"in/{number}.png")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_batch_can_be_finished(stop, status, many, start, run, tree):
    line = "resize in -o out --scale 3 --jobs 2 --quiet"
    process = start(f"{line} --report r.jsonl")
    while process.poll() is None and not list(Path("out").glob("*.png")):
        time.sleep(0.005)
    process.send_signal(stop)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == status
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    begun = tree("out")
    assert len(begun) < FILES
    if stop == signal.SIGINT:
        assert errors == b"megimg: interrupted\n"
        reported = [json.loads(text)["output"] for text in Path("r.jsonl").read_text().splitlines()]
        assert sorted(reported) == [f"out/{name}" for name in sorted(begun)]

    assert run(f"{line} --skip-existing").exit_code == 0
    assert sorted(tree("out")) == sorted(tree("in"))
    assert len(set(tree("out").values())) == 1


def test_skip_existing_clears_the_temporary_files_of_its_own_outputs(pictures, run):
    pictures("in/a.png", "other/b.png")
    die = """if True:
        import os, pathlib, sys, megimg
        pathlib.Path.hardlink_to = lambda *_: os._exit(9)
        megimg.run_batch(megimg.Pipeline(), sys.argv[1], "out")
    """
    for folder in ("in", "other"):
        assert subprocess.run([sys.executable, "-c", die, folder]).returncode == 9
    mine, others = sorted(os.listdir("out"))
    assert mine.startswith(".a.png.")
    assert run("convert in -o out --skip-existing").exit_code == 0
    assert sorted(os.listdir("out")) == [others, "a.png"]


def test_a_terminal_gets_a_bar_in_place_of_lines(pictures, start):
    pictures("in/a.png", "in/b.png")
    Path("in/c.png").touch()
    screen, terminal = pty.openpty()
    process = start("convert in -o out", stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:  # Linux ends with EIO.
        while more := file.read(1024):
            shown += more
    assert process.wait() == 1
    assert b"3/3" in shown
    assert b"->" not in shown
    assert b"\r\x1b[Kmegimg: cannot read in/c.png" in shown
    assert shown.endswith(b"2 written, 1 failed\r\n")
