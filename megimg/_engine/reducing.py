"""Decoding less when a shrink is to follow: a level of a pyramid, or a JPEG at a smaller size.

JPEG's decoder is made to drop the frequencies of each 8x8 block that the smaller picture cannot
hold. The result must stay within 40 dB of a full decode's, so its error is predicted in two parts:
from a sample of what would be dropped, before decoding, and from the reduced picture's detail
afterwards. A picture that fails either is decoded larger.

An eighth is never used: it has one pixel for a block, so stripes turn into bands without a trace.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._arrays.spec import ImageSpec, Region
from .._files.decode import Decoder
from .._files.errors import Notify
from .._files.picture import Picture, Pixels
from .._files.tags import exif
from .._ops.declaration import Step
from .._plans.plan import Wrapper
from .._plans.resample import ResamplePlan
from .pictures import foreseen_spec
from .planning import operators_of, plan_steps

_LEAST_SHRINK = 2  # to leave to the resize
_LEAST_SHRINK_OF_LEVEL = 1.5
# The mean squared error of 40 dB, less what roundings to 8 bits take of it.
_MOST_ERROR = 255**2 / 10**4 - 0.5
# A photograph's finest frequencies have at most this share of the energy of the next ones. More is
# a pattern, which a full decode may clip on a pure colour. That error is this share of its energy.
_NATURAL, _CLIPPING = 0.3, 0.25
# Where the rows that are measured lie. Steps of the golden ratio keep time with no pattern.
_SAMPLED_ROWS = np.sort(np.arange(48) * (math.sqrt(5) - 1) / 2 % 1)
# The orientations that take the stored right or bottom edge to the left, and to the top.
_ENDS_AT_LEFT, _ENDS_AT_TOP = (2, 3, 6, 7), (3, 4, 7, 8)


class _Rates(NamedTuple):
    """Error for each unit of energy: envelopes over stripes, grids and photographs."""

    dropped: float
    folding: float
    chroma: float

    def error(self, dropped: float, values: float, chroma: float, shrink: float) -> float:
        """`shrink` is what is left to the resize."""
        visible = values * self.folding / shrink**3 + chroma * self.chroma * (shrink**-2 + 0.12)
        return dropped * self.dropped + visible


# By the reduction, and whether chroma is subsampled along one axis alone, where it is reduced too.
_RATES = {
    (2, False): _Rates(0, 0.02, 0.12),
    (2, True): _Rates(0, 0.02, 0.5),
    (4, False): _Rates(0.04, 0.06, 0.4),
    (4, True): _Rates(0.04, 0.06, 0.7),
}


def decode_reduced(
    decoder: Decoder,
    steps: Sequence[Step],
    notify: Notify,
    *,
    max_pixels: int,
    orient: bool = True,
    is_drawn: bool = False,
) -> tuple[Picture, tuple[Step, ...]] | None:
    """A smaller picture, with steps that give it the whole one's result; None if none will do."""
    if not steps or any(step.needs_pixels for step in steps):
        return None
    if is_drawn and [step.name for step in steps[:2]] == ["crop", "resize"]:
        return _after_crop(decoder, steps, notify, max_pixels, orient)
    if "antialias" not in steps[0].arguments or not decoder.reductions:
        return None
    spec = foreseen_spec(decoder.header(0), orient)
    first, *rest = operators_of(steps[0], spec)
    plan = plan_steps([first], spec).plans[0] if "antialias" in first.arguments else None
    if not (isinstance(plan, ResamplePlan) and plan.is_smooth):
        return None
    y, x = plan.vertical, plan.horizontal
    shrink = min(y.line[0], x.line[0])
    factors = [factor for factor in decoder.reductions if shrink / factor >= _LEAST_SHRINK]
    if not (factors and (dropped := decoder.dropped_energies) and (tables := decoder.jpeg_tables)):
        return None
    pattern = max(dropped[2] - _NATURAL * (dropped[4] - dropped[2]), 0)
    detail = 4 * dropped[4], 0.5 * dropped[4]  # a photograph's, until it has been measured

    orientation = exif.orientation_of(decoder.header(0).metadata.exif) if orient else 1
    rows, columns = _seen(plan, steps, spec)
    # All of a pattern may lie in the part that the result comes from.
    share = (rows[1] - rows[0]) * (columns[1] - columns[0]) / math.prod(spec.size)
    room = _MOST_ERROR - _CLIPPING * pattern / share

    for factor in factors:
        rates = _RATES[factor, tables.across != tables.down]
        if rates.error(dropped[factor], *detail, shrink / factor) > room:
            continue
        [picture] = decoder.decode(
            0, notify, max_pixels=max_pixels, orient=orient, reduction=factor
        )
        # The last stored row and column stand for fewer pixels than the others.
        top = -spec.size[0] % factor if orientation in _ENDS_AT_TOP else 0
        left = -spec.size[1] % factor if orientation in _ENDS_AT_LEFT else 0
        part = [
            slice(math.floor((start + pad) / factor), math.ceil((stop + pad) / factor))
            for (start, stop), pad in ((rows, top), (columns, left))
        ]
        detail = _detail_of(picture.pixels[part[0], part[1]])
        if rates.error(dropped[factor], *detail, shrink / factor) <= room:
            edges = x.start + left, y.start + top, x.stop + left, y.stop + top
            box = tuple(edge / factor for edge in edges)
            return picture, (first.with_checked(shape=plan.output.size, box=box), *rest, *steps[1:])
    return None


