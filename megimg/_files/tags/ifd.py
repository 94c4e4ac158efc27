"""The directories of tags that EXIF blocks and TIFF files are made of.

Fields stay undecoded, and those that are not changed are copied as bytes. Pillow would decode and
encode each one, which for a camera's block takes longer than to resize its picture.
"""

import struct
from collections.abc import Container, Sequence
from typing import NamedTuple, Protocol

PREFIX = b"Exif\0\0"
CAMERA, GPS, INTEROPERABILITY = 0x8769, 0x8825, 0xA005

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 7, 10
DOUBLE, LONG_8, UTF_8 = 12, 16, 129
# The `struct` codes of one value, for the field types from 1 up.
_CODES = dict(enumerate(["B", "s", "H", "I", "II", "b", "s", "h", "i", "ii", "f", "d", "I"], 1))
_CODES[UTF_8] = "s"
_SIZES = {kind: struct.calcsize(f"<{code}") for kind, code in _CODES.items()}
_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_CHILDREN = {0: (CAMERA, GPS), CAMERA: (INTEROPERABILITY,)}
_USER_COMMENT = 0x9286
_MOST_KNOWN, _LONGEST_KNOWN = 32, 2**16


class Data(Protocol):
    """Bytes, or a file that can be sliced like them."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes: ...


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

    def child(self, tag: int) -> "Directory":
        """That directory, or an empty one that is not part of this."""
        return self.children.get(tag) or Directory(self.order)

    def copy(self) -> "Directory":
        copy = Directory(self.order)
        copy.fields = self.fields.copy()
        copy.children = {tag: child.copy() for tag, child in self.children.items()}
        return copy

    def numbers(self, tag: int) -> list[float]:
        """A field's values; none if it is missing or holds text."""
        field = self.fields.get(tag)
        if field is None or _CODES[field.kind] == "s":
            return []
        values = struct.iter_unpack(self.order + _CODES[field.kind], field.data)
        if field.kind in (RATIONAL, SIGNED_RATIONAL):
            return [above / below if below else 0.0 for above, below in values]
        return [float(value) for [value] in values]

    def number(self, tag: int, default: float = 0) -> float:
        return next(iter(self.numbers(tag)), default)

    def set_integer(self, tag: int, value: int) -> None:
        kind = SHORT if value < 2**16 else LONG
        self.fields[tag] = Field(kind, 1, struct.pack(self.order + _CODES[kind], value))

    def set_fraction(self, tag: int, value: float) -> None:
        """To a positive value under 2**32."""
        from fractions import Fraction

        finest = int((2**32 - 1) // max(value, 2**16))  # so that the numerator fits
        ratio = Fraction(value).limit_denominator(finest).as_integer_ratio()
        self.fields[tag] = Field(RATIONAL, 1, struct.pack(self.order + "II", *ratio))

    def in_order(self, order: str) -> "Directory":
        """The same tags in another byte order."""
        if order == self.order:
            return self
        copy = Directory(order)
        copy.children = {tag: child.in_order(order) for tag, child in self.children.items()}
        for tag, (kind, length, data) in self.fields.items():
            start, size = 0, struct.calcsize(f"<{_CODES[kind][0]}")
            if tag == _USER_COMMENT and data.startswith(b"UNICODE\0"):
                start, size = 8, 2
            words = (data[at : at + size][::-1] for at in range(start, len(data), size))
            swapped = data[:start] + b"".join(words) if size > 1 else data
            copy.fields[tag] = Field(kind, length, swapped)
        return copy


_known: dict[bytes, Directory] = {}
"""The latest blocks that were parsed or packed. One picture's goes through several edits."""


def _remember(block: bytes, directory: Directory) -> None:
    if len(_known) >= _MOST_KNOWN:
        _known.clear()
    if len(block) <= _LONGEST_KNOWN:
        _known[block] = directory.copy()


def parse(block: bytes | None, *, only: Sequence[int] | None = None) -> Directory:
    """An EXIF block's first directory and those under it. The preview's is left out.

    With `only`, the first directory may have just those tags. Raises `ValueError` if the block is
    damaged. A field that lies outside it is dropped.
    """
    if not block:
        return Directory(">")
    if (known := _known.get(block)) is not None:
        return known.copy()
    data = block
    while data.startswith(PREFIX):
        data = data.removeprefix(PREFIX)
    if len(data) < 8 or (order := _ORDERS.get(data[:4])) is None:
        raise ValueError("not an EXIF block")
    directory = read(data, order, struct.unpack_from(order + "I", data, 4)[0], only=only)
    if only is None:
        _remember(block, directory)
    return directory


def read(
    data: Data,
    order: str,
    start: int,
    *,
    only: Container[int] | None = None,
    is_big: bool = False,
    own_tag: int = 0,
) -> Directory:
    """The directory at `start`, in a block or a TIFF file, which may be a BigTIFF."""
    head, entry = _structs(order, is_big)
    if not 8 <= start <= len(data) - head.size:
        raise ValueError("a directory is outside the block")
    [count] = head.unpack(data[start : start + head.size])
    start += head.size
    count = min(count, (len(data) - start) // entry.size)
    directory, total = Directory(order), 0
    for tag, kind, length, value in entry.iter_unpack(data[start : start + count * entry.size]):
        if only is not None and tag not in only:
            continue
        size = length * _SIZES.get(kind, 0)
        is_pointer = tag in (CAMERA, GPS, INTEROPERABILITY)
        pointer = value[:4] if is_pointer and size == 4 else value
        offset = int.from_bytes(pointer, "little" if order == "<" else "big")
        if is_pointer:
            if tag in _CHILDREN.get(own_tag, ()) and 8 <= offset <= len(data) - head.size:
                directory.children[tag] = read(data, order, offset, is_big=is_big, own_tag=tag)
        elif size and (size <= len(value) or offset + size <= len(data)):
            if (total := total + size) > 4 * len(data):
                raise ValueError("its fields lie over each other")
            stored = value[:size] if size <= len(value) else data[offset : offset + size]
            directory.fields[tag] = Field(kind, length, stored)
    return directory


def _structs(order: str, is_big: bool) -> tuple[struct.Struct, struct.Struct]:
    """A directory's count of entries, and one entry."""
    head, entry = ("Q", "HHQ8s") if is_big else ("H", "HHI4s")
    return struct.Struct(order + head), struct.Struct(order + entry)


def packed(first: Directory) -> bytes | None:
    """The EXIF block of this directory and those under it; None if there are no tags."""
    if not (first.fields or first.children):
        return None
    signature = next(start for start, order in _ORDERS.items() if order == first.order)
    block = PREFIX + signature + struct.pack(first.order + "I", 8) + packed_at(first, 8)
    _remember(block, first)
    return block


def packed_at(directory: Directory, start: int, is_big: bool = False) -> bytes:
    """A directory and its values, as they stand at the offset `start`."""
    head, entry = _structs(directory.order, is_big)
    pointer = struct.Struct(directory.order + ("Q" if is_big else "I"))
    tags = sorted([*directory.fields, *directory.children])
    table, values = [head.pack(len(tags))], bytearray()
    for tag in tags:
        offset = start + head.size + entry.size * len(tags) + pointer.size + len(values)
        is_child = tag in directory.children
        kind, length, data = (
            (LONG_8 if is_big else LONG, 1, packed_at(directory.children[tag], offset, is_big))
            if is_child
            else directory.fields[tag]
        )
        if is_child or len(data) > pointer.size:
            values += data + bytes(len(data) % 2)
            data = pointer.pack(offset)
        table.append(entry.pack(tag, kind, length, data))
    return b"".join([*table, bytes(pointer.size), values])
