"""From steps to a chain of plans. Arrays, `load` and batches all come through here."""

from collections.abc import Iterator, Sequence
from typing import cast

from .._arrays.borders import stored_range
from .._arrays.colours import CLEAR, as_colour
from .._arrays.dtypes import full_scale
from .._arrays.images import Array, Result
from .._arrays.spec import ImageSpec
from .._arrays.view import View, finish, output
from .._files.convert import NO_ALPHA
from .._files.errors import Notify
from .._files.profiles import stored_colour
from .._ops.arguments import Bordered
from .._ops.declaration import Op, Shorthand, Step
from .._plans.chain import Chain
from .._plans.plan import Effect, Plan
from .conversions import SideBySide, conversion


def ignore(notice: str) -> None:
    """For a caller who wants no notices."""


def plan_steps(
    steps: Sequence[Step], spec: ImageSpec, notify: Notify = ignore, *, is_saved: bool = False
) -> Chain:
    """Whatever can be refused is refused here, before any pixel is read.

    If the result `is_saved`, a picture gains the channels that a border's colour needs. Otherwise
    it keeps those that it has, as the pictures of one batch array must.
    """
    plans: list[Plan] = []
    for step in steps:
        for op in operators_of(step, plans[-1].output if plans else spec):
            plans += _plans(op, plans[-1].output if plans else spec, notify, is_saved)
    return Chain(spec, plans)


def operators_of(step: Step, spec: ImageSpec) -> Sequence[Op]:
    return step.expand(spec) if isinstance(step, Shorthand) else [cast(Op, step)]


def execute(plan: Plan, src: View, out: Array | None = None) -> Result:
    """The whole output, in `out` or in new memory."""
    dst = output(src, plan.output, out)
    plan.run(src, dst)
    return finish(dst, plan.output)


def _plans(op: Op, spec: ImageSpec, notify: Notify, is_saved: bool) -> Iterator[Plan]:
    is_picture = spec.meaning not in (None, "P") and spec.layout.name == "HWC"
    names, paints = list(op.conversions(spec) if is_picture else ()), False
    if isinstance(op, Bordered) and isinstance(op.border_value, str):
        paints = op.with_checked(border_value=0).plan(spec).paints
        if is_saved and paints and op.border_value != "auto":
            colour = as_colour("border_value", op.border_value)
            if is_picture:
                names += ["colour"] * (not colour.is_grey) + ["alpha"] * (colour.alpha < 255)
            elif colour.alpha < 255:
                notify(NO_ALPHA)
    for name in names:
        if converting := conversion(name, spec, notify):
            yield converting
            spec = converting.output

    def planned(spec: ImageSpec) -> Plan:
        if isinstance(op, Bordered) and isinstance(op.border_value, str):
            return op.with_checked(border_value=_stored(op.border_value, spec, paints)).plan(spec)
        return op.plan(spec)

    plan = planned(spec)
    if "A" in (spec.meaning or "")[:-1] and (plan.paints or plan.effect is Effect.BLENDS):
        plan = SideBySide(plan, planned)
    for notice in plan.notices if is_saved else ():
        notify(notice)
    yield plan


def _stored(name: str, spec: ImageSpec, paints: bool) -> float | tuple[float, ...]:
    """A colour in the image's units. "auto" is clear where there is alpha, and otherwise white."""
    colour = CLEAR if name == "auto" else as_colour("border_value", name)
    if spec.is_data and (colour.alpha == 0 or not paints):
        return 0
    white = stored_range(spec)[1] if spec.quantized else full_scale(spec.dtype)
    values = stored_colour(colour, spec.channels, white, spec.profile)
    return tuple(min(value, white) for value in values)
