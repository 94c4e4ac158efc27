"""Which of a TIFF's directories are its pictures, and whether the file holds all of them.

The others are previews, the levels of a pyramid, masks, or a slide's label.
"""

import json
import math
import struct
from copy import copy
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from ...errors import CutShortError, RawFileError

Directory = Any
"""A `tifffile.TiffPage`."""

_MAKE, _PAGE_NUMBER, _METAMORPH_PLANES = 271, 297, 33629
# A colour filter's pattern, and DNG's version.
_RAW_TAGS = 33422, 50706
_RAW_KINDS = PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW
# Sony's, Samsung's, Nikon's, Kodak's and Pentax's.
_RAW_COMPRESSIONS = 32767, 32769, 32770, 32772, 34713, 65535


class Page(NamedTuple):
    directory: Directory
    mask: Directory | None = None
    """One bit for each pixel: whether it is part of the picture."""


def pages_of(file: tifffile.TiffFile) -> list[Page]:
    chain: list[Directory] = list(file.pages)
    if not chain:
        raise CutShortError
    # A preview may come first, with the picture in a directory under it.
    under = [child for d in chain if d.is_reduced and d.subifds for child in d.pages or ()]
    if any(map(_is_raw, (chain[0], *chain[1:2], *under))):
        raise RawFileError
    _check_chain(file, chain)

    length = file.filehandle.size
    if len(chain) == 1 and chain[0].is_imagej:
        chain = _stack(chain[0], (file.imagej_metadata or {}).get("images"), length)
    else:
        chain = [plane for d in chain for plane in _stack(d, _planes_of(d), length)]
    pages: list[Page] = []
    for directory in (*chain, *under):
        if directory.is_mask or directory.photometric == PHOTOMETRIC.MASK:
            if pages and not pages[-1].mask and _size(directory) == _size(pages[-1].directory):
                pages[-1] = Page(pages[-1].directory, directory)
        elif not directory.is_reduced:
            pages.append(Page(directory))
    pages = _without_levels(pages) or [Page(directory) for directory in chain]
    for page in pages:
        for directory in filter(None, page):
            _check_whole(directory, length)
    return pages


def levels_of(page: Page) -> list[Page]:
    """The smaller copies of a pyramid, from the largest. They lie under their page, or after it."""
    first = page.directory
    file, (height, width), found = first.parent, _size(first), list(first.pages or ())
    for index in range(first.index + 1, len(file.pages)) if isinstance(first.index, int) else ():
        if _size(following := file.pages[index]) == (height, width) and not following.is_mask:
            break
        found.append(following)
    masks = {_size(directory): directory for directory in found if directory.is_mask}
    kind = first.dtype, first.samplesperpixel, first.bitspersample
    levels = {
        size: Page(level, masks.get(size) if page.mask else None)
        for level in found
        if level.is_tiled
        and not level.is_mask
        and (level.dtype, level.samplesperpixel, level.bitspersample) == kind
        and (size := _size(level))[0] * size[1] * 1.5 < height * width
        and abs(size[0] * width - size[1] * height) <= 2 * max(height, width)
        and (size in masks or not page.mask)
    }
    for level in levels.values():
        for directory in filter(None, level):
            _check_whole(directory, file.filehandle.size)
    return [levels[size] for size in sorted(levels, reverse=True)]


def _is_raw(directory: Directory) -> bool:
    return (
        directory.photometric in _RAW_KINDS
        or any(code in directory.tags for code in _RAW_TAGS)
        or (directory.compression in _RAW_COMPRESSIONS and _MAKE in directory.tags)
    )


def _size(directory: Directory) -> tuple[int, int]:
    return directory.imagelength, directory.imagewidth


