from pathlib import Path

import numpy as np
import pytest
from PIL import ImageCms
from support import noise

import megimg
from megimg import cvt_color


@pytest.fixture
def convert(megimg_command):
    """Converts an image by way of files; gives the result, its metadata and the messages."""

    def run(image, code, metadata=None):
        megimg.write("in.png", image, metadata=metadata)
        result = megimg_command(f"cvt-color in.png -o out.png --overwrite --code {code}")
        assert result.exit_code == 0, result.stderr
        return *megimg.read("out.png", with_metadata=True), result.stderr

    return run


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("rgb2gray", None),
        ("RGB2RGBA", None),
        ("BGR2RGB", None),
        ("HSV2RGB", None),
        ("BGR2GRAY", "picture files hold red first"),
        ("RGB2BGR", "holds BGR values"),
        ("RGB2Lab", "holds Lab values"),
        ("RGB2YUV_NV12", "holds NV12 values"),
    ],
)
def test_as_the_library(convert, photo, code, note):
    result, _, messages = convert(photo, code)
    np.testing.assert_array_equal(result, cvt_color(photo, code), strict=True)
    assert note in messages if note else "note" not in messages


def test_alpha_stays_unless_the_code_drops_it(convert, rng):
    image = noise(rng, (6, 8, 4))
    for code in "RGB2GRAY", "RGB2HSV":
        expected = np.dstack([cvt_color(image[..., :3], code), image[..., 3]])
        np.testing.assert_array_equal(convert(image, code)[0], expected)
    np.testing.assert_array_equal(convert(image, "RGB2RGBA")[0], image)
    np.testing.assert_array_equal(convert(image[..., 2:], "GRAY2RGB")[0], image[..., [2, 2, 2, 3]])
    for code in "RGBA2RGB", "RGBA2GRAY", "RGB2YUV_NV12":
        result, _, messages = convert(image, code)
        assert result.shape[2:] != (4,)
        assert "alpha was dropped" in messages


def test_missing_channels_are_supplied(convert, photo):
    np.testing.assert_array_equal(convert(photo, "RGBA2RGB")[0], photo)
    for grey in photo[..., 0], photo[..., 0] * np.uint16(251):
        np.testing.assert_array_equal(convert(grey, "RGB2GRAY")[0], grey, strict=True)
    assert "converted as 8-bit" in convert(grey, "RGB2HSV")[2]


def test_a_profile_is_kept_only_while_it_holds(convert, photo):
    # sRGB with its red and blue primaries exchanged.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    metadata = megimg.Metadata(profile)
    assert convert(photo, "RGB2RGBA", metadata)[1].icc_profile == profile
    grey, kept, _ = convert(photo, "RGB2GRAY", metadata)
    assert kept.icc_profile is None
    np.testing.assert_allclose(grey, cvt_color(photo, "BGR2GRAY").astype(int), atol=1)
    rgb, kept, _ = convert(photo, "HSV2RGB", metadata)
    assert kept.icc_profile is None
    np.testing.assert_array_equal(rgb, cvt_color(photo, "HSV2RGB"))


@pytest.mark.parametrize(("code", "shape"), [("YUV2RGB_NV21", (6, 8)), ("BGRA2RGB", (4, 8, 4))])
def test_raw_frames(megimg_command, rng, code, shape):
    frame = noise(rng, shape)
    frame.tofile("shot.raw")
    for output, written in ("a.png", "a.png"), ("out/", "out/shot.raw.png"):
        result = megimg_command(f"cvt-color shot.raw -o {output} --code {code} --frame-size 8x4")
        assert result.exit_code == 0
        np.testing.assert_array_equal(megimg.read(written), cvt_color(frame, code))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("shot.nv21 --code YUV2RGB_NV21 --frame-size 8x6", 1, "72 bytes long, but the file has 48"),
        ("shot.nv21 --code YUV2RGB_NV21 --frame-size 4x4", 1, "24 bytes long, but the file has 48"),
        ("shot.nv21 --code YUV2RGB_NV21 --frame-size 9000000x9000000", 1, "the file has 48"),
        ("shot.nv21 --code YUV2RGB_NV21 --frame-size 3x4", 2, "even width and height"),
        ("shot.nv21 --code YUV2RGB_NV21", 2, "--frame-size"),
        ("in.png --code YUV2RGB_NV21", 1, "--frame-size"),
        ("in.png --code GRAY2RGB", 1, "needs a grey picture"),
        ("in.png --code RGB2GREY", 2, "the nearest are RGB2GRAY"),
    ],
)
def test_refusals(megimg_command, photo, arguments, status, message):
    Path("shot.nv21").write_bytes(bytes(48))
    result = megimg_command(f"cvt-color {arguments} -o out.png")
    assert result.exit_code == status
    assert message in result.stderr
    assert not Path("out.png").exists()
