"""The sRGB transfer function and its inverse, for Lab and for `linear_light`.

Floats in, floats out, BATCH vectors at a time. The powers 2.4 and 1 / 2.4 are made from inverse
roots, whose iterations overlap across the batch. `srgb_transfer` takes a run of any length.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from ..common.floats cimport linear_byte, srgb_byte
from ..common.pixels cimport F64, Sample, bytes_of
from ..simd cimport VEC_BYTES, bit_and, bit_xor, load, select_bytes, store, vec
from .real_math cimport abs_real, add, inverse_roots, less, line, max_real, mul, number, power

cdef enum:
    GROUPS = 4  # of three vectors, converted together: what a vector of bytes widens to
    BATCH = 12


cdef inline vec with_toe(vec x, double knee, double slope, double offset, vec curve,
                         bint wide) noexcept nogil:
    """`curve` where x is past the knee, and a straight line up to there."""
    return select_bytes(less(number(knee, wide), x, wide), curve, line(x, slope, offset, wide))


cdef inline void decode_srgb(vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        bases[i] = line(abs_real(v[i], wide), 1 / 1.055, 0.055 / 1.055, wide)
    inverse_roots(bases, roots, BATCH, 5, wide)
    for i in range(BATCH):
        curve = power(mul(bases[i], roots[i], wide), 3, wide)  # ** 2.4
        v[i] = with_toe(v[i], 0.04045, 1 / 12.92, 0, curve, wide)


cdef inline void encode_srgb(vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        bases[i] = max_real(v[i], number(0.001, wide), wide)
    inverse_roots(bases, roots, BATCH, 12, wide)
    for i in range(BATCH):
        curve = mul(v[i], power(roots[i], 7, wide), wide)  # ** (1 / 2.4)
        curve = add(curve, line(curve, 0.055, -0.055, wide), wide)  # so that 1 gives exactly 1
        v[i] = with_toe(v[i], 0.04045 / 12.92, 12.92, 0, curve, wide)


cdef inline void _transfer_batch(const char* src, char* dst, double full, bint encodes,
                                 bint wide) noexcept nogil:
    """Negative values mirror the positive ones. What is not finite stays as it is."""
    cdef vec[BATCH] v
    cdef vec given, scale = number(full if encodes else 1 / full, wide)
    cdef int i
    if full == 255 and not wide:
        for i in range(BATCH):
            given = load(src + i * VEC_BYTES)
            store(dst + i * VEC_BYTES, srgb_byte(given) if encodes else linear_byte(given))
        return
    for i in range(BATCH):
        v[i] = abs_real(load(src + i * VEC_BYTES), wide)
        if not encodes:
            v[i] = mul(v[i], scale, wide)
    if encodes:
        encode_srgb(v, wide)
    else:
        decode_srgb(v, wide)
    for i in range(BATCH):
        given = load(src + i * VEC_BYTES)
        if encodes:
            v[i] = mul(v[i], scale, wide)
        v[i] = bit_xor(v[i], bit_and(given, number(-0.0, wide)))
        store(dst + i * VEC_BYTES,
              select_bytes(less(abs_real(given, wide), number(INFINITY, wide), wide), v[i], given))


cdef inline void srgb_transfer(const void* src, void* dst, Py_ssize_t count, Sample sample,
                               double full, bint encodes) noexcept nogil:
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
            _transfer_batch(values, results, full, encodes, True)
        else:
            _transfer_batch(values, results, full, encodes, False)
        if results == <char*>last:
            memcpy(<char*>dst + at, last, size - at)
        at += sizeof(last)
