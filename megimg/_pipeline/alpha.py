"""When a step weighs colours by alpha, so that hidden ones do not bleed into visible ones."""

from collections.abc import Callable
from typing import Literal

from .._arrays import checks
from .._arrays.dtypes import full_scale
from .._arrays.images import Array, Image, as_array
from .._arrays.view import View, allocate, as_view
from .._kernels.common.pixels import convert
from .._ops.light import amounts
from .step import Context

Premultiply = bool | Literal["auto"]


def check_premultiply(value: object) -> Premultiply:
    if isinstance(value, str):
        checks.choice("premultiply, unless True or False,", value, ["auto"])
        return "auto"
    return checks.flag("premultiply", value)


def weighs_by_alpha(
    premultiply: Premultiply, image: Image, context: Context, always: bool = False
) -> bool:
    """For "auto", if the file has alpha and it matters: an opaque picture is quicker without.

    It `always` matters where a border may be clear, or alpha must be kept out of linear light.
    """
    if premultiply != "auto":
        return bool(premultiply)
    if not context.has_alpha:
        return False
    alpha = as_array(image)[..., -1]
    return always or not alpha.min() >= full_scale(alpha.dtype)


def filter_by_alpha(linear_filter: Callable[[Array], Array], pixels: Image) -> Array:
    """Weigh HWC pixels by their alpha, for a filter that has no `premultiply` of its own."""
    src = as_view(pixels, "HWC")
    src.see_as_light(premultiply=True)
    filtered = View(linear_filter(amounts(src).array), src.layout, None)
    dst = View(allocate(filtered.array.shape, src.array.dtype), src.layout, None)
    dst.see_as_light(premultiply=True)
    convert(filtered, dst)
    return dst.array
