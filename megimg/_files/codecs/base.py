"""What every format's reader provides."""

from abc import ABC, abstractmethod

import numpy as np

from ..._records import record
from .. import exif
from ..errors import Notify, RefusedError
from ..metadata import Metadata
from ..picture import Pixels


@record()
class Header:
    """One frame as it is stored, before orientation."""

    height: int
    width: int
    channels: int
    """With a palette expanded, a colour key as alpha and CMYK as three."""
    metadata: Metadata
    bits: int = 8
    sample: str | None = None
    """The name of the dtype, unless it is the smaller of uint8 and uint16 that `bits` fit."""
    is_cmyk: bool = False
    is_indexed: bool = False
    """Its pixels are stored as places in a palette."""

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.dtype(self.sample or ("uint8" if self.bits <= 8 else "uint16"))

    @property
    def upright_shape(self) -> tuple[int, int, int]:
        """(height, width, channels) once it is turned as its orientation says."""
        if exif.orientation_of(self.metadata.exif) > 4:
            return self.width, self.height, self.channels
        return self.height, self.width, self.channels


class Reader(ABC):
    """A file whose structure has been read, but none of its pixels."""

    frames = 1
    first: Header
    unkept: str | None = None
    """What the file holds that matters, and that `Metadata` has no place for."""
    reductions: tuple[int, ...] = ()
    """How many times smaller it can be decoded, for less work; the most first."""
    palette: Pixels | None = None
    """A still PNG's, as `Picture` holds it."""
    is_lossless = False
    """A WebP's coding."""
    may_be_stack = False
    """What is marked as colours and alpha was probably saved as four separate pictures."""
    as_bands = False
    """Set by the caller: colours that the file says were multiplied by alpha are left so."""
    more_threads = 0
    """That its decoder starts, beyond those of its format's `Appetite`."""

    def header(self, index: int) -> Header:
        return self.first

    @abstractmethod
    def pixels(self, index: int, notify: Notify) -> Pixels:
        """A whole frame in new memory, as its header describes it, but with CMYK still as inks."""

    def reduced(self, factor: int) -> Pixels:
        """The first frame, with a pixel for each square of `factor`, or part of one at the end."""
        raise NotImplementedError

    def indices(self, index: int) -> Pixels:
        """A frame's palette indices, or its grey levels as they are stored."""
        raise RefusedError("it has no palette and is no grey PNG or TIFF, as mode='index' needs")
