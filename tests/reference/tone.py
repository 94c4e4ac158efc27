"""Tone and compositing from their definitions, unrounded. Images are HWC."""

import numpy as np

from . import colour
from .blur import box_blur


def full_scale(dtype):
    return np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1


def adjust(image, brightness=1, contrast=1, saturation=1, hue=0, gamma=1):
    full, is_rgb = full_scale(image.dtype), image.shape[2] in (3, 4)
    x = image[..., : 3 if is_rgb else None].astype(float) / full

    def luma():
        return x @ colour.LUMA if is_rgb else x.mean(axis=2)

    if brightness != 1:
        x = (x * brightness).clip(0, 1)
    if contrast != 1:
        x = (contrast * x + (1 - contrast) * luma().mean()).clip(0, 1)
    if saturation != 1 and is_rgb:
        x = (saturation * x + (1 - saturation) * luma()[..., None]).clip(0, 1)
    if hue and is_rgb:
        x = colour.to_rgb(colour.from_rgb(x, "HSV") + np.array([360 * hue, 0, 0]), "HSV")
    if gamma != 1:
        x = x.clip(0, 1) ** gamma
    return np.dstack([x * full, image[..., x.shape[2] :].astype(float)])


def autocontrast(image, cutoff=0):
    values = np.sort(image.astype(float), axis=None)
    aside = int(values.size * cutoff // 100)
    low, high = values[aside], values[-1 - aside]
    if high <= low:
        return image.astype(float)
    return ((image.astype(float) - low) / (high - low)).clip(0, 1) * full_scale(image.dtype)


def invert(image):
    return full_scale(image.dtype) - image.astype(float)


def posterize(image, bits):
    top = full_scale(image.dtype) + (image.dtype.kind in "iu")
    step = max(top / 2**bits, image.dtype.kind in "iu")
    return (image.astype(float) // step * step).clip(0, top - step)


def solarize(image, level):
    values = image.astype(float)
    return np.where(values >= level * full_scale(image.dtype), invert(image), values)


def convert_dtype(image, dtype, value_range=None):
    low, high = value_range or (0, full_scale(image.dtype))
    return (image.astype(float) - low) / (high - low) * full_scale(dtype)


def otsu(plane):
    """By trying every split."""
    values = plane.astype(float).ravel()

    def between(level):
        dark, bright = values[values <= level], values[values > level]
        return dark.size * bright.size * (dark.mean() - bright.mean()) ** 2

    return max(np.unique(values)[:-1], key=between, default=0)


def threshold(image, value="otsu", window=None, offset=0, invert=False):
    if value == "otsu":
        value = np.array([otsu(image[..., c]) for c in range(image.shape[2])])
    elif value == "mean":
        value = box_blur(image.astype(float), np.broadcast_to(window, 2), "replicate")
    return ((image.astype(float) > value - offset) != invert) * float(full_scale(image.dtype))


def _equalized(plane):
    totals = np.bincount(plane.ravel()).cumsum()
    darkest = totals[plane.min()]
    if darkest == plane.size:
        return plane.astype(float)
    return (totals[plane] - darkest) / (plane.size - darkest) * full_scale(plane.dtype)


def _clahe(plane, tiles, clip_limit):
    """Each tile's table is whole numbers, by definition."""
    (down, across), levels, padded = np.broadcast_to(tiles, 2), full_scale(plane.dtype) + 1, plane
    if plane.shape[0] % down or plane.shape[1] % across:
        margins = [(0, n - side % n) for n, side in zip((down, across), plane.shape, strict=True)]
        padded = np.pad(plane, margins, "reflect")
    height, width = padded.shape[0] // down, padded.shape[1] // across
    tables = np.empty((down, across, levels))
    for y, x in np.ndindex(down, across):
        tile = padded[y * height : (y + 1) * height, x * width : (x + 1) * width]
        counts = np.bincount(tile.ravel(), minlength=levels)
        if clip_limit:
            counts = np.minimum(counts, max(int(clip_limit * tile.size / levels), 1))
            each, rest = divmod(tile.size - counts.sum(), levels)
            counts += each
            counts[:: levels // max(rest, 1)][:rest] += 1
        scale = np.float32(levels - 1) / np.float32(tile.size)
        tables[y, x] = np.rint(counts.cumsum().astype(np.float32) * scale)
    y, x = np.indices(plane.shape) / np.reshape([height, width], (2, 1, 1)) - 0.5
    result = 0
    for row, column in np.ndindex(2, 2):
        i, j = np.floor(y).astype(int) + row, np.floor(x).astype(int) + column
        entries = tables[i.clip(0, down - 1), j.clip(0, across - 1), plane]
        result += (1 - abs(y - i)) * (1 - abs(x - j)) * entries
    return result


def equalize(image, tiles=None, clip_limit=None):
    def of_plane(plane):
        return _clahe(plane, tiles or 1, clip_limit) if tiles or clip_limit else _equalized(plane)

    if image.shape[2] not in (3, 4):
        return np.dstack([of_plane(image[..., c]) for c in range(image.shape[2])])
    import megimg  # for the whole numbers of RGB2GRAY, which its own tests check

    luma = megimg.cvt_color(image[..., :3], "RGB2GRAY")
    return np.dstack([image[..., :3] + (of_plane(luma) - luma)[..., None], image[..., 3:]])


def blend(a, b, weight):
    if isinstance(weight, np.ndarray):
        weight = np.atleast_3d(weight).astype(float) / full_scale(weight.dtype)
    return a.astype(float) * (1 - weight) + b.astype(float) * weight


def composite(base, overlay, position=(0, 0), opacity=1, mask=None):
    full, colours = full_scale(base.dtype), 1 if base.shape[2] < 3 else 3
    alpha = np.full(overlay.shape[:2], float(opacity))
    if overlay.shape[2] > colours:
        alpha *= overlay[..., -1].astype(float) / full
    if mask is not None:
        alpha *= mask.astype(float) / full_scale(mask.dtype)
    y, x = np.indices(base.shape[:2]) - np.reshape(position[::-1], (2, 1, 1))
    inside = (y >= 0) & (y < overlay.shape[0]) & (x >= 0) & (x < overlay.shape[1])
    at = y.clip(0, overlay.shape[0] - 1), x.clip(0, overlay.shape[1] - 1)
    upper, top = (alpha[at] * inside)[..., None], overlay[at][..., :colours].astype(float)
    bottom = base[..., :colours].astype(float)
    if base.shape[2] == colours:
        return top * upper + bottom * (1 - upper)
    lower = base[..., colours:].astype(float) / full * (1 - upper)
    both = upper + lower
    mixed = (top * upper + bottom * lower) / np.where(both > 0, both, 1)
    return np.dstack([np.where(both > 0, mixed, bottom), both * full])
