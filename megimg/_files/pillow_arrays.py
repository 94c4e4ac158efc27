"""Moving pixels between Pillow images and arrays."""

from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .picture import Pixels

# Pillow hands over pixels through several copies. Strips keep those in cache: 20 ms against 80
# for a 10-megapixel photograph, and no second image's worth of memory.
_STRIP_PIXELS = 1 << 17


def to_array(image: Image.Image) -> Pixels:
    """The samples of an 8- or 16-bit image, as a new HWC array."""
    image.load()
    width, height = image.size
    dtype = np.uint16 if image.mode.startswith("I;16") else np.uint8
    pixels = np.empty((height, width, len(image.getbands())), dtype)
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = pixels[top : top + rows]
        cropped = image.crop((0, top, width, top + len(strip)))
        strip[...] = np.asarray(cropped).reshape(strip.shape)
    return pixels


def load_as_array(image: Image.Image) -> Pixels:
    """The same for an L, RGB or CMYK file that is not yet loaded, and that nothing else will use.

    Pillow decodes it straight into an array's memory, so no copy is made under the GIL.
    """
    if image.width * image.height <= _STRIP_PIXELS:  # not worth loading the colour kernels for
        return to_array(image)
    from .._ops.colour import cvt_color

    _keep_freed_memory()
    mode = "RGBX" if image.mode == "RGB" else image.mode  # as Pillow holds it
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    image.im = memory = Image.frombuffer(mode, image.size, cast(Any, pixels), "raw", mode, 0, 1).im
    image.load()
    if image.im is not memory:  # Pillow does not promise to use what it is given
        return to_array(image)
    image.close()  # or it would keep the four-channel array alive
    return cvt_color(pixels, "RGBA2RGB") if mode == "RGBX" else pixels


@cache
def _keep_freed_memory() -> None:
    """Have one file's buffers serve the next, as faulting in new pages costs a sixth of the time.

    glibc returns freed memory to the system once there is twice as much as the largest block, up
    to 32 MiB, that it has seen freed (see mallopt(3)). This block is never touched, so it is free.
    """
    np.empty(31 << 20, np.uint8)


def with_colour_key(pixels: Pixels, key: ArrayLike) -> Pixels:
    """Add an alpha channel that is clear wherever a pixel has the key's colour."""
    shown = np.asarray((pixels != np.asarray(key)).any(axis=2), pixels.dtype)
    return np.dstack([pixels, shown * np.iinfo(pixels.dtype).max])


def to_image(pixels: Pixels) -> Image.Image:
    """A Pillow image of 8-bit pixels, or of 16-bit grey ones."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
