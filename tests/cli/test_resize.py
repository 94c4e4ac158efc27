from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from PIL.ExifTags import Base

from megimg import read, resize


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ("--width 30", (20, 30)),
        ("--height 10", (10, 15)),
        ("--width 7 --height 9", (9, 7)),
        ("--size 7x9", (9, 7)),
        ("--scale 1.5", (60, 90)),
        ("--scale 25%", (10, 15)),
        ("--fit 30X30", (20, 30)),
        ("--fit 120x120", (40, 60)),
        ("--fit 120x120 --enlarge", (80, 120)),
    ],
)
def test_sizes_with_antialiased_lanczos3(options, shape, photo, megimg_command):
    result = megimg_command(f"resize in.png -o out.png {options}")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == f"in.png -> out.png ({shape[1]}x{shape[0]})\n"
    expected = resize(photo, shape, interpolation="lanczos3", antialias=True)
    assert_array_equal(read("out.png"), expected)


def test_values(photo, megimg_command):
    megimg_command("resize in.png -o out.png --width 21 --interpolation Cubic --no-antialias")
    assert_array_equal(read("out.png"), resize(photo, width=21, interpolation="cubic"))


def test_cover_keeps_the_middle(photo, megimg_command):
    megimg_command("resize in.png -o out.png --cover 20x40")
    assert_array_equal(read("out.png"), photo[:, 20:40])


@pytest.mark.parametrize(
    ("mode", "value", "options", "padding", "inside"),
    [
        ("RGB", (1, 2, 3), "", [255, 255, 255], [1, 2, 3]),
        ("RGB", (1, 2, 3), " --background #102030", [16, 32, 48], [1, 2, 3]),
        ("RGBA", (1, 2, 3, 255), "", [255, 255, 255, 0], [1, 2, 3, 255]),
        ("RGBA", (1, 2, 3, 255), " --background black", [0, 0, 0, 255], [1, 2, 3, 255]),
        ("L", 9, "", 255, 9),
        ("L", 9, " --background red", [255, 0, 0], [9, 9, 9]),
        ("I;16", 999, "", 65535, 999),
    ],
)
def test_padding_suits_the_picture(mode, value, options, padding, inside, megimg_command):
    Image.new(mode, (8, 4), value).save("in.png")
    megimg_command(f"resize in.png -o out.png --pad 4x4{options}")
    assert read("out.png")[:, 0].tolist() == [padding, inside, inside, padding]


def test_a_photograph_comes_out_upright_with_its_profile(megimg_command):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    bgr = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    tags = Image.Exif()
    tags[Base.Orientation] = 6
    stored = Image.new("RGB", (64, 32), "black")
    stored.paste("white", (0, 0, 32, 32))
    stored.save("in.jpg", exif=tags, icc_profile=bgr)

    megimg_command("resize in.jpg -o out.png --pad 32x32 --background red")
    with Image.open("out.png") as result:
        assert result.info["icc_profile"] == bgr
        assert Base.Orientation not in result.getexif()
    shown = read("out.png", mode="RGB")
    assert_allclose([shown[2, 16], shown[30, 16]], [[255] * 3, [0] * 3], atol=2)
    assert_allclose(shown[16, 2], [255, 0, 0], atol=2)


def test_hidden_colours_do_not_bleed_into_visible_ones(megimg_command):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[11:29, 11:29] = (200, 100, 50, 255)
    Image.fromarray(pixels).save("in.png")
    megimg_command("resize in.png -o out.png --width 13")
    result = read("out.png")
    alpha = result[..., 3]
    assert_allclose(
        alpha, resize(pixels, width=13, interpolation="lanczos3", antialias=True)[..., 3], atol=1
    )
    assert np.unique(result[alpha > 0][:, :3], axis=0).tolist() == [[200, 100, 50]]


def test_quality(photo, megimg_command):
    megimg_command("resize in.png -o low.jpg --scale 1 --quality 10")
    megimg_command("resize in.png -o usual.jpg --scale 1")
    assert Path("low.jpg").stat().st_size < Path("usual.jpg").stat().st_size / 2


def test_a_loss_is_noted_unless_quiet(megimg_command):
    Image.new("RGBA", (8, 8)).save("in.png")
    result = megimg_command("resize in.png -o out.jpg --scale 1")
    assert result.exit_code == 0
    assert "note: in.png: JPEG has no transparency" in result.stderr
    assert_allclose(read("out.jpg"), 255, atol=1)
    assert megimg_command("resize in.png -o quiet.jpg --scale 1 --quiet").output == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o out.png", "give one size"),
        ("-o out.png --width 5 --fit 5x5", "give one size"),
        ("-o out.png --width 0", "--width"),
        ("-o out.png --size 5", "WIDTHxHEIGHT"),
        ("-o out.png --fit 0x5", "WIDTHxHEIGHT"),
        ("-o out.png --scale nan", "positive number"),
        ("-o out.png --width 5 --interpolation best", "lanczos3"),
        ("-o out.png --width 5 --quality 101", "--quality"),
        ("-o out.png --width 5 --background blurple", "background must be"),
        ("-o out.png --pad 5x5 --background blurple", "background must be"),
        ("-o out/ --width 5 --format psd", "jpeg, png, webp"),
        ("-o out.png --width 5 --format webp", "named as another"),
        ("-o out.xyz --width 5", "cannot tell a format"),
        ("-o {stme}.png --width 5", "the fields are"),
        ("--width 5", "--output"),
    ],
)
def test_bad_usage(options, message, photo, megimg_command):
    result = megimg_command(f"resize in.png {options}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["in.png"]
