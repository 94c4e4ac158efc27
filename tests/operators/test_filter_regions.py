"""A region of a blur or a pooling has the bits and the route of the whole, and reads little."""

import numpy as np
import pytest
from chains import random_box
from filtering import flat_plan, plan_of, run_region, run_whole
from reference.filters import border_index
from reference.pool import proportional_windows, regular_windows
from support import BATCH_LAYOUTS, DTYPES, from_nchw, harsh, noise

import megimg
from megimg import Pipeline, Quantized
from megimg._arrays.spec import Region
from megimg._options import BLUR_BORDERS, POOL_MODES


def regions(rng, size):
    """The whole, a corner pixel, a small region and two of any size."""
    height, width = size
    y, x = (int(rng.choice([0, n - 1])) for n in size)
    top, left = rng.integers(0, size).tolist()
    yield Region(0, 0, width, height)
    yield Region(x, y, x + 1, y + 1)
    yield Region(left, top, min(left + 5, width), min(top + 5, height))
    yield from (Region(*random_box(rng, *size)) for _ in range(2))


def check(rng, plan, image):
    """Returns the route."""
    whole, route = run_whole(plan, image)
    for region in regions(rng, plan.output.size):
        with megimg.num_threads(int(rng.choice([1, 3]))):
            part, taken = run_region(plan, image, region, rng.choice(["start", "end"]))
        assert part.tobytes() == whole.part(*region.slices).array.tobytes(), region
        assert taken == route, region
    return route


def random_image(rng, dtype, channels=(1, 1, 2, 3, 4, 8, 19)):
    sides = [rng.choice([1, 2, rng.integers(3, 30), *rng.integers(30, 160, 2)]) for _ in "yx"]
    return noise(rng, (*sides, rng.choice(channels)), dtype)


def random_blur(rng, **options):
    if rng.random() < 0.4:
        return Pipeline().gaussian_blur(1.3, ksize=int(rng.choice([3, 5, 7, 9])), **options)
    return Pipeline().gaussian_blur(rng.choice([0, 0.5, 2, 5, 22], 2).tolist(), **options)


