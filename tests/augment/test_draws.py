"""A call, a draw and `apply` are one thing, for any image."""

import pickle
import tracemalloc

import numpy as np
import pytest
from drawing import RANDOM, P, names_of
from numpy.testing import assert_allclose, assert_array_equal
from support import BATCH_LAYOUTS, BLOCKS, TUNED, awkward_copies, from_nhwc, noise, to_nhwc

from megimg import Pipeline  # noqa: F401 (for eval)
from megimg._ops.registry import MODULES, declared

each_step = pytest.mark.parametrize("name", RANDOM)


def test_every_random_step_is_listed():
    assert {name for name in MODULES if declared(name).is_random} <= set(RANDOM)


@each_step
@pytest.mark.parametrize("dtype", TUNED)
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
def test_a_call_a_draw_and_apply_agree(rng, name, dtype, channels):
    steps, image = RANDOM[name], noise(rng, (37, 45, *channels), dtype)
    for seed in range(6):
        result, fixed = steps(image, rng=seed), steps.draw(image.shape, rng=seed)
        assert_array_equal(fixed(image), result, strict=True)
        assert_array_equal(steps.apply(image, rng=seed).image, result, strict=True)
        assert_array_equal(steps(image, rng=np.random.default_rng(seed)), result, strict=True)
        assert fixed.output_shape(image.shape) == result.shape
        assert not np.shares_memory(result, image)


@each_step
def test_a_draw_can_be_printed_and_stored(rng, name):
    steps, image = RANDOM[name], noise(rng, (37, 45, 3))
    assert eval(repr(steps)) == steps == pickle.loads(pickle.dumps(steps))
    for seed in range(20):
        fixed = steps.draw(image.shape, rng=seed)
        assert not any(step.is_random for step in fixed._steps)
        result = fixed(image)
        for again in eval(repr(fixed)), pickle.loads(pickle.dumps(fixed)):
            assert again == fixed
            assert hash(again) == hash(fixed)
            assert_array_equal(again(image), result, strict=True)


@each_step
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (2, 2), (3, 200)])
def test_tiny_images(rng, name, size):
    image, box = noise(rng, (*size, 3)), [(0, 0, *size[::-1])]
    for seed in range(8):
        sample = RANDOM[name].apply(
            image, mask=image[..., 0], boxes=box, keypoints=[(0, 0)], rng=seed
        )
        assert sample.mask.shape == sample.image.shape[:2]


@each_step
def test_strides_change_nothing(rng, name):
    image = noise(rng, (20, 23, 3))
    for seed, awkward in enumerate(awkward_copies(image).values()):
        assert_array_equal(RANDOM[name](awkward, rng=seed), RANDOM[name](image, rng=seed))


@each_step
@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_each_image_of_a_batch_has_its_own_draw(rng, name, layout):
    channels = BLOCKS.get(layout, 3)
    if channels > 4 and name in ("lighting", "color_jitter", "random_grayscale", "recipe"):
        channels, layout = 4, "NHWC"
    if channels > 4 and name.endswith("augment"):
        channels, layout = 1, "NCHW"
    steps, batch = RANDOM[name].random_crop(20), noise(rng, (3, 21, 25, channels))
    generator, stored = np.random.default_rng(5), from_nhwc(batch, layout)
    expected = [steps(image, "HWC", rng=generator) for image in batch]
    result = steps(stored, layout, rng=5)
    assert_array_equal(to_nhwc(result, layout), expected)
    assert_array_equal(eval(repr(steps.draw(stored.shape, layout, rng=5)))(stored, layout), result)


@each_step
def test_planes_give_what_pixels_do(rng, name):
    image = noise(rng, (21, 25, 3))
    for seed in range(4):
        planes = RANDOM[name](image.transpose(2, 0, 1).copy(), "CHW", rng=seed)
        assert_array_equal(planes.transpose(1, 2, 0), RANDOM[name](image, rng=seed))


