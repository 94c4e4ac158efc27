"""A TIFF page's stored values, as HWC, whether they lie in strips or tiles, together or in planes.

tifffile decodes most segments. It guesses wrongly what a JPEG in a TIFF holds and unpacks no
subsampled chroma, so those go straight to their decompressors.
"""

from collections.abc import Iterator
from functools import partial

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, TIFF

from ...._arrays.spec import Region
from ...._ops.functions import warp_affine
from ...errors import CutShortError, RefusedError, captured_log
from ...picture import Pixels
from .pages import Directory
from .regions import Decode, Grid, Segment, Segments

_SUBSAMPLING, _POSITIONING, _COSITED = 530, 531, 2
_BY_COMPONENTS = {1: "GRAYSCALE", 3: "RGB", 4: "CMYK"}


def has_regions(page: Directory, kind: PHOTOMETRIC) -> bool:
    """Whether a part can be decoded without the rest."""
    is_odd = page.is_ndpi or page.compression == COMPRESSION.OJPEG
    return not is_odd and _subsampling(page, kind) == (1, 1)


def _subsampling(page: Directory, kind: PHOTOMETRIC) -> tuple[int, int]:
    """Of chroma that no codec unpacks."""
    if kind != PHOTOMETRIC.YCBCR or page.compression in TIFF.IMAGE_COMPRESSIONS:
        return 1, 1
    across, down = page.tags.valueof(_SUBSAMPLING) or _unstated_subsampling(page)
    return across, down


def samples_of(page: Directory, kind: PHOTOMETRIC, file: Segments, region: Region | None) -> Pixels:
    region = region or Region(0, 0, page.imagewidth, page.imagelength)
    if has_regions(page, kind):
        decode: Decode = partial(_by_tifffile, page)
        if page.compression == COMPRESSION.JPEG:
            decode = partial(_jpeg, page, kind)
        elif page.compression == COMPRESSION.LERC and page.dtype.kind == "f":
            decode = _lerc
        return file.read(page, region, decode)
    if (ratios := _subsampling(page, kind)) != (1, 1):
        return _with_full_chroma(page, *ratios)[region.slices]
    with captured_log("tifffile"):
        planes = page.asarray(squeeze=False)[:, 0]
    samples = np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    return np.ascontiguousarray(samples[region.slices], samples.dtype.name)


def _by_tifffile(page: Directory, segment: Segment, data: bytes) -> Pixels:
    values: Pixels = page.decode(data, segment.number)[0][0]
    return values


def _segments(page: Directory) -> Iterator[tuple[Segment, bytes]]:
    """Those that hold data."""
    every = Grid(page).touched(Region(0, 0, page.imagewidth, page.imagelength))
    places = page.dataoffsets[: len(every)], page.databytecounts[: len(every)]
    return ((every[i], data) for data, i in page.parent.filehandle.read_segments(*places) if data)


def _jpeg(page: Directory, kind: PHOTOMETRIC, segment: Segment, data: bytes) -> Pixels:
    """The TIFF says what the components are, unless the JPEG has a marker of its own for that."""
    space = _BY_COMPONENTS.get(page.shaped[-1])
    is_marked = b"JFIF" in data[:12] or b"Adobe" in data[:12]
    if kind == PHOTOMETRIC.YCBCR and space == "RGB":
        space = "YCbCr"
    elif is_marked:
        space = None
    pixels = imagecodecs.jpeg8_decode(
        data, tables=page.jpegtables, colorspace=space, outcolorspace=space
    )
    if page.planarconfig == PLANARCONFIG.SEPARATE and kind == PHOTOMETRIC.YCBCR and segment.plane:
        across, down = page.tags.valueof(_SUBSAMPLING) or (2, 2)
        if pixels.shape[1] < segment.width or len(pixels) < segment.height:
            pixels = pixels.repeat(down, axis=0).repeat(across, axis=1)
    return np.atleast_3d(pixels)


def _lerc(segment: Segment, data: bytes) -> Pixels:
    """It stores NaN as a mask. Bands that have different masks come as planes."""
    values, valid = imagecodecs.lerc_decode(data, masks=True)
    if valid is not None:
        values[~valid] = np.nan
    is_planar = valid is not None and valid.ndim == 3
    return np.moveaxis(values, 0, 2) if is_planar else np.atleast_3d(values)


def _unstated_subsampling(page: Directory) -> tuple[int, int]:
    """It is 2x2 by the standard, but not everything that writes whole chroma says so."""
    first, data = next(_segments(page))
    whole = first.height * first.width * page.shaped[-1] * page.dtype.itemsize
    is_whole = page.shaped[-1] == 3 and len(TIFF.DECOMPRESSORS[page.compression](data)) >= whole
    return (1, 1) if is_whole else (2, 2)


def _with_full_chroma(page: Directory, across: int, down: int) -> Pixels:
    if page.samplesperpixel != 3 or page.bitspersample not in (8, 16):
        raise RefusedError("subsampled YCbCr is read only as three samples of 8 or 16 bits")
    size = page.imagelength, page.imagewidth
    rows, columns = -(-size[0] // down), -(-size[1] // across)
    luma = np.zeros((rows * down, columns * across), page.dtype.name)
    chroma = np.zeros((rows, columns, 2), page.dtype.name)
    for segment, data in _segments(page):
        top, left = segment.top, segment.left
        blocks = -(-segment.height // down), -(-segment.width // across)
        if page.planarconfig == PLANARCONFIG.CONTIG:  # each block's lumas, and then its Cb and Cr
            units = _unpacked(page, data, (*blocks, across * down + 2))
            lumas = units[..., :-2].reshape(*blocks, down, across).swapaxes(1, 2)
            _paste(luma, lumas.reshape(blocks[0] * down, -1), top, left)
            _paste(chroma, units[..., -2:], top // down, left // across)
        elif segment.plane:
            values = _unpacked(page, data, blocks)
            _paste(chroma[..., segment.plane - 1], values, top // down, left // across)
        else:
            _paste(luma, _unpacked(page, data, (segment.height, segment.width)), top, left)
    is_cosited = page.tags.valueof(_POSITIONING) == _COSITED
    x, y = (0 if is_cosited else (1 / ratio - 1) / 2 for ratio in (across, down))
    chroma = warp_affine(chroma, [[1 / across, 0, x], [0, 1 / down, y]], size)
    return np.dstack([luma[: size[0], : size[1]], chroma])


def _unpacked(page: Directory, data: bytes, shape: tuple[int, ...]) -> Pixels:
    data = TIFF.DECOMPRESSORS[page.compression](data)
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
