"""The one autograd node that serves every operator."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from .. import grad
from .._arrays.images import Array
from .._ops.gradients import gradient, is_linear
from .._ops.registry import declared
from .divergence import find_lost, made_harmless, mark_lost
from .memory import as_array, as_tensor

COORDINATES = ("matrix", "map_xy")  # the arguments, beside the image, that have a gradient


@dataclass(frozen=True)
class Call:
    """An operator and its arguments, less those that are tensors. The first tensor is the image."""

    operator: Callable[..., Any]
    tensor_names: tuple[str, ...]
    options: dict[str, Any]

    def arguments(self, tensors: tuple[Tensor, ...]) -> tuple[dict[str, Any], Array | None]:
        """All of them, for a function on arrays, and the pixels that must be made NaN, if any."""
        given = dict(zip(self.tensor_names, tensors, strict=True))
        arguments = {name: as_array(name, tensor) for name, tensor in given.items()} | self.options
        if not tensors[0].is_floating_point():
            return arguments, None
        map_is_learnt = "map_xy" in given and given["map_xy"].requires_grad
        lost = find_lost(self.operator.__name__, arguments, map_is_learnt)
        return arguments if lost is None else made_harmless(arguments, lost), lost

    def run(self, tensors: tuple[Tensor, ...]) -> Array:
        arguments, lost = self.arguments(tensors)
        result: Array = self.operator(**arguments)
        if lost is not None:
            mark_lost(result, arguments["layout"], lost)
        return result

    def values(self, arguments: dict[str, Any]) -> list[object]:
        """Those that the operator declares, in its order."""
        return [arguments[name] for name in declared(self.operator.__name__).arguments]

    def is_linear(self, tensors: tuple[Tensor, ...]) -> bool:
        """Whether the image's gradient is the same whatever the image holds."""
        given, name = self.arguments(tensors)[0], self.operator.__name__
        return "layout" not in given or is_linear(
            name, given["image"], given["layout"], *self.values(given)
        )


class Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: Tensor) -> Tensor:
        result = as_tensor(call.run(tensors))
        image, *others = tensors
        if not any(ctx.needs_input_grad[2:]) and call.is_linear(tensors):
            # Only its form matters, so the image may be freed or overwritten before the way back.
            image = image.new_zeros(()).expand(image.shape)
        ctx.save_for_backward(image, *others)
        # Autograd notices a saved tensor that is changed in place, but not a list or an array.
        ctx.call = replace(call, options=deepcopy(call.options))
        return result

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise NotImplementedError(
                f"{ctx.call.operator.__name__} has no second derivative, so create_graph must "
                "be False"
            )
        call: Call = ctx.call
        names = ("image", *call.tensor_names[1:])
        needs = ctx.needs_input_grad[1:]
        wrt = tuple(name for name, needed in zip(names, needs, strict=True) if needed)
        given = as_array("grad_output", grad_output)
        arguments, lost = call.arguments(ctx.saved_tensors)
        if lost is not None:
            mark_lost(given := given.copy(), arguments["layout"], lost)
        name = call.operator.__name__
        if "layout" in arguments:
            image, layout, values = arguments["image"], arguments["layout"], call.values(arguments)
            found = gradient(name, given, image, layout, wrt, *values, without_ties=True)
        else:
            found = getattr(grad, name)(given, **arguments, wrt=wrt)
        gradients = dict(zip(wrt, map(as_tensor, found), strict=True))
        return None, *map(gradients.get, names)
