"""A PNG's chunks, and the metadata in them."""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import imagecodecs

from ..._arrays.limits import MAX_METADATA_BYTES
from ..errors import CutShortError, RefusedError
from ..metadata import Metadata, as_dpi
from ..tags import iptc
from ..tags.exif import PREFIX
from ..tags.text import decoded, legible
from . import code_points

Chunk = tuple[bytes, bytes | memoryview]

_crc32: Any = imagecodecs.deflate_crc32  # several times as fast as zlib's; it takes any buffer
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEY = "XML:com.adobe.xmp"
_INCHES_PER_METRE = 1 / 0.0254
PIXEL_KINDS = frozenset({b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"})
_COLOUR_KINDS = frozenset({b"cICP", b"mDCV", b"cLLI", b"sRGB", b"gAMA", b"cHRM"})
_TEXT_KINDS = frozenset({b"tEXt", b"zTXt", b"iTXt"})
# What ImageMagick and thumbnailers say of the file itself: its times, size and coding.
_ABOUT_THE_FILE = r"date:|Thumb::|icc:|(?:jpeg|png|tiff):|exif:thumbnail:"
_CREDIT_FROM_EXIF = r"exif:(?:Artist|Copyright|ImageDescription|DateTime(?:Original)?|GPS.*)$"


def split(data: bytes) -> Iterator[Chunk]:
    """Each chunk's kind and body, up to the end chunk or to where the file stops making sense.

    A chunk of pixels may be cut: only decoding tells whether any are missing. A wrong checksum is
    an error only where pixels depend on it.
    """
    view, position, has_pixels = memoryview(data), len(_SIGNATURE), False
    while (kind := data[position + 4 : position + 8]) != b"IEND":
        end = position + 8 + int.from_bytes(view[position : position + 4])
        if len(kind) == 4 and not kind.isalpha() and not has_pixels:
            raise ValueError("a chunk has no name")
        if end + 4 > len(data) or not kind.isalpha():
            # No more than the checksums, and the end of the last block, may be missing.
            if kind in (b"IDAT", b"fdAT") and end <= len(data) + 8:
                yield kind, view[position + 8 : end]
            elif kind in PIXEL_KINDS or not has_pixels:
                raise CutShortError
            return
        checksum = int.from_bytes(view[end : end + 4])
        if kind in PIXEL_KINDS and _crc32(view[position + 4 : end]) != checksum:
            raise ValueError(f"the checksum of {kind.decode()} is wrong")
        yield kind, view[position + 8 : end]
        position, has_pixels = end + 4, has_pixels or kind == b"IDAT"


def join(chunks: Iterable[Chunk]) -> bytes:
    """A file of these chunks."""
    parts: list[bytes | memoryview] = [_SIGNATURE]
    for kind, body in (*chunks, (b"IEND", b"")):
        checksum = _crc32(body, zlib.crc32(kind)) if len(body) else zlib.crc32(kind)
        parts += len(body).to_bytes(4), kind, body, checksum.to_bytes(4)
    return b"".join(parts)


def metadata_in(chunks: Iterable[Chunk], is_grey: bool) -> Metadata:
    """What the chunks say, before or after the pixels. A damaged one says nothing."""
    found: dict[str, Any] = {}
    colour: dict[bytes, bytes] = {}
    texts: list[tuple[str, str]] = []
    inflater = _Inflater()
    for kind, view in chunks:
        if kind in PIXEL_KINDS:
            continue
        body = bytes(view)
        key, _, rest = body.partition(b"\0")
        with suppress(ValueError, IndexError, zlib.error, struct.error):
            if kind in _COLOUR_KINDS:
                colour[kind] = body
            elif kind in _TEXT_KINDS:
                _add_text(found, texts, key.decode("latin-1"), _text(kind, rest, inflater))
            elif kind == b"iCCP":
                found["icc_profile"] = body  # which is reported as damaged, if it stays
                found["icc_profile"] = inflater.inflate(rest[1:])
            elif kind == b"eXIf":
                found["exif"] = PREFIX + body.removeprefix(PREFIX)
            elif kind == b"pHYs" and body[8] == 1:
                across, down = struct.unpack_from(">2I", body)
                found["dpi"] = as_dpi(_per_inch(down), _per_inch(across))
    if "exif" in found:  # ImageMagick's copies of its tags have dots for accented letters.
        texts = [pair for pair in texts if not pair[0].startswith("exif:")]
    if len(colour.get(b"cICP", b"")) == 4:  # It outranks a profile.
        found["icc_profile"] = _named_profile(colour[b"cICP"], is_grey)
    return Metadata(**found, text=tuple(texts), _colour_chunks=tuple(colour.items()))


def _named_profile(codes: bytes, is_grey: bool) -> bytes | None:
    return code_points.profile_for(codes[0], codes[1], is_grey, bool(codes[3]))


class _Inflater:
    """Unpacks a file's metadata, up to one limit for all of it."""

    def __init__(self) -> None:
        self._room = MAX_METADATA_BYTES

    def inflate(self, data: bytes) -> bytes:
        unpacked = zlib.decompressobj().decompress(data, self._room + 1)
        if len(unpacked) > self._room:
            raise RefusedError(f"its metadata unpacks to more than {MAX_METADATA_BYTES:,} bytes")
        self._room -= len(unpacked)
        return unpacked


def _text(kind: bytes, rest: bytes, inflater: _Inflater) -> bytes:
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[2]
        return inflater.inflate(text) if rest[0] else text
    return inflater.inflate(rest[1:]) if kind == b"zTXt" else rest


def _add_text(
    found: dict[str, Any], texts: list[tuple[str, str]], keyword: str, text: bytes
) -> None:
    if keyword == _XMP_KEY:
        found["xmp"] = text
    elif keyword.startswith("Raw profile type "):  # ImageMagick's and Exiv2's blocks, in hex
        _label, _length, digits = text.lstrip(b"\n").split(b"\n", 2)
        name, block = keyword.split()[-1].lower(), bytes.fromhex(digits.decode())
        if name == "exif" or block.startswith(PREFIX):
            found.setdefault("exif", PREFIX + block.removeprefix(PREFIX))
        elif name == "xmp":
            found.setdefault("xmp", block)
        elif name in ("icc", "icm"):
            found.setdefault("icc_profile", block)
        elif name in ("iptc", "8bim"):
            block = block.removeprefix(iptc.PHOTOSHOP_PREFIX)
            records = block if block.startswith(b"\x1c") else iptc.in_resources(block)
            found["iptc"] = found.get("iptc") or records
    elif is_kept_text(keyword):
        texts.append((keyword, decoded(text)))


def is_kept_text(keyword: str) -> bool:
    """ImageMagick copies each EXIF tag into a text, where size and orientation go stale."""
    if keyword.startswith("exif:"):
        return re.match(_CREDIT_FROM_EXIF, keyword) is not None
    return re.match(_ABOUT_THE_FILE, keyword) is None


def _per_inch(per_metre: int) -> float:
    """300, not 299.9994: a whole number, if that would have been stored the same."""
    dpi = per_metre / _INCHES_PER_METRE
    return round(dpi) if round(round(dpi) * _INCHES_PER_METRE) == per_metre else dpi


def chunks_for(metadata: Metadata, is_grey: bool) -> Iterator[Chunk]:
    profile = metadata.icc_profile
    for kind, body in metadata._colour_chunks:
        # These two outrank or contradict a profile, which the caller may have changed.
        if kind == b"cICP" and (len(body) != 4 or _named_profile(body, is_grey) != profile):
            continue
        if kind != b"sRGB" or not profile:
            yield kind, body
    if profile:
        yield b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile)
    if metadata.dpi:
        down, across = (round(dpi * _INCHES_PER_METRE) for dpi in metadata.dpi)
        yield b"pHYs", struct.pack(">2IB", across, down, 1)
    if metadata.exif:
        yield b"eXIf", metadata.exif.removeprefix(PREFIX)
    if metadata.xmp:
        yield b"iTXt", _XMP_KEY.encode() + bytes(5) + metadata.xmp
    for keyword, text in metadata.text:
        key = keyword.encode("latin-1", "replace")[:79]
        if text.isascii() and "\0" not in text:
            yield b"tEXt", key + b"\0" + text.encode()
        else:
            yield b"iTXt", key + bytes(5) + legible(text).encode(errors="replace")
