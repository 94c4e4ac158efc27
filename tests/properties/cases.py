"""A drawn call of an operator, which can be made again with its arrays in other memory."""

from functools import cached_property

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st
from support import from_nhwc, to_nhwc

import megimg

from .draws import Draws
from .table import TABLE


def as_it_is(array):
    return array


class Case:
    def __init__(self, name, draws):
        self.name, self.row, self.wild = name, TABLE[name], draws.wild
        self.options = self.row.arguments(draws)
        self.batch, self.layout, self.quantized = draws.batch, draws.layout, draws.quantized
        self.image = from_nhwc(self.batch, self.layout)
        self.rng = draws.rng

    def __repr__(self):
        image = f"<{self.quantized or self.image.dtype} {self.layout} {self.image.shape}>"
        return f"{self.name}({image}, {self.options})"

    def arguments(self, place):
        """Matrices, maps and other arrays are put where `place` puts them."""
        placed = {k: place(v) for k, v in self.options.items() if isinstance(v, np.ndarray)}
        return self.options | placed | ({} if self.row.stored else {"layout": self.layout})

    def forward(self, image=None, out=None, place=as_it_is, **changes):
        """The result's array. An `out` must start as `blank` does."""
        image, options = self.image if image is None else image, self.arguments(place) | changes
        if out is None and options.get("border") == "transparent":
            out = self.blank()
        if out is not None:
            options["out"] = out
        if self.quantized:
            image = megimg.Quantized(image, *self.quantized)
        result = getattr(megimg, self.name)(image, **options)
        if out is not None:
            assert result is out
        elif self.quantized and self.name != "normalize":
            assert (result.kind, result.scale, result.zero_point) == self.quantized
            return result.data
        return result

    def backward(self, grad_output, image=None, place=as_it_is, wrt="image"):
        image = self.image if image is None else image
        return getattr(megimg.grad, self.name)(grad_output, image, **self.arguments(place), wrt=wrt)

    @cached_property
    def form(self):
        """An array like the result. A wild case that is refused, with a ValueError, is dropped."""
        transparent = self.options.get("border") == "transparent"
        try:
            return self.forward(**{"border": "constant"} if transparent else {})
        except ValueError:
            if not self.wild:
                raise
            reject()

    def under(self, shape):
        """The NHWC picture that a transparent border shows; any dtype and kind can hold it."""
        return np.arange(np.prod(shape)).reshape(shape) % 7

    def blank(self):
        layout = self.result_layout()
        under = self.under(to_nhwc(self.form, layout).shape)
        return from_nhwc(under.astype(self.form.dtype), layout)

    def result_layout(self):
        """A colour code may add or drop an axis of channels."""
        if self.layout in ("HW", "HWC"):
            return "HWC"[: self.form.ndim]
        if self.layout == "NHW":
            return "NHWC"[: self.form.ndim]
        return self.layout

    def as_batch(self, array):
        return to_nhwc(array, self.layout)

    def replace_image(self, image):
        self.image, self.batch = image, to_nhwc(image, self.layout)


@st.composite
def cases(draw, name, wild=None, backward=False):
    """Tame or wild as asked, or by default either."""
    wild = draw(st.sampled_from([True, True, False])) if wild is None else wild
    return Case(name, Draws(draw, wild, backward))
