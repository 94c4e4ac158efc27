"""Points, and other small arrays of real numbers, as arguments."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import wrong

Floats = NDArray[np.float64]


def as_rectangular(name: str, value: object) -> NDArray[Any]:
    """`np.asarray`, with an error for ragged lists that names the argument."""
    try:
        return np.asarray(value)
    except ValueError:
        if not isinstance(value, list | tuple):  # an array-like's own complaint
            raise
        raise ValueError(wrong(name, "numbers in rows of one length", value)) from None


def as_reals(name: str, value: ArrayLike, *, finite: bool = True) -> Floats:
    """A fresh float64 array of any shape."""
    given = as_rectangular(name, value)
    if given.dtype.kind not in "iuf" and given.dtype.name != "bfloat16":
        raise TypeError(wrong(name, "real numbers", value))
    reals = given.astype(np.float64)
    if finite and not np.isfinite(reals).all():
        raise ValueError(wrong(name, "finite", value))
    return reals


def as_points(name: str, value: ArrayLike, *, finite: bool = True) -> Floats:
    """A fresh (..., 2) of x and y."""
    points = as_reals(name, value, finite=finite)
    if points.shape == (0,):  # a list that happens to be empty
        return points.reshape(0, 2)
    if points.shape[-1:] != (2,):
        raise ValueError(f"{name} must have (x, y) on its last axis, got shape {points.shape}")
    return points


def homogeneous(points: Floats) -> Floats:
    """(x, y, 1) for each (x, y)."""
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
