import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference.blur import box_blur as exact
from support import assert_close, everywhere, noise

import megimg
from megimg import Pipeline, box_blur
from megimg._options import BLUR_BORDERS


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "float32"])
def test_any_window_gives_the_mean(rng, dtype, border):
    for _ in range(12):
        image = noise(rng, (*rng.integers(1, 70, 2), rng.integers(1, 5)), dtype)
        ksize, options = rng.choice([1, 2, 3, 4, 5, 16, 31, 150], 2), {"border_value": 1}
        result = everywhere(lambda: box_blur(image, ksize, border=border, **options))  # noqa: B023
        assert_close(result, exact(image, ksize, border, **options), dtype, unbiased=False)


def test_an_even_window_lies_where_opencvs_does(rng):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (20, 30), "float32")
    np.testing.assert_allclose(box_blur(image, (4, 6)), cv2.blur(image, (6, 4)), atol=1e-6)


def test_it_is_a_step_and_weighs_a_files_colours_by_alpha(tmp_path):
    picture = np.uint8([[[200, 0, 0, 255], [0, 200, 0, 0], [200, 0, 0, 255]]])
    megimg.write(tmp_path / "in.png", picture)
    [result] = Pipeline().box_blur((1, 3)).load([tmp_path / "in.png"], "NHWC", "RGBA")
    assert_array_equal(result[0], [[200, 0, 0, 85], [200, 0, 0, 170], [200, 0, 0, 85]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"ksize": 0}, "ksize"), ({"ksize": 3, "border": "transparent"}, "border")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        box_blur(np.zeros((4, 4)), **arguments)
