"""How two vectors are combined: by a sum, a maximum or a minimum, in the *work* type.

Integers are summed in float32 or float64, whichever is exact for the window's area. Extremes keep
their type. Functions that take `work` and `op` by themselves must be given constants.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ..common.floats cimport load_as_f32
from ..common.pixels cimport F32, F64, I8, I16, I32, U8, U16, U32, Sample
from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, add_f32, add_f64, bit_xor, div_f32, div_f64, load_f32_as_f64,
                     load_once, max_f32, max_f64, max_i16, max_i8, max_u16, max_u8, min_i16, min_i8,
                     min_u16, min_u8, splat_f32, splat_f64, splat_i32, store, vec)
from .windows cimport Axis


cdef enum Operation:
    ADD
    MAX
    MIN


cdef struct Reducer:
    Sample work
    Operation op
    bint has_empty_windows
    Py_ssize_t lanes, pixel_bytes  # of a pixel in `work`


cdef inline Sample work_type(Sample sample, Operation op, const Axis* vertical,
                             const Axis* horizontal) noexcept nogil:
    if sample in (U32, I32, F64):
        return F64
    if op != ADD:
        return sample if sample <= I16 else F32
    # Up to these areas float32 holds the sum, and a quotient cannot round across a half.
    if sample <= I16:
        return F32 if vertical.size * horizontal.size <= (16384 if sample <= I8 else 64) else F64
    # A float sum loses a little with each addition in a row.
    return F32 if vertical.size <= 128 and (horizontal.sliding or horizontal.size <= 128) else F64


cdef inline bint can_load(Sample sample, Sample work) noexcept nogil:
    return sample == work or (work == F32 and sample <= I16) or (work == F64 and sample == F32)


cdef inline vec load_as(const char* src, Sample sample, Sample work) noexcept nogil:
    if sample == work:
        return load_once(src)
    return load_as_f32(src, sample) if work == F32 else load_f32_as_f64(src)


cdef inline vec combine(vec a, vec b, Sample work, Operation op) noexcept nogil:
    if op == ADD:
        return add_f32(a, b) if work == F32 else add_f64(a, b)
    if op == MAX:
        return _greater(a, b, work)
    if work >= F32:
        return _reversed(_greater(_reversed(a, work), _reversed(b, work), work), work)
    if work <= I8:
        return min_u8(a, b) if work == U8 else min_i8(a, b)
    return min_u16(a, b) if work == U16 else min_i16(a, b)


cdef inline vec _greater(vec a, vec b, Sample work) noexcept nogil:
    if work >= F32:
        return max_f32(a, b) if work == F32 else max_f64(a, b)
    if work <= I8:
        return max_u8(a, b) if work == U8 else max_i8(a, b)
    return max_u16(a, b) if work == U16 else max_i16(a, b)


cdef inline vec _reversed(vec v, Sample work) noexcept nogil:
    """Values in the opposite order."""
    if work >= F32:
        return bit_xor(v, splat_f32(-0.0) if work == F32 else splat_f64(-0.0))
    return bit_xor(v, splat_i32(-1))


cdef inline vec divided(vec v, double divisor, Sample work) noexcept nogil:
    return div_f32(v, splat_f32(divisor)) if work == F32 else div_f64(v, splat_f64(divisor))


cdef inline vec neutral(const Reducer* reducer) noexcept nogil:
    """What changes nothing that it is combined with."""
    cdef Sample work = reducer.work
    if reducer.op != ADD:
        return _least(work) if reducer.op == MAX else _reversed(_least(work), work)
    if reducer.has_empty_windows:  # whose sums should not be minus zero
        return splat_i32(0)
    return splat_f32(-0.0) if work == F32 else splat_f64(-0.0)


cdef inline vec _least(Sample work) noexcept nogil:
    if work in (U8, U16):
        return splat_i32(0)
    if work <= I16:
        return splat_i32(<int32_t>(0x80808080u if work == I8 else 0x80008000u))
    return splat_f32(-INFINITY) if work == F32 else splat_f64(-INFINITY)


cdef inline void fill_neutral(const Reducer* reducer, char* dst, Py_ssize_t size) noexcept nogil:
    """`size` bytes, rounded up to whole vectors."""
    cdef vec value = neutral(reducer)
    cdef Py_ssize_t i
    for i in range(ceil_div(size, VEC_BYTES)):
        store(dst + i * VEC_BYTES, value)
