"""Reading a TIFF: what each page's channels are, and its pixels as grey, RGB or inks."""

from dataclasses import replace
from functools import cache
from io import BytesIO

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ...._arrays.missing import held
from ...._arrays.spec import Region, Size
from ... import depth
from ...errors import Notify, RefusedError, captured_log
from ...metadata import Metadata
from ...picture import Pixels
from ...ranges import InMemory, Ranges
from .. import base
from . import colours, pages, stacks, tags
from .pages import Directory
from .regions import Segments, smallest_part
from .samples import has_regions, samples_of

_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MASK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MODELS: dict[PHOTOMETRIC, base.Model] = {
    PHOTOMETRIC.PALETTE: "palette",
    PHOTOMETRIC.CIELAB: "Lab",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_GREYS = PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MASK
_KIND, _COLOUR_MAP = 262, 320
_COMPRESSION_NAMES = {
    "adobe_deflate": "deflate",
    "ccittfax3": "group3",
    "ccittfax4": "group4",
}


class Reader(base.Reader):
    def __init__(self, data: bytes | Ranges) -> None:
        self._data = data
        self._segments = Segments(InMemory(data) if isinstance(data, bytes) else data)
        stream = BytesIO(data) if isinstance(data, bytes) else data.as_file()
        with captured_log("tifffile"):
            # Without the microscopy dialects, whose pages borrow tags or lie in other files.
            file = tifffile.TiffFile(stream, is_ome=False, is_scanimage=False, is_lsm=False)
            self._pages = pages.pages_of(file)
            self._stack = stacks.stack_of(data, self._pages)
        self._header = cache(self._read_header)
        self.frames, self.first = len(self._pages), self._header(0)
        # Unless told otherwise, tifffile saves an array of four pictures as planes of RGBA.
        first = self._pages[0].directory
        is_planar = first.is_shaped and first.shaped[0] == 4
        self.may_be_stack = is_planar and not self.first.metadata.multiband
        name = getattr(first.compression, "name", str(first.compression)).lower()
        self.compression = _COMPRESSION_NAMES.get(name, name)
        self.tile = (first.tilelength, first.tilewidth) if first.is_tiled else None
        self._levels = cache(self._find_levels)
        if all(_is_indexed(page.directory) for page in self._pages):
            self.colormap = _colormap_of(first)

    def _find_levels(self, index: int) -> list[pages.Page]:
        with captured_log("tifffile"):
            levels = pages.levels_of(self._pages[index])
        for level in levels:
            level.directory.nodata = (
                held(self._header(index).metadata.nodata, level.directory.dtype) or 0
            )
        return levels

    def level_sizes(self, index: int) -> list[Size]:
        return [(page.imagelength, page.imagewidth) for page, _ in self._levels(index)]

    def _page(self, index: int) -> pages.Page:
        return self._levels(index)[self.level - 1] if self.level else self._pages[index]

    def smallest_part(self, index: int) -> int | None:
        page, mask = self._page(index)
        if not has_regions(page, _kind_of(page)):
            return None
        return max(map(smallest_part, filter(None, (page, mask))))

    def header(self, index: int) -> base.Header:
        header = self._header(index)
        if header.model != "palette":
            return header
        if not self.as_numbers:  # The no-data value is an index, so a mask takes its place.
            has_mask = header.has_mask or header.metadata.nodata is not None
            return replace(
                header, metadata=replace(header.metadata, nodata=None), has_mask=has_mask
            )
        sample = "uint16" if header.bits > 8 else "uint8"
        metadata = self.for_indices(index, header.metadata)
        return replace(header, channels=1, metadata=metadata, sample=sample)

    def part(self, index: int, region: Region, indices: bool, notify: Notify) -> base.Part:
        if indices:
            return self.indices(index, region), None
        mask = self.mask(index, region) if self.header(index).has_mask else None
        return self.pixels(index, notify, region), mask

    def for_indices(self, index: int, metadata: Metadata) -> Metadata:
        page, nodata = self._pages[index].directory, self._header(index).metadata.nodata
        colormap = _colormap_of(page).tobytes() if _is_indexed(page) else None
        return replace(metadata, icc_profile=None, nodata=nodata, _colormap=colormap)

    def _read_header(self, index: int) -> base.Header:
        page, mask = self._pages[index]
        kind, samples = _kind_of(page), page.samplesperpixel
        if kind not in _COLOUR_SAMPLES or samples < _COLOUR_SAMPLES[kind]:
            name = getattr(kind, "name", kind)
            raise RefusedError(f"TIFF colours of the kind {name} in {samples} samples are not read")
        if page.dtype is None or page.dtype.kind not in "biuf":
            raise RefusedError("its TIFF samples are not real numbers")
        if kind == PHOTOMETRIC.SEPARATED and page.dtype.kind == "i":
            raise RefusedError(
                "its CMYK samples are signed, so it does not say how much ink they are"
            )
        if page.imagedepth > 1:
            raise RefusedError("its TIFF page is a volume; save it with a page for each plane")

        channels = ("L" if kind in _GREYS else "RGB") + _extras_of(page, kind)
        metadata = tags.metadata_of(self._data, page, self._stack)
        if "X" in channels:
            metadata = replace(metadata, multiband="A" not in channels, _channels=channels)
        # What a tile that is not stored holds. tifffile takes float32's least value for 0.
        page.nodata = held(metadata.nodata, page.dtype) or 0
        bits = page.bitspersample
        if _holds_counts(page, kind, channels):
            metadata = replace(
                metadata,
                full_scale=2**bits - 1 if page.dtype == np.uint16 and bits < 16 else None,
                white_is_zero=kind == PHOTOMETRIC.MINISWHITE,
            )
        elif kind not in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.YCBCR):
            metadata = replace(metadata, nodata=_shown_nodata(metadata.nodata, page, kind))
        return base.Header(
            page.imagelength,
            page.imagewidth,
            len(channels),
            metadata,
            bits if isinstance(bits, int) else max(bits),
            "uint8" if kind in _MODELS or page.dtype == bool else page.dtype.name,
            _MODELS.get(kind),
            has_mask=mask is not None and "A" not in channels,
        )

    def indices(self, index: int, region: Region | None = None) -> Pixels:
        page = self._page(index).directory
        kind = _kind_of(page)
        if kind != PHOTOMETRIC.PALETTE and not (kind in _GREYS and page.samplesperpixel == 1):
            return super().indices(index)
        return samples_of(page, kind, self._segments, region)[..., :1]

    def pixels(self, index: int, notify: Notify, region: Region | None = None) -> Pixels:
        (page, mask), header = self._page(index), self.header(index)
        if header.metadata._colormap:
            return self.indices(index, region)
        if page.compression == COMPRESSION.OJPEG:  # whose tables libtiff knows how to gather
            pixels = np.atleast_3d(imagecodecs.tiff_decode(self._data[:], index=page.index))
            pixels = (pixels[region.slices] if region else pixels)[..., : page.samplesperpixel]
        else:
            pixels = self._in_colours(page, header, notify, region)
        if mask is not None and "A" in (extras := _extras_of(page, _kind_of(page))):
            shown = samples_of(mask, PHOTOMETRIC.MASK, self._segments, region)[..., 0] > 0
            pixels[..., extras.index("A") - len(extras)] *= shown
        return pixels

    def mask(self, index: int, region: Region | None = None) -> Pixels:
        (page, mask), nodata = self._page(index), self._header(index).metadata.nodata
        missing = np.zeros(
            (*(region.size if region else (page.imagelength, page.imagewidth)), 1), bool
        )
        if mask is not None:
            missing |= samples_of(mask, PHOTOMETRIC.MASK, self._segments, region)[..., :1] == 0
        if nodata is not None and _kind_of(page) == PHOTOMETRIC.PALETTE:
            missing |= self.indices(index, region) == nodata
        return missing

    def _in_colours(
        self, page: Directory, header: base.Header, notify: Notify, region: Region | None
    ) -> Pixels:
        kind = _kind_of(page)
        pixels = stored = samples_of(page, kind, self._segments, region)
        is_short = isinstance(page.bitspersample, int) and header.bits < 16
        if stored.dtype.kind == "u" and is_short and not header.metadata.full_scale:
            pixels = depth.filled(stored, 2**header.bits - 1)
        count = _COLOUR_SAMPLES[kind]
        own, extras = pixels[..., :count], pixels[..., count:]
        if kind == PHOTOMETRIC.MINISWHITE and not header.metadata.white_is_zero:
            own[...] = 1 - own if own.dtype.kind == "f" else ~own
        elif kind == PHOTOMETRIC.SEPARATED:
            if pixels.dtype != np.uint8:
                notify(f"its {header.bits}-bit inks were read as 8-bit")
            pixels = depth.rescaled(pixels)
        elif kind == PHOTOMETRIC.PALETTE:
            pixels = np.dstack([colours.from_palette(page, stored[..., 0]), depth.rescaled(extras)])
        elif kind == PHOTOMETRIC.CIELAB:
            pixels = np.dstack([colours.from_lab(own, notify), depth.rescaled(extras)])
        elif kind == PHOTOMETRIC.YCBCR and not _is_decoded_to_rgb(page):
            rgb = colours.from_ycbcr(page, own)
            pixels = np.dstack([rgb, extras]) if extras.size else rgb

        if EXTRASAMPLE.ASSOCALPHA in page.extrasamples[: extras.shape[2]] and not self.as_bands:
            end = (
                pixels.shape[2] - extras.shape[2] + page.extrasamples.index(EXTRASAMPLE.ASSOCALPHA)
            )
            pixels[..., : end + 1] = depth.unpremultiplied(pixels[..., : end + 1])
        return pixels


