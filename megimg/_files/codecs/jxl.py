"""JPEG XL, by imagecodecs. That gives only pixels, so its libjxl is asked for the headers."""

import ctypes
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

import imagecodecs
import numpy as np

from ..._arrays.limits import MAX_METADATA_BYTES
from ..._runtime.threads import wanted_threads
from .. import depth, icc
from ..encoding import Encoding
from ..errors import CutShortError, Notify, RefusedError
from ..metadata import Metadata
from ..picture import Picture, Pixels
from ..tags import exif, xmp
from . import base, boxes

_DONE, _NEEDS_MORE, _BASIC_INFO, _COLOUR, _FRAME, _BOX = 0, 2, 0x40, 0x100, 0x400, 0x4000
_BOX_IS_FULL, _OF_PIXELS = 7, 1
_EFFORT = 5
_GREY_OF_SRGB = [1, 1, 13]  # JxlColorEncoding's colour space, white point and curve
# The first fields of JxlBasicInfo, all of 32 bits, and room for the others.
_FIELDS = """is_boxed width height bits exponent_bits nits least_nits is_relative linear_below
    is_original has_preview is_animated orientation colours extras alpha_bits alpha_exponent_bits
    is_premultiplied preview_width preview_height ticks seconds loop"""
_INFO = np.dtype([(name, np.uint32) for name in _FIELDS.split()] + [("rest", np.uint8, 256)])


@cache
def _libjxl() -> Any:
    library = ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    library.JxlDecoderReleaseBoxBuffer.restype = ctypes.c_size_t
    return library


class _Headers:
    """One pass of a decoder that is asked for no pixels."""

    def __init__(self, data: bytes) -> None:
        self.info, self.profile = np.zeros((), _INFO), b""
        self.is_srgb = False
        self.ticks: list[int] = []
        self._blocks: dict[bytes, Pixels] = {}
        self._decoder = ctypes.c_void_p(_libjxl().JxlDecoderCreate(None))
        try:
            self._ask("SubscribeEvents", _BASIC_INFO | _COLOUR | _FRAME | _BOX)
            self._ask("SetDecompressBoxes", 1)
            self._ask("SetInput", data, ctypes.c_size_t(len(data)))
            self._ask("CloseInput")
            self._walk()
        finally:
            self._ask("Destroy")

    def _ask(self, name: str, *arguments: Any) -> int:
        given = (ctypes.c_void_p(a.ctypes.data) if hasattr(a, "ctypes") else a for a in arguments)
        return int(getattr(_libjxl(), f"JxlDecoder{name}")(self._decoder, *given))

    def _walk(self) -> None:
        kind, size, frame = np.zeros((), "S4"), np.zeros((), np.uintp), np.zeros(64, np.uint32)
        while (event := self._ask("ProcessInput")) != _DONE:
            if event == _BASIC_INFO:
                self._ask("GetBasicInfo", self.info)
            elif event == _COLOUR and self._ask("GetICCProfileSize", _OF_PIXELS, size) == _DONE:
                profile = np.zeros(int(size), np.uint8)
                self._ask("GetColorAsICCProfile", _OF_PIXELS, profile, ctypes.c_size_t(int(size)))
                self.profile, named = profile.tobytes(), np.zeros(64, np.uint32)
                self._ask("GetColorAsEncodedProfile", _OF_PIXELS, named)
                self.is_srgb = named[[0, 1, 20]].tolist() == _GREY_OF_SRGB
            elif event == _FRAME:
                self._ask("GetFrameHeader", frame)
                self.ticks.append(int(frame[0]))
            elif event == _BOX:
                self._end_box(kind.item())
                self._ask("GetBoxType", kind, 1)
                if kind.item() in (b"Exif", b"xml "):  # Pages that stay unwritten cost nothing.
                    room = self._blocks[kind.item()] = np.empty(MAX_METADATA_BYTES, np.uint8)
                    self._ask("SetBoxBuffer", room, ctypes.c_size_t(len(room)))
            elif event == _BOX_IS_FULL:
                raise RefusedError(f"its metadata is longer than {MAX_METADATA_BYTES} bytes")
            elif event != _COLOUR:
                raise CutShortError if event == _NEEDS_MORE else ValueError("it may be cut short")
        self._end_box(kind.item())

    def _end_box(self, kind: bytes) -> None:
        if kind in self._blocks:
            unused = self._ask("ReleaseBoxBuffer")
            self._blocks[kind] = self._blocks[kind][: MAX_METADATA_BYTES - unused].copy()

    def block(self, kind: bytes) -> bytes:
        return self._blocks[kind].tobytes() if kind in self._blocks else b""


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._data, found = data, _Headers(data)
        info = {name: int(found.info[name]) for name in _FIELDS.split()}
        if info["extras"] > bool(info["alpha_bits"]):
            raise RefusedError("JPEG XL with channels besides colour and alpha is not read")
        self.frames, self._is_premultiplied = len(found.ticks), info["is_premultiplied"]
        self.is_lossless = bool(info["is_original"]) and not any(boxes.find(data, "jbrd"))
        tags, tick = found.block(b"Exif"), 1000 * info["seconds"] / (info["ticks"] or 1)
        tags = tags[4 + int.from_bytes(tags[:4]) :]
        is_plain = not found.profile or found.is_srgb or icc.is_srgb(found.profile)
        metadata = Metadata(
            icc_profile=None if is_plain else found.profile,
            # libjxl applies the codestream's orientation, which these tags only repeat.
            exif=exif.without_orientation(exif.PREFIX + tags if tags else None, lambda _: None),
            xmp=xmp.without_orientation(found.block(b"xml ") or None),
            delays=tuple(ticks * tick for ticks in found.ticks) if info["is_animated"] else None,
            loop=info["loop"],
        )
        sample = f"float{16 if info['bits'] == 16 else 32}" if info["exponent_bits"] else None
        channels = info["colours"] + info["extras"]
        self.first = base.Header(
            info["height"], info["width"], channels, metadata, info["bits"], sample
        )

    def pixels(self, index: int, notify: Notify) -> Pixels:
        header = self.first
        stored = imagecodecs.jpegxl_decode(self._data, index, numthreads=wanted_threads())
        pixels = stored.reshape(header.height, header.width, header.channels)
        if not header.sample:
            pixels = depth.filled(pixels, 2**header.bits - 1)
        is_weighted = self._is_premultiplied and not self.as_bands
        return depth.unpremultiplied(pixels) if is_weighted else pixels


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    """Only 8 bits: imagecodecs would say that deeper samples are linear light."""
    [picture] = frames
    metadata = picture.metadata
    tags = metadata.exif and bytes(4) + metadata.exif.removeprefix(exif.PREFIX)
    blocks = [(kind, body) for kind, body in ((b"Exif", tags), (b"xml ", metadata.xmp)) if body]
    data = imagecodecs.jpegxl_encode(
        picture.pixels if picture.pixels.shape[2] > 1 else picture.pixels[..., 0],
        None if encoding.is_lossless else encoding.level,
        lossless=encoding.is_lossless,
        effort=encoding.effort or _EFFORT,
        usecontainer=bool(blocks),
        numthreads=wanted_threads(),
    )
    return b"".join([data, *((8 + len(body)).to_bytes(4) + kind + body for kind, body in blocks)])
