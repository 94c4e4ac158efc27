"""A region of a resize reads little, takes the whole's route, and has the whole's bits."""

import tracemalloc

import numpy as np
import pytest
from reference.filters import RADII
from reference.resize import axis_matrix
from resizing import made_whole, planned
from support import BATCH_LAYOUTS, BLOCKS, DTYPES, TUNED, against_guard, from_nhwc, noise

from megimg._arrays.spec import Region
from megimg._arrays.view import View, blank

METHODS = ["nearest", "nearest_exact", "area", "linear", *RADII]
ROUTES = {"take", "halving", "two_tap", "bands", "strips", "sparse_strips"}


def made_alone(plan, src, region, copy=np.array):
    """The region, from a copy of nothing but what it needs; and the route."""
    given = View(copy(src.part(*plan.needs(region).slices).array.copy()), src.layout, None)
    dst = blank(plan.output.resized(*region.size))
    return dst.array, plan.run(given, dst, region)


def random_region(rng, height, width):
    def stretch(n):
        length = min(n, rng.choice([1, 2, rng.integers(1, n + 1), rng.integers(1, n + 1)]))
        start = rng.choice([0, n - length, rng.integers(n - length + 1)])
        return int(start), int(start + length)

    return Region.of(stretch(height), stretch(width))


def random_resize(rng):
    """The sizes before and after, and the options. The scales lead into every route."""
    size = rng.integers(1, 40), rng.integers(1, 90)
    scales = rng.choice([0.3, 0.8, 1, 1.4, 2, 3, 3.7, 11], 2)
    scales = scales[[0, 0]] if rng.random() < 0.7 else scales
    height, width = (max(round(n * scale), 1) for n, scale in zip(size, scales, strict=True))
    options = {"interpolation": str(rng.choice(METHODS))}
    if options["interpolation"] in RADII and rng.random() < 0.4:
        options["antialias" if rng.random() < 0.7 else "align_corners"] = True
    if "align_corners" not in options and rng.random() < 0.3:
        left, top = rng.integers(0, 20, 2) / rng.choice([1, 4])
        options["box"] = left, top, left + width, top + height
        height, width = height + 20, width + 20
    return (height, width), tuple(map(int, size)), options


def test_any_region_has_the_bits_and_the_route_of_the_whole(isa, rng):
    entered = set()
    for _ in range(700):
        size, shape, options = random_resize(rng)
        dtype = rng.choice(TUNED if rng.random() < 0.7 else DTYPES)
        layout = str(rng.choice(["HWC"] * 12 + ["HW", "CHW", *BATCH_LAYOUTS]))
        channels = 1 if layout == "HW" else BLOCKS.get(layout) or rng.choice([1, 2, 3, 4, 5])
        batch = noise(rng, (1 + (layout in ("NCHW", "CHWN4")), *size, channels), dtype)
        if dtype == "float32":
            batch[rng.random(batch.shape) < 0.002] = np.inf
        options["linear_light"] = rng.random() < 0.15
        options["premultiply"] = channels not in (1, 3) and rng.random() < 0.25
        plan, src = planned(from_nhwc(batch, layout), layout, shape, **options)
        whole, route = made_whole(plan, src)
        entered.add(route)
        for region in (plan.output.whole, *(random_region(rng, *shape) for _ in range(4))):
            part, part_route = made_alone(plan, src, region)
            case = batch.shape, dtype, layout, shape, options, region
            assert part.tobytes() == whole.part(*region.slices).array.tobytes(), case
            assert part_route == route, case
    assert entered == ROUTES


@pytest.mark.parametrize("side", ["start", "end"])
def test_a_region_touches_nothing_beyond_what_it_needs(isa, rng, side):
    for _ in range(150):
        size, shape, options = random_resize(rng)
        image = noise(rng, (*size, rng.choice([1, 3, 4])), rng.choice(TUNED))
        plan, src = planned(image, "HWC", shape, **options)
        region = random_region(rng, *shape)
        part, _ = made_alone(plan, src, region, lambda given: against_guard(given, side))
        np.testing.assert_array_equal(part, made_whole(plan, src)[0].array[region.slices])


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("interpolation", sorted(set(METHODS)))
@pytest.mark.parametrize("shape", [(97, 61), (800, 1201)])
def test_it_needs_only_the_pixels_that_have_weight(interpolation, antialias, shape):
    options = {"interpolation": interpolation, "antialias": antialias}
    plan, _ = planned(np.zeros((311, 499), np.uint8), "HW", shape, **options)
    needed = plan.needs(Region.of((30, 41), (20, 22)))
    for n, m, outputs, (start, stop) in [
        (311, shape[0], slice(30, 41), needed.rows),
        (499, shape[1], slice(20, 22), needed.columns),
    ]:
        weights = axis_matrix(n, m, (0, n), interpolation, antialias, False)[outputs]
        (read,) = np.nonzero((np.abs(weights) > 1e-12).any(axis=0))
        # Every window has the length of the longest, so a shorter one ends in a zero.
        assert start == read[0]
        assert stop - (read[-1] + 1) in ((0,) if "nearest" in interpolation else (0, 1))


@pytest.mark.parametrize("options", [{"interpolation": "nearest"}, {}, {"antialias": True}])
def test_later_regions_of_a_huge_image_make_no_tables_of_its_size(options):
    image = np.broadcast_to(np.uint8(7), (200_000, 300_000))
    plan, src = planned(image, "HW", (90_000, 110_000), **options)
    made_alone(plan, src, Region(0, 0, 8, 8))
    tracemalloc.start()
    part, _ = made_alone(plan, src, Region(70_000, 50_000, 70_016, 50_016))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 90_000
    np.testing.assert_array_equal(part, np.full((16, 16), 7))
