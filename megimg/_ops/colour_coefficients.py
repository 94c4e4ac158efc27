"""Each colour code as one of the kernel's methods and the numbers that it needs."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .colour_codes import FRAMES, ORDERS, Code

Method = IntEnum(
    "Method",
    "MOVE GREY MATRIX RGB_TO_YUV FROM_420 TO_420 TO_HSV TO_HLS FROM_HSV FROM_HLS TO_LAB FROM_LAB",
    start=0,
)
# (k0 * a + k1 * b + k2 * c + bias) >> shift, as (k0, k1, k2, bias, shift). Each k fits int16.
Row = Sequence[int]
# Three rows, and two gains whose meaning is the method's.
Integers = tuple[Sequence[Row], tuple[int, int]]

_LUMA = np.array([0.299, 0.587, 0.114])
_HD_LUMA = np.array([0.2126, 0.7152, 0.0722])
_RED, _, _BLUE = np.eye(3)
_RGB_TO_YUV = np.array([_LUMA, 0.492 * (_BLUE - _LUMA), 0.877 * (_RED - _LUMA)])
_YUV_TO_RGB = np.array([[1, 0, 1.140], [1, -0.395, -0.581], [1, 2.032, 0]])
_RGB_TO_YCRCB = np.array([_LUMA, 0.713 * (_RED - _LUMA), 0.564 * (_BLUE - _LUMA)])
_RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_CURVES_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def _centred(ku: int, kv: int, bias: int, shift: int) -> Row:
    """A row on U and V, from its weights on U - 128 and V - 128."""
    return ku, kv, 0, bias - 128 * (ku + kv), shift


def _plus_luma(ku: int, kv: int, shift: int) -> Row:
    ku, kv, _, bias, _ = _centred(ku, kv, 1 << shift - 1, shift)
    return 1 << shift, ku, kv, bias, shift


# MegEngine's own integers, which define these conversions on uint8.
_TO_YUV_LEVELS: Integers = [(4899, 9617, 1868, 8192, 14)] * 3, (8061, 14369)
_FROM_YUV_LEVELS: Integers = (
    [_plus_luma(0, 18678, 14), _plus_luma(-6472, -9519, 14), _plus_luma(33292 // 2, 0, 13)],
    (0, 0),
)
_FROM_FRAME_LEVELS: dict[str | None, Integers] = {
    # -(x >> 8) is (255 - x) >> 8.
    "JPEG": (
        [_centred(0, 359, 0, 8), _centred(-88, -183, 255, 8), _centred(454, 0, 0, 8)],
        (256, 0),
    ),
    "BT601": (
        [_centred(0, 102, -1160, 0), _centred(-25, -52, -1160, 0), _centred(128, 0, -1160, 0)],
        (18997, 6),
    ),
}


class Coefficients(NamedTuple):
    """What the kernel reads. `integers` and `reals` are laid out as its structs of those names."""

    method: int
    integers: Array
    reals: Array
    opaque: bytes
    turn: int
    """The hues that make one."""
    src_reversed: bool = False
    dst_reversed: bool = False
    chroma_reversed: bool = False


@lru_cache(maxsize=256)
def coefficients_for(code: Code, dtype: np.dtype[Any]) -> Coefficients:
    return _packed(*_numbers(code, full_scale(dtype)), dtype, code.name.endswith("_FULL"))._replace(
        src_reversed=code.source.startswith("BGR"),
        dst_reversed=code.target.startswith("BGR"),
        chroma_reversed=bool({"NV21", "YV12"} & {code.source, code.target}),
    )


def _packed(
    method: Method,
    matrices: Array,
    levels: Integers,
    dtype: np.dtype[Any],
    fills_byte: bool = False,
) -> Coefficients:
    full, (rows, gains) = full_scale(dtype), levels
    turn = 360 if full != 255 else 256 if fills_byte else 180
    integers = [(k0 & 0xFFFF | k1 << 16, k2 & 0xFFFF, *rest) for k0, k1, k2, *rest in rows]
    # 16-bit floats are moved as they are, but converted in float32.
    widened = full == 1 and dtype.itemsize == 2 and method != Method.MOVE
    return Coefficients(
        method,
        np.append(integers, gains).astype(np.int32),
        np.append(np.broadcast_to(matrices, (2, 3, 4)), [full, 1 / full, turn, turn / 6, 1 / turn]),
        np.array(full, np.float32 if widened else dtype).tobytes(),
        turn,
    )


def matrix_coefficients(matrix: Array, offsets: Array, dtype: np.dtype[Any]) -> Coefficients:
    """For any 3x3 matrix and three offsets, in stored units."""
    affine = _affine(matrix, offsets)
    return _packed(Method.MATRIX, affine, ([_fixed(row) for row in affine], (0, 0)), dtype)


def _numbers(code: Code, full: int) -> tuple[Method, Array, Integers]:
    no_matrix, no_levels = np.zeros(4), ([(0,) * 5] * 3, (0, 0))
    if code.only_moves:
        return Method.MOVE, no_matrix, no_levels
    if code.source in FRAMES:
        levels = _FROM_FRAME_LEVELS.get(code.standard) or _from_frame(_to_frame(code.standard))
        return Method.FROM_420, no_matrix, levels
    if code.target in FRAMES:
        luma, *chroma = _to_frame(code.standard)
        # Chroma is weighed from sums of four pixels.
        rows = [_fixed(luma), *(_fixed(row / [4, 4, 4, 1]) for row in chroma)]
        return Method.TO_420, no_matrix, (rows, (0, 0))

    forward = code.source in ORDERS
    space = code.target if forward else code.source
    middle = 0.5 if full == 1 else (full + 1) / 2
    if space in ("GRAY", "YUV") and forward:
        on_levels = Method.RGB_TO_YUV if full == 255 else Method.MATRIX
        method = Method.GREY if space == "GRAY" else on_levels
        return method, _affine(_RGB_TO_YUV, [0, middle, middle]), _TO_YUV_LEVELS
    if space == "YUV":
        offsets = -middle * _YUV_TO_RGB[:, 1:].sum(axis=1)
        return Method.MATRIX, _affine(_YUV_TO_RGB, offsets), _FROM_YUV_LEVELS
    if space in ("XYZ", "YCrCb"):
        matrix = (
            _affine(_RGB_TO_XYZ) if space == "XYZ" else _affine(_RGB_TO_YCRCB, [0, middle, middle])
        )
        matrix = matrix if forward else _inverse(matrix)
        return Method.MATRIX, matrix, ([_fixed(row) for row in matrix], (0, 0))
    method = Method[f"{'TO' if forward else 'FROM'}_{space.upper()}"]
    return method, _lab(full, forward) if space == "Lab" else no_matrix, no_levels


def _lab(full: int, forward: bool) -> Array:
    """The matrices before and after Lab's cube root."""
    relative_to_white = _affine(_RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True))
    stored = _affine(_CURVES_TO_LAB, [-16, 0, 0])
    if full == 255:
        stored[0] *= 255 / 100
        stored[1:, 3] = 128
    if forward:
        return np.array([relative_to_white, stored])
    return np.array([_inverse(stored), _inverse(relative_to_white)])


