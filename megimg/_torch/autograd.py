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
from .._grad.pool import to_one_maximum
from .memory import as_array, as_tensor

COORDINATES = ("matrix", "map_xy")  # the arguments, beside the image, that have a gradient


@dataclass(frozen=True)
class Call:
    """An operator and its arguments, less those that are tensors. The first tensor is the image."""

    operator: Callable[..., Any]
    tensor_names: tuple[str, ...]
    options: dict[str, Any]

    def arrays(self, tensors: tuple[Tensor, ...]) -> dict[str, Array]:
        pairs = zip(self.tensor_names, tensors, strict=True)
        return {name: as_array(name, tensor) for name, tensor in pairs}

    def run(self, tensors: tuple[Tensor, ...]) -> Array:
        result: Array = self.operator(**self.arrays(tensors), **self.options)
        return result

    @property
    def is_linear(self) -> bool:
        """Whether the image's gradient is the same whatever the image holds."""
        return str(self.options.get("mode")).lower() != "max"


class Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: Tensor) -> Tensor:
        result = as_tensor(call.run(tensors))
        image, *others = tensors
        if call.is_linear and not any(ctx.needs_input_grad[2:]):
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
        arguments: dict[str, Any] = call.arrays(ctx.saved_tensors) | call.options
        if call.is_linear:
            found = getattr(grad, call.operator.__name__)(given, **arguments, wrt=wrt)
        else:  # `grad` would give a window's whole gradient to each pixel that ties
            found = [to_one_maximum(given, **arguments)]
        gradients = dict(zip(wrt, map(as_tensor, found), strict=True))
        return None, *map(gradients.get, names)
