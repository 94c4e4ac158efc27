from functools import partial

import numpy as np
import pytest
from reference import pool as exact
from reference.filters import RADII
from support import BATCH_LAYOUTS, awkward_copies, everywhere, from_nchw, noise

import megimg
from megimg import grad
from megimg._options import BLUR_BORDERS, INTERPOLATIONS, POOL_MODES, SAMPLERS

TURNED = np.array([[0.83, 0.41, -4.3], [-0.37, 0.91, 3.7]])
TILTED = np.array([[0.9, 0.2, -1.53], [-0.1, 1.1, 1.257], [-0.003, 0.002, 1]])


def random_arguments(operator, rng, h, w):
    """Of a call that is linear in an image of this size."""

    def pick(options):
        return str(rng.choice(options))

    size, sampling = (
        rng.integers(1, 50, 2),
        {"interpolation": pick(SAMPLERS), "border": pick(BLUR_BORDERS)},
    )
    window, (top, left) = rng.integers(1, [h + 1, w + 1]), rng.integers(0, [h, w])
    means = [mode for mode in POOL_MODES if mode not in ("max", "min")]
    return {
        "resize": (size, {
            "interpolation": pick(INTERPOLATIONS),
            "antialias": rng.random() < 0.5,
            "box": (left + 0.5, top, w, h - 0.25) if rng.random() < 0.3 else None,
        }),
        "warp_affine": (TURNED + rng.normal(0, 0.3, (2, 3)), {"shape": size, **sampling}),
        "warp_perspective": (TILTED, {"shape": size, **sampling}),
        "remap": (rng.uniform(-1, 2, (*size, 2)) * (w, h), sampling),
        "rotate": (rng.choice([90, 180, -90, 33]), {"expand": rng.random() < 0.5, **sampling}),
        "crop": ((left, top, w, h), {}),
        "pad": (rng.integers(0, 25, (2, 2)), {"border": pick(BLUR_BORDERS)}),
        "gaussian_blur": (rng.choice([0.4, 2, 30], 2), {"border": pick(BLUR_BORDERS)}),
        "pool": (window, {
            "mode": pick(means), "stride": rng.integers(1, 5, 2), "padding": window // 2,
        }),
        "adaptive_pool": (size, {"mode": pick(means), "windows": "proportional"}),
    }[operator]  # fmt: skip


OPERATORS = [
    *["resize", "warp_affine", "warp_perspective", "remap", "rotate"],
    *["crop", "pad", "gaussian_blur", "pool", "adaptive_pool"],
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_each_image_gradient_is_the_adjoint(rng, operator, dtype):
    for _ in range(60):
        sides = rng.choice([1, 2, 5, 17, 40, 90], 2)
        image = noise(rng, (2, *sides, rng.choice([1, 3, 9])), dtype)
        argument, options = random_arguments(operator, rng, *sides)
        options["layout"] = "NHWC"
        result = getattr(megimg, operator)(image, argument, **options).astype(float)
        dy = noise(rng, result.shape, dtype)
        dx = everywhere(lambda: getattr(grad, operator)(dy, image, argument, **options))  # noqa: B023
        assert (dx.shape, dx.dtype) == (image.shape, image.dtype)
        tolerance = (1e-6 if dtype == "float32" else 1e-12) * dy.size**0.5 * 10
        assert (result * dy).sum() == pytest.approx((dx * image.astype(float)).sum(), abs=tolerance)


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_layout_dtype_and_stride(rng, operator):
    image, backward = noise(rng, (2, 64, 6, 9), "float32"), getattr(grad, operator)
    argument, options = random_arguments(operator, rng, 6, 9)
    dy = noise(
        rng, getattr(megimg, operator)(image, argument, layout="NCHW", **options).shape, "f4"
    )
    expected = backward(dy, image, argument, layout="NCHW", **options)
    for layout in BATCH_LAYOUTS:
        dx = backward(
            from_nchw(dy, layout), from_nchw(image, layout), argument, layout=layout, **options
        )
        np.testing.assert_allclose(dx, from_nchw(expected, layout), atol=1e-5)
    for copy in awkward_copies(dy).values():
        np.testing.assert_allclose(
            backward(copy, image, argument, layout="NCHW", **options), expected, atol=1e-5
        )
    for dtype, precision in ("float16", 2**-10), ("bfloat16", 2**-7):
        short = dy.astype(dtype)
        dx = backward(short, image.astype(dtype), argument, layout="NCHW", **options)
        expected = backward(short.astype("f4"), image, argument, layout="NCHW", **options)
        assert dx.dtype == dtype
        np.testing.assert_allclose(dx.astype("f4"), expected, precision, atol=1e-6)


def test_flip(rng):
    dy = noise(rng, (4, 5), "float32")
    np.testing.assert_array_equal(grad.flip(dy, dy, horizontal=True), dy[:, ::-1])


def differences(loss, point, step=1e-7):
    nudges = np.eye(point.size).reshape(-1, *point.shape) * step
    return np.reshape([loss(point + d) - loss(point - d) for d in nudges], point.shape) / (2 * step)


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("interpolation", RADII)
@pytest.mark.parametrize(
    ("operator", "wrt", "argument", "more"),
    [
        ("warp_affine", "matrix", TURNED + 0.00123, {}),
        (
            "warp_affine",
            "matrix",
            np.array([TURNED * 0.71, TURNED * 1.13]),
            {"direction": "src_to_dst"},
        ),
        ("warp_perspective", "matrix", TILTED, {"direction": "src_to_dst"}),
        ("warp_perspective", "matrix", np.array([TILTED] * 3), {"image_index": [1, 1, 0]}),
        ("remap", "map_xy", np.random.default_rng(1).uniform(-4, 12, (2, 5, 2)), {}),
        ("remap", "map_xy", np.random.default_rng(2).uniform(-4, 12, (2, 2, 3, 2)), {}),
    ],
)
def test_coordinates_match_finite_differences(
    rng, operator, wrt, argument, more, interpolation, border
):
    image, forward = noise(rng, (2, 2, 7, 9, 4), "float64"), getattr(megimg, operator)
    options = {"interpolation": interpolation, "border": border, "layout": "NCHW4", **more}
    options["border_value"] = np.linspace(-1, 1, 8)
    dy = noise(rng, forward(image, argument, **options).shape, "float64")
    dx, result = getattr(grad, operator)(dy, image, argument, wrt=("image", wrt), **options)
    expected = differences(lambda point: (forward(image, point, **options) * dy).sum(), argument)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5)
    assert dx.shape == image.shape


