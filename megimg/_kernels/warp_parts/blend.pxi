# The weighted sums. Each row of a window is summed from left to right, and the rows from the top.

cdef enum:
    MAX_OVERREAD = 4  # bytes

# To four pixels of one to four bytes: from their channels, and from a 32-bit lane each.
cdef uint8_t[4][16] PIXEL_ORDER, CLOSED_UP
cdef int _size_of, _byte
for _size_of in range(1, 5):
    for _byte in range(16):
        PIXEL_ORDER[_size_of - 1][_byte] = _byte % _size_of * 4 + _byte // _size_of % 4
        CLOSED_UP[_size_of - 1][_byte] = _byte // _size_of % 4 * 4 + _byte % _size_of


# Pixels whose windows all have rows `stride` apart.
cdef struct Windows:
    const char* base  # the first tap of a window at offset 0
    Py_ssize_t stride, count
    const int32_t* offsets
    const float* across  # the first pixel's weights, in rows of SPAN; those down follow
    char* dst


cdef void _blend(const Job* job, Span* span, const char* base, Py_ssize_t stride,
                 const int32_t* offsets, Py_ssize_t first, Py_ssize_t count, Py_ssize_t lanes,
                 char* dst) noexcept nogil:
    """`count` pixels of up to four `lanes`, from the span's `first`. Spoils 16 bytes after them."""
    cdef Windows windows = Windows(base, stride, count, offsets, &span.across[0][first], dst)
    if job.src.sample == U8:
        _choose_lanes(&windows, job.taps, lanes, <uint8_t*>NULL)
    elif job.src.sample == U16:
        _choose_lanes(&windows, job.taps, lanes, <uint16_t*>NULL)
    else:
        _choose_lanes(&windows, job.taps, lanes, <float*>NULL)


ctypedef fused tuned:
    uint8_t
    uint16_t
    float


cdef void _choose_lanes(const Windows* windows, int taps, Py_ssize_t lanes,
                        tuned* kind) noexcept nogil:
    if lanes == 1:
        _choose_taps(windows, taps, sizeof(tuned), 1)
    elif lanes == 2:
        _choose_taps(windows, taps, sizeof(tuned), 2)
    elif lanes == 3:
        _choose_taps(windows, taps, sizeof(tuned), 3)
    else:
        _choose_taps(windows, taps, sizeof(tuned), 4)


cdef inline void _choose_taps(const Windows* windows, int taps, int size, int lanes) noexcept nogil:
    if taps == 2 and size == 1:
        _blend_linear_bytes(windows[0], lanes)
    elif taps == 2:
        _blend_linear(windows[0], size, lanes)
    elif taps == 4:
        _blend_pixels(windows[0], 4, size, lanes)
    else:
        _blend_pixels(windows[0], taps, size, lanes)


cdef inline void _blend_linear(Windows w, int size, int lanes) noexcept nogil:
    cdef vec[4] sums, row_sums
    cdef vec left, right, lower
    cdef Py_ssize_t vector, i
    cdef int k
    for vector in range(ceil_div(w.count, LANES)):
        i = vector * LANES
        right, lower = load(w.across + SPAN + i), load(w.across + (MAX_TAPS + 1) * SPAN + i)
        left = sub_f32(splat_f32(1), right)
        _fill(sums, _rounding(size))
        for k in range(2):
            _fill(row_sums, 0)
            _add_pair(w.base + k * w.stride, w.offsets + i, left, right, row_sums, size, lanes)
            _add_row(row_sums, lower if k else sub_f32(splat_f32(1), lower), sums, size, lanes)
        _store_pixels(sums, w.dst + i * lanes * size, size, lanes)


cdef inline void _blend_pixels(Windows w, int taps, int size, int lanes) noexcept nogil:
    cdef vec[4] sums, row_sums
    cdef const float* across
    cdef Py_ssize_t vector, i, k, j
    for vector in range(ceil_div(w.count, LANES)):
        i = vector * LANES
        _fill(sums, _rounding(size))
        for k in range(taps):
            _fill(row_sums, 0)
            for j in range(0, taps, 2):
                across = w.across + j * SPAN + i
                _add_pair(w.base + k * w.stride + j * lanes * size, w.offsets + i, load(across),
                          load(across + SPAN), row_sums, size, lanes)
            _add_row(row_sums, load(w.across + (MAX_TAPS + k) * SPAN + i), sums, size, lanes)
        _store_pixels(sums, w.dst + i * lanes * size, size, lanes)


