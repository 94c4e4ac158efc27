"""The nested boxes of AVIF and HEIC files."""

from collections.abc import Iterator

from ..errors import CutShortError


def check_whole(data: bytes) -> None:
    """Raise unless the boxes that pixels need are there to their ends."""
    sizes = {kind: len(body) - size for kind, body, size in _children(memoryview(data))}
    if any(sizes.get(kind, 0) < 0 for kind in (b"ftyp", b"meta", b"moov", b"mdat")):
        raise CutShortError


def find(data: bytes | bytearray | memoryview, path: str) -> Iterator[memoryview]:
    """The body of each box at a path such as "moov/trak/tkhd"."""
    name, _, rest = path.partition("/")
    for kind, body, _ in _children(memoryview(data)):
        if kind == name.encode():
            yield from find(body[4:] if kind == b"meta" else body, rest) if rest else [body]


def has_item(data: bytes, kind: bytes) -> bool:
    return any(kind in bytes(items) for items in find(data, "meta/iinf"))


def properties(data: bytes) -> list[tuple[bytes, memoryview]]:
    """The kind and body of the primary picture's properties."""
    stored = [box[:2] for table in find(data, "meta/iprp/ipco") for box in _children(table)]
    primary = [int.from_bytes(body[4:]) for body in find(data, "meta/pitm")]
    for table in find(data, "meta/iprp/ipma"):
        name_bytes, index_bytes, position = 4 if table[0] else 2, 2 if table[3] & 1 else 1, 8
        while position + name_bytes < len(table):
            start = position + name_bytes + 1
            end = start + table[start - 1] * index_bytes
            if int.from_bytes(table[position : start - 1]) in primary:
                indices = (
                    int.from_bytes(table[at : at + index_bytes]) % 2 ** (8 * index_bytes - 1)
                    for at in range(start, end, index_bytes)
                )
                return [stored[index - 1] for index in indices if index]
            position = end
    return []


def _children(view: memoryview) -> Iterator[tuple[bytes, memoryview, int]]:
    """Each box's kind, its body, and the length that it claims for that."""
    position = 0
    while position + 8 <= len(view):
        size, start = int.from_bytes(view[position : position + 4]), position + 8
        if size == 1:
            size, start = int.from_bytes(view[start : start + 8]), start + 8
        end = max(position + size, start) if size else len(view)
        yield bytes(view[position + 4 : position + 8]), view[start:end], end - start
        position = end
