import numpy as np
import pytest
from support import from_nchw, noise

from megimg import Pipeline


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "NCHW4", "CHWN4", "NHWCD4"])
def test_later_steps_follow_the_layout(rng, layout):
    batch = noise(rng, (2, 8, 3, 5))
    steps = Pipeline().tile((1, 2, 1, 1)).convert_layout(layout).tile((2, 1)).repeat(3)
    expected = from_nchw(np.tile(batch, (1, 2, 2, 1)).repeat(3, 2).repeat(3, 3), layout)
    assert np.array_equal(steps(batch, "NCHW"), expected)
    assert steps.output_shape(batch.shape, "NCHW") == expected.shape
    assert eval(repr(steps)) == steps


def test_counts_must_suit_the_layout():
    with pytest.raises(ValueError, match="blocks of 4"):
        Pipeline().tile((1, 1, 1, 1, 2)).output_shape((1, 1, 2, 2, 4), "NCHW4")
    with pytest.raises(ValueError, match="2 axes"):
        Pipeline().repeat((1, 2, 3)).output_shape((2, 2))


def test_pooling_steps(rng):
    batch = noise(rng, (2, 8, 9, 12))
    steps = Pipeline().convert_layout("NHWC").pool((3, 2)).adaptive_pool((1, 2), mode="max")
    expected = batch.reshape(2, 8, 1, 9, 2, 6).max((3, 5)).transpose(0, 2, 3, 1)
    assert np.array_equal(steps(batch, "NCHW"), expected)
    assert steps.output_shape(batch.shape, "NCHW") == expected.shape
    assert eval(repr(steps)) == steps
