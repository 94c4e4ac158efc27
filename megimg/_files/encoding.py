"""The choices that are left once a file's format is known."""

from dataclasses import replace
from typing import NamedTuple

from .._arrays.colours import Colour
from .._records import record
from . import depth
from .picture import Pixels


class JpegTables(NamedTuple):
    """How a JPEG was quantized. Coding the same pixels so again loses next to nothing."""

    steps: Pixels
    """An 8x8 table for each component."""
    across: int
    """Pixels for each sample of chroma."""
    down: int

    def transposed(self) -> "JpegTables":
        return JpegTables(self.steps.swapaxes(1, 2), self.down, self.across)


@record()
class Encoding:
    quality: int | None
    background: Colour
    value_range: depth.ValueRange = None
    keep_location: bool = False
    jpeg_tables: JpegTables | None = None
    """In place of a quality."""

    @property
    def level(self) -> int:
        """The quality, once the format's own has been filled in."""
        assert self.quality is not None
        return self.quality

    def with_default(self, quality: int) -> "Encoding":
        return replace(self, quality=self.quality or quality)
