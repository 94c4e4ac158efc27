"""The steps that resize. Each settles on a size and a part of the image; one call does the rest."""

import math
from dataclasses import fields, replace
from typing import cast

from .._arrays import checks
from .._arrays.images import Image, Result
from .._arrays.view import as_view
from .._ops.filters import FILTERS
from .._ops.light import check_light
from .._ops.resize import Box, Kept, output_size, resample, resize_axes
from .._options import NEAREST, Interpolation
from .._records import record
from .alpha import Premultiply, weighs_by_alpha
from .border_values import Bordered
from .moving import Pad, even_padding
from .step import Context, Form, Size, Step, run_steps


@record(kw_only=True)
class _Filtered(Step):
    interpolation: Interpolation = "linear"
    antialias: bool = False
    align_corners: bool = False
    premultiply: Premultiply = False
    linear_light: bool = False

    @property
    def blends(self) -> bool:
        return self.interpolation not in NEAREST

    @property
    def only_moves(self) -> bool:
        return not self.blends

    def _to(self, size: Size, box: Box | None = None) -> "Resample":
        options = {field.name: getattr(self, field.name) for field in fields(_Filtered)}
        return Resample(size, box, **options)


@record()
class Resample(_Filtered):
    """What each of the others comes to, once the image's size is known."""

    method = "resize"

    size: Size
    box: Box | None = None
    kept: Kept | None = None
    """The only part of the result to make, as the rest would be cropped away."""

    def output_form(self, form: Form) -> Form:
        left, top, right, bottom = self._kept
        return form.resized(bottom - top, right - left)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        src, light = as_view(image, form.layout_name), None
        sizing = self.size, None, None, None
        down, across = resize_axes(
            *form.size, sizing, self.interpolation, self.antialias, self.box, self.align_corners
        )
        if self.box is not None or self.size != form.size:
            weighs = weighs_by_alpha(self.premultiply, image, context, self.linear_light)
            light = check_light(src, weighs, self.linear_light)
        return resample(src, down, across, light, kept=self.kept)

    def joined(self, following: Step, form: Form) -> Step | None:
        if (box := following.kept_box(self.output_form(form))) is None:
            return None
        left, top, *_ = self._kept
        return replace(self, kept=(left + box[0], top + box[1], left + box[2], top + box[3]))

    def shrink(self, form: Form) -> float:
        """The source pixels for each result pixel, along the axis that has fewer."""
        left, top, right, bottom = self._box(form)
        return min((bottom - top) / self.size[0], (right - left) / self.size[1])

    def for_reduced(self, form: Form, factor: int, top: int, left: int) -> "Resample":
        """The same for the image padded by `top` and `left`, and made `factor` times smaller."""
        edges = zip(self._box(form), (left, top, left, top), strict=True)
        return replace(self, box=cast(Box, tuple((edge + pad) / factor for edge, pad in edges)))

    def source_part(self) -> tuple[slice, slice]:
        """The rows and columns of `box` that the result shows."""
        box = self.box
        assert box is not None

        def span(axis: int, count: int) -> slice:
            start, stop = box[axis::2]
            low, high = (start + (stop - start) * edge / count for edge in self._kept[axis::2])
            return slice(math.floor(low), math.ceil(high))

        return span(1, self.size[0]), span(0, self.size[1])

    def _box(self, form: Form) -> Box:
        return self.box or (0, 0, form.size[1], form.size[0])

    @property
    def _kept(self) -> Kept:
        return self.kept or (0, 0, self.size[1], self.size[0])


@record(kw_only=True)
class Resampling(_Filtered):
    """A step that starts with a `Resample`."""

    def spelled_out(self, form: Form) -> tuple[Step, ...]:
        """That, and whatever follows it."""
        return (self._to(self.output_form(form).size),)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return run_steps(self.spelled_out(form), image, form.layout_name, context)

    def joined(self, following: Step, form: Form) -> Step | None:
        first, *others = self.spelled_out(form)
        return None if others else first.joined(following, form)

    @property
    def allows_reduction(self) -> bool:
        # The filter must be smooth and wide, and over the values that a decoder would average.
        return self.antialias and self.interpolation in FILTERS and not self.linear_light


@record()
class Resize(Resampling):
    method = "resize"

    shape: Size | None = None
    width: int | None = None
    height: int | None = None
    scale: tuple[float, float] | None = None
    box: Box | None = None

    def output_form(self, form: Form) -> Form:
        height, width = form.size
        left, top, right, bottom = edges = self.box or (0, 0, width, height)
        checks.box_inside(edges, height, width)
        sizing = self.shape, self.width, self.height, self.scale
        return form.resized(*output_size(bottom - top, right - left, *sizing))

    def spelled_out(self, form: Form) -> tuple[Step, ...]:
        return (self._to(self.output_form(form).size, self.box),)


@record()
class Fit(Resampling):
    method = "fit"

    shape: Size | None = None
    shorter: int | None = None
    enlarge: bool = True

    def output_form(self, form: Form) -> Form:
        height, width = form.size
        if self.shape is not None:
            size = _size_inside(form.size, self.shape)
        else:
            assert self.shorter is not None
            shorter = min(height, width)
            size = height * self.shorter // shorter, width * self.shorter // shorter
        grows = size[0] > height or size[1] > width
        return form if grows and not self.enlarge else form.resized(*size)


@record()
class Cover(Resampling):
    method = "cover"

    shape: Size

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.shape)

    def spelled_out(self, form: Form) -> tuple[Step, ...]:
        (height, width), (new_height, new_width) = form.size, self.shape
        left = max(0, (width - height * new_width / new_height) / 2)
        top = max(0, (height - width * new_height / new_width) / 2)
        return (self._to(self.shape, (left, top, width - left, height - top)),)


@record()
class Letterbox(Resampling, Bordered):
    method = "letterbox"

    shape: Size

    @property
    def only_moves(self) -> bool:
        return False

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.shape)

    def spelled_out(self, form: Form) -> tuple[Step, ...]:
        size = _size_inside(form.size, self.shape)
        padding = Pad(even_padding(size, self.shape), border_value=self.border_value)
        return self._to(size), padding


def _size_inside(size: Size, bounds: Size) -> Size:
    """The largest size of the same aspect inside `bounds`."""
    (height, width), (most_height, most_width) = size, bounds
    if height * most_width >= width * most_height:
        return output_size(height, width, None, None, most_height, None)
    return output_size(height, width, None, most_width, None, None)
