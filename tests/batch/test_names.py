"""Which files a batch reads, and what it calls their results."""

import os
from pathlib import Path

import numpy as np
import pytest

import megimg


@pytest.fixture
def folder(pictures):
    pictures("in/a.jpg", "in/B.PNG", "in/sub/c.png", "in/sub/deep/a.jpg", "in/.cache/d.png")
    for name in ("in/notes.txt", "in/._a.jpg", "in/sub/Thumbs.db"):
        Path(name).write_text("no picture")


@pytest.mark.parametrize(
    ("arguments", "names", "passed_over"),
    [
        ("in -o out", "B.PNG a.jpg", 2),
        ("in/ -o out/ --format webp", "B.webp a.webp", 2),
        ("in -o out -r", "B.PNG a.jpg sub/c.png sub/deep/a.jpg", 3),
        ("in in/a.jpg ./in -o out", "B.PNG a.jpg", 4),
        ("in/* -o out", "B.PNG a.jpg", 1),
        ("in/s* -o out -r", "sub/c.png sub/deep/a.jpg", 1),
        ("in/**/*.png -o out", "c.png", 0),
        ("in/**/*.jpg -o out -r", "a.jpg sub/deep/a.jpg", 0),
        ("in -o out/{stem}_{width}x{HEIGHT}.webp", "B_30x20.webp a_30x20.webp", 2),
        ("in/sub -r -o out/{stem}-s{suffix}", "c-s.png deep/a-s.jpg", 1),
        ("in/sub -o out/{ext}/{{{stem}}}.{ext} --format gif", "gif/{c}.gif", 1),
        ("in/sub -o out/{width}/", "30/c.png", 1),
    ],
)
def test_inputs_and_outputs(arguments, names, passed_over, folder, run, tree):
    result = run(f"resize {arguments} --width 30")
    assert result.exit_code == 0, result.output
    assert sorted(tree("out")) == names.split()
    ending = f", {passed_over} passed over" if passed_over else ""
    assert result.stderr.splitlines()[-1] == f"{len(names.split())} written, 0 failed{ending}"
    for name in tree("out"):
        assert megimg.read(f"out/{name}").shape[:2] == (20, 30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o out/{size}.png", "the fields are {name}, {stem}"),
        ("in -o out/{stem.upper}.png", "the fields are"),
        ("in -o out/{width:9}.png", "the fields are"),
        ("in -o out/{stem}{.png", "the fields are"),
        ("in -o out/{stem}", "cannot tell a format"),
        ("in -o out/{stem}.png --format webp", "named as another"),
        ("in -o out.png", "2 pictures cannot all be written to 'out.png'"),
        ("in -o -", "2 pictures cannot all be written"),
        ("- -o out/{stem}.png", "standard input has no name"),
        ("in -o out --overwrite --skip-existing", "choose one"),
        ("in -o out --jobs 0", "--jobs"),
        ("in -o out --report in/notes.txt", "is not a report"),
        ("in -o out --report s3://bucket/r.jsonl", "must be local"),
        ("- -o a.png --scheduler tcp://127.0.0.1:1", "cannot be used on a cluster"),
    ],
)
def test_bad_usage_writes_nothing(arguments, message, folder, run, tree):
    before = tree(".")
    result = run(f"convert {arguments}")
    assert (result.exit_code, tree(".")) == (2, before)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [("top", "top: it holds no images of its own; --recursive"), ("top/*.gif", "no image matches")],
)
def test_an_input_without_images_fails(name, message, pictures, run):
    pictures("top/sub/a.png")
    result = run(f"convert {name} -o out")
    assert result.exit_code == 1
    assert message in result.stderr


def test_names_are_never_patterns_or_templates(pictures, run, tree):
    pictures("in [1]/{width} [a]*.png", "in [1]/%s.png")
    Path("out {1}").mkdir()
    assert run("convert 'in [1]/{width} [a]*.png' -o 'out {1}'").exit_code == 0
    assert run("convert 'in [1]/*.png' -o 'out {1}/{stem}.bmp'").exit_code == 0
    assert list(tree("out {1}")) == ["%s.bmp", "{width} [a]*.bmp", "{width} [a]*.png"]


