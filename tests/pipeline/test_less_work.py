"""Crops that are joined to a resize, and JPEGs that are decoded at a reduced size."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support import noise

import megimg
from megimg import Pipeline
from megimg._files.codecs import jpeg
from megimg._options import INTERPOLATIONS

SMOOTH = {"antialias": True, "interpolation": "lanczos3"}


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
def test_a_joined_crop_has_the_same_bits(isa, rng, dtype):
    for _ in range(150):
        image = noise(rng, (*rng.integers(1, 150, 2), rng.integers(2, 5)), dtype)
        height, width = rng.integers(3, 60, 2)
        options = {
            "interpolation": str(rng.choice(INTERPOLATIONS)),
            "antialias": rng.random() < 0.5,
            "premultiply": rng.random() < 0.3 and image.shape[2] != 3,
        }
        top, bottom = np.sort(rng.choice(height + 1, 2, replace=False))
        left, right = np.sort(rng.choice(width + 1, 2, replace=False))
        steps = Pipeline().resize((height, width), **options).crop((left, top, right, bottom))
        part = megimg.resize(image, (height, width), **options)[top:bottom, left:right]
        assert steps(image).tobytes() == part.tobytes()
        last = bottom - top - 1
        assert steps.crop((0, last, 1, last + 1))(image).tobytes() == part[-1, 0].tobytes()


def test_only_the_kept_part_is_made():
    steps = Pipeline().resize((200_000, 200_000)).center_crop(8)  # 120 GB, were it all made
    assert (steps(np.full((4, 4, 3), 7, np.uint8)) == 7).all()
    with pytest.raises(ValueError, match="reaches outside"):
        Pipeline().resize((8, 8)).crop((0, 0, 9, 8))(np.zeros((4, 4)))


@pytest.fixture
def factors(monkeypatch):
    """The reduction of each JPEG decode so far."""
    seen, decoded = [], jpeg.Reader._decoded
    monkeypatch.setattr(jpeg.Reader, "_decoded", lambda *a: seen.append(a[-1]) or decoded(*a))
    return seen


def as_jpeg(pixels, orientation=1, **options):
    tags, file = Image.Exif(), BytesIO()
    tags[274] = orientation
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file, "jpeg", exif=tags, **options)
    return file.getvalue()


def waves(height=601, width=803):
    """Smooth, but steep enough that a shift by a fraction of a pixel shows."""
    y, x = np.mgrid[:height, :width]
    grey = 128 + 55 * np.sin(x / 17) + 55 * np.sin(y / 19 + x / 200)
    return np.dstack([grey, grey + 10, grey - 10])


def decibels(steps, source, **options):
    quick, full = (
        steps.load([source], full_decode=full, **options).astype(float) for full in (False, True)
    )
    assert quick.shape == full.shape
    return 10 * np.log10(255**2 / max(np.mean((quick - full) ** 2), 1e-9))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "steps",
    [
        Pipeline().fit((45, 45), **SMOOTH),
        Pipeline().fit(shorter=70, antialias=True).center_crop(50),
        Pipeline().resize(scale=0.11, box=(13.5, 40, 590, 577), **SMOOTH),
        Pipeline().cover((31, 64), **SMOOTH),
        Pipeline().letterbox((90, 90), border_value="red", **SMOOTH),
    ],
    ids=["fit", "crop", "box", "cover", "letterbox"],
)
def test_a_reduced_decode_keeps_the_geometry(factors, steps, orientation):
    data = as_jpeg(waves(), orientation, quality=95, restart_marker_blocks=orientation % 3 * 50)
    assert decibels(steps, data) > 48
    assert factors[-2] > 1
    assert factors[-1] == 1
    assert decibels(steps, data, orient=False) > 48


def test_a_command_writes_the_same_size_and_tags(tmp_path, factors):
    source, steps = tmp_path / "in.jpg", Pipeline().resize(width=50, **SMOOTH)
    source.write_bytes(as_jpeg(waves(), 6, dpi=(300, 150)))
    found = []
    for full in False, True:
        megimg.run_batch(steps, source, tmp_path / "out.png", overwrite=True, full_decode=full)
        found.append(megimg.info(tmp_path / "out.png"))
    assert factors == [4, 1]
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "steps",
    [
        Pipeline().fit((40, 40)),
        Pipeline().fit((40, 40), align_corners=True),
        Pipeline().fit((40, 40), antialias=True, interpolation="nearest"),
        Pipeline().fit((40, 40), antialias=True, linear_light=True),
        Pipeline().resize((40, 300), antialias=True),
        Pipeline().pad(3).fit((40, 40), antialias=True),
    ],
)
def test_what_needs_every_pixel_gets_them(factors, steps):
    data = as_jpeg(waves())
    np.testing.assert_array_equal(steps.load([data], "NHWC")[0], steps(megimg.read(data)))
    assert set(factors) == {1}


def text(colour, paper, size):
    page = Image.new("RGB", (801, 801), paper)
    for top in range(0, 801, size + 3):
        line, font = f"Sphinx of black quartz {top} " * 9, ImageFont.load_default(size)
        ImageDraw.Draw(page).text((top % 7, top), line, colour, font)
    return page


def hard_pictures(rng):
    y, x = np.mgrid[:801, :801]
    yield "noise", noise(rng, (801, 801, 3))
    yield "small print", text("black", "white", 14)
    yield "large print", text("black", "white", 40)
    yield "red on blue", text("red", "blue", 20)
    yield "zone plate", 127.5 + 127 * np.cos(np.pi * ((x - 400) ** 2 + (y - 400) ** 2) / 800)
    yield "grid", 255 * ((x % 23 > 0) & (y % 23 > 0))
    yield "frame", 255 * ((x % 800 > 0) & (y % 800 > 0))
    for side in 7, 37:
        yield "blocks", 255 * rng.integers(0, 2, (120, 120, 3))[y // side, x // side]


def test_hard_pictures_stay_within_42_db(rng):
    for name, picture in hard_pictures(rng):
        data = as_jpeg(picture, quality=90)
        for side in 200, 150, 100, 70, 50, 25:
            assert decibels(Pipeline().fit(side, **SMOOTH), data) >= 42, (name, side)


def pattern(rng, side):
    """Stripes, hairlines or a grid between two colours, which may be pure or close."""
    y, x = np.mgrid[:side, :side]
    period, angle = 2 * 12 ** rng.random(), rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    u, v = (x * np.cos(angle) + y * np.sin(angle)), (y * np.cos(angle) - x * np.sin(angle))
    shares = [
        (1 + np.sin(2 * np.pi * u / period + rng.uniform(0, 7))) / 2,
        u % period < period / 2,
        u % period < 1,
        (u % round(period) < 1) | (v % round(period) < 1),
    ][rng.integers(4)]
    first, second = rng.choice([0, 255, rng.integers(256)], (2, rng.choice([1, 3])))
    picture = first + (second - first) * shares[..., None] * rng.choice([1, rng.random()])
    return np.rint(np.broadcast_to(picture, (side, side, 3)))


def test_stripes_and_grids_stay_within_40_db(rng, factors):
    for _ in range(250):
        options = {"quality": int(rng.integers(60, 100)), "subsampling": int(rng.integers(3))}
        data = as_jpeg(pattern(rng, 256), **options, restart_marker_blocks=rng.choice([0, 0, 3]))
        interpolation = str(rng.choice(["linear", "cubic", "lanczos3"]))
        steps = Pipeline().fit(rng.integers(14, 65), antialias=True, interpolation=interpolation)
        assert decibels(steps, data) >= 40
    assert {2, 4} < set(factors)


def test_stripes_that_a_reduced_picture_cannot_show_are_found(factors):
    picture = np.full((640, 640, 3), (128, 0, 0))
    assert decibels(Pipeline().fit(40, **SMOOTH), as_jpeg(picture, quality=90)) > 48
    assert factors == [4, 1]
    picture[400:560, 300:460, 0] = [0, 255] * 80  # A full decode clips their green and blue.
    assert decibels(Pipeline().fit(40, **SMOOTH), as_jpeg(picture, quality=90)) > 48
    assert factors[2:] == [1, 1]


def test_detail_is_measured_where_the_result_comes_from(rng):
    picture = np.full((1600, 1600), 90)
    picture[640:960, 640:960] = noise(rng, (320, 320))
    steps = Pipeline().fit(400, **SMOOTH).center_crop(80)
    assert decibels(steps, as_jpeg(picture, quality=90)) >= 42


def test_photographs_stay_within_42_db(shared_images):
    for path in sorted((shared_images / "photos").glob("*.jpg")):
        full = megimg.read(path, mode="RGB")
        for scale in 1 / 4.01, 1 / 8.02, 1 / 16.1:  # where each reduction begins
            for interpolation in "linear", "lanczos3":
                steps = Pipeline().resize(scale=scale, antialias=True, interpolation=interpolation)
                error = np.mean((steps.load([path], "NHWC")[0] - steps(full).astype(float)) ** 2)
                assert 10 * np.log10(255**2 / max(error, 1e-9)) >= 42, (path.name, steps)


def test_a_file_that_ends_early_is_still_refused():
    data = as_jpeg(waves())
    for cut in data[: len(data) // 2], data[: len(data) // 2] + b"\xff\xd9":
        with pytest.raises(megimg.ImageFileError, match="cut short"):
            Pipeline().fit(40, **SMOOTH).load([cut])


def test_a_lossless_jpeg_is_decoded_whole(factors):
    import imagecodecs

    data = imagecodecs.jpeg8_encode(waves()[..., 0].astype(np.uint8), lossless=True)
    Pipeline().fit(40, **SMOOTH).load([data])
    assert set(factors) == {1}
