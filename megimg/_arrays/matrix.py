"""Affine and perspective matrices as arguments."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import wrong

Matrices = NDArray[np.float64]

_IDENTITY = np.eye(3)
_SIZES = {
    True: ("2x3", [(2, 3), (3, 3)]),
    False: ("3x3", [(3, 3)]),
    None: ("2x3 or 3x3", [(2, 3), (3, 3)]),
}


def as_matrices(value: ArrayLike, *, affine: bool | None) -> Matrices:
    """One matrix or a stack, as a fresh (..., 3, 3). If `affine` is False, it must be 3x3."""
    sizes, shapes = _SIZES[affine]
    try:
        given = np.asarray(value)
    except ValueError:  # ragged
        raise ValueError(wrong("matrix", sizes, value)) from None
    if given.dtype.kind not in "iuf" and given.dtype.name != "bfloat16":
        raise TypeError(wrong("matrix", f"{sizes} real numbers", value))
    if given.shape == (0,) and affine is not None:  # a list that happens to be empty
        return np.empty((0, 3, 3))
    shape = given.shape
    if len(shape) > 3 or shape[-2:] not in shapes:
        raise ValueError(f"matrix must be {sizes}, or a stack of such, got shape {shape}")
    if shape[-2] == 3:
        if affine and (given[..., 2, :] != (0, 0, 1)).any():
            raise ValueError(
                f"matrix must be 2x3, or 3x3 with the last row 0 0 1, got shape {shape} with "
                "another: use warp_perspective"
            )
        return given.astype(np.float64, order="C")
    matrices = _IDENTITY.copy() if len(shape) == 2 else np.tile(_IDENTITY, (shape[0], 1, 1))
    matrices[..., :2, :] = given
    return matrices


def inverted(matrices: Matrices) -> Matrices:
    """The inverses of (..., 3, 3) matrices, from cofactors: simple ones come out exact."""
    if matrices.shape == (3, 3) and (rows := _one_inverse(matrices.ravel().tolist())):
        return np.array(rows).reshape(3, 3)
    if not np.isfinite(matrices).all():
        raise ValueError("matrix must be finite to be inverted, got NaN or an infinity")
    # Rows scaled by powers of two lose nothing, and keep the products in range.
    _, exponents = np.frexp(np.abs(matrices).max(axis=-1, keepdims=True))
    scaled = np.ldexp(matrices, -exponents)
    after, last = np.roll(scaled, -1, axis=-2), np.roll(scaled, -2, axis=-2)
    plus = np.roll(after, -1, axis=-1) * np.roll(last, -2, axis=-1)
    minus = np.roll(after, -2, axis=-1) * np.roll(last, -1, axis=-1)
    determinant = (scaled * (plus - minus))[..., 0, :].sum(axis=-1)
    # Singular means that the determinant is lost in the rounding of its own terms.
    terms = (np.abs(scaled) * (np.abs(plus) + np.abs(minus)))[..., 0, :].sum(axis=-1)
    if (np.abs(determinant) <= 1e-14 * terms).any():
        raise ValueError("matrix is singular: it flattens the picture, so it has no inverse")
    with np.errstate(over="ignore"):
        transposed = np.ldexp((plus - minus) / determinant[..., None, None], -exponents)
    if not np.isfinite(transposed).all():
        raise ValueError("matrix is too nearly singular: its inverse does not fit in float64")
    return np.ascontiguousarray(transposed.swapaxes(-1, -2) + 0.0)  # no negative zeros


def _one_inverse(entries: list[float]) -> list[float] | None:
    """The same bits in a tenth of NumPy's time, or None unless the matrix is plainly harmless."""
    for entry in entries:
        if entry and not 1e-30 < abs(entry) < 1e30:
            return None
    a, b, c, d, e, f, g, h, i = entries
    first, second, third = e * i - f * h, f * g - d * i, d * h - e * g
    determinant = a * first + b * second + c * third
    terms = abs(a) * (abs(e * i) + abs(f * h)) + abs(b) * (abs(f * g) + abs(d * i))
    if abs(determinant) <= 1e-13 * (terms + abs(c) * (abs(d * h) + abs(e * g))):
        return None
    cofactors = (
        *(first, h * c - i * b, b * f - c * e),
        *(second, i * a - g * c, c * d - a * f),
        *(third, g * b - h * a, a * e - b * d),
    )
    return [cofactor / determinant + 0.0 for cofactor in cofactors]
