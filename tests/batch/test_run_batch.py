"""`run_batch`, reports and dry runs."""

import json
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

from megimg import FileResult, Pipeline, get_num_threads, run_batch, write
from megimg._batch import stages, transform

HALF = Pipeline().resize(scale=0.5)


def lines_of(report):
    return sorted(map(json.loads, Path(report).read_text().splitlines()), key=lambda x: x["input"])


@pytest.fixture
def mixed(pictures):
    """One input for each way that a file can end."""
    pictures("in/a.png", shape=(40, 60, 4))
    pictures("in/c.png", "out/c.jpg")
    Path("in/b.png").touch()
    Path("in/notes.txt").touch()


def test_the_results_by_status(mixed):
    seen = []
    report = run_batch(HALF, "in", "out", format="jpeg", skip_existing=True, progress=seen.append)
    [written], [skipped], [failed] = report.written, report.skipped, report.failed
    assert (written.input, written.output, written.width) == ("in/a.png", "out/a.jpg", 30)
    assert skipped == FileResult("in/c.png", "out/c.jpg", "skipped")
    assert failed.error == "cannot read in/b.png: the file is empty"
    assert set(seen) == {written, skipped, failed}
    assert repr(report) == "<BatchReport: 1 written, 1 skipped, 1 failed, 1 passed over>"


def test_version_1_of_the_report(mixed, run):
    """Later versions may add keys, but must give these."""
    run("resize in -o out --scale 0.5 --format jpeg --skip-existing --report logs/r.jsonl")
    stored = lines_of(Path(__file__).with_name("report-version-1.jsonl"))
    for line, wanted in zip(lines_of("logs/r.jsonl"), stored, strict=True):
        assert wanted.items() <= line.items()


def test_a_stored_report_is_known_and_replaced(pictures):
    pictures("a.png")
    Path("r.jsonl").write_bytes(Path(__file__).with_name("report-version-1.jsonl").read_bytes())
    run_batch(HALF, "a.png", "b.png", report="r.jsonl")
    assert [line["input"] for line in lines_of("r.jsonl")] == ["a.png"]


def test_the_report_is_written_as_it_goes_and_names_stay_text(pictures):
    names = sorted(["in/a\n\x1b[2J.png", 'in/"é".png', os.fsdecode(b"in/\xff.png")])
    pictures(*names)
    counts = []
    run_batch(HALF, "in", "out", report="r", progress=lambda _: counts.append(len(lines_of("r"))))
    assert counts == [1, 2, 3]
    assert [line["input"] for line in lines_of("r")] == names
    assert Path("r").read_text("ascii").replace("\n", "").isprintable()


def test_a_dry_run_tells_and_writes_nothing(mixed, run, tree):
    before = tree(".")
    result = run("resize in -o out/{stem}.jpg --scale 0.5 --dry-run --jobs 1")
    assert (result.exit_code, tree(".")) == (1, before)
    assert result.stderr.splitlines() == [
        "in/a.png -> out/a.jpg (30x20)",
        "megimg: note: in/a.png: JPEG has no transparency, so the background colour shows through",
        "megimg: cannot read in/b.png: the file is empty",
        "megimg: out/c.jpg already exists; give --overwrite to replace it, or --skip-existing",
        "1 would be written, 2 failed, 1 passed over",
    ]


def test_a_dry_run_refuses_a_size_that_a_real_one_would(pictures, run):
    pictures("a.png")
    assert "more than the limit" in run("resize a.png -o b.png --scale 1000 --dry-run").stderr
    assert "WebP holds at most" in run("resize a.png -o b.webp --width 20000 --dry-run").stderr


def test_a_dry_run_keeps_the_report_of_a_real_one(pictures, run):
    pictures("a.png")
    line = "flip a.png -o a.png --vertical --overwrite --report done.jsonl"
    assert [run(line + extra).exit_code for extra in (" -n", " -n", "", " -n")] == [0, 0, 0, 2]
    assert json.loads(Path("done.jsonl").read_text())["status"] == "written"


def test_quiet_prints_only_failures(mixed, run):
    result = run("convert in -o new --format jpeg --quiet")
    assert result.output == "megimg: cannot read in/b.png: the file is empty\n"


def test_a_list_goes_into_a_folder_and_keeps_its_order(pictures, tmp_path):
    names = [f"{number}.png" for number in (5, 3, 9, 1, 7)]
    pictures(*names)
    report = run_batch(HALF, map(Path, names), tmp_path / "out", jobs=3)
    assert [file.input for file in report.written] == names
    assert run_batch(HALF, names[:1], Path("one")).written[0].output == "one/5.png"
    assert run_batch(HALF, [], "none").written == []


@pytest.mark.parametrize(
    "executor",
    [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(2, get_context("spawn"))],
)
def test_any_executor_gives_the_same_bytes(executor, pictures, tree):
    pictures(*(f"in/{n}.{suffix}" for n in range(3) for suffix in ("jpg", "png", "webp", "tif")))
    serial = run_batch(HALF, "in", "serial", jobs=1)
    run_batch(HALF, "in", "threads", jobs=4)
    with executor() as pool:
        report = run_batch(HALF, "in", "pool", executor=pool)
        assert len(run_batch(HALF, "in", "pool", executor=pool).failed) == 12
    assert tree("serial") == tree("threads") == tree("pool")
    assert [file.input for file in report.written] == [file.input for file in serial.written]
    assert "after shutdown" in run_batch(HALF, "in", "late", executor=pool).failed[0].error


def test_jobs_run_side_by_side_on_one_kernel_thread_each(pictures, monkeypatch):
    pictures(*(f"in/{number}.png" for number in range(6)))
    together, transform, threads = threading.Barrier(3, timeout=60), stages.transform_file, []

    def watched(*arguments):
        together.wait()
        threads.append(get_num_threads())
        return transform(*arguments)

    monkeypatch.setattr(stages, "transform_file", watched)
    assert len(run_batch(HALF, "in", "out", jobs=3).written) == 6
    assert threads == [1] * 6


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"steps": len}, TypeError, "steps must be a Pipeline"),
        ({"inputs": [3]}, TypeError, "inputs must be a path"),
        ({"output": None}, TypeError, "output must be a path"),
        ({"jobs": 0}, ValueError, "jobs must be from 1"),
        ({"executor": "tcp://"}, TypeError, "get_executor"),
        ({"quality": 101}, ValueError, "quality"),
        ({"format": "psd"}, ValueError, "jpeg, png"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        run_batch(**{"steps": HALF, "inputs": "in", "output": "out/", **arguments})


def test_files_are_written_while_others_are_worked_on(tmp_path, monkeypatch):
    """With two cores, two writes that wait must not keep two more files from being made."""
    (tmp_path / "in").mkdir()
    for number in range(8):
        write(tmp_path / "in" / f"{number}.png", np.zeros((4, 4), np.uint8))
    together, encode, store = (
        threading.Barrier(4, timeout=20),
        transform.encode,
        stages.write_output,
    )
    cores = threading.BoundedSemaphore(2)

    def encode_on_a_core(*arguments):
        assert cores.acquire(blocking=False)
        time.sleep(0.01)
        cores.release()
        return encode(*arguments)

    def write_together(*arguments, **options):
        together.wait()
        store(*arguments, **options)

    monkeypatch.setattr(transform, "encode", encode_on_a_core)
    monkeypatch.setattr(stages, "write_output", write_together)
    assert len(run_batch(Pipeline(), tmp_path / "in", tmp_path / "out", jobs=2).written) == 8