def random_pool(rng, size, mode):
    if rng.random() < 0.2:
        shape = rng.choice([1, 3, 7, 40, 170], 2)
        if rng.random() < 0.3:
            return Pipeline().adaptive_pool(np.minimum(shape, size).tolist(), mode=mode)
        return Pipeline().adaptive_pool(shape.tolist(), mode=mode, windows="proportional")
    window = rng.choice([1, 2, 3, 4] if rng.random() < 0.4 else [1, 2, 3, 5, 9, 16, 27], 2)
    padding = rng.integers(0, window + (9 if mode == "average" else 0)) * rng.integers(2)
    window = np.minimum(window, size + 2 * padding)
    stride = rng.choice([1, 1, 2, 2, 3, 11], 2)
    return Pipeline().pool(
        window.tolist(), mode=mode, stride=stride.tolist(), padding=padding.tolist()
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_blurs(isa, rng, dtype):
    for border in BLUR_BORDERS * 4:
        image = random_image(rng, dtype)
        check(rng, plan_of(random_blur(rng, border=border, border_value=7), image), image)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32", "float64"])
def test_blurs_of_light(isa, rng, dtype):
    for border in BLUR_BORDERS:
        for premultiply, linear_light in (True, False), (False, True), (True, True):
            image = np.abs(random_image(rng, dtype, (2, 4, 4, 5)))
            options = {"premultiply": premultiply, "linear_light": linear_light}
            step = random_blur(rng, border=border, border_value=1, **options)
            check(rng, plan_of(step, image), image)


@pytest.mark.parametrize("border", BLUR_BORDERS)
def test_coarse_blurs(isa, rng, border):
    for sigma, shape in [
        (7, (610, 400, 1)),
        (14, (420, 300, 3)),
        ((30, 0), (700, 130, 2)),
        ((2, 20), (150, 800, 1)),
        (40, (330, 90, 1)),
    ]:
        image = noise(rng, shape)
        plan = plan_of(Pipeline().gaussian_blur(sigma, border=border, border_value=200), image)
        assert [check(rng, plan, image) for _ in range(3)] == ["coarse"] * 3


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_flat_taps(isa, rng, dtype):
    for border in BLUR_BORDERS:
        for ksize in 3, 31, 151:
            image = noise(rng, (260, 170, 1), dtype)
            check(rng, flat_plan(image, ksize, ksize, border, 9), image)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_box_blurs(isa, rng, dtype):
    for border in BLUR_BORDERS:
        image, ksize = noise(rng, (260, 70, 2), dtype), rng.choice([2, 3, 12, 31, 151], 2)
        step = Pipeline().box_blur(ksize.tolist(), border=border, border_value=9)
        check(rng, plan_of(step, image), image)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_poolings(isa, rng, dtype, mode):
    for _ in range(20):
        image = random_image(rng, dtype)
        check(rng, plan_of(random_pool(rng, image.shape[:2], mode), image), image)


@pytest.mark.parametrize("mode", POOL_MODES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sliding_windows_of_floats_over_several_restarts(isa, rng, dtype, mode):
    """The order shows in a sum's last bit, and in the sign of a maximum that is zero."""
    image = noise(rng, (700, 40, 2), dtype)
    if mode == "max":
        image *= 0
    for window, stride, padding in (9, 1, 4), (21, 2, 0), (30, 1, 29), (13, 3, 5):
        plan = plan_of(Pipeline().pool(window, mode=mode, stride=stride, padding=padding), image)
        assert [check(rng, plan, image) for _ in range(4)] == [("sliding", "sliding")] * 4


def test_sliding_windows_that_start_in_the_padding(isa, rng):
    image = noise(rng, (200, 12, 1), "float32")
    plan = plan_of(Pipeline().pool(10, mode="average", stride=1, padding=(140, 15)), image)
    assert [check(rng, plan, image) for _ in range(20)] == [("sliding", "sliding")] * 20


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_layouts(isa, rng, layout):
    for dtype in "uint8", "float32":
        image = from_nchw(np.abs(noise(rng, (2, 64, 23, 31), dtype)), layout)
        for step in (
            random_blur(rng, border="constant", border_value=range(64)),
            random_blur(rng, premultiply=True),
            *(random_pool(rng, (23, 31), mode) for mode in POOL_MODES),
        ):
            check(rng, plan_of(step, image, layout), image)


@pytest.mark.parametrize("mode", [mode for mode in POOL_MODES if mode != "sum"])
def test_poolings_of_quantized_images_and_of_alpha(isa, rng, mode):
    quantized = Quantized.from_float(rng.normal(0, 9, (40, 50, 3)), "quint8", 1, zero_point=50)
    rgba = noise(rng, (40, 50, 4))
    for _ in range(8):
        step = random_pool(rng, (40, 50), mode)
        check(rng, plan_of(step, quantized), quantized)
        check(rng, plan_of(step, rgba, meaning="RGBA", is_opaque=False), rgba)


@pytest.mark.parametrize(("dtype", "large"), [("bool", 1), ("int64", 2**62), ("uint64", 2**63)])
def test_maxima_by_stand_ins(isa, rng, dtype, large):
    image = (rng.integers(0, 9, (40, 50, 1)) // 8).astype(dtype)
    image[0, 0] = large  # which most regions do not see
    for _ in range(8):
        check(rng, plan_of(random_pool(rng, (40, 50), "max"), image), image)


def test_the_sign_of_a_long_double_zero_is_not_another_pixels():
    image = np.zeros((8, 8, 1), np.longdouble)
    image[:, 4:] = -0.0
    plan = plan_of(Pipeline().pool(2), image)
    whole, _ = run_whole(plan, image)
    for region in Region(0, 0, 2, 4), Region(2, 0, 4, 4):
        part, _ = run_region(plan, image, region, "end")
        assert (np.signbit(part) == np.signbit(whole.part(*region.slices).array)).all()


@pytest.mark.parametrize("mode", ["average", "average_exclude_padding", "sum"])
def test_exact_means_of_vast_windows(rng, mode):
    image = harsh(rng, (900, 800, 1), "int32")
    check(rng, plan_of(Pipeline().pool(750, mode=mode, stride=300, padding=400), image), image)


@pytest.mark.parametrize("border", BLUR_BORDERS)
def test_a_blur_needs_just_the_box_of_its_taps(rng, border):
    image = np.zeros((40, 60, 1), np.float32)
    for _ in range(100):
        radii, region = rng.integers(0, 20, 2), Region(*random_box(rng, 40, 60))
        step = Pipeline().gaussian_blur(9, ksize=(2 * radii + 1).tolist(), border=border)
        spans = []
        for (start, end), radius, n in zip(
            (region.rows, region.columns), radii, (40, 60), strict=True
        ):
            read = border_index(np.arange(start - radius, end + radius), n, border)
            spans.append((read[read >= 0].min(), read.max() + 1))
        assert plan_of(step, image).needs(region) == Region.of(*spans)


def test_a_coarse_blur_needs_little_more_than_its_window():
    image = np.broadcast_to(np.uint8(0), (9000, 9000, 1))
    given = plan_of(Pipeline().gaussian_blur(20), image).needs(Region(4000, 4000, 4256, 4256))
    assert 256 + 120 < min(given.size) <= max(given.size) < 256 + 2 * 161


def test_a_pooling_needs_just_the_box_of_its_windows(rng):
    image = np.zeros((40, 61, 1), np.uint8)
    for step, rows, columns in [
        (
            Pipeline().pool((3, 7), stride=(5, 2), padding=(1, 4)),
            regular_windows(40, 3, 5, 1),
            regular_windows(61, 7, 2, 4),
        ),
        (
            Pipeline().adaptive_pool((55, 9), windows="proportional"),
            proportional_windows(40, 55),
            proportional_windows(61, 9),
        ),
    ]:
        for _ in range(50):
            left, top, right, bottom = box = random_box(rng, len(rows), len(columns))
            y = rows[top].start, min(rows[bottom - 1].stop, 40)
            x = columns[left].start, min(columns[right - 1].stop, 61)
            assert plan_of(step, image).needs(Region(*box)) == Region.of(y, x)


@pytest.mark.parametrize(
    "step",
    [
        Pipeline().gaussian_blur(1),
        Pipeline().gaussian_blur(20),
        Pipeline().pool(3, stride=2),
        Pipeline().pool(31, mode="average", stride=1),
        Pipeline().adaptive_pool(300_001, windows="proportional"),
    ],
)
def test_a_region_of_an_image_too_large_to_make(step):
    image = np.broadcast_to(np.uint8(77), (10**6, 10**6, 1))
    region = Region(200_000, 100_000, 200_040, 100_030)
    part, _ = run_region(plan_of(step, image), image, region, "end")
    np.testing.assert_array_equal(part, np.full((30, 40, 1), 77))
