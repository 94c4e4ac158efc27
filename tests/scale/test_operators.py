"""Each operator family on over 4 GiB, as one picture of three shapes and as a batch."""

from functools import partial

import numpy as np
import pytest
from patches import (
    as_batch,
    assert_like_crops,
    assert_same_in_patches,
    linear_at,
    patches,
    scattered_map,
)

import megimg

pytestmark = pytest.mark.slow

DTYPE = "uint8"
LONG = 2**24 + 2  # past what float32 can count
SHAPES = {
    "square": (1, 38_100, 38_200, 3),
    "wide": (1, 86, LONG, 3),
    "tall": (1, LONG, 86, 3),
    "batch": (5_800, 500, 502, 3),
}


@pytest.fixture(params=SHAPES)
def batch(noise, request):
    return as_batch(noise, SHAPES[request.param])


def nhwc(operator, *arguments, **options):
    return lambda batch: operator(batch, *arguments, layout="NHWC", **options)


@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
def test_shrinking(batch, interpolation):
    call = nhwc(megimg.resize, scale=0.5, interpolation=interpolation, antialias=True)
    assert_like_crops(call, batch, scale=0.5, atol=interpolation != "nearest")


def test_enlarging(batch):
    quarter = batch[:, batch.shape[1] // 2 :, batch.shape[2] // 2 :]
    assert_like_crops(nhwc(megimg.resize, scale=2), quarter, scale=2, atol=1)


def test_shrinking_sparsely(batch):
    _, height, width, _ = batch.shape
    y, x = (
        (np.indices((9, 40))[axis] + 0.5) * side - 0.5
        for axis, side in enumerate((height / 9, width / 40))
    )
    result = megimg.resize(batch, (9, 40), layout="NHWC")
    assert np.abs(result[-1] - linear_at(batch[-1], x, y)).max() < 1


def test_blur(batch):
    assert_like_crops(nhwc(megimg.gaussian_blur, ksize=5), batch)


def test_colour(batch):
    assert_like_crops(nhwc(megimg.cvt_color, "RGB2YUV"), batch)


@pytest.mark.parametrize("mode", ["max", "average"])
def test_pool(batch, mode):
    assert_like_crops(nhwc(megimg.pool, 2, mode=mode), batch, scale=0.5)


def test_normalize(batch):
    quarter = batch[:, batch.shape[1] // 2 :, batch.shape[2] // 2 :]
    result = megimg.normalize(quarter, 0.5, 0.25, layout="NHWC")
    for patch in patches(result):
        np.testing.assert_allclose(result[patch], quarter[patch] / 255 * 4 - 2, atol=1e-6)


def test_flip(batch):
    result = megimg.flip(batch, horizontal=True, vertical=True, layout="NHWC")
    assert_same_in_patches(result, batch[:, ::-1, ::-1])


def test_pad_and_crop(batch):
    _, height, width, _ = batch.shape
    padded = megimg.pad(batch, 1, border="wrap", layout="NHWC")
    assert_same_in_patches(padded[:, 1:-1, 1:-1], batch)
    np.testing.assert_array_equal(padded[-1, -1, -41:-1], batch[-1, 0, -40:])
    corner = megimg.crop(padded, (width - 39, height - 39, width + 1, height + 1), layout="NHWC")
    np.testing.assert_array_equal(corner, batch[:, -40:, -40:])


def test_quarter_turn(batch):
    assert_same_in_patches(megimg.rotate(batch, 90, layout="NHWC"), np.rot90(batch, axes=(1, 2)))


def test_layouts(batch):
    planes = megimg.convert_layout(batch, "NHWC", "NCHW")
    assert_same_in_patches(np.moveaxis(planes, 1, 3), batch)
    pooled = megimg.adaptive_pool(planes[-1:, :, -40:, -40:], 1, mode="max", layout="NCHW")
    np.testing.assert_array_equal(pooled.ravel(), batch[-1, -40:, -40:].max(axis=(0, 1)))


@pytest.mark.parametrize("operator", [megimg.tile, megimg.repeat])
def test_expanding(batch, operator):
    half = batch[:, :, batch.shape[2] // 2 :]
    result = operator(half, (1, 1, 2, 1))
    for n, rows, columns in patches(result):
        x = np.r_[columns] % half.shape[2] if operator is megimg.tile else np.r_[columns] // 2
        np.testing.assert_array_equal(result[n, rows, columns], half[n, rows][:, x])


def test_warp_to_a_vast_result(batch):
    _, height, width, _ = batch.shape
    matrix = np.array([[1, 3 / height, 0.3], [-2 / width, 1, 0.6]])
    result = megimg.warp_affine(batch, matrix, layout="NHWC")
    for n, rows, columns in patches(result):
        y, x = np.mgrid[rows, columns]
        exact = linear_at(batch[n], *np.tensordot(matrix, [x, y, np.ones_like(x)], 1))
        assert np.abs(result[n, rows, columns] - exact).max() < 1


@pytest.mark.parametrize("bend", [0, 1e-5])
@pytest.mark.parametrize("turned", [False, True])
def test_warp_whose_rows_cross_the_whole_source(batch, bend, turned):
    count, height, width, _ = batch.shape
    matrix = np.array([[width / 299, 0, 0.3], [0, height / 299, 0.6], [bend, -bend, 1]])
    matrix = matrix[:, [1, 0, 2]] if turned else matrix
    [result] = megimg.warp_perspective(batch, matrix, 300, image_index=[count - 1], layout="NHWC")
    y, x = np.indices((300, 300))
    u, v, w = np.tensordot(matrix, [x, y, np.ones_like(x)], 1)
    assert np.abs(result - linear_at(batch[-1], u / w, v / w)).max() < 1


@pytest.mark.parametrize("upside_down", [False, True])
def test_remap(batch, rng, upside_down):
    batch = batch[:, ::-1] if upside_down else batch
    positions = scattered_map(rng, batch)
    remap = partial(megimg.remap, batch, layout="NHWC")
    assert (
        np.abs(remap(positions)[-1] - linear_at(batch[-1], *np.moveaxis(positions, 2, 0))).max() < 1
    )
    pixels = linear_at(batch[-1], *np.moveaxis(positions.round(), 2, 0))
    np.testing.assert_array_equal(remap(positions, interpolation="nearest")[-1], pixels)
    np.testing.assert_array_equal(remap(positions.round(), interpolation="cubic")[-1], pixels)


def test_antialiased_warp(batch):
    count, height, width, _ = batch.shape
    top, left = (max(side - 256, 0) // 8 * 8 for side in (height, width))
    # Whole halvings of the crop fall on the image's own.
    batch = batch[:, : height // 8 * 8, : width // 8 * 8]
    warp = partial(megimg.warp_affine, shape=(4, 4), antialias=True, layout="NHWC")
    whole = warp(batch, [[5, 0, left + 32], [0, 5, top + 32]], image_index=[count - 1])
    small = warp(batch[-1:, top:, left:].copy(), [[5, 0, 32], [0, 5, 32]])
    np.testing.assert_allclose(whole.astype(int), small, atol=1)
