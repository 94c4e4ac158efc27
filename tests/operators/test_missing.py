"""No-data values and masks: what is missing stays out of every result."""

import numpy as np
import pytest
from chains import random_box, random_steps
from numpy.testing import assert_allclose, assert_array_equal
from reference import blur, pool, resize, warp
from support import AWKWARD, BATCH_LAYOUTS, DTYPES, assert_close, everywhere, from_nhwc, to_nhwc

import megimg
from megimg import Pipeline
from megimg._arrays.spec import Region
from megimg._arrays.view import as_view, blank
from megimg._engine.planning import plan_steps
from megimg._plans import leaving_out

TURNED = np.array([[0.9, 0.3, -6], [-0.3, 0.9, 9]])
TILTED = np.array([[1.1, 0.1, -3], [0, 1.2, -2], [0.002, 0.001, 1]])


def warped(matrix, interpolation, border):
    places = warp.positions(matrix, (41, 50))
    return lambda image, outside: warp.remap(image, places, interpolation, border, outside)


def padded_means(image, outside):
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), constant_values=outside)
    return pool.pool(padded, 3, "average", 2, 0)


# Each call, and the same filter in float64 with a given value outside the image.
FILTERS = {
    "area": (
        lambda a, **o: megimg.resize(a, (20, 30), interpolation="area", **o),
        lambda a, _: resize.resize(a, (20, 30), "area"),
    ),
    "lanczos": (
        lambda a, **o: megimg.resize(a, (17, 23), interpolation="lanczos3", antialias=True, **o),
        lambda a, _: resize.resize(a, (17, 23), "lanczos3", antialias=True),
    ),
    "enlarge": (
        lambda a, **o: megimg.resize(a, (93, 131), **o),
        lambda a, _: resize.resize(a, (93, 131)),
    ),
    "affine": (
        lambda a, **o: megimg.warp_affine(a, TURNED, (41, 50), border="constant", **o),
        warped(np.vstack([TURNED, [0, 0, 1]]), "linear", "constant"),
    ),
    "perspective": (
        lambda a, **o: megimg.warp_perspective(a, TILTED, (41, 50), interpolation="cubic", **o),
        warped(TILTED, "cubic", "replicate"),
    ),
    "gaussian": (
        lambda a, **o: megimg.gaussian_blur(a, 1.3, border="constant", **o),
        lambda a, outside: blur.gaussian_blur(a, 1.3, border="constant", border_value=outside),
    ),
    "box": (
        lambda a, **o: megimg.box_blur(a, (3, 5), **o),
        lambda a, _: blur.box_blur(a, (3, 5)),
    ),
    "mean": (
        lambda a, **o: megimg.pool(a, 3, mode="average", stride=2, padding=1, **o),
        padded_means,
    ),
}


@pytest.fixture(params=["one tile", "many tiles"])
def tiling(request, monkeypatch):
    if request.param == "many tiles":
        monkeypatch.setattr(leaving_out, "_TILE_SAMPLES", 200)


def holed(rng, dtype, shape=(40, 60, 2)):
    """Values from 20 to 100, and where they are missing: a block, an edge and some specks."""
    missing = rng.random(shape) < 0.1
    missing[10:25, 20:45] = missing[:, :3] = True
    missing[28:, 30:] = False
    return rng.uniform(20, 100, shape).astype(dtype), missing


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_other_weights_are_rescaled(rng, tiling, name, dtype):
    (call, exact), (values, missing) = FILTERS[name], holed(rng, dtype)
    result = everywhere(lambda: call(np.where(missing, values.dtype.type(0), values), nodata=0))
    weight = 1 - exact(missing.astype(float), 1)
    means = exact(np.where(missing, 0, values.astype(float)), 0) / np.maximum(weight, 0.1)
    assert (result[weight < 0.499] == 0).all()
    valid = weight > 0.501
    if (name, dtype) == ("mean", "int8"):  # A whole window's is cut towards zero.
        valid &= weight < 0.99
    assert_close(result[valid], means[valid], dtype, float32_error=2e-3, unbiased=False)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_what_nothing_missing_touches_has_the_usual_bits(rng, tiling, name, dtype):
    (call, exact), (values, missing) = FILTERS[name], holed(rng, dtype)
    untouched = exact(missing * 1e30, 1e30) == 0
    assert untouched.any()
    result = call(np.where(missing, values.dtype.type(127), values), nodata=127)
    assert_array_equal(result[untouched], call(values)[untouched])


