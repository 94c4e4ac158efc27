"""Matrices for `warp_affine` and `warp_perspective`, and points that follow their picture.

Builders return what a warp takes by default: the matrix from destination to source, which is the
inverse of what OpenCV's builders give. Points put x first, with pixel centres at whole numbers.
"""

from ._ops.matrices import affine, compose, from_points, invert, map_boxes, map_points

__all__ = ["affine", "compose", "from_points", "invert", "map_boxes", "map_points"]
