"""The commands ``pool`` and ``adaptive-pool``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._options import POOL_MODES, WINDOW_KINDS
from .definition import Option, command
from .sampling_options import choice_option
from .values import PIXEL_PAIR, SIZE, Shape

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


@command(
    "pool",
    Option("window", PIXEL_PAIR, "One number, or WxH.", required=True),
    choice_option("mode", POOL_MODES, "max"),
    Option(
        "stride",
        PIXEL_PAIR,
        "From one window to the next: one number, or X,Y.  [default: the window]",
    ),
    Option(
        "padding",
        PIXEL_PAIR,
        "Added on both sides: one number, or X,Y. Only --mode average counts it, as zeros.",
        default=0,
    ),
)
def pool(steps: Pipeline, **pooling: Any) -> Pipeline:
    """Take the maximum or the mean of each window.

    \b
    Examples:
      megimg pool frame.png -o binned.png --window 2 --mode average
      megimg pool layer.npy -o pooled.npy --window 3 --stride 2 --padding 1 --layout NCHW
    """
    return steps.pool(**pooling)


@command(
    "adaptive-pool",
    Option("size", SIZE, "The result's size.", required=True),
    choice_option("mode", POOL_MODES, "average"),
    choice_option("windows", WINDOW_KINDS, "uniform"),
)
def adaptive_pool(steps: Pipeline, *, size: Shape, **pooling: Any) -> Pipeline:
    """Pool to a given size.

    Uniform windows are MegEngine's, and proportional ones PyTorch's.

    \b
    Example:
      megimg adaptive-pool mask.png -o small.png --size 64x48 --mode max --windows proportional
    """
    return steps.adaptive_pool(size, **pooling)
