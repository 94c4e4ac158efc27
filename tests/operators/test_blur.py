from functools import lru_cache

import numpy as np
import pytest
from filtering import route_of
from reference.blur import gaussian_blur as exact_blur
from support import (
    DTYPES,
    INTEGERS,
    TUNED,
    against_guard,
    assert_close,
    awkward_copies,
    everywhere,
    from_nchw,
    harsh,
    noise,
)

import megimg
from megimg import Pipeline, gaussian_blur, pad
from megimg._ops.blur import Gaussian
from megimg._options import BLUR_BORDERS
from megimg._plans import separable


def check(image, **options):
    result = everywhere(lambda: gaussian_blur(image, layout="HWC", **options))
    assert_close(result, exact_blur(image, **options), image.dtype)


def check_route(prefix, image, **options):
    check(image, **options)
    assert route_of(Pipeline().gaussian_blur(**options), image).startswith(prefix)


@pytest.mark.parametrize("sigma", [0.3, 0.6, 1.2, 3, 8, 12, 14, 30])
@pytest.mark.parametrize("dtype", TUNED)
def test_noise_large_enough_for_panels_and_threads(rng, dtype, sigma):
    check(noise(rng, (130, 263, 3), dtype), sigma=sigma)


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_sizes_channels_and_kernels(rng, dtype, border):
    def side():
        return int(rng.choice([1, 2, 3, rng.integers(4, 40), rng.integers(4, 40), 150]))

    for _ in range(25 if dtype in TUNED else 8):
        image = noise(rng, (side(), side(), rng.choice([1, 1, 2, 3, 4, 5, 33])), dtype)
        sigma = rng.choice([0, 0.2, 0.9, 2.5, 9, 200], 2)
        ksize = [int(rng.choice([1, 3, 5, 7, 9, 41, 0][: 7 if s else 6])) for s in sigma]
        value = noise(rng, image.shape[2], dtype).astype(float)
        check(image, sigma=sigma, ksize=ksize, border=border, border_value=value)


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("ksize", [3, 5, 7, 9, 11])
@pytest.mark.parametrize("dtype", TUNED)
def test_short_kernels(rng, dtype, ksize, border):
    for shape in (2, 3, 1), (21, 192, 1), (37, 101, 3), (14, 1024, 4), (19, 700, 37):
        image = against_guard(noise(rng, shape, dtype), rng.choice(["start", "end"]))
        options = {"sigma": (1.1, 1.7), "ksize": ksize, "border": border, "border_value": 7}
        if shape[0] > ksize:
            check_route("fused" if ksize <= 9 else "ring", image, **options)
        else:  # the kernel is folded, to a length that follows the border
            check(image, **options)


@pytest.fixture
def plans(monkeypatch):
    """Has every blur that can take the coarse method do so, and lists their plans."""
    made = []

    def plan(vertical, horizontal, height, width, border):
        halves = (
            separable.half_kernel(vertical, 10**6, border),
            separable.half_kernel(horizontal, 10**6, border),
        )
        made.append(separable.plan_coarsely(*halves))
        return made[-1]

    monkeypatch.setattr(separable, "_coarse_plan", plan)
    monkeypatch.setattr(separable, "_weights", lru_cache(separable._weights.__wrapped__))
    return made


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize(
    ("sigma", "ksize"),
    [(4, 0), (10, 61), (20, 121), (60, 0), ((0, 30), (1, 0)), ((30, 1), 0), (90, 151)],
)
def test_the_coarse_method(rng, plans, sigma, ksize, border):
    for shape in (1, 1, 1), (3, 17, 2), (150, 131, 3), (20, 900, 19):
        image = against_guard(noise(rng, shape), rng.choice(["start", "end"]))
        check_route("coarse", image, sigma=sigma, ksize=ksize, border=border, border_value=200)
    assert plans
    assert all(plans)


@pytest.mark.parametrize(("sigma", "ksize"), [(5, 31), (14, 85), (20, 121), (20, 161)])
def test_the_coarse_method_on_the_images_that_suit_it_worst(plans, sigma, ksize):
    """Such an image is white just where the method weighs a pixel more than it should."""
    gaussian_blur(np.zeros((1, 1), np.uint8), sigma, ksize=ksize)
    vertical, horizontal, blends = plans[0]
    side, centre = 2 * 96 + 1, 96

    def kernel(weights, step=1):
        half = np.zeros(centre + 1)
        half[: len(weights) * step : step] = weights / 65536
        return np.concatenate([half[:0:-1], [2 * half[0]], half[1:]])

    def fitted(axis):
        return np.convolve(kernel(axis.spline), kernel(axis.taps, axis.step), "same")

    exact = kernel(65536 * separable.half_kernel(Gaussian(sigma, ksize), side, "constant"))
    exact[centre] /= 2
    for row in range(vertical.step):
        shares = [32768 - blends[row, ::2].sum(), *blends[row, ::2]]
        rows = sum(
            s / 32768 * np.roll(fitted(vertical), (i - 1) * vertical.step)
            for i, s in enumerate(shares)
        )
        excess = np.outer(rows, fitted(horizontal)) - np.outer(np.roll(exact, row), exact)
        assert (
            255 * excess.clip(0).sum() <= (vertical.error + horizontal.error) / 128 + 0.002 < 0.47
        )
        for white in excess > 0, excess < 0:
            check_route("coarse", 255 * white[..., None].astype(np.uint8), sigma=sigma, ksize=ksize)


