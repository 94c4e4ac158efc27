import numpy as np
import pytest
from reference import warp as exact
from reference.filters import RADII
from support import (
    BATCH_LAYOUTS,
    DTYPES,
    TUNED,
    against_guard,
    assert_close,
    everywhere,
    from_nchw,
    harsh,
    noise,
)
from warping import KERNELS, TILTED, TURNED, check

from megimg import grad, remap, resize, warp_affine, warp_perspective
from megimg._arrays.layouts import LAYOUTS
from megimg._options import BORDERS


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", KERNELS)
@pytest.mark.parametrize("dtype", TUNED)
def test_noise(rng, dtype, interpolation, border):
    image, options = (
        noise(rng, (97, 290, 3), dtype),
        {"interpolation": interpolation, "border": border},
    )
    check(rng, image, TURNED, (41, 301), **options)
    check(rng, image, TILTED, (41, 301), **options)


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_sizes_channels_and_maps(rng, dtype):
    def side():
        return int(rng.choice([1, 2, 3, rng.integers(4, 40), rng.integers(4, 40), 70]))

    for _ in range(120 if dtype in TUNED else 30):
        image = noise(rng, (side(), side(), rng.choice([1, 1, 2, 3, 4, 5, 7, 8, 19])), dtype)
        options = {"interpolation": str(rng.choice(KERNELS)), "border": str(rng.choice(BORDERS))}
        shape, kind = (min(side(), 9), side()), rng.integers(3)
        if kind == 0:
            map_xy = rng.uniform(-1.5, 2.5, (*shape, 2)) * image.shape[1::-1]
            check(rng, image, map_xy.astype(rng.choice(["f4", "f8"])), **options)
        else:
            matrix = np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.5, 0.5, 9]] * [[1], [1], [0.02]]
            check(rng, image, matrix[: kind + 1], shape, **options)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic", "lanczos4"])
@pytest.mark.parametrize(
    ("dtype", "channels"), [("u1", 1), ("u1", 3), ("u2", 3), ("f4", 3), ("u1", 5)]
)
def test_mostly_outside_the_source(rng, dtype, channels, interpolation, border):
    options = {"interpolation": interpolation, "border": border}
    image = against_guard(noise(rng, (20, 45, channels), dtype), "end")
    for view in image, image[::-1]:
        check(rng, view, [[0.61, 0.2, -70.3], [0.013, 4.1, -20.2]], (14, 300), **options)
    check(rng, image, [[1, 0, -99.5], [0, 1, 17.5]], (5, 300), **options)  # all ties


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("interpolation", RADII)
def test_overshoot_is_clamped(rng, dtype, interpolation):
    check(rng, harsh(rng, (60, 90, 1), dtype), TURNED, (50, 70), interpolation=interpolation)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", KERNELS)
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_wild_positions(rng, dtype, interpolation, border):
    wild = [
        np.nan,
        np.inf,
        -np.inf,
        1e300,
        -1e300,
        2**30,
        -(2**31),
        3e9,
        70001.25,
        -0.5,
        0.5,
        2.5,
        4,
    ]
    map_xy, options = (
        np.dstack(np.meshgrid(wild, wild)),
        {"interpolation": interpolation, "border": border},
    )
    image = against_guard(noise(rng, (5, 7, 3), dtype), "end")
    check(rng, image, map_xy, **options)
    for matrix in (
        [[1, 0, 0], [0, 1, 0], [0.25, 0, -1]],  # W is zero down a column
        [[1, 0, 1], [0, 1, 1], [0, 0, 0]],
        [[np.nan, 0, 0], [0, 1, 0]],
        [[1e308, 0, 0], [0, -1e20, 3]],
        [[0, 0, 2.5], [0, 0, 1.5]],
    ):
        check(rng, image, matrix, (6, 40), **options)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
def test_very_long_sides(rng, interpolation, border):
    wide, options = noise(rng, (5, 60000, 1)), {"interpolation": interpolation, "border": border}
    check(rng, wide, [[1.0003, 0, -7.3], [0.00002, 1, 0.4]], (2, 60000), **options)
    check(rng, wide.swapaxes(0, 1), [[0, 1, 0.3], [-301.7, 0, 130000.2]], (3, 600), **options)


def test_rows_beyond_32_bit_offsets(isa, rng):
    memory = np.zeros(5 * 2**30, np.uint8)  # only the pages that are written exist
    image = np.lib.stride_tricks.as_strided(memory, (40, 300, 3), (2**27, 3, 1))
    image[...] = noise(rng, image.shape)
    for view in image, image[::-1]:
        for interpolation in "nearest", "linear", "cubic":
            options = {"shape": (40, 300), "interpolation": interpolation}
            for matrix in TURNED, [[1, 0, 0.5], [0.01, 1, 0.25]]:
                expected = exact.remap(view, exact.positions(matrix, (40, 300)), interpolation)
                assert_close(warp_affine(view, matrix, **options), expected, "uint8")


