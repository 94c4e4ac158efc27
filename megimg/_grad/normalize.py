"""The gradient of normalize: each channel's gain."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.images import Array, Image
from .._ops.normalize import PerChannel, check_channels, check_statistics, check_units, coefficients
from .._options import LayoutName
from .common import Gradients, Wrt, answer, blank_gradient, output_view, source_view, work_dtype


def normalize(
    grad_output: ArrayLike,
    image: Image,
    mean: PerChannel,
    std: PerChannel,
    *,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.normalize`.

    Examples
    --------
    >>> normalize(np.ones((1, 1, 2)), np.zeros((1, 1, 2)), 0.5, (0.5, 0.25))
    array([[[2., 4.]]])
    """
    src, statistics = source_view(image, layout), check_statistics(mean, std)
    src.require_computable("")
    check_channels(*statistics, src.channels)
    check_units(*statistics, src.array.dtype)
    dy = output_view(grad_output, src, src.height, src.width)

    def by_image() -> Array:
        dx = blank_gradient(dy, src)
        _, groups, _, width, lanes = src.layout.extents(src.array.shape)
        _, gains = coefficients(*statistics, src.array.dtype, groups, lanes)
        with np.errstate(over="ignore", invalid="ignore"):
            factors = gains.astype(work_dtype(dy.array))[:, None, None]
            if lanes > 1:  # whole rows, or NumPy would loop over one pixel at a time
                factors = factors.repeat(width, axis=2)
            np.multiply(dy.planes(), factors, out=dx.planes(), casting="unsafe")
        return dx.array

    return answer(wrt, image=by_image)
