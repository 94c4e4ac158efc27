"""What every operator promises about layouts, memory, `out` and `Quantized`."""

from functools import partial

import numpy as np
import pytest
from PIL import Image
from support import BATCH_LAYOUTS, TUNED, against_guard, awkward_copies, from_nchw, noise

import megimg
from megimg import Quantized

TURNED = [[0.8, 0.3, -2.5], [-0.3, 0.8, 3.1]]
CALLS = {
    "warp": partial(megimg.warp_affine, matrix=TURNED, border="constant", border_value=3),
    "warp nearest": partial(megimg.warp_affine, matrix=TURNED, interpolation="nearest"),
    "warp cubic": partial(megimg.warp_affine, matrix=TURNED, interpolation="cubic", border="wrap"),
    "warp antialiased": partial(
        megimg.warp_affine, matrix=np.multiply(TURNED, 6), shape=(4, 5), antialias=True
    ),
    "blur": partial(megimg.gaussian_blur, sigma=1.5),
    "blur wide": partial(megimg.gaussian_blur, sigma=(30, 4), border="wrap"),
    "max pool": partial(megimg.pool, window=3, stride=2, padding=1),
    "mean pool": partial(megimg.pool, window=(2, 3), mode="average", stride=(1, 3)),
    "sliding pool": partial(megimg.pool, window=11, mode="average", stride=1, padding=5),
    "adaptive pool": partial(megimg.adaptive_pool, shape=(4, 5), windows="proportional"),
    "rotate 90": partial(megimg.rotate, degrees=90),
    "rotate 180": partial(megimg.rotate, degrees=180),
    "rotate 270": partial(megimg.rotate, degrees=270),
    "flip": partial(megimg.flip, horizontal=True),
    "crop": partial(megimg.crop, box=(1, 1, 3, 3)),
    "pad": partial(megimg.pad, padding=((1, 2), (3, 4)), border_value=5),
    "pad reflect": partial(megimg.pad, padding=(2, 20), border="reflect"),
    "resize": partial(megimg.resize, shape=(19, 45)),
    "resize nearest": partial(megimg.resize, shape=(40, 29), interpolation="nearest"),
    "resize sparse": partial(megimg.resize, shape=(3, 3), align_corners=True),
    "resize far": partial(megimg.resize, shape=(5, 9)),
    "resize lanczos": partial(
        megimg.resize, shape=(33, 3), interpolation="lanczos3", antialias=True
    ),
}


@pytest.fixture(params=CALLS)
def call(request):
    return CALLS[request.param]


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_every_layout_gives_the_same_values(isa, rng, call, layout, dtype):
    batch = noise(rng, (2, 64, 9, 14), dtype)
    planes = np.array([[call(plane) for plane in image] for image in batch])
    laid_out, expected = from_nchw(batch, layout), from_nchw(planes, layout)
    np.testing.assert_array_equal(call(laid_out, layout=layout.lower()), expected, strict=True)
    out = np.zeros_like(expected, order="F")
    call(np.asfortranarray(laid_out), layout=layout, out=out)
    np.testing.assert_array_equal(out, expected)


def test_chw(rng, call):
    image = noise(rng, (3, 20, 30))
    expected = call(image.transpose(1, 2, 0)).transpose(2, 0, 1)
    np.testing.assert_array_equal(call(image, layout="CHW"), expected)


@pytest.mark.parametrize("dtype", [*TUNED, "int16", "float64"])
@pytest.mark.parametrize("channels", [1, 3])
def test_any_strides_and_byte_order(isa, rng, call, dtype, channels):
    image = noise(rng, (37, 150, channels), dtype)
    expected = call(image)
    for name, copy in awkward_copies(image).items():
        result = call(copy)
        assert result.dtype == copy.dtype
        np.testing.assert_array_equal(result, expected, name)
    for name, out in awkward_copies(np.zeros_like(expected)).items():
        if out.flags.writeable:
            assert call(image, out=out) is out
            np.testing.assert_array_equal(out, expected, name)
    for part in image[:1], image[:, :1], image[..., :1]:
        broadcast = np.broadcast_to(part, image.shape)
        np.testing.assert_array_equal(call(broadcast), call(broadcast.copy()))


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("dtype", TUNED)
def test_nothing_outside_the_arrays_is_touched(isa, rng, call, dtype, side):
    for channels in 1, 2, 3, 4, 5:
        for shape in (3, 3), (5, 11), (17, 33), (34, 67), (9, 131):
            image = noise(rng, (*shape, channels), dtype)
            expected = call(image, layout="HWC")
            out = against_guard(np.zeros_like(expected), side)
            call(against_guard(image, side), layout="HWC", out=out)
            np.testing.assert_array_equal(out, expected)


def test_out_may_overlap_the_image(rng, call):
    memory = noise(rng, 20000)
    image = memory[:6000].reshape(40, 50, 3)
    expected = call(image)
    out = memory[30 : 30 + expected.size].reshape(expected.shape)
    np.testing.assert_array_equal(call(image, out=out), expected)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("hard", [False, True])
