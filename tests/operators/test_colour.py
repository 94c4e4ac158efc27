from functools import partial
from itertools import permutations

import numpy as np
import pytest
from PIL import Image
from reference import colour as reference
from support import (
    FLOATS,
    against_guard,
    assert_close,
    awkward_copies,
    everywhere,
    from_nchw,
    noise,
)

from megimg import Quantized, cvt_color, grad
from megimg._ops.colour_codes import CODES, FRAMES, ORDERS, SPACES, channels

STANDARDS = {"JPEG": "", "BT601": "BT601_", "BT709": "BT709_"}
PACKINGS = ["NV12", "NV21", "YU12", "YV12"]
MOVES = [code.name for code in CODES.values() if code.only_moves and not code.standard]
# One for each way through the kernel.
KINDS = [
    *("RGB2BGR", "GRAY2RGB", "GRAY2BGRA", "RGBA2BGR", "RGB2BGRA", "RGBA2BGRA", "BGR2GRAY"),
    *("BGRA2GRAY", "BGR2YUV", "YUV2RGB", "RGB2HSV", "HLS2BGR", "RGB2Lab", "YUV2GRAY_NV12"),
    *("YUV2BGR_NV21", "BT709_YUV2RGBA_YV12", "BGRA2YUV_NV12", "BT601_RGB2YUV_YU12"),
]
KINDS_AND_DTYPES = [
    (code, dtype)
    for code in KINDS
    for dtype in ("uint8", "float16", "float32", "float64")
    if dtype == "uint8" or not CODES[code.upper()].standard
]


def colours(rng, dtype):
    """Noise, with every mix of extreme and middle values, which makes greys and ties."""
    levels = [0, 1, 2, 10, 11, 127, 128, 254, 255]
    special = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(9, 81, 3) / 255
    values = np.vstack([special, rng.random((200, 81, 3))])
    full = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else None
    return (np.round(values * full) if full else values).astype(dtype)


def source_for(rng, code, height, width, dtype="uint8"):
    source = CODES[code.upper()].source
    rows = height // 2 * 3 if source in FRAMES else height
    return abs(noise(rng, (rows, width, channels(source)), dtype))


def unwrapped(exact, result, turn):
    """Hues on the same side of red as the result's."""
    exact[..., 0] += turn * np.round((result[..., 0].astype(np.float64) - exact[..., 0]) / turn)
    return exact


@pytest.mark.parametrize("code", ["RGB2GRAY", "RGB2YUV", "YUV2RGB"])
def test_levels_are_megengines(rng, code):
    image = np.vstack([colours(rng, "uint8"), noise(rng, (3000, 81, 3))])
    result = everywhere(lambda: cvt_color(image, code))
    np.testing.assert_array_equal(result, reference.megengine_levels(image, code))


@pytest.mark.parametrize(
    ("space", "dtype"),
    [
        *((space, dtype) for space in ("GRAY", *SPACES) for dtype in FLOATS),
        *((space, "uint16") for space in ("GRAY", "YUV", "XYZ")),
        *((space, "uint8") for space in ("XYZ", "HSV", "HLS", "Lab")),
    ],
)
def test_there_and_back_against_the_formulas(rng, space, dtype):
    rgb = colours(rng, dtype)
    result = everywhere(lambda: cvt_color(rgb, f"RGB2{space}"))
    exact = reference.convert(rgb, "RGB", space)
    if space in ("HSV", "HLS"):
        turn = 180 if dtype == "uint8" else 360
        assert result.itemsize == 2 or result[..., 0].max() < turn
        exact = unwrapped(exact, result, turn)
    # Hue runs to 360, and Lab multiplies differences by 500.
    assert_close(result, exact, dtype, {"HSV": 1e-4, "HLS": 1e-4, "Lab": 2e-4}.get(space, 5e-7))
    np.testing.assert_array_equal(cvt_color(rgb[..., ::-1], f"BGR2{space}"), result)
    if space == "GRAY":
        return
    image = rgb if rgb.dtype.kind == "u" else result  # any integers, in range or not
    back = everywhere(lambda: cvt_color(image, f"{space}2RGB"))
    # sRGB's curve is steep near black.
    assert_close(
        back, reference.convert(image, space, "RGB"), dtype, 4e-5 if space == "Lab" else 2e-6
    )
    np.testing.assert_array_equal(cvt_color(image, f"{space}2BGR"), back[..., ::-1])


