"""A picture from a file as the engine sees it, and the metadata that follows a plan."""

from dataclasses import replace

import numpy as np

from .._arrays.dtypes import full_scale
from .._arrays.layouts import LAYOUTS
from .._arrays.spec import ImageSpec, Units
from .._arrays.view import View, copied
from .._files.codecs.base import Header
from .._files.errors import Notify
from .._files.metadata import Metadata, changed, in_srgb
from .._files.picture import Picture
from .._plans.plan import Effect, Plan
from .conversions import with_meaning

_HWC = LAYOUTS["HWC"]


def view_of(picture: Picture) -> View:
    view = View(picture.pixels, _HWC, None)
    if picture.mask is not None:
        mask = copied(np.broadcast_to(picture.mask, picture.pixels.shape), np.uint8)
        view.mask = View(mask, _HWC, None)
    return view


def spec_of(picture: Picture) -> ImageSpec:
    pixels, metadata, levels = picture.pixels, picture.metadata, None
    if metadata.full_scale or metadata.white_is_zero:
        white = metadata.full_scale or full_scale(pixels.dtype)
        levels = (white, 0) if metadata.white_is_zero else (0, white)
    is_data = picture.is_data or _holds_counts(picture)
    facts = picture.channels, metadata.icc_profile, picture.is_opaque, is_data, levels
    return ImageSpec(
        pixels.shape, _HWC, pixels.dtype, None, *facts, picture.nodata, picture.mask is not None
    )


def _holds_counts(picture: Picture) -> bool:
    """A white border would be the brightest signal in a specimen, or the highest peak on a map."""
    if not (measures := picture.metadata._measures) or picture.channels != "L":
        return False
    return measures.is_of_microscope or (bool(measures.geo) and picture.pixels.dtype != np.uint8)


def foreseen_spec(header: Header, orient: bool = True) -> ImageSpec:
    """What is known of a picture before it is decoded."""
    pixel = np.ones((1, 1, header.channels), header.dtype)
    size = header.upright_shape[:2] if orient else (header.height, header.width)
    return spec_of(Picture(pixel, header.metadata))._replace(
        shape=(*size, header.channels), is_opaque=True, is_masked=header.has_mask
    )


def metadata_after(metadata: Metadata, plan: Plan, whole: Plan, notify: Notify) -> Metadata:
    """For the output of `plan`. `whole` is the same, or for a reduced picture the full one's."""
    source, output = plan.source, plan.output
    if output.profile != source.profile:
        metadata = in_srgb(metadata, notify)
    if output.meaning not in (None, source.meaning):
        metadata = with_meaning(metadata, output.meaning or "")
    if output.has_missing and output.nodata != source.nodata:
        metadata = replace(metadata, nodata=output.nodata)
    if source.levels and not output.levels:
        is_sum = plan.units is Units.SUMMED and output.meaning == source.meaning
        metadata = replace(
            metadata, full_scale=None, white_is_zero=metadata.white_is_zero and is_sum
        )
    metadata = changed(metadata, whole.matrix, output.size, whole.units, notify)
    if (measures := metadata._measures) and plan.effect is not Effect.MOVES:
        change = measures.change._replace(has_new_values=True)
        metadata = replace(metadata, _measures=measures._replace(change=change))
    return metadata
