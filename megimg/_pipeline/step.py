"""What a step of a pipeline is, and how a row of them is run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import ClassVar, NamedTuple, cast

from .._arrays.images import Image, Indices, Result, as_array, holds_indices
from .._arrays.layouts import Layout, Shape
from .._arrays.view import View, as_view, finish, output_like, resolve_layout
from .._files.errors import Notify
from .._files.picture import Picture
from .._files.raw import RawFrame
from .._options import LayoutName
from .._records import record

Size = tuple[int, int]


class Form(NamedTuple):
    """An image without its values."""

    shape: Shape
    layout: Layout

    @classmethod
    def of(cls, shape: Shape, layout_name: str | None) -> "Form":
        """The form with this layout, checked against the shape; for None, a safe guess."""
        return cls(shape, resolve_layout(shape, layout_name))

    @property
    def size(self) -> Size:
        """(height, width)."""
        return self.shape[self.layout.y_axis], self.shape[self.layout.x_axis]

    @property
    def layout_name(self) -> LayoutName:
        return cast(LayoutName, self.layout.name)

    def resized(self, height: int, width: int) -> "Form":
        return Form(self.layout.resized(self.shape, height, width), self.layout)

    def with_batch(self, count: int) -> "Form":
        axis = self.layout.axes[0]
        if axis < 0:
            return self
        return Form((*self.shape[:axis], count, *self.shape[axis + 1 :]), self.layout)


@record()
class Context:
    """What a file says about its pixels, and a bare array does not."""

    has_alpha: bool = False
    """The pixels are HWC, and their last channel is straight alpha, to weigh colours by."""
    icc_profile: bytes | None = None
    is_data: bool = False
    """They are a .npy file's values or other measurements, in which a clear colour is zero."""


@record()
class Step(ABC):
    """One operation. Its fields are its `Pipeline` method's arguments, checked and hashable."""

    method: ClassVar[str]

    @abstractmethod
    def apply(self, image: Image, form: Form, context: Context) -> Result:
        """The result for `image`, which has this form, in new memory."""

    def output_form(self, form: Form) -> Form:
        """The form of that result."""
        return form

    def apply_to_picture(self, picture: Picture, notify: Notify) -> Picture:
        """The result for a file. A step that changes what the values mean sees to the metadata."""
        form = Form.of(picture.pixels.shape, "HWC")
        context = Context(picture.has_alpha, picture.metadata.icc_profile, picture.is_data)
        return replace(picture, pixels=self.apply(picture.pixels, form, context))

    def picture_form(self, form: Form) -> Form:
        """The form of that result, or one of its size if the channels depend on the file."""
        return self.output_form(form)

    def joined(self, following: "Step", form: Form) -> "Step | None":
        """One step that gives the same values as this and the next, with less work, if any."""
        return None

    def kept_box(self, form: Form) -> tuple[int, int, int, int] | None:
        """The (left, top, right, bottom) of its image that is the result, if it only crops."""
        return None

    def raw_frame(self, size: Size) -> RawFrame:
        """What a raw file must hold for this step, if it shows a picture of this size."""
        raise ValueError(f"{self.method} cannot take raw frames")

    @property
    def blends(self) -> bool:
        """Whether it mixes values, which would turn labels into others."""
        return False

    @property
    def only_moves(self) -> bool:
        """Whether each pixel of its result is one of its image's, whatever their values."""
        return False

    @property
    def paints_in_colour(self) -> bool:
        """Whether a grey file needs colour channels to show what this step adds."""
        return False

    @property
    def paints_clear(self) -> bool:
        """Whether a file needs an alpha channel to show what this step adds."""
        return False

    @property
    def allows_reduction(self) -> bool:
        """Whether, as the first step, it can do with a JPEG decoded at a reduced size."""
        return False

    def as_call(self) -> str:
        """The method call that makes this step, without the arguments left at their defaults."""
        arguments = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in sorted(fields(self), key=lambda field: bool(field.kw_only))
            if not self._is_implied(field.name)
        )
        return f"{self.method}({', '.join(arguments)})"

    def _is_implied(self, name: str) -> bool:
        """Whether the method gives this field its value when the argument is left out."""
        default = next(field.default for field in fields(self) if field.name == name)
        return bool(getattr(self, name) == default)


def form_after(steps: Sequence[Step], form: Form) -> Form:
    """The form that `run_steps` would give, without running anything."""
    for step in steps:
        form = step.output_form(form)
    return form


def first_pass(steps: Sequence[Step], form: Form) -> tuple[Step, Sequence[Step]]:
    """The first step, joined with as many as it can be, and the steps that are left."""
    step, count = steps[0], 1
    while count < len(steps) and (both := step.joined(steps[count], form)):
        step, count = both, count + 1
    return step, steps[count:]


def run_steps(steps: Sequence[Step], image: Image, layout: str | None, context: Context) -> Result:
    """Apply each step to the result of the one before."""
    src = as_view(image, layout)
    if not steps:
        dst = output_like(src, src.height, src.width, None)
        dst.array[...] = src.array
        return finish(src, dst)
    form = Form(src.array.shape, src.layout)
    while steps:
        step, steps = first_pass(steps, form)
        image, form = step.apply(image, form, context), step.output_form(form)
        if steps and holds_indices(src.origin):
            image = as_array(image).view(Indices)
        if context.has_alpha and not _keeps_channels(src, image, form):
            context = replace(context, has_alpha=False)
    return image


def _keeps_channels(src: View, image: Image, form: Form) -> bool:
    is_alike = form.layout == src.layout and form.layout.channels(form.shape) == src.channels
    return is_alike and as_array(image).dtype == src.array.dtype