@pytest.mark.parametrize("border", BLUR_BORDERS)
def test_the_coarse_method_with_a_kernel_far_wider_than_the_image(rng, monkeypatch, border):
    """Folded for another period than the border's, such a kernel strays from the exact one."""
    fitted = []
    monkeypatch.setattr(
        separable, "_fit", lambda *halves: fitted.extend(map(np.frombuffer, halves))
    )
    wide, row = Gaussian(50, 401), noise(rng, (1, 23, 1), "float64")
    separable._coarse_plan(wide, wide, 4000, 23, border)
    half = fitted[1]
    padded = pad(row, (0, len(half) - 1), border=border).ravel()
    result = np.convolve(padded, np.concatenate([half[:0:-1], half]), "valid")
    exact = exact_blur(row, sigma=(0, 50), ksize=(1, 401), border=border)
    np.testing.assert_allclose(result, exact.ravel(), atol=1e-9)


def test_large_images_take_the_coarse_method_from_any_memory(rng):
    image = noise(rng, (300, 400, 3))
    check_route("coarse", image, sigma=12)
    for awkward in awkward_copies(image).values():
        np.testing.assert_array_equal(gaussian_blur(awkward, 12), gaussian_blur(image, 12))


@pytest.mark.parametrize("sigma", [4, 11, 20, 70])
def test_flat_stays_flat_by_the_coarse_method(plans, sigma):
    image = np.broadcast_to(np.arange(256, dtype=np.uint8), (40, 9, 256))
    np.testing.assert_array_equal(gaussian_blur(image, sigma, layout="HWC"), image)
    assert plans
    assert all(plans)


@pytest.mark.parametrize("sigma", [0.5, 2, 8, 12.7, 19, 60, 99])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_black_and_white_blocks(rng, dtype, sigma):
    check(harsh(rng, (5, 6, 1), dtype).repeat(40, 0).repeat(40, 1), sigma=sigma)


@pytest.mark.parametrize("sigma", [0.4, 1, 5, 12, 19, 40, 10000])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_flat_stays_flat(dtype, sigma):
    info = np.iinfo(dtype)
    values = np.linspace(info.min, info.max, 256 if dtype == "uint8" else 6).astype(dtype)
    image = np.broadcast_to(values, (90, 90, len(values)))[: 90 if sigma < 40 else 40]
    np.testing.assert_array_equal(gaussian_blur(image, sigma, layout="HWC"), image)


@pytest.mark.parametrize("border", BLUR_BORDERS)
def test_a_kernel_far_longer_than_the_image(rng, border):
    check(noise(rng, (14, 23, 3)), sigma=10000, border=border, border_value=9)


def test_nan_reaches_only_its_window(isa):
    image = np.zeros((20, 60), np.float32)
    image[10, 30] = np.nan
    assert np.argwhere(np.isnan(gaussian_blur(image, 1, ksize=(1, 3)))).tolist() == [
        [10, 29],
        [10, 30],
        [10, 31],
    ]


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "NCHW4", "CHWN4", "NHWCD4"])
def test_a_value_for_each_channel(rng, layout):
    batch, options = (
        noise(rng, (3, 8, 6, 7)),
        {"border": "constant", "border_value": range(0, 240, 30)},
    )
    expected = [
        exact_blur(image.transpose(1, 2, 0), 2, **options).transpose(2, 0, 1) for image in batch
    ]
    result = gaussian_blur(from_nchw(batch, layout), 2, layout=layout, **options)
    assert_close(result, from_nchw(np.array(expected), layout), "uint8")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "needs a sigma or a ksize"),
        ({"sigma": (2, None)}, ValueError, "each axis"),
        ({"sigma": -1}, ValueError, "sigma must be from 0"),
        ({"sigma": 1e9}, ValueError, "sigma must be from 0 to 1000000"),
        ({"sigma": np.nan}, ValueError, "finite"),
        ({"ksize": 4}, ValueError, "odd, such as 3 or 5"),
        ({"ksize": 3.0}, TypeError, "whole number"),
        ({"sigma": 1, "border": "transparent"}, ValueError, "border must be one of"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        gaussian_blur(np.zeros((4, 4), np.uint8), **arguments)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_sigma_of_0_leaves_its_axis_as_it_is(isa, rng, dtype):
    image = noise(rng, (20, 40, 3), dtype)
    for result in gaussian_blur(image, 0), Pipeline().gaussian_blur(0.0)(image):
        np.testing.assert_array_equal(result, image)
    np.testing.assert_array_equal(
        gaussian_blur(image, (2, 0)), gaussian_blur(image, 2, ksize=(0, 1))
    )
    np.testing.assert_array_equal(gaussian_blur(image, 0, ksize=5), gaussian_blur(image, ksize=5))
    np.testing.assert_array_equal(megimg.grad.gaussian_blur(image / 1, image, 0), image / 1)
