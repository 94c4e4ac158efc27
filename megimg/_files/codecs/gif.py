"""GIF, still and animated. Pillow codes each frame's indices, as a still."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import GifImagePlugin, Image

from ..encoding import Encoding
from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_comments, comments_of
from ..picture import Picture, Pixels
from ..pillow_arrays import to_array, to_image
from . import base
from .animation import Canvas, Disposal, Layer, Patch, delays_of, patches
from .pillow import open_with

_EXTENSION, _IMAGE, _TRAILER = b"!,;"
_CONTROL, _COMMENT = 0xF9, 0xFE
_LOOP = b"\xff\x0bNETSCAPE2.0\x03\x01"
_PROFILE, _XMP = b"\xff\x0bICCRGBG1012", b"\xff\x0bXMP DataXMP"
# XMP is not cut into blocks. Wherever a reader that takes it for some lands in this, it ends well.
_XMP_END = bytes([1, *range(255, -1, -1), 0])
_KEEP, _CLEAR, _RESTORE = 1, 2, 3
_DISPOSALS: dict[int, Disposal] = {_CLEAR: "clear", _RESTORE: "restore"}
_HAS_PALETTE, _INTERLACED = 0x80, 0x40
_MILLISECONDS = 10
_MOST_QUANTIZED = 2**24  # pixels, past which the sums of Pillow's median cut overflow


@dataclass(kw_only=True)
class _Frame(Layer):
    palette: bytes
    clear_index: int | None
    flags: int
    data: memoryview


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._frames: list[_Frame] = []
        try:
            width, height, flags, background = struct.unpack_from("<2H2B", data, 6)
            palette = data[13 : 13 + _palette_bytes(flags)]
            metadata = self._walk(data, palette)
        except (IndexError, struct.error):
            raise CutShortError from None
        if not self._frames:
            raise CutShortError
        self.frames = len(self._frames)
        has_alpha = any(frame.clear_index is not None for frame in self._frames)
        self.first = base.Header(
            max(height, *(frame.top + frame.height for frame in self._frames)),
            max(width, *(frame.left + frame.width for frame in self._frames)),
            3 + has_alpha,
            metadata,
            model="palette" if self.frames == 1 else None,
        )
        blank = 0 if has_alpha else _colours(palette, None)[background, :3]
        self._canvas = Canvas(self.first, self._frames, self._decode, blank)

    def _walk(self, data: bytes, palette: bytes) -> Metadata:
        """Find the frames. A file that ends with a whole one needs no trailer."""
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
                delays.append(delay * _MILLISECONDS)
                position, control = end, None
            elif kind == _EXTENSION:
                end = _after_blocks(data, position + 1)
                if data[position] == _CONTROL:
                    control = struct.unpack_from("<BHB", data, position + 2)
                elif data[position] == _COMMENT:
                    comments.append(b"".join(_blocks(data, position + 1)))
                elif data.startswith(_LOOP, position):
                    [repeats] = struct.unpack_from("<H", data, position + len(_LOOP))
                    loop = repeats and repeats + 1
                elif data.startswith(_PROFILE, position):
                    profile = b"".join(_blocks(data, position + len(_PROFILE)))
                elif data.startswith(_XMP, position):
                    packet = data[position + len(_XMP) : end].partition(_XMP_END[:3])[0]
                position = end
        text = as_comments(comments)
        return Metadata(profile, xmp=packet, delays=tuple(delays), loop=loop, text=text)

    def pixels(self, index: int, notify: Notify) -> Pixels:
        return self._canvas.shown(index)

    def indices(self, index: int) -> Pixels:
        frame = self._frames[index]
        if index or (frame.height, frame.width) != (self.first.height, self.first.width):
            return super().indices(index)
        return _indices(frame)

    def _decode(self, frame: _Frame) -> Pixels:
        colours = _colours(frame.palette, frame.clear_index)[:, : self.first.channels]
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


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    height, width, _ = frames[0].pixels.shape
    parts = [b"GIF89a", struct.pack("<2H3B", width, height, 0xF0, 0, 0), bytes(6)]
    metadata = frames[0].metadata
    if len(frames) > 1 and metadata.loop != 1:
        parts += b"!", _LOOP, struct.pack("<HB", min(max(metadata.loop - 1, 0), 0xFFFF), 0)
    for comment in comments_of(metadata):
        blocks = (comment[at : at + 255] for at in range(0, len(comment), 255))
        parts += bytes([_EXTENSION, _COMMENT]), *(bytes([len(b)]) + b for b in blocks), b"\0"
    if metadata.xmp and b"\0" not in (packet := metadata.xmp.rstrip(b"\0")):
        parts += b"!", _XMP, packet, _XMP_END

    delays = delays_of(frames, _MILLISECONDS, 0xFFFF, notify) if len(frames) > 1 else [0]
    is_opaque = all(frame.is_opaque for frame in frames)
    # A patch cannot make a pixel transparent again.
    whole = (Patch(frame.pixels, 0, 0, delay) for frame, delay in zip(frames, delays, strict=True))
    for patch in patches(frames, delays) if is_opaque else whole:
        image = _with_palette(patch.pixels, is_opaque, notify)
        parts += GifImagePlugin.getdata(
            image,
            (patch.left, patch.top),
            duration=patch.delay * _MILLISECONDS,
            disposal=_KEEP if is_opaque else _CLEAR,
            include_color_table=True,
            transparency=image.info.get("transparency"),
        )
    return b"".join([*parts, b";"])


def _with_palette(pixels: Pixels, is_opaque: bool, notify: Notify) -> Image.Image:
    """RGB or RGBA pixels in at most 256 colours, of which one may be transparent."""
    room = 256 if is_opaque else 255
    colours = pixels[..., :3].copy()
    if not is_opaque:
        clear = pixels[..., 3] < 128
        if not np.isin(pixels[..., 3], (0, 255)).all():
            notify("GIF has no partial transparency, so each pixel became clear or opaque")
        with suppress(IndexError):  # Hidden colours take no room in the palette.
            colours[clear] = colours[~clear][0]
    image = _quantized(colours, room, notify)
    if not is_opaque:
        palette = (image.getpalette() or [])[: 3 * room]
        image.putpalette([*palette, 0, 0, 0])
        image.info["transparency"] = len(palette) // 3
        image.paste(image.info["transparency"], mask=Image.fromarray(clear))
    return image


def _quantized(colours: Pixels, room: int, notify: Notify) -> Image.Image:
    source = to_image(colours)
    if counted := source.getcolors(room):
        palette = np.array([colour for _, colour in counted], np.uint8)
        places = np.zeros((256, 256, 256), np.uint8)
        places[*palette.T] = range(len(palette))
        image = Image.fromarray(places[*colours.transpose(2, 0, 1)])
        image.putpalette(palette.tobytes())
        return image
    notify("GIF holds 256 colours a frame, so its colours were reduced")
    count = source.width * source.height
    if count <= _MOST_QUANTIZED:
        return source.quantize(room)
    chosen = np.random.default_rng(0).integers(count, size=(1024, 1024))
    sample = to_image(colours.reshape(-1, 3)[chosen]).quantize(room)
    return source.quantize(palette=sample, dither=Image.Dither.NONE)
