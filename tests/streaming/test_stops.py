"""One long file, in a process of its own: progress, stops, a full disk and memory."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from support import noise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's limits")

COMMAND = """
from megimg._arrays import canvas
from megimg._batch import sources
from megimg.cli.main import main
sources.LARGE_PICTURE, canvas.BAND_BYTES = 0, 4096
{}
main()
"""
# The signal comes at the third piece, and later pieces wait until it has been heard.
STOP = """
import itertools, os, signal, threading
from megimg._batch.workers import _Flight
from megimg._engine.streaming import Through
signal.signal(signal.SIGINT, signal.default_int_handler)
count, heard, read, stop = itertools.count(), threading.Event(), Through.read, _Flight._stop
def reading(self, region):
    if (number := next(count)) == 2:
        os.kill(os.getpid(), {})
    if number >= 2:
        heard.wait(10)
    return read(self, region)
Through.read, _Flight._stop = reading, lambda self: (stop(self), heard.set())[0]
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"


@pytest.fixture
def blur(rng):
    tifffile.imwrite("in.tif", noise(rng, (256, 256, 3)), tile=(32, 32))

    def run(setup, options, stderr=subprocess.PIPE):
        line = f"blur in.tif --sigma 0.5 --overwrite -o {options}".split()
        command = [sys.executable, "-B", "-c", COMMAND.format(setup), *line]
        return subprocess.run(command, stderr=stderr, text=True, timeout=60)

    return run


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("number", "options"), [(signal.SIGINT, "out.tif"), (signal.SIGTERM, "in.tif --pyramid")]
)
def test_a_stop_leaves_the_old_file_and_no_other(blur, number, options):
    Path("out.tif").write_text("old")
    before = files()
    assert blur(STOP.format(int(number)), options).returncode == 128 + number
    assert files() == before


@pytest.mark.parametrize("options", ["out.tif", "out.tif --pyramid --compression lzw", "out.npy"])
def test_a_full_disk_leaves_the_old_file_and_no_other(blur, options):
    Path(name := options.split()[0]).write_text("old")
    before, result = files(), blur(FULL_DISK, options)
    assert result.returncode == 1
    assert f"cannot write {name}: file too large" in result.stderr.lower()
    assert files() == before


def test_a_terminal_shows_progress(blur):
    screen, terminal = os.openpty()
    assert blur("", "out.tif", terminal).returncode == 0
    os.close(terminal)
    shown = b""
    with open(screen, "rb", 0) as file, suppress(OSError):
        while True:
            shown += file.read(4096)
    assert b" 50%" in shown
    assert shown.rpartition(b"100%")[2].startswith(b"\r")


def test_memory_does_not_grow_with_the_picture():
    side = 12_000
    np.lib.format.open_memmap("in.npy", "w+", np.uint8, (side, side, 3))  # a sparse file
    peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    line = ["resize", "in.npy", "-o", "out.png", "--scale", "0.02", "--jobs", "2"]
    script = f"{peak}\nfrom megimg.cli.main import main\nmain()"
    status = subprocess.check_output([sys.executable, "-c", script, *line], text=True)
    assert int(status.partition("VmHWM:")[2].split()[0]) * 1024 < side * side
