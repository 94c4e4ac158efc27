"""Random chains of steps, for the properties that every chain must have."""

import numpy as np
from support import TUNED, from_nhwc, noise

from megimg import Pipeline, matrices
from megimg._arrays.view import as_view
from megimg._engine.planning import plan_steps
from megimg._options import BLUR_BORDERS, INTERPOLATIONS, POOL_MODES, SAMPLERS

# A sum's wider integers are too wide for some steps that may follow.
MODES = [mode for mode in POOL_MODES if mode != "sum"]


def random_box(rng, height, width):
    (top, bottom), (left, right) = (np.sort(rng.choice(n + 1, 2, False)) for n in (height, width))
    return int(left), int(top), int(right), int(bottom)


def _choices(rng, height, width, channels, dtype=np.uint8, layout="HWC"):
    """Each step's name, with a way to draw its arguments for an image of this size."""

    def pick(options):
        return options[rng.integers(len(options))]

    def size(least=1, most=60):
        return tuple(rng.integers(least, most, 2).tolist())

    def border():
        name = pick(BLUR_BORDERS)
        return {"border": name} | ({"border_value": 7} if name == "constant" else {})

    def resampling():
        return {"interpolation": pick(INTERPOLATIONS), "antialias": pick([False, True])}

    def sampling():
        return {"interpolation": pick(SAMPLERS), **border()}

    def affine():
        degrees, scale = pick([0, rng.uniform(-180, 180)]), pick([1, 2 ** rng.uniform(-2.5, 1)])
        shift = rng.integers(-20, 20, 2) / 2
        return matrices.affine(degrees=degrees, scale=scale, translate_xy=shift)

    def warp(matrix):
        return {"matrix": matrix, "shape": size(), "antialias": pick([False, True]), **sampling()}

    def footprint():
        mask = rng.random(size(1, 9)) < 0.6
        mask[len(mask) // 2, mask.shape[1] // 2] = True
        return {"footprint": pick([mask, size(1, 25)])}

    def kernel():
        weights = rng.uniform(-0.3, 1, size(1, 6))
        return weights / pick([weights.sum(), 4])

    def picture(shape):
        return from_nhwc(noise(rng, (1, *shape, channels), dtype), layout)

    def lut():
        return {"table": noise(rng, 256 ** np.dtype(dtype).itemsize, dtype)}

    def adjust():
        names = ["brightness", "contrast", "saturation", "gamma"]
        factors = {name: pick([1, rng.uniform(0.5, 1.5)]) for name in names}
        return factors | {"hue": pick([0, 0.2])}

    window = tuple(int(rng.integers(1, min(side, 14) + 1)) for side in (height, width))
    codes = {3: ["RGB2BGR", "RGB2YUV", "RGB2GRAY", "RGB2RGBA"], 4: ["RGBA2BGRA", "RGBA2RGB"]}
    return {
        "resize": lambda: {"shape": size(), **resampling()},
        "fit": lambda: {"shape": size(), **resampling()},
        "cover": lambda: {"shape": size(), **resampling()},
        "letterbox": lambda: {"shape": size(), "border_value": 9, **resampling()},
        "warp_affine": lambda: warp(affine()),
        "warp_perspective": lambda: warp([*affine(), [*rng.uniform(-0.004, 0.004, 2), 1]]),
        "rectify": lambda: {
            "corners_xy": [(0, 0), (width, -2), (width + 3, height), (-1, height + 1)],
            "shape": size(),
            **sampling(),
        },
        "remap": lambda: {"map_xy": rng.uniform(-5, 40, (*size(), 2)), **sampling()},
        "rotate": lambda: {
            "degrees": pick([90, 180, -90, 17]),
            "expand": pick([False, True]),
            **sampling(),
        },
        "flip": lambda: {"horizontal": pick([False, True]), "vertical": pick([False, True])},
        "crop": lambda: {"box": random_box(rng, height, width)},
        "center_crop": lambda: {"shape": size()},
        "pad": lambda: {"padding": (size(0, 30), size(0, 9)), **border()},
        "cvt_color": lambda: {"code": pick(codes.get(channels, ["GRAY2RGB"]))},
        "gaussian_blur": lambda: {"sigma": 2 ** rng.uniform(-1, 3, 2), **border()},
        "box_blur": lambda: {"ksize": size(1, 25), **border()},
        "median_blur": lambda: {"ksize": pick([3, 5, 7, (1, 17)]), **border()},
        "correlate": lambda: {"kernel": kernel(), **border()},
        "sharpen": lambda: {"sigma": rng.uniform(0.5, 3), "threshold": pick([0, 0.2, 9])},
        **dict.fromkeys(["erode", "dilate", "opening", "closing"], footprint),
        "adjust": adjust,
        "noise": lambda: {"std": 0.1, "seed": 5},
        "tint": lambda: {"offsets": rng.uniform(-0.2, 0.2, 3)},
        "erase": lambda: {"box": random_box(rng, height, width), "value": 1},
        "clip": lambda: {"corners_xy": [(-3, 2), (width, height / 3), (width / 2, height + 9)]},
        "elastic": lambda: {"alpha": 30, "sigma": 3, "seed": 5, **sampling()},
        "autocontrast": lambda: {"cutoff": pick([0, 5]), "per_channel": pick([False, True])},
        "equalize": lambda: pick(
            [{}, {"per_channel": True}, {"tiles": size(1, 4), "clip_limit": 3}]
        ),
        "threshold": lambda: pick([{}, {"value": 0.5}, {"value": "mean", "window": size(1, 25)}]),
        "equalize_channels": dict,
        "invert": dict,
        "posterize": lambda: {"bits": 3},
        "solarize": lambda: {"level": 0.6},
        "lut": lut,
        "convert_dtype": lambda: {"dtype": pick(TUNED)},
        "composite": lambda: {"overlay": picture(size()), "position": size(-9, 30), "opacity": 0.7},
        "blend": lambda: {"b": picture((height, width)), "weight": rng.random()},
        "trim": dict,
        "deskew": dict,
        "pool": lambda: {
            "window": window,
            "mode": pick(MODES),
            "stride": size(1, 4),
            "padding": tuple(int(rng.integers(side)) for side in window),
        },
        "adaptive_pool": lambda: {
            "shape": size(),
            "mode": pick(MODES),
            "windows": "proportional",
        },
        "tile": lambda: {"times": size(1, 3)},
        "repeat": lambda: {"times": size(1, 4)},
        "normalize": lambda: {"mean": 0.4, "std": 0.3},
        "convert_layout": lambda: {"target": pick(["CHW", "HWC", "NHWC", "NCHW"])},
    }


STEP_NAMES = list(_choices(np.random.default_rng(0), 1, 1, 1))


def random_steps(rng, image, count, names=STEP_NAMES):
    """`count` steps for this HWC image. Only the last may trim, as its result's size is unknown."""
    steps = Pipeline()
    for left in reversed(range(count)):
        spec = plan_steps(steps._steps, as_view(image, "HWC").spec).output
        unfit = {"trim"} if left else set()
        if spec.dtype.kind != "u":
            unfit |= {"lut", "equalize"}
        name = str(rng.choice([name for name in names if name not in unfit]))
        draw = _choices(rng, *spec.size, spec.channels, spec.dtype, spec.layout.name)[name]
        steps = getattr(steps, name)(**draw())
    return steps
