"""Every operator, as a row: how to draw a call of it, and what that call should give."""

from functools import partial

import numpy as np
from reference import blur, colour, pool, resize, warp
from reference.filters import RADII, border_index
from support import BLOCKS, FLOATS, from_nhwc

from megimg._ops.colour_codes import CODES, FRAMES, ORDERS, channels
from megimg._options import BLUR_BORDERS, INTERPOLATIONS, LAYOUT_NAMES, POOL_MODES, SAMPLERS

from .draws import BLENDED, MOVED
from .filter_rows import ROWS
from .rows import Row, each_image


def draw_resize(d):
    interpolation = d.pick(INTERPOLATIONS)
    h, w = d.image(MOVED if interpolation.startswith("nearest") else BLENDED)
    options = {"shape": d.size(), "interpolation": interpolation}
    if d.one_in(4):  # whole ratios have paths of their own
        options["shape"] = d.pick([(h, w), (-(-h // 2), -(-w // 2)), (2 * h, 2 * w), (1, 1)])
    if interpolation in RADII:
        options[d.pick(["antialias", "antialias", "align_corners"])] = d.one_in(2)
    if "align_corners" not in options and d.one_in(3):
        left, top = d.between(0, 4 * w - 1), d.between(0, 4 * h - 1)
        edges = left, top, d.between(left + 1, 4 * w), d.between(top + 1, 4 * h)
        options["box"] = d.spoiled(np.array(edges) / 4).tolist()
    return options | d.light("premultiply", "linear_light")


def draw_warp(d, rows):
    d.image()
    options, count = {"shape": d.size(), **d.sampling()}, d.count
    if "N" in d.layout and d.one_in(4):
        count = d.between(1, 3)
        options["image_index"] = d.rng.integers(0, d.count, count)
    if d.wild and d.one_in(6):
        options["direction"] = "src_to_dst"
    if d.wild and not d.backward and d.one_in(3):
        options |= {"antialias": True, "shape": tuple(map(min, options["shape"], (6, 70)))}
    return {"matrix": d.one_or_each(lambda: d.matrix(rows), count), **options}


def exact_warp(case, matrix, shape, **options):
    maps = [warp.positions(one, shape) for one in matrix.reshape(-1, *matrix.shape[-2:])]
    return exact_remap(case, np.array(maps), **options)


def draw_remap(d):
    h, w = d.image()
    size, reach = d.size(), d.pick([0, 0.1, 2])
    dtype = d.pick(["float32", "float64", "float32", "float16", "int16"])

    def one_map():
        map_xy = d.rng.uniform(-reach, 1 + reach, (*size, 2)) * (w - 0.9, h - 0.9)
        return d.spoiled(map_xy.astype(dtype))

    return {"map_xy": d.one_or_each(one_map, d.count), **d.sampling()}


def exact_remap(case, map_xy, border, border_value, image_index=None, **options):
    images = case.batch if image_index is None else case.batch[image_index]
    maps = np.broadcast_to(map_xy, (len(images), *map_xy.shape[-3:]))
    outside = [border_value] * len(images)
    if border == "transparent":
        outside = case.under((*maps.shape[:3], images.shape[3]))
    return np.stack(
        [
            warp.remap(image, one, border=border, border_value=value, **options)
            for image, one, value in zip(images, maps, outside, strict=True)
        ]
    )


def draw_rotate(d):
    if d.one_in(2):
        d.image(MOVED)
        return {"degrees": 90 * d.between(-4, 4)}
    d.image()
    # The centre may fall between two pixels, where rounding decides which is the nearest.
    sampling = d.sampling(SAMPLERS if d.wild else RADII)
    degrees = d.pick([90, 45, -270]) if d.wild and d.one_in(3) else d.real(-400, 400)
    small = max(d.batch.shape[1:3]) ** 2 * d.count * d.channels < 200_000
    return {"degrees": degrees, "expand": small and d.one_in(2), **sampling}


def exact_rotate(case, degrees, expand=None, **options):
    if expand is None:
        return np.rot90(case.batch, degrees // 90, axes=(1, 2))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn, sides = np.array([[cos, -sin], [sin, cos]]), np.array(case.batch.shape[2:0:-1])
    grown = np.ceil(abs(turn) @ sides - 1e-6).astype(int) if expand else sides
    matrix = np.c_[turn, (sides - 1) / 2 - turn @ (grown - 1) / 2]
    return exact_warp(case, matrix, grown[::-1], **options)


SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def draw_rectify(d):
    h, w = d.image()
    corners = (SQUARE + d.rng.uniform(-0.15, 0.15, (4, 2))) * (w, h)
    shape = tuple(max(side, 2) for side in d.size())
    return {"corners_xy": d.spoiled(corners), "shape": shape, **d.sampling()}


def exact_rectify(case, corners_xy, shape, **options):
    equations = []
    for (x, y), (u, v) in zip(SQUARE, corners_xy, strict=True):
        equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    matrix = np.append(np.linalg.solve(equations, corners_xy.ravel()), 1).reshape(3, 3)
    return exact_warp(case, matrix / [shape[1] - 1, shape[0] - 1, 1], shape, **options)


def draw_flip(d):
    d.image(MOVED)
    return {"horizontal": not d.one_in(3), "vertical": d.one_in(2)}


def exact_flip(case, horizontal, vertical):
    return case.batch[:, :: -1 if vertical else 1, :: -1 if horizontal else 1]


def draw_crop(d):
    h, w = d.image(MOVED)
    left, top = d.between(0, w - 1), d.between(0, h - 1)
    return {"box": (left, top, w - d.between(0, w - left - 1), h - d.between(0, h - top - 1))}


def exact_crop(case, box):
    return case.batch[:, box[1] : box[3], box[0] : box[2]]


def draw_pad(d):
    d.image(MOVED)
    padding = [(d.between(0, most), d.between(0, most)) for most in (5, 40)]
    return {"padding": padding, **d.border(BLUR_BORDERS)}


def exact_pad(image, padding, border, border_value):
    rows, columns = (
        border_index(np.arange(-before, n + after), n, border)
        for n, (before, after) in zip(image.shape, padding, strict=False)
    )
    outside = (rows < 0)[:, None, None] | (columns < 0)[:, None]
    if image.dtype == np.int64:  # the greatest is past the type once it is a float
        border_value = [min(int(value), 2**63 - 1) for value in np.ravel(border_value)]
    return np.where(outside, np.array(border_value, image.dtype), image[rows][:, columns])


def draw_blur(d):
    d.image()
    options = d.border(BLUR_BORDERS) | d.light("premultiply", "linear_light")
    if d.one_in(3):
        options["ksize"] = [d.pick([3, 5, 7, 1, 9, 33, 301]) for _ in "yx"]
    if "ksize" not in options or d.one_in(2):
        options["sigma"] = [d.real(0.05, d.pick([1, 3, 20])) for _ in "yx"]
    return options


def draw_box_blur(d):
    d.image()
    return {"ksize": [d.pick([3, 1, 2, 5, 8, 17, 70]) for _ in "yx"], **d.border(BLUR_BORDERS)}


def draw_pool_mode(d):
    """test_pool.py has the sums of narrow floats, whose error grows with the window."""
    has_sum = not d.quantized and (d.batch.dtype.kind in "iu" or d.batch.dtype == np.float64)
    return d.pick([mode for mode in POOL_MODES if has_sum or mode != "sum"])


def draw_pool(d):
    size, mode = d.image(), draw_pool_mode(d)
    window = [d.pick([2, 3, 1, 4, 5, 9, 16, 17, 70]) for _ in "yx"]
    padding = [d.between(0, min(k + 1 if mode == "average" else k - 1, 9)) for k in window]
    window = [min(k, n + 2 * p) for k, n, p in zip(window, size, padding, strict=True)]
    stride = [d.pick([1, 2, 3, k, 11]) for k in window]
    return {"window": window, "mode": mode, "stride": stride, "padding": padding}


def exact_pool(case, **options):
    kind, _, zero = case.quantized or ("", 0, 0)
    zero = zero if kind.startswith("qu") and options["mode"] == "average" else 0
    return each_image(pool.pool)(case, zero_point=zero, quantized=bool(kind), **options)


def draw_adaptive_pool(d):
    size, windows = d.image(), d.pick(["uniform", "proportional"])
    shape = tuple(map(min, d.size(), size)) if windows == "uniform" else d.size()
    return {"shape": shape, "mode": draw_pool_mode(d), "windows": windows}


def exact_adaptive_pool(case, shape, mode, windows):
    size = np.array(case.batch.shape[1:3])
    if windows == "uniform":
        window = size - (np.array(shape) - 1) * (size // shape)
        return exact_pool(case, window=window, mode=mode, stride=size // shape, padding=0)
    rows, columns = map(pool.proportional_windows, size, shape)
    cut = case.batch.dtype == np.int8 and mode == "average" and not case.quantized
    return each_image(pool.over_windows)(case, rows=rows, columns=columns, mode=mode, cut=cut)


def draw_colour(d):
    video = not d.backward and d.one_in(3)
    code = d.pick(
        code
        for code in CODES.values()
        if bool(code.standard) == video and (code.is_linear or not d.backward)
    )
    dtypes = ["uint8"] * 4 + ["float32", *FLOATS] + ["uint16"] * 2 * code.is_linear
    dtypes = ["uint8"] if video else MOVED if code.only_moves else dtypes
    multiples = (3, 2) if code.source in FRAMES else (2, 2) if video else (1, 1)
    d.image(dtypes, channels(code.source), multiples, quantizable=False)
    if not d.wild and d.batch.dtype.name in FLOATS:
        d.batch = abs(d.batch)
    return {"code": code.name}


def exact_colour(image, code):
    code = CODES[code.upper()]
    if code.name.endswith("_FULL") and image.dtype == np.uint8:
        return None  # tests/operators has its 256 hues
    source, target = code.source, code.target
    if image.dtype.name not in ("uint8", "uint16", *FLOATS):
        return None  # a move, whose opaque alpha is tests/operators' concern
    opaque = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
    if source in FRAMES:
        y, u, v = colour.unpack_frame(image[..., 0], source)
        if target == "GRAY":
            return y[..., None]
        rgb = colour.from_planes(y, u, v, code.standard)
    elif source in ("GRAY", *ORDERS):
        rgb = image[..., [0, 0, 0] if source == "GRAY" else [source.index(c) for c in "RGB"]]
    elif image.dtype == np.uint8 and source == "YUV":
        rgb = colour.megengine_levels(image, "YUV2RGB")
    else:
        rgb = colour.convert(image, source, "RGB")
    if target in ORDERS:
        alpha = image[..., 3:] if image.shape[2] == 4 else np.full_like(rgb[..., :1], opaque)
        return np.dstack([rgb, alpha])[..., ["RGBA".index(c) for c in target]]
    if target in FRAMES:
        return colour.to_frame(rgb, code.standard, target)[..., None]
    if image.dtype == np.uint8 and target in ("GRAY", "YUV"):
        return np.atleast_3d(colour.megengine_levels(rgb, f"RGB2{target}"))
    if target in ("HSV", "HLS"):
        return None  # hue wraps, and leaps near grey
    return np.atleast_3d(colour.convert(rgb, "RGB", target))


def draw_normalize(d):
    d.image()
    count = d.pick([d.channels, 1])
    mean, std = (d.spoiled(d.rng.uniform(low, 1, count)) for low in (0, 0.25))
    return {"mean": mean, "std": std} if count > 1 else {"mean": mean[0], "std": std[0]}


def exact_normalize(case, mean, std):
    values, dtype = case.batch.astype(float), case.batch.dtype
    if case.quantized:
        values = (values - case.quantized[2]) * case.quantized[1]
    elif dtype.kind in "iu":
        values /= np.iinfo(dtype).max
    return (values - mean) / std


def draw_convert_layout(d):
    d.image(MOVED)
    target = d.pick(
        name
        for name in LAYOUT_NAMES
        if ("N" in name or d.count == 1)
        and ("C" in name or d.channels == 1)
        and d.channels % BLOCKS.get(name, 1) == 0
    )
    return {"source": d.layout, "target": target}


def exact_convert_layout(case, source, target):
    return from_nhwc(case.batch, target)


def draw_times(d):
    d.image(MOVED)
    times = []
    for _ in from_nhwc(d.batch, d.layout).shape:
        room = max(500_000 // (d.batch.size * int(np.prod(times))), 1)
        times.append(min(d.pick([1, 1, 2, 2, 3, 4, 7, 8, 33]), room))
    return {"times": times}


def exact_repeat(case, times):
    array = case.image
    for axis, count in enumerate(times):
        array = array.repeat(count, axis)
    return array


PERSPECTIVE = 1e-4  # positions are followed in float32

TABLE = {
    "resize": Row(draw_resize, each_image(resize.resize)),
    "warp_affine": Row(partial(draw_warp, rows=2), exact_warp, 3e-6),
    "warp_perspective": Row(partial(draw_warp, rows=3), exact_warp, PERSPECTIVE),
    "remap": Row(draw_remap, exact_remap, 3e-6),
    "rotate": Row(draw_rotate, exact_rotate, 3e-6),
    "rectify": Row(draw_rectify, exact_rectify, PERSPECTIVE),
    "flip": Row(draw_flip, exact_flip),
    "crop": Row(draw_crop, exact_crop),
    "pad": Row(draw_pad, each_image(exact_pad)),
    "gaussian_blur": Row(draw_blur, each_image(blur.gaussian_blur)),
    "box_blur": Row(draw_box_blur, each_image(blur.box_blur)),
    **ROWS,
    "pool": Row(draw_pool, exact_pool),
    "adaptive_pool": Row(draw_adaptive_pool, exact_adaptive_pool),
    "cvt_color": Row(draw_colour, each_image(exact_colour), 2e-4),  # Lab multiplies by 500
    "normalize": Row(draw_normalize, exact_normalize),
    "convert_layout": Row(draw_convert_layout, exact_convert_layout, stored=True),
    "tile": Row(draw_times, lambda case, times: np.tile(case.image, times), stored=True),
    "repeat": Row(draw_times, exact_repeat, stored=True),
}
