"""A PNG's chunks, and the metadata in them."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ..._arrays.limits import MAX_METADATA_BYTES
from ..errors import CutShortError
from ..exif import PREFIX
from ..metadata import Metadata, as_dpi

Chunk = tuple[bytes, bytes | memoryview]

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEY = b"XML:com.adobe.xmp"
_INCHES_PER_METRE = 1 / 0.0254
PIXEL_KINDS = frozenset({b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"})


def split(data: bytes) -> Iterator[Chunk]:
    """Each chunk's kind and body. A wrong checksum is an error only where pixels depend on it."""
    view, position = memoryview(data), len(_SIGNATURE)
    while (kind := data[position + 4 : position + 8]) != b"IEND":
        end = position + 8 + int.from_bytes(view[position : position + 4])
        if end + 4 > len(data):
            raise CutShortError
        if not kind.isalpha():
            raise ValueError("a chunk has no name")
        checksum = int.from_bytes(view[end : end + 4])
        if kind in PIXEL_KINDS and zlib.crc32(view[position + 4 : end]) != checksum:
            raise ValueError(f"the checksum of {kind.decode()} is wrong")
        yield kind, view[position + 8 : end]
        position = end + 4


def join(chunks: Iterable[Chunk]) -> bytes:
    """A file of these chunks."""
    parts: list[bytes | memoryview] = [_SIGNATURE]
    for kind, body in (*chunks, (b"IEND", b"")):
        parts += len(body).to_bytes(4), kind, body, zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)
    return b"".join(parts)


def metadata_in(chunks: Iterable[Chunk]) -> Metadata:
    """What the chunks say, before or after the pixels. A damaged one says nothing."""
    metadata = Metadata()
    for kind, body in chunks:
        if kind not in PIXEL_KINDS:
            with suppress(ValueError, IndexError, zlib.error, struct.error):
                metadata = _with_chunk(metadata, kind, bytes(body))
    return metadata


def _with_chunk(metadata: Metadata, kind: bytes, body: bytes) -> Metadata:
    key, _, rest = body.partition(b"\0")
    if kind == b"iCCP":
        try:
            return replace(metadata, icc_profile=_inflated(rest[1:]))
        except zlib.error:  # Kept as it is, to be reported as damaged.
            return replace(metadata, icc_profile=body)
    if kind == b"eXIf":
        return replace(metadata, exif=PREFIX + body.removeprefix(PREFIX))
    if kind == b"pHYs" and body[8] == 1:
        across, down = struct.unpack_from(">2I", body)
        return replace(metadata, dpi=as_dpi(_per_inch(down), _per_inch(across)))
    if kind in (b"tEXt", b"zTXt", b"iTXt"):
        if key == _XMP_KEY:
            return replace(metadata, xmp=_text(kind, rest))
        if key in (b"Raw profile type exif", b"Raw profile type APP1") and not metadata.exif:
            block = bytes.fromhex(_text(kind, rest).split(None, 2)[2].decode())  # ImageMagick's
            return replace(metadata, exif=PREFIX + block.removeprefix(PREFIX))
    return metadata


def _per_inch(per_metre: int) -> float:
    """300, not 299.9994: a whole number, if that would have been stored the same."""
    dpi = per_metre / _INCHES_PER_METRE
    return round(dpi) if round(round(dpi) * _INCHES_PER_METRE) == per_metre else dpi


def _text(kind: bytes, rest: bytes) -> bytes:
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[2]
        return _inflated(text) if rest[0] else text
    return _inflated(rest[1:]) if kind == b"zTXt" else rest


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, MAX_METADATA_BYTES)


def chunks_for(metadata: Metadata) -> Iterator[Chunk]:
    if metadata.icc_profile:
        yield b"iCCP", b"ICC Profile\0\0" + zlib.compress(metadata.icc_profile)
    if metadata.dpi:
        down, across = (round(dpi * _INCHES_PER_METRE) for dpi in metadata.dpi)
        yield b"pHYs", struct.pack(">2IB", across, down, 1)
    if metadata.exif:
        yield b"eXIf", metadata.exif.removeprefix(PREFIX)
    if metadata.xmp:
        yield b"iTXt", _XMP_KEY + bytes(5) + metadata.xmp
