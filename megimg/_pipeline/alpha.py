"""Filtering a picture with transparency, so that hidden colours do not bleed into visible ones."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._arrays.borders import BorderValue, check_border_value, fill_pixel
from .._arrays.view import Array, Image, as_view


def hides_colours(pixels: Array) -> bool:
    """Whether any of these unsigned pixels, which end in alpha, is less than opaque."""
    return bool(pixels[..., -1].min() < np.iinfo(pixels.dtype).max)


def weighted_by_alpha(pixels: Array) -> Array:
    """The pixels in float32, each colour multiplied by its alpha."""
    weighted = pixels.astype(np.float32)
    weighted[..., :-1] *= weighted[..., -1:]
    return weighted


def filter_by_alpha(linear_filter: Callable[[Array], Array], pixels: Array) -> Array:
    """Filter HWC unsigned pixels that end in straight alpha, weighing colours by it in float32."""
    result = linear_filter(weighted_by_alpha(pixels))

    colours, alpha = result[..., :-1], result[..., -1:]
    # Divided before alpha is clamped, so that a filter's overshoot cancels.
    colours *= np.divide(1, alpha, out=np.zeros_like(alpha), where=alpha >= 0.5)
    result += 0.5
    return result.clip(0, np.iinfo(pixels.dtype).max, out=result).astype(pixels.dtype)


def filter_with_border(
    operator: Callable[..., Array], image: Image, border: str, value: BorderValue
) -> Array:
    """The same for an operator that takes a `border_value`, which is weighed by its alpha too."""
    result, src = operator(image, border_value=value), as_view(image, "HWC")
    outside = fill_pixel(check_border_value(value), src)[0]
    # A clear border would tint the edge of an opaque picture, as a hidden pixel would.
    if hides_colours(src.array) or (border == "constant" and hides_colours(outside)):
        weighted = partial(operator, border_value=weighted_by_alpha(outside))
        visible = filter_by_alpha(weighted, src.array)
        # Clear pixels keep the plain result, so that a whole-pixel move changes no value.
        np.copyto(result, visible, where=visible[..., -1:] > 0)
    return result
