"""A call of an operator's gradient: the forward call's plan, run backwards."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.dtypes import sample_of
from .._arrays.images import Array, Image
from .._arrays.layouts import Shape
from .._arrays.quantized import Quantized
from .._arrays.view import View, as_view
from .._kernels.common.pixels import Sample
from .._plans.plan import Plan
from .calls import plan_for
from .declaration import Op
from .registry import declared

Wrt = str | Sequence[str]
# An array, or a tuple of them if `wrt` is a tuple.
Gradients = Any

_FLOATS = (Sample.F16, Sample.BF16, Sample.F32, Sample.F64)


def gradient(
    name: str,
    grad_output: ArrayLike,
    image: Image,
    layout: object,
    wrt: Wrt,
    *values: object,
    without_ties: bool = False,
) -> Gradients:
    """The gradients that `wrt` names. There is a value for each of the operator's arguments."""
    refuse_quantized("image", image)
    cls, src = declared(name), as_view(image, layout)
    given = dict(zip(cls.arguments, values, strict=True))
    for light in "premultiply", "linear_light":
        if checks.flag(light, given.get(light, False)):
            raise ValueError(f"{light} has no gradient; convert the values before the call instead")
    if given.get("nodata") is not None or (src.origin is not src.array and src.spec.has_missing):
        raise ValueError("an image with a mask or a no-data value has no gradient; fill it first")
    plan = _plan(name, src, values)
    if plan.draws_over:
        raise ValueError("border transparent has no gradient; use constant")
    dy = View(check_grad_output(grad_output, plan.output.shape), plan.output.layout, None)
    adjoint = plan.adjoint_without_ties if without_ties else plan.adjoint
    if type(wrt) is str and wrt == "image":
        return adjoint(dy, src)
    others = cast(Op, cls(values, False)).other_gradients(plan, dy, src)
    return answer(wrt, image=lambda: adjoint(dy, src), **others)


def is_linear(name: str, image: Image, layout: object, *values: object) -> bool:
    """Whether the image's gradient is the same whatever values it holds."""
    return _plan(name, as_view(image, layout), values).is_linear


def _plan(name: str, src: View, values: tuple[object, ...]) -> Plan:
    """Most gradients need only the image's shape, so it may have a dtype that no kernel takes."""
    try:
        return plan_for(name, View(src.array, src.layout, src.array), values)
    except TypeError:
        floats = np.broadcast_to(0.0, src.array.shape)
        return plan_for(name, View(floats, src.layout, floats), values)


def refuse_quantized(name: str, value: Image) -> None:
    if isinstance(value, Quantized):
        raise TypeError(f"a Quantized {name} has no gradient; use its to_float()")


def check_grad_output(grad_output: ArrayLike, shape: Shape) -> Array:
    """`grad_output` as an array, which must hold floats and have the forward result's `shape`."""
    array = np.asarray(grad_output)
    if array.dtype.kind in "OSUMm" or sample_of(array.dtype) not in _FLOATS:
        raise TypeError(
            f"grad_output must be float16, bfloat16, float32 or float64, got {array.dtype}"
        )
    if array.shape != shape:
        raise ValueError(f"grad_output must have the result's shape {shape}, got {array.shape}")
    return array


def answer(wrt: Wrt, **gradients: Callable[[], Array]) -> Gradients:
    """Work out those of `gradients` that `wrt` names."""
    if isinstance(wrt, tuple | list):
        names = [checks.choice("wrt", name, gradients) for name in wrt]
        return tuple(gradients[name]() for name in names)
    return gradients[checks.choice("wrt", wrt, gradients)]()
