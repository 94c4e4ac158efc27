"""A small copy of an image of any size, for the steps that look at what it shows."""

import numpy as np

from .._arrays.canvas import Canvas, bands_of
from .._arrays.images import Array
from .._plans.missing import missing_planes
from .functions import pool


def preview(image: Canvas, longest: int) -> Array:
    """HWC float32 from 0 to 1: the means of squares, so that no side is over `longest`.

    It has the first four channels of one image. Missing samples get the median of the others.
    """
    spec, (height, width), rows = image.spec, image.spec.size, []
    spec.require_computable()
    side = -(-max(height, width) // longest)
    window = min(side, height), min(side, width)
    for band in bands_of(spec, window[0]):
        if band.size[0] < window[0]:
            break
        view = image.read(band)
        values = np.moveaxis(view.planes()[0], 0, 2).reshape(*band.size, -1)[..., :4]
        if spec.has_missing:
            missing = np.moveaxis(missing_planes(view, spec, False)[0], 0, 2)
            values = np.where(missing.reshape(*band.size, -1)[..., :4], np.nan, values)
        rows.append(pool(values, window, mode="average", layout="HWC").astype(np.float64))
    means = np.concatenate(rows)
    if not (is_known := np.isfinite(means)).all():
        means[~is_known] = np.median(means[is_known]) if is_known.any() else 0
    if spec.has_alpha if spec.meaning else spec.channels in (2, 4):
        full = means[..., -1].max() or 1  # Over grey, on which both black and white show.
        means[..., :-1] = full / 2 + (means[..., :-1] - full / 2) * (means[..., -1:] / full)
    low, high = means.min() / 2, means.max() / 2
    return np.asarray((means / 2 - low) / (high - low or 1), np.float32)
