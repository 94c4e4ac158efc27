"""Each route of the blur and pooling kernels is entered, and agrees with the reference."""

import numpy as np
import pytest
from filtering import flat_plan, plan_of, run_whole
from reference import pool as exact
from reference.blur import gaussian_blur as exact_blur
from reference.filters import border_index, separable
from support import INTEGERS, assert_close, harsh, noise

from megimg import Pipeline, box_blur
from megimg._arrays.view import as_view
from megimg._options import BLUR_BORDERS
from megimg._runtime.isa import kernels

BLURS = [
    ("fused_q7", "uint8", 1),
    ("fused_f32", "float32", 1),
    ("fused_f32", "uint16", 0.5),
    ("ring_q7", "uint8", 3),
    ("ring_q7", "uint8", (1, 0.5)),
    ("ring_f32", "float32", 3),
    ("ring_f32", "int8", 3),
    ("ring_f64", "uint16", 22),
    ("ring_f64", "int32", 1),
    ("coarse", "uint8", 12),
]

# The routes on AVX-512, and on the other sets; a shape, a dtype, a window and a stride.
POOLINGS = [
    (("fused", "wide_pixels"), None, (9, 12, 64), "float32", 3, 2),
    (("fused", "narrow_pixels"), ("row_by_row", "dense"), (30, 90, 1), "float32", 3, 2),
    (("row_by_row", "dense"), None, (30, 90, 3), "float32", 3, 1),
    (("rows_together", "dense"), None, (12, 2500, 1), "float32", 5, 2),
    (("sliding", "sliding"), None, (150, 90, 3), "uint8", 15, 1),
    (("sliding", "dense"), None, (150, 90, 1), "uint16", (15, 3), 1),
    (("row_by_row", "sliding"), None, (20, 90, 1), "float32", (3, 15), 2),
    (("row_by_row", "subsampled"), None, (30, 90, 1), "float32", 5, 3),
    (("row_by_row", "blocks"), None, (30, 90, 4), "float32", 5, 2),
    (("row_by_row", "per_window"), None, (30, 90, 3), "float32", 8, 8),
]


def test_every_route_has_a_case():
    assert {case[0] for case in BLURS} == set(kernels.blur.ROUTES)
    vertical, horizontal = zip(*(case[0] for case in POOLINGS), strict=True)
    assert set(vertical) == set(kernels.pool.VERTICAL_ROUTES)
    assert set(horizontal) == set(kernels.pool.HORIZONTAL_ROUTES)


@pytest.mark.parametrize(("route", "dtype", "sigma"), BLURS)
def test_blur(isa, rng, route, dtype, sigma):
    image = noise(rng, (300, 310, 1), dtype)
    result, taken = run_whole(plan_of(Pipeline().gaussian_blur(sigma), image), image)
    assert taken == route
    assert_close(result.array, exact_blur(image, sigma), dtype)


@pytest.mark.parametrize("mode", ["max", "average"])
@pytest.mark.parametrize(("route", "other", "shape", "dtype", "window", "stride"), POOLINGS)
def test_pool(isa, rng, mode, route, other, shape, dtype, window, stride):
    image, options = noise(rng, shape, dtype), {"mode": mode, "stride": stride, "padding": 1}
    result, taken = run_whole(plan_of(Pipeline().pool(window, **options), image), image)
    assert taken == (other if other and isa != "avx512" else route)
    expected = exact.pool(image, window, **options)
    if mode == "average" and dtype == "float32":
        assert_close(result.array, expected, dtype, float32_error=3e-7)
    else:
        np.testing.assert_array_equal(result.array, expected)


