"""`load` with random steps."""

import numpy as np
import pytest
from drawing import RANDOM, TONE, P, psnr
from numpy.testing import assert_array_equal
from PIL import Image
from support import noise

import megimg


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_each_file_has_the_draw_of_a_call(tmp_path, rng, name, mode):
    paths = [tmp_path / name for name in ("a.png", "b.jpg", "c.jpg", "d.png")]
    for path, shape in zip(paths, [(30, 40, 3), (41, 33, 3), (35, 35), (32, 32, 3)], strict=True):
        megimg.write(path, noise(rng, shape))
    steps, generator = RANDOM[name].random_crop(24), np.random.default_rng(7)
    batch, fixed, shapes = steps.load(paths, "NHWC", mode, rng=7, jobs=1, with_steps=True)
    assert_array_equal(steps.load(paths, "NHWC", mode, rng=7, jobs=3), batch)
    for path, result, own, shape in zip(paths, batch, fixed, shapes, strict=True):
        image = np.atleast_3d(megimg.read(path, mode=mode))
        assert image.shape == shape
        assert_array_equal(own(image), result)
        assert_array_equal(steps(image, rng=generator), result)


@pytest.mark.parametrize("name", [*TONE, "trivial_augment"])
def test_drawn_steps_load_alpha_alike(tmp_path, rng, name):
    megimg.write(path := tmp_path / "a.png", noise(rng, (20, 20, 4)))
    batch, fixed, _ = RANDOM[name].load([path] * 6, mode="RGBA", rng=1, with_steps=True)
    assert_array_equal([own.load([path], mode="RGBA")[0] for own in fixed], batch)


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize(
    "steps",
    [P.random_resized_crop(48).random_flip(), P.fit(80, antialias=True).random_crop(48)],
    ids=["crop first", "resize first"],
)
def test_reduced_decoding_stays_near_a_full_one(tmp_path, rng, orientation, steps):
    path, tags = tmp_path / "big.jpg", Image.Exif()
    tags[0x112] = orientation
    picture = megimg.resize(noise(rng, (20, 26)), (603, 805), interpolation="cubic")
    Image.fromarray(np.dstack([picture, picture, picture // 2 + 60])).save(
        path, quality=92, exif=tags
    )
    image = megimg.read(path)
    quick, fixed, shapes = steps.load([path] * 8, "NHWC", rng=3, with_steps=True)
    full = steps.load([path] * 8, "NHWC", rng=3, full_decode=True)
    assert shapes == [image.shape] * 8
    assert_array_equal([own(image) for own in fixed], full)
    assert min(map(psnr, quick, full)) > 40
    assert (quick != full).any()
