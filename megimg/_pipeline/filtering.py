"""The steps that combine each pixel with its neighbours."""

from dataclasses import field
from typing import cast

from .._arrays.images import Image, Result
from .._ops.blur import gaussian_blur
from .._options import BlurBorder, Border
from .._records import record
from .alpha import Premultiply, weighs_by_alpha
from .border_values import Bordered
from .step import Context, Form


@record()
class GaussianBlur(Bordered):
    method = "gaussian_blur"

    sigma: tuple[float, float] | None = None
    ksize: tuple[int, int] | None = None
    border: Border = field(default="reflect_101", kw_only=True)
    premultiply: Premultiply = False
    linear_light: bool = False

    @property
    def blends(self) -> bool:
        return True

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        always = self.border == "constant" or self.linear_light
        return gaussian_blur(
            image,
            self.sigma,
            ksize=self.ksize,
            border=cast(BlurBorder, self.border),
            border_value=self.stored_value(image, form, context),
            premultiply=weighs_by_alpha(self.premultiply, image, context, always),
            linear_light=self.linear_light,
            layout=form.layout_name,
        )
