"""The choices that are left once a file's format is known."""

from dataclasses import replace
from typing import NamedTuple

from .._arrays import checks
from .._arrays.colours import Colour
from .._arrays.limits import MAX_TILE
from .._options import COMPRESSIONS, Compression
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
    compression: Compression | None = None
    tile: tuple[int, int] | tuple[()] | None = None
    """The size of a TIFF's tiles, or nothing for strips."""
    pyramid: bool = False

    def for_tiff(self, compression: object, tile: object, pyramid: object) -> "Encoding":
        """With these options, checked."""
        name = (
            None if compression is None else checks.choice("compression", compression, COMPRESSIONS)
        )
        side = None if tile is None else checks.integer("tile", tile, 0, MAX_TILE)
        if side and side % 16:
            raise ValueError(checks.wrong("tile", "a multiple of 16, or 0 for strips", tile))
        if checks.flag("pyramid", pyramid) and side == 0:
            raise ValueError("a pyramid needs tiles, so tile cannot be 0")
        size = None if side is None else (side, side) if side else ()
        return replace(self, compression=name, tile=size, pyramid=bool(pyramid))

    @property
    def tiff_options(self) -> list[str]:
        """The names of those that were given."""
        given = self.compression, self.tile is not None, self.pyramid
        return [
            name
            for name, value in zip(("compression", "tile", "pyramid"), given, strict=True)
            if value
        ]

    @property
    def level(self) -> int:
        """The quality, once the format's own has been filled in."""
        assert self.quality is not None
        return self.quality

    def with_default(self, quality: int) -> "Encoding":
        return replace(self, quality=self.quality or quality)
