# From windows of RGBA in uint8 to their sums, with each colour weighed by its alpha.
#
# Chosen for `premultiply`, in place of a float32 copy of the source, and it gives that copy's bits:
# taps become light as in floats.pxd, and are summed as in blend_floats.pxd. Fractions are FLOATS,
# since dividing by a small alpha would magnify the rounding of packed ones.

from ..common.pixels cimport least_alpha
from ..simd cimport (add_f32, afresh, div_f32, field32, gather32x2, i32_to_f32, less_f32,
                     mul_add_f32, mul_f32, select_bytes, splat_f32, truncate_f32_to_i32, vec)
from .blend_bytes cimport store_bytes
from .tile cimport MAX_TAPS, PITCH, VEC_PIXELS
from .weights cimport load_weight
from .windows cimport Windows, prefetch_windows


cdef inline void blend_by_alpha(Windows w, int taps, bint linear) noexcept nogil:
    """Each vector is stored while the next is summed, which hides the division's latency."""
    cdef vec[4] sums, row_sums, last
    cdef vec left, right, weight
    cdef Py_ssize_t vector, i
    cdef char* dst = w.results + w.starts[0]
    cdef int k, j, c
    for c in range(4):
        last[c] = splat_f32(0)
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        prefetch_windows(w, vector, 4)
        for c in range(4):
            sums[c] = splat_f32(0)
        for k in range(taps):
            for c in range(4):
                row_sums[c] = splat_f32(0)
            for j in range(0, taps, 2):
                gather32x2(w.base + k * w.stride + 4 * j, afresh(w.offsets + i), &left, &right)
                _add_light(left, load_weight(w.horizontal + i, j, linear, 0), row_sums)
                _add_light(right, load_weight(w.horizontal + i, j + 1, linear, 0), row_sums)
            weight = load_weight(w.horizontal + MAX_TAPS * PITCH + i, k, linear, 0)
            for c in range(4):
                sums[c] = mul_add_f32(row_sums[c], weight, sums[c])
        _store_straight(dst, last)
        dst = w.results + w.starts[vector]
        for c in range(4):
            last[c] = sums[c]
    _store_straight(dst, last)


cdef inline void _add_light(vec pixels, vec weight, vec* sums) noexcept nogil:
    cdef vec unit = splat_f32(1.0 / 255), alpha = mul_f32(i32_to_f32(field32(pixels, 3, 1)), unit)
    cdef vec gain = mul_f32(unit, alpha)
    cdef int c
    for c in range(3):
        sums[c] = mul_add_f32(mul_f32(i32_to_f32(field32(pixels, c, 1)), gain), weight, sums[c])
    sums[3] = mul_add_f32(alpha, weight, sums[3])


cdef inline void _store_straight(char* dst, const vec* light) noexcept nogil:
    cdef vec gain = select_bytes(less_f32(light[3], splat_f32(least_alpha(255))), splat_f32(0),
                                 div_f32(splat_f32(1), light[3]))
    cdef vec[4] channels
    cdef int c
    for c in range(4):
        channels[c] = mul_f32(mul_f32(light[c], gain) if c < 3 else light[c], splat_f32(255))
        channels[c] = truncate_f32_to_i32(add_f32(channels[c], splat_f32(0.5)))
    store_bytes(dst, channels, 4)
