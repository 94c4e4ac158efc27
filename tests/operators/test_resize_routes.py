"""Each route of the resampling kernel is entered where it is meant to be, and is right there."""

from itertools import product
from typing import get_args

import numpy as np
import pytest
from reference.resize import resize as exact_resize
from resizing import made_whole, planned
from support import AWKWARD, TUNED, assert_close, everywhere, noise

from megimg import resize
from megimg._options import Interpolation

# float64 has fewer channels, since a pixel is halved only if it fits in every CPU's table.
PIXELS = [*product([*TUNED, "int16"], [1, 2, 3, 4]), ("float64", 1), ("float64", 2)]
LANCZOS = {"interpolation": "lanczos3", "antialias": True}


def check(image, shape, route, **options):
    plan, src = planned(image, "HWC", shape, **options)

    def call():
        result, entered = made_whole(plan, src)
        assert entered == route
        return result.array

    result = everywhere(call)
    assert_close(result, exact_resize(image, shape, **options), image.dtype)
    return result


@pytest.mark.parametrize(("dtype", "channels"), PIXELS)
@pytest.mark.parametrize(
    ("route", "shape", "options"),
    [
        ("take", (50, 333), {"interpolation": "nearest"}),
        ("take", (40, 200), {}),
        ("halving", (60, 300), {}),
        ("halving", (60, 300), {"interpolation": "area"}),
        ("two_tap", (28, 131), {}),
        ("bands", (131, 700), {}),
        ("bands", (100, 470), {"interpolation": "cubic"}),
        ("strips", (28, 131), {"antialias": True}),
        ("strips", (17, 50), LANCZOS),
        ("sparse_strips", (19, 31), {"interpolation": "cubic"}),
    ],
)
def test_a_common_case_enters_its_route(rng, dtype, channels, route, shape, options):
    check(noise(rng, (120, 600, channels), dtype), shape, route, **options)


@pytest.mark.parametrize(("dtype", "channels"), PIXELS)
@pytest.mark.parametrize(("route", "step"), [("halving", 2), ("two_tap", 4)])
def test_shortcuts_have_the_bits_of_bands_at_every_width(rng, dtype, channels, route, step):
    for width in (2, 3, 5, 15, 16, 17, 21, 22, 31, 32, 33, 63, 64, 65, 85, 200):
        image = noise(rng, (18 * step, width * step, channels), dtype)
        result = check(image, (18, width), route)
        general, entered = made_whole(*planned(AWKWARD["spaced"](image), "HWC", (18, width)))
        assert entered == "bands"
        np.testing.assert_array_equal(general.array, result)


@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_integers_of_32_bits_go_by_bands_for_short_filters(rng, dtype):
    check(noise(rng, (40, 60, 3), dtype), (20, 30), "bands")


@pytest.mark.parametrize("step", [2, 4, 16])
@pytest.mark.parametrize("interpolation", ["linear", "area"])
def test_int16_rounds_halves_away_from_zero(rng, step, interpolation):
    image = rng.integers(-3, 4, (9 * step, 70 * step, 1), np.int16)
    exact = exact_resize(image, (9, 70), interpolation)
    result = everywhere(lambda: resize(image, (9, 70), interpolation=interpolation))
    np.testing.assert_array_equal(result, np.trunc(exact + np.copysign(0.5, exact)))


@pytest.mark.parametrize("interpolation", get_args(Interpolation))
def test_the_same_size_is_taken(rng, interpolation):
    check(noise(rng, (9, 30, 3)), (9, 30), "take", interpolation=interpolation)