@pytest.mark.parametrize("interpolation", KERNELS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [1, 3, 17])
def test_whole_pixel_shifts_are_exact(isa, rng, dtype, interpolation, channels):
    image = noise(rng, (20, 50, channels), dtype)
    if dtype.endswith(("float16", "float32", "float64")):
        image[5, 9], image[10, 30], image[-1, -2], image[0, 1] = np.nan, np.inf, np.nan, -np.inf
    options = {"interpolation": interpolation, "layout": "HWC"}
    same = warp_perspective(image, 3 * np.eye(3), antialias=True, **options)
    np.testing.assert_array_equal(same.astype(float), image.astype(float))
    rolled = warp_affine(image, [[1, 0, 2], [0, 1, -3]], border="wrap", **options)
    np.testing.assert_array_equal(
        rolled.astype(float), np.roll(image, (3, -2), (0, 1)).astype(float)
    )


@pytest.mark.parametrize("dtype", ["bool", "uint32", "int64", "uint64", "complex128"])
def test_nearest_keeps_labels(isa, rng, dtype):
    label = 2**31 + 1 if dtype == "uint32" else 2**62 + 1
    image = (rng.integers(0, 2, (9, 40)) * label).astype(dtype)
    result = warp_affine(
        image,
        [[1, 0, 1.2], [0, 1, 0]],
        interpolation="nearest",
        border="constant",
        border_value=True if dtype == "bool" else label,
    )
    expected = np.hstack([image[:, 1:], np.full((9, 1), label).astype(dtype)])
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("interpolation", RADII)
def test_the_matrix_that_matches_resize(rng, interpolation):
    """As docs/warps.md gives it."""
    image, (height, width) = noise(rng, (30, 47, 3), "float32"), (44, 21)
    sy, sx = image.shape[0] / height, image.shape[1] / width
    matrix = [[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2]]
    np.testing.assert_allclose(
        warp_affine(image, matrix, (height, width), interpolation=interpolation),
        resize(image, (height, width), interpolation=interpolation),
        atol=3e-6,
    )


def test_src_to_dst_inverts(rng):
    image = noise(rng, (30, 40), "float64")
    forward = warp_perspective(image, np.linalg.inv(TILTED), direction="SRC_TO_DST")
    np.testing.assert_allclose(forward, warp_perspective(image, TILTED), atol=1e-11)


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_stacks_and_values_for_each_channel(rng, layout):
    batch, index = noise(rng, (3, 64, 8, 11)), [2, 0, 2, 1]
    matrices = np.eye(3) + rng.normal(0, 0.1, (4, 3, 3)) * [[1], [1], [0.1]]
    options = {"border": "constant", "border_value": np.arange(64)}
    expected = np.array(
        [
            warp_perspective(batch[i], m, layout="CHW", **options)
            for i, m in zip(index, matrices, strict=True)
        ]
    )
    result = warp_perspective(
        from_nchw(batch, layout), matrices, image_index=index, layout=layout, **options
    )
    np.testing.assert_array_equal(result, from_nchw(expected, layout))

    maps = np.array([exact.positions(m, (8, 11)) for m in matrices])
    expected = remap(batch[index], maps, layout="NCHW", **options)
    result = remap(from_nchw(batch[index], layout), maps, layout=layout, **options)
    np.testing.assert_array_equal(result, from_nchw(expected, layout))


@pytest.mark.parametrize(
    ("value", "dtype", "stored"),
    [
        (7.8, "u1", 8),
        (-2.5, "i1", -3),
        (255.4, "u1", 255),
        (-0.4, "u2", 0),
        (-3.4028235e38, "f4", np.finfo("f4").min),
        (-np.inf, "f2", -np.inf),
        (0.25, "f4", 0.25),
    ],
)
def test_border_value_is_rounded(value, dtype, stored):
    far = [[1, 0, 99], [0, 1, 0]]
    result = warp_affine(np.ones((2, 2, 3), dtype), far, border="constant", border_value=value)
    assert (result == stored).all()


@pytest.mark.parametrize("order", ["C", "F"])
def test_transparent_draws_over_its_own_source(rng, order):
    image = np.asarray(noise(rng, (30, 40, 3)), order=order)
    expected = warp_affine(image, TURNED, border="transparent", out=image.copy())
    warp_affine(image, TURNED, border="transparent", out=image)
    np.testing.assert_array_equal(image, expected)


