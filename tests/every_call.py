"""A call of each operator, gradient and refusal, at sizes and in types that a seed picks."""

import hashlib
from functools import partial

import numpy as np

import megimg
from megimg import grad

_INTERPOLATIONS = ["nearest", "linear", "cubic", "lanczos3"]
_BORDERS = ["replicate", "reflect", "reflect_101", "wrap", "constant"]


def every_call(seed, least=4, most=40):
    """Functions without arguments. Call each before taking the next, which may need its result."""
    rng = np.random.default_rng(seed)
    height, width, *shape = rng.integers(least, most, 4).tolist()
    image = rng.integers(0, 256, (height, width, 3)).astype(rng.choice(["u1", "u2", "f2", "f4"]))
    border = {"border": _BORDERS[rng.integers(5)]}
    method = {"interpolation": _INTERPOLATIONS[rng.integers(4)]}
    matrix = np.eye(3) + rng.normal(0, [[0.2, 0.2, 2], [0.2, 0.2, 2], [1e-4, 1e-4, 0]])
    operators = [
        ("resize", [shape], {"antialias": seed % 2, **method}),
        ("warp_affine", [matrix[:2], shape], border | method),
        ("warp_perspective", [matrix, shape], border | method),
        ("remap", [rng.uniform(-2, most, (*shape, 2))], border | method),
        ("rotate", [rng.uniform(0, 360) if seed % 3 else 90], border),
        ("flip", [], {"horizontal": True}),
        ("crop", [(1, 2, width, height)], {}),
        ("pad", [(seed % 7, 3)], border),
        ("cvt_color", ["RGB2GRAY" if seed % 2 else "RGB2YUV"], {}),
        ("gaussian_blur", [rng.uniform(0.5, 3)], border),
        ("box_blur", [(3, 1 + seed % 20)], border),
        ("correlate", [rng.normal(size=(3, 4))], border),
        ("sharpen", [rng.uniform(0.5, 2)], {}),
        ("pool", [3], {"mode": "max" if seed % 2 else "average", "padding": 1}),
        ("adaptive_pool", [shape], {"windows": "proportional"}),
        ("tile", [(2, 1 + seed % 3, 1)], {}),
        ("repeat", [(2, 1 + seed % 3, 1)], {}),
        ("normalize", [rng.random(3), 0.5], {}),
    ]
    for name, arguments, options in operators:
        results = []
        yield partial(_kept, results, getattr(megimg, name), image, *arguments, **options)
        yield partial(getattr(grad, name), results[0].astype("f4"), image, *arguments, **options)
    corners = [[1, 0], [width, 1], [width - 1, height], [0, height]]
    yield partial(megimg.rectify, image, corners, shape)
    yield partial(megimg.convert_layout, image, "HWC", "CHW")
    yield partial(megimg.resize, image[..., :2], shape, premultiply=True, linear_light=True)
    yield partial(megimg.warp_affine, image, 5 * matrix[:2], shape, antialias=True)
    yield partial(megimg.Pipeline().cover(shape).normalize(0, 1 / (1 + seed)), image)
    levels = image.astype("u1")
    yield partial(megimg.median_blur, image, 3 + seed % 3 * 2, **border)
    for operator in megimg.erode, megimg.dilate, megimg.opening, megimg.closing:
        yield partial(operator, image, np.tri(5, dtype=bool) if seed % 2 else 1 + seed % 9)
    yield partial(megimg.adjust, image, contrast=rng.random(), saturation=1.2, hue=0.1)
    for operator in megimg.autocontrast, megimg.invert, megimg.threshold, megimg.histogram:
        yield partial(operator, image)
    yield partial(megimg.threshold, image, "mean", window=5)
    yield partial(megimg.equalize, levels, tiles=seed % 3 or None)
    yield partial(megimg.posterize, image, 3)
    yield partial(megimg.solarize, image, rng.random())
    yield partial(megimg.lut, levels, rng.random(256))
    yield partial(megimg.convert_dtype, image, "u2")
    yield partial(megimg.blend, image, image[::-1], rng.random())
    yield partial(megimg.composite, image, image[1:, 2:], "center", opacity=0.5)
    yield partial(megimg.trim, image)
    yield partial(_refusal, megimg.median_blur, image, 2 + seed % 9 * 2)
    yield partial(_refusal, megimg.resize, image, shape, out=image[1:, 1:, 1:])
    yield partial(_refusal, megimg.gaussian_blur, image, 1 + seed % 9, border_value=(1, 2))
    yield partial(_refusal, megimg.cvt_color, image, f"RGB2{seed}")
    yield partial(_refusal, megimg.tile, image, (2**40, 2**20, 1))
    yield partial(_refusal, grad.pool, image, image, 2)


def _kept(results, operator, *arguments, **options):
    results.append(operator(*arguments, **options))
    return results[0]


def _refusal(operator, *arguments, **options):
    try:
        operator(*arguments, **options)
    except (ValueError, TypeError, MemoryError) as error:
        return np.array(type(error).__name__)
    raise AssertionError(f"{operator.__name__} did not refuse")


def digest(seed):
    """Of every result, on images that are large enough for threads."""
    results = (call().tobytes() for call in every_call(seed, 200, 300))
    return hashlib.sha1(b"".join(results)).hexdigest()
