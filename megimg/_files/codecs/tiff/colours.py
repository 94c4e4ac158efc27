"""From a TIFF's palette indices, Lab and YCbCr to RGB."""

import numpy as np

from ...._arrays.dtypes import full_scale
from ...._ops.colour import transform_colours
from ...errors import Notify, RefusedError
from ...numbers import colours_of
from ...picture import Pixels
from .pages import Directory

_LUMA_WEIGHTS, _BLACK_AND_WHITE = 529, 532
_RATIONAL = 5


def from_palette(page: Directory, indices: Pixels) -> Pixels:
    return colours_of(page.colormap).take(indices, axis=0)


def from_lab(values: Pixels, notify: Notify) -> Pixels:
    from PIL import Image

    from ..pillow import in_channels

    if values.dtype.kind == "f":
        raise RefusedError(f"Lab samples of the type {values.dtype} are not read")
    if values.itemsize > 1:
        notify(f"its {8 * values.itemsize}-bit Lab values were read as 8-bit")
    levels = (values >> 8 * (values.itemsize - 1)).astype(np.uint8)
    return in_channels(Image.frombytes("LAB", values.shape[1::-1], levels.tobytes()), 3)


def from_ycbcr(page: Directory, values: Pixels) -> Pixels:
    """By the file's own luma weights, and the codes that it gives for black and white."""
    if values.dtype not in (np.uint8, np.uint16):
        raise RefusedError(f"YCbCr samples of the type {values.dtype} are not read")
    full = full_scale(values.dtype)
    middle = (full + 1) // 2
    red, green, blue = _numbers(page, _LUMA_WEIGHTS, 3) or (0.299, 0.587, 0.114)
    codes = np.reshape(_numbers(page, _BLACK_AND_WHITE, 6) or [0] * 6, (3, 2))
    if not codes[1:, 0].all() or (codes[:, 1] <= codes[:, 0]).any():  # Some give RGB's codes.
        codes = np.array([(0, full), (middle, full), (middle, full)])
    elif codes.max() < 256:
        codes = codes * middle / 128
    gains = np.array([full, full - middle, full - middle]) / (codes[:, 1] - codes[:, 0])
    to_red, to_blue = np.array([1, 0, 2 - 2 * red]), np.array([1, 2 - 2 * blue, 0])
    to_green = (np.array([1, 0, 0]) - red * to_red - blue * to_blue) / green
    matrix = np.array([to_red, to_green, to_blue]) * gains
    if not np.abs(matrix).max() < 100:
        raise ValueError("its YCbCr weights make no sense")
    return transform_colours(values, matrix, -(matrix * codes[:, 0]).sum(axis=1))


def _numbers(page: Directory, code: int, count: int) -> list[float] | None:
    if (tag := page.tags.get(code)) is None or tag.count != count:
        return None
    if tag.dtype != _RATIONAL:
        return list(tag.value)
    return [
        above / (below or 1) for above, below in zip(tag.value[::2], tag.value[1::2], strict=True)
    ]