@pytest.mark.parametrize(
    ("route", "vertical_route", "channels", "window"),
    [
        ("per_pixel", "rows_together", 16, 3),
        ("shuffled", "rows_together", 1, 3),
        ("copied", "sliding", 1, 11),
    ],
)
def test_gradients_of_maxima(isa, rng, route, vertical_route, channels, window):
    """Without ties, both kinds give each window's gradient to its one maximum."""
    image = rng.permutation(30 * 40 * channels).reshape(30, 40, channels).astype(np.float32)
    maxima, _ = run_whole(plan_of(Pipeline().pool(window, stride=1), image), image)
    dy = rng.integers(1, 9, maxima.array.shape).astype(np.float32)
    windows = (exact.regular_windows(n, window, 1, 0) for n in (30, 40))
    expected = exact.gradient_to_one_maximum(image, dy, *windows)
    src, given, to_all, to_one = (as_view(a, "HWC") for a in (image, dy, -image, -image))
    axis = window, 1, 0
    assert kernels.pool.route_to_maxima(src, maxima, given, to_all, axis, axis, 1) == route
    assert kernels.pool.route_to_argmax(src, given, to_one, axis, axis, 1) == vertical_route
    np.testing.assert_array_equal(to_all.array, expected)
    np.testing.assert_array_equal(to_one.array, expected)


def exact_box(image, height, width, border):
    def matrix(n, ksize):
        taps = border_index(np.arange(n)[:, None] + np.arange(ksize) - ksize // 2, n, border)
        return np.array([np.bincount(row + 1, minlength=n + 1)[1:] for row in taps]) / ksize

    return separable(image, *map(matrix, image.shape, (height, width)))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_box_blur_rounds_the_exact_mean_at_any_window(rng, dtype):
    image = harsh(rng, (60, 70, 2), dtype)
    image[..., 1] = image.max()
    for ksize in 3, 7, 9, 45, 127, 129, 301, 601:
        border = BLUR_BORDERS[ksize % 5]
        error = box_blur(image, ksize, border=border) - exact_box(image, ksize, ksize, border)
        assert np.abs(error).max() < 0.501


def check_flat(image, height, width, border="reflect_101"):
    """Returns the route."""
    result, route = run_whole(flat_plan(image, height, width, border), image)
    exact_means = exact_box(image, height, width, border)
    assert_close(result.array, exact_means, image.dtype, unbiased=False)
    return route


def test_flat_taps_on_uint8_are_under_a_level_from_the_mean(rng):
    """Rounded weights all err one way, which shows most where the image is white."""
    routes = set()
    for shape in (24, 30, 1), (330, 340, 1):
        blocks = harsh(rng, (7, 7, 1)).repeat(50, 0).repeat(50, 1)[: shape[0], : shape[1]]
        image = np.dstack([harsh(rng, shape), blocks, np.full(shape, 255, np.uint8)])
        for ksize in range(1, 402, 2) if shape[0] < 99 else (3, 25, 41, 75, 121, 201, 333, 601):
            routes.add(check_flat(image, ksize, ksize, BLUR_BORDERS[ksize % 5]))
    routes.add(check_flat(image[:60], 3, 401))
    assert routes == {"fused_q7", "ring_q7", "ring_f32", "coarse"}


@pytest.mark.parametrize("dtype", [*INTEGERS[1:], "float32"])
def test_flat_taps_on_other_types(rng, dtype):
    image = noise(rng, (170, 180, 2), dtype)
    if dtype != "float32":
        image[..., 1] = image.max()
    routes = {check_flat(image, ksize, ksize) for ksize in (3, 9, 45, 161, 163, 301)}
    expected = {"ring_f64"} if dtype in ("uint32", "int32") else {"fused_f32", "ring_f32"}
    assert routes == expected | ({"ring_f64"} if dtype.endswith("int16") else set())


@pytest.mark.parametrize("ksize", [9, 45, 161, 301])
def test_flat_taps_on_flat_floats_lose_a_rounding_a_tap(rng, ksize):
    """Each pass rounds its weight once, and its sum once for each pair of taps and the centre."""
    image = np.broadcast_to(rng.uniform(0.5, 1, 8).astype(np.float32), (160, 160, 8))
    result, _ = run_whole(flat_plan(image, ksize, ksize), image)
    np.testing.assert_allclose(result.array, image, rtol=(ksize + 3) * 2.0**-24)
