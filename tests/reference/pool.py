import numpy as np


def regular_windows(n, window, stride, padding):
    starts = range(-padding, n + padding - window + 1, stride)
    return [slice(max(start, 0), max(start + window, 0)) for start in starts]


def proportional_windows(n, m):
    return [slice(i * n // m, -(-(i + 1) * n // m)) for i in range(m)]


def over_windows(image, rows, columns, mode, area=None, zero_point=0, cut=False):
    """HWC. Integer means are worked out in integers. `area` is the divisor if padding counts."""
    whole = image.dtype.kind in "iub"
    reduce = {"max": np.max, "min": np.min}.get(mode, np.sum)
    wide = np.int64 if whole else np.float64
    values = image if whole and reduce is not np.sum else image.astype(wide)
    lines = np.array([reduce(values[window], axis=0) for window in rows])
    result = np.stack([reduce(lines[:, window], axis=1) for window in columns], axis=1)
    if not mode.startswith("average"):
        return result
    sides = (
        [len(range(n)[w]) for w in ws] for n, ws in zip(image.shape, (rows, columns), strict=False)
    )
    pixels = np.outer(*sides)[..., None]
    divisor = area or pixels
    result = result + (divisor - pixels) * zero_point
    if not whole:
        return result / divisor
    return np.sign(result) * ((2 * np.abs(result) + (0 if cut else divisor)) // (2 * divisor))


def pool(image, window, mode, stride, padding, zero_point=0, quantized=False):
    axes = zip(
        image.shape[:2], *(np.broadcast_to(a, 2) for a in (window, stride, padding)), strict=True
    )
    area = int(np.prod(np.broadcast_to(window, 2))) if mode == "average" else None
    cut = mode == "average" and image.dtype == np.int8 and not quantized
    return over_windows(
        image, *(regular_windows(*axis) for axis in axes), mode, area, zero_point, cut
    )


def gradient_to_one_maximum(image, dy, rows, columns):
    """HWC. Each window's goes to its last NaN, or else to its first maximum."""
    dx, channels = np.zeros(image.shape), np.arange(image.shape[2])
    for i, j in np.ndindex(len(rows), len(columns)):
        window = image[rows[i], columns[j]].astype(np.float64)
        flat = window.reshape(-1, len(channels))
        last_nan = len(flat) - 1 - np.isnan(flat)[::-1].argmax(axis=0)
        best = np.where(np.isnan(flat).any(axis=0), last_nan, flat.argmax(axis=0))
        y, x = np.divmod(best, window.shape[1])
        dx[rows[i].start + y, columns[j].start + x, channels] += dy[i, j]
    return dx
