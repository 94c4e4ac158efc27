"""`convert` and `info`, and what every command does with frames, depth and metadata."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from megimg.cli.main import main
from numpy.testing import assert_array_equal
from PIL import Image

from megimg import Metadata, info, read, write


def test_an_animation_stays_one_if_it_can(megimg_command, photo):
    frames, timing = np.stack([photo, ~photo]) & 0xC0, Metadata(delays=(30, 500), loop=2)
    write("in.gif", frames, layout="NHWC", metadata=timing)
    assert "note" not in megimg_command("flip in.gif -o out.png --vertical").stderr
    stack, metadata = read("out.png", frame=None, with_metadata=True)
    assert_array_equal(stack, frames[:, ::-1])
    assert metadata == timing
    assert (
        "first of its 2 frames"
        in megimg_command("convert in.gif -o a.jpg --max-pixels 2400").stderr
    )
    refusal = megimg_command("convert in.gif -o a.png --max-pixels 2400").stderr
    assert "more pixels than --max-pixels 2400" in refusal
    megimg_command("convert in.gif -o all.npy --layout NHWC")
    assert_array_equal(np.load("all.npy"), frames)


def test_pages_of_different_sizes(megimg_command, photo):
    tifffile.imwrite("in.tif", photo)
    tifffile.imwrite("in.tif", photo[:9], append=True)
    megimg_command("flip in.tif -o out.tif --horizontal")
    assert_array_equal(read("out.tif", frame=1), photo[:9, ::-1])
    assert "differ in size" in megimg_command("convert in.tif -o out.webp").stderr


def test_bands_keep_their_values(megimg_command, rng):
    bands = rng.integers(-999, 999, (4, 5, 6), np.int16)
    write("in.tif", bands, layout="HWC")
    megimg_command("pad in.tif -o out.tif --padding 1")
    assert_array_equal(read("out.tif"), np.pad(bands, [(1, 1), (1, 1), (0, 0)]), strict=True)


def test_range_chooses_the_stretch(megimg_command):
    write("in.tif", np.array([[-100, 0, 400]], np.int16))
    assert "-100 as black and 400 as white" in megimg_command("convert in.tif -o a.png").stderr
    megimg_command("convert in.tif -o b.png --range -100,155")
    assert (read("a.png").tolist(), read("b.png").tolist()) == ([[0, 51, 255]], [[0, 100, 255]])
    assert megimg_command("convert in.tif -o c.png --range 5,1").exit_code == 2


def test_a_location_is_reported_until_it_is_stripped(megimg_command, photo):
    metadata = Metadata(xmp=b'<x exif:GPSLatitude="1,2N"/>', dpi=(96, 96))
    write("in.jpg", photo, metadata=metadata, keep_location=True)
    assert megimg_command("info in.jpg").stdout == (
        "in.jpg: jpeg, 60x40, RGB, uint8 (8-bit), 96 dpi, XMP, GPS location\n"
    )
    kept = megimg_command("convert in.jpg -o a.webp --keep-location")
    assert "GPS location" in kept.stderr.splitlines()[-1]
    assert "GPS" not in megimg_command("convert in.jpg -o b.webp --strip").stderr
    assert info("b.webp").metadata == Metadata()


def test_info_goes_on_after_a_bad_file(megimg_command, photo):
    Path("in.png").rename("a\x1b.png")
    result = megimg_command("info gone.png a\x1b.png --json")
    assert (result.exit_code, result.stderr.count("gone.png")) == (1, 1)
    facts = json.loads(result.stdout)
    assert (facts["file"], facts["width"], facts["location"]) == ("a\x1b.png", 60, False)
    assert megimg_command("info a\x1b.png").stdout.startswith(r"a\x1b.png: png")


def test_standard_input_and_output(megimg_command, photo):
    def piped(line, data):
        return CliRunner().invoke(main, line.split(), data, catch_exceptions=False)

    data = Path("in.png").read_bytes()
    assert_array_equal(read(piped("flip - -o - --vertical", data).stdout_bytes), photo[::-1])
    assert piped("convert - -o - --format gif", data).stdout_bytes.startswith(b"GIF89a")
    assert piped("info -", data).stdout.startswith("standard input: png, 60x40")
    for line in ("info -", "convert - -o -"):
        assert "standard input: the file is empty" in piped(line, b"").stderr
    for line in ("convert - -o folder/", "convert in.png in.png -o -"):
        assert piped(line, data).exit_code == 2


def test_lost_georeferencing_is_noted(megimg_command, photo):
    tifffile.imwrite("in.tif", photo, extratags=[(34735, "H", 4, (1, 1, 0, 0), True)])
    assert "georeferencing" in megimg_command("convert in.tif -o out.png").stderr


@pytest.mark.parametrize("frames", [1, 3])
def test_a_lossless_webp_stays_so_unless_a_quality_is_given(megimg_command, rng, frames):
    pixels = rng.integers(0, 256, (frames, 9, 14, 4), np.uint8)
    pixels[0, :2, :, 3] = 0
    write("in.webp", pixels, layout="NHWC", quality=100)
    megimg_command("flip in.webp -o same.webp --vertical")
    megimg_command("flip in.webp -o lossy.webp --vertical --quality 90")
    megimg_command("convert lossy.webp -o again.webp")
    assert_array_equal(read("same.webp", frame=None), pixels[:, ::-1])
    for name in "lossy.webp", "again.webp":
        assert b"VP8 " in Path(name).read_bytes()


@pytest.mark.parametrize("dpi", [70_000.5, 2.54e7, 4e9])
def test_a_microscopes_resolution_is_kept_or_its_loss_is_noted(megimg_command, photo, dpi):
    tifffile.imwrite("in.tif", photo, resolution=(dpi / 2.54,) * 2, resolutionunit="CENTIMETER")
    for suffix, most in {"tif": 2**32, "png": 5e7, "webp": 5e7, "bmp": 5e7, "jpg": 65535}.items():
        notes = megimg_command(f"convert in.tif -o out.{suffix}").stderr
        kept = info(f"out.{suffix}").metadata.dpi
        assert kept == (pytest.approx((dpi, dpi)) if dpi < most else None)
        assert ("for its resolution" in notes) == (kept is None)


def test_scaled_samples_are_noted_where_numbers_matter(megimg_command, photo):
    tifffile.imwrite("12.tif", photo[..., 0].astype(np.uint16), bitspersample=12)
    write("1.pbm", photo[..., 0] > 99)
    assert "12-bit values were scaled" in megimg_command("convert 12.tif -o 12.png").stderr
    assert "1-bit samples were scaled" in megimg_command("convert 1.pbm -o a.npy").stderr
    for line in (
        "convert 1.pbm -o a.gif",
        "convert 1.pbm -o a.pbm",
        "resize 1.pbm -o a.png --width 9",
        "pool 12.tif -o p.tif --window 2 --mode average",
    ):
        assert "scaled" not in megimg_command(line).stderr


@pytest.mark.parametrize("name", ["mask.png", "mask.tif", "mask.bmp", "mask.gif"])
def test_indices_that_become_colours_are_noted(megimg_command, photo, name):
    Image.fromarray(photo).quantize(5).save(name)
    assert "indices became colours" in megimg_command(f"flip {name} -o a.npy --vertical").stderr
    assert "note" not in megimg_command(f"blur {name} -o b.tif --sigma 1").stderr


@pytest.mark.parametrize(
    ("values", "advice"),
    [(np.uint16([[0, 3]]), "0 to 255 would keep"), (np.uint16([[9, 4000]]), "the range auto")],
)
def test_labels_and_dim_data_get_advice_on_the_range(megimg_command, values, advice):
    write("in.tif", values)
    assert advice in megimg_command("convert in.tif -o a.bmp").stderr
    assert advice not in megimg_command("convert in.tif -o b.bmp --range 0,255").stderr
