"""Keeping an EXIF block true to the pixels that it travels with."""

from collections.abc import Callable

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from . import exif_tags
from .errors import Notify
from .exif_tags import Directory

PREFIX = exif_tags.PREFIX

_SRGB = 1
_INCH = 2
_UNITS_PER_INCH: dict[float, float] = {_INCH: 1, 3: 2.54}


def orientation_of(block: bytes | None) -> int:
    """The orientation tag, from 1 (upright) to 8. A missing or senseless one means upright."""
    orientation = _tags_of(block, first_only=True).number(Base.Orientation)
    return int(orientation) if orientation in range(1, 9) else 1


def has_location(block: bytes | None) -> bool:
    """Whether there is a position. Many cameras write a GPS directory without one."""
    position = _tags_of(block).children.get(IFD.GPSInfo)
    return bool(position and position.fields.keys() & {GPS.GPSLatitude, GPS.GPSLongitude})


def dpi_of(block: bytes | None) -> tuple[float, float] | None:
    """The resolution, as (y, x)."""
    tags = _tags_of(block, first_only=True)
    scale = _UNITS_PER_INCH.get(tags.number(Base.ResolutionUnit, _INCH), 0)
    down, across = (scale * tags.number(tag) for tag in (Base.YResolution, Base.XResolution))
    return (down, across) if down > 0 and across > 0 else None


def for_dpi(block: bytes | None, dpi: tuple[float, float], notify: Notify) -> bytes | None:
    """The block, or a new one, with this resolution."""

    def change(tags: Directory) -> None:
        tags.set_fraction(Base.YResolution, dpi[0])
        tags.set_fraction(Base.XResolution, dpi[1])
        tags.set_integer(Base.ResolutionUnit, _INCH)

    return _edit(block or b"", change, notify)


def without_orientation(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been turned upright."""

    def change(tags: Directory) -> None:
        fields, across, down = tags.fields, Base.XResolution, Base.YResolution
        if tags.number(Base.Orientation) in range(5, 9) and across in fields and down in fields:
            fields[across], fields[down] = fields[down], fields[across]
        fields.pop(Base.Orientation, None)

    return _edit(block, change, notify)


def for_srgb(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been converted to sRGB."""

    def change(tags: Directory) -> None:
        if camera := tags.children.get(IFD.Exif):
            camera.set_integer(Base.ColorSpace, _SRGB)
            camera.children.pop(IFD.Interop, None)  # Where cameras declare Adobe RGB.

    return _edit(block, change, notify)


def for_size(block: bytes | None, height: int, width: int, notify: Notify) -> bytes | None:
    """The block with its size tags corrected."""

    def change(tags: Directory) -> None:
        camera = tags.children.get(IFD.Exif)
        for directory, tag, value in (
            (tags, Base.ImageWidth, width),
            (tags, Base.ImageLength, height),
            (camera, Base.ExifImageWidth, width),
            (camera, Base.ExifImageHeight, height),
        ):
            if directory and tag in directory.fields:
                directory.set_integer(tag, value)

    return _edit(block, change, notify)


def only_orientation(block: bytes | None) -> bytes | None:
    """The least of a block that still shows its picture the right way up."""
    orientation = orientation_of(block)
    if orientation == 1:
        return None
    tags = exif_tags.parse(None)
    tags.set_integer(Base.Orientation, orientation)
    return exif_tags.packed(tags)


def _edit(block: bytes | None, change: Callable[[Directory], None], notify: Notify) -> bytes | None:
    """Rewrite a block, less its preview (now stale) and maker note (its offsets would be)."""
    if block is None:
        return None
    try:
        tags = exif_tags.parse(block)
    except ValueError:
        notify("its EXIF data is damaged and was left out")
        return None
    change(tags)
    if camera := tags.children.get(IFD.Exif):
        camera.fields.pop(Base.MakerNote, None)
    return exif_tags.packed(tags) if tags.fields or tags.children else None


def _tags_of(block: bytes | None, first_only: bool = False) -> Directory:
    try:
        return exif_tags.parse(block, first_only=first_only)
    except ValueError:  # `_edit` gives the notice.
        return exif_tags.parse(None)


def parse(block: bytes | None) -> Image.Exif:
    """Every tag's value, decoded."""
    tags = Image.Exif()
    if block:
        tags.load(block)
    return tags
