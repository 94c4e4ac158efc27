"""An image on its way from or to a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .metadata import Metadata

Pixels = NDArray[Any]
"""HWC uint8 or uint16, with the channels grey, grey and alpha, RGB or RGBA. Alpha is straight."""


@dataclass(frozen=True)
class Picture:
    """Pixels, and metadata that describes those very pixels."""

    pixels: Pixels
    metadata: Metadata

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] in (2, 4)

    @property
    def is_grey(self) -> bool:
        return bool(self.pixels.shape[2] < 3)

    @property
    def is_opaque(self) -> bool:
        """Whether nothing shows through, alpha channel or not."""
        full_scale = np.iinfo(self.pixels.dtype).max
        return not self.has_alpha or bool(self.pixels[..., -1].min() == full_scale)
