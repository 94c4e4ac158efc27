"""`Pipeline`. The methods that add a step are generated, in `methods`."""

import os
from collections.abc import Iterable, Sequence
from typing import Self, overload

import numpy as np

from .._arrays import checks
from .._arrays.colours import ColourLike
from .._arrays.images import Array, Image, PlainImage, Result
from .._arrays.layouts import Shape
from .._arrays.limits import MAX_PIXELS
from .._arrays.quantized import Quantized
from .._arrays.spec import ImageSpec
from .._arrays.view import as_view, resolve_layout
from .._engine.planning import execute, plan_steps, settled
from .._files.depth import ValueRangeLike
from .._files.errors import warn_of
from .._files.reading import Source
from .._ops.declaration import Step
from .._ops.registry import declared
from .._options import LayoutName, ReadMode
from .._records import record
from .methods import StepMethods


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
    def __call__(self, image: PlainImage, layout: LayoutName | None = None) -> Array: ...
    @overload
    def __call__(self, image: Quantized, layout: LayoutName | None = None) -> Quantized: ...
    def __call__(self, image: Image, layout: LayoutName | None = None) -> Result:
        """Run the steps on one image or a batch. The result never shares its memory."""
        src = as_view(image, layout)
        spec, plan = src.spec, vars(self).get("_latest_plan")
        if plan is None or plan.source != spec:
            plan = plan_steps(settled(self._steps, [(src, spec)]), spec)
            if not any(step.needs_pixels for step in self._steps):
                vars(self)["_latest_plan"] = plan
        return execute(plan, src)

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[Step, ...]]]:
        return type(self), (self._steps,)

    def __repr__(self) -> str:
        return ".".join(["Pipeline()", *map(repr, self._steps)])

    def output_shape(self, shape: Sequence[int], layout: LayoutName | None = None) -> Shape:
        """The shape of the result for an array of this shape, without running anything."""
        if not checks.is_sequence(shape):
            raise TypeError(checks.wrong("shape", "an array's shape", shape))
        if names := [step.name for step in self._steps if step.needs_pixels]:
            raise ValueError(f"the shape after {names[0]} depends on the image's values")
        extents = tuple(checks.integer("shape", extent) for extent in shape)
        spec = ImageSpec(extents, resolve_layout(extents, layout), np.dtype(np.float64))
        try:
            return plan_steps(self._steps, spec).output.shape
        except (TypeError, ValueError):  # Only 4:2:0 frames take no floats.
            return plan_steps(self._steps, spec._replace(dtype=np.dtype(np.uint8))).output.shape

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
    ) -> Array:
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
        batch, notices = load(self._steps, paths, layout, reading, jobs, out)
        for source, losses in notices:
            warn_of(losses, source)
        return batch if out is None else out

    def _then(self, name: str, *values: object) -> Self:
        return type(self)((*self._steps, declared(name)(values, is_step=True)))
