"""Keeping an EXIF block true to the pixels that it travels with."""

from collections.abc import Callable, Iterator, Sequence

from .. import icc
from ..errors import Notify
from . import coordinates, ifd
from .ifd import CAMERA, GPS, INTEROPERABILITY, Directory
from .text import decoded

PREFIX = ifd.PREFIX

ORIENTATION, DESCRIPTION, DATE, ARTIST, COPYRIGHT = 0x112, 0x10E, 0x132, 0x13B, 0x8298
# Windows keeps what is typed into a file's properties in these, as UTF-16.
WINDOWS_TEXTS = _WINDOWS_TITLE, _WINDOWS_COMMENT, _WINDOWS_AUTHOR, *_ = range(0x9C9B, 0x9CA0)
WHITE_POINT, PRIMARIES = 0x13E, 0x13F

_WIDTH, _HEIGHT, _X_RESOLUTION, _Y_RESOLUTION, _UNIT = 0x100, 0x101, 0x11A, 0x11B, 0x128
_DATE_TAKEN, _USER_COMMENT, _COLOUR_SPACE, _GAMMA = 0x9003, 0x9286, 0xA001, 0xA500
_PIXELS_ACROSS, _PIXELS_DOWN, _SENSOR_X, _SENSOR_Y = 0xA002, 0xA003, 0xA20E, 0xA20F
_SUBJECT = 0x9214, 0xA214
# A camera's own latitude and longitude, those of its subject, and the name of the area.
_POSITIONS = frozenset({2, 4, 20, 22, 28})
# Offsets into the old file (strips, tiles, previews), and blocks that hold such offsets or further
# copies of the metadata: XMP, IPTC, Photoshop's resources, a profile and the makers' notes.
_STALE = 0x111, 0x117, 0x144, 0x145, 0x14A, 0x201, 0x202, 0x2BC, 0x83BB, 0x8649, 0x8773, 0xC634
_MAKER_NOTE = 0x927C

_SRGB, _ADOBE_RGB, _UNCALIBRATED = 1, 2, 0xFFFF
_INCH = 2
_UNITS_PER_INCH: dict[float, float] = {_INCH: 1, 3: 2.54}


def stated_orientation(block: bytes | None) -> int | None:
    """The orientation tag, from 1 (upright) to 8, unless it is missing or senseless."""
    orientation = _tags_of(block, [ORIENTATION]).number(ORIENTATION)
    return int(orientation) if orientation in range(1, 9) else None


def orientation_of(block: bytes | None) -> int:
    return (block and stated_orientation(block)) or 1


def with_orientation(block: bytes | None, orientation: int) -> bytes | None:
    """The block, or a new one, with this orientation."""
    tags = _tags_of(block)
    tags.set_integer(ORIENTATION, orientation)
    return ifd.packed(tags)


