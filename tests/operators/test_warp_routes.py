"""The sampler's special routes, each reached on purpose and compared with the reference."""

from functools import partial

import numpy as np
import pytest
from reference import warp as exact
from support import BATCH_LAYOUTS, TUNED, against_guard, assert_close, everywhere, from_nchw, noise
from warping import KERNELS, TURNED, check, route_names

from megimg import grad, remap, resize, rotate, warp_affine, warp_perspective
from megimg._options import BLUR_BORDERS, BORDERS
from megimg._plans.warp import WarpPlan
from megimg._runtime.isa import AVAILABLE_ISAS, kernels

PERMUTES = {"permute_affine", "permute_rows"}  # only AVX-512 has them


@pytest.fixture
def routes(monkeypatch):
    """The names of the routes that warps have taken in this test."""
    taken, run = set(), WarpPlan.run

    def watched(*args):
        taken.update(route_names(flags := run(*args)))
        return flags

    monkeypatch.setattr(WarpPlan, "run", watched)
    return taken


def possible(*names, isas=AVAILABLE_ISAS):
    """These routes, with gathers for the permutes unless one of the instruction sets has those."""
    return {"gather" if name in PERMUTES and "avx512" not in isas else name for name in names}


INSIDE = [[0.9, 0.1, 20], [-0.1, 0.9, 40], [0, 0, 1]]
CROSSING = [[0.9, 0.1, -20], [-0.1, 0.9, 40], [0, 0, 1]]
MILD = [[1, 0.1, 20], [0.01, 1, 20], [1e-5, 0, 1]]
STEEP = [[0.7, 0.7, 20], [-0.7, 0.7, 90], [1e-4, 0, 1]]
SHRINKING = [[2, 0.1, 20], [-0.1, 2, 40], [0, 0, 1]]
CUBIC = {"interpolation": "cubic"}
# The dtype and channels, the matrix, the options, and all the routes of a single tile.
ONE_TILE = [
    ("u1", 3, INSIDE, {}, "incremental_coords permute_affine"),
    (
        "u1",
        3,
        INSIDE,
        {"interpolation": "nearest", "shift": 0.013},
        "incremental_coords permute_affine",
    ),
    ("f4", 3, INSIDE, {}, "incremental_coords gather"),
    ("u1", 3, INSIDE, CUBIC, "incremental_coords gather"),
    ("u1", 9, INSIDE, {}, "incremental_coords many_lanes"),
    ("f8", 3, INSIDE, {}, "float64"),
    ("u1", 3, INSIDE, {"border": "constant", "shift": 900}, "fill_outside"),
    ("u1", 3, CROSSING, {"border": "constant"}, "halo incremental_coords permute_affine"),
    ("u1", 3, CROSSING, {"border": "wrap", **CUBIC}, "halo incremental_coords gather"),
    ("f4", 3, CROSSING, {"border_value": 1}, "apply_border incremental_coords gather"),
    ("u1", 3, CROSSING, {}, "apply_border incremental_coords gather"),
    ("u1", 3, MILD, {}, "perspective_deltas permute_rows"),
    ("u1", 3, STEEP, {}, "perspective_deltas gather"),
    ("u2", 3, STEEP, {}, "exact_coords gather"),
    ("u1", 3, MILD, {"map": "f4"}, "map_coords permute_rows"),
    ("u1", 3, STEEP, {"map": "f8"}, "apply_border exact_coords gather"),
    ("u1", 3, SHRINKING, {"antialias": True}, "ewa"),
    ("u1", 3, np.diag([0.9, 0.9, 1]), {"shape": (128, 128)}, "axis_aligned"),
]


@pytest.mark.parametrize(("dtype", "channels", "matrix", "options", "names"), ONE_TILE)
def test_the_route_that_is_chosen(isa, routes, dtype, channels, matrix, options, names):
    image, options = np.zeros((200, 300, channels), dtype), {"layout": "HWC", **options}
    matrix, shape = np.array(matrix, float), options.pop("shape", (16, 64))
    matrix[:2, 2] += options.pop("shift", 0)
    if map_dtype := options.pop("map", None):
        remap(image, exact.positions(matrix, shape).astype(map_dtype), **options)
    else:
        warp_perspective(image, matrix, shape, **options)
    assert routes == possible(*names.split(), isas=[isa])


