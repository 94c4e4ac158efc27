"""A JPEG's segments, and the metadata and tables in them."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_comments, as_dpi, comments_of
from ..tags import exif, ifd, iptc, xmp
from .jpeg_markers import find_segments, next_marker

START_OF_IMAGE, END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
QUANTIZATION, START_OF_SCAN, ADOBE = 0xDB, 0xDA, 0xEE
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}

_JFIF, _TAGS, _PROFILE, _PHOTOSHOP, _COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xFE
_XMP_PREFIX, _PROFILE_PREFIX = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
# XMP that does not fit one segment goes on in others, after a checksum and the whole's length.
_MORE_XMP_PREFIX, _MORE_XMP_FIELDS = b"http://ns.adobe.com/xmp/extension/\0", 36
_OF_APPEARANCE = (_TAGS, exif.PREFIX), (_TAGS, _XMP_PREFIX), (_PROFILE, _PROFILE_PREFIX)
_LONGEST_BODY = 65533
_SIZE = struct.Struct(">B2H")
# What may stand between scans: Huffman, arithmetic and quantization tables, and restart intervals.
_BETWEEN_SCANS = frozenset({0xC4, 0xCC, QUANTIZATION, 0xDD, START_OF_SCAN, _COMMENT})
_PICTURE_LIST, _PREVIEW_CLASS = 0xB002, 1
# The row and column of each frequency, in the order in which tables list them.
ZIGZAG = sorted(
    ((y, x) for y in range(8) for x in range(8)), key=lambda at: (sum(at), at[sum(at) % 2 == 0])
)

Segment = tuple[int, bytes]


class Component(NamedTuple):
    name: int
    across: int
    """How densely it is sampled."""
    down: int
    table: int


class Frame(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    components: tuple[Component, ...]

    def as_segment(self) -> Segment:
        head = struct.pack(">B2HB", self.bits, self.height, self.width, len(self.components))
        parts = (bytes([c.name, c.across << 4 | c.down, c.table]) for c in self.components)
        return self.marker, head + b"".join(parts)


def split(data: bytes) -> tuple[list[Segment], int]:
    """The segments before the first scan, and where that starts. Stray bytes are passed over."""
    segments, first_scan = find_segments(data)
    if first_scan < 0:
        raise CutShortError
    return segments, first_scan


def joined(segments: Sequence[Segment]) -> bytes:
    parts = (
        bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body for marker, body in segments
    )
    return START_OF_IMAGE + b"".join(parts)


def scans_of(data: bytes, start: int) -> tuple[list[bytes], int]:
    """The header of each scan from `start` on, and where the coded data ends."""
    headers = []
    while (found := next_marker(data, start)) < len(data) and data[found + 1] in _BETWEEN_SCANS:
        end = found + 2 + int.from_bytes(data[found + 2 : found + 4])
        if end > len(data):
            break
        if data[found + 1] == START_OF_SCAN:
            headers.append(data[found + 4 : end])
        start = end
    return headers, found


def frame_in(segments: Sequence[Segment]) -> Frame:
    for marker, body in segments:
        if marker in _FRAME_MARKERS:
            bits, height, width = _SIZE.unpack_from(body)
            return Frame(marker, bits, height, width, _components(body[_SIZE.size :]))
    raise ValueError("it does not say its size")


@lru_cache(maxsize=16)
def _components(listed: bytes) -> tuple[Component, ...]:
    fields = (struct.unpack_from("3B", listed, 1 + 3 * i) for i in range(listed[0]))
    return tuple(Component(name, both >> 4, both & 15, table) for name, both, table in fields)


def tables_in(segments: Sequence[Segment]) -> dict[int, tuple[int, ...]]:
    """The quantization tables by number, each in zigzag order."""
    tables = {}
    for marker, body in segments:
        while marker == QUANTIZATION and len(body) > 64 * (size := 1 + (body[:1] > b"\x0f")):
            tables[body[0] & 15] = struct.unpack_from(">64H" if size == 2 else "64B", body, 1)
            body = body[1 + 64 * size :]
    return tables


def appearance_in(segments: Sequence[Segment]) -> Metadata | None:
    """Just the profile, EXIF and XMP, if there are any."""
    found = [(marker, body) for marker, body in segments if marker in (_TAGS, _PROFILE)]
    if not found:
        return None
    tags, packets, profile = (_bodies(found, *kind) for kind in _OF_APPEARANCE)
    return Metadata(
        # Each part starts with its number, and how many there are.
        icc_profile=b"".join(part[2:] for part in sorted(profile)) or None,
        exif=exif.PREFIX + tags[0] if tags else None,
        xmp=packets[0] or None if packets else None,
    )


def metadata_in(segments: Sequence[Segment]) -> Metadata:
    found, dpi = appearance_in(segments) or Metadata(), None
    for body in _bodies(segments, _JFIF, b"JFIF\0"):
        if len(body) >= 7:
            unit, across, down = struct.unpack_from(">B2H", body, 2)
            scale = {1: 1, 2: 2.54}.get(unit, 0)
            dpi = as_dpi(down * scale, across * scale)
    if found.exif and not dpi and (stated := exif.dpi_of(found.exif)):
        dpi = as_dpi(*stated)
    # Each part goes on with its offset.
    more = sorted(part[_MORE_XMP_FIELDS:] for part in _bodies(segments, _TAGS, _MORE_XMP_PREFIX))
    return replace(
        found,
        dpi=dpi,
        xmp=xmp.with_credit_of(found.xmp, b"".join(part[4:] for part in more)),
        iptc=iptc.in_resources(b"".join(_bodies(segments, _PHOTOSHOP, iptc.PHOTOSHOP_PREFIX))),
        text=as_comments(_bodies(segments, _COMMENT, b"")),
    )


def _bodies(segments: Sequence[Segment], kind: int, prefix: bytes) -> list[bytes]:
    """What follows the prefix, in each segment of this kind that has it."""
    return [
        body[len(prefix) :]
        for marker, body in segments
        if marker == kind and body.startswith(prefix)
    ]


def extra_pictures(segments: Sequence[Segment]) -> int:
    """How many follow the first, previews aside: a stereo pair's other half, or a gain map."""
    for marker, body in segments:
        if marker == _PROFILE and body.startswith(b"MPF\0"):
            try:
                index = ifd.parse(body[4:])
                entries = struct.iter_unpack(f"{index.order}I12x", index.fields[_PICTURE_LIST].data)
            except (ValueError, KeyError, struct.error):
                return 0
            return sum(kind >> 16 & 0xFF != _PREVIEW_CLASS for [kind] in list(entries)[1:])
    return 0


