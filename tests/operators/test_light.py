"""premultiply and linear_light."""

from functools import partial

import numpy as np
import pytest
from reference.light import linear, srgb
from support import awkward_copies, everywhere, from_nchw, noise

import megimg

TURNED = [[0.8, 0.3, -2.5], [-0.3, 0.8, 3.1]]
FILTERS = {
    "resize": partial(megimg.resize, shape=(11, 170), antialias=True),
    "blur": partial(megimg.gaussian_blur, sigma=1.5, border="wrap"),
}
CALLS = FILTERS | {
    "warp": partial(megimg.warp_affine, matrix=TURNED),
    "antialiased": partial(megimg.warp_affine, matrix=np.multiply(TURNED, 7), antialias=True),
    "remap": partial(megimg.remap, map_xy=np.random.default_rng(0).uniform(0, 20, (9, 30, 2))),
    "rotate": partial(megimg.rotate, degrees=30, border="reflect"),
}


def picture(rng, channels, dtype):
    full = np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1
    return (rng.uniform(0.02, 1, (23, 301, channels)) * full).astype(dtype), full


@pytest.mark.parametrize("channels", [2, 4, 5])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize(
    ("name", "premultiply", "linear_light"),
    [(name, True, False) for name in CALLS]
    + [(n, p, True) for n in FILTERS for p in (False, True)],
)
def test_against_float64(rng, name, premultiply, linear_light, dtype, channels):
    (image, full), call = picture(rng, channels, dtype), partial(CALLS[name], layout="HWC")
    options = {"premultiply": premultiply} | ({"linear_light": True} if linear_light else {})
    result = everywhere(lambda: call(image, **options))

    light, colours = image / np.float64(full), np.s_[..., : channels - premultiply]
    if linear_light:
        light[colours] = linear(light[colours])
    light[colours] *= light[..., -1:] if premultiply else 1
    expected = call(light)
    expected[colours] /= expected[..., -1:] if premultiply else 1
    if linear_light:
        expected[colours] = srgb(expected[colours])
    assert result.dtype == dtype
    np.testing.assert_allclose(result, expected * full, rtol=0, atol=0.99 if full > 1 else 1e-5)


@pytest.mark.parametrize("name", CALLS)
def test_a_faint_colour_is_kept_and_a_hidden_one_does_not_bleed(name):
    image = np.full((24, 40, 4), (200, 100, 50, 3), np.uint8)
    image[:, 20:] = 0, 255, 0, 0
    result = CALLS[name](image, premultiply=True)
    assert (result[result[..., 3] > 0, :3] == (200, 100, 50)).all()
    assert not result[result[..., 3] == 0].any()


@pytest.mark.parametrize("call", [FILTERS["blur"], CALLS["warp"]])
def test_a_clear_border_does_not_tint(call):
    image = np.full((9, 9, 4), (200, 100, 50, 255), np.uint8)
    result = call(image, border="constant", border_value=(255, 255, 255, 0), premultiply=True)
    assert 0 < result[..., 3].mean() < 255
    assert (result[result[..., 3] > 0, :3] == (200, 100, 50)).all()


def test_transparent_blends_with_what_lies_under():
    out = np.uint8([[[0, 0, 200, 85]]])
    red = np.uint8([[[200, 0, 0, 255]]])
    megimg.remap(red, [[[0.5, 0]]], border="transparent", premultiply=True, out=out)
    assert out.tolist() == [[[150, 0, 50, 170]]]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("interpolation", ["linear", "lanczos3"])
@pytest.mark.parametrize("antialias", [False, True])
def test_transparent_leaves_the_rest_as_it_was(rng, dtype, interpolation, antialias):
    under, logo = abs(noise(rng, (70, 90, 4), dtype)), abs(noise(rng, (30, 30, 4), dtype))
    under[::2, :, 3] = 0
    options = {"interpolation": interpolation, "antialias": antialias, "premultiply": True}
    draw = partial(megimg.warp_affine, logo, [[2, 0.1, -80], [0, 2, -40]], (70, 90), **options)
    result = everywhere(lambda: draw(border="transparent", out=under.copy()))
    assert (result != under)[22:33, 42:50].any(axis=-1).all()
    result[15:40, 34:60] = under[15:40, 34:60]
    np.testing.assert_array_equal(result, under)


