"""From an operator's signature to its twin on tensors."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import torch
from torch import Tensor

from .._arrays import checks
from .._options import LAYOUT_NAMES
from .autograd import COORDINATES, Call, Differentiable
from .memory import as_array, as_tensor

P = ParamSpec("P")

_DEFAULT_LAYOUTS = {2: "HW", 3: "CHW", 4: "NCHW"}
_CHANNELS_LAST = {"CHW": "HWC", "NCHW": "NHWC"}


def on_tensors(
    operator: Callable[Concatenate[Any, P], Any],
) -> Callable[Concatenate[Tensor, P], Tensor]:
    signature, name = inspect.signature(operator), operator.__name__

    def function(*args: Any, **kwargs: Any) -> Tensor:
        if torch.compiler.is_compiling():  # which would try to trace NumPy and the kernels
            return torch.compiler.disable(run)(*args, **kwargs)
        return run(*args, **kwargs)

    def run(*args: Any, **kwargs: Any) -> Tensor:
        if _is_traced():
            raise NotImplementedError(
                f"{name} cannot be traced or exported: a graph would keep its result as a constant"
            )
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        bound.apply_defaults()
        return _in_memory_order(operator, bound.arguments)

    function.__module__, function.__name__, function.__qualname__ = "megimg.torch", name, name
    function.__doc__ = f"`megimg.{name}` on a CPU tensor, with autograd; see docs/gradients.md."
    function.__dict__["__signature__"] = _for_tensors(signature)
    return function


def _is_traced() -> bool:
    """By torch.jit, or by make_fx, on which torch.export rests and which is slow to import."""
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(torch.jit.is_tracing() or (proxies and proxies.get_proxy_mode()))


def _for_tensors(signature: inspect.Signature) -> inspect.Signature:
    image, *others = signature.parameters.values()
    others = [p.replace(annotation="Tensor | None") if p.name == "out" else p for p in others]
    parameters = [image.replace(annotation="Tensor"), *others]
    return signature.replace(parameters=parameters, return_annotation="Tensor")


def _in_memory_order(operator: Callable[..., Any], arguments: dict[str, Any]) -> Tensor:
    """Settle the layout. Channels that lie together in memory are shown to the kernels so."""
    name, image = next(iter(arguments.items()))
    out = arguments.get("out")
    if not isinstance(image, Tensor):
        raise TypeError(f"{name} must be a tensor, got {type(image).__name__}")
    if not (out is None or isinstance(out, Tensor)):
        raise TypeError(f"out must be a tensor, got {type(out).__name__}")
    if out is not None and (out.is_conj() or out.is_neg()):
        raise ValueError("out must be a plain tensor, got a conjugated or negated view")
    if "layout" not in arguments:
        return _apply(operator, arguments)

    layout = arguments["layout"]
    layout = _default_layout(image) if layout is None else layout
    if layout is not None:
        layout = checks.choice("layout", layout, LAYOUT_NAMES)
    if layout == "HW" and operator.__name__ == "cvt_color":  # channels that it adds come first
        planes = {name: image[None], "layout": "CHW"}
        if out is not None and out.ndim == 2:
            planes["out"] = out[None]
        result = _apply(operator, arguments | planes)
        return result.squeeze(0) if out is None else out
    if out is not None or not _has_channels_last(image, layout):
        return _apply(operator, arguments | {"layout": layout})
    moved = {name: image.movedim(-3, -1), "layout": _CHANNELS_LAST[layout]}
    result = _apply(operator, arguments | moved)
    return result[None] if result.ndim == 2 else result.movedim(-1, -3)  # grey from HWC is HW


def _default_layout(image: Tensor) -> str | None:
    """By rank, unless the shape is far more like that of pictures with their channels last."""
    layout = _DEFAULT_LAYOUTS.get(image.ndim)
    if layout in _CHANNELS_LAST and not image.is_nested:
        *_, height, width, channels = image.shape
        if layout == "CHW":
            is_unclear = channels <= 4 < min(height, width)
        else:  # narrow feature maps, such as (N, 512, 8, 4) and (N, 64, 100, 1), are usual
            is_unclear = channels in (3, 4) and min(height, width) >= 16
        if is_unclear:
            raise ValueError(
                f"a tensor of shape {tuple(image.shape)} seems to have its channels last: give "
                f'layout="{_CHANNELS_LAST[layout]}", or layout="{layout}" if it is {channels} wide'
            )
    return layout


def _has_channels_last(image: Tensor, layout: str | None) -> bool:
    if layout not in _CHANNELS_LAST or image.ndim != len(layout) or image.is_nested:
        return False
    return bool(image.layout is torch.strided and image.shape[-3] > 1 and image.stride(-3) == 1)


def _apply(operator: Callable[..., Any], arguments: dict[str, Any]) -> Tensor:
    out = arguments.get("out")
    recorded = torch.is_grad_enabled() and _wants_gradients(operator.__name__, arguments)
    arguments.pop("out", None)
    tensors = {name: value for name, value in arguments.items() if isinstance(value, Tensor)}
    options = {name: value for name, value in arguments.items() if name not in tensors}
    for name, tensor in tensors.items():
        if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise NotImplementedError(f"{name} has a tangent, but only reverse mode is supported")
    if out is not None:
        options["out"] = as_array("out", out)
    call = Call(operator, tuple(tensors), options)
    if recorded:
        return Differentiable.apply(call, *tensors.values())
    result = call.run(tuple(tensors.values()))
    if out is None:
        return as_tensor(result)
    torch.autograd.graph.increment_version(out)
    return out


def _wants_gradients(operator: str, arguments: dict[str, Any]) -> bool:
    """Whether any argument requires a gradient. One that cannot have it is an error."""
    names = [name for name, value in arguments.items() if _requires_grad(value)]
    if not names:
        return False
    image_name, image = next(iter(arguments.items()))
    if str(arguments.get("border")).lower() == "transparent":
        raise ValueError("border transparent has no gradient: use constant, or torch.no_grad()")
    if arguments.get("out") is not None:
        raise ValueError(f"out cannot be used while {names[0]} requires a gradient")
    for name in names:
        if name not in (image_name, *COORDINATES):
            raise ValueError(f"{operator} has no gradient for {name}: detach it")
        if not isinstance(arguments[name], Tensor):
            raise TypeError(f"{name} must be one tensor to have a gradient: use torch.stack")
    if not image.is_floating_point():
        raise TypeError(
            f"{image_name} must hold floats for {names[0]} to have a gradient, got {image.dtype}"
        )
    return True


def _requires_grad(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_requires_grad, value))
    return isinstance(value, Tensor) and bool(value.requires_grad)
