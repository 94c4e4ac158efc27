import numpy as np

from .filters import border_index, separable

FIXED = {1: [1], 3: [1, 2, 1], 5: [1, 4, 6, 4, 1], 7: [2, 7, 14, 18, 14, 7, 2]}


def axis_matrix(n, sigma, ksize, border):
    """Without the weight that falls on a constant border."""
    ksize = ksize or int(8 * sigma + 1.5) // 2 * 2 + 1
    taps = np.arange(ksize) - ksize // 2
    if not sigma and ksize in FIXED:
        weights = np.array(FIXED[ksize], float)
    else:
        sigma = sigma or 0.3 * ((ksize - 1) / 2 - 1) + 0.8
        weights = np.exp(-(taps**2) / (2 * sigma**2))
    rows = [np.bincount(border_index(i + taps, n, border) + 1, weights, n + 1) for i in range(n)]
    return np.array(rows)[:, 1:] / weights.sum()


def gaussian_blur(image, sigma=0, ksize=0, border="reflect_101", border_value=0):
    axes = zip(image.shape[:2], np.broadcast_to(sigma, 2), np.broadcast_to(ksize, 2), strict=True)
    outside = np.asarray(border_value, float)
    return separable(image - outside, *(axis_matrix(*axis, border) for axis in axes)) + outside


def box_blur(image, ksize, border="reflect_101", border_value=0):
    def means(n, k):
        rows = (border_index(i + np.arange(k) - k // 2, n, border) + 1 for i in range(n))
        return np.array([np.bincount(row, minlength=n + 1) for row in rows])[:, 1:] / k

    outside = np.asarray(border_value, float)
    return separable(image - outside, *map(means, image.shape[:2], ksize)) + outside
