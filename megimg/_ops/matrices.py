"""The functions of `megimg.matrices`."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import reduce, wraps
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.boxes import as_boxes, bounds_of, corners_of
from .._arrays.layouts import Shape
from .._arrays.matrix import Matrices, as_matrices, inverted
from .._arrays.points import Floats, as_points, as_reals, homogeneous
from .._options import DIRECTIONS, Direction
from .fitting import MODELS, Kind, fit
from .small_fits import MOST_POINTS, fit_small_set

P = ParamSpec("P")
_NUMBERS = {int, float, np.float64, np.float32, np.int64, np.int32}


def _never_compiled(function: Callable[P, Floats]) -> Callable[P, Floats]:
    """`torch.compile` would turn its NumPy into tensor operators, which fail or round otherwise."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Floats:
        # `is_compiling` is false in a frame without tensors, even if its callees will be traced.
        disable = getattr(sys.modules.get("torch._dynamo"), "disable", None)
        run: Callable[P, Floats] = disable(function) if disable else function
        return run(*args, **kwargs)

    return call


@_never_compiled
def from_points(src_xy: ArrayLike, dst_xy: ArrayLike, *, kind: Kind) -> Matrices:
    """The matrix of the warp that takes points of the source to places in the result.

    With more points than `kind` needs, the sum of the squared distances in the result is least.

    Parameters
    ----------
    src_xy, dst_xy : array_like
        (P, 2) points, x first, that pair up in order. Either may be a stack, (N, P, 2), and
        OpenCV's (P, 1, 2) is one set.
    kind : str
        similarity (turn, scale and move, never mirror; 2 points or more), affine (3 or more, not
        on one line) or perspective (4 or more, some four with no three on one line).

    Returns
    -------
    ndarray
        Destination to source, in float64: 2x3, or 3x3 for perspective. A stack for a stack.

    Examples
    --------
    >>> from_points([(10, 20), (30, 20)], [(0, 0), (10, 0)], kind="similarity")
    array([[ 2.,  0., 10.],
           [ 0.,  2., 20.]])
    """
    kind = checks.choice("kind", kind, MODELS)
    src, dst = _point_sets("src_xy", src_xy), _point_sets("dst_xy", dst_xy)
    count = src.shape[-2]
    if dst.shape[-2] != count:
        raise ValueError(f"src_xy and dst_xy must pair up, got {count} and {dst.shape[-2]} points")
    if src.ndim == dst.ndim == 2 and count <= MOST_POINTS and (one := _fit_one(src, dst, kind)):
        return np.array(one)
    stack = _common_stack(src_xy=src.shape[:-2], dst_xy=dst.shape[:-2])
    sets = (*(stack or (1,)), count, 2)
    matrices = fit(np.broadcast_to(src, sets), np.broadcast_to(dst, sets), kind)
    matrices = matrices.reshape(*stack, 3, 3)
    if kind != "perspective":
        return matrices[..., :2, :] + 0.0
    # The last entry is 1 by custom, unless the result's origin is on the horizon and it is 0.
    last, largest = matrices[..., 2:, 2:], np.abs(matrices[..., 2:, :]).max(-1, keepdims=True)
    return matrices / np.where(np.abs(last) > 1e-9 * largest, last, largest) + 0.0


