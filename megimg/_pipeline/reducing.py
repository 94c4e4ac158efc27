"""Decoding a JPEG at a half, a quarter or an eighth of its size, when a shrink is to follow.

A reduced decode is close to a box filter, which dims fine detail and folds some of it into coarser
patterns. The shrink hides more of that the larger it still is, and how much there is to hide
depends on the picture. So the reduced picture's detail is measured, and one with too much for its
result to stay within 42 dB of a full decode's is decoded again, larger.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from .._files import exif
from .._files.decode import Decoder
from .._files.errors import Notify
from .._files.picture import Picture, Pixels
from .step import Form, Step, first_pass

if TYPE_CHECKING:
    from .resizing import Resample, Resampling

# The least shrink to leave to the resize. With none left, photographs fall to 34 dB.
_LEAST_SHRINK = 2
# The mean squared error of 42 dB, less what two roundings to 8 bits take of it.
_MOST_ERROR = 255**2 / 10**4.2 - 0.15
# Error for each unit of detail, fitted to photographs, text, noise and line drawings. Folding
# falls with the cube of the shrink. Clipping does not, nor does the coarser handling of chroma.
_FOLDING = {2: 0.02, 4: 0.06, 8: 0.08}
_CLIPPING, _CHROMA = 0.0008, 0.002
# Where the rows that are measured lie. Steps of the golden ratio keep time with no pattern.
_SAMPLED_ROWS = np.sort(np.arange(48) * (math.sqrt(5) - 1) / 2 % 1)
# The orientations that take the stored right or bottom edge to the left, and to the top.
_ENDS_AT_LEFT, _ENDS_AT_TOP = (2, 3, 6, 7), (3, 4, 7, 8)


class _Detail(NamedTuple):
    """Mean squared differences between neighbours, down plus across."""

    values: float
    chroma: float

    def allows(self, factor: int, shrink: float) -> bool:
        """Whether reducing by `factor` is close enough, out of a shrink by `shrink` in all."""
        left = shrink / factor
        error = self.values * (_FOLDING[factor] / left**3 + _CLIPPING) + self.chroma * _CHROMA
        return left >= _LEAST_SHRINK and error <= _MOST_ERROR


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
    shrink, detail = resample.shrink(form), _Detail(0, 0)

    for factor in decoder.reductions:
        if not detail.allows(factor, shrink):
            continue
        [picture] = decoder.decode(
            0, notify, max_pixels=max_pixels, orient=orient, reduction=factor
        )
        # The last stored row and column stand for fewer pixels than the others.
        top = -shape[0] % factor if orientation in _ENDS_AT_TOP else 0
        left = -shape[1] % factor if orientation in _ENDS_AT_LEFT else 0
        smaller = resample.for_reduced(form, factor, top, left)
        detail = _detail_of(picture.pixels[smaller.source_part()])
        if detail.allows(factor, shrink):
            return picture, (smaller, *rest)
    return None


def _detail_of(pixels: Pixels) -> _Detail:
    rows = (_SAMPLED_ROWS * (len(pixels) - 1)).astype(np.intp)
    upper, lower = (pixels[at].transpose(2, 0, 1).astype(np.int16, "C") for at in (rows, rows + 1))
    values = chroma = 0.0
    for changes in lower - upper, np.diff(upper):
        values += _mean_square(changes)
        if len(changes) == 3:
            chroma += 4 * _mean_square((changes[::2] - changes[1]) >> 1)
    return _Detail(values, chroma)


def _mean_square(numbers: Pixels) -> float:
    """Of int16 within ±255. In integers, so that every machine makes the same choice."""
    squares = (numbers * numbers).view(np.uint16)  # a JPEG's row of them sums to under 2**32
    return int(squares.sum(axis=-1, dtype=np.uint32).sum(dtype=np.uint64)) / numbers.size
