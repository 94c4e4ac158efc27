import numpy as np

from .filters import RADII, border_index, weight


def positions(matrix, shape):
    """The (height, width, 2) map of a 2x3 or 3x3 matrix."""
    y, x = np.mgrid[: shape[0], : shape[1]].astype(np.float64)
    with np.errstate(all="ignore"):
        u, v, *w = (row[0] * x + row[1] * y + row[2] for row in np.asarray(matrix, np.float64))
        return np.dstack([u, v]) / (w[0][..., None] if w else 1)


def axis_taps(position, interpolation):
    if interpolation.startswith("nearest"):
        return [(np.rint(position).astype(np.int64), np.ones_like(position))]
    radius, cell = RADII[interpolation], np.floor(position).astype(np.int64)
    taps = [
        (cell + k, weight(interpolation, cell + k - position))
        for k in range(1 - radius, radius + 1)
    ]
    total = sum(w for _, w in taps)
    return [(index, w / total) for index, w in taps]


def remap(image, map_xy, interpolation="linear", border="replicate", border_value=0):
    """HWC. For transparent, `border_value` is the picture that is drawn over."""
    finite = np.isfinite(map_xy).all(axis=-1, keepdims=True)
    u, v = np.where(finite, map_xy, 0).astype(np.float64).clip(-(2**30), 2**30).transpose(2, 0, 1)
    outside, result = np.asarray(border_value, np.float64), 0
    for y, down in axis_taps(v, interpolation):
        for x, across in axis_taps(u, interpolation):
            row = border_index(y, image.shape[0], border)
            column = border_index(x, image.shape[1], border)
            tap = np.where(
                ((row < 0) | (column < 0))[..., None], outside, image[row, column].astype(float)
            )
            result = result + tap * (down * across)[..., None]
    return np.where(finite, result, outside)
