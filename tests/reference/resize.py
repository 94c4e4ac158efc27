from fractions import Fraction

import numpy as np

from .filters import RADII, separable, weight


def axis_matrix(n, m, edges, interpolation, antialias, align_corners):
    a, b = edges
    i, j, step = np.arange(m)[:, None], np.arange(n), (b - a) / m
    if interpolation.startswith("nearest"):
        half = Fraction(interpolation == "nearest_exact", 2)
        exact_step = (Fraction(b) - Fraction(a)) / m
        return np.array([j == int(Fraction(a) + (k + half) * exact_step) for k in range(m)], float)
    x = i * (n - 1) / max(m - 1, 1) if align_corners else a + (i + 0.5) * step - 0.5
    if interpolation == "area":
        matrix = (np.minimum(a + (i + 1) * step, j + 1) - np.maximum(a + i * step, j)).clip(0)
    elif antialias:
        matrix = weight(interpolation, (j - x) / max(step, 1))
    else:
        matrix, radius = np.zeros((m, n)), RADII[interpolation]
        taps = np.floor(x).astype(int) + np.arange(1 - radius, radius + 1)
        np.add.at(matrix, (i, taps.clip(0, n - 1)), weight(interpolation, taps - x))
    return matrix / matrix.sum(axis=1, keepdims=True)


def resize(image, shape, interpolation="linear", antialias=False, box=None, align_corners=False):
    h, w = image.shape[:2]
    left, top, right, bottom = box or (0, 0, w, h)
    options = interpolation, antialias, align_corners
    down = axis_matrix(h, shape[0], (top, bottom), *options)
    return separable(image, down, axis_matrix(w, shape[1], (left, right), *options))