def test_a_checkerboard_shrinks_to_188():
    board = (np.indices((64, 64)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert (megimg.resize(board, 16, interpolation="area", linear_light=True) == 188).all()


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_every_level_survives_linear_light(dtype):
    levels = np.arange(np.iinfo(dtype).max + 1, dtype=dtype)[None]
    np.testing.assert_array_equal(
        megimg.resize(levels, height=2, width=levels.size, linear_light=True)[0], levels[0]
    )


@pytest.mark.parametrize(("dtype", "top", "rtol"), [("float32", 15, 2e-6), ("float64", 120, 1e-13)])
def test_linear_light_of_floats_past_black_and_white(rng, dtype, top, rtol):
    """Above 1 the curve goes on, and below 0 it is mirrored."""
    values = np.concatenate([10 ** rng.uniform(-30, top, 2000), rng.uniform(0, 1.2, 2000)])
    pairs = np.stack([values, values * rng.uniform(0.5, 1, values.size)]).astype(dtype)
    halve = partial(megimg.resize, shape=(1, values.size), linear_light=True)
    result = everywhere(lambda: halve(pairs))
    np.testing.assert_allclose(result[0], srgb(linear(np.float64(pairs)).mean(axis=0)), rtol=rtol)
    np.testing.assert_array_equal(halve(-pairs), -result)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("value", [0, 1, np.inf, -np.inf, np.nan])
def test_linear_light_keeps_black_white_and_what_is_not_finite(dtype, value):
    flat = np.full((4, 402), value, dtype)
    result = everywhere(lambda: megimg.resize(flat, scale=0.5, linear_light=True))
    np.testing.assert_array_equal(result, flat[::2, ::2])


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(("dtype", "alpha"), [("float32", 1e-40), ("float64", 1e-310)])
def test_an_alpha_too_small_to_divide_by_hides_its_colour(dtype, alpha, channels):
    image = np.full((4, 70, channels), 0.5, dtype)
    image[..., -1] = alpha
    result = everywhere(lambda: megimg.resize(image, scale=0.5, premultiply=True))
    assert not result[..., :-1].any()


@pytest.mark.parametrize("name", CALLS)
def test_any_layout_and_memory(rng, name):
    batch, call = noise(rng, (2, 8, 21, 22), "uint16"), partial(CALLS[name], premultiply=True)
    expected = call(from_nchw(batch, "NHWC"), layout="NHWC").transpose(0, 3, 1, 2)
    for layout in "NCHW", "NCHW4", "CHWN4", "NHWCD4":
        result = call(from_nchw(batch, layout), layout=layout)
        np.testing.assert_array_equal(result, from_nchw(expected, layout))
    for copy in awkward_copies(from_nchw(batch, "NHWC")).values():
        np.testing.assert_array_equal(call(copy, layout="NHWC"), from_nchw(expected, "NHWC"))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in [*CALLS, "short"]]
    + [(name, {"linear_light": True}) for name in [*FILTERS, "short"]],
)
def test_rgba_has_the_same_bits_in_vectors_as_one_by_one(rng, name, options, dtype):
    image = noise(rng, (23, 301, 4), dtype)
    image[::2, 100:200, 3] = image[:, :40, 3] = 0
    image[:, 200:, 3] %= 3
    call = CALLS.get(name, partial(megimg.resize, scale=1.3, interpolation="cubic"))
    call = partial(call, premultiply=True, layout="HWC", **options)
    result, wider = everywhere(lambda: call(image)), call(image[..., [0, 0, 1, 2, 3]])
    np.testing.assert_array_equal(result, wider[..., 1:])


def test_refusals():
    grey = np.zeros((4, 4), np.float32)
    with pytest.raises(ValueError, match="last channel is alpha"):
        megimg.resize(grey, 2, premultiply=True)
    for call in CALLS.values():  # blue would be taken for alpha, and red would turn black
        with pytest.raises(ValueError, match="as RGB has"):
            call(np.zeros((4, 4, 3), np.uint8), premultiply=True)
    with pytest.raises(ValueError, match="Quantized"):
        megimg.resize(megimg.Quantized.from_float(grey, "qint8", 1), 2, linear_light=True)
    with pytest.raises(ValueError, match="linear_light has no gradient"):
        megimg.grad.resize(grey, grey, 4, linear_light=True)
    with pytest.raises(ValueError, match="premultiply has no gradient"):
        megimg.grad.rotate(grey, grey, 0, premultiply=True)