@pytest.mark.parametrize("name", FILTERS)
def test_a_mask_a_value_and_nan_mean_the_same(rng, tiling, name):
    call, (values, missing) = FILTERS[name][0], holed(rng, "float32")
    by_nan = call(np.where(missing, np.nan, values), nodata=np.nan)
    for nodata in -9999, np.finfo("f4").min, -np.inf:
        by_value = call(np.where(missing, np.float32(nodata), values), nodata=nodata)
        assert_array_equal(by_value, np.where(np.isnan(by_nan), nodata, by_nan))
    masked = call(np.ma.MaskedArray(np.where(missing, np.inf, values), missing, fill_value=-1))
    assert_array_equal(masked.mask, np.isnan(by_nan))
    assert_array_equal(masked.filled(), np.nan_to_num(by_nan, nan=-1))


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_every_layout(rng, tiling, layout):
    batch = rng.integers(0, 4, (2, 20, 24, 64)).astype(np.int16)
    for image in batch, np.ma.masked_equal(batch, 1):
        expected = megimg.gaussian_blur(image, 1, nodata=0, layout="NHWC")
        given = megimg.convert_layout(image, "NHWC", layout)
        assert_array_equal(np.asarray(given), from_nhwc(batch, layout))
        result = megimg.gaussian_blur(given, 1, nodata=0, layout=layout)
        assert_array_equal(to_nhwc(np.asarray(result), layout), np.asarray(expected))
        assert_array_equal(
            to_nhwc(np.ma.getmaskarray(result), layout), np.ma.getmaskarray(expected)
        )


@pytest.mark.parametrize("form", AWKWARD.values(), ids=AWKWARD)
def test_any_memory(rng, form):
    values, missing = holed(rng, "uint16")
    expected = megimg.resize(np.ma.MaskedArray(values, missing), (13, 31))
    result = megimg.resize(np.ma.MaskedArray(form(values), form(missing)), (13, 31))
    assert result.tolist() == expected.tolist()


