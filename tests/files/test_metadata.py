import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from megimg import ImageFileWarning, Metadata, info, read, write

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
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_orientation_is_applied_once(format, orientation, noise, encoded):
    upright = noise(2, 3).repeat(8, axis=0).repeat(8, axis=1)
    stored = STORED[orientation](upright)
    data = encoded(stored, format, exif=camera_tags(orientation), quality=100, lossless=True)

    image, metadata = read(data, mode="L", with_metadata=True)
    assert_allclose(image, upright, atol=2)
    tags = rewritten(image, metadata, format).getexif()
    assert tags.get(Base.Orientation, 1) == 1
    assert tags[Base.Make] == "Pinhole"

    image, metadata = read(data, mode="L", orient=False, with_metadata=True)
    assert_allclose(image, stored, atol=1)
    assert rewritten(image, metadata, format).getexif().get(Base.Orientation, 1) == orientation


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


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["tiff", "heic", "avif", "bmp"])
@pytest.mark.filterwarnings("ignore:.*no place for its EXIF")
def test_a_written_orientation_shows_upright(format, orientation, noise, written):
    upright = noise(2, 3).repeat(16, axis=0).repeat(16, axis=1)
    metadata = Metadata(exif=camera_tags(orientation).tobytes())
    data = written(STORED[orientation](upright), format, metadata=metadata, quality=100)
    image, metadata = read(data, mode="L", with_metadata=True)
    assert_allclose(image, upright, atol=3)
    assert (info(data).height, info(data).width) == upright.shape
    assert_allclose(read(written(image, "png", metadata=metadata)), upright, atol=3)


@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif", "heic"])
def test_all_metadata_survives_and_can_be_stripped(format, bgr_profile, noise, written):
    tags = camera_tags()
    tags[IFD.GPSInfo] = {GPS.GPSLatitude: (48.0, 51.0, 30.0)}
    xmp = b'<x exif:PixelXDimension="4000"><xmp:Thumbnails>old</xmp:Thumbnails><a>\xc3\xa9</a></x>'
    given = Metadata(bgr_profile, tags.tobytes(), (150, 300), xmp)
    data = written(noise(16, 24, 3), format, metadata=given, keep_location=True)

    kept = info(data).metadata
    assert kept == read(data, with_metadata=True)[1]
    assert (kept.icc_profile, kept.dpi, kept.has_location) == (bgr_profile, (150, 300), True)
    assert kept.xmp == b'<x exif:PixelXDimension="24"><a>\xc3\xa9</a></x>'
    tags = Image.Exif()
    tags.load(kept.exif)
    assert (tags[Base.Make], tags.get_ifd(IFD.Exif)[Base.ExifImageWidth]) == ("Pinhole", 24)
    assert kept.stripped() == Metadata(bgr_profile)


def test_a_location_in_xmp_counts_but_an_empty_gps_directory_does_not():
    assert Metadata(xmp=b"<exif:GPSLatitude>48,51.5N</exif:GPSLatitude>").has_location
    assert not Metadata(exif=camera_tags().tobytes()).has_location


@pytest.mark.parametrize(("format", "dtype"), [("gif", "u1"), ("bmp", "u1"), ("ppm", "u2")])
def test_a_format_without_profiles_gets_srgb(format, dtype, bgr_profile, written):
    pixels = np.full((4, 4, 3), (200, 100, 50), dtype) * (np.iinfo(dtype).max // 255)
    with pytest.warns(ImageFileWarning, match="made sRGB"):
        data = written(pixels, format, metadata=Metadata(bgr_profile))
    assert read(data).dtype == dtype
    assert_allclose(read(data, mode="RGB")[0, 0], [50, 100, 200], atol=1)


def test_a_grey_profile_at_16_bits(linear_grey_profile, written):
    data = written(np.array([[32768, 100]], "u2"), "png", metadata=Metadata(linear_grey_profile))
    assert read(data, mode="L").tolist() == [[188, 5]]


def test_damaged_segments_and_chunks_do_not_block_the_pixels(noise, encoded):
    jpeg = encoded(noise(6, 9), "JPEG", exif=camera_tags(6))
    assert_array_equal(read(jpeg[:2] + b"\xff\xe0\x00\x06JFIF" + jpeg[2:]), read(jpeg))
    png = encoded(noise(6, 9), "PNG")
    assert_array_equal(read(png[:33] + b"\0\0\0\x02pHYs??bad!" + png[33:]), noise(6, 9))
    avif = encoded(noise(6, 9), "AVIF", exif=camera_tags(6))
    assert_array_equal(read(avif.replace(b"MM\0*", b"????")), read(avif))
