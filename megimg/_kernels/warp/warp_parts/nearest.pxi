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
        _move_pixels(w, 6, not near_end)
    elif size == 8:
        _move_pixels(w, 8, True)
    elif size == 12:
        _move_pixels(w, 12, not near_end)
    elif size == 16:
        _move_pixels(w, 16, True)
    else:
        _move_pixels(w, size, False)


cdef inline void _move_pixels(Windows w, Py_ssize_t size, bint gathers) noexcept nogil:
    """A gather loads 4, 8 or 16 bytes of each."""
    cdef Py_ssize_t vector, i, unit = _load_size(min(size, 16)), kept = size * 16 // unit
    cdef vec v, order = (splat_block(ORDERS.two_of_six) if size == 6
                         else splat_block(ORDERS.closed_up[min(size, 3) - 1]))
    cdef const int32_t* offsets
    cdef char* dst
    for vector in range(w.vectors):
        offsets, dst = w.offsets + vector * LANES, w.results + w.starts[vector]
        _fetch_ahead(w, vector, min(size, 16))
        if not gathers:
            for i in range(LANES):
                memcpy(dst + i * size, w.base + offsets[i], size)
            continue
        for i in range(unit // 4):
            v = (gather32(w.base, offsets) if unit == 4
                 else gather64(w.base, offsets + i * LANES // 2, 2) if unit == 8
                 else gather_blocks(w.base, offsets + i * LANES // 4, 1))
            if size == unit:
                store(dst + i * VEC_BYTES, v)
            else:
                store_block_starts(dst + i * kept * VEC_BLOCKS, kept,
                                   shuffle_bytes(v, order) if size < 8 else v)
