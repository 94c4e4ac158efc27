# Stored values to and from the amounts of light that are right to blend: colours times alpha,
# and linear intensities for sRGB. Amounts run from 0 to 1 over the type's full scale.

cdef enum:
    CURVE_STEPS = 4096

cdef float[65536] TO_LINEAR  # of 16-bit levels; 257 of them make an 8-bit one
cdef float FROM_LINEAR[CURVE_STEPS + 2]  # by the square root, in which it is nearly straight
cdef bint curves_made = False


cdef void _make_curves() noexcept:
    global curves_made
    cdef int i
    if not curves_made:
        for i in range(65536):
            TO_LINEAR[i] = _to_linear(i / 65535.0)
        for i in range(CURVE_STEPS + 2):
            FROM_LINEAR[i] = _from_linear(<double>i * i / (CURVE_STEPS * CURVE_STEPS))
        curves_made = True


cdef inline double _to_linear(double v) noexcept nogil:
    return v / 12.92 if fabs(v) <= 0.04045 else copysign(pow((fabs(v) + 0.055) / 1.055, 2.4), v)


cdef inline double _from_linear(double v) noexcept nogil:
    if fabs(v) <= 0.04045 / 12.92:
        return v * 12.92
    return copysign(1.055 * pow(fabs(v), 1 / 2.4) - 0.055, v)


cdef inline double _full_scale(Sample sample) noexcept nogil:
    if sample <= I16:
        return 255 if sample == U8 else 127 if sample == I8 else 65535 if sample == U16 else 32767
    return 4294967295.0 if sample == U32 else 2147483647.0 if sample == I32 else 1


cdef void _to_light(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                    real* values) noexcept nogil:
    """Convert in place `count` stored values, which begin at sample `first` of `row`."""
    cdef Py_ssize_t lanes = src.lanes, start = 0, end = lanes - first % lanes
    cdef real unit = <real>(1 / _full_scale(src.sample))
    cdef Py_ssize_t pixels
    while start < count:
        pixels = (count - start) // 4
        if not src.linear_light and lanes == end - start == 4 and pixels:
            _premultiply_fours(values + start, pixels, unit)  # the common case, which vectorises
            end = start + 4 * pixels
        else:
            _pixel_to_light(src, row, first, values, start, end, count, unit)
        start, end = end, end + lanes


cdef inline void _pixel_to_light(const Pixels* src, const char* row, Py_ssize_t first, real* values,
                                 Py_ssize_t start, Py_ssize_t end, Py_ssize_t count,
                                 real unit) noexcept nogil:
    """As much of the pixel that ends at `end` as lies among the values."""
    cdef real alpha = 1
    cdef double stored
    cdef Py_ssize_t i
    if src.premultiply and end <= count:
        alpha = values[end - 1] = values[end - 1] * unit
    elif src.premultiply:
        _read_stored(src, row, first + end - 1, 1, F64, &stored)
        alpha = <real>stored * unit
    for i in range(start, min(end - src.premultiply, count)):
        if not src.linear_light:
            values[i] *= unit * alpha
        elif src.sample == U8 or src.sample == U16:
            values[i] = TO_LINEAR[<int>values[i] * (257 if src.sample == U8 else 1)] * alpha
        else:
            values[i] = <real>_to_linear(values[i] * unit) * alpha


cdef inline void _premultiply_fours(real* values, Py_ssize_t pixels, real unit) noexcept nogil:
    cdef Py_ssize_t i, c
    cdef real alpha
    for i in range(pixels):
        alpha = values[4 * i + 3] * unit
        for c in range(3):
            values[4 * i + c] *= unit * alpha
        values[4 * i + 3] = alpha


cdef void _write_light(const Pixels* dst, char* samples, Py_ssize_t count,
                       const real* values) noexcept nogil:
    """Store whole pixels. Where alpha rounds to zero, so do the colours."""
    cdef real[BATCH] stored
    cdef Py_ssize_t lanes = dst.lanes, i, held = 0
    cdef real full = <real>_full_scale(dst.sample), gain = 1, value, root
    cdef real least = 0.5 / full if full > 1 else 0
    cdef bint tabulated = dst.sample == U8 or dst.sample == U16
    cdef int step
    for _ in range(count // lanes):
        if dst.premultiply:  # before alpha is clamped, so that a filter's overshoot cancels
            value = values[lanes - 1]
            gain = 0 if value < least or value == 0 else 1 / value
        for i in range(lanes):
            value = values[i]
            if i < lanes - dst.premultiply:
                value = value * gain if gain else 0
                if dst.linear_light and tabulated:
                    root = <real>sqrt(min(max(value, 0), 1)) * CURVE_STEPS
                    step = <int>root
                    value = FROM_LINEAR[step] + (root - step) * (FROM_LINEAR[step + 1]
                                                                 - FROM_LINEAR[step])
                elif dst.linear_light:
                    value = <real>_from_linear(value)
            stored[held] = value * full
            held += 1
            if held == BATCH:
                _narrow(&stored[0], held, samples, dst.sample)
                samples, held = samples + BATCH * dst.sample_bytes, 0
        values += lanes
    _narrow(&stored[0], held, samples, dst.sample)
