"""Bilevel and indexed pictures stay so, `colors` dithers, and a GIF stores only what changes."""

import io

import numpy as np
import pytest
import tifffile
from jobs import scene
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

import megimg
from megimg import Pipeline, read
from megimg._files import palettes
from megimg._kernels.colour import palette as kernel


def distances(pixels, palette):
    return ((pixels[..., None, :].astype(int) - palette) ** 2 * kernel.WEIGHTS).sum(axis=-1)


@pytest.mark.parametrize("count", [1, 2, 17, 256])
@pytest.mark.parametrize("spread", [8, 256])
def test_the_nearest_colour_is_exact(count, spread, rng):
    pixels = rng.integers(0, 256, (40, 50, 4), np.uint8)
    palette = rng.integers(0, spread, (count, 4), np.uint8)
    assert_array_equal(
        kernel.indices(pixels, palette, False)[0], distances(pixels, palette).argmin(2)
    )


def test_dithering_is_floyd_steinbergs_along_a_serpentine(rng):
    pixels, palette = (
        rng.integers(0, 256, (9, 11, 4), np.uint8),
        rng.integers(0, 256, (6, 4), np.uint8),
    )
    errors, wanted = np.zeros((10, 13, 4), int), np.zeros((9, 11), int)
    for y in range(9):
        step = -1 if y % 2 else 1
        for x in range(11)[::step]:
            colour = (pixels[y, x] + (errors[y, x + 1] + 8) // 16).clip(0, 255)
            wanted[y, x] = distances(colour, palette).argmin()
            for down, along, share in (0, 1, 7), (1, -1, 3), (1, 0, 5), (1, 1, 1):
                errors[y + down, x + 1 + along * step] += share * (colour - palette[wanted[y, x]])
    assert_array_equal(kernel.indices(pixels, palette, True)[0], wanted)


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff"])
@pytest.mark.parametrize("count", [16, 64])
def test_from_afar_a_dithered_picture_is_truer_than_pillows(format, count, rng, written):
    pixels = scene(rng)
    ours, image = read(written(pixels, format, colors=count)), Image.fromarray(pixels)
    theirs = np.asarray(image.quantize(palette=image.quantize(count)).convert("RGB"))
    errors = [
        np.square(megimg.gaussian_blur(np.float32(own) - pixels, 1.5)) for own in (ours, theirs)
    ]
    assert len(palettes.own_colours([ours], 256)) <= count
    assert errors[0].mean() < errors[1].mean()


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff"])
@pytest.mark.parametrize("count", [2, 3, 32])
def test_clear_stays_clear_and_opaque_opaque(format, count, rng, written):
    pixels = np.dstack([scene(rng), np.full((60, 90), 255, np.uint8)])
    pixels[:20, :30, 3] = 0
    assert_array_equal(read(written(pixels, format, colors=count))[..., 3], pixels[..., 3])


def test_a_soft_edge_keeps_its_alpha_on_average(rng, written):
    alpha = np.linspace(-100, 355, 90).clip(0, 255).astype(np.uint8) * np.ones((60, 1), np.uint8)
    made = read(written(np.dstack([scene(rng), alpha]), "png", colors=64))[..., 3]
    assert abs(made.mean(axis=0) - alpha[0]).max() < 8
    assert_array_equal(made[alpha % 255 == 0], alpha[alpha % 255 == 0])


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 20)])
def test_a_picture_with_so_few_colours_is_exact(format, shape, rng, written):
    pixels = rng.integers(0, 256, (5, 3), np.uint8)[rng.integers(0, 5, shape)]
    assert_array_equal(read(written(pixels, format, colors=5)), pixels)


def test_a_small_detail_that_sampling_misses_is_kept(written):
    pixels = np.zeros((600, 600, 4), np.uint8)
    pixels[1, 1:40:2] = np.arange(20)[:, None] * 3 + (0, 0, 0, 198)
    pixels[1, 1:40:2, 3] = 255
    assert_array_equal(read(written(pixels, "png", colors=4))[..., 3], pixels[..., 3])


