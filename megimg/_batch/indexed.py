"""Whether a TIFF with a colour table goes through the steps as numbers or as colours."""

from collections.abc import Sequence

import numpy as np

from .._engine.pictures import foreseen_spec
from .._engine.planning import plan_steps
from .._files import numbers
from .._files.decode import Decoder
from .._files.errors import Notify
from .._files.formats import NPY, PNG, TIFF, AnyFormat
from .._ops.declaration import Step
from .._plans.chain import Chain
from .._plans.plan import Effect

_MOST_CLASSES = 64  # A picture that has more colours than this is taken for a photograph.
_ON_COLOURS = "cvt_color", "composite", "blend"
_NEAREST = {"interpolation": "nearest_exact", "antialias": False, "align_corners": False}


def steps_for_numbers(
    decoder: Decoder, steps: Sequence[Step], format: AnyFormat, max_pixels: int, notify: Notify
) -> Sequence[Step]:
    """Has the decoder give the indices, if the result can keep them. Returns the steps to run."""
    if decoder.colormap is None:
        return steps
    is_measured = decoder.holds_numbers
    if format not in (TIFF, PNG) and not (format == NPY and is_measured):
        return steps
    if any(step.name in _ON_COLOURS or _has_coloured_border(step) for step in steps):
        return steps
    decoder.take_as_numbers()
    plan = _planned(decoder, steps)
    if format != NPY and any(part.effect is Effect.MAPS for part in plan.plans) and not is_measured:
        decoder.take_as_numbers(False)
    elif plan.effect is Effect.BLENDS and not numbers.is_ramp(decoder.colormap):
        return _for_classes(decoder, steps, format, max_pixels, notify)
    return steps


def _for_classes(
    decoder: Decoder, steps: Sequence[Step], format: AnyFormat, max_pixels: int, notify: Notify
) -> Sequence[Step]:
    """A blend of two classes would be a third, so they are sampled. A picture is blended."""
    nearest = [step.with_checked(**_NEAREST) for step in steps]
    measures = decoder.header(0).metadata._measures
    if _planned(decoder, nearest).effect is Effect.BLENDS:  # A blur or a mean was asked for.
        decoder.take_as_numbers(decoder.holds_numbers and bool(measures and measures.stack))
        return steps
    if format == PNG or not (decoder.holds_numbers or _has_few_values(decoder, max_pixels)):
        decoder.take_as_numbers(False)
        return steps
    notify("its values are classes, so the nearest was taken and none were blended")
    return nearest


def _planned(decoder: Decoder, steps: Sequence[Step]) -> Chain:
    return plan_steps(steps, foreseen_spec(decoder.header(0)))


def _has_coloured_border(step: Step) -> bool:
    value = getattr(step, "border_value", None)
    return (isinstance(value, str) and value != "auto") or isinstance(value, tuple)


def _has_few_values(decoder: Decoder, max_pixels: int) -> bool:
    [picture] = decoder.decode(0, lambda _: None, max_pixels=max_pixels, orient=False)
    return len(np.unique(picture.pixels)) <= _MOST_CLASSES
