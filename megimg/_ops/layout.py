"""convert_layout: the same images, with their axes in another order."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._arrays import checks
from .._arrays.dtypes import sample_of
from .._arrays.images import Array, Image, Result, as_array
from .._arrays.layouts import LAYOUTS, Layout, Shape, named_layout
from .._arrays.missing import like
from .._arrays.signatures import image_operator
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, allocate
from .._options import LAYOUT_NAMES, LayoutName
from .._plans.plan import Plan, Stage
from .arguments import choice
from .declaration import Argument, Op
from .transpose import copy_transposed


class ConvertLayout(Op):
    """Change to another layout, which later steps then work in."""

    has_own_function, has_gradient = True, False

    target = Argument(choice("LayoutName", LAYOUT_NAMES), "The new layout.")

    def plan(self, spec: ImageSpec) -> Plan:
        return LayoutPlan(spec, self.target)


class LayoutPlan(Plan):
    def __init__(self, source: ImageSpec, target: LayoutName) -> None:
        layout = LAYOUTS[target]
        shape = converted_shape(source.shape, source.layout, layout)
        self.source, self.output = source, source._replace(shape=shape, layout=layout)
        if "A" in (source.meaning or "")[:-1] and layout is not source.layout:
            self.output = self.output._replace(meaning=None)  # Alpha is found only at the end.
        self.only_crops = layout is source.layout

    def stages(self, size: int) -> list[Stage]:
        return []

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        is_direct = dst.array.flags.c_contiguous
        result = _convert(
            src.array, src.layout.name, dst.layout.name, dst.array if is_direct else None
        )
        if not is_direct:
            dst.array[...] = result


@image_operator
def convert_layout(image: Image, source: LayoutName, target: LayoutName) -> Result:
    """Copy an image or a batch from the layout `source` into a contiguous one in `target`.

    An axis that `target` adds has length 1, and one that it lacks must have had that length.
    Channels must fill the blocks of a blocked layout.

    Examples
    --------
    >>> convert_layout(np.array([[[1, 2, 3], [4, 5, 6]]]), "HWC", "CHW")[:, 0]
    array([[1, 4],
           [2, 5],
           [3, 6]])
    """
    array = as_array(image)
    sample_of(array.dtype)  # For its check.
    source, target = check_layout("source", source), check_layout("target", target)
    return like(image, lambda values: _convert(values, source, target), array)


def check_layout(name: str, value: object) -> LayoutName:
    return checks.choice(name, value, LAYOUT_NAMES)


def converted_shape(shape: Shape, source: Layout, target: Layout) -> Shape:
    """The shape in `target` of an array of this shape in `source`."""
    batch, groups, height, width, lanes = source.extents(shape)
    channels = groups * lanes
    if batch > 1 and target.axes[0] < 0:
        raise ValueError(f"layout {target.name} holds one image, got a batch of {batch}")
    if channels > 1 and target.name in ("HW", "NHW"):
        raise ValueError(f"layout {target.name} holds one channel, got {channels}")
    lanes = target.block or (channels if target.axes[4] >= 0 else 1)
    if channels % lanes:
        raise ValueError(
            f"layout {target.name} holds channels in blocks of {lanes}, and {channels} do not "
            f"fill them: pad the channels to {channels + -channels % lanes} first"
        )
    extents = batch, channels // lanes, height, width, lanes
    return tuple(extents[target.axes.index(axis)] for axis in range(target.rank))


class _Plan(NamedTuple):
    shape: Shape  # of the result
    split: Shape  # the source's, with its channels cut at the blocks of both layouts
    order: tuple[int, ...]  # those axes as the result has them


def _convert(array: Array, source: str, target: str, out: Array | None = None) -> Array:
    plan = _plan(array.shape, source, target)
    if {source, target} == {"NCHW", "CHWN4"}:  # two transposes, each of which has a kernel
        return _convert(_convert(array, source, "NCHW4"), "NCHW4", target, out)
    src = array.reshape(plan.split).transpose(plan.order)
    dst = allocate(plan.shape, array.dtype) if out is None else out
    copy_transposed(src, dst.reshape(src.shape))
    return dst


@lru_cache(maxsize=256)
def _plan(shape: Shape, source_name: str, target_name: str) -> _Plan:
    source, target = named_layout(shape, source_name), LAYOUTS[target_name]
    new_shape = converted_shape(shape, source, target)
    batch, groups, height, width, lanes = source.extents(shape)
    new_lanes = target.extents(new_shape)[4]
    # The fewer lanes divide the more: both are powers of two, or one is every channel.
    fewer, more = sorted((lanes, new_lanes))
    extents = {"b": batch, "y": height, "x": width}
    extents |= {"g": groups * lanes // more, "m": more // fewer, "l": fewer}
    given, wanted = _axes(source, lanes == more), _axes(target, new_lanes == more)
    return _Plan(new_shape, tuple(map(extents.__getitem__, given)), tuple(map(given.index, wanted)))


def _axes(layout: Layout, has_more_lanes: bool) -> str:
    """Its axes from the outermost. The middle part of a channel's number, m, is lane or group."""
    parts = ("b", "g", "y", "x", "ml") if has_more_lanes else ("b", "gm", "y", "x", "l")
    return "".join(parts[part] for part in np.argsort(layout.axes))
