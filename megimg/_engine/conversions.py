"""The plans that only a picture from a file needs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank
from .._files import convert, depth, numbers
from .._files.errors import Notify
from .._files.metadata import Metadata
from .._files.picture import Picture, Pixels
from .._ops.functions import cvt_color
from .._plans.missing import MissingMapped
from .._plans.plan import Effect, Plan, Wrapper

_Convert = Callable[[Picture, Notify], Picture]


def _in_8_bits(picture: Picture, notify: Notify) -> Picture:
    if picture.pixels.dtype != np.uint8:
        notify(f"its {depth.name_of(picture.pixels.dtype)} samples were converted as 8-bit")
    return convert.to_8_bits(picture)


def _in_four_channels(picture: Picture, notify: Notify) -> Picture:
    """Even if its values are data, which would get no alpha."""
    if picture.has_alpha:
        return picture
    return Picture(cvt_color(picture.pixels, "RGB2RGBA"), with_meaning(picture.metadata, "RGBA"))


def _in_grey(picture: Picture, notify: Notify) -> Picture:
    """Without its profile, which is one for colour."""
    colours = np.ascontiguousarray(picture.colours)
    luma = cvt_color(colours if colours.dtype.kind != "i" else colours.astype(float), "RGB2GRAY")
    pixels = np.dstack([luma.astype(colours.dtype), picture.pixels[..., 3:]])
    return Picture(pixels, replace(picture.metadata, icc_profile=None))


_CONVERSIONS: dict[str, _Convert] = {
    "upright": numbers.upright,
    "no bands": convert.without_bands,
    "no profile": lambda picture, _: Picture(
        picture.pixels, replace(picture.metadata, icc_profile=None)
    ),
    "8 bits": _in_8_bits,
    "sRGB": convert.to_srgb,
    "grey": _in_grey,
    "colour": convert.to_colour,
    "alpha": convert.with_alpha,
    "four channels": _in_four_channels,
}


def conversion(name: str, spec: ImageSpec, notify: Notify) -> Plan | None:
    """None if it would change nothing. One pixel shows what it does, and what it has to say."""
    function = _CONVERSIONS[name]
    seen = function(_picture(np.zeros((1, 1, spec.channels), spec.dtype), spec), notify)
    dtype, meaning = seen.pixels.dtype, seen.channels
    output = spec._replace(
        shape=(*spec.size, len(meaning)),
        dtype=dtype,
        meaning=meaning,
        profile=seen.metadata.icc_profile,
        levels=spec.levels if seen.metadata.full_scale or seen.metadata.white_is_zero else None,
    )
    if output == spec:
        return None
    is_data = seen.is_data or (spec.is_data and dtype.kind == "f")
    plan = _Conversion(spec, output._replace(is_data=is_data), function)
    return MissingMapped(spec, plan) if spec.has_missing else plan


def with_meaning(metadata: Metadata, meaning: str) -> Metadata:
    has_bands = "X" in meaning
    multiband, channels = has_bands and "A" not in meaning, meaning if has_bands else None
    return replace(metadata, multiband=multiband, _channels=channels)


def _picture(pixels: Pixels, spec: ImageSpec, mask: View | None = None) -> Picture:
    black, white = spec.levels or (0, 0)
    most = max(black, white) if spec.dtype == np.uint16 else 0
    counts = most if 0 < most < 2**16 - 1 else None
    metadata = Metadata(
        spec.profile, nodata=spec.nodata, full_scale=counts, white_is_zero=black > 0
    )
    metadata = with_meaning(metadata, spec.meaning or "")
    return Picture(pixels, metadata, mask=None if mask is None else mask.array.view(bool))


class _Conversion(Plan):
    effect, mixes_channels = Effect.MAPS, True

    def __init__(self, source: ImageSpec, output: ImageSpec, function: _Convert) -> None:
        self.source, self.output, self._function = source, output, function
        # Other samples become 8-bit by the range of the whole picture's.
        self._sees_all = source.dtype not in (output.dtype, np.uint16)

    def needs(self, region: Region) -> Region:
        return self.source.whole if self._sees_all else region

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if region and self._sees_all:
            self.run_and_crop(src, dst, region)
        else:
            picture = _picture(src.array, self.source, src.mask)
            dst.array[...] = self._function(picture, lambda _: None).pixels


class SideBySide(Wrapper):
    """Alpha weighs the channels before it. Those after it, such as spot inks, are data."""

    def __init__(self, whole: Plan, plan_for: Callable[[ImageSpec], Plan]) -> None:
        super().__init__(whole)
        spec, meaning = whole.source, whole.source.meaning or ""
        self._end, size = meaning.index("A") + 1, spec.size
        seen = spec._replace(shape=(*size, self._end), meaning=meaning[: self._end], is_data=False)
        data = spec._replace(shape=(*size, len(meaning) - self._end), meaning=None, profile=None)
        self._plans = plan_for(seen), plan_for(data)

    def needs(self, region: Region) -> Region:
        return self._plans[0].needs(region).union(self._plans[1].needs(region))

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        for plan, part in zip(
            self._plans, (np.s_[..., : self._end], np.s_[..., self._end :]), strict=True
        ):
            values = src.array[part]
            if region:
                held = self.needs(region)
                values = values[plan.needs(region).shifted(-held.top, -held.left).slices]
            made = blank(plan.output.resized(dst.height, dst.width))
            plan.run(View(values, src.layout, None), made, region)
            dst.array[part] = made.array