def segments_for(metadata: Metadata, notify: Notify) -> Iterator[Segment]:
    down, across = (max(round(dpi), 1) for dpi in metadata.dpi or (1, 1))
    yield _JFIF, b"JFIF\0\1\1" + struct.pack(">B2H2x", bool(metadata.dpi), across, down)
    tags, packet = metadata.exif, metadata.xmp
    if tags and len(tags) > _LONGEST_BODY:
        notify("its EXIF data is too long for JPEG, so only the credit that fits was kept")
        tags = exif.only_credit(tags, _LONGEST_BODY)
    if packet and len(_XMP_PREFIX + packet) > _LONGEST_BODY:
        notify("its XMP data is too long for JPEG, so the longest parts were left out")
        packet = xmp.shortened(packet, _LONGEST_BODY - len(_XMP_PREFIX))
    if tags:
        yield _TAGS, tags
    if packet:
        yield _TAGS, _XMP_PREFIX + packet
    parts = _parts(metadata.icc_profile or b"", len(_PROFILE_PREFIX) + 2)
    for number, part in enumerate(parts, 1):
        yield _PROFILE, _PROFILE_PREFIX + bytes([number, len(parts)]) + part
    if metadata.iptc:
        for part in _parts(iptc.as_resources(metadata.iptc), len(iptc.PHOTOSHOP_PREFIX)):
            yield _PHOTOSHOP, iptc.PHOTOSHOP_PREFIX + part
    for comment in comments_of(metadata):
        yield from ((_COMMENT, part) for part in _parts(comment, 0))


def _parts(data: bytes, prefix_bytes: int) -> list[bytes]:
    size = _LONGEST_BODY - prefix_bytes
    return [data[at : at + size] for at in range(0, len(data), size)]