cdef inline float _rounding(int size) noexcept nogil:
    """What a sum starts from, so that an integer's need only be truncated."""
    return 0 if size == 4 else 0.5


cdef inline void _fill(vec* sums, float value) noexcept nogil:
    cdef int c
    for c in range(4):
        sums[c] = splat_f32(value)


cdef inline vec _plus_weighed(vec total, vec v, vec weight, int size) noexcept nogil:
    if size == 4:  # a zero weight must not touch a NaN or an infinity
        v = where_nonzero_f32(v, weight)
    return mul_add_f32(v, weight, total)


cdef inline void _add_pair(const char* base, const int32_t* offsets, vec left, vec right, vec* sums,
                           int size, int lanes) noexcept nogil:
    """Two neighbouring taps of each pixel's window."""
    cdef vec[8] words
    cdef int i, byte, count = (2 * lanes * size + 3) // 4
    cdef vec v
    for i in range(count // 2):
        gather32x2(base + 8 * i, offsets, words + 2 * i, words + 2 * i + 1)
    if count % 2:
        words[count - 1] = gather32(base + 4 * (count - 1), offsets)
    for i in range(2 * lanes):
        byte = i * size
        v = words[i] if size == 4 else i32_to_f32(field32(words[byte // 4], byte % 4, size))
        sums[i % lanes] = _plus_weighed(sums[i % lanes], v, left if i < lanes else right, size)


cdef inline void _add_row(const vec* row_sums, vec weight, vec* sums, int size,
                          int lanes) noexcept nogil:
    cdef int c
    for c in range(lanes):
        sums[c] = _plus_weighed(sums[c], row_sums[c], weight, size)


cdef inline void _store_pixels(vec* channels, char* dst, int size, int lanes) noexcept nogil:
    """Narrow and interleave four vectors of channels, of which the first `lanes` count."""
    cdef char[4 * VEC_BYTES] pixels
    cdef vec v
    cdef int c, i, unit = 4 * size
    for c in range(lanes if size < 4 else 0):
        channels[c] = truncate_f32_to_i32(channels[c])
    if size == 1:
        v = narrow_i32_to_i16(channels[0], channels[1])
        v = narrow_i16_to_u8(v, narrow_i32_to_i16(channels[2], channels[3]) if lanes > 2 else v)
        if lanes > 1:
            v = shuffle_bytes(v, load_blocks(PIXEL_ORDER[lanes - 1], 0))
        store_blocks(dst, 4 * lanes, v)
    elif lanes == 1 and size == 2:
        store_blocks(dst, 8, narrow_i32_to_u16(channels[0], channels[0]))
    elif lanes == 1:
        store(dst, channels[0])
    else:
        transpose(channels, 4)  # a pixel in each block
        for c in range(size):
            store_blocks(pixels + 16 * c, 4 * unit, channels[c] if size == 4
                         else narrow_i32_to_u16(channels[2 * c], channels[2 * c + 1]))
        for i in range(LANES):
            memcpy(dst + i * lanes * size, pixels + i * unit, unit)


cdef inline void _blend_wide(const char** taps, const float* across, const float* down, int count,
                             Py_ssize_t lanes, char* dst, int size) noexcept nogil:
    """One pixel of at least a vector's lanes, from `count` rows of as many `taps`."""
    cdef vec[4] sums
    cdef char[VEC_BYTES + 16] last
    cdef vec v, row_sum
    cdef bint in_bytes = size == 1 and count == 2
    cdef Py_ssize_t i, k, j, at
    for i in range(ceil_div(lanes, LANES)):
        at = min(i * LANES, lanes - LANES) * size
        _fill(sums, _rounding(size))
        for k in range(0 if in_bytes else count):
            row_sum = splat_f32(0)
            for j in range(count):
                if size == 4:
                    v = load(taps[k * count + j] + at)
                else:
                    v = i32_to_f32(load_u8_as_i32(taps[k * count + j] + at) if size == 1
                                   else load_u16_as_i32(taps[k * count + j] + at))
                row_sum = _plus_weighed(row_sum, v, splat_f32(across[j]), size)
            sums[0] = _plus_weighed(sums[0], row_sum, splat_f32(down[k]), size)
        if in_bytes:
            sums[0] = i32_to_f32(_mix_lanes(taps, at, across[1], down[1]))
        _store_pixels(sums, last, size, 1)
        memcpy(dst + at, last, LANES * size)
