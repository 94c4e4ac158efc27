"""WebP, still and animated."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import imagecodecs
import numpy as np

from ..encoding import Encoding
from ..errors import CutShortError, Notify
from ..metadata import Metadata
from ..picture import Picture, Pixels
from ..tags.exif import PREFIX
from . import base
from .animation import delays_of, patches

_PROFILE, _ALPHA, _EXIF, _XMP, _ANIMATED = 0x20, 0x10, 0x08, 0x04, 0x02
_REPLACES = b"\x02"  # A frame is neither blended nor disposed of.
# Here quality and method are effort. The defaults take three times as long for the same size.
_LOSSLESS: dict[str, Any] = {"lossless": True, "exact": True, "quality": 25, "method": 2}
_METHODS = 0, 1, 2, 3, 4, 4, 5, 6, 6  # for each effort


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._data = data = _mended(data)
        chunks = list(_split(data))
        kind, start = chunks[0]
        if kind == b"VP8X":
            width, height = _number(start[4:7]) + 1, _number(start[7:10]) + 1
            has_alpha = bool(start[0] & _ALPHA)
        elif kind == b"VP8L":
            fields = _number(start[1:5])
            width, height = (fields & 0x3FFF) + 1, (fields >> 14 & 0x3FFF) + 1
            has_alpha = bool(fields >> 28 & 1)
        else:
            width, height = _number(start[6:8]) & 0x3FFF, _number(start[8:10]) & 0x3FFF
            has_alpha = False
        found = dict(chunks)
        profile, tags, xmp, control = (
            bytes(found.get(kind, b"")) for kind in (b"ICCP", b"EXIF", b"XMP ", b"ANIM")
        )
        delays = tuple(_number(body[12:15]) for kind, body in chunks if kind == b"ANMF")
        self.frames = len(delays) or 1
        codings = {bytes(body[16:20]) for kind, body in chunks if kind == b"ANMF"}
        self.is_lossless = b"VP8L" in found or codings == {b"VP8L"}
        metadata = Metadata(
            icc_profile=profile or None,
            exif=PREFIX + tags.removeprefix(PREFIX) if tags else None,
            xmp=xmp or None,
            delays=delays or None,
            loop=_number(control[4:6]),
        )
        self.first = base.Header(height, width, 3 + (has_alpha or b"ALPH" in found), metadata)

    @cached_property
    def _image(self) -> Any:
        from PIL.WebPImagePlugin import WebPImageFile

        from .pillow import open_with

        return open_with(WebPImageFile, self._data)

    def plain(self) -> base.Plain | None:
        header = self.first
        return (
            None
            if self.frames > 1
            else (header.height, header.width, header.channels, header.metadata)
        )

    def pixels(self, index: int, notify: Notify) -> Pixels:
        """Pillow goes from frame to frame, where imagecodecs would start again for each."""
        if self.frames > 1:
            from PIL import Image

            from .pillow import in_channels

            with suppress(Image.DecompressionBombError):  # A process-wide limit, which is not ours.
                self._image.seek(index)
                return in_channels(self._image, self.first.channels)
        has_alpha = self.first.channels == 4
        return np.asarray(imagecodecs.webp_decode(self._data, index=index, hasalpha=has_alpha))


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    from PIL.WebPImagePlugin import WebPImageFile

    from .pillow import options_for, saved

    first, metadata = frames[0], frames[0].metadata
    is_exact = encoding.is_lossless or bool(encoding.colors)
    coding = dict(_LOSSLESS) if is_exact else {"quality": encoding.level}
    if effort := encoding.effort:
        coding["method"] = _METHODS[effort - 1]
        coding["quality"] = 10 * effort if is_exact else encoding.level
    if len(frames) == 1:
        return saved(first.pixels, WebPImageFile, **coding, **options_for(metadata))

    animation = [(b"ANIM", bytes(4) + min(metadata.loop, 0xFFFF).to_bytes(2, "little"))]
    for patch in patches(frames, delays_of(frames, 1, 2**24 - 1, notify)):
        height, width, _ = patch.pixels.shape
        still = _split(saved(patch.pixels, WebPImageFile, **coding))
        control = _fields(patch.left // 2, patch.top // 2, width - 1, height - 1, patch.delay)
        data = _join((kind, bytes(body)) for kind, body in still if kind != b"VP8X")
        animation.append((b"ANMF", control + _REPLACES + data))

    tags, xmp = (metadata.exif or b"").removeprefix(PREFIX), metadata.xmp or b""
    profile = metadata.icc_profile or b""
    features = {_PROFILE: profile, _ALPHA: first.has_alpha, _EXIF: tags, _XMP: xmp}
    flags = _ANIMATED + sum(flag for flag, present in features.items() if present)
    height, width, _ = first.pixels.shape
    header = flags.to_bytes(4, "little") + _fields(width - 1, height - 1)
    chunks = (b"VP8X", header), (b"ICCP", profile), *animation, (b"EXIF", tags), (b"XMP ", xmp)
    return _join([(b"RIFF", b"WEBP" + _join(chunks))])


def _number(field: bytes | memoryview) -> int:
    return int.from_bytes(field, "little")


def _fields(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _mended(data: bytes) -> bytes:
    """A file that is shorter than it says is whole if it lacks only padding, or a still's tags."""
    if (missing := 8 + _number(data[4:8]) - len(data)) <= 0:
        return data
    chunks, position = [], 12
    while (end := position + 8 + _number(data[position + 4 : position + 8])) <= len(data):
        chunks.append((data[position : position + 4], data[position + 8 : end]))
        position = end + end % 2
    kinds = {kind for kind, _ in chunks}
    if not (kinds & {b"VP8 ", b"VP8L"} or (missing == 1 and position > len(data))):
        raise CutShortError
    return _join([(b"RIFF", b"WEBP" + _join(chunks))])


def _split(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    view, position, end = memoryview(data), 12, 8 + _number(data[4:8])
    while position + 8 <= end:
        size = _number(view[position + 4 : position + 8])
        yield data[position : position + 4], view[position + 8 : position + 8 + size]
        position += 8 + size + size % 2


def _join(chunks: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(
        kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)
        for kind, body in chunks
        if body
    )
