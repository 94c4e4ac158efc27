"""The gradients of the warps, remap and rotate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.borders import BORDER_TAGS, BorderValue, fill_pixel
from .._arrays.checks import IntPair
from .._arrays.images import Array, Image
from .._arrays.matrix import as_matrices
from .._arrays.view import View, allocate
from .._ops import rotate as rotation
from .._ops.filters import FILTERS
from .._ops.sampling import Geometry, Sampling, check_sampling, unfolded
from .._ops.warp import map_geometry, matrix_geometry
from .._options import DIRECTIONS, Border, Direction, LayoutName, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .common import (
    Gradients,
    Wrt,
    answer,
    check_grad_output,
    narrowed,
    refuse_light,
    refuse_transparent,
    source_view,
    work_dtype,
)


def warp_affine(
    grad_output: ArrayLike,
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    interpolation: Sampler = "linear",
    antialias: bool = False,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    image_index: Sequence[int] | Array | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.warp_affine`, for the "image" or the "matrix"."""
    src, sampling = (
        source_view(image, layout),
        check_sampling(interpolation, border, border_value, premultiply),
    )
    geometry = matrix_geometry(src, as_matrices(matrix, affine=True), shape, direction, image_index)
    return _Backward(grad_output, src, geometry, sampling, antialias).of_warp(
        matrix, direction, wrt
    )


def warp_perspective(
    grad_output: ArrayLike,
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    interpolation: Sampler = "linear",
    antialias: bool = False,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    image_index: Sequence[int] | Array | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.warp_perspective`, for the "image" or the "matrix"."""
    src, sampling = (
        source_view(image, layout),
        check_sampling(interpolation, border, border_value, premultiply),
    )
    geometry = matrix_geometry(
        src, as_matrices(matrix, affine=False), shape, direction, image_index
    )
    return _Backward(grad_output, src, geometry, sampling, antialias).of_warp(
        matrix, direction, wrt
    )


def remap(
    grad_output: ArrayLike,
    image: Image,
    map_xy: ArrayLike,
    *,
    interpolation: Sampler = "linear",
    border: Border | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.remap`, for the "image" or the "map_xy"."""
    src, sampling = (
        source_view(image, layout),
        check_sampling(interpolation, border, border_value, premultiply),
    )
    backward = _Backward(grad_output, src, map_geometry(src, map_xy), sampling)

    def of_map() -> Array:
        maps = backward.geometry.coordinates
        return _like(map_xy, backward.of_coordinates(maps.shape[1:]), len(maps))

    return answer(wrt, image=backward.of_image, map_xy=of_map)


def rotate(
    grad_output: ArrayLike,
    image: Image,
    degrees: float,
    *,
    expand: bool = True,
    interpolation: Sampler = "linear",
    border: Border | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.rotate`."""
    src, sampling = (
        source_view(image, layout),
        check_sampling(interpolation, border, border_value, premultiply, "constant"),
    )
    degrees = checks.finite("degrees", degrees)
    size = rotation.rotated_size(src.height, src.width, degrees, checks.flag("expand", expand))
    backward = _Backward(grad_output, src, rotation.rotation_geometry(src, degrees, size), sampling)
    if rotation.only_turns(src.height, src.width, degrees, size):
        return answer(
            wrt, image=lambda: rotation.rotate(backward.dy.array, -degrees, layout=layout)
        )
    return answer(wrt, image=backward.of_image)


class _Backward:
    """A call of the sampler, to be run backwards."""

    def __init__(
        self,
        grad_output: ArrayLike,
        src: View,
        geometry: Geometry,
        sampling: Sampling,
        antialias: object = False,
    ) -> None:
        refuse_transparent(sampling.border)
        refuse_light(sampling.premultiply)
        self.filter, self.ties_up = FILTERS.get(sampling.interpolation), sampling.ties_up
        if checks.flag("antialias", antialias) and self.filter is not None:
            raise ValueError("antialias has no gradient in a warp; resize with antialias first")
        self.dy = View(check_grad_output(grad_output, geometry.result_shape(src)), src.layout, None)
        self.src, self.geometry = src, geometry
        self.border, self.fill = (
            BORDER_TAGS[sampling.border],
            fill_pixel(sampling.border_value, src),
        )

    def of_image(self) -> Array:
        dtype, (coordinates, _, images, _) = work_dtype(self.dy.array), self.geometry
        dx = View(allocate(self.src.array.shape, dtype, zeroed=True), self.src.layout, None)
        if not len(images):
            return narrowed(dx.array, self.dy.array.dtype)
        sums, dy = unfolded(dx, dtype), unfolded(self.dy, dtype)
        kernels.warp.scatter(
            sums, dy, coordinates, images, self.filter, self.ties_up, self.border, get_num_threads()
        )
        if sums is not dx:
            dx.planes()[...] = sums.array
        return narrowed(dx.array, self.dy.array.dtype)

    def of_coordinates(self, shape: tuple[int, ...]) -> Array:
        """An array of `shape` for each result, as the kernel lays it out."""
        coordinates, _, images, _ = self.geometry
        result = allocate((len(images), *shape), np.dtype(np.float64), zeroed=True)
        if self.filter is not None and len(images):
            self.src.require_computable("")
            dtype = work_dtype(self.dy.array, self.src.array)
            src, dy = unfolded(self.src, dtype), unfolded(self.dy, dtype)
            fill, threads = self.fill.astype(dtype), get_num_threads()
            kernels.warp.slopes(
                src, dy, coordinates, images, self.filter, self.border, fill, result, threads
            )
        return result

    def of_warp(self, matrix: ArrayLike, direction: str, wrt: Wrt) -> Gradients:
        @np.errstate(over="ignore", invalid="ignore")  # as in the kernel
        def of_matrix() -> Array:
            used = self.geometry.coordinates
            gradients = self.of_coordinates((self.dy.height, 3, 3)).sum(axis=1)
            if checks.choice("direction", direction, DIRECTIONS) == "src_to_dst":
                # `used` is the inverse of what was passed.
                gradients = -used.swapaxes(1, 2) @ gradients @ used.swapaxes(1, 2)
            rows = np.shape(matrix)[-2] if len(used) else 0
            return _like(matrix, gradients[:, :rows], len(used))

        return answer(wrt, image=self.of_image, matrix=of_matrix)


def _like(argument: ArrayLike, gradients: Array, count: int) -> Array:
    """A gradient for each result, as one for `argument`, which holds `count` matrices or maps."""
    given = np.asarray(argument)
    dtype: Any = np.float64 if given.dtype.kind in "iu" else given.dtype
    if count != len(gradients):
        with np.errstate(over="ignore", invalid="ignore"):
            gradients = gradients.sum(axis=0)
    return narrowed(gradients.reshape(given.shape), np.dtype(dtype))
