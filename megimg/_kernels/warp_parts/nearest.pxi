# Nearest moves bytes, so it keeps any dtype exact.

cdef void _copy_nearest(const Job* job, const Span* span, const Plane* plane, Py_ssize_t first,
                        Run run) noexcept nogil:
    cdef Py_ssize_t i, size = job.pixel_bytes
    cdef const char* pixel
    if run.place == EDGE:
        for i in range(first, run.end):
            pixel = _backdrop(job, plane, i)
            if not _is_void(job, span, i, EDGE):
                _find_taps(job, span, plane, i, EDGE, 1, &pixel)
            _copy_small(plane.line + i * size, pixel, size)
        return

    cdef Windows w = Windows(_window_base(job, span, plane), 0, run.end - first,
                             <const int32_t*>span.offsets + first, NULL, plane.line + first * size)
    if size == 1:
        _gather_pixels(w, 1)
    elif size == 2:
        _gather_pixels(w, 2)
    elif size == 3:
        _gather_pixels(w, 3)
    elif size == 4:
        _gather_pixels(w, 4)
    elif size <= 8:  # from left to right, each a little too long
        _copy_pixels(w, size, 8)
    elif 12 <= size <= 16:
        _copy_pixels(w, size, 16)
    else:
        _copy_pixels(w, size, size)


cdef inline void _gather_pixels(Windows w, int size) noexcept nogil:
    cdef vec order = load_blocks(CLOSED_UP[size - 1], 0), pixels
    cdef Py_ssize_t vector, i
    for vector in range(ceil_div(w.count, LANES)):
        i = vector * LANES
        pixels = gather32(w.base, w.offsets + i)
        if size == 4:
            store(w.dst + 4 * i, pixels)
        else:
            store_blocks(w.dst + i * size, 4 * size, shuffle_bytes(pixels, order))


cdef inline void _copy_pixels(Windows w, Py_ssize_t size, Py_ssize_t unit) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(0, w.count, 4):
        for j in range(4):
            memcpy(w.dst + (i + j) * size, w.base + w.offsets[i + j], unit)
