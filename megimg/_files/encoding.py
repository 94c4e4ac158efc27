"""The choices that are left once a file's format is known."""

from dataclasses import replace
from typing import Any, NamedTuple

from .._arrays import checks
from .._arrays.colours import Colour, ColourLike, as_background, as_colour
from .._arrays.limits import MAX_TILE
from .._options import COMPRESSIONS, Compression, as_bytes, spelled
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
    progressive: bool = False
    lossless: bool = False
    colors: int | None = None
    effort: int | None = None
    max_bytes: int | None = None
    srgb: bool = False
    flatten: Colour | None = None

    @classmethod
    def checked(
        cls, *, quality: object, background: ColourLike, value_range: Any, **more: Any
    ) -> "Encoding":
        """From the options that `write`, `run_batch` and the commands share."""

        def whole(name: str, value: object, low: int, high: int) -> int | None:
            return None if value is None else checks.integer(name, value, low, high)

        flags = "keep_location", "pyramid", "progressive", "lossless", "srgb"
        try:
            budget, backdrop = as_bytes(more["max_bytes"]), more["flatten"]
        except ValueError as error:
            raise ValueError(f"{spelled('max_bytes', ...)}: {error}") from None
        flatten = None if backdrop is None else as_colour("flatten", backdrop)
        if flatten and flatten.alpha < 255:
            raise ValueError(checks.wrong("flatten", "an opaque colour", backdrop))
        encoding = cls(
            whole("quality", quality, 1, 100),
            as_background(background),
            depth.check_range(value_range),
            colors=whole("colors", more["colors"], 2, 256),
            effort=whole("effort", more["effort"], 1, 9),
            max_bytes=whole("max_bytes", budget, 1, 2**62),
            flatten=flatten,
            **{name: checks.flag(name, more[name]) for name in flags},  # type: ignore[arg-type]
        )._for_tiff(more["compression"], more["tile"])
        for name, value, loses in (
            ("quality", quality, quality not in (None, 100)),
            ("compression", "jpeg", encoding.compression == "jpeg"),
            ("colors", encoding.colors, encoding.colors),
        ):
            if encoding.lossless and loses:
                names = spelled("lossless"), spelled(name, value)
                raise ValueError("{} and {} do not go together; choose one".format(*names))
        return encoding

    def _for_tiff(self, compression: object, tile: object) -> "Encoding":
        name = (
            None if compression is None else checks.choice("compression", compression, COMPRESSIONS)
        )
        side = None if tile is None else checks.integer("tile", tile, 0, MAX_TILE)
        if side and side % 16:
            raise ValueError(checks.wrong("tile", "a multiple of 16, or 0 for strips", tile))
        if self.pyramid and side == 0:
            raise ValueError("a pyramid needs tiles, so tile cannot be 0")
        size = None if side is None else (side, side) if side else ()
        return replace(self, compression=name, tile=size)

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

    @property
    def seeks_tiff_quality(self) -> bool:
        """Whether a TIFF may have to be made several times to fit its bytes."""
        return self.compression == "jpeg" and self.max_bytes is not None

    @property
    def is_lossless(self) -> bool:
        """In the formats whose highest quality is."""
        return self.lossless or self.quality == 100

    def with_default(self, quality: int) -> "Encoding":
        return replace(self, quality=self.quality or quality)