def _kind_of(page: Directory) -> PHOTOMETRIC:
    """Where the tag is missing, what libtiff would take it for."""
    kind: PHOTOMETRIC = page.photometric
    if _KIND in page.tags:
        return kind
    if _COLOUR_MAP in page.tags:
        return PHOTOMETRIC.PALETTE
    if page.samplesperpixel - len(page.extrasamples) >= 3:
        is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
        return PHOTOMETRIC.YCBCR if is_jpeg else PHOTOMETRIC.RGB
    return PHOTOMETRIC.MINISWHITE if page.bitspersample == 1 else PHOTOMETRIC.MINISBLACK


def _holds_counts(page: Directory, kind: PHOTOMETRIC, channels: str) -> bool:
    """Whether its values are kept as they are. Scans of under 8 bits and cut-outs are pictures."""
    is_plain = (kind in _GREYS or kind == PHOTOMETRIC.RGB) and "A" not in channels
    return is_plain and isinstance(page.bitspersample, int) and page.bitspersample >= 8


def _shown_nodata(nodata: float | None, page: Directory, kind: PHOTOMETRIC) -> float | None:
    """Scaled and upright, as a picture's values are."""
    bits, is_inverted = page.bitspersample, kind == PHOTOMETRIC.MINISWHITE
    if nodata is None or kind in _MODELS or not isinstance(bits, int):
        return None
    if page.dtype.kind not in "bu" or bits > 16:
        return None if is_inverted else nodata
    if nodata not in range(2**bits):
        return None
    value = depth.filled(np.array([nodata], np.uint8 if bits <= 8 else np.uint16), 2**bits - 1)
    return int((~value if is_inverted else value)[0])


