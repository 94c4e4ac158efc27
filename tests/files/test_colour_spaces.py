"""Each way in which a file states its colour space is applied or carried on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.ExifTags import IFD, Base
from tagged import exif, with_chunk

from megimg import Metadata, Pipeline, info, read

COLOUR = 180, 90, 70
FLAT = np.full((16, 16, 3), COLOUR, np.uint8)
D65 = 0.3127, 0.329
SRGB = (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)
ADOBE_RGB = (0.64, 0.33), (0.21, 0.71), (0.15, 0.06)
P3 = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)


def to_xyz(primaries):
    *columns, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*primaries, D65))
    matrix = np.transpose(columns)
    return matrix * np.linalg.solve(matrix, white)


def in_srgb(light, primaries):
    return 255 * (
        1.055 * np.linalg.solve(to_xyz(SRGB), to_xyz(primaries) @ light) ** (1 / 2.4) - 0.055
    )


@pytest.mark.parametrize(
    "tags",
    [
        {IFD.Exif: {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}},
        {IFD.Exif: {Base.ColorSpace: 2}},
        {
            Base.WhitePoint: D65,
            Base.PrimaryChromaticities: tuple(np.ravel(ADOBE_RGB).tolist()),
            IFD.Exif: {Base.ColorSpace: 0xFFFF, Base.Gamma: 2.2},
        },
    ],
)
def test_adobe_rgb_that_only_exif_names(tags, encoded, converted):
    data, wanted = (
        encoded(FLAT, "PNG", exif=exif(tags)),
        in_srgb((FLAT[0, 0] / 255) ** 2.2, ADOBE_RGB),
    )
    for copy in data, *(converted(data, format)[0] for format in ("tiff", "bmp")):
        assert_allclose(read(copy)[0, 0], wanted, atol=1.5)
    assert_allclose(read(converted(data, "png", strip=True)[0])[0, 0], wanted, atol=1.5)


def test_values_that_became_srgb_are_not_converted_again(encoded, written):
    tags = exif({IFD.Exif: {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}})
    image, metadata = read(encoded(FLAT, "PNG", exif=tags), mode="RGB", with_metadata=True)
    assert_array_equal(read(written(image, "png", metadata=metadata)), image)


def test_an_uncalibrated_space_alone_is_taken_for_srgb(encoded):
    data = encoded(FLAT, "PNG", exif=exif({IFD.Exif: {Base.ColorSpace: 0xFFFF}}))
    assert info(data).metadata.icc_profile is None


def test_code_points_in_a_png_count_as_a_profile(encoded, converted):
    data = with_chunk(encoded(FLAT, "PNG"), b"cICP", bytes([12, 13, 0, 1]))
    wanted = in_srgb(((FLAT[0, 0] / 255 + 0.055) / 1.055) ** 2.4, P3)
    for copy in data, *(converted(data, format)[0] for format in ("png", "tiff")):
        assert_allclose(read(copy)[0, 0], wanted, atol=1.5)
        assert_array_equal(read(copy, mode="stored"), FLAT)


@pytest.mark.parametrize(
    ("kind", "body"), [(b"gAMA", (100_000).to_bytes(4)), (b"cHRM", b"\0\0@@" * 8)]
)
def test_gamma_and_primaries_are_copied_but_not_applied(kind, body, encoded, converted):
    data = with_chunk(encoded(FLAT, "PNG"), kind, body)
    copy = converted(data, "png", Pipeline().resize(scale=0.5), strip=True)[0]
    assert kind + body in copy
    assert read(copy, mode="RGB")[0, 0].tolist() == list(COLOUR)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_read_gives_srgb_unless_the_profile_comes_too(dtype, bgr_profile, written):
    pixels = FLAT.astype(dtype) * (np.iinfo(dtype).max // 255)
    data = written(pixels, "png", metadata=Metadata(bgr_profile))
    assert read(data).dtype == dtype
    assert_allclose(read(data), pixels[..., ::-1], rtol=0.01)
    assert_array_equal(Pipeline().load([data], "NHWC", mode=None)[0], read(data))
    assert_array_equal(read(data, mode="stored"), pixels)
    assert_array_equal(read(data, with_metadata=True)[0], pixels)


def test_grey_float_and_multiband_data_is_never_converted(
    bgr_profile, linear_grey_profile, written
):
    for pixels, metadata in [
        (FLAT[..., 0], Metadata(linear_grey_profile)),
        (FLAT / np.float32(255), Metadata(bgr_profile)),
        (np.dstack([FLAT, FLAT[..., 0]]), Metadata(bgr_profile, multiband=True)),
    ]:
        assert_array_equal(read(written(pixels, "tiff", metadata=metadata)), pixels)


def test_info_names_the_colour_model(encoded):
    for mode, model in ("L", "grey"), ("RGBA", "RGB"), ("P", "palette"), ("CMYK", "CMYK"):
        assert info(encoded(Image.new(mode, (4, 4)), "TIFF")).color_model == model
