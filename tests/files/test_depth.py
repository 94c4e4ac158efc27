"""Values that are not plain 8-bit: kept where a format holds them, and otherwise scaled."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from megimg import ImageFileWarning, info, read


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i8", "f2", "f4", "f8"])
def test_tiff_holds_any_values(dtype, channels, rng, written):
    pixels = rng.integers(-30000, 30000, (3, 4, channels)).astype(dtype)
    data = written(pixels, "tiff", layout="HWC")
    assert_array_equal(read(data), pixels.squeeze(), strict=True)
    assert (info(data).dtype, info(data).channels) == (dtype, channels)


@pytest.mark.parametrize(("format", "channels"), [*(("png", n) for n in (2, 3, 4)), ("pnm", 3)])
def test_16_bit_colour_is_kept(format, channels, rng, written):
    pixels = rng.integers(0, 65536, (5, 7, channels), np.uint16)[::-1, ::2]
    assert_array_equal(read(written(pixels, format)), pixels, strict=True)


@pytest.mark.parametrize(
    ("values", "dtype", "value_range", "expected"),
    [
        ([0, 257, 514], "u2", None, [0, 1, 2]),
        ([100, 200, 600], "u2", "auto", [0, 51, 255]),
        ([0, 200, 5000], "u2", (100, 600), [0, 51, 255]),
        ([-100, 0, 400], "i2", None, [0, 51, 255]),
        ([0.2, 0.4, np.nan], "f4", None, [51, 102, 0]),
        ([-1, 0, 4, np.inf, -np.inf], "f8", None, [0, 51, 255, 255, 0]),
        ([-7, -7], "i4", None, [128, 128]),
    ],
)
def test_lost_depth_is_scaled(values, dtype, value_range, expected, tiff, written):
    pixels = np.array([values], dtype)
    assert read(tiff(pixels), mode="L", value_range=value_range).tolist() == [expected]
    with pytest.warns(ImageFileWarning, match="8-bit|NaN"):
        assert read(written(pixels, "bmp", value_range=value_range)).tolist() == [expected]


def test_alpha_is_not_stretched(tiff):
    pixels = np.array([[[-5, 0.2], [5, 1]]], np.float32)
    data = tiff(pixels, photometric="minisblack", extrasamples=["unassalpha"])
    assert read(data, mode="RGBA").tolist() == [[[0, 0, 0, 51], [255] * 4]]


def test_a_fourth_band_is_not_alpha(noise, tiff, written):
    bands = noise(5, 6, 4)
    data = tiff(bands.transpose(2, 0, 1), photometric="minisblack", planarconfig="separate")
    assert_array_equal(read(data, mode="RGB"), bands[..., :3])
    image, metadata = read(data, with_metadata=True)
    assert not info(written(image, "tiff", metadata=metadata)).has_alpha
    with pytest.warns(ImageFileWarning, match="4 bands"):
        assert_array_equal(read(written(image, "png", metadata=metadata)), bands[..., :3])


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        ([True, False], {"photometric": "miniswhite"}, [0, 255]),
        ([[20, 10, 0, 51]], {"extrasamples": ["assocalpha"]}, [[100, 50, 0, 51]]),
        ([[81, 90, 240]], {"photometric": "ycbcr", "subsampling": (1, 1)}, [[238, 14, 14]]),
        (
            [1, 2],
            {"colormap": np.tile(np.arange(256, dtype="u2") * 257, (3, 1))},
            [[1] * 3, [2] * 3],
        ),
    ],
)
def test_kinds_of_tiff(stored, options, expected, tiff):
    pixels = np.array([stored], bool if stored[0] is True else np.uint8)
    assert_allclose(read(tiff(pixels, **options)), [expected], atol=1)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1 # note\n3 1\n01 0", [255, 0, 255]),
        (b"P2\n2 1\n15\n3 15\n", [51, 255]),
        (b"P4\n3 1\n\x40", [255, 0, 255]),
        (b"P5 2 1 1023\n\x00\x00\x03\xff", [0, 1023]),
        (b"P6 1 1 255\n\n #", [[10, 32, 35]]),
    ],
)
def test_kinds_of_pnm(data, expected):
    assert read(data).tolist() == [expected]


def test_a_pnm_suffix_chooses_the_kind(written):
    white = np.full((1, 1, 3), 255, np.uint8)
    assert written(white[..., 0], "ppm") == b"P6\n1 1\n255\n\xff\xff\xff"
    assert written(np.array([[True, False]]), "pbm") == b"P4\n2 1\n\x40"
    with pytest.warns(ImageFileWarning, match="became grey"):
        assert written(white, "pgm") == b"P5\n1 1\n255\n\xff"


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3), (8, 8, 4)])
def test_10_bit_avif_fills_uint16(shape):
    data = imagecodecs.avif_encode(np.full(shape, 1023, np.uint16), 100, bitspersample=10)
    image = read(data)
    assert (image.dtype, image.min(), info(data).bits) == (np.uint16, 65535, 10)
    assert np.atleast_3d(image).shape[2] == info(data).channels


def test_a_colour_space_named_by_number_becomes_a_profile():
    p3 = np.full((8, 8, 3), (200, 100, 50), np.uint8)
    data = imagecodecs.avif_encode(p3, 100, primaries=12, transfer=13)
    assert_allclose(read(data, mode="RGB")[0, 0], [215, 93, 31], atol=2)


@pytest.mark.parametrize(("values", "dtype"), [([0, 3, 20], "u1"), ([0, 300, 65535], "u2")])
def test_integers_that_fit_keep_their_values(values, dtype, written):
    assert_array_equal(
        read(written(np.int64([values]), "png")), np.array([values], dtype), strict=True
    )


def test_a_filters_overshoot_is_clipped(written):
    with pytest.warns(ImageFileWarning, match="8-bit|clipped"):
        assert read(written(np.float32([[-0.1, 0, 0.2, 1, 1.1]]), "png")).tolist() == [
            [0, 0, 51, 255, 255]
        ]
