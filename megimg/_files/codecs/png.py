"""PNG and APNG. Each frame's pixels are coded as a still's, by `png_pixels`."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from ..._ops.functions import cvt_color
from .. import depth
from ..encoding import Encoding
from ..errors import CutShortError, Notify
from ..picture import Picture, Pixels, with_colour_key
from . import base, code_points, png_chunks, png_pixels
from .animation import Canvas, Disposal, Layer, delays_of, patches
from .png_chunks import Chunk
from .png_pixels import Raster

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_SAMPLES = {_GREY: 1, _GREY_ALPHA: 2, _RGB: 3, _RGBA: 4, _PALETTE: 1}
_DEPTHS = {_GREY: (1, 2, 4, 8, 16), _PALETTE: (1, 2, 4, 8)}  # The others have 8 or 16.
_HEADER, _FRAME_CONTROL = struct.Struct(">2I5B"), struct.Struct(">5I2H2B")
_DISPOSALS: dict[int, Disposal] = {1: "clear", 2: "restore"}
_LONGEST_SECONDS = 65535
_LONGEST_CHUNK = 1 << 20  # of pixels, as some readers hold a whole one
_INDICES = 256
# With any of these, the stored samples are not all that a picture shows.
_NOT_PLAIN = frozenset({b"acTL", b"tRNS", b"cICP"})
_OF_APPEARANCE = frozenset({b"iCCP", b"eXIf", b"tEXt", b"zTXt", b"iTXt"})


@dataclass
class _Frame(Layer):
    delay: float = 0
    data: list[bytes | memoryview] = field(default_factory=list)

    @classmethod
    def of(cls, control: bytes | memoryview) -> "_Frame":
        _, width, height, left, top, ticks, rate, disposal, blends = _FRAME_CONTROL.unpack(control)
        delay = 1000 * ticks / (rate or 100)
        return cls(top, left, height, width, _DISPOSALS.get(disposal, "keep"), blends, delay)


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._listed = list(png_chunks.split(data))
        self._chunks = chunks = dict(self._listed)
        width, height, bits, kind, _, _, interlacing = _HEADER.unpack_from(chunks[b"IHDR"])
        if kind not in _SAMPLES or bits not in _DEPTHS.get(kind, (8, 16)):
            raise ValueError(f"no PNG has the colour type {kind} with {bits} bits")
        self._kind, self._is_interlaced = kind, bool(interlacing)
        self._raster = Raster(height, width, _SAMPLES[kind], bits)
        self._has_key = b"tRNS" in chunks and kind in (_GREY, _RGB, _PALETTE)
        self._frames = [_Frame(0, 0, height, width)]
        if b"acTL" in chunks:
            self._find_frames()
        else:
            self._frames[0].data = [body for name, body in self._listed if name == b"IDAT"]
            self.palette = _palette_of(chunks) if kind == _PALETTE else None
        if data.rfind(b"IEND") < 0:  # which does no harm if the last frame has all its rows
            png_pixels.check_whole(*self._coded(self._frames[-1]))

    def _find_frames(self) -> None:
        frames, (height, width, _, _) = self._frames, self._raster
        for kind, body in self._listed:
            if kind == b"fcTL":
                frames.append(_Frame.of(body))
            elif kind == b"IDAT" or (kind == b"fdAT" and len(frames) > 1):
                frames[-1].data.append(body if kind == b"IDAT" else body[4:])
        if len(frames) > 1:
            del frames[0]  # Empty, or a stand-in for viewers without animation.
            if int.from_bytes(self._chunks[b"acTL"][:4]) > len(frames):
                raise CutShortError
            self.frames = len(frames)
        if not all(
            0 < f.width <= width - f.left and 0 < f.height <= height - f.top for f in frames
        ):
            raise ValueError("a frame lies outside the picture")

    @cached_property
    def first(self) -> base.Header:  # type: ignore[override]
        (height, width, samples, bits), kind = self._raster, self._kind
        metadata = png_chunks.metadata_in(self._listed, kind in (_GREY, _GREY_ALPHA))
        if self.frames > 1:
            _, loop = struct.unpack(">2I", self._chunks[b"acTL"])
            delays = tuple(frame.delay for frame in self._frames)
            metadata = replace(metadata, delays=delays, loop=loop)
        if kind == _PALETTE:
            return base.Header(height, width, 3 + self._has_key, metadata, bits, model="palette")
        return base.Header(height, width, samples + self._has_key, metadata, bits)

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self.first, self._frames, self._decode, 0)

    def plain(self) -> base.Plain | None:
        height, width, samples, bits = self._raster
        if bits != 8 or self._kind == _PALETTE or not _NOT_PLAIN.isdisjoint(self._chunks):
            return None
        has_tags = not _OF_APPEARANCE.isdisjoint(self._chunks)
        return height, width, samples, self.first.metadata if has_tags else None

    def pixels(self, index: int, notify: Notify) -> Pixels:
        if b"cICP" in self._chunks:
            code_points.report_hdr(int.from_bytes(self._chunks[b"cICP"][1:2]), notify)
        return (
            self._canvas.shown(index) if b"acTL" in self._chunks else self._decode(self._frames[0])
        )

    def indices(self, index: int) -> Pixels:
        frame = self._frames[index]
        if self._kind in (_PALETTE, _GREY) and (frame.height, frame.width) == self._raster[:2]:
            return png_pixels.decoded(*self._coded(frame))
        return super().indices(index)

    def _coded(self, frame: _Frame) -> tuple[bytes | memoryview, Raster, bool]:
        data = frame.data[0] if len(frame.data) == 1 else b"".join(frame.data)
        return data, Raster(frame.height, frame.width, *self._raster[2:]), self._is_interlaced

    def _decode(self, frame: _Frame) -> Pixels:
        pixels, bits = png_pixels.decoded(*self._coded(frame)), self._raster.bits
        if self._kind == _PALETTE:
            return _expanded(pixels[..., 0], _palette_of(self._chunks))
        largest = 2**bits - 1
        if bits < 8:
            pixels = depth.filled(pixels, largest)
        if not self._has_key:
            return pixels
        key = np.frombuffer(self._chunks[b"tRNS"], ">u2", pixels.shape[2]).astype(int) & largest
        return with_colour_key(pixels, key * (np.iinfo(pixels.dtype).max // largest))


def _expanded(indices: Pixels, palette: Pixels) -> Pixels:
    """NumPy takes words far faster than rows of three bytes."""
    table = np.zeros((_INDICES, 4), np.uint8)
    table[:, : palette.shape[1]] = palette
    words = np.empty(indices.shape, np.uint32)
    rows = max((1 << 16) // indices.shape[1], 1)  # It widens the indices to 64 bits first.
    for top in range(0, len(indices), rows):
        table.view(np.uint32).take(
            indices[top : top + rows], out=words[top : top + rows], mode="wrap"
        )
    pixels = words.view(np.uint8).reshape(*indices.shape, 4)
    return pixels if palette.shape[1] == 4 else cvt_color(pixels, "RGBA2RGB")


def _palette_of(chunks: dict[bytes, bytes | memoryview]) -> Pixels:
    """Its entries, and black ones for any further indices, as viewers show those."""
    colours = bytes(chunks.get(b"PLTE", b"")).ljust(3 * _INDICES, b"\0")
    table = np.frombuffer(colours, np.uint8, 3 * _INDICES).reshape(-1, 3)
    if b"tRNS" not in chunks:
        return table
    alpha = bytes(chunks[b"tRNS"]).ljust(_INDICES, b"\xff")
    return np.column_stack([table, np.frombuffer(alpha, np.uint8, _INDICES)])


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    metadata = frames[0].metadata
    is_bilevel = len(frames) == 1 and frames[0].is_marked_bilevel
    header, *data = _encode_still(frames[0].pixels, encoding.effort, frames[0].palette, is_bilevel)
    chunks = [header, *png_chunks.chunks_for(metadata, frames[0].is_grey)]
    if len(frames) == 1:
        return png_chunks.join([*chunks, *data])

    from fractions import Fraction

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
            _, *data = _encode_still(patch.pixels, encoding.effort)
            chunks += [(b"fdAT", next(sequence).to_bytes(4) + body) for _, body in data]
    return png_chunks.join(chunks)


def _encode_still(
    pixels: Pixels, effort: int | None, palette: Pixels | None = None, is_bilevel: bool = False
) -> list[Chunk]:
    """The header and the data chunks."""
    height, width, samples = pixels.shape
    kind, bits, tables = (_GREY, _GREY_ALPHA, _RGB, _RGBA)[samples - 1], 8 * pixels.itemsize, []
    if palette is not None:
        last = int(max(pixels.max(), np.flatnonzero(palette[:, :3].any(axis=1)).max(initial=0)))
        kind, bits = _PALETTE, next(bits for bits in _DEPTHS[_PALETTE] if last < 2**bits)
        tables = [(b"PLTE", palette[: last + 1, :3].tobytes())]
        if palette.shape[1] == 4:
            tables.append((b"tRNS", palette[: last + 1, 3].tobytes()))
    if is_bilevel:
        pixels, bits = pixels >> 7, 1
    data = memoryview(png_pixels.encoded(pixels, bits, palette is not None or is_bilevel, effort))
    parts = (data[at : at + _LONGEST_CHUNK] for at in range(0, len(data), _LONGEST_CHUNK))
    header = _HEADER.pack(width, height, bits, kind, 0, 0, 0)
    return [(b"IHDR", header), *tables, *((b"IDAT", part) for part in parts)]
