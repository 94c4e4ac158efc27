"""Masks, boxes and keypoints stay on what they mark, in a picture of its own coordinates."""

import numpy as np
import pytest
from drawing import GEOMETRY, TONE, P, coordinates
from numpy.testing import assert_allclose, assert_array_equal

import megimg
from megimg import matrices

SIZE = 60, 72
PICTURE = coordinates(SIZE)
LABELS = np.arange(1, 60 * 72 + 1, dtype=np.int32).reshape(SIZE)
STRAIGHT = [
    P.random_resized_crop((64, 56), scale=(0.4, 1), antialias=False),
    P.random_crop((56, 76)),
    P.random_scale((0.8, 1.5), antialias=False),
    *(GEOMETRY[f"random_{name}"] for name in ("flip", "quarter_turn", "affine", "perspective")),
    P.pad([(3, 5), (7, 2)]),
    P.letterbox((70, 90)),
    P.center_crop(40).resize(60),
    P.resize((66, 80), align_corners=True),
    P.rotate(20),
    P.maybe(0.5, P.flip(vertical=True)),
    P.resize(scale=2).pool(2, mode="average"),
]


def chain(seed, choices):
    rng = np.random.default_rng(seed)
    steps = sum((choices[i] for i in rng.integers(len(choices), size=rng.integers(1, 5))), P)
    try:
        return steps.draw(PICTURE.shape, rng=seed), rng
    except ValueError:  # too small for its crop
        return P, rng


def shown(image):
    """Where it is pure picture, away from the ends, at which filters are lopsided."""
    return (
        megimg.erode(np.pad(abs(image[..., 2] - 1) < 1e-4, 1).astype(np.uint8), 7)[1:-1, 1:-1] > 0
    )


@pytest.mark.parametrize("seed", range(150))
def test_targets_mark_the_same_places(seed):
    fixed, rng = chain(seed, [*STRAIGHT, P.random_elastic(25, 6)])
    points, starts = rng.uniform(0, 59, (40, 2)), rng.integers(0, 45, (6, 2))
    boxes = np.hstack([starts, starts + rng.integers(6, 16, (6, 2))])
    sample = fixed.apply(PICTURE, mask=LABELS, boxes=boxes, keypoints=points)
    image, is_pure = sample.image, shown(sample.image)

    assert sample.mask[is_pure].all()
    labelled = np.stack(np.divmod(sample.mask[is_pure] - 1, SIZE[1])[::-1], axis=1)
    errors = labelled - image[is_pure][:, :2]
    if len(errors) > 500:
        assert np.median(abs(errors)) <= 0.501
        assert abs(errors).max() < 2.5
    assert not sample.mask[megimg.dilate(image[..., 2], 3) == 0].any()

    places = sample.keypoints[sample.visible]
    nearest = np.rint(places).astype(int).clip(0, np.array(is_pure.shape[::-1]) - 1)
    is_clear = is_pure[nearest[:, 1], nearest[:, 0]]
    if is_clear.any():
        found = megimg.remap(image, places[None, is_clear])[0, :, :2]
        assert_allclose(found, points[sample.visible][is_clear], atol=0.25)

    x, y = image[..., 0] + 0.5, image[..., 1] + 0.5
    for number, (left, top, right, bottom) in enumerate(boxes):
        inside = (x > left + 0.2) & (x < right - 0.2) & (y > top + 0.2) & (y < bottom - 0.2)
        rows, columns = np.nonzero(inside & is_pure)
        if len(rows):
            [box] = sample.boxes[sample.kept == number]
            marked = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) + 0.5
            assert ((marked - box) * [1, 1, -1, -1] > -0.01).all()
            if not (inside & ~is_pure).any():
                assert_allclose(box, marked, atol=5)


