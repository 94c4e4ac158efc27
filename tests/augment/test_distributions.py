"""Draws against the rules that torchvision v2 publishes, which are written out here."""

import math
from collections import Counter

import numpy as np
import pytest
from drawing import P, names_of
from numpy.testing import assert_allclose

from megimg import matrices

COUNT = 1500


def draws(steps, size=(60, 80)):
    generator = np.random.default_rng(1)
    return [steps.draw((*size, 3), rng=generator) for _ in range(COUNT)]


def values(steps, name, size=(60, 80)):
    return np.array([getattr(one._steps[0], name) for one in draws(steps, size) if one._steps])


def assert_alike(ours, theirs):
    """Kolmogorov and Smirnov's test of each column, at one in 10,000."""
    for a, b in zip(*(np.reshape(v, (len(v), -1)).T for v in (ours, theirs)), strict=True):
        both = np.r_[a, b]
        shares = [np.searchsorted(np.sort(v), both, "right") / len(v) for v in (a, b)]
        assert abs(shares[0] - shares[1]).max() < 2.23 * math.sqrt(1 / len(a) + 1 / len(b))


def assert_share(count, p):
    assert abs(count - p * COUNT) <= 4 * math.sqrt(COUNT * p * (1 - p))


def area_and_ratio(rng, area, scale, ratio):
    return area * rng.uniform(*scale), math.exp(rng.uniform(*np.log(ratio)))


def placed(rng, height, width, h, w):
    top, left = rng.integers(height - h + 1), rng.integers(width - w + 1)
    return left, top, left + w, top + h


@pytest.mark.parametrize(("height", "width"), [(60, 80), (20, 300), (300, 20)])
def test_random_resized_crop(rng, height, width):
    def box():
        for _ in range(10):
            area, ratio = area_and_ratio(rng, height * width, (0.08, 1), (3 / 4, 4 / 3))
            w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
            if 0 < w <= width and 0 < h <= height:
                return placed(rng, height, width, h, w)
        w, h = min(width, round(height * 4 / 3)), min(height, round(width * 4 / 3))
        left, top = (width - w) // 2, (height - h) // 2
        return left, top, left + w, top + h

    ours = values(P.random_resized_crop(8), "box", (height, width))
    assert_alike(ours, [box() for _ in range(COUNT)])


def test_random_erase(rng):
    def box():
        while True:
            area, ratio = area_and_ratio(rng, 30 * 80, (0.02, 0.33), (0.3, 3.3))
            h, w = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
            if h < 30 and w < 80:
                return placed(rng, 30, 80, h, w)

    ours = values(P.random_erase(), "box", (30, 80))
    assert_share(len(ours), 0.5)
    assert_alike(ours, [box() for _ in range(COUNT)])


def test_random_crop(rng):
    ours = values(P.random_crop((58, 70)), "box")
    assert_alike(ours, [placed(rng, 60, 80, 58, 70) for _ in range(COUNT)])


def test_probabilities():
    invert, flip = P.invert(), P.flip(horizontal=True)
    for steps, fixed, p in [
        (P.random_flip(), flip, 0.5),
        (P.random_flip(0.8, 0.25), flip, 0.6),
        (P.random_quarter_turn(), P.rotate(270), 0.25),
        (P.random_grayscale(), P.adjust(saturation=0), 0.1),
        (P.maybe(0.3, invert), invert, 0.3),
        (P.one_of(flip, invert, P), invert, 1 / 3),
        (P.one_of(flip, invert, P, weights=(1, 3, 0)), invert, 0.75),
    ]:
        assert_share(draws(steps).count(fixed), p)


@pytest.mark.parametrize(
    ("steps", "name", "low", "high"),
    [
        (P.color_jitter(0.4), "brightness", 0.6, 1.4),
        (P.color_jitter(contrast=1.5), "contrast", 0, 2.5),
        (P.color_jitter(saturation=(1, 3)), "saturation", 1, 3),
        (P.color_jitter(hue=0.1), "hue", -0.1, 0.1),
        (P.random_blur(), "sigma", (0.1, 0.1), (2, 2)),
    ],
)
def test_uniform_amounts(rng, steps, name, low, high):
    assert_alike(values(steps, name), rng.uniform(low, high, (COUNT, np.size(low))))


def test_random_affine(rng):
    steps = P.random_affine(degrees=30, translate=0.1, scale=(0.5, 2), shear=20)
    theirs = matrices.affine(
        degrees=rng.uniform(-30, 30, COUNT),
        scale=rng.uniform(0.5, 2, (COUNT, 1)),
        shear_degrees=rng.uniform(-20, 20, COUNT),
        translate_xy=np.rint(rng.uniform(-1, 1, (COUNT, 2)) * (8, 6)),
        center_xy=(39.5, 29.5),
    )
    assert_alike([one.matrix((60, 80))[:2] for one in draws(steps)], theirs)


def test_random_perspective(rng):
    corners = np.array([(0, 0), (80, 0), (80, 60), (0, 60)]) - 0.5
    moved = [matrices.map_points(m, corners) for m in values(P.random_perspective(), "matrix")]
    inwards = (moved - corners) * [(1, 1), (-1, 1), (-1, -1), (1, -1)]
    assert_alike(inwards.round(6), rng.integers(0, (21, 16), (COUNT, 4, 2)))


def test_noise_is_gaussian(rng):
    noisy = P.random_noise(0.05)(np.full((60, 80), 0.5, np.float32), rng=0)
    assert_alike(noisy.ravel(), rng.normal(0.5, 0.05, 5000))


def test_lighting_follows_the_principal_components():
    spreads = np.linalg.svd(values(P.lighting(), "offsets"), compute_uv=False) / math.sqrt(COUNT)
    assert_allclose(spreads, [0.02175, 0.00188, 0.00045], rtol=0.08)


@pytest.mark.parametrize(
    ("steps", "bits", "factors"),
    [(P.rand_augment(1), {7}, (0.73, 1.27)), (P.trivial_augment(), {*range(2, 9)}, (0.01, 1.99))],
)
def test_policies(steps, bits, factors):
    fixed = draws(steps)
    counts = Counter(" ".join(names_of(one)) for one in fixed)
    fourteenths = {"warp_affine": 5, "adjust": 3}
    assert len(counts) == 8
    for name, count in counts.items():
        assert_share(count, fourteenths.get(name, 1) / 14)
    made = [step for one in fixed for step in one._steps]
    assert {step.bits for step in made if step.name == "posterize"} == bits
    amounts = [s.brightness * s.contrast * s.saturation for s in made if s.name == "adjust"]
    assert_allclose((min(amounts), max(amounts)), factors)
