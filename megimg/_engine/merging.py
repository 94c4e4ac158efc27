"""Geometry in a row as fewer steps, so that the picture is resampled once.

The result must differ only by having less blur. So it starts from the part of the source that the
crops keep, and what an earlier frame cut off is painted over again. Steps stay apart if they show
different borders, or if an antialiased resize would become a warp, whose filter is another.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Size
from .._ops.declaration import Op, Step
from .._ops.move import Crop, Flip
from .._ops.painting import Clip
from .._ops.resize import Resize
from .._ops.warp import WarpAffine, WarpPerspective
from .._plans.plan import IDENTITY, Effect
from .planning import operators_of

_WARPS = {"warp_affine", "warp_perspective", "rotate"}
_RESAMPLING = {*_WARPS, "resize", "fit", "cover", "letterbox"}
GEOMETRY = {*_RESAMPLING, "crop", "center_crop", "pad", "flip"}

_FILTERS = "linear", "cubic", "catmull_rom", "lanczos3", "lanczos4"  # the last of a row is used
_NEAR = 1e-6  # pixels
_HW, _BYTES = LAYOUTS["HW"], np.dtype(np.uint8)


class _Move(NamedTuple):
    op: Any
    source: Size
    size: Size
    matrix: Matrices | None
    resamples: bool


def may_merge(steps: Sequence[Step]) -> bool:
    """A quick test. Beside a lone resize, crops and flips cost next to nothing as they are."""
    names = [step.name for step in steps if step.name in _RESAMPLING]
    return len(names) > 1 or (len(steps) > 1 and not _WARPS.isdisjoint(names))


def merged(steps: Sequence[Step], size: Size) -> list[Step]:
    moves: list[_Move] = []
    for step in steps:
        for op in operators_of(step, ImageSpec(size, _HW, _BYTES)):
            moves.append(_move(op, size))
            size = moves[-1].size
    result: list[Step] = []
    while moves:
        ways = ((end, _as_one(moves[:end])) for end in range(len(moves), 1, -1))
        end, few = next((way for way in ways if way[1]), (1, [moves[0].op]))
        result += few or ()
        del moves[:end]
    return result


def _move(op: Op, size: Size) -> _Move:
    bare = op.with_checked(border_value=None, premultiply=False, linear_light=False)
    plan = bare.plan(ImageSpec(size, _HW, _BYTES))
    is_nearest = getattr(op, "interpolation", "").startswith("nearest")
    is_special = any(
        getattr(op, n, None) not in (None, False) for n in ("linear_light", "image_index")
    )
    matrix = None if is_special or getattr(op, "nodata", None) is not None else plan.matrix
    if matrix is None or not np.isfinite(matrix).all() or (is_nearest and op.name == "resize"):
        return _Move(op, size, plan.output.size, None, True)
    return _Move(op, size, plan.output.size, matrix, is_nearest or plan.effect is Effect.BLENDS)


def _edges(size: Size) -> Matrices:
    """The corners of an image, as columns of (x, y, 1)."""
    right, bottom = size[1] - 0.5, size[0] - 0.5
    return np.array([[-0.5, right, right, -0.5], [-0.5, -0.5, bottom, bottom], [1, 1, 1, 1]])


def _bounds(corners: Array) -> tuple[float, float, float, float] | None:
    """In pixel edges. None if any is beyond the horizon."""
    xs, ys, ws = corners.tolist()
    if min(ws) <= 0:
        return None
    xs, ys = ([v / w + 0.5 for v, w in zip(vs, ws, strict=True)] for vs in (xs, ys))
    return min(xs), min(ys), max(xs), max(ys)


def _lies_in(corners: Array, size: Size) -> bool:
    box = _bounds(corners)
    return box is not None and min(box[0], box[1], size[1] - box[2], size[0] - box[3]) > -_NEAR


def _is_upright(matrix: Matrices) -> bool:
    """Whether it takes rectangles to rectangles."""
    (a, b, _), (c, d, _), (e, f, _) = matrix.tolist()
    return not (e or f) and not ((b or c) and (a or d))


def _as_one(moves: Sequence[_Move]) -> list[Step] | None:
    resampling = [move.op for move in moves if move.resamples]
    if not resampling or any(move.matrix is None for move in moves):
        return None
    last = max(i for i, move in enumerate(moves) if move.resamples)
    has_warp = any(op.name in _WARPS for op in resampling)
    after = {move.op.name for move in moves[last + 1 :]}
    if ("pad" in after if has_warp else after or len(resampling) < 2) or len(
        {op.premultiply for op in resampling}
    ) > 1:
        return None
    filters = [op.interpolation for op in resampling]
    if len(filters) > 1 and not set(filters) <= set(_FILTERS):
        return None
    how = {
        "interpolation": max(filters, key=_FILTERS.index) if len(filters) > 1 else filters[0],
        "premultiply": resampling[0].premultiply,
        "antialias": any(getattr(op, "antialias", False) for op in resampling),
    }

    # From each step's output to the source, and the part of the source that crops keep.
    totals, total = [], IDENTITY
    height, width = moves[0].source
    left, top, right, bottom = 0, 0, width, height
    for i, move in enumerate(moves):
        assert move.matrix is not None
        totals.append(total := total @ move.matrix)
        if i < last and _is_upright(total) and (box := _bounds(total @ _edges(move.size))):
            left, top = max(left, math.floor(box[0] + _NEAR)), max(top, math.floor(box[1] + _NEAR))
            right = min(right, math.ceil(box[2] - _NEAR))
            bottom = min(bottom, math.ceil(box[3] - _NEAR))
    if left >= right or top >= bottom:
        return None
    kept, shift = (bottom - top, right - left), np.array([[0, 0, left], [0, 0, top], [0, 0, 0]])
    totals = [matrix - shift @ matrix for matrix in totals]
    crops = [] if kept == (height, width) else [Crop.of(box=(left, top, right, bottom))]
    steps = _sampled(moves, totals, kept, how)
    return steps and [*crops, *steps]


def _showing_borders(moves: Sequence[_Move]) -> list[int]:
    """The moves that show some of their border, where the result does too."""
    showing, seen = [], _edges(moves[-1].size)
    for i, (op, source, size, matrix, _) in reversed([*enumerate(moves)]):
        assert matrix is not None
        seen = matrix @ seen
        if hasattr(op, "border") and not (
            _lies_in(seen, source) or _lies_in(matrix @ _edges(size), source)
        ):
            showing.append(i)
    return showing[::-1]


def _sampled(
    moves: Sequence[_Move], totals: Sequence[Matrices], kept: Size, how: dict[str, Any]
) -> list[Step] | None:
    total, size = totals[-1], moves[-1].size
    showing = _showing_borders(moves)
    (a, b, _), (c, d, _), (e, f, _) = total.tolist()
    if not (showing or b or c or e or f or how["interpolation"].startswith("nearest")):
        box = _bounds(total @ _edges(size))
        if not (a and d and box):
            return None
        box = max(box[0], 0), max(box[1], 0), min(box[2], kept[1]), min(box[3], kept[0])
        flips = [Flip.of(horizontal=a < 0, vertical=d < 0)] if min(a, d) < 0 else []
        return [Resize.of(shape=size, box=box, **how), *flips]

    shrink = (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2
    if how["antialias"] and not any(
        m.op.name in _WARPS and getattr(m.op, "antialias", 0) for m in moves
    ):
        if shrink > 1 + _NEAR:
            return None
        how["antialias"] = False
    borders = {(moves[i].op.border, moves[i].op.border_value) for i in showing}
    border, value = borders.pop() if borders else ("replicate", None)
    if borders:
        return None
    if border != "constant" and showing:  # It must be the source's own edge that is mirrored.
        earlier = moves[: showing[0]]
        frame = _bounds(totals[showing[0] - 1] @ _edges(earlier[-1].size)) if earlier else None
        is_source = not earlier or (frame and np.allclose(frame, (0, 0, *kept[::-1])))
        if len(showing) > 1 or not is_source or any(move.resamples for move in earlier):
            return None

    clips = []
    for i, move in enumerate(moves[:-1] if border == "constant" else ()):
        if i + 1 > showing[-1] or not abs(np.linalg.det(total)) > 1e-12:
            continue
        if _lies_in(np.linalg.solve(totals[i], _edges(kept)), move.size):
            continue
        if not _lies_in(np.linalg.solve(totals[i], total @ _edges(size)), move.size):
            corners = np.linalg.solve(total, totals[i] @ _edges(move.size))
            if not _bounds(corners):
                return None
            clips.append(Clip.of(corners_xy=(corners[:2] / corners[2]).T, border_value=value))
    options = {"shape": size, "border": border, "border_value": value, **how}
    if e or f:
        return [WarpPerspective.of(matrix=total, **options), *clips]
    return [WarpAffine.of(matrix=total[:2] / total[2, 2], **options), *clips]
