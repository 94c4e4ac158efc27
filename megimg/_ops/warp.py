"""warp_affine, warp_perspective and remap."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np

from .._arrays import checks
from .._arrays.images import Array
from .._arrays.limits import MAX_SIDE
from .._arrays.matrix import as_matrices, inverted
from .._arrays.points import as_rectangular
from .._arrays.spec import ImageSpec
from .._arrays.view import View, copied
from .._options import DIRECTIONS, SAMPLERS, Sampler
from .._plans.adjoints import narrowed
from .._plans.alpha import HiddenColoursKept
from .._plans.light import Light, light_for
from .._plans.plan import Effect, Plan
from .._plans.warp import Geometry, WarpPlan
from . import arguments
from .arguments import AS_SIZE, SHAPE, Bordered, border_argument, choice
from .declaration import Argument, Kind, Shell


class Sampling(Bordered):
    """An operator that reads an image at positions of its own choosing."""

    interpolation = Argument(choice("Sampler", SAMPLERS), "The filter.", "linear")
    border = border_argument("replicate")
    premultiply = arguments.PREMULTIPLY
    nodata = arguments.NODATA

    def sampling_plan(
        self,
        spec: ImageSpec,
        geometry: Geometry,
        antialias: bool = False,
        interpolation: Sampler | None = None,
        shows_gaps: bool = False,
    ) -> Plan:
        def planned(light: Light | None) -> Plan:
            how = interpolation or self.interpolation, antialias, self.border, self.border_value
            plan = WarpPlan(spec, geometry, *how, light)
            plan.paints |= shows_gaps
            return plan

        paints = shows_gaps or self.border == "constant"
        plan = planned(light := light_for(spec, self.premultiply, paints=paints))
        if light and self.premultiply == "auto" and plan.effect is Effect.BLENDS:
            return HiddenColoursKept(plan, planned(None))
        return plan


def _matrix(affine: bool) -> Kind[Array]:
    def in_step(name: str, matrix: Any) -> Array:
        as_matrices(matrix, affine=affine)
        return np.asarray(matrix, np.float64)

    # A function leaves it to `check`, and keeps the dtype for the gradient.
    form = f"{'2x3 or an affine ' * affine}3x3, or a stack with one for each result."
    shell, step = "AFFINE" if affine else "PERSPECTIVE", Kind("ArrayLike", in_step, form)
    return Kind("ArrayLike", lambda _, matrix: matrix, form, shell, step)


def _check_image_index(name: str, value: object) -> tuple[int, ...]:
    images = as_rectangular(name, value)
    if images.ndim != 1:
        raise ValueError(checks.wrong(name, "a list of indices", value))
    if images.size and images.dtype.kind not in "iu":
        raise TypeError(checks.wrong(name, "whole numbers", value))
    return tuple(images.tolist())


class _Warp(Sampling):
    is_affine: ClassVar[bool]
    has_positions = True

    matrix: Argument[Array]
    shape = Argument(
        SHAPE.or_none(),
        "The result's size: by default the input's.",
        None,
        by_position=True,
        shell=AS_SIZE,
    )
    direction = Argument(
        choice("Direction", DIRECTIONS),
        "Which way the matrix maps. OpenCV's builders give src_to_dst.",
        "dst_to_src",
    )
    antialias = arguments.ANTIALIAS
    image_index = Argument(
        Kind("Sequence[int] | Array", _check_image_index).or_none(),
        "The image of the batch that each result shows. With none, the result is an empty batch.",
        None,
        shell=Shell(is_hidden=True),
    )

    def check(self) -> None:
        super().check()
        if self.is_step:  # A function's error waits, to give the batch's size.
            checks.integer("image_index", min(self.image_index or (0,)), low=0)
        self._matrices = self._to_source(self.matrix)

    def _to_source(self, matrix: Array) -> Array:
        matrices = as_matrices(matrix, affine=self.is_affine)
        return inverted(matrices) if self.direction == "src_to_dst" else matrices

    def replanner(self, plan: Plan) -> Callable[[Any], Plan | None] | None:
        return _replanner(plan, self._to_source, self._matrices.shape)

    def plan(self, spec: ImageSpec) -> Plan:
        images, count, each = None, spec.batch, "image"
        if self.image_index is not None:
            if not all(0 <= index < count for index in self.image_index):
                wanted = f"from 0 to {count - 1}"
                raise ValueError(checks.wrong("image_index", wanted, list(self.image_index)))
            images, count, each = (
                np.array(self.image_index, np.intp),
                len(self.image_index),
                "image_index",
            )
            if spec.layout.axes[0] < 0 and count != 1:
                raise ValueError(
                    f"layout {spec.layout.name} holds one image, but image_index asks for {count}: "
                    "add a batch axis, as in NHWC"
                )
        matrices = _stack("matrix", self._matrices, 2, count, each)
        return self.sampling_plan(
            spec, Geometry(matrices, self.shape or spec.size, images), self.antialias
        )

    def other_gradients(self, plan: Plan, dy: View, src: View) -> dict[str, Callable[[], Array]]:
        @np.errstate(over="ignore", invalid="ignore")  # as in the kernel
        def of_matrix() -> Array:
            warp = cast(WarpPlan, plan)
            used, gradients = warp.coordinates, warp.coordinates_gradient(dy, src)
            if self.direction == "src_to_dst":  # `used` is the inverse of what was passed.
                gradients = -used.swapaxes(1, 2) @ gradients @ used.swapaxes(1, 2)
            if self.is_affine:  # whose last row is fixed
                gradients[:, 2] = 0
            rows = np.shape(self.matrix)[-2] if np.size(self.matrix) else None
            return _like(self.matrix, gradients[:, :rows], len(used))

        return {"matrix": of_matrix}


class WarpAffine(_Warp):
    """Move, turn, scale and shear an image.

    Output pixel (x, y) reads the source at `matrix @ (x, y, 1)`. `megimg.matrices` builds such
    matrices.
    """

    examples = """
        >>> warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="constant")
        array([[2, 3, 0]], dtype=uint8)
    """
    command = """Move, turn, scale and shear pictures by a 2x3 matrix.

    The matrix maps the output to the input: with 'a b c; d e f', output pixel (x, y) shows the
    input at (ax + by + c, dx + ey + f). With --direction src_to_dst it says where the input goes.
    These move a picture 20 pixels left and 20 pixels right:

        megimg warp-affine in.png -o left.png --matrix '1 0 20; 0 1 0'
        megimg warp-affine in.png -o right.png --matrix '1 0 20; 0 1 0' --direction src_to_dst
    """

    is_affine = True
    matrix = Argument(_matrix(affine=True), "The transform.")


class WarpPerspective(_Warp):
    """See an image from another angle.

    With (U, V, W) = `matrix @ (x, y, 1)`, output pixel (x, y) reads the source at (U/W, V/W). Where
    that is not finite, the pixel is `border_value`.
    """

    command = """Change the perspective of pictures by a 3x3 matrix.

    The matrix maps the output to the input: it takes (x, y, 1) to (U, V, W), and output pixel
    (x, y) shows the input at (U/W, V/W). With --direction src_to_dst it says where the input goes.
    These move a picture 20 pixels left, and apply a homography from OpenCV:

        megimg warp-perspective in.png -o left.png --matrix '1 0 20; 0 1 0; 0 0 1'
        megimg warp-perspective in.png -o aligned.png --matrix h.txt --direction src_to_dst
    """

    is_affine, has_gaps = False, True
    matrix = Argument(_matrix(affine=False), "The transform.")


def check_map(map_xy: object) -> Array:
    """A map or a stack of them, as contiguous float32 or float64."""
    maps = as_rectangular("map_xy", map_xy)
    if maps.dtype.kind not in "iuf" and maps.dtype.name != "bfloat16":
        raise TypeError(f"map_xy must hold real numbers, got dtype {maps.dtype}")
    if maps.ndim not in (3, 4) or maps.shape[-1] != 2 or not maps.size:
        raise ValueError(
            f"map_xy must be (height, width, 2), or a stack of such, got shape {maps.shape}"
        )
    if max(maps.shape[-3:]) > MAX_SIDE:
        raise ValueError(f"map_xy's sides must be at most {MAX_SIDE}, got shape {maps.shape}")
    single = maps.itemsize <= (4 if maps.dtype.kind == "f" else 2)
    dtype = np.float32 if single else np.float64
    is_ready = maps.dtype == dtype and maps.flags.c_contiguous and maps.flags.aligned
    return maps if is_ready else copied(maps, dtype)


_MAP_FORM = "(height, width, 2), or a stack with one for each image."
_MAP = Kind(
    "ArrayLike",
    as_rectangular,
    _MAP_FORM,
    "MAP",
    Kind("ArrayLike", lambda _, m: check_map(m), _MAP_FORM),
)


class Remap(Sampling):
    """Read each output pixel from wherever a map says.

    Where a position is not finite, the pixel is `border_value`.
    """

    examples = """
        >>> remap(np.array([[0, 100]], np.uint8), [[[1, 0], [0.25, 0]]])
        array([[100,  25]], dtype=uint8)
    """
    command = """Move pixels by a map, as to undo lens distortion.

    Output pixel (x, y) shows the input at map[y, x]. After
    numpy.save("lens.npy", numpy.dstack([map_x, map_y])):

        megimg remap frames/*.png -o straight/ --map lens.npy
    """

    has_gaps = has_positions = True
    map_xy = Argument(
        _MAP, "Source positions in pixels, x first. It has the result's size.", shell=Shell("map")
    )

    def check(self) -> None:
        super().check()
        self._maps = check_map(self.map_xy)
        # Only for a file does it matter, and the search takes as long as the kernel.
        self._shows_gaps = self.is_step and not np.isfinite(self._maps).all()

    def plan(self, spec: ImageSpec) -> Plan:
        maps = _stack("map_xy", self._maps, 3, spec.batch, "image")
        geometry = Geometry(maps, (maps.shape[1], maps.shape[2]))
        return self.sampling_plan(spec, geometry, shows_gaps=self._shows_gaps)

    def replanner(self, plan: Plan) -> Callable[[Any], Plan | None] | None:
        return _replanner(plan, check_map, self._maps.shape)

    def other_gradients(self, plan: Plan, dy: View, src: View) -> dict[str, Callable[[], Array]]:
        warp = cast(WarpPlan, plan)
        count = len(warp.coordinates)
        return {"map_xy": lambda: _like(self.map_xy, warp.coordinates_gradient(dy, src), count)}


def _replanner(
    plan: Plan, check: Callable[[Any], Array], shape: tuple[int, ...]
) -> Callable[[Any], Plan | None] | None:
    if not isinstance(plan, WarpPlan):
        return None
    stacked = plan.coordinates.shape
    # It is kept in a cache, so it must not hold on to a map.
    model = plan.at(np.empty((0, 3, 3))) if len(stacked) == 4 else plan

    def replanned(value: Any) -> Plan | None:
        coordinates = check(value)
        return model.at(coordinates.reshape(stacked)) if coordinates.shape == shape else None

    return replanned


def _stack(name: str, array: Array, rank: int, count: int, each: str) -> Array:
    """`array` with a leading axis. One of rank `rank` serves all; a stack must hold `count`."""
    if array.ndim == rank:
        return array[None]
    if len(array) != count:
        raise ValueError(
            f"{name} must be a single one, or a stack with one for each {each} ({count}), "
            f"got a stack of {len(array)}"
        )
    return array


def _like(argument: Array, gradients: Array, count: int) -> Array:
    """A gradient for each result, as one for `argument`, which holds `count` matrices or maps."""
    given = np.asarray(argument)
    dtype: Any = np.float64 if given.dtype.kind in "iu" else given.dtype
    if count != len(gradients):
        with np.errstate(over="ignore", invalid="ignore"):
            gradients = gradients.sum(axis=0)
    return narrowed(gradients.reshape(given.shape), np.dtype(dtype))
