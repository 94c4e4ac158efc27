import tracemalloc
from functools import partial

import numpy as np
import pytest
from PIL import Image
from reference.filters import RADII
from reference.resize import resize as exact_resize
from support import DTYPES, INTEGERS, TUNED, assert_close, everywhere, harsh, noise

from megimg import num_threads, resize

NEAREST = ["nearest", "nearest_exact"]
METHODS = [{"interpolation": name} for name in [*NEAREST, "area", *RADII]] + [
    {"interpolation": name, "antialias": True} for name in RADII
]


def label(method):
    return method["interpolation"] + "-antialiased" * ("antialias" in method)


def check(image, shape, **options):
    result = everywhere(lambda: resize(image, shape, layout="HWC", **options))
    assert_close(result, exact_resize(image, shape, **options), image.dtype)


@pytest.mark.parametrize("method", METHODS, ids=label)
@pytest.mark.parametrize("dtype", TUNED)
def test_noise_large_enough_for_tiles_and_threads(rng, dtype, method):
    image = noise(rng, (150, 701, 3), dtype)
    for shape in [(93, 437), (201, 811), (37, 61), (170, 29)]:
        check(image, shape, **method)


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_sizes_channels_and_boxes(rng, dtype):
    def side():
        return int(rng.choice([1, 2, 3, rng.integers(4, 70), rng.integers(4, 70), 130]))

    for _ in range(150 if dtype in TUNED else 40):
        image = noise(rng, (side(), side(), rng.choice([1, 1, 2, 3, 3, 4, 5, 7, 16, 33])), dtype)
        options = dict(METHODS[rng.integers(len(METHODS))])
        if rng.random() < 0.3:
            top, bottom = np.sort(rng.choice(4 * image.shape[0] + 1, 2, replace=False)) / 4
            left, right = np.sort(rng.choice(4 * image.shape[1] + 1, 2, replace=False)) / 4
            options["box"] = left, top, right, bottom
        elif options["interpolation"] in RADII and "antialias" not in options:
            options["align_corners"] = rng.random() < 0.3
        check(image, (side(), side()), **options)


@pytest.mark.parametrize("method", METHODS[2:], ids=label)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16"])
def test_overshoot_is_clamped_once(rng, dtype, method):
    for shape in [(131, 167), (40, 50), (13, 17)]:
        check(harsh(rng, (64, 80, 1), dtype), shape, **method)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("n", [17, 50, 190, 1000, 5000, 60000])
def test_long_windows_keep_their_precision(rng, dtype, n):
    top = np.iinfo(dtype).max
    stripes = np.broadcast_to((np.arange(n) % 2 * top).astype(dtype)[:, None, None], (n, 3, 1))
    for image in (stripes, noise(rng, (n, 3, 1), dtype), np.full((n, 3, 1), top - 2, dtype)):
        for method in ({"interpolation": "area"}, {"interpolation": "lanczos3", "antialias": True}):
            check(image, (2, 3), **method)
            check(np.ascontiguousarray(image.swapaxes(0, 1)), (3, 2), **method)


@pytest.mark.parametrize("dtype", TUNED)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 9])
def test_sparse_sampling(rng, dtype, channels):
    image = noise(rng, (200, 3001, channels), dtype)
    for name in ("linear", "cubic", "lanczos4"):
        check(image, (19, 151), interpolation=name)
        check(image[:7], (19, 3), interpolation=name, align_corners=True)