@pytest.mark.parametrize("space", ["XYZ", "HSV", "Lab"])
def test_floats_are_not_clamped(rng, space):
    rgb = rng.uniform(-0.5, 4, (40, 50, 3))
    result = cvt_color(rgb, f"RGB2{space}")
    np.testing.assert_allclose(result, reference.convert(rgb, "RGB", space), atol=1e-9)
    np.testing.assert_allclose(cvt_color(result, f"{space}2RGB"), rgb, atol=1e-9)


def test_hue_wraps():
    hsv = np.array([[[hue, 1, 1] for hue in (120, 480, -240)]], np.float32)
    np.testing.assert_allclose(cvt_color(hsv, "HSV2RGB"), [[[0, 1, 0]] * 3], atol=1e-6)
    assert cvt_color(np.array([[[1, 0, 1e-9]]], np.float32), "RGB2HSV")[0, 0, 0] == 0


@pytest.mark.parametrize("space", SPACES)
def test_a_nan_spoils_its_own_pixel_alone(isa, space):
    image = np.full((1, 40, 3), 0.5, np.float32)
    image[0, [3, 4, 5], [0, 1, 2]] = np.nan
    for code in f"RGB2{space}", f"{space}2RGB":
        spoilt = np.isnan(cvt_color(image, code)[0])
        assert spoilt[3:6].all()
        assert spoilt.sum() == 9


@pytest.mark.parametrize(
    "dtype", ["uint8", "bool", ">i2", "bfloat16", "float32", "int64", ">c8", "complex128"]
)
def test_moves(isa, rng, dtype):
    full = np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1
    for code in MOVES:
        source, target = code.replace("GRAY", "Y").split("2")
        image = rng.integers(0, 100, (3, 70, len(source))).astype(dtype)
        planes = {"A": np.full((3, 70), full, dtype), **dict.fromkeys("RGB", image[..., 0])}
        planes.update(zip(source, np.moveaxis(image, -1, 0), strict=True))
        expected = np.stack([planes[letter] for letter in target]).astype(dtype)
        planar = cvt_color(image.transpose(2, 0, 1), code, layout="CHW")
        np.testing.assert_array_equal(planar, expected, code, strict=True)
        np.testing.assert_array_equal(cvt_color(image, code), expected.transpose(1, 2, 0), code)


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("packing", PACKINGS)
def test_from_frames(rng, standard, packing):
    y, u, v = noise(rng, (102, 330)), noise(rng, (51, 165)), noise(rng, (51, 165))
    frame, prefix = reference.pack_frame(y, u, v, packing), STANDARDS[standard]
    rgb = everywhere(lambda: cvt_color(frame, f"{prefix}YUV2RGB_{packing}"))
    # For MegEngine's codes the reference is whole, so this is equality.
    assert_close(rgb, reference.from_planes(y, u, v, standard), "uint8")
    np.testing.assert_array_equal(cvt_color(frame, f"{prefix}YUV2GRAY_{packing}"), y)
    for order in ORDERS[1:]:
        result = cvt_color(frame, f"{prefix}YUV2{order}_{packing}")
        np.testing.assert_array_equal(result, cvt_color(rgb, f"RGB2{order}"))


@pytest.mark.parametrize("standard", STANDARDS)
@pytest.mark.parametrize("packing", PACKINGS)
def test_to_frames(rng, standard, packing):
    rgb = np.hstack([colours(rng, "uint8")[:25].repeat(2, 0).repeat(2, 1), noise(rng, (50, 90, 3))])
    frame = everywhere(lambda: cvt_color(rgb, f"{STANDARDS[standard]}RGB2YUV_{packing}"))
    assert_close(frame, reference.to_frame(rgb, standard, packing), "uint8")
    for order in ORDERS[1:]:
        code = f"{STANDARDS[standard]}{order}2YUV_{packing}"
        np.testing.assert_array_equal(cvt_color(cvt_color(rgb, f"RGB2{order}"), code), frame)


