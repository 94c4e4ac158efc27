"""The layouts, each a way to see an array as (batch, group, height, width, lanes)."""

from __future__ import annotations

from dataclasses import dataclass

from .._options import LAYOUT_NAMES
from .checks import choice

Shape = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """Channel c of a pixel is lane c % lanes of group c // lanes."""

    name: str
    rank: int
    axes: tuple[int, ...]  # where batch, group, height, width and lanes are; -1 where absent
    y_axis: int
    x_axis: int
    block: int | None  # the lanes of a blocked layout

    def extents(self, shape: Shape) -> Shape:
        """(batch, groups, height, width, lanes) of an array of this shape."""
        return tuple(shape[axis] if axis >= 0 else 1 for axis in self.axes)

    def channels(self, shape: Shape) -> int:
        _, groups, _, _, lanes = self.extents(shape)
        return groups * lanes

    def resized(self, shape: Shape, height: int, width: int) -> Shape:
        sides = list(shape)
        sides[self.y_axis] = height
        sides[self.x_axis] = width
        return tuple(sides)


def _layout(name: str, order: str, block: int | None = None) -> Layout:
    axes = tuple(order.find(letter) for letter in "bgyxl")
    return Layout(name, len(order), axes, order.index("y"), order.index("x"), block)


LAYOUTS = {
    layout.name: layout
    for layout in (
        _layout("HW", "yx"),
        _layout("HWC", "yxl"),
        _layout("CHW", "gyx"),
        _layout("NHW", "byx"),
        _layout("NHWC", "byxl"),
        _layout("NCHW", "bgyx"),
        _layout("NCHW4", "bgyxl", 4),
        _layout("NCHW44", "bgyxl", 4),
        _layout("NCHW88", "bgyxl", 8),
        _layout("NCHW32", "bgyxl", 32),
        _layout("NCHW64", "bgyxl", 64),
        _layout("CHWN4", "gyxbl", 4),
        _layout("NHWCD4", "bygxl", 4),
    )
}
# What View.planes gives.
PLANES = _layout("planes", "bgyxl")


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
