"""An image on its way from or to a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays.dtypes import full_scale
from .._arrays.missing import held, missing_in
from .._records import record
from .metadata import Metadata

Pixels = NDArray[Any]
"""HWC integers or floats: grey, grey and alpha, RGB, RGBA, or bands. Alpha is straight."""


def channel_names(count: int, metadata: Metadata) -> str:
    """A letter for each channel: L or RGB first, then A for alpha and X for any other data."""
    if metadata._channels and len(metadata._channels) == count:
        return metadata._channels
    if count in (1, 3) or (count <= 4 and not metadata.multiband):
        return ("L", "LA", "RGB", "RGBA")[count - 1]
    return ("RGB" if count > 3 and metadata.icc_profile else "L").ljust(count, "X")


def is_near_unit(least: float, greatest: float) -> bool:
    """Whether floats lie from 0 to 1, but for a filter's overshoot.

    That is at most half of a step's height on each side, so signed data is not taken for it.
    """
    return bool(greatest <= 1.5 and -least <= greatest / 3)


def with_colour_key(pixels: Pixels, key: ArrayLike) -> Pixels:
    """Add an alpha channel that is clear wherever a pixel has the key's colour."""
    shown = np.asarray((pixels != np.asarray(key)).any(axis=2), pixels.dtype)
    return np.dstack([pixels, shown * np.iinfo(pixels.dtype).max])


@record()
class Picture:
    """One frame or page: pixels, and metadata that describes those very pixels.

    The frames of an animation share their metadata, which has the delays of them all.
    """

    pixels: Pixels
    metadata: Metadata
    palette: Pixels | None = None
    """A row of RGB or RGBA for each value, if the pixels are indices. Only PNG is written so."""
    mask: NDArray[np.bool_] | None = None
    """Which samples are missing, with one channel for all or one for each."""

    @property
    def nodata(self) -> float | None:
        return held(self.metadata.nodata, self.pixels.dtype)

    @property
    def missing(self) -> NDArray[np.bool_] | None:
        """By its mask and by its no-data value."""
        return self.mask if self.nodata is None else missing_in(self.pixels, self.nodata, self.mask)

    @property
    def colormap(self) -> Pixels:
        """As a TIFF holds it: a row of 16-bit levels for each of red, green and blue."""
        return np.frombuffer(self.metadata._colormap or b"", "<u2").reshape(3, -1)

    @property
    def channels(self) -> str:
        return channel_names(self.pixels.shape[2], self.metadata)

    @property
    def has_alpha(self) -> bool:
        return "A" in self.channels

    @property
    def is_multiband(self) -> bool:
        return "X" in self.channels

    @property
    def is_data(self) -> bool:
        """Whether the values are measurements, among which white means nothing."""
        dtype = self.pixels.dtype
        if self.metadata._colormap:
            return True
        if dtype.kind == "f" and not self.is_multiband:
            least, greatest = (end.reduce(self.pixels, axis=None) for end in (np.fmin, np.fmax))
            return not is_near_unit(least, greatest)
        return self.is_multiband or dtype not in (np.uint8, np.uint16)

    @property
    def is_grey(self) -> bool:
        return self.pixels.shape[2] - self.has_alpha < 3 and self.palette is None

    @property
    def is_marked_bilevel(self) -> bool:
        return self.metadata._storage == "bilevel"

    @property
    def is_black_and_white(self) -> bool:
        """Whether one bit for each pixel would hold it."""
        pixels, metadata = self.pixels, self.metadata
        is_plain = self.palette is None and not (metadata._colormap or metadata.white_is_zero)
        if not (is_plain and pixels.shape[2] == 1 and pixels.dtype == np.uint8):
            return False
        return all((rows + np.uint8(1)).max() <= 1 for rows in (pixels[::64], pixels))

    @property
    def is_opaque(self) -> bool:
        """Whether nothing shows through, alpha channel or not."""
        return not self.has_alpha or bool(self.alpha.min() >= full_scale(self.pixels.dtype))

    @property
    def alpha(self) -> Pixels:
        return self.pixels[..., self.channels.index("A")]

    @property
    def colours(self) -> Pixels:
        """All the channels but alpha."""
        place = self.channels.find("A")
        if place == self.pixels.shape[2] - 1:
            return self.pixels[..., :-1]
        return self.pixels if place < 0 else np.delete(self.pixels, place, axis=2)


def stackable(frames: Sequence[Picture]) -> bool:
    """Whether all the frames fit one array or one animation, under one profile."""
    kinds = {(f.pixels.shape, f.pixels.dtype, f.metadata.icc_profile) for f in frames}
    return len(kinds) == 1