def test_whole_nearest_and_wild_positions():
    image, dy = np.float32([[1, 4, 9]]), np.ones((1, 3), np.float32)
    map_xy = np.float32([[[1, 0], [np.nan, 0], [0.5, np.inf]]])
    dx, slopes = grad.remap(dy, image, map_xy, wrt=("image", "map_xy"))
    assert dx.tolist() == [[0, 1, 0]]
    np.testing.assert_array_equal(slopes, np.float32([[[5, 0], [0, 0], [0, 0]]]), strict=True)
    assert not grad.remap(dy, image, map_xy, interpolation="nearest", wrt="map_xy").any()


def test_shared_images_add_up_and_unused_ones_get_zeros():
    dy, image = np.ones((2, 1, 2, 2), np.float32), np.ones((3, 1, 2, 2), np.float32)
    dx = grad.warp_affine(dy, image, np.eye(2, 3), image_index=[1, 1], layout="NCHW")
    assert dx.sum(axis=(1, 2, 3)).tolist() == [0, 8, 0]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_every_tied_maximum_gets_the_whole_gradient(rng, dtype):
    for _ in range(60):
        sides = rng.choice([1, 3, 10, 37, 90], 2)
        image = rng.integers(0, 4, (*sides, rng.choice([1, 3, 16, 19]))).astype(dtype)
        if rng.random() < 0.7:
            window, stride = rng.integers(1, np.minimum(sides, 11) + 1), rng.integers(1, 5, 2)
            call, argument, options = grad.pool, window, {"stride": stride, "padding": window // 2}
            rows, columns = map(exact.regular_windows, sides, window, stride, window // 2)
        else:
            call, argument, options = (
                grad.adaptive_pool,
                rng.integers(1, 14, 2),
                {"windows": "proportional"},
            )
            rows, columns = map(exact.proportional_windows, sides, argument)
        dy = rng.integers(-3, 4, (len(rows), len(columns), image.shape[2])).astype(dtype)
        expected = np.zeros_like(image)
        for i, j in np.ndindex(dy.shape[:2]):
            part = image[rows[i], columns[j]]
            expected[rows[i], columns[j]] += (part == part.max(axis=(0, 1))) * dy[i, j]
        dx = everywhere(lambda: call(dy, image, argument, mode="max", layout="HWC", **options))  # noqa: B023
        np.testing.assert_array_equal(dx, expected, strict=True)


def test_max_pooling_in_several_bands(rng):
    image = noise(rng, (70, 600, 4), "float64")
    dx = everywhere(lambda: grad.pool(np.ones_like(image), image, 3, stride=1, padding=1))
    assert dx.sum() == image.size
    assert (dx * image).sum() == pytest.approx(megimg.pool(image, 3, stride=1, padding=1).sum())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: grad.resize(x, x, 3), ValueError, r"the result's shape \(3, 3\)"),
        (lambda x: grad.resize(x.astype("u1"), x, 4), TypeError, "grad_output must be float"),
        (lambda x: grad.resize(x, x, 4, wrt="matrix"), ValueError, "wrt must be one of image"),
        (lambda x: grad.warp_affine(x, x, TURNED, antialias=True), ValueError, "antialias has no"),
        (lambda x: grad.warp_affine(x, x, TURNED, border="transparent"), ValueError, "transparent"),
        (lambda x: grad.pad(x, x, 0, border="transparent"), ValueError, "transparent has no"),
        (
            lambda x: grad.flip(x, megimg.Quantized(x.astype("i1"), "qint8", 1)),
            TypeError,
            "Quantized",
        ),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros((4, 4), np.float32))


def test_float16_overflows_quietly():
    dy = np.full((5, 5), 60000, np.float16)
    assert grad.pad(dy, dy[:1, :1], 2, border="replicate") == np.inf


@pytest.mark.parametrize("interpolation", RADII)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_weight_of_zero_passes_on_no_infinity(rng, interpolation, dtype, channels):
    gradient = noise(rng, (20, 40, channels), dtype)
    gradient[9, 17] = gradient[0, 0] = np.inf
    points = np.indices((20, 40))[::-1].transpose(1, 2, 0)
    for backward, geometry in (grad.warp_affine, np.eye(2, 3)), (grad.remap, points):
        call = partial(backward, gradient, gradient, geometry, interpolation=interpolation)
        np.testing.assert_array_equal(everywhere(call), gradient)
