"""`fill_polygons`, by the rule that COCO's own tools and scores use.

Corners are rounded to fifths of a pixel, and each side is a digital line on that finer grid. Where
it passes the middle of a column of pixels, all the pixels below change between outside and inside.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.checks import IntPair
from .._arrays.images import Array
from .._arrays.limits import MAX_SIDE
from .._arrays.points import as_reals, as_rectangular
from .._arrays.spec import Size
from .._arrays.view import allocate
from .arguments import SHAPE

_FINER = 5


def fill_polygons(shape: IntPair, polygons: Sequence[Any] | Array, values: ArrayLike = 1) -> Array:
    """A mask from outlines, with the very pixels that pycocotools fills.

    Parameters
    ----------
    shape : int or (height, width)
        The mask's size.
    polygons : sequence
        Each is [x0, y0, x1, y1, ...] or (n, 2), in pixel edges, as COCO has them; or else a list of
        flat ones, which are the parts of one object. Later ones are painted over earlier ones.
    values : int, or one for each polygon
        The labels. The rest is 0.

    Returns
    -------
    ndarray
        HW, in the dtype of `values` if that is a NumPy one, and else in uint8 or as wide as needed.

    Examples
    --------
    >>> fill_polygons((3, 5), [[1, 0, 4, 0, 4, 2, 1, 2]], 7)
    array([[0, 7, 7, 7, 0],
           [0, 7, 7, 7, 0],
           [0, 0, 0, 0, 0]], dtype=uint8)
    """
    size, labels = SHAPE.check("shape", shape), as_rectangular("values", values)
    if not checks.is_sequence(polygons):
        advice = "; a run-length code is not an outline" * isinstance(polygons, dict)
        raise TypeError(checks.wrong("polygons", "a list of outlines", polygons) + advice)
    if labels.size and labels.dtype.kind not in "biu":
        raise TypeError(checks.wrong("values", "whole numbers or bools", values))
    if labels.shape not in ((), (len(polygons),)):
        raise ValueError(
            f"values must be one number or one for each of {len(polygons)} polygons, "
            f"got shape {labels.shape}"
        )
    dtype = labels.dtype
    if not hasattr(values, "dtype") and dtype.kind != "b":
        ends = (int(labels.min()), int(labels.max())) if labels.size else (0,)
        dtype = np.result_type(*map(np.min_scalar_type, ends))
    mask: Array = allocate(size, dtype, zeroed=True)
    for number, label in enumerate(np.broadcast_to(labels, len(polygons))):
        for outline in _parts(f"polygons[{number}]", polygons[number]):
            _fill(mask, outline, label)
    return mask


def _parts(name: str, value: Any) -> list[Array]:
    if isinstance(value, dict) or not checks.is_sequence(value):
        wanted = "an outline, such as [x0, y0, x1, y1, x2, y2]"
        advice = (
            "; a run-length code is not one"
            if isinstance(value, dict)
            else "; for one polygon, put it in a list"
        )
        raise TypeError(checks.wrong(name, wanted, value) + advice)
    has_parts = len(value) and checks.is_sequence(value[0]) and len(value[0]) > 2
    outlines = [as_reals(name, part) for part in (value if has_parts else [value])]
    for outline in outlines:
        if outline.size % 2 or (outline.ndim > 1 and outline.shape[-1] != 2):
            raise ValueError(f"{name} must hold pairs of x and y, got shape {outline.shape}")
        if np.abs(outline).max(initial=0) > MAX_SIDE:
            raise ValueError(f"{name} must lie within {MAX_SIDE} pixels of the mask")
    return [outline.reshape(-1, 2) for outline in outlines]


def _fill(mask: Array, outline: Array, label: object) -> None:
    rows, columns = _crossings(outline, (mask.shape[0], mask.shape[1]))
    if not len(rows):
        return
    top, left = rows.min(), columns.min()
    changes = np.zeros((rows.max() - top + 1, columns.max() - left + 1), bool)
    np.logical_xor.at(changes, (rows - top, columns - left), True)
    inside = np.logical_xor.accumulate(changes[:-1], axis=0)
    mask[top : top + len(inside), left : left + inside.shape[1]][inside] = label


def _crossings(outline: Array, size: Size) -> tuple[Array, Array]:
    """For each side and each column whose middle it passes, the first row below it."""
    starts = np.trunc(_FINER * outline + 0.5)
    ends = np.roll(starts, -1, axis=0)
    spans = np.abs(ends - starts)
    is_steep = spans[:, 0] < spans[:, 1]
    # A line is walked forwards along its longer axis.
    is_backwards = np.where(is_steep, starts[:, 1] > ends[:, 1], starts[:, 0] > ends[:, 0])[:, None]
    starts, ends = np.where(is_backwards, ends, starts), np.where(is_backwards, starts, ends)
    first, end = (
        np.ceil((pick(starts[:, 0], ends[:, 0]) - 2) / _FINER).clip(0, size[1]).astype(np.intp)
        for pick in (np.minimum, np.maximum)
    )
    side = np.repeat(np.arange(len(starts)), end - first)
    columns = first[side] + np.arange(len(side)) - np.searchsorted(side, side)
    (x, y), (dx, dy), before = starts[side].T, (ends - starts)[side].T, _FINER * columns + 2

    level = np.minimum(*(np.trunc(y + dy / dx * (before + k - x) + 0.5) for k in (0, 1)))
    slope = dx / np.where(is_steep[side], dy, 1)
    guess = np.rint(
        (before + 0.5 - x) / slope
    )  # the first step in the next column, or the last before
    has_passed = (np.trunc(x + slope * guess + 0.5) > before) == (slope > 0)
    level = np.where(is_steep[side], y + guess - has_passed, level)
    return np.ceil((level - 2) / _FINER).clip(0, size[0]).astype(np.intp), columns
