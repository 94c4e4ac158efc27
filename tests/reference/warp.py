from functools import partial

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
        upwards = np.floor(position + 0.5 + (np.abs(position) + 1) * 2.0**-49)
        cell = np.rint(position) if interpolation == "nearest" else upwards
        return [(cell.astype(np.int64), np.ones_like(position))]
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


def halved_grid(n, border):
    """The pixels in the halved copy of an axis, where the first lies, and the step to the next."""
    if border == "replicate":  # with a margin of two that sees only the edge
        count, step = (n + 1) // 2 + 4, 2
    elif border == "reflect_101" and n > 1:  # from the first centre to the last
        count, step = n // 2 + 1, (n - 1) / (n // 2)
    else:  # from edge to edge
        count, step = (n + 1) // 2, n / ((n + 1) // 2)
    return count, (n - 1 - (count - 1) * step) / 2, step


def antialiased_row(row, centres, stretch, halvings, border):
    """Linear along one axis, from a copy that was halved so many times.

    The border is applied to the row alone. Each copy is of the endless row that this gives.
    """

    def filtered(halvings, centres, stretch, weights_at, radius):
        reach = int(np.ceil(radius * stretch))
        cells = np.floor(centres).astype(int)[:, None] + np.arange(-reach, reach + 2)
        weights = weights_at((cells - centres[:, None]) / stretch)
        pixels = np.arange(cells.min(), cells.max() + 1)
        if halvings:
            first, step = grids[halvings - 1]
            catmull_rom = partial(weight, "catmull_rom")
            values = filtered(halvings - 1, first + step * pixels, step, catmull_rom, 2)
        else:
            values = row[border_index(pixels, len(row), border)]
        return (weights * values[cells - pixels[0]]).sum(axis=1) / weights.sum(axis=1)

    def rounded_tent(distance):
        tent = weight("linear", distance)
        return tent + np.clip(stretch - 1, 0, 1) * (3 * tent**2 - 2 * tent**3 - tent)

    n, grids = len(row), []
    for _ in range(halvings):
        n, first, step = halved_grid(n, border)
        grids.append((first, step))
        centres, stretch = (centres - first) / step, stretch / step
    return filtered(halvings, centres, max(stretch, 1), rounded_tent, 1)


def antialiased(image, matrix, shape, interpolation="linear", border="replicate", border_value=0):
    """HWC by a 3x3 matrix, for footprints too small to need a halved copy: see docs/warps.md."""
    centres, m = positions(matrix, shape), np.asarray(matrix, np.float64)
    result = remap(image, centres, interpolation, border, border_value)
    outside = np.broadcast_to(np.asarray(border_value, np.float64), result.shape)
    for y, x in np.ndindex(*shape):
        jacobian = (m[:2, :2] - np.outer(centres[y, x], m[2, :2])) / (m[2] @ [x, y, 1])
        turn, axes, _ = np.linalg.svd(jacobian)
        if axes[0] <= 1 + 1e-6:
            continue
        axes = axes.clip(1)
        assert max(axes[1] / 4, axes.prod() / 32) < 1
        shrink = turn @ np.diag(1 / axes) @ turn.T
        reach = int(1.5 * RADII[interpolation] * axes[0]) + 2
        cells = np.floor(centres[y, x]).astype(int) + np.arange(-reach, reach + 1)[:, None]
        q = (np.dstack(np.meshgrid(*cells.T)) - centres[y, x]) @ shrink
        weights = weight(interpolation, q)
        if interpolation == "linear":
            rounding = (1 / shrink.diagonal() - 1).clip(0, 1)
            weights += rounding * (3 * weights**2 - 2 * weights**3 - weights)
        weights = weights.prod(axis=-1, keepdims=True)
        rows = border_index(cells[:, 1], image.shape[0], border)[:, None]
        columns = border_index(cells[:, 0], image.shape[1], border)
        taps = np.where(
            ((rows < 0) | (columns < 0))[..., None], outside[y, x], image[rows, columns]
        )
        result[y, x] = (weights * taps).sum(axis=(0, 1)) / weights.sum()
    return result
