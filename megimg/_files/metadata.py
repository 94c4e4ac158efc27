"""What a file says about its pixels."""

from dataclasses import dataclass, fields, replace

from . import exif, xmp

LARGEST_DPI = 2**32 - 1


@dataclass(frozen=True, repr=False)
class Metadata:
    """What accompanies an image in its file. `read` returns one and `write` takes one.

    Attributes
    ----------
    icc_profile : bytes or None
        The colour profile that gives the values their meaning. Without one they are sRGB.
    exif : bytes or None
        The EXIF block, as ``PIL.Image.Exif().load`` takes it.
    dpi : (y, x) pair or None
        Pixels per inch.
    xmp : bytes or None
        The XMP packet.
    delays : tuple of float, or None
        For how many milliseconds each frame of an animation is shown.
    loop : int
        How many times an animation plays; 0 is forever.
    multiband : bool
        The channels are separate measurements, so the last of two or four is not alpha.
    """

    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    xmp: bytes | None = None
    delays: tuple[float, ...] | None = None
    loop: int = 0
    multiband: bool = False

    @property
    def has_location(self) -> bool:
        """Whether the EXIF or XMP data holds a GPS position."""
        return exif.has_location(self.exif) or xmp.has_location(self.xmp)

    def stripped(self) -> "Metadata":
        """Without EXIF, XMP and DPI. What the picture needs to look right stays."""
        return replace(self, exif=exif.only_orientation(self.exif), xmp=None, dpi=None)

    def __repr__(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        shown = (
            f"{field.name}={f'<{len(value)} bytes>' if isinstance(value, bytes) else value}"
            for field, value in values
            if value != field.default
        )
        return f"Metadata({', '.join(shown)})"


def as_dpi(down: float, across: float) -> tuple[float, float] | None:
    """A `Metadata.dpi`, unless these are no resolution that a format could state."""
    dpi = float(down), float(across)
    return dpi if all(0 < value <= LARGEST_DPI for value in dpi) else None
