"""The layouts, each a way to see an array as (batch, group, height, width, lanes)."""

from __future__ import annotations

from operator import itemgetter

from .._options import LAYOUT_NAMES
from .checks import choice

Shape = tuple[int, ...]


class Layout:
    """Channel c of a pixel is lane c % lanes of group c // lanes."""

    __slots__ = ("_extents", "axes", "block", "name", "rank", "x_axis", "y_axis")

    def __init__(self, name: str, order: str, block: int | None = None) -> None:
        """`order` has a letter for each axis: batch, group, y, x or lanes."""
        self.name, self.rank = name, len(order)
        self.axes = tuple(order.find(letter) for letter in "bgyxl")  # -1 where one is absent
        self._extents = itemgetter(*self.axes)
        self.y_axis, self.x_axis = order.index("y"), order.index("x")
        self.block = block  # the lanes of a blocked layout

    def extents(self, shape: Shape) -> Shape:
        """(batch, groups, height, width, lanes) of an array of this shape."""
        extents: Shape = self._extents((*shape, 1))
        return extents

    def channels(self, shape: Shape) -> int:
        _, groups, _, _, lanes = self._extents((*shape, 1))
        return groups * lanes  # type: ignore[no-any-return]

    def resized(self, shape: Shape, height: int, width: int) -> Shape:
        sides = list(shape)
        sides[self.y_axis] = height
        sides[self.x_axis] = width
        return tuple(sides)


LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("HW", "yx"),
        Layout("HWC", "yxl"),
        Layout("CHW", "gyx"),
        Layout("NHW", "byx"),
        Layout("NHWC", "byxl"),
        Layout("NCHW", "bgyx"),
        Layout("NCHW4", "bgyxl", 4),
        Layout("NCHW44", "bgyxl", 4),
        Layout("NCHW88", "bgyxl", 8),
        Layout("NCHW32", "bgyxl", 32),
        Layout("NCHW64", "bgyxl", 64),
        Layout("CHWN4", "gyxbl", 4),
        Layout("NHWCD4", "bygxl", 4),
    )
}
# What View.planes gives.
PLANES = Layout("planes", "bgyxl")


def named_layout(shape: Shape, name: object) -> Layout:
    """The layout called `name`, checked against `shape`."""
    if name is None:
        fitting = [layout.name for layout in LAYOUTS.values() if layout.rank == len(shape)]
        if not fitting:
            raise ValueError(f"image must have 2 to 5 axes, got shape {shape}")
        raise ValueError(
            f"layout must be named for an image of shape {shape}: one of {', '.join(fitting)}"
        )
    layout = LAYOUTS[choice("layout", name, LAYOUT_NAMES)]
    if len(shape) != layout.rank:
        raise ValueError(f"layout {layout.name} has {layout.rank} axes, got shape {shape}")
    if layout.block and shape[-1] != layout.block:
        raise ValueError(
            f"layout {layout.name} has blocks of {layout.block} on its last axis, got shape {shape}"
        )
    return layout
