"""Coordinates that training has driven to NaN or an infinity.

On arrays they show the border, which in a network would pass for a healthy result. Here the
operator runs on harmless coordinates, and what they gave is then made NaN, as is its gradient.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS
from .._arrays.matrix import as_matrices
from .._arrays.view import View
from .._ops.warp import check_map


def find_lost(operator: str, arguments: dict[str, Any], map_is_learnt: bool) -> Array | None:
    """Which pixels have no finite coordinates, if any. It broadcasts to (results, height, width).

    In a fixed map, or beside a `border_value`, NaN is how a caller marks a pixel as outside.
    """
    if "matrix" in arguments:
        matrices = as_matrices(arguments["matrix"], affine=operator == "warp_affine")
        finite = np.isfinite(matrices).all(axis=(-2, -1), keepdims=True)
    elif map_is_learnt and arguments["border_value"] is None:
        maps = check_map(arguments["map_xy"])
        finite = np.isfinite(maps[..., 0]) & np.isfinite(maps[..., 1])
    else:
        return None
    return None if finite.all() else np.asarray(~finite)


def made_harmless(arguments: dict[str, Any], lost: Array) -> dict[str, Any]:
    """The arguments, with the identity for each lost matrix, or the origin for each lost pixel."""
    name = "matrix" if "matrix" in arguments else "map_xy"
    coordinates = np.array(arguments[name])
    if name == "matrix":
        np.copyto(coordinates, np.eye(*coordinates.shape[-2:]), "unsafe", lost)
    else:
        coordinates[lost] = 0
    return arguments | {name: coordinates}


def mark_lost(result: Array, layout: str, lost: Array) -> None:
    """Write NaN over every channel of the lost pixels."""
    view = View(result, LAYOUTS[layout], None)
    np.copyto(view.planes(), np.nan, "unsafe", lost[..., None, :, :, None])
    if view.array is not result:
        result[...] = view.array
