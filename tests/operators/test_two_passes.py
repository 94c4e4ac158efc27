"""Wide blurs and lopsided resizes, which run as two resamplings with floats between them."""

import numpy as np
import pytest
from chains import random_box
from filtering import plan_of, run_region, run_whole
from reference.blur import gaussian_blur as exact_blur
from reference.light import linear, srgb
from reference.resize import resize as exact_resize
from support import TUNED, assert_close, awkward_copies, everywhere, from_nhwc, harsh, noise

import megimg
from megimg import Pipeline
from megimg._arrays.spec import Region
from megimg._options import BLUR_BORDERS


def in_two_passes(rng, step, image):
    """The result, which any region of it must agree with."""
    plan = plan_of(step, image)
    whole, route = run_whole(plan, image)
    assert route == "two_passes"
    for side in "start", "end":
        region = Region(*random_box(rng, *plan.output.size))
        part, _ = run_region(plan, image, region, side)
        assert part.tobytes() == whole.part(*region.slices).array.tobytes(), region
    return everywhere(lambda: step(image))


def blocks(rng, channels):
    return harsh(rng, (5, 6, channels)).repeat(47, 0).repeat(53, 1)


@pytest.mark.parametrize("border", BLUR_BORDERS)
@pytest.mark.parametrize("sigma", [(20, 20), (60, 9), (1, 45)])
def test_a_wide_blur_of_linear_light(rng, border, sigma):
    image, value = blocks(rng, 3), np.array([255, 0, 90])
    options = {"border": border} | ({"border_value": value} if border == "constant" else {})
    result = in_two_passes(
        rng, Pipeline().gaussian_blur(sigma, linear_light=True, **options), image
    )
    light = exact_blur(linear(image / 255), sigma, 0, border, linear(value / 255))
    assert_close(result, 255 * srgb(light), "uint8", unbiased=False)


@pytest.mark.parametrize("border", ["reflect_101", "constant"])
@pytest.mark.parametrize("sigma", [15, 40, 100])
@pytest.mark.parametrize("opacity", [255, 9])
def test_a_wide_premultiplied_blur_keeps_faint_colours(rng, border, sigma, opacity):
    image = blocks(rng, 4)
    image[..., 3] &= opacity
    step = Pipeline().gaussian_blur(sigma, premultiply=True, border=border)
    result = in_two_passes(rng, step, image)
    alpha = exact_blur(image[..., 3:].astype(float), sigma, 0, border)
    colours = exact_blur(image[..., :3] * image[..., 3:].astype(float), sigma, 0, border)
    shows = result[..., 3] > 0
    assert np.abs(result[..., 3:] - alpha).max() < 1
    assert np.abs(result[shows, :3] - colours[shows] / alpha[shows]).max() < 1


@pytest.mark.parametrize("border", BLUR_BORDERS)
def test_the_widest_blurs_of_bytes(rng, border):
    image = harsh(rng, (2, 5, 1)).repeat(60, 0).repeat(450, 1)
    result = in_two_passes(rng, Pipeline().gaussian_blur(700, border=border), image)
    assert_close(result, exact_blur(image, 700, 0, border), "uint8", unbiased=False)


def test_a_wide_blur_in_any_layout_and_memory(rng):
    image, options = blocks(rng, 3), {"sigma": 30, "linear_light": True}
    expected = megimg.gaussian_blur(image, **options)
    for copy in awkward_copies(image).values():
        np.testing.assert_array_equal(megimg.gaussian_blur(copy, **options), expected)
    planar = megimg.gaussian_blur(from_nhwc(image[None], "NCHW"), layout="NCHW", **options)
    np.testing.assert_array_equal(planar, from_nhwc(expected[None], "NCHW"))


@pytest.mark.parametrize("dtype", [*TUNED, "int8", "int16", "int32", "float16", "float64"])
@pytest.mark.parametrize(
    "options", [{"interpolation": "area"}, {"interpolation": "lanczos3", "antialias": True}]
)
def test_a_resize_from_wide_to_tall(rng, dtype, options):
    image = noise(rng, (7, 900, 3), dtype)
    result = in_two_passes(rng, Pipeline().resize((800, 11), **options), image)
    assert_close(result, exact_resize(image, (800, 11), **options), dtype)
