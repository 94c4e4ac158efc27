"""TIFF, by tifffile: any depth, any number of bands, and pages."""

import json
import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from .. import depth
from ..errors import CutShortError, Notify, RefusedError, captured_log
from ..metadata import Metadata, as_dpi
from ..picture import Picture, Pixels
from . import base, tiff_exif
from .pillow import in_channels

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_UNITS_PER_INCH = {2: 1, 3: 2.54}
_LARGEST_CLASSIC_FILE = 2**32 - 2**27
_BYTE = 1
_METAMORPH_PLANES, _GDAL_NO_DATA = 33629, 42113


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._data = data
        with captured_log("tifffile"):
            # Without the microscopy dialects, whose pages borrow tags or lie in other files.
            file = tifffile.TiffFile(BytesIO(data), is_ome=False, is_scanimage=False, is_lsm=False)
            pages: list[Any] = list(file.pages)
        # tifffile only logs a broken chain of pages, and fills missing strips with zeros.
        if not pages or not _ends_chain(data, file.tiff, pages[-1].offset):
            raise CutShortError
        if len(pages) == 1 and pages[0].is_imagej:
            pages = _stack(pages[0], (file.imagej_metadata or {}).get("images"), len(data))
        else:
            pages = [plane for page in pages for plane in _stack(page, _planes_of(page), len(data))]
        self._pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
        for page in self._pages:
            if not page.dataoffsets or len(page.dataoffsets) != len(page.databytecounts):
                raise ValueError("a page does not say where its pixels are")
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(data):
                raise CutShortError
        if pages[0].is_geotiff:
            self.unkept = "georeferencing"
        elif _GDAL_NO_DATA in pages[0].tags:
            self.unkept = "no-data value"
        elif pages[0].is_ome or pages[0].is_imagej:
            self.unkept = "OME or ImageJ description, with any axes and pixel size,"
        elif len(self._pages) > 1 and (axes := _axes_of(pages[0])):
            self.unkept = f"arrangement of pages as {'x'.join(map(str, axes))}"
        self._header = cache(self._read_header)
        self.frames, self.first = len(self._pages), self.header(0)
        # Unless told otherwise, tifffile saves an array of four pictures as planes of RGBA.
        is_planar = pages[0].is_shaped and pages[0].shaped[0] == 4
        self.may_be_stack = is_planar and not self.first.metadata.multiband

    def header(self, index: int) -> base.Header:
        return self._header(index)

    def _read_header(self, index: int) -> base.Header:
        page = self._pages[index]
        kind, samples = page.photometric, page.samplesperpixel
        if kind not in _COLOUR_SAMPLES or samples < _COLOUR_SAMPLES[kind]:
            name = getattr(kind, "name", kind)
            raise RefusedError(f"TIFF colours of the kind {name} in {samples} samples are not read")
        if page.dtype is None or page.dtype.kind not in "biuf":
            raise RefusedError("its TIFF samples are not real numbers")
        if page.imagedepth > 1:
            raise RefusedError("its TIFF page is a volume; save it with a page for each plane")

        extra = samples - _COLOUR_SAMPLES[kind]
        has_alpha = extra == 1 and EXTRASAMPLE.UNSPECIFIED not in page.extrasamples
        is_cmyk = kind == PHOTOMETRIC.SEPARATED
        is_coded = is_cmyk or kind in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.CIELAB)
        with captured_log("tifffile"):
            metadata = replace(self._metadata(page), multiband=extra > has_alpha and not is_coded)
        bits = page.bitspersample
        return base.Header(
            page.imagelength,
            page.imagewidth,
            3 + has_alpha if is_coded else samples,
            metadata,
            bits if isinstance(bits, int) else max(bits),
            "uint8" if is_coded or page.dtype == bool else page.dtype.name,
            is_cmyk,
            is_indexed=kind == PHOTOMETRIC.PALETTE,
        )

    def _metadata(self, page: Any) -> Metadata:
        profile, xmp = (
            page.tags.valueof(code) for code in (Base.InterColorProfile, Base.XMLPacket)
        )
        xmp = xmp.encode() if isinstance(xmp, str) else xmp
        try:
            scale = _UNITS_PER_INCH[page.tags.valueof(Base.ResolutionUnit, 2)]
            down, across = (page.tags[code].value for code in (Base.YResolution, Base.XResolution))
            dpi = as_dpi(scale * down[0] / down[1], scale * across[0] / across[1])
        except (KeyError, TypeError, ZeroDivisionError):
            dpi = None
        return Metadata(
            profile if isinstance(profile, bytes) else None,
            tiff_exif.block_of(self._data, page),
            dpi,
            xmp if isinstance(xmp, bytes) else None,
        )

    def indices(self, index: int) -> Pixels:
        page = self._pages[index]
        is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
        if page.photometric != PHOTOMETRIC.PALETTE and not (is_grey and page.samplesperpixel == 1):
            return super().indices(index)
        return _samples(page)[..., :1]

    def pixels(self, index: int, notify: Notify) -> Pixels:
        page, header = self._pages[index], self.header(index)
        kind, stored = page.photometric, _samples(page)
        pixels = stored
        if stored.dtype.kind == "u" and isinstance(page.bitspersample, int) and header.bits < 16:
            pixels = depth.filled(stored, 2**header.bits - 1)

        if kind == PHOTOMETRIC.PALETTE:
            table = page.colormap.T  # Of 16 bits, though some writers fill only the low 8.
            colours = (table >> 8 if table.max() > 255 else table).astype(np.uint8)[stored[..., 0]]
            return np.dstack([colours, depth.rescaled(pixels[..., 1 : header.channels - 2])])
        if kind == PHOTOMETRIC.MINISWHITE:
            grey = pixels[..., 0]
            grey[...] = 1 - grey if grey.dtype.kind == "f" else ~grey
        elif kind == PHOTOMETRIC.SEPARATED:
            if pixels.dtype != np.uint8:
                notify(f"its {header.bits}-bit inks were read as 8-bit")
            pixels = depth.rescaled(pixels[..., : header.channels + 1])
        elif kind == PHOTOMETRIC.CIELAB:
            if pixels.dtype != np.uint8:
                notify(f"its {header.bits}-bit Lab values were read as 8-bit")
                pixels = (pixels >> 8).astype(np.uint8)
            pixels = _as_rgb(pixels[..., : header.channels], "LAB")
        elif kind == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
            pixels = _as_rgb(pixels, "YCbCr")
        is_weighted = page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,) and not self.as_bands
        return depth.unpremultiplied(pixels) if is_weighted else pixels


