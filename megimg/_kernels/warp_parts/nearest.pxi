# Nearest moves bytes, so it keeps any dtype exact.

cdef void _copy_nearest(const Job* job, Windows w, bint near_end) noexcept nogil:
    cdef Py_ssize_t size = job.pixel_bytes
    if size == 1:
        _move_pixels(w, 1, not near_end)
    elif size == 2:
        _move_pixels(w, 2, not near_end)
    elif size == 3:
        _move_pixels(w, 3, not near_end)
    elif size == 4:
        _move_pixels(w, 4, True)
    elif size == 6:
        _move_pixels(w, 6, False)
    elif size == 8:
        _move_pixels(w, 8, False)
    elif size == 12:
        _move_pixels(w, 12, False)
    elif size == 16:
        _move_pixels(w, 16, False)
    else:
        _move_pixels(w, size, False)


cdef inline void _move_pixels(Windows w, Py_ssize_t size, bint in_words) noexcept nogil:
    """`in_words`, each is loaded as four bytes."""
    cdef vec order = splat_block(ORDERS.closed_up[min(size, 3) - 1])
    cdef const int32_t* offsets
    cdef Py_ssize_t vector, i
    cdef char* dst
    for vector in range(w.vectors):
        offsets, dst = w.offsets + vector * LANES, w.results + w.starts[vector]
        _fetch_ahead(w, vector, min(size, 16))
        if not in_words:
            for i in range(LANES):
                memcpy(dst + i * size, w.base + offsets[i], size)
        elif size == 4:
            store(dst, gather32(w.base, offsets))
        else:
            store_block_starts(dst, 4 * size, shuffle_bytes(gather32(w.base, offsets), order))
