"""`mosaic`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.borders import check_border_value, fill_pixel
from .._arrays.boxes import as_boxes, clipped, in_format
from .._arrays.checks import IntPair
from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .._arrays.signatures import BorderValue
from .._arrays.spec import Region, Size
from .._arrays.view import allocate, as_view, blank
from .._ops.arguments import SHAPE, number
from .._ops.chance import Dice
from .._options import LayoutName
from .samples import Sample, checked_fill, checked_keypoints, checked_mask, float_type
from .seeds import Rng, keys_of

_GREY = 114 / 255


def mosaic(
    samples: Sequence[Sample],
    shape: IntPair,
    *,
    rng: Rng = None,
    border_value: BorderValue | None = None,
    mask_fill: int = 0,
    min_visible: float = 0,
    layout: LayoutName | None = None,
) -> Sample:
    """Four samples as one, as YOLO makes them.

    The images meet at a random point in the middle half of the result, each with one corner. They
    are not resized, and what reaches outside is cut off.

    Parameters
    ----------
    samples : four of `Sample`
        Top left, top right, bottom left and bottom right, as `Pipeline.apply` gives them. They have
        one dtype, number of channels and box format, and the same kinds of target.
    shape : int or (height, width)
        The result's size.
    rng : int or numpy.random.Generator, optional
        As for a `Pipeline`.
    border_value : number, or one for each channel, optional
        What no image covers: by default 114 of 255.
    mask_fill, min_visible, layout
        As for `Pipeline.apply`.

    Returns
    -------
    Sample
        Its boxes, keypoints and stacks of masks are the four samples' in turn. `kept` counts
        through all of their boxes, so it indexes their labels once those are concatenated.

    Examples
    --------
    >>> tiles = [Sample(np.full((4, 4), value, np.uint8)) for value in (1, 2, 3, 4)]
    >>> np.unique(mosaic(tiles, 4, rng=0).image)
    array([1, 2, 3, 4], dtype=uint8)
    """
    if not all(
        isinstance(one, Sample) for one in checks.items("samples", samples, 4, "four Samples")
    ):
        raise TypeError(checks.wrong("samples", "four Samples, as Pipeline.apply returns", samples))
    size, share = SHAPE.check("shape", shape), number(0, 1).check("min_visible", min_visible)
    views = [as_view(sample.image, layout) for sample in samples]
    specs = [view.spec for view in views]
    if (
        len({spec.resized(1, 1) for spec in specs}) > 1
        or specs[0].batch > 1
        or specs[0].has_missing
        or specs[0].quantized
    ):
        got = ", ".join(f"{spec.dtype} of shape {spec.shape}" for spec in specs)
        raise ValueError(
            f"samples must each be one plain image, of one dtype and channels: got {got}"
        )

    dice = Dice(next(keys_of(rng)))
    y, x = (round(dice.uniform(side / 4, side * 3 / 4)) for side in size)
    places = [
        spec.whole.shifted(y - spec.size[0] * (i < 2), x - spec.size[1] * (i % 2 == 0))
        for i, spec in enumerate(specs)
    ]
    result, spec = blank(specs[0].resized(*size)), specs[0]
    value = _GREY * full_scale(spec.dtype) if border_value is None else border_value
    fill = fill_pixel(check_border_value("border_value", value), spec)
    result.planes()[...] = fill[:, None, None].repeat(size[1], axis=2)
    for view, place in zip(views, places, strict=True):
        shown, part = _overlap(place, size)
        result.part(*shown).array[...] = view.part(*part).array

    fields: dict[str, Any] = {}
    if _all_have(samples, "mask"):
        fields["mask"] = _mask(samples, places, size, mask_fill)
    if _all_have(samples, "boxes"):
        fields |= _boxes(samples, places, size, share)
    if _all_have(samples, "keypoints"):
        fields |= _keypoints(samples, places, size)
    return Sample(result.array, **fields)


def _overlap(place: Region, size: Size) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """What shows of an image there: in the result, and in the image."""
    shown = Region(
        max(place.left, 0), max(place.top, 0), min(place.right, size[1]), min(place.bottom, size[0])
    )
    return shown.slices, shown.shifted(-place.top, -place.left).slices


def _all_have(samples: Sequence[Sample], name: str) -> bool:
    count = sum(getattr(sample, name) is not None for sample in samples)
    if count % 4:
        raise ValueError(f"{count} of the four samples have {name}: give the others empty ones")
    return count > 0


def _mask(samples: Sequence[Sample], places: list[Region], size: Size, fill: object) -> Array:
    masks = [checked_mask(s.mask, place.size) for s, place in zip(samples, places, strict=True)]
    if len({mask.ndim for mask in masks}) > 1:
        raise ValueError("the samples' masks must all be HW, or all be stacks")
    is_stack, dtype = masks[0].ndim == 3, np.result_type(*([m for m in masks if m.size] or masks))
    result: Array = allocate((sum(map(len, masks)), *size) if is_stack else size, dtype)
    result[...], first = checked_fill(fill, dtype), 0
    for mask, place in zip(masks, places, strict=True):
        shown, part = _overlap(place, size)
        planes = result[first : first + len(mask)] if is_stack else result
        planes[..., *shown], first = mask[..., *part], first + len(mask)
    return result


def _boxes(
    samples: Sequence[Sample], places: list[Region], size: Size, share: float
) -> dict[str, Any]:
    format = samples[0].box_format
    if any(sample.box_format != format for sample in samples):
        raise ValueError("the samples' boxes must have one box_format")
    pairs = zip(samples, places, strict=True)
    whole = np.concatenate(
        [as_boxes(s.boxes, format, place.size) + place[:2] * 2 for s, place in pairs]
    )
    boxes, kept = clipped(whole, whole, size, share)
    boxes = in_format(boxes, format, size).astype(float_type(samples[0].boxes))
    return {"boxes": boxes, "kept": kept, "box_format": format}


def _keypoints(samples: Sequence[Sample], places: list[Region], size: Size) -> dict[str, Any]:
    sets, flags = [], []
    for sample, place in zip(samples, places, strict=True):
        if not (points := checked_keypoints(sample.keypoints)).size:
            continue
        points[..., :2] += place[:2]
        inside = ((points[..., :2] >= -0.5) & (points[..., :2] + 0.5 <= size[::-1])).all(axis=-1)
        sets.append(points)
        flags.append(inside if sample.visible is None else inside & sample.visible)
    if not sets:
        points = checked_keypoints(samples[0].keypoints)
        return {"keypoints": points, "visible": np.zeros(points.shape[:-1], bool)}
    if len({points.shape[1:] for points in sets}) > 1 or sets[0].ndim < 2:
        got = ", ".join(str(points.shape) for points in sets)
        raise ValueError(f"the samples' keypoints may differ only in their first axis, got {got}")
    keypoints = np.concatenate(sets).astype(float_type(samples[0].keypoints))
    return {"keypoints": keypoints, "visible": np.concatenate(flags)}
