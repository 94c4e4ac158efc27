"""GIF, still and animated."""

import struct
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import GifImagePlugin, Image

from ..errors import CutShortError, Notify
from ..metadata import Metadata
from ..picture import Picture, Pixels
from ..pillow_arrays import to_array, to_image
from . import base
from .animation import Patch, delays_of, patches
from .pillow import in_channels, open_with

_EXTENSION, _IMAGE, _TRAILER = b"!,;"
_CONTROL = 0xF9
_LOOP = b"\xff\x0bNETSCAPE2.0\x03\x01"
_KEEP, _CLEAR = 1, 2
_MILLISECONDS = 10


class Reader(base.Reader):
    """Walks the blocks itself, as Pillow learns a frame's delay only by decoding up to it."""

    def __init__(self, data: bytes) -> None:
        delays: list[int] = []
        delay, loop, has_alpha = 0, 1, False
        try:
            width, height, flags = struct.unpack_from("<2HB", data, 6)
            position = 13 + _palette_bytes(flags)
            while (kind := data[position]) != _TRAILER:
                position += 1
                if kind == _IMAGE:
                    left, top, across, down, flags = struct.unpack_from("<4HB", data, position)
                    width, height = max(width, left + across), max(height, top + down)
                    position = _after_blocks(data, position + 10 + _palette_bytes(flags))
                    delays.append(delay * _MILLISECONDS)
                    delay = 0
                elif kind == _EXTENSION:
                    if data[position] == _CONTROL:
                        flags, delay = struct.unpack_from("<BH", data, position + 2)
                        has_alpha |= bool(flags & 1)
                    elif data.startswith(_LOOP, position):
                        [repeats] = struct.unpack_from("<H", data, position + len(_LOOP))
                        loop = repeats and repeats + 1
                    position = _after_blocks(data, position + 1)
        except (IndexError, struct.error):
            raise CutShortError from None
        if not delays:
            raise ValueError("it has no frame")
        self.frames = len(delays)
        metadata = Metadata(delays=tuple(delays), loop=loop)
        self.first = base.Header(
            height, width, 3 + has_alpha, metadata, is_indexed=self.frames == 1
        )
        # With room for frames that overhang the screen, so that all have one size.
        self._data = data[:6] + struct.pack("<2H", width, height) + data[10:]
        self._image: Image.Image | None = None

    def _frame(self, index: int) -> Image.Image:
        self._image = self._image or open_with(GifImagePlugin.GifImageFile, self._data)
        self._image.seek(index)
        return self._image

    def pixels(self, index: int, notify: Notify) -> Pixels:
        return in_channels(self._frame(index), self.first.channels)

    def indices(self, index: int) -> Pixels:
        image = self._frame(index)  # Pillow opens a palette that is a grey ramp as "L".
        return to_array(image) if image.mode in ("P", "L") else super().indices(index)


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _after_blocks(data: bytes, position: int) -> int:
    while data[position]:
        position += data[position] + 1
    return position + 1


def encode(frames: Sequence[Picture], quality: int, notify: Notify) -> bytes:
    height, width, _ = frames[0].pixels.shape
    parts = [b"GIF89a", struct.pack("<2H3B", width, height, 0xF0, 0, 0), bytes(6)]
    loop = frames[0].metadata.loop
    if len(frames) > 1 and loop != 1:
        parts += b"!", _LOOP, struct.pack("<HB", min(max(loop - 1, 0), 0xFFFF), 0)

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
    source = to_image(colours)
    image = source.quantize(room)  # A median cut, which is exact for few enough colours.
    if source.getcolors(room) is None:
        notify("GIF holds 256 colours a frame, so its colours were reduced")
    if not is_opaque:
        palette = (image.getpalette() or [])[: 3 * room]
        image.putpalette([*palette, 0, 0, 0])
        image.info["transparency"] = len(palette) // 3
        image.paste(image.info["transparency"], mask=Image.fromarray(clear))
    return image
