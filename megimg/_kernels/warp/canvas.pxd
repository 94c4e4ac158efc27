# Between a tile of the output and a *canvas*, a buffer that holds it in the source's type.
#
# A canvas is used where results cannot be written in place: when they must be converted, when the
# tile ends inside a vector or is only partly wanted, and under the transparent border. Only the
# wanted part of the output is touched. The canvas must have room for the whole padded tile.

from libc.string cimport memcmp, memcpy, memset

from ..common.floats cimport write_floats
from ..common.pixels cimport F32, I8, I16, Pixels, read_samples, write_samples
from ..common.tasks cimport round_up
from .source cimport Source, tile_height
from .tile cimport TILE_WIDTH, WIDEST, Box, Mapping, Tile


# The wanted part of a tile, in the output and on its canvas.
cdef struct Transfer:
    const Pixels* output
    char* corner  # the tile's, in the output; it need not be wanted itself
    Box wanted  # from that corner
    Py_ssize_t stride  # of the canvas
    bint converts


cdef inline void read_canvas(const Source* src, const Tile* tile, const Transfer* t,
                             char* canvas) noexcept nogil:
    """The pixels that are not wanted become zeros."""
    cdef Py_ssize_t size = src.pixel_bytes, lanes = src.pixels.lanes, row
    cdef Py_ssize_t left = t.wanted.left, width = t.wanted.right - left
    cdef const char* line
    for row in range(tile.height):
        if width < tile.padded_width or not t.wanted.top <= row < t.wanted.bottom:
            memset(canvas + row * t.stride, 0, tile.padded_width * size)
    for row in range(t.wanted.top, t.wanted.bottom):
        line = t.corner + (row * t.output.row_stride + left * t.output.pixel_stride)
        if t.converts:
            read_samples(t.output, line, 0, width * lanes, src.pixels.sample,
                         canvas + row * t.stride + left * size)
        else:
            memcpy(canvas + row * t.stride + left * size, line, width * size)


cdef inline void write_canvas(const Source* src, const Transfer* t,
                              const char* canvas) noexcept nogil:
    cdef Py_ssize_t size = src.pixel_bytes, lanes = src.pixels.lanes, row
    cdef Py_ssize_t left = t.wanted.left, width = t.wanted.right - left
    cdef const char* drawn
    cdef char* line
    for row in range(t.wanted.top, t.wanted.bottom):
        line = t.corner + (row * t.output.row_stride + left * t.output.pixel_stride)
        drawn = canvas + row * t.stride + left * size
        if not t.converts:
            memcpy(line, drawn, width * size)
        elif src.pixels.sample == F32 and (t.output.premultiply or t.output.sample in (I8, I16)):
            write_floats(t.output, line, 0, width * lanes, <const float*>drawn)
        else:
            write_samples(t.output, line, 0, width * lanes, src.pixels.sample, drawn)


cdef inline void write_changes(const Source* src, const Transfer* t, const char* canvas,
                               const char* under) noexcept nogil:
    """Only what differs from `under`: a pixel need not come back from light as it was."""
    cdef Py_ssize_t size = src.pixel_bytes, lanes = src.pixels.lanes, row, x, start, at
    for row in range(t.wanted.top, t.wanted.bottom):
        start = t.wanted.left
        for x in range(t.wanted.left, t.wanted.right + 1):
            at = row * t.stride + x * size
            if x < t.wanted.right and memcmp(canvas + at, under + at, size):
                continue
            if start < x:
                write_samples(t.output,
                              t.corner
                              + (row * t.output.row_stride + start * t.output.pixel_stride), 0,
                              (x - start) * lanes, src.pixels.sample,
                              canvas + at - (x - start) * size)
            start = x + 1


cdef inline Py_ssize_t canvas_stride(const Source* src, const Mapping* mapping) noexcept nogil:
    return min(round_up(mapping.width, WIDEST), TILE_WIDTH) * src.pixel_bytes


cdef inline Py_ssize_t canvas_bytes(const Source* src, const Mapping* mapping) noexcept nogil:
    return canvas_stride(src, mapping) * min(mapping.height, tile_height(src))
