import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from reference import tone
from support import TUNED, assert_close, everywhere, noise, plans_of, route_of

import megimg
from megimg import Pipeline, adjust, cvt_color, equalize, histogram, lut, threshold

SHUFFLED = np.random.default_rng(0).permutation(256).astype(np.uint8)
STEPS = [
    ("adjust", {"brightness": 1.2, "gamma": 1.4}),
    ("adjust", {"contrast": 1.3}),
    ("adjust", {"saturation": 1.3}),
    ("adjust", {"hue": 0.2, "saturation": 0.6}),
    ("autocontrast", {"cutoff": 3}),
    ("invert", {}),
    ("posterize", {"bits": 3}),
    ("solarize", {"level": 0.6}),
    ("threshold", {}),
    ("threshold", {"value": 0.5}),
    ("convert_dtype", {"dtype": "uint16"}),
    ("convert_dtype", {"dtype": "float16"}),
]
OF_INTEGERS = [
    ("threshold", {"value": "mean", "window": 5}),
    ("equalize", {}),
    ("equalize", {"tiles": 2, "clip_limit": 3}),
]


def dull(rng, shape, dtype="uint8"):
    """Darker on the left, and never black or white."""
    values = 0.1 + 0.5 * rng.random(shape) ** 2
    values += np.linspace(0, 0.3, shape[1]).reshape(-1, *[1] * (len(shape) - 2))
    return (values * tone.full_scale(np.dtype(dtype))).astype(dtype)


