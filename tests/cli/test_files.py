"""What every command does with its inputs and outputs."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from megimg import info, read
from megimg._batch import transform as transforming


def only_line(result):
    assert result.exit_code == 1
    [line] = result.output.splitlines()
    return line


def test_an_existing_file_is_kept_unless_overwrite(photo, megimg_command):
    Path("out.png").write_bytes(b"precious")
    line = only_line(megimg_command("resize in.png -o out.png --width 6"))
    assert "out.png already exists" in line
    assert Path("out.png").read_bytes() == b"precious"

    assert megimg_command("resize in.png -o out.png --width 6 --overwrite").exit_code == 0
    assert read("out.png").shape == (4, 6, 3)
    assert sorted(os.listdir()) == ["in.png", "out.png"]


def test_a_file_that_appears_meanwhile_is_kept_too(photo, megimg_command, monkeypatch):
    def encode(*arguments):
        Path("out.png").write_bytes(b"precious")
        return real(*arguments)

    real = transforming.encode
    monkeypatch.setattr(transforming, "encode", encode)
    assert "out.png: File exists" in only_line(megimg_command("resize in.png -o out.png --scale 1"))
    assert Path("out.png").read_bytes() == b"precious"


@pytest.mark.parametrize("name", ["missing.png", "cut.png", "empty.png", "text.png"])
def test_a_bad_input_gives_one_line_and_no_output(name, photo, megimg_command):
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:2000])
    Path("empty.png").touch()
    Path("text.png").write_text("words")
    line = only_line(megimg_command(f"resize {name} -o new/out.png --width 6"))
    assert line.startswith(f"megimg: cannot read {name}: ")
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("-o a.png --width 1000000", 1, "1000000x666667 is more than the limit"),
        ("-o a.jpg --size 70000x1", 1, "JPEG holds at most 65500"),
        ("-o a.png --scale 1e7", 1, "sides must be at most"),
        ("-o a.png --scale 1e308", 2, "sides must be at most"),
        (f"-o a.png --width {10**30}", 2, "width must be from 1 to"),
    ],
)
def test_huge_sizes_are_refused_without_a_traceback(
    options, status, message, photo, megimg_command
):
    result = megimg_command(f"resize in.png {options}")
    assert result.exit_code == status
    assert message in result.stderr
    assert os.listdir() == ["in.png"]


def test_a_failure_while_writing_leaves_nothing(photo, megimg_command, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(Path, "hardlink_to", fail)
    result = megimg_command("resize in.png -o out.png --width 6")
    assert result.exit_code == 1
    assert result.output == "megimg: cannot process in.png: not enough memory\n"
    assert os.listdir() == ["in.png"]


def test_an_output_that_cannot_be_made(photo, megimg_command):
    line = only_line(megimg_command("resize in.png -o in.png/out.png --width 6"))
    assert "cannot make the folder in.png" in line


def test_one_input_goes_into_a_folder_that_is_named_or_exists(photo, megimg_command):
    megimg_command("resize in.png -o a/b/ --width 6")
    megimg_command("resize in.png -o a --width 6 --format JPG")
    assert read("a/b/in.png").shape == read("a/in.jpg").shape == (4, 6, 3)


def test_names_in_a_folder(photo, megimg_command):
    Image.fromarray(photo).save("été.JPEG")
    shutil.copy("in.png", "scan.001")
    megimg_command("resize in.png été.JPEG scan.001 ./in.png -o same --width 6")
    megimg_command("resize in.png été.JPEG scan.001 -o jpeg --width 6 --format jpeg")
    assert sorted(os.listdir("same")) == ["in.png", "scan.001", "été.JPEG"]
    assert sorted(os.listdir("jpeg")) == ["in.jpg", "scan.001.jpg", "été.JPEG"]
    assert Path("same/scan.001").read_bytes() == Path("same/in.png").read_bytes()


def test_one_bad_file_stops_nothing(photo, megimg_command):
    result = megimg_command("resize missing.png in.png -o out --width 6 --jobs 1")
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        "megimg: cannot read missing.png: No such file or directory",
        "in.png -> out/in.png (6x4)",
        "1 written, 1 failed",
    ]


def test_inputs_that_would_share_an_output_are_both_refused(photo, megimg_command):
    shutil.copy("in.png", "in.jpg")
    shutil.copy("in.png", "other.png")
    result = megimg_command(
        "resize in.png in.jpg other.png -o out --width 6 --format webp --overwrite"
    )
    assert result.exit_code == 1
    assert "in.png and in.jpg would both be written to out/in.webp; {name} in" in result.stderr
    assert os.listdir("out") == ["other.webp"]


@pytest.mark.parametrize(
    "line", ["resize {} -o out/ --width 6", "resize gone{} -o out/ --width 6", "resize --{}", "{}"]
)
def test_control_characters_never_reach_the_terminal(line, photo, megimg_command):
    name = "a\x1b]0;title\x07\r.png"
    shutil.copy("in.png", name)
    output = megimg_command(line.format(name)).output
    assert r"a\x1b]0;title\x07\r.png" in output
    assert output.replace("\n", "").isprintable()


@pytest.mark.parametrize("line", ["resize  -o . --width 8 --overwrite", "info "])
def test_an_empty_name_is_not_the_working_folder(megimg_command, photo, line):
    result = megimg_command(line)
    assert (result.exit_code, "name is empty" in result.output) == (2, True)
    assert read("in.png").shape == photo.shape


def test_four_planes_can_be_taken_as_a_stack(megimg_command):
    stack = np.full((4, 32, 32), 1000, np.uint16)
    stack[3] = 0
    tifffile.imwrite("four.tif", stack, photometric="rgb", planarconfig="separate")
    line = "pool four.tif --window 2 --mode average -o out.tif --overwrite"
    assert "give --multiband" in megimg_command(line).output
    assert "note" not in megimg_command(f"{line} --multiband").output
    assert (tifffile.imread("out.tif") == [1000, 1000, 1000, 0]).all()
    assert not info("out.tif").has_alpha


def test_multiband_keeps_the_stored_values_of_any_file(megimg_command):
    values = np.tile(np.uint8([200, 150, 100, 50]), (8, 8, 1))
    np.save("array.npy", values)
    tifffile.imwrite("weighted.tif", values, photometric="rgb", extrasamples=["assocalpha"])
    for name in "array.npy", "weighted.tif":
        assert megimg_command(f"convert {name} -o out.tif --multiband --overwrite").exit_code == 0
        np.testing.assert_array_equal(read("out.tif"), values)
        assert not info("out.tif").has_alpha


def test_an_output_that_links_to_another_input_does_not_replace_it(megimg_command, photo):
    for folder in "a", "out":
        os.mkdir(folder)
    for name in "one", "two":
        shutil.copy("in.png", f"a/{name}.png")
    os.symlink("../a/one.png", "out/two.png")
    result = megimg_command("resize a -o out --scale 0.5 --overwrite")
    assert (result.exit_code, "would replace another input" in result.output) == (1, True)
    assert (read("a/one.png").shape, read("out/one.png").shape) == (photo.shape, (20, 30, 3))


def test_skipping_in_place_says_that_it_cannot_tell(megimg_command, photo):
    assert "its own output" in megimg_command("resize . -o ./ --scale 0.5 --skip-existing").output


def test_headings_for_rows_and_columns_say_which_is_x(megimg_command, photo):
    corners = [(1, 2), (50, 3), (55, 30), (4, 35)]
    Path("xy.csv").write_text("".join(f"{x},{y}\n" for x, y in corners))
    Path("rc.csv").write_text("Row,Col\n" + "".join(f"{y},{x}\n" for x, y in corners))
    for name in "xy", "rc":
        assert megimg_command(f"rectify in.png --corners {name}.csv -o {name}.png").exit_code == 0
    np.testing.assert_array_equal(read("rc.png"), read("xy.png"))


def test_a_no_data_value_is_not_dropped_in_silence(megimg_command):
    tifffile.imwrite("dem.tif", np.ones((8, 8), "f4"), extratags=[(42113, "s", 0, "-9999", True)])
    assert "no-data value was left out" in megimg_command("convert dem.tif -o out.npy").output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("resize in.png -o a.png -o b.png --width 6", "--output is given twice"),
        ("resize in.png -o a.png --width 6 --width 7", "--width is given twice"),
        ("resize in.png -o a.jpg --width 6 -q 80", "did you mean --quality 80"),
        ("convert in.png ./in.png -o joined.tif", "2 pictures cannot all be written to"),
        ("convert in.png ./in.png -o pages.pdf", "2 pictures cannot all be written to"),
        ("convert in.png -o a.jpg --strip --keep-location", "choose one"),
    ],
)
def test_nothing_typed_is_ignored(line, message, photo, megimg_command):
    result = megimg_command(line)
    assert (result.exit_code, os.listdir()) == (2, ["in.png"])
    assert message in result.stderr


@pytest.mark.parametrize("output", ["a.png", "out/", "out/ --format bmp", "a.jpg"])
def test_a_quality_that_has_no_effect_is_noted(output, photo, megimg_command):
    said = megimg_command(f"convert in.png -o {output} --quality 50").stderr
    assert ("--quality was not used" in said) == (output != "a.jpg")
