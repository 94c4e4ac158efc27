"""Byte budgets, lossless and progressive files, effort, and the finishing of colours."""

import io
import re

import numpy as np
import pytest
from jobs import scene
from numpy.testing import assert_array_equal
from PIL import Image

from megimg import ImageFileError, ImageFileWarning, Metadata, Pipeline, read, run_batch
from megimg._batch import sources
from megimg._files import budget


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif", "jxl", "pdf"])
@pytest.mark.parametrize("quality", [None, 60])
def test_the_highest_quality_that_fits_is_taken(format, quality, rng, written):
    pixels = scene(rng)
    usual = written(pixels, format, quality=quality)
    assert written(pixels, format, quality=quality, max_bytes=len(usual)) == usual
    assert written(pixels, format, quality=quality, max_bytes="1M") == usual
    most = len(usual) * 9 // 10
    with pytest.warns(ImageFileWarning, match="quality was lowered") as told:
        data = written(pixels, format, quality=quality, max_bytes=most)
    found = int(re.search(r"lowered to (\d+)", str(told[0].message))[1])
    assert data == written(pixels, format, quality=found)
    assert len(data) <= most < len(written(pixels, format, quality=found + 1))


def test_the_search_ends_well_where_sizes_do_not_rise_steadily(rng):
    for _ in range(300):
        sizes = rng.integers(-20, 60, 101).cumsum().clip(0) + 100
        ceiling, most, tried = rng.integers(1, 101), rng.integers(90, 2000), []
        quality, data = budget.fitted(
            lambda q, sizes=sizes, tried=tried: tried.append(q) or bytes(sizes[q]), ceiling, most
        )
        assert len(data) == sizes[quality]
        assert quality == 1 if len(data) > most else quality == ceiling or sizes[quality + 1] > most
        assert len(set(tried)) == len(tried) <= 13


@pytest.mark.parametrize("format", ["jpeg", "webp", "png", "tiff", "gif"])
def test_what_cannot_fit_fails(format, noise, written):
    with pytest.raises(ImageFileError, match=r"takes \d+ bytes.*more than max_bytes=40"):
        written(noise(30, 30), format, max_bytes=40)


@pytest.mark.parametrize(
    "options",
    [
        *({"max_bytes": value} for value in ("", "k", "-1", 0, "1e999", "9" * 5000)),
        *({"colors": 1}, {"colors": 257}, {"effort": 0}, {"flatten": "transparent"}),
        *({"lossless": True} | other for other in ({"quality": 90}, {"colors": 8})),
    ],
)
def test_bad_options_are_named(options, ramp, written):
    with pytest.raises(ValueError, match=next(iter(options))):
        written(ramp, "png", **options)


@pytest.mark.parametrize("format", ["png", "webp", "tiff", "avif", "jxl", "gif", "bmp", "pnm"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lossless_keeps_every_value_or_fails(format, channels, dtype, rng, written):
    pixels = rng.integers(0, np.iinfo(dtype).max + 1, (19, 21, channels), dtype)
    is_refused = {
        "gif": channels > 1 or dtype != np.uint8,
        "bmp": channels % 2 == 0 or dtype != np.uint8,
        "pnm": channels % 2 == 0,
    }.get(format, dtype != np.uint8 and format in ("webp", "avif", "jxl"))
    if is_refused:
        with pytest.raises(ImageFileError, match="loss"):
            written(pixels, format, lossless=True)
        return
    back = np.atleast_3d(read(written(pixels, format, lossless=True)))
    assert_array_equal(back if back.shape[2] == channels else back[..., 2:], pixels, strict=True)


@pytest.mark.parametrize("format", ["jpeg", "jxl", "avif", "gif"])
def test_lossless_does_not_convert_colours_unasked(format, bgr_profile, written):
    tags = Metadata(icc_profile=bgr_profile)
    with pytest.raises(ImageFileError, match="loss"):
        written(np.zeros((8, 8, 3), np.uint8), format, lossless=True, metadata=tags)


@pytest.mark.parametrize("format", ["pgm", "pbm"])
def test_lossless_does_not_give_up_tones(format, ramp, written):
    with pytest.raises(ImageFileError, match="without loss"):
        written(ramp, format, lossless=True)


@pytest.mark.parametrize("quality", [50, 100])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_progressive_jpeg_has_the_same_pixels(quality, channels, noise, written):
    pixels = noise(300, 300, channels)
    data = written(pixels, "jpeg", quality=quality, progressive=True)
    assert Image.open(io.BytesIO(data)).info["progressive"]
    assert_array_equal(read(data), read(written(pixels, "jpeg", quality=quality)))


@pytest.mark.parametrize("format", ["png", "webp", "jxl", "avif"])
def test_more_effort_gives_a_smaller_file(format, ramp, written):
    quick, slow = (written(ramp, format, lossless=True, effort=effort) for effort in (1, 8))
    assert len(slow) < len(quick)
    assert_array_equal(read(slow), read(quick))


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("suffix", ["tif", "png", "npy"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_srgb_and_flatten(
    is_streamed, suffix, dtype, rng, bgr_profile, written, tmp_path, monkeypatch
):
    white = np.iinfo(dtype).max
    pixels = rng.integers(0, white + 1, (40, 50, 4), dtype)
    source = tmp_path / "a.tif"
    source.write_bytes(written(pixels, "tiff", metadata=Metadata(icc_profile=bgr_profile)))
    if is_streamed:
        monkeypatch.setattr(sources, "LARGE_PICTURE", 0)
    target = tmp_path / f"b.{suffix}"
    assert run_batch(Pipeline(), source, target, srgb=True, flatten="#ff0000").written
    made, tags = (
        (np.load(target), Metadata()) if suffix == "npy" else read(target, with_metadata=True)
    )
    alpha = pixels[..., 3:] / white
    wanted = pixels[..., 2::-1] * alpha + (1 - alpha) * (white, 0, 0)
    assert (made.dtype, tags.icc_profile) == (dtype, None)
    assert abs(made - wanted).max() <= white / 255


@pytest.mark.parametrize("format", ["png", "tiff", "gif"])
def test_a_palette_is_finished_too(format, encoded, converted, bgr_profile):
    image = Image.fromarray(np.uint8([[0, 1, 1]]))
    image.putpalette([9, 9, 9, 255, 0, 0])
    data = encoded(image, "PNG", transparency=0, icc_profile=bgr_profile)
    made = converted(data, format, srgb=True, flatten="#00ff00")[0]
    assert read(made, mode="stored").tolist() == [[[0, 255, 0], [0, 0, 255], [0, 0, 255]]]