def _to_frame(standard: str | None) -> Array:
    """The matrix from RGB to a frame's Y, U and V."""
    luma = _HD_LUMA if standard == "BT709" else _LUMA
    black, luma_range, chroma_range = (0, 255, 255) if standard == "JPEG" else (16, 219, 224)
    u, v = (_BLUE - luma) / (2 - 2 * luma[2]), (_RED - luma) / (2 - 2 * luma[0])
    rows = np.array([luma * luma_range, u * chroma_range, v * chroma_range])
    return _affine(rows / 255, [black, 128, 128])


def _from_frame(to_frame: Array) -> Integers:
    """The way back, in 64ths of a level. Luma has the same gain in every channel."""
    matrix = _inverse(to_frame) * 64
    rows = [_fixed(np.array([ku, kv, 0, offset + 32])) for _, ku, kv, offset in matrix]
    return rows, (round(matrix[0, 0] * 65536 / 257), 6)


def _fixed(row: Array) -> Row:
    """Three weights and an offset, with as many fractional bits as fit, rounding to nearest."""
    shift = 15 - int(np.frexp(np.abs(row[:3]).max() * 1.001)[1])
    return *(round(k * 2**shift) for k in row[:3]), round((row[3] + 0.5) * 2**shift), shift


def _affine(matrix: Array, offsets: Sequence[float] | Array = (0, 0, 0)) -> Array:
    return np.column_stack([matrix, offsets]).astype(np.float64)


def _inverse(affine: Array) -> Array:
    # By cofactors, since LAPACK's last bits depend on the CPU.
    rows = affine[:, :3]
    cofactors = np.cross(np.roll(rows, -1, axis=0), np.roll(rows, -2, axis=0))
    matrix = cofactors.T / (rows[0] * cofactors[0]).sum()
    return _affine(matrix, -(matrix * affine[:, 3]).sum(axis=1))


@lru_cache(maxsize=256)
def transposed(code: Code, dtype: np.dtype[Any]) -> Coefficients:
    """For the gradient of a linear code."""
    forward = coefficients_for(code, dtype)
    method, reals = forward.method, forward.reals.copy()
    matrix = reals[:12].reshape(3, 4)
    matrix[:, :3], matrix[:, 3] = matrix[:, :3].T.copy(), 0
    if code.source == "GRAY":  # copies add up
        method, matrix[0, :3] = Method.GREY, 1
    return forward._replace(
        method=method,
        reals=reals,
        opaque=bytes(8),  # a dropped alpha gets zero, in whatever type the kernel works
        src_reversed=forward.dst_reversed,
        dst_reversed=forward.src_reversed,
    )
