"""The kernels and the short route behind everyday files give what the long way gives."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms
from support import everywhere, noise

import megimg
from megimg._files import icc, profiles
from megimg._files.decode import Decoder

PRIMARIES = {
    "Display P3": ((0.68, 0.32, 0.265, 0.69, 0.15, 0.06), icc.srgb_to_light),
    "Adobe RGB": ((0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 2.2),
    "ProPhoto": ((0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), 1.8),
    "linear": (icc.BT_709, 1.0),
}
PROFILES = {name: icc.built(name, icc.D65, *space) for name, space in PRIMARIES.items()}


def exact_srgb(pixels, profile):
    parts, full = icc.as_matrix_profile(profile), np.iinfo(pixels.dtype).max
    light = np.dstack([curve(pixels[..., i] / full) for i, curve in enumerate(parts.curves)])
    return icc.light_to_srgb(light @ parts.to_srgb.T) * full


@pytest.mark.parametrize("name", PROFILES)
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [3, 4])
def test_a_matrix_profile_is_under_a_level_from_exact(rng, name, dtype, channels):
    for width in 1, 5, 16, 255, 257, 700:
        pixels = noise(rng, (40, width, channels), dtype)
        pixels[:10] >>= 4  # where the curves are steepest
        result = everywhere(lambda: profiles.to_srgb(pixels[::-1], PROFILES[name]))[::-1]  # noqa: B023
        error = np.abs(result[..., :3] - exact_srgb(pixels, PROFILES[name])).max()
        assert error < (0.6 if dtype == "uint8" else 1)
        assert_array_equal(result[..., 3:], pixels[..., 3:])


def by_little_cms(pixels, profile):
    image, flags = Image.fromarray(pixels), ImageCms.Flags.NOOPTIMIZE
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, flags=flags))


@pytest.mark.parametrize("name", PROFILES)
def test_it_is_within_a_level_of_little_cms(rng, name):
    pixels = noise(rng, (200, 200, 3))
    ours = profiles.to_srgb(pixels, PROFILES[name]).astype(int)
    assert np.abs(ours - by_little_cms(pixels, PROFILES[name])).max() <= 1


def test_so_are_the_profiles_of_real_files(rng, shared_images):
    pixels, paths = noise(rng, (200, 200, 3)), sorted((shared_images / "icc").iterdir())
    found = [megimg.info(path).metadata.icc_profile for path in paths]
    matrices = [profile for profile in found if profile and icc.as_matrix_profile(profile)]
    assert matrices
    for profile in matrices:
        ours = profiles.to_srgb(pixels, profile).astype(int)
        assert np.abs(ours - by_little_cms(pixels, profile)).max() <= 1


def filtered(rows, step, kinds):
    """PNG's filters, as the standard gives them."""
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    a, b, c = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    nearest = np.abs(a + b - c - np.array([a, b, c])).argmin(axis=0)
    predictions = [0 * a, a, b, (a + b) // 2, np.choose(nearest, [a, b, c])]
    differences = (rows - np.array(predictions)).astype(np.uint8)
    if kinds is None:
        kinds = np.abs(differences.view(np.int8).astype(int)).sum(axis=2).argmin(axis=0)
    return np.column_stack([kinds, differences[kinds, range(len(rows))]]).astype(np.uint8).tobytes()


def png_of(shape, dtype, rows):
    def chunk(kind, body):
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    form = shape[1], shape[0], 8 * np.dtype(dtype).itemsize, (0, 4, 2, 6)[shape[2] - 1]
    chunks = chunk(b"IHDR", struct.pack(">2I2B3x", *form)), chunk(b"IDAT", zlib.compress(rows))
    return b"".join([b"\x89PNG\r\n\x1a\n", *chunks, chunk(b"IEND", b"")])


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_pngs_row_filters(rng, written, dtype, channels):
    for height, width in (1, 1), (1, 40), (40, 1), (37, 21), (70, 131):
        steps = rng.integers(-2, 3, (height, width, channels)) * rng.choice([1, 60], (height, 1, 1))
        pixels = steps.cumsum(axis=0).cumsum(axis=1).astype(dtype)
        rows = pixels.astype(pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
        step = channels * pixels.itemsize
        for first in range(5):
            data = png_of(
                pixels.shape, dtype, filtered(rows, step, (first + np.arange(height)) % 5)
            )
            assert_array_equal(np.atleast_3d(everywhere(lambda: megimg.read(data))), pixels)  # noqa: B023
        data = everywhere(lambda: np.frombuffer(written(pixels, "png"), np.uint8)).tobytes()  # noqa: B023
        assert zlib.decompress(data[41:-16]) == filtered(rows, step, None)
        assert_array_equal(np.atleast_3d(imagecodecs.png_decode(data)), pixels)


def test_a_png_with_a_bad_filter_or_too_few_rows_is_refused():
    for rows, message in (b"\0a\7b", "unknown filter 7"), (b"\0a\0", "cut short"):
        with pytest.raises(megimg.ImageFileError, match=message):
            megimg.read(png_of((2, 1, 1), "uint8", rows))
    assert megimg.read(png_of((1, 1, 1), "uint8", b"\0a\0b")).tolist() == [[97]]


def test_a_png_that_claims_far_more_than_its_data_could_hold_takes_no_memory():
    with pytest.raises(megimg.ImageFileError, match="cut short"):
        megimg.read(png_of((30_000, 30_000, 1), "uint8", b"\0a"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("tags", ["none", "turned", "profile", "adobe", "damaged profile"])
def test_the_short_route_changes_nothing(
    rng, encoded, monkeypatch, recwarn, format, channels, tags
):
    exif, options = Image.Exif(), {}
    exif[274] = 7 if tags == "turned" else 1
    if tags == "adobe":
        exif[0x8769] = {0xA001: 2}
    if "profile" in tags:
        options["icc_profile"] = PROFILES["Display P3"][: None if tags == "profile" else 150]
    pixels = noise(rng, (9, 14, min(channels, 3) if format == "JPEG" else channels)).squeeze()
    data = encoded(pixels, format, **options, **({} if tags == "none" else {"exif": exif}))
    cases = [(mode, orient) for mode in (None, "stored", "L", "RGB", "RGBA") for orient in (0, 1)]
    quick = [megimg.read(data, mode=mode, orient=orient) for mode, orient in cases]
    monkeypatch.setattr(Decoder, "decode_plainly", lambda *_: None)
    for result, (mode, orient) in zip(quick, cases, strict=True):
        assert_array_equal(result, megimg.read(data, mode=mode, orient=orient), strict=True)
        assert result.flags.c_contiguous
        assert result.flags.writeable


def test_a_file_object_is_read_from_where_it_stands_to_its_end(tmp_path, encoded, ramp):
    (path := tmp_path / "both").write_bytes(b"before" + encoded(ramp, "PNG"))
    with path.open("rb") as file:
        file.read(6)
        assert_array_equal(megimg.read(file), ramp)
        assert (file.read(), file.tell()) == (b"", path.stat().st_size)
