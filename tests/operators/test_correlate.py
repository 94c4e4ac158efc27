import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import windows
from support import assert_close, everywhere, harsh, noise, route_of

import megimg
from megimg import Pipeline, box_blur, correlate, sharpen

SOBEL = np.outer([1, 2, 1], [-1, 0, 1])
MEAN = np.full((3, 3), 1 / 9)


@pytest.mark.parametrize("size", [(3, 3), (2, 4), (1, 7), (6, 1)])
def test_the_kernel_lies_as_opencvs_and_scipys_do(rng, size):
    cv2, ndimage = pytest.importorskip("cv2"), pytest.importorskip("scipy.ndimage")
    image, kernel = noise(rng, (20, 31), "float64"), rng.normal(size=size)
    result = correlate(image, kernel)
    assert_allclose(result, cv2.filter2D(image, -1, kernel), atol=1e-12)
    assert_allclose(result, ndimage.correlate(image, kernel, mode="mirror"), atol=1e-12)


def test_sobel_to_int16_is_opencvs(rng):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (1080, 1921))
    result = everywhere(lambda: correlate(image, SOBEL, dtype="int16"))
    assert_array_equal(result, cv2.Sobel(image, cv2.CV_16S, 1, 0), strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("is_product", [False, True])
def test_rows_of_several_tiles(rng, dtype, is_product):
    image = noise(rng, (23, 4503, 3), dtype)
    kernel = np.outer(rng.random(5), rng.random(6)) if is_product else rng.uniform(-0.3, 1, (5, 4))
    kernel /= kernel.sum()
    result = everywhere(lambda: correlate(image, kernel, border="wrap"))
    assert_close(result, windows.correlate(image, kernel, "wrap"), dtype)


@pytest.mark.parametrize(
    ("dtype", "kernel", "size"),
    [
        ("uint8", MEAN, 2),
        ("uint8", SOBEL, 2),
        ("uint8", 100.1 * SOBEL, 4),
        ("uint16", MEAN, 4),
        ("uint16", 100.1 * SOBEL, 8),
        ("int32", MEAN, 8),
    ],
)
def test_sums_are_as_narrow_as_precision_allows(rng, dtype, kernel, size):
    image = harsh(rng, (30, 200, 1), dtype)
    assert route_of(Pipeline().correlate(kernel), image) == size
    assert_close(correlate(image, kernel), windows.correlate(image, kernel), dtype, unbiased=False)


@pytest.mark.parametrize(
    ("dtype", "ksize", "route"),
    [("uint8", 5, "short_sums"), ("uint8", 51, "prefix_sums"), ("uint16", 5, "prefix_sums")],
)
def test_box_blur_of_small_integers_runs_its_sums(rng, dtype, ksize, route):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (120, 4503, 3), dtype)
    assert route_of(Pipeline().box_blur(ksize), image) == route
    exact = cv2.blur(image.astype(float), (ksize, ksize))
    assert_close(everywhere(lambda: box_blur(image, ksize)), exact, dtype)


@pytest.mark.parametrize("threshold", [0, 20])
def test_sharpen_is_an_unsharp_mask(rng, threshold):
    image = noise(rng, (20, 3001, 3))
    detail = image - megimg.gaussian_blur(image.astype(float), 1.5)
    exact = image + 0.7 * detail * (np.abs(detail) >= threshold)
    result = everywhere(lambda: sharpen(image, 1.5, amount=0.7, threshold=threshold))
    is_clear = np.abs(np.abs(detail) - threshold) > 1e-3
    assert_close(result[is_clear], exact[is_clear], "uint8")


def test_a_weight_of_zero_reads_nothing():
    assert correlate(np.array([[1, np.nan, 4]]), [[-1, 0, 1]])[0, 1] == 3


def test_a_mean_leaves_missing_samples_out_and_a_derivative_needs_them_all():
    row = np.int16([[10, 10, 10, -9999, 40, 40, 40]])
    assert_array_equal(correlate(row, [[0.2, 0.6, 0.2]], nodata=-9999), row)
    assert_array_equal(sharpen(row, (0, 0.3), nodata=-9999), row)
    slopes = correlate(np.ma.masked_equal(row, -9999), [[-1, 0, 1]])
    assert slopes.tolist() == [[0, 0, None, 30, None, 0, 0]]


@pytest.mark.parametrize("source", ["uint8", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32", "float64"])
def test_a_result_of_another_dtype_marks_what_is_missing(source, dtype):
    row = np.ma.array([[1, 1, 1, 99, 4, 4, 4]], source)
    result = correlate(row, [[-1, 0, 1]], dtype=dtype, nodata=99)
    if np.dtype(dtype).kind == np.dtype(source).kind:
        result = np.ma.masked_equal(result, 99)
    assert np.ma.masked_invalid(result).tolist() == [[0, 0, None, 3, None, 0, 0]]


def test_a_flat_slope_is_zero_though_zero_marked_the_missing_samples():
    slopes = correlate(np.uint8([[7, 7, 7, 7, 0]]), [[-1, 0, 1]], dtype="float32", nodata=0)
    assert_array_equal(slopes, [[0, 0, 0, np.nan, 0]])


def test_a_dtype_that_cannot_hold_the_no_data_value_gets_a_mask():
    result = correlate(np.int16([[7, -9999]]), [[1]], dtype="uint8", nodata=-9999)
    assert result.tolist() == [[7, None]]


def test_a_mean_weighs_a_files_colours_by_alpha_and_a_derivative_keeps_it(tmp_path):
    picture = np.uint8([[[200, 0, 0, 255], [0, 200, 0, 0], [200, 0, 0, 255]]])
    megimg.write(path := tmp_path / "in.png", picture)

    def loaded(kernel):
        return Pipeline().correlate(kernel, premultiply="auto").load([path], "NHWC", "RGBA")[0, 0]

    assert_array_equal(loaded([[1 / 3] * 3]), [[200, 0, 0, 85], [200, 0, 0, 170], [200, 0, 0, 85]])
    assert_array_equal(loaded([[-1, 0, 1]])[:, 3], [255, 0, 255])


def test_a_kernel_that_is_changed_is_read_again(rng):
    image, kernel = noise(rng, (9, 9), "float32"), np.ones((1, 1))
    steps, _ = Pipeline().correlate(kernel), correlate(image, kernel)
    kernel *= 2
    assert_array_equal(correlate(image, kernel), 2 * image)
    assert_array_equal(steps(image), image)


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (correlate, {"kernel": [[1, np.nan]]}, "kernel"),
        (correlate, {"kernel": [1, 2, 1]}, r"kernel.*\[\[1, 2, 1\]\]"),
        (correlate, {"kernel": [[]]}, "kernel"),
        (correlate, {"kernel": [[1], [1, 2]]}, "kernel"),
        (correlate, {"kernel": "sobel"}, "kernel"),
        (correlate, {"kernel": MEAN, "dtype": "int64"}, "dtype"),
        (correlate, {"kernel": MEAN, "dtype": -1}, "dtype"),
        (correlate, {"kernel": MEAN, "dtype": "u1,,"}, "dtype"),
        (correlate, {"kernel": MEAN, "border": "transparent"}, "border"),
        (sharpen, {"sigma": -1}, "sigma"),
        (sharpen, {"amount": np.inf}, "amount"),
        (sharpen, {"threshold": -1}, "threshold"),
    ],
)
def test_bad_arguments_are_named(operator, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        operator(np.zeros((4, 4)), **arguments)
