"""The gradient of cvt_color: the same kernel, with the plan's matrix transposed."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.images import Array, Image
from .._arrays.view import View
from .._ops.colour import as_one_image
from .._ops.colour_codes import Code, code_named
from .._ops.colour_plans import Method, Plan, plan_for
from .._options import LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .common import Gradients, Wrt, answer, blank_gradient, check_grad_output, source_view


def cvt_color(
    grad_output: ArrayLike,
    image: Image,
    code: str,
    *,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.cvt_color`, for codes among grey, channel orders, YUV and XYZ.

    Examples
    --------
    >>> cvt_color(np.ones((1, 1)), np.zeros((1, 1, 4)), "BGRA2GRAY")
    array([[[0.114, 0.587, 0.299, 0.   ]]])
    """
    src, conversion = source_view(image, layout), code_named(code)
    if not conversion.is_linear:
        raise ValueError(
            f"code {conversion.name} has no gradient; those among grey, channel orders and "
            "three-channel YUV and XYZ have"
        )
    shape, result_layout = conversion.output_form(src.array.shape, src.layout)
    dy = View(check_grad_output(grad_output, shape), result_layout, None)

    def by_image() -> Array:
        dx = blank_gradient(dy, src)
        plan = _transposed_plan(conversion, dy.array.dtype)
        kernels.colour.convert(as_one_image(dy), as_one_image(dx), None, plan, get_num_threads())
        return dx.array

    return answer(wrt, image=by_image)


@lru_cache(maxsize=256)
def _transposed_plan(code: Code, dtype: np.dtype[Any]) -> Plan:
    forward = plan_for(code, dtype)
    method, reals = forward.method, forward.reals.copy()
    matrix = reals[:12].reshape(3, 4)
    matrix[:, :3], matrix[:, 3] = matrix[:, :3].T.copy(), 0
    if code.source == "GRAY":  # copies add up
        method, matrix[0, :3] = Method.GREY, 1
    return forward._replace(
        method=method,
        reals=reals,
        opaque=bytes(8),  # a dropped alpha gets zero, in whatever type the kernel works
        src_reversed=forward.dst_reversed,
        dst_reversed=forward.src_reversed,
    )
