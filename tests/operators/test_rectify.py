from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from megimg import Pipeline, rectify

CORNERS = np.array([(12, 8), (50, 14), (56, 41), (5, 37)])
PHOTO = (1500, 2000)
A4 = 210 / 297


def positions():
    """An image whose two channels are its own x and y."""
    return np.dstack(np.meshgrid(np.arange(64.0), np.arange(48.0)))


def photographed(pitch, yaw, focal_length):
    """The corners of an A4 page, tilted by these degrees, seen through a lens (in 35 mm terms)."""
    (cos_p, cos_y), (sin_p, sin_y) = (f(np.radians([pitch, yaw])) for f in (np.cos, np.sin))
    axes = np.array([[cos_y, 0, sin_y], [-sin_p * sin_y, cos_p, sin_p * cos_y]])
    focal = focal_length / 43.3 * np.hypot(*PHOTO)
    page = np.array([(-A4, -1), (A4, -1), (A4, 1), (-A4, 1)]) @ axes + (0.1, 0, focal / 550)
    return focal * page[:, :2] / page[:, 2:] + (999.5, 749.5)


def aspect_of(corners):
    height, width = Pipeline().rectify(corners).output_shape(PHOTO)
    return width / height


def test_corners_land_on_the_corner_pixels():
    page = rectify(positions(), CORNERS, (21, 31))
    assert_allclose(page[[0, 0, -1, -1], [0, -1, -1, 0]], CORNERS, atol=1e-4)
    # The middle of a rectangle is where its diagonals cross, in any view.
    first, second, third, fourth = np.c_[CORNERS, np.ones(4)]
    crossing = np.cross(np.cross(first, third), np.cross(second, fourth))
    assert_allclose(page[10, 15], crossing[:2] / crossing[2], atol=1e-4)
    assert_allclose(rectify(positions(), CORNERS, 1)[0, 0], page[10, 15], atol=1e-4)


@pytest.mark.parametrize("antialias", [False, True])
def test_an_upright_rectangle_is_a_crop(antialias, rng):
    image = rng.integers(0, 256, (3, 40, 50), np.uint8)
    page = rectify(image, [(4, 7), (33, 7), (33, 19), (4, 19)], antialias=antialias, layout="CHW")
    assert_array_equal(page, image[:, 7:20, 4:34])


def test_a_clockwise_list_names_the_top_left_and_other_orders_are_sorted():
    upright = rectify(positions(), CORNERS, 9)
    for order in permutations(range(4)):
        clockwise = order == tuple((order[0] + step) % 4 for step in range(4))
        expected = np.rot90(upright, order[0] if clockwise else 0)
        assert_allclose(rectify(positions(), CORNERS[list(order)], 9), expected, atol=1e-4)
    assert_array_equal(rectify(positions(), CORNERS[:, None], 9), upright)


def test_the_default_size_shrinks_no_side():
    assert rectify(positions(), CORNERS, aspect=1).shape == (52, 52, 2)
    assert rectify(positions(), CORNERS, aspect=4).shape == (31, 123, 2)


@pytest.mark.parametrize("focal_length", [18, 28, 50, 85])
@pytest.mark.parametrize(("pitch", "yaw"), [(0, 0), (40, 25), (-50, 20), (25, -45)])
def test_the_aspect_is_recovered_whatever_the_lens(pitch, yaw, focal_length):
    assert aspect_of(photographed(pitch, yaw, focal_length)) == pytest.approx(A4, rel=0.02)


@pytest.mark.parametrize(("pitch", "yaw"), [(45, 0), (0, 45), (40, 1), (3, 3)])
def test_rough_corners_with_parallel_sides_give_a_steady_aspect(pitch, yaw, rng):
    for _ in range(10):
        corners = photographed(pitch, yaw, 28) + rng.uniform(-3, 3, (4, 2))
        assert aspect_of(corners) == pytest.approx(A4, rel=0.05)


def test_careless_corners_on_a_nearly_level_page_never_suggest_a_wild_aspect(rng):
    corners = photographed(0, 15, 28)
    for _ in range(40):
        assert aspect_of(corners + rng.normal(0, 15, (4, 2))) == pytest.approx(A4, rel=0.1)


@pytest.mark.parametrize(
    ("corners", "options", "message"),
    [
        (CORNERS[:3], {}, "four"),
        ([(0, 0), (10, 10), (20, 20), (0, 30)], {}, "on one line"),
        ([(0, 0), (1, 1), (2, 2), (3, 3)], {}, "on one line"),
        ([(0, 0), (9, 0), (9, 0), (0, 9)], {}, "same point"),
        ([(0, 0), (30, 0), (8, 9), (0, 30)], {}, r"\(8, 9\) lies inside"),
        (CORNERS + 100, {}, "outside the picture"),
        (CORNERS * 1e300, {}, "within"),
        (CORNERS * np.nan, {}, "finite"),
        (CORNERS, {"aspect": 0}, "aspect"),
        (CORNERS, {"aspect": 1e12}, "at most"),
        (CORNERS, {"aspect": 1, "shape": 5}, "not both"),
    ],
)
def test_corners_that_outline_no_page(corners, options, message):
    with pytest.raises(ValueError, match=message):
        rectify(positions(), corners, **options)