@_never_compiled
def affine(
    *,
    degrees: ArrayLike = 0,
    scale: ArrayLike = 1,
    shear_degrees: ArrayLike = 0,
    translate_xy: ArrayLike = (0, 0),
    center_xy: ArrayLike = (0, 0),
) -> Matrices:
    """The matrix that scales, shears and turns a picture about a centre, and then moves it.

    An argument with one more axis in front, of length N, makes a stack of N matrices.

    Parameters
    ----------
    degrees : number
        Counter-clockwise, as the picture is seen. Multiples of 90 are exact.
    scale : number or (y, x) pair
        Above 1 enlarges, and a pair such as (1, -1) mirrors. A stack is (N, 1) or (N, 2).
    shear_degrees : number
        Along x: above 0, upright lines lean to the right, as italics do.
    translate_xy : (x, y)
        How far the picture moves, rightwards and downwards.
    center_xy : (x, y)
        The point that stays. A picture's own centre is ((width - 1) / 2, (height - 1) / 2).

    Returns
    -------
    ndarray
        Destination to source, in float64: 2x3 or (N, 2, 3).

    Examples
    --------
    >>> affine(scale=2, translate_xy=(10, 0))
    array([[ 0.5,  0. , -5. ],
           [ 0. ,  0.5,  0. ]])
    """
    if rows := _one_affine(degrees, scale, shear_degrees, translate_xy, center_xy):
        return np.array(rows)
    turn, shear = as_reals("degrees", degrees), as_reals("shear_degrees", shear_degrees)
    shift, centre = as_points("translate_xy", translate_xy), as_points("center_xy", center_xy)
    factors = np.atleast_1d(as_reals("scale", scale))
    if factors.shape[-1] not in (1, 2):
        raise ValueError(
            "scale must be a number, a (y, x) pair, or a stack of shape (N, 1) or (N, 2), "
            f"got shape {factors.shape}"
        )
    if (np.abs(factors) < np.finfo(np.float64).tiny).any():
        raise ValueError(checks.wrong("scale", "other than 0", scale))
    if (np.abs(shear) >= 90).any():
        raise ValueError(checks.wrong("shear_degrees", "between -90 and 90", shear_degrees))
    stack = _common_stack(
        degrees=turn.shape,
        scale=factors.shape[:-1],
        shear_degrees=shear.shape,
        translate_xy=shift.shape[:-1],
        center_xy=centre.shape[:-1],
    )
    if stack == (2,):
        others_stack = turn.ndim > 0 or max(factors.ndim, shift.ndim, centre.ndim) > 1
        if isinstance(shear_degrees, tuple | list) and not others_stack:
            raise ValueError(
                f"shear_degrees is one angle, along x, but {shear_degrees!r} looks like an (x, y) "
                "pair: for a stack of two matrices, give it as an array"
            )
        is_pair = isinstance(scale, tuple) and tuple not in map(type, (degrees, shear_degrees))
        if factors.shape == (2,) and factors[0] != factors[1] and not is_pair:
            y, x = factors.tolist()
            raise ValueError(
                f"beside a stack of two, scale={scale!r} is ambiguous: give [[{y:g}], [{x:g}]] to "
                f"scale each picture, or [[{y:g}, {x:g}]] * 2 to stretch both"
            )

    # Each step is undone in reverse order, which needs no inversion and keeps simple cases exact.
    cos, sin = _cos_sin(turn)
    lean = np.tan(np.radians(shear))
    matrices = np.empty((*stack, 2, 3))
    linear = matrices[..., :2]
    linear[..., 0, 0], linear[..., 0, 1] = cos + lean * sin, lean * cos - sin
    linear[..., 1, 0], linear[..., 1, 1] = sin, cos
    linear /= np.flip(factors, axis=-1)[..., None]
    matrices[..., 2] = centre - (linear * (centre + shift)[..., None, :]).sum(axis=-1)
    return matrices + 0.0


@_never_compiled
def map_points(
    matrix: ArrayLike, src_xy: ArrayLike, *, direction: Direction = "dst_to_src"
) -> Floats:
    """Where points of the source land in the warped picture.

    Parameters
    ----------
    matrix, direction
        As given to the warp: 2x3 or 3x3, or a stack of N.
    src_xy : array_like
        (..., 2) points, x first. With a stack of matrices: (N, P, 2), a set for each, or (P, 2)
        for all.

    Returns
    -------
    ndarray
        float64, shaped like `src_xy`, or (N, P, 2) for a stack. A NaN point stays NaN, and one
        that a perspective sends to infinity is not finite.

    Examples
    --------
    >>> map_points([[1, 0, 2], [0, 1, 1]], [(10, 10)])
    array([[8., 9.]])
    """
    matrices = as_matrices(matrix, affine=None)
    if checks.choice("direction", direction, DIRECTIONS) == "dst_to_src":
        matrices = inverted(matrices)
    points = as_points("src_xy", src_xy, finite=False)
    if matrices.ndim == 3:
        _common_stack(matrix=matrices.shape[:1], src_xy=points.shape[:-2])
    with np.errstate(all="ignore"):
        mapped = homogeneous(points) @ matrices.swapaxes(-1, -2)
        return mapped[..., :2] / mapped[..., 2:]


@_never_compiled
def map_boxes(
    matrix: ArrayLike, boxes: ArrayLike, *, direction: Direction = "dst_to_src"
) -> Floats:
    """The bounds, in the warped picture, of boxes of the source. They are not clipped.

    Parameters
    ----------
    matrix, direction
        As given to the warp: one 2x3 or 3x3.
    boxes : array_like
        (n, 4) of left, top, right and bottom, in pixel edges.

    Examples
    --------
    >>> map_boxes([[-1, 0, 99], [0, 1, 0]], [(0, 5, 10, 20)])
    array([[ 90.,   5., 100.,  20.]])
    """
    if as_matrices(matrix, affine=None).ndim > 2:
        raise ValueError(f"matrix must be a single one, got shape {np.shape(matrix)}")
    corners = corners_of(as_boxes(boxes, "xyxy", (1, 1)))
    return bounds_of(map_points(matrix, corners, direction=direction))


