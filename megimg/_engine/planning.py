"""From steps to a chain of plans. Arrays, `load` and batches all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import numpy as np

from .._arrays.borders import stored_range
from .._arrays.canvas import Canvas, images_of
from .._arrays.colours import CLEAR, Colour, as_colour
from .._arrays.dtypes import full_scale
from .._arrays.images import Array, Result
from .._arrays.spec import ImageSpec
from .._arrays.view import View, finish, output
from .._files.convert import NO_ALPHA
from .._files.errors import Notify, ignore
from .._files.profiles import from_srgb, stored_colour
from .._ops.arguments import Bordered
from .._ops.branches import Each
from .._ops.declaration import Op, Shorthand, Step
from .._ops.missing import planned
from .._plans.chain import Chain
from .._plans.each import EachPlan
from .._plans.plan import Effect, Plan
from .conversions import SideBySide, conversion
from .streaming import streamed

_USUAL_DTYPES = tuple(map(np.dtype, (np.float64, np.uint8, np.uint16)))


def plan_steps(
    steps: Sequence[Step], spec: ImageSpec, notify: Notify = ignore, *, is_saved: bool = False
) -> Chain:
    """Whatever can be refused is refused here, before any pixel is read.

    If the result `is_saved`, a picture gains the channels that a border's colour needs. Otherwise
    it keeps those that it has, as the pictures of one batch array must.
    """
    return Chain(spec, [plan for _, _, plan in plan_each(steps, spec, notify, is_saved)])


def plan_each(
    steps: Sequence[Step], spec: ImageSpec, notify: Notify = ignore, is_saved: bool = False
) -> list[tuple[Step, Op, Plan]]:
    """The plans before any are joined, each with what it is for.

    A step remembers its last ones. Most of a random pipeline's steps are the same in each draw.
    """
    found: list[tuple[Step, Op, Plan]] = []
    for step in steps:
        latest = step.latest_plans
        if latest is None or latest[0] != spec or latest[1] != is_saved:
            latest = step.latest_plans = spec, is_saved, *_plans_of(step, spec, is_saved)
        for notice in latest[3]:
            notify(notice)
        for op, plan in latest[2]:
            found.append((step, op or cast(Op, step), plan))
            spec = plan.output
    return found


def _plans_of(
    step: Step, spec: ImageSpec, is_saved: bool
) -> tuple[list[tuple[Op | None, Plan]], list[str]]:
    """With their notices. None stands for the step itself, which must not be part of a cycle."""
    plans: list[tuple[Op | None, Plan]] = []
    notices: list[str] = []
    if isinstance(step, Each):
        if len(step.branches) != spec.batch or spec.layout.axes[0] < 0:
            raise ValueError(f"each needs a batch of {len(step.branches)}, got shape {spec.shape}")
        one = spec.with_batch(1)
        chains = [plan_steps(own, one, notices.append, is_saved=is_saved) for own in step.branches]
        return [(None, EachPlan(spec, chains))], notices
    for op in operators_of(step, spec):
        if spec.meaning is None and not isinstance(getattr(op, "border_value", None), str):
            made: Iterable[Plan] = (planned(op, spec),)
        else:
            made = _plans(op, spec, notices.append, is_saved)
        for plan in made:
            plans.append((None if op is step else op, plan))
            spec = plan.output
    return plans, notices


def foreseen(steps: Sequence[Step], spec: ImageSpec) -> ImageSpec:
    """Their output, where only its shape matters."""
    plans = plan_loosely(steps, spec)
    return plans[-1][2].output if plans else spec


def plan_loosely(steps: Sequence[Step], spec: ImageSpec) -> list[tuple[Step, Op, Plan]]:
    """As `plan_each`, for their geometry alone: each step is given a dtype that it takes."""
    found = []
    for step in steps:
        try:
            plans = plan_each([step], spec)
        except (TypeError, ValueError):
            arrays = [value for value in vars(step).values() if isinstance(value, np.ndarray)]
            for dtype in *_USUAL_DTYPES, *(array.dtype for array in arrays):
                with suppress(TypeError, ValueError):
                    plans = plan_each([step], spec._replace(dtype=dtype, quantized=None))
                    break
            else:
                raise
        found += plans
        spec = plans[-1][2].output if plans else spec
    return found


def settled(
    steps: Sequence[Step], images: Sequence[Canvas], *, is_saved: bool = False
) -> Sequence[Step]:
    """With those that need pixels replaced by what they come to, for the frames of one picture."""
    done: list[Step] = []
    for step in steps:
        if not step.needs_pixels:
            done.append(step)
            continue
        plans = (plan_steps(done, image.spec, is_saved=is_saved) for image in images)
        made = [*map(streamed, images, plans)]
        if step.settles_each and made[0].spec.batch > 1:
            done.append(Each([tuple(step.settled([one])) for one in images_of(made[0])]))
        else:
            done += step.settled(made)
    return done


def settled_pages(steps: Sequence[Step], pages: Sequence[Canvas]) -> list[Sequence[Step]]:
    """The same for each page of a file. Those of one size share what need not be their own."""
    done: list[list[Step]] = [[] for _ in pages]
    for step in steps:
        if not step.needs_pixels:
            for own in done:
                own.append(step)
            continue
        plans = [
            plan_steps(*pair, is_saved=True)
            for pair in zip(done, (p.spec for p in pages), strict=True)
        ]
        groups: dict[object, list[int]] = {}
        for number, plan in enumerate(plans):
            groups.setdefault(number if step.settles_each else plan.output.size, []).append(number)
        for numbers in groups.values():
            found = step.settled([streamed(pages[n], plans[n]) for n in numbers])
            for number in numbers:
                done[number] += found
    return [*done]


def operators_of(step: Step, spec: ImageSpec) -> Sequence[Op]:
    return step.expand(spec) if isinstance(step, Shorthand) else [cast(Op, step)]


def execute(plan: Plan, src: View, out: Array | None = None) -> Result:
    """The whole output, in `out` or in new memory."""
    dst = output(src, plan.output, out)
    plan.run(src, dst)
    return finish(src, dst, plan)


def _plans(op: Op, spec: ImageSpec, notify: Notify, is_saved: bool) -> Iterator[Plan]:
    is_picture = spec.meaning not in (None, "P") and spec.layout.name == "HWC"
    names, paints = list(op.conversions(spec) if is_picture else ()), False
    if isinstance(op, Bordered) and isinstance(op.border_value, str):
        plan = planned(op.with_checked(border_value=0), spec)
        paints = plan.paints
        if plan.output.has_missing and _colour(op.border_value).alpha == 0:
            op = op.with_checked(border_value=None)
        elif is_saved and paints and op.border_value != "auto":
            colour = as_colour("border_value", op.border_value)
            if is_picture:
                names += ["colour"] * (not colour.is_grey) + ["alpha"] * (colour.alpha < 255)
            elif colour.alpha < 255:
                notify(NO_ALPHA)
    # Counts stay counts in grey and in RGB, but a colour has no polarity, and alpha no fewer bits.
    if spec.levels and names and (spec.levels[0] or {"alpha", "four channels"} & {*names}):
        names.insert(0, "upright")
    for name in names:
        if converting := conversion(name, spec, notify):
            yield converting
            spec = converting.output
    if is_picture and spec.profile:
        op = op.in_profile(partial(from_srgb, profile=spec.profile))

    def plan_for(spec: ImageSpec) -> Plan:
        if not isinstance(op, Bordered):
            return planned(op, spec)
        value = op.border_value
        value = _stored(value, spec, paints) if isinstance(value, str) else value
        plan = planned(op.with_checked(border_value=value), spec)
        if spec.has_alpha and spec.is_opaque and np.ravel(value or 0)[-1] >= full_scale(spec.dtype):
            plan.output = plan.output._replace(is_opaque=True)
        return plan

    plan = plan_for(spec)
    is_weighed = (plan.paints or plan.effect is Effect.BLENDS) and not plan.output.has_missing
    if is_weighed and "A" in (spec.meaning or "")[:-1]:
        plan = SideBySide(plan, plan_for)
    for notice in plan.notices if is_saved else ():
        notify(notice)
    yield plan


def _colour(name: str) -> Colour:
    return CLEAR if name == "auto" else as_colour("border_value", name)


def _stored(name: str, spec: ImageSpec, paints: bool) -> float | tuple[float, ...]:
    """A colour in the image's units. "auto" is clear where there is alpha, and otherwise white."""
    colour = _colour(name)
    if spec.is_data and (colour.alpha == 0 or not paints):
        return 0
    full = stored_range(spec)[1] if spec.quantized else full_scale(spec.dtype)
    black, white = spec.levels or (0, full)
    values = stored_colour(colour, spec.channels, max(black, white), spec.profile)
    return tuple(min(value, white) if white else max(black - value, 0) for value in values)
