"""A TIFF page's metadata. EXIF is not a block here, but tags among the page's own."""

import struct
from collections.abc import Iterator
from typing import Any

from ...errors import Notify
from ...metadata import Metadata, as_dpi
from ...tags import exif, gdal, geotiff, ifd, iptc
from ...tags.ifd import ASCII, CAMERA, GPS, UNDEFINED, UTF_8
from ...tags.measures import Change, Measures, Stack
from .pages import Directory

_XMP, _IPTC, _PHOTOSHOP, _PROFILE = 700, 33723, 34377, 34675
_X_RESOLUTION, _Y_RESOLUTION, _UNIT = _RESOLUTION = 282, 283, 296
_NO_UNIT, _CENTIMETRE = 1, 3
# The tags that describe a picture, and not its storage: names, maker, dates, rating and credit.
_DESCRIPTIVE = frozenset(
    {269, exif.DESCRIPTION, 271, 272, exif.ORIENTATION, 285, 305, exif.DATE, exif.ARTIST, 316}
    | {exif.WHITE_POINT, exif.PRIMARIES, 18246, 18249, exif.COPYRIGHT, *exif.WINDOWS_TEXTS}
)
_WANTED = _DESCRIPTIVE | {CAMERA, GPS, _XMP, _IPTC, _PHOTOSHOP, _PROFILE, *_RESOLUTION}
_WANTED |= {*geotiff.CODES, gdal.METADATA, gdal.NO_DATA}
# Descriptions in which other programs keep the shape of the data, which a command may change.
_STRUCTURAL = b"ImageJ=", b"{", b"<?xml", b"<OME", b"shape=", b"Aperio"

ExtraTag = tuple[int, int, int, Any, bool]


def metadata_of(data: ifd.Data, page: Directory, stack: Stack | None) -> Metadata:
    """Damaged tags must not block good pixels."""
    form = page.parent.tiff
    try:
        tags = ifd.read(data, form.byteorder, page.offset, only=_WANTED, is_big=form.is_bigtiff)
    except ValueError:
        return Metadata()
    profile, packet, records, resources, nodata = (
        field.data if (field := tags.fields.get(code)) else b""
        for code in (_PROFILE, _XMP, _IPTC, _PHOTOSHOP, gdal.NO_DATA)
    )
    dpi, measures = exif.dpi_in(tags), _measures_in(tags, page, stack)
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
        nodata=gdal.nodata_of(nodata, page.dtype) if nodata else None,
        _measures=measures,
    )


def _measures_in(tags: ifd.Directory, page: Directory, stack: Stack | None) -> Measures | None:
    size, unit = (page.imagelength, page.imagewidth), tags.number(_UNIT)
    resolution = as_dpi(tags.number(_Y_RESOLUTION), tags.number(_X_RESOLUTION))
    # Without a unit, it is a pixel's shape, or its size in the unit that ImageJ names.
    is_stated = resolution and (
        resolution[0] != resolution[1] or (stack and stack.dialect == "ImageJ")
    )
    about_bands = tags.fields.get(gdal.METADATA)
    measures = Measures(
        Change(size, size),
        geotiff.tags_in(tags),
        about_bands.data.rstrip(b"\0") if about_bands else None,
        stack and stack._replace(is_planar=page.shaped[0] > 1),
        resolution if unit == _NO_UNIT and is_stated else None,
        unit == _CENTIMETRE,
    )
    return measures if any(measures[1:]) else None


def extra_tags(metadata: Metadata, notify: Notify) -> list[ExtraTag]:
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
    entries += _measuring_tags(metadata, notify)
    return entries + [(code - 1, ifd.LONG, 1, 0, False) for code in tags.children]


def _measuring_tags(metadata: Metadata, notify: Notify) -> Iterator[ExtraTag]:
    if metadata.nodata is not None:
        yield gdal.NO_DATA, ASCII, 0, repr(metadata.nodata), False
    if not (measures := metadata._measures):
        return
    if xml := measures.gdal and gdal.changed(measures.gdal, measures, notify):
        yield gdal.METADATA, ASCII, 0, xml, False
    for code, value in geotiff.changed(measures.geo, measures.change, notify):
        if isinstance(value, bytes):
            yield code, ASCII, 0, value, False
        elif code != geotiff.KEYS:
            yield code, ifd.DOUBLE, len(value), value, False
        elif all(0 <= word < 2**16 for word in value):
            yield code, ifd.SHORT, len(value), [int(word) for word in value], False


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
