"""Reading a TIFF: what each page's channels are, and its pixels as grey, RGB or inks."""

from dataclasses import replace
from functools import cache
from io import BytesIO

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ...._arrays.dtypes import full_scale
from ... import depth
from ...errors import Notify, RefusedError, captured_log
from ...picture import Pixels
from .. import base
from . import colours, pages, tags
from .pages import Directory
from .samples import samples_of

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
_KIND, _COLOUR_MAP, _GDAL_NO_DATA = 262, 320, 42113


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._data = data
        with captured_log("tifffile"):
            # Without the microscopy dialects, whose pages borrow tags or lie in other files.
            file = tifffile.TiffFile(BytesIO(data), is_ome=False, is_scanimage=False, is_lsm=False)
            self._pages = pages.pages_of(file)
        self._header = cache(self._read_header)
        self.frames, self.first = len(self._pages), self.header(0)
        # Unless told otherwise, tifffile saves an array of four pictures as planes of RGBA.
        first = self._pages[0].directory
        is_planar = first.is_shaped and first.shaped[0] == 4
        self.may_be_stack = is_planar and not self.first.metadata.multiband

    @property
    def unkept(self) -> str | None:
        first = self._pages[0].directory
        if first.is_geotiff:
            return "georeferencing"
        if _GDAL_NO_DATA in first.tags:
            return "no-data value"
        if first.is_ome or first.is_imagej:
            return "OME or ImageJ description, with any axes and pixel size,"
        if self.frames > 1 and (axes := pages.axes_of(first)):
            return f"arrangement of pages as {'x'.join(map(str, axes))}"
        return None

    def header(self, index: int) -> base.Header:
        return self._header(index)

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
        channels += "A" * (mask is not None and "A" not in channels)
        form = page.parent.tiff
        metadata = tags.metadata_of(self._data, form.byteorder, page.offset, form.is_bigtiff)
        if "X" in channels:
            metadata = replace(metadata, multiband="A" not in channels, _channels=channels)
        bits = page.bitspersample
        return base.Header(
            page.imagelength,
            page.imagewidth,
            len(channels),
            metadata,
            bits if isinstance(bits, int) else max(bits),
            "uint8" if kind in _MODELS or page.dtype == bool else page.dtype.name,
            _MODELS.get(kind),
        )

    def indices(self, index: int) -> Pixels:
        page = self._pages[index].directory
        kind = _kind_of(page)
        if kind != PHOTOMETRIC.PALETTE and not (kind in _GREYS and page.samplesperpixel == 1):
            return super().indices(index)
        return samples_of(page, kind)[..., :1]

    def pixels(self, index: int, notify: Notify) -> Pixels:
        (page, mask), header = self._pages[index], self.header(index)
        if page.compression == COMPRESSION.OJPEG:  # whose tables libtiff knows how to gather
            pixels = np.atleast_3d(imagecodecs.tiff_decode(self._data, index=page.index))
            pixels = pixels[..., : page.samplesperpixel]
        else:
            pixels = self._in_colours(page, header, notify)
        if mask is None:
            return pixels
        shown = samples_of(mask, PHOTOMETRIC.MASK)[..., :1] > 0
        if "A" not in (extras := _extras_of(page, _kind_of(page))):
            return np.dstack([pixels, shown * pixels.dtype.type(full_scale(pixels.dtype))])
        pixels[..., extras.index("A") - len(extras)] *= shown[..., 0]
        return pixels

    def _in_colours(self, page: Directory, header: base.Header, notify: Notify) -> Pixels:
        kind = _kind_of(page)
        pixels = stored = samples_of(page, kind)
        if stored.dtype.kind == "u" and isinstance(page.bitspersample, int) and header.bits < 16:
            pixels = depth.filled(stored, 2**header.bits - 1)
        count = _COLOUR_SAMPLES[kind]
        own, extras = pixels[..., :count], pixels[..., count:]
        if kind == PHOTOMETRIC.MINISWHITE:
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
