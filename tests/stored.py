"""TIFF files of many kinds, each 70 high and 90 wide."""

import numpy as np
import tifffile
from PIL import ImageCms
from support import noise

import megimg

SIZE = 70, 90
PLACE = [
    (33550, "d", 3, (30, 30, 0)),
    (33922, "d", 6, (0, 0, 0, 500_000, 4_100_000, 0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001)),
]


def _plain(shape=(*SIZE, 3), dtype=np.uint8, **options):
    def write(name, rng):
        tifffile.imwrite(name, noise(rng, shape, dtype), **{"metadata": None} | options)

    return write


def _no_data(dtype, value):
    def write(name, rng):
        heights = rng.integers(1, 3000, SIZE).astype(dtype)
        heights[10:40, 20:55] = value
        tags = [*PLACE, (42113, "s", 0, str(value))]
        tifffile.imwrite(name, heights, tile=(16, 16), extratags=tags, metadata=None)

    return write


def _masked(name, rng):
    mask = np.zeros((*SIZE, 3), bool)
    mask[10:40, 20:55] = True
    megimg.write(name, np.ma.MaskedArray(noise(rng, mask.shape), mask), tile=16)


def _counts(name, rng):
    tifffile.imwrite(name, rng.integers(0, 4096, SIZE, np.uint16), bitspersample=12, rowsperstrip=8)


def _bilevel(name, rng):
    tifffile.imwrite(name, rng.random(SIZE) < 0.5, rowsperstrip=8, metadata=None)


def _opaque(name, rng):
    pixels = noise(rng, (*SIZE, 4))
    pixels[..., 3] = 255
    tifffile.imwrite(name, pixels, tile=(16, 16), extrasamples=["unassalpha"], metadata=None)


def _unlike_pages(name, rng):
    with tifffile.TiffWriter(name) as file:
        file.write(noise(rng, (*SIZE, 3)), tile=(16, 16), metadata=None)
        file.write(noise(rng, (80, 100), np.uint16), metadata=None)


def _heights(name, rng):
    heights = rng.random(SIZE, np.float32)
    heights[-1, -1] = 900
    tifffile.imwrite(name, heights, metadata=None)


_TILES, _STRIPS = {"tile": (16, 32)}, {"rowsperstrip": 7}
_COLOURS = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint16) * 257
_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
KINDS = {
    "tiles": _plain(**_TILES),
    "strips": _plain(**_STRIPS, resolution=(300, 300), iccprofile=_SRGB),
    "planar": _plain((3, *SIZE), planarconfig="separate", photometric="rgb", **_TILES),
    "planar-zstd": _plain(
        (3, *SIZE), planarconfig="separate", photometric="rgb", compression="zstd"
    ),
    "big-endian": _plain(dtype=np.uint16, byteorder=">", **_STRIPS),
    "big-endian-lzw": _plain(SIZE, np.uint16, byteorder=">", compression="lzw", predictor=True),
    "pages": _plain((2, *SIZE), photometric="minisblack", **_TILES),
    "ome": _plain((2, *SIZE), np.uint16, ome=True, metadata={"axes": "ZYX"}, **_TILES),
    "imagej": _plain((2, *SIZE), np.uint16, imagej=True, metadata={"axes": "ZYX"}),
    "one-directory": _plain((5, *SIZE), np.uint16, truncate=True, metadata={}),
    "unlike-pages": _unlike_pages,
    "heights": _heights,
    "bigtiff": _plain(bigtiff=True, compression="zlib", **_TILES),
    "jpeg": _plain(compression="jpeg", **_TILES),
    "floats": _plain(dtype=np.float32, photometric="rgb", compression="zlib", predictor=True),
    "alpha": _plain((*SIZE, 4), extrasamples=["unassalpha"], **_TILES),
    "premultiplied": _plain((*SIZE, 4), extrasamples=["assocalpha"], **_TILES),
    "opaque": _opaque,
    "bands": _plain((*SIZE, 5), np.int16, photometric="minisblack", planarconfig="contig"),
    "alpha-and-bands": _plain(
        (*SIZE, 5), photometric="rgb", extrasamples=["unassalpha", "unspecified"], **_TILES
    ),
    "palette": _plain(SIZE, colormap=_COLOURS, compression="lzw", **_TILES),
    "classes": _plain(SIZE, colormap=_COLOURS, extratags=PLACE, **_TILES),
    "white-is-zero": _plain(SIZE, photometric="miniswhite", **_STRIPS),
    "cmyk": _plain((*SIZE, 4), photometric="separated", **_TILES),
    "12-bit": _counts,
    "bilevel": _bilevel,
    "mask": _masked,
    "no-data": _no_data(np.int16, -9999),
    "nan": _no_data(np.float32, np.nan),
    **{
        f"orientation-{n}": _plain(extratags=[(274, "H", 1, n)], **_TILES)
        for n in (2, 3, 5, 6, 7, 8)
    },
}