@_never_compiled
def compose(*matrices: ArrayLike, direction: Direction = "dst_to_src") -> Matrices:
    """The matrix of one warp that does what these warps do, from the first to the last.

    Each is 2x3 or 3x3, or a stack of N. The result is 2x3 if all of them are.

    Examples
    --------
    >>> compose(affine(scale=2), affine(translate_xy=(10, 0)))
    array([[ 0.5,  0. , -5. ],
           [ 0. ,  0.5,  0. ]])
    """
    square = [as_matrices(matrix, affine=None) for matrix in matrices]
    _common_stack(**{f"matrix {i}": matrix.shape[:-2] for i, matrix in enumerate(square, 1)})
    if checks.choice("direction", direction, DIRECTIONS) == "src_to_dst":
        square.reverse()
    rows = max((np.shape(matrix)[-2] for matrix in matrices), default=2)
    return reduce(np.matmul, square, np.eye(3))[..., :rows, :] + 0.0


@_never_compiled
def invert(matrix: ArrayLike) -> Matrices:
    """The matrix that undoes a 2x3 or 3x3 one, or each of a stack, in float64 and the same shape.

    Examples
    --------
    >>> invert([[2, 0, 10], [0, 2, 0]])
    array([[ 0.5,  0. , -5. ],
           [ 0. ,  0.5,  0. ]])
    """
    inverses = inverted(as_matrices(matrix, affine=None))
    return inverses[..., : np.shape(matrix)[-2], :].copy()


def _one_affine(
    degrees: Any, scale: Any, shear: Any, shift: Any, centre: Any
) -> list[list[float]] | None:
    """`affine` for plain, valid numbers, in a tenth of NumPy's time. None for anything else."""
    scale = (scale, scale) if type(scale) in _NUMBERS else scale
    for pair in scale, shift, centre:
        if type(pair) not in (tuple, list) or len(pair) != 2:
            return None
    numbers = degrees, shear, *scale, *shift, *centre
    for number in numbers:
        if type(number) not in _NUMBERS or not -1e15 < number < 1e15:
            return None
    degrees, shear, y_scale, x_scale, right, down, x, y = map(float, numbers)
    if abs(y_scale) < 1e-15 or abs(x_scale) < 1e-15 or abs(shear) >= 90:
        return None
    radians, lean = math.radians(degrees % 360), math.tan(math.radians(shear))
    cos, sin = math.cos(radians), math.sin(radians)
    if degrees % 90 == 0:
        cos, sin = round(cos), round(sin)
    a, b = (cos + lean * sin) / x_scale + 0.0, (lean * cos - sin) / x_scale + 0.0
    c, d, right, down = sin / y_scale + 0.0, cos / y_scale + 0.0, x + right, y + down
    return [[a, b, x - (a * right + b * down) + 0.0], [c, d, y - (c * right + d * down) + 0.0]]


def _fit_one(src: Floats, dst: Floats, kind: Kind) -> list[list[float]] | None:
    """`from_points` for one set, or None if it needs more care."""
    before, after = ([complex(x, y) for x, y in points.tolist()] for points in (src, dst))
    rows = fit_small_set(before, after, kind)
    if not rows or kind != "perspective":
        return rows and [[a + 0.0, b + 0.0, c + 0.0] for a, b, c in rows[:2]]
    last = rows[2][2]
    if abs(last) <= 1e-8 * max(map(abs, rows[2])):
        return None
    return [[a / last + 0.0, b / last + 0.0, c / last + 0.0] for a, b, c in rows]


def _point_sets(name: str, value: ArrayLike) -> Floats:
    points = as_points(name, value)
    if points.ndim > 2 and points.shape[-2] == 1:  # as OpenCV holds them; one point is never a set
        points = points[..., 0, :]
    if points.ndim not in (2, 3):
        raise ValueError(f"{name} must have shape (P, 2) or (N, P, 2), got shape {points.shape}")
    return points


def _common_stack(**stacks: Shape) -> Shape:
    """(N,) if any of these arguments is a stack, which then all that are must agree on; or ()."""
    given = {name: stack for name, stack in stacks.items() if stack}
    lengths = set(given.values())
    if len(lengths) > 1 or any(len(stack) > 1 for stack in lengths):
        got = ", ".join(f"{'x'.join(map(str, stack))} in {name}" for name, stack in given.items())
        raise ValueError(f"stacks must have one axis and the same length, got {got}")
    return lengths.pop() if lengths else ()


def _cos_sin(degrees: Floats) -> tuple[Floats, Floats]:
    radians = np.radians(degrees % 360)
    pair = np.array([np.cos(radians), np.sin(radians)])
    cos, sin = np.where(degrees % 90 == 0, pair.round(), pair)
    return cos, sin
