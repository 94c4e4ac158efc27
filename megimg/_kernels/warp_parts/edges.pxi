# Pixels whose taps must be found one by one: on an edge, or with more than four lanes.

cdef enum:
    PATCH_ROW = MAX_TAPS * 16  # bytes
    PATCH_BYTES = LANES * MAX_TAPS * PATCH_ROW + 16


cdef inline const char* _window_base(const Job* job, const Span* span,
                                     const Plane* plane) noexcept nogil:
    """The first tap of the window at offset 0."""
    return (plane.src + (span.origin - job.before) * job.src.row_stride
            - job.before * job.pixel_bytes)


cdef inline bint _is_void(const Job* job, const Span* span, Py_ssize_t i,
                          Place place) noexcept nogil:
    """Whether pixel `i` of the span sees nothing of the source."""
    return place == EDGE and not (job.across.void_before <= span.x[i] <= job.across.void_after
                                  and job.down.void_before <= span.y[i] <= job.down.void_after)


cdef inline const char* _backdrop(const Job* job, const Plane* plane, Py_ssize_t i) noexcept nogil:
    """What pixel `i` sees outside the source."""
    if job.border == TRANSPARENT:
        return plane.under + i * job.pixel_bytes
    return plane.fill


cdef inline void _find_taps(const Job* job, const Span* span, const Plane* plane, Py_ssize_t i,
                            Place place, int count, const char** taps) noexcept nogil:
    """Point at each pixel in the window of the span's pixel `i`, row by row."""
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef const char* backdrop = _backdrop(job, plane, i)
    cdef Py_ssize_t k, j, y
    if place == INSIDE:
        for k in range(count):
            for j in range(count):
                taps[k * count + j] = (_window_base(job, span, plane) + span.offsets[i]
                                       + k * job.src.row_stride + j * job.pixel_bytes)
        return
    for j in range(count):
        columns[j] = job.pixel_bytes * border_index(span.x[i] - job.before + j, job.src.width,
                                                    job.border)
    for k in range(count):
        y = border_index(span.y[i] - job.before + k, job.src.height, job.border)
        for j in range(count):
            taps[k * count + j] = (backdrop if y | columns[j] < 0
                                   else plane.src + y * job.src.row_stride + columns[j])


cdef inline void _copy_small(char* dst, const char* src, Py_ssize_t size) noexcept nogil:
    """memcpy, without the call for up to 16 bytes."""
    if size == 1:
        dst[0] = src[0]
    elif size <= 4:
        memcpy(dst, src, 2)
        memcpy(dst + size - 2, src + size - 2, 2)
    elif size <= 8:
        memcpy(dst, src, 4)
        memcpy(dst + size - 4, src + size - 4, 4)
    elif size <= 16:
        memcpy(dst, src, 8)
        memcpy(dst + size - 8, src + size - 8, 8)
    else:
        memcpy(dst, src, size)


