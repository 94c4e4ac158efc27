"""What a row of the table is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    arguments: Callable  # given Draws, draws the image and returns the other arguments by name
    exact: Callable  # given a Case and those arguments, the unrounded NHWC result; None if unknown
    float32_error: float = 2e-6
    stored: bool = False  # it takes no `layout` or `out`, and `exact` is shaped as its result is


def each_image(exact):
    """For a reference that takes one HWC image. Complex ones are drawn with no imaginary part."""
    return lambda case, **options: np.stack([exact(one.real, **options) for one in case.batch])