def _without_levels(pages: list[Page]) -> list[Page]:
    """Slide scanners mark neither their levels nor their pictures of the label as reduced."""
    if len(pages) < 2:
        return pages
    first, sizes = pages[0].directory, [_size(page.directory) for page in pages]
    is_slide = first.is_svs or first.is_ndpi or first.is_scn or first.is_bif or first.is_philips
    is_pyramid = all(page.directory.is_tiled for page in pages) and all(
        height > 1.5 * lower and abs(narrower * height / lower - width) <= 2 * height / lower
        for (height, width), (lower, narrower) in pairwise(sizes)
    )
    if not (is_slide or is_pyramid):
        return pages
    largest = max(sizes, key=math.prod)
    return [page for page, size in zip(pages, sizes, strict=True) if size == largest]


def _check_chain(file: tifffile.TiffFile, chain: list[Directory]) -> None:
    """tifffile only logs a link that leads nowhere.

    That is how a cut stack ends, but some programs never clear the last link. Their files end with
    a whole page, whereas a cut leaves a part of the next one, or a link to just where it would be.
    """
    form, handle, last = file.tiff, file.filehandle, chain[-1]
    handle.seek(last.offset)
    [count] = struct.unpack(form.tagnoformat, handle.read(form.tagnosize))
    handle.seek(end := last.offset + form.tagnosize + count * form.tagsize)
    link = handle.read(form.offsetsize)
    if not any(link) and len(link) == form.offsetsize:
        return
    if end > handle.size or len(chain) < _stated_pages(file, chain[0]):
        raise CutShortError
    ends = [
        end + form.offsetsize,
        *map(sum, zip(last.dataoffsets, last.databytecounts, strict=False)),
    ]
    ends += [tag.valueoffset + tag.valuebytecount for tag in last.tags]
    target = struct.unpack(form.offsetformat, link)[0] if len(link) == form.offsetsize else 0
    has_more = handle.size > max(ends) + 1  # than a byte of padding
    if target >= max(ends) and (has_more or target < handle.size + 16):
        raise CutShortError


def _stated_pages(file: tifffile.TiffFile, first: Directory) -> int:
    if first.is_imagej:
        return int((file.imagej_metadata or {}).get("images", 1))
    if first.is_shaped:
        return int(math.prod(_shape_of(first)) // max(first.size, 1))
    if first.is_ome:
        return 2  # which is at the end of the file, as its description usually is
    return int((first.tags.valueof(_PAGE_NUMBER) or (0, 0))[-1])


def _check_whole(directory: Directory, length: int) -> None:
    """tifffile would fill missing strips with zeros."""
    offsets, counts = directory.dataoffsets, directory.databytecounts
    if not offsets or len(offsets) != len(counts):
        raise ValueError("a page does not say where its pixels are")
    if max(map(add, offsets, counts)) <= length:
        return
    # A last strip may be given the size of the others, although it has fewer rows.
    if directory.compression == COMPRESSION.NONE and not directory.is_tiled:
        counts = (*counts[:-1], length - offsets[-1])
        row_bits = directory.imagewidth * directory.shaped[-1] * directory.bitspersample
        needed = directory.shaped[0] * directory.imagelength * -(-row_bits // 8)
        if max(map(sum, zip(offsets, counts, strict=True))) <= length and sum(counts) >= needed:
            directory.databytecounts = counts
            return
    raise CutShortError


def _shape_of(directory: Directory) -> list[int]:
    """That of the array which tifffile saved."""
    try:
        return [int(side) for side in json.loads(directory.shaped_description)["shape"]]
    except (ValueError, LookupError, TypeError):
        return []


def _planes_of(directory: Directory) -> int:
    """How many pages MetaMorph, or tifffile with `truncate`, wrote under this one's tags."""
    if directory.is_stk and _METAMORPH_PLANES in directory.tags:
        return int(directory.tags[_METAMORPH_PLANES].count)
    if directory.is_shaped and '"truncated": true' in directory.shaped_description:
        return int(math.prod(_shape_of(directory)) // max(directory.size, 1))
    return 1


def _stack(first: Directory, count: object, file_bytes: int) -> list[Directory]:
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
