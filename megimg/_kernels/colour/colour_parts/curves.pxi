# The sRGB curve, both ways and a BATCH of vectors at a time: for Lab, and for `linear_light`.

cdef inline vec _with_toe(vec x, double knee, double slope, double offset, vec curve,
                          bint wide) noexcept nogil:
    """`curve` where x is past the knee, and a straight line up to there."""
    return select_bytes(_less(_number(knee, wide), x, wide), curve, _line(x, slope, offset, wide))


cdef inline void _decode_srgb(vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        bases[i] = _line(_abs(v[i], wide), 1 / 1.055, 0.055 / 1.055, wide)
    _inverse_roots(bases, roots, BATCH, 5, wide)
    for i in range(BATCH):
        curve = _power(_mul(bases[i], roots[i], wide), 3, wide)  # ** 2.4
        v[i] = _with_toe(v[i], 0.04045, 1 / 12.92, 0, curve, wide)


cdef inline void _encode_srgb(vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        bases[i] = _max(v[i], _number(0.001, wide), wide)
    _inverse_roots(bases, roots, BATCH, 12, wide)
    for i in range(BATCH):
        curve = _mul(v[i], _power(roots[i], 7, wide), wide)  # ** (1 / 2.4)
        curve = _add(curve, _line(curve, 0.055, -0.055, wide), wide)  # so that 1 gives exactly 1
        v[i] = _with_toe(v[i], 0.04045 / 12.92, 12.92, 0, curve, wide)


cdef inline void _bend_batch(const char* src, char* dst, double full, bint encodes,
                             bint wide) noexcept nogil:
    """Negative values mirror the positive ones. What is not finite stays as it is."""
    cdef vec[BATCH] v
    cdef vec given, scale = _number(full if encodes else 1 / full, wide)
    cdef int i
    for i in range(BATCH):
        v[i] = _abs(load(src + i * VEC_BYTES), wide)
        if not encodes:
            v[i] = _mul(v[i], scale, wide)
    if encodes:
        _encode_srgb(v, wide)
    else:
        _decode_srgb(v, wide)
    for i in range(BATCH):
        given = load(src + i * VEC_BYTES)
        if encodes:
            v[i] = _mul(v[i], scale, wide)
        v[i] = bit_xor(v[i], bit_and(given, _number(-0.0, wide)))
        store(dst + i * VEC_BYTES,
              select_bytes(_less(_abs(given, wide), _number(INFINITY, wide), wide), v[i], given))


cdef void _bend(const void* src, void* dst, Py_ssize_t count, Sample sample, double full,
                bint encodes) noexcept nogil:
    """A `Curve`."""
    cdef vec[BATCH] last
    cdef Py_ssize_t size = count * bytes_of(sample), at = 0
    cdef const char* values
    cdef char* results
    while at < size:
        values, results = <const char*>src + at, <char*>dst + at
        if size - at < <Py_ssize_t>sizeof(last):
            memset(last, 0, sizeof(last))
            values = results = <char*>memcpy(last, values, size - at)
        if sample == F64:
            _bend_batch(values, results, full, encodes, True)
        else:
            _bend_batch(values, results, full, encodes, False)
        if results == <char*>last:
            memcpy(<char*>dst + at, last, size - at)
        at += sizeof(last)
