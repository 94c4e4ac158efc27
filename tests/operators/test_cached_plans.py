"""What a call is given decides its result, whatever was remembered from the calls before it."""

import numpy as np
import pytest
from support import AWKWARD, noise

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


def after_a_loop(operator, image, *arguments, **options):
    """Make the same call often enough that the next is taken for a repeat, if it looks like one."""
    for _ in range(3):
        result = operator(image, *arguments, **options)
    return result


@pytest.mark.parametrize("memory", AWKWARD)
def test_a_repeated_call_sees_each_arrays_own_memory(rng, memory):
    first, second = (noise(rng, (20, 40, 3), "float32") for _ in range(2))
    expected = megimg.resize(second, (9, 50))
    for before, then in (np.array, AWKWARD[memory]), (AWKWARD[memory],) * 2:
        earlier = after_a_loop(megimg.resize, before(first), (9, 50))
        result = megimg.resize(then(second), (9, 50))
        np.testing.assert_array_equal(result, expected)
        assert not np.shares_memory(result, earlier)


def test_a_repeated_call_sees_another_shape_dtype_layout_or_kind_of_array():
    cube = np.arange(27, dtype="f4").reshape(3, 3, 3)
    for other, layout, expected in [
        (cube[:2], None, cube[1::-1]),
        (cube[..., 0], None, cube[::-1, :, 0]),
        (cube.view("i4"), None, cube.view("i4")[::-1]),
        (cube, "CHW", cube[:, ::-1]),
        (np.ma.masked_equal(cube, 4), None, np.ma.masked_equal(cube, 4)[::-1]),
    ]:
        after_a_loop(megimg.flip, cube, vertical=True)
        result = megimg.flip(other, vertical=True, layout=layout)
        assert (result.tolist(), result.dtype) == (expected.tolist(), expected.dtype)


def test_a_repeated_call_sees_other_arguments():
    after_a_loop(megimg.pad, IMAGE, 1, border_value=0.5)
    assert megimg.pad(IMAGE, 1, border_value=1.5)[0, 0] == 1.5
    after_a_loop(megimg.resize, IMAGE, shape := [1, 2])
    shape[0] = 4
    assert megimg.resize(IMAGE, shape).shape == (4, 2)
    after_a_loop(megimg.resize, IMAGE, (1, 2))
    assert megimg.resize(IMAGE, (1, 2), out=(out := np.empty((1, 2), "f4"))) is out
    after_a_loop(megimg.resize, IMAGE, (1, 2))
    with pytest.raises(TypeError, match="shape"):
        megimg.resize(IMAGE, (True, 2))


def test_a_repeated_call_still_mends_an_overflow():
    after_a_loop(megimg.pool, IMAGE, 2, mode="average")
    assert (megimg.pool(np.full_like(IMAGE, 3e38), 2, mode="average") == np.float32(3e38)).all()
