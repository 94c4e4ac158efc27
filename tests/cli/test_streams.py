"""Standard streams that are full, or that nobody reads."""

import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "megimg"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("words", ["info in.png", "info in.png --json", "--help", "--version"])
def test_a_full_standard_output_is_an_error_in_a_line(photo, tmp_path, words):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [*COMMAND, *words.split()], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 1
    assert result.stderr == "megimg: cannot write standard output: No space left on device\n"


def test_a_batch_goes_on_when_nobody_reads_its_messages(photo, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.png").write_bytes((tmp_path / "in.png").read_bytes())
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        words = ["convert", ".", "-o", "out/"]
        assert subprocess.call([*COMMAND, *words], cwd=tmp_path, stdout=pipe, stderr=pipe) == 0
    assert len(list((tmp_path / "out").iterdir())) == 21