def without_orientation(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been turned upright."""

    return _edit(block, lambda tags: _remove(tags, [ORIENTATION]), notify)


def only_orientation(block: bytes | None) -> bytes | None:
    """The least of a block that still shows its picture the right way up."""
    orientation = orientation_of(block)
    return None if orientation == 1 else with_orientation(None, orientation)


def has_location(block: bytes | None) -> bool:
    """Whether there is a position. Many cameras write a GPS directory without one."""
    tags = _tags_of(block)
    return bool(tags.child(GPS).fields.keys() & _POSITIONS) or any(
        coordinates.are_in(_text(directory, tag)) for directory, tag in _free_texts(tags)
    )


def without_location(block: bytes | None) -> bytes | None:
    tags = _tags_of(block)
    tags.children.pop(GPS, None)
    for directory, tag in _free_texts(tags):
        if coordinates.are_in(text := _text(directory, tag)):
            start, encoding = _text_form(directory, tag)
            data = start + f"{coordinates.removed_from(text)}\0".encode(encoding, "replace")
            directory.fields[tag] = ifd.Field(directory.fields[tag].kind, len(data), data)
    return _packed(tags)


def _free_texts(tags: Directory) -> Iterator[tuple[Directory, int]]:
    yield from ((tags, tag) for tag in (DESCRIPTION, *WINDOWS_TEXTS))
    yield tags.child(CAMERA), _USER_COMMENT


def _text_form(directory: Directory, tag: int) -> tuple[bytes, str]:
    """What stands before a field's text, and its encoding."""
    if tag != _USER_COMMENT:
        return b"", "utf-16-le" if tag in WINDOWS_TEXTS else "utf-8"
    start = directory.fields[tag].data[:8]
    wide = "utf-16-le" if directory.order == "<" else "utf-16-be"
    return start, wide if start == b"UNICODE\0" else "utf-8"


def _text(directory: Directory, tag: int) -> str:
    field = directory.fields.get(tag)
    if field is None or field.length != len(field.data):
        return ""
    start, encoding = _text_form(directory, tag)
    data = field.data[len(start) :]
    text = decoded(data) if encoding == "utf-8" else data.decode(encoding, "replace")
    return text.replace("\0", " ").strip()


def credit_of(block: bytes | None) -> dict[str, str]:
    """Who made the picture, when, and what it shows, under the keywords of `Metadata.text`."""
    tags = _tags_of(block)
    camera = tags.child(CAMERA)
    credit = {
        "Title": _text(tags, _WINDOWS_TITLE),
        "Author": _text(tags, ARTIST) or _text(tags, _WINDOWS_AUTHOR),
        "Description": _text(tags, DESCRIPTION),
        "Copyright": _text(tags, COPYRIGHT),
        "Creation Time": _text(camera, _DATE_TAKEN) or _text(tags, DATE),
        "Comment": _text(camera, _USER_COMMENT) or _text(tags, _WINDOWS_COMMENT),
    }
    return {keyword: text for keyword, text in credit.items() if text}


def only_credit(block: bytes | None, longest: int) -> bytes | None:
    """A block of at most `longest` bytes, with the orientation and the credit that fits."""
    tags, kept = _tags_of(block), ifd.parse(only_orientation(block)).in_order("<")
    tags = tags.in_order("<")
    room = longest - 256
    for tag in COPYRIGHT, ARTIST, DATE, DESCRIPTION:
        if (field := tags.fields.get(tag)) and len(field.data) < room:
            kept.fields[tag], room = field, room - len(field.data)
    if (field := tags.child(CAMERA).fields.get(_DATE_TAKEN)) and len(field.data) < room:
        kept.children[CAMERA] = Directory("<")
        kept.children[CAMERA].fields[_DATE_TAKEN] = field
    return ifd.packed(kept)


def dpi_of(block: bytes | None) -> tuple[float, float] | None:
    """The resolution, as (y, x)."""
    return dpi_in(_tags_of(block, [_X_RESOLUTION, _Y_RESOLUTION, _UNIT]))


def dpi_in(tags: Directory) -> tuple[float, float] | None:
    scale = _UNITS_PER_INCH.get(tags.number(_UNIT, _INCH), 0)
    down, across = (scale * tags.number(tag) for tag in (_Y_RESOLUTION, _X_RESOLUTION))
    return (down, across) if down > 0 and across > 0 else None


def for_dpi(block: bytes | None, dpi: tuple[float, float], notify: Notify) -> bytes | None:
    """The block, or a new one, with this resolution."""

    def change(tags: Directory) -> None:
        tags.set_fraction(_Y_RESOLUTION, dpi[0])
        tags.set_fraction(_X_RESOLUTION, dpi[1])
        tags.set_integer(_UNIT, _INCH)

    return _edit(block or b"", change, notify)


def without_dpi(block: bytes | None, notify: Notify) -> bytes | None:
    return _edit(block, lambda tags: _remove(tags, [_X_RESOLUTION, _Y_RESOLUTION, _UNIT]), notify)


def profile_of(block: bytes | None) -> bytes | None:
    """A profile for the RGB space that the tags name, unless that is sRGB.

    A camera that is set to Adobe RGB embeds no profile. It calls the space uncalibrated, and gives
    the interoperability index R03.
    """
    tags = _tags_of(block, [WHITE_POINT, PRIMARIES, CAMERA])
    camera = tags.child(CAMERA)
    space = camera.number(_COLOUR_SPACE, _UNCALIBRATED)
    index = _text(camera.child(INTEROPERABILITY), 1)
    if space == _ADOBE_RGB or (space == _UNCALIBRATED and index == "R03"):
        return icc.adobe_rgb()
    if space == _SRGB:
        return None
    gamma = camera.number(_GAMMA) or None
    return icc.for_primaries(tags.numbers(WHITE_POINT), tags.numbers(PRIMARIES), gamma)


def for_srgb(block: bytes | None, notify: Notify) -> bytes | None:
    """The block for pixels that have been converted to sRGB."""

    def change(tags: Directory) -> None:
        _remove(tags, [WHITE_POINT, PRIMARIES])
        if camera := tags.children.get(CAMERA):
            camera.set_integer(_COLOUR_SPACE, _SRGB)
            _remove(camera, [_GAMMA])
            camera.children.pop(INTEROPERABILITY, None)

    return _edit(block, change, notify)


def for_size(block: bytes | None, height: int, width: int, notify: Notify) -> bytes | None:
    """The block with its size tags corrected."""

    def change(tags: Directory) -> None:
        camera = tags.child(CAMERA)
        for directory, tag, value in (
            (tags, _WIDTH, width),
            (tags, _HEIGHT, height),
            (camera, _PIXELS_ACROSS, width),
            (camera, _PIXELS_DOWN, height),
        ):
            if tag in directory.fields:
                directory.set_integer(tag, value)

    return _edit(block, change, notify)


def moved(block: bytes | None, scale: tuple[float, float] | None, notify: Notify) -> bytes | None:
    """The block for pixels that have moved, and grown by (y, x) if that can be said."""

    def change(tags: Directory) -> None:
        camera = tags.child(CAMERA)
        _remove(camera, _SUBJECT)
        # Photogrammetry takes the focal length in pixels from these.
        for tag, factor in zip((_SENSOR_Y, _SENSOR_X), scale or (0, 0), strict=True):
            if 2**-16 < (resolution := camera.number(tag) * factor) < 2**32:
                camera.set_fraction(tag, resolution)
            else:
                _remove(camera, [tag])

    return _edit(block, change, notify)


def _edit(block: bytes | None, change: Callable[[Directory], None], notify: Notify) -> bytes | None:
    if block is None:
        return None
    try:
        tags = ifd.parse(block)
    except ValueError:
        notify("its EXIF data is damaged and was left out")
        return None
    change(tags)
    return _packed(tags)


def _packed(tags: Directory) -> bytes | None:
    """A block without the preview, which is now stale, or anything that rests on old offsets."""
    for directory in tags, tags.child(CAMERA):
        _remove(directory, [*_STALE, _MAKER_NOTE])
    return ifd.packed(tags)


def _remove(directory: Directory, tags: Sequence[int]) -> None:
    for tag in tags:
        directory.fields.pop(tag, None)


def _tags_of(block: bytes | None, only: Sequence[int] | None = None) -> Directory:
    try:
        return ifd.parse(block, only=only)
    except ValueError:  # `_edit` gives the notice.
        return ifd.parse(None)
