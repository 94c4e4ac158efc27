"""JPEG XL."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from tagged import exif, xmp

from megimg import ImageFileError, ImageFileWarning, Metadata, read


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (2, 4), (30, 2), (1, 300)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_no_shape_is_taken_for_another(shape, channels, noise, written):
    pixels = noise(*shape, channels)
    assert_array_equal(
        np.atleast_3d(read(written(pixels, "jxl", quality=100))), pixels, strict=True
    )


@pytest.mark.parametrize("channels", [1, 3])
def test_a_lossy_file_is_near(channels, ramp, written):
    made, metadata = read(written(ramp[..., :channels], "jxl"), with_metadata=True)
    assert metadata.icc_profile is None
    assert abs(np.atleast_3d(made) - ramp[..., :channels].astype(int)).mean() < 2


def test_16_bits_are_read_and_their_loss_in_writing_is_told(rng, written):
    pixels = rng.integers(0, 2**16, (20, 30, 3), np.uint16)
    assert_array_equal(read(imagecodecs.jpegxl_encode(pixels), mode="stored"), pixels, strict=True)
    with pytest.warns(ImageFileWarning, match="written as 8-bit"):
        assert abs(read(written(pixels, "jxl", quality=100)) - pixels / 257).max() <= 0.5


def test_a_lossless_file_stays_lossless(noise, written, converted):
    pixels = noise(20, 30, 3)
    assert_array_equal(read(converted(written(pixels, "jxl", lossless=True), "jxl")[0]), pixels)


def test_a_recompressed_jpeg_keeps_its_orientation_and_profile(ramp, encoded, bgr_profile):
    jpeg = encoded(ramp, "JPEG", quality=95, exif=exif({274: 6}), icc_profile=bgr_profile)
    data = bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))
    assert read(data).shape == (54, 42, 3)
    assert abs(read(data) - read(jpeg).astype(int)).mean() < 1.5


def test_a_profile_is_applied_as_it_cannot_be_written(ramp, written, bgr_profile):
    with pytest.warns(ImageFileWarning, match="made sRGB"):
        data = written(ramp, "jxl", quality=100, metadata=Metadata(icc_profile=bgr_profile))
    assert abs(read(data) - ramp[..., ::-1].astype(int)).max() <= 1


def test_an_animation_is_read(noise):
    frames = noise(3, 10, 12, 3)
    made, metadata = read(imagecodecs.jpegxl_encode(frames), frame=None, with_metadata=True)
    assert_array_equal(made, frames)
    assert len(metadata.delays) == 3


def test_credit_is_kept_and_the_position_is_not(ramp, encoded, converted):
    tags = exif({315: "A. Maker", 0x8825: {1: "N", 2: (48.0, 51.0, 7.0)}})
    packet = xmp('e:GPSLatitude="48,51.1N"', "<dc:rights>Example Studio</dc:rights>")
    kept = converted(encoded(ramp, "JPEG", exif=tags, xmp=packet), "jxl", keep_location=True)[0]
    assert read(kept, with_metadata=True)[1].has_location
    copy = converted(kept, "jxl")[0]
    metadata, found = read(copy, with_metadata=True)[1], Image.Exif()
    found.load(metadata.exif)
    assert (found[315], found.get_ifd(0x8825)) == ("A. Maker", {})
    assert b"Example Studio" in metadata.xmp
    assert b"48,51" not in copy


@pytest.mark.parametrize("tags", [None, Metadata(exif=exif({315: "A. Maker"}))])
def test_a_cut_file_gives_no_pixels_or_all(tags, ramp, written):
    data = written(ramp, "jxl", metadata=tags)
    end = data.rindex(b"Exif") - 4 if tags else len(data)
    for length in range(1, end):
        with pytest.raises(ImageFileError):
            read(data[:length])


@pytest.mark.filterwarnings("ignore::megimg.ImageFileWarning")
def test_damage_is_an_error_of_the_file(ramp, rng, written):
    data, failures = written(ramp, "jxl", metadata=Metadata(exif=exif({315: "A. Maker"}))), 0
    for _ in range(300):
        damaged = bytearray(data)
        damaged[rng.integers(len(data))] ^= 1 << rng.integers(8)
        try:
            assert read(bytes(damaged), max_pixels=10**5).size
        except ImageFileError:
            failures += 1
    assert failures > 100


def test_a_large_size_is_refused_before_it_is_decoded(written, monkeypatch):
    data = written(np.zeros((300, 400), np.uint8), "jxl")
    monkeypatch.setattr(imagecodecs, "jpegxl_decode", None)
    with pytest.raises(ImageFileError, match="max_pixels"):
        read(data, max_pixels=1000)
    # The size header of 2^30 by 2^30 pixels, and defaults for all else.
    bits = 0b110 | (2**30 - 1) << 3 | 1 << 33 | 0b11 << 36
    with pytest.raises(ImageFileError):
        read(b"\xff\n" + bits.to_bytes(64, "little"))
