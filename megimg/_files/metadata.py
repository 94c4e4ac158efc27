"""What a file says about its pixels."""

from dataclasses import dataclass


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
    """

    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None

    def __repr__(self) -> str:
        profile, exif = (
            "None" if block is None else f"<{len(block)} bytes>"
            for block in (self.icc_profile, self.exif)
        )
        return f"Metadata(icc_profile={profile}, exif={exif}, dpi={self.dpi})"
