"""The rows of the filters with a window, and of the operators on tones and on two images."""

import numpy as np
from reference import tone, windows
from support import DTYPES, FLOATS, from_nhwc

from megimg._options import BLUR_BORDERS

from .draws import BLENDED
from .rows import Row, each_image

INDEXED = ["uint8", "uint8", "uint16"]


def draw_correlate(d):
    d.image()
    size = [d.pick([3, 1, 2, 5, 7, 12]) for _ in "yx"]
    kernel = d.rng.uniform(-0.3, 1, size) * (d.rng.random(size) < d.pick([1, 0.5]))
    if d.one_in(3):
        kernel = np.outer(*(d.rng.uniform(-0.2, 1, side) for side in size))
    kernel /= max(abs(kernel).sum(), 0.5)
    if d.quantized or d.one_in(2):
        kernel[size[0] // 2, size[1] // 2] += 1 - kernel.sum()
    options = {"kernel": d.spoiled(kernel), **d.border(BLUR_BORDERS), **d.light("premultiply")}
    if d.batch.dtype.name in ("uint8", "int8") and not d.quantized and d.one_in(4):
        options["dtype"] = d.pick(["int16", "int32", "float64"])
    return options


def draw_sharpen(d):
    d.image()
    options = {"sigma": [d.real(0.3, d.pick([1, 6])) for _ in "yx"], "amount": d.real(-1, 2)}
    if d.wild and not d.backward:  # It is a leap, so the result is only exact away from it.
        options["threshold"] = d.pick([0, 0.1, 20])
    return options | d.light("premultiply")


def draw_median(d):
    d.image([*BLENDED, "bool"])
    ksize = [d.pick([3, 5])] * 2 if d.one_in(2) else [d.pick([1, 3, 7, 15, 17]) for _ in "yx"]
    return {"ksize": ksize, **d.border(BLUR_BORDERS)}


def draw_footprint(d):
    d.image([*BLENDED, "bool"])
    size = [d.pick([3, 1, 2, 6, 7, 8, 26]) for _ in "yx"]
    mask = d.rng.random(size) < d.pick([0.2, 0.95])
    mask[size[0] // 2, size[1] // 2] = True
    return {"footprint": mask if d.one_in(2) else size}


def picture(d, dtypes=BLENDED, channels=None):
    """A tame one lies between black and white."""
    d.image(dtypes, channels, quantizable=False)
    if not d.wild:
        d.batch = np.where(
            d.batch < 0, -1 - d.batch if d.batch.dtype.kind == "i" else -d.batch, d.batch
        )


def draw_adjust(d):
    picture(d, channels=d.pick([None, 3, 3, 4]))
    names = ["brightness", "contrast"] + ["saturation"] * (d.channels in (1, 3, 4))
    options = {name: d.real(0, 2) for name in names if d.one_in(2)}
    if "saturation" in names and d.one_in(2):
        options["hue"] = d.real(-0.5, 0.5)
    return options | ({"gamma": d.real(d.pick([0.2, 1]), 2.5)} if d.one_in(3) else {})


def draw_tone(arguments, dtypes=BLENDED):
    def draw(d):
        picture(d, dtypes)
        return arguments(d) | d.light("premultiply")

    return draw


def draw_threshold(d):
    picture(d)
    full, options = tone.full_scale(d.batch.dtype), {"invert": d.one_in(2)}
    if d.one_in(3):  # No mean of whole numbers is this far from one.
        window = [d.pick([3, 1, 4, 25, 70]) for _ in "yx"]
        return options | {"value": "mean", "window": window, "offset": d.pick([-1, 1]) * np.pi / 99}
    return options | {"value": "otsu" if d.wild and d.one_in(2) else d.real(0, full)}


def draw_equalize(d):
    picture(d, INDEXED, d.pick([1, 1, 2, 3, 4]))
    if d.one_in(2):
        return {}
    return {"tiles": [d.between(1, 4) for _ in "yx"], "clip_limit": d.pick([None, 2, 40])}


def draw_lut(d):
    d.image(INDEXED, quantizable=False)
    shape = 256**d.batch.itemsize, d.pick([1, d.channels if d.channels < 9 else 1])
    return {"table": d.values(shape, d.pick([*BLENDED, "bool", "int64"]))}


def exact_lut(case, table):
    return table[case.batch, np.arange(case.batch.shape[3]) % table.shape[1]]


def draw_convert_dtype(d):
    d.image(quantizable=False)
    full, options = tone.full_scale(d.batch.dtype), {"dtype": d.pick(DTYPES)}
    return options | (
        {"value_range": (d.real(-0.2, 0.1) * full, 0.9 * full)} if d.one_in(2) else {}
    )


def like_image(d, size, channels, dtype=None):
    values = d.values((d.count, *size, channels), dtype or d.batch.dtype)
    return values if d.wild else np.where(values < 0, values.dtype.type(0), values)


def draw_blend(d):
    size = d.image(quantizable=False)
    weight = d.pick([0, 1, d.real(0, 1), d.real(-0.5, 1.5)])
    if d.one_in(2):
        weight = like_image(d, size, 1, d.pick(["uint8", "float32", "bool"]))[0, ..., 0]
    return {"b": from_nhwc(like_image(d, size, d.channels), d.layout), "weight": weight}


def exact_blend(case, b, weight):
    pairs = zip(case.batch, case.as_batch(b), strict=True)
    return np.stack([tone.blend(*pair, weight) for pair in pairs])


def draw_composite(d):
    picture(d, channels=d.between(1, 4))
    channels = d.channels if "C" not in d.layout else (d.channels - 1) // 2 * 2 + d.between(1, 2)
    size, position = d.size(), (d.between(-9, 40), d.between(-9, 20))
    options = {"overlay": from_nhwc(like_image(d, size, channels), d.layout), "position": position}
    if d.one_in(3):
        options["mask"] = like_image(d, size, 1, d.pick(["uint8", "bool", *FLOATS]))[0, ..., 0]
    return options | {"opacity": d.pick([1, d.real(0, 1)])}


def exact_composite(case, overlay, **options):
    pairs = zip(case.batch, case.as_batch(overlay), strict=True)
    return np.stack([tone.composite(*pair, **options) for pair in pairs])


ROWS = {
    "correlate": Row(draw_correlate, each_image(windows.correlate)),
    "sharpen": Row(draw_sharpen, each_image(windows.sharpen)),
    "median_blur": Row(draw_median, each_image(windows.median_blur)),
    **{
        name: Row(draw_footprint, each_image(getattr(windows, name)))
        for name in ("erode", "dilate", "opening", "closing")
    },
    "adjust": Row(draw_adjust, each_image(tone.adjust), 1e-5),  # five steps, each with a gain
    "autocontrast": Row(
        draw_tone(lambda d: {"cutoff": d.pick([0, d.real(0, 20)])}), each_image(tone.autocontrast)
    ),
    "invert": Row(draw_tone(lambda d: {}), each_image(tone.invert)),
    "posterize": Row(draw_tone(lambda d: {"bits": d.between(0, 8)}), each_image(tone.posterize)),
    "solarize": Row(draw_tone(lambda d: {"level": d.real(0, 1)}), each_image(tone.solarize)),
    "threshold": Row(draw_threshold, each_image(tone.threshold)),
    "equalize": Row(draw_equalize, each_image(tone.equalize)),
    "lut": Row(draw_lut, exact_lut),
    "convert_dtype": Row(draw_convert_dtype, each_image(tone.convert_dtype)),
    "blend": Row(draw_blend, exact_blend),
    "composite": Row(draw_composite, exact_composite),
}
