"""Where a strip's vertical pass finds its source rows: in the image, or in copies of a chunk.

Rows are read in place if they have the precision's type and are at least a step long. Otherwise
`copy_rows` converts them. When most pixels lie between the horizontal windows, `gather_windows`
copies just the windows and sets them end to end, so that the rest is never summed; it needs packed
rows of the precision's type. Both pad a short chunk to a step with zeros.
"""

from libc.string cimport memcpy, memset

from ..common.pixels cimport Pixels
from ..common.taps cimport Window
from ..simd cimport prefetch_far
from .precision cimport Precision
from .request cimport read_row
from .weighted_sum cimport step_bytes, step_samples


# Copies the samples from `start` to `start + count` of the plane's rows under a vertical window,
# but not those before row `copied`. Source row `window.first + i` goes to row i of `copies`.
ctypedef void (*Copier)(const Source* source, const char* plane, const Window* window,
                        Py_ssize_t copied, Py_ssize_t start, Py_ssize_t count,
                        char* copies) noexcept nogil


cdef struct Source:
    const Pixels* pixels
    Precision precision
    int signs  # the Request's
    Py_ssize_t length  # samples in a row, after any gathering
    Copier copy  # or NULL, to read in place
    bint copies_each_window  # rows are copied for each output row, and not once for the strip
    Py_ssize_t pitch  # bytes from one copy to the next
    Py_ssize_t window_height, window_width
    const Window* gathered  # the horizontal windows to gather, or NULL


cdef inline void copy_rows(const Source* source, const char* plane, const Window* window,
                           Py_ssize_t copied, Py_ssize_t start, Py_ssize_t count,
                           char* copies) noexcept nogil:
    cdef const Pixels* pixels = source.pixels
    cdef Py_ssize_t row, at, ahead = (start + count) * pixels.sample_bytes
    cdef char* copy
    for row in range(max(copied, window.first), window.first + source.window_height):
        copy = copies + (row - window.first) * source.pitch
        _clear_if_short(copy, count, source.precision)
        if pixels.packed:  # the next chunk: hardware prefetchers lose track of so many rows
            for at in range(ahead, ahead + count * pixels.sample_bytes, 64):
                prefetch_far(plane + row * pixels.row_stride + at)
        read_row(pixels, plane + row * pixels.row_stride, start, count, copy, source.precision)


cdef inline void _clear_if_short(char* copy, Py_ssize_t count, Precision precision) noexcept nogil:
    if count < step_samples(precision):  # the rest of the step is summed too
        memset(copy, 0, step_bytes(precision))


# Two rows, which share the loads of the windows' places.
cdef struct Gather:
    const char* src[2]
    char* dst[2]
    const Window* windows
    Py_ssize_t count, pixel_bytes, window_bytes


cdef inline void gather_windows(const Source* source, const char* plane, const Window* vertical,
                                Py_ssize_t copied, Py_ssize_t start, Py_ssize_t count,
                                char* copies) noexcept nogil:
    """For one output row, and a chunk of whole windows."""
    cdef const Pixels* src = source.pixels
    cdef Py_ssize_t samples = source.window_width * src.lanes, row, i, k
    cdef Py_ssize_t size = source.window_width * src.pixel_stride
    cdef Gather g
    g.windows, g.pixel_bytes = source.gathered + start // samples, src.pixel_stride
    g.window_bytes = size

    # A copy of a fixed size is one load and one store, but must not read past the row.
    cdef Py_ssize_t unit = 8 if size <= 8 else 16 if size <= 16 else 32 if size <= 32 else 64
    cdef Py_ssize_t windows = count // samples, row_bytes = src.width * g.pixel_bytes
    g.count = windows if size <= unit else 0
    while g.count and g.windows[g.count - 1].first * g.pixel_bytes + unit > row_bytes:
        g.count -= 1
    g.count -= g.count % 2

    for row in range(0, vertical.count, 2):
        for i in range(2):  # an odd row out is copied twice
            k = vertical.skip + min(row + i, vertical.count - 1)
            g.src[i] = plane + (vertical.first + k) * src.row_stride
            g.dst[i] = copies + k * source.pitch
            _clear_if_short(g.dst[i], count, source.precision)
        if unit == 8:
            _gather(g, 8)
        elif unit == 16:
            _gather(g, 16)
        elif unit == 32:
            _gather(g, 32)
        else:
            _gather(g, 64)
        for i in range(g.count, windows):
            for k in range(2):
                memcpy(g.dst[k] + i * size, g.src[k] + g.windows[i].first * g.pixel_bytes, size)


cdef inline void _gather(Gather g, int unit) noexcept nogil:
    cdef Py_ssize_t i, j, row, offset
    for i in range(0, g.count, 2):
        for j in range(2):
            offset = g.windows[i + j].first * g.pixel_bytes
            for row in range(2):
                memcpy(g.dst[row] + (i + j) * g.window_bytes, g.src[row] + offset, unit)
