import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from reference import tone
from support import DTYPES, assert_close, everywhere, noise, route_of

import megimg
from megimg import Pipeline, blend, composite, content_box, trim

BLACK = np.zeros((8, 10, 3), np.uint8)


@pytest.mark.parametrize("is_opaque", [False, True])
def test_composite_is_within_a_level_of_pillows(rng, is_opaque):
    base, overlay = noise(rng, (2, 200, 1921, 4))
    base[..., 3] |= 255 if is_opaque else 1
    expected = Image.alpha_composite(Image.fromarray(base), Image.fromarray(overlay))
    assert_allclose(everywhere(lambda: composite(base, overlay)).astype(int), expected, 0, 1)


@pytest.mark.parametrize(
    ("position", "margin", "box"),
    [
        ("top-left", 1, (1, 1, 5, 3)),
        ("center", 1, (3, 3, 7, 5)),
        ("Bottom Right", (1, 2), (4, 5, 8, 7)),
        ((-3, 7), 0, (0, 7, 1, 8)),
        ((10, 0), 0, None),
    ],
)
def test_where_the_overlay_goes(position, margin, box):
    result = composite(BLACK, np.ones((2, 4, 3), np.uint8), position, margin=margin)
    assert content_box(result, background=0) == box


def test_the_overlay_can_be_a_share_of_the_width():
    logo = np.full((20, 40, 4), 255, np.uint8)
    assert content_box(composite(BLACK, logo, overlay_width=0.4), background=0) == (0, 0, 4, 2)


@pytest.mark.parametrize(
    ("dtype", "weight", "route"),
    [("uint8", 0.3, "bytes"), ("uint8", 1.5, "floats"), ("uint16", 0.3, "floats")],
)
def test_blend_takes_each_route(rng, dtype, weight, route):
    a, b = noise(rng, (2, 200, 1921, 3), dtype)
    assert route_of(Pipeline().blend(b, weight), a) == route
    assert_close(everywhere(lambda: blend(a, b, weight)), tone.blend(a, b, weight), dtype)


@pytest.mark.parametrize("side", [4, 100])
def test_a_second_image_that_is_changed_is_read_again_but_a_step_keeps_its_own(rng, side):
    a, b = noise(rng, (2, side, side))
    steps, before = Pipeline().blend(b, 1), blend(a, b, 1)
    b //= 2
    assert_array_equal(blend(a, b, 1), b)
    assert_array_equal(steps(a), before)
    assert pickle.loads(pickle.dumps(steps)) == steps


def test_missing_samples_of_the_first_image_stay_missing():
    row, other = np.ma.masked_equal(np.uint8([[10, 99, 30]]), 99), np.uint8([[50, 50, 50]])
    assert blend(row, other, 0.5).tolist() == [[30, None, 40]]
    assert composite(row, other).tolist() == [[50, None, 50]]
    with pytest.raises(ValueError, match="b has missing samples"):
        blend(other, row, 0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: blend(BLACK, BLACK[1:], 0.5), "b must have the shape of a"),
        (lambda: blend(BLACK, BLACK / 2, 0.5), "b must have the image's dtype"),
        (lambda: blend(BLACK, BLACK, np.ones((3, 3))), "weight must be 10 wide and 8 high"),
        (lambda: blend(BLACK, BLACK, np.nan), "weight"),
        (lambda: blend(BLACK, BLACK, [[1], [1, 2]]), "weight"),
        (lambda: composite(BLACK, "logo.png"), "overlay must be an image"),
        (lambda: composite(BLACK, BLACK[..., 0]), "overlay and base"),
        (lambda: composite(BLACK[..., 0], Image.new("P", (2, 2))), "overlay holds palette"),
        (lambda: composite(BLACK, BLACK, "middle"), "position"),
        (lambda: composite(BLACK, BLACK, (0.5, 1)), "position"),
        (lambda: composite(BLACK, BLACK, margin=3), "margin"),
        (lambda: composite(BLACK, BLACK, opacity=50), "opacity"),
        (lambda: composite(BLACK, BLACK, mask=np.ones((3, 3))), "mask"),
        (lambda: content_box(BLACK, tolerance=-1), "tolerance"),
        (lambda: content_box(BLACK, background=(1, 2)), "background"),
        (lambda: content_box(BLACK, background=300), "background"),
        (lambda: content_box(BLACK, background="blurple"), "background"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("dtype", [*DTYPES, "bool", "int64"])
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_the_box_holds_every_sample_that_differs(rng, dtype, channels):
    for _ in range(4):
        image = np.zeros((40, 701, channels), dtype)
        y, x, c = (rng.integers(side, size=2) for side in image.shape)
        image[y, x, c] = 1
        result = everywhere(lambda: np.array(content_box(image, layout="HWC")))  # noqa: B023
        assert tuple(result) == (x.min(), y.min(), x.max() + 1, y.max() + 1)


def test_what_counts_as_background(rng):
    image = np.full((9, 12, 3), 250, np.uint8)
    assert content_box(image) is None
    assert_array_equal(trim(image), image)
    image[:2, :3], image[5, 6] = 0, 245
    assert content_box(image) == (0, 0, 7, 6)
    assert content_box(image, tolerance=5) == (0, 0, 3, 2)
    assert content_box(image, background="white", tolerance=9) == (0, 0, 7, 6)
    assert content_box(np.ma.masked_equal(image, 0)) == (6, 5, 7, 6)
    clear = np.dstack([noise(rng, (9, 12, 3)), np.zeros((9, 12), np.uint8)])
    clear[4, 2:5, 3] = 1
    assert content_box(clear) == (2, 4, 5, 5)


@pytest.mark.parametrize(("colour", "level"), [("white", 255), ("red", 76)])
def test_a_grey_background_may_be_named(colour, level):
    image = np.pad(np.zeros((2, 3), np.uint8), 4, constant_values=level)
    assert content_box(image, background=colour) == (4, 4, 7, 6)


def test_trim_is_a_step_that_sees_the_steps_before_it(rng, tmp_path):
    content = noise(rng, (5, 7, 3)) | 1
    image = np.pad(content, ((2, 3), (4, 1), (0, 0)))
    steps = Pipeline().pad(3).flip(horizontal=True).trim().repeat(2)
    expected = content[:, ::-1].repeat(2, 0).repeat(2, 1)
    assert_array_equal(steps(image), expected)
    megimg.write(tmp_path / "in.png", image)
    assert_array_equal(steps.load([tmp_path / "in.png"] * 2, "NHWC"), [expected] * 2)


def test_a_batch_gets_one_box():
    batch = np.zeros((2, 1, 9, 9), np.float32)
    batch[0, 0, 2, 3] = batch[1, 0, 5, 4] = 1
    assert_array_equal(Pipeline().trim()(batch, layout="NCHW"), batch[..., 2:6, 3:5])
    assert_array_equal(trim(batch, layout="NCHW"), batch[..., 2:6, 3:5])