@pytest.mark.parametrize(("code", "dtype"), KINDS_AND_DTYPES)
def test_layouts_strides_and_byte_order(isa, rng, code, dtype):
    call, image = partial(cvt_color, code=code), source_for(rng, code, 6, 1090, dtype)
    expected = call(image)
    for name, copy in awkward_copies(image).items():
        np.testing.assert_array_equal(call(copy), expected, name)
    for name, out in awkward_copies(np.zeros_like(expected)).items():
        if out.flags.writeable:
            assert call(image, out=out) is out
            np.testing.assert_array_equal(out, expected, name)
    other = source_for(rng, code, 6, 1090, dtype)
    batch, results = (
        np.stack([np.atleast_3d(one).transpose(2, 0, 1) for one in pair])
        for pair in ((image, other), (expected, call(other)))
    )
    blocked = ["NCHW4", "CHWN4", "NHWCD4"] if code == "RGBA2BGRA" else []
    for layout in "NCHW", "NHWC", *blocked:
        for order in "CF":
            result = call(from_nchw(batch, layout).copy(order), layout=layout)
            np.testing.assert_array_equal(result, from_nchw(results, layout), strict=True)


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize(("code", "dtype"), KINDS_AND_DTYPES)
def test_nothing_outside_the_arrays_is_touched(isa, rng, code, dtype, side):
    for width in 2, 4, 8, 16, 18, 30, 32, 34, 62, 64, 66, 126, 128, 130:
        image = source_for(rng, code, 2, width, dtype)
        for layout, laid_out in ("HWC", image), ("CHW", image.transpose(2, 0, 1)):
            expected = cvt_color(laid_out, code, layout=layout)
            out = against_guard(np.zeros_like(expected), side)
            cvt_color(against_guard(laid_out, side), code, layout=layout, out=out)
            np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("code", KINDS)
def test_a_pixel_does_not_depend_on_its_place_or_thread(rng, code):
    image = source_for(rng, code, 8, 65542)
    result = everywhere(lambda: cvt_color(image, code))
    np.testing.assert_array_equal(cvt_color(np.asfortranarray(image), code), result)


def test_in_place_pillow_and_quantized(rng):
    image = noise(rng, (20, 50, 3))
    expected = cvt_color(image, "RGB2HSV")
    np.testing.assert_array_equal(cvt_color(Image.fromarray(image), "rgb2hsv"), expected)
    result = cvt_color(Quantized(image, "quint8", 0.5, 3), "RGB2HSV")
    assert (result.kind, result.scale, result.zero_point) == ("quint8", 0.5, 3)
    np.testing.assert_array_equal(result.data, expected)
    np.testing.assert_array_equal(cvt_color(image, "RGB2HSV", out=image), expected)


def test_other_names(rng):
    frame = noise(rng, (6, 8))
    for name, same in ("YCrCb2BGR", "YUV2BGR_NV21"), ("YUV2RGB_I420", "YUV2RGB_YU12"):
        np.testing.assert_array_equal(cvt_color(frame, name), cvt_color(frame, same))


@pytest.mark.parametrize(
    ("shape", "dtype", "code", "error", "message"),
    [
        ((4, 4, 3), "uint8", "rgb2grey", ValueError, "the nearest are RGB2GRAY"),
        ((4, 4, 3), "uint8", "cv2.COLOR_BGR2Lab", ValueError, "the nearest are BGR2Lab"),
        ((4, 4, 3), "uint8", 6, TypeError, "a name such as"),
        ((4, 4, 4), "uint8", "RGB2GRAY", ValueError, "needs 3 channels, got 4.*RGBA2GRAY would"),
        ((4, 4), "uint8", "RGB2HSV", ValueError, "needs 3 channels, got 1"),
        ((6, 4, 3), "uint8", "YUV2RGB_NV21", ValueError, "a 4:2:0 frame of 1 channel, got 3"),
        ((4, 4), "uint8", "YUV2RGB_NV12", ValueError, "multiple of 3; got 4 rows"),
        ((6, 5), "uint8", "YUV2GRAY_NV12", ValueError, "width is even"),
        ((6, 4), "float32", "YUV2GRAY_NV12", ValueError, "needs uint8"),
        ((3, 4, 3), "uint8", "RGB2YUV_NV12", ValueError, "even width and height"),
        ((4, 4, 3), "uint16", "RGB2Lab", TypeError, "needs uint8 or floats, got uint16"),
        ((4, 4, 3), "int64", "RGB2GRAY", TypeError, "needs uint8, uint16 or floats"),
    ],
)
def test_refusals(shape, dtype, code, error, message):
    with pytest.raises(error, match=message):
        cvt_color(np.zeros(shape, dtype), code)


