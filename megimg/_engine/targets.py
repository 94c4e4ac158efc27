"""Masks, boxes and keypoints on their way through a chain. They follow the plans' matrices."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .._arrays.boxes import bounds_of, corners_of, frame_of, part_inside, projected
from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import Size
from .._ops.declaration import Op, Step
from .._ops.elastic import Elastic
from .._ops.painting import Clip
from .._ops.warp import Sampling, WarpPerspective
from .._plans.plan import IDENTITY, Plan
from .merging import GEOMETRY, merged

_PLAIN = {"antialias": False, "premultiply": False, "linear_light": False, "nodata": None}
_OUTLINE_POINTS = 16  # on each side of a box that is bent


class Passage(NamedTuple):
    """An operator that moves pixels or cuts some off."""

    step: Step
    op: Op
    source: Size
    size: Size
    matrix: Matrices | None


def passages(planned: Sequence[tuple[Step, Op, Plan]]) -> list[Passage]:
    found = []
    for step, op, plan in planned:
        matrix, source, size = plan.matrix, plan.source.size, plan.output.size
        if matrix is IDENTITY and source != size:  # a video frame
            matrix = None
        if matrix is IDENTITY and not isinstance(op, Clip):
            continue
        # A filter by way of padding and pooling has a matrix that comes to nothing.
        if matrix is None or source != size or isinstance(op, Clip) or (matrix != IDENTITY).any():
            found.append(Passage(step, op, source, size, matrix))
    return found


def _refuse(passage: Passage, what: str) -> ValueError:
    return ValueError(
        f"{passage.step.name} cannot carry {what}, as no matrix says where it moves them"
    )


def total_matrix(route: Sequence[Passage], what: str) -> Matrices:
    total = IDENTITY
    for passage in route:
        if passage.matrix is None:
            raise _refuse(passage, what)
        total = total @ passage.matrix
    return total + 0.0


def way_back(route: Sequence[Passage]) -> list[Passage]:
    """From the result to the input, as one warp."""
    if not route:
        return []
    first, size = route[0], route[-1].size
    matrix = _forward(first._replace(matrix=total_matrix(route, "predictions back")), "them back")
    warp = WarpPerspective.of(matrix=matrix, shape=first.source)
    return [Passage(warp, warp, size, first.source, matrix)]


def _forward(passage: Passage, what: str) -> Matrices:
    if passage.matrix is None:
        raise _refuse(passage, what)
    try:
        return np.asarray(np.linalg.inv(passage.matrix), np.float64)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{passage.step.name} cannot carry {what}: its matrix is singular"
        ) from None


def mask_steps(route: Sequence[Passage], fill: float) -> list[Step]:
    """They take the nearest label at the image's own positions."""
    steps: list[Step] = []
    pairs = [(_for_labels(passage, fill), passage.source) for passage in route]
    for is_geometry, group in groupby(pairs, lambda pair: pair[0].name in GEOMETRY):
        run, sizes = zip(*group, strict=True)
        # Taking the nearest twice would add up two errors.
        samples_again = sum("interpolation" in op.arguments for op in run) > 1
        steps += merged(run, sizes[0]) if is_geometry and samples_again else run
    return [
        step
        if getattr(step, "interpolation", "nearest") == "nearest"
        else step.with_checked(interpolation="nearest_exact")
        for step in steps
    ]


def _for_labels(passage: Passage, fill: float) -> Step:
    op = passage.op
    if op.name in ("tile", "repeat"):
        if len(getattr(op, "times", ())) > 2:
            raise ValueError(f"{op.name} cannot carry a mask, unless times is a (y, x) pair")
        return op
    if op.name in ("crop", "flip"):
        return op
    is_own = op.name in GEOMETRY or isinstance(op, Sampling | Clip)
    if is_own and not getattr(op, "align_corners", False):
        return op.with_checked(border="constant", border_value=fill, **_PLAIN)
    if passage.matrix is None:
        raise _refuse(passage, "a mask's labels")
    return WarpPerspective.of(matrix=passage.matrix, shape=passage.size)


def moved_points(route: Sequence[Passage], points: Array, size: Size) -> tuple[Array, Array, bool]:
    """(n, 2) points in an image of `size`; with which stay in view, and whether it is mirrored."""
    visible, is_mirrored = _in_frame(points, size), False
    for passage in route:
        if isinstance(passage.op, Elastic):
            points = passage.op.landing(passage.source, points)
        elif isinstance(passage.op, Clip):
            visible &= _in_outline(points, passage.op.corners_xy)
        else:
            forward = _forward(passage, "keypoints")
            points = projected(forward, points)
            centre = (passage.source[1] - 1) / 2, (passage.source[0] - 1) / 2, 1
            is_mirrored ^= bool(np.linalg.det(forward) * (forward[2] @ centre) < 0)
        visible &= _in_frame(points, passage.size)
    return points, visible, is_mirrored


def _in_frame(points: Array, size: Size) -> Array:
    x, y = points.T + 0.5
    inside: Array = (x >= 0) & (y >= 0) & (x <= size[1]) & (y <= size[0])
    return inside


def _in_outline(points: Array, corners: Array) -> Array:
    (dx, dy), (x, y) = (
        (np.roll(corners, -1, axis=0) - corners).T,
        (points[:, None] - corners).transpose(2, 0, 1),
    )
    sides = dx * y - dy * x
    return np.asarray((sides >= 0).all(axis=1) | (sides <= 0).all(axis=1))


def moved_boxes(route: Sequence[Passage], boxes: Array) -> tuple[Array, Array]:
    """The bounds of what is left of (n, 4) boxes, which the last frame has yet to clip, and the
    bounds that they would have had if nothing were cut off."""
    whole = corners_of(boxes)
    left, is_upright = whole, True  # (n, points, 2)
    for passage in route:
        outline = frame_of(passage.source)
        if isinstance(passage.op, Clip):
            outline = passage.op.corners_xy
        if is_upright and not isinstance(passage.op, Clip):
            left = left.clip(outline[0], outline[2])
        elif not _in_outline(left.reshape(-1, 2), outline).all():
            left = part_inside(left, outline)
        if isinstance(passage.op, Elastic):
            bend = passage.op.landing
            whole, left = (
                bend(passage.source, (dense := _along_sides(points)).reshape(-1, 2)).reshape(
                    dense.shape
                )
                for points in (whole, left)
            )
        elif not isinstance(passage.op, Clip):
            forward = _forward(passage, "boxes")
            whole, left = projected(forward, whole), projected(forward, left)
            is_upright &= np.count_nonzero(forward[:, :2]) == 2 and not forward[2, :2].any()
            continue
        is_upright = False
    return bounds_of(left), bounds_of(whole)


def _along_sides(outlines: Array) -> Array:
    shares = np.arange(_OUTLINE_POINTS)[:, None] / _OUTLINE_POINTS
    sides = (np.roll(outlines, -1, axis=1) - outlines)[:, :, None] * shares
    points: Array = outlines[:, :, None] + sides
    return points.reshape(len(outlines), outlines.shape[1] * _OUTLINE_POINTS, 2)
