"""An operator's plan for an image that may have missing samples, from its plans for others."""

import math

import numpy as np

from .._arrays import checks
from .._arrays.borders import fill_pixel
from .._arrays.missing import held, missing_in, under_mask
from .._arrays.spec import ImageSpec
from .._kernels.common.pixels import Sample
from .._plans.chain import Chain
from .._plans.missing import DrawnOver, MaskMoved, MissingMapped, without_missing
from .._plans.plan import Effect, Plan
from .declaration import Op

_BYTES, _FLOAT32, _FLOAT64 = np.dtype(np.uint8), np.dtype(np.float32), np.dtype(np.float64)


def planned(op: Op, spec: ImageSpec) -> Plan:
    """The plan that callers run."""
    if spec.has_missing or getattr(op, "nodata", None) is not None:
        return _with_missing(op, spec)
    return op.plan(spec)


def _with_missing(op: Op, spec: ImageSpec) -> Plan:
    if spec.quantized:
        raise ValueError("a Quantized image cannot have missing samples: use its to_float()")
    if (given := getattr(op, "nodata", None)) is not None:
        if (nodata := held(given, spec.dtype)) is None:
            wanted = f"a value that an image of {spec.dtype} can hold"
            raise ValueError(checks.wrong("nodata", wanted, given))
        spec = spec._replace(nodata=nodata)
    if passes := op.passes():
        plans = [_with_missing(passes[0], spec)]
        for following in passes[1:]:
            plans.append(_with_missing(following, plans[-1].output))
        return Chain(spec, plans)
    if getattr(op, "border", None) == "transparent":
        constant = op.with_checked(border="constant", border_value=None)
        return DrawnOver(_with_missing(constant, spec))
    if getattr(op, "premultiply", False) == "auto":
        op = op.with_checked(premultiply=False)

    value, bare = getattr(op, "border_value", None), without_missing(spec)
    fill = under_mask(spec.nodata, spec.dtype) if value is None else value
    op, border = op.with_checked(border_value=fill), fill_pixel(fill, bare).ravel()
    lacks = missing_in(border, spec.nodata) | (value is None)
    plain = op.plan(bare)
    if plain.effect is Effect.BLENDS and bare.has_alpha:  # Missing samples take its place.
        plain = op.plan(bare._replace(meaning=None))
        plain.output = plain.output._replace(meaning=spec.meaning, is_opaque=False)
    if plain.effect is Effect.MOVES or plain.only_copies:
        if not spec.is_masked:
            return op.plan(spec)
        for_mask = op.with_checked(border_value=tuple((~lacks).tolist()), premultiply=False)
        return MaskMoved(spec, plain, for_mask.plan(bare._replace(dtype=_BYTES)))
    if plain.effect is Effect.MAPS:
        plain.source = spec  # so that statistics can leave the missing samples out
        return MissingMapped(spec, plain)

    from .._plans.leaving_out import AsFloat64, LeavingOut  # which most programs never need

    for light in "premultiply", "linear_light":
        if getattr(op, light, False):
            raise ValueError(f"{light} cannot be used on an image with a mask or a no-data value")
    if Sample.OPAQUE in (spec.sample, plain.output.sample):
        on_floats = _with_missing(op.with_checked(nodata=None), _as_float64(spec))
        return AsFloat64(spec, plain, on_floats)
    floats = ImageSpec(
        spec.shape, spec.layout, _FLOAT32 if plain.output.sample <= Sample.F32 else _FLOAT64
    )
    values = op.with_checked(border_value=tuple(np.where(lacks, plain.neutral, border).tolist()))
    weights = op.with_checked(border_value=tuple(lacks.tolist()))
    return LeavingOut(spec, plain, values.plan_values(floats), weights.plan_weights(floats), lacks)


def _as_float64(spec: ImageSpec) -> ImageSpec:
    nodata = math.nan if spec.nodata is None else float(spec.nodata)
    return spec._replace(dtype=_FLOAT64, nodata=nodata)
