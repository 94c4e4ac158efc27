"""The steps that take the maximum or the mean of windows."""

from collections.abc import Callable
from functools import partial

from .._arrays.images import Image, Result
from .._ops.pool import adaptive_axes, adaptive_pool, check_pooling, pool, pooled_size
from .._options import PoolMode, WindowKind
from .._records import record
from .alpha import filter_by_alpha, weighs_by_alpha
from .step import Context, Form, Size, Step


class _Pooling(Step):
    mode: PoolMode

    @property
    def blends(self) -> bool:
        return self.mode != "max"


@record()
class Pool(_Pooling):
    method = "pool"

    window: Size
    mode: PoolMode = "max"
    stride: Size | None = None
    padding: Size = (0, 0)

    def output_form(self, form: Form) -> Form:
        pooling = check_pooling(self.window, self.mode, self.stride, self.padding)
        return form.resized(*pooled_size(*form.size, pooling))

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        operator = partial(pool, window=self.window, stride=self.stride, padding=self.padding)
        clear_margin = self.mode == "average" and any(self.padding)
        return _reduce(operator, self.mode, image, form, context, clear_margin)


@record()
class AdaptivePool(_Pooling):
    method = "adaptive_pool"

    shape: Size
    mode: PoolMode = "average"
    windows: WindowKind = "uniform"

    def output_form(self, form: Form) -> Form:
        adaptive_axes(*form.size, self.shape, self.windows)  # For its checks.
        return form.resized(*self.shape)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        operator = partial(adaptive_pool, shape=self.shape, windows=self.windows)
        return _reduce(operator, self.mode, image, form, context, clear_margin=False)


def _reduce(
    operator: Callable[..., Result],
    mode: PoolMode,
    image: Image,
    form: Form,
    context: Context,
    clear_margin: bool,
) -> Result:
    """A picture's means are weighed by alpha; maxima are of each channel alone."""
    reduce = partial(operator, mode=mode, layout=form.layout_name)
    if mode != "max" and weighs_by_alpha("auto", image, context, clear_margin):
        return filter_by_alpha(reduce, image)
    return reduce(image)
