"""Keeping an XMP packet true to the pixels that it travels with.

It is edited as text: everything else stays byte for byte, and a malformed packet does no harm.
"""

import re

# A preview, and pointers to pictures or films that followed the original in its file.
_STALE_ELEMENTS = re.compile(
    rb"<((?:xmp|xap):Thumbnails|G?Container:Directory)\b(?:[^<>]*/>|.*?(?:</\1>|\Z))", re.DOTALL
)
_STALE_ATTRIBUTES = re.compile(
    rb"""\s(?:xmpNote:HasExtendedXMP|hdrgm:\w+|G?Camera:(?:MotionPhoto|MicroVideo)\w*)"""
    rb"""=("[^"]*"|'[^']*')"""
)


def has_location(packet: bytes | None) -> bool:
    position = rb"""GPS(?:Latitude|Longitude)\s*(?:=\s*["']|>)\s*[-+\d]"""
    return packet is not None and re.search(position, packet) is not None


def without_orientation(packet: bytes | None) -> bytes | None:
    """The packet for pixels that are upright."""
    return packet and _with_number(packet, b"tiff:Orientation", 1)


def for_size(packet: bytes | None, height: int, width: int) -> bytes | None:
    """The packet with its size corrected, and without what is no longer in the file."""
    if packet is None:
        return None
    packet = _STALE_ATTRIBUTES.sub(b"", _STALE_ELEMENTS.sub(b"", packet))
    packet = _with_number(packet, b"tiff:ImageWidth|exif:PixelXDimension", width)
    return _with_number(packet, b"tiff:Image(?:Length|Height)|exif:PixelYDimension", height)


def _with_number(packet: bytes, names: bytes, number: int) -> bytes:
    """Set properties, whether they are written as attributes or as elements."""
    return re.sub(
        rb"""([\s<](?:%b)\s*(?:=\s*["']|>)\s*)\d+""" % names, rb"\g<1>%d" % number, packet
    )