def _ends_chain(data: bytes, format: tifffile.TiffFormat, offset: int) -> bool:
    """Whether the page at `offset` is whole, and says that none follows it."""
    [tags] = struct.unpack_from(format.tagnoformat, data, offset)
    link = offset + format.tagnosize + tags * format.tagsize
    return data[link : link + format.offsetsize] == bytes(format.offsetsize)


def _planes_of(page: Any) -> int:
    """How many pages MetaMorph, or tifffile with `truncate`, wrote under this one's tags."""
    if page.is_stk:
        return int(page.tags[_METAMORPH_PLANES].count) if _METAMORPH_PLANES in page.tags else 1
    if page.is_shaped and '"truncated": true' in page.shaped_description:
        return int(math.prod(json.loads(page.shaped_description)["shape"]) // max(page.size, 1))
    return 1


def _axes_of(page: Any) -> list[int]:
    """The axes that tifffile's pages stand for, if they are more than one."""
    with suppress(ValueError, LookupError, TypeError):
        shape = json.loads(page.shaped_description)["shape"]
        axes = [side for side in shape if side > 1][: -sum(side > 1 for side in page.shape)]
        return axes if len(axes) > 1 else []
    return []


def _stack(first: Any, count: object, file_bytes: int) -> list[Any]:
    """The pages whose pixels follow `first`'s, without tags. Past 4 GiB, ImageJ writes them so."""
    if not (isinstance(count, int) and count > 1 and first.is_final and first.nbytes):
        return [first]
    room = (file_bytes - first.dataoffsets[0]) // first.nbytes
    if room < 2 or first.offset > first.dataoffsets[0]:  # One page, with its stack's description.
        return [first]
    if room < count:
        raise CutShortError
    pages = [copy(first) for _ in range(count)]
    for index, page in enumerate(pages):
        page.dataoffsets = tuple(offset + index * first.nbytes for offset in first.dataoffsets)
    return pages


def _samples(page: Any) -> Pixels:
    """A page's stored values as HWC, whether they are interleaved or in planes."""
    with captured_log("tifffile"):
        planes = page.asarray(squeeze=False)[:, 0]
    samples = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    return np.ascontiguousarray(samples, np.uint8 if samples.dtype == bool else samples.dtype.name)


def _as_rgb(pixels: Pixels, mode: str) -> Pixels:
    if pixels.dtype != np.uint8:
        raise RefusedError(f"{mode} samples of the type {pixels.dtype} are not read")
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels[..., :3].tobytes())
    return np.dstack([in_channels(image, 3), pixels[..., 3:]])


def encode(frames: Sequence[Picture], quality: int, notify: Notify) -> bytes:
    is_big = sum(frame.pixels.nbytes for frame in frames) > _LARGEST_CLASSIC_FILE
    if is_big and any(frame.metadata.exif for frame in frames):
        notify("it needs a BigTIFF, which is written without camera and GPS tags")
    stream = BytesIO()
    with tifffile.TiffWriter(stream, bigtiff=is_big, byteorder="<") as writer:
        for frame in frames:
            _write_page(writer, frame)
    if is_big or not any(frame.metadata.exif for frame in frames):
        return stream.getvalue()

    data = bytearray(stream.getbuffer())
    stream.seek(0)
    for page, frame in zip(tifffile.TiffFile(stream).pages, frames, strict=True):
        tiff_exif.add_directories(data, page.offset, frame.metadata.exif)
    return bytes(data)


def _write_page(writer: tifffile.TiffWriter, picture: Picture) -> None:
    pixels, metadata = picture.pixels, picture.metadata
    channels = pixels.shape[2]
    is_rgb = channels >= 3 and (not picture.is_multiband or metadata.icc_profile is not None)
    extra = EXTRASAMPLE.UNASSALPHA if picture.has_alpha else EXTRASAMPLE.UNSPECIFIED
    tags = tiff_exif.page_tags(metadata.exif)
    if metadata.xmp:
        tags.append((Base.XMLPacket, _BYTE, len(metadata.xmp), metadata.xmp, False))
    writer.write(
        pixels if channels > 1 else pixels[..., 0],
        photometric=PHOTOMETRIC.RGB if is_rgb else PHOTOMETRIC.MINISBLACK,
        planarconfig="contig" if channels > 1 else None,
        extrasamples=[extra] * (channels - (3 if is_rgb else 1)) or None,
        compression=COMPRESSION.ADOBE_DEFLATE,
        predictor=pixels.dtype.kind in "iu" and pixels.itemsize <= 2,
        iccprofile=metadata.icc_profile,
        resolution=metadata.dpi and metadata.dpi[::-1],
        extratags=tags,
        software=False,
        metadata=None,
    )
