"""Tensors as arrays and arrays as tensors, over the same memory."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._arrays.images import Array


def as_array(name: str, tensor: Tensor) -> Array:
    if not tensor.is_cpu:
        raise ValueError(
            f"{name} must be on the CPU, got a tensor on {tensor.device}: pass {name}.cpu()"
        )
    if tensor.layout is not torch.strided or tensor.is_nested:
        kind = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(f"{name} must be a dense tensor, got a {kind} one")
    if tensor.dtype is torch.bfloat16:
        return as_array(name, tensor.detach().view(torch.int16)).view(_bfloat16())
    try:
        return np.asarray(tensor.numpy(force=True))
    except TypeError:
        raise TypeError(f"{name} has dtype {tensor.dtype}, which NumPy cannot hold") from None


def as_tensor(array: Array) -> Tensor:
    if array.itemsize == 2 and array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _bfloat16() -> np.dtype[Any]:
    try:
        from ml_dtypes import bfloat16
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "bfloat16 tensors need ml_dtypes: pip install 'megimg[torch]'", name="ml_dtypes"
        ) from None
    dtype: np.dtype[Any] = np.dtype(bfloat16)
    return dtype
