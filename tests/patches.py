"""Checking a vast result in the few places where an offset would overflow."""

import math

import numpy as np

HALF, MARGIN = 12, 16


def as_batch(values, shape):
    batch = values[: math.prod(shape)].reshape(shape)
    assert batch.nbytes > 2**32
    return batch


def patches(batch):
    """(image, rows, columns) of an NHWC batch, with even edges: at its ends, and all round the
    pixels at 2 GiB and 4 GiB."""
    count, height, width, _ = batch.shape
    pixels = count * height * width
    offsets = [offset // (batch.nbytes // pixels) for offset in (2**31, 2**32)]
    for pixel in (0, *offsets, offsets[1] + 9 * width + width // 3, pixels - 1):
        n, y, x = map(int, np.unravel_index(min(pixel, pixels - 1), (count, height, width)))
        yield (
            n,
            _around(y // 2 * 2, y // 2 * 2, HALF, height),
            _around(x // 2 * 2, x // 2 * 2, HALF, width),
        )


def _around(start, stop, margin, side):
    return slice(max(start - margin, 0), min(stop + margin, side))


def _scaled(part, scale, origin=0):
    return slice(int((part.start - origin) * scale), int((part.stop - origin) * scale))


def assert_same_in_patches(result, expected):
    assert result.shape == expected.shape
    for patch in patches(result):
        np.testing.assert_array_equal(result[patch], expected[patch])


def assert_like_crops(call, *batches, scale=1, atol=0):
    """`call`, whose result is `scale` times the last batch's size, gives on the whole what it gives
    on small crops."""
    result, last = call(*batches), batches[-1]
    _, height, width, _ = last.shape
    for n, rows, columns in patches(last) if scale <= 1 else _under(result, scale):
        crop = (
            _around(rows.start, rows.stop, MARGIN, height),
            _around(columns.start, columns.stop, MARGIN, width),
        )
        small = call(
            *(
                b[n : n + 1, *(_scaled(part, b.shape[1] / height) for part in crop)].copy()
                for b in batches
            )
        )
        np.testing.assert_allclose(
            result[n, _scaled(rows, scale), _scaled(columns, scale)].astype(float),
            small[0, _scaled(rows, scale, crop[0].start), _scaled(columns, scale, crop[1].start)],
            atol=atol,
            rtol=0,
        )


def _under(result, scale):
    for n, rows, columns in patches(result):
        yield n, _scaled(rows, 1 / scale), _scaled(columns, 1 / scale)


def neighbours(image, x, y):
    """The rows, columns and weights of linear interpolation, with a replicated border."""
    height, width = image.shape[:2]
    for row in (np.floor(y), np.floor(y) + 1):
        for column in (np.floor(x), np.floor(x) + 1):
            weights = (1 - abs(y - row)) * (1 - abs(x - column))
            index = row.clip(0, height - 1).astype(int), column.clip(0, width - 1).astype(int)
            yield index, weights[..., None]


def linear_at(image, x, y):
    return sum(image[index] * weights for index, weights in neighbours(image, x, y))


def scattered_map(rng, batch):
    """Positions all over an image, of which a third are near its end."""
    sides = np.array(batch.shape[2:0:-1])
    positions = rng.uniform(-0.01, 1.01, (6, 300, 2))
    positions[:2] = 1.001 - positions[:2] / 200
    return np.rint(positions * sides * 16) / 16 + 1 / 32
