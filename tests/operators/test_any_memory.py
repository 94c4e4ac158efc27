"""Everyday calls take the quickest routes, which random arguments seldom find. Those routes too
must give the same bits from any memory."""

from functools import partial

import numpy as np
import pytest
from support import TUNED, awkward_copies, noise

import megimg

TURNED = [[0.9, 0.2, 3], [-0.2, 0.9, 5]]
CALLS = {
    "correlate": partial(megimg.correlate, kernel=[[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
    "separable correlate": partial(megimg.correlate, kernel=np.full((7, 7), 1 / 49)),
    "sharpen": partial(megimg.sharpen, amount=0.5),
    "small box": partial(megimg.box_blur, ksize=5),
    "large box": partial(megimg.box_blur, ksize=31),
    "small blur": partial(megimg.gaussian_blur, sigma=1),
    "large blur": partial(megimg.gaussian_blur, sigma=6),
    **{f"median of {k}": partial(megimg.median_blur, ksize=k) for k in (3, 5, 7)},
    **{f"dilate by {k}": partial(megimg.dilate, footprint=k) for k in (3, 11)},
    "halve": partial(megimg.resize, scale=0.5),
    "thumbnail": partial(megimg.resize, scale=0.3, interpolation="lanczos3", antialias=True),
    "light": partial(megimg.resize, scale=0.3, antialias=True, linear_light=True),
    "warp": partial(megimg.warp_affine, matrix=TURNED),
    "antialiased": partial(megimg.warp_affine, matrix=np.multiply(TURNED, 5), antialias=True),
    "mirror": partial(megimg.flip, horizontal=True),
    "pad": partial(megimg.pad, padding=4),
    "saturate": partial(megimg.adjust, saturation=1.3),
    "brighten": partial(megimg.adjust, brightness=1.2),
    "invert": megimg.invert,
    "autocontrast": megimg.autocontrast,
    "equalize": megimg.equalize,
    "local equalize": partial(megimg.equalize, tiles=4),
    "threshold": megimg.threshold,
    "local threshold": partial(megimg.threshold, value="mean", window=15),
    "posterize": partial(megimg.posterize, bits=3),
    "blend": lambda image: megimg.blend(image, image[::-1], 0.3),
    "composite": lambda image: megimg.composite(image, image[::-1], opacity=0.3),
    "pool": partial(megimg.pool, window=2),
    "histogram": megimg.histogram,
}
CASES = [(n, dtype) for n in CALLS for dtype in (TUNED[:2] if "equalize" in n else TUNED)]


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_an_everyday_call(isa, rng, name, dtype):
    image = np.abs(noise(rng, (40, 150, 3), dtype))
    expected = CALLS[name](image)
    for memory, copy in awkward_copies(image).items():
        np.testing.assert_array_equal(CALLS[name](copy), expected, memory)
