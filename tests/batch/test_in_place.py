"""Batches that change the only copy: after any stop, the same command changes no file twice."""

import glob
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import megimg
from megimg import Pipeline, run_batch

HALVE = "resize in -o in --scale 0.5 --overwrite"
HALF = Pipeline().resize(scale=0.5)


def widths():
    return [megimg.info(path).width for path in sorted(Path("in").glob("*.png"))]


def records():
    return list(Path("in").glob(".megimg-*"))


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_finishes_a_stopped_run(stop, jobs, pictures, start, run):
    pictures("in/0.png", shape=(400, 400, 3))
    for number in range(1, 80):
        shutil.copy("in/0.png", f"in/{number}.png")
    line, size = f"{HALVE} --jobs {jobs} --report r.jsonl", os.path.getsize("in/0.png")
    process = start(line)
    while process.poll() is None and os.path.getsize("in/1.png") == size:
        time.sleep(0.002)
    process.send_signal(stop)
    process.communicate(timeout=120)
    assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert set(widths()) == {200, 400}
    if stop != signal.SIGKILL:
        assert Path("r.jsonl").read_text().count('"written"') == widths().count(200)

    assert run(line).exit_code == 0
    assert (set(widths()), len(os.listdir("in"))) == ({200}, 80)
    statuses = [json.loads(text)["status"] for text in Path("r.jsonl").read_text().splitlines()]
    assert len(statuses) == 80
    assert statuses.count("skipped") <= (2 * jobs if stop == signal.SIGKILL else 0)


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_kill_on_either_side_of_the_rename(is_renamed, pictures):
    pictures("in/a.png", "in/b.png")
    die = f"""if True:
        import os, pathlib, megimg
        pathlib.Path.replace = lambda *names: ({is_renamed} and os.replace(*names), os._exit(9))
        megimg.run_batch(megimg.Pipeline().resize(scale=0.5), "in", "in", overwrite=True, jobs=1)
    """
    assert subprocess.run([sys.executable, "-c", die]).returncode == 9
    os.rename("in", "moved")
    report = run_batch(HALF, "moved", "moved", overwrite=True)
    os.rename("moved", "in")
    assert (len(report.skipped), widths()) == (is_renamed, [30, 30])
    assert sorted(os.listdir("in")) == ["a.png", "b.png"]


def test_a_finished_run_leaves_no_record_and_a_copy_makes_none(pictures, run):
    pictures("in/a.png")
    for width in 30, 15:
        assert run(HALVE).exit_code == 0
        assert (widths(), records()) == ([width], [])
    Path("in/bad.png").touch()
    run("resize in -o out --scale 0.5")
    assert os.listdir("out") == ["a.png"]


def test_failures_can_be_mended_and_a_new_file_is_not_taken_for_done(pictures, run):
    pictures("in/a.png", "in/b.png")
    Path("in/c.png").touch()
    assert "the same command will finish the job" in run(HALVE).stderr
    pictures("in/b.png", "in/c.png")
    assert "a.png (already changed, skipped)" in run(HALVE).stderr
    assert (widths(), records()) == ([30] * 3, [])


@pytest.mark.parametrize("inputs", ["in", "in/*"])
def test_a_run_that_also_makes_copies_beside_its_inputs_can_be_finished(inputs, pictures, run):
    def halve():
        names = " ".join(sorted(glob.glob(inputs)))
        return run(f"resize {names} -o in --scale 0.5 --overwrite --format png --report r")

    pictures("in/a.jpg", "in/b.png")
    Path("in/c.png").touch()
    assert halve().exit_code == 1
    pictures("in/c.png")
    assert halve().exit_code == 0
    assert (widths(), records()) == ([30] * 3, [])
    assert Path("r").read_text().count('"written"') == 3


def test_another_request_is_not_held_back(pictures, run):
    pictures("in/a.png")
    Path("in/bad.jpg").touch()
    run(HALVE)
    run("resize in -o in --width 10 --overwrite")
    assert widths() == [10]


def test_a_record_of_version_1_is_followed(pictures, run):
    """The name and the line are as that version wrote them for this command."""
    pictures("in/a.png", "in/b.png")
    checksum = hashlib.sha256(Path("in/a.png").read_bytes()).hexdigest()
    line = (
        '\n{"version": 1, "request": "3adf2e6f6caf2f02", "input": "a.png", "input_bytes": 7308, '
        '"input_mtime_ns": 1798700000000000000, "output": "a.png", "output_bytes": 1898, '
        f'"output_sha256": "{checksum}"}}\n{{"version": 1, "requ'
    )
    record = Path("in/.megimg-3adf2e6f6caf2f02-0123456789abcdef.jsonl")
    record.write_text(line.replace('"version": 1', '"version": 2'))
    assert "upgrade megimg" in run(HALVE).stderr
    record.write_text(line)
    assert run(HALVE).exit_code == 0
    assert (widths(), records()) == ([60, 30], [])


def test_the_record_and_the_result_are_flushed_before_the_rename(pictures, monkeypatch):
    pictures("in/a.png")
    events, rename = [], Path.replace
    monkeypatch.setattr(os, "fsync", lambda file: events.append(os.fstat(file).st_size))
    monkeypatch.setattr(Path, "replace", lambda *names: (events.append("rename"), rename(*names)))
    run_batch(HALF, "in", "in", overwrite=True)
    before = events[: events.index("rename")]
    assert len(before) == 3  # the record, its folder and the picture
    assert before[-1] == os.path.getsize("in/a.png")
