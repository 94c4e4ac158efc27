"""Boxes as arguments, and the outlines that they become.

A box is in pixel edges, from 0 to the width. An outline's points are where matrices want them, with
pixel centres at whole numbers.
"""

import numpy as np
from numpy.typing import ArrayLike

from .._options import BoxFormat
from .matrix import Matrices
from .points import Floats, as_reals
from .spec import Size

_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


def as_boxes(value: ArrayLike, format: BoxFormat, size: Size) -> Floats:
    """A fresh (n, 4) of left, top, right and bottom, for an image of `size`."""
    boxes = as_reals("boxes", value)
    if boxes.shape == (0,):  # a list that happens to be empty
        return boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        advice = ": keep labels apart, and index them by kept" * (boxes.shape[1:] > (4,))
        raise ValueError(f"boxes must have shape (n, 4), got {boxes.shape}{advice}")
    if format == "yolo":
        if (boxes[:, :2] > 2).any():
            raise ValueError("boxes in the yolo format must be shares of the size, not pixels")
        boxes *= size[::-1] * 2
        boxes[:, :2] -= boxes[:, 2:] / 2
    if format != "xyxy":
        boxes[:, 2:] += boxes[:, :2]
    if (is_inverted := boxes[:, 2:] < boxes[:, :2]).any():
        number = is_inverted.any(axis=1).argmax()
        raise ValueError(
            f"boxes[{number}] ends before it starts, so it is not in the box_format {format}: "
            f"got {np.asarray(value)[number].tolist()}"
        )
    return boxes


def in_format(boxes: Floats, format: BoxFormat, size: Size) -> Floats:
    if format == "xyxy":
        return boxes
    starts, sides = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    if format == "coco":
        return np.hstack([starts, sides])
    return np.hstack([starts + sides / 2, sides]) / (size[::-1] * 2)


def clipped(boxes: Floats, whole: Floats, size: Size, min_visible: float) -> tuple[Floats, Floats]:
    """Those that keep some area, and that share of their `whole`; with their indices."""
    boxes = np.minimum(np.maximum(boxes, 0), size[::-1] * 2)
    sides, before = boxes[:, 2:] - boxes[:, :2], whole[:, 2:] - whole[:, :2]
    is_kept = sides.min(axis=1) > 1e-9
    if min_visible:
        is_kept &= sides.prod(axis=1) >= (min_visible - 1e-9) * before.prod(axis=1)
    return boxes[is_kept], is_kept.nonzero()[0]


def corners_of(boxes: Floats) -> Floats:
    """(..., 4) to (..., 4, 2)."""
    return boxes[..., _CORNERS] - 0.5


def frame_of(size: Size) -> Floats:
    return corners_of(np.array([0.0, 0.0, size[1], size[0]]))


def bounds_of(outlines: Floats) -> Floats:
    bounds: Floats = np.concatenate([outlines.min(axis=-2), outlines.max(axis=-2)], axis=-1)
    return bounds + 0.5


def projected(matrix: Matrices, points: Floats) -> Floats:
    """(..., 2) through a 3x3 matrix. One that lands on the horizon is not finite."""
    moved = points @ matrix[:2, :2].T + matrix[:2, 2]
    if matrix[2].tolist() == [0, 0, 1]:
        return moved
    with np.errstate(all="ignore"):
        moved /= (points @ matrix[2, :2] + matrix[2, 2])[..., None]
    return moved


def part_inside(outlines: Floats, convex: Floats) -> Floats:
    """Each of (n, points, 2), cut by each side of a convex outline in turn. Points may repeat, and
    an outline that lies outside becomes NaN."""
    sides = np.roll(convex, -1, axis=0) - convex
    turn = np.sign((convex[:, 0] * sides[:, 1] - convex[:, 1] * sides[:, 0]).sum())
    for corner, (dx, dy) in zip(convex, sides * turn, strict=True):
        depths = (outlines - corner) @ [-dy, dx]
        if not (depths < 0).any():
            continue
        following, next_depths = np.roll(outlines, -1, axis=1), np.roll(depths, -1, axis=1)
        crosses = (depths < 0) != (next_depths < 0)
        shares = depths / np.where(crosses, depths - next_depths, 1)
        points = np.stack([outlines, outlines + (following - outlines) * shares[..., None]], axis=2)
        is_kept = np.stack([depths >= 0, crosses], axis=2).reshape(len(outlines), -1)
        counts = is_kept.sum(axis=1, keepdims=True)
        places = np.minimum(np.arange(max(counts.max(), 1)), np.maximum(counts - 1, 0))
        order = np.take_along_axis(np.argsort(~is_kept, axis=1, kind="stable"), places, axis=1)
        outlines = np.take_along_axis(
            points.reshape(len(outlines), -1, 2), order[..., None], axis=1
        )
        outlines[counts[:, 0] == 0] = np.nan
    return outlines
