import pickle
import sys

import pytest
from PIL import Image, ImageFile

from megimg import ImageFileError, read


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG, PNG, WebP, TIFF"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "damaged"),
    ],
)
def test_the_error_names_the_file_and_the_cause(content, cause, tmp_path):
    path = tmp_path / "photo.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageFileError, match=rf"photo\.jpg: .*{cause}") as caught:
        read(path)
    assert isinstance(caught.value, OSError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("pillow_is_lenient", [False, True])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "PPM", "AVIF"])
def test_a_file_cut_anywhere_is_refused(format, pillow_is_lenient, noise, encoded, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", pillow_is_lenient)
    data = encoded(noise(32, 32, 3), format)
    for length in range(1, len(data) - 20, 13):
        with pytest.raises(ImageFileError):
            read(data[:length])
    with pytest.raises(ImageFileError, match="cut short"):
        read(data[: len(data) * 3 // 4])
    assert ImageFile.LOAD_TRUNCATED_IMAGES is pillow_is_lenient


def test_max_pixels_is_checked_from_the_header(raw_png, noise, encoded):
    with pytest.raises(ImageFileError, match=r"40000x30000.*max_pixels=1073741824"):
        read(raw_png(40000, 8, 0, b"", height=30000))
    data = encoded(noise(4, 5), "PNG")
    assert read(data, max_pixels=20).shape == (4, 5)
    with pytest.raises(ImageFileError, match="max_pixels=19"):
        read(data, max_pixels=19)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "PPM"])
def test_pillows_own_limit_is_neither_applied_nor_changed(format, encoded, monkeypatch):
    data = encoded(Image.new("L", (1000, 1000)), format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 200_000)
    assert read(data).shape[:2] == (1000, 1000)
    assert Image.MAX_IMAGE_PIXELS == 200_000


def test_indices_need_a_palette(noise, encoded):
    with pytest.raises(ImageFileError, match="no palette"):
        read(encoded(noise(2, 2, 3), "PNG"), mode="index")


def test_control_characters_in_a_name_are_escaped(tmp_path):
    with pytest.raises(ImageFileError) as caught:
        read(tmp_path / "é\x1b[2J\n\x9b\u202e.png")
    assert r"é\x1b[2J\n\x9b\u202e.png" in str(caught.value)


def test_heic_names_its_extra(noise, written, monkeypatch):
    data = written(noise(16, 16, 3), "heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageFileError, match=r"megimg\[heic\]"):
        read(data)


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(20_000)], ids=["marker", "zeros"])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_cut_jpeg_is_refused_whatever_follows(mode, ending, noise, encoded):
    data = encoded(Image.fromarray(noise(64, 64, 3)).convert(mode), "JPEG")
    with pytest.raises(ImageFileError, match="cut short"):
        read(data[: len(data) // 2] + ending)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_really_is_grey_is_read(progressive, noise, encoded):
    pixels = noise(64, 64, 3)
    pixels[16:] = 128
    assert (read(encoded(pixels, "JPEG", progressive=progressive))[-8:] == 128).all()


@pytest.mark.parametrize("bits", [8, 16])
def test_a_png_with_too_few_rows_is_refused(bits, raw_png):
    with pytest.raises(ImageFileError):
        read(raw_png(4, bits, 2, bytes(12 * bits // 8), height=9))