def test_every_route_is_in_the_table():
    assert {name for *_, names in ONE_TILE for name in names.split()} == set(kernels.warp.ROUTES)


def turned(degrees, scale, shift):
    c, s = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return [[c, -s, shift[0] - 75 * c + 18 * s], [s, c, shift[1] - 75 * s - 18 * c]]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
def test_patches_at_every_angle_and_up_to_the_limits_of_their_tables(
    rng, routes, interpolation, channels
):
    image = against_guard(noise(rng, (170, 190, channels)), "end")
    for degrees in 0, 5, 17, 29, 44, 90, 163, 180, 215, 340:
        for scale in 0.13, 0.85, 1, 1.13, 1.9:
            matrix = turned(degrees, scale, rng.uniform(70, 110, 2))
            border = str(rng.choice(["constant", "wrap", "replicate"]))
            view = image[::-1] if rng.integers(2) else image
            check(rng, view, matrix, (36, 150), interpolation=interpolation, border=border)
    assert routes >= possible("permute_affine", "gather", "halo", "apply_border")


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "lanczos3"])
@pytest.mark.parametrize("dtype", TUNED)
def test_tiles_that_end_at_the_corners_of_the_source(rng, routes, dtype, interpolation, side):
    for channels in 1, 2, 3, 4:
        image = against_guard(noise(rng, (26, 74, channels), dtype), side)
        for shift in 0.3, 2.3, 7.6, 8.6, 9.6, 10.3, 10.6:
            matrix = [[1, 0, shift], [0, 1, shift]]
            for view in image, image[::-1]:
                check(rng, view, matrix, (16, 64), interpolation=interpolation)
    assert routes >= {"incremental_coords", "gather", "apply_border"}


@pytest.mark.parametrize("near", [0, 1e-12, -1e-12, 1e-8, -1e-8, 1e-5, -1e-5, 5e-5, -5e-5])
@pytest.mark.parametrize("interpolation", ["nearest", "nearest_exact"])
def test_nearest_decides_ties_and_near_ties_exactly(rng, routes, interpolation, near):
    image = noise(rng, (80, 200, 1))
    for step in 1, 0.75, 2.25:
        matrix = [[step, 0.25, 9.5 + near], [0.125, step, 7.5 - near]]
        for rows in matrix, [*matrix, [0, 0, 1 + 2**-30]], [*matrix, [0, 2**-7, 1]]:
            check(rng, image, rows, (20, 128), interpolation=interpolation)
    assert routes >= {"incremental_coords", "perspective_deltas"}


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_nearest_exact_rounds_halves_up_on_every_route(rng, routes, dtype, border):
    image, options = noise(rng, (130, 140, 3), dtype), {"interpolation": "nearest_exact"}
    for matrix in [[1, 0, -4.5], [0, 1, 2.5]], [[-0.5, 0, 99], [0, 1.5, -9]], np.eye(2, 3) / 2 - 1:
        map_xy = exact.positions(matrix, (130, 140))
        for shape in (130, 140), (20, 70):
            check(rng, image, matrix, shape, border=border, **options)
        single = map_xy.astype("f4")
        for positions in map_xy, single, np.nextafter(single, np.float32(-np.inf)):
            check(rng, image, positions, border=border, **options)
    assert routes >= {"axis_aligned", "incremental_coords", "map_coords", "exact_coords"}


def test_a_nearest_exact_warp_matches_resize_at_any_size(rng):
    options = {"interpolation": "nearest_exact"}
    for h, w, height, width in [(64, 64, 32, 32), *rng.integers(1, 60, (150, 4)) * [2, 6, 3, 5]]:
        labels, sy, sx = np.arange(h * w, dtype="i4").reshape(h, w), h / height, w / width
        matrix = [[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2]]
        expected = resize(labels, (height, width), **options)
        np.testing.assert_array_equal(
            warp_affine(labels, matrix, expected.shape, **options), expected
        )
        map_xy = exact.positions(matrix, expected.shape)
        np.testing.assert_array_equal(remap(labels, map_xy, **options), expected)


