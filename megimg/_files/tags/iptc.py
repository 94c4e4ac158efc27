"""IPTC's records (IIM), in which news and stock agencies keep a picture's credit."""

import struct
from collections.abc import Iterator

from . import coordinates
from .text import decoded

PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"

_RESOURCE = b"8BIM\x04\x04"
_DATE, _TIME = 55, 60
# The datasets of record 2, as the XMP properties that IPTC has put in their place.
_PROPERTIES = {
    5: "dc:title",
    25: "dc:subject",
    40: "photoshop:Instructions",
    _DATE: "photoshop:DateCreated",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_FIRST_PREVIEW_DATASET = 2, 200

Dataset = tuple[tuple[int, int], bytes]


def in_resources(resources: bytes) -> bytes | None:
    """The records among Photoshop's resources. The others are previews, guides and settings."""
    position = 0
    while resources.startswith(b"8BIM", position) and position + 12 <= len(resources):
        size_at = position + 6 + (resources[position + 6] + 2) // 2 * 2  # after a padded name
        size = int.from_bytes(resources[size_at : size_at + 4])
        if resources.startswith(_RESOURCE, position):
            return resources[size_at + 4 : size_at + 4 + size] or None
        position = size_at + 4 + size + size % 2
    return None


def as_resources(block: bytes) -> bytes:
    return _RESOURCE + bytes(2) + len(block).to_bytes(4) + block + bytes(len(block) % 2)


def without_previews(block: bytes | None) -> bytes | None:
    return _packed([one for one in _datasets(block) if one[0] < _FIRST_PREVIEW_DATASET])


def has_location(block: bytes | None) -> bool:
    return any(coordinates.are_in(text) for _, text in _texts(block))


def without_location(block: bytes | None) -> bytes | None:
    kept = []
    for tag, data in _datasets(block):
        text = coordinates.removed_from(data.decode(errors="surrogateescape"))
        data = text.encode(errors="surrogateescape")
        kept += [(tag, data)] if data else []
    return _packed(kept)


def as_properties(block: bytes | None) -> dict[str, list[str]]:
    """The same facts as XMP's properties."""
    texts: dict[int, list[str]] = {}
    for number, text in _texts(block):
        texts.setdefault(number, []).append(text)
    if (date := texts.get(_DATE, [""])[0]).isdecimal() and len(date) == 8:
        date = f"{date[:4]}-{date[4:6]}-{date[6:]}"
        if (time := texts.get(_TIME, [""])[0])[:6].isdecimal() and len(time) in (6, 11):
            zone = f"{time[6:9]}:{time[9:]}" if time[6:] else ""
            date += f"T{time[:2]}:{time[2:4]}:{time[4:6]}{zone}"
        texts[_DATE] = [date]
    return {name: texts[number] for number, name in _PROPERTIES.items() if number in texts}


def _texts(block: bytes | None) -> Iterator[tuple[int, str]]:
    for (record, number), data in _datasets(block):
        if record == 2 and (text := decoded(data).strip("\0 ")):
            yield number, text


def _datasets(block: bytes | None) -> Iterator[Dataset]:
    position = 0
    while block and block.startswith(b"\x1c", position) and position + 5 <= len(block):
        record, number, size = struct.unpack_from(">BBH", block, position + 1)
        position += 5
        if size & 0x8000:  # then the rest of it is the length of the real size
            start, position = position, position + (size & 0x7FFF)
            size = int.from_bytes(block[start:position][-8:])
        yield (record, number), block[position : position + size]
        position = min(position + size, len(block))


def _packed(datasets: list[Dataset]) -> bytes | None:
    def sized(data: bytes) -> bytes:
        size = len(data)
        return (size.to_bytes(2) if size < 0x8000 else b"\x80\x04" + size.to_bytes(4)) + data

    return b"".join(bytes([0x1C, *tag]) + sized(data) for tag, data in datasets) or None
