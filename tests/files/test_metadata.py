import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from megimg import Metadata, read, write
from megimg._files import ImageFileWarning

# How a camera stores an upright picture under each orientation tag.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def camera_tags(orientation=1):
    tags = Image.Exif()
    tags[Base.Make] = "Pinhole"
    tags[Base.Orientation] = orientation
    tags[IFD.Exif] = {Base.ExifImageWidth: 4000, Base.ExifImageHeight: 3000, Base.MakerNote: b"x"}
    tags[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N"}
    return tags


def rewritten(image, metadata, format, **options):
    stream = io.BytesIO()
    write(stream, image, format=format, metadata=metadata, **options)
    return Image.open(stream)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_orientation_is_applied_once(format, orientation, noise, encoded):
    upright = noise(2, 3).repeat(8, axis=0).repeat(8, axis=1)
    stored = STORED[orientation](upright)
    data = encoded(stored, format, exif=camera_tags(orientation), quality=100, lossless=True)

    image, metadata = read(data, mode="L", with_metadata=True)
    assert_allclose(image, upright, atol=1)
    tags = rewritten(image, metadata, format).getexif()
    assert tags.get(Base.Orientation, 1) == 1
    assert tags[Base.Make] == "Pinhole"

    image, metadata = read(data, mode="L", orient=False, with_metadata=True)
    assert_allclose(image, stored, atol=1)
    assert rewritten(image, metadata, format).getexif()[Base.Orientation] == orientation


def test_exif_is_kept_with_its_size_corrected(noise):
    tags = rewritten(noise(6, 9, 3), Metadata(exif=camera_tags().tobytes()), "jpeg").getexif()
    assert tags.get_ifd(IFD.Exif) == {Base.ExifImageWidth: 9, Base.ExifImageHeight: 6}
    assert tags.get_ifd(IFD.GPSInfo) == {GPS.GPSLatitudeRef: "N"}


def test_dpi_turns_with_the_picture(noise, encoded):
    data = encoded(noise(6, 9), "JPEG", dpi=(100, 200), exif=camera_tags(6))
    assert read(data, orient=False, with_metadata=True)[1].dpi == (200, 100)
    assert rewritten(*read(data, with_metadata=True), "jpeg").info["dpi"] == (200, 100)


def test_damaged_exif_does_not_block_the_pixels(noise, encoded):
    pixels = noise(6, 9, 3)
    image, metadata = read(encoded(pixels, "PNG", exif=b"not tags at all"), with_metadata=True)
    with pytest.warns(ImageFileWarning, match="EXIF data is damaged"):
        assert_array_equal(rewritten(image, metadata, "png"), pixels)


def test_exif_too_long_for_jpeg_keeps_its_orientation(noise):
    tags = camera_tags(6)
    tags[Base.ImageDescription] = "x" * 70_000
    with pytest.warns(ImageFileWarning, match="too long"):
        result = rewritten(noise(6, 9), Metadata(exif=tags.tobytes()), "jpeg")
    assert dict(result.getexif()) == {Base.Orientation: 6}


@pytest.mark.parametrize("format", ["jpeg", "png", "webp"])
def test_a_profile_stays_with_the_values_that_it_describes(format, bgr_profile, encoded):
    data = encoded(Image.new("RGB", (8, 8), (200, 100, 50)), "PNG", icc_profile=bgr_profile)
    image, metadata = read(data, with_metadata=True)
    assert image[0, 0].tolist() == [200, 100, 50]
    assert rewritten(image, metadata, format).info["icc_profile"] == bgr_profile
    assert "icc_profile" not in rewritten(image, None, format).info


def test_a_mode_converts_through_the_profile_and_drops_it(bgr_profile, encoded):
    data = encoded(Image.new("RGBA", (20, 20), (200, 100, 50, 77)), "PNG", icc_profile=bgr_profile)
    image, metadata = read(data, mode="RGBA", with_metadata=True)
    assert_allclose(image[0, 0], [50, 100, 200, 77], atol=1)
    assert metadata.icc_profile is None


def test_a_grey_profile_is_applied_where_grey_becomes_colour(linear_grey_profile, encoded):
    data = encoded(Image.new("LA", (8, 8), (128, 255)), "PNG", icc_profile=linear_grey_profile)
    assert read(data, mode="RGB")[0, 0].tolist() == [188] * 3
    image, metadata = read(data, with_metadata=True)
    assert rewritten(image, metadata, "jpeg").info["icc_profile"] == linear_grey_profile
    webp = rewritten(image, metadata, "webp")
    assert "icc_profile" not in webp.info
    assert_allclose(np.asarray(webp), 188, atol=1)


def test_a_background_looks_the_same_under_any_profile(bgr_profile):
    clear = np.zeros((8, 8, 4), np.uint8)
    with pytest.warns(ImageFileWarning, match="transparency"):
        result = rewritten(clear, Metadata(icc_profile=bgr_profile), "jpeg", background="red")
    assert_allclose(result.getpixel((0, 0)), (0, 0, 255), atol=2)


def test_a_profile_for_other_channels_is_left_out(bgr_profile, noise):
    with pytest.warns(ImageFileWarning, match="not one for grey"):
        result = rewritten(noise(4, 4), Metadata(icc_profile=bgr_profile), "png")
    assert "icc_profile" not in result.info


def test_a_damaged_profile_is_taken_as_srgb(bgr_profile, noise, encoded):
    pixels = noise(4, 4, 3)
    with pytest.warns(ImageFileWarning, match="profile is damaged"):
        image = read(encoded(pixels, "PNG", icc_profile=bgr_profile[:60]), mode="RGB")
    assert_array_equal(image, pixels)


def test_cmyk_goes_through_its_profile(grey_press_profile, encoded):
    cyan = Image.new("CMYK", (8, 8), (255, 0, 0, 0))
    data = encoded(cyan, "JPEG", icc_profile=grey_press_profile)
    image, metadata = read(data, with_metadata=True)
    assert_allclose(image[0, 0], [119] * 3, atol=2)
    assert metadata.icc_profile is None

    with pytest.warns(ImageFileWarning, match="CMYK"):
        assert_allclose(read(encoded(cyan, "JPEG"))[0, 0], [0, 255, 255], atol=1)
