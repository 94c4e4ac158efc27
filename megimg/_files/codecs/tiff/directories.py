"""The directories of a TIFF that is to be written, before any of its pixels are."""

import math
import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import repeat
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE, PHOTOMETRIC, RESUNIT

from ...._arrays.dtypes import full_scale
from ...._arrays.spec import Region
from ...._options import spelled
from ...encoding import Encoding
from ...errors import Notify
from ...metadata import LARGEST_DPI, Metadata
from ...picture import Picture, Pixels
from ...tags import gdal
from ...tags.ifd import ASCII
from ...tags.measures import Pair, resolution_after
from . import stacks, tags
from .segments import Coding

LARGEST_CLASSIC_FILE = 2**32 - 2**27
_PYRAMID_TILE, _JPEG_QUALITY = 256, 85
_EXTRAS = {"A": EXTRASAMPLE.UNASSALPHA, "X": EXTRASAMPLE.UNSPECIFIED}
_CODES = {
    "none": COMPRESSION.NONE,
    "deflate": COMPRESSION.ADOBE_DEFLATE,
    "zstd": COMPRESSION.ZSTD,
    "lzw": COMPRESSION.LZW,
    "jpeg": COMPRESSION.JPEG,
    "group4": COMPRESSION.CCITTFAX4,
}
_BITS, _COMPRESSION, _STRIP_PLACES, _TILE_PLACES = 258, 259, (273, 279), (324, 325)


class Planned:
    """One directory, and where its segments have been put."""

    def __init__(self, coding: Coding, options: dict[str, Any], white: float | None = None) -> None:
        """If the values are to be stored as bits, `white` is the one that is not 0."""
        self.coding, self.options, self._white = coding, options, white
        self.offsets, self.lengths = np.zeros((2, coding.planes * math.prod(coding.grid)), np.int64)
        self.page: Any = None

    def stored(self, values: Pixels | None, block: Region, missing: Pixels | None) -> Pixels:
        if values is None:  # a part of a mask in which nothing is missing
            return np.ones((*block.size, 1), np.uint8)
        shown = True if missing is None else ~missing
        is_short = 1 < (bits := self.coding.bits) < 8 * values.itemsize
        if is_short and values.max(where=shown, initial=0) >= 2**bits:
            raise ValueError(f"its values no longer fit the {bits} bits of its counts")
        if self._white is None:
            return values
        if ((values != 0) & (values != self._white)).any():
            raise ValueError(
                f"{spelled('compression', 'group4')} holds only black and white: "
                "threshold the picture first"
            )
        # Group 4 is made for black on white, in a file where 0 is white.
        return np.asarray((values == 0) == self.options["inverts"], np.uint8)

    def fill_in(self, head: bytearray) -> None:
        coding, found = self.coding, self.page.tags
        places = zip(
            _TILE_PLACES if coding.tile else _STRIP_PLACES,
            (self.offsets, self.lengths),
            strict=True,
        )
        bits = [(_BITS, [coding.bits] * found[_BITS].count)] if coding.bits > 1 else []
        for code, values in (*places, (_COMPRESSION, [_CODES[coding.compression]]), *bits):
            form = f"<{found[code].count}{found[code].dataformat[-1]}"
            struct.pack_into(form, head, found[code].valueoffset, *np.asarray(values).tolist())


Levels = list[list[Planned]]
"""Of one page, from the largest. Each is the directory of its pixels, and then that of any mask."""


def laid_out(
    frames: Sequence[Picture], encoding: Encoding, notify: Notify
) -> tuple[bytearray, list[Levels]]:
    has_resolution = _resolution(frames[0].metadata, is_described=True)[0] is not None
    description = stacks.description_of(frames, has_resolution, notify)
    pages = [_levels(frame, encoding, description is not None, notify) for frame in frames]
    if description:
        pages[0][0][0].options["description"] = description.text
        pages[0][0][0].options["extratags"] += description.tags
    every = [planned for levels in pages for level in levels for planned in level]
    # LZW can make noise half as large again.
    most = sum(
        p.coding.raw_lengths().sum() * (1.5 if p.coding.compression == "lzw" else 1.01)
        for p in every
    )
    is_big = (
        most + 2**12 * len(every) + 8 * sum(len(p.offsets) for p in every) > LARGEST_CLASSIC_FILE
    )
    # GDAL looks for levels after their page. In a stack they must lie under it, as OME's do.
    are_under = len(frames) > 1 or bool(description and description.text.endswith(b"OME>"))

    stream, chain = BytesIO(), []
    with tifffile.TiffWriter(stream, bigtiff=is_big, byteorder="<") as writer:
        for first, *smaller in pages:
            under = [planned for level in smaller for planned in level] if are_under else []
            _add(writer, first[0], subifds=len(under) or None)
            for planned in under:
                _add(writer, planned)
            after = [*first[1:], *(p for level in smaller for p in level if not are_under)]
            for planned in after:
                _add(writer, planned)
            chain += [(first[0], under), *((planned, []) for planned in after)]
    head = bytearray(stream.getbuffer())
    stream.seek(0)
    file = tifffile.TiffFile(stream, is_ome=False, is_scanimage=False, is_lsm=False)
    for page, (planned, under) in zip(file.pages, chain, strict=True):
        planned.page = page
        for child, own in zip(page.aspage().pages or (), under, strict=True):
            own.page = child
    for frame, levels in zip(frames, pages, strict=True):
        if frame.metadata.exif:
            tags.add_directories(head, levels[0][0].page.offset, frame.metadata.exif, is_big)
    head += bytes(-len(head) % 16)
    return head, pages


