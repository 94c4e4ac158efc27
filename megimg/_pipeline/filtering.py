"""The steps that combine each pixel with its neighbours."""

from dataclasses import dataclass, field
from functools import partial
from typing import cast

from .._arrays.view import Image, Result
from .._ops.blur import gaussian_blur
from .._options import BlurBorder, Border
from .alpha import filter_with_border
from .border_values import Bordered
from .step import Context, Form


@dataclass(frozen=True)
class GaussianBlur(Bordered):
    method = "gaussian_blur"

    sigma: tuple[float, float] | None = None
    ksize: tuple[int, int] | None = None
    border: Border = field(default="reflect_101", kw_only=True)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        blur = partial(
            gaussian_blur,
            sigma=self.sigma,
            ksize=self.ksize,
            border=cast(BlurBorder, self.border),
            layout=form.layout_name,
        )
        value = self.stored_value(image, form, context)
        if context.has_alpha:
            return filter_with_border(blur, image, self.border, value)
        return blur(image, border_value=value)
