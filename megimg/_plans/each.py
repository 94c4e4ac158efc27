"""A plan of its own for each image of a batch."""

from collections.abc import Sequence

from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank
from .._kernels.common.pixels import has_packed_rows
from .plan import Plan


class EachPlan(Plan):
    def __init__(self, source: ImageSpec, plans: Sequence[Plan]) -> None:
        first = plans[0].output
        for number, plan in enumerate(plans):
            if (plan.output.shape, plan.output.dtype) != (first.shape, first.dtype):
                raise ValueError(
                    f"image {number} of the batch ends as {plan.output.dtype} of shape "
                    f"{plan.output.shape}, and the first as {first.dtype} of shape {first.shape}: "
                    "add a step that fixes the size, such as random_crop"
                )
        if first.layout.axes[0] < 0:
            raise ValueError(
                f"layout {first.layout.name} holds one image, got a batch of {len(plans)}"
            )
        self.source, self.output, self._plans = source, first.with_batch(len(plans)), plans
        self.effect = max(plan.effect for plan in plans)
        self.paints = any(plan.paints for plan in plans)

    @property
    def matrix(self) -> None:
        return None

    def needs(self, region: Region) -> Region:
        return self.source.whole

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if region:
            self.run_and_crop(src, dst, region)
            return
        for number, plan in enumerate(self._plans):
            place = _image(dst, number)
            made = place if has_packed_rows(place) else blank(plan.output)
            plan.run(_image(src, number), made)
            if made is not place:
                place.array[...] = made.array
                if place.mask and made.mask:
                    place.mask.array[...] = made.mask.array


def _image(batch: View, number: int) -> View:
    index = (slice(None),) * batch.axes[0] + (slice(number, number + 1),)
    view = View(batch.array[index], batch.layout, None)
    view.mask = batch.mask and _image(batch.mask, number)
    return view
