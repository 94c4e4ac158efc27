"""PNG and APNG. Each frame is coded as a still: by Pillow, or at 16 bits by imagecodecs."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngImageFile

from ..encoding import Encoding
from ..errors import CutShortError, Notify, captured_log
from ..picture import Picture, Pixels
from ..pillow_arrays import to_array, with_colour_key
from . import base, code_points, png_chunks
from .animation import Canvas, Disposal, Layer, delays_of, patches
from .pillow import in_channels, open_with, saved
from .png_chunks import Chunk

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _PALETTE: 3, _GREY_ALPHA: 2, _RGBA: 4}
_FRAME_CONTROL = struct.Struct(">5I2H2B")
# The first row and column of each pass of an interlaced picture, and its steps down and across.
_PASSES = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
_PASSES += [(1, 0, 2, 1)]
_MARK = 0x5B
_DISPOSALS: dict[int, Disposal] = {1: "clear", 2: "restore"}
_LONGEST_SECONDS = 65535
_INDICES = 256


@dataclass
class _Frame(Layer):
    delay: float = 0
    data: list[Chunk] = field(default_factory=list)

    @classmethod
    def of(cls, control: bytes | memoryview) -> "_Frame":
        _, width, height, left, top, ticks, rate, disposal, blends = _FRAME_CONTROL.unpack(control)
        delay = 1000 * ticks / (rate or 100)
        return cls(top, left, height, width, _DISPOSALS.get(disposal, "keep"), blends, delay)


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        chunks = list(png_chunks.split(data))
        self._chunks = dict(chunks)
        width, height, bits, self._kind = struct.unpack_from(">2I2B", self._chunks[b"IHDR"])
        metadata = png_chunks.metadata_in(chunks, self._kind in (_GREY, _GREY_ALPHA))

        self._frames = [_Frame(0, 0, height, width)]
        for kind, body in chunks:
            if kind == b"fcTL" and b"acTL" in self._chunks:
                self._frames.append(_Frame.of(body))
            elif kind == b"IDAT" or (kind == b"fdAT" and len(self._frames) > 1):
                self._frames[-1].data.append((b"IDAT", body if kind == b"IDAT" else body[4:]))
        if len(self._frames) > 1:
            del self._frames[0]  # Empty, or a stand-in for viewers without animation.
            self.frames, loop = struct.unpack(">2I", self._chunks[b"acTL"])
            if self.frames > len(self._frames):
                raise CutShortError
            self.frames = len(self._frames)
            delays = tuple(frame.delay for frame in self._frames)
            metadata = replace(metadata, delays=delays, loop=loop)
        if any(f.left + f.width > width or f.top + f.height > height for f in self._frames):
            raise ValueError("a frame lies outside the picture")

        self._has_key = b"tRNS" in self._chunks and self._kind in (_GREY, _RGB, _PALETTE)
        channels = _CHANNELS[self._kind] + self._has_key
        model: base.Model = "palette" if self._kind == _PALETTE else None
        self.first = base.Header(height, width, channels, metadata, bits, model=model)
        self._canvas = Canvas(self.first, self._frames, self._decode, 0)
        self._has_end = data.rfind(b"IEND") > 0
        if not self._has_end:  # which does no harm if the last frame has all its rows
            self._check_length(self._frames[-1])
        if self._kind == _PALETTE and b"acTL" not in self._chunks:
            self.palette = _palette_of(self._chunks)

    def pixels(self, index: int, notify: Notify) -> Pixels:
        code_points.report_hdr(int.from_bytes(self._chunks.get(b"cICP", b"")[1:2]), notify)
        return self._canvas.shown(index)

    def indices(self, index: int) -> Pixels:
        frame = self._frames[index]
        is_whole = (frame.height, frame.width) == (self.first.height, self.first.width)
        if self._kind == _PALETTE and is_whole:
            return to_array(self._open(frame))
        if self._kind == _GREY and is_whole:
            levels = self._decode(frame)[..., :1]
            levels //= np.iinfo(levels.dtype).max // (2**self.first.bits - 1)
            return levels
        return super().indices(index)

    def _as_still(self, frame: _Frame) -> bytes:
        header = struct.pack(">2I", frame.width, frame.height) + self._chunks[b"IHDR"][8:]
        kinds = (b"PLTE", b"tRNS") if self._kind == _PALETTE else ()
        palette = [(kind, self._chunks[kind]) for kind in kinds if kind in self._chunks]
        data = frame.data
        if not self._has_end:  # The end of the compressed stream may be missing too.
            rows = zlib.decompressobj().decompress(
                b"".join(body for _, body in data), 2**31 - 2**20
            )
            data = [(b"IDAT", zlib.compress(rows, 0))]
        return png_chunks.join([(b"IHDR", header), *palette, *data])

    def _open(self, frame: _Frame) -> ImageFile:
        """Pillow does not tell when the data ends rows early, so they start out marked."""
        image = open_with(PngImageFile, self._as_still(frame))
        image.im = Image.new(image.mode, image.size, _MARK).im
        mark = image.im.getpixel((0, 0))
        image.load()
        if all(image.getpixel((x, frame.height - 1)) == mark for x in range(frame.width)):
            self._check_length(frame)
        return image

    def _check_length(self, frame: _Frame) -> None:
        samples = 1 if self._kind == _PALETTE else _CHANNELS[self._kind]
        passes = _PASSES if self._chunks[b"IHDR"][12] else [(0, 0, 1, 1)]
        needed = sum(
            len(range(top, frame.height, down)) * (1 + -(-columns * samples * self.first.bits // 8))
            for top, left, down, across in passes
            if (columns := len(range(left, frame.width, across)))
        )
        stream, data = zlib.decompressobj(), b"".join(body for _, body in frame.data)
        while needed > 0 and (rows := stream.decompress(data, 1 << 20)):
            needed, data = needed - len(rows), stream.unconsumed_tail
        if needed > 0:
            raise CutShortError

    def _decode(self, frame: _Frame) -> Pixels:
        bits = self.first.bits
        if self._kind == _PALETTE:
            return in_channels(self._open(frame), self.first.channels)
        if bits < 16:
            pixels = in_channels(self._open(frame), _CHANNELS[self._kind])
        elif self._kind == _GREY:
            pixels = to_array(self._open(frame))
        else:
            import imagecodecs

            with captured_log("imagecodecs"):  # It remarks on every interlaced file.
                pixels = imagecodecs.png_decode(self._as_still(frame))
        if not self._has_key:
            return pixels
        largest = 2**bits - 1
        key = np.frombuffer(self._chunks[b"tRNS"], ">u2", pixels.shape[2]).astype(int) & largest
        return with_colour_key(pixels, key * (np.iinfo(pixels.dtype).max // largest))


def _palette_of(chunks: dict[bytes, bytes | memoryview]) -> Pixels:
    """Its entries, and black ones for any further indices, as viewers show those."""
    colours = bytes(chunks.get(b"PLTE", b"")).ljust(3 * _INDICES, b"\0")
    table = np.frombuffer(colours, np.uint8, 3 * _INDICES).reshape(-1, 3)
    if b"tRNS" not in chunks:
        return table
    alpha = bytes(chunks[b"tRNS"]).ljust(_INDICES, b"\xff")
    return np.column_stack([table, np.frombuffer(alpha, np.uint8, _INDICES)])


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    from fractions import Fraction

    metadata = frames[0].metadata
    header, *data = _encode_still(frames[0].pixels, frames[0].palette)
    chunks = [header, *png_chunks.chunks_for(metadata, frames[0].is_grey)]
    if len(frames) == 1:
        return png_chunks.join([*chunks, *data])

    chunks.append((b"acTL", struct.pack(">2I", len(frames), metadata.loop)))
    sequence = count()
    delays = delays_of(frames, 1, 1000 * _LONGEST_SECONDS, notify)
    for index, patch in enumerate(patches(frames, delays)):
        height, width, _ = patch.pixels.shape
        # Both terms have 16 bits.
        finest = min(1000, 1000 * _LONGEST_SECONDS // max(patch.delay, 1))
        seconds = Fraction(patch.delay, 1000).limit_denominator(finest).as_integer_ratio()
        control = next(sequence), width, height, patch.left, patch.top, *seconds, 0, 0
        chunks.append((b"fcTL", _FRAME_CONTROL.pack(*control)))
        if index == 0:
            chunks += data
        else:
            _, *data = _encode_still(patch.pixels)
            chunks += [(b"fdAT", next(sequence).to_bytes(4) + body) for _, body in data]
    return png_chunks.join(chunks)


def _encode_still(pixels: Pixels, palette: Pixels | None = None) -> list[Chunk]:
    """The header and the data chunks."""
    if palette is not None:
        last = max(pixels.max(), np.flatnonzero(palette[:, :3].any(axis=1)).max(initial=0))
        data = saved(pixels, PngImageFile, palette=palette[: int(last) + 1])
    elif pixels.dtype == np.uint8 or pixels.shape[2] == 1:
        data = saved(pixels, PngImageFile)
    else:
        import imagecodecs

        data = bytes(imagecodecs.png_encode(pixels.copy()))  # It refuses odd strides.
    return [chunk for chunk in png_chunks.split(data) if chunk[0] in png_chunks.PIXEL_KINDS]
