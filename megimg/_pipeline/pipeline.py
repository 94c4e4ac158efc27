"""`Pipeline`. The methods that add a step are generated, in `methods`."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.canvas import Held
from .._arrays.checks import IntPair
from .._arrays.colours import ColourLike
from .._arrays.images import Array, Image, PlainImage, Result
from .._arrays.layouts import Shape
from .._arrays.limits import MAX_PIXELS
from .._arrays.matrix import Matrices
from .._arrays.quantized import Quantized
from .._arrays.spec import ImageSpec
from .._arrays.view import View, as_view, resolve_layout
from .._engine.planning import execute, foreseen, plan_each, plan_loosely, plan_steps, settled
from .._files.depth import ValueRangeLike
from .._files.errors import warn_of
from .._files.reading import Source
from .._ops.branches import Each, Maybe, OneOf
from .._ops.declaration import Step
from .._ops.registry import declared
from .._options import BoxFormat, LayoutName, ReadMode
from .._plans.chain import Chain
from .._records import record
from .methods import StepMethods
from .seeds import Rng, keys_of

if TYPE_CHECKING:
    from .._engine.targets import Passage
    from .samples import Sample

_TRIALS = 64  # draws that must agree on a shape


@record()
class Pipeline(StepMethods):
    """Steps to apply to images, in order. Immutable and picklable: methods return a longer one.

    Examples
    --------
    >>> steps = Pipeline().fit(shorter=256, antialias=True).cover((224, 224))
    >>> steps.output_shape((480, 640, 3))
    (224, 224, 3)
    >>> steps
    Pipeline().fit(shorter=256, antialias=True).cover(shape=(224, 224))
    """

    _steps: tuple[Step, ...] = ()

    @classmethod
    def from_recipe(cls, path: str | os.PathLike[str]) -> "Pipeline":
        """The steps of a TOML recipe, which have the command line's options and defaults.

        Raises `ValueError` for a faulty recipe, and `OSError` for a file that cannot be read.
        """
        from .._recipes.recipe_files import read_recipe  # which loads tomllib

        return cls(read_recipe(path).steps)

    @overload
    def __call__(
        self, image: PlainImage, layout: LayoutName | None = None, *, rng: Rng = None
    ) -> Array: ...
    @overload
    def __call__(
        self, image: Quantized, layout: LayoutName | None = None, *, rng: Rng = None
    ) -> Quantized: ...
    def __call__(
        self, image: Image, layout: LayoutName | None = None, *, rng: Rng = None
    ) -> Result:
        """Run the steps on one image or a batch. The result never shares its memory.

        `rng` is for random steps: a seed or a `numpy.random.Generator`. Each image of a batch has
        its own draw. Without it, no two processes or epochs draw alike, and `torch.manual_seed` is
        obeyed.
        """
        src = as_view(image, layout)
        spec, plan = src.spec, vars(self).get("_latest_plan")
        if plan is None or plan.source != spec:
            plan = plan_steps(self._fixed(src, spec, rng), spec)
            if not (self._is_random or self._needs_pixels):
                vars(self)["_latest_plan"] = plan
        return execute(plan, src)

    @cached_property
    def _is_random(self) -> bool:
        return any(step.is_random for step in self._steps)

    @cached_property
    def _needs_pixels(self) -> bool:
        return any(step.needs_pixels for step in self._steps)

    def _fixed(self, src: View, spec: ImageSpec, rng: Rng) -> Sequence[Step]:
        settle = partial(settled, images=[Held(src, spec)]) if self._needs_pixels else None
        if self._is_random:
            steps: list[Step] = _drawing().drawn(self._steps, spec, keys_of(rng), settle)
            return steps
        return settle(self._steps) if settle else self._steps

    def __add__(self, other: "Pipeline") -> Self:
        """These steps, and then the other's."""
        if not isinstance(other, Pipeline):
            return NotImplemented
        return type(self)(self._steps + other._steps)

    def maybe(self, p: float, steps: "Pipeline") -> Self:
        """Run another pipeline's steps with the probability `p`."""
        return self._holding(Maybe.with_probability(p, _steps_of("steps", steps)))

    def one_of(self, *pipelines: "Pipeline", weights: Sequence[float] | None = None) -> Self:
        """Run one of these pipelines: each as often, or in the proportions of `weights`."""
        return self._holding(OneOf.checked([_steps_of("pipelines", p) for p in pipelines], weights))

    def each(self, *pipelines: "Pipeline") -> Self:
        """Run one of these on each image of a batch, in order. It is what a batch's draw gives."""
        branches = [_steps_of("pipelines", one) for one in pipelines]
        if any(one._is_random or one._needs_pixels for one in pipelines):
            raise ValueError("pipelines must have no random step and no trim")
        return self._holding(Each(branches))

    def _holding(self, step: Step) -> Self:
        return type(self)((*self._steps, step))

    def draw(
        self, shape: Sequence[int], layout: LayoutName | None = None, *, rng: Rng = None
    ) -> Self:
        """The pipeline with no random step that a call with this `rng` runs, for this shape.

        Print it, store it, or run it on other frames of the same size.

        Examples
        --------
        >>> Pipeline().random_crop(2).random_flip().draw((4, 6), rng=0)
        Pipeline().crop(box=(1, 0, 3, 2)).flip(horizontal=True)
        """
        spec, keys = _spec_of(shape, layout), keys_of(rng)
        return (
            type(self)(tuple(_drawing().drawn(self._steps, spec, keys)))
            if self._is_random
            else self
        )

    def apply(
        self,
        image: Image,
        *,
        mask: ArrayLike | None = None,
        boxes: ArrayLike | None = None,
        keypoints: ArrayLike | None = None,
        rng: Rng = None,
        mask_fill: int = 0,
        box_format: BoxFormat = "xyxy",
        min_visible: float = 0,
        flip_pairs: ArrayLike | None = None,
        layout: LayoutName | None = None,
    ) -> "Sample":
        """Run the steps on one image, and move what marks it along with it.

        Parameters
        ----------
        image, rng, layout
            As for a call.
        mask : array_like, optional
            HW or a stack of such, of any integer type or bool. It is sampled by nearest at the
            image's own positions. Tone steps and filters pass it by.
        boxes : array_like, optional
            (n, 4). Each becomes the bounds of its moved corners, clipped to the picture.
        keypoints : array_like, optional
            (..., 2), x first, with pixel centres at whole numbers. A third column is visibility.
        mask_fill : int
            The label of what lies outside the image.
        box_format : {"xyxy", "coco", "yolo"}
            Left, top, right and bottom, in pixel edges; left, top, width and height; or centre,
            width and height as shares of the size.
        min_visible : float
            Drop a box that keeps less than this share of its area. One with none is always dropped.
        flip_pairs : pairs of indices, optional
            The keypoints, along their last axis but one, to exchange if the picture is mirrored.

        Raises
        ------
        ValueError
            If a step cannot carry a target, as `tile` cannot carry boxes.
        """
        src = as_view(image, layout)
        spec = src.spec
        planned = plan_each(self._fixed(src, spec, rng), spec)
        if spec.batch > 1 and not (mask is boxes is keypoints is None):
            raise ValueError(f"targets are for one image, got a batch of {spec.batch}")
        result = execute(Chain(spec, [plan for _, _, plan in planned]), src)
        samples = _samples()
        targets = samples.Targets(
            mask, boxes, keypoints, mask_fill, box_format, min_visible, flip_pairs
        )
        moved: Sample = targets.moved(samples.passages(planned), spec.size, result)
        return moved

    def lazy(
        self,
        array: Any,
        *,
        layout: LayoutName | None = None,
        chunks: IntPair | None = None,
        rng: Rng = None,
    ) -> Any:
        """The result as a Dask array, each of whose chunks reads only what it needs.

        It has the bits of a call. A step that needs statistics of the whole image, such as
        `equalize` or `trim`, reads through it once now.

        Parameters
        ----------
        array : Dask or zarr array, or anything else with `shape` and `dtype` that can be sliced
            One image or a batch.
        layout, rng
            As for a call.
        chunks : int or (height, width), optional
            Those of the result: by default the array's own, or else 1024.
        """
        from .._engine.lazy import Sliced, lazy

        if not all(hasattr(array, name) for name in ("shape", "dtype", "__getitem__")):
            raise TypeError(checks.wrong("array", "an array that can be sliced", array))
        spec = _spec_of(tuple(array.shape), layout)._replace(dtype=np.dtype(array.dtype))
        if isinstance(like := getattr(array, "_meta", array), np.ma.MaskedArray):
            spec = spec._replace(is_masked=True)
        if isinstance(like, np.ndarray) and like.size:
            spec = as_view(like, layout).spec  # which knows a file's no-data value
        source = Sliced(array, spec)
        settle = partial(settled, images=[source])
        steps = (
            _drawing().drawn(self._steps, spec, keys_of(rng), settle)
            if self._is_random
            else settle(self._steps)
        )
        return lazy(
            steps,
            source,
            array,
            None if chunks is None else checks.pair("chunks", chunks, checks.integer),
        )

    def matrix(self, shape: Sequence[int], layout: LayoutName | None = None) -> Matrices:
        """The 3x3 matrix from the result to an input of this shape, as `warp_perspective` takes it.

        Examples
        --------
        >>> Pipeline().crop((10, 0, 50, 40)).resize(20).matrix((40, 60, 3))
        array([[ 2. ,  0. , 10.5],
               [ 0. ,  2. ,  0.5],
               [ 0. ,  0. ,  1. ]])
        """
        matrix: Matrices = _samples().total_matrix(self._route(shape, layout), "points")
        return matrix

    def map_back(
        self,
        shape: Sequence[int],
        *,
        boxes: ArrayLike | None = None,
        keypoints: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        mask_fill: int = 0,
        box_format: BoxFormat = "xyxy",
        flip_pairs: ArrayLike | None = None,
        layout: LayoutName | None = None,
    ) -> "Sample":
        """Take predictions for the result back to an input of this shape.

        The other arguments are as for `apply`. The sample has no image.
        """
        samples, route = _samples(), self._route(shape, layout)
        size = _spec_of(shape, layout).size
        targets = samples.Targets(mask, boxes, keypoints, mask_fill, box_format, 0, flip_pairs)
        moved: Sample = targets.moved(samples.way_back(route), route[-1].size if route else size)
        return moved

    def _route(self, shape: Sequence[int], layout: LayoutName | None) -> "list[Passage]":
        if names := [step.name for step in self._steps if step.is_random or step.needs_pixels]:
            advice = ": call draw first" * self._is_random
            raise ValueError(f"{names[0]} differs from one image to the next{advice}")
        route: list[Passage] = _samples().passages(
            plan_loosely(self._steps, _spec_of(shape, layout))
        )
        return route

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[Step, ...]]]:
        return type(self), (self._steps,)

    def __repr__(self) -> str:
        return ".".join(["Pipeline()", *map(repr, self._steps)])

    def output_shape(self, shape: Sequence[int], layout: LayoutName | None = None) -> Shape:
        """The shape of the result for an array of this shape, without running anything."""
        spec = _spec_of(shape, layout)
        if names := [step.name for step in self._steps if step.needs_pixels]:
            raise ValueError(f"the shape after {names[0]} depends on the image's values")
        if not self._is_random:
            return foreseen(self._steps, spec).shape
        one, keys = spec.with_batch(1), keys_of(0)
        outputs = [foreseen(_drawing().drawn(self._steps, one, keys), one) for _ in range(_TRIALS)]
        if len({output.shape for output in outputs}) > 1:
            raise ValueError("the shape differs from one draw to the next: call draw first")
        return outputs[0].with_batch(spec.batch).shape

    def load(
        self,
        paths: Iterable[Source],
        layout: LayoutName = "NCHW",
        mode: ReadMode | None = "RGB",
        *,
        jobs: int | None = None,
        full_decode: bool = False,
        frame: int = 0,
        orient: bool = True,
        background: ColourLike = "white",
        value_range: ValueRangeLike = None,
        max_pixels: int = MAX_PIXELS,
        out: Array | None = None,
        rng: Rng = None,
        with_steps: bool = False,
    ) -> Any:
        """Read files and run the steps on each, in parallel, into one batch array.

        Parameters
        ----------
        paths : iterable of paths, URLs, bytes or binary file objects
            At least one. The steps must bring them all to one size.
        layout : str
            Of the result: any that has a batch axis.
        mode, frame, orient, background, value_range, max_pixels
            As for `megimg.read`, but `frame` is always one frame.
        jobs : int, optional
            How many files to work on at once. By default `megimg.get_num_threads()`.
        full_decode : bool
            Never decode a JPEG at a reduced size; see docs/pipelines.md.
        out : ndarray, optional
            Filled and returned. After an error it may be partly filled.
        rng : int or numpy.random.Generator, optional
            For random steps. Each file has its own draw, whatever `jobs` is.
        with_steps : bool
            Return more than the array.

        Returns
        -------
        ndarray, or (ndarray, list of Pipeline, list of tuple)
            The batch; and `with_steps`, each file's drawn steps and its own HWC shape.

        Raises
        ------
        ImageFileError
            For the first file that cannot be read.
        ValueError
            For the first that the steps do not suit, or that ends unlike the first of all.
        """
        from .loading import Reading, load  # which a command does not need

        reading = Reading.checked(
            mode, frame, orient, background, value_range, max_pixels, full_decode
        )
        with_steps, keys = checks.flag("with_steps", with_steps), keys_of(rng)
        batch, files = load(self._steps, paths, layout, reading, jobs, out, keys)
        for file in files:
            warn_of(file.notices, file.source)
        batch = batch if out is None else out
        if not with_steps:
            return batch
        return batch, [type(self)(tuple(file.steps)) for file in files], [f.shape for f in files]

    def _then(self, name: str, *values: object) -> Self:
        return self._holding(declared(name)(values, is_step=True))


def _steps_of(name: str, pipeline: object) -> tuple[Step, ...]:
    if not isinstance(pipeline, Pipeline):
        raise TypeError(checks.wrong(name, "a Pipeline", pipeline))
    return pipeline._steps


def _spec_of(shape: Sequence[int], layout: LayoutName | None) -> ImageSpec:
    if not checks.is_sequence(shape):
        raise TypeError(checks.wrong("shape", "an array's shape", shape))
    extents = tuple(checks.integer("shape", extent) for extent in shape)
    return ImageSpec(extents, resolve_layout(extents, layout), np.dtype(np.float64))


# Most commands need neither, and an import statement in each call would cost a microsecond or two.
_drawing = cache(partial(import_module, "megimg._engine.drawing"))
_samples = cache(partial(import_module, "megimg._pipeline.samples"))
