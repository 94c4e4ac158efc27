"""Recipes that users have stored must keep their meaning."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from megimg import Pipeline
from megimg._recipes.catalogue import COMMAND_NAMES, command_named

VERSION_1 = Path(__file__).parent / "recipes" / "version-1.toml"
SAMPLES = Path(__file__).parents[2] / "samples" / "recipes"


def test_version_1_gives_the_same_pipeline(tmp_path):
    lens = np.random.default_rng(0).random((30, 30, 2), np.float32) * 20
    np.save(tmp_path / "lens.npy", lens)
    np.save(tmp_path / "curve.npy", curve := np.arange(256, dtype=np.uint16) ** 2)
    np.save(tmp_path / "logo.npy", logo := np.eye(4, dtype=np.uint8))
    alpha = {"premultiply": "auto"}
    sharp = {"interpolation": "lanczos3", "antialias": True, **alpha}
    constant = {"border": "constant", **alpha}
    clear = {"border_value": "auto", **alpha}
    edge = {"border": "replicate", **clear}
    forwards = {"direction": "src_to_dst", **constant}
    plain = {"interpolation": "cubic", "antialias": False, **alpha}
    seven = {"interpolation": "cubic", "border_value": 7, **constant}
    corners = [[5, 3], [52, 6], [57, 38], [2, 33]]
    affine, perspective = [[1, 0, 20], [0, 1, -0.5]], [[1, 0, 0], [0, 1, 0], [0.001, 0, 1]]
    expected = (
        Pipeline()
        .cvt_color("YUV2RGB_NV21")
        .resize(width=640, **sharp)
        .resize(height=30, interpolation="catmull_rom", linear_light=True, **alpha)
        .resize((48, 64), **sharp)
        .resize(scale=0.5, **sharp)
        .fit((300, 400), **sharp)
        .cover((30, 40), **sharp)
        .letterbox((40, 50), border_value="navy", **sharp)
        .warp_affine(
            affine, (40, 60), interpolation="cubic", border_value=(255, 128, 0), **forwards
        )
        .warp_affine([[1, 0, 2], [0, 1, 3]], antialias=True, border="replicate", **clear)
        .warp_perspective(
            perspective, (40, 60), interpolation="nearest", border_value=7, **forwards
        )
        .rectify(corners, aspect=0.75, interpolation="lanczos3", border="wrap", **clear)
        .rectify(corners, (20, 30), antialias=True, border_value="red", **constant)
        .remap(lens, interpolation="cubic", border_value=1, **constant)
        .rotate(-2.5, expand=False, interpolation="nearest", border_value="#00000080", **alpha)
        .rotate(90, **clear)
        .flip(horizontal=True)
        .crop((1, 2, 11, 22))
        .pad([(2, 4), (1, 3)], border_value=0)
        .gaussian_blur((0.5, 2), ksize=(3, 9), border_value=9, linear_light=True, **constant)
        .gaussian_blur(1, border="reflect_101", **clear)
        .box_blur((3, 4), border="constant", border_value=2)
        .pool((3, 5), mode="average", stride=(2, 4), padding=(1, 2))
        .pool(2)
        .adaptive_pool((6, 8), mode="max", windows="proportional")
        .adaptive_pool((3, 4))
        .tile((3, 4))
        .repeat(2)
        .normalize((0.485, 0.456, 0.406), 0.25)
        .resize(scale=2, nodata=-9999, **sharp)
        .warp_affine(affine, nodata=np.nan, **edge, antialias=True)
        .warp_perspective(perspective, nodata=-np.inf, **edge, antialias=True)
        .rectify(corners, nodata=0, **edge, antialias=True)
        .remap(lens, nodata=0, **edge)
        .rotate(5, nodata=0.5, **clear)
        .gaussian_blur(1, nodata=0, border="reflect_101", **clear)
        .box_blur(3, nodata=0, border="reflect_101", border_value="auto")
        .pool(2, mode="sum", nodata=0)
        .adaptive_pool((3, 4), mode="min", nodata=0)
        .trim(tolerance=8, background="white")
        .median_blur((5, 3), border="constant", border_value=2, nodata=0)
        .sharpen((1, 2), amount=0.5, threshold=3, nodata=0, **alpha)
        .correlate([[-1, 0, 1], [-2, 0, 2]], dtype="int16", border_value=2, nodata=0, **constant)
        .erode((3, 5), nodata=0)
        .dilate([[0, 1, 0], [1, 1, 1], [0, 1, 0]], nodata=0)
        .opening([[1, 0], [1, 1]], nodata=0)
        .closing(4, nodata=0)
        .adjust(brightness=1.1, contrast=1.2, saturation=0.5, hue=-0.25, gamma=2)
        .autocontrast(cutoff=1)
        .equalize(tiles=(4, 8), clip_limit=2)
        .threshold("mean", window=(15, 25), offset=4, invert=True)
        .threshold(grey=True)
        .invert()
        .posterize(3)
        .solarize(0.5)
        .lut(curve)
        .convert_dtype("uint8", value_range=(0, 4095))
        .composite(logo, "bottom-right", margin=(2, 4), opacity=0.5, mask=logo, overlay_width=0.25)
        .composite(logo, (20, -10))
        .blend(logo, 0.3)
        .autocontrast(per_channel=True)
        .equalize(per_channel=True)
        .random_resized_crop((30, 40), scale=(0.5, 1), ratio=(0.5, 2), **plain)
        .random_crop((10, 20), border_value=7)
        .random_scale((0.5, 2), **plain)
        .random_flip(0.25, 0.75)
        .random_quarter_turn()
        .random_affine(
            degrees=10, translate=0.125, scale=(0.5, 2), shear=(0, 5), shape=(30, 40), **seven
        )
        .random_perspective(0.25, **seven)
        .random_elastic(20, 4, **seven)
        .color_jitter(0.25, (0.5, 1), 0.5, 0.125)
        .random_grayscale(0.25)
        .random_blur((0.5, 1), **alpha)
        .random_noise(0.25)
        .random_erase(0.25, scale=(0.125, 0.25), ratio=(0.5, 2), value=7)
        .lighting(0.25)
        .rand_augment(3, 5, **seven)
        .trivial_augment(**seven)
        .maybe(0.25, Pipeline().invert().posterize(3))
        .one_of(Pipeline().invert(), Pipeline().invert().posterize(3), weights=(3, 1))
        .cover((10, 20), focus=(0.25, 0.5), enlarge=False, **sharp)
        .fit((None, 800), enlarge=False, **sharp)
        .deskew(max_degrees=5, interpolation="cubic")
    )
    assert Pipeline.from_recipe(shutil.copy(VERSION_1, tmp_path)) == expected


def test_the_stored_recipe_has_every_op_and_key():
    steps = tomllib.loads(VERSION_1.read_text(encoding="utf-8"))["step"]
    for name in COMMAND_NAMES:
        keys = {key for step in steps if step["op"] == name for key in step}
        assert keys >= {"op", *(option.name for option in command_named(name).options)}, name


@pytest.mark.parametrize(
    ("name", "shape"), [("thumbnails", (400, 400, 3)), ("model-input", (224, 224, 3))]
)
def test_the_samples_run(name, shape):
    steps = Pipeline.from_recipe(SAMPLES / f"{name}.toml")
    assert steps(np.zeros((300, 500, 3), np.uint8)).shape == shape
