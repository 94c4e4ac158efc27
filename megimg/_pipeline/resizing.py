"""The steps that resize. Each settles on a size and a part of the image; one call does the rest."""

from dataclasses import dataclass

from .._arrays import checks
from .._arrays.view import Image, Result
from .._ops.resize import Box, output_size, resize
from .._options import Interpolation
from .alpha import Premultiply, weighs_by_alpha
from .border_values import Bordered
from .moving import Pad, even_padding
from .step import Context, Form, Size, Step


@dataclass(frozen=True, kw_only=True)
class _Resampling(Step):
    interpolation: Interpolation = "linear"
    antialias: bool = False
    align_corners: bool = False
    premultiply: Premultiply = False
    linear_light: bool = False

    def _resample(
        self, image: Image, form: Form, context: Context, size: Size, box: Box | None = None
    ) -> Result:
        blends = box is not None or size != form.size
        return resize(
            image,
            size,
            interpolation=self.interpolation,
            antialias=self.antialias,
            box=box,
            align_corners=self.align_corners,
            premultiply=blends
            and weighs_by_alpha(self.premultiply, image, context, self.linear_light),
            linear_light=blends and self.linear_light,
            layout=form.layout_name,
        )


@dataclass(frozen=True)
class Resize(_Resampling):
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

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return self._resample(image, form, context, self.output_form(form).size, self.box)


@dataclass(frozen=True)
class Fit(_Resampling):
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

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return self._resample(image, form, context, self.output_form(form).size)


@dataclass(frozen=True)
class Cover(_Resampling):
    method = "cover"

    shape: Size

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.shape)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        (height, width), (new_height, new_width) = form.size, self.shape
        left = max(0, (width - height * new_width / new_height) / 2)
        top = max(0, (height - width * new_height / new_width) / 2)
        box = left, top, width - left, height - top
        return self._resample(image, form, context, self.shape, box)


@dataclass(frozen=True)
class Letterbox(_Resampling, Bordered):
    method = "letterbox"

    shape: Size

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.shape)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        size = _size_inside(form.size, self.shape)
        padding = Pad(even_padding(size, self.shape), border_value=self.border_value)
        fitted = self._resample(image, form, context, size)
        return padding.apply(fitted, form.resized(*size), context)


def _size_inside(size: Size, bounds: Size) -> Size:
    """The largest size of the same aspect inside `bounds`."""
    (height, width), (most_height, most_width) = size, bounds
    if height * most_width >= width * most_height:
        return output_size(height, width, None, None, most_height, None)
    return output_size(height, width, None, most_width, None, None)
