import pickle

import numpy as np
import pytest
from support import noise

from megimg import Pipeline, cvt_color, flip


def test_the_layout_follows_the_channels(rng):
    steps = Pipeline().cvt_color("bgr2gray").flip(vertical=True).cvt_color("GRAY2RGBA")
    assert repr(steps).startswith("Pipeline().cvt_color(code='BGR2GRAY')")
    assert pickle.loads(pickle.dumps(steps)) == steps
    image = noise(rng, (4, 6, 3))
    expected = cvt_color(flip(cvt_color(image, "BGR2GRAY"), vertical=True), "GRAY2RGBA")
    np.testing.assert_array_equal(steps(image), expected)
    assert steps.output_shape(image.shape) == expected.shape
    assert steps.output_shape((2, 3, 4, 6), "NCHW") == (2, 4, 4, 6)


def test_frames_change_size():
    steps = Pipeline().cvt_color("YUV2RGB_NV12").resize(scale=0.5)
    assert steps.output_shape((12, 8)) == steps(np.zeros((12, 8), np.uint8)).shape == (4, 4, 3)


def test_a_bad_code_is_refused_at_once():
    with pytest.raises(ValueError, match="the nearest are RGB2HSV"):
        Pipeline().cvt_color("RGB2HSB")
