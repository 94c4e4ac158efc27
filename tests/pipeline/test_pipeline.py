import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import megimg
from megimg import Pipeline, Quantized, resize


def noise(*shape):
    return np.random.default_rng(3).integers(0, 256, shape, dtype=np.uint8)


def test_steps_run_in_order_with_the_librarys_defaults():
    image = noise(20, 30, 3)
    steps = Pipeline().resize(width=12).resize(scale=2, interpolation="cubic", box=(1, 1, 9.5, 7))
    expected = resize(resize(image, width=12), scale=2, interpolation="cubic", box=(1, 1, 9.5, 7))
    assert_array_equal(steps(image), expected)
    assert steps.output_shape(image.shape) == expected.shape


def test_palette_indices_are_not_blended_by_a_later_step():
    indexed, moves = Image.new("P", (9, 9), 3), Pipeline().center_crop(8).flip(vertical=True)
    for steps in moves.resize(2), moves.letterbox((4, 9)), moves.cvt_color("GRAY2RGB"):
        with pytest.raises(ValueError, match="palette indices"):
            steps(indexed)
    result = moves.letterbox((2, 4), interpolation="nearest")(indexed)
    assert (type(result), result.tolist()) == (np.ndarray, [[0, 3, 3, 0]] * 2)


def test_a_pipeline_is_an_immutable_value():
    shape = [4, 6]
    base = Pipeline().resize(shape, interpolation="AREA")
    longer = base.letterbox((8, 8), border_value=np.array([1, 2, 3]))
    shape[0] = 99
    assert base == Pipeline().resize((4, 6), interpolation="area") != longer
    assert {pickle.loads(pickle.dumps(longer))} == {longer}
    with pytest.raises(AttributeError):
        base._steps = ()


def test_repr_is_the_code_that_builds_it():
    code = (
        "Pipeline().resize(width=640).fit(shorter=256, antialias=True).cover(shape=(2, 3))"
        ".letterbox(shape=(4, 4), border_value='red')"
    )
    assert repr(eval(code)) == code


def test_an_empty_pipeline_copies():
    image = noise(3, 4)
    result = Pipeline()(image)
    assert_array_equal(result, image)
    assert not np.shares_memory(result, image)


@pytest.mark.parametrize(
    ("source", "arguments", "expected"),
    [
        ((300, 400), {"shape": (100, 100)}, (75, 100)),
        ((400, 300), {"shape": 100}, (100, 75)),
        ((30, 40), {"shape": (100, 100)}, (75, 100)),
        ((30, 40), {"shape": (100, 100), "enlarge": False}, (30, 40)),
        ((30, 400), {"shape": (100, 100), "enlarge": False}, (8, 100)),
        ((1, 1000), {"shape": (10, 10)}, (1, 10)),
        ((333, 500), {"shorter": 256}, (256, 384)),
        ((500, 334), {"shorter": 256}, (383, 256)),
        ((300, 401), {"shorter": 200}, (200, 267)),
        ((3, 5), {"shorter": 4}, (4, 6)),  # 6.67, which torchvision rounds down
        ((3, 5), {"shorter": 4, "enlarge": False}, (3, 5)),
    ],
)
def test_fit(source, arguments, expected):
    steps, image = Pipeline().fit(**arguments), noise(*source)
    assert steps.output_shape(source) == expected
    assert_array_equal(steps(image), resize(image, expected))


def test_cover_resizes_the_centre():
    image = noise(20, 31, 3)
    expected = resize(image, (10, 10), box=(5.5, 0, 25.5, 20), antialias=True)
    assert_array_equal(Pipeline().cover((10, 10), antialias=True)(image), expected)
    assert_array_equal(Pipeline().cover((4, 31))(image), image[8:12])


def test_cover_keeps_its_box_inside_any_image():
    for height in range(1, 30):
        for shape in [(3, 7), (7, 3), (height, 49)]:
            assert Pipeline().cover(shape)(noise(height, 49)).shape == shape


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_letterbox_centres_the_picture(turn):
    image = noise(10, 20)
    expected = np.pad(resize(image, (5, 10)), ((2, 3), (0, 0)), constant_values=7)
    result = Pipeline().letterbox((10, 10), border_value=7)(turn(image))
    np.testing.assert_allclose(result, turn(expected), atol=1)


