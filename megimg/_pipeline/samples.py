"""`Sample`: an image with its targets, and their passage through planned steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.boxes import as_boxes, clipped, in_format
from .._arrays.dtypes import range_of
from .._arrays.images import Array
from .._arrays.points import as_reals, as_rectangular
from .._arrays.spec import Size
from .._arrays.view import as_view
from .._engine.planning import execute, plan_steps
from .._engine.targets import Passage, mask_steps, moved_boxes, moved_points
from .._engine.targets import passages as passages
from .._engine.targets import total_matrix as total_matrix
from .._engine.targets import way_back as way_back
from .._ops.arguments import number
from .._options import BOX_FORMATS, BoxFormat

_SHARE = number(0, 1)


@dataclass(frozen=True, eq=False)
class Sample:
    """What `Pipeline.apply`, `Pipeline.map_back` and `mosaic` return. What was not given is None.

    Attributes
    ----------
    image : ndarray
    mask : ndarray
        HW, or a stack of such.
    boxes : ndarray
        (n, 4) floats in `box_format`: those that are left, clipped to the image.
    kept : ndarray
        The index of each of them among the boxes that were given. Index their labels by it.
    keypoints : ndarray
        All that were given, x first, with any further columns as they were.
    visible : ndarray
        Bools: whether each keypoint is in the picture and any third column is above 0.
    box_format : str
    """

    image: Any = None
    mask: Any = None
    boxes: Any = None
    kept: Any = None
    keypoints: Any = None
    visible: Any = None
    box_format: BoxFormat = "xyxy"


class Targets(NamedTuple):
    """As the caller gave them."""

    mask: ArrayLike | None
    boxes: ArrayLike | None
    keypoints: ArrayLike | None
    mask_fill: int
    box_format: BoxFormat
    min_visible: float
    flip_pairs: ArrayLike | None

    def moved(self, route: Sequence[Passage], size: Size, image: object = None) -> Sample:
        """`size` is that of the image which they mark."""
        format = checks.choice("box_format", self.box_format, BOX_FORMATS)
        share, after = (
            _SHARE.check("min_visible", self.min_visible),
            route[-1].size if route else size,
        )
        mask = boxes = kept = keypoints = visible = None
        if self.mask is not None:
            mask = _moved_mask(route, checked_mask(self.mask, size), self.mask_fill, after)
        if self.boxes is not None:
            bounds = moved_boxes(route, as_boxes(self.boxes, format, size))
            boxes, kept = clipped(*bounds, after, share)
            boxes = in_format(boxes, format, after).astype(float_type(self.boxes), copy=False)
        if self.keypoints is not None:
            keypoints, visible = _moved_keypoints(route, self.keypoints, size, self.flip_pairs)
        return Sample(image, mask, boxes, kept, keypoints, visible, format)


def float_type(given: object) -> type[np.floating[Any]]:
    return np.float32 if getattr(given, "dtype", None) == np.float32 else np.float64


def checked_mask(value: ArrayLike, size: Size) -> Array:
    mask = as_rectangular("mask", value)
    if mask.shape == (0,):  # a list that happens to be empty
        return np.empty((0, *size), np.uint8)
    if mask.dtype.kind not in "biuf":
        raise TypeError(f"mask must hold integers or bools, got dtype {mask.dtype}")
    if mask.ndim not in (2, 3) or mask.shape[-2:] != size:
        raise ValueError(
            f"mask must have the image's size {size}, or be a stack of such, got shape {mask.shape}"
        )
    return mask


def checked_fill(value: object, dtype: np.dtype[Any]) -> float:
    if dtype.kind == "f":
        return checks.real("mask_fill", value)
    return checks.integer(
        "mask_fill", int(value) if isinstance(value, bool | np.bool_) else value, *range_of(dtype)
    )


def _moved_mask(route: Sequence[Passage], mask: Array, fill: object, size: Size) -> Array:
    steps = mask_steps(route, checked_fill(fill, mask.dtype))
    if not mask.size:
        return np.empty((0, *size), mask.dtype)
    src = as_view(mask, "HW" if mask.ndim == 2 else "NHW")
    moved: Array = execute(plan_steps(steps, src.spec), src)
    return moved


def checked_keypoints(value: ArrayLike) -> Array:
    points = as_reals("keypoints", value, finite=False)
    if points.shape == (0,):
        return points.reshape(0, 2)
    if not points.ndim or points.shape[-1] not in (2, 3):
        raise ValueError(
            f"keypoints must have (x, y) or (x, y, visibility) on their last axis, "
            f"got shape {points.shape}"
        )
    return points


def _moved_keypoints(
    route: Sequence[Passage], value: ArrayLike, size: Size, pairs: ArrayLike | None
) -> tuple[Array, Array]:
    points = checked_keypoints(value)
    order = None if pairs is None else _exchanged(pairs, points)
    with np.errstate(invalid="ignore"):
        places, visible, is_mirrored = moved_points(route, points[..., :2].reshape(-1, 2), size)
    points[..., :2] = places.reshape(*points.shape[:-1], 2)
    visible = visible.reshape(points.shape[:-1]) & (points[..., 2:] > 0).all(axis=-1)
    if is_mirrored and order is not None:
        points, visible = points[..., order, :], visible[..., order]
    return points.astype(float_type(value), copy=False), visible


def _exchanged(value: ArrayLike, points: Array) -> Array | None:
    """The order of an object's keypoints in a mirror."""
    pairs, count = as_rectangular("flip_pairs", value), points.shape[-2] if points.ndim > 1 else 1
    if not (pairs.size and points.size):
        return None
    if pairs.dtype.kind not in "iu" or pairs.shape[1:] != (2,):
        raise ValueError(checks.wrong("flip_pairs", "pairs of indices, such as [(1, 2)]", value))
    order = np.arange(count)
    if pairs.min() >= 0 and pairs.max() < count:
        order[pairs] = pairs[:, ::-1]
        if (order[pairs] == pairs[:, ::-1]).all():
            return order
    wanted = f"indices under {count}, each with one partner"
    raise ValueError(checks.wrong("flip_pairs", wanted, value))
