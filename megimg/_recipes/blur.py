"""``megimg blur``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .definition import Option, command
from .sampling_options import LINEAR_LIGHT, border_arguments, border_options
from .values import PAIR, PIXEL_PAIR

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


@command(
    "blur",
    Option("sigma", PAIR, "The strength: one standard deviation, or X,Y."),
    Option(
        "ksize", PIXEL_PAIR, "The window: one odd number, or WxH.  [default: about 8 times sigma]"
    ),
    *border_options("reflect_101"),
    LINEAR_LIGHT,
    paints=True,
)
def blur(
    steps: Pipeline,
    *,
    sigma: tuple[float, float] | None,
    ksize: tuple[int, int] | None,
    linear_light: bool,
    **border: Any,
) -> Pipeline:
    """Soften pictures with a Gaussian blur.

    Give --sigma, --ksize or both.

    \b
    Examples:
      megimg blur scan.png -o soft.png --sigma 2.5
      megimg blur photo.jpg -o streaked.jpg --sigma 20,0
    """
    if sigma is None and ksize is None:
        raise ValueError("give --sigma, --ksize or both")
    return steps.gaussian_blur(
        sigma,
        ksize=ksize,
        premultiply="auto",
        linear_light=linear_light,
        **border_arguments("reflect_101", **border),
    )
