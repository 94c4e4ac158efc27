# Reordering, copying, adding and dropping channels: one shuffle from memory to memory.

cdef void _move(Run src, Run dst, Py_ssize_t length) noexcept nogil:
    cdef int channel
    if dst.planar:  # so the source is too
        for channel in range(dst.channels):
            if channel == ALPHA and src.channels < 4:
                _fill(dst.planes[ALPHA], src.shuffle.fills[ALPHA], length)
            else:
                memcpy(dst.planes[channel], src.planes[channel % src.channels], length)
    elif src.channels == 1:
        _move_from(src, 1, dst, length)
    elif src.channels == 3:
        _move_from(src, 3, dst, length)
    else:
        _move_from(src, 4, dst, length)


cdef inline void _fill(char* plane, const uint8_t* pattern, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at >= 0:
        store(plane + at, load(pattern))
        at = _advance(at, VEC_BYTES, length)


cdef inline void _move_from(Run src, int sources, Run dst, Py_ssize_t length) noexcept nogil:
    if dst.channels == 3:
        _move_between(src, sources, dst, 3, length)
    else:
        _move_between(src, sources, dst, 4, length)


cdef inline void _move_between(Run src, int sources, Run dst, int results,
                               Py_ssize_t length) noexcept nogil:
    cdef vec[4] before, after
    cdef Py_ssize_t at = 0
    while at >= 0:
        _load_as_stored(&src, at, 1, sources, sources == 1, before)
        _shuffle(src.shuffle, before, sources, after, results)
        _store_as_stored(&dst, at, 1, results, False, after)
        at = _advance(at, VEC_BYTES, length)