def test_a_nearest_exact_turn_by_half_a_pixel_repeats_no_pixel():
    labels = np.arange(1, 57).reshape(7, 8)
    turned = rotate(labels, 90, expand=False, interpolation="nearest_exact")
    np.testing.assert_array_equal(turned[:, :7], np.rot90(labels)[:7])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_gradient_of_nearest_exact_goes_to_the_pixels_that_were_read(isa, rng, dtype):
    labels, options = np.arange(40 * 90).reshape(40, 90), {"interpolation": "nearest_exact"}
    matrix, dy = [[2 / 3, 0, -1 / 6], [0.5, 1, -3.5]], rng.integers(0, 9, (30, 135)).astype(dtype)
    read = warp_affine(labels, matrix, dy.shape, **options)
    expected = np.bincount(read.ravel(), dy.ravel(), labels.size).reshape(labels.shape)
    found = grad.warp_affine(dy, labels.astype(dtype), matrix, dy.shape, **options)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("value", [0, 0.1, np.inf])
def test_what_lies_beyond_a_constant_border_is_exactly_its_value(
    isa, rng, routes, interpolation, value
):
    image, options = noise(rng, (9, 9), "f4"), {"border": "constant", "border_value": value}
    matrix = turned(10, 0.9, (4, 4))
    result = warp_affine(image, matrix, (36, 150), interpolation=interpolation, **options)
    assert (result[:, :60] == np.float32(value)).all()
    assert ("halo" if value == 0 else "apply_border") in routes


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_rows_that_are_one_and_the_same(rng, routes, interpolation):
    row = against_guard(noise(rng, (1, 90, 3)), "end")
    check(rng, np.broadcast_to(row, (60, 90, 3)), TURNED, (41, 130), interpolation=interpolation)
    assert "apply_border" in routes


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize(
    ("dtype", "channels"),
    [("u1", 1), ("u1", 2), ("u1", 3), ("u1", 4), ("u2", 1), ("u2", 2), ("f4", 1)],
)
def test_rows_that_run_nearly_horizontally(rng, routes, dtype, channels, side):
    image = against_guard(noise(rng, (50, 330, channels), dtype), side)
    for slope in 0, 0.03, -0.03, 0.066, -0.07:
        for scale in 0.4, 1.1, 1.27, 1.95, -1:
            matrix = [[scale, 0.1, 1.3 if scale > 0 else 300], [slope, 1, 1.2], [1e-5, 0, 1]]
            check(rng, image, matrix, (47, 200), border=str(rng.choice(["constant", "replicate"])))
    map_xy = exact.positions([[1, 0, 5.5], [0.02, 1, 3]], (32, 192)).astype("f4")
    for strays in 0, 1:  # one pixel that leaves its vector's table
        map_xy[5, 70, 1] += 2 * strays
        map_xy[20, 3, 0] -= 4 * strays
        check(rng, image, map_xy)
    assert routes >= possible("permute_rows", "gather", "map_coords")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", KERNELS)
def test_maps_that_only_scale_and_shift(rng, routes, interpolation, border):
    for (x_step, x), (y_step, y) in [
        ((1, 0), (1, 0)),
        ((1, 7), (1, -5)),
        ((-1, 120), (2, -30)),
        ((0.5, 2.5), (0.125, 40)),
        ((1.7, -33.3), (0.9, -10.25)),
        ((-0.8, 130), (1, 0.5)),
        ((0, 3), (0.3, 9)),
        ((1, 500), (1, 0)),
    ]:
        image = noise(rng, (130, 140, rng.choice([1, 3, 4, 5])), str(rng.choice([*TUNED, "i2"])))
        matrix = [[x_step, 0, x], [0, y_step, y]]
        check(rng, image, matrix, (130, 140), interpolation=interpolation, border=border)
    assert "axis_aligned" in routes


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_scaling_and_shifting_in_every_layout(rng, routes, layout):
    """Under a level from the exact values, and the same bits as in any other layout."""
    batch, matrix = noise(rng, (2, 64, 70, 70)), [[0.55, 0, -3.2], [0, 0.6, -2]]
    options = {"border": "constant", "border_value": np.arange(64)}
    map_xy = exact.positions(matrix, (128, 128))
    expected = [exact.remap(image, map_xy, **options) for image in batch.transpose(0, 2, 3, 1)]
    result = warp_affine(from_nchw(batch, layout), matrix, 128, layout=layout, **options)
    assert_close(result, from_nchw(np.transpose(expected, (0, 3, 1, 2)), layout), "uint8")
    planar = warp_affine(batch, [matrix] * 2, 128, layout="NCHW", **options)
    np.testing.assert_array_equal(result, from_nchw(planar, layout))
    assert routes >= {"axis_aligned", "incremental_coords"}


