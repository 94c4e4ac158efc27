"""Sources that the sampler cannot read in place are copied as far as they are read."""

from functools import partial

import numpy as np
import pytest
from support import against_guard, awkward_copies, everywhere, noise
from warping import KERNELS, TILTED, TURNED

from megimg import remap, warp_affine, warp_perspective
from megimg._options import BORDERS

VIEWS = {
    "BGR of BGRA": np.s_[:, :, 2::-1],
    "reversed": np.s_[::-1, ::-1, ::-1],
    "one channel": np.s_[:, :, 3:],
    "every other channel": np.s_[:, ::-1, ::2],
    "every third pixel": np.s_[:, ::3],
}


@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "<u2", ">u2", ">f4", ">f8", "c16"])
def test_a_view_is_read_only_within_its_rows(rng, dtype, name):
    options = {"interpolation": "nearest" if dtype == "c16" else "cubic", "layout": "HWC"}
    for width in *range(1, 20), 61:
        for side in "start", "end":
            view = against_guard(noise(rng, (5, width, 4), "u1").astype(dtype), side)[VIEWS[name]]
            warp = partial(warp_affine, matrix=[[1, 0.01, 0], [0, 1, 0.25]], **options)
            packed = view.astype(view.dtype.newbyteorder("="), order="C")
            np.testing.assert_array_equal(everywhere(partial(warp, view)), warp(packed))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", ["u1", "i2", "f8"])
def test_a_copy_of_a_part_gives_the_bits_of_the_whole(isa, rng, dtype, border):
    image, under = noise(rng, (150, 170, 3), dtype), noise(rng, (20, 30, 3), dtype)
    for view in awkward_copies(image).values():
        matrix = np.array(TILTED if rng.integers(2) else [*TURNED, [0, 0, 1]])
        matrix[:2] *= rng.choice([0.5, 2, 6])
        matrix[:2, 2] = rng.uniform(-60, 200, 2)
        options = {"interpolation": str(rng.choice(KERNELS)), "border": border}
        options |= {"antialias": bool(rng.integers(2))}
        ours, whole = (
            warp_perspective(given, matrix, (20, 30), out=under.astype(given.dtype), **options)
            for given in (view, image)
        )
        np.testing.assert_array_equal(ours, whole)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "i4"])
@pytest.mark.parametrize(
    "options", [{}, {"premultiply": True}, {"antialias": True}, {"interpolation": "nearest"}]
)
def test_a_small_warp_of_a_vast_image_copies_little(dtype, options):
    """Neither a copy of the image nor its pyramid could be held."""
    pixel = np.array([10, 20, 30, np.iinfo(dtype).max], dtype)
    image = np.broadcast_to(pixel, (10**6, 10**6, 4))
    for last in [0, 0, 1], [1e-7, 0, 1]:
        result = warp_perspective(image, [[8, 3, 5e5], [-3, 8, 5e5], last], 20, **options)
        assert (result == pixel).all()
    if "antialias" not in options:
        assert (remap(image, np.full((3, 3, 2), 700.5), **options) == pixel).all()


@pytest.mark.parametrize("border", BORDERS[:5])
@pytest.mark.parametrize("interpolation", ["linear", "cubic", "lanczos3"])
@pytest.mark.parametrize("value", [(9, 200, 30, 0), (9, 200, 30, 77)])
def test_premultiplied_bytes_get_the_bits_of_a_copy_in_floats(rng, value, interpolation, border):
    """Planes are always copied."""
    image = noise(rng, (70, 90, 4))
    image[..., 3] = rng.choice([0, 0, 1, 2, 130, 255], (70, 90))
    image = against_guard(image, rng.choice(["start", "end"]))
    options = {"interpolation": interpolation, "border": border, "border_value": value}
    for matrix in TILTED, [*TURNED, [0, 0, 1]], [[1, 0, 0], [0, 1, 0], [0, -0.05, 1]]:
        warp = partial(
            warp_perspective, matrix=matrix, shape=(40, 150), premultiply=True, **options
        )
        planar = warp(image.transpose(2, 0, 1).copy(), layout="CHW").transpose(1, 2, 0)
        for view in image, image[..., ::-1].copy()[..., ::-1]:
            np.testing.assert_array_equal(everywhere(partial(warp, view)), planar)
