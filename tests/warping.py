"""What the tests of warps share."""

import numpy as np
from reference import warp as exact
from reference.filters import RADII
from support import assert_close, everywhere, noise

from megimg import remap, warp_affine, warp_perspective
from megimg._runtime.isa import kernels

KERNELS = ["nearest", *RADII]
TURNED = [[0.83, 0.41, -20.3], [-0.37, 0.91, 31.7]]
TILTED = [[0.9, 0.2, -11.5], [-0.1, 1.1, 3.25], [-0.001, 0.002, 1]]


def route_names(flags):
    return {name for name, flag in kernels.warp.ROUTES.items() if flags & flag}


def position_error(image, map_xy, options):
    """How far each value may be out, if its position is out by as much as docs/warps.md allows.

    That is 1e-5 pixel for each source pixel that one step of the output crosses.
    """
    wide = np.pad(map_xy, [(0, 1), (0, 1), (0, 0)], "reflect")
    steps = np.abs(wide[1:, :-1] - map_xy), np.abs(wide[:-1, 1:] - map_xy)
    distance = 1e-5 * np.nan_to_num(np.maximum(*steps).max(axis=-1, keepdims=True)).clip(1, 1e5)
    values = exact.remap(image, map_xy, **options)

    def change(way):
        return np.abs(exact.remap(image, map_xy + distance * way, **options) - values)

    return sum(np.maximum(change(way), change(-way)) for way in np.eye(2))


def check(rng, image, coordinates, shape=None, **options):
    """Warp by a matrix to `shape`, or else by a map, and compare with the reference."""
    map_xy = exact.positions(coordinates, shape) if shape else coordinates
    options.setdefault("border", "replicate")
    options.setdefault("border_value", noise(rng, image.shape[2], image.dtype).astype(float))
    under = noise(rng, (*map_xy.shape[:2], image.shape[2]), image.dtype)
    transparent = options.get("border") == "transparent"

    def run():
        more = {"layout": "HWC", "out": under.copy() if transparent else None, **options}
        if not shape:
            return remap(image, map_xy, **more)
        warp = warp_affine if len(coordinates) == 2 else warp_perspective
        return warp(image, coordinates, shape, **more)

    result = everywhere(run)
    oracle = options | ({"border_value": under} if transparent else {})
    expected = exact.remap(image, map_xy, **oracle)
    if options.get("interpolation", "").startswith("nearest"):
        np.testing.assert_array_equal(result.astype(float), expected)
    # A perspective map is followed in float32, to some 1e-5 pixel; the rest are all but exact.
    perspective = shape and len(coordinates) == 3
    assert_close(result, expected, image.dtype, float32_error=1e-4 if perspective else 3e-6)
    if perspective and image.dtype == np.float32:
        with np.errstate(invalid="ignore"):
            assert (np.abs(result - expected) <= 3e-6 + position_error(image, map_xy, oracle)).all()
