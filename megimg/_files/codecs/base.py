"""What every format's reader provides."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np

from ..._arrays.spec import Region, Size
from ..._records import record
from ..encoding import JpegTables
from ..errors import Notify, RefusedError
from ..metadata import Metadata
from ..picture import Pixels
from ..tags import exif

Model = Literal["palette", "CMYK", "Lab"] | None
Plain = tuple[int, int, int, Metadata | None]
"""Height, width and channels, and any tags that may state a colour space or an orientation."""
Part = tuple[Pixels, Pixels | None]
"""Pixels, and which of them are missing."""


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
    model: Model = None
    """How its colours are stored, unless as grey or RGB."""
    has_mask: bool = False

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
    level = 0
    """Whose pixels it gives: the frame's own, or else one of `level_sizes`, counted from 1."""
    tile: Size | None = None
    first: Header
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
    as_numbers = False
    """Set by the caller: indices into a `colormap` are left so."""
    colormap: Pixels | None = None
    """A TIFF's, as `Picture.colormap` gives it, if all its pages are just indices."""
    compression: str | None = None
    """The name of a TIFF's."""

    @property
    def unkept(self) -> str | None:
        """What the file holds that matters, and that `Metadata` has no place for."""
        return None

    @property
    def jpeg_tables(self) -> JpegTables | None:
        return None

    def upper_pixels(self, rows: int) -> Pixels:
        """Of a `plain` file: at least its first `rows`."""
        return self.pixels(0, lambda _: None)

    def plain(self) -> Plain | None:
        """For a still of 8 bits whose `pixels` give no notice, what `read` needs of its header."""
        return None

    def header(self, index: int) -> Header:
        return self.first

    @abstractmethod
    def pixels(self, index: int, notify: Notify) -> Pixels:
        """A whole frame in new memory, as its header describes it, but with CMYK still as inks."""

    def mask(self, index: int) -> Pixels:
        """For a frame that `has_mask`, which pixels are missing, as one channel."""
        raise NotImplementedError

    def dropped_energies(self) -> dict[int, float] | None:
        """For each of `reductions`, an estimate of the mean square of what it leaves out."""
        raise NotImplementedError

    def reduced(self, factor: int) -> Pixels:
        """The first frame, with a pixel for each square of `factor`, or part of one at the end."""
        raise NotImplementedError

    def part(self, index: int, region: Region, indices: bool, notify: Notify) -> Part:
        """Of `pixels` or of `indices`."""
        if indices:
            return self.indices(index)[region.slices].copy(), None
        mask = self.mask(index)[region.slices] if self.header(index).has_mask else None
        return self.pixels(index, notify)[region.slices].copy(), mask

    def smallest_part(self, index: int) -> int | None:
        """The pixels that `part` must decode at once, or None if it decodes them all."""
        return None

    def level_sizes(self, index: int) -> list[Size]:
        """Of the smaller copies of a frame that the file has, from the largest."""
        return []

    def for_indices(self, index: int, metadata: Metadata) -> Metadata:
        """A frame's metadata, as it is true of its `indices`."""
        return replace(metadata, icc_profile=None)

    def indices(self, index: int) -> Pixels:
        """A frame's palette indices, or its grey levels as they are stored."""
        raise RefusedError(
            "it has no palette and is no grey PNG, TIFF, BMP or PNM, as mode='index' needs"
        )