@pytest.mark.parametrize("seed", range(60))
def test_the_matrix_and_the_way_back(seed):
    fixed, rng = chain(seed, STRAIGHT)
    points = rng.uniform(0, 59, (20, 2))
    sample, matrix = (
        fixed.apply(PICTURE, mask=LABELS, keypoints=points),
        fixed.matrix(PICTURE.shape),
    )
    assert_allclose(matrices.map_points(matrix, points), sample.keypoints, atol=1e-6)
    back = fixed.map_back(PICTURE.shape, keypoints=sample.keypoints, mask=sample.mask)
    assert back.image is None
    assert_allclose(back.keypoints, points, atol=1e-6)
    rows, columns = np.nonzero(back.mask)
    errors = np.divmod(back.mask[rows, columns] - 1, SIZE[1]) - np.array([rows, columns])
    assert back.mask.shape == SIZE
    assert abs(errors).mean() < 1


def test_boxes_come_back_through_a_letterbox():
    steps, boxes = P.letterbox(64), np.array([(0, 0, 72, 60), (10.5, 3, 20, 40)])
    moved = steps.apply(PICTURE, boxes=boxes).boxes
    assert_allclose(steps.map_back(PICTURE.shape, boxes=moved).boxes, boxes, atol=1e-9)


def test_a_flip_is_exact_and_exchanges_pairs():
    points = np.array([[(0, 0, 2), (10, 5, 0), (71, 59, 1)]], np.float32)
    options = {"keypoints": points, "flip_pairs": [(1, 2)], "boxes": [(0, 0, 10, 60)]}
    sample = P.random_flip(1).apply(PICTURE, **options)
    assert sample.boxes.tolist() == [[62, 0, 72, 60]]
    assert sample.keypoints.tolist() == [[[71, 0, 2], [0, 59, 1], [61, 5, 0]]]
    assert sample.keypoints.dtype == np.float32
    assert sample.visible.tolist() == [[True, True, False]]
    assert P.random_flip(1, 1).apply(PICTURE, **options).keypoints[0, :, 2].tolist() == [2, 0, 1]
    assert points[0, 0, 0] == 0


@pytest.mark.parametrize("name", GEOMETRY)
@pytest.mark.parametrize("empty", [[], np.zeros((0, 4))])
def test_no_detections(name, empty):
    steps = GEOMETRY[name] + GEOMETRY["random_affine"] + GEOMETRY[name]
    sample = steps.apply(
        PICTURE,
        boxes=empty,
        keypoints=np.zeros((0, 17, 3)),
        mask=np.zeros((0, *SIZE), bool),
        flip_pairs=[(1, 2)],
        min_visible=0.5,
        rng=1,
    )
    assert (sample.boxes.shape, sample.kept.shape) == ((0, 4), (0,))
    assert (sample.keypoints.shape, sample.visible.shape) == ((0, 17, 3), (0, 17))
    assert sample.mask.shape == (0, *sample.image.shape[:2])


@pytest.mark.parametrize("name", GEOMETRY)
def test_targets_far_outside(name):
    steps = P.rotate(10, expand=False) + GEOMETRY[name] + P.random_elastic()
    boxes = [(200, 200, 210, 210), (0, 0, 72, 60), (5, 5, 5, 5)]
    sample = steps.apply(PICTURE, boxes=boxes, keypoints=[(np.nan, 0), (500, 5)], rng=2)
    assert sample.kept.tolist() == [1]
    assert not sample.visible.any()


@pytest.mark.parametrize(
    ("format", "box", "expected"),
    [
        ("xyxy", (18, 15, 54, 45), (0, 15, 18, 30)),
        ("coco", (18, 15, 36, 30), (0, 15, 18, 15)),
        ("yolo", (0.5, 0.5, 0.5, 0.5), (0.25, 0.75, 0.5, 0.5)),
    ],
)
def test_box_formats_and_min_visible(format, box, expected):
    def moved(share):
        steps = P.crop((36, 0, 72, 30))
        return steps.apply(PICTURE, boxes=[box], box_format=format, min_visible=share)

    assert_allclose(moved(0.25).boxes, [expected])
    assert moved(0.26).kept.size == 0


