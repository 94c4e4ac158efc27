"""EXIF in a TIFF, where it is not a block but tags among the page's own."""

import struct
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from .. import exif

_TEXTS = (
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName),
    *(Base.Software, Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright),
)
_DIRECTORIES = (IFD.Exif, IFD.GPSInfo)
_ASCII, _SHORT, _LONG = 2, 3, 4
_ENTRY_BYTES = 12
# Descriptions in which other programs keep the shape of the data, which a command may change.
_STRUCTURAL = ("ImageJ=", "{", "<?xml", "<OME", "shape=")


def block_of(data: bytes, page: Any) -> bytes | None:
    """An EXIF block of the tags that describe a page's picture, and not its storage."""
    tags = Image.Exif()
    code: int
    for code in _TEXTS:
        text = page.tags.valueof(code)
        if isinstance(text, str) and text and not text.startswith(_STRUCTURAL):
            tags[code] = text.encode()
    if (orientation := page.tags.valueof(Base.Orientation)) in range(2, 9):
        tags[Base.Orientation] = int(orientation)
    for code in _DIRECTORIES:
        if code in page.tags:
            try:
                entries = _directory(data, _directory(data, page.offset)[code], code)
                tags[code] = {tag: entries[tag] for tag in entries if tag != IFD.Interop}
                tags.tobytes()
            except Exception:  # As in `exif`, damaged tags must not block good pixels.
                tags.pop(code, None)
    return tags.tobytes() if tags else None


def _directory(data: bytes, offset: int, group: int | None = None) -> ImageFileDirectory_v2:
    directory = ImageFileDirectory_v2(data[: 16 if 43 in data[2:4] else 8], group=group)
    stream = BytesIO(data)
    stream.seek(offset)
    directory.load(stream)
    return directory


def page_tags(block: bytes | None) -> list[tuple[int, int, int, Any, bool]]:
    """A block as tifffile's `extratags`.

    It writes no EXIF or GPS directory, so each gets a stand-in with the code before its own.
    """
    tags = exif.parse(block)
    entries: list[tuple[int, int, int, Any, bool]] = [
        # Pillow reads bytes as Latin-1.
        (code, _ASCII, 0, tags[code].encode("latin-1", "replace").strip(b"\0") + b"\0", False)
        for code in _TEXTS
        if isinstance(tags.get(code), str)
    ]
    entries.append((Base.Orientation, _SHORT, 1, exif.orientation_of(block), False))
    return entries + [(code - 1, _LONG, 1, 0, False) for code in _DIRECTORIES if code in tags]


def add_directories(file: bytearray, offset: int, block: bytes | None) -> None:
    """Append a block's directories to a little-endian file, in place of one page's stand-ins."""
    tags = exif.parse(block)
    [count] = struct.unpack_from("<H", file, offset)
    for entry in range(offset + 2, offset + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES):
        code = struct.unpack_from("<H", file, entry)[0] + 1
        if code in _DIRECTORIES:
            directory = ImageFileDirectory_v2(prefix=b"II", group=code)
            directory.update(tags.get_ifd(code))
            directory.pop(IFD.Interop, None)
            file += bytes(len(file) % 2)
            struct.pack_into("<2H2I", file, entry, code, _LONG, 1, len(file))
            file += directory.tobytes(len(file))
