"""erase and clip, which paint over a part of the image."""

from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.borders import fill_pixel
from .._arrays.images import Array
from .._arrays.points import as_points
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._plans.move import copy
from .._plans.plan import Effect, Plan
from .arguments import BORDER_VALUE, Bordered, border_argument, choice
from .declaration import Argument, Kind, Op
from .move import Crop

VALUE = BORDER_VALUE._replace(shell="PER_CHANNEL", in_step=None)


class Erase(Op):
    """Paint a rectangle. It hides what is there, so `apply` leaves masks and boxes as they are."""

    is_step_only, has_gradient = True, False

    box = Crop.options["box"]
    value = Argument(VALUE, "The paint.", 0)

    def plan(self, spec: ImageSpec) -> Plan:
        checks.box_inside(self.box, *spec.size)
        try:
            fill = fill_pixel(self.value, spec)
        except ValueError as error:
            raise ValueError(str(error).replace("border_value", "value")) from None
        plan = _Painted(spec, fill, [Region(*self.box)])
        plan.effect = Effect.MAPS
        return plan


def _check_corners(name: str, value: Any) -> Array:
    corners = as_points(name, value)
    if corners.ndim != 2 or len(corners) < 3:
        raise ValueError(f"{name} must be three points or more, got shape {corners.shape}")
    x, y = (np.roll(corners, -1, axis=0) - corners).T
    turns = x * np.roll(y, -1) - y * np.roll(x, -1)
    if turns.min() < 0 < turns.max() or not turns.any():
        raise ValueError(f"{name} must go round a convex outline")
    return corners


class Clip(Bordered):
    """Show the border outside a convex outline.

    A draw uses it for what an earlier step cut off, when it resamples only once.
    """

    is_step_only, has_gradient = True, False

    corners_xy = Argument(Kind("ArrayLike", _check_corners), "The outline, as (x, y) points.")
    border = border_argument("constant", choice("Border", ["constant"]))

    def plan(self, spec: ImageSpec) -> Plan:
        (height, width), rows = spec.size, np.arange(spec.size[0])[:, None]
        (x, y), (next_x, next_y) = self.corners_xy.T, np.roll(self.corners_xy, -1, axis=0).T
        is_crossed = (np.minimum(y, next_y) <= rows) & (rows < np.maximum(y, next_y))
        crossings = x + (rows - y) * (next_x - x) / np.where(y == next_y, 1, next_y - y)
        starts = np.ceil(np.where(is_crossed, crossings, width).min(axis=1)).clip(0, width)
        ends = np.ceil(np.where(is_crossed, crossings, 0).max(axis=1)).clip(0, width)
        spans = zip(
            range(height), starts.astype(int).tolist(), ends.astype(int).tolist(), strict=True
        )
        boxes = [
            Region(left, row, right, row + 1)
            for row, start, end in spans
            for left, right in ((0, start), (max(start, end), width))
            if left < right
        ]
        plan = _Painted(spec, fill_pixel(self.border_value, spec), boxes)
        plan.paints = True
        return plan


class _Painted(Plan):
    def __init__(self, source: ImageSpec, fill: Array, boxes: list[Region]) -> None:
        self.source, self.output = source, source.resized(*source.size, is_painted=True)
        self._fill, self._boxes = fill, boxes

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        copy(src, dst)
        # From a whole row, as NumPy is slow to repeat a short pixel.
        planes, row = dst.planes(), self._fill[:, None, None].repeat(dst.width, axis=2)
        x, y = region[:2] if region else (0, 0)
        for left, top, right, bottom in self._boxes:
            columns = slice(max(left - x, 0), max(right - x, 0))
            planes[:, :, max(top - y, 0) : max(bottom - y, 0), columns] = row[:, :, columns]
