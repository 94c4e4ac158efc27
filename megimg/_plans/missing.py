"""Plans that carry missing samples through a plan which moves pixels or maps their values."""

import numpy as np

from .._arrays.images import Array
from .._arrays.missing import beside, held, missing_in, under_mask
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank
from .plan import Plan, Wrapper


def without_missing(spec: ImageSpec) -> ImageSpec:
    return spec._replace(nodata=None, is_masked=False)


def with_missing_of(source: ImageSpec, output: ImageSpec) -> ImageSpec:
    """`output`, marking missing samples as `source` does, as far as its own values allow."""
    nodata = source.nodata
    if nodata is not None and output.dtype.kind != source.dtype.kind:
        nodata = held(np.nan, output.dtype)
    nodata = held(nodata, output.dtype)
    return output._replace(nodata=nodata, is_masked=source.is_masked or nodata is None)


class MaskMoved(Wrapper):
    """`for_mask` moves a mask of bytes as the plan moves the values."""

    def __init__(self, source: ImageSpec, plan: Plan, for_mask: Plan) -> None:
        super().__init__(plan)
        self.source, self.output = source, with_missing_of(source, plan.output)
        self.only_crops, self._for_mask = plan.only_crops, for_mask

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        assert src.mask is not None
        assert dst.mask is not None
        valid = View((src.mask.array == 0).view(np.uint8), src.layout, None)
        self._for_mask.run(valid, dst.mask, region)  # A channel that it adds is then valid.
        np.equal(dst.mask.array, 0, out=dst.mask.array.view(bool))
        return self._plan.run(src, dst, region)


class MissingMapped(Wrapper):
    """Each pixel is computed from one, and is missing if that is."""

    def __init__(self, source: ImageSpec, plan: Plan) -> None:
        if plan.output.size != source.size:
            raise ValueError("a 4:2:0 frame cannot have missing samples: fill them first")
        super().__init__(plan)
        self.source, self.output = source, with_missing_of(source, plan.output)
        nan = held(np.nan, plan.output.dtype)
        if not (plan.mixes_channels or source.nodata is None or nan is None):
            self.output = self.output._replace(nodata=nan)  # Any number may now be valid.

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        with np.errstate(all="ignore"):
            route = self._plan.run(src, dst, region)
        if region:
            given = self.needs(region)
            src = src.part(*region.shifted(-given.top, -given.left).slices)
        missing = missing_planes(src, self.source, self._plan.mixes_channels)
        values, nodata = dst.planes(), self.output.nodata
        if nodata is not None:
            values[values == nodata] = beside(nodata, values.dtype)
        np.copyto(values, under_mask(nodata, values.dtype), "unsafe", where=missing)
        if dst.mask is not None:
            dst.mask.planes()[...] = missing
        return route


def missing_planes(src: View, spec: ImageSpec, by_pixel: bool) -> Array:
    """Which of the samples of `src.planes()` are missing, or else which of its pixels."""
    mask = None if src.mask is None else src.mask.planes()
    missing = missing_in(src.planes(), spec.nodata, mask)
    if not by_pixel:
        return missing
    # In a colour of unsigned samples, one channel at 0 or at full scale is ordinary.
    is_colour = mask is None and spec.dtype.kind == "u"
    return np.asarray((missing.all if is_colour else missing.any)(axis=(1, 4), keepdims=True))


def valid_places(image: View, spec: ImageSpec, by_pixel: bool) -> Array:
    """(height, width), for one image: where nothing is missing."""
    return np.asarray(~missing_planes(image, spec, by_pixel).any(axis=(0, 1, 4)))


class DrawnOver(Wrapper):
    """The transparent border: wherever the result is missing, `dst` stays as it is."""

    draws_over = True

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        made = blank(self.output.resized(dst.height, dst.width))
        route = self._plan.run(src, made, region)
        mask = None if made.mask is None else made.mask.array
        valid = ~missing_in(made.array, self.output.nodata, mask)
        np.copyto(dst.array, made.array, where=valid)
        if dst.mask is not None:
            dst.mask.array[valid] = 0
        return route