@pytest.mark.parametrize("border", ["constant", "transparent"])
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "lanczos4"])
def test_a_small_picture_on_a_wide_canvas(rng, routes, interpolation, border):
    image, options = noise(rng, (30, 40, 3)), {"interpolation": interpolation, "border": border}
    for degrees in 0, 20, 90, 135, 270:
        matrix = turned(degrees, 1.3, (-100, 20) if degrees == 0 else (20, 15))
        for rows in matrix, [*matrix, [0.002, -0.004, 1]], [*matrix, [-0.005, 0.001, 1]]:
            check(rng, image, rows, (50, 400), **options)
            check(rng, image, np.negative(rows), (50, 400), **options)
    assert "fill_outside" in routes


def test_rows_wider_than_a_panel(rng):
    check(rng, noise(rng, (40, 900, 4), "f4"), [[0.9, 0.1, 3], [0.02, 1, -4]], (35, 1000))


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_float32_gradients_over_many_tiles_match_float64(rng, layout, border):
    """With small whole values and positions in 64ths, float32 holds every sum exactly."""
    shape = (3, 37, 301) if layout == "CHW" else (37, 301, 3)
    image, dy = (against_guard(rng.integers(-4, 5, shape).astype("f4"), "end") for _ in range(2))
    map_xy = exact.positions([[0.93, 0.3, -20.3], [-0.07, 0.9, 9.1]], (37, 301))
    map_xy = (np.rint(map_xy * 64) / 64).astype("f4")
    options = {"border": border, "layout": layout}
    for wrt in "image", "map_xy":
        result = everywhere(partial(grad.remap, dy, image, map_xy, wrt=wrt, **options))
        expected = grad.remap(dy.astype("f8"), image.astype("f8"), map_xy, wrt=wrt, **options)
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
def test_a_result_does_not_depend_on_the_others_in_its_stack(rng, routes, layout, interpolation):
    batch, index = noise(rng, (2, 64, 40, 50)), [1, 0, 1]
    matrices = [[[0.31, 0, -2.2], [0, 0.27, 1.4]], TURNED, [[0.4, 0, 0.1], [0, 0.3, 0.2]]]
    options = {"shape": 130, "interpolation": interpolation, "border": "constant"}
    warp = partial(warp_affine, **options, border_value=np.arange(64))
    alone = [warp(batch[i], m, layout="CHW") for i, m in zip(index, matrices, strict=True)]
    result = warp(from_nchw(batch, layout), matrices, image_index=index, layout=layout)
    np.testing.assert_array_equal(result, from_nchw(np.array(alone), layout))
    assert routes >= {"axis_aligned", "incremental_coords"}


@pytest.mark.parametrize("border", BORDERS[:5])
@pytest.mark.parametrize("interpolation", KERNELS[1:])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_nan_in_float64_changes_only_the_pixels_that_weigh_it(
    rng, channels, interpolation, border
):
    """Their vectors are summed again pixel by pixel, to the same bits."""
    clean = noise(rng, (30, 40, channels), "f8")
    image, spots = clean.copy(), rng.random(clean.shape) < 0.005
    image[spots] = rng.choice([np.nan, np.inf], spots.sum())
    options = {"interpolation": interpolation, "border": border, "layout": "HWC"}
    warp = partial(warp_affine, matrix=[[0.5, 1, -20], [-0.25, 1, 3]], shape=(30, 90), **options)
    result = everywhere(partial(warp, image))
    is_touched = warp(np.where(spots, 1e30, clean)) != warp(clean)
    np.testing.assert_array_equal(~np.isfinite(result), is_touched)
    np.testing.assert_array_equal(result[~is_touched], warp(clean)[~is_touched])
