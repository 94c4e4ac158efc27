from functools import partial

import numpy as np
import pytest
from reference.filters import RADII
from reference.warp import antialiased, antialiased_row, positions
from support import against_guard, assert_close, everywhere, noise

from megimg import resize, warp_affine, warp_perspective
from megimg._options import BORDERS


def shrinking(factor, degrees, source_side, side):
    """About the two pictures' centres."""
    cos, sin = factor * np.cos(np.radians(degrees)), factor * np.sin(np.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.c_[linear, (source_side - 1) / 2 - linear @ np.full(2, (side - 1) / 2)]


SHEARS = {
    "turned": [[1.6, 0.7, -9], [-0.7, 1.6, 12], [0, 0, 1]],
    "upright": [[3.3, 0, -20], [0, 1.4, 1], [0, 0, 1]],
    "long and thin": [[5, 0.4, -40], [4, -0.5, -30], [0, 0, 1]],
    "receding": [[0.6, 0.1, -3], [-0.1, 0.7, 2], [-0.011, -0.004, 1]],
}


@pytest.mark.parametrize("interpolation", RADII)
@pytest.mark.parametrize("name", SHEARS)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
def test_against_float64(rng, dtype, name, interpolation):
    for border, channels in zip(BORDERS, rng.permutation([1, 2, 3, 3, 4, 7]), strict=True):
        image = noise(rng, (*rng.choice([3, 45, 70], 2), channels), dtype)
        image = against_guard(image, rng.choice(["start", "end"]))
        under = noise(rng, (2, 37, channels), dtype)
        options = {"interpolation": interpolation, "border": border}
        warp = partial(warp_perspective, image, SHEARS[name], (2, 37), antialias=True, **options)
        result = everywhere(lambda: warp(border_value=1, layout="HWC", out=under.copy()))  # noqa: B023
        outside = under if border == "transparent" else 1
        exact = antialiased(image, SHEARS[name], (2, 37), border_value=outside, **options)
        if dtype == "float64":  # the weights are float32
            result = result.astype("float32")
        assert_close(result, exact, result.dtype, 3e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SHEARS)
def test_a_nan_reaches_only_the_footprints_that_hold_it(dtype, name):
    spot = np.zeros((60, 60, 1), dtype)
    spot[20, 20] = 1
    image = np.where(spot, np.nan, spot)
    result = everywhere(
        lambda: np.isnan(warp_perspective(image, SHEARS[name], (30, 37), antialias=True))
    )
    np.testing.assert_array_equal(result, antialiased(spot, SHEARS[name], (30, 37)) > 1e-20)


def stripes(side):
    return np.broadcast_to(np.arange(side) % 2 * 255, (side, side)).astype(np.uint8)


@pytest.mark.parametrize("interpolation", RADII)
@pytest.mark.parametrize("degrees", [0, 17, 45, 90])
@pytest.mark.parametrize("factor", [3, 3.7, 5, 13])
def test_stripes_turn_grey(factor, degrees, interpolation):
    matrix = shrinking(factor, degrees, 901, 32)
    result = warp_affine(stripes(901), matrix, 32, interpolation=interpolation, antialias=True)
    assert result.std() < 2
    assert abs(result.mean() - 127.5) < 1.6


@pytest.mark.parametrize("interpolation", RADII)
@pytest.mark.parametrize("factor", [1.5, 5, 13])
def test_edges_stay_sharp_and_in_place(factor, interpolation):
    image = np.zeros((900, 900), np.float32)
    image[:, 450:] = 1
    matrix = shrinking(factor, 25, 900, 32)
    result = warp_affine(image, matrix, 32, interpolation=interpolation, antialias=True)
    beyond = (positions(matrix, (32, 32))[..., 0] - 449.5) / factor  # in output pixels
    assert (result[beyond > 0.7] > 0.9).all()
    assert (result[beyond < -0.7] < 0.1).all()
    assert ((result > 0.5) == (beyond > 0))[np.abs(beyond) > 0.05].all()


def test_shrinking_one_way_leaves_the_other_sharp():
    checked = stripes(600) // 3 + stripes(600).T // 3 * 2
    result = warp_affine(checked, [[12, 0, 60], [0, 1, 0]], (20, 30), antialias=True)
    np.testing.assert_allclose(result, stripes(600).T[:20, :30] // 3 * 2 + 42.5, atol=1)


@pytest.mark.parametrize("interpolation", ["cubic", "catmull_rom", "lanczos3", "lanczos4"])
def test_a_pure_scale_is_resizes_antialiasing(rng, interpolation):
    image, options = (
        noise(rng, (90, 100), "float32"),
        {"interpolation": interpolation, "antialias": True},
    )
    warped = warp_affine(image, [[2.5, 0, 0.75], [0, 3, 1]], (30, 40), **options)
    np.testing.assert_allclose(
        warped[4:-4, 4:-4], resize(image, (30, 40), **options)[4:-4, 4:-4], atol=2e-6
    )


@pytest.mark.parametrize("interpolation", ["nearest", *RADII])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_only_pixels_that_shrink_change(rng, dtype, interpolation):
    image, options = noise(rng, (80, 200, 3), dtype), {"interpolation": interpolation}
    turned = shrinking(1, 30, 80, 80).astype(np.float32)
    plain = warp_affine(image, turned, **options)
    np.testing.assert_array_equal(warp_affine(image, turned, antialias=True, **options), plain)

    receding = [[0.5, 0, 0], [0, 0.5, 0], [-0.004, 0, 1]]  # shrinks from about x = 70
    plain = warp_perspective(image, receding, (40, 150), **options)
    smooth = everywhere(
        lambda: warp_perspective(image, receding, (40, 150), antialias=True, **options)
    )
    np.testing.assert_array_equal(smooth[:, :60], plain[:, :60])
    assert (smooth[:, 90:] == plain[:, 90:]).all() == (interpolation == "nearest")


@pytest.mark.parametrize("interpolation", RADII)
def test_there_is_no_seam_where_shrinking_starts(rng, interpolation):
    image, matrix = noise(rng, (60, 60), "float32"), shrinking(1.0001, 30, 60, 60)
    smooth = warp_affine(image, matrix, interpolation=interpolation, antialias=True)
    np.testing.assert_allclose(
        smooth, warp_affine(image, matrix, interpolation=interpolation), atol=1e-3
    )


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", ["linear", "lanczos4"])
@pytest.mark.parametrize("shape", [(200, 300, 3), (1, 1, 5), (2, 900, 1)])
def test_flat_stays_flat_across_a_horizon(shape, interpolation, border):
    image = np.full(shape, 200, np.uint8)
    for matrix in (
        [[1, 0.1, 0], [0, 1, 0], [0.001, -0.05, 1]],
        [[1e200, 0, 0], [0, 1, 0], [0, 1e-3, 1]],
        [[1e9, 1e9, 0], [1e9, 1e9, 0], [0, 0, 1]],
        [[np.nan, 0, 0], [0, 1, 0], [0, 0, 1]],
    ):
        out = np.full((30, 20, shape[2]), 200, np.uint8)
        options = {"border": border, "border_value": 200, "interpolation": interpolation}
        warp_perspective(image, matrix, (30, 20), antialias=True, layout="HWC", out=out, **options)
        assert (out == 200).all()


def test_stripes_are_grey_up_to_the_horizon():
    floor = np.array([[3, 0, -150], [0, 0, 100], [0, 0.01, 0.001]])
    result = warp_perspective(stripes(512), floor, (60, 100), antialias=True, border="wrap")
    assert np.abs(result - 127.5).max() < 3


def blocks(rng, shape):
    """Black and white, three pixels a side: a filter overshoots there."""
    return rng.integers(0, 2, shape).repeat(3, 0).repeat(3, 1).astype(np.float64)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("factor", [4.1, 9, 37])
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint8", 3), ("uint16", 5)])
def test_halved_copies_are_neither_rounded_nor_clamped(rng, dtype, channels, factor, border):
    exact = blocks(rng, (50, 61, channels)) * np.iinfo(dtype).max
    under = noise(rng, (45, 45, channels), dtype)
    options = {"border": border, "border_value": 77, "antialias": True, "layout": "HWC"}
    warp = partial(warp_affine, matrix=shrinking(factor, 10, 160, 45), shape=45, **options)
    image = against_guard(exact.astype(dtype), rng.choice(["start", "end"]))
    result = everywhere(lambda: warp(image, out=under.copy()))
    assert_close(result, warp(exact, out=under.astype(np.float64)), dtype, unbiased=False)


@pytest.mark.parametrize(("factor", "halvings"), [(4, 1), (8.5, 2), (33, 4)])
@pytest.mark.parametrize("side", [1, 2, 3, 6, 97, 128])
@pytest.mark.parametrize("border", ["replicate", "reflect", "reflect_101", "wrap"])
def test_a_border_shows_the_same_around_a_halved_copy(rng, border, side, factor, halvings):
    """As a copy of the picture with that border drawn around it, several periods away too.

    All that may differ is the rounding of the weights, which are float32.
    """
    row, count = noise(rng, side, "float64"), int(1700 / factor)
    expected = antialiased_row(row, factor * np.arange(count) - 800, factor, halvings, border)
    image, matrix = np.outer(np.ones(64), row), np.array([[factor, 0, -800], [0, factor, 30]])
    for turn, order in (np.asarray, [0, 1]), (np.transpose, [1, 0]):
        result = warp_affine(turn(image), matrix[order], (1, count), antialias=True, border=border)
        assert_close(result[0].astype("float32"), expected, "float32")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("factor", [1.01, 1.25, 1.5, 2, 2.3, 3.9])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_turn_across_the_border_and_far_beyond_it(rng, dtype, factor, border):
    image = against_guard(noise(rng, (50, 60, 3), dtype), rng.choice(["start", "end"]))
    matrix = np.vstack([shrinking(factor, rng.uniform(0, 360), 55, 150), [0, 0, 1]])
    matrix[:2, 2] += matrix[:2, 1] * 73
    under, options = noise(rng, (4, 150, 3), dtype), {"border": border, "antialias": True}
    result = everywhere(
        lambda: warp_affine(image, matrix, (4, 150), border_value=1, out=under.copy(), **options)
    )
    outside = under if border == "transparent" else 1
    assert_close(
        result, antialiased(image, matrix, (4, 150), "linear", border, outside), dtype, 3e-6
    )


@pytest.mark.parametrize("border", BORDERS[:5])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("stretch", [(1.3, 1.3), (1, 1.9), (2, 2), (3.5, 3.5), (5, 5), None])
def test_every_count_of_channels_gives_the_same_bits(rng, stretch, dtype, border):
    """Each has sums of its own, and the halos of the last are too large to be drawn."""
    image, matrix = noise(rng, (90, 100, 70), dtype), np.array(SHEARS["long and thin"])[:2]
    if stretch:
        matrix = shrinking(1, 40, 20, 60) * np.array(stretch)[:, None]
    options = {"border": border, "border_value": 1, "antialias": True, "layout": "HWC"}
    every = warp_affine(image, matrix, (33, 90), **options)
    for count in 1, 2, 3, 4, 5:
        some = everywhere(
            partial(warp_affine, image[..., :count].copy(), matrix, (33, 90), **options)
        )
        np.testing.assert_array_equal(some, every[..., :count])
