"""The arguments that several of `Pipeline`'s methods share, checked, as fields for their steps.

Each imports its own operator, as the methods do.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._options import DIRECTIONS, SAMPLERS, Border
from .alpha import check_premultiply


def size(shape: object) -> tuple[int, int]:
    return checks.pair("shape", shape, checks.integer)


def times(counts: Any) -> tuple[int, ...]:
    from .._ops.expand import check_times

    if checks.is_sequence(counts) and len(counts) > 2:
        return check_times(counts, len(counts))
    return checks.pair("times", counts, checks.integer)


def resampling(
    interpolation: object,
    antialias: object,
    align_corners: object,
    premultiply: object,
    linear_light: object,
    box: object = None,
) -> dict[str, Any]:
    """The fields that the resizing steps share, checked."""
    from .._ops.resize import check_resize_options

    method, widen, _, align = check_resize_options(interpolation, antialias, box, align_corners)
    return {
        "interpolation": method,
        "antialias": widen,
        "align_corners": align,
        **light(premultiply, linear_light),
    }


def light(premultiply: object, linear_light: object) -> dict[str, Any]:
    return {
        "premultiply": check_premultiply(premultiply),
        "linear_light": checks.flag("linear_light", linear_light),
    }


def sampling(
    interpolation: object,
    border: object,
    border_value: object,
    premultiply: object,
    default_border: Border = "replicate",
) -> dict[str, Any]:
    """The fields that the warping steps share, checked."""
    from .border_values import check_border

    method = checks.choice("interpolation", interpolation, SAMPLERS)
    return {
        "interpolation": method,
        "premultiply": check_premultiply(premultiply),
        **check_border(border, border_value, default_border),
    }


def warp(
    matrix: ArrayLike,
    affine: bool,
    shape: object,
    direction: object,
    antialias: object,
    image_index: Any,
) -> dict[str, Any]:
    """The fields of the two warps, checked."""
    from .._arrays.matrix import as_matrices, inverted
    from .frozen import FrozenArray

    matrices = as_matrices(matrix, affine=affine)
    direction = checks.choice("direction", direction, DIRECTIONS)
    if direction == "src_to_dst":
        inverted(matrices)  # For its checks.
    if image_index is not None:
        if not checks.is_sequence(image_index):
            raise TypeError(checks.wrong("image_index", "a sequence of indices", image_index))
        image_index = tuple(checks.integer("image_index", index, 0) for index in image_index)
    return {
        "matrix": FrozenArray.of(np.asarray(matrix, np.float64)),
        "shape": None if shape is None else size(shape),
        "direction": direction,
        "antialias": checks.flag("antialias", antialias),
        "image_index": image_index,
    }
