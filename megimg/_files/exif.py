"""Keeping an EXIF block true to the pixels that it travels with."""

from collections.abc import Callable

from PIL import Image
from PIL.ExifTags import IFD, Base

from .errors import Notify

_SRGB = 1


def orientation_of(block: bytes | None) -> int:
    """The orientation tag, from 1 (upright) to 8. A missing or senseless one means upright."""
    if block is None:
        return 1
    try:
        orientation = _parse(block).get(Base.Orientation, 1)
    except Exception:  # See `_edit`, which gives the notice.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def without_orientation(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been turned upright."""

    def change(tags: Image.Exif) -> None:
        axes_swapped = tags.pop(Base.Orientation) > 4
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
        tags = _parse(block)
        change(tags)
        if IFD.Exif in tags:
            tags.get_ifd(IFD.Exif).pop(Base.MakerNote, None)
        return tags.tobytes() if tags else None
    except Exception:
        # Bad tags fail in Pillow with many kinds of error, and none should block good pixels.
        notify("its EXIF data is damaged and was left out")
        return None


def _parse(block: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(block)
    return tags