@pytest.mark.parametrize(
    ("steps", "is_bilevel"),
    [
        (Pipeline().flip(vertical=True), True),
        (Pipeline().rotate(3).threshold(), True),
        (Pipeline().invert(), True),
        (Pipeline().gaussian_blur(1), False),
    ],
)
def test_bilevel_stays_so_while_its_values_do(steps, is_bilevel, rng, encoded, converted):
    data = encoded(rng.random((40, 50)) < 0.3, "TIFF", compression="group4")
    tiff, png, bmp = (converted(data, format, steps)[0] for format in ("tiff", "png", "bmp"))
    assert (tifffile.TiffFile(io.BytesIO(tiff)).pages[0].compression == 4) == is_bilevel
    assert (Image.open(io.BytesIO(png)).mode == "1") == is_bilevel
    for made in tiff, png:
        assert_array_equal(read(made), read(bmp, mode="L"))


def test_an_indexed_picture_keeps_its_labels_until_it_has_too_many_colours(rng, encoded, converted):
    labels = rng.choice(np.uint8([0, 3, 9]), (40, 50))
    image = Image.fromarray(labels)
    image.putpalette(rng.integers(0, 256, 30, np.uint8).tobytes())
    data, nearest = encoded(image, "PNG"), Pipeline().resize(scale=2, interpolation="nearest")
    made = converted(data, "png", nearest)[0]
    assert_array_equal(read(made, mode="index"), labels.repeat(2, 0).repeat(2, 1))
    for steps, mode in (Pipeline().resize(scale=0.5), "P"), (Pipeline().gaussian_blur(1), "RGB"):
        made = converted(data, "png", steps)[0]
        assert Image.open(io.BytesIO(made)).mode == mode
        assert_array_equal(read(made), steps(read(data)))


def animation(rng, has_clear):
    """Each frame paints a box of the last, in its own few or many colours, or clears it."""
    frames = [np.zeros((24, 30, 4), np.uint8)]
    for number in range(rng.integers(2, 7)):
        colours = rng.integers(0, 256, (rng.choice([1, 3, 100, 255, 256]), 4), np.uint8)
        colours[:, 3] = 255
        colours[0] *= not (has_clear and rng.random() < 0.6)
        (top, bottom), (left, right) = np.sort(rng.integers(0, [[25], [31]], (2, 2)))
        frame = frames[-1].copy()
        box = frame[top:bottom, left:right]
        box[:] = colours[rng.integers(0, len(colours), box.shape[:2])]
        if not number or palettes.own_colours([frame], 256 - has_clear) is None:
            frame = colours[rng.integers(0, min(len(colours), 256 - has_clear), frame.shape[:2])]
        frames.append(frame)
    return np.stack(frames[1:])


@pytest.mark.parametrize("has_clear", [False, True])
def test_a_gif_is_exact_for_us_and_for_pillow(has_clear, rng, written):
    for _ in range(150):
        frames = animation(rng, has_clear)
        data = written(frames, "gif", layout="NHWC", lossless=True)
        ours = read(data, frame=None)
        theirs = np.stack(
            [f.convert("RGBA") for f in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]
        )
        assert_array_equal(ours, frames[..., : 3 if frames[..., 3].all() else 4])
        assert_array_equal(theirs * (theirs[..., 3:] > 0), frames)


def test_frames_with_no_room_for_a_clear_index_or_with_nothing_else(written):
    frames = np.zeros((4, 16, 16, 4), np.uint8)
    frames[::2, ..., 3], frames[::2, ..., 0] = 255, np.arange(256).reshape(16, 16)
    frames[2, ..., 1] = 9
    for own in frames, frames[1:], frames[:2]:
        assert_array_equal(read(written(own, "gif", layout="NHWC"), frame=None), own)


@pytest.mark.parametrize("corner", [0, 255])
def test_a_gif_stores_only_what_changes(corner, rng, written):
    still = np.dstack(
        [rng.integers(0, 6, (60, 80, 3), np.uint8) * 50, np.full((60, 80), 255, np.uint8)]
    )
    still[0, 0, 3] = corner
    frames = np.stack([still] * 10)
    for number, frame in enumerate(frames):
        frame[[1, -1], [number + 1, -1 - number], :3] = 255
    assert len(written(frames, "gif", layout="NHWC")) < 1.4 * len(written(still, "gif"))


def test_the_shared_gifs_hardly_grow(shared_images, converted):
    for name in "animated-red-blue", "mixed-disposal", "muybridge":
        data = (shared_images / "animation" / f"{name}.gif").read_bytes()
        assert len(converted(data, "gif")[0]) < 1.15 * len(data)
