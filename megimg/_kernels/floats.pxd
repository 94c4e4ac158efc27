# Runs of samples to and from float32, with 8- and 16-bit integers in vector code.

from .pixels cimport (F32, I8, I16, U8, U16, Pixels, Sample, bytes_of, holds, read_samples,
                      write_samples)
from .simd cimport (VEC_BYTES, add_f32, bit_and, bit_or, bit_xor, i32_to_f32, load, load_u8_as_i32,
                    load_u16_as_i32, narrow_i16_to_i8, narrow_i16_to_u8, narrow_i32_to_i16,
                    narrow_i32_to_u16, narrowed_in_order, splat_f32, splat_i32, store, sub_i32,
                    truncate_f32_to_i32, vec)


cdef inline vec load_as_f32(const char* src, Sample sample) noexcept nogil:
    """One vector, from float32 or from integers of 8 or 16 bits."""
    if sample == F32:
        return load(src)
    cdef vec v = load_u8_as_i32(src) if sample <= I8 else load_u16_as_i32(src)
    cdef vec sign = splat_i32(0x80 if sample == I8 else 0x8000)
    return i32_to_f32(sub_i32(bit_xor(v, sign), sign) if sample in (I8, I16) else v)


cdef inline void read_floats(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                             float* values) noexcept nogil:
    cdef Py_ssize_t done = 0
    if holds(src, U8):
        done = _read_vectors(row + first, count, values, U8)
    elif holds(src, U16):
        done = _read_vectors(row + 2 * first, count, values, U16)
    if done < count:
        read_samples(src, row, first + done, count - done, F32, values + done)


cdef inline Py_ssize_t _read_vectors(const char* src, Py_ssize_t count, float* values,
                                     Sample sample) noexcept nogil:
    cdef Py_ssize_t i, lanes = VEC_BYTES // 4
    for i in range(count // lanes):
        store(values + i * lanes, load_as_f32(src + i * lanes * bytes_of(sample), sample))
    return count // lanes * lanes


cdef inline void write_floats(const Pixels* dst, char* row, Py_ssize_t first, Py_ssize_t count,
                              const float* values) noexcept nogil:
    """Rounded and clamped. They must lie within int32's range if `dst` holds integers."""
    cdef Py_ssize_t done = 0
    if holds(dst, U8):
        done = _write_vectors(row + first, count, values, U8)
    elif holds(dst, I8):
        done = _write_vectors(row + first, count, values, I8)
    elif holds(dst, U16):
        done = _write_vectors(row + 2 * first, count, values, U16)
    if done < count:
        write_samples(dst, row, first + done, count - done, F32, values + done)


cdef inline Py_ssize_t _write_vectors(char* dst, Py_ssize_t count, const float* values,
                                      Sample sample) noexcept nogil:
    cdef Py_ssize_t i, x, samples = VEC_BYTES // bytes_of(sample), lanes = VEC_BYTES // 4
    cdef vec low, high
    if count < samples:
        return 0
    for i in range((count + samples - 1) // samples):
        x = min(i * samples, count - samples)
        if sample == U16:
            low = narrow_i32_to_u16(_rounded(values + x, U16), _rounded(values + x + lanes, U16))
        else:
            low = narrowed_in_order(narrow_i32_to_i16(
                _rounded(values + x, sample), _rounded(values + x + lanes, sample)))
            high = narrowed_in_order(narrow_i32_to_i16(
                _rounded(values + x + 2 * lanes, sample), _rounded(values + x + 3 * lanes, sample)))
            low = narrow_i16_to_u8(low, high) if sample == U8 else narrow_i16_to_i8(low, high)
        store(dst + x * bytes_of(sample), narrowed_in_order(low))
    return count


cdef inline vec _rounded(const float* values, Sample sample) noexcept nogil:
    cdef vec v = load(values), half = splat_f32(0.5)
    if sample == I8:
        half = bit_or(half, bit_and(v, splat_f32(-0.0)))
    return truncate_f32_to_i32(add_f32(v, half))
