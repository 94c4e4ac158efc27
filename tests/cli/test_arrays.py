"""The commands on .npy files, and tile and repeat."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import noise

import megimg


def test_tile_and_repeat_put_x_first(megimg_command, photo):
    megimg_command("tile in.png -o tiled.png --times 3x2")
    megimg_command("repeat in.png -o large.png --times 3x2")
    assert np.array_equal(megimg.read("tiled.png"), np.tile(photo, (2, 3, 1)))
    assert np.array_equal(megimg.read("large.png"), photo.repeat(2, 0).repeat(3, 1))


@pytest.mark.parametrize("dtype", ["u1", "?", ">i2", "i8", "f2", "f8", "c8"])
@pytest.mark.parametrize("order", "CF")
def test_any_dtype_keeps_its_values(megimg_command, rng, dtype, order):
    batch = (noise(rng, (2, 5, 4, 6), "f8") * 50 + 50).astype(dtype, order)
    np.save("in.npy", batch)
    result = megimg_command("flip in.npy -o out/ --horizontal --layout nchw")
    assert result.stderr == "in.npy -> out/in.npy (6x4)\n"
    flipped = np.load("out/in.npy")
    assert flipped.dtype == batch.dtype
    assert np.array_equal(flipped, batch[..., ::-1])


def test_info_describes_arrays(megimg_command):
    os.mkdir("arrays")
    np.save("arrays/batch.npy", np.zeros((2, 3, 8, 9), ">f4"))
    np.save("arrays/pickle.npy", np.array([None]))
    result = megimg_command("info arrays")
    assert result.stdout == "arrays/batch.npy: npy, shape (2, 3, 8, 9), float32\n"
    assert (result.exit_code, "pickled objects" in result.stderr) == (1, True)
    facts = json.loads(megimg_command("info arrays/batch.npy --json").stdout)
    assert (facts["format"], facts["shape"], facts["dtype"]) == ("npy", [2, 3, 8, 9], "float32")


@pytest.mark.parametrize("channels", [4, 7])
def test_an_array_has_no_alpha_and_is_padded_with_zero(megimg_command, rng, channels):
    array = noise(rng, (9, 8, channels))
    np.save("in.npy", array)
    megimg_command("blur in.npy -o soft.npy --sigma 1 --layout HWC")
    megimg_command("pad in.npy -o wide.npy --padding 1 --layout HWC")
    assert np.array_equal(np.load("soft.npy"), megimg.gaussian_blur(array, 1, layout="HWC"))
    assert np.array_equal(np.load("wide.npy"), np.pad(array, [(1, 1), (1, 1), (0, 0)]))


def test_from_a_picture_and_back(megimg_command, photo):
    megimg_command("flip in.png -o out/ --format npy --vertical --layout NCHW")
    assert np.array_equal(np.load("out/in.npy"), photo[::-1].transpose(2, 0, 1)[None])
    megimg_command("flip out/in.npy -o back.png --vertical --layout NCHW")
    assert np.array_equal(megimg.read("back.png"), photo)
    Image.fromarray(photo[..., 0]).save("grey.png")
    megimg_command("flip grey.png -o grey.npy --vertical")
    assert np.array_equal(np.load("grey.npy"), photo[::-1, :, 0])


def test_content_decides_the_format(megimg_command, photo):
    np.save("array.npy", photo)
    os.rename("array.npy", "array.png")
    os.rename("in.png", "picture.npy")
    for name in ("array.png", "picture.npy"):
        megimg_command(f"flip {name} -o out.npy --vertical --overwrite")
        assert np.array_equal(np.load("out.npy"), photo[::-1])


def test_overshoot_of_a_float_picture_is_clipped_with_a_note(megimg_command):
    np.save("in.npy", np.eye(8, dtype=np.float32))
    assert "were clipped" in megimg_command("resize in.npy -o out.png --scale 2").stderr
    exact = megimg.resize(np.eye(8), scale=2, interpolation="lanczos3", antialias=True)
    assert np.abs(megimg.read("out.png") - exact.clip(0, 1) * 255).max() < 0.501


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (np.ones((4, 4), complex), "", "got complex128"),
        (np.ones((3, 8, 8), np.uint8), "", "--layout must be named"),
        (np.ones(3), "", "2 to 5 axes"),
        (np.ones((0, 3)), "", "empty"),
        (np.array([[{}]]), "", "in.npy: it is not a .npy file of numbers: it holds pickled"),
        (np.array([["a"]]), "", "dtype <U1"),
    ],
)
def test_what_is_no_picture_is_refused(megimg_command, array, options, cause):
    np.save("in.npy", array)
    result = megimg_command(f"flip in.npy -o out.png --vertical{options}")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("length", [6, 9, 50, 128, 200])
def test_a_cut_file_is_named(megimg_command, length):
    np.save("in.npy", np.eye(8))
    Path("in.npy").write_bytes(Path("in.npy").read_bytes()[:length])
    result = megimg_command("flip in.npy -o out.npy --vertical")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("megimg: cannot read in.npy: ")
    assert "cut short" in result.stderr


def test_a_huge_batch_is_refused(megimg_command):
    np.save("in.npy", np.ones((64, 64, 2, 2), np.uint8))
    result = megimg_command("tile in.npy -o out.npy --times 9999 --layout NCHW")
    assert "more than the limit" in result.stderr