@pytest.mark.parametrize("output", ["in/out", "in/out/{stem}_s.png", "link/"])
@pytest.mark.parametrize("inputs", ["in", "in/**/*.png"])
def test_an_output_folder_inside_the_input_is_not_read(inputs, output, pictures, run, tree):
    pictures("in/a.png", "in/sub/b.png", "in/out/old.png")
    Path("link").symlink_to("in/out")
    for _ in range(2):
        assert run(f"convert {inputs} -r -o {output} --overwrite").exit_code == 0
    assert len(tree("in/out")) == 3


@pytest.mark.parametrize("again", ["--overwrite", "--skip-existing"])
def test_results_beside_their_inputs_are_not_read(again, pictures, run, tree):
    pictures("in/a.png", "in/b.png")
    for _ in range(2):
        assert run(f"resize in -o in/{{stem}}_{{width}}.png --width 9 {again}").exit_code == 0
    assert list(tree("in")) == ["a.png", "a_9.png", "b.png", "b_9.png"]


def test_a_folder_can_be_changed_in_place(pictures, run):
    pictures("in/a.png", "in/b.png")
    assert run("resize in in/a.png -o in --scale 0.5 --overwrite").exit_code == 0
    assert megimg.read("in/a.png").shape == megimg.read("in/b.png").shape == (20, 30, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o in --format png", "in/a.jpg and in/a.png would both be written to in/a.png"),
        ("in/a.* -o out/{width}.png", "in/a.jpg and in/a.png would both be written to out/60.png"),
        ("in/a.jpg -o in/x.png --report in/x.png", "would be written over the report"),
    ],
)
def test_a_clash_is_refused_by_name(arguments, message, pictures, run, tree):
    pictures("in/a.jpg", "in/a.png")
    before = tree("in")
    result = run(f"convert {arguments} --overwrite")
    assert result.exit_code == 1
    assert message in result.stderr
    assert before.items() <= tree("in").items()
    assert not Path("out").exists()


def test_a_result_does_not_replace_another_input(pictures, run):
    pictures("a.png", "a_s.png")
    before = Path("a_s.png").read_bytes()
    result = run("convert a.png a_s.png -o {stem}_s.png --overwrite")
    assert "a.png would replace another input, a_s.png" in result.stderr
    assert Path("a_s.png").read_bytes() == before


def test_sizes_keep_equal_names_apart(pictures, run, tree):
    pictures("x/a.png")
    pictures("y/a.png", shape=(5, 7, 3))
    Path("y/bad.png").write_text("no picture")
    result = run("convert x y -o out/{stem}_{width}.png")
    assert result.stderr.splitlines()[-1] == "2 written, 1 failed"
    assert list(tree("out")) == ["a_60.png", "a_7.png"]


def test_links_pipes_and_circles(pictures, run, tree):
    pictures("in/a.png", "elsewhere/b.png")
    Path("in/circle").symlink_to(".")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/broken.png").symlink_to("gone.png")
    os.mkfifo("in/pipe.png")
    result = run("convert in -r -o out")
    assert list(tree("out")) == ["a.png", "linked/b.png"]
    assert "cannot read in/broken.png" in result.stderr
    assert result.stderr.splitlines()[-1] == "2 written, 1 failed, 1 passed over"


def test_folders_that_link_to_one_another_are_each_listed_once(pictures, run, tree):
    pictures(*(f"in/{number}/a.png" for number in range(9)))
    for one, other in np.ndindex(9, 9):
        Path(f"in/{one}/to{other}").symlink_to(f"../{other}")
    assert run("convert in -r -o out").exit_code == 0
    assert list(tree("out")) == [f"{number}/a.png" for number in range(9)]


def test_info_takes_folders(folder, run):
    names = [line.partition(":")[0] for line in run("info in -r").stdout.splitlines()]
    assert names == ["in/B.PNG", "in/a.jpg", "in/sub/c.png", "in/sub/deep/a.jpg"]
