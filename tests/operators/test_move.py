"""rotate, flip, crop and pad."""

import numpy as np
import pytest
from reference import warp as exact
from support import against_guard, assert_close, noise

from megimg import crop, flip, pad, rotate

PIXELS = [
    ("u1", 1),
    ("u1", 2),
    ("u1", 3),
    ("u1", 4),
    ("u1", 5),
    ("u2", 3),
    ("i8", 1),
    ("f4", 3),
    ("c16", 1),
    ("?", 70),
]
NUMPY_MODES = {
    "replicate": "edge",
    "reflect": "symmetric",
    "reflect_101": "reflect",
    "wrap": "wrap",
}


def images(rng, dtype, channels):
    for shape in (1, 1), (1, 70), (17, 2), (16, 32), (66, 67), (131, 200):
        yield rng.integers(0, 250, (*shape, channels)).astype(dtype)


@pytest.mark.parametrize(("dtype", "channels"), PIXELS)
def test_quarter_turns_and_flips(isa, rng, dtype, channels):
    for image in images(rng, dtype, channels):
        for quarters in range(-1, 5):
            turned = rotate(image, 90 * quarters, layout="HWC")
            np.testing.assert_array_equal(turned, np.rot90(image, quarters), strict=True)
        for axes in (), (0,), (1,), (0, 1):
            flipped = flip(image, vertical=0 in axes, horizontal=1 in axes, layout="HWC")
            np.testing.assert_array_equal(flipped, np.flip(image, axes), strict=True)
            assert not np.shares_memory(flipped, image)


@pytest.mark.parametrize(("dtype", "channels"), PIXELS)
def test_pad_is_numpys(isa, rng, dtype, channels):
    margins = (3, 40), (151, 0)
    for image in images(rng, dtype, channels):
        for border, mode in [*NUMPY_MODES.items(), ("constant", "constant")]:
            padded = pad(image, margins, border=border, layout="HWC")
            np.testing.assert_array_equal(
                padded, np.pad(image, (*margins, (0, 0)), mode), strict=True
            )


def test_pad_with_a_colour_or_over_a_picture():
    image = np.ones((1, 1, 3), np.uint8)
    assert pad(image, (0, 1), border_value=(7, 8, 9)).tolist() == [
        [[7, 8, 9], [1, 1, 1], [7, 8, 9]]
    ]
    out = np.full((3, 3), 5, np.uint8, order="F")
    pad(image[..., 0], 1, border="transparent", out=out)
    assert out.tolist() == [[5, 5, 5], [5, 1, 5], [5, 5, 5]]


def test_crop(isa, rng):
    image = noise(rng, (40, 90, 3))
    np.testing.assert_array_equal(crop(image, (5, 7, 88, 8)), image[7:8, 5:88])


@pytest.mark.parametrize("expand", [True, False])
@pytest.mark.parametrize("degrees", [17, -45, 200.5, 90, 3600017])
def test_any_angle(rng, degrees, expand):
    image = noise(rng, (30, 45, 3))
    cos, sin = np.cos(np.radians(degrees % 360)), np.sin(np.radians(degrees % 360))
    sides = np.array([[30, 45], [45, 30]]) @ np.abs([cos, sin])
    height, width = np.ceil(sides - 1e-6).astype(int) if expand else (30, 45)
    dy, dx = np.mgrid[:height, :width] - np.reshape([(height - 1) / 2, (width - 1) / 2], (2, 1, 1))
    map_xy = np.dstack([cos * dx - sin * dy + 22, sin * dx + cos * dy + 14.5])
    expected = exact.remap(image, map_xy, border="constant")
    assert_close(rotate(image, degrees, expand=expand), expected, "uint8")


def test_a_quarter_turn_in_place_moves_labels_when_centres_meet():
    labels = np.arange(1, 9).reshape(2, 4)
    assert rotate(labels, 90, expand=False).tolist() == [[0, 3, 7, 0], [0, 2, 6, 0]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda image: crop(image, (0, 0, 5, 4)),
            ValueError,
            "outside the picture, which is 4 wide",
        ),
        (lambda image: crop(image, (-1, 0, 2, 2)), ValueError, "outside the picture"),
        (lambda image: crop(image, (2, 0, 2, 2)), ValueError, "around some area"),
        (lambda image: crop(image, (0, 0, 1.5, 2)), TypeError, "whole number"),
        (lambda image: pad(image, -1), ValueError, "padding must be from 0"),
        (
            lambda image: pad(image, (1, 2, 3, 4)),
            ValueError,
            r"\(\(top, bottom\), \(left, right\)\)",
        ),
        (lambda image: pad(image, 2**26), ValueError, "the result's sides"),
        (lambda image: pad(image, 1, border="transparent"), ValueError, "needs out"),
        (lambda image: rotate(image, np.nan), ValueError, "degrees must be a finite"),
        (lambda image: flip(image, horizontal="yes"), TypeError, "True or False"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros((4, 4), np.uint8))


def test_a_remembered_row_plan_serves_only_rows_like_its_own(isa, rng):
    whole = noise(rng, (3, 200, 6))
    alike = [whole[:, :100, :3], whole[:, ::2, :3], whole[:, :100, ::2], whole[:, ::-2, 3:]]
    for image in [*alike, whole[:, :100].view("u2"), whole[:, :100, :3].copy()] * 2:
        np.testing.assert_array_equal(flip(image, horizontal=True), image[:, ::-1])
        for border, mode in [("wrap", "wrap"), ("reflect", "symmetric")]:
            expected = np.pad(image, [(0, 0), (9, 9), (0, 0)], mode)
            np.testing.assert_array_equal(pad(image, (0, 9), border=border), expected)


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 1), ("u1", 3), ("u2", 3), ("f4", 4)])
def test_quarter_turns_of_images_that_outgrow_the_caches(isa, rng, dtype, channels):
    width = 7_000 // (np.dtype(dtype).itemsize * channels)
    image = rng.integers(0, 250, (512, width, channels), np.uint8).astype(dtype)
    for part, quarters in (image, 1), (image[:-3], 3), (image[:, :70], 1):
        np.testing.assert_array_equal(rotate(part, 90 * quarters), np.rot90(part, quarters))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_mirror_at_every_width(isa, rng, dtype, channels):
    for width in range(1, 140):
        image = against_guard(noise(rng, (2, width, channels), dtype), ["start", "end"][width % 2])
        np.testing.assert_array_equal(flip(image, horizontal=True), image[:, ::-1])
