"""Arrays, `load` and batches give the same result for the same steps."""

import numpy as np
import pytest
from chains import random_steps
from numpy.testing import assert_array_equal
from PIL import Image
from support import noise

import megimg
from megimg import Pipeline, run_batch


def in_a_batch(steps, source, name="result.npy", **options):
    report = run_batch(steps, source, source.with_name(name), overwrite=True, **options)
    assert not report.failed, report.failed[0].error
    return source.with_name(name)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_any_chain_gives_the_same_three_ways(tmp_path, rng, dtype):
    for _ in range(120):
        image = noise(rng, (*rng.integers(1, 50, 2), rng.choice([1, 3])), dtype)
        steps = random_steps(rng, image, rng.integers(1, 5))
        if "RGBA" in repr(steps):  # A file's alpha weighs its colours, and an array's does not.
            continue
        megimg.write(tmp_path / "in.png", image)
        np.save(tmp_path / "in.npy", image)
        expected = steps.convert_layout("NCHW")(image)
        loaded = steps.load([tmp_path / "in.png"], mode="stored")
        assert_array_equal(loaded, expected, str(steps), strict=True)
        saved = np.load(in_a_batch(steps, tmp_path / "in.png", layout="NCHW"))
        assert_array_equal(saved, expected, str(steps), strict=True)
        assert_array_equal(
            np.load(in_a_batch(steps, tmp_path / "in.npy")), steps(image), strict=True
        )


def test_pictures_with_alpha_are_the_same_loaded_and_in_a_batch(tmp_path, rng):
    for _ in range(80):
        image = noise(rng, (*rng.integers(1, 50, 2), 4))
        steps = random_steps(rng, image, rng.integers(1, 4))
        megimg.write(tmp_path / "in.png", image)
        saved = np.load(in_a_batch(steps, tmp_path / "in.png", layout="NCHW"))
        assert_array_equal(steps.load([tmp_path / "in.png"], mode=None), saved, str(steps))


def test_steps_after_another_layout_still_make_a_picture(tmp_path, rng):
    megimg.write(tmp_path / "in.png", image := noise(rng, (30, 40, 3)))
    steps = Pipeline().convert_layout("CHW").resize((8, 10))
    assert_array_equal(np.load(in_a_batch(steps, tmp_path / "in.png")), steps(image))
    picture = megimg.read(in_a_batch(steps, tmp_path / "in.png", "result.png"))
    assert_array_equal(picture, megimg.resize(image, (8, 10)))


def test_alpha_stays_beside_a_colour_conversion(tmp_path, rng):
    megimg.write(tmp_path / "in.png", image := noise(rng, (5, 7, 4)))
    [loaded] = Pipeline().cvt_color("RGB2GRAY").load([tmp_path / "in.png"], "NHWC", mode=None)
    assert_array_equal(loaded, np.dstack([megimg.cvt_color(image, "RGBA2GRAY"), image[..., 3]]))


def test_any_step_that_only_moves_keeps_a_palette(tmp_path, rng):
    mask = Image.fromarray(noise(rng, (20, 30, 3))).quantize(6)
    mask.save(tmp_path / "mask.png")
    result = in_a_batch(Pipeline().center_crop(10), tmp_path / "mask.png", "result.png")
    assert_array_equal(megimg.read(result, mode="index"), np.asarray(mask)[5:15, 10:20])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (Pipeline().warp_affine(np.zeros((3, 2, 3))), "one for each image"),
        (Pipeline().warp_affine(np.eye(2, 3), image_index=[4]), "image_index"),
        (Pipeline().remap(np.zeros((2, 4, 4, 2))), "one for each image"),
        (Pipeline().pad(1, border_value=(1, 2)), "border_value"),
    ],
)
def test_output_shape_refuses_what_cannot_run(steps, message):
    with pytest.raises(ValueError, match=message):
        steps.output_shape((8, 8, 3))
