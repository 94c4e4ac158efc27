"""An EXIF block as directories of undecoded fields.

Fields that are not changed are copied as bytes. Pillow would decode and encode each one, which for
a camera's block takes longer than to resize its picture, and holds the GIL.
"""

import struct
from fractions import Fraction
from typing import NamedTuple

PREFIX = b"Exif\0\0"

_SHORT, _LONG, _RATIONAL, _SIGNED_RATIONAL = 3, 4, 5, 10
# The `struct` codes of one value, for the field types from 1 up.
_CODES = dict(enumerate(["B", "s", "H", "I", "II", "b", "s", "h", "i", "ii", "f", "d", "I"], 1))
_CODES[129] = "s"  # UTF-8
_SIZES = {kind: struct.calcsize(f"<{code}") for kind, code in _CODES.items()}
_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
# The tags that point to directories: camera and GPS from the first, and interoperability.
_POINTERS = {0: (0x8769, 0x8825), 0x8769: (0xA005,)}
_ALL_POINTERS = (0x8769, 0x8825, 0xA005)


class Field(NamedTuple):
    kind: int
    length: int
    """How many values."""
    data: bytes


class Directory:
    """Fields, and the directories that it points to, by tag."""

    def __init__(self, order: str) -> None:
        self.order = order
        self.fields: dict[int, Field] = {}
        self.children: dict[int, Directory] = {}

    def number(self, tag: int, default: float = 0) -> float:
        """A field's first value, or `default` if it has none that is a number."""
        field = self.fields.get(tag)
        if field is None or _CODES[field.kind] == "s":
            return default
        values = struct.unpack_from(self.order + _CODES[field.kind], field.data)
        if field.kind in (_RATIONAL, _SIGNED_RATIONAL):
            return float(values[0] / values[1]) if values[1] else default
        return float(values[0])

    def set_integer(self, tag: int, value: int) -> None:
        kind = _SHORT if value < 2**16 else _LONG
        self.fields[tag] = Field(kind, 1, struct.pack(self.order + _CODES[kind], value))

    def set_fraction(self, tag: int, value: float) -> None:
        """To a positive value under 2**32."""
        finest = int((2**32 - 1) // max(value, 2**16))  # so that the numerator fits
        ratio = Fraction(value).limit_denominator(finest).as_integer_ratio()
        self.fields[tag] = Field(_RATIONAL, 1, struct.pack(self.order + "II", *ratio))


def parse(block: bytes | None, *, first_only: bool = False) -> Directory:
    """The first directory, with those under it unless `first_only`. The preview's is left out.

    Raises `ValueError` if it is damaged. A field that lies outside the block is dropped.
    """
    if not block:
        return Directory(">")
    while block.startswith(PREFIX):
        block = block.removeprefix(PREFIX)
    if len(block) < 8 or (order := _ORDERS.get(block[:4])) is None:
        raise ValueError("not an EXIF block")
    start = struct.unpack_from(order + "I", block, 4)[0]
    return _read(block, order, start, () if first_only else _POINTERS[0])


def _read(block: bytes, order: str, start: int, pointers: tuple[int, ...]) -> Directory:
    if not 8 <= start <= len(block) - 2:
        raise ValueError("a directory is outside the block")
    count = min(struct.unpack_from(order + "H", block, start)[0], (len(block) - start - 2) // 12)
    directory, total = Directory(order), 0
    for at in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind, length, offset = struct.unpack_from(order + "HHII", block, at)
        if tag in _ALL_POINTERS:
            if tag in pointers and 8 <= offset <= len(block) - 2:
                directory.children[tag] = _read(block, order, offset, _POINTERS.get(tag, ()))
            continue
        size = length * _SIZES.get(kind, 0)
        place = offset if size > 4 else at + 8
        if size and place + size <= len(block):
            if (total := total + size) > 4 * len(block):
                raise ValueError("its fields lie over each other")
            directory.fields[tag] = Field(kind, length, block[place : place + size])
    return directory


def packed(first: Directory) -> bytes:
    """The block of this directory and those under it."""
    signature = next(start for start, order in _ORDERS.items() if order == first.order)
    return PREFIX + signature + struct.pack(first.order + "I", 8) + _packed(first, 8)


def _packed(directory: Directory, start: int) -> bytes:
    order, tags = directory.order, sorted([*directory.fields, *directory.children])
    table, values = [struct.pack(order + "H", len(tags))], bytearray()
    for tag in tags:
        offset = start + 6 + 12 * len(tags) + len(values)
        is_child = tag in directory.children
        kind, length, data = (
            (_LONG, 1, _packed(directory.children[tag], offset))
            if is_child
            else directory.fields[tag]
        )
        if is_child or len(data) > 4:
            values += data + bytes(len(data) % 2)
            data = struct.pack(order + "I", offset)
        table.append(struct.pack(order + "HHI4s", tag, kind, length, data))
    return b"".join([*table, bytes(4), values])
