import numpy as np
import pytest
from reference.blur import gaussian_blur as exact_blur
from support import DTYPES, INTEGERS, TUNED, assert_close, everywhere, from_nchw, harsh, noise

from megimg import gaussian_blur
from megimg._options import BLUR_BORDERS


def check(image, **options):
    result = everywhere(lambda: gaussian_blur(image, layout="HWC", **options))
    assert_close(result, exact_blur(image, **options), image.dtype)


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
        ({"sigma": (2, 0)}, ValueError, "each axis"),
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