def test_out_may_be_the_map(rng):
    image, map_xy = noise(rng, (9, 9, 2), "f4"), rng.uniform(0, 8, (40, 300, 2)).astype("f4")
    expected = remap(image, map_xy[::-1])
    np.testing.assert_array_equal(remap(image, against_guard(map_xy[::-1], "end")), expected)
    remap(image, map_xy, out=map_xy[::-1])
    np.testing.assert_array_equal(map_xy, expected)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"matrix": 2 * np.eye(3)}, ValueError, "use warp_perspective"),
        ({"matrix": [[1, 0, 0], [0, 1]]}, ValueError, "matrix must be 2x3"),
        ({"matrix": "1 0 0"}, TypeError, "real numbers"),
        ({"matrix": np.zeros((3, 2, 3))}, ValueError, r"one for each image \(2\)"),
        ({"matrix": np.zeros((2, 2, 3)), "image_index": [0]}, ValueError, "each image_index"),
        ({"image_index": [0, 2]}, ValueError, "from 0 to 1"),
        ({"image_index": [-1]}, ValueError, "from 0 to 1"),
        ({"image_index": [0.5]}, TypeError, "whole numbers"),
        ({"image_index": [[0]]}, ValueError, "a list of indices"),
        (
            {"matrix": [[0.1, 0.2, 0], [0.3, 0.6, 1]], "direction": "src_to_dst"},
            ValueError,
            "singular",
        ),
        ({"direction": "forward"}, ValueError, "dst_to_src, src_to_dst"),
        ({"interpolation": "area"}, ValueError, "interpolation must be one of"),
        ({"border": "transparent"}, ValueError, "needs out"),
        ({"border_value": (1, 2)}, ValueError, "each of 3 channels"),
        ({"border_value": np.nan}, ValueError, "NaN"),
        ({"border_value": "red"}, TypeError, "must be a number"),
        ({"shape": (0, 3)}, ValueError, "shape must be from 1"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        warp_affine(
            np.zeros((2, 4, 4, 3), np.uint8), layout="NHWC", **{"matrix": TURNED} | arguments
        )


@pytest.mark.parametrize("shape", [(4, 4), (4, 4, 3), (0, 4, 2), (2, 4, 4, 2)])
def test_bad_maps(shape):
    with pytest.raises(ValueError, match="map_xy must be"):
        remap(np.zeros((4, 4), np.uint8), np.zeros(shape))


@pytest.mark.parametrize("dtype", ["uint16", "int16"])
def test_16_bits_stay_within_a_level_under_long_perspective_steps(rng, dtype):
    image, matrix = harsh(rng, (6, 6000, 1), dtype), [[7.3, 0.01, 0.3], [0, 0.9, 0.1], [1e-7, 0, 1]]
    result = everywhere(lambda: warp_perspective(image, matrix, (4, 800), interpolation="cubic"))
    assert_close(result, exact.remap(image, exact.positions(matrix, (4, 800)), "cubic"), dtype)


def test_ragged_lists_are_named():
    image, ragged = np.zeros((2, 2), np.uint8), [[0], [0, 0]]
    with pytest.raises(ValueError, match="image must be numbers in rows of one length"):
        warp_affine(ragged, np.eye(2, 3))
    with pytest.raises(ValueError, match="image_index must be numbers in rows of one length"):
        warp_affine(image, np.eye(2, 3), image_index=ragged)
    with pytest.raises(ValueError, match="map_xy must be numbers in rows of one length"):
        remap(image, [ragged])


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
@pytest.mark.parametrize("matrix", [[], np.zeros((0, 2, 3)), TURNED])
def test_no_indices_give_an_empty_batch_and_no_gradient(layout, matrix):
    image, empty = (
        from_nchw(np.ones(shape, "f4"), layout) for shape in [(2, 64, 5, 6), (1, 64, 3, 4)]
    )
    empty = empty.take([], axis=LAYOUTS[layout].axes[0])
    options = {"image_index": [], "layout": layout, "direction": "src_to_dst"}
    for more in {}, {"antialias": True}, {"premultiply": True}, {"out": empty}:
        result = warp_affine(image, matrix, (3, 4), **options, **more)
        assert (result.shape, result.dtype) == (empty.shape, empty.dtype)
    gradients = grad.warp_affine(empty, image, matrix, (3, 4), **options, wrt=("image", "matrix"))
    for gradient, argument in zip(gradients, (image, matrix), strict=True):
        np.testing.assert_array_equal(gradient, np.zeros(np.shape(argument)))
        assert gradient.shape == np.shape(argument)


def test_a_layout_of_one_image_cannot_hold_none():
    with pytest.raises(ValueError, match="add a batch axis"):
        warp_affine(np.ones((4, 4)), TURNED, image_index=[])
