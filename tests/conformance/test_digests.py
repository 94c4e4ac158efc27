"""Integer results are the same bits on every machine: each must match a stored digest.

`everywhere` compares the instruction sets of one machine. These digests, recorded on x86, tie the
runs on Arm and under emulation to it. After a change that is meant to move results within their
bounds, record them again:

    PYTHONPATH=tests .venv/bin/python tests/conformance/test_digests.py
"""

import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from properties.table import TABLE
from support import INTEGERS, everywhere

import megimg
from megimg._ops.colour_codes import CODES, channels
from megimg._options import BLUR_BORDERS, INTERPOLATIONS, POOL_MODES, SAMPLERS

STORE = Path(__file__).with_name("digests.json")
TURNED = [[0.83, 0.41, -7.3], [-0.37, 0.91, 11.7]]
TILTED = [[0.9, 0.2, -11.5], [-0.1, 1.1, 3.25], [-0.001, 0.002, 1]]
SIZE = 42, 150  # rows of several of the widest vectors and a tail; enough work for threads


def noise(shape, dtype):
    """From a hash, since NumPy does not promise that a seed gives the same numbers for ever."""
    dtype = np.dtype(dtype).newbyteorder("<")
    stream = hashlib.shake_128(b"megimg").digest(int(np.prod(shape)) * dtype.itemsize)
    return np.frombuffer(stream, dtype).reshape(shape)


def samplings():
    for i, interpolation in enumerate(SAMPLERS):
        yield {"interpolation": interpolation, "border": BLUR_BORDERS[i % 5], "border_value": 9}


def calls_of_filters(count, dtype):
    """Each operator's arguments, for an image of so many channels."""
    alpha = [{"premultiply": True}] * (count == 4)
    light = [*alpha, {"linear_light": True}]
    resizes = [{"interpolation": name} for name in INTERPOLATIONS] + light
    resizes += [{"interpolation": name, "antialias": True} for name in ("linear", "lanczos3")]
    warps = [*samplings(), *alpha]
    shrunk = {"shape": (9, 21), "antialias": True}
    sigmas = 0.6, 1.2, 3, 5, 14
    map_xy = noise((23, 70, 2), "uint16") / 397 - 9
    kernel = noise((5, 4), "uint8") / 2048 - 0.0125
    footprints = [{"footprint": f} for f in (3, (2, 19), noise((6, 7), "uint8") > 99)]
    other = noise((2, *SIZE, count), dtype)[1]
    colour = [{"saturation": 1.3}, {"contrast": 0.8, "saturation": 0.7, "hue": 0.2}] * (count < 5)
    overlays = [{"overlay": other, "position": (9, -3), "opacity": 0.7}] * (count < 5)
    return {
        "resize": [{"shape": s, **o} for s in [(29, 97), (50, 171), (5, 13)] for o in resizes],
        "warp_affine": [
            *({"matrix": TURNED, "shape": (23, 90), **options} for options in warps),
            {"matrix": [[0.7, 0, 1.3], [0, 1.2, -2]]},
            {"matrix": np.multiply(TURNED, 5), **shrunk},
        ],
        "warp_perspective": [
            *({"matrix": TILTED, "shape": (23, 90), **options} for options in warps),
            {"matrix": np.multiply(TILTED, [3, 3, 1]), **shrunk},
        ],
        "remap": [
            {"map_xy": map_xy.astype(dtype), **options}
            for dtype in ("float32", "float64")
            for options in samplings()
        ],
        "rotate": [{"degrees": degrees, "expand": degrees == 90} for degrees in (90, 180, 33.3)],
        "rectify": [{"corners_xy": [(9, 3), (140, 1), (133, 40), (2, 35)], "shape": (23, 90)}],
        "gaussian_blur": [
            *({"sigma": s, "border": b} for s, b in zip(sigmas, BLUR_BORDERS, strict=True)),
            *({"ksize": ksize} for ksize in (3, 5, 7)),
            *({"sigma": 1.5, **options} for options in light),
        ],
        "box_blur": [{"ksize": ksize} for ksize in (3, (2, 9), 31)],
        "correlate": [
            *({"kernel": kernel, "border": border} for border in BLUR_BORDERS),
            {"kernel": np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]) / 256},
            {"kernel": [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], "dtype": "int16"},
        ],
        "sharpen": [{"amount": 0.5}, {"sigma": 2, "threshold": 20}, *alpha],
        "median_blur": [{"ksize": ksize} for ksize in (3, 5, 7, (3, 17))],
        **dict.fromkeys(["erode", "dilate", "opening", "closing"], footprints),
        "adjust": [{"brightness": 1.2}, {"contrast": 1.3}, {"gamma": 0.7}, *colour],
        "autocontrast": [{"cutoff": 7}],
        "equalize": [{}, {"tiles": (2, 4), "clip_limit": 2}],
        "threshold": [{}, {"value": 99}, {"value": "mean", "window": 9, "offset": 2}],
        "invert": [{}, *alpha],
        "posterize": [{"bits": 3}],
        "solarize": [{"level": 0.6}],
        "lut": [{"table": noise((256 if dtype == "uint8" else 65536,), dtype)}],
        "convert_dtype": [{"dtype": target} for target in INTEGERS],
        "composite": overlays,
        "blend": [{"b": other, "weight": w} for w in (0.3, 1.5, noise(SIZE, "uint8"))],
        "pool": [
            {"window": window, "stride": stride, "padding": window // 3, "mode": mode}
            for window, stride in [(2, 2), (3, 2), (5, 1), (17, 3)]
            for mode in POOL_MODES
        ],
        "adaptive_pool": [{"shape": (7, 33), "windows": w} for w in ("uniform", "proportional")],
        "flip": [{"horizontal": True}, {"vertical": True}],
        "crop": [{"box": (3, 1, 140, 40)}],
        "pad": [{"padding": (3, 37), "border": border} for border in BLUR_BORDERS],
        "convert_layout": [{"source": "HWC", "target": "CHW"}],
        "tile": [{"times": (2, 3, 1)}, {"times": (1, 1, 3)}],
        "repeat": [{"times": (2, 3, 1)}, {"times": (1, 1, 3)}],
    }  # fmt: skip


