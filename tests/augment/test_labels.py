"""fill_polygons, mosaic, and labels in files."""

import warnings

import numpy as np
import pytest
from drawing import P
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import megimg
from megimg import Sample, fill_polygons, mosaic


@pytest.mark.parametrize("grid", [None, 1, 2, 10])
def test_polygons_have_the_pixels_of_pycocotools(rng, grid):
    coco = pytest.importorskip("pycocotools.mask")
    for _ in range(300):
        parts = [rng.uniform(-8, 50, 2 * rng.integers(3, 9)) for _ in range(rng.integers(1, 3))]
        parts = [(np.rint(part * grid) / grid if grid else part).tolist() for part in parts]
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            expected = coco.decode(coco.merge(coco.frPyObjects(parts, 37, 45)))
        assert_array_equal(fill_polygons((37, 45), [parts]), expected, str(parts))


def test_later_polygons_lie_on_top():
    square = np.array([(0, 0), (2, 0), (2, 1), (0, 1)])
    mask = fill_polygons((1, 4), [square, square + np.array([1, 0])], [1, 300])
    assert (mask.tolist(), mask.dtype) == ([[1, 300, 300, 0]], np.uint16)
    for nothing in [], [[]], [[1, 1]], [[9, 9, 12, 9, 12, 12]]:
        assert not fill_polygons(4, nothing).any()


@pytest.mark.parametrize(
    ("name", "polygons", "values"),
    [
        ("polygons", [0, 0, 2, 0, 2, 2], 1),
        ("polygons", [{"counts": []}], 1),
        ("polygons", [[0, 0, 2]], 1),
        ("polygons", [[0, 0, 2, 0, np.nan, 2]], 1),
        ("values", [[0, 0, 2, 0, 2, 2]], [1, 2]),
        ("values", [[0, 0, 2, 0, 2, 2]], 0.5),
    ],
)
def test_errors_name_the_argument(name, polygons, values):
    with pytest.raises((TypeError, ValueError), match=f"^{name}"):
        fill_polygons(4, polygons, values)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_stack", [False, True])
def test_a_mosaic_keeps_targets_on_their_pixels(seed, is_stack):
    samples = []
    for label, size in enumerate([(30, 40), (50, 20), (16, 16), (40, 40)], 1):
        mask = np.zeros(size, np.uint8)
        mask[4:12, 6:14] = label
        targets = {"boxes": [(6, 4, 14, 12)], "keypoints": [(8, 9)]}
        image = np.dstack([mask] * 3)
        samples.append(P.apply(image, mask=mask[None] if is_stack else mask, **targets))
    result = mosaic(samples, (48, 64), rng=seed)
    assert_array_equal(mosaic(samples, (48, 64), rng=seed).image, result.image)
    labels = result.mask.sum(axis=0) if is_stack else result.mask
    assert_array_equal(labels, result.image[..., 0] % 114)
    assert result.kept.tolist() == (np.unique(labels)[1:].astype(int) - 1).tolist()
    for number, box in zip(result.kept, result.boxes, strict=True):
        y, x = np.nonzero(labels == number + 1)
        assert_allclose(box, (x.min(), y.min(), x.max() + 1, y.max() + 1))
    x, y = result.keypoints[result.visible].astype(int).T
    assert_array_equal(labels[y, x], result.visible.nonzero()[0] + 1)


def test_a_mosaic_needs_four_alike():
    one = Sample(np.zeros((4, 4), np.uint8))
    boxed = P.apply(one.image, boxes=[])
    assert mosaic([boxed] * 4, 8).boxes.shape == (0, 4)
    for samples in [one] * 3, [one.image] * 4, [one] * 3 + [Sample(np.eye(4))], [one, boxed] * 2:
        with pytest.raises((TypeError, ValueError), match="samples"):
            mosaic(samples, 8)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("count", [1, 2, 21, 256])
@pytest.mark.parametrize("dtype", ["uint8", "int64", "bool"])
def test_labels_come_back_from_a_palette_file(tmp_path, rng, suffix, count, dtype):
    labels, palette = rng.integers(count, size=(9, 11)), rng.integers(256, size=(count, 3))
    labels, path = labels.astype(dtype), tmp_path / f"labels.{suffix}"
    megimg.write(path, labels, palette=palette)
    assert_array_equal(megimg.read(path, mode="index"), labels)
    with Image.open(path) as image:
        assert_array_equal(image.convert("RGB"), palette[labels.astype(int)])


@pytest.mark.parametrize(
    ("name", "palette"),
    [("a.jpg", [(0, 0, 0)] * 2), ("a.png", [(0, 0, 0)]), ("a.png", [(0.5, 0, 0)] * 2)],
)
def test_a_palette_that_will_not_do(tmp_path, name, palette):
    with pytest.raises((ValueError, megimg.ImageFileError), match="palette"):
        megimg.write(tmp_path / name, np.eye(3, dtype=np.uint8), palette=palette)
    assert not list(tmp_path.iterdir())
