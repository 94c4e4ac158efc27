"""tile and repeat, which know no layouts and so take any rank and dtype."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.images import Array, Image, PlainImage, Result
from .._arrays.layouts import Shape
from .._arrays.matrix import Matrices
from .._arrays.missing import like
from .._arrays.points import as_rectangular
from .._arrays.quantized import Quantized
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, allocate, copied, resolve_layout
from .._machine import require_memory
from .._plans.adjoints import work_dtype
from .._plans.move import bounds, gather
from .._plans.plan import Effect, Plan, scaling
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .declaration import Argument, Kind, Op
from .gradients import Gradients, Wrt, answer, check_grad_output, refuse_quantized

_FEW_COPIES = 16


def _check_step_times(name: str, times: Any) -> tuple[int, ...]:
    if checks.is_sequence(times) and len(times) > 2:
        return check_times(times, len(times))
    return checks.pair(name, times, checks.integer)


class _Expansion(Op):
    has_own_function = True
    times = Argument(
        Kind("IntPair", _check_step_times, "One number, (y, x), or one for each axis.", "COUNTS"),
        "How many copies.",
    )


class Tile(_Expansion):
    """Lay copies side by side."""

    command = """Lay copies of a picture side by side. This makes four across and three down:

        megimg tile pattern.png -o wallpaper.png --times 4x3
    """

    def plan(self, spec: ImageSpec) -> Plan:
        return _ExpansionPlan(spec, self.times, tiled=True)


class Repeat(_Expansion):
    """Follow each element by its copies."""

    command = """Enlarge pictures by repeating each pixel.

        megimg repeat sprite.png -o large.png --times 8
    """

    def plan(self, spec: ImageSpec) -> Plan:
        return _ExpansionPlan(spec, self.times, tiled=False)


class _ExpansionPlan(Plan):
    only_copies = True

    def __init__(self, source: ImageSpec, times: tuple[int, ...], tiled: bool) -> None:
        layout, ones = source.layout, (1,) * source.layout.rank
        counts = layout.resized(ones, *times) if len(times) == 2 else check_times(times, len(ones))
        shape = tuple(n * count for n, count in zip(source.shape, counts, strict=True))
        self.source = source
        self.output = source._replace(shape=shape, layout=resolve_layout(shape, layout.name))
        self._counts, self._tiled = counts, tiled
        self._y, self._x = counts[layout.y_axis], counts[layout.x_axis]
        if layout.resized(counts, 1, 1) != ones:  # It multiplies channels or images too.
            self.effect = Effect.MAPS
        if self.output.channels != source.channels:
            self.output = self.output._replace(meaning=None)

    @property
    def matrix(self) -> Matrices | None:
        y, x = 1 / self._y, 1 / self._x
        return None if self._tiled else scaling(y, (y - 1) / 2, x, (x - 1) / 2)

    def needs(self, region: Region) -> Region:
        return self.source.whole if self.effect else bounds(*self._indices(region))

    def _indices(self, region: Region) -> tuple[Array, Array]:
        (height, width), y, x = (
            self.source.size,
            np.arange(*region.rows),
            np.arange(*region.columns),
        )
        return (y % height, x % width) if self._tiled else (y // self._y, x // self._x)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if region and self.effect:
            self.run_and_crop(src, dst, region)
        elif region:
            gather(src, dst, *self._indices(region))
        elif dst.array.flags.c_contiguous:
            kernels.expand.expand(
                src.array, dst.array, self._counts, self._tiled, get_num_threads()
            )
        else:
            dst.array[...] = _expand(src.array, self._counts, tiled=self._tiled)


@overload
def tile(array: PlainImage, times: Sequence[int]) -> Array: ...
@overload
def tile(array: Quantized, times: Sequence[int]) -> Quantized: ...
def tile(array: Image, times: Sequence[int]) -> Result:
    """Lay copies of an array side by side: `times` has a count for each axis.

    Examples
    --------
    >>> tile(np.array([[1, 2]]), (2, 3))
    array([[1, 2, 1, 2, 1, 2],
           [1, 2, 1, 2, 1, 2]])
    """
    return _expand(array, times, tiled=True)


@overload
def repeat(array: PlainImage, times: Sequence[int]) -> Array: ...
@overload
def repeat(array: Quantized, times: Sequence[int]) -> Quantized: ...
def repeat(array: Image, times: Sequence[int]) -> Result:
    """Follow each element by its copies: `times` has a count for each axis.

    Examples
    --------
    >>> repeat(np.array([[1, 2]]), (2, 3))
    array([[1, 1, 1, 2, 2, 2],
           [1, 1, 1, 2, 2, 2]])
    """
    return _expand(array, times, tiled=False)


def check_times(times: Any, rank: int) -> tuple[int, ...]:
    if type(times) is not tuple or len(times) != rank:
        times = checks.items("times", times, rank, f"a count for each of the array's {rank} axes")
    return tuple([checks.integer("times", count, 1, 2**62) for count in times])


def check_expansion(array: Image, times: object) -> tuple[Array, tuple[int, ...], Shape]:
    """The values, the counts and the result's shape."""
    src = array.data if isinstance(array, Quantized) else as_rectangular("array", array)
    counts = check_times(times, src.ndim)
    if not src.nbytes:
        raise ValueError(f"array must not be empty, got shape {src.shape} of {src.dtype}")
    return src, counts, tuple([n * t for n, t in zip(src.shape, counts, strict=True)])


