"""An image on its way from or to a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.dtypes import full_scale
from .._records import record
from .metadata import Metadata

Pixels = NDArray[Any]
"""HWC integers or floats: grey, grey and alpha, RGB, RGBA, or bands. Alpha is straight."""


def has_alpha(channels: int, metadata: Metadata) -> bool:
    return channels in (2, 4) and not metadata.multiband


@record()
class Picture:
    """One frame or page: pixels, and metadata that describes those very pixels.

    The frames of an animation share their metadata, which has the delays of them all.
    """

    pixels: Pixels
    metadata: Metadata
    palette: Pixels | None = None
    """A row of RGB or RGBA for each value, if the pixels are indices. Only PNG is written so."""

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.pixels.shape[2], self.metadata)

    @property
    def is_multiband(self) -> bool:
        return self.pixels.shape[2] not in (1, 3) and not self.has_alpha

    @property
    def is_data(self) -> bool:
        """Whether the values are measurements, among which white means nothing."""
        dtype = self.pixels.dtype
        return self.is_multiband or (dtype.kind != "f" and dtype not in (np.uint8, np.uint16))

    @property
    def is_grey(self) -> bool:
        return self.pixels.shape[2] < 3 and self.palette is None

    @property
    def is_opaque(self) -> bool:
        """Whether nothing shows through, alpha channel or not."""
        opaque = full_scale(self.pixels.dtype)
        return not self.has_alpha or bool(self.pixels[..., -1].min() >= opaque)

    @property
    def colours(self) -> Pixels:
        """All the channels but alpha."""
        return self.pixels[..., :-1] if self.has_alpha else self.pixels


def stackable(frames: Sequence[Picture]) -> bool:
    """Whether all the frames fit one array or one animation, under one profile."""
    kinds = {(f.pixels.shape, f.pixels.dtype, f.metadata.icc_profile) for f in frames}
    return len(kinds) == 1
