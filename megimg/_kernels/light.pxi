# Stored values to and from the amounts of light that are right to blend: colours times alpha,
# and linear intensities for sRGB. Amounts run from 0 to 1 over the type's full scale.

cdef enum:
    CURVE_STEPS = 4096

cdef float[65536] TO_LINEAR  # of 16-bit levels; 257 of them make an 8-bit one
cdef float[256] BYTE_TO_LINEAR  # those, side by side
cdef float FROM_LINEAR[CURVE_STEPS + 2]  # by the square root, in which it is nearly straight
cdef bint curves_made = False


cdef void _make_curves() noexcept:
    global curves_made
    cdef int i
    if not curves_made:
        for i in range(65536):
            TO_LINEAR[i] = _to_linear(i / 65535.0)
        for i in range(256):
            BYTE_TO_LINEAR[i] = TO_LINEAR[257 * i]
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
    cdef Py_ssize_t lanes = src.lanes, start = 0, end, pixels
    cdef real unit = <real>(1 / _full_scale(src.sample))
    cdef double stored
    if not src.premultiply:
        _linearise(src.sample, values, count, 1, unit)
        return
    end = lanes - first % lanes
    while start < count:
        pixels = (count - start) // lanes if end - start == lanes else 0
        if pixels and lanes == 4:
            _premultiply(src, values + start, pixels, 4, unit)
        elif pixels:
            _premultiply(src, values + start, pixels, lanes, unit)
        elif end <= count:  # the end of a pixel
            _premultiply(src, values + start, 1, end - start, unit)
        else:  # its alpha lies beyond the values
            _read_stored(src, row, first + end - 1, 1, F64, &stored)
            _weigh_colours(src.sample, src.linear_light, values + start, count - start,
                           <real>stored * unit, unit)
        start = start + pixels * lanes if pixels else end
        end = start + lanes


cdef inline void _premultiply(const Pixels* src, real* values, Py_ssize_t pixels, Py_ssize_t lanes,
                              real unit) noexcept nogil:
    cdef Sample sample = src.sample
    cdef real alpha
    cdef Py_ssize_t i
    if src.linear_light:
        for _ in range(pixels):
            alpha = values[lanes - 1] = values[lanes - 1] * unit
            _linearise(sample, values, lanes - 1, alpha, unit)
            values += lanes
        return
    for _ in range(pixels):  # one kind of product for every lane, so that a pixel is one vector
        alpha = values[lanes - 1] * unit
        for i in range(lanes):
            values[i] *= unit * alpha if i < lanes - 1 else unit
        values += lanes


cdef inline void _weigh_colours(Sample sample, bint linear_light, real* values, Py_ssize_t count,
                                real alpha, real unit) noexcept nogil:
    cdef Py_ssize_t i
    if linear_light:
        _linearise(sample, values, count, alpha, unit)
        return
    for i in range(count):
        values[i] *= unit * alpha


cdef inline void _linearise(Sample sample, real* values, Py_ssize_t count, real alpha,
                            real unit) noexcept nogil:
    cdef const float* curve = &BYTE_TO_LINEAR[0] if sample == U8 else &TO_LINEAR[0]
    cdef Py_ssize_t i
    if sample == U8 or sample == U16:
        for i in range(count):
            values[i] = curve[<int>values[i]] * alpha
    else:
        for i in range(count):
            values[i] = <real>_to_linear(values[i] * unit) * alpha


cdef void _write_light(const Pixels* dst, char* samples, Py_ssize_t count,
                       const real* values) noexcept nogil:
    """Store whole pixels, a batch at a time, so that each stage is a loop with no branch."""
    cdef real[BATCH] stored
    cdef Py_ssize_t lanes = dst.lanes, done = 0, part, i, alpha
    cdef real full = <real>_full_scale(dst.sample)
    while done < count:
        part = min(count - done, <Py_ssize_t>BATCH)
        alpha = lanes - 1 - done % lanes  # the first, counted from the batch
        if not dst.premultiply:
            memcpy(stored, values + done, part * sizeof(real))
        elif lanes == 4:  # a batch is whole pixels
            for i in range(0, part, 4):
                _unweigh(values + done + i, 4, values[done + i + 3], full, &stored[i])
        else:
            i = 0
            while i < part:
                _unweigh(values + done + i, min(alpha + 1, part) - i, values[done + alpha], full,
                         &stored[i])
                i, alpha = alpha + 1, alpha + lanes
            alpha = lanes - 1 - done % lanes
        if dst.linear_light:
            _encode(dst.sample, &stored[0], part)
        while dst.premultiply and alpha < part:
            stored[alpha] = values[done + alpha]
            alpha += lanes
        for i in range(part):
            stored[i] *= full
        _narrow(&stored[0], part, samples + done * dst.sample_bytes, dst.sample)
        done += part


cdef inline void _unweigh(const real* values, Py_ssize_t count, real alpha, real full,
                          real* colours) noexcept nogil:
    """Where alpha rounds to zero, so do the colours.

    Alpha is not yet clamped, so that a filter's overshoot cancels.
    """
    cdef real least = 0.5 / full if full > 1 else 0
    cdef real gain = 0 if alpha < least or alpha == 0 else 1 / alpha
    cdef Py_ssize_t i
    if gain:
        for i in range(count):
            colours[i] = values[i] * gain
    else:
        memset(colours, 0, count * sizeof(real))


cdef inline void _encode(Sample sample, real* values, Py_ssize_t count) noexcept nogil:
    """Linear intensities to sRGB, in place."""
    cdef int[BATCH] steps
    cdef Py_ssize_t i
    cdef real value
    cdef float below
    if sample != U8 and sample != U16:
        for i in range(count):
            values[i] = <real>_from_linear(values[i])
        return
    for i in range(count):
        value = values[i] if values[i] > 0 else 0
        values[i] = value if value < 1 else 1
    for i in range(count):
        if real is float:
            value = sqrtf(values[i]) * CURVE_STEPS
        else:
            value = sqrt(values[i]) * CURVE_STEPS
        steps[i] = <int>value
        values[i] = value - steps[i]
    for i in range(count):
        below = FROM_LINEAR[steps[i]]
        values[i] = below + values[i] * (FROM_LINEAR[steps[i] + 1] - below)
