import io
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from megimg import read


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (5, 7, 3), (5, 7, 4), (700, 401, 3)])
def test_png_values_are_the_files_own(shape, noise, encoded):
    pixels = noise(*shape)
    image = read(encoded(pixels, "PNG", compress_level=0))
    assert_array_equal(image, pixels, strict=True)
    assert image.flags.writeable
    assert image.flags.c_contiguous


@pytest.mark.parametrize("channels", [3, 4])
def test_lossless_webp(channels, noise, encoded):
    pixels = noise(5, 7, channels)
    assert_array_equal(read(encoded(pixels, "WEBP", lossless=True, exact=True)), pixels)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("shape", [(20, 30), (20, 30, 3)])
def test_jpeg_matches_pillow(shape, progressive, noise, encoded):
    data = encoded(noise(*shape), "JPEG", progressive=progressive)
    assert_array_equal(read(data), np.asarray(Image.open(io.BytesIO(data))), strict=True)


def test_every_kind_of_source_and_content_decides_the_format(tmp_path, noise, encoded):
    pixels = noise(4, 6, 3)
    data = encoded(pixels, "PNG")
    path = tmp_path / "été 1.JPG"
    path.write_bytes(data)
    stream = io.BytesIO(b"preamble" + data)
    stream.seek(8)
    for source in (path, str(path), data, bytearray(data), memoryview(data), stream):
        assert_array_equal(read(source), pixels)
    assert not stream.closed


def test_palettes_are_expanded_unless_indices_are_asked_for(encoded):
    image = Image.frombytes("P", (3, 1), bytes([2, 0, 1]))
    image.putpalette([10, 20, 30, 40, 50, 60, 70, 80, 90])
    assert read(encoded(image, "PNG")).tolist() == [[[70, 80, 90], [10, 20, 30], [40, 50, 60]]]
    clear = encoded(image, "PNG", transparency=bytes([0, 128, 255]))
    assert read(clear).tolist() == [[[70, 80, 90, 255], [10, 20, 30, 0], [40, 50, 60, 128]]]
    assert read(clear, mode="index").tolist() == [[2, 0, 1]]


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize(("dtype", "label"), [(bool, 1), (np.uint8, 21), (np.uint16, 1000)])
def test_a_grey_mask_gives_its_labels_unscaled(format, dtype, label, encoded):
    mask = Image.fromarray(np.array([[label, 0, 1]], dtype))
    labels = read(encoded(mask, format), mode="index")
    assert labels.tolist() == [[label, 0, 1]]
    assert labels.dtype.kind == "u"


@pytest.mark.parametrize(
    ("bits", "colour_type", "row", "key", "expected"),
    [
        (1, 0, b"\x80", None, [255, 0]),
        (1, 0, b"\x80", [1], [[255, 0], [0, 255]]),
        (2, 0, b"\x60", [2], [[85, 255], [170, 0]]),
        (4, 0, b"\x3f", [3], [[51, 0], [255, 255]]),
        (8, 2, bytes([1, 2, 3, 1, 2, 4]), [1, 2, 3], [[1, 2, 3, 0], [1, 2, 4, 255]]),
        (16, 0, struct.pack(">2H", 1000, 1001), [1000], [[1000, 0], [1001, 65535]]),
    ],
)
def test_low_depths_and_colour_keys(bits, colour_type, row, key, expected, raw_png):
    assert read(raw_png(2, bits, colour_type, row, key)).tolist() == [expected]


def test_16_bit_grey_is_kept_or_scaled_but_never_clipped(encoded):
    pixels = np.array([[0, 128, 129, 32896, 65535]], np.uint16)
    data = encoded(pixels, "PNG")
    assert_array_equal(read(data), pixels, strict=True)
    assert read(data, mode="L").tolist() == [[0, 0, 1, 128, 255]]


@pytest.mark.parametrize(("colour_type", "values"), [(2, [10, 20, 30]), (4, [10, 20])])
def test_16_bit_colour_keeps_its_values(colour_type, values, raw_png):
    row = np.array(values, ">u2").tobytes()
    assert read(raw_png(1, 16, colour_type, row)).tolist() == [[values]]


def test_a_jpeg_with_extra_pictures_is_a_still(encoded):
    main, extra = Image.new("L", (8, 8), 50), Image.new("L", (4, 4), 200)
    assert_allclose(read(encoded(main, "MPO", save_all=True, append_images=[extra])), 50, atol=1)


def test_modes_and_background(encoded):
    data = encoded(np.array([[[200, 100, 50, 255], [0, 0, 0, 0], [0, 0, 0, 51]]], "u1"), "PNG")
    assert read(data, mode="RGB").tolist() == [[[200, 100, 50], [255] * 3, [204] * 3]]
    assert read(data, mode="rgb", background=(0, 100, 255))[0, 2].tolist() == [0, 80, 204]
    assert read(data, mode="L", background=0).tolist() == [[124, 0, 0]]

    grey = encoded(np.array([[[90, 255], [90, 0]]], np.uint8), "PNG")
    assert read(grey, mode="RGBA").tolist() == [[[90, 90, 90, 255], [90, 90, 90, 0]]]
    assert read(grey, mode="RGB", background="red").tolist() == [[[90, 90, 90], [255, 0, 0]]]
    assert read(encoded(np.full((1, 1), 7, "u1"), "PNG"), mode="RGBA").tolist() == [
        [[7, 7, 7, 255]]
    ]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"mode": "CMYK"}, ValueError),
        ({"mode": 3}, TypeError),
        ({"background": "blurple"}, ValueError),
        ({"background": (1, 2)}, ValueError),
        ({"background": (0, 0, 256)}, ValueError),
        ({"background": "#00000000"}, ValueError),
        ({"background": 0.5}, TypeError),
        ({"max_pixels": 0}, ValueError),
        ({"frame": 0.5}, TypeError),
        ({"value_range": (2, 1)}, ValueError),
        ({"value_range": "wide"}, ValueError),
        ({"orient": "no"}, TypeError),
    ],
)
def test_bad_arguments_are_named(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        read(b"", **arguments)


@pytest.mark.parametrize("source", [None, 3, io.StringIO("text")])
def test_bad_sources(source):
    with pytest.raises(TypeError, match="source"):
        read(source)
