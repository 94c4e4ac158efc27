"""Chooses how each pass of pooling runs, from the whole job's windows and the size of a pixel.

Sliding is the only route with an order of its own for a float sum, and the windows alone decide on
it. All others reduce each column of a window from the top, and the columns from the left. So the
choice among those may depend on the instruction set.
"""

from ..simd cimport BLOCK_BYTES, TABLE_BYTES, VEC_BYTES
from .reducer cimport Reducer
from .windows cimport Axis


cdef enum:
    MAX_FUSED_WINDOW = 4
    _SHORT_ROW_BYTES = 8192


cdef enum VerticalRoute:
    FUSED  # with the horizontal pass, which is WIDE_PIXELS or NARROW_PIXELS
    SLIDING_ROWS  # windows that overlap much share partial results
    ROW_BY_ROW  # short rows are quickest to read one after the other
    ROWS_TOGETHER  # long ones are read several at a time


cdef enum HorizontalRoute:
    WIDE_PIXELS  # small windows of pixels that fill a vector or more
    NARROW_PIXELS  # small windows, several to a vector; only where look-ups reach across one
    DENSE  # a stride of 1 or 2, from vectors at every position of the window
    SLIDING  # windows that overlap much share partial results
    SUBSAMPLED  # the window at every position, of which those that are wanted are copied
    BLOCKS  # pixels of 16 bytes, several windows to a vector
    PER_WINDOW  # the general route


cdef struct Route:
    VerticalRoute vertical
    HorizontalRoute horizontal


cdef inline Route choose_route(const Reducer* reducer, const Axis* vertical, const Axis* horizontal,
                               bint can_fuse) noexcept nogil:
    """`can_fuse` says that both images hold the work type, and that any divisor is constant."""
    cdef Py_ssize_t size = reducer.pixel_bytes, row_bytes = horizontal.inputs * size
    cdef Py_ssize_t stride = horizontal.stride
    cdef bint regular = horizontal.regular
    if (can_fuse and not reducer.has_empty_windows
            and max(vertical.size, horizontal.size) <= MAX_FUSED_WINDOW):
        if size >= VEC_BYTES and horizontal.size <= 2 * stride:
            return Route(FUSED, WIDE_PIXELS)
        if (TABLE_BYTES == 64 and size <= 16 and regular and stride <= MAX_FUSED_WINDOW
                and (stride > 1 or row_bytes < VEC_BYTES)):
            return Route(FUSED, NARROW_PIXELS)

    cdef VerticalRoute rows = ROW_BY_ROW if row_bytes <= _SHORT_ROW_BYTES else ROWS_TOGETHER
    if vertical.sliding:
        rows = SLIDING_ROWS
    if horizontal.sliding:
        return Route(rows, SLIDING)
    if regular and (stride == 1 or (stride == 2 and size in (1, 2, 4, 8))):
        return Route(rows, DENSE)
    if regular and size == BLOCK_BYTES and stride <= 4:
        return Route(rows, BLOCKS)
    if regular and stride * size <= VEC_BYTES:
        return Route(rows, SUBSAMPLED)
    return Route(rows, PER_WINDOW)