def _is_indexed(page: Directory) -> bool:
    is_palette = _kind_of(page) == PHOTOMETRIC.PALETTE and page.samplesperpixel == 1
    return (
        is_palette
        and page.dtype.kind in "bu"
        and page.bitspersample <= 16
        and np.ndim(page.colormap) == 2
    )


def _colormap_of(page: Directory) -> Pixels:
    """With an entry for every value of the indices' dtype."""
    table = np.zeros((3, 256**page.dtype.itemsize), "<u2")
    table[:, : page.colormap.shape[1]] = page.colormap[:, : table.shape[1]]
    return table


def _extras_of(page: Directory, kind: PHOTOMETRIC) -> str:
    """A for alpha and X for any other. One that is alone and not described is alpha."""
    count = page.samplesperpixel - _COLOUR_SAMPLES[kind]
    if count == 1 and not page.extrasamples:
        return "A"
    stated = [*[EXTRASAMPLE.UNSPECIFIED] * count, *page.extrasamples][-count:] if count else []
    alphas = [at for at, extra in enumerate(stated) if extra != EXTRASAMPLE.UNSPECIFIED]
    return "".join("A" if [at] == alphas[:1] else "X" for at in range(count))


def _is_decoded_to_rgb(page: Directory) -> bool:
    """JPEG 2000, WebP and the like convert their own colours. A JPEG's are left to the tags."""
    is_ours = page.compression == COMPRESSION.JPEG and not page.is_ndpi
    return page.compression in tifffile.TIFF.IMAGE_COMPRESSIONS and not is_ours
