"""A picture from a file as the engine sees it, and the metadata that follows a plan."""

import numpy as np

from .._arrays.layouts import LAYOUTS
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec
from .._arrays.view import View
from .._files.codecs.base import Header
from .._files.errors import Notify
from .._files.metadata import Metadata, in_srgb, moved
from .._files.picture import Picture
from .._plans.plan import Plan, scaling
from .conversions import with_meaning

_HWC = LAYOUTS["HWC"]


def view_of(picture: Picture) -> View:
    return View(picture.pixels, _HWC, None)


def spec_of(picture: Picture) -> ImageSpec:
    pixels, profile = picture.pixels, picture.metadata.icc_profile
    facts = picture.channels, profile, picture.is_opaque, picture.is_data
    return ImageSpec(pixels.shape, _HWC, pixels.dtype, None, *facts)


def foreseen_spec(header: Header, orient: bool = True) -> ImageSpec:
    """What is known of a picture before it is decoded."""
    pixel = np.ones((1, 1, header.channels), header.dtype)
    size = header.upright_shape[:2] if orient else (header.height, header.width)
    return spec_of(Picture(pixel, header.metadata))._replace(
        shape=(*size, header.channels), is_opaque=True
    )


def metadata_after(metadata: Metadata, plan: Plan, whole: Plan, notify: Notify) -> Metadata:
    """For the output of `plan`. `whole` is the same, or for a reduced picture the full one's."""
    source, output = plan.source, plan.output
    if output.profile != source.profile:
        metadata = in_srgb(metadata, notify)
    if output.meaning not in (None, source.meaning):
        metadata = with_meaning(metadata, output.meaning or "")
    return moved(metadata, _shares(whole), output.size, notify)


def _shares(plan: Plan) -> Matrices | None:
    """From a place in the input to its place in the output, both as shares of the sides."""
    if (matrix := plan.matrix) is None or not np.isfinite(matrix).all():
        return None
    before, after = (scaling(h, -0.5, w, -0.5) for h, w in (plan.source.size, plan.output.size))
    try:
        return np.asarray(np.linalg.solve(matrix @ after, before), np.float64)
    except np.linalg.LinAlgError:
        return None
