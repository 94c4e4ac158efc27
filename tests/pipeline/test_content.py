"""The steps that look at a picture: deskew, and cover with its focus on the subject."""

import numpy as np
import pytest
from jobs import page
from numpy.testing import assert_array_equal

import megimg
from megimg import Pipeline, skew_angle

DESKEW = Pipeline().deskew()


@pytest.mark.parametrize("size", [(420, 320), (1600, 1100)])
def test_angles_are_found_within_a_fifth_of_a_degree(size, rng):
    for degrees in -10, -0.4, 0, 10, *rng.uniform(-10, 10, 4):
        noisy = page(rng, degrees, *size) + rng.normal(0, 10, size)
        assert abs(skew_angle(noisy.astype(np.float32)) - degrees) <= 0.2


def test_the_angle_does_not_depend_on_how_the_page_is_held(rng):
    grey = page(rng, 4)
    clear = np.dstack([np.zeros((*grey.shape, 3), np.uint8), 235 - grey.clip(0, 235)])
    kinds = 255 - grey, grey * np.uint16(257), np.dstack([grey] * 3), np.rot90(grey), clear
    assert [skew_angle(kind) for kind in kinds] == pytest.approx([4] * 5, abs=0.2)
    assert skew_angle(np.stack([grey] * 3), layout="CHW") == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (32, 32), (33, 900), (300, 200)])
def test_a_picture_without_lines_stays(shape, rng):
    for pixels in np.zeros(shape), np.full(shape, np.nan), rng.random(shape):
        assert_array_equal(DESKEW(np.float32(pixels)), np.float32(pixels))


def test_an_angle_beyond_the_limit_is_left(rng):
    assert skew_angle(page(rng, 8), max_degrees=5) == 0
    assert skew_angle(page(rng, 25), max_degrees=30) == pytest.approx(25, abs=0.2)


@pytest.mark.parametrize("steps", [DESKEW, Pipeline().cover(99, focus="auto")], ids=repr)
def test_batches_files_and_lazy_arrays_give_what_a_call_does(steps, rng, tmp_path):
    pages = np.stack([page(rng, 5), page(rng, 0), page(rng, -2)])
    pages[0, :99], pages[2, -99:] = 235, 235
    wanted, paths = np.stack([steps(own) for own in pages]), [tmp_path / f"{n}.png" for n in "abc"]
    for path, own in zip(paths, pages, strict=True):
        megimg.write(path, own)
    assert_array_equal(steps(pages, layout="NHW"), wanted)
    assert_array_equal(np.squeeze(steps.load(paths, mode="L")), wanted)
    pytest.importorskip("dask.array")
    assert_array_equal(steps.lazy(pages[0]).compute(), wanted[0])
    assert_array_equal(steps.lazy(pages, layout="NHW").compute(), wanted)


def test_boxes_and_masks_turn_with_the_page(rng):
    pixels, mask = page(rng, 7), np.zeros((420, 320), np.uint8)
    mask[50:90, 60:200] = 1
    sample = DESKEW.apply(pixels, mask=mask, boxes=[[60, 50, 200, 90]])
    rows, columns = np.nonzero(sample.mask)
    assert_array_equal(sample.image, DESKEW(pixels))
    assert rows.min() < 45
    bounds = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert sample.boxes[0] == pytest.approx(bounds, abs=1)


@pytest.mark.parametrize("left", [5, 130, 265])
@pytest.mark.parametrize("is_tall", [False, True])
def test_the_subject_is_kept(left, is_tall, rng):
    pixels = rng.normal((90, 140, 200), 2, (100, 300, 3)).astype(np.uint8)
    pixels[35:65, left : left + 30] = 250, 20, 20
    made = Pipeline().cover(100, focus="auto")(pixels.swapaxes(0, 1) if is_tall else pixels)
    assert (made[..., 0] > 200).sum() >= 29 * 30


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (90, 50, 2), (50, 90, 4)])
def test_a_plain_picture_is_cropped_about_its_centre(shape):
    plain = np.full(shape, 9, np.uint8)
    assert_array_equal(Pipeline().cover(20, focus="auto")(plain), Pipeline().cover(20)(plain))
