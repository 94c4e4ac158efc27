"""`Pipeline`: each method checks its arguments and appends a step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arrays import checks
from .._arrays.checks import FloatPair, IntPair
from .._arrays.layouts import Shape, resolve_layout
from .._arrays.view import Image, Result
from .._ops.resize import check_resize_options, output_size
from .._options import Interpolation, LayoutName
from .border_values import BorderValueLike, check_border_value
from .resizing import Cover, Fit, Letterbox, Resize
from .step import Context, Form, Step, run_steps


@dataclass(frozen=True, repr=False)
class Pipeline:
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

    def __call__(self, image: Image, layout: LayoutName | None = None) -> Result:
        """Run the steps on one image or a batch. The result never shares its memory."""
        return run_steps(self._steps, image, layout, Context())

    def __repr__(self) -> str:
        return ".".join(["Pipeline()", *(step.as_call() for step in self._steps)])

    def output_shape(self, shape: Sequence[int], layout: LayoutName | None = None) -> Shape:
        """The shape of the result for an array of this shape, without running anything."""
        if not checks.is_sequence(shape):
            raise TypeError(checks.wrong("shape", "an array's shape", shape))
        extents = tuple(checks.integer("shape", extent) for extent in shape)
        form = Form(extents, resolve_layout(extents, layout))
        for step in self._steps:
            form = step.output_form(form)
        return form.shape

    def resize(
        self,
        shape: IntPair | None = None,
        *,
        width: int | None = None,
        height: int | None = None,
        scale: FloatPair | None = None,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        box: Sequence[float] | None = None,
        align_corners: bool = False,
    ) -> Pipeline:
        """Resample to another size, as `megimg.resize` does."""
        sampling = _sampling(interpolation, antialias, align_corners, box)
        output_size(1, 1, shape, width, height, scale)  # For its checks.
        return self._then(
            Resize(
                shape=None if shape is None else _size(shape),
                width=None if width is None else int(width),
                height=None if height is None else int(height),
                scale=None if scale is None else checks.pair("scale", scale, checks.positive),
                box=None if box is None else checks.box(box, checks.finite),
                **sampling,
            )
        )

    def fit(
        self,
        shape: IntPair | None = None,
        *,
        shorter: int | None = None,
        enlarge: bool = True,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        align_corners: bool = False,
    ) -> Pipeline:
        """Resize, keeping the aspect ratio: to just inside `shape`, or to this `shorter` side.

        With `shorter`, the other side is rounded down, as in torchvision's `Resize`. Without
        `enlarge`, an image that is already small enough keeps its size.
        """
        if (shape is None) == (shorter is None):
            got = "neither" if shape is None else "both"
            raise ValueError(f"give exactly one of shape and shorter; got {got}")
        return self._then(
            Fit(
                shape=None if shape is None else _size(shape),
                shorter=None if shorter is None else checks.integer("shorter", shorter),
                enlarge=checks.flag("enlarge", enlarge),
                **_sampling(interpolation, antialias, align_corners),
            )
        )

    def cover(
        self, shape: IntPair, *, interpolation: Interpolation = "linear", antialias: bool = False
    ) -> Pipeline:
        """Resize to exactly `shape`, from the largest centred part that has its aspect ratio."""
        return self._then(Cover(_size(shape), **_sampling(interpolation, antialias, False)))

    def letterbox(
        self,
        shape: IntPair,
        *,
        border_value: BorderValueLike = 0,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        align_corners: bool = False,
    ) -> Pipeline:
        """Fit inside `shape`, and pad evenly to exactly that size.

        `border_value` is a number or one per channel, in stored units, or a CSS colour.
        """
        sampling = _sampling(interpolation, antialias, align_corners)
        return self._then(Letterbox(_size(shape), check_border_value(border_value), **sampling))

    def _then(self, step: Step) -> Pipeline:
        return Pipeline((*self._steps, step))


def _size(shape: object) -> tuple[int, int]:
    return checks.pair("shape", shape, checks.integer)


def _sampling(
    interpolation: object, antialias: object, align_corners: object, box: object = None
) -> dict[str, Any]:
    """The fields that the resizing steps share, checked."""
    method, widen, _, align = check_resize_options(interpolation, antialias, box, align_corners)
    return {"interpolation": method, "antialias": widen, "align_corners": align}
