# Reordering, copying, adding and dropping channels: one shuffle from memory to memory.

cdef void _move(Run src, Run dst, Py_ssize_t length, Py_ssize_t size) noexcept nogil:
    cdef int channel
    if dst.planar:  # so the source is too
        for channel in range(dst.channels):
            if channel == ALPHA and src.channels < 4:
                _fill(dst.planes[ALPHA], src.shuffle.fills[ALPHA], length)
            else:
                memcpy(dst.planes[channel], src.planes[channel % src.channels], length)
    elif src.channels == 1:
        _move_from(src, 1, dst, length, 1)
    elif src.channels == 3:
        _move_from(src, 3, dst, length, 2)
    elif size == 8:
        _move_from(src, 4, dst, length, 2)
    else:
        _move_from(src, 4, dst, length, 4)


cdef inline void _fill(char* plane, const uint8_t* pattern, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at >= 0:
        store(plane + at, load(pattern))
        at = _advance(at, VEC_BYTES, length)


cdef inline void _move_from(Run src, int sources, Run dst, Py_ssize_t length,
                            int parts) noexcept nogil:
    if dst.channels == 3:
        _move_between(src, sources, dst, 3, length, parts)
    else:
        _move_between(src, sources, dst, 4, length, parts)


cdef inline bint _feeds(int source, int sources, int result, int results, int parts) noexcept nogil:
    """Whether two blocks can hold the same pixel, when no pixel spans two of so many `parts`."""
    return (source * parts // sources * results < (result + 1) * parts
            and result * parts // results * sources < (source + 1) * parts)


cdef inline void _move_between(Run src, int sources, Run dst, int results, Py_ssize_t length,
                               int parts) noexcept nogil:
    cdef vec[4][4] orders
    cdef vec[4] fills, before, after
    cdef Py_ssize_t at = 0
    cdef int i, j
    for i in range(results):
        fills[i] = load(src.shuffle.fills[i]) if sources < results == 4 else splat_i32(0)
        for j in range(sources):
            orders[i][j] = load(src.shuffle.orders[i][j])
    while at >= 0:
        _load_as_stored(&src, at, 1, sources, sources == 1, before)
        for i in range(results):
            after[i] = fills[i]
            for j in range(sources):
                if _feeds(j, sources, i, results, parts):
                    after[i] = bit_or(after[i], shuffle_bytes(before[j], orders[i][j]))
        _store_as_stored(&dst, at, 1, results, False, after)
        at = _advance(at, VEC_BYTES, length)
