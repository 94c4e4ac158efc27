import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import from_nchw, noise

import megimg
from megimg import Pipeline

SHIFT = [[1.0, 0.25, 2.0], [0.0, 1.5, -1.0]]
TILT = [*SHIFT, [0.01, 0.0, 1.0]]
MAP = np.random.default_rng(5).uniform(-2, 14, (5, 7, 2))
CORNERS = [(1, 1), (10, 2), (11, 8), (0, 7)]


@pytest.mark.parametrize("layout", ["NHWC", "NCHW", "CHWN4"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("warp_affine", {"matrix": SHIFT}),
        ("warp_affine", {"matrix": [SHIFT] * 3, "image_index": [1, 0, 1], "shape": (4, 5)}),
        ("warp_perspective", {"matrix": TILT, "direction": "src_to_dst", "border": "wrap"}),
        ("warp_perspective", {"matrix": TILT, "antialias": True, "interpolation": "cubic"}),
        ("remap", {"map_xy": MAP, "border": "constant", "border_value": (1, 2, 3, 4)}),
        ("rectify", {"corners_xy": CORNERS}),
        ("rectify", {"corners_xy": CORNERS[::-1], "aspect": 0.5, "antialias": True}),
        ("rotate", {"degrees": 30}),
        ("rotate", {"degrees": 90, "expand": False, "border_value": 9}),
        ("flip", {"vertical": True}),
        ("crop", {"box": (1, 2, 8, 5)}),
        ("pad", {"padding": ((1, 2), (3, 4)), "border": "reflect"}),
    ],
)
def test_a_step_is_its_operator(name, arguments, layout, rng):
    batch = from_nchw(noise(rng, (2, 4, 9, 12)), layout)
    steps = getattr(Pipeline(), name)(**arguments)
    expected = getattr(megimg, name)(batch, **arguments, layout=layout)
    assert_array_equal(steps(batch, layout), expected, strict=True)
    assert steps.output_shape(batch.shape, layout) == expected.shape
    assert {pickle.loads(pickle.dumps(steps))} == {steps}


def test_a_step_keeps_its_own_copy_of_an_array():
    positions = MAP.copy()
    steps = Pipeline().remap(positions)
    positions[:] = 0
    assert steps == Pipeline().remap(MAP) != Pipeline().remap(positions)
    assert "array of shape (5, 7, 2)" in repr(steps)


def test_repr_shows_a_matrix():
    code = f"Pipeline().warp_affine(matrix={SHIFT}, border='wrap').rotate(degrees=5.0)"
    assert repr(eval(code)) == code
    assert Pipeline().warp_affine(SHIFT) != Pipeline().warp_perspective([*SHIFT, [0, 0, 1]])


@pytest.mark.parametrize(
    ("width", "expected"),
    [(4, [1, 2, 3, 4]), (2, [3, 4]), (3, [2, 3, 4]), (8, [0, 1, 2, 3, 4, 5, 0, 0])],
)
def test_center_crop_rounds_and_pads_as_torchvision_does(width, expected):
    image = np.tile(np.arange(1, 6), (3, 1))
    assert Pipeline().center_crop((1, width))(image).tolist() == [expected]


def test_a_border_may_be_a_colour():
    result = Pipeline().rotate(45, border_value="orange")(np.zeros((9, 9, 3), np.uint16))
    assert result[0, 0].tolist() == [65535, 165 * 257, 0]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("warp_affine", {"matrix": [[1, 0], [0, 1]]}, "2x3"),
        ("warp_affine", {"matrix": np.ones((2, 3)), "direction": "src_to_dst"}, "singular"),
        ("warp_perspective", {"matrix": TILT, "interpolation": "area"}, "interpolation"),
        ("warp_perspective", {"matrix": TILT, "border": "transparent"}, "out array"),
        ("remap", {"map_xy": np.zeros((4, 4, 3))}, "map_xy"),
        ("rectify", {"corners_xy": [(x, x) for x in range(4)]}, "one line"),
        ("rotate", {"degrees": np.nan}, "degrees"),
        ("crop", {"box": (4, 0, 2, 2)}, "box"),
        ("center_crop", {"shape": 0}, "shape"),
        ("pad", {"padding": -1}, "padding"),
    ],
)
def test_arguments_are_checked_when_a_step_is_built(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(Pipeline(), name)(**arguments)