def from_level(
    decoder: Decoder, steps: Sequence[Step], frames: int, orient: bool = True
) -> Sequence[Step]:
    """If a large shrink comes first, has the decoder give the smallest level of a pyramid that is
    still larger than the result. Returns the steps that then give a result of the same size."""
    is_known = not any(step.needs_pixels or step.is_random for step in steps)
    if not (steps and decoder.tile and is_known and "antialias" in steps[0].arguments):
        return steps
    spec = foreseen_spec(decoder.header(0), orient)
    first, *rest = operators_of(steps[0], spec)
    plan = plan_steps([first], spec).plans[0]
    plan = plan.wrapped if isinstance(plan, Wrapper) else plan
    if not (isinstance(plan, ResamplePlan) and plan.is_smooth):
        return steps
    y, x, stored = plan.vertical, plan.horizontal, decoder.size(False)
    if min(y.line[0], x.line[0]) < 2 * _LEAST_SHRINK_OF_LEVEL:
        return steps
    sizes = decoder.level_sizes(0)
    if any(
        (decoder.level_sizes(i), decoder.header(i).upright_shape)
        != (sizes, decoder.header(0).upright_shape)
        for i in range(1, frames)
    ):
        return steps
    for level, size in reversed(list(enumerate(sizes, 1))):
        height, width = size if stored == spec.size else size[::-1]
        down, across = height / y.n, width / x.n
        if min(y.line[0] * down, x.line[0] * across) >= _LEAST_SHRINK_OF_LEVEL:
            decoder.take_level(level)
            box = (
                x.start * across,
                y.start * down,
                min(x.stop * across, width),
                min(y.stop * down, height),
            )
            return first.with_checked(shape=plan.output.size, box=box), *rest, *steps[1:]
    return steps


def _after_crop(
    decoder: Decoder, steps: Sequence[Any], notify: Notify, max_pixels: int, orient: bool
) -> tuple[Picture, tuple[Step, ...]] | None:
    """A drawn crop becomes the resize's box, and then a crop of the smaller picture around that."""
    crop, resize, *rest = steps
    left, top, right, bottom = crop.box
    rows, columns = resize.shape or (math.inf, math.inf)
    if resize.box or min((bottom - top) / rows, (right - left) / columns) < 2 * _LEAST_SHRINK:
        return None
    steps = resize.with_checked(box=crop.box), *rest
    if not (found := decode_reduced(decoder, steps, notify, max_pixels=max_pixels, orient=orient)):
        return None
    edges = cast(Any, found[1][0]).box
    around = *map(math.floor, edges[:2]), *map(math.ceil, edges[2:])
    inside = tuple(edge - around[i % 2] for i, edge in enumerate(edges))
    return found[0], (crop.with_checked(box=around), resize.with_checked(box=inside), *rest)


def _seen(first: ResamplePlan, steps: Sequence[Step], spec: ImageSpec) -> list[tuple[float, float]]:
    """The edges of the rows and of the columns that the result of the steps shows."""
    try:
        kept: Region = plan_steps(steps, spec).regions(None)[1] or first.output.whole
    except (TypeError, ValueError):  # They are for the channels that a mode will give it.
        kept = first.output.whole
    return [
        (axis.start + start * axis.line[0], axis.start + stop * axis.line[0])
        for axis, (start, stop) in ((first.vertical, kept.rows), (first.horizontal, kept.columns))
    ]


def _detail_of(pixels: Pixels) -> tuple[float, float]:
    """The mean squared differences between neighbours, of all values and of their chroma."""
    rows = (_SAMPLED_ROWS * (len(pixels) - 1)).astype(np.intp)
    upper, lower = (pixels[at].transpose(2, 0, 1).astype(np.int16, "C") for at in (rows, rows + 1))
    values = chroma = 0.0
    for changes in lower - upper, np.diff(upper):
        values += _mean_square(changes)
        if len(changes) == 3:
            chroma += 4 * _mean_square((changes[::2] - changes[1]) >> 1)
    return values, chroma


def _mean_square(numbers: Pixels) -> float:
    """Of int16 within ±255. In integers, so that every machine makes the same choice."""
    squares = (numbers * numbers).view(np.uint16)  # a JPEG's row of them sums to under 2**32
    return int(squares.sum(axis=-1, dtype=np.uint32).sum(dtype=np.uint64)) / numbers.size
