"""8-bit RGB or RGBA pixels as indices into a few colours.

Where there are too many, boxes of colours are split where that lowers the squared error most, and
their means are then refined as in k-means. All of it is in integers or elementwise, so every
machine chooses the same palette.
"""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from .._kernels.colour import palette as kernel
from .._ops.functions import cvt_color, gaussian_blur
from .picture import Pixels

_SAMPLE = 1 << 16  # pixels
_PLAIN_ROUNDS, _DITHERED_ROUNDS = 4, 4
_WEIGHTS = np.array(kernel.WEIGHTS)


def _words(pixels: Pixels) -> Pixels:
    """Each pixel as one number."""
    rgba = cvt_color(pixels, "RGB2RGBA") if pixels.shape[2] == 3 else np.ascontiguousarray(pixels)
    return rgba.view("<u4")[..., 0]


def _bytes(words: Pixels) -> Pixels:
    return np.ascontiguousarray(words, "<u4")[..., None].view(np.uint8)


def own_colours(frames: Sequence[Pixels], most: int) -> Pixels | None:
    """All that they have, as rows of RGBA with the most transparent first, if there are so few."""
    found = np.empty(0, np.uint32)
    for pixels in frames:
        rows = max(_SAMPLE // pixels.shape[1], 1)
        for top in range(0, len(pixels), rows):
            words = _words(pixels[top : top + rows]).ravel()
            found = np.unique(
                np.concatenate([found, words[:1], words[1:][words[1:] != words[:-1]]])
            )
            if len(found) > most:
                return None
    return _bytes(found)


def exact_indices(pixels: Pixels, palette: Pixels) -> Pixels:
    """For a palette that has all their colours."""
    return kernel.indices(_bytes(_words(pixels)), palette, False)[0]


def nearest_indices(pixels: Pixels, palette: Pixels, dithers: bool) -> Pixels:
    """What is opaque stays so, even where a colour that shows through would be nearer."""
    rgba = _bytes(_words(pixels))
    indices = kernel.indices(_weighed(rgba), _weighed(palette), dithers)[0]
    opaque = np.flatnonzero(palette[:, 3] == 255)
    if 0 < len(opaque) < len(palette):
        is_thinned = (rgba[..., 3] == 255) & (palette[:, 3] < 255)[indices]
        nearest = kernel.indices(rgba[is_thinned][None], palette[opaque], False)[0]
        indices[is_thinned] = opaque[nearest[0]]
    return indices


def _weighed(rgba: Pixels) -> Pixels:
    """Multiplied by alpha, so that a colour counts for as much as is seen of it."""
    if rgba[..., 3].min() == 255:
        return rgba
    weighed = rgba.copy()
    weighed[..., :3] = (rgba[..., :3] * rgba[..., 3:].astype(np.uint16) + 127) // 255
    return weighed


def chosen_colours(frames: Sequence[Pixels], count: int, dithers: bool) -> Pixels:
    """At most so many rows of RGBA, for pixels that have more."""
    step = max(math.isqrt(sum(pixels[..., 0].size for pixels in frames) // _SAMPLE), 1)
    samples = [_weighed(_bytes(_words(pixels[::step, ::step]))) for pixels in frames]
    if step > 1 and own_colours(samples, count) is not None:  # It has missed small details.
        samples += [
            _weighed(_bytes(_edges(pixels, _SAMPLE // len(frames) + 1))) for pixels in frames
        ]
    words, numbers = np.unique(np.hstack([_words(s).ravel() for s in samples]), return_counts=True)
    colours = _bytes(words)
    # A flat background must not take all the entries from what stands on it.
    palette = _split(colours.astype(np.int64), np.minimum(numbers, _SAMPLE // 64), count)
    for _ in range(_PLAIN_ROUNDS):
        sums = np.sum([kernel.indices(sample, palette, False)[1] for sample in samples], axis=0)
        palette = _means(sums[:, :4], sums[:, 4:], palette)
    for _ in range(_DITHERED_ROUNDS if dithers else 0):
        palette = _for_dithering(samples, palette)

    # A colour that fills most of its entry's pixels is kept exactly, and so are clear and opaque.
    owners = kernel.indices(colours[None], palette, False)[0][0]
    is_flat = 2 * numbers > np.bincount(owners, numbers)[owners]
    palette[owners[is_flat]] = colours[is_flat]
    palette[palette[:, 3] > 250, 3] = 255
    if any(pixels.shape[2] == 4 and not pixels[..., 3].all() for pixels in frames):
        palette[palette[:, 3].argmin()] = 0
    alpha = palette[:, 3:].astype(np.int64)
    palette[:, :3] = _means(255 * np.minimum(palette[:, :3], alpha), alpha, 0)
    if len(palette) > 1 and any(p.shape[2] == 4 and p[..., 3].max() == 255 for p in frames):
        palette[palette[:, 3].argmax(), 3] = 255
    return _bytes(np.unique(_words(palette[None])))


def _edges(pixels: Pixels, most: int) -> Pixels:
    """A row of some of those that differ from the one before."""
    words = _words(pixels).ravel()
    found = np.concatenate([words[:1], words[1:][words[1:] != words[:-1]]])
    return found[None, :: len(found) // most + 1]


def _for_dithering(samples: Sequence[Pixels], palette: Pixels) -> Pixels:
    """Mixtures lie between the entries. Each moves towards what they lack, seen from afar."""
    sums = np.zeros((len(palette), 5), np.int64)
    for sample in samples:
        indices = kernel.indices(sample, palette, True)[0]
        lack = gaussian_blur(sample.astype(np.int16) - palette[indices], 1.5, layout="HWC")
        np.add.at(sums, indices, np.dstack([lack, np.ones_like(indices)]).astype(np.int64))
    return _means(
        (palette * sums[:, 4:] + sums[:, :4]).clip(0, 255 * sums[:, 4:]), sums[:, 4:], palette
    )


def in_places_of(colours: Pixels, earlier: Pixels) -> Pixels:
    """A palette with these colours, in which those of an earlier one keep their indices."""
    table = np.zeros(256, np.uint32)
    table[: len(earlier)], wanted = _words(earlier[None])[0], _words(colours[None])[0]
    words, places = np.unique(table[: len(earlier)], return_index=True)
    kept, new = places[np.isin(words, wanted)], np.setdiff1d(wanted, words)
    free = np.setdiff1d(np.arange(256), kept)
    free = np.concatenate([free[free >= len(earlier)], free[free < len(earlier)][::-1]])[: len(new)]
    table[free] = new
    return _bytes(table[: max([*kept, *free]) + 1])


def _means(sums: Pixels, numbers: Pixels, otherwise: Pixels | int) -> Pixels:
    means = (2 * sums + numbers) // np.maximum(2 * numbers, 1)
    return np.where(numbers > 0, means, otherwise).astype(np.uint8)


def _split(colours: Pixels, numbers: Pixels, count: int) -> Pixels:
    def box(members: Pixels) -> tuple[float, int, int, Pixels, Pixels]:
        values, own = colours[members], numbers[members, None]
        sums, total = (values * own).sum(axis=0), own.sum()
        errors = ((values * values * own).sum(axis=0) - sums * (sums / total)) * _WEIGHTS
        worth = -float(errors.max()) if len(members) > 1 else 1.0
        return worth, int(members[0]), int(errors.argmax()), members, np.append(sums, total)

    boxes = [box(np.arange(len(colours)))]
    while len(boxes) < min(count, len(colours)):
        _, _, axis, members, sums = heapq.heappop(boxes)
        is_low = colours[members, axis] * sums[4] <= sums[axis]
        for half in members[is_low], members[~is_low]:
            heapq.heappush(boxes, box(half))
    sums = np.array([own[4] for own in boxes])
    return _means(sums[:, :4], sums[:, 4:], 0)