def test_exactly_half_the_weight_is_enough():
    for side in 2, 6, 14:
        image = np.full((side, side), 7.0, np.float32)
        image[: side // 2] = -1
        assert megimg.pool(image, side, mode="average", nodata=-1) == pytest.approx(7)
        image[-1, -1] = -1
        assert megimg.pool(image, side, mode="average", nodata=-1) == -1


@pytest.mark.parametrize(
    ("dtype", "pair", "nodata", "result"),
    [
        ("int16", (-1, 1), 0, 1),
        ("int16", (-8, -10), -9, -8),
        ("uint8", (4, 6), 5, 4),
        ("float32", (1, 3), 2, np.nextafter(np.float32(2), 0)),
    ],
)
def test_a_valid_result_steps_away_from_the_value(isa, dtype, pair, nodata, result):
    whole = np.array([pair, pair], dtype)
    holed = np.array([pair, (nodata, nodata)], dtype)
    for image in whole, holed:
        assert megimg.pool(image, 2, mode="average", nodata=nodata).tolist() == [[result]]


@pytest.mark.parametrize("mode", ["max", "min", "sum", "average_exclude_padding"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32", "float64"])
def test_pooling(rng, tiling, mode, dtype):
    values, missing = holed(rng, dtype)
    image = np.ma.MaskedArray(values, missing)
    result = everywhere(lambda: megimg.pool(image, 3, mode=mode, stride=2, padding=1))
    reduce = getattr(np.ma, "mean" if mode.startswith("average") else mode)
    for (y, x, c), value in np.ndenumerate(result.filled(0)):
        window = image[max(2 * y - 1, 0) : 2 * y + 2, max(2 * x - 1, 0) : 2 * x + 2, c]
        expected = reduce(window.astype(float)) if 2 * window.count() >= window.size else 0
        assert value == pytest.approx(expected, rel=1e-6, abs=0.501 * (mode[0] == "a"))


def test_types_that_no_kernel_compares():
    labels = np.array([[1, -9, 5, -9], [3, -9, -9, -9]])
    assert megimg.pool(labels, 2, nodata=-9).tolist() == [[3, -9]]
    assert megimg.pool(np.ma.masked_equal(labels, -9), 2, mode="min").tolist() == [[1, None]]
    assert megimg.pool(np.ma.MaskedArray(labels < 2, labels < 0), 2).tolist() == [[True, None]]
    with pytest.raises(ValueError, match="float64 can hold exactly"):
        megimg.pool(labels + 2**60, 2, nodata=0)


def test_a_border_is_missing_unless_it_has_a_value():
    image = np.ma.masked_equal(np.array([[5, 9]], np.uint8), 9)
    assert megimg.pad(image, (0, 1)).tolist() == [[None, 5, None, None]]
    assert megimg.pad(image, (0, 1), border_value=0).tolist() == [[0, 5, None, 0]]
    assert megimg.pad(image, (0, 1), border="wrap").tolist() == [[None, 5, None, 5]]
    steps = Pipeline().letterbox((3, 2), nodata=9)
    assert steps(image.data).tolist() == [[9, 9], [5, 9], [9, 9]]
    half = [[1, 0, -0.5], [0, 1, 0]]
    assert megimg.warp_affine(image.data, half, border_value=9, nodata=9).tolist() == [[5, 5]]
    assert megimg.warp_affine(image.data, half, border_value=1, nodata=9).tolist() == [[3, 5]]
    nowhere = np.array([[[np.nan, 0], [0, 0]]])
    assert megimg.remap(np.ones((1, 2)), nowhere, nodata=-1).tolist() == [[-1, 1]]


def test_the_transparent_border_makes_a_mosaic():
    out, shift = np.full((1, 4), 2, np.int16), [[1, 0, -1], [0, 1, 0]]
    megimg.warp_affine(
        np.array([[7, -1]], np.int16), shift, (1, 4), border="transparent", nodata=-1, out=out
    )
    assert out.tolist() == [[2, 7, 2, 2]]


def test_a_mask_follows_moves_and_colours():
    image = np.ma.masked_equal(np.array([[[9, 20, 30], [40, 50, 60]]], np.uint8), 9)
    assert megimg.flip(image, horizontal=True).tolist() == image[:, ::-1].tolist()
    assert megimg.rotate(image, 90).tolist() == np.rot90(image).tolist()
    assert megimg.crop(image, (0, 0, 1, 1)).tolist() == [[[None, 20, 30]]]
    assert Pipeline().crop((0, 0, 1, 1))(image).tolist() == [[[None, 20, 30]]]
    assert megimg.repeat(image, (2, 1, 1)).tolist() == 2 * image.tolist()
    assert megimg.cvt_color(image, "RGB2BGRA")[0, 0].tolist() == [30, 20, None, 255]
    assert megimg.cvt_color(image, "RGB2GRAY").tolist() == [[None, 48]]
    assert megimg.normalize(image, 0, 1).mask.tolist() == image.mask.tolist()
    batch = megimg.pool([image, image.data], (1, 2), mode="average", layout="NHWC")
    assert batch[:, 0, 0, 0].tolist() == [40, 25]


def test_a_masked_out_gets_the_mask():
    image, out = np.ma.masked_equal([[1.0, 2.0]], 1), np.ma.zeros((1, 2))
    assert megimg.flip(image, horizontal=True, out=out) is out
    assert out.tolist() == [[2, None]]


def test_normalized_values_are_nan_where_missing():
    steps = Pipeline().resize(scale=1, nodata=0).normalize(0.2, 1)
    assert_allclose(steps(np.array([[0, 51, 255]], np.uint8)), [[np.nan, 0, 0.8]], atol=1e-7)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("is_masked", [False, True])
def test_any_region_of_any_chain_has_the_bits_of_the_whole(rng, tiling, dtype, is_masked):
    for _ in range(60):
        values, missing = holed(rng, dtype, (*rng.integers(1, 120, 2), rng.choice([1, 3])))
        values[missing] = 0
        src = as_view(np.ma.MaskedArray(values, missing) if is_masked else values, "HWC")
        steps = random_steps(rng, values, rng.integers(1, 4))
        plan = plan_steps(steps._steps, src.spec._replace(nodata=None if is_masked else 0))
        plan.run(src, whole := blank(plan.output))
        region = Region(*random_box(rng, *plan.output.size))
        part, expected = blank(plan.output.resized(*region.size)), whole.part(*region.slices)
        plan.run(src.part(*plan.needs(region).slices), part, region)
        assert_array_equal(part.array, expected.array, str(steps))
        if is_masked:
            assert_array_equal(part.mask.array, expected.mask.array, str(steps))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"nodata": -9999}, ValueError, "nodata must be a value that an image of uint8 can hold"),
        ({"nodata": np.nan}, ValueError, "nodata must be a value"),
        ({"nodata": 0.5}, ValueError, "nodata must be a value"),
        ({"nodata": "0"}, TypeError, "nodata must be a number"),
        ({"nodata": 0, "linear_light": True}, ValueError, "linear_light cannot be used"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        megimg.resize(np.ones((4, 4), np.uint8), 2, **options)


def test_there_is_no_gradient():
    for image, options in (np.ones((2, 2)), {"nodata": 0}), (np.ma.ones((2, 2)), {}):
        with pytest.raises(ValueError, match="no gradient"):
            megimg.grad.resize(np.ones((1, 1)), image, 1, **options)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_floats_at_the_end_of_their_range_do_not_overflow(rng, name, dtype):
    call, exact = FILTERS[name]
    most = np.nextafter(np.array(np.inf, dtype), np.zeros((), dtype))
    signs = np.where(rng.random((40, 60, 1)) < 0.8, -1.0, 1.0)
    result = everywhere(lambda: call(signs.astype(dtype) * most))
    error = 1e-2 if dtype == "bfloat16" else 1e-4
    assert_allclose(result.astype(float) / float(most), exact(signs, 0).clip(-1, 1), atol=error)
    holed = np.where(signs < 0, -0.6 * float(most), 0).astype(dtype)
    means = call(holed, nodata=0).astype(float) / float(most)
    assert_allclose(means[means != 0], -0.6, atol=error)


def test_an_overflow_changes_no_other_value(rng):
    image = rng.uniform(0, 1e-35, (32, 32)).astype(np.float32)
    expected = megimg.pool(image, 2, mode="average")
    image[:2, :2], image[2, 2], image[4, 4] = np.finfo("f4").min, np.inf, np.nan
    expected[[0, 1, 2], [0, 1, 2]] = image[0, 0], np.inf, np.nan
    assert_array_equal(megimg.pool(image, 2, mode="average"), expected)
    assert_array_equal(Pipeline().pool(2, mode="average").flip()(image), expected)


def test_a_masked_array_of_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    row = np.ma.MaskedArray(np.array([[2, 9, 9, 9]], bfloat16), [[0, 1, 1, 1]])
    result = megimg.pool(row, (1, 2), mode="average")
    assert (result.data[0, 0], result.mask.tolist()) == (2, [[False, True]])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_the_greatest_integer_of_64_bits_as_no_data(dtype):
    most = int(np.iinfo(dtype).max)
    row = np.array([[5, most, most, most]], dtype)
    assert megimg.pool(row, (1, 2), mode="max", nodata=most).tolist() == [[5, most]]
