"""Drawn geometry is resampled once, and differs from its steps only by less blur."""

import numpy as np
import pytest
from drawing import P, coordinates, names_of
from numpy.testing import assert_allclose, assert_array_equal
from support import noise

import megimg

STEPS = [
    P.resize((70, 90)),
    P.resize((45, 50), antialias=True),
    P.crop((4, 6, 40, 38)),
    P.pad([(5, 9), (8, 3)]),
    P.pad(6, border="reflect"),
    P.pad(4, border_value=0.5),
    P.flip(horizontal=True),
    P.rotate(90),
    P.rotate(25, expand=False),
    P.rotate(-15),
    P.rotate(10, expand=False, border="reflect"),
    P.rotate(-20, expand=False, border="replicate"),
    P.letterbox((64, 80)),
    P.cover(50),
    P.warp_affine([[1.2, 0, -9], [0, 1.2, 3]]),
    P.warp_perspective([[1, 0.1, -4], [0, 1.1, -3], [0.002, 0.001, 1]]),
]


def as_drawn(steps, shape):
    return P.maybe(1, steps).draw(shape)


@pytest.mark.parametrize("seed", range(300))
def test_the_picture_is_that_of_the_steps(seed):
    rng, picture = np.random.default_rng(seed), coordinates((60, 72))
    steps = sum((STEPS[i] for i in rng.integers(len(STEPS), size=rng.integers(2, 5))), P)
    try:
        apart = steps(picture)
    except ValueError:  # too small for its crop
        return
    merged = as_drawn(steps, picture.shape)(picture)
    assert merged.shape == apart.shape
    spread = megimg.dilate(apart[..., 2], 7) - megimg.erode(apart[..., 2], 7)
    is_even = (spread < 1e-4)[3:-3, 3:-3]
    assert_allclose(merged[3:-3, 3:-3][is_even], apart[3:-3, 3:-3][is_even], atol=0.75)


def test_it_is_resampled_once(rng):
    image, steps = noise(rng, (64, 64)), P.rotate(17, expand=False).rotate(-17, expand=False)
    middle = slice(20, 44), slice(20, 44)
    assert_array_equal(as_drawn(steps, image.shape)(image)[middle], image[middle])
    assert steps(image)[middle].std() < 0.7 * image[middle].std()


def test_fixed_neighbours_join_a_draw():
    steps = P.resize(80).random_affine(degrees=10).random_flip(1).center_crop(40)
    assert names_of(steps.draw((64, 64), rng=0)) == ["warp_affine"]


def test_a_border_that_is_cut_off_again_does_not_darken_the_edge():
    image = np.full((10, 12), 200, np.uint8)
    assert (as_drawn(P.letterbox((40, 60)).cover(50), image.shape)(image) == 200).all()


def test_what_was_cut_off_stays_out():
    image = np.full((64, 64), 255, np.uint8)
    image[16:48, 16:48] = 0
    for seed in range(10):
        steps = P.crop((16, 16, 48, 48)).random_affine(degrees=40, scale=(0.5, 2), shape=64)
        assert not steps(image, rng=seed).any()


def test_steps_that_are_not_random_stay_apart(rng):
    image, steps = noise(rng, (30, 30)), P.rotate(17).resize(40)
    assert steps.draw(image.shape) == steps
    expected = megimg.resize(megimg.rotate(image, 17), 40)
    assert_array_equal(steps(image, rng=1), expected)
    assert_array_equal(steps.random_noise(0)(image), expected)
