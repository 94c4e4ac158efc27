import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from reference import windows as exact
from support import TUNED, against_guard, everywhere, noise, route_of

import megimg
from megimg import Pipeline, closing, dilate, erode, median_blur, opening

RING = np.hypot(*np.mgrid[-7:8, -7:8]).round() == 7
DISC = np.hypot(*np.mgrid[-7:8, -7:8]) < 7.4


@pytest.mark.parametrize(
    ("dtype", "ksize", "route"),
    [
        *((dtype, ksize, "network") for dtype in TUNED for ksize in (3, 5)),
        *(("uint8", ksize, "counts") for ksize in (7, 15, 17, 101)),
    ],
)
def test_the_median_is_opencvs(rng, dtype, ksize, route):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (41, 1931, 3), dtype)
    image[20:] = np.sort(image[20:], axis=1)  # The medians of noise are all near the middle.
    assert route_of(Pipeline().median_blur(ksize), image[:9, :9]) == route
    assert_array_equal(everywhere(lambda: median_blur(image, ksize)), cv2.medianBlur(image, ksize))


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32", "float64"])
@pytest.mark.parametrize("ksize", [(7, 7), (3, 41)])
def test_the_median_of_other_dtypes_is_scipys(rng, dtype, ksize):
    ndimage, image = pytest.importorskip("scipy.ndimage"), noise(rng, (140, 301), dtype)
    assert route_of(Pipeline().median_blur(ksize), image[:9, :9]) == "ranks"
    expected = ndimage.median_filter(image, ksize, mode="nearest")
    assert_array_equal(everywhere(lambda: median_blur(image, ksize)), expected, strict=True)


def test_a_median_of_more_samples_than_uint16_counts(rng):
    image = np.sort(noise(rng, (5, 60)), axis=1)
    expected = np.median(sliding_window_view(np.pad(image, 130, "edge"), (261, 261)), axis=(2, 3))
    assert_array_equal(everywhere(lambda: median_blur(image, 261)), expected)


@pytest.mark.parametrize("dtype", TUNED)
@pytest.mark.parametrize(
    ("footprint", "route"),
    [
        *((np.ones(size, bool), "rectangle") for size in [(3, 3), (4, 2), (31, 71)]),
        *((mask, "runs") for mask in [DISC, RING, np.tri(4, 6, dtype=bool)]),
    ],
)
def test_erosion_and_dilation_are_opencvs(rng, dtype, footprint, route):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (70, 3001, 3), dtype)
    assert route_of(Pipeline().erode(footprint), image) == route
    for ours, theirs in (erode, cv2.erode), (dilate, cv2.dilate):
        result = everywhere(lambda: ours(image, footprint))  # noqa: B023
        # Where no pixel counts, OpenCV gives the largest finite float for infinity.
        assert_array_equal(np.nan_to_num(result), theirs(image, footprint.astype(np.uint8)))


def test_opening_and_closing_are_opencvs_for_a_symmetric_footprint(rng):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (1080, 1920))
    for ours, theirs in (opening, cv2.MORPH_OPEN), (closing, cv2.MORPH_CLOSE):
        assert_array_equal(ours(image, DISC), cv2.morphologyEx(image, theirs, np.uint8(DISC)))


@pytest.mark.parametrize("footprint", [2, (4, 3), np.tri(4, 6, dtype=bool)])
def test_opening_and_closing_move_nothing(rng, footprint):
    image = noise(rng, (30, 40))
    opened, closed = opening(image, footprint), closing(image, footprint)
    assert ((opened <= image) & (image <= closed)).all()
    assert_array_equal(opening(opened, footprint), opened)
    assert_array_equal(closing(closed, footprint), closed)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (erode, [5, 5, None, None, 7, 3, 3]),
        (dilate, [9, 9, None, None, 8, 8, 8]),
        (opening, [5, 5, None, None, 7, 7, 3]),
        (closing, [9, 9, None, None, 8, 8, 8]),
        (median_blur, [5, 5, None, None, 7, 7, 3]),
    ],
)
def test_missing_samples_are_left_out(dtype, operator, expected):
    row = np.array([[5, 9, 99, 99, 7, 8, 3]], dtype)
    assert operator(np.ma.masked_equal(row, 99), (1, 3)).tolist() == [expected]
    assert operator(row, (1, 3), nodata=99).tolist() == [[value or 99 for value in expected]]


@pytest.mark.parametrize("step", ["median_blur", "erode", "dilate", "opening", "closing"])
def test_labels_may_be_chosen_among(rng, tmp_path, step):
    labels = rng.integers(0, 4, (20, 30), np.uint8) * 5
    megimg.write(path := tmp_path / "labels.png", labels)
    [result] = getattr(Pipeline(), step)(3).load([path], "NHWC", "index")
    assert_array_equal(result[..., 0], getattr(megimg, step)(labels, 3))


@pytest.mark.parametrize(
    ("operator", "argument", "message"),
    [
        (median_blur, 4, "ksize.*odd, such as 3 or 5"),
        (median_blur, (3, 0), "ksize"),
        (median_blur, 513, "ksize.*511"),
        (erode, 0, "footprint"),
        (erode, np.zeros((3, 3), bool), "footprint must not be empty"),
        (erode, np.ones((0, 3), bool), "footprint must not be empty"),
        (dilate, [[0, 0.5]], "footprint.*0 and 1"),
        (opening, np.ones((3, 3, 3)), "footprint must be 2-D"),
        (closing, "disc", "footprint"),
    ],
)
def test_bad_arguments_are_named(operator, argument, message):
    with pytest.raises((ValueError, TypeError), match=message):
        operator(np.zeros((4, 4)), argument)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 3, 32, 64, 65])
def test_extremes_of_3x3_at_any_size_touch_nothing_outside(isa, rng, dtype, channels):
    for width in 1, 2, 21, 22, 63, 64, 65, 129, 9000 // channels:
        image = noise(rng, (rng.integers(1, 6), width, channels), dtype)
        guarded = against_guard(image, rng.choice(["start", "end"]))
        assert_array_equal(dilate(guarded, 3, layout="HWC"), exact.dilate(image))
        assert_array_equal(erode(guarded, 3, layout="HWC"), exact.erode(image))
