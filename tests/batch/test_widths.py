"""Several widths and formats of each input."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from jobs import scene
from numpy.testing import assert_array_equal

import megimg
from megimg import Pipeline, run_batch

ALL = {"widths": [15, 30, 45], "format": ["png", "jpg", "bmp"]}


def names(results):
    return [Path(result.output).name for result in results]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "gif", "webp", "jxl"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_each_input_is_decoded_once(suffix, is_shared, pictures, decodes):
    pictures(f"in/a.{suffix}", f"in/b.{suffix}", shape=(40, 60))
    with ThreadPoolExecutor(2) as pool:
        report = run_batch(Pipeline(), "in", "out", executor=pool if is_shared else None, **ALL)
    assert (len(report.written), len(decodes)) == (18, 2)
    assert all(result.bytes == os.path.getsize(result.output) for result in report.written)


def test_a_large_jpeg_is_decoded_once(rng, decodes):
    megimg.write("a.jpg", scene(rng, 600, 900))
    assert len(run_batch(Pipeline(), "a.jpg", "out", **ALL).written) == 9
    assert len(decodes) == 1


def test_results_that_share_a_decode_are_those_of_separate_runs(run, pictures):
    pictures("a.png", shape=(40, 60, 4))
    run("run a.png --widths 30,60 --format jpg,gif,png,tif --step invert --flatten red -o out/")
    assert len(os.listdir("out")) == 8
    for path in Path("out").iterdir():
        steps = f"--step 'resize --width {path.stem[2:]}' --step invert --flatten red"
        run(f"run a.png {steps} -o one{path.suffix} --overwrite")
        assert path.read_bytes() == Path(f"one{path.suffix}").read_bytes(), path


@pytest.mark.parametrize(("enlarge", "widths"), [(False, [30, 60]), (True, [30, 90, 120])])
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_narrow_picture_is_written_once(enlarge, widths, dry_run, pictures, decodes):
    pictures("a.png")
    how = {"widths": [120, 30, 90, 30], "enlarge": enlarge, "dry_run": dry_run}
    report = run_batch(Pipeline(), "a.png", "out", **how)
    assert names(report.planned + report.written) == [f"a-{width}.png" for width in widths]
    assert (report.failed, len(decodes), os.path.exists("out")) == ([], 1 - dry_run, not dry_run)


def test_names_have_the_size_that_trim_leaves(run):
    pixels = np.zeros((40, 80), np.uint8)
    pixels[10:30, 20:60] = 255
    megimg.write("a.png", pixels)
    assert run("run a.png --widths 40,80 --step 'trim --tolerance 127' -o out/").exit_code == 0
    shapes = {name: megimg.read(f"out/{name}").shape[:2] for name in os.listdir("out")}
    assert shapes == {"a-20.png": (10, 20), "a-40.png": (20, 40)}


def test_inputs_whose_results_clash_fail_and_others_do_not(pictures):
    pictures("in/a.png", "in/a.bmp", "in/b.png")
    Path("in/c.png").write_bytes(b"no picture")
    report = run_batch(Pipeline(), "in", "out", widths=[20, 30], format="png")
    assert names(report.written) == sorted(os.listdir("out")) == ["b-20.png", "b-30.png"]
    assert ["would both be written" in r.error for r in report.failed] == [True] * 4 + [False]


@pytest.mark.parametrize("again", ["--overwrite", "--skip-existing", "--update"])
@pytest.mark.parametrize("options", ["--widths 20,30", "--widths 20,90 --format jpg,png"])
def test_results_beside_their_inputs_do_not_become_inputs(again, options, run, pictures):
    pictures("in/a.png", "in/b-2.png")
    assert run(f"convert in {options} -o in/").exit_code == 0
    made = set(Path("in").glob("[ab]*"))
    for _ in range(2):
        result = run(f"convert in {options} -o in/ {again}")
        assert (result.exit_code, set(Path("in").glob("[ab]*"))) == (0, made), result.stderr


def test_an_input_is_not_replaced_while_others_are_made_from_it(run, pictures):
    pictures("a.png")
    before = Path("a.png").read_bytes()
    result = run("resize a.png --width 20 --format png,bmp -o ./ --overwrite")
    assert "is an input" in result.stderr
    assert sorted(os.listdir()) == ["a.bmp", "a.png"]
    assert Path("a.png").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--widths 20,30 -o b.png", "needs {width}"),
        ("--format png,jpg -o 'out/{stem}.png'", "needs {ext}"),
        ("--widths 20,30 --format png,jpg -o 'out/{name}-{width}.png'", "named as another"),
        ("--widths 20,x -o out/", "such as 400,800,1600"),
        ("--widths 0 -o out/", "--widths"),
        ("--widths 20 --width 30 -o out/", "give no other"),
        ("--widths 20,30 --join -o b.pdf", "makes one file"),
    ],
)
def test_what_cannot_be_named_is_bad_usage(options, message, run, pictures):
    pictures("a.png")
    result = run(f"resize a.png {options}" + " --width 9" * ("--widths" not in options))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ("--fit 30x", (20, 30)),
        ("--fit x10", (10, 15)),
        ("--fit 90x", (40, 60)),
        ("--fit 90x --enlarge", (60, 90)),
        ("--width 90 --no-enlarge", (40, 60)),
        ("--width 30 --no-enlarge", (20, 30)),
        ("--height 90 --no-enlarge", (40, 60)),
        ("--size 30x90 --no-enlarge", (40, 30)),
        ("--scale 2 --no-enlarge", (40, 60)),
        ("--fit 90x90 --no-enlarge", (40, 60)),
        ("--cover 90x90 --no-enlarge", (40, 40)),
        ("--cover 20x20 --no-enlarge", (20, 20)),
        ("--pad 90x90 --no-enlarge", (90, 90)),
    ],
)
def test_sizes_that_do_not_enlarge(size, shape, run, pictures):
    pictures("a.png")
    run(f"resize a.png {size} -o b.png")
    assert megimg.read("b.png").shape[:2] == shape


@pytest.mark.parametrize(("focus", "left"), [("0,0", 0), ("1,0.5", 20), ("45%,50%", 7)])
def test_cover_keeps_its_focus_in_the_middle_as_far_as_it_can(focus, left, run, pictures):
    pictures("a.png")
    run(f"resize a.png --cover 40x40 --focus {focus} -o b.png")
    assert_array_equal(megimg.read("b.png"), megimg.read("a.png")[:, left : left + 40])
