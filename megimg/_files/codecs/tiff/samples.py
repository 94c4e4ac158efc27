"""A TIFF page's stored values, as HWC, whether they lie in strips or tiles, together or in planes.

tifffile decodes most. It guesses wrongly what a JPEG in a TIFF holds and unpacks no subsampled
chroma, so here those strips and tiles are handed to their decompressors one by one.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, TIFF

from ...._ops.functions import warp_affine
from ...._runtime.threads import wanted_threads
from ...errors import CutShortError, RefusedError, captured_log
from ...picture import Pixels
from .pages import Directory

_SUBSAMPLING, _POSITIONING, _COSITED = 530, 531, 2
_BY_COMPONENTS = {1: "GRAYSCALE", 3: "RGB", 4: "CMYK"}


class _Segment(NamedTuple):
    """A strip or a tile. A tile has its whole size even where it overhangs the page."""

    data: bytes
    plane: int
    top: int
    left: int
    height: int
    width: int


def threads_for(size: int) -> int:
    """For coding a page of so many bytes. tifffile starts new ones for each page."""
    return min(wanted_threads(), max(size >> 19, 1))


def samples_of(page: Directory, kind: PHOTOMETRIC) -> Pixels:
    if page.compression == COMPRESSION.JPEG and not page.is_ndpi:
        return _assembled(page, partial(_jpeg, page, kind))
    if page.compression == COMPRESSION.LERC and page.dtype.kind == "f":
        return _assembled(page, _lerc)
    if kind == PHOTOMETRIC.YCBCR and page.compression not in TIFF.IMAGE_COMPRESSIONS:
        across, down = page.tags.valueof(_SUBSAMPLING) or _unstated_subsampling(page)
        if (across, down) != (1, 1):
            return _with_full_chroma(page, across, down)
    with captured_log("tifffile"):
        planes = page.asarray(squeeze=False, maxworkers=threads_for(page.nbytes))[:, 0]
    samples = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    return np.ascontiguousarray(samples, np.uint8 if samples.dtype == bool else samples.dtype.name)


def _segments(page: Directory) -> Iterator[_Segment]:
    """Those that hold data. GDAL leaves out tiles that are empty."""
    height, width = page.tilelength, page.tilewidth
    if not page.is_tiled:
        height, width = min(page.rowsperstrip, page.imagelength), page.imagewidth
    down, across = -(-page.imagelength // height), -(-page.imagewidth // width)
    count = page.shaped[0] * down * across
    if len(page.dataoffsets) < count:
        raise CutShortError
    handle = page.parent.filehandle
    for data, index in handle.read_segments(page.dataoffsets[:count], page.databytecounts[:count]):
        plane, top, left = index // (down * across), index // across % down * height, index % across
        rows = height if page.is_tiled else min(height, page.imagelength - top)
        if data:
            yield _Segment(data, plane, top, left * width, rows, width)


def _assembled(page: Directory, decode: Callable[[_Segment], Pixels]) -> Pixels:
    samples = np.zeros((page.imagelength, page.imagewidth, page.samplesperpixel), page.dtype.name)
    if not all(page.databytecounts):
        samples[...] = page.nodata
    for segment in _segments(page):
        _, plane, top, left, height, width = segment
        place = samples[top : top + height, left : left + width, plane : plane + page.shaped[-1]]
        place[...] = decode(segment)[: place.shape[0], : place.shape[1]]
    return samples


def _jpeg(page: Directory, kind: PHOTOMETRIC, segment: _Segment) -> Pixels:
    """The TIFF says what the components are, unless the JPEG has a marker of its own for that."""
    space = _BY_COMPONENTS.get(page.shaped[-1])
    is_marked = b"JFIF" in segment.data[:12] or b"Adobe" in segment.data[:12]
    if kind == PHOTOMETRIC.YCBCR and space == "RGB":
        space = "YCbCr"
    elif is_marked:
        space = None
    pixels = imagecodecs.jpeg8_decode(
        segment.data, tables=page.jpegtables, colorspace=space, outcolorspace=space
    )
    if page.planarconfig == PLANARCONFIG.SEPARATE and kind == PHOTOMETRIC.YCBCR and segment.plane:
        across, down = page.tags.valueof(_SUBSAMPLING) or (2, 2)
        if pixels.shape[1] < segment.width or len(pixels) < segment.height:
            pixels = pixels.repeat(down, axis=0).repeat(across, axis=1)
    return np.atleast_3d(pixels)


def _lerc(segment: _Segment) -> Pixels:
    """It stores NaN as a mask. Bands that have different masks come as planes."""
    values, valid = imagecodecs.lerc_decode(segment.data, masks=True)
    if valid is not None:
        values[~valid] = np.nan
    is_planar = valid is not None and valid.ndim == 3
    return np.moveaxis(values, 0, 2) if is_planar else np.atleast_3d(values)


def _unstated_subsampling(page: Directory) -> tuple[int, int]:
    """It is 2x2 by the standard, but not everything that writes whole chroma says so."""
    first = next(_segments(page))
    whole = first.height * first.width * page.shaped[-1] * page.dtype.itemsize
    is_whole = (
        page.shaped[-1] == 3 and len(TIFF.DECOMPRESSORS[page.compression](first.data)) >= whole
    )
    return (1, 1) if is_whole else (2, 2)


def _with_full_chroma(page: Directory, across: int, down: int) -> Pixels:
    if page.samplesperpixel != 3 or page.bitspersample not in (8, 16):
        raise RefusedError("subsampled YCbCr is read only as three samples of 8 or 16 bits")
    size = page.imagelength, page.imagewidth
    rows, columns = -(-size[0] // down), -(-size[1] // across)
    luma = np.zeros((rows * down, columns * across), page.dtype.name)
    chroma = np.zeros((rows, columns, 2), page.dtype.name)
    for segment in _segments(page):
        top, left = segment.top, segment.left
        blocks = -(-segment.height // down), -(-segment.width // across)
        if page.planarconfig == PLANARCONFIG.CONTIG:  # each block's lumas, and then its Cb and Cr
            units = _unpacked(page, segment, (*blocks, across * down + 2))
            lumas = units[..., :-2].reshape(*blocks, down, across).swapaxes(1, 2)
            _paste(luma, lumas.reshape(blocks[0] * down, -1), top, left)
            _paste(chroma, units[..., -2:], top // down, left // across)
        elif segment.plane:
            values = _unpacked(page, segment, blocks)
            _paste(chroma[..., segment.plane - 1], values, top // down, left // across)
        else:
            _paste(luma, _unpacked(page, segment, (segment.height, segment.width)), top, left)
    is_cosited = page.tags.valueof(_POSITIONING) == _COSITED
    x, y = (0 if is_cosited else (1 / ratio - 1) / 2 for ratio in (across, down))
    chroma = warp_affine(chroma, [[1 / across, 0, x], [0, 1 / down, y]], size)
    return np.dstack([luma[: size[0], : size[1]], chroma])


def _unpacked(page: Directory, segment: _Segment, shape: tuple[int, ...]) -> Pixels:
    data = TIFF.DECOMPRESSORS[page.compression](segment.data)
    dtype, count = page.dtype.newbyteorder(page.parent.byteorder), int(np.prod(shape))
    if len(data) < count * dtype.itemsize:
        raise CutShortError
    values = np.frombuffer(data, dtype, count).reshape(shape)
    if page.predictor == 1:
        return values
    if len(shape) == 3:
        raise RefusedError("subsampled YCbCr with a predictor is not read")
    return values.cumsum(axis=1, dtype=page.dtype.name)


def _paste(page: Pixels, part: Pixels, top: int, left: int) -> None:
    place = page[top : top + len(part), left : left + part.shape[1]]
    place[...] = part[: len(place), : place.shape[1]]
