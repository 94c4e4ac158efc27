"""Fewer bits for a picture: those that it came with, where its values still allow, or as asked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from . import convert, depth
from .encoding import Encoding
from .errors import Notify
from .formats import GIF, PNG, TIFF, Format
from .labels import with_colormap
from .picture import Picture


def compacted(
    frames: Sequence[Picture], format: Format, encoding: Encoding, notify: Notify
) -> Sequence[Picture]:
    """Afterwards, a frame that is marked as bilevel is to be written so. GIF sees to itself."""
    if encoding.colors and format.takes_colors and format != GIF:
        return _in_few_colours(frames, format, encoding.colors, notify)
    first = frames[0]
    if format == PNG and len(frames) == 1 and first.metadata._storage == "palette":
        is_colour = first.channels in ("RGB", "RGBA") and first.pixels.dtype == np.uint8
        if is_colour and first.palette is None:
            from . import palettes

            if (own := palettes.own_colours([first.pixels], 256)) is not None:
                if earlier := first.metadata._palette:  # A mask's labels stay what they were.
                    own = palettes.in_places_of(
                        own, np.frombuffer(earlier, np.uint8).reshape(-1, 4)
                    )
                indices = palettes.exact_indices(first.pixels, own)[..., None]
                return [Picture(indices, first.metadata, own[:, : first.pixels.shape[2]])]
    return [
        unmarked(frame) if frame.is_marked_bilevel and not frame.is_black_and_white else frame
        for frame in frames
    ]


def unmarked(picture: Picture) -> Picture:
    return replace(picture, metadata=replace(picture.metadata, _storage=None))


def _in_few_colours(
    frames: Sequence[Picture], format: Format, count: int, notify: Notify
) -> list[Picture]:
    """The frames of an animation share their colours, and each page has its own."""
    from . import palettes

    if format.frames == "pages" and len(frames) > 1:
        return [_in_few_colours([frame], format, count, notify)[0] for frame in frames]
    if frames[0].is_multiband or frames[0].missing is not None:
        raise ValueError("bands and missing samples cannot be reduced to a few colours")
    frames = [convert.to_colour(_in_8_bits(unmarked(frame), notify), notify) for frame in frames]
    pixels = [frame.pixels for frame in frames]
    if (colours := palettes.own_colours(pixels, count)) is not None:
        indices = [palettes.exact_indices(own, colours) for own in pixels]
    else:
        colours = palettes.chosen_colours(pixels, count, True)
        indices = [palettes.nearest_indices(own, colours, True) for own in pixels]
    for number in range(1, len(frames)):  # What stands still must not shimmer.
        is_still = (pixels[number] == pixels[number - 1]).all(axis=2)
        indices[number][is_still] = indices[number - 1][is_still]
    colours, first = colours[:, : pixels[0].shape[2]], frames[0]
    if len(frames) == 1 and (format == PNG or (format == TIFF and not first.has_alpha)):
        picture = Picture(indices[0][..., None], first.metadata, colours)
        return [with_colormap(picture) if format == TIFF else picture]
    return [replace(frame, pixels=colours[own]) for frame, own in zip(frames, indices, strict=True)]


def _in_8_bits(picture: Picture, notify: Notify) -> Picture:
    picture = convert.expanded(picture)
    if picture.pixels.dtype != np.uint8:
        notify(f"its {depth.name_of(picture.pixels.dtype)} samples were written as 8-bit")
    return convert.to_8_bits(picture)
