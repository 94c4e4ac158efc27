"""Finds a `Run` for a span of an image's row: in place if possible, and otherwise in scratch.

A span is staged if its samples are not packed and of the working type, or if it is shorter than a
kernel's step. It is then converted on opening or on closing, and has at most STAGED_PIXELS pixels.
"""

from libc.string cimport memset

from ..common.pixels cimport Pixels, Sample, holds, read_samples, write_samples
from ..simd cimport vec
from .channels cimport Arrangement, Orders, Run, place_of

cdef enum:
    STAGED_PIXELS = 1024


# An image that is read or written.
cdef struct Side:
    Pixels pixels
    Arrangement stored
    Sample working  # what its samples are in registers
    Py_ssize_t size  # and their bytes there
    const Orders* orders
    const vec* opaque


cdef struct Span:
    Py_ssize_t image, y, x, count
    bint is_short  # of less than the kernel takes at a time


cdef inline Py_ssize_t staging_bytes(const Side* side) noexcept nogil:
    return STAGED_PIXELS * side.stored.channels * side.size


cdef inline bint is_staged(const Side* side, Span span) noexcept nogil:
    return span.is_short or not holds(&side.pixels, side.working)


cdef inline char* _row(const Side* side, Span span, int group) noexcept nogil:
    return (side.pixels.data + span.image * side.pixels.batch_stride
            + group * side.pixels.group_stride + span.y * side.pixels.row_stride)


cdef inline Run new_run(const Side* side) noexcept nogil:
    cdef Run run
    memset(run.planes, 0, sizeof(run.planes))
    run.orders, run.opaque = side.orders[0], side.opaque[0]
    run.channels, run.planar = side.stored.channels, side.stored.planar
    return run


cdef inline void open_run(const Side* side, Span span, bint reading, char* staging,
                          Run* run) noexcept nogil:
    """Point `run` at a span's pixels."""
    cdef Py_ssize_t lanes = side.pixels.lanes
    cdef int group
    cdef char* plane
    for group in range(side.pixels.groups):
        if is_staged(side, span):
            plane = staging + group * STAGED_PIXELS * side.size
            if reading:
                read_samples(&side.pixels, _row(side, span, group), span.x * lanes,
                             span.count * lanes, side.working, plane)
        else:
            plane = _row(side, span, group) + span.x * side.pixels.pixel_stride
        run.planes[place_of(side.stored, group) if run.planar else 0] = plane


cdef inline void close_run(const Side* side, Span span, const char* staging) noexcept nogil:
    """Hand over what was written to a run."""
    cdef Py_ssize_t lanes = side.pixels.lanes
    cdef int group
    if is_staged(side, span):
        for group in range(side.pixels.groups):
            write_samples(&side.pixels, _row(side, span, group), span.x * lanes, span.count * lanes,
                          side.working, staging + group * STAGED_PIXELS * side.size)


cdef inline void shift_run(const Side* side, Py_ssize_t y, Py_ssize_t x, Run* run) noexcept nogil:
    """Move a run that is in place."""
    cdef Py_ssize_t offset = y * side.pixels.row_stride + x * side.pixels.pixel_stride
    cdef int group
    run.planes[0] += offset
    for group in range(1, side.pixels.groups):
        run.planes[group] += offset
