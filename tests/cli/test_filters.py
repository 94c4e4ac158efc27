"""The commands for filters, tone and compositing."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

import megimg
from megimg import Pipeline, read
from megimg._files import icc

COMMANDS = [
    "correlate --kernel 0.25,0.5,0.25",
    "correlate --kernel 1,0,-1 --dtype float32",
    "sharpen --threshold 3",
    "median-blur --ksize 3",
    "erode",
    "dilate --footprint disc:5",
    "opening",
    "closing",
    "adjust --contrast 1.2 --saturation 1.2 --hue 0.1",
    "autocontrast",
    "invert",
    "posterize --bits 2",
    "solarize --level 0.5",
    "convert-dtype --dtype uint16",
    "threshold",
    "threshold --value mean --window 5",
    "composite --overlay RGBA.png --overlay-width 0.5",
    "blend --with L.png --weight 0.3",
    "trim",
]


def save_map(name, values, nodata):
    tifffile.imwrite(name, values, extratags=[(42113, "s", 0, str(nodata))])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_kind_of_file(megimg_command, photo, command):
    picture = Image.fromarray(np.dstack([photo, photo[::-1, :, 0]]))
    for mode in "1", "L", "LA", "P", "RGBA":
        picture.convert(mode).save(f"{mode}.png")
    megimg.write("deep.png", photo * np.uint16(257))
    tifffile.imwrite("float.tif", photo[..., 0] / np.float32(255))
    heights = photo[..., 0].astype(np.int16)
    heights[10:15, 10:20] = -9999
    save_map("map.tif", heights, -9999)
    names = "1.png L.png LA.png P.png RGBA.png deep.png float.tif map.tif"
    result = megimg_command(f"{command} {names} -o out/ --format tiff --jobs 1")
    assert result.exit_code == 0, result.stderr
    values, metadata = read("out/map.tif", with_metadata=True)
    missing = np.ma.getmaskarray(np.ma.masked_invalid(values)) | (values == metadata.nodata)
    missing = np.ma.filled(missing, True)
    assert missing[12, 12:18].all()
    assert not missing[:8].any()


@pytest.mark.parametrize(
    ("text", "kernel"),
    [
        ("1 2 1; 0 0 0; -1 -2 -1", [[1, 2, 1], [0, 0, 0], [-1, -2, -1]]),
        ("[[0, 1], [2, 3]]", [[0, 1], [2, 3]]),
        ("-1,0,1", [[-1, 0, 1]]),
        ("1;2;1", [[1], [2], [1]]),
        ("[[1], [2], [1]]", [[1], [2], [1]]),
        ("1\n2\n1", [[1], [2], [1]]),
        ("1,2,1\n2,4,2\n", [[1, 2, 1], [2, 4, 2]]),
        ("1,2;3,4", None),
        ("0,1,0;1,4,1", [[0, 1, 0], [1, 4, 1]]),
        ("Blur\r\n0,25;0,5\r\n0,125;0,125\r\n", [[0.25, 0.5], [0.125, 0.125]]),
        ("0,5;1.200\n1;2", None),
        ("1 2; 3", None),
        ("1 nan", None),
    ],
)
def test_a_kernel_in_a_file(megimg_command, photo, text, kernel):
    Path("k.txt").write_text(text)
    result = megimg_command("correlate in.png -o out.npy --kernel k.txt --dtype float32")
    assert result.exit_code == (0 if kernel else 2)
    if kernel:
        assert_array_equal(np.load("out.npy"), megimg.correlate(photo, kernel, dtype="float32"))
    else:
        assert "--kernel" in result.stderr


@pytest.mark.parametrize(
    ("value", "footprint"),
    [
        ("5", 5),
        ("[5, 3]", (3, 5)),
        ('"5x3"', (3, 5)),
        ('"disc:3"', [[0, 1, 0], [1, 1, 1], [0, 1, 0]]),
        ('"1 0; 0 1"', np.eye(2)),
        ("[[1, 0], [0, 1]]", np.eye(2)),
        ("[[1, 1]]", (1, 2)),
        ("[[1], [1]]", (2, 1)),
    ],
)
def test_a_footprint_in_a_recipe(tmp_path, value, footprint):
    (path := tmp_path / "r.toml").write_text(
        f'version = 1\n[[step]]\nop = "erode"\nfootprint = {value}'
    )
    assert Pipeline.from_recipe(path) == Pipeline().erode(footprint)


@pytest.mark.parametrize("separator", ["\n", " ", ","])
def test_a_table_in_a_text_file(megimg_command, photo, separator):
    Path("t.csv").write_text(separator.join(map(str, range(255, -1, -1))))
    assert megimg_command("lut in.png -o out.png --table t.csv").exit_code == 0
    assert_array_equal(read("out.png"), 255 - photo)


def test_a_table_of_numpys_default_integers_gives_a_picture(megimg_command, photo):
    np.save("t.npy", 255 - np.arange(256))
    megimg.write("in.png", np.dstack([photo, alpha := photo[..., 0]]))
    assert megimg_command("lut in.png -o out.png --table t.npy").exit_code == 0
    assert_array_equal(read("out.png"), np.dstack([255 - photo, alpha]), strict=True)


def test_threshold_makes_a_colour_file_grey(megimg_command, photo):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(photo).save("in.png", icc_profile=profile)
    megimg_command("threshold in.png -o grey.png")
    megimg_command("threshold in.png -o colour.png --no-grey")
    assert_array_equal(read("grey.png"), megimg.threshold(megimg.cvt_color(photo, "RGB2GRAY")))
    assert_array_equal(read("colour.png"), megimg.threshold(photo))


def test_a_watermark_is_scaled_to_the_files_depth(megimg_command):
    megimg.write("deep.png", np.zeros((6, 8), np.uint16))
    megimg.write("logo.png", np.full((2, 2, 4), (255, 0, 0, 51), np.uint8))
    megimg_command("composite deep.png -o out.png --overlay logo.png --position bottom-right")
    expected = np.zeros((6, 8, 3))
    expected[4:, 6:, 0] = 65535 / 5
    assert_allclose(read("out.png"), expected)


def test_trim_keeps_a_palette(megimg_command):
    labels = np.pad(np.uint8([[1, 2], [0, 1]]), 3)
    picture = Image.fromarray(labels)
    picture.putpalette([255, 255, 255, 255, 0, 0, 0, 0, 255])
    picture.save("labels.png")
    for name, option in ("a", ""), ("b", " --colour white"):
        assert megimg_command(f"trim labels.png -o {name}.png{option}").exit_code == 0
        assert_array_equal(read(f"{name}.png", mode="index"), [[1, 2], [0, 1]])


def test_trim_gives_an_animation_one_box(megimg_command):
    frames = np.zeros((2, 20, 30, 3), np.uint8)
    frames[0, 3, 4] = frames[1, 9, 20] = 255
    first, second = map(Image.fromarray, frames)
    first.save("in.gif", append_images=[second], duration=50)
    assert megimg_command("trim in.gif -o out.gif").exit_code == 0
    with Image.open("out.gif") as result:
        assert (result.size, result.n_frames) == ((17, 7), 2)


def test_a_dry_run_of_trim_says_that_the_size_is_not_known(megimg_command):
    megimg.write("in.png", np.pad(np.full((2, 3), 9, np.uint8), 4))
    result = megimg_command("trim in.png -o out.png --dry-run")
    assert (result.exit_code, Path("out.png").exists()) == (0, False)
    assert "this size is without trim" in result.stderr


def test_an_overlay_is_converted_to_the_files_profile(megimg_command):
    wide = icc.built(
        "Display P3", icc.D65, (0.68, 0.32, 0.265, 0.69, 0.15, 0.06), icc.srgb_to_light
    )
    Image.new("RGB", (4, 4)).save("in.png", icc_profile=wide)
    megimg.write("logo.png", logo := np.full((4, 4, 3), (200, 90, 60), np.uint8))
    for command in "composite --overlay logo.png", "blend --with logo.png --weight 1":
        assert megimg_command(f"{command} in.png -o out.png --overwrite").exit_code == 0
        assert_allclose(read("out.png").astype(int), logo, atol=2)
        assert np.abs(np.array(Image.open("out.png"), int) - logo).max() > 5
