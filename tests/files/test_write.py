import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from megimg import ImageFileError, ImageFileWarning, Metadata, info, read, write


@pytest.fixture
def png(tmp_path):
    return tmp_path / "out.png"


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 1), (5, 7, 2), (5, 7, 3), (5, 7, 4)])
def test_png_is_exact_at_any_strides(shape, noise, png):
    pixels = noise(*shape)[::-1, ::2]
    write(png, pixels)
    assert_array_equal(np.asarray(Image.open(png)), pixels.squeeze())


@pytest.mark.parametrize(
    ("name", "format", "expected"),
    [
        ("a.JPG", None, "JPEG"),
        ("a.jpeg", None, "JPEG"),
        ("a.webp", None, "WEBP"),
        ("a", "JPG", "JPEG"),
    ],
)
def test_the_suffix_or_format_chooses(name, format, expected, tmp_path):
    write(str(tmp_path / name), np.full((16, 16, 3), (200, 100, 50), np.uint8), format=format)
    with Image.open(tmp_path / name) as image:
        assert image.format == expected
        assert_allclose(image.getpixel((8, 8)), (200, 100, 50), atol=2)


@pytest.mark.parametrize(
    ("format", "default"), [("jpeg", 85), ("webp", 86), ("avif", 72), ("jxl", 84)]
)
def test_each_format_has_its_default_quality(format, default, noise):
    def written(quality):
        stream = io.BytesIO()
        write(stream, noise(32, 32, 3), format=format, quality=quality)
        return stream.getvalue()

    assert written(None) == written(default)
    assert len(written(20)) < len(written(85)) < len(written(100))


def test_other_layouts_must_be_named(noise, png):
    pixels = noise(5, 7, 3)
    planes = pixels.transpose(2, 0, 1)
    for layout, image in {"CHW": planes, "NCHW": planes[None], "NHWC": pixels[None]}.items():
        write(png, image, layout=layout)
        assert_array_equal(read(png), pixels)
    with pytest.raises(ValueError, match="layout"):
        write(png, planes)


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_16_bit_grey_is_kept_in_png_and_scaled_elsewhere(dtype, png):
    pixels = np.full((8, 8), 25_701, dtype)
    write(png, pixels)
    assert_array_equal(read(png), pixels)
    for suffix in (".jpg", ".webp"):
        with pytest.warns(ImageFileWarning, match="written as 8-bit"):
            write(png.with_suffix(suffix), pixels)
        assert_allclose(read(png.with_suffix(suffix)), 100, atol=1)


def test_masks_and_unit_floats(png):
    write(png, np.array([[True, False]]))
    assert read(png).tolist() == [[255, 0]]
    with pytest.warns(ImageFileWarning, match="0 as black and 1 as white"):
        write(png, np.array([[0, 0.2, 1]], np.float32))
    assert read(png).tolist() == [[0, 51, 255]]


def test_a_pillow_image_is_written_as_it_looks(png):
    image = Image.new("P", (1, 1), 1)
    image.putpalette([0, 0, 0, 10, 20, 30])
    write(png, image)
    assert read(png).tolist() == [[[10, 20, 30]]]
    with pytest.warns(ImageFileWarning, match="CMYK"):
        write(png, Image.new("CMYK", (1, 1), (255, 0, 0, 0)))
    assert read(png).tolist() == [[[0, 255, 255]]]


def test_jpeg_shows_the_background_through_alpha(tmp_path):
    path = tmp_path / "out.jpg"
    pixels = np.full((8, 8, 4), (0, 0, 0, 51), np.uint8)
    for options, expected in (({}, [204] * 3), ({"background": "#ff0000"}, [204, 0, 0])):
        with pytest.warns(ImageFileWarning, match="no transparency"):
            write(path, pixels, **options)
        assert_allclose(read(path)[0, 0], expected, atol=2)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("a.xyz", {}, ValueError, "format"),
        ("a.png", {"format": "psd"}, ValueError, "format"),
        ("a.jpg", {"quality": 0}, ValueError, "quality"),
        ("a.jpg", {"quality": 101}, ValueError, "quality"),
        ("a.jpg", {"quality": 0.9}, TypeError, "quality"),
        ("a.jpg", {"metadata": {}}, TypeError, "metadata"),
        ("a.jpg", {"image": np.zeros((2, 2), complex)}, TypeError, "complex"),
        ("a.webp", {"image": np.zeros((1, 16384), np.uint8)}, ImageFileError, "16383"),
        ("no/a.png", {}, ImageFileError, r"a\.png: No such file"),
    ],
)
def test_refusals_leave_nothing_behind(name, arguments, error, message, tmp_path):
    with pytest.raises(error, match=message):
        write(tmp_path / name, **{"image": np.zeros((2, 2), np.uint8), **arguments})
    assert list(tmp_path.iterdir()) == []


def test_metadata_of_ones_own_is_checked(tmp_path):
    path, image = tmp_path / "out.jpg", np.zeros((4, 4), np.uint8)
    write(path, image, metadata=Metadata(dpi=300))
    assert info(path).metadata.dpi == (300, 300)
    for name, value in ("dpi", (0, 72)), ("dpi", "300"), ("xmp", "text"), ("exif", {}):
        with pytest.raises((TypeError, ValueError), match=f"metadata.{name} must be"):
            write(path, image, metadata=Metadata(**{name: value}))
