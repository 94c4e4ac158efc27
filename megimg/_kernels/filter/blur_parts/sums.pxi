# The arithmetic that the ring and the short method share. `size` is that of a sample.

cdef inline int _halves(int size) noexcept nogil:
    """The vectors of sums that one of samples makes."""
    return 2 if size == 1 else 1


cdef inline vec _weight(const void* weights, Py_ssize_t k, int size) noexcept nogil:
    if size == 1:
        return splat_i32((<const int32_t*>weights)[k])
    if size == 4:
        return splat_f32((<const float*>weights)[k])
    return splat_f64((<const double*>weights)[k])


cdef inline vec _times(vec v, vec weight, int size) noexcept nogil:
    if size == 1:
        return mul_q15(v, weight)
    return mul_f32(v, weight) if size == 4 else mul_f64(v, weight)


cdef inline vec _plus_pair(vec total, vec a, vec b, vec weight, int size) noexcept nogil:
    """For `a` and `b` that are sums themselves, or floats."""
    if size == 1:
        return add_i16(total, mul_q15(average_u16(a, b), weight))
    if size == 4:
        return mul_add_f32(add_f32(a, b), weight, total)
    return add_f64(total, mul_f64(add_f64(a, b), weight))


cdef inline void _sum_across(const char* centre, Py_ssize_t stride, Kernel kernel, int parts,
                             int size, vec* sums) noexcept nogil:
    """Filter `parts` vectors of samples, whose taps are `stride` bytes apart."""
    cdef vec a, b, weight = _weight(kernel.weights, 0, size)
    cdef Py_ssize_t k
    cdef int part, half
    cdef const char* before = centre
    cdef const char* after = centre
    for part in range(parts):
        if size == 1:
            a = load_once(centre + part * VEC_BYTES)
            for half in range(2):
                sums[2 * part + half] = mul_q15(average_u8_as_q7(a, a, half), weight)
        else:
            sums[part] = _times(load(centre + part * VEC_BYTES), weight, size)
    for k in range(1, kernel.radius + 1):
        before, after, weight = before - stride, after + stride, _weight(kernel.weights, k, size)
        for part in range(parts):
            if size == 1:
                a, b = load_once(before + part * VEC_BYTES), load_once(after + part * VEC_BYTES)
                for half in range(2):
                    sums[2 * part + half] = add_i16(
                        sums[2 * part + half], mul_q15(average_u8_as_q7(a, b, half), weight))
            else:
                sums[part] = _plus_pair(sums[part], load(before + part * VEC_BYTES),
                                        load(after + part * VEC_BYTES), weight, size)


cdef inline vec _bytes_from_q7(vec low, vec high) noexcept nogil:
    cdef vec one_128th = splat_i32(0x01000100)
    return narrow_i16_to_u8(mul_q15(low, one_128th), mul_q15(high, one_128th))
