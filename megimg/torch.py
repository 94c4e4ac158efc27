# Written by tools/generate.py. Do not edit.
"""The operators on PyTorch's CPU tensors, with autograd; see docs/gradients.md.

Each takes the arguments of its namesake in `megimg`. Without a `layout`, a tensor is NCHW, CHW or
HW, by its rank."""

import megimg as _arrays

from ._torch.operators import on_tensors as _on_tensors

__all__ = [
    "adaptive_pool",
    "box_blur",
    "correlate",
    "crop",
    "cvt_color",
    "flip",
    "gaussian_blur",
    "normalize",
    "pad",
    "pool",
    "remap",
    "repeat",
    "resize",
    "rotate",
    "sharpen",
    "tile",
    "warp_affine",
    "warp_perspective",
]

adaptive_pool = _on_tensors(_arrays.adaptive_pool)
box_blur = _on_tensors(_arrays.box_blur)
correlate = _on_tensors(_arrays.correlate)
crop = _on_tensors(_arrays.crop)
cvt_color = _on_tensors(_arrays.cvt_color)
flip = _on_tensors(_arrays.flip)
gaussian_blur = _on_tensors(_arrays.gaussian_blur)
normalize = _on_tensors(_arrays.normalize)
pad = _on_tensors(_arrays.pad)
pool = _on_tensors(_arrays.pool)
remap = _on_tensors(_arrays.remap)
repeat = _on_tensors(_arrays.repeat)
resize = _on_tensors(_arrays.resize)
rotate = _on_tensors(_arrays.rotate)
sharpen = _on_tensors(_arrays.sharpen)
tile = _on_tensors(_arrays.tile)
warp_affine = _on_tensors(_arrays.warp_affine)
warp_perspective = _on_tensors(_arrays.warp_perspective)
