"""Moving pixels between Pillow images and arrays."""

import numpy as np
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
    if height <= rows:
        pixels[...] = np.asarray(image).reshape(pixels.shape)
        return pixels
    # Pasted, since `crop` would apply Pillow's process-wide limit on pixels in place of ours.
    strip = Image.new(image.mode, (width, rows))
    for top in range(0, height, rows):
        strip.paste(image, (0, -top))
        pixels[top : top + rows] = np.asarray(strip).reshape(rows, width, -1)[: height - top]
    return pixels


def to_image(pixels: Pixels) -> Image.Image:
    """A Pillow image of 8-bit pixels, or of 16-bit grey ones."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