@each_step
def test_missing_samples(rng, name):
    image = np.ma.MaskedArray(noise(rng, (21, 25, 3)), np.zeros((21, 25, 3), bool))
    image[5:15, 5:15] = np.ma.masked
    other = image.copy()
    other.data[5:15, 5:15] = 0
    for seed in range(6):
        a, b = RANDOM[name](image, rng=seed), RANDOM[name](other, rng=seed)
        assert_array_equal(a.mask, b.mask)
        assert_array_equal(a.filled(0), b.filled(0))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_alpha_can_be_spared(rng, dtype):
    image, spared = abs(noise(rng, (9, 11, 4), dtype)), {"premultiply": True}
    for steps in (
        P.random_noise(**spared),
        P.trivial_augment(**spared),
        P.color_jitter(1).lighting(),
    ):
        for seed in range(60):
            fixed = steps.draw(image.shape, rng=seed)
            if not {"warp_affine", "correlate"} & {*names_of(fixed)}:
                assert_allclose(fixed(image)[..., 3], image[..., 3], atol=1 / 510)


def test_a_batch_must_end_in_one_size():
    with pytest.raises(ValueError, match="fixes the size"):
        P.random_scale((0.5, 2))(np.zeros((8, 20, 20, 3), np.uint8), "NHWC", rng=0)


def test_pipelines_join():
    assert P.random_flip() + P.invert() == P.random_flip().invert()
    with pytest.raises(TypeError):
        P + 1


def test_output_shape():
    assert RANDOM["recipe"].output_shape((5, 40, 50, 3), "NHWC") == (5, 16, 16, 3)
    with pytest.raises(ValueError, match="call draw first"):
        P.random_quarter_turn().output_shape((4, 5))


def test_trim_is_settled_before_the_draw():
    image = np.pad(np.full((6, 8), 9, np.uint8), 5)
    assert_array_equal(P.trim().random_crop((6, 8))(image, rng=0), image[5:-5, 5:-5])
    assert names_of(P.maybe(0, P.invert()).draw((4, 4))) == []


def test_memory_is_flat(rng):
    steps = RANDOM["merged"].random_resized_crop(8).random_blur().trivial_augment()
    image = noise(rng, (12, 12, 3))

    def held_after(draws):
        for _ in range(draws):
            steps(image, rng=rng)
        return tracemalloc.get_traced_memory()[0]

    held_after(100)
    tracemalloc.start()
    try:
        before = held_after(150)
        assert held_after(150) - before < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("shape", lambda: P.random_resized_crop(0)),
        ("scale", lambda: P.random_resized_crop(8, scale=(1, 0.5))),
        ("ratio", lambda: P.random_resized_crop(8, ratio=(0, 1))),
        ("factors", lambda: P.random_scale((1, 2, 3))),
        ("horizontal", lambda: P.random_flip(1.5)),
        ("degrees", lambda: P.random_affine(degrees=-5)),
        ("translate", lambda: P.random_affine(translate=20)),
        ("shear", lambda: P.random_affine(shear=90)),
        ("border", lambda: P.random_affine(border="none")),
        ("distortion", lambda: P.random_perspective(2)),
        ("sigma", lambda: P.random_elastic(1, -1)),
        ("hue", lambda: P.color_jitter(hue=0.6)),
        ("brightness", lambda: P.color_jitter("a")),
        ("sigma", lambda: P.random_blur((np.nan, 1))),
        ("std", lambda: P.random_noise(-1)),
        ("value", lambda: P.random_erase(1, value=(1, 2))(np.zeros((20, 20, 3), np.uint8), rng=0)),
        ("magnitude", lambda: P.rand_augment(2, 31)),
        ("p", lambda: P.maybe(2, P)),
        ("steps", lambda: P.maybe(0.5, "invert")),
        ("pipelines", lambda: P.one_of([P, P])),
        ("weights", lambda: P.one_of(P, P, weights=[1])),
        ("one_of", lambda: P.one_of()),
        ("rng", lambda: P.random_flip()(np.zeros((2, 2)), rng=-1)),
        ("rng", lambda: P.random_flip()(np.zeros((2, 2)), rng=0.5)),
        ("shape", lambda: P.random_flip().draw(5)),
    ],
)
def test_errors_name_the_argument(name, call):
    with pytest.raises((TypeError, ValueError), match=rf"^{name}\b"):
        call()


@pytest.mark.parametrize(
    "steps",
    [
        P.random_blur(0),
        P.random_noise(0),
        P.lighting(0),
        P.color_jitter(),
        P.random_affine(),
        P.random_elastic(0, 0),
        P.random_perspective(0),
        P.random_scale(0),
        P.rand_augment(0),
    ],
    ids=repr,
)
def test_no_strength_changes_nothing(rng, steps):
    image = noise(rng, (9, 11, 3))
    assert_array_equal(eval(repr(steps.draw(image.shape, rng=0)))(image), image)
