"""Each gradient family on a picture of over 4 GiB."""

from functools import partial

import numpy as np
import pytest
from patches import (
    as_batch,
    assert_like_crops,
    assert_same_in_patches,
    linear_at,
    neighbours,
    patches,
    scattered_map,
)

from megimg import grad

pytestmark = pytest.mark.slow

DTYPE = "float32"


@pytest.fixture
def batch(noise):
    return as_batch(noise, (1, 19_000, 19_200, 3))


@pytest.mark.parametrize(
    ("gradient", "step"),
    [
        (partial(grad.resize, scale=0.5, antialias=True), 2),
        (partial(grad.pool, window=2), 2),
        (partial(grad.pool, window=2, mode="average"), 2),
        (partial(grad.gaussian_blur, ksize=5, border="reflect"), 1),
        (partial(grad.cvt_color, code="RGB2YUV"), 1),
        (partial(grad.normalize, mean=0, std=(1, 2, 4)), 1),
        (partial(grad.warp_affine, matrix=[[1, 0, 0.25], [0, 1, -1.5]]), 1),
    ],
    ids=lambda value: value.func.__name__ if callable(value) else "",
)
def test_like_crops(batch, gradient, step):
    dy = batch[:, -batch.shape[1] // step :, -batch.shape[2] // step :]
    assert_like_crops(partial(gradient, layout="NHWC"), dy, batch, atol=1e-3)


def test_flip(batch):
    assert_same_in_patches(grad.flip(batch, batch, vertical=True, layout="NHWC"), batch[:, ::-1])


def test_repeat(batch):
    dx = grad.repeat(batch, batch[:, :, ::2], (1, 1, 2, 1))
    for n, rows, columns in patches(batch):
        pairs = batch[n, rows, columns]
        half = slice(columns.start // 2, columns.stop // 2)
        np.testing.assert_array_equal(dx[n, rows, half], pairs[:, ::2] + pairs[:, 1::2])


def test_remap(batch, rng):
    positions = scattered_map(rng, batch)
    x, y = np.moveaxis(positions, 2, 0)
    dy = np.ones((1, *x.shape, 3), "f4")
    dx, slopes = grad.remap(dy, batch, positions, layout="NHWC", wrt=("image", "map_xy"))
    step = 1 / 64
    exact = (linear_at(batch[0], x, y + step) - linear_at(batch[0], x, y)).sum(axis=2) / step
    np.testing.assert_allclose(slopes[..., 1], exact, atol=1e-2)
    for index, weights in neighbours(batch[0], x, y):
        np.subtract.at(dx[0], index, weights)
    assert max(dx.max(), -dx.min()) < 1e-3