@pytest.mark.parametrize("shape", [(37, 53), (1080, 1921)])
def test_equalize_and_otsu_are_opencvs(rng, shape):
    cv2, image = pytest.importorskip("cv2"), dull(rng, shape)
    assert_array_equal(everywhere(lambda: equalize(image)), cv2.equalizeHist(image))
    _, expected = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
    assert_array_equal(everywhere(lambda: threshold(image)), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("shape", [(96, 128), (96, 131), (203, 2501)])
@pytest.mark.parametrize("limit", [0, 2, 40])
def test_clahe_is_within_a_level_of_opencvs(rng, dtype, shape, limit):
    cv2, image = pytest.importorskip("cv2"), dull(rng, shape, dtype)
    result = everywhere(lambda: equalize(image, tiles=(4, 8), clip_limit=limit))
    assert_allclose(result.astype(int), cv2.createCLAHE(limit, (8, 4)).apply(image), 0, 1)


@pytest.mark.parametrize("window", [3, 25, 101])
def test_the_local_threshold_is_opencvs(rng, window):
    """OpenCV rounds the mean, which comes to half a level of the offset."""
    cv2, image = pytest.importorskip("cv2"), dull(rng, (130, 4503))
    how = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, window, 10
    result = everywhere(lambda: threshold(image, "mean", window=window, offset=9.5))
    mean = cv2.blur(image.astype(float), (window, window), borderType=cv2.BORDER_REPLICATE)
    assert_array_equal(result, 255 * (image > mean - 9.5))
    is_clear = np.abs(mean % 1 - 0.5) > 1e-4
    assert_array_equal(result[is_clear], cv2.adaptiveThreshold(image, 255, *how)[is_clear])


def test_the_simple_curves_are_pillows(rng):
    picture = Image.fromarray(image := dull(rng, (30, 200, 3)))
    assert_array_equal(megimg.invert(image), ImageOps.invert(picture))
    assert_array_equal(megimg.posterize(image, 3), ImageOps.posterize(picture, 3))
    assert_array_equal(megimg.solarize(image, 100 / 255), ImageOps.solarize(picture, 100))
    stretched = ImageOps.autocontrast(picture.getchannel(0), 2)
    assert_allclose(megimg.autocontrast(image[..., 0], cutoff=2).astype(int), stretched, 0, 1)


@pytest.mark.parametrize("dtype", TUNED)
def test_adjust_on_an_image_that_threads_share(rng, dtype):
    image = dull(rng, (150, 1921, 3), dtype)
    options = {"brightness": 1.3, "contrast": 0.8, "saturation": 1.4, "hue": 0.1, "gamma": 1.2}
    result = everywhere(lambda: adjust(image, **options))
    assert_close(result, tone.adjust(image, **options), dtype, 1e-5)


@pytest.mark.parametrize(
    ("steps", "dtype", "routes"),
    [
        (Pipeline().lut(SHUFFLED), "uint8", {"shuffles", "entries"}),
        (Pipeline().lut(SHUFFLED / 2), "uint8", {"entries"}),
        (Pipeline().threshold(), "uint8", {"comparing"}),
        (Pipeline().adjust(saturation=1.3), "uint8", {"program"}),
        (Pipeline().adjust(hue=0.3), "uint8", {"program"}),
        (Pipeline().adjust(gamma=2), "uint16", {"entries"}),
        (Pipeline().invert(), "uint16", {"program"}),
        (Pipeline().threshold("mean", window=9), "uint8", {"prefix_sums"}),
        (Pipeline().threshold("mean", window=9), "float32", {"pooled"}),
    ],
)
def test_each_route_is_taken(rng, steps, dtype, routes):
    image = dull(rng, (200, 400, 3), dtype)
    assert route_of(steps, image[..., 0] if "comparing" in routes else image) in routes


@pytest.mark.parametrize("dtype", TUNED)
def test_neighbours_have_the_bits_of_separate_calls(rng, dtype):
    image = dull(rng, (9, 70, 3), dtype)
    for pair in itertools.product(STEPS, repeat=2):
        steps, expected = Pipeline(), image
        for name, options in [*pair, ("normalize", {"mean": (0.4, 0.5, 0.6), "std": 0.3})]:
            steps = getattr(steps, name)(**options)
            expected = getattr(megimg, name)(expected, **options)
        assert steps(image).tobytes() == expected.tobytes(), steps
        assert steps.convert_layout("CHW")(image).tobytes() == expected.transpose(2, 0, 1).tobytes()


def test_tone_steps_and_normalize_and_a_layout_are_one_plan(rng):
    image = dull(rng, (300, 401, 3))
    steps = Pipeline().adjust(contrast=1.2, hue=0.1).lut(SHUFFLED).invert().normalize(0.4, 0.3)
    steps = steps.convert_layout("CHW")
    assert len(plans_of(steps, image)) == 1
    expected = megimg.invert(lut(adjust(image, contrast=1.2, hue=0.1), SHUFFLED))
    expected = megimg.normalize(expected, 0.4, 0.3).transpose(2, 0, 1)
    assert_array_equal(everywhere(lambda: steps(image)), expected)


@pytest.mark.parametrize(("name", "options"), STEPS[:-2] + OF_INTEGERS)
@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_a_files_alpha_is_left_alone(rng, tmp_path, name, options, mode):
    image = dull(rng, (20, 30, len(mode)))
    megimg.write(tmp_path / "in.png", image)
    megimg.run_batch(getattr(Pipeline(), name)(**options), tmp_path / "in.png", tmp_path / "o.png")
    result = megimg.read(tmp_path / "o.png")
    assert_array_equal(result[..., -1], image[..., -1])
    assert_array_equal(result, getattr(megimg, name)(image, premultiply=True, **options))


@pytest.mark.parametrize(("name", "options"), STEPS + OF_INTEGERS)
@pytest.mark.parametrize("channels", [1, 3])
def test_masked_samples_stay_masked_and_count_for_nothing(rng, name, options, channels):
    image, mask = dull(rng, (20, 30, channels)), np.zeros((20, 30, channels), bool)
    mask[:7] = True
    dark, light = (
        getattr(megimg, name)(np.ma.array(np.where(mask, hidden, image), mask=mask), **options)
        for hidden in np.uint8([0, 255])
    )
    assert_array_equal(dark.mask, mask)
    assert_array_equal(dark.compressed(), light.compressed())
    if not {"window", "tiles"} & set(options):
        assert_array_equal(dark[7:], getattr(megimg, name)(image[7:], **options))


@pytest.mark.parametrize("dtype", [*TUNED, "int16", "int64", "float64"])
@pytest.mark.parametrize("shape", [(9, 13, 3), (701, 803, 1), (431, 431, 3), (400, 400, 4)])
def test_histogram_is_numpys(rng, dtype, shape):
    image = rng.uniform(0, 256, shape).astype(dtype)
    for bins, value_range in (256, (0, 256)), (7, (10, 200)), (100, (-3.5, 99.25)):
        result = everywhere(lambda: histogram(image, bins, value_range=value_range))  # noqa: B023
        planes = np.moveaxis(image, 2, 0).astype(float)
        expected = [np.histogram(plane, bins, value_range)[0] for plane in planes]
        assert_array_equal(result, expected, strict=True)


def test_histogram_of_a_flat_image_counts_past_uint16():
    assert everywhere(lambda: histogram(np.full((1080, 1921), 7, np.uint8)))[7] == 1080 * 1921


def test_histogram_counts_a_batch_together_and_nothing_that_is_missing(rng):
    batch = noise(rng, (3, 2, 9, 11))
    expected = [np.bincount(batch[:, c].ravel(), minlength=256) for c in range(2)]
    assert_array_equal(histogram(batch, layout="NCHW"), expected)
    assert histogram(np.ma.masked_equal(np.uint8([[0, 9, 200]]), 9), 2).tolist() == [1, 1]
    assert histogram(np.array([[0, np.nan, 1, 2, -np.inf]]), 2).tolist() == [1, 1]
    assert histogram(np.array([[True, False, True]]), 2).tolist() == [1, 2]


@pytest.mark.parametrize("code", ["RGB2HSV_FULL", "BGR2HSV_FULL", "RGB2YCrCb", "YCrCb2BGR"])
def test_full_hues_and_ycrcb_are_opencvs(rng, code):
    cv2, image = pytest.importorskip("cv2"), noise(rng, (64, 257, 3))
    result = everywhere(lambda: cvt_color(image, code))
    difference = result.astype(int) - cv2.cvtColor(image, getattr(cv2, f"COLOR_{code}"))
    if code.endswith("_FULL"):
        difference[..., 0] = (difference[..., 0] + 128) % 256 - 128
    assert np.abs(difference).max() <= 1


def test_ycrcb_of_one_channel_is_a_frame(rng):
    frame = noise(rng, (12, 8))
    assert_array_equal(cvt_color(frame, "YCrCb2RGB"), cvt_color(frame, "YUV2RGB_NV21"))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("lut", {"table": np.arange(255)}, "table must have 256 rows"),
        ("lut", {"table": np.arange(65536)}, "table must have 256 rows for uint8"),
        ("lut", {"table": np.ones((256, 2))}, "table must have one column"),
        ("adjust", {"brightness": -1}, "brightness"),
        ("adjust", {"hue": 30}, "hue must be from -0.5 to 0.5"),
        ("adjust", {"gamma": np.nan}, "gamma"),
        ("autocontrast", {"cutoff": 51}, "cutoff"),
        ("threshold", {"value": "triangle"}, "value"),
        ("threshold", {"value": "mean"}, "needs a window"),
        ("threshold", {"window": 5}, "window is for value mean"),
        ("equalize", {"tiles": 0}, "tiles"),
        ("equalize", {"clip_limit": -1}, "clip_limit"),
        ("posterize", {"bits": 1.5}, "bits"),
        ("solarize", {"level": 128}, "level"),
        ("convert_dtype", {"dtype": "text"}, "dtype"),
        ("convert_dtype", {"dtype": "uint8", "value_range": (5, 5)}, "value_range"),
        ("histogram", {"bins": 0}, "bins"),
        ("histogram", {"value_range": (1, 0)}, "value_range"),
    ],
)
def test_bad_arguments_are_named(name, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(megimg, name)(np.zeros((4, 4, 3), np.uint8), **arguments)
