"""What a call is given decides its result, whatever was remembered from the calls before it."""

import numpy as np
import pytest

import megimg

IMAGE = np.arange(36, dtype="f4").reshape(6, 6)


@pytest.mark.parametrize(
    ("operator", "name", "good", "equal"),
    [
        ("resize", "shape", (1, 2), [(True, 2), (1, 2.0)]),
        ("resize", "width", 1, [True, 1.0]),
        ("gaussian_blur", "ksize", 1, [True, 1.0]),
        ("gaussian_blur", "ksize", (1, 3), [(True, 3), (1, 3.0)]),
        ("pool", "window", (1, 2), [(True, 2), (1.0, 2)]),
        ("crop", "box", (0, 0, 1, 1), [(False, 0, 1, 1), (0, 0, 1.0, 1)]),
        ("pad", "padding", 1, [True, 1.0]),
    ],
)
def test_a_wrong_type_is_refused_after_an_equal_value(operator, name, good, equal):
    getattr(megimg, operator)(IMAGE, **{name: good})
    for value in equal:
        with pytest.raises(TypeError, match=name):
            getattr(megimg, operator)(IMAGE, **{name: value})


def test_an_argument_that_changes_is_read_again():
    for shape in ([2, 3], np.array([2, 3])):
        assert megimg.resize(IMAGE, shape).shape == (2, 3)
        shape[0] = 4
        assert megimg.resize(IMAGE, shape).shape == (4, 3)
