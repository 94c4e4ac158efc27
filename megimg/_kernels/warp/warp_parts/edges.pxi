# Pixels that are dealt with one by one: voids, edges, and those with more than four lanes.

cdef enum:
    SPARE_ROW = MAX_TAPS * 16  # bytes
    SPARE_BYTES = LANES * MAX_TAPS * SPARE_ROW + 4 * VEC_BYTES  # windows, and their results


cdef inline Py_ssize_t _start_of(const Job* job, const Tile* tile, size_t i) noexcept nogil:
    """Bytes from the tile's corner to the result of its pixel `i`."""
    return tile.starts[i // LANES] + <Py_ssize_t>(i % LANES) * job.pixel_bytes


cdef inline const char* _backdrop(const Plane* plane, Py_ssize_t start) noexcept nogil:
    """What the pixel at `start` sees outside the source."""
    return plane.under + start if plane.under else plane.fill


cdef inline void _copy_small(char* dst, const char* src, Py_ssize_t size) noexcept nogil:
    """memcpy, without the call for up to 32 bytes."""
    if size == 1:
        dst[0] = src[0]
    elif size < 4:
        _copy_ends(dst, src, size, 2)
    elif size <= 8:
        _copy_ends(dst, src, size, 4)
    elif size <= 16:
        _copy_ends(dst, src, size, 8)
    elif size <= 32:
        _copy_ends(dst, src, size, 16)
    else:
        memcpy(dst, src, size)


cdef inline void _copy_ends(char* dst, const char* src, Py_ssize_t size, int unit) noexcept nogil:
    memcpy(dst, src, unit)
    memcpy(dst + size - unit, src + size - unit, unit)


cdef void _clear_voids(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    cdef Py_ssize_t i, start
    for i in range(tile.void_count):
        start = _start_of(job, tile, tile.voids[i])
        _copy_small(plane.results + start, _backdrop(plane, start), job.pixel_bytes)


cdef void _clear_tile(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    if plane.under:
        memcpy(plane.results, plane.under,
               (tile.height - 1) * tile.stride + tile.padded_width * job.pixel_bytes)
    else:
        _fill_box(plane.results, tile.stride, tile.height, tile.padded_width, plane.fill,
                  job.pixel_bytes)


cdef void _fill_box(char* dst, Py_ssize_t stride, Py_ssize_t height, Py_ssize_t width,
                    const char* pixel, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t total = width * size, row
    if stride == total:
        total, height = total * height, 1
    if size == 1 or memcmp(pixel, pixel + 1, size - 1) == 0:
        for row in range(height):
            memset(dst + row * stride, pixel[0], total)
        return
    memcpy(dst, pixel, size)
    while size < total:
        memcpy(dst + size, dst, min(size, total - size))
        size *= 2
    for row in range(1, height):
        memcpy(dst + row * stride, dst, total)


cdef inline void _find_taps(const Job* job, const Tile* tile, const Plane* plane, Py_ssize_t i,
                            bint edge, int count, const char** taps) noexcept nogil:
    """Point at each pixel in the window of the tile's pixel `i`, row by row."""
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef Py_ssize_t k, j, y
    cdef const char* first
    if not edge:
        first = plane.windows + tile.offsets[i]
        for k in range(count):
            for j in range(count):
                taps[k * count + j] = first + k * job.src.row_stride + j * job.pixel_bytes
        return
    cdef const char* backdrop = _backdrop(plane, _start_of(job, tile, i))
    for j in range(count):
        columns[j] = job.pixel_bytes * border_index(tile.x[i] - job.before + j, job.src.width,
                                                    job.border)
    for k in range(count):
        y = border_index(tile.y[i] - job.before + k, job.src.height, job.border)
        for j in range(count):
            taps[k * count + j] = (backdrop if y | columns[j] < 0
                                   else plane.src + y * job.src.row_stride + columns[j])


cdef void _sample_edges(const Job* job, Tile* tile, const Plane* plane, char* spare) noexcept nogil:
    cdef const char* pixel
    cdef Py_ssize_t i
    if job.form != WHOLE:
        _blend_listed(job, tile, plane, tile.edges, tile.edge_count, True, spare)
        return
    for i in range(tile.edge_count):
        _find_taps(job, tile, plane, tile.edges[i], True, 1, &pixel)
        _copy_small(plane.results + _start_of(job, tile, tile.edges[i]), pixel, job.pixel_bytes)


cdef void _blend_many_lanes(const Job* job, Tile* tile, const Plane* plane,
                            char* spare) noexcept nogil:
    cdef uint16_t[AREA] pixels
    cdef Py_ssize_t i
    for i in range(tile.vectors * LANES):
        pixels[i] = <uint16_t>i
    _blend_listed(job, tile, plane, pixels, tile.vectors * LANES, False, spare)


cdef void _blend_listed(const Job* job, Tile* tile, const Plane* plane, const uint16_t* pixels,
                        Py_ssize_t count, bint edge, char* spare) noexcept nogil:
    cdef Py_ssize_t i
    if job.src.lanes > 4 and (job.src.lanes >= LANES or TABLE_BYTES == 64):
        for i in range(count):
            _blend_wide_pixel(job, tile, plane, pixels[i], edge)
        return
    for i in range(ceil_div(count, LANES)):
        _blend_copies(job, tile, plane, pixels + i * LANES, min(count - i * LANES, LANES),
                      edge, spare)


cdef inline void _blend_copies(const Job* job, Tile* tile, const Plane* plane,
                               const uint16_t* pixels, Py_ssize_t count, bint edge,
                               char* spare) noexcept nogil:
    """Up to a vector of pixels, four lanes at a time. Their weights go after the tile's."""
    cdef int32_t[WIDEST] offsets
    cdef char* blended = spare + LANES * MAX_TAPS * SPARE_ROW
    cdef Py_ssize_t size = job.src.sample_bytes, start = 0, lane, i, k, part
    cdef int taps = job.taps
    cdef Windows w
    memset(&w, 0, sizeof(w))
    memset(offsets, 0, sizeof(offsets))
    w.base, w.stride, w.vectors, w.offsets = spare, SPARE_ROW, 1, offsets
    w.across, w.results, w.starts = tile.across[0] + AREA, blended, &start
    for i in range(LANES):  # the last pixel fills the vector
        offsets[i] = <int32_t>(min(i, count - 1) * taps * SPARE_ROW)
        for k in range(taps == 2, taps):
            memcpy(&tile.across[k][AREA + i], &tile.across[k][pixels[min(i, count - 1)]], 4)
            memcpy(&tile.down[k][AREA + i], &tile.down[k][pixels[min(i, count - 1)]], 4)
    for lane in range(0, job.src.lanes, 4):
        part = min(job.src.lanes - lane, 4) * size
        for i in range(count):
            if taps == 2:
                _copy_window(job, tile, plane, pixels[i], edge, 2, lane * size, part,
                             spare + offsets[i])
            else:
                _copy_window(job, tile, plane, pixels[i], edge, taps, lane * size, part,
                             spare + offsets[i])
        _blend(job, w, part // size)
        for i in range(count):
            _copy_small(plane.results + _start_of(job, tile, pixels[i]) + lane * size,
                        blended + i * part, part)


cdef inline void _copy_window(const Job* job, const Tile* tile, const Plane* plane, Py_ssize_t i,
                              bint edge, int count, Py_ssize_t skip, Py_ssize_t size,
                              char* spare) noexcept nogil:
    """`size` bytes of each tap, after its first `skip`."""
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef Py_ssize_t k, y, stride = job.src.row_stride
    if (edge and size == job.pixel_bytes and job.border < CONSTANT
            and job.across.first <= tile.x[i] <= job.across.last):  # only rows cross the boundary
        for k in range(count):
            y = border_index(tile.y[i] - job.before + k, job.src.height, job.border)
            _copy_small(spare + k * SPARE_ROW,
                        plane.src + y * stride + (tile.x[i] - job.before) * size, count * size)
        return
    _find_taps(job, tile, plane, i, edge, count, taps)
    if size == 1:
        _copy_taps(taps, count, skip, 1, spare)
    elif size == 4:
        _copy_taps(taps, count, skip, 4, spare)
    else:
        _copy_taps(taps, count, skip, size, spare)


cdef inline void _copy_taps(const char** taps, int count, Py_ssize_t skip, Py_ssize_t size,
                            char* spare) noexcept nogil:
    cdef Py_ssize_t k, j
    for k in range(count):
        for j in range(count):
            _copy_small(spare + k * SPARE_ROW + j * size, taps[k * count + j] + skip, size)


cdef inline float _stored_weight(const float* weights, Py_ssize_t k, int count) noexcept nogil:
    if count == 1:
        return 1
    return <float>1 - weights[PITCH] if count == 2 and k == 0 else weights[k * PITCH]


cdef inline void _blend_wide_pixel(const Job* job, const Tile* tile, const Plane* plane,
                                   Py_ssize_t i, bint edge) noexcept nogil:
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef float[MAX_TAPS] across, down
    cdef char* dst = plane.results + _start_of(job, tile, i)
    cdef Py_ssize_t k, size = job.src.sample_bytes
    if job.form == PACKED:
        _linear_weights(tile.across[1] + i, across)
    else:
        for k in range(job.taps):
            across[k] = _stored_weight(tile.across[0] + i, k, job.taps)
            down[k] = _stored_weight(tile.down[0] + i, k, job.taps)
            if size == 1:
                across[k] = rint(across[k] * 16384) / 16384
    if job.taps == 2:
        _find_taps(job, tile, plane, i, edge, 2, taps)
        _blend_wide_sized(taps, across, down, 2, job.src.lanes, dst, size)
    else:
        _find_taps(job, tile, plane, i, edge, job.taps, taps)
        _blend_wide_sized(taps, across, down, job.taps, job.src.lanes, dst, size)


cdef inline void _blend_wide_sized(const char** taps, const float* across, const float* down,
                                   int count, Py_ssize_t lanes, char* dst,
                                   Py_ssize_t size) noexcept nogil:
    if size == 1:
        _blend_wide(taps, across, down, count, lanes, dst, 1)
    elif size == 2:
        _blend_wide(taps, across, down, count, lanes, dst, 2)
    else:
        _blend_wide(taps, across, down, count, lanes, dst, 4)
