import numpy as np
import pytest
from support import BATCH_LAYOUTS, DTYPES, against_guard, awkward_copies, from_nchw, noise

import megimg
from megimg import Pipeline, Quantized, grad, normalize

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def expected(image, mean, std):
    """For channels on the last axis."""
    full_scale = np.iinfo(image.dtype).max if image.dtype.kind in "iu" else 1
    return (image.astype(np.float64) / full_scale - np.array(mean)) / np.array(std)


def assert_rounded(result, exact):
    """Within four float32 roundings of each value, however near to zero it is."""
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, exact, rtol=4 * 2.0**-24, atol=1e-13)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_width_and_channel_count(isa, rng, dtype):
    for channels in (1, 2, 3, 4, 5, 19):
        mean, std = rng.uniform(0, 1, channels), rng.uniform(0.1, 2, channels)
        for width in (1, 3, 8, 15, 16, 17, 37, 1500):
            image = noise(rng, (3, width, channels), dtype)
            result = normalize(image, mean, std, layout="HWC")
            assert_rounded(result, expected(image, mean, std))
            steps = Pipeline().normalize(mean, std)
            planes = steps.convert_layout("CHW")(image, "HWC")
            np.testing.assert_array_equal(planes, result.transpose(2, 0, 1))
            woven = steps.convert_layout("HWC")(image.transpose(2, 0, 1).copy(), "CHW")
            np.testing.assert_array_equal(woven, result)


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_every_layout_forwards_and_backwards(isa, rng, layout):
    batch, mean, std = noise(rng, (3, 64, 5, 7)), rng.uniform(0, 1, 64), rng.uniform(0.1, 2, 64)
    exact = expected(batch.transpose(0, 2, 3, 1), mean, std).transpose(0, 3, 1, 2)
    image = from_nchw(batch, layout)
    assert_rounded(normalize(image, mean, std, layout=layout), from_nchw(exact, layout))
    for target in BATCH_LAYOUTS:
        steps = Pipeline().normalize(mean, std).convert_layout(target)
        assert_rounded(steps(image, layout), from_nchw(exact, target))
    dy = rng.normal(size=batch.shape)
    np.testing.assert_allclose(
        grad.normalize(from_nchw(dy, layout), image, mean, std, layout=layout),
        from_nchw(dy / 255 / std[:, None, None], layout),
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
def test_any_memory_and_thread_count(isa, rng, dtype):
    image = noise(rng, (301, 257, 3), dtype)
    with megimg.num_threads(1):
        result = normalize(image, MEAN, STD)
    to_planes = Pipeline().normalize(MEAN, STD).convert_layout("CHW")
    guarded = [against_guard(image, side) for side in ("start", "end")]
    for copy in [*awkward_copies(image).values(), *guarded]:
        with megimg.num_threads(3):
            np.testing.assert_array_equal(normalize(copy, MEAN, STD), result)
            np.testing.assert_array_equal(to_planes(copy), result.transpose(2, 0, 1))


def test_values_close_to_the_mean_and_extreme_statistics(isa):
    image = np.linspace(999.9, 1000.1, 40, dtype=np.float32)[None]
    assert_rounded(normalize(image, 1000.01, 0.03), expected(image, 1000.01, 0.03))
    for mean, std in (1e40, 1e40), (0, 1e35):
        assert_rounded(normalize(image, mean, std), expected(image, mean, std))


def test_out(rng):
    image = noise(rng, (9, 20, 3), "float32")
    result = normalize(image, MEAN, STD)
    for out in np.empty_like(image), np.empty((3, 20, 9), "f4").T, image.astype(">f4"), image:
        assert normalize(image, MEAN, STD, out=out) is out
        np.testing.assert_array_equal(out, result)
    with pytest.raises(ValueError, match="out must be float32"):
        normalize(np.zeros((2, 2), np.uint8), 0, 1, out=np.zeros((2, 2), np.uint8))


def test_a_quantized_image_counts_as_its_real_values():
    image = Quantized(np.array([[10, 14]], np.uint8), "quint8", 0.5, 10)
    assert normalize(image, 1, 2).tolist() == [[-0.5, 0.5]]


@pytest.mark.parametrize(
    ("mean", "std", "error", "message"),
    [
        (0, 0, ValueError, "std must be other than 0"),
        (0, (1, 0, 1), ValueError, "std must be other than 0"),
        (0, np.nan, ValueError, "std must be a finite number"),
        (np.inf, 1, ValueError, "mean must be a finite number"),
        ((), 1, ValueError, "mean must be one number"),
        ((0, 0), (1, 1, 1), ValueError, "same channels"),
        ("0.5", 1, TypeError, "mean must be a number"),
    ],
)
def test_bad_statistics_are_refused_without_an_image(mean, std, error, message):
    with pytest.raises(error, match=message):
        Pipeline().normalize(mean, std)
    with pytest.raises(error, match=message):
        normalize(np.zeros((2, 2, 3)), mean, std)


def test_statistics_must_suit_the_channels():
    with pytest.raises(ValueError, match="each of 4 channels, got 3"):
        normalize(np.zeros((2, 2, 4)), MEAN, STD)
    with pytest.raises(ValueError, match="each of 1 channels, got 3"):
        Pipeline().normalize(MEAN, STD).output_shape((2, 2))


@pytest.mark.parametrize(
    ("mean", "std", "message"),
    [
        ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375), "mean must be a fraction.*123.675"),
        (104, 1, "divide mean and std by 255"),
        (0, 255, "std must be a fraction"),
    ],
)
def test_statistics_in_levels_are_refused_for_integers_only(rng, mean, std, message):
    image = noise(rng, (2, 2, 3))
    for call in normalize, lambda x, *both: Pipeline().normalize(*both).convert_layout("CHW")(x):
        with pytest.raises(ValueError, match=message):
            call(image, mean, std)
    floats = image.astype("f4")
    assert_rounded(normalize(floats, mean, std), expected(floats, mean, std))
