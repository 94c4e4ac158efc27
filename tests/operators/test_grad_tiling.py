import numpy as np
import pytest
from support import FLOATS, assert_close, awkward_copies, noise

import megimg
from megimg import grad

pytestmark = pytest.mark.parametrize("name", ["tile", "repeat"])


def adjoint(name, dy, shape, times):
    sources = getattr(megimg, name)(np.arange(np.prod(shape, dtype=int)).reshape(shape), times)
    return np.bincount(sources.ravel(), dy.ravel().astype(float)).reshape(shape)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("shape", "times"),
    [((), ()), ((5,), (1,)), ((5,), (3,)), ((2, 3), (17, 2)), ((2, 1, 3, 4, 2), (2, 3, 1, 1, 2))],
)
def test_it_is_the_forwards_adjoint(rng, name, dtype, shape, times):
    dy = noise(rng, [n * t for n, t in zip(shape, times, strict=True)], dtype)
    result = getattr(grad, name)(dy, np.zeros(shape), times)
    assert_close(result, adjoint(name, dy, shape, times), dtype)
    assert not np.shares_memory(result, dy)


def test_awkward_memory(rng, name):
    dy = noise(rng, (6, 8), "float32")
    for copy in awkward_copies(dy).values():
        result = getattr(grad, name)(copy, np.zeros((2, 4)), (3, 2))
        assert_close(result, adjoint(name, dy, (2, 4), (3, 2)), copy.dtype)


def test_long_sums_keep_their_precision(name):
    dy = np.full((10**6, 2), 0.1, np.float32)
    assert getattr(grad, name)(dy, np.zeros((1, 2)), (10**6, 1)).tolist() == [[1e5, 1e5]]


def test_errors(name):
    with pytest.raises(ValueError, match=r"grad_output must have the result's shape \(6,\)"):
        getattr(grad, name)(np.zeros(5), np.zeros(3), [2])
    with pytest.raises(ValueError, match="wrt must be one of image"):
        getattr(grad, name)(np.zeros(6), np.zeros(3), [2], wrt="matrix")
    with pytest.raises(TypeError, match="Quantized"):
        getattr(grad, name)(np.zeros(6), megimg.Quantized(np.zeros(3, "int8"), "qint8", 1), [2])
