"""A region of a warp has the bits of the whole, and is made from little more than it reads."""

import numpy as np
import pytest
from reference.filters import RADII, border_index
from reference.warp import axis_taps, positions
from support import against_guard, from_nchw, noise
from warping import route_names

from megimg._arrays.spec import Region
from megimg._arrays.view import View, as_view
from megimg._options import BORDERS, SAMPLERS
from megimg._plans.warp import Geometry, WarpPlan
from megimg._runtime.isa import kernels

KINDS = ["affine", "axis_aligned", "perspective", "horizon", "far", "map"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_region(rng, height, width):
    rows, columns = (sorted(rng.choice(n + 1, 2, replace=False).tolist()) for n in (height, width))
    return Region.of(rows, columns)


def random_matrix(rng, kind, source, size, scale):
    """The middle of the output reads somewhere near the source."""
    matrix, angle = np.eye(3), pick(rng, [0.02, rng.uniform(0, 7)])
    cos, sin = np.cos(angle), np.sin(angle)
    matrix[:2, :2] = np.multiply([[cos, -sin], [sin, cos]], scale) * [1, pick(rng, [1, 1, 0.3])]
    if kind == "axis_aligned":
        matrix[:2, :2] = np.diag([pick(rng, [1, 1, -1, 0.5, 0.37, 1.3, 2]) for _ in "xy"])
    middle = rng.uniform(-0.2, 1.2, 2) * source[::-1] + (kind == "far") * rng.normal(0, 1e7, 2)
    matrix[:2, 2] = middle - matrix[:2, :2] @ size[::-1] / 2
    if kind == "axis_aligned" and rng.integers(2):
        matrix[:2, 2] = matrix[:2, 2].round()
    if kind in ("perspective", "horizon", "map"):
        matrix[2, :2] = rng.normal(0, 0.02 if kind == "horizon" else pick(rng, [1e-5, 1e-3]), 2)
    return matrix


def random_warp(rng):
    """A plan, and an image for it."""
    kind, layout = pick(rng, KINDS), pick(rng, ["NHWC", "NHWC", "NHWC", "NCHW", "CHWN4"])
    antialias = kind != "map" and rng.random() < 0.3
    source = tuple(int(pick(rng, [1, 3, *rng.integers(5, 260, 8)])) for _ in "yx")
    least, most = (128, 160) if kind == "axis_aligned" else (1, 50 if antialias else 150)
    size = tuple(rng.integers(least, most, 2).tolist())
    batch, channels = pick(rng, [1, 1, 2]), 4 if layout == "CHWN4" else pick(rng, [1, 2, 3, 4, 5])
    dtype = pick(rng, ["u1", "u1", "u1", "u2", "f4", "f4", "i2", "f8"])
    src = as_view(from_nchw(noise(rng, (batch, channels, *source), dtype), layout), layout)

    images = pick(rng, [None, None, rng.integers(0, batch, 2)])
    scale = pick(rng, [1.5, 3, 5, 11] if antialias else [0.3, 0.9, 1, 1.1, 2.5])
    count = pick(rng, [1, batch if images is None else len(images)])
    coordinates = np.array([random_matrix(rng, kind, source, size, scale) for _ in range(count)])
    if kind == "map":
        coordinates = np.array([positions(m, size) for m in coordinates], pick(rng, ["f4", "f8"]))
        coordinates.flat[rng.integers(0, coordinates.size, 2)] = pick(rng, [np.nan, np.inf, -1, 2])
    light = (True, False) if channels in (2, 4) and dtype != "i2" and rng.integers(2) else None
    how = pick(rng, ["linear"] * 4 + [*SAMPLERS]), antialias, pick(rng, BORDERS), pick(rng, [0, 7])
    return WarpPlan(src.spec, Geometry(coordinates, size, images), *how, light), src


def check_regions(rng, plan, src):
    """Each is made between pages that cannot be touched. Returns the routes that they took."""
    under = View(noise(rng, plan.output.shape, plan.output.dtype), src.layout, None)
    whole, routes = View(under.array.copy(), src.layout, None), 0
    plan.run(src, whole)
    for region in plan.output.whole, *(random_region(rng, *plan.output.size) for _ in "ab"):
        side = pick(rng, ["start", "end"])
        given, dst = (
            View(against_guard(view.part(*box.slices).array, side), src.layout, None)
            for view, box in [(src, plan.needs(region)), (under, region)]
        )
        routes |= plan.run(given, dst, region)
        assert dst.array.tobytes() == whole.part(*region.slices).array.tobytes(), region
    return route_names(routes)


def test_any_region_has_the_bits_of_the_whole(isa, rng):
    routes = set().union(*(check_regions(rng, *random_warp(rng)) for _ in range(300)))
    assert routes >= set(kernels.warp.ROUTES) - {"permute_affine", "permute_rows"}


@pytest.mark.parametrize(("route", "bend"), [("permute_affine", 0), ("permute_rows", 1e-5)])
def test_tables_stay_inside_the_part_that_is_held(isa, rng, route, bend):
    routes = set()
    for channels in [1, 2, 3, 4] * 10:
        src = as_view(noise(rng, (110, 420, channels)), "HWC")
        matrix = [[1, 0.1, rng.uniform(0, 9)], [rng.uniform(-0.03, 0.03), 1, 14], [bend, 0, 1]]
        geometry = Geometry(np.array([matrix]), (80, 400))
        plan = WarpPlan(src.spec, geometry, "linear", False, pick(rng, BORDERS), 0, None)
        routes |= check_regions(rng, plan, src)
    assert (route in routes) == (isa == "avx512")


def plan_of(source, coordinates, size, interpolation, border, antialias=False, light=None):
    spec = as_view(np.broadcast_to(np.uint8(0), (*source, 4)), "HWC").spec
    geometry = Geometry(np.ascontiguousarray(coordinates)[None], size)
    return WarpPlan(spec, geometry, interpolation, antialias, border, 0, light)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("interpolation", ["nearest", "linear", "lanczos3"])
def test_a_region_needs_only_the_box_around_its_taps(rng, interpolation, border):
    """With a pixel to spare for rounding, and at least a whole window."""
    source, size, spare = (500, 400), (140, 150), max(2 * RADII.get(interpolation, 0) - 1, 1)
    for kind in ["affine", "axis_aligned", "perspective", "far", "map"] * 8:
        matrix, region = random_matrix(rng, kind, source, size, 1), random_region(rng, *size)
        map_xy = positions(matrix, size).astype("f4" if kind == "map" else "f8")
        plan = plan_of(source, map_xy if kind == "map" else matrix, size, interpolation, border)
        needs, points = plan.needs(region), map_xy[region.slices].reshape(-1, 2).astype("f8")
        taps = [
            np.array([border_index(i, n, border) for i, _ in axis_taps(along, interpolation)])
            for along, n in zip(points.T[::-1], source, strict=True)
        ]
        seen = (taps[0] >= 0).any(axis=0) & (taps[1] >= 0).any(axis=0)
        for read, (start, stop) in zip(taps, (needs.rows, needs.columns), strict=True):
            if seen.any():
                read = read[(read >= 0) & seen]
                assert read.min() - spare <= start <= read.min()
                assert read.max() < stop <= read.max() + 1 + spare
            else:
                assert stop - start <= spare + 1


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("factor", [2, 5, 19])
def test_antialiasing_needs_a_margin_of_a_few_output_pixels(factor, border):
    """Linear reaches one, and the halvings, whose pixels are half as large at most, three more."""
    matrix = np.array([[0.8, 0.6, 900], [-0.6, 0.8, 900], [0, 0, 1 / factor]]) * factor
    plan = plan_of((10**5, 10**5), matrix, (200, 200), "linear", border, antialias=True)
    region = Region(70, 20, 90, 50)
    points = positions(matrix, (200, 200))[region.slices].reshape(-1, 2)
    needs = plan.needs(region)
    margins = np.r_[points.min(axis=0) - needs[:2], needs[2:] - points.max(axis=0)] / factor
    assert margins.min() > 0.5
    assert margins.max() < 4


def test_a_region_of_a_vast_output_is_made_from_a_small_part(isa, rng):
    """Neither image could be held, nor walked in the time of a test."""
    side, matrix = 10**7, np.array([[0.5, 0.25, 0], [-0.25, 0.5, 3e6], [0, 0, 1]])
    plan = plan_of((side, side), matrix, (side, side), "nearest", "reflect")
    region = Region(4_000_003, 6_000_001, 4_000_090, 6_000_030)
    needs = plan.needs(region)
    given, result = noise(rng, (*needs.size, 4)), np.empty((*region.size, 4), np.uint8)
    plan.run(as_view(given, "HWC"), as_view(result, "HWC"), region)
    y, x = np.mgrid[region.slices]
    u, v = np.rint(np.tensordot(matrix[:2], [x, y, np.ones_like(x)], 1)).astype(int)
    np.testing.assert_array_equal(result, given[v - needs.top, u - needs.left])


def test_premultiplying_does_not_change_what_is_needed(rng):
    for kind in ["affine", "axis_aligned"] * 20:
        matrix = random_matrix(rng, kind, (90, 99), (130, 140), 1)
        how, region = (matrix, (130, 140), "cubic", "replicate"), random_region(rng, 130, 140)
        plain, weighed = (plan_of((90, 99), *how, light=light) for light in (None, (True, False)))
        assert plain.needs(region) == weighed.needs(region)


def test_views_of_other_sizes_are_refused():
    plan = plan_of((50, 50), np.eye(3), (50, 50), "linear", "wrap")
    view = as_view(np.zeros((50, 50, 4), np.uint8), "HWC")
    with pytest.raises(ValueError, match="must hold just"):
        plan.run(view, view.part(slice(9), slice(9)), Region(9, 9, 18, 18))