def calls(name, dtype):
    if name == "cvt_color":
        for code in CODES.values():
            if dtype == "uint8" or code.is_linear:
                image = noise((12, SIZE[1], channels(code.source)), dtype)
                yield partial(megimg.cvt_color, image, code.name)
        return
    if (name, dtype) == ("gaussian_blur", "uint8"):  # large enough for the coarse method
        for sigma in (9, 23.5):
            yield partial(megimg.gaussian_blur, noise((400, 400), dtype), sigma)
    for count in (1, 3, 4, 5) if dtype in ("uint8", "uint16") else (3,):
        layout = {} if TABLE[name].stored else {"layout": "HWC"}
        for options in calls_of_filters(count, dtype)[name]:
            yield partial(getattr(megimg, name), noise((*SIZE, count), dtype), **options, **layout)


def digest(key):
    total = hashlib.sha256()
    for call in calls(*key.split("-")):
        result = everywhere(call)
        total.update(repr(result.shape).encode())
        total.update(result.astype(result.dtype.newbyteorder("<")).tobytes())
    return total.hexdigest()[:16]


FEWER = {
    "normalize": [],
    **{name: ["uint8", "uint16"] for name in ("cvt_color", "lut", "equalize")},
}
KEYS = [f"{name}-{dtype}" for name in TABLE for dtype in FEWER.get(name, INTEGERS)]


@pytest.mark.parametrize("key", KEYS)
def test_integer_results_are_the_recorded_bits(key):
    assert digest(key) == json.loads(STORE.read_text())[key], __doc__


if __name__ == "__main__":
    STORE.write_text(json.dumps({key: digest(key) for key in KEYS}, indent=2) + "\n")
