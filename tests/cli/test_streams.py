"""Standard streams that are full, or that nobody reads."""

import os
import subprocess
import sys

import pytest

import megimg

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


def test_standard_streams_by_their_paths(photo, tmp_path):
    words = ["resize", "/dev/stdin", "-o", "/dev/stdout", "--width", "30"]
    picture = (tmp_path / "in.png").read_bytes()
    assert megimg.info(subprocess.check_output([*COMMAND, *words], input=picture)).width == 30


def test_a_pipe_is_read_once_for_a_template_with_a_size(photo, tmp_path):
    words = ["resize", "/dev/stdin", "-o", "{width}.png", "--scale", "0.5"]
    picture = (tmp_path / "in.png").read_bytes()
    subprocess.run([*COMMAND, *words], input=picture, cwd=tmp_path, check=True)
    assert megimg.info(tmp_path / "30.png").width == 30


def test_a_report_to_a_closed_standard_output_is_an_error_in_a_line(photo, tmp_path):
    words = ["convert", "in.png", "-o", "a.png", "--report", "-", "--quiet"]
    result = subprocess.run(
        [*COMMAND, *words], cwd=tmp_path, capture_output=True, preexec_fn=lambda: os.close(1)
    )
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
