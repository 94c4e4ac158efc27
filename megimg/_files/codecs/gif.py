"""GIF, still and animated. Pillow codes each frame's indices, as a still."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import GifImagePlugin

from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_comments
from ..picture import Pixels
from ..pillow_arrays import to_array
from . import base
from .animation import Canvas, Disposal, Layer
from .gif_writing import (
    CLEAR,
    COMMENT,
    CONTROL,
    EXTENSION,
    LOOP,
    MILLISECONDS,
    OPAQUE,
    RESTORE,
    XMP,
    XMP_END,
)
from .gif_writing import encode as encode
from .pillow import open_with

_IMAGE, _TRAILER = b",;"
_PROFILE = b"\xff\x0bICCRGBG1012"
_DISPOSALS: dict[int, Disposal] = {CLEAR: "clear", RESTORE: "restore"}
_HAS_PALETTE, _INTERLACED = 0x80, 0x40


@dataclass(kw_only=True)
class _Frame(Layer):
    palette: bytes
    clear_index: int | None
    flags: int
    data: memoryview


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._frames: list[_Frame] = []
        self._is_opaque = self._may_be_cut = False
        try:
            width, height, flags, background = struct.unpack_from("<2H2B", data, 6)
            palette = data[13 : 13 + _palette_bytes(flags)]
            metadata = self._walk(data, palette)
        except (IndexError, struct.error):
            raise CutShortError from None
        if not self._frames:
            raise CutShortError
        self.frames = len(self._frames)
        height = max(height, *(frame.top + frame.height for frame in self._frames))
        width = max(width, *(frame.left + frame.width for frame in self._frames))
        has_clear = any(frame.clear_index is not None for frame in self._frames)
        has_alpha = has_clear and not self._is_opaque
        model: base.Model = None if self.frames > 1 else "palette"
        self.first = base.Header(height, width, 3 + has_alpha, metadata, model=model)
        self._drawn = replace(self.first, channels=3 + has_clear)
        blank = 0 if has_clear else _colours(palette, None)[background, :3]
        self._canvas = Canvas(self._drawn, self._frames, self._decode, blank)

    def _walk(self, data: bytes, palette: bytes) -> Metadata:
        """Find the frames. A file that ends with a whole one is read without its trailer."""
        delays, comments, loop, profile, packet = [], [], 1, None, None
        control = None
        position = 13 + len(palette)
        while (position < len(data) or control) and (kind := data[position]) != _TRAILER:
            position += 1
            if kind == _IMAGE:
                left, top, width, height, flags = struct.unpack_from("<4HB", data, position)
                start = position + 9 + _palette_bytes(flags)
                end = _after_blocks(data, start + 1)
                options, delay, clear_index = control or (0, 0, 0)
                frame = _Frame(
                    *(top, left, height, width),
                    disposal=_DISPOSALS.get(options >> 2 & 7, "keep"),
                    blends=bool(options & 1 and self._frames),
                    palette=data[position + 9 : start] or palette,
                    clear_index=clear_index if options & 1 else None,
                    flags=flags,
                    data=memoryview(data)[start:end],
                )
                self._frames.append(frame)
                delays.append(delay * MILLISECONDS)
                position, control = end, None
            elif kind == EXTENSION:
                end = _after_blocks(data, position + 1)
                if data[position] == CONTROL:
                    control = struct.unpack_from("<BHB", data, position + 2)
                elif data[position] == COMMENT:
                    comments.append(b"".join(_blocks(data, position + 1)))
                elif data.startswith(LOOP, position):
                    [repeats] = struct.unpack_from("<H", data, position + len(LOOP))
                    loop = repeats and repeats + 1
                elif data.startswith(OPAQUE, position):
                    self._is_opaque = True
                elif data.startswith(_PROFILE, position):
                    profile = b"".join(_blocks(data, position + len(_PROFILE)))
                elif data.startswith(XMP, position):
                    packet = data[position + len(XMP) : end].partition(XMP_END[:3])[0]
                position = end
        is_animated = len(delays) > 1 or any(delays) or loop != 1
        text, self._may_be_cut = as_comments(comments), is_animated and position >= len(data)
        return Metadata(profile, xmp=packet, delays=tuple(delays), loop=loop, text=text)

    def pixels(self, index: int, notify: Notify) -> Pixels:
        if self._may_be_cut and index == self.frames - 1:
            notify("its end is not marked, so it may have been cut short after its last frame")
        return np.ascontiguousarray(self._canvas.shown(index)[..., : self.first.channels])

    def indices(self, index: int) -> Pixels:
        frame = self._frames[index]
        if index or (frame.height, frame.width) != (self.first.height, self.first.width):
            return super().indices(index)
        return _indices(frame)

    def _decode(self, frame: _Frame) -> Pixels:
        colours = _colours(frame.palette, frame.clear_index)[:, : self._drawn.channels]
        return colours.take(_indices(frame)[..., 0], axis=0)


def _indices(frame: _Frame) -> Pixels:
    if not (frame.height and frame.width):
        return np.zeros((frame.height, frame.width, 1), np.uint8)
    size = struct.pack("<2H", frame.width, frame.height)
    head = b"GIF89a" + size + bytes(3) + b"," + bytes(4) + size + bytes([frame.flags & _INTERLACED])
    return to_array(open_with(GifImagePlugin.GifImageFile, head + frame.data + b"\0;"))


def _colours(palette: bytes, clear_index: int | None) -> Pixels:
    """RGBA for every index. Without a palette they are greys."""
    table = np.full((256, 4), 255, np.uint8)
    stored = np.frombuffer(palette.ljust(768, b"\0"), np.uint8).reshape(256, 3)
    table[:, :3] = stored if palette else np.arange(256)[:, None]
    if clear_index is not None:
        table[clear_index, 3] = 0
    return table


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & _HAS_PALETTE else 0


def _after_blocks(data: bytes, position: int) -> int:
    """The empty block that ends them may be missing from the end of a file."""
    while position != len(data) and data[position]:
        position += data[position] + 1
    return position + 1


def _blocks(data: bytes, position: int) -> Iterator[bytes]:
    while size := data[position]:
        yield data[position + 1 : position + 1 + size]
        position += size + 1
