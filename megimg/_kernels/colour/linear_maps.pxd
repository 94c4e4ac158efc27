"""A 3x4 matrix times each pixel, in floats: a run of three channels in, one or three out.

It serves grey, YUV and the other linear conversions of uint16 and floats, and their gradients.
uint16 is widened to float32 and rounded back. A run must hold a vector of each channel.
"""

from ..common.pixels cimport F64, U16, Sample, bytes_of
from ..simd cimport (VEC_BYTES, add_f32, i32_to_f32, narrow_i32_to_u16, prefetch, splat_f32,
                     stream, truncate_f32_to_i32, vec)
from .channels cimport Run, load_channels, load_colours, next_step, store_channels, store_colours
from .conversion cimport Reals
from .fixed_point cimport widen_half
from .real_math cimport Real, mul, mul_add, splat_real


cdef inline vec row_times(const Real* row, const vec* v, bint wide) noexcept nogil:
    cdef vec total = splat_real(&row[3], wide)
    cdef int i
    for i in range(3):
        total = mul_add(v[i], splat_real(&row[i], wide), total, wide)
    return total


cdef inline vec round_to_i32(vec v) noexcept nogil:
    """To int32, rightly for whatever will not be clamped to 0."""
    return truncate_f32_to_i32(add_f32(v, splat_f32(0.5)))


cdef inline vec _weighted_reals(const Real* row, const vec* v, Sample sample) noexcept nogil:
    if sample != U16:
        return row_times(row, v, sample == F64)
    cdef vec[3] reals
    cdef vec[2] halves
    cdef int half, i
    for half in range(2):
        for i in range(3):
            reals[i] = i32_to_f32(widen_half(v[i], 2, half))
        halves[half] = round_to_i32(row_times(row, reals, False))
    return narrow_i32_to_u16(halves[0], halves[1])


cdef inline void apply_matrix(const Reals* plan, Run src, Run dst, Py_ssize_t length,
                              Sample sample, bint streams) noexcept nogil:
    cdef Real[3][4] rows = plan.matrices[0]  # a copy, which can stay in registers
    cdef vec[3] v, result
    cdef int i
    cdef Py_ssize_t at = 0
    while at >= 0:
        load_colours(&src, at, bytes_of(sample), v)
        for i in range(src.channels if streams and not src.planar else 0):
            if i * VEC_BYTES % 64 == 0:
                prefetch(src.planes[0] + src.channels * at + i * VEC_BYTES + 2048)
        result[0] = _weighted_reals(rows[0], v, sample)
        if dst.channels == 1 and streams and <size_t>(dst.planes[0] + at) % VEC_BYTES == 0:
            stream(dst.planes[0] + at, result[0])
        elif dst.channels == 1:
            store_channels(&dst, at, 1, False, result)
        else:
            result[1] = _weighted_reals(rows[1], v, sample)
            result[2] = _weighted_reals(rows[2], v, sample)
            store_colours(&dst, at, bytes_of(sample), result)
        at = next_step(at, VEC_BYTES, length)


cdef inline void apply_column(const Reals* plan, Run src, Run dst, Py_ssize_t length,
                              bint wide) noexcept nogil:
    """One channel times the matrix's first column, which is grey's gradient."""
    cdef vec[3] result
    cdef vec grey
    cdef Py_ssize_t at = 0
    cdef int i
    while at >= 0:
        load_channels(&src, at, 1, &grey)
        for i in range(3):
            result[i] = mul(grey, splat_real(&plan.matrices[0][i][0], wide), wide)
        store_channels(&dst, at, 3, dst.channels == 4, result)
        at = next_step(at, VEC_BYTES, length)