def test_a_masked_out_is_written_whole_and_unmasked_unless_its_mask_is_hard(rng, call, order, hard):
    image = noise(rng, (20, 30))
    expected = call(image)
    out = np.ma.masked_array(np.zeros_like(expected, order=order), True, hard_mask=hard)
    assert call(image, out=out) is out
    np.testing.assert_array_equal(out.data, expected)
    assert out.mask.all() if hard else not out.mask.any()


def test_bad_out(call):
    image = np.zeros((20, 30), np.uint8)
    out = call(image)
    with pytest.raises(ValueError, match="out must be uint8 of shape"):
        call(image, out=out[1:])
    with pytest.raises(ValueError, match="got float32"):
        call(image, out=out.astype(np.float32))
    with pytest.raises(TypeError, match="out must be a NumPy array"):
        call(image, out=out.tolist())
    with pytest.raises(ValueError, match="broadcast"):
        call(image, out=np.lib.stride_tricks.as_strided(out, strides=(0, 1)))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        call(image, out=out)


@pytest.mark.parametrize(
    ("kind", "dtype", "low", "high"),
    [
        ("qint8", "int8", -128, 127),
        ("quint8", "uint8", 0, 255),
        ("qint4", "int8", -8, 7),
        ("quint4", "uint8", 0, 15),
        ("qint32", "int32", -(2**31), 2**31 - 1),
    ],
)
@pytest.mark.parametrize(  # a mean depends on the kind, which test_pool.py checks
    "call", [name for name in CALLS if name == "max pool" or "pool" not in name], indirect=True
)
def test_quantized_keeps_its_kind_and_range(rng, call, kind, dtype, low, high):
    image = Quantized(rng.choice([low, high], (20, 4)).astype(dtype), kind, 0.5, 3)
    result = call(image)
    assert (result.kind, result.scale, result.zero_point) == (kind, 0.5, 3)
    np.testing.assert_array_equal(result.data, call(image.data).clip(low, high), strict=True)
    out = Quantized(np.zeros_like(result.data), kind, 0.5, 3)
    assert call(image, out=out) is out
    np.testing.assert_array_equal(out.data, result.data)


@pytest.mark.parametrize(
    ("image", "layout", "error", "message"),
    [
        (np.zeros((3, 8, 8)), None, ValueError, "layout must be named.*HWC, CHW"),
        (np.zeros((1, 8, 8, 3)), None, ValueError, "layout must be named.*NHWC, NCHW"),
        (np.zeros(8), None, ValueError, "2 to 5 axes"),
        (np.zeros((8, 8)), "HWC", ValueError, "HWC has 3 axes"),
        (np.zeros((1, 1, 8, 8, 4)), "NCHW88", ValueError, "blocks of 8"),
        (np.zeros((8, 8)), "WH", ValueError, "layout must be one of"),
        (np.zeros((0, 8)), None, ValueError, "must not be empty"),
        ("photo.jpg", None, TypeError, "megimg.read opens files"),
        (None, None, TypeError, "array of numbers"),
        (np.zeros((8, 8), "datetime64[s]"), None, TypeError, "must hold numbers"),
    ],
)
def test_bad_images(call, image, layout, error, message):
    with pytest.raises(error, match=message):
        call(image, layout=layout)


def test_pillow_images(rng, call):
    image = noise(rng, (20, 30, 3))
    np.testing.assert_array_equal(call(Image.fromarray(image)), call(image))


def test_what_lies_under_a_mask_changes_no_value(rng, call):
    image = np.ma.masked_less(noise(rng, (20, 30)), 60)
    result, other = call(image), call(np.ma.masked_array(image.filled(7), image.mask))
    assert isinstance(result, np.ma.MaskedArray)
    assert result.tolist() == other.tolist()


def test_what_cannot_be_blended():
    indexed = Image.new("P", (8, 8), 3)
    with pytest.raises(ValueError, match="palette indices"):
        megimg.resize(indexed, 4)
    assert (megimg.resize(indexed, 4, interpolation="nearest") == 3).all()
    for dtype in "bool", "int64", "complex64":
        with pytest.raises(TypeError, match=f"dtype {dtype} cannot be filtered.*nearest"):
            megimg.resize(np.zeros((8, 8), dtype), 4)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("bilinear", "linear"), ("BICUBIC", "cubic"), ("nearest-exact", "nearest_exact")],
)
def test_other_libraries_names_for_interpolations(rng, theirs, ours):
    image = rng.random((8, 10))
    for name, argument in ("resize", (4, 15)), ("warp_affine", [[2, 0, 0.5], [0, 0.7, 0]]):
        operator, step = getattr(megimg, name), getattr(megimg.Pipeline(), name)
        found, expected = (operator(image, argument, interpolation=how) for how in (theirs, ours))
        np.testing.assert_array_equal(found, expected)
        assert step(argument, interpolation=theirs) == step(argument, interpolation=ours)


def test_a_dash_in_a_name_means_the_same_to_a_gradient(rng):
    image = rng.random((8, 10))
    found, expected = (
        megimg.grad.warp_affine(image, image, TURNED, direction=direction, wrt="matrix")
        for direction in ("src-to-dst", "src_to_dst")
    )
    np.testing.assert_array_equal(found, expected)
