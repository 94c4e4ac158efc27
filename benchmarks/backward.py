"""Backward passes at training shapes, beside PyTorch's.

Each side is asked for the same gradients, of the same memory, and for nothing else. PyTorch's
backward kernels are called directly, so autograd's bookkeeping is not timed. They are handed what
their forward pass would have saved, max pooling's indices and an affine warp's grid, which megimg
has to work out again.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from workloads import Array, Workload, megimg, torch

Shape = tuple[int, int, int, int]


def noise(shape: tuple[int, ...], layout: str, seed: int = 0) -> tuple[Array, Any]:
    """An array in `layout`, and the NCHW tensor over its memory. No two maxima tie."""
    size = int(np.prod(shape))
    values = np.random.default_rng(seed).permutation(size) * (255 / size)
    tensor = torch.from_numpy(values.astype(np.float32).reshape(shape))
    if layout == "NHWC":
        tensor = tensor.contiguous(memory_format=torch.channels_last)
    return as_array(tensor, layout), tensor


def as_array(tensor: Any, layout: str) -> Array:
    array: Array = tensor.numpy()
    return array.transpose(0, 2, 3, 1) if layout == "NHWC" else array


def resize(name: str, shape: Shape, size: tuple[int, int], kind: str, layout: str) -> Workload:
    image, _ = noise(shape, layout)
    dy, dy_tensor = noise((*shape[:2], *size), layout, 1)
    kernel, interpolation = {
        "linear": ("upsample_bilinear2d_backward", "linear"),
        "cubic": ("upsample_bicubic2d_backward", "cubic"),
        "aa-linear": ("_upsample_bilinear2d_aa_backward", "linear"),
        "aa-cubic": ("_upsample_bicubic2d_aa_backward", "catmull_rom"),
    }[kind]
    theirs = getattr(torch.ops.aten, kernel).default
    options = {"interpolation": interpolation, "antialias": "aa" in kind, "layout": layout}
    return Workload(
        f"backward/{kind}-{name}",
        dy,
        lambda: megimg.grad.resize(dy, image, size, **options),
        {"torch": lambda: as_array(theirs(dy_tensor, size, shape, False), layout)},
    )


def sampled(name: str, shape: Shape, operator: str, wrt: tuple[str, ...]) -> Workload:
    """Each image is turned and scaled in its own way; a map also ripples, as optical flow does."""
    count, _, height, width = shape
    (image, tensor), (dy, dy_tensor) = noise(shape, "NCHW"), noise(shape, "NCHW", 1)
    rng, middle = np.random.default_rng(2), np.array([width - 1, height - 1]) / 2
    matrices = np.array(
        [
            megimg.matrices.affine(degrees=degrees, scale=scale, center_xy=middle)
            for degrees, scale in rng.uniform((-20, 0.85), (20, 1.15), (count, 2))
        ]
    )
    y, x = np.mgrid[:height, :width]
    xy = np.einsum("nij,jyx->nyxi", matrices, [x, y, np.ones_like(x)])
    if operator == "remap":
        xy += 2 * np.dstack([np.sin(y / 9), np.cos(x / 7)])
    grid = torch.from_numpy(np.ascontiguousarray(xy / middle - 1, np.float32))
    coordinates = np.ascontiguousarray(xy, np.float32) if operator == "remap" else matrices
    options = {"border": "constant", "layout": "NCHW", "wrt": wrt}

    def theirs() -> Array:
        bilinear = zeros = 0
        by_image, by_grid = torch.ops.aten.grid_sampler_2d_backward.default(
            dy_tensor, tensor, grid, bilinear, zeros, True, [True, len(wrt) > 1]
        )
        if "matrix" in wrt:
            torch.ops.aten.affine_grid_generator_backward(by_grid, shape, True)
        return as_array(by_image, "NCHW")

    return Workload(
        f"backward/{name}",
        dy,
        lambda: getattr(megimg.grad, operator)(dy, image, coordinates, **options)[0],
        {"torch": theirs},
    )


def pool(name: str, shape: Shape, mode: str, window: int, padding: int, layout: str) -> Workload:
    image, tensor = noise(shape, layout)
    geometry = [window] * 2, [2, 2], [padding] * 2
    pooled, indices = torch.nn.functional.max_pool2d(tensor, *geometry, return_indices=True)
    dy, dy_tensor = noise(pooled.shape, layout, 1)
    kernel, rest = {
        "max": (torch.ops.aten.max_pool2d_with_indices_backward, ([1, 1], False, indices)),
        "average": (torch.ops.aten.avg_pool2d_backward, (False, True, None)),
    }[mode]
    options = {"mode": mode, "stride": 2, "padding": padding, "layout": layout}
    return Workload(
        f"backward/{mode}{window}-{name}",
        dy,
        lambda: megimg.grad.pool(dy, image, window, **options),
        {"torch": lambda: as_array(kernel.default(dy_tensor, tensor, *geometry, *rest), layout)},
    )


def backwards(h: int, w: int, threads: int) -> Iterator[Workload]:
    """The shapes are those of common networks, whatever picture size is asked for."""
    if not (torch and megimg):
        return
    features, photos, stem = (8, 64, 56, 56), (8, 3, 448, 448), (8, 64, 112, 112)
    yield resize("up2-nchw", features, (112, 112), "linear", "NCHW")
    yield resize("up2-nhwc", features, (112, 112), "linear", "NHWC")
    yield resize("up8-logits", (2, 21, 64, 64), (512, 512), "linear", "NCHW")
    yield resize("up4-rgb", (16, 3, 64, 64), (256, 256), "cubic", "NCHW")
    yield resize("224-rgb", photos, (224, 224), "aa-linear", "NCHW")
    yield resize("224-rgb", photos, (224, 224), "aa-cubic", "NCHW")
    yield sampled("affine-image", (16, 3, 224, 224), "warp_affine", ("image",))
    yield sampled("affine-image-matrix", (16, 3, 224, 224), "warp_affine", ("image", "matrix"))
    yield sampled("remap-image-map", (8, 32, 96, 128), "remap", ("image", "map_xy"))
    yield pool("nchw", stem, "max", 3, 1, "NCHW")
    yield pool("nhwc", stem, "max", 3, 1, "NHWC")
    yield pool("nchw", stem, "max", 2, 0, "NCHW")
    yield pool("nchw", (8, 128, 56, 56), "average", 2, 0, "NCHW")
    yield pool("nhwc", (8, 128, 56, 56), "average", 3, 1, "NHWC")
