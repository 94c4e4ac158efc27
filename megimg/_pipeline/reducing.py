"""Decoding a JPEG at a half or a quarter of its size, when a shrink is to follow.

The decoder is made to drop the frequencies of each 8x8 block that the smaller picture cannot hold.
The result must stay within 40 dB of a full decode's, so its error is predicted in two parts: from a
sample of what would be dropped, before decoding, and from the reduced picture's detail afterwards.
A picture that fails either is decoded larger.

An eighth is never used: it has one pixel for a block, so stripes turn into bands without a trace.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from .._arrays.view import as_view
from .._files.decode import Decoder
from .._files.errors import Notify
from .._files.picture import Picture, Pixels
from .._files.tags import exif
from .._kernels.detail import neighbour_energy
from .step import Form, Step, first_pass

if TYPE_CHECKING:
    from .resizing import Resample, Resampling

_LEAST_SHRINK = 2  # to leave to the resize
# The mean squared error of 40 dB, less what roundings to 8 bits take of it.
_MOST_ERROR = 255**2 / 10**4 - 0.5
# Error for each unit of energy: envelopes over stripes, grids and photographs. What is dropped does
# most harm on a pure colour, where a full decode clips it and so moves the mean.
_DROPPED, _CHROMA = 0.17, 0.1
_FOLDING = {2: 0.1, 4: 0.3}  # which falls with the cube of the shrink that is left
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
# The orientations that take the stored right or bottom edge to the left, and to the top.
_ENDS_AT_LEFT, _ENDS_AT_TOP = (2, 3, 6, 7), (3, 4, 7, 8)


def decode_reduced(
    decoder: Decoder, steps: Sequence[Step], notify: Notify, *, max_pixels: int, orient: bool = True
) -> tuple[Picture, tuple[Step, ...]] | None:
    """A smaller picture, with steps that give it the whole one's result; None if none will do."""
    if not (decoder.reductions and steps and steps[0].allows_reduction):
        return None
    header = decoder.header(0)
    shape = header.upright_shape if orient else (header.height, header.width, header.channels)
    orientation = exif.orientation_of(header.metadata.exif) if orient else 1
    form = Form.of(shape, "HWC")
    first, rest = first_pass((*cast("Resampling", steps[0]).spelled_out(form), *steps[1:]), form)
    resample = cast("Resample", first)

    for factor in decoder.reductions:
        if (still := resample.shrink(form) / factor) < _LEAST_SHRINK:
            continue
        # The last stored row and column stand for fewer pixels than the others.
        top = -shape[0] % factor if orientation in _ENDS_AT_TOP else 0
        left = -shape[1] % factor if orientation in _ENDS_AT_LEFT else 0
        smaller = resample.for_reduced(form, factor, top, left)
        part = smaller.source_part()
        # All that is dropped may lie in the part that the result comes from.
        sides = (
            len(range(-(-side // factor))[kept]) for side, kept in zip(shape[:2], part, strict=True)
        )
        share = min(math.prod(sides) * factor**2 / math.prod(shape[:2]), 1)
        room = _MOST_ERROR - _DROPPED * decoder.dropped_energy(factor) / share
        if room <= 0:
            continue
        [picture] = decoder.decode(
            0, notify, max_pixels=max_pixels, orient=orient, reduction=factor
        )
        luma, chroma = _detail_of(picture.pixels[part])
        if (luma + chroma) * _FOLDING[factor] / still**3 + chroma * _CHROMA <= room:
            return picture, (smaller, *rest)
    return None


def _detail_of(pixels: Pixels) -> tuple[float, float]:
    """The mean squared differences between neighbours, of luma and of chroma."""
    if pixels.shape[2] == 3:
        from .._ops.colour import transform_colours

        pixels = transform_colours(pixels, _TO_YCBCR, np.array([0, 128, 128]))
    luma, *chroma = neighbour_energy(as_view(pixels, "HWC"))
    return luma, sum(chroma)
