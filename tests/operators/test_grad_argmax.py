"""The gradient of max pooling that `megimg.torch` has, which needs no PyTorch to test."""

from functools import partial

import numpy as np
import pytest
from reference.pool import gradient_to_one_maximum, proportional_windows, regular_windows
from support import BATCH_LAYOUTS, against_guard, awkward_copies, everywhere, from_nchw

from megimg._ops.gradients import gradient as any_gradient
from megimg._ops.registry import declared


def to_one_maximum(dy, image, layout, **given):
    name = "pool" if "window" in given else "adaptive_pool"
    values = (given.get(key, other.default) for key, other in declared(name).arguments.items())
    return any_gradient(name, dy, image, layout, "image", *values, without_ties=True)


def tied(rng, shape, dtype):
    """Few values, so that most windows tie, and some hold only the lowest or several NaNs."""
    values = [-np.inf, -0.0, 0.0, 1, np.inf, np.nan]
    odds = [[0.9, 0.04, 0.04, 0.02, 0, 0], [0.2, 0.2, 0.2, 0.3, 0.05, 0.05], [1, 0, 0, 0, 0, 0]]
    if rng.random() < 0.3:
        return rng.integers(0, 200, shape).astype(dtype)
    return rng.choice(values, shape, p=odds[rng.integers(3)]).astype(dtype)


def check(rng, image, rows, columns, **given):
    dy = rng.integers(1, 9, (len(rows), len(columns), image.shape[2])).astype(image.dtype)
    found = everywhere(partial(to_one_maximum, dy, image, "HWC", mode="max", **given))
    np.testing.assert_array_equal(found, gradient_to_one_maximum(image, dy, rows, columns))


def check_pool(rng, image, window, stride, padding):
    axes = zip(image.shape, window, stride, padding, strict=False)
    windows = [regular_windows(*axis) for axis in axes]
    check(rng, image, *windows, window=window, stride=stride, padding=padding)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 8, 16, 19])
def test_any_window_stride_and_padding(rng, dtype, channels):
    for width in 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 33, 50:
        shape = np.array([rng.integers(1, 40), width])
        image = against_guard(tied(rng, (*shape, channels), dtype), rng.choice(["start", "end"]))
        for most in 3, 24:
            window = rng.integers(1, np.minimum(shape + 2, most), endpoint=True)
            padding = np.maximum(rng.integers(0, window), window > shape)
            check_pool(rng, image, window, rng.choice([1, 1, 2, 3, 5], 2), padding)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("channels", [1, 3, 16, 19])
def test_proportional_windows(rng, dtype, channels):
    for h, w, height, width in rng.integers(1, [50, 70, 12, 20], (20, 4)):
        windows = proportional_windows(h, height), proportional_windows(w, width)
        image = tied(rng, (h, w, channels), dtype)
        check(rng, image, *windows, shape=(height, width), windows="proportional")


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 1), (9, 1, 1), (1, 9, 4), (9, 1, 4)])
def test_one_row_or_column(rng, shape):
    check_pool(rng, tied(rng, shape, "f4"), (3, 3), (1, 1), (1, 1))


@pytest.mark.parametrize(("window", "stride"), [(3, 2), (2, 5), (11, 2), (2, 150)])
def test_windows_that_straddle_the_bands_of_a_large_image(rng, window, stride):
    check_pool(rng, tied(rng, (200, 40, 64), "f4"), (window, 3), (stride, 4), (1, 1))


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_every_layout_and_kind_of_memory(isa, rng, layout):
    batch, dy = rng.integers(0, 3, (2, 64, 9, 11)).astype("f4"), rng.random((2, 64, 5, 6), "f4")
    gradient = partial(to_one_maximum, window=3, mode="max", stride=2, padding=1)
    expected, image = from_nchw(gradient(dy, batch, "NCHW"), layout), from_nchw(batch, layout)
    for copy in image, *awkward_copies(image).values():
        np.testing.assert_array_equal(gradient(from_nchw(dy, layout), copy, layout), expected)