def test_what_a_crop_removed_stays_removed():
    steps = P.crop((0, 0, 30, 30)).pad(40)
    sample = steps.apply(PICTURE, boxes=[(40, 0, 50, 9), (20, 0, 50, 9)], keypoints=[(35, 5)])
    assert sample.boxes.tolist() == [[60, 40, 70, 49]]
    assert not sample.visible.any()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "uint16", "int64", "uint64"])
@pytest.mark.parametrize("name", GEOMETRY)
def test_masks_of_any_integers(rng, name, dtype):
    steps, top = GEOMETRY[name].rotate(9), 1 if dtype == "bool" else np.iinfo(dtype).max
    stack = rng.random((3, *SIZE)) < 0.5
    labels = stack.astype(dtype) * np.array(top, dtype)
    moved = steps.apply(PICTURE, mask=labels, mask_fill=1, rng=3).mask
    assert moved.dtype == dtype
    for plane, result in zip(stack.astype(np.uint8), moved, strict=True):
        alone = steps.apply(PICTURE, mask=plane, mask_fill=2, rng=3).mask
        assert_array_equal(result, np.array([0, top, 1], dtype)[alone])


@pytest.mark.parametrize(
    "steps",
    [
        *TONE.values(),
        P.box_blur(4).median_blur(3).sharpen(1).erode(3).closing(4).dilate(2),
        P.normalize(0.5, 0.5).convert_layout("CHW"),
        P.cvt_color("RGB2GRAY").equalize().threshold(),
    ],
    ids=repr,
)
def test_tone_steps_and_filters_pass_targets_by(steps):
    image = PICTURE.astype(np.uint8)
    sample = steps.apply(image, mask=LABELS, boxes=[(0, 0, 72, 9)], keypoints=[(3, 4)], rng=0)
    assert_array_equal(sample.mask, LABELS)
    assert not np.shares_memory(sample.mask, LABELS)
    assert (sample.boxes.tolist(), sample.keypoints.tolist()) == ([[0, 0, 72, 9]], [[3, 4]])


@pytest.mark.parametrize("steps", [P.tile(2), P.remap(PICTURE[..., :2])], ids=["tile", "remap"])
def test_a_step_without_a_matrix_refuses_by_name(steps):
    name = steps._steps[0].name
    for target in {"boxes": [(0, 0, 5, 5)]}, {"keypoints": [(1, 1)]}:
        with pytest.raises(ValueError, match=f"^{name} cannot carry"):
            steps.apply(PICTURE, **target)
    assert_array_equal(steps.apply(PICTURE, mask=LABELS).mask, steps(LABELS.astype(float)))


@pytest.mark.parametrize(
    "options",
    [
        {"mask": LABELS[1:]},
        {"boxes": [(0, 0, 1, 1, 7)]},
        {"boxes": [(5, 5, 1, 1)]},
        {"boxes": [(50, 50, 9, 9)], "box_format": "yolo"},
        {"box_format": "voc"},
        {"min_visible": 2},
        {"keypoints": [(1, 2, 3, 4)]},
        {"flip_pairs": [(0, 5)], "keypoints": [(1, 2), (3, 4)]},
        {"mask_fill": -1, "mask": LABELS.astype(np.uint8)},
    ],
)
def test_errors_name_the_argument(options):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(options))}"):
        P.random_flip().apply(PICTURE, **options)


def test_a_matrix_needs_a_draw():
    with pytest.raises(ValueError, match="call draw first"):
        P.random_flip().matrix(SIZE)


def test_compose_and_map_boxes():
    first, second = matrices.affine(degrees=20), matrices.affine(scale=2, translate_xy=(3, 4))
    both = matrices.compose(first, second)
    assert_allclose(both, P.warp_affine(first).warp_affine(second).matrix(SIZE)[:2])
    boxes = [(10, 20, 20, 28)]
    assert_allclose(
        matrices.map_boxes(both, boxes), P.warp_affine(both).apply(PICTURE, boxes=boxes).boxes
    )
    square = np.vstack([both, (0, 0, 1)])
    assert_array_equal(megimg.warp_affine(PICTURE, square), megimg.warp_affine(PICTURE, both))
