"""What a file says about its pixels, and how that follows them as they change."""

from dataclasses import dataclass, field, fields, replace

import numpy as np

from .._arrays.matrix import Matrices
from .errors import Notify
from .tags import coordinates, exif, iptc, xmp

LARGEST_DPI = 2**32 - 1
COMMENT = "Comment"

Size = tuple[int, int]
Text = tuple[tuple[str, str], ...]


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
    iptc : bytes or None
        The IPTC records of a JPEG or a TIFF.
    text : tuple of (keyword, text) pairs
        PNG's texts, such as ``("Copyright", "Example Studio")``. A comment in a JPEG, GIF or PNM
        file has the keyword "Comment".
    """

    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    xmp: bytes | None = None
    delays: tuple[float, ...] | None = None
    loop: int = 0
    multiband: bool = False
    iptc: bytes | None = None
    text: Text = ()
    _channels: str | None = None
    """What a TIFF says of each channel, if it has extra ones; see `picture.channel_names`."""
    _colour_chunks: tuple[tuple[bytes, bytes], ...] = ()
    """PNG's other statements of the colour space, which are copied to a PNG."""
    _size: Size | None = field(default=None, compare=False)
    """That of the picture which the tags describe."""
    _origin: str | None = field(default=None, compare=False)
    """The file that it was read from."""

    @property
    def has_location(self) -> bool:
        """Whether any of it holds a GPS position."""
        return (
            exif.has_location(self.exif)
            or xmp.has_location(self.xmp)
            or iptc.has_location(self.iptc)
            or any(coordinates.is_coordinate(*pair) for pair in self.text)
            or any(coordinates.are_in(text) for _, text in self.text)
        )

    def stripped(self) -> "Metadata":
        """Without EXIF, XMP, IPTC, text and DPI. What the picture needs to look right stays."""
        orientation = exif.only_orientation(self.exif)
        return replace(self, exif=orientation, xmp=None, iptc=None, text=(), dpi=None)

    def __repr__(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        shown = (
            f"{field.name}={f'<{len(value)} bytes>' if isinstance(value, bytes) else value}"
            for field, value in values
            if value != field.default and not field.name.startswith("_")
        )
        return f"Metadata({', '.join(shown)})"


def as_dpi(down: float, across: float) -> tuple[float, float] | None:
    """A `Metadata.dpi`, unless these are no resolution that a format could state."""
    dpi = float(down), float(across)
    return dpi if all(0 < value <= LARGEST_DPI for value in dpi) else None


def as_comments(comments: list[bytes]) -> Text:
    """Comments state no encoding. Bytes that are not UTF-8 are written back as they were."""
    texts = (comment.decode(errors="surrogateescape").strip("\0\r\n ") for comment in comments)
    return tuple((COMMENT, text) for text in texts if text)


def comments_of(metadata: Metadata) -> list[bytes]:
    return [text.encode(errors="surrogateescape") for _, text in metadata.text]


def completed(metadata: Metadata, is_rgb: bool) -> Metadata:
    """With the profile and the orientation in their usual places, wherever the file said them."""
    if is_rgb and metadata.exif and not (metadata.icc_profile or metadata._colour_chunks):
        metadata = replace(metadata, icc_profile=exif.profile_of(metadata.exif))
    if metadata.xmp and exif.stated_orientation(metadata.exif) is None:
        orientation = xmp.orientation_of(metadata.xmp)
        if orientation != 1:
            metadata = replace(metadata, exif=exif.with_orientation(metadata.exif, orientation))
    return metadata


def without_location(metadata: Metadata) -> Metadata:
    texts = (
        (keyword, coordinates.removed_from(text))
        for keyword, text in metadata.text
        if not coordinates.accompanies_position(keyword)
    )
    return replace(
        metadata,
        exif=exif.without_location(metadata.exif),
        xmp=xmp.without_location(metadata.xmp),
        iptc=iptc.without_location(metadata.iptc),
        text=tuple(pair for pair in texts if pair[1]),
    )


def in_srgb(metadata: Metadata, notify: Notify) -> Metadata:
    """For pixels that have been converted to sRGB."""
    return replace(
        metadata,
        icc_profile=None,
        exif=exif.for_srgb(metadata.exif, notify),
        xmp=xmp.for_srgb(metadata.xmp),
        _colour_chunks=(),
    )


def moved(metadata: Metadata, shares: Matrices | None, size: Size, notify: Notify) -> Metadata:
    """For a picture that now has this size, and whose pixels have moved.

    `shares` takes a place in the old picture to the new one, both as shares of their widths and
    heights. It is None where no matrix says so, and then whatever names a place is dropped.
    """
    before = metadata._size
    if size == before and shares is not None and np.allclose(shares, np.eye(3)):
        return metadata
    scale = None
    if before and shares is not None and not shares[2, :2].any():
        in_pixels = shares[:2, :2] / shares[2, 2] * np.divide.outer(size[::-1], before[::-1])
        scale = float(np.hypot(*in_pixels[1])), float(np.hypot(*in_pixels[0]))
    return replace(
        metadata,
        exif=exif.moved(metadata.exif, scale, notify),
        xmp=xmp.moved(metadata.xmp, shares, size),
        _size=size,
    )


def for_size(metadata: Metadata, size: Size, notify: Notify) -> Metadata:
    """For a picture of this size, which `moved` may not have been told of.

    One with the proportions that it had is taken to have been resized.
    """
    if (before := metadata._size) and before != size:
        is_resized = abs(size[0] * before[1] - size[1] * before[0]) <= max(before)
        metadata = moved(metadata, np.eye(3) if is_resized else None, size, notify)
    return replace(
        metadata,
        exif=exif.for_size(metadata.exif, *size, notify) or exif.only_orientation(metadata.exif),
        xmp=xmp.for_size(metadata.xmp, *size, notify),
        iptc=iptc.without_previews(metadata.iptc),
    )