@pytest.mark.parametrize("dtype", [*TUNED, "int16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7, 40])
def test_short_filters_at_every_distance_between_taps(rng, dtype, channels):
    """The distance decides how taps are loaded; the row's end, where results are stored."""
    image = noise(rng, (41, 2400 // channels, channels), dtype)
    for scale in (1 / 40, 1 / 13, 1 / 6, 0.3, 0.52, 0.8, 1.7):
        width = max(round(image.shape[1] * scale), 1)
        for height in (9, 27):
            check(image, (height, width))
        if scale > 0.5:
            check(image, (70, width), interpolation="cubic")
            check(image, (30, width), interpolation="area")
    for name in ("lanczos3", "lanczos4"):
        check(image[:, :50], (70, 93), interpolation=name)
        check(image[:7, :5], (9, 93), interpolation=name)


@pytest.mark.parametrize("dtype", TUNED)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 9, 16])
def test_halving(rng, dtype, channels):
    for width in (64, 67, 85, 200):
        image = noise(rng, (37, 2 * width + 3, channels), dtype)
        check(image[:36, :-3], (18, width), interpolation="area")
        check(image, (18, width), box=(3, 1, 2 * width + 3, 37))
        halve = partial(resize, shape=(18, width), layout="HWC")
        mirrored = image[:36, :-3, ::-1]  # goes the general way
        np.testing.assert_array_equal(halve(mirrored), halve(mirrored.copy()))


@pytest.mark.parametrize("dtype", TUNED)
def test_picking_windows_of_every_size(rng, dtype):
    for channels in (1, 2, 4, 8, 16, 17):
        check(noise(rng, (30, 700, channels), dtype), (5, 33), interpolation="cubic")


def test_a_source_too_large_for_the_caches(rng):
    image = noise(rng, (2100, 8000, 1), "uint8")
    box = (7000, 2000, 8000, 2100)
    result = everywhere(lambda: resize(image, (60, 700), box=box))
    exact = exact_resize(image[1990:, 6990:], (60, 700), box=(10, 10, 1010, 110))
    assert_close(result, exact, image.dtype)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("shape", [(11, 134), (16, 201), (11, 300), (23, 134)])
def test_a_shrink_keeps_infinities_from_taps_of_no_weight(rng, channels, shape):
    spots = rng.random((31, 400, channels)) < 0.05
    image = np.where(spots, np.inf, -0.0).astype(np.float32)
    result = everywhere(lambda: resize(image, shape, align_corners=True))
    weighed = exact_resize(spots.astype(float), shape, align_corners=True) > 1e-12
    np.testing.assert_array_equal(result, np.where(weighed, np.inf, 0))
    np.testing.assert_array_equal(np.signbit(result), ~weighed)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16"])
def test_filters_that_only_copy(rng, dtype):
    image = noise(rng, (30, 90, 3), dtype)
    for sizing in ({"shape": (10, 18)}, {"scale": (1 / 3, 1 / 5)}):
        np.testing.assert_array_equal(resize(image, **sizing), image[1::3, 2::5])
    grown = resize(image, (60, 270), interpolation="area")
    np.testing.assert_array_equal(grown, image.repeat(2, 0).repeat(3, 1))


def test_a_kept_plan_excuses_no_argument():
    image = np.zeros((10, 20), np.uint8)
    resize(image, (1, 2))
    for shape in [(True, 2), (1.0, 2)]:
        with pytest.raises(TypeError, match="whole number"):
            resize(image, shape)
    with pytest.raises(TypeError, match="cannot be filtered"):
        resize(image.astype(bool), (1, 2))


@pytest.mark.parametrize("method", METHODS, ids=label)
@pytest.mark.parametrize("dtype", INTEGERS)
def test_flat_stays_flat(dtype, method):
    for value in (np.iinfo(dtype).min, 101, np.iinfo(dtype).max):
        for shape in [(7, 9), (33, 41), (100, 130)]:
            assert (resize(np.full((60, 70), value, dtype), shape, **method) == value).all()


@pytest.mark.parametrize("method", METHODS, ids=label)
def test_same_size_copies_even_nan(isa, rng, method):
    image = noise(rng, (20, 50, 3), "float32")
    image[3, 4], image[9, 9] = np.nan, np.inf
    result = resize(image, (20, 50), **method)
    np.testing.assert_array_equal(result, image)
    assert not np.shares_memory(result, image)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", RADII)
def test_nan_reaches_only_pixels_that_weigh_it(isa, name, channels):
    spot = np.zeros((21, 41, channels))
    spot[10, 1] = spot[0, 20] = 1
    options = {"interpolation": name, "align_corners": True}
    result = resize(np.where(spot, np.nan, 1).astype(np.float32), (41, 81), **options)
    weighed = np.abs(exact_resize(spot, (41, 81), **options)) > 1e-12
    np.testing.assert_array_equal(np.isnan(result), weighed)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_halves_round_away_from_zero(isa, dtype):
    sign = -1 if np.iinfo(dtype).min else 1
    image = np.array([[2, 3, 2 * sign, 3 * sign] * 40] * 2, dtype)
    assert resize(image, (1, 80)).tolist() == [[3, 3 * sign] * 40]


@pytest.mark.parametrize(
    "dtype", ["bool", "int64", "uint64", "complex64", "complex128", "longdouble"]
)
def test_nearest_moves_any_number(isa, rng, dtype):
    image = (rng.integers(0, 2, (9, 23, 2)) * (2**62 + 1)).astype(dtype)
    result = resize(image, (18, 46), interpolation="nearest")
    np.testing.assert_array_equal(result, image.repeat(2, 0).repeat(2, 1), strict=True)


def test_nearest_indices_are_exact():
    for n in range(1, 100):
        for m in range(1, 100, 3):
            row, i = np.arange(n)[None], np.arange(m)
            assert (resize(row, (1, m), interpolation="nearest") == i * n // m).all()
            exact = resize(row, (1, m), interpolation="nearest_exact")
            assert (exact == (2 * i + 1) * n // (2 * m)).all()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_float_survives(dtype):
    image = np.arange(2**16, dtype=np.uint16).view(dtype).reshape(256, 256)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(resize(image, (256, 256)).astype("f4"), image.astype("f4"))


@pytest.mark.parametrize(
    ("name", "pillow"),
    [("linear", "BILINEAR"), ("catmull_rom", "BICUBIC"), ("lanczos3", "LANCZOS")],
)
def test_antialias_is_pillows(rng, name, pillow):
    image, box = noise(rng, (90, 120), "float32"), (3.5, 2.25, 110, 80.5)
    theirs = Image.fromarray(image).resize((31, 140), Image.Resampling[pillow], box)
    ours = resize(image, (140, 31), interpolation=name, antialias=True, box=box)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("sizing", "shape"),
    [
        ({"shape": 7}, (7, 7)),
        ({"shape": np.array([3, 4])}, (3, 4)),
        ({"width": 15}, (8, 15)),
        ({"height": np.int64(5)}, (5, 10)),
        ({"width": 3, "height": 9}, (9, 3)),
        ({"scale": 0.25}, (3, 5)),
        ({"scale": (2, 0.001)}, (20, 1)),
        ({"width": 8, "box": (0, 0, 4, 10)}, (20, 8)),
        ({"scale": 2, "box": (1, 1, 4, 3.5)}, (5, 6)),
    ],
)
def test_sizing(sizing, shape):
    assert resize(np.zeros((10, 20), np.uint8), **sizing).shape == shape


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "exactly one of shape"),
        ({"shape": (2, 2), "width": 3}, ValueError, "got shape and width"),
        ({"shape": (0, 2)}, ValueError, "shape must be from 1"),
        ({"shape": (2, 2, 3)}, ValueError, r"\(height, width\)"),
        ({"shape": (2.5, 2)}, TypeError, "shape must be a whole number"),
        ({"width": True}, TypeError, "width must be a whole number"),
        ({"width": 10**12}, ValueError, "width must be from 1 to"),
        ({"scale": float("nan")}, ValueError, "scale must be a finite"),
        ({"scale": -1}, ValueError, "scale must be above 0"),
        ({"scale": "2"}, TypeError, "scale must be a number"),
        ({"scale": 1e308}, ValueError, "at most"),
        ({"width": 2, "interpolation": "trilinear"}, ValueError, "one of nearest"),
        ({"width": 2, "interpolation": 1}, TypeError, "one of nearest"),
        ({"width": 2, "antialias": "no"}, TypeError, "True or False"),
        ({"width": 2, "box": (0, 0, 21, 5)}, ValueError, "outside the picture"),
        ({"width": 2, "box": (4, 0, 4, 5)}, ValueError, "around some area"),
        ({"width": 2, "align_corners": True, "antialias": True}, ValueError, "with antialias"),
        ({"width": 2, "align_corners": True, "box": (0, 0, 1, 1)}, ValueError, "with box"),
        ({"width": 2, "align_corners": True, "interpolation": "area"}, ValueError, "area"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        resize(np.zeros((10, 20), np.uint8), **arguments)


@pytest.mark.parametrize("method", METHODS, ids=label)
def test_a_box_thinner_than_float64_sees(method):
    box = (2, 0, np.nextafter(2, 3), 1)
    assert (resize(np.full((1, 3), 7, np.uint8), (2, 999), box=box, **method) == 7).all()


@pytest.mark.parametrize("dtype", ["uint8", ">u2", "float16", "int32"])
@pytest.mark.parametrize("shape", [(1, 1), (300, 400), (2100, 2100)])
def test_memory_is_for_rows(dtype, shape):
    image = np.zeros((2000, 2000, 3), dtype)[..., ::-1]
    for method in METHODS[0], METHODS[3], METHODS[-1]:
        tracemalloc.start()
        result = resize(image, shape, **method)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak - result.nbytes < image.nbytes / 3


@pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos3"])
def test_a_nan_stays_within_the_widened_kernel(interpolation):
    radius = {"linear": 1, "cubic": 2, "lanczos3": 3}[interpolation]
    image = np.where(np.eye(81), np.nan, 0).astype(np.float32)
    result = resize(image, (81, 27), interpolation=interpolation, antialias=True)
    distance = np.abs(np.arange(81)[:, None] - (3 * np.arange(27) + 1)) / 3
    assert (result[distance >= radius] == 0).all()
    assert np.isnan(result[distance < 1]).all()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float64"])
@pytest.mark.parametrize("interpolation", ["cubic", "area"])
def test_a_tall_thread_is_copied_a_window_at_a_time(rng, dtype, interpolation):
    image = noise(rng, (300_000, 1, 1), dtype)
    tracemalloc.start()
    with num_threads(2):
        result = resize(image, (32, 1), interpolation=interpolation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 << 20
    assert_close(result, exact_resize(image, (32, 1), interpolation=interpolation), dtype)
    check(image[:150_000], (5, 2), interpolation=interpolation)
