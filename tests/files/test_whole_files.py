"""A file that has every pixel is read, and one that lacks some is refused."""

import io
import re
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, JpegImagePlugin

from megimg import ImageFileError, Pipeline, read


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_its_pixels_but_no_end_marker(options, noise, encoded):
    data = encoded(noise(40, 56, 3), "JPEG", **options)
    for trailer in b"", b"\0\0Notes of a phone" * 9:
        assert_array_equal(read(data[:-2] + trailer), read(data))
    for length in range(len(data) // 2, len(data) - 8, 37):
        for ending in b"", bytes(4096):
            with pytest.raises(ImageFileError):
                read(data[:length] + ending)


def test_stray_bytes_between_a_jpegs_segments(ramp, encoded):
    data = encoded(ramp, "JPEG")
    assert_array_equal(read(data.replace(b"\xff\xc0", b"\0\0stray\xff\xc0")), read(data))


@pytest.mark.parametrize(("format", "end"), [("PNG", 12), ("GIF", 1)])
def test_a_png_or_gif_needs_no_end_marker(format, end, ramp, encoded):
    data = encoded(ramp, format)
    assert_array_equal(read(data[:-end]), read(data))
    with pytest.raises(ImageFileError):
        read(data[: -end - 30])


@pytest.mark.parametrize("bits", [(4, 4, 4), (5, 6, 5), (5, 5, 5)])
def test_a_bmp_follows_its_bit_masks(bits, ramp):
    levels, shifts = ramp >> (8 - np.array(bits)), [bits[1] + bits[2], bits[2], 0]
    rows = (levels << shifts).sum(axis=2).astype("<u2")[::-1].tobytes()
    masks = (2 ** np.array(bits) - 1) << shifts
    header = struct.pack("<3I2H2I16x3I", 40, 54, 42, 1, 16, 3, len(rows), *masks)
    data = b"BM" + struct.pack("<I4xI", 66 + len(rows), 66) + header + rows
    assert_allclose(read(data), levels / (2 ** np.array(bits) - 1) * 255, atol=1)


@pytest.mark.parametrize("format", ["BMP", "PPM"])
def test_a_grey_file_has_indices(format, noise, encoded):
    assert_array_equal(read(encoded(noise(5, 7), format), mode="index"), noise(5, 7))


def test_bytes_may_be_in_an_array(ramp, encoded):
    data = np.frombuffer(encoded(ramp, "PNG"), np.uint8)
    assert_array_equal(read(data[:, None]), ramp)
    with pytest.raises(TypeError, match="a file's bytes"):
        read(ramp)


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "JPEG", "WEBP", "AVIF"])
def test_pillows_own_pixel_limit_does_not_apply(format, ramp, encoded, monkeypatch):
    data = encoded(ramp, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read(data).shape == ramp.shape


def test_a_large_white_gif_stays_white(written):
    assert read(written(np.full((4200, 4200), 255, np.uint8), "gif"), mode="L").min() == 255


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_whose_pixels_only_move_keeps_its_quality(subsampling, ramp, encoded, converted):
    def coding(data):
        image = Image.open(io.BytesIO(data))
        return image.quantization, JpegImagePlugin.get_sampling(image)

    source, flip = (
        encoded(ramp, "JPEG", quality=97, subsampling=subsampling),
        Pipeline().flip(vertical=True),
    )
    assert coding(converted(source, "jpeg", flip)[0]) == coding(source)
    assert coding(converted(source, "jpeg", flip, quality=60)[0]) != coding(source)
    turned = coding(converted(source, "jpeg", Pipeline().rotate(90))[0])[0][0]
    assert_array_equal(np.reshape(turned, (8, 8)).T.ravel(), coding(source)[0][0])


def test_a_progressive_jpeg_that_was_cut_and_given_an_end_marker_is_refused(rng, encoded):
    data = encoded(rng.integers(0, 256, (64, 64, 3), np.uint8), "JPEG", progressive=True)
    fifth = [scan.start() for scan in re.finditer(b"\xff\xda", data)][4]
    with pytest.raises(ImageFileError, match="cut short"):
        read(data[: fifth + 100] + b"\xff\xd9")
    assert read(data[:fifth] + b"\xff\xd9").shape == (64, 64, 3)  # An encoder may stop there.
