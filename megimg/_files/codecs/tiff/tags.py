"""A TIFF page's metadata. EXIF is not a block here, but tags among the page's own."""

import struct
from typing import Any

from ...metadata import Metadata, as_dpi
from ...tags import exif, ifd, iptc
from ...tags.ifd import ASCII, CAMERA, GPS, UNDEFINED, UTF_8

_XMP, _IPTC, _PHOTOSHOP, _PROFILE = 700, 33723, 34377, 34675
_RESOLUTION = 282, 283, 296
# The tags that describe a picture, and not its storage: names, maker, dates, rating and credit.
_DESCRIPTIVE = frozenset(
    {269, exif.DESCRIPTION, 271, 272, exif.ORIENTATION, 285, 305, exif.DATE, exif.ARTIST, 316}
    | {exif.WHITE_POINT, exif.PRIMARIES, 18246, 18249, exif.COPYRIGHT, *exif.WINDOWS_TEXTS}
)
_WANTED = _DESCRIPTIVE | {CAMERA, GPS, _XMP, _IPTC, _PHOTOSHOP, _PROFILE, *_RESOLUTION}
# Descriptions in which other programs keep the shape of the data, which a command may change.
_STRUCTURAL = b"ImageJ=", b"{", b"<?xml", b"<OME", b"shape=", b"Aperio"

ExtraTag = tuple[int, int, int, Any, bool]


def metadata_of(data: ifd.Data, order: str, offset: int, is_big: bool) -> Metadata:
    """That of the directory at `offset`. Damaged tags must not block good pixels."""
    try:
        tags = ifd.read(data, order, offset, only=_WANTED, is_big=is_big)
    except ValueError:
        return Metadata()
    profile, packet, records, resources = (
        field.data if (field := tags.fields.get(code)) else b""
        for code in (_PROFILE, _XMP, _IPTC, _PHOTOSHOP)
    )
    dpi = exif.dpi_in(tags)
    tags.fields = {
        code: field
        for code, field in tags.fields.items()
        if code in _DESCRIPTIVE
        and field.data.strip(b"\0")
        and not (code == exif.DESCRIPTION and field.data.startswith(_STRUCTURAL))
        # An upright one matters only where it overrules XMP's.
        and not (code == exif.ORIENTATION and tags.number(code) == 1 and not packet)
    }
    return Metadata(
        icc_profile=profile or None,
        exif=ifd.packed(tags),
        dpi=dpi and as_dpi(*dpi),
        xmp=packet.rstrip(b"\0") or None,
        iptc=records or iptc.in_resources(resources),
    )


def extra_tags(metadata: Metadata) -> list[ExtraTag]:
    """The metadata as tifffile's `extratags`, for a little-endian file.

    It writes no EXIF or GPS directory, so each gets a stand-in with the code before its own.
    """
    tags = ifd.parse(metadata.exif).in_order("<")
    fields = {code: field for code, field in tags.fields.items() if code in _DESCRIPTIVE}
    for code, kind, block in (_XMP, ifd.BYTE, metadata.xmp), (_IPTC, UNDEFINED, metadata.iptc):
        if block:
            fields[code] = ifd.Field(kind, len(block), block)
    entries: list[ExtraTag] = [
        (code, ASCII if kind == UTF_8 else kind, length, data, False)
        for code, (kind, length, data) in fields.items()
    ]
    return entries + [(code - 1, ifd.LONG, 1, 0, False) for code in tags.children]


def add_directories(file: bytearray, offset: int, block: bytes | None, is_big: bool) -> None:
    """Append a block's directories, in place of the stand-ins of the page at `offset`."""
    children = ifd.parse(block).in_order("<").children
    head, entry = (struct.Struct(code) for code in (("<Q", "<2H2Q") if is_big else ("<H", "<2H2I")))
    start = offset + head.size
    for at in range(start, start + head.unpack_from(file, offset)[0] * entry.size, entry.size):
        code = entry.unpack_from(file, at)[0] + 1
        if code in children:
            file += bytes(len(file) % 2)
            entry.pack_into(file, at, code, ifd.LONG_8 if is_big else ifd.LONG, 1, len(file))
            file += ifd.packed_at(children[code], len(file), is_big)