def _add(writer: tifffile.TiffWriter, planned: Planned, **more: Any) -> None:
    """tifffile takes empty segments only if they are compressed, so that tag is filled in later."""
    coding, options = planned.coding, dict(planned.options)
    options.pop("inverts", None)
    shape = (
        (coding.planes,) * (coding.planes > 1) + coding.size + (coding.lanes,) * (coding.lanes > 1)
    )
    if max(coding.planes, coding.lanes) > 1:
        options["planarconfig"] = "separate" if coding.planes > 1 else "contig"
    writer.write(
        repeat(b""),
        shape=shape,
        dtype=bool if coding.bits == 1 else coding.dtype,
        compression="jpeg" if coding.compression == "jpeg" else "zlib",
        predictor=coding.predicts,
        tile=coding.tile,
        rowsperstrip=None if coding.tile else coding.segment[0],
        software=False,
        metadata=None,
        **options,
        **more,
    )


def _levels(picture: Picture, encoding: Encoding, is_described: bool, notify: Notify) -> Levels:
    coding, metadata, channels = (
        _coding(picture, encoding, is_described),
        picture.metadata,
        picture.channels,
    )
    shared: dict[str, Any] = {
        "photometric": PHOTOMETRIC.RGB if channels.startswith("RGB") else PHOTOMETRIC.MINISBLACK,
        "extrasamples": [_EXTRAS[name] for name in channels if name in _EXTRAS] or None,
    }
    white = None
    if metadata._colormap:
        shared |= {"photometric": PHOTOMETRIC.PALETTE, "colormap": picture.colormap}
    elif metadata.white_is_zero or coding.compression == "group4":
        shared["photometric"] = PHOTOMETRIC.MINISWHITE
    if coding.compression == "group4":
        shared["inverts"] = not metadata.white_is_zero
        white = metadata.full_scale or full_scale(picture.pixels.dtype)
    resolution, unit = _resolution(metadata, is_described)
    own = {
        "iccprofile": metadata.icc_profile,
        "resolution": resolution and resolution[::-1],
        "resolutionunit": unit,
        "extratags": tags.extra_tags(metadata, notify),
    }
    nodata = (
        [] if metadata.nodata is None else [(gdal.NO_DATA, ASCII, 0, repr(metadata.nodata), False)]
    )

    levels = []
    for number, each in enumerate(_halvings(coding) if encoding.pyramid else [coding]):
        kind = FILETYPE.REDUCEDIMAGE if number else 0
        options = {"subfiletype": kind, "extratags": nodata} if number else own
        levels.append([Planned(each, shared | options, white)])
        if picture.mask is not None:
            bits = Coding(
                each.size, 1, 1, np.dtype(np.uint8), 1, "deflate", each.tile, rows=each.segment[0]
            )
            marks = {"photometric": PHOTOMETRIC.MASK, "subfiletype": FILETYPE.MASK | kind}
            levels[-1].append(Planned(bits, marks))
    return levels


def _halvings(coding: Coding) -> Iterator[Coding]:
    """Down to one tile."""
    yield coding
    while max(coding.grid) > 1:
        height, width = coding.size
        yield (coding := coding._replace(size=(-(-height // 2), -(-width // 2))))


def _coding(picture: Picture, encoding: Encoding, is_described: bool) -> Coding:
    (height, width, count), dtype, metadata = (
        picture.pixels.shape,
        picture.pixels.dtype,
        picture.metadata,
    )
    is_fax = picture.is_marked_bilevel and not encoding.pyramid
    compression = encoding.compression or ("group4" if is_fax else "deflate")
    tile = encoding.tile or None
    bits = min(metadata.full_scale.bit_length(), 16) if metadata.full_scale else 8 * dtype.itemsize
    if encoding.pyramid:
        tile = tile or (_PYRAMID_TILE, _PYRAMID_TILE)
    option = spelled("compression", compression)
    if compression == "jpeg" and (
        dtype != np.uint8 or picture.channels not in ("L", "RGB") or metadata._colormap
    ):
        got = "palette indices" if metadata._colormap else f"{count} channels of {dtype}"
        raise ValueError(f"{option} holds 8-bit grey or RGB, got {got}")
    if compression == "jpeg" and not tile and width > 65500:
        raise ValueError(f"{option} needs tiles for a picture that is {width} pixels wide")
    if compression == "group4":
        if count > 1 or metadata._colormap or encoding.pyramid:
            raise ValueError(f"{option} holds one channel of black and white, and no pyramid")
        dtype, bits = np.dtype(np.uint8), 1
    stack = metadata._measures and metadata._measures.stack
    is_planar = bool(is_described and stack and stack.is_planar) and compression != "jpeg"
    predicts = compression in ("deflate", "zstd", "lzw") and dtype.kind in "iu" and bits in (8, 16)
    return Coding(
        (height, width),
        1 if is_planar else count,
        count if is_planar else 1,
        dtype.newbyteorder("<"),
        bits,
        compression,
        tile,
        predicts and not metadata._colormap,
        encoding.quality or _JPEG_QUALITY,
    )


def _resolution(metadata: Metadata, is_described: bool) -> tuple[Pair | None, RESUNIT | None]:
    """In the unit that it came in, which ImageJ's description may refer to."""
    measures, dpi = metadata._measures, metadata.dpi
    if not (dpi or is_described or not measures):
        dpi = stacks.dpi_of(metadata)
    if dpi and max(dpi) <= LARGEST_DPI:
        if measures and measures.in_centimetres:
            return (dpi[0] / 2.54, dpi[1] / 2.54), RESUNIT.CENTIMETER
        return dpi, RESUNIT.INCH
    if measures and measures.resolution:
        resolution = resolution_after(measures.resolution, measures.change.matrix)
        if resolution and max(resolution) <= LARGEST_DPI:
            return resolution, RESUNIT.NONE
    return None, None
