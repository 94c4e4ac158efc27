import numpy as np
import pytest
from filtering import route_of
from reference import pool as exact
from support import DTYPES, INTEGERS, against_guard, assert_close, everywhere, harsh, noise

from megimg import Pipeline, Quantized, adaptive_pool, pool
from megimg._options import POOL_MODES


def assert_pooled(result, expected, dtype, mode, area=1):
    if mode == "sum" and result.dtype.kind == "f":  # which loses as much with each term
        assert result.itemsize == max(np.dtype(dtype).itemsize, 4)
        np.testing.assert_allclose(result, expected, rtol=0, atol=3e-7 * area)
    elif mode in ("max", "min") or result.dtype.kind in "iu":
        assert result.dtype == dtype or mode == "sum"
        np.testing.assert_array_equal(result.astype(expected.dtype), expected, strict=True)
    else:
        assert_close(result, expected, dtype, float32_error=3e-7)


def check(image, window, mode, stride, padding):
    options = {"mode": mode, "stride": stride, "padding": padding}
    result = everywhere(lambda: pool(image, window, layout="HWC", **options))
    assert_pooled(
        result,
        exact.pool(image, window, **options),
        image.dtype,
        mode,
        np.prod(np.broadcast_to(window, 2)),
    )


def random_image(rng, dtype):
    sides = [rng.choice([1, 2, rng.integers(3, 20), rng.integers(20, 80), 150]) for _ in "yx"]
    return noise(rng, (*sides, rng.choice([1, 1, 2, 3, 4, 8, 9, 37])), dtype)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_windows(rng, dtype, mode):
    for _ in range(40):
        image = random_image(rng, dtype)
        window = rng.choice([1, 2, 3, 3, 5, 9, 16, 27, 70], 2)
        padding = rng.integers(0, window + (3 if mode == "average" else 0)) * rng.integers(2)
        window = np.minimum(window, image.shape[:2] + 2 * padding)
        check(image, window, mode, rng.choice([1, 1, 2, 2, 3, 11], 2), padding)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float32", "float64"])
def test_small_windows(rng, dtype, mode):
    for channels in 1, 2, 3, 4, 5, 16, 67, 300:
        for width in 4, int(rng.integers(5, 140)), 2200 // channels:
            image = noise(rng, (40 if width < 140 else 7, width, channels), dtype)
            window = rng.integers(1, 5, 2)
            for stride in 1, 2, rng.integers(1, 5, 2):
                guarded = against_guard(image, rng.choice(["start", "end"]))
                check(guarded, window, mode, stride, rng.integers(0, window) * rng.integers(2))


@pytest.mark.parametrize("channels", [1, 3, 4, 8, 16])
def test_padding_leaves_the_sign_of_zero(channels):
    image = np.full((6, 30, channels), -0.0, np.float32)
    for stride in 1, 2, 3:
        options = {"mode": "average", "stride": stride, "padding": 1, "layout": "HWC"}
        assert np.signbit(everywhere(lambda: pool(image, 3, **options))).all()  # noqa: B023


@pytest.mark.parametrize("window", [2, 3, 6])
def test_many_small_planes(rng, window):
    batch = noise(rng, (7, 59, 12, 19), "float32")
    result = everywhere(lambda: pool(batch, window, stride=2, padding=1, layout="NCHW"))
    for image, pooled in zip(batch, result, strict=True):
        expected = exact.pool(image.transpose(1, 2, 0), window, "max", 2, 1)
        np.testing.assert_array_equal(pooled.transpose(1, 2, 0), expected)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_adaptive_windows(rng, dtype, mode):
    for _ in range(12):
        image, shape = random_image(rng, dtype), rng.choice([1, 2, 7, 10, 33], 2)
        options = {"mode": mode, "layout": "HWC"}
        result = everywhere(lambda: adaptive_pool(image, shape, windows="proportional", **options))  # noqa: B023
        windows = map(exact.proportional_windows, image.shape, shape)
        cut = dtype == "int8" and mode == "average"
        area = np.prod(image.shape[:2] // shape + 2)
        assert_pooled(result, exact.over_windows(image, *windows, mode, cut=cut), dtype, mode, area)

        shape = np.minimum(shape, image.shape[:2])
        stride = image.shape[:2] // shape
        window = image.shape[:2] - (shape - 1) * stride
        expected = exact.pool(image, window, mode, stride, 0)
        assert_pooled(adaptive_pool(image, shape, **options), expected, dtype, mode, window.prod())


@pytest.mark.parametrize("mode", ["max", "average"])
def test_proportional_windows_are_pytorchs(rng, mode):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    theirs = getattr(torch.nn.functional, f"adaptive_{mode[:3].replace('ave', 'avg')}_pool2d")
    for _ in range(30):
        batch, shape = noise(rng, (2, 3, *rng.integers(1, 40, 2)), "f4"), rng.integers(1, 50, 2)
        ours = adaptive_pool(batch, shape, mode=mode, windows="proportional", layout="NCHW")
        np.testing.assert_allclose(ours, theirs(torch.from_numpy(batch), shape.tolist()), atol=1e-6)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "float32"])
