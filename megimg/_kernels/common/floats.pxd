# Runs of samples to and from float32, with 8- and 16-bit integers in vector code. That includes
# premultiplied RGBA, which gets the same bits here as in light.pxd.

from libc.stdint cimport int32_t

from .pixels cimport (F32, I8, I16, LIGHT_BATCH, U8, U16, Curve, Pixels, Sample, bytes_of,
                      full_scale, holds, least_alpha, read_samples, write_samples)
from ..simd cimport (VEC_BYTES, add_f32, at_least_f32, at_most_f32, bit_and, bit_or, bit_xor,
                     div_f32, i32_to_f32, less_f32, load, load_u16_as_i32, load_u8_as_i32,
                     mul_add_f32, mul_f32, narrow_i16_to_i8, narrow_i16_to_u8, narrow_i32_to_i16,
                     narrow_i32_to_u16, narrowed_in_order, select_bytes, shuffle_bytes, splat_block,
                     splat_f32, splat_i32, sqrt_f32, store, sub_i32, truncate_f32_to_i32, vec)


cdef inline vec load_as_f32(const char* src, Sample sample) noexcept nogil:
    """One vector, from float32 or from integers of 8 or 16 bits."""
    if sample == F32:
        return load(src)
    cdef vec v = load_u8_as_i32(src) if sample <= I8 else load_u16_as_i32(src)
    cdef vec sign = splat_i32(0x80 if sample == I8 else 0x8000)
    return i32_to_f32(sub_i32(bit_xor(v, sign), sign) if sample in (I8, I16) else v)


cdef inline vec linear_byte(vec level) noexcept nogil:
    """The intensity of an sRGB level up to 255, by a minimax polynomial: within 0.07 of a level."""
    cdef double[6] terms = [0.00102085441, 0.0299838652 / 255, 0.539745177 / 255.0 ** 2,
                            0.609429845 / 255.0 ** 3, -0.239244763 / 255.0 ** 4,
                            0.0590852285 / 255.0 ** 5]
    cdef vec curve = splat_f32(terms[5])
    cdef int k
    for k in range(4, -1, -1):
        curve = mul_add_f32(curve, level, splat_f32(terms[k]))
    return select_bytes(less_f32(splat_f32(10.5), level), curve,
                        mul_f32(level, splat_f32(1 / (255 * 12.92))))


cdef inline vec srgb_byte(vec light) noexcept nogil:
    """The inverse, clamped to 0 to 255: a polynomial in the root, within 0.06 of a level."""
    cdef double[7] terms = [-10.60136, 397.4815, -450.616, 875.4388, -1072.275, 704.4777, -188.9255]
    light = at_most_f32(at_least_f32(light, splat_f32(0)), splat_f32(1))
    cdef vec root = sqrt_f32(light), curve = splat_f32(terms[6])
    cdef int k
    for k in range(5, -1, -1):
        curve = mul_add_f32(curve, root, splat_f32(terms[k]))
    return select_bytes(less_f32(light, splat_f32(0.0031308)),
                        mul_f32(light, splat_f32(255 * 12.92)), curve)


cdef inline void read_floats(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                             float* values) noexcept nogil:
    cdef Py_ssize_t done = 0
    if holds(src, U8):
        done = _read_vectors(row + first, count, values, U8)
    elif holds(src, U16):
        done = _read_vectors(row + 2 * first, count, values, U16)
    elif holds(src, I16):
        done = _read_vectors(row + 2 * first, count, values, I16)
    elif _weighs(src, U8) and first % 4 == 0 and src.curve:
        done = _read_rgba(src.curve, row + first, count, values, U8)
    elif _weighs(src, U8) and first % 4 == 0:
        done = _read_rgba(NULL, row + first, count, values, U8)
    elif src.sample == U8 and src.curve and src.packed and not src.premultiply:
        done = _read_linear(row + first, count, values)
    elif _weighs(src, U16) and first % 4 == 0:
        done = _read_rgba(src.curve, row + 2 * first, count, values, U16)
    elif _weighs(src, F32) and first % 4 == 0:
        done = _read_rgba(src.curve, row + 4 * first, count, values, F32)
    if done < count:
        read_samples(src, row, first + done, count - done, F32, values + done)


cdef inline bint _weighs(const Pixels* pixels, Sample sample) noexcept nogil:
    return (pixels.premultiply and pixels.lanes == 4 and pixels.sample == sample and pixels.packed
            and not pixels.swapped)


cdef inline vec _alphas(vec pixels) noexcept nogil:
    return shuffle_bytes(pixels, splat_i32(0x0f0e0d0c))


cdef inline vec _joined(vec colours, vec alphas) noexcept nogil:
    cdef int32_t[4] last = [0, 0, 0, -1]
    return select_bytes(splat_block(last), alphas, colours)


