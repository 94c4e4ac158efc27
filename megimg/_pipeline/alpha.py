"""Filtering a picture with transparency, so that hidden colours do not bleed into visible ones."""

from collections.abc import Callable

import numpy as np

from .._arrays.view import Array


def filter_by_alpha(linear_filter: Callable[[Array], Array], pixels: Array) -> Array:
    """Filter HWC unsigned pixels that end in straight alpha, weighing colours by it in float32."""
    weighted = pixels.astype(np.float32)
    weighted[..., :-1] *= weighted[..., -1:]
    result = linear_filter(weighted)

    colours, alpha = result[..., :-1], result[..., -1:]
    # Divided before alpha is clamped, so that a filter's overshoot cancels.
    colours *= np.divide(1, alpha, out=np.zeros_like(alpha), where=alpha >= 0.5)
    result += 0.5
    return result.clip(0, np.iinfo(pixels.dtype).max, out=result).astype(pixels.dtype)
