"""Reorders, copies, adds and drops channels: a run of pixels in, a run of the same type out.

It serves the conversions that compute nothing, such as RGB to BGRA. A step loads a table for each
channel. Each table of the result is looked up in those few that can hold its pixels, a pair at a
time: first two of them, and then that result and the next. A run has a vector of each channel or
more, and a planar result needs a planar source.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..simd cimport (TABLE_BYTES, VEC_BYTES, load_tables, lookup, lookup_pair, select_bytes, store,
                     store_tables, vec)
from .channels cimport ALPHA, Arrangement, Run, next_step, place_of


# The same run in so many rows, of interleaved pixels.
cdef struct Rows:
    Py_ssize_t count, src_stride, dst_stride


cdef struct Swizzle:
    vec[4][4] orders  # [result][source]
    vec[4] alphas  # marks the bytes that the source lacks
    bint ready


cdef inline int _parts(int size) noexcept nogil:
    """A step has so many equal parts, and no pixel lies in two."""
    return 2 if TABLE_BYTES == 16 and size == 8 else 4


cdef inline int _first_feeding(int result, int sources, int results, int parts) noexcept nogil:
    return result * parts // results * sources // parts


cdef inline int _last_feeding(int result, int sources, int results, int parts) noexcept nogil:
    return sources - 1 - _first_feeding(results - 1 - result, sources, results, parts)


cdef inline void plan_swizzle(Swizzle* shuffles, Arrangement src, int results, int size) noexcept:
    """For interleaved pixels of `results` channels, red first."""
    cdef int i
    for i in range(results):
        _plan_result(shuffles, i, src, results, size)
    shuffles.ready = True


cdef inline void _plan_result(Swizzle* shuffles, int result, Arrangement src, int results,
                              int size) noexcept:
    cdef int first = _first_feeding(result, src.channels, results, _parts(size))
    cdef uint8_t[TABLE_BYTES] order, alphas
    cdef int source, i, sample, channel, place
    for source in range(src.channels):
        for i in range(<int>TABLE_BYTES):
            sample = (result * TABLE_BYTES + i) // size
            channel = sample % results
            alphas[i] = 255 if channel == ALPHA and src.channels < 4 else 0
            channel = 0 if src.channels == 1 or alphas[i] else place_of(src, channel)
            place = (sample // results * src.channels + channel) * size + i % size
            if source > first and place // TABLE_BYTES == source:
                order[i] = TABLE_BYTES + place % TABLE_BYTES
            else:
                order[i] = place % TABLE_BYTES if source <= first + 1 else i
        shuffles.orders[result][source] = load_tables(order, 0)
    shuffles.alphas[result] = load_tables(alphas, 0)


cdef inline void swizzle(const Swizzle* shuffles, const Run* src, const Run* dst, Py_ssize_t length,
                         int size, Rows rows) noexcept nogil:
    cdef int channel
    if dst.planar:  # so the source is too
        for channel in range(dst.channels):
            if channel == ALPHA and src.channels < 4:
                _fill(dst.planes[ALPHA], dst.opaque, length)
            else:
                memcpy(dst.planes[channel], src.planes[channel % src.channels], length)
    elif _parts(size) == 2:
        _swizzle_in_parts(shuffles, src, dst, length, rows, 2)
    else:
        _swizzle_in_parts(shuffles, src, dst, length, rows, 4)


cdef inline void _fill(char* plane, vec pattern, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at >= 0:
        store(plane + at, pattern)
        at = next_step(at, VEC_BYTES, length)


cdef inline void _swizzle_in_parts(const Swizzle* shuffles, const Run* src, const Run* dst,
                                   Py_ssize_t length, Rows rows, int parts) noexcept nogil:
    if dst.channels == 3 and src.channels == 1:
        _swizzle_between(shuffles, src, 1, dst, 3, length, rows, parts)
    elif dst.channels == 3 and src.channels == 3:
        _swizzle_between(shuffles, src, 3, dst, 3, length, rows, parts)
    elif dst.channels == 3:
        _swizzle_between(shuffles, src, 4, dst, 3, length, rows, parts)
    elif src.channels == 1:
        _swizzle_between(shuffles, src, 1, dst, 4, length, rows, parts)
    elif src.channels == 3:
        _swizzle_between(shuffles, src, 3, dst, 4, length, rows, parts)
    else:
        _swizzle_between(shuffles, src, 4, dst, 4, length, rows, parts)


cdef inline void _swizzle_between(const Swizzle* shuffles, const Run* source, int sources,
                                  const Run* target, int results, Py_ssize_t length,
                                  Rows rows, int parts) noexcept nogil:
    cdef const char* src = source.planes[0]
    cdef char* dst = target.planes[0]
    cdef vec[4][4] orders  # copies, which can stay in registers
    cdef vec[4] alphas, tables
    cdef vec v, opaque = target.opaque
    cdef Py_ssize_t at = 0
    cdef int i, j, first, last
    for i in range(results):
        alphas[i] = shuffles.alphas[i]
        for j in range(sources):
            orders[i][j] = shuffles.orders[i][j]
    while at >= 0:
        for j in range(sources):
            tables[j] = load_tables(src + sources * at + j * TABLE_BYTES, sources * TABLE_BYTES)
        for i in range(results):
            first = _first_feeding(i, sources, results, parts)
            last = _last_feeding(i, sources, results, parts)
            v = tables[first] if first < last else lookup(tables[first], orders[i][first])
            for j in range(sources):
                if first < j <= last:
                    v = lookup_pair(v, tables[j], orders[i][j])
            if sources < results == 4:
                v = select_bytes(alphas[i], opaque, v)
            store_tables(dst + results * at + i * TABLE_BYTES, results * TABLE_BYTES, v)
        at = next_step(at, VEC_BYTES, length)
        if at < 0 and rows.count > 1:
            at, rows.count = 0, rows.count - 1
            src, dst = src + rows.src_stride, dst + rows.dst_stride
