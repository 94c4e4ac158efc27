"""What a file says about its pixels, and how that follows them as they change."""

from dataclasses import dataclass, field, fields, replace
from typing import Literal

import numpy as np

from .._arrays.matrix import Matrices
from .._arrays.spec import Units
from .errors import Notify
from .tags import coordinates, exif, iptc, xmp
from .tags.measures import Measures, affine, resolution_after

LARGEST_DPI = 2**32 - 1
COMMENT = "Comment"
_NOMINAL_DPI = 72  # which programs state when they know of none

Size = tuple[int, int]
Text = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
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
    nodata : number or None
        The value that marks missing samples in a TIFF.
    full_scale : int or None
        The greatest value of uint16 counts that have fewer bits, such as 4095 for 12.
    white_is_zero : bool
        Greater values of a grey TIFF are shown darker.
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
    nodata: float | None = None
    full_scale: int | None = None
    white_is_zero: bool = False
    _colormap: bytes | None = None
    """The colour of each value, if the pixels are a TIFF's indices; see `Picture.colormap`."""
    _measures: Measures | None = None
    _channels: str | None = None
    """What a TIFF says of each channel, if it has extra ones; see `picture.channel_names`."""
    _colour_chunks: tuple[tuple[bytes, bytes], ...] = ()
    """PNG's other statements of the colour space, which are copied to a PNG."""
    _size: Size | None = field(default=None, compare=False)
    """That of the picture which the tags describe."""
    _storage: Literal["bilevel", "palette"] | None = field(default=None, compare=False)
    """How its file held it, which a result keeps if its values allow."""
    _palette: bytes | None = field(default=None, compare=False)
    """That file's, as rows of RGBA."""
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

    @property
    def _has_tags(self) -> bool:
        """Whether any of it may need correcting for a picture or a format."""
        return bool(self.exif or self.xmp or self.iptc or self.text or self.dpi or self._measures)

    def stripped(self) -> "Metadata":
        """Without EXIF, XMP, IPTC, text, DPI and georeferencing.

        What the picture needs to look right stays, and so does what its values mean.
        """
        return replace(
            self,
            exif=exif.only_orientation(self.exif),
            xmp=None,
            iptc=None,
            text=(),
            dpi=None,
            _measures=self._measures and self._measures.stripped(),
        )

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


def has_true_dpi(metadata: Metadata) -> bool:
    is_calibrated = bool(metadata._measures and metadata._measures.is_of_microscope)
    return any(is_calibrated or round(value) != _NOMINAL_DPI for value in metadata.dpi or ())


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


def changed(
    metadata: Metadata, matrix: Matrices | None, size: Size, units: Units, notify: Notify
) -> Metadata:
    """For a picture that now has this size.

    `matrix` takes its pixel centres to those of the old picture. It is None where no matrix does,
    and then whatever names a place or a length is dropped.
    """
    if measures := metadata._measures:
        change = measures.change.then(matrix, size, units)
        metadata = replace(metadata, _measures=measures._replace(change=change))
    if units is Units.SUMMED:
        metadata = replace(metadata, full_scale=None)
    if size == metadata._size and matrix is not None and np.allclose(matrix, np.eye(3)):
        return metadata
    if metadata.dpi and has_true_dpi(metadata):
        dpi = resolution_after(metadata.dpi, matrix)
        if not dpi:
            notify("its resolution was left out, as it no longer holds")
            metadata = replace(metadata, exif=exif.without_dpi(metadata.exif, notify))
        metadata = replace(metadata, dpi=dpi, xmp=xmp.without_dpi(metadata.xmp))
    return _moved(metadata, matrix, size, notify)


def _moved(metadata: Metadata, matrix: Matrices | None, size: Size, notify: Notify) -> Metadata:
    shares, scale = _shares(matrix, metadata._size, size), None
    if (linear := affine(matrix)) is not None:
        x, y = np.linalg.inv(linear[:2, :2])
        scale = float(np.hypot(*y)), float(np.hypot(*x))
    return replace(
        metadata,
        exif=exif.moved(metadata.exif, scale, notify),
        xmp=xmp.moved(metadata.xmp, shares, size),
        _size=size,
    )


def _shares(matrix: Matrices | None, before: Size | None, size: Size) -> Matrices | None:
    """From a place in the old picture to the new one, both as shares of their sides."""
    if before is None or matrix is None or not np.isfinite(matrix).all():
        return None
    try:
        return np.asarray(np.linalg.solve(matrix @ centres(size), centres(before)), np.float64)
    except np.linalg.LinAlgError:
        return None


def centres(size: Size) -> Matrices:
    """From shares of the sides to the coordinates in which pixel centres are whole."""
    return np.array([[size[1], 0, -0.5], [0, size[0], -0.5], [0, 0, 1]])


def for_size(metadata: Metadata, size: Size, notify: Notify) -> Metadata:
    """For a picture of this size, which `changed` may not have been told of.

    For a photograph's tags, one with the proportions that it had is taken to have been resized.
    A crop might have them too, so no measurement rests on that guess.
    """
    if (before := metadata._size) and before != size:
        is_resized = abs(size[0] * before[1] - size[1] * before[0]) <= max(before)
        matrix = centres(before) @ np.linalg.inv(centres(size)) if is_resized else None
        metadata = _moved(metadata, matrix, size, notify)
    if (measures := metadata._measures) and measures.change.size != size:
        change = measures.change.then(None, size, Units.KEPT)
        metadata = replace(metadata, _measures=measures._replace(change=change))
        if measures.stack and metadata.dpi:
            notify("its resolution was left out, as it no longer holds")
            metadata = replace(metadata, dpi=None)
    return replace(
        metadata,
        exif=exif.for_size(metadata.exif, *size, notify) or exif.only_orientation(metadata.exif),
        xmp=xmp.for_size(metadata.xmp, *size, notify),
        iptc=iptc.without_previews(metadata.iptc),
    )
