"""What a TIFF's first page says of all its pages, in OME's, ImageJ's or tifffile's way."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tifffile

from ...errors import Notify
from ...metadata import Metadata
from ...picture import Picture
from ...tags import geotiff, ifd, imagej, shaped
from ...tags.exif import DESCRIPTION
from ...tags.measures import Pair, Stack, pixel_size_after
from .pages import Page
from .tags import ExtraTag

_COLOUR_MAP, _IMAGEJ_EXTRAS = 320, 50839


class Description(NamedTuple):
    text: bytes
    tags: Sequence[ExtraTag]


def stack_of(data: ifd.Data, pages: Sequence[Page]) -> Stack | None:
    first = pages[0].directory
    if not (first.is_ome or first.is_imagej or first.is_shaped):
        return None
    form = first.parent.tiff
    tags = ifd.read(data, form.byteorder, first.offset, only=[DESCRIPTION], is_big=form.is_bigtiff)
    if DESCRIPTION not in tags.fields:
        return None
    # tifffile writes its own description after a caller's, in a second tag.
    text = tags.fields[DESCRIPTION].data.rstrip(b"\0 ")
    if first.is_ome or first.is_imagej:
        text = text if len(first.tags.getall(DESCRIPTION)) == 1 else first.description.encode()
    stack = Stack("OME", text, len(pages), first.samplesperpixel, first.shaped[0] > 1)
    if first.is_ome:
        return stack
    if not first.is_imagej:
        stack = stack._replace(dialect="tifffile")
        is_kept = shaped.is_worth_keeping(stack, (first.imagelength, first.imagewidth))
        return stack if is_kept else None
    lut = first.colormap if first.bitspersample > 8 else None
    extras = first.tags.valueof(_IMAGEJ_EXTRAS)
    return stack._replace(
        dialect="ImageJ",
        extras=tuple(map(_hashable, extras.items())) if isinstance(extras, dict) else (),
        lut=lut.astype("<u2").tobytes()
        if isinstance(lut, np.ndarray) and lut.shape == (3, 256)
        else None,
    )


def _hashable(extra: tuple[str, Any]) -> tuple[str, Any]:
    key, value = extra
    if key == "LUTs":
        tables = value if isinstance(value, list) else [value]
        return key, b"".join(table.tobytes() for table in tables if table.shape == (3, 256))
    if key == "Ranges":  # of which a file may have several lists
        return key, tuple(np.hstack([[], *value]).tolist())
    if isinstance(value, dict):
        value = [text for pair in value.items() for text in pair]
    return key, tuple(value) if isinstance(value, list) else value


def axes_of(metadata: Metadata) -> dict[str, int]:
    """The named axes along which the pages lie, from the slowest."""
    measures = metadata._measures
    if not (measures and (stack := measures.stack)):
        return {}
    if stack.dialect == "OME":
        from ...tags import ome  # which loads an XML parser

        return ome.axes_of(stack)
    if stack.dialect == "ImageJ":
        return imagej.axes_of(stack)
    return shaped.axes_of(stack, measures.change.original)


def pixel_size_of(metadata: Metadata) -> tuple[Pair, str | None] | None:
    """The sides of a pixel on a map or a specimen, and their unit."""
    if not (measures := metadata._measures):
        return None
    stack, found = measures.stack, geotiff.pixel_size_of(measures.geo)
    if not found and stack and stack.dialect == "OME":
        from ...tags import ome

        found = ome.pixel_size_of(stack)
    elif not found and stack and stack.dialect == "ImageJ" and (unit := imagej.unit_of(stack)):
        if measures.resolution:
            found = (1 / measures.resolution[0], 1 / measures.resolution[1]), unit
        elif dpi := metadata.dpi:  # which has followed every change
            inch = 2.54 if measures.in_centimetres else 1
            return (inch / dpi[0], inch / dpi[1]), unit
    size = found and pixel_size_after(found[0], measures.change.matrix)
    return (size, found[1]) if found and size else None


def dpi_of(metadata: Metadata) -> Pair | None:
    """A specimen's pixel size as a resolution, for a file that loses its description."""
    from ...tags.ome import METRES

    measures = metadata._measures
    found = pixel_size_of(metadata) if measures and measures.stack and not measures.geo else None
    if not found or found[1] not in METRES:
        return None
    (y, x), inch = found[0], METRES["in"] / METRES[found[1]]
    return inch / y, inch / x


def description_of(
    frames: Sequence[Picture], has_resolution: bool, notify: Notify
) -> Description | None:
    """None unless the frames are still all the pages of a stack."""
    measures = [frame.metadata._measures for frame in frames]
    if not (measures[0] and (stack := measures[0].stack)):
        return None
    changes, found = [each.change for each in measures if each], None
    is_whole = stack.pages == len(frames) == len(changes)
    # A mask would be taken for one of the planes.
    has_gaps = any(frame.mask is not None for frame in frames[:-1])
    if is_whole and not has_gaps and frames[0].pixels.shape[2] == stack.channels:
        if stack.dialect == "OME":
            from ...tags import ome

            pages = [ome.Page(c, f.pixels.dtype) for c, f in zip(changes, frames, strict=True)]
            text = ome.changed(stack, pages, notify)
            found = Description(text, ()) if text else None
        elif stack.dialect == "ImageJ":
            text, extras = imagej.changed(stack, changes[0], has_resolution, notify)
            lut = [(_COLOUR_MAP, ifd.SHORT, 768, stack.lut, False)] if stack.lut else []
            found = Description(text, [*tifffile.imagej_metadata_tag(extras, "<"), *lut])
        else:
            found = Description(shaped.changed(stack, changes[0], notify), ())
    # One plane that was asked for by itself has no axes to lose.
    if not found and (len(frames) > 1 or is_whole):
        notify(f"its {stack.dialect} description was left out, as it does not fit these pages")
    return found
