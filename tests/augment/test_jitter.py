"""The int16 route of `adjust`, which 8-bit colours take."""

from itertools import product

import numpy as np
import pytest
from drawing import P
from numpy.testing import assert_array_equal
from reference import tone
from support import awkward_copies, everywhere, harsh, noise

import megimg

JITTER = P.adjust(brightness=1.2, contrast=0.8, saturation=1.3, hue=0.07)
OTHERS = [
    P.invert(),
    P.solarize(0.4),
    P.posterize(5),
    P.adjust(gamma=0.8),
    P.adjust(brightness=1.1, contrast=1.2),
    P.adjust(saturation=0),
    P.autocontrast(),
    P.tint((0.1, 0, -0.1)),
    P.convert_dtype("float32"),
    P.normalize(0.45, 0.22),
    P.flip(horizontal=True),
    P.crop((0, 1, 1, 4)),
]


@pytest.mark.parametrize(
    ("brightness", "contrast"),
    [
        *[(1, 1), (3.98, 1), (1, 3.98), (1.99, 1.99), (1.4, 1.4), (0.01, 3.98), (3.98, 0.01)],
        *[(0, 0), (6.9, 0.5), (7.9, 0.5), (700, 0.004), (900, 0.004)],
    ],
)
def test_it_is_within_a_level_at_its_extremes(rng, brightness, contrast):
    image = np.vstack([noise(rng, (40, 131, 3)), harsh(rng, (4, 131, 3))])
    image[:20] //= 4
    for saturation, hue in product([0, 0.5, 1, 1.4, 1.999, 2], [0, -0.5, 0.5, 0.003, -0.1, 1 / 3]):
        options = {"brightness": brightness, "contrast": contrast}
        options |= {"saturation": saturation, "hue": hue}
        result = everywhere(lambda options=options: megimg.adjust(image, **options))
        assert abs(result - tone.adjust(image, **options)).max() < 1, options


@pytest.mark.parametrize("other", OTHERS, ids=repr)
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [1, 7, 33, 700])
def test_joined_or_apart_it_gives_the_same_bits(isa, rng, other, channels, width):
    image = noise(rng, (5, width, channels))
    for jitter in JITTER, P.adjust(hue=-0.2):
        for first, second in (jitter, other), (other, jitter):
            if first == P.normalize(0.45, 0.22):
                continue
            apart = second(first(image, "HWC"), "HWC")
            assert_array_equal((first + second)(image, "HWC"), apart, strict=True)
            planes = (first + second).convert_layout("CHW")(image, "HWC")
            assert_array_equal(planes, apart.transpose(2, 0, 1), strict=True)


@pytest.mark.parametrize("channels", [3, 4])
def test_a_pixel_does_not_depend_on_its_column(isa, rng, channels):
    image = noise(rng, (200, 1, channels)).repeat(2, axis=1)
    for steps in JITTER, P.adjust(saturation=0):
        result = steps(image)
        assert_array_equal(result[:, 0], result[:, 1])


@pytest.mark.parametrize("channels", [3, 4])
def test_strides_and_planes_change_nothing(isa, rng, channels):
    image = noise(rng, (9, 45, channels))
    expected = JITTER(image)
    assert_array_equal(expected[..., 3:], image[..., 3:])
    assert_array_equal(JITTER(image.transpose(2, 0, 1).copy(), "CHW"), expected.transpose(2, 0, 1))
    for awkward in awkward_copies(image).values():
        assert_array_equal(JITTER(awkward), expected)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("hue", [-0.3, 0, 0.07])
def test_a_part_has_the_values_that_it_has_in_the_whole(isa, rng, channels, hue):
    image = noise(rng, (20, 140, channels))
    for steps in (
        P.adjust(saturation=0.3, hue=hue),
        P.adjust(brightness=1.2, saturation=1.7, hue=hue),
    ):
        whole = steps(image, "HWC")
        for left, width in product([1, 2, 7], [1, 15, 33, 131]):
            part = np.s_[:, left : left + width]
            assert_array_equal(steps(image[part].copy(), "HWC"), whole[part])