cdef void _repeat_pixel(const Job* job, const Plane* plane, const char* pixel, Py_ssize_t first,
                        Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t size = job.pixel_bytes, total = (end - first) * size, done = 0, i
    cdef char* dst = plane.line + first * size
    cdef vec[3] pattern
    if size == 1 or memcmp(pixel, pixel + 1, size - 1) == 0:
        memset(dst, pixel[0], total)
        return
    if 48 % size == 0:  # three vectors hold whole pixels
        for i in range(48 // size):
            _copy_small(<char*>pattern + i * size, pixel, size)
        for i in range(1, VEC_BYTES // 16):
            memcpy(<char*>pattern + 48 * i, pattern, 48)
        while done + 3 * VEC_BYTES <= total:
            for i in range(3):
                store(dst + done + i * VEC_BYTES, pattern[i])
            done += 3 * VEC_BYTES
        memcpy(dst + done, pattern, total - done)
        return
    memcpy(dst, pixel, size)
    while size < total:
        memcpy(dst + size, dst, min(size, total - size))
        size *= 2


cdef void _sample_corner(const Job* job, Span* span, const Plane* plane, Py_ssize_t first,
                         Py_ssize_t end, char* patch) noexcept nogil:
    """Under replicate, a whole quarter of the plane beyond the image reads this one window."""
    cdef const char* window = _window_base(job, span, plane) + span.offsets[first]
    cdef int32_t[SPAN] zeros
    cdef Py_ssize_t k
    if job.nearest:
        _repeat_pixel(job, plane, window, first, end)
        return
    for k in range(job.taps):
        memcpy(patch + k * PATCH_ROW, window + k * job.src.row_stride, job.taps * job.pixel_bytes)
    memset(zeros, 0, sizeof(zeros))
    _blend(job, span, patch, PATCH_ROW, zeros, first, end - first, job.src.lanes,
           plane.line + first * job.pixel_bytes)


cdef inline void _copy_window(const Job* job, const Span* span, const Plane* plane, Py_ssize_t i,
                              Place place, int count, Py_ssize_t skip, Py_ssize_t size,
                              char* patch) noexcept nogil:
    """`size` bytes of each tap, after its first `skip`."""
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef Py_ssize_t k, j
    _find_taps(job, span, plane, i, place, count, taps)
    for k in range(count):
        for j in range(count):
            _copy_small(patch + k * PATCH_ROW + j * size, taps[k * count + j] + skip, size)


cdef void _blend_through_patch(const Job* job, Span* span, const Plane* plane,
                               Py_ssize_t first, Place place, char* patch) noexcept nogil:
    """One vector of pixels, four lanes at a time."""
    cdef char* line = plane.line + first * job.pixel_bytes
    cdef int32_t[LANES] offsets
    cdef char[5 * VEC_BYTES] blended
    cdef Py_ssize_t size = job.src.sample_bytes, lane, i, part
    for lane in range(0, job.src.lanes, 4):
        part = min(job.src.lanes - lane, 4) * size
        for i in range(LANES):
            offsets[i] = <int32_t>(i * job.taps * PATCH_ROW)
            if _is_void(job, span, first + i, place):
                continue
            if job.taps == 2:
                _copy_window(job, span, plane, first + i, place, 2, lane * size, part,
                             patch + offsets[i])
            else:
                _copy_window(job, span, plane, first + i, place, job.taps, lane * size, part,
                             patch + offsets[i])
        _blend(job, span, patch, PATCH_ROW, offsets, first, LANES, part // size, blended)
        for i in range(LANES):
            _copy_small(line + i * job.pixel_bytes + lane * size,
                        _backdrop(job, plane, first + i) + lane * size
                        if _is_void(job, span, first + i, place) else blended + i * part, part)


cdef void _blend_wide_pixels(const Job* job, const Span* span, const Plane* plane,
                             Py_ssize_t first, Run run) noexcept nogil:
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef float[MAX_TAPS] across, down
    cdef Py_ssize_t i, k, lanes = job.src.lanes
    cdef char* dst
    for i in range(first, min(run.end, span.count)):
        dst = plane.line + i * job.pixel_bytes
        if _is_void(job, span, i, run.place):
            memcpy(dst, _backdrop(job, plane, i), job.pixel_bytes)
            continue
        for k in range(job.taps == 2, job.taps):
            across[k], down[k] = span.across[k][i], span.down[k][i]
        if job.taps == 2:
            across[0], down[0] = <float>1 - across[1], <float>1 - down[1]
            _find_taps(job, span, plane, i, run.place, 2, taps)
            _blend_wide_sized(taps, across, down, 2, lanes, dst, job.src.sample_bytes)
        else:
            _find_taps(job, span, plane, i, run.place, job.taps, taps)
            _blend_wide_sized(taps, across, down, job.taps, lanes, dst, job.src.sample_bytes)


cdef inline void _blend_wide_sized(const char** taps, const float* across, const float* down,
                                   int count, Py_ssize_t lanes, char* dst,
                                   Py_ssize_t size) noexcept nogil:
    if size == 1:
        _blend_wide(taps, across, down, count, lanes, dst, 1)
    elif size == 2:
        _blend_wide(taps, across, down, count, lanes, dst, 2)
    else:
        _blend_wide(taps, across, down, count, lanes, dst, 4)