def test_large_overlapping_windows_in_several_bands(rng, dtype, mode):
    image = noise(rng, (330, 170, 1), dtype)
    for window, stride, padding in (15, 1, 7), ((101, 128), 1, 50), ((129, 130), 2, 0):
        check(image, window, mode, stride, padding)
        step = Pipeline().pool(window, mode=mode, stride=stride, padding=padding)
        assert route_of(step, image) == ("sliding", "sliding")


@pytest.mark.parametrize("mode", ["average", "average_exclude_padding", "sum"])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_sums_are_exact_at_any_area(rng, dtype, mode):
    for side in 8, 128, 724, 1600:
        image = harsh(rng, (side, side, 3), dtype)
        image[..., 1] = np.iinfo(dtype).max
        image[..., 2] = np.iinfo(dtype).min + (np.arange(side) % 2)  # a tie
        result = pool(image, side, mode=mode, stride=side // 2, padding=side // 2)
        assert_pooled(result, exact.pool(image, side, mode, side // 2, side // 2), dtype, mode)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_mean_of_a_whole_large_image(dtype):
    image = np.full((3000, 4000), 0.3, dtype)
    assert adaptive_pool(image, 1) == image[0, 0]


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("window", [3, 21])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_and_infinity_stay_in_their_windows(isa, dtype, window, mode):
    image = np.ones((90, 100, 1), dtype)
    image[20, 20], image[60, 70], image[:30, 70:] = np.nan, np.inf, -np.inf
    expected = exact.pool(image, window, mode, 1, 1).astype(dtype)
    np.testing.assert_allclose(pool(image, window, mode=mode, stride=1, padding=1), expected, 1e-3)


@pytest.mark.parametrize(
    ("dtype", "window", "wider"),
    [
        ("uint8", 2, "uint16"),
        ("uint8", 17, "uint32"),
        ("int8", 16, "int16"),
        ("uint16", 2, "uint32"),
        ("int32", 2, "int64"),
        ("bool", 15, "uint8"),
        ("bool", 16, "uint16"),
        ("float16", 2, "float32"),
        ("float32", 2, "float32"),
    ],
)
def test_a_sum_has_the_narrowest_type_that_cannot_clip(dtype, window, wider):
    result = pool(np.ones((window, window), dtype), window, mode="sum")
    assert (result.dtype, result.item()) == (wider, window**2)


@pytest.mark.parametrize("mode", [mode for mode in POOL_MODES if mode != "sum"])
@pytest.mark.parametrize("kind", ["qint8", "quint8", "qint4", "quint4", "qint32"])
def test_quantized(isa, rng, kind, mode):
    image = Quantized.from_float(rng.normal(0, 9, (11, 40, 3)), kind, 1, zero_point=5)
    options = {"mode": mode, "stride": 2, "padding": 4 if mode == "average" else 1}
    zero_point = 5 if kind.startswith("quint") else 0
    expected = exact.pool(image.data, 4, zero_point=zero_point, quantized=True, **options)
    np.testing.assert_array_equal(pool(image, 4, **options).data, expected)


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [("bool", 0), ("int64", -9), ("int64", 2**62), ("uint64", 2**63), ("longdouble", 0)],
)
@pytest.mark.parametrize("mode", ["max", "min"])
def test_extremes_take_any_real_dtype(rng, dtype, offset, mode):
    is_rare = rng.integers(0, 8, (9, 40, 2)) == 7
    image = (is_rare == (mode == "max")).astype(dtype) + np.array(offset, dtype)
    if dtype == "longdouble":
        image[4, 4] = np.nan
    expected = exact.pool(image, 3, mode, 2, 1).astype(dtype)
    result = pool(image, 3, mode=mode, stride=2, padding=1)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda image: pool(image, 5), ValueError, "must fit in the image"),
        (lambda image: pool(image, 0), ValueError, "window must be from 1"),
        (lambda image: pool(image, 2, stride=0), ValueError, "stride must be from 1"),
        (lambda image: pool(image, 2, padding=-1), ValueError, "padding must be from 0"),
        (lambda image: pool(image, 2, padding=2), ValueError, "lies outside"),
        (lambda image: pool(image, 2, mode="mean"), ValueError, "one of max, average"),
        (lambda image: pool(image > 0, 2, mode="average"), TypeError, 'mode="max"'),
        (lambda image: pool(Quantized(image, "quint8", 1), 2, mode="sum"), ValueError, "no sum"),
        (lambda image: pool(image * 1j, 2), TypeError, "real numbers"),
        (lambda image: adaptive_pool(image, 5), ValueError, "proportional ones can"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros((4, 4), np.uint8))