@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        ("HWC", lambda a: a[0]),
        ("CHW", lambda a: a[0].transpose(2, 0, 1)),
        ("NHWC", lambda a: a),
        ("NCHW", lambda a: a.transpose(0, 3, 1, 2)),
        ("NCHW4", lambda a: a.reshape(*a.shape[:3], 2, 4).transpose(0, 3, 1, 2, 4)),
        ("CHWN4", lambda a: a.reshape(*a.shape[:3], 2, 4).transpose(3, 1, 2, 0, 4)),
        ("NHWCD4", lambda a: a.reshape(*a.shape[:3], 2, 4).transpose(0, 1, 3, 2, 4)),
    ],
)
def test_letterbox_in_any_layout(layout, arrange):
    batch = noise(2, 6, 3, 8)
    expected = np.broadcast_to(np.arange(8, dtype=np.uint8), (2, 6, 7, 8)).copy()
    expected[:, :, 2:5] = batch
    steps = Pipeline().letterbox((6, 7), border_value=range(8))
    assert_array_equal(steps(arrange(batch), layout=layout), arrange(expected), strict=True)
    assert steps.output_shape(arrange(batch).shape, layout) == arrange(expected).shape


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        (np.int64, "white", [2**63 - 1] * 3),
        (np.uint8, 2.5, [3] * 3),
        (np.int8, (-2.5, -128, 0.4), [-3, -128, 0]),
        (np.float32, -2.5, [-2.5] * 3),
        (np.uint8, "orange", [255, 165, 0]),
        (np.uint16, "#ff8000", [65535, 32896, 0]),
        (np.float32, "yellow", [1, 1, 0]),
    ],
)
def test_border_values_are_rounded_and_colours_scaled(dtype, value, expected):
    steps = Pipeline().letterbox((3, 1), border_value=value, interpolation="nearest")
    result = steps(np.ones((1, 1, 3), dtype))
    assert result.dtype == dtype
    assert result[:, 0].tolist() == [expected, [1, 1, 1], expected]


def test_letterbox_keeps_quantization():
    image = Quantized(np.full((1, 1), 3, np.int8), "qint4", 0.5)
    result = Pipeline().letterbox((3, 1), border_value="white")(image)
    assert (result.kind, result.scale, result.data.tolist()) == ("qint4", 0.5, [[7], [3], [7]])


@pytest.mark.parametrize(
    ("step", "arguments", "error", "message"),
    [
        ("resize", {}, ValueError, "shape"),
        ("resize", {"shape": (2, 2), "scale": 2}, ValueError, "scale"),
        ("resize", {"width": 0}, ValueError, "width"),
        ("resize", {"width": 2.5}, TypeError, "width"),
        ("resize", {"width": 2, "interpolation": "best"}, ValueError, "interpolation"),
        ("resize", {"width": 2, "box": (3, 0, 1, 1)}, ValueError, "box"),
        ("resize", {"width": 2, "antialias": True, "align_corners": True}, ValueError, "align"),
        ("fit", {}, ValueError, "shorter"),
        ("fit", {"shape": (2, 2), "shorter": 2}, ValueError, "shorter"),
        ("fit", {"shorter": -1}, ValueError, "shorter"),
        ("cover", {"shape": (0, 2)}, ValueError, "shape"),
        ("letterbox", {"shape": 2, "border_value": "blurple"}, ValueError, "border_value"),
        ("letterbox", {"shape": 2, "border_value": {}}, TypeError, "border_value"),
    ],
)
def test_steps_check_their_arguments_when_built(step, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(Pipeline(), step)(**arguments)


def test_what_depends_on_the_image_is_checked_when_run():
    with pytest.raises(ValueError, match="border_value"):
        Pipeline().letterbox(4, border_value=(1, 2))(noise(2, 4, 3))
    with pytest.raises(ValueError, match="layout"):
        Pipeline().fit(4)(noise(3, 8, 8))
    with pytest.raises(ValueError, match="layout"):
        Pipeline().fit(4).output_shape((3, 8, 8))


def test_every_image_operator_is_a_step():
    others = {"content_box", "histogram", "skew_angle", "fill_polygons"}  # not image to image
    for name in set(megimg.__all__) - others:
        function = getattr(megimg, name)
        if getattr(function, "__module__", "").startswith("megimg._ops"):
            _, *arguments = inspect.signature(function).parameters
            _, *taken = inspect.signature(getattr(Pipeline, name)).parameters
            assert taken == [a for a in arguments if a not in ("layout", "source", "out")]


def test_normalize_is_a_value_too():
    steps = Pipeline().normalize(np.array([0.5, 0.25]), 2)
    assert repr(steps) == "Pipeline().normalize(mean=(0.5, 0.25), std=(2.0,))"
    assert {pickle.loads(pickle.dumps(steps)), eval(repr(steps))} == {steps}
