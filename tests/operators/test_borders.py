"""What `border` and `border_value` mean together, in every operator that has them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import noise

import megimg
from megimg import Pipeline, Quantized, grad

SHIFT = [[1, 0, -2.5], [0, 1, 1.5], [0, 0, 1]]
# Each operator's argument, and its border when nothing is said.
CALLS = {
    "warp_affine": (SHIFT[:2], "replicate"),
    "warp_perspective": (SHIFT, "replicate"),
    "remap": (np.random.default_rng(0).uniform(-4, 12, (8, 9, 2)), "replicate"),
    "rectify": ([(-3, -2), (11, -1), (10, 9), (-2, 10)], "replicate"),
    "rotate": (30, "constant"),
    "pad": (2, "constant"),
    "gaussian_blur": (1.5, "reflect_101"),
}
MEANINGS = [
    ({}, lambda default: {"border": default, "border_value": 0}),
    ({"border_value": 0}, lambda _: {"border": "constant", "border_value": 0}),
    ({"border_value": 7}, lambda _: {"border": "constant", "border_value": 7}),
    ({"border": "constant"}, lambda _: {"border": "constant", "border_value": 0}),
    ({"border": "replicate", "border_value": 7}, lambda _: {"border": "replicate"}),
    ({"border": "reflect_101", "border_value": 7}, lambda _: {"border": "reflect_101"}),
]


@pytest.mark.parametrize(("given", "meaning"), MEANINGS)
@pytest.mark.parametrize("name", CALLS)
def test_a_value_alone_means_a_constant_border(rng, name, given, meaning):
    image, (argument, default) = noise(rng, (8, 9, 3), "f4"), CALLS[name]
    operator, spelled_out = getattr(megimg, name), meaning(default)
    expected = operator(image, argument, **spelled_out)
    assert_array_equal(operator(image, argument, **given), expected)
    assert_array_equal(getattr(Pipeline(), name)(argument, **given)(image), expected)
    if backward := getattr(grad, name, None):
        found = backward(expected, image, argument, **given)
        assert_array_equal(found, backward(expected, image, argument, **spelled_out))


@pytest.mark.parametrize("given", [given for given, _ in MEANINGS])
@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"remap"}))
def test_a_steps_repr_keeps_its_border(name, given):
    steps = getattr(Pipeline(), name)(CALLS[name][0], **given)
    assert eval(repr(steps)) == steps


def test_beside_another_border_it_fills_only_positions_that_are_not_finite():
    image, map_xy = np.array([[1, 2]], np.uint8), [[[-1, 0], [np.nan, 0], [0, np.inf]]]
    assert megimg.remap(image, map_xy, border="wrap", border_value=9).tolist() == [[2, 9, 9]]


@pytest.mark.parametrize(
    ("dtype", "value", "message"),
    [
        ("u1", 256, "from 0 to 255 for an image of uint8, got 256"),
        ("u1", 255.5, "got 255.5"),
        ("u1", (0, -1, 0), "got -1"),
        ("u2", -9999.0, "from 0 to 65535"),
        ("i2", -np.inf, "got -inf"),
        ("i4", 10**400, "for an image of int32"),
        ("f2", 1e5, "for an image of float16"),
        ("f4", -1e39, "for an image of float32"),
        ("f8", -(10**400), "for an image of float64"),
    ],
)
@pytest.mark.parametrize("name", CALLS)
def test_a_value_that_the_dtype_cannot_hold_is_refused(name, dtype, value, message):
    for border in None, "wrap":
        with pytest.raises(ValueError, match=message):
            getattr(megimg, name)(
                np.ones((8, 9, 3), dtype), CALLS[name][0], border=border, border_value=value
            )


def test_bools_and_quantized_kinds_have_their_own_range():
    mask, nibbles = np.zeros((1, 1), bool), Quantized(np.zeros((1, 1), np.uint8), "quint4", 1)
    assert megimg.pad(mask, (0, 1), border_value=True).tolist() == [[True, False, True]]
    assert megimg.pad(nibbles, (0, 1), border_value=15).data.tolist() == [[15, 0, 15]]
    with pytest.raises(ValueError, match="from 0 to 1 for an image of bool"):
        megimg.pad(mask, 1, border_value=255)
    with pytest.raises(ValueError, match="from 0 to 15 for an image of quint4"):
        megimg.pad(nibbles, 1, border_value=16)
