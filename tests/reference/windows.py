"""Filters with a window, by visiting each of its taps. Images are HWC."""

import numpy as np

from .blur import gaussian_blur
from .filters import border_index


def taps(image, size, border, border_value=0):
    """Each (y, x) of a window, with the image as that tap sees it."""
    rows, columns = (
        border_index(np.arange(n + k - 1) - k // 2, n, border)
        for n, k in zip(image.shape[:2], size, strict=True)
    )
    outside = (rows < 0)[:, None, None] | (columns < 0)[:, None]
    padded = np.where(
        outside, np.asarray(border_value, float), image.astype(float)[rows][:, columns]
    )
    for y, x in np.ndindex(*size):
        yield (y, x), padded[y : y + image.shape[0], x : x + image.shape[1]]


def correlate(image, kernel, border="reflect_101", border_value=0, dtype=None):
    kernel = np.asarray(kernel, float)
    seen = taps(image, kernel.shape, border, border_value)
    return sum((kernel[at] * tap for at, tap in seen if kernel[at]), np.zeros(image.shape))


def sharpen(image, sigma=1.0, amount=1.0, threshold=0):
    image = image.astype(float)
    detail = image - gaussian_blur(image, sigma)
    return np.where(abs(detail) >= threshold, image + amount * detail, image)


def median_blur(image, ksize, border="replicate", border_value=0):
    seen = [tap for _, tap in taps(image, np.broadcast_to(ksize, 2), border, border_value)]
    return np.sort(seen, axis=0)[len(seen) // 2]


def _extreme(image, footprint, sign, mirrored=False):
    mask = np.asarray(footprint)
    mask = mask if mask.ndim == 2 else np.ones(np.broadcast_to(mask, 2), bool)
    if mirrored:
        mask = np.pad(mask, [(0, 1 - side % 2) for side in mask.shape])[::-1, ::-1]
    result = np.full(image.shape, -np.inf)
    for at, tap in taps(sign * image.astype(float), mask.shape, "constant", -np.inf):
        result = np.maximum(result, tap) if mask[at] else result
    return sign * result


def erode(image, footprint=3):
    return _extreme(image, footprint, -1)


def dilate(image, footprint=3):
    return _extreme(image, footprint, 1)


def opening(image, footprint=3):
    return _extreme(erode(image, footprint), footprint, 1, mirrored=True)


def closing(image, footprint=3):
    return _extreme(dilate(image, footprint), footprint, -1, mirrored=True)