cdef inline Py_ssize_t _read_vectors(const char* src, Py_ssize_t count, float* values,
                                     Sample sample) noexcept nogil:
    cdef Py_ssize_t i, lanes = VEC_BYTES // 4
    for i in range(count // lanes):
        store(values + i * lanes, load_as_f32(src + i * lanes * bytes_of(sample), sample))
    return count // lanes * lanes


cdef inline Py_ssize_t _read_linear(const char* src, Py_ssize_t count,
                                    float* values) noexcept nogil:
    cdef Py_ssize_t i, lanes = VEC_BYTES // 4
    cdef vec[4] v
    cdef int k
    for i in range(count // VEC_BYTES):  # four at a time, to hide the polynomial's latency
        for k in range(4):
            v[k] = load_as_f32(src + (4 * i + k) * lanes, U8)
        for k in range(4):
            v[k] = linear_byte(v[k])
        for k in range(4):
            store(values + (4 * i + k) * lanes, v[k])
    for i in range(count // VEC_BYTES * 4, count // lanes):
        store(values + i * lanes, linear_byte(load_as_f32(src + i * lanes, U8)))
    return count // lanes * lanes


cdef inline Py_ssize_t _read_rgba(Curve curve, const char* src, Py_ssize_t count, float* values,
                                  Sample sample) noexcept nogil:
    cdef Py_ssize_t i, lanes = VEC_BYTES // 4
    cdef vec v, alphas, unit = splat_f32(1 / full_scale(sample))
    if curve and sample != U8:
        curve(values, values, _read_vectors(src, count, values, sample), F32, full_scale(sample),
              False)
    for i in range(count // lanes):
        v = load_as_f32(src + i * lanes * bytes_of(sample), sample)
        alphas = mul_f32(_alphas(v), unit)
        if curve:
            v = mul_f32(linear_byte(v) if sample == U8 else load(values + i * lanes), alphas)
        else:
            v = mul_f32(v, mul_f32(unit, alphas))
        store(values + i * lanes, _joined(v, alphas))
    return count // lanes * lanes


cdef inline void write_floats(const Pixels* dst, char* row, Py_ssize_t first, Py_ssize_t count,
                              const float* values) noexcept nogil:
    """Rounded and clamped. They must lie within int32's range if `dst` holds integers."""
    cdef Py_ssize_t done = 0
    if holds(dst, U8):
        done = _write_vectors(row + first, count, values, U8, False)
    elif holds(dst, I8):
        done = _write_vectors(row + first, count, values, I8, False)
    elif holds(dst, U16):
        done = _write_vectors(row + 2 * first, count, values, U16, False)
    elif holds(dst, I16):
        done = _write_vectors(row + 2 * first, count, values, I16, False)
    elif _weighs(dst, U8):
        done = _write_rgba(dst.curve, row + first, count, values, U8)
    elif _weighs(dst, U16):
        done = _write_rgba(dst.curve, row + 2 * first, count, values, U16)
    elif _weighs(dst, F32):
        done = _write_rgba(dst.curve, row + 4 * first, count, values, F32)
    elif dst.sample == U8 and dst.curve and not dst.premultiply:
        done = _write_vectors(row + first, count, values, U8, True)
    if done < count:
        write_samples(dst, row, first + done, count - done, F32, values + done)


cdef inline Py_ssize_t _write_vectors(char* dst, Py_ssize_t count, const float* values,
                                      Sample sample, bint is_linear) noexcept nogil:
    cdef Py_ssize_t i, x, samples = VEC_BYTES // bytes_of(sample), lanes = VEC_BYTES // 4
    cdef vec[4] words
    cdef vec low, high
    cdef int k
    if count < samples:
        return 0
    for i in range((count + samples - 1) // samples):
        x = min(i * samples, count - samples)
        for k in range(samples // lanes):
            low = load(values + x + k * lanes)
            words[k] = _rounded(srgb_byte(low) if is_linear else low, sample)
        if sample == U16:
            low = narrow_i32_to_u16(words[0], words[1])
        elif sample == I16:
            low = narrow_i32_to_i16(words[0], words[1])
        else:
            low = narrowed_in_order(narrow_i32_to_i16(words[0], words[1]))
            high = narrowed_in_order(narrow_i32_to_i16(words[2], words[3]))
            low = narrow_i16_to_u8(low, high) if sample == U8 else narrow_i16_to_i8(low, high)
        store(dst + x * bytes_of(sample), narrowed_in_order(low))
    return count


cdef inline Py_ssize_t _write_rgba(Curve curve, char* dst, Py_ssize_t count, const float* values,
                                   Sample sample) noexcept nogil:
    cdef float[LIGHT_BATCH] batch
    cdef Py_ssize_t done = 0, part, i, lanes = VEC_BYTES // 4
    cdef float* levels
    cdef vec v, full = splat_f32(full_scale(sample))
    count -= count % (VEC_BYTES // bytes_of(sample))
    while done < count:
        part = min(count - done, <Py_ssize_t>LIGHT_BATCH)
        levels = <float*>dst + done if sample == F32 else &batch[0]
        if curve:
            for i in range(part // lanes):
                store(batch + i * lanes, _straight(load(values + done + i * lanes), sample))
            curve(batch, batch, part, F32, full_scale(sample), True)
        for i in range(part // lanes):
            v = load(values + done + i * lanes)
            v = _joined(load(batch + i * lanes) if curve else mul_f32(_straight(v, sample), full),
                        mul_f32(v, full))
            store(levels + i * lanes,
                  v if sample == F32 else at_most_f32(at_least_f32(v, splat_f32(0)), full))
        if sample != F32:
            _write_vectors(dst + done * bytes_of(sample), part, levels, sample, False)
        done += part
    return count


cdef inline vec _straight(vec pixels, Sample sample) noexcept nogil:
    """Colours over their alpha."""
    cdef vec alphas = _alphas(pixels)
    return select_bytes(less_f32(alphas, splat_f32(least_alpha(full_scale(sample)))), splat_f32(0),
                        mul_f32(pixels, div_f32(splat_f32(1), alphas)))


cdef inline vec _rounded(vec v, Sample sample) noexcept nogil:
    cdef vec half = splat_f32(0.5)
    if sample in (I8, I16):
        half = bit_or(half, bit_and(v, splat_f32(-0.0)))
    return truncate_f32_to_i32(add_f32(v, half))
