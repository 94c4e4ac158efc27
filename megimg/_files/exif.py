"""Keeping an EXIF block true to the pixels that it travels with."""

from collections.abc import Callable

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from .errors import Notify

PREFIX = b"Exif\0\0"

_SRGB = 1
_INCH = 2
_UNITS_PER_INCH = {_INCH: 1, 3: 2.54}


def orientation_of(block: bytes | None) -> int:
    """The orientation tag, from 1 (upright) to 8. A missing or senseless one means upright."""
    if block is None:
        return 1
    try:
        orientation = parse(block).get(Base.Orientation, 1)
    except Exception:  # See `_edit`, which gives the notice.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def has_location(block: bytes | None) -> bool:
    """Whether there is a position. Many cameras write a GPS directory without one."""
    try:
        position = parse(block).get_ifd(IFD.GPSInfo)
    except Exception:
        return False
    return GPS.GPSLatitude in position or GPS.GPSLongitude in position


def dpi_of(block: bytes | None) -> tuple[float, float] | None:
    """The resolution, as (y, x)."""
    try:
        tags = parse(block)
        scale = _UNITS_PER_INCH[tags.get(Base.ResolutionUnit, _INCH)]
        down, across = (scale * float(tags[tag]) for tag in (Base.YResolution, Base.XResolution))
    except Exception:
        return None
    return (down, across) if down > 0 and across > 0 else None


def for_dpi(block: bytes | None, dpi: tuple[float, float], notify: Notify) -> bytes | None:
    """The block, or a new one, with this resolution."""

    def change(tags: Image.Exif) -> None:
        tags[Base.YResolution], tags[Base.XResolution] = dpi
        tags[Base.ResolutionUnit] = _INCH

    return _edit(block or b"", change, notify)


def without_orientation(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been turned upright."""

    def change(tags: Image.Exif) -> None:
        axes_swapped = tags.pop(Base.Orientation, 1) in range(5, 9)
        across, down = Base.XResolution, Base.YResolution
        if axes_swapped and across in tags and down in tags:
            tags[across], tags[down] = tags[down], tags[across]

    return _edit(block, change, notify)


def for_srgb(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been converted to sRGB."""

    def change(tags: Image.Exif) -> None:
        if IFD.Exif in tags:
            camera = tags.get_ifd(IFD.Exif)
            camera[Base.ColorSpace] = _SRGB
            camera.pop(IFD.Interop, None)  # Where cameras declare Adobe RGB.

    return _edit(block, change, notify)


def for_size(block: bytes | None, height: int, width: int, notify: Notify) -> bytes | None:
    """The block with its size tags corrected."""

    def change(tags: Image.Exif) -> None:
        camera = tags.get_ifd(IFD.Exif) if IFD.Exif in tags else {}
        for directory, tag, value in (
            (tags, Base.ImageWidth, width),
            (tags, Base.ImageLength, height),
            (camera, Base.ExifImageWidth, width),
            (camera, Base.ExifImageHeight, height),
        ):
            if tag in directory:
                directory[tag] = value

    return _edit(block, change, notify)


def only_orientation(block: bytes | None) -> bytes | None:
    """The least of a block that still shows its picture the right way up."""
    orientation = orientation_of(block)
    if orientation == 1:
        return None
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    return tags.tobytes()


def _edit(
    block: bytes | None, change: Callable[[Image.Exif], None], notify: Notify
) -> bytes | None:
    """Rewrite a block, less its preview (now stale) and maker note (its offsets would be)."""
    if block is None:
        return None
    try:
        tags = parse(block)
        change(tags)
        if IFD.Exif in tags:
            tags.get_ifd(IFD.Exif).pop(Base.MakerNote, None)
        return tags.tobytes() if tags else None
    except Exception:
        # Bad tags fail in Pillow with many kinds of error, and none should block good pixels.
        notify("its EXIF data is damaged and was left out")
        return None


def parse(block: bytes | None) -> Image.Exif:
    tags = Image.Exif()
    if block:
        tags.load(block)
    return tags
