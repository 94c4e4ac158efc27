# A copy of the box that a tile reads, with the border drawn around the image.
#
# Chosen for a tile of small pixels that crosses a constant or wrapping border, if the box is
# small. The tile then reads the copy as if it lay inside the source, so no pixel is tested and the
# permutes apply. Its pixels get the bits that they would have had through `apply_border`. For that
# a float32 constant must be zero, since no other value blends to exactly itself.

from ..common.pixels cimport CONSTANT, F32, WRAP
from .classify_tile cimport Reach
from .fill cimport copy_small, fill_box
from .permute_affine cimport TABLE_ROWS
from .source cimport FLOATS, Plane, Source, column_of, row_of
from .tile cimport AREA, Box


cdef inline Py_ssize_t halo_bytes(const Source* src) noexcept nogil:
    return max(5 * src.pixel_bytes, 16) * AREA


cdef inline bint may_use_halo(const Source* src, const char* fill) noexcept nogil:
    """`fill` has a pixel for each group."""
    cdef Py_ssize_t i
    if src.pixel_bytes > 16 or src.pixels.lanes > 4:
        return False
    if src.border == WRAP:
        return (src.held.right - src.held.left == src.pixels.width
                and src.held.bottom - src.held.top == src.pixels.height)
    if src.border == CONSTANT and src.format == FLOATS and src.pixels.sample == F32:
        for i in range(src.pixels.groups * src.pixel_bytes):
            if fill[i]:
                return False
    return src.border == CONSTANT


cdef inline bint plan_halo(const Source* src, Reach* reach) noexcept nogil:
    """False if the box is too large. It keeps room for tables, and for loads that are too wide."""
    cdef const double* first = reach.first_cell
    cdef const double* last = reach.last_cell
    cdef double width = last[0] - first[0] + src.taps, height = last[1] - first[1] + src.taps
    if not (width * (height + TABLE_ROWS) + 32) * src.pixel_bytes <= halo_bytes(src):
        return False
    reach.cells = Box(<Py_ssize_t>first[0], <Py_ssize_t>first[1], <Py_ssize_t>last[0],
                      <Py_ssize_t>last[1])
    reach.row_stride = <Py_ssize_t>width * src.pixel_bytes
    reach.origin = reach.cells.top * reach.row_stride + reach.cells.left * src.pixel_bytes
    reach.in_place, reach.near_end, reach.ahead = True, False, 0
    return True


cdef inline void fill_halo(const Source* src, const Reach* reach, const Plane* plane,
                           char* halo) noexcept nogil:
    cdef Py_ssize_t size = src.pixel_bytes, stride = reach.row_stride, row, start, done, count
    cdef Py_ssize_t left = reach.cells.left - src.before, top = reach.cells.top - src.before
    cdef Py_ssize_t rows = reach.cells.bottom - reach.cells.top + src.taps
    cdef Py_ssize_t end = src.held.right * size
    cdef const char* line
    if src.border == CONSTANT:
        fill_box(halo, stride, rows, stride // size, plane.fill, size)
        start = max(left, src.held.left) * size
        done = start - left * size
        count = min(stride - done, end - start)
        if count > 0:
            for row in range(max(src.held.top - top, 0), min(rows, src.held.bottom - top)):
                copy_small(halo + row * stride + done,
                           plane.src + (top + row) * src.pixels.row_stride + start, count)
        return
    left, top = column_of(src, left), row_of(src, top)
    for row in range(rows):
        line, start, done = plane.src + top * src.pixels.row_stride, left * size, 0
        while done < stride:
            count = min(stride - done, end - start)
            copy_small(halo + row * stride + done, line + start, count)
            start, done = 0, done + count
        top = top + 1 if top + 1 < src.pixels.height else 0
