"""Where a picture's subject is: in its detail, and in colours unlike those along its edges."""

import numpy as np

from .._arrays.images import Array
from .functions import gaussian_blur

PREVIEW_SIDE = 256
_COLOUR_GAIN = 2  # Hue sets a subject apart better than shade does.
_PULL_OF_CENTRE = 0.1


def interest(preview: Array) -> Array:
    """A weight for each pixel."""
    values = preview.astype(np.float64)
    if values.shape[2] >= 3:
        shade = values[..., :3].mean(axis=2, keepdims=True)
        values = np.dstack([shade, _COLOUR_GAIN * (values[..., :3] - shade), values[..., 3:]])

    def blurred(sigma: float) -> Array:
        return np.asarray(gaussian_blur(values, sigma, layout="HWC"))

    soft = blurred(2)
    detail = np.linalg.norm(blurred(0.6) - soft, axis=2)
    # Sky, ground and backdrops reach an edge, and so are like some part of one.
    edges = soft[0], soft[-1], soft[:, 0], soft[:, -1]
    grounds = [np.median(edge, axis=0) for edge in edges]
    oddness = np.min([np.square(soft - ground).sum(axis=2) for ground in grounds], axis=0)
    # The floors keep the noise of a plain picture from counting for anything.
    return np.asarray(detail / (detail.mean() + 1e-3) + oddness / (oddness.mean() + 1e-3))


def best_centre(weights: Array, share: float) -> float:
    """Of a window over that `share` of a row of weights, as a share of the row's length.

    Its middle counts most, so a small subject is centred, and of equal places the middle one wins.
    """
    places = (np.arange(len(weights)) + 0.5) / len(weights)
    centres = 0.5 + (1 - share) * np.linspace(-0.5, 0.5, 201)
    offsets = (places - centres[:, None]) / max(share / 2, 1 / len(weights))
    soft_edge = ((1 - abs(offsets)) * share * len(weights) / 2 + 0.5).clip(0, 1)
    scores = ((weights - weights.min()) * soft_edge * (1 - offsets**2 / 3)).sum(axis=1) + 1e-6
    pull = 1 - _PULL_OF_CENTRE * (2 * centres - 1) ** 2
    return round(float(centres[(scores * pull).argmax()]), 4)