def _expand(array: Image, times: object, *, tiled: bool) -> Result:
    src, counts, shape = check_expansion(array, times)
    return like(array, lambda values: _expanded(values, counts, shape, tiled), src)


def _expanded(src: Array, counts: tuple[int, ...], shape: Shape, tiled: bool) -> Array:
    dst = allocate(shape, src.dtype)
    if src.dtype.hasobject:  # references are counted, so they cannot be copied as bytes
        require_memory(dst.nbytes + 8 * sum(shape), "repeating objects")
        spread = np.tile if tiled else np.repeat
        indices = (spread(np.arange(n), t) for n, t in zip(src.shape, counts, strict=True))
        dst[...] = src[np.ix_(*indices)] if counts else src
    else:
        kernels.expand.expand(src, dst, counts, tiled, get_num_threads())
    return dst


def tile_gradient(
    grad_output: ArrayLike, array: Image, times: Sequence[int], *, wrt: Wrt = "image"
) -> Gradients:
    """The gradient of `megimg.tile`."""
    return _gradient(grad_output, array, times, wrt, tiled=True)


def repeat_gradient(
    grad_output: ArrayLike, array: Image, times: Sequence[int], *, wrt: Wrt = "image"
) -> Gradients:
    """The gradient of `megimg.repeat`."""
    return _gradient(grad_output, array, times, wrt, tiled=False)


def _gradient(
    grad_output: ArrayLike, array: Image, times: object, wrt: Wrt, *, tiled: bool
) -> Gradients:
    refuse_quantized("array", array)
    _, counts, shape = check_expansion(array, times)
    dy = check_grad_output(grad_output, shape)

    def by_image() -> Array:
        total = dy
        with np.errstate(over="ignore", invalid="ignore"):
            # Outer axes first: their runs are long, and leave less for the inner ones.
            for axis, count in enumerate(counts):
                if count > 1:
                    total = _sum(_copies(total, axis, count, tiled))
            is_ready = total is not dy and total.dtype == dy.dtype and total.flags.c_contiguous
            return total if is_ready else copied(total, dy.dtype)

    return answer(wrt, image=by_image)


def _copies(array: Array, axis: int, count: int, tiled: bool) -> Array:
    """A view whose first axis runs over the copies along `axis`."""
    split = (count, -1) if tiled else (-1, count)
    shape = (*array.shape[:axis], *split, *array.shape[axis + 1 :])
    return np.moveaxis(array.reshape(shape), axis if tiled else axis + 1, 0)


def _sum(copies: Array) -> Array:
    is_long = len(copies) > _FEW_COPIES  # a long sum in float32 would lose its later terms
    dtype = np.dtype(np.float64) if is_long else work_dtype(copies)
    require_memory(copies[0].size * dtype.itemsize, "the sum of the copies")
    if is_long:
        return np.asarray(copies.sum(axis=0, dtype=dtype))
    # NumPy's reductions are slow over a short inner axis.
    total: Array = np.add(copies[0], copies[1], dtype=dtype)
    for copy in copies[2:]:
        total += copy
    return total