def test_refusals_of_layouts_and_kinds():
    with pytest.raises(ValueError, match="blocks of 4 channels, and cannot hold the 3"):
        cvt_color(np.zeros((1, 1, 4, 4, 4), np.uint8), "RGBA2RGB", layout="NCHW4")
    with pytest.raises(ValueError, match="palette indices"):
        cvt_color(Image.new("P", (4, 4)), "GRAY2RGB")
    with pytest.raises(TypeError, match="got quint4"):
        cvt_color(Quantized(np.zeros((4, 4, 3), np.uint8), "quint4", 1), "RGB2YUV")


@pytest.mark.parametrize(("code", "dtype"), [c for c in KINDS_AND_DTYPES if "_" not in c[0]])
def test_long_rows_at_any_alignment(isa, rng, code, dtype):
    """They take a first step to align themselves, which short ones do not."""
    image = noise(rng, (3, 4210, channels(CODES[code.upper()].source)), dtype)[:, 7:-3]
    expected = np.hstack([cvt_color(part, code) for part in np.split(image, 4, axis=1)])
    for shift in (0, 1, 22):
        out = np.zeros((3, 4231, *expected.shape[2:]), dtype)[:, shift : shift + 4200]
        np.testing.assert_array_equal(cvt_color(image, code, out=out), expected)
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    result = cvt_color(planes, code, layout="CHW").transpose(1, 2, 0)
    np.testing.assert_array_equal(result.reshape(expected.shape), expected)


def test_hsv_levels_are_exactly_rounded(isa):
    """Every ratio that a hue or a saturation can be, in every sixth of the turn."""
    top, other = np.tril_indices(256)
    rows = [
        np.stack(p, -1) for floor in (0 * top, other) for p in permutations([top, other, floor])
    ]
    r, g, b = np.moveaxis(image := np.array(rows), -1, 0)
    value, chroma = image.max(-1), np.ptp(image, -1)
    way = np.select([r == value, g == value], [g - b, b - r + 2 * chroma], r - g + 4 * chroma)
    hue = (60 * way + chroma) // np.maximum(2 * chroma, 1) % 180
    saturation = (510 * chroma + value) // np.maximum(2 * value, 1)
    result = cvt_color(image.astype(np.uint8), "RGB2HSV")
    np.testing.assert_array_equal(result, np.dstack([hue, saturation, value]))


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_grey_from_a_source_larger_than_the_caches(isa, rng, dtype):
    tile = noise(rng, (2, 4501, 3), dtype)
    image, expected = np.tile(tile, (320, 1, 1)), np.tile(cvt_color(tile, "RGB2GRAY"), (320, 1))
    np.testing.assert_array_equal(cvt_color(image, "RGB2GRAY"), expected)
    np.testing.assert_array_equal(cvt_color(image[:, 3:], "RGB2GRAY"), expected[:, 3:])


def test_a_stack_of_grey_planes_gains_a_channel_axis(rng):
    stack = noise(rng, (3, 6, 4))
    result = cvt_color(stack, "GRAY2RGB", layout="NHW")
    np.testing.assert_array_equal(result, stack[..., None].repeat(3, -1))
    assert cvt_color(stack, "YUV2GRAY_NV12", layout="NHW").shape == (3, 4, 4)
    gradient = grad.cvt_color(np.ones(result.shape), stack / 255, "GRAY2RGB", layout="NHW")
    np.testing.assert_array_equal(gradient, np.full(stack.shape, 3))
