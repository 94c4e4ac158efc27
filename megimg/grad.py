"""The gradient of each operator.

Each function takes `grad_output`, which is shaped like the forward result, and then the forward
call's arguments, less `out`. It returns the gradient of whatever `wrt` names: "image", and for
warps "matrix" or for remap "map_xy"; or a tuple of gradients for a tuple of names. The image's
has the dtype of `grad_output`, and a matrix's or map's has its own.

Examples
--------
>>> import numpy as np
>>> resize(np.ones((1, 4)), np.zeros((1, 2)), (1, 4))
array([[2., 2.]])
"""

from ._grad.colour import cvt_color
from ._grad.filters import gaussian_blur, resize
from ._grad.move import crop, flip, pad
from ._grad.normalize import normalize
from ._grad.pool import adaptive_pool, pool
from ._grad.tiling import repeat, tile
from ._grad.warp import remap, rotate, warp_affine, warp_perspective

__all__ = [
    "adaptive_pool",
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
    "tile",
    "warp_affine",
    "warp_perspective",
]
